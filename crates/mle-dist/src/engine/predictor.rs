//! A linear predictor: columns, each tied to the parameter that multiplies it.

use std::borrow::Cow;
use std::sync::Arc;

use crate::design::{Coded, Term};
use crate::{Design, Values};

/// Up to this width a factor is cheaper as dense columns, made block by block, than by scattering.
const NARROW_FACTOR: usize = 4;

#[derive(Clone, Debug)]
pub(crate) struct Predictor<'a> {
    /// The position of the equation that it belongs to.
    pub(super) equation: usize,
    /// Each column with its parameter.
    pub(super) dense: Vec<(usize, Dense<'a>)>,
    /// Each factor with the parameter of its first column.
    pub(super) coded: Vec<(usize, Coded<'a>)>,
    pub(super) offset: Option<Values<'a>>,
}

#[derive(Clone, Debug)]
pub(super) enum Dense<'a> {
    Ones,
    Numeric(Values<'a>),
    /// One column of a factor.
    Indicator(Coded<'a>, u32),
    /// Another predictor's columns times these parameters, computed in twice the precision.
    Combined(Arc<Predictor<'a>>, Arc<[f64]>),
}

/// A change to one parameter's column, for [`Sample::rebased`](crate::Sample::rebased).
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Combination {
    /// The parameter whose column is replaced.
    pub parameter: usize,
    /// The multiple of each parameter's column in the new one, or none for a column of zeros.
    pub multiples: Option<Arc<[f64]>>,
    /// A number added to the new column in each predictor where the parameter appears.
    pub shift: f64,
}

impl Dense<'_> {
    /// Its values, if it is a regressor as the user gave it.
    pub(super) fn values(&self) -> Option<Cow<'_, [f64]>> {
        match self {
            Self::Numeric(values) => Some(Cow::Borrowed(values)),
            Self::Indicator(Coded { codes, values, .. }, level) => {
                let slope = |row: usize| values.as_ref().map_or(1.0, |values| values[row]);
                let value = |(row, code)| if code == level { slope(row) } else { 0.0 };
                Some(codes.iter().enumerate().map(value).collect())
            }
            Self::Ones | Self::Combined(..) => None,
        }
    }

    fn same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Ones, Self::Ones) => true,
            (Self::Numeric(a), Self::Numeric(b)) => a.same_as(b),
            _ => false,
        }
    }
}

impl<'a> Predictor<'a> {
    pub(crate) fn new(design: &Design<'a>, equation: usize, first_parameter: usize) -> Self {
        let mut predictor = Self {
            equation,
            dense: Vec::new(),
            coded: Vec::new(),
            offset: design.offset.clone(),
        };
        for (position, term) in &design.terms {
            let parameter = first_parameter + position;
            match term {
                Term::Intercept => predictor.dense.push((parameter, Dense::Ones)),
                Term::Numeric(values) => predictor
                    .dense
                    .push((parameter, Dense::Numeric(values.clone()))),
                Term::Coded(coded) if coded.width <= NARROW_FACTOR => {
                    let columns = (0..coded.width).map(|level| {
                        (
                            parameter + level,
                            Dense::Indicator(coded.clone(), level as u32),
                        )
                    });
                    predictor.dense.extend(columns);
                }
                Term::Coded(coded) => predictor.coded.push((parameter, coded.clone())),
            }
        }
        predictor
    }

    /// Whether it is the same in every row.
    pub(super) fn is_scalar(&self) -> bool {
        self.offset.is_none()
            && self.coded.is_empty()
            && self
                .dense
                .iter()
                .all(|(_, column)| matches!(column, Dense::Ones))
    }

    pub(super) fn has_parameters(&self) -> bool {
        !(self.dense.is_empty() && self.coded.is_empty())
    }

    pub(super) fn parameters(&self) -> impl Iterator<Item = usize> {
        let coded = self
            .coded
            .iter()
            .flat_map(|(first, coded)| *first..first + coded.width);
        self.dense
            .iter()
            .map(|(parameter, _)| *parameter)
            .chain(coded)
    }

    pub(super) fn intercept(&self) -> Option<usize> {
        self.dense
            .iter()
            .find(|(_, column)| matches!(column, Dense::Ones))
            .map(|(parameter, _)| *parameter)
    }

    /// Whether both have the same dense columns, so that their cross product is symmetric.
    pub(super) fn shares_dense_with(&self, other: &Self) -> bool {
        self.dense.len() == other.dense.len()
            && self
                .dense
                .iter()
                .zip(&other.dense)
                .all(|((_, a), (_, b))| a.same_as(b))
    }

    /// Some of its dense columns, and nothing else.
    pub(super) fn with_only<'b>(&self, dense: &[(usize, Dense<'b>)]) -> Predictor<'b> {
        Predictor {
            equation: self.equation,
            dense: dense.to_vec(),
            coded: Vec::new(),
            offset: None,
        }
    }

    /// The offset alone, with an intercept if its parameter is given.
    pub(super) fn without_slopes(&self, intercept: Option<usize>) -> Self {
        let dense = intercept
            .map(|parameter| (parameter, Dense::Ones))
            .into_iter()
            .collect();
        Self {
            equation: self.equation,
            dense,
            coded: Vec::new(),
            offset: self.offset.clone(),
        }
    }

    pub(super) fn rebased(&self, changes: &[Combination], parameters: usize) -> Self {
        let (mut own, mut changed) = (vec![false; parameters], vec![false; parameters]);
        self.parameters()
            .for_each(|parameter| own[parameter] = true);
        changes
            .iter()
            .for_each(|change| changed[change.parameter] = true);

        let mut rebased = self.clone();
        rebased.dense.retain(|(parameter, _)| !changed[*parameter]);
        for (first, coded) in &mut rebased.coded {
            let (removed, none) = (&changed[*first..*first + coded.width], coded.width as u32);
            if removed.contains(&true) {
                let kept = |&code: &u32| {
                    if removed.get(code as usize) == Some(&true) {
                        none
                    } else {
                        code
                    }
                };
                coded.codes = coded.codes.iter().map(kept).collect::<Vec<_>>().into();
            }
        }

        // The shift is the multiple of a column of ones whose parameter comes after all the others.
        let mut source = Self {
            offset: None,
            ..self.clone()
        };
        source.dense.push((parameters, Dense::Ones));
        let source = Arc::new(source);
        for Combination {
            parameter,
            multiples,
            shift,
        } in changes
        {
            if let Some(multiples) = multiples
                .as_ref()
                .filter(|m| m.iter().zip(&own).any(|(&m, &own)| own && m != 0.0))
            {
                let multiples = multiples
                    .iter()
                    .copied()
                    .chain([if own[*parameter] { *shift } else { 0.0 }])
                    .collect();
                rebased
                    .dense
                    .push((*parameter, Dense::Combined(Arc::clone(&source), multiples)));
            }
        }
        rebased
    }
}
