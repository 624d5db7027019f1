//! The command's flags against the libraries' options, and the facts in its warnings.

use std::collections::BTreeSet;

use mle_infer::Spec;
use mle_infer::setting::Setting;
use serde_json::json;

use crate::run::Folder;

/// The options in a command's help, by their names in Rust.
fn options(command: &str) -> BTreeSet<String> {
    let help = Folder::new().text(&format!("{command} --help"));
    let flags = help
        .lines()
        .filter_map(|line| line.strip_prefix("      --"));
    let names = flags.filter_map(|flag| flag.split([' ', '[']).next());
    names.map(|name| name.replace('-', "_")).collect()
}

#[test]
fn the_flags_of_fit_are_the_fields_of_a_spec() {
    let (mut flags, shared) = (options("fit"), &options("show") | &options("describe"));
    flags.retain(|flag| !shared.contains(flag) || Spec::keys().contains(flag));
    for of_run in ["save", "memory", "trace"] {
        assert!(flags.remove(of_run), "{of_run}");
    }
    flags.extend(["family", "formula"].map(str::to_owned));
    assert_eq!(flags, Spec::keys().into_iter().collect());
}

#[test]
fn every_setting_that_a_message_can_name_exists() {
    let commands = "fit test predict effects sim diagnose table posterior survival".split(' ');
    let flags: BTreeSet<_> = commands.flat_map(options).collect();
    for setting in Setting::KNOWN {
        match setting.is_command() {
            true => drop(options(setting.name())),
            false => assert!(flags.contains(setting.name()), "{setting}"),
        }
    }
}

#[test]
fn flags_reach_the_fields_of_their_names() {
    let folder = Folder::new();
    folder.text(
        "fit tobit 'hours ~ educ + age' fixtures/mroz.csv --left 0 --right 4000 --where 'age < 55' \
         --sampling-weights educ --cluster age --vcov bootstrap --replicates 5 --seed 3 \
         --constrain 'age = 0' --start 'educ = 50' --optimizer bfgs --starts 2 --save m.json",
    );
    let saved = mle_infer::Fit::load(folder.path("m.json")).unwrap();
    let expected = json!({
        "family": "tobit", "formula": "hours ~ educ + age", "left": 0, "right": 4000,
        "where": "age < 55", "sampling_weights": "educ", "cluster": "age", "vcov": "bootstrap",
        "replicates": 5, "seed": 3, "constrain": "age = 0", "start": "educ = 50",
        "optimizer": "bfgs", "starts": 2,
    });
    assert_eq!(
        *saved.model().spec(),
        serde_json::from_value::<Spec>(expected).unwrap()
    );
}

#[test]
fn options_are_refused_by_their_flags_before_the_data_are_read() {
    let folder = Folder::new();
    for (arguments, flags) in [
        ("logit --seed 2", "--seed"),
        ("logit --left 0", "--left"),
        ("logit --replicates 9", "--replicates --vcov"),
        ("logit --firth --starts 2", "--firth --starts"),
        ("logit --starts 0", "--starts"),
        ("logit --cluster a,b,c,d", "--cluster"),
        ("logit --cluster a --vcov opg", "--cluster --vcov"),
        (
            "logit --frequency-weights a --sampling-weights b",
            "--frequency-weights --sampling-weights",
        ),
        ("poisson --firth", "--firth"),
        ("clogit", "--id --alt"),
        (
            "heckman --selection s~z --two-step --start x=1",
            "--two-step --start",
        ),
    ] {
        let message = folder.refusal(2, &format!("fit {arguments} y~x absent.csv"));
        assert!(
            flags.split(' ').all(|flag| message.contains(flag)),
            "{message}"
        );
    }
}

#[test]
fn a_warning_has_its_facts_even_after_it_is_saved() {
    let folder = Folder::new();
    folder.write(
        "d.csv",
        "y,x,twice,g\n1,1,2,a\n3,2,4,a\n2,,6,b\n6,4,8,b\n4,5,10,c\n9,6,12,c\n",
    );
    let fit = folder.json("fit normal 'y ~ x + twice' d.csv --cluster g --save m.json");
    let facts = |result: &serde_json::Value, code: &str| {
        let mut warnings = result["warnings"].as_array().unwrap().iter();
        warnings.find(|own| own["code"] == code).unwrap()["facts"].clone()
    };
    assert_eq!(
        facts(&fit, "dropped_rows"),
        json!({"columns": ["x"], "count": 1})
    );
    assert_eq!(
        facts(&fit, "few_clusters"),
        json!({"columns": ["g"], "count": 3})
    );
    let table = folder.json("table m.json");
    assert_eq!(
        facts(&table, "collinear"),
        json!({"terms": ["twice"], "models": ["m"]})
    );
}

#[cfg(unix)]
#[test]
fn a_named_pipe_with_other_data_is_opened_once() {
    let folder = Folder::new();
    folder.write("d.csv", "y;x\n1;1\n3;2\n2;3\n6;4\n");
    folder.text("fit normal y~x d.csv --delimiter ';' --save m.json");
    let pipe = folder.path("pipe.csv");
    assert!(
        std::process::Command::new("mkfifo")
            .arg(&pipe)
            .status()
            .unwrap()
            .success()
    );
    std::thread::spawn(move || std::fs::write(pipe, "y;x\n1;1\n3;2\n2;3\n7;4\n"));
    assert!(
        folder
            .refusal(2, "effects m.json --data pipe.csv")
            .contains("changed")
    );
}
