//! A data set in many Parquet files, as Spark, Arrow and Polars write it.

use std::path::{Path, PathBuf};

use crate::read::ReadFault;

/// One file, and the columns that folders such as `year=2024` give to all its rows.
#[derive(Clone, Default)]
pub struct Part {
    pub path: PathBuf,
    pub keys: Vec<(String, String)>,
}

/// The files under a folder, in order of name.
pub fn parts(folder: &Path) -> Result<Vec<Part>, ReadFault> {
    /// Links can make a tree endless.
    const DEEPEST: usize = 32;
    if folder.join("_delta_log").exists() {
        let kind = "a Delta Lake table, whose files may hold deleted rows";
        return Err(ReadFault::Unsupported { kind });
    }
    let top = Part {
        path: folder.to_owned(),
        keys: Vec::new(),
    };
    let (mut parts, mut pending) = (Vec::new(), vec![(top, 0)]);
    while let Some((folder, depth)) = pending.pop() {
        for entry in folder.path.read_dir()? {
            let (path, mut keys) = (entry?.path(), folder.keys.clone());
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let key = name.split_once('=').filter(|_| path.is_dir());
            // Writers keep their own records in such files.
            if key.is_none() && name.starts_with(['_', '.']) {
                continue;
            }
            keys.extend(key.map(|(column, value)| (unescaped(column), unescaped(value))));
            match (path.is_dir(), depth) {
                (true, DEEPEST) => return Err(ReadFault::NotAPart { file: path }),
                (true, _) => pending.push((Part { path, keys }, depth + 1)),
                (false, _) => parts.push(Part { path, keys }),
            }
        }
    }
    parts.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    Ok(parts)
}

fn unescaped(text: &str) -> String {
    if text == "__HIVE_DEFAULT_PARTITION__" {
        return String::new();
    }
    let (mut bytes, mut rest) = (Vec::new(), text.as_bytes());
    while let Some((&first, after)) = rest.split_first() {
        let digits = after.get(..2).filter(|_| first == b'%');
        let escaped = digits.and_then(|hex| u8::from_str_radix(str::from_utf8(hex).ok()?, 16).ok());
        bytes.push(escaped.unwrap_or(first));
        rest = &after[if escaped.is_some() { 2 } else { 0 }..];
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
