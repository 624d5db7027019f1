//! How the libraries' messages name this command's flags.

use std::fmt;

use mle_infer::setting::Setting;

pub fn as_typed(setting: Setting, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let name = setting.name().replace('_', "-");
    match setting.is_command() {
        false => write!(f, "--{name}"),
        true if f.alternate() => write!(f, "mle {name}"),
        true => write!(f, "`mle {name}`"),
    }
}
