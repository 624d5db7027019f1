//! Tables and figures of results, fit for a paper as they come. This crate computes no statistics.
//!
//! A [`Report`] is a sequence of headings, prose, facts and [`Table`]s of typed [`Cell`]s. It is
//! described once and rendered as text, Markdown, LaTeX, HTML or CSV.
//!
//! ```
//! use mle_report::{Cell, Column, Format, Report, Table};
//!
//! let mut table = Table::new([
//!     Column::new("Term").csv_name("term"),
//!     Column::new("Estimate").csv_name("estimate"),
//!     Column::new("95% interval").csv_name("conf"),
//! ]);
//! table.row(["educ".into(), 0.130905.into(), Cell::Interval(0.0814, 0.1804)]);
//! table.row(["kidslt6".into(), (-0.868329).into(), Cell::Interval(-1.1006, -0.636)]);
//! let report = Report::new().heading("Probit").table(table);
//!
//! assert!(report.render(Format::Text).contains("kidslt6   -0.8683  [-1.1006, -0.6360]"));
//! assert!(report.render(Format::Csv).starts_with("term,estimate,conf_low,conf_high\neduc,0.130905,"));
//! ```
//!
//! A `Figure` is a grid of panels, each a stack of layers. It becomes an SVG, a PNG or a PDF that needs no
//! installed font.
//!
//! ```
//! # #[cfg(feature = "plots")] {
//! use mle_report::{Figure, Layer, Panel, PlotFormat, write_whole};
//!
//! let years = [8.0, 12.0, 16.0];
//! let panel = Panel::new("Years of education", "Probability of working")
//!     .layer(Layer::ribbon(years, [0.32, 0.53, 0.66], [0.46, 0.59, 0.78]))
//!     .layer(Layer::line(years, [0.39, 0.56, 0.72]));
//!
//! # let folder = tempfile::tempdir()?;
//! let path = folder.path().join("education.png");
//! write_whole(&path, Figure::new(panel).render(PlotFormat::from_path(&path)?)?)?;
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Page`] gathers reports and figures in one HTML file. `cargo run --example gallery` makes such a
//! page, with every kind of layer.
//!
//! Figures need the default feature `plots`, and PDF the feature `pdf`. It builds in the font DejaVu Sans, which has the
//! [Bitstream Vera licence](https://dejavu-fonts.github.io/License.html) and covers Latin, Greek
//! and Cyrillic. An SVG leaves other scripts to its viewer's fonts; a PNG cannot show them properly.

mod absorbed;
#[cfg(feature = "plots")]
mod coefficient_plot;
mod describe;
mod descriptives;
mod diagnose;
mod families;
#[cfg(feature = "plots")]
pub mod figure;
mod fit;
mod groups;
mod inference;
pub mod layout;
mod posterior;
mod profile;
mod quantities;
mod random;
mod side_by_side;
mod study;

#[cfg(feature = "plots")]
pub use coefficient_plot::coefficient_plot;
pub use describe::describe;
pub use descriptives::descriptives;
pub use diagnose::diagnosis;
#[cfg(feature = "plots")]
pub use diagnose::diagnosis_figure;
pub use families::{families, family};
#[cfg(feature = "plots")]
pub use figure::{Axis, AxisFinish, Colour, Figure, Finish, Layer, Panel, PlotError, PlotFormat};
pub use fit::{fit, fit_in_view};
pub use groups::groups;
#[cfg(feature = "plots")]
pub use groups::groups_figure;
pub use inference::{comparison, derived, tests};
pub use layout::{Align, Cell, Column, Format, Page, Report, Table};
pub use mle_infer::{WriteError, write_whole, write_whole_with};
#[cfg(feature = "plots")]
pub use posterior::{belief_panel, posterior_figure};
pub use posterior::{normal_update, posterior, posterior_draws};
pub use profile::{profile, surface};
#[cfg(feature = "plots")]
pub use profile::{profile_figure, surface_figure};
pub use quantities::{effects, predictions, simulation, survival};
#[cfg(feature = "plots")]
pub use quantities::{effects_figure, predictions_figure, simulation_figure, survival_figure};
pub use side_by_side::{Beneath, FitStatistic, TableStyle, UnknownStatistic, side_by_side};
#[cfg(feature = "plots")]
pub use study::study_figure;
pub use study::{data_set, study, study_estimates};
