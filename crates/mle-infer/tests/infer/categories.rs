//! Ordered and unordered categories.

use mle_dist::families::{Mlogit, Ologit, Oprobit};
use mle_dist::{Design, Likelihood, Order};
use mle_infer::{Column, Fit, Model, Table};

use crate::common::{assert_close, fixture};

const CHILDREN: &str = "kidslt6 ~ age + educ";

fn assert_fit(fit: &Fit, loglik: f64, expected: &[(f64, f64)], tolerance: f64) {
    assert_close(fit.loglik().unwrap(), loglik, 1e-11);
    assert_close(fit.loglik_null().unwrap(), -454.404_712_44, 1e-10);
    for (index, &(estimate, std_error)) in expected.iter().enumerate() {
        assert_close(fit.values()[index], estimate, tolerance);
        assert_close(fit.std_error(index), std_error, 100.0 * tolerance);
    }
}

/// The standard errors of `MASS::polr` come from finite differences.
#[test]
fn ordered_fits_agree_with_polr() {
    let mroz = fixture("mroz.csv");
    let logit = Model::new(Ologit, CHILDREN).fit(&mroz).unwrap();
    let expected = [
        (-0.201_585_39, 0.018_830),
        (0.070_707_596, 0.048_058),
        (-5.601_107_8, 0.936_26),
        (-3.493_015_7, 0.936_20),
        (-1.113_298_8, 1.083_35),
    ];
    assert_fit(&logit, -360.827_756_215, &expected, 1e-5);
    assert_eq!(logit.parameters()[3].to_string(), "[cut]1|2");

    let probit = Model::new(Oprobit, CHILDREN).fit(&mroz).unwrap();
    let expected = [
        (-0.109_292_58, 0.009_613_2),
        (0.033_742_553, 0.026_175),
        (-3.055_845_7, 0.512_45),
        (-1.893_499_7, 0.508_63),
        (-0.847_347_6, 0.542_93),
    ];
    assert_fit(&probit, -360.274_707_744, &expected, 1e-5);
}

#[test]
fn mlogit_agrees_with_statsmodels_whatever_the_base() {
    let (mroz, model) = (fixture("mroz.csv"), Model::new(Mlogit, CHILDREN));
    let expected = [
        (5.311_818_694_114, 0.999_751_720_413),
        (-0.182_391_485_917, 0.019_374_460_635),
        (0.021_237_080_696, 0.052_107_982_259),
        (5.931_528_621_899, 2.374_443_980_125),
    ];
    let loglik = -358.417_967_598_343;
    assert_fit(&model.fit(&mroz).unwrap(), loglik, &expected, 1e-8);
    let mirrored: Vec<_> = expected[..3].iter().map(|&(b, se)| (-b, se)).collect();
    assert_fit(
        &model.base("1").fit(&mroz).unwrap(),
        loglik,
        &mirrored,
        1e-8,
    );
}

#[test]
fn a_row_that_is_certain_adds_nothing_however_far_out() {
    for family in ["ologit", "oprobit", "mlogit"] {
        let at = |y: &[f64], x: &[f64], offset: &[f64]| {
            let likelihood = Likelihood::of(mle_dist::families::by_name(family).unwrap())
                .outcomes(["a", "b", "c"], 0)
                .response(y)
                .regressors(Design::empty().column("x", x).offset(offset))
                .build()
                .unwrap();
            let values = [0.3, -0.5, 0.5];
            likelihood.evaluate(&values[..likelihood.parameters().len()], Order::Hessian)
        };
        // The second row is far below, and the third far above in the last outcome's equation.
        let far = if family == "mlogit" { 2 } else { 3 };
        let (y, x, offset) = ([1.0, 0.0, 2.0], [1.0; 3], [0.0, -1e6, 1e6]);
        let alone = at(&y[..1], &x[..1], &offset[..1]);
        let all = at(&y[..far], &x[..far], &offset[..far]);
        assert_eq!(
            (all.value, all.gradient, all.hessian),
            (alone.value, alone.gradient, alone.hessian),
            "{family}"
        );
    }
}

#[test]
fn crossed_cuts_have_no_likelihood_even_if_no_row_lies_between() {
    let likelihood = Likelihood::of(Oprobit)
        .outcomes(["a", "b", "c"], 0)
        .response(&[0.0, 2.0])
        .build()
        .unwrap();
    let crossed = likelihood.evaluate(&[0.5, -0.5], Order::Value);
    assert_eq!(crossed.value, f64::NEG_INFINITY);
}

#[test]
fn a_rare_category_in_large_data_gets_its_share() {
    let rows = 100_000;
    let category = |row| match row {
        300..303 => 1.0,
        _ => 2.0 * (row % 2) as f64,
    };
    let table = Table::new(vec![Column::numbers(
        "y",
        (0..rows).map(category).collect(),
    )])
    .unwrap();
    let fit = Model::new(Ologit, "y ~ 1").fit(table).unwrap();
    assert_close(fit.values()[0], (49_998.0_f64 / 50_002.0).ln(), 1e-6);
    assert_close(fit.values()[1], (50_001.0_f64 / 49_999.0).ln(), 1e-6);
}
