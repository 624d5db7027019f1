//! The commands and their arguments as plain data, with keywords in place of flags.

use std::any::TypeId;
use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::LazyLock;

use clap::{Arg, ArgAction, Args, CommandFactory};
use serde_json::{Value, json};

use crate::Cli;
use crate::plot::Plot;

/// These make sense only in a shell.
const FOR_SHELLS: [&str; 3] = ["completions", "help", "json"];

/// Each command with its arguments, and under `plot` the arguments that finish a figure.
pub fn declarations() -> Value {
    let root = Cli::command();
    let describe = |command: &clap::Command| {
        let arguments = command.get_arguments().chain(root.get_arguments());
        let arguments = arguments.filter(|own| !FOR_SHELLS.contains(&own.get_id().as_str()));
        json!({
            "name": command.get_name(),
            "about": command.get_about().map(|text| with_keywords(&text.to_string())),
            "arguments": Vec::from_iter(arguments.map(argument)),
        })
    };
    let commands = (root.get_subcommands()).filter(|own| !FOR_SHELLS.contains(&own.get_name()));
    let plot = Plot::augment_args(clap::Command::new("plot"));
    json!({
        "commands": Vec::from_iter(commands.map(describe)),
        "plot": Vec::from_iter(plot.get_arguments().map(argument)),
    })
}

fn argument(argument: &Arg) -> Value {
    let is = |ids: &[TypeId]| (ids.iter()).any(|id| argument.get_value_parser().type_id() == *id);
    let whole = [
        TypeId::of::<u8>(),
        TypeId::of::<u32>(),
        TypeId::of::<u64>(),
        TypeId::of::<usize>(),
        TypeId::of::<std::num::NonZeroUsize>(),
    ];
    let kind = match argument.get_action() {
        ArgAction::SetTrue => "switch",
        _ if is(&[TypeId::of::<PathBuf>()]) => "path",
        _ if is(&whole) => "integer",
        _ if is(&[TypeId::of::<f64>(), TypeId::of::<mle_infer::Level>()]) => "number",
        _ => "text",
    };
    let name = argument.get_long().unwrap_or(argument.get_id().as_str());
    let default = (argument.get_default_values().first()).map(|own| own.to_string_lossy());
    json!({
        "name": name.replace('-', "_"),
        "flag": argument.get_long(),
        "kind": kind,
        "value_name": argument.get_value_names().map(|names| names[0].as_str()),
        "help": argument.get_help().map(|text| with_keywords(&text.to_string())),
        "heading": argument.get_help_heading(),
        "default": default,
        "delimiter": argument.get_value_delimiter(),
        "is_required": argument.is_required_set(),
        "is_repeated": matches!(argument.get_action(), ArgAction::Append),
        "is_hidden": argument.is_hide_set(),
    })
}

/// A message with each flag of a command, as in `--two-step <N>`, written as `` `two_step` ``.
pub fn with_keywords(message: &str) -> String {
    static FLAGS: LazyLock<HashSet<String>> = LazyLock::new(|| {
        let root = Cli::command();
        let commands = root.get_subcommands().chain([&root]);
        let arguments = commands.flat_map(clap::Command::get_arguments);
        arguments
            .filter_map(|own| Some(own.get_long()?.to_owned()))
            .collect()
    });
    let (mut worded, mut rest) = (String::new(), message);
    while let Some((before, after)) = rest.split_once("--") {
        let end = after.find(|own: char| !own.is_ascii_lowercase() && own != '-');
        let (flag, mut after) = after.split_at(end.unwrap_or(after.len()));
        if !FLAGS.contains(flag) || before.ends_with(char::is_alphanumeric) {
            worded.extend([before, "--", flag]);
            rest = after;
            continue;
        }
        if let Some((_, tail)) = after.strip_prefix(" <").and_then(|own| own.split_once('>')) {
            after = tail.strip_prefix("...").unwrap_or(tail);
        }
        let unquoted = before.strip_suffix('\'').zip(after.strip_prefix('\''));
        let (before, after) = unquoted.unwrap_or((before, after));
        let tick = if before.matches('`').count() % 2 == 1 {
            ""
        } else {
            "`"
        };
        worded.extend([before, tick, &flag.replace('-', "_"), tick]);
        rest = after;
    }
    worded + rest
}
