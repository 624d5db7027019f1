//! Finite mixtures: each row comes from one of a few classes, which differ in every parameter.

use std::any::Any;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use mle_expr::setting::CLASSES;
use rand::Rng;

use super::mlogit::{Softmax, softmax_shares};
use crate::law::{self, Law};
use crate::{
    Equation, Error, Expr, Family, IntoFamily, Margin, Natural, Observation, Point, Quantity,
    Ratio, Regressors, Requirement, ResponseKind, Role, Row, Shape, Start,
};

/// The one lasting copy of a name. There are only a few for each class.
fn interned(name: String) -> &'static str {
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().expect("no holder panics");
    let name = names.get(&*name).copied().unwrap_or_else(|| name.leak());
    names.insert(name);
    name
}

/// A finite mixture of any family.
///
/// Its equations are the family's for each class, as `mean.1` and `mean.2`, and then the log-odds of
/// each later class against the first, as `class.2`.
#[derive(Clone, Debug)]
pub struct Mixture {
    name: String,
    family: Arc<dyn Family>,
    classes: usize,
}

/// For each class, the names and meanings of its share, its posterior probability and its mean.
macro_rules! of_classes {
    ($($class:literal)*) => {[$([
        (concat!("share.", $class), concat!("probability of class ", $class, ", before the response is seen")),
        (concat!("posterior.", $class), concat!("probability of class ", $class, ", given the response")),
        (concat!("expected.", $class), concat!("expected value in class ", $class)),
    ]),*]};
}
const QUANTITIES: [[(&str, &str); 3]; Mixture::MAX_CLASSES] = of_classes!(1 2 3 4 5 6 7 8 9 10);

impl Mixture {
    /// The most classes.
    pub const MAX_CLASSES: usize = 10;

    /// A mixture of so many classes of a family.
    pub fn new(family: impl IntoFamily, classes: usize) -> Result<Self, Error> {
        let family = family.into_family();
        if !(2..=Self::MAX_CLASSES).contains(&classes) {
            let needed = format!("{CLASSES} from 2 to {}", Self::MAX_CLASSES);
            return Err(Error::needs(family.name(), needed));
        }
        Ok(Self {
            name: format!("{} mixture", family.name()),
            family,
            classes,
        })
    }

    /// The mixture that a family is, if it is one.
    pub fn behind(family: &dyn Family) -> Option<&Self> {
        (family as &dyn Any).downcast_ref()
    }

    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.classes
    }

    /// The family of each class.
    pub fn family(&self) -> &Arc<dyn Family> {
        &self.family
    }

    /// The number of predictors that each class has.
    pub fn predictors_of_class(&self, shape: &Shape) -> usize {
        let equations = self.family.equations(shape).into_iter();
        equations.map(|own| own.predictors(shape)).sum()
    }

    /// The row as each class sees it.
    pub fn rows<'g>(&self, row: &Row<'g>) -> Vec<Row<'g>> {
        let own = (row.all_predictors()).chunks(self.predictors_of_class(row.shape()));
        (own.take(self.classes))
            .map(|own| row.with_predictors(own))
            .collect()
    }

    /// Each class's log-odds against the first.
    fn log_odds<T: Copy>(&self, shape: &Shape, predictors: &[T], zero: T) -> Vec<T> {
        let later = &predictors[self.classes * self.predictors_of_class(shape)..];
        [&[zero], &later[..self.classes - 1]].concat()
    }

    /// The log of each class's share.
    pub fn log_shares<'g>(&self, row: &Row<'g>) -> Vec<Expr<'g>> {
        let shares =
            Softmax::of(&self.log_odds(row.shape(), row.all_predictors(), row.constant(0.0)));
        (0..self.classes)
            .map(|class| shares.log_share(row.constant(class as f64)))
            .collect()
    }

    /// The classes, each weighted by its share and by the exponential of its `log`.
    fn weighted<'g>(
        &self,
        row: &Row<'g>,
        log: impl Fn(&Row<'g>) -> Option<Expr<'g>>,
    ) -> Option<Softmax<'g>> {
        // A class that could not have given the row must leave no infinity in the derivatives.
        const IMPOSSIBLE: f64 = -1e100;
        let term = |(own, share): (Row<'g>, Expr<'g>)| {
            Some((log(&own)?.max(IMPOSSIBLE) + share).intermediate())
        };
        let classes = self.rows(row).into_iter().zip(self.log_shares(row));
        Some(Softmax::of(&classes.map(term).collect::<Option<Vec<_>>>()?))
    }

    fn posterior<'g>(&self, row: &Row<'g>) -> Softmax<'g> {
        let posterior = self.weighted(row, |own| Some(self.family.log_density(own)));
        posterior.expect("every class has a density")
    }

    /// The average of a value over the classes.
    fn average<'g>(
        &self,
        row: &Row<'g>,
        value: impl Fn(&Row<'g>) -> Option<Expr<'g>>,
    ) -> Option<Expr<'g>> {
        let mut classes = self.rows(row).into_iter().zip(self.log_shares(row));
        classes.try_fold(row.constant(0.0), |sum, (own, share)| {
            Some(sum + share.exp() * value(&own)?)
        })
    }

    fn points<'p>(&self, at: &Point<'p>) -> (law::Categorical, impl Iterator<Item = Point<'p>>) {
        let (at, each) = (*at, self.predictors_of_class(at.shape));
        let own = at.all_predictors.chunks(each).take(self.classes);
        let points = own.map(move |all_predictors| Point {
            all_predictors,
            ..at
        });
        let log_odds = self.log_odds(at.shape, at.all_predictors, 0.0);
        (softmax_shares(log_odds), points)
    }
}

impl Family for Mixture {
    fn name(&self) -> &str {
        &self.name
    }

    fn response(&self) -> ResponseKind {
        self.family.response()
    }

    fn roles(&self) -> Vec<Role> {
        self.family.roles()
    }

    fn is_simulated(&self) -> bool {
        self.family.is_simulated()
    }

    fn is_nested(&self) -> bool {
        self.family.is_nested()
    }

    fn has_pseudo_r2(&self) -> bool {
        false
    }

    fn check(&self, shape: &Shape) -> Result<(), Error> {
        if !self.family.has_second_derivatives(shape) {
            return Err(Error::needs(self.name(), "fewer alternatives"));
        }
        self.family.check(shape)
    }

    fn equations(&self, shape: &Shape) -> Vec<Equation> {
        let of_class = |class| {
            let own = self.family.equations(shape).into_iter();
            own.map(move |own| Equation {
                name: format!("{}.{class}", own.name),
                natural: own.natural.map(|natural| Natural {
                    name: interned(format!("{}.{class}", natural.name)),
                    ..natural
                }),
                looks: &[],
                ..own
            })
        };
        let shares = (2..=self.classes).map(|class| {
            Equation::new(format!("class.{class}"), Regressors::Membership)
                .with_ratio(Ratio::RelativeRisk)
                .looking_from(&[-2.5])
        });
        (1..=self.classes)
            .flat_map(of_class)
            .chain(shares)
            .collect()
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        self.posterior(row).log_sum()
    }

    fn log_survival<'g>(&self, row: &Row<'g>, time: Expr<'g>) -> Option<Expr<'g>> {
        let classes = self.weighted(row, |own| self.family.log_survival(own, time))?;
        Some(classes.log_sum())
    }

    fn support<'g>(&self, row: &Row<'g>) -> Vec<Requirement<'g>> {
        self.family.support(&self.rows(row)[0])
    }

    fn informs<'g>(&self, row: &Row<'g>, predictor: usize) -> Option<Expr<'g>> {
        let each = self.predictors_of_class(row.shape());
        (self.family).informs(self.rows(row).get(predictor / each)?, predictor % each)
    }

    fn bounds(&self) -> Option<[Role; 2]> {
        self.family.bounds()
    }

    fn observable<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        self.family.observable(row)
    }

    /// Those of each class, unless they compare predictors, whose ranks the classes would share.
    fn margins<'g>(&self, row: &Row<'g>) -> Vec<Margin<'g>> {
        let classes = (self.rows(row).into_iter()).filter(|_| row.shape().outcomes.is_empty());
        classes.flat_map(|own| self.family.margins(&own)).collect()
    }

    /// Every class starts alike. An estimator must set them apart.
    fn start<'g>(&self, row: &Row<'g>) -> Vec<Start<'g>> {
        let of_class = |own: Row<'g>| {
            let mut rules = self.family.start(&own);
            rules.resize(own.all_predictors().len(), Start::At(0.0));
            rules
        };
        self.rows(row).into_iter().flat_map(of_class).collect()
    }

    fn mean<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        self.average(row, |own| self.family.mean(own))
    }

    fn probabilities<'g>(&self, row: &Row<'g>) -> Option<Vec<Expr<'g>>> {
        let count = self.family.probabilities(&self.rows(row)[0])?.len();
        let of = |outcome| self.average(row, |own| Some(self.family.probabilities(own)?[outcome]));
        (0..count).map(of).collect()
    }

    fn quantities<'g>(&self, row: &Row<'g>) -> Vec<Quantity<'g>> {
        let (posterior, shares) = (self.posterior(row).shares(), self.log_shares(row));
        let (mut likeliest, mut highest) = (row.constant(1.0), posterior[0]);
        let mut quantities = Vec::new();
        for (class, own) in self.rows(row).iter().enumerate() {
            likeliest = (posterior[class].gt(highest)).select(class as f64 + 1.0, likeliest);
            highest = highest.max(posterior[class]);
            let values = [shares[class].exp(), posterior[class]].into_iter();
            let values = values.chain(self.family.mean(own)).zip(QUANTITIES[class]);
            quantities.extend(values.map(|(value, (name, of))| Quantity::new(name, of, value)));
        }
        let likeliest = highest.is_nan().select(f64::NAN, likeliest);
        let meaning = "the likeliest class, given the response";
        quantities.push(Quantity::new("class", meaning, likeliest));

        let named = |own: &Row<'g>, name| {
            let mut all = self.family.quantities(own).into_iter();
            all.find_map(|own| (own.name == name).then_some(own.value))
        };
        let total = |own: &Row<'g>| named(own, "count").or(self.family.mean(own));
        let variance = self.average(row, total).and_then(|mean| {
            self.average(row, |own| {
                Some(named(own, "variance")? + (total(own)? - mean).square())
            })
        });
        quantities.extend(variance.map(Quantity::variance));
        quantities
    }

    fn law(&self, at: &Point<'_>) -> Option<Box<dyn Law>> {
        let (shares, points) = self.points(at);
        let classes = (points.map(|own| self.family.law(&own))).collect::<Option<_>>()?;
        Some(Box::new(law::Mixed { shares, classes }))
    }

    fn draw(&self, at: &Point<'_>, rng: &mut dyn Rng) -> Option<Observation> {
        let (shares, mut points) = self.points(at);
        (self.family).draw(&points.nth(shares.draw(rng) as usize)?, rng)
    }

    /// There is none where a second outcome is given, which would change the classes' shares.
    fn probability_range(&self, at: &Point<'_>) -> Option<[f64; 2]> {
        if at.shape.roles.iter().any(Role::has_formula) {
            return None;
        }
        let (shares, points) = self.points(at);
        (points.zip(shares.probabilities)).try_fold([0.0; 2], |[low, high], (own, share)| {
            let range = self.family.probability_range(&own)?;
            Some([low + share * range[0], high + share * range[1]])
        })
    }

    fn possibilities(&self, at: &Point<'_>) -> Option<Vec<(Observation, f64)>> {
        let (shares, points) = self.points(at);
        let mut all = Vec::new();
        for (own, share) in points.zip(shares.probabilities) {
            let own = self.family.possibilities(&own)?.into_iter();
            all.extend(own.map(|(seen, weight)| (seen, share * weight)));
        }
        Some(all)
    }
}
