//! A model with known parameters for any family, made from what the family says about itself.

use std::sync::Arc;

use mle_dist::{
    Builder, Design, Family, Graph, Likelihood, Point, Regressors, ResponseKind, Role, Sample,
    Shape, families, stream,
};
use rand::RngExt;

/// A family with one choice of its optional columns.
pub struct Trial {
    pub family: Arc<dyn Family>,
    pub roles: Vec<Role>,
}

/// Every family with all of its columns, and with each smaller choice that it accepts.
pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for family in families::all().into_iter().filter(|own| !own.is_partial()) {
        let all = family.roles();
        for mask in 0..1 << all.len() {
            let chosen = all
                .iter()
                .enumerate()
                .filter(|(index, _)| mask >> index & 1 == 1);
            let trial = Trial {
                family: Arc::clone(&family),
                roles: chosen.map(|(_, role)| role.clone()).collect(),
            };
            if trial.builder(&[0]).sample().is_ok() {
                trials.push(trial);
            }
        }
        assert!(
            trials.last().is_some_and(|trial| trial.roles == all),
            "{family:?} refuses its own columns"
        );
    }
    trials
}

impl std::fmt::Display for Trial {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} with {:?}", self.family.name(), self.roles)
    }
}

/// A regressor, whose value depends only on its own number and the row's.
fn regressor(number: usize, rows: &[usize]) -> Vec<f64> {
    rows.iter()
        .map(|&row| stream(1000 + number as u64, row as u64).random_range(-1.5..1.5))
        .collect()
}

impl Trial {
    fn outcomes(&self) -> Vec<String> {
        let categorical = matches!(
            self.family.response(),
            ResponseKind::Ordered | ResponseKind::Unordered | ResponseKind::Choice
        );
        ["a", "b", "c"]
            .iter()
            .filter(|_| categorical)
            .map(|&name| name.to_owned())
            .collect()
    }

    /// These rows with a regressor in every equation, and a response yet to be drawn.
    fn builder(&self, rows: &[usize]) -> Builder<'static> {
        let mut shape = Shape::default();
        (shape.parts, shape.outcomes) = (8, self.outcomes());
        let equations = self.family.equations(&shape);
        let design = |number, base: Design<'static>| base.column("x", regressor(number, rows));
        let mut builder = Likelihood::of(Arc::clone(&self.family))
            .outcomes(self.outcomes(), 0)
            .response(vec![0.0; rows.len()]);
        if self.family.is_nested() {
            builder = builder.nests(mle_dist::Nest::parse_all("one: a; two: b, c").unwrap());
        }
        for part in 0.. {
            let Some(equation) = equations
                .iter()
                .find(|equation| equation.part() == Some(part))
            else {
                break;
            };
            builder = match equation.regressors {
                Regressors::Attributes => builder.attributes(
                    (20..23)
                        .map(|number| design(number, Design::empty()))
                        .collect(),
                ),
                Regressors::Part(_) => builder.regressors(design(part, Design::intercept())),
                _ => builder.regressors(design(part, Design::empty())),
            };
        }
        if equations
            .iter()
            .any(|equation| equation.regressors == Regressors::Selection)
        {
            builder = builder.selection(design(10, Design::intercept()));
        }
        self.roles.iter().fold(builder, |builder, role| {
            let value = |&row: &usize| match role {
                Role::Trials => (2 + row % 11) as f64,
                Role::Left => -0.8 + 0.1 * (row % 4) as f64,
                Role::Right => 2.6,
                Role::Entry => 0.3 * (row % 3) as f64,
                _ => 1.0,
            };
            builder.column(role.clone(), rows.iter().map(value).collect::<Vec<_>>())
        })
    }

    /// The rows, with no response yet, and the true parameters.
    pub fn truth(&self, rows: &[usize]) -> (Sample<'static>, Vec<f64>) {
        let sample = self.builder(rows).sample().unwrap();
        let mut truth: Vec<_> = (0..sample.parameters())
            .map(|index| [0.3, 0.5, -0.25][index % 3])
            .collect();
        // Rising constants suit cut points, and give the mean, the scale and the shape easy values.
        let equations = self.family.equations(sample.shape());
        for predictor in 0..sample.predictors() {
            if let Some(intercept) = sample.intercept_of(predictor) {
                // A precision is a count of pseudo-observations, so one near 1 is an extreme.
                let name = &equations[sample.equation_of(predictor)].name;
                let is_precision = name == "log_precision";
                truth[intercept] = if is_precision {
                    2.0
                } else if name == "lambda" || name == "shape" {
                    0.8
                } else {
                    [0.8, -0.2, 0.7, 0.4, 0.1, -0.3, 0.2][predictor % 7]
                };
            }
        }
        (sample, truth)
    }

    /// Calls `visit` with each of these rows at the true parameters.
    pub fn each_point(&self, rows: &[usize], mut visit: impl FnMut(usize, &Point<'_>)) {
        let ((sample, truth), graph) = (self.truth(rows), Graph::new());
        let (shape, predictors) = (
            sample.shape(),
            sample.evaluate(sample.row(&graph).all_predictors(), &truth),
        );
        for (index, &row) in rows.iter().enumerate() {
            let all_predictors: Vec<_> = predictors.iter().map(|values| values[index]).collect();
            let columns: Vec<_> = shape
                .roles
                .iter()
                .map(|role| sample.column(role).unwrap().at(index))
                .collect();
            visit(
                row,
                &Point {
                    shape,
                    all_predictors: &all_predictors,
                    columns: &columns,
                },
            );
        }
    }

    /// These rows with responses drawn at the true parameters, then censored or bracketed where
    /// the family allows. A row that is listed twice is the same both times.
    pub fn data(&self, rows: &[usize]) -> Builder<'static> {
        let roles: Vec<_> = [Role::Response]
            .into_iter()
            .chain(self.roles.clone())
            .collect();
        let mut columns = vec![Vec::new(); roles.len()];
        self.each_point(rows, |row, at| {
            let drawn = self.family.draw(at, &mut stream(7, row as u64)).unwrap();
            let (y, limit) = (drawn.response, 1.0 + (row % 5) as f64);
            let changed = match row % 2 {
                _ if self.roles.contains(&Role::Event) && y > limit => {
                    vec![(Role::Response, limit), (Role::Event, 0.0)]
                }
                0 if self.roles.contains(&Role::Upper) => {
                    let (lower, upper) = (y.floor().min(2.0), (y.floor() + 1.0).max(0.0));
                    let open = |bound, is_open| if is_open { f64::NAN } else { bound };
                    vec![
                        (Role::Response, open(lower, y < 0.0)),
                        (Role::Upper, open(upper, y >= 2.0)),
                    ]
                }
                _ => Vec::new(),
            };
            for (column, role) in columns.iter_mut().zip(&roles) {
                let changed = changed
                    .iter()
                    .find(|(own, _)| own == role)
                    .map(|&(_, value)| value);
                column.push(changed.or(drawn.column(role)).or(at.column(role)).unwrap());
            }
        });
        roles
            .into_iter()
            .zip(columns)
            .fold(self.builder(rows), |builder, (role, values)| {
                builder.column(role, values)
            })
    }
}

/// The first `count` rows.
pub fn first(count: usize) -> Vec<usize> {
    (0..count).collect()
}
