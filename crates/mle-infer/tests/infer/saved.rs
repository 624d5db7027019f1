//! Saved models: what reloads, and what is refused.

use std::fs;
use std::path::{Path, PathBuf};

use mle_infer::families::Normal;
use mle_infer::{
    Column, Equation, Error, Expr, FORMAT_VERSION, Family, Fit, Model, Row, SavedError, Shape,
    Table, Vcov,
};
use tempfile::TempDir;

use crate::common::{assert_close, fixture};

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures")
}

const DATA: &str = "y,x,other\n1,1,a\n3,2,b\n2,3,c\n6,4,d\n";

/// A folder with `project/data/d.csv`, and its model in `project/models/m.json`.
fn project() -> TempDir {
    let folder = TempDir::new().unwrap();
    let path = |name| folder.path().join("project").join(name);
    fs::create_dir_all(path("data")).unwrap();
    fs::create_dir_all(path("models")).unwrap();
    fs::write(path("data/d.csv"), DATA).unwrap();
    let fit = Model::new(Normal, "y ~ x")
        .fit_file(path("data/d.csv"))
        .unwrap();
    assert!(matches!(
        fit.save(path("models/../data/d.csv")),
        Err(Error::Saved(SavedError::IsTheData { .. }))
    ));
    fit.save(path("models/m.json")).unwrap();
    folder
}

fn rows(fit: Fit) -> Result<usize, String> {
    fit.frame()
        .map(|frame| frame.table().rows())
        .map_err(|error| error.to_string())
}

#[test]
fn the_data_are_found_after_either_kind_of_move() {
    let folder = project();
    let path = |name| folder.path().join(name);
    let load = |name| Fit::load(path(name)).unwrap();
    fs::copy(path("project/models/m.json"), path("alone.json")).unwrap();
    assert_eq!(rows(load("alone.json")), Ok(4));
    fs::rename(path("project"), path("moved")).unwrap();
    assert_eq!(rows(load("moved/models/m.json")), Ok(4));
    assert!(rows(load("alone.json")).unwrap_err().contains("`data`"));
    fs::write(path("d.tsv"), DATA.replace(',', "\t")).unwrap();
    assert_eq!(rows(load("alone.json").with_data_at(path("d.tsv"))), Ok(4));
}

#[test]
fn changed_data_are_refused_if_the_model_uses_what_changed() {
    let folder = project();
    let after = |data: String| {
        fs::write(folder.path().join("project/data/d.csv"), data).unwrap();
        rows(Fit::load(folder.path().join("project/models/m.json")).unwrap())
    };
    assert_eq!(after(DATA.replace(",d", ",e")), Ok(4));
    assert!(
        after(DATA.replace("6,4", "6,4.000001"))
            .unwrap_err()
            .contains("`x` differs")
    );
    assert!(
        after(format!("{DATA}7,5,e\n"))
            .unwrap_err()
            .contains("5 would be now")
    );
}

#[test]
fn no_damage_goes_unnoticed() {
    let text = fs::read_to_string(project().path().join("project/models/m.json")).unwrap();
    let text = text.trim_end();
    for at in (0..text.len()).filter(|&at| text.as_bytes()[at].is_ascii_graphic()) {
        let (before, after) = (&text[..at], &text[at + 1..]);
        let other = if text[at..].starts_with('7') {
            '8'
        } else {
            '7'
        };
        for damaged in [
            before.to_owned(),
            format!("{before}{after}"),
            format!("{before}{other}{after}"),
        ] {
            assert!(Fit::from_json(&damaged).is_err(), "{damaged}");
        }
    }
    for foreign in [
        "[]",
        "{}",
        r#"{"format": "geojson", "version": 1}"#,
        &"[".repeat(100_000),
    ] {
        assert!(
            Fit::from_json(foreign)
                .unwrap_err()
                .to_string()
                .contains("not a saved model")
        );
    }
    let newer = Fit::from_json(r#"{"format": "mle-model", "version": 99, "new": []}"#);
    assert!(newer.unwrap_err().to_string().contains("upgrade"));
    assert!(Fit::from_json(&text.replace(",\"", ",\r\n  \"")).is_ok());
}

/// A family of a program's own that takes a built-in one's name.
struct UnitNormal;

impl Family for UnitNormal {
    fn name(&self) -> &str {
        "poisson"
    }

    fn equations(&self, _: &Shape) -> Vec<Equation> {
        vec![Equation::mean()]
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        (row.response() - row.predictors::<1>()[0]).log_dnorm()
    }
}

#[test]
fn a_family_of_ones_own_must_be_supplied() {
    let folder = TempDir::new().unwrap();
    let (path, fit) = (
        folder.path().join("m.json"),
        Model::new(UnitNormal, "educ ~ age")
            .fit(fixture("mroz.csv"))
            .unwrap(),
    );
    fit.save(&path).unwrap();
    assert!(matches!(
        Fit::load(&path),
        Err(Error::Saved(SavedError::NeedsFamily { .. }))
    ));
    assert!(Fit::load_with(&path, Normal).is_err());
    assert_eq!(
        Fit::load_with(&path, UnitNormal)
            .unwrap()
            .test("age = 0")
            .unwrap(),
        fit.test("age = 0").unwrap()
    );
}

fn model_of_version(version: u32) -> PathBuf {
    fixtures().join(format!("models/format-{version}.json"))
}

/// The statistic is from JAX, confirmed in R.
#[test]
fn format_1_still_loads() {
    let fit = Fit::load(model_of_version(1))
        .unwrap()
        .with_data_at(fixtures().join("mroz.csv"));
    let tests = fit
        .test("kidslt6 = 10*kidsge6 - 500, educ + 2*age = 0")
        .unwrap();
    assert_close(tests.tests[0].statistic, 1.7339347496, 1e-7);
    assert_close(tests.tests[1].statistic, 1.7361821867, 1e-7);
}

/// The errors are statsmodels' HC0, times the root of `n / (n - 1)`.
#[test]
fn format_2_still_loads() {
    let fit = Fit::load(model_of_version(2)).unwrap();
    assert_close(fit.std_error(1), 209.8477445415, 1e-9);
    assert_close(fit.std_error(6), 3835.4696514925, 1e-9);
    let mut difference = vec![0.0; fit.values().len()];
    (difference[1], difference[6]) = (1.0, -1.0);
    assert_close(fit.std_error_along(&difference), 3846.99726723, 1e-9);
}

/// The first release passed over `seed` here. The estimate is the mean of 1, 3, 2 and 6.
#[test]
fn an_earlier_format_opens_with_a_seed_that_is_now_refused() {
    let folder = project();
    let fit = Fit::load(fixtures().join("models/format-1-idle-seed.json")).unwrap();
    assert_close(fit.values()[0], 3.0, 1e-12);
    assert_eq!(
        rows(fit.with_data_at(folder.path().join("project/data/d.csv"))),
        Ok(4)
    );
}

/// A dummy on one row fits it exactly, so the intercept is the mean of the others, and its HC0
/// variance is their sum of squares, 14, over 4^2. The sandwich has a further `n / (n - 1)`.
#[test]
fn format_3_still_loads() {
    assert_eq!(FORMAT_VERSION, 3, "a new format needs a file and a test");
    let fit = Fit::load(model_of_version(3)).unwrap();
    assert_eq!(fit.model().spec().vcov, Some(Vcov::Robust));
    assert_close(fit.values()[0], 3.0, 1e-12);
    assert_close(fit.std_error(0), (14.0_f64 / 16.0 * 1.25).sqrt(), 1e-9);
    assert!(fit.std_error(1).is_nan());
    assert!(
        fit.warnings()
            .iter()
            .any(|own| own.facts.terms[0] == "last")
    );
}

#[test]
#[ignore = "writes fixtures/models; run it once for each new format version"]
fn write_the_present_format_version() {
    // A table made in memory leaves no path of this machine in the file.
    let columns = vec![
        Column::numbers("y", vec![1.0, 3.0, 2.0, 6.0, 9.0]),
        Column::numbers("last", vec![0.0, 0.0, 0.0, 0.0, 1.0]),
    ];
    Model::new(Normal, "y ~ last")
        .vcov(Vcov::Robust)
        .fit(Table::new(columns).unwrap())
        .unwrap()
        .save(model_of_version(FORMAT_VERSION))
        .unwrap();
}
