//! The `mle` command.

fn main() -> std::process::ExitCode {
    mle_cli::main(std::env::args_os().collect()).into()
}
