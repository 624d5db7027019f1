//! Ordered categories: `P(y <= j) = F((cut_j - mean) / exp(log_scale))`, for two choices of F.

use super::binary::{Link, Logit, Probit};
use super::category::{check_outcomes, is_an_outcome, pick};
use crate::law::{Categorical, Law};
use crate::{
    Caution, Equation, Error, Expr, Family, Manual, Margin, Point, Quantity, Regressors,
    Requirement, ResponseKind, Row, Shape, Start,
};

/// Ordered categories with the logistic link: the proportional odds model.
#[derive(Clone, Copy, Debug)]
pub struct Ologit;

/// Ordered categories with the normal link.
#[derive(Clone, Copy, Debug)]
pub struct Oprobit;

/// The stretch of the latent error that leads to a category.
struct Band<'g> {
    /// The lower end, unless the category is the lowest.
    lower: Expr<'g>,
    /// The upper end, unless the category is the highest.
    upper: Expr<'g>,
    is_lowest: Expr<'g>,
    is_highest: Expr<'g>,
}

impl<'g> Band<'g> {
    fn of(y: Expr<'g>, mean: Expr<'g>, cuts: &[Expr<'g>]) -> Self {
        Self {
            lower: (pick(y - 1.0, cuts) - mean).intermediate(),
            upper: (pick(y, cuts) - mean).intermediate(),
            is_lowest: y.equals(0.0),
            is_highest: y.equals(cuts.len() as f64),
        }
    }
}

/// `F(b) - F(a) = F(b) F(-a) (1 - exp(a - b))`, whose last factor depends on the cuts alone.
fn logistic_log_probability<'g>(y: Expr<'g>, mean: Expr<'g>, cuts: &[Expr<'g>]) -> Expr<'g> {
    let (band, none) = (Band::of(y, mean, cuts), y.graph().constant(0.0));
    let inner = cuts.windows(2).map(|pair| (pair[0] - pair[1]).log1mexp());
    let widths: Vec<_> = [none].into_iter().chain(inner).chain([none]).collect();
    band.is_highest.select(none, band.upper.log_plogis())
        + band.is_lowest.select(none, (-band.lower).log_plogis())
        + pick(y, &widths)
}

fn normal_log_probability<'g>(y: Expr<'g>, mean: Expr<'g>, cuts: &[Expr<'g>]) -> Expr<'g> {
    let band = Band::of(y, mean, cuts);
    Expr::log_pnorm_between(
        band.is_lowest.select(f64::NEG_INFINITY, band.lower),
        band.is_highest.select(f64::INFINITY, band.upper),
    )
}

/// The mean and the cuts.
fn split<'p, T: Copy>(shape: &Shape, predictors: &'p [T]) -> (T, &'p [T]) {
    (predictors[0], &predictors[1..shape.outcomes.len()])
}

/// The log of the error's scale, if it has an equation.
fn log_scale<T: Copy>(shape: &Shape, predictors: &[T]) -> Option<T> {
    predictors.get(shape.outcomes.len()).copied()
}

/// The mean and the cuts, in units of the error's scale.
fn standardised<'g>(row: &Row<'g>) -> (Expr<'g>, Vec<Expr<'g>>) {
    let (mean, cuts) = split(row.shape(), row.all_predictors());
    let scale = log_scale(row.shape(), row.all_predictors());
    let shrink = scale.map_or(row.constant(1.0), |log| (-log).exp());
    (
        mean * shrink,
        cuts.iter().map(|&cut| cut * shrink).collect(),
    )
}

/// How many cuts lie below the one before them.
fn crossings<'g>(row: &Row<'g>) -> Expr<'g> {
    let pairs = split(row.shape(), row.all_predictors()).1.windows(2);
    row.graph().sum(pairs.map(|pair| pair[0].gt(pair[1])))
}

/// The cuts, each raised to the one before it. Parameters drawn at random may be out of order.
fn in_order<T: Copy>(cuts: &[T], max: fn(T, T) -> T) -> Vec<T> {
    let raise = |highest: &mut T, &cut: &T| {
        *highest = max(cut, *highest);
        Some(*highest)
    };
    cuts.iter().scan(cuts[0], raise).collect()
}

fn start<'g, L: Link>(row: &Row<'g>) -> Vec<Start<'g>> {
    // A little of every category keeps the cuts apart, even if a subsample lacks one.
    const SPREAD: f64 = 1e-4;
    let count = row.shape().outcomes.len();
    let cuts = (1..count).map(|above| {
        let even = above as f64 / count as f64;
        let share = (1.0 - SPREAD) * row.response().lt(above as f64) + SPREAD * even;
        Start::Level(share, L::inverse)
    });
    [Start::At(0.0)].into_iter().chain(cuts).collect()
}

fn law<L: Link>(at: &Point<'_>) -> Categorical {
    let (mean, cuts) = split(at.shape, at.all_predictors);
    let cumulative = in_order(cuts, f64::max).into_iter();
    let scale = log_scale(at.shape, at.all_predictors).map_or(1.0, f64::exp);
    let cumulative = cumulative
        .map(|cut| L::cdf((cut - mean) / scale))
        .chain([1.0]);
    let step = |below: &mut f64, up_to| Some(up_to - std::mem::replace(below, up_to));
    Categorical {
        probabilities: cumulative.scan(0.0, step).collect(),
    }
}

macro_rules! ordered_family {
    ($family:ident, $name:literal, $link:ident, $log_probability:ident, $manual:expr) => {
        impl Family for $family {
            fn name(&self) -> &str {
                $name
            }

            fn manual(&self) -> Manual {
                $manual
            }

            fn response(&self) -> ResponseKind {
                ResponseKind::Ordered
            }

            fn check(&self, shape: &Shape) -> Result<(), Error> {
                check_outcomes($name, shape)
            }

            fn equations(&self, shape: &Shape) -> Vec<Equation> {
                let cuts = shape.outcomes.windows(2).map(|pair| pair.join("|"));
                let scale = (shape.parts > 1).then(|| {
                    Equation::new("log_scale", Regressors::PartWithoutIntercept(1))
                        .looking_from(&[-1.5, 1.5])
                });
                // A scale that varies gives each row a ratio of its own.
                let mean = Equation::new("mean", Regressors::PartWithoutIntercept(0))
                    .with_ratio($link::RATIO.filter(|_| scale.is_none()));
                let cuts = Equation::new("cut", Regressors::CutPoints(cuts.collect()));
                [mean, cuts].into_iter().chain(scale).collect()
            }

            fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
                let (mean, cuts) = standardised(row);
                // Cuts with slopes of their own cross somewhere, and may do so away from a row's outcome.
                let barrier = match row.shape().nominal {
                    true => row.constant(0.0),
                    false => crossings(row).select(f64::NEG_INFINITY, 0.0),
                };
                $log_probability(row.response(), mean, &cuts) + barrier
            }

            fn cautions<'g>(&self, row: &Row<'g>) -> Vec<Caution<'g>> {
                Vec::from_iter(row.shape().nominal.then(|| Caution {
                    applies: crossings(row),
                    meaning: "the cut points cross, which gives a category a negative probability; \
                              predictions count it as zero. Merge rare categories, or take terms out of {nominal}",
                }))
            }

            fn support<'g>(&self, row: &Row<'g>) -> Vec<Requirement<'g>> {
                vec![is_an_outcome(row)]
            }

            fn margins<'g>(&self, row: &Row<'g>) -> Vec<Margin<'g>> {
                let (mean, cuts) = split(row.shape(), row.all_predictors());
                let band = Band::of(row.response(), mean, cuts);
                let (below, above) = (
                    band.is_lowest.select(0.0, -band.lower),
                    band.is_highest.select(0.0, band.upper),
                );
                vec![Margin::open(below), Margin::open(above)]
            }

            fn start<'g>(&self, row: &Row<'g>) -> Vec<Start<'g>> {
                start::<$link>(row)
            }

            fn probabilities<'g>(&self, row: &Row<'g>) -> Option<Vec<Expr<'g>>> {
                let (mean, cuts) = standardised(row);
                let cuts = in_order(&cuts, Expr::max);
                let of = |y| $log_probability(row.constant(y as f64), mean, &cuts).exp();
                Some((0..=cuts.len()).map(of).collect())
            }

            fn quantities<'g>(&self, row: &Row<'g>) -> Vec<Quantity<'g>> {
                let [mean] = row.predictors();
                vec![Quantity::new("latent", "mean of the latent scale", mean)]
            }

            fn law(&self, at: &Point<'_>) -> Option<Box<dyn Law>> {
                Some(Box::new(law::<$link>(at)))
            }
        }
    };
}

ordered_family!(
    Ologit,
    "ologit",
    Logit,
    logistic_log_probability,
    Manual {
        summary: "ordered categories, logistic link",
        model: "P(y <= j) = plogis((cut_j - mean) / exp(log_scale))",
        example: r#""kidslt6 ~ age + educ" fixtures/mroz.csv"#,
    }
);

ordered_family!(
    Oprobit,
    "oprobit",
    Probit,
    normal_log_probability,
    Manual {
        summary: "ordered categories, normal link",
        model: "P(y <= j) = pnorm((cut_j - mean) / exp(log_scale))",
        example: r#""kidslt6 ~ age + educ" fixtures/mroz.csv"#,
    }
);
