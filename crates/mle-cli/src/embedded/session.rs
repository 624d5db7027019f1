//! What stands in for files and the terminal while a command runs inside another program.

use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;

use mle_infer::Fit;
use mle_report::Report;
use mle_report::figure::Figure;

use crate::{Failure, Output};

/// The forms of a result that are to be made.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Asked {
    #[default]
    Nothing,
    Json,
    Report,
    Figure,
    All,
}

/// The end of a command, which shows its result and can be run again.
pub type Showing = Box<dyn Fn(&Output) -> Result<(), Failure> + Send + Sync>;

#[derive(Default)]
pub struct Session {
    pub asked: Asked,
    models: Vec<(String, Arc<Fit>)>,
    pub warnings: Vec<String>,
    pub fit: Option<Arc<Fit>>,
    pub showing: Option<Showing>,
    pub verbatim: Option<Vec<u8>>,
    pub json: Option<Result<String, Failure>>,
    pub report: Option<Result<Report, Failure>>,
    pub figure: Option<Result<Figure, Failure>>,
}

thread_local! {
    static CURRENT: RefCell<Option<Session>> = const { RefCell::new(None) };
}

/// Puts back the session that came before, even after a panic.
struct Outer(Option<Session>);

impl Drop for Outer {
    fn drop(&mut self) {
        CURRENT.set(self.0.take());
    }
}

impl Session {
    pub fn new(asked: Asked, models: Vec<(String, Arc<Fit>)>) -> Self {
        Self {
            asked,
            models,
            ..Self::default()
        }
    }

    /// This session, with all that `work` gave it.
    pub fn record(self, work: impl FnOnce() -> Result<(), Failure>) -> Result<Self, Failure> {
        let _outer = Outer(CURRENT.replace(Some(self)));
        work()?;
        Ok(CURRENT
            .take()
            .expect("the session lasts as long as its work"))
    }
}

/// Does something with the session, if there is one.
pub fn with<T>(work: impl FnOnce(&mut Session) -> T) -> Option<T> {
    CURRENT.with_borrow_mut(|session| session.as_mut().map(work))
}

pub fn is_open() -> bool {
    with(|_| ()).is_some()
}

pub fn wants(form: Asked) -> bool {
    with(|session| [form, Asked::All].contains(&session.asked)) == Some(true)
}

/// The model that the caller passed under this name.
pub fn model(name: &Path) -> Option<Fit> {
    with(|session| {
        let (_, fit) = (session.models.iter()).find(|(own, _)| Path::new(own) == name)?;
        Some(Fit::clone(fit))
    })?
}

/// Whether the command has ended, and one form of its result is being made.
pub fn is_replay() -> bool {
    with(|session| !matches!(session.asked, Asked::Nothing | Asked::All)) == Some(true)
}
