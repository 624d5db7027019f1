//! Pieces of tables and figures that several topics share.

use mle_optim::Mat;
use mle_report::{Cell, Column, Layer, Table};
use mle_sim::study::MonteCarlo;

/// The note under a figure that has [`error_bars`] or an [`error_band`].
pub(super) const TWO_ERRORS: &str = "Bars and bands reach two Monte Carlo errors each way.";

/// Simulated figures, and those less and plus two Monte Carlo errors.
fn reach(figures: &[Option<MonteCarlo>]) -> [Vec<f64>; 3] {
    [0.0, -2.0, 2.0].map(|errors| {
        let end = |figure: MonteCarlo| figure.value + errors * figure.mc_error;
        (figures.iter().map(|figure| figure.map_or(f64::NAN, end))).collect()
    })
}

pub(super) fn error_bars(at: &[f64], figures: &[Option<MonteCarlo>]) -> Layer {
    let [values, low, high] = reach(figures);
    Layer::whiskers_at(at, values, low, high)
}

pub(super) fn error_band(label: &str, at: &[f64], figures: &[Option<MonteCarlo>]) -> [Layer; 2] {
    let [values, low, high] = reach(figures);
    [Layer::ribbon(at, low, high), Layer::path(at, values)].map(|layer| layer.label(label))
}

/// The share of `trials` that these `successes` are.
pub(super) fn share(successes: f64, trials: f64) -> MonteCarlo {
    let value = successes / trials;
    let mc_error = (value * (1.0 - value) / trials).sqrt();
    MonteCarlo { value, mc_error }
}

/// A table with simulated figures in each row, and their Monte Carlo errors beneath them.
pub(super) fn simulated<'a, const N: usize>(
    header: &str,
    columns: [&str; N],
    rows: impl IntoIterator<Item = (&'a str, [Option<MonteCarlo>; N])>,
) -> Table {
    let columns = columns.map(|name| Column::new(name).decimals(4));
    let mut table = Table::new([Column::new(header)].into_iter().chain(columns));
    for (name, figures) in rows {
        let values = figures.map(|figure| figure.map(|figure| figure.value).into());
        let errors = figures.map(|figure| figure.map(|one| Cell::StdError(one.mc_error)).into());
        table.row([name.into()].into_iter().chain(values));
        table.row([Cell::Empty].into_iter().chain(errors));
    }
    table.footnote("Monte Carlo errors are in parentheses.");
    table
}

/// Square matrices over the same parameters, one above the other, each with its decimals.
pub(super) fn matrices(names: &[&str], matrices: &[(&str, &Mat<f64>, u8)]) -> Table {
    let mut table = Table::new([""].iter().chain(names));
    for &(title, matrix, decimals) in matrices {
        table.section(title);
        for (i, &name) in names.iter().enumerate() {
            let entry = |j| {
                let is_noise =
                    matrix[(i, j)].abs() < 1e-8 * (matrix[(i, i)] * matrix[(j, j)]).sqrt();
                Cell::Fixed(if is_noise { 0.0 } else { matrix[(i, j)] }, decimals)
            };
            table.row([name.into()].into_iter().chain((0..names.len()).map(entry)));
        }
    }
    table
}

/// How far the corner of `ours` is from all of `exact`, with each entry scaled by the diagonal.
pub(super) fn matrix_gap(ours: &Mat<f64>, exact: &Mat<f64>) -> f64 {
    let size = exact.nrows();
    let gap = |at: usize| {
        let (i, j) = (at / size, at % size);
        (ours[(i, j)] - exact[(i, j)]).abs() / (exact[(i, i)] * exact[(j, j)]).sqrt()
    };
    (0..size * size).map(gap).sum()
}
