//! What the commands show when there is no ordinary maximum.

use crate::run::Folder;

#[test]
fn infinite_terms_are_shown_with_their_signs() {
    let fit =
        Folder::new().json("fit logit 'y ~ site + x' fixtures/hard/hard_logit_sep_base_level.csv");
    let omitted = fit["omitted"].as_array().unwrap().iter();
    let limits: Vec<_> = omitted
        .map(|term| term["limit"].as_str().unwrap())
        .collect();
    assert_eq!(limits, ["-Inf", "+Inf", "+Inf"]);
    assert_eq!(fit["warnings"][0]["code"], "separation");
}

#[test]
fn later_commands_use_the_limit_and_never_print_its_stand_in() {
    let folder = Folder::new();
    let value = |arguments: &str| folder.json(arguments)["quantities"][0]["estimate"].as_f64();
    folder.text("fit tobit 'y ~ x + closed' fixtures/hard/hard_tobit_censored_cell.csv --left 0 --save t.json");
    assert_eq!(value("sim t.json --set closed=1"), Some(0.0));
    assert_eq!(value("sim t.json --set closed=1 --quantity latent"), None);
    assert!(value("sim t.json --set closed=0 --quantity latent").is_some());

    folder.text("fit ologit 'y ~ x + elite' fixtures/hard/hard_ologit_sep_dummy.csv --save o.json");
    assert_eq!(value("sim o.json --set elite=1"), Some(0.0));
    assert_eq!(value("sim o.json --set elite=1 --quantity latent"), None);
}

#[test]
fn the_table_says_when_newton_polished() {
    let folder = Folder::new();
    let fit = "fit logit 'inlf ~ exper' fixtures/mroz.csv --optimizer";
    assert!(
        folder
            .text(&format!("{fit} nelder-mead"))
            .contains("polished")
    );
    let traced = folder.json(&format!("{fit} bfgs --trace"));
    assert_eq!(traced["optimizer"]["newton_steps"], 0);
    assert_eq!(traced["trace"][0]["method"], "bfgs");
}
