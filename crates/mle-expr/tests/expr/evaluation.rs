//! Simplification, register reuse and hoisting must not change a value.

use mle_expr::{Graph, Input, evaluate};
use proptest::prelude::*;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn random_programs_match_plain_arithmetic(
        steps in prop::collection::vec((0..6, any::<prop::sample::Index>(), any::<prop::sample::Index>()), 1..30),
        column in prop::collection::vec(-2.0..2.0, 1..600),
        scalar in -2.0..2.0,
    ) {
        let graph = Graph::new();
        let mut exprs = vec![graph.input(0), graph.input(1), graph.constant(0.0), graph.constant(-1.0)];
        let mut plain: Vec<Vec<f64>> = column.iter().map(|&x| vec![x, scalar, 0.0, -1.0]).collect();
        macro_rules! apply {
            ($op:expr, $a:expr, $b:expr, $smaller:expr) => {
                match $op { 0 => $a + $b, 1 => $a - $b, 2 => $a * $b, 3 => -$a, 4 => $a.abs(), _ => $smaller }
            };
        }
        for (op, a, b) in steps {
            let (a, b) = (a.index(exprs.len()), b.index(exprs.len()));
            exprs.push(apply!(op, exprs[a], exprs[b], exprs[a].min(exprs[b])));
            for row in &mut plain {
                row.push(apply!(op, row[a], row[b], row[a].min(row[b])));
            }
        }
        let first = exprs.len() - 3;
        let results = evaluate(&exprs[first..], &[Input::Column(&column), Input::Scalar(scalar)], column.len());
        for (index, result) in results.iter().enumerate() {
            prop_assert_eq!(result, &plain.iter().map(|row| row[first + index]).collect::<Vec<_>>());
        }
    }
}

#[test]
fn a_sum_splits_into_the_terms_with_and_without_an_input() {
    let graph = Graph::new();
    let (y, rate) = (graph.input(0), graph.input(1));
    let (varying, fixed) =
        (y * rate - (rate.exp() + y.square()) + 2.0).partition_terms(|input| input == 1);
    assert_eq!(
        (varying.at(&[3.0, 0.0]), fixed.at(&[3.0, 0.0])),
        (-1.0, -7.0)
    );
    assert_eq!(fixed.inputs(), [0]);
    assert_eq!(
        varying
            .substitute(|input| (input == 0).then(|| rate + 1.0))
            .inputs(),
        [1]
    );
}

#[test]
fn whole_numbers_are_recognised_at_every_size() {
    let graph = Graph::new();
    let values = [0.0, -3.0, 1e300, 2.5, 1e-300, 4e15 + 0.5, f64::NAN];
    let whole = evaluate(
        &[graph.input(0).is_whole()],
        &[Input::Column(&values)],
        values.len(),
    );
    assert_eq!(whole[0], [1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0]);
}
