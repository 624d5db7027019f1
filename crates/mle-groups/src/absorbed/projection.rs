//! Least squares on the first predictor's columns and the effects, with equal weights. It settles
//! what no likelihood can: which columns are collinear, and which directions move no row.

use std::sync::Arc;

use faer::{Mat, MatRef};
use mle_dist::{Combination, DEFAULT_SEED, Sample, stream};
use mle_optim::linalg::{add_multiple, dot};
use rand::RngExt;

use super::climb::Climb;
use super::functions::Functions;
use super::pass::RowFunction;
use super::states::State;
use super::system::{Accuracy, Guess, System};
use super::{Absorbed, Point, columns_of};

/// A column with a smaller share left beside the effects and earlier columns is looked at closely.
const WEAK: f64 = 1e-5;
/// A combination this small beside its parts is their rounding error.
const ROUNDING: f64 = 1e-12;
/// The share that is rounding error in the cross products.
const UNRESOLVED: f64 = 1e-10;

/// Least squares over the live rows of a model.
pub(super) struct Projection {
    model: Absorbed,
    gradient: RowFunction,
    pub system: System,
}

/// A column that was replaced by what the effects and earlier columns leave of it.
#[derive(Clone, Debug)]
pub struct Replacement {
    /// Its multiples of the columns that were given, and the constant that cut points take up.
    pub combination: Combination,
    /// Whether nothing was left.
    pub is_collinear: bool,
}

impl Projection {
    /// Over the rows that are live by these `states`, in a sample with the model's columns.
    pub fn new(
        model: &Absorbed,
        sample: &Sample<'static>,
        states: Arc<Vec<State>>,
    ) -> Option<Self> {
        let model = Absorbed {
            states,
            pins: Vec::new(),
            ..model.clone()
        };
        let [newton, gradient] = Functions::squares(sample);
        let accuracy = Accuracy {
            step: f64::INFINITY,
            columns: 1e-16,
        };
        let mut sums = model.sums(&newton, &model.origin());
        sums.spread = [1.0; 2];
        let system = model.system(sums, &Guess::default(), accuracy)?;
        Some(Self {
            model,
            gradient,
            system,
        })
    }

    /// The point with the least sum of squares that differs from this one in the effects and along
    /// the columns of `free`, and that sum. Each round takes its residuals from the rows.
    pub fn of(&self, mut point: Point, free: MatRef<'_, f64>) -> Option<(Point, f64)> {
        let mut first = None;
        for _ in 0..6 {
            let sums = self.model.sums(&self.gradient, &point);
            let squares = -2.0 * sums.totals.value;
            if squares <= 1e-29 * *first.get_or_insert(squares) {
                return Some((point, squares));
            }
            let (step, gain) = self.system.step_from(&sums, free, 1e-16 * squares)?;
            point = point.moved(1.0, &step);
            if gain <= 1e-3 * squares {
                return Some((point, squares));
            }
        }
        let squares = -2.0 * self.model.sums(&self.gradient, &point).totals.value;
        Some((point, squares))
    }
}

/// Cholesky's method in the order of the columns, on an information whose entries have these
/// `sizes`. Gives each column with less than a `share` left, and its multiples of the others.
pub(super) fn dependences(
    information: &Mat<f64>,
    sizes: &[f64],
    share: f64,
) -> Vec<(usize, Vec<f64>)> {
    // Each kept column as a combination that is orthogonal to the earlier ones, and its products.
    let (mut kept, mut weak) = (Vec::<(Vec<f64>, Vec<f64>, f64)>::new(), Vec::new());
    for own in 0..sizes.len() {
        let mut multiples = vec![0.0; sizes.len()];
        let mut products = information.col_as_slice(own).to_vec();
        multiples[own] = 1.0;
        for (earlier, of_earlier, square) in &kept {
            let slope = of_earlier[own] / square;
            add_multiple(&mut multiples, -slope, earlier);
            add_multiple(&mut products, -slope, of_earlier);
        }
        match dot(&multiples, &products) {
            square if square > share * sizes[own].abs() => kept.push((multiples, products, square)),
            _ => weak.push((own, multiples)),
        }
    }
    weak
}

impl System {
    /// The columns among these that the effects and earlier ones nearly explain.
    fn weak_among(&self, columns: &[usize]) -> Vec<usize> {
        let entry = |i: usize, j: usize| self.information[(columns[i], columns[j])];
        let information = Mat::from_fn(columns.len(), columns.len(), entry);
        let sizes: Vec<_> = columns.iter().map(|&own| self.sizes[own]).collect();
        let weak = dependences(&information, &sizes, WEAK).into_iter();
        weak.map(|(own, _)| columns[own]).collect()
    }
}

impl Climb<'_> {
    /// Whether some of the first predictor's columns may be collinear, or nearly so.
    pub fn has_weak_columns(&self) -> bool {
        let columns = self.model.likelihood.sample().parameters_of(0);
        !self.system.weak_among(&columns).is_empty()
    }
}

impl Absorbed {
    /// The states with every row that has a weight live again.
    pub(super) fn all_live(&self) -> Arc<Vec<State>> {
        let live = |&own: &State| if own == State::Idle { own } else { State::Held };
        Arc::new(self.states.iter().map(live).collect())
    }

    /// The same model with each weak column of the first predictor replaced, and the replacements.
    pub fn conditioned(&self) -> Option<(Self, Vec<Replacement>)> {
        let (mut model, states) = (self.clone(), self.all_live());
        let (columns, count) = (
            self.likelihood.sample().parameters_of(0),
            self.coefficients(),
        );
        let mut projection = Projection::new(self, &self.functions.bare(), Arc::clone(&states))?;
        let mut lengths: Vec<_> = projection
            .system
            .sizes
            .iter()
            .map(|size| size.sqrt())
            .collect();
        let given_lengths = lengths.clone();
        let (mut live, mut replacements) = (columns, Vec::<Replacement>::new());
        let mut settled = 0;
        while let Some(&own) =
            (projection.system.weak_among(&live).iter()).find(|&&own| own >= settled)
        {
            let earlier: Vec<_> = live.iter().copied().filter(|&other| other < own).collect();
            let mut unit = model.origin();
            unit.coefficients[own] = 1.0;
            let (left, squares) = projection.of(unit, columns_of(&earlier, count).as_ref())?;

            // An earlier column that was replaced stands for a combination of the given ones.
            let (mut multiples, mut shift) = (left.coefficients.clone(), self.at_pins(&left));
            for Replacement { combination, .. } in &replacements {
                let amount = left.coefficients[combination.parameter];
                multiples[combination.parameter] -= amount;
                add_multiple(&mut multiples, amount, combination.multiples.as_deref()?);
                shift += amount * combination.shift;
            }
            let parts = |multiples: &[f64], lengths: &[f64]| -> f64 {
                multiples
                    .iter()
                    .zip(lengths)
                    .map(|(own, length)| own.abs() * length)
                    .sum()
            };
            let size = parts(&multiples, &given_lengths).max(parts(&left.coefficients, &lengths));
            let is_collinear = squares.sqrt() <= ROUNDING * size;
            let values = (!is_collinear).then(|| model.changes(&left).into());
            model = model.over(model.likelihood.sample().with_regressor(0, own, values));
            if is_collinear {
                live.retain(|&other| other != own);
                for (other, (multiple, length)) in
                    multiples.iter_mut().zip(&given_lengths).enumerate()
                {
                    if other != own && multiple.abs() * length < UNRESOLVED * size {
                        *multiple = 0.0;
                    }
                }
            } else {
                projection = Projection::new(&model, &model.functions.bare(), Arc::clone(&states))?;
                lengths[own] = squares.sqrt();
            }
            let combination = Combination {
                parameter: own,
                multiples: Some(multiples.into()),
                shift,
            };
            replacements.push(Replacement {
                combination,
                is_collinear,
            });
            settled = own + 1;
        }
        Some((model, replacements))
    }

    /// What a point's effects add to the pinned cell.
    fn at_pins(&self, point: &Point) -> f64 {
        self.pins.iter().map(|&pin| point.effects[pin]).sum()
    }

    /// Each row's change in the first predictor along a direction.
    pub fn changes(&self, direction: &Point) -> Vec<f64> {
        let mut changes = vec![0.0; self.levels.rows()];
        self.write_rows(
            self.functions.change(),
            direction,
            &mut changes,
            |walk, rows, own| {
                own.copy_from_slice(&walk.output(0)[..rows.len()]);
            },
        );
        changes
    }

    /// A basis for the directions among the columns of `free` that the effects make up for in every
    /// live row. Each comes after the column that is in it and in no other.
    pub fn unseen(&self, free: MatRef<'_, f64>) -> Option<Vec<(usize, Vec<f64>)>> {
        let projection = Projection::new(self, &self.functions.bare(), Arc::clone(&self.states))?;
        let (information, scaled) = projection.system.among(free);
        let direction = |(own, multiples): (usize, Vec<f64>)| {
            let mut direction = vec![0.0; free.nrows()];
            for (at, &multiple) in multiples
                .iter()
                .enumerate()
                .filter(|own| own.1.abs() > 1e-7)
            {
                add_multiple(&mut direction, multiple, scaled.col_as_slice(at));
            }
            (own, direction)
        };
        let weak = dependences(&information, &vec![1.0; free.ncols()], UNRESOLVED);
        Some(weak.into_iter().map(direction).collect())
    }

    /// A random direction that moves no live row, with the coefficients along `given` and the
    /// columns of `free`. A function of the parameters has an estimate only if it does not move it.
    pub fn blind_direction(&self, given: Vec<f64>, free: MatRef<'_, f64>) -> Option<Point> {
        let projection = Projection::new(self, &self.functions.bare(), Arc::clone(&self.states))?;
        let mut random = stream(DEFAULT_SEED, 0);
        let mut effects = Vec::with_capacity(self.levels.count());
        for term in &self.levels.terms {
            let squares = term.slope.as_ref().map_or(0.0, |slope| dot(slope, slope));
            let unit = if squares > 0.0 {
                (self.levels.rows() as f64 / squares).sqrt()
            } else {
                1.0
            };
            effects.extend((0..term.levels).map(|_| unit * random.random_range(1.0..3.0)));
        }
        Some(projection.of(Point::new(given, effects), free)?.0)
    }

    /// The effects that, with these coefficients moved along the columns of `free`, bring the first
    /// predictor nearest to some `values`. The values leave out the offset.
    pub fn matching(
        &self,
        coefficients: Vec<f64>,
        values: Vec<f64>,
        free: MatRef<'_, f64>,
    ) -> Option<Point> {
        let offset = Vec::from_iter(values.into_iter().map(|value| -value));
        let sample = self.functions.bare().with_offset(0, Some(offset.into()));
        let start = Point::new(coefficients, vec![0.0; self.levels.count()]);
        Some(
            Projection::new(self, &sample, self.all_live())?
                .of(start, free)?
                .0,
        )
    }
}
