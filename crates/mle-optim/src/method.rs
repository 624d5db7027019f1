use std::fmt;
use std::str::FromStr;

use crate::{
    Annealing, Bfgs, Bhhh, Error, Genetic, GradientAscent, Grid, Lbfgs, Metropolis, NelderMead,
    Newton, Optimizer, Swarm,
};

/// A method chosen by name, with its default settings.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
pub enum Method {
    /// [`Newton`].
    #[default]
    Newton,
    /// [`Bfgs`].
    Bfgs,
    /// [`Lbfgs`].
    Lbfgs,
    /// [`Bhhh`].
    Bhhh,
    /// [`GradientAscent`].
    Gradient,
    /// [`NelderMead`].
    NelderMead,
    /// [`Grid`].
    Grid,
    /// [`Annealing`].
    Annealing,
    /// [`Genetic`].
    Genetic,
    /// [`Swarm`].
    Swarm,
    /// [`Metropolis`].
    Mcmc,
}

impl Method {
    /// Every method.
    pub const ALL: [Self; 11] = [
        Self::Newton,
        Self::Bfgs,
        Self::Lbfgs,
        Self::Bhhh,
        Self::Gradient,
        Self::NelderMead,
        Self::Grid,
        Self::Annealing,
        Self::Genetic,
        Self::Swarm,
        Self::Mcmc,
    ];

    /// The name that is parsed, displayed and serialised.
    pub fn name(self) -> &'static str {
        match self {
            Self::Newton => "newton",
            Self::Bfgs => "bfgs",
            Self::Lbfgs => "lbfgs",
            Self::Bhhh => "bhhh",
            Self::Gradient => "gradient",
            Self::NelderMead => "nelder-mead",
            Self::Grid => "grid",
            Self::Annealing => "annealing",
            Self::Genetic => "genetic",
            Self::Swarm => "swarm",
            Self::Mcmc => "mcmc",
        }
    }

    /// The optimizer, with its default settings.
    pub fn optimizer(self) -> Box<dyn Optimizer> {
        match self {
            Self::Newton => Box::new(Newton::default()),
            Self::Bfgs => Box::new(Bfgs::default()),
            Self::Lbfgs => Box::new(Lbfgs::default()),
            Self::Bhhh => Box::new(Bhhh),
            Self::Gradient => Box::new(GradientAscent::default()),
            Self::NelderMead => Box::new(NelderMead::default()),
            Self::Grid => Box::new(Grid::default()),
            Self::Annealing => Box::new(Annealing::default()),
            Self::Genetic => Box::new(Genetic::default()),
            Self::Swarm => Box::new(Swarm::default()),
            Self::Mcmc => Box::new(Metropolis::default()),
        }
    }

    /// Whether it asks the objective for more than values.
    pub fn uses_derivatives(self) -> bool {
        matches!(
            self,
            Self::Newton | Self::Bfgs | Self::Lbfgs | Self::Bhhh | Self::Gradient
        )
    }

    /// Whether its result depends on the seed.
    pub fn is_random(self) -> bool {
        matches!(
            self,
            Self::Annealing | Self::Genetic | Self::Swarm | Self::Mcmc
        )
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = Self::ALL.into_iter().find(|method| method.name() == name);
        found.ok_or_else(|| Error::UnknownMethod(name.to_owned()))
    }
}
