//! Has the linker put the code of a small fit together.
//!
//! Such a fit mostly waits for pages of the program to be mapped. With its functions side by side
//! there are far fewer, which takes a fifth off the whole process.

fn main() {
    let is = |name, test: fn(&str) -> bool| std::env::var(name).is_ok_and(|value| test(&value));
    // GNU ld and LLD understand the script. A linker that the user chose may not.
    let is_chosen = is("RUSTC_LINKER", |_| true)
        || is("CARGO_ENCODED_RUSTFLAGS", |flags| flags.contains("link"));
    let is_traced = is("TARGET", |target| target == "x86_64-unknown-linux-gnu")
        && is("PROFILE", |profile| profile == "release");
    if is_traced && !is_chosen {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/link/hot.ld");
        println!("cargo::rustc-link-arg-bins=-T{script}");
    }
    println!("cargo::rerun-if-changed=link/hot.ld");
}
