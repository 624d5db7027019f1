//! Models of two outcomes, mixtures, and the wider ordered and choice models, against likelihoods
//! that are written out.

use crate::events::{assert_near, assert_same};
use crate::run::Folder;

const MROZ: &str = "fixtures/mroz.csv";
const RECID: &str = "fixtures/recid.csv";
const COMMUTE: &str = "fixtures/commute.csv --id person --alt mode";

#[test]
fn each_family_is_its_textbook_likelihood() {
    let folder = Folder::new();
    for (family, written, count) in [
        (
            format!("biprobit 'inlf ~ educ' {MROZ} --second 'city ~ huseduc'"),
            format!(
                "'log(pbinorm((2*inlf - 1)*a, (2*city - 1)*b, (2*inlf - 1)*(2*city - 1)*tanh(r)))' {MROZ} --eq 'a ~ educ' --eq 'b ~ huseduc' --eq 'r ~ 1'"
            ),
            5,
        ),
        (
            format!(
                "heckprobit 'I(hours > 1500) ~ exper' {MROZ} --selection 'inlf ~ educ + kidslt6'"
            ),
            format!(
                "'log(ifelse(inlf, ifelse(hours > 1500, pbinorm(a, b, tanh(r)), pbinorm(-a, b, -tanh(r))), pnorm(-b)))' {MROZ} --eq 'a ~ exper' --eq 'b ~ educ + kidslt6' --eq 'r ~ 1'"
            ),
            6,
        ),
        (
            format!("truncated-poisson 'priors ~ educ' {RECID} --where 'priors > 0'"),
            format!(
                "'log(dpois(priors, exp(a)) / (1 - exp(-exp(a))))' {RECID} --where 'priors > 0' --eq 'a ~ educ'"
            ),
            2,
        ),
        (
            format!("oprobit 'pmin(kidsge6, 2) ~ age | educ' {MROZ} --nominal city"),
            format!(
                "'log(ifelse(kidsge6 >= 2, 1, pnorm((ifelse(kidsge6, d, c) - a) / exp(s))) - ifelse(kidsge6, pnorm((ifelse(kidsge6 >= 2, d, c) - a) / exp(s)), 0))' {MROZ} --eq 'a ~ 0 + age' --eq 'c ~ city' --eq 'd ~ city' --eq 's ~ 0 + educ' --start '[c](Intercept) = -5, [d](Intercept) = -4, [a]age = -0.1'"
            ),
            6,
        ),
        (
            format!("poisson 'priors ~ educ' {RECID} --classes 2"),
            format!(
                "'log(plogis(-s) * dpois(priors, exp(a)) + plogis(s) * dpois(priors, exp(b)))' {RECID} --eq 'a ~ educ' --eq 'b ~ educ' --eq 's ~ 1' --start '[b](Intercept) = 2, [s](Intercept) = -2'"
            ),
            5,
        ),
    ] {
        let [ours, truth] =
            [family, format!("custom {written}")].map(|own| folder.json(&format!("fit {own}")));
        assert_same(&ours, &truth, count);
    }
}

#[test]
fn a_mixture_depends_on_neither_the_order_of_rows_nor_units() {
    let folder = Folder::new();
    let text = std::fs::read_to_string(crate::run::repository().join(MROZ)).unwrap();
    let mut lines = Vec::from_iter(text.lines());
    lines[1..].reverse();
    folder.write("reversed.csv", lines.join("\n"));
    let ours = folder.json(&format!(
        "fit normal 'lwage ~ educ + exper' {MROZ} --classes 2"
    ));
    let other = folder.json("fit normal 'lwage ~ I(1000 * exper) + educ' reversed.csv --classes 2");
    assert_same(&ours, &other, 1);
}

#[test]
fn posterior_classes_average_to_the_shares() {
    let folder = Folder::new();
    for model in [
        format!("poisson 'priors ~ age' {RECID} --classes 3"),
        format!(
            "weibull 'durat ~ priors' {RECID} --event returned --classes 2 --membership alcohol"
        ),
    ] {
        folder.text(&format!("fit {model} --save m.json"));
        let [share, posterior] = ["share.2", "posterior.2"].map(|quantity| {
            let all = folder.json(&format!("predict m.json --quantity {quantity}"));
            let all = all["predictions"].as_array().unwrap();
            all.iter()
                .map(|own| own["estimate"].as_f64().unwrap())
                .sum::<f64>()
                / all.len() as f64
        });
        assert!(
            (share - posterior).abs() < 1e-6 && share < 0.5,
            "{share} and {posterior}"
        );
    }
    assert!(
        folder.json("predict m.json --quantity class")["predictions"][0]["std_error"].is_null()
    );
}

#[test]
fn no_test_counts_classes() {
    let folder = Folder::new();
    for classes in [1, 2] {
        folder.text(&format!(
            "fit poisson 'priors ~ age' {RECID} --classes {classes} --save {classes}.json"
        ));
    }
    let comparison = folder.json("compare 1.json 2.json");
    assert_eq!(comparison["tests"], serde_json::json!([]));
    assert_eq!(comparison["warnings"][0]["code"], "test_withheld");
}

#[test]
fn a_nested_logit_with_lambda_one_is_conditional() {
    let (folder, formula) = (Folder::new(), "'chosen ~ cost + time | income'");
    let nested = format!(
        "nlogit {formula} {COMMUTE} --nests 'public: bus, train; own: car' --constrain '[lambda]public = 1'"
    );
    let [ours, truth] = [nested, format!("clogit {formula} {COMMUTE}")]
        .map(|own| folder.json(&format!("fit {own}")));
    assert_same(&ours, &truth, 6);
}

#[test]
fn parallel_lines_have_a_score_test() {
    let folder = Folder::new();
    folder.text(&format!(
        "fit ologit 'pmin(kidsge6, 3) ~ educ + city' {MROZ} --save m.json"
    ));
    let test = &folder.json("diagnose m.json --folds 0")["parallel_lines"][0];
    // From the numerical derivatives of the wider likelihood in R, at the estimate of `MASS::polr`.
    assert_near(&test["statistic"], &13.327_104.into(), 1e-6);
    assert_eq!(test["df"], 2);
}

#[test]
fn wide_data_are_long_data() {
    let folder = Folder::new();
    let long = folder.json(&format!(
        "fit clogit 'chosen ~ cost + time | income' {COMMUTE}"
    ));
    let wide =
        folder.json("fit clogit 'choice ~ cost + time | income' fixtures/commute_wide.csv --wide");
    assert_same(&wide, &long, 6);
}

#[test]
fn logsums_and_elasticities_have_their_closed_forms() {
    let folder = Folder::new();
    folder.write(
        "d.csv",
        "id,alt,y,x\n1,a,1,2\n1,b,0,1\n2,a,1,2\n2,b,0,1\n3,a,0,2\n3,b,1,1\n",
    );
    // The slope is log 2, so the utilities' exponentials are 4 and 2.
    folder.text("fit clogit 'y ~ x | 0' d.csv --id id --alt alt --save m.json");
    let logsum = &folder.json("predict m.json --quantity logsum")["predictions"][0];
    assert_near(&logsum["estimate"], &6_f64.ln().into(), 1e-7);
    for kind in ["average", "aggregate"] {
        let effects = folder.json(&format!("effects m.json --elasticity={kind}"));
        for (row, multiple) in [2.0, -4.0, -1.0, 2.0].into_iter().enumerate() {
            let truth = multiple * 2_f64.ln() / 3.0;
            assert_near(&effects["effects"][row]["estimate"], &truth.into(), 1e-7);
        }
    }
}

#[test]
fn formulas_that_do_not_go_together_are_refused() {
    let folder = Folder::new();
    for (arguments, words) in [
        (format!("biprobit 'inlf ~ educ' {MROZ}"), "--second"),
        (
            format!("biprobit 'inlf ~ city' {MROZ} --second 'city ~ inlf'"),
            "each explain",
        ),
        (
            format!("biprobit 'inlf ~ city' {MROZ} --second 'city ~ educ'"),
            "come first",
        ),
        (
            format!("biprobit 'inlf ~ educ' {MROZ} --second 'age ~ educ'"),
            "line 2",
        ),
        (
            format!("biprobit 'inlf ~ educ' {MROZ} --second 'city ~ educ' --firth"),
            "--firth",
        ),
        (
            format!("probit 'inlf ~ educ' {MROZ} --endogenous 'educ ~ age'"),
            "--endogenous",
        ),
        (
            format!("ivprobit 'inlf ~ age' {MROZ} --endogenous 'educ ~ huseduc'"),
            "not a regressor",
        ),
        (
            format!("heckprobit 'city ~ age' {MROZ} --selection 'inlf ~ educ' --two-step"),
            "heckman",
        ),
        (
            format!("ologit 'kidslt6 ~ age' {MROZ} --nominal age"),
            "leave it out",
        ),
        (
            format!("normal 'age ~ educ' {MROZ} --membership city"),
            "--classes",
        ),
        (
            format!("normal 'age ~ educ' {MROZ} --classes 11"),
            "from 2 to 10",
        ),
        (
            format!("nlogit 'chosen ~ cost' {COMMUTE} --nests 'a: bus, trian; b: car'"),
            "`train`",
        ),
        (
            format!("nlogit 'chosen ~ cost' {COMMUTE} --nests 'a: bus, train, car'"),
            "two or more",
        ),
        (
            format!("nlogit 'chosen ~ cost' {COMMUTE} --nests bus"),
            "not a nest",
        ),
    ] {
        let message = folder.refusal(2, &format!("fit {arguments}"));
        assert!(message.contains(words), "{arguments}: {message}");
    }
}

#[test]
fn each_class_has_a_scale_of_its_own_name() {
    let folder = Folder::new();
    folder.text(&format!(
        "fit normal 'lwage ~ educ' {MROZ} --classes 2 --save m.json"
    ));
    let [named, written] = ["sigma.2", "exp(log_variance.2/2)"]
        .map(|own| folder.json(&format!("derive m.json '{own}'"))["estimate"].clone());
    assert_near(&named, &written, 1e-12);
    let table = folder.text("table m.json");
    assert!(
        table.contains("sigma.1") && table.contains("sigma.2"),
        "{table}"
    );
}

#[test]
fn a_first_stage_that_cannot_be_meant_has_a_warning() {
    let folder = Folder::new();
    for (regressor, stage, count) in [
        ("nwifeinc", "educ + huseduc", 0),
        ("nwifeinc", "huseduc", 1),
        ("city", "huseduc", 2),
    ] {
        let fit = folder.json(&format!(
            "fit ivprobit 'inlf ~ {regressor} + educ' {MROZ} --endogenous '{regressor} ~ {stage}'"
        ));
        let warnings = fit["warnings"].as_array().unwrap().iter();
        assert_eq!(
            warnings.filter(|own| own["code"] == "first_stage").count(),
            count,
            "{stage}"
        );
    }
}

#[test]
fn a_nominal_term_is_tested_at_every_cut() {
    let folder = Folder::new();
    let fit = |more: &str| {
        folder.json(&format!(
            "fit ologit 'pmin(kidsge6, 3) ~ city' {MROZ} {more}"
        ))["loglik"]
            .as_f64()
            .unwrap()
    };
    let ratio = 2.0 * (fit("--nominal educ --save m.json") - fit(""));
    let test = &folder.json("test m.json --term educ")["tests"][1];
    assert_eq!(test["df"], 3);
    assert_near(&test["statistic"], &ratio.into(), 1e-7);
}
