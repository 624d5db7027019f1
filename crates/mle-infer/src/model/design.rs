//! A survey's strata and primary sampling units (PSUs), counted before any row is left out.

use mle_data::{Column, Level, Partition, Table};
use serde::{Deserialize, Serialize};

use super::Choosers;
use super::rows::finite_numbers;
use crate::variance::survey::{Stratum, SurveyDesign};
use crate::{Clusters, DesignError, Error, Spec};

/// What to do with a stratum that has one primary sampling unit, and so no variance of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Lonely {
    /// Take its total about the grand mean, which is conservative.
    Center,
    /// Treat it as sampled with certainty, so that it adds no variance.
    Certainty,
}

impl std::str::FromStr for Lonely {
    type Err = DesignError;

    fn from_str(name: &str) -> Result<Self, DesignError> {
        match name {
            "center" | "centre" | "adjust" => Ok(Self::Center),
            "certainty" => Ok(Self::Certainty),
            _ => Err(DesignError::UnknownLonely),
        }
    }
}

impl Spec {
    /// Whether the covariance is that of a survey's design.
    pub(crate) fn has_design(&self) -> bool {
        self.strata.is_some() || self.psu.is_some() || self.fpc.is_some()
    }
}

/// The whole sample, of which a fit's rows may be a subpopulation.
pub(super) struct Sampled {
    /// Without its columns, to tell where its rows are in the file.
    rows: Table,
    psus: Partition,
    stratum_of_psu: Vec<u32>,
    strata: Vec<Stratum>,
}

impl Sampled {
    pub(super) fn of(spec: &Spec, table: &Table) -> Result<Option<Self>, Error> {
        if !spec.has_design() {
            return Ok(None);
        }
        let named =
            |name: Option<&String>| name.map(|name| table.categories(name).cloned()).transpose();
        let numbered =
            |each: fn(usize) -> f64| Column::numbers("", (0..table.rows()).map(each).collect());
        let stratum = named(spec.strata.as_ref())?.unwrap_or_else(|| numbered(|_| 0.0));
        let psu = named(spec.psu.as_ref().or(spec.id.as_ref()))?;
        let strata = Partition::of([&stratum]);
        let psus = match psu {
            Some(psu) => Partition::of([&stratum, &psu]),
            None => strata.singly(),
        };
        let stratum_of_psu =
            Vec::from_iter(psus.first_rows().iter().map(|&row| strata.codes()[row]));
        let describe = |&row: &usize| Stratum {
            name: spec.strata.as_ref().map(|_| Level::at(&stratum, row).name),
            psus: 0,
            unsampled: 1.0,
        };
        let mut all: Vec<_> = strata.first_rows().iter().map(describe).collect();
        stratum_of_psu
            .iter()
            .for_each(|&own| all[own as usize].psus += 1);
        if let Some(name) = &spec.fpc {
            correct_for_population(&mut all, &strata, table, table.column(name)?)?;
        }
        Ok(Some(Self {
            rows: table.clone().select(&[""; 0]),
            psus,
            stratum_of_psu,
            strata: all,
        }))
    }

    /// The design over the rows that a fit uses, or over their choosers.
    pub(super) fn over(
        self,
        spec: &Spec,
        used: &Table,
        choosers: Option<&Choosers>,
    ) -> Result<SurveyDesign, Error> {
        let marks = self.rows.marks_of(used).into_iter();
        let kept = self.psus.codes().iter().zip(marks).filter(|own| own.1);
        let mut codes: Vec<u32> = kept.map(|own| *own.0).collect();
        if let Some(choosers) = choosers {
            let names = spec.strata.iter().chain(&spec.psu).map(String::as_str);
            choosers.table(used, &Vec::from_iter(names))?;
            codes = (0..choosers.len())
                .map(|own| codes[choosers.first_row(own)])
                .collect();
        }
        let name = spec.psu.as_deref().unwrap_or_default();
        let psus = Clusters::of_codes(name, &codes, self.psus.count());
        let mut stratum_of_psu = vec![0; psus.count];
        for (&psu, &code) in psus.codes.iter().zip(&codes) {
            stratum_of_psu[psu as usize] = self.stratum_of_psu[code as usize];
        }
        Ok(SurveyDesign::new(spec, psus, stratum_of_psu, self.strata))
    }
}

/// Finds the share of each stratum that was not sampled. As in R and Stata, a column with no value
/// above 1 holds sampling fractions, and any other the numbers of PSUs in the population.
fn correct_for_population(
    strata: &mut [Stratum],
    partition: &Partition,
    table: &Table,
    column: &Column,
) -> Result<(), Error> {
    let values = finite_numbers(table, column, "a population's size is a number")?;
    let (column, mut sizes) = (column.name().to_owned(), vec![None; strata.len()]);
    for (row, (&code, &value)) in partition.codes().iter().zip(values.iter()).enumerate() {
        if code != Partition::NONE && !value.is_nan() {
            let (first, size) = *sizes[code as usize].get_or_insert((row, value));
            if size != value {
                let (stratum, places) = (
                    strata[code as usize].to_string(),
                    [first, row].map(|own| table.place(own)),
                );
                return Err(DesignError::PopulationVaries {
                    column,
                    stratum,
                    places,
                }
                .into());
            }
        }
    }
    let are_fractions = sizes.iter().flatten().all(|own| own.1 <= 1.0);
    for (stratum, size) in strata.iter_mut().zip(sizes) {
        let size = size.map_or(f64::NAN, |own| own.1);
        let fraction = if are_fractions {
            size
        } else {
            stratum.psus as f64 / size
        };
        if !(0.0..=1.0).contains(&fraction) {
            let (psus, stratum) = (stratum.psus, stratum.to_string());
            return Err(DesignError::SmallPopulation {
                column,
                stratum,
                psus,
            }
            .into());
        }
        stratum.unsampled = 1.0 - fraction;
    }
    Ok(())
}
