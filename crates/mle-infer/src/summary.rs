//! Everything that is reported about a fit, as plain data.

use faer::Mat;
use mle_dist::{Graph, Natural};
use serde::{Serialize, Serializer};

use crate::matrix::ByRows;
use crate::variance::root::Root;
use crate::{
    Coefficient, Course, Covariance, Dropped, Error, Fit, Level, Omission, Searched, Status,
    Uncertainty, Warning,
};

/// Everything that is reported about a fit. It serialises as the JSON of `mle fit`.
#[derive(Clone, Debug, Serialize)]
#[serde(bound = "Matrix: ByRows")]
#[non_exhaustive]
pub struct Summary<Matrix = Mat<f64>> {
    /// The family's name.
    pub family: String,
    /// The number of observations.
    pub nobs: u64,
    /// The rows that were wanted but could not be used.
    pub dropped_rows: usize,
    /// How many observations are censored or selected.
    #[serde(flatten)]
    pub tally: crate::Tally,
    /// Why rows were left out.
    pub dropped: Dropped,
    /// Always true: a search that does not converge gives an error.
    pub converged: bool,
    /// The steps that the search took.
    pub iterations: usize,
    /// Whether the file was read again for each pass, to save memory.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub streamed: bool,
    /// How far the chosen method got by itself, unless it was Newton's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub optimizer: Option<Searched>,
    /// The lower maxima that the search also found.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_maxima: Vec<crate::OtherMaximum>,
    /// The log-likelihood at the maximum; none for a two-step estimate.
    pub loglik: Option<f64>,
    /// Whether the estimates maximise Firth's penalised likelihood. `loglik` has no penalty.
    pub penalised: bool,
    /// The log-likelihood with intercepts alone.
    pub loglik_null: Option<f64>,
    /// The number of free parameters.
    pub df: usize,
    /// Akaike's information criterion.
    pub aic: Option<f64>,
    /// The Bayesian information criterion.
    pub bic: Option<f64>,
    /// McFadden's pseudo R-squared.
    pub pseudo_r2: Option<f64>,
    /// The ordinary R-squared of a linear regression.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub r_squared: Option<f64>,
    /// The level of the intervals.
    pub level: Level,
    /// How the covariance was found.
    pub covariance: Covariance,
    /// The degrees of freedom of a survey's design: its PSUs less its strata.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub design_df: Option<usize>,
    /// The parameters that have values.
    pub coefficients: Vec<Coefficient>,
    /// The parameters that have none.
    pub omitted: Vec<Omitted>,
    /// The `fe()` terms.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub absorbed: Vec<crate::AbsorbedTerm>,
    /// Sigma, rho and the like, where their equations are an intercept alone.
    pub natural: Vec<NaturalScale>,
    /// The standard deviations and correlations of random effects.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub random: Vec<crate::VarianceComponent>,
    /// How they were integrated out, and the rest of what is known of them.
    #[serde(flatten)]
    pub random_effects: Option<crate::RandomSummary>,
    /// The covariance of the `coefficients`; NaN for those whose errors are withheld.
    #[serde(serialize_with = "ByRows::by_rows")]
    pub vcov: Matrix,
    /// What a reader should know.
    pub warnings: Vec<Warning>,
}

/// The covariance of a fit's coefficients, for serialising. A large one is never held whole.
#[derive(Clone, Debug)]
pub struct VcovRows<'f> {
    fit: &'f Fit,
    shown: Vec<usize>,
    whole: Option<Mat<f64>>,
}

impl ByRows for VcovRows<'_> {
    fn by_rows<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Some(whole) = &self.whole {
            return whole.by_rows(serializer);
        }
        let marks = self.fit.withheld_marks(&self.shown);
        serializer.collect_seq(self.shown.iter().zip(&marks).map(|(&position, own)| {
            let row = self.fit.root.covariances(position);
            let others = self.shown.iter().zip(&marks);
            Vec::from_iter(others.map(|(&other, mark)| row[other] * own * mark))
        }))
    }
}

/// A parameter that has no estimate.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Omitted {
    /// The equation that it belongs to.
    pub equation: String,
    /// The term that it multiplies.
    pub term: String,
    /// Why it has no estimate.
    pub reason: Omission,
    /// Where it runs off to, unless it is collinear.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<Course>,
}

/// A parameter on its natural scale, such as sigma for `log_sigma`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct NaturalScale {
    /// Its name on that scale.
    pub name: String,
    /// The transformed estimate.
    pub estimate: f64,
    /// The standard error by the delta method.
    pub std_error: f64,
    /// The transformed lower end of the interval.
    pub conf_low: f64,
    /// The transformed upper end of the interval.
    pub conf_high: f64,
}

impl NaturalScale {
    fn new(natural: Natural, estimate: f64, plain: Uncertainty) -> Self {
        let transform = natural.transform;
        Self {
            name: natural.name.to_owned(),
            estimate: transform(estimate),
            std_error: natural.slope(estimate) * plain.std_error,
            conf_low: transform(plain.conf_low),
            conf_high: transform(plain.conf_high),
        }
    }
}

impl Fit {
    /// Everything that is reported about the fit, with intervals at this level.
    pub fn summary(&self, level: Level) -> Result<Summary, Error> {
        self.summary_with(level, |shown| self.vcov_of(&shown))
    }

    /// A [`summary`](Self::summary) that is only to be serialised. With thousands of levels of a
    /// factor it takes far less memory.
    pub fn summary_by_rows(&self, level: Level) -> Result<Summary<VcovRows<'_>>, Error> {
        const MOST_HELD: usize = 1000;
        self.summary_with(level, |shown| VcovRows {
            fit: self,
            whole: (shown.len() <= MOST_HELD || matches!(self.root, Root::Dense(_)))
                .then(|| self.vcov_of(&shown)),
            shown,
        })
    }

    fn vcov_of(&self, shown: &[usize]) -> Mat<f64> {
        let vcov = self.vcov();
        if shown.len() == vcov.nrows() && self.shortfall.is_none() {
            return vcov;
        }
        let marks = self.withheld_marks(shown);
        Mat::from_fn(shown.len(), shown.len(), |i, j| {
            vcov[(shown[i], shown[j])] * marks[i] * marks[j]
        })
    }

    /// For each position, NaN if its error is withheld and otherwise 1.
    fn withheld_marks(&self, positions: &[usize]) -> Vec<f64> {
        let mark = |&own: &usize| {
            if self.withholds_at(own) {
                f64::NAN
            } else {
                1.0
            }
        };
        positions.iter().map(mark).collect()
    }

    /// The value of the parameter at a position, as its natural scale shows it. That of a linear
    /// regression's variance has the [variance factor](crate::Estimate::variance_factor).
    pub fn natural_value(&self, position: usize) -> f64 {
        self.values()[position] + self.variance_factor().ln()
    }

    /// `vcov` makes the covariance of the parameters at some positions.
    fn summary_with<Matrix>(
        &self,
        level: Level,
        vcov: impl FnOnce(Vec<usize>) -> Matrix,
    ) -> Result<Summary<Matrix>, Error> {
        let (mut shown, mut omitted) = (Vec::new(), Vec::new());
        for (position, (parameter, status)) in self
            .parameters()
            .iter()
            .zip(self.status())
            .enumerate()
            .take(self.coefficient_count())
        {
            match *status {
                Status::Omitted(reason) => omitted.push(Omitted {
                    equation: parameter.equation.clone(),
                    term: parameter.term.clone(),
                    reason,
                    limit: self.course(position),
                }),
                _ => shown.push(position),
            }
        }
        Ok(Summary {
            family: self.model.family_name().to_owned(),
            nobs: self.nobs(),
            dropped_rows: self.dropped.rows,
            dropped: self.dropped.clone(),
            tally: self.tally(),
            converged: true,
            iterations: self.iterations(),
            streamed: self.is_streamed,
            optimizer: self.searched().cloned(),
            other_maxima: self.other_maxima.clone(),
            loglik: self.loglik(),
            penalised: self.is_penalised(),
            loglik_null: self.loglik_null(),
            df: self.df(),
            aic: self.aic(),
            bic: self.bic(),
            pseudo_r2: self.pseudo_r2(),
            r_squared: self.r_squared(),
            level,
            covariance: self.covariance().clone(),
            design_df: (self.covariance.df)
                .filter(|_| self.model.spec.has_design())
                .map(|df| df as usize),
            coefficients: self.coefficients(level),
            absorbed: self
                .absorbed()
                .map_or_else(Vec::new, |own| own.terms.clone()),
            natural: self.natural_scales(level)?,
            random: self.variance_components(level),
            random_effects: self.random_summary(),
            vcov: vcov(shown),
            omitted,
            warnings: self.warnings().to_vec(),
        })
    }

    /// The parameters that have a natural scale, where their equations are an intercept alone,
    /// and what the family [derives](mle_dist::Family::implied) from several.
    pub fn natural_scales(&self, level: Level) -> Result<Vec<NaturalScale>, Error> {
        let (family, shape) = (self.family()?, self.layout.shape());
        let equations = family.equations(&shape);
        let scales = equations.iter().filter_map(|equation| {
            let (position, natural) = equation.natural_parameter(self.parameters())?;
            (self.status()[position] == Status::Estimated).then(|| {
                let estimate = self.natural_value(position);
                NaturalScale::new(
                    natural,
                    estimate,
                    self.uncertainty_at(position, estimate, level),
                )
            })
        });

        let graph = Graph::new();
        let symbols: Vec<_> = (0..self.values().len()).map(|i| graph.input(i)).collect();
        let implied = family
            .implied(&shape, &symbols)
            .into_iter()
            .filter_map(|implied| {
                let (value, at) = (implied.unbounded, self.values());
                let is_omitted =
                    |&input: &usize| matches!(self.status()[input], Status::Omitted(_));
                let gradient: Vec<_> = symbols
                    .iter()
                    .map(|&by| value.derivative(by).at(at))
                    .collect();
                let error = self.std_error_along(&gradient);
                (error != 0.0 && !value.inputs().iter().any(is_omitted)).then(|| NaturalScale {
                    name: format!("{}({})", implied.natural.name, implied.of),
                    ..NaturalScale::new(
                        implied.natural,
                        value.at(at),
                        self.uncertainty(value.at(at), error, level),
                    )
                })
            });
        Ok(scales.chain(implied).collect())
    }
}
