//! The manual explains every message.

use mle_infer::WarningCode;

#[test]
fn every_warning_code_is_in_the_manual() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/messages.md");
    let page = std::fs::read_to_string(path).unwrap();
    let (warnings, _) = page.split_once("## Errors").unwrap();
    // An unknown code is refused with a list of the known ones, each in backticks.
    let refusal = serde_json::from_str::<WarningCode>(r#""?""#)
        .unwrap_err()
        .to_string();
    let codes: Vec<_> = refusal.split('`').skip(3).step_by(2).collect();
    assert!(codes.contains(&"collinear"), "{refusal}");
    for code in codes {
        assert!(
            warnings.contains(&format!("| `{code}` |")),
            "docs/messages.md lacks the warning `{code}`"
        );
    }
}
