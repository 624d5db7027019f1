//! The record of each replication's results, which `cargo test` keeps and `--check` reads.

use super::{Findings, Result, in_repository};

/// The results, one to a line, rounded so that every processor gives the same text.
pub fn snapshot(found: &Findings) -> String {
    (found.checks().iter())
        .map(|check| format!("{check}\n"))
        .collect()
}

/// How the findings differ from the snapshot of this name, if they do.
pub fn drift(name: &str, found: &Findings) -> Result<Option<String>> {
    let path = in_repository(&format!("xtask/tests/xtask/snapshots/{name}.snap"));
    let file = std::fs::read_to_string(&path)
        .map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    // insta's header lies between two rules.
    let after_header = file.lines().skip(1).skip_while(|line| *line != "---");
    let recorded: Vec<_> = after_header.skip(1).collect();
    let text = snapshot(found);
    let current: Vec<_> = text.lines().collect();
    let only_in = |these: &[&str], those: &[&str], sign: char| -> String {
        let own = these.iter().filter(|line| !those.contains(line));
        own.map(|line| format!("  {sign} {line}\n")).collect()
    };
    Ok((recorded != current).then(|| {
        format!(
            "{name} has drifted from its snapshot:\n{}{}  \
             if that is intended, run `INSTA_UPDATE=always cargo test -p xtask`",
            only_in(&recorded, &current, '-'),
            only_in(&current, &recorded, '+'),
        )
    }))
}
