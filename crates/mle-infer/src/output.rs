//! Output files that are written whole or not at all, and only over files of their own kind.

use std::borrow::Cow;
use std::fs::{self, File, OpenOptions};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

/// Linux gives up on a chain of symbolic links at the same length.
const MOST_LINKS: usize = 40;

/// A file could not be written. If it is an ordinary file, it is as it was before.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {cause}", path.display())]
pub struct WriteError {
    /// The path as it was given.
    pub path: PathBuf,
    /// What the operating system, or the closure that makes the contents, reported.
    pub cause: io::Error,
}

/// A kind of output file, known by how it begins. An output replaces only a file of its own kind or
/// an empty one, so a command can be run again, and a slip in a name destroys nothing else.
#[derive(Clone, Debug)]
pub struct FileKind {
    name: &'static str,
    beginning: Cow<'static, [u8]>,
}

/// The [cause](WriteError::cause) where a file of another kind is in the way.
#[derive(Debug, thiserror::Error)]
#[error("a file that is not {kind} would be overwritten; choose another name, or delete it first")]
pub struct OtherKind {
    /// What was to be written, such as "a saved model".
    pub kind: &'static str,
}

impl FileKind {
    /// The files that begin with these bytes, or with the same after indenting. Messages use `name`.
    pub const fn new(name: &'static str, beginning: &'static [u8]) -> Self {
        let beginning = Cow::Borrowed(beginning);
        Self { name, beginning }
    }

    /// The files that have the same first line as `contents`.
    pub fn headed_like(name: &'static str, contents: &str) -> Self {
        let line = contents.split_inclusive('\n').next().unwrap_or_default();
        let beginning = Cow::Owned(line.into());
        Self { name, beginning }
    }

    /// Refuses a path that holds a file of another kind. Asking early saves a long computation.
    pub fn check(&self, path: impl AsRef<Path>) -> Result<(), WriteError> {
        let path = path.as_ref();
        self.may_replace(path).map_err(|cause| WriteError {
            path: path.to_owned(),
            cause,
        })
    }

    /// As [`write_whole_with`], unless the path holds a file of another kind.
    pub fn write(
        &self,
        path: impl AsRef<Path>,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), WriteError> {
        self.check(&path)?;
        write_whole_with(path, fill)
    }

    fn may_replace(&self, path: &Path) -> io::Result<()> {
        let mut old = match destination(path)? {
            Destination::File(target) if target.exists() => BufReader::new(File::open(target)?),
            _ => return Ok(()),
        };
        if old.fill_buf()?.is_empty() {
            return Ok(());
        }
        let mut bytes = io::Read::bytes(old);
        for &wanted in self.beginning.iter() {
            let is_padding = |byte: &u8| *byte != wanted && byte.is_ascii_whitespace();
            let found = bytes.find(|byte| !byte.as_ref().is_ok_and(is_padding));
            if found.transpose()? != Some(wanted) {
                let refusal = OtherKind { kind: self.name };
                return Err(io::Error::new(io::ErrorKind::AlreadyExists, refusal));
            }
        }
        Ok(())
    }
}

/// Writes `contents` to `path`, whole or not at all. See [`write_whole_with`].
pub fn write_whole(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Result<(), WriteError> {
    write_whole_with(path, |out| out.write_all(contents.as_ref()))
}

/// Lets `fill` write to a buffered temporary file beside `path`, which then takes its place.
///
/// A file that exists keeps its permissions, and a symbolic link keeps pointing at it.
/// Pipes and devices such as `/dev/stdout` cannot be replaced, and are written directly.
pub fn write_whole_with(
    path: impl AsRef<Path>,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), WriteError> {
    let path = path.as_ref();
    write(path, fill).map_err(|cause| WriteError {
        path: path.to_owned(),
        cause,
    })
}

fn write(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    match destination(path)? {
        Destination::Stdout => buffered(io::stdout().lock(), fill),
        Destination::Stream => buffered(OpenOptions::new().append(true).open(path)?, fill),
        Destination::File(target) => replace(&target, fill),
    }
}

enum Destination {
    /// Reopening it would give a second offset into a file that the shell redirected it to.
    Stdout,
    Stream,
    File(PathBuf),
}

/// Follows links one at a time, because the last may point at a file that is yet to be made.
fn destination(path: &Path) -> io::Result<Destination> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        if path.starts_with("/dev/fd") || path.starts_with("/proc/self/fd") {
            return Ok(if path.ends_with("1") {
                Destination::Stdout
            } else {
                Destination::Stream
            });
        }
        match fs::symlink_metadata(&path) {
            Ok(found) if found.is_symlink() => path = folder(&path).join(fs::read_link(&path)?),
            Ok(found) if !found.is_file() => return Ok(Destination::Stream),
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => return Ok(Destination::File(path)),
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

fn replace(target: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    // Opening the old file first keeps a rename from getting round its write protection.
    let old_permissions = match OpenOptions::new().write(true).open(target) {
        Ok(old) => Some(old.metadata()?.permissions()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    // Opened here so that it has a new file's ordinary permissions, not a temporary file's.
    let temporary = tempfile::Builder::new()
        .prefix(".mle-")
        .make_in(folder(target), |path| {
            OpenOptions::new().write(true).create_new(true).open(path)
        })?;
    if let Some(permissions) = old_permissions {
        temporary.as_file().set_permissions(permissions)?;
    }
    buffered(temporary.as_file(), fill)?;
    temporary.as_file().sync_data()?;
    temporary.persist(target)?;
    Ok(())
}

fn buffered(
    out: impl Write,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    fill(&mut out)?;
    out.flush()
}

fn folder(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}
