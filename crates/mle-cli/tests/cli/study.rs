use crate::run::{Folder, repository};

fn folder_with(example: &str) -> Folder {
    let folder = Folder::new();
    folder.write(
        "s.toml",
        std::fs::read(repository().join("docs/examples").join(example)).unwrap(),
    );
    folder
}

#[test]
fn merged_shards_print_what_a_whole_run_does() {
    let (folder, study) = (
        folder_with("separation.toml"),
        "study s.toml --replicates 40",
    );
    for part in 1..=3 {
        folder.text(&format!(
            "{study} --shard {part}/3 --save {part}.shard --threads 1"
        ));
    }
    let whole = folder.text(&format!(
        "{study} --json --plot s.svg --write-estimates e.csv"
    ));
    assert!(whole.contains(r#""estimator":"Firth","parameter":"treated","size":200"#));
    assert_eq!(
        folder.text(&format!("{study} --json --merge 3.shard 1.shard 2.shard")),
        whole
    );

    for (arguments, expected) in [
        ("--merge 1.shard 3.shard", "missing: 2"),
        ("--merge 1.shard 2.shard 3.shard 2.shard", "given twice"),
        (
            "--merge 1.shard 2.shard 3.shard --seed 2",
            "its seed is 1, not 2",
        ),
        ("--merge 1.shard 2.shard e.csv", "`e.csv` is not a shard"),
        ("--shard 4/3 --save x", "I from 1 to N"),
        ("--shard 1/3 --save s.toml", "would be overwritten"),
    ] {
        let message = folder.refusal(2, &format!("{study} {arguments}"));
        assert!(message.contains(expected), "{arguments}: {message}");
    }
}

#[test]
fn clustering_restores_coverage() {
    let results = folder_with("clusters.toml").json("study s.toml --replicates 200");
    let rows = results["performance"].as_array().unwrap().iter();
    let rows = rows.filter(|row| row["parameter"] == "treated");
    let coverage: Vec<_> = rows
        .map(|row| row["coverage"]["value"].as_f64().unwrap())
        .collect();
    // A design effect of 1 + 19 * 0.2 leaves the ordinary interval 63%.
    assert!((coverage[0] - 0.63).abs() < 0.12 && (coverage[1] - 0.95).abs() < 0.06);
}

#[test]
fn a_written_data_set_gives_its_replicates_estimate() {
    let folder = folder_with("censoring.toml");
    folder.text("study s.toml --replicates 3 --write-estimates e.csv");
    folder.text("study s.toml --write-data d.csv --size 1000 --replicate 2");
    let fit = folder.json("fit tobit 'y ~ x' d.csv --left 7.25");
    let line = format!("tobit,x,1000,2,{},", fit["coefficients"][1]["estimate"]);
    assert!(
        std::fs::read_to_string(folder.path("e.csv"))
            .unwrap()
            .contains(&line)
    );
    assert!(
        folder
            .refusal(2, "study s.toml --write-data s.toml")
            .contains("would be overwritten")
    );
}

#[test]
fn a_posterior_is_summarised_drawn_and_written() {
    let folder = Folder::new();
    let fit = folder.json("fit normal 'hours ~ educ' fixtures/mroz.csv --save m.json");
    let [estimate, error] =
        ["estimate", "std_error"].map(|key| fit["coefficients"][1][key].as_f64().unwrap());
    // A prior as precise as the data halves the estimate.
    let prior = format!("--prior 'educ ~ normal(0, {error})'");
    let posterior = folder.json(&format!(
        "posterior m.json {prior} --plot p.svg --write-draws d.csv"
    ));
    let educ = &posterior["parameters"][1];
    assert!((educ["mean"].as_f64().unwrap() - estimate / 2.0).abs() < 0.06 * error);
    assert_eq!(posterior["parameters"][0]["prior"], "flat");
    assert_eq!(
        std::fs::read_to_string(folder.path("d.csv"))
            .unwrap()
            .lines()
            .count(),
        4001
    );
    assert!(
        folder
            .refusal(3, "posterior m.json --chains 2 --draws 10")
            .contains("have not mixed")
    );
    assert!(
        folder
            .refusal(2, "posterior m.json --write-draws m.json")
            .contains("would be overwritten")
    );
}

#[test]
fn a_separated_term_needs_a_prior() {
    let folder = Folder::new();
    folder.write(
        "d.csv",
        "y,x\n0,0\n1,0\n0,0\n1,0\n0,0\n1,0\n1,1\n1,1\n1,1\n",
    );
    folder.text("fit logit 'y ~ x' d.csv --save m.json");
    assert!(folder.refusal(3, "posterior m.json").contains("improper"));
    let posterior = folder.json("posterior m.json --prior 'x ~ normal(0, 2)'");
    assert!(posterior["parameters"][1]["median"].as_f64().unwrap() > 1.0);
}
