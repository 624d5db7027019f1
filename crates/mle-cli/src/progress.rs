//! Progress bars on stderr. They hide themselves when that is not a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use mle_infer::progress::Indicator;

struct Bar(ProgressBar);

impl Indicator for Bar {
    fn show(&self, done: u64) {
        self.0.set_position(done);
    }
}

pub fn bar(label: &'static str, steps: Option<u64>) -> Box<dyn Indicator> {
    let (bar, template) = match steps {
        Some(steps) => (ProgressBar::new(steps), "{msg} {bar:30} {percent}%"),
        None => (ProgressBar::no_length(), "{msg} {spinner} {human_pos}"),
    };
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    Box::new(Bar(bar
        .with_style(style)
        .with_message(label)
        .with_finish(ProgressFinish::AndClear)))
}
