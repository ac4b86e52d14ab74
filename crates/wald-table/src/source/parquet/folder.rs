//! A folder of Parquet files, as Spark, Arrow and Dask write one table.

use super::{Field, Flat, Leaf, Strings, Values};
use crate::limits::PARQUET_FILES;
use std::io;
use std::path::{Path, PathBuf};

/// Folders within folders. It also ends a loop of links.
const DEEPEST: usize = 16;

/// A column that is held in the names of folders, such as `year=2024`.
pub struct Key {
    pub name: String,
    /// Its value for each file.
    values: Vec<Option<String>>,
    whole: bool,
}

/// The files of the table, with `part.9` before `part.10`.
pub fn files(root: &Path) -> io::Result<Vec<PathBuf>> {
    if ["_delta_log", ".hoodie", "metadata"].iter().any(|log| root.join(log).is_dir()) {
        return Err(io::Error::other("it is a versioned table, whose files hold old rows too. Export it as Parquet."));
    }
    let mut found = Vec::new();
    search(root, 0, &mut found)?;
    if found.is_empty() {
        return Err(io::Error::other("it is a folder with no files in it. Name a table."));
    }
    found.sort_by_cached_key(|path| {
        let runs = path.as_os_str().as_encoded_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
        runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { 0 }, run.to_vec())).collect::<Vec<_>>()
    });
    Ok(found)
}

fn search(folder: &Path, depth: usize, found: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in folder.read_dir()? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with(['.', '_']) && !name.contains('=') {
            continue;
        } else if depth > DEEPEST || found.len() >= PARQUET_FILES {
            let limits = format!("{PARQUET_FILES} files, {DEEPEST} folders deep");
            return Err(io::Error::other(format!("a folder is limited to {limits}. Write the table in fewer.")));
        } else if path.is_dir() {
            search(&path, depth + 1, found)?;
        } else if path.is_file() {
            found.push(path);
        }
    }
    Ok(())
}

/// The columns that the folders between the root and the files name.
pub fn keys(root: &Path, files: &[PathBuf]) -> Vec<Key> {
    let mut keys: Vec<Key> = Vec::new();
    for (file, path) in files.iter().enumerate() {
        let folders = path.parent().and_then(|parent| parent.strip_prefix(root).ok()).into_iter().flatten();
        for (name, value) in folders.filter_map(|folder| folder.to_str()?.split_once('=')) {
            let name = unescaped(name);
            let at = keys.iter().position(|key| key.name == name).unwrap_or_else(|| {
                keys.push(Key { name, values: vec![None; files.len()], whole: true });
                keys.len() - 1
            });
            if value != "__HIVE_DEFAULT_PARTITION__" {
                keys[at].whole &= value.parse::<i64>().is_ok_and(|number| number.to_string() == value);
                keys[at].values[file] = Some(unescaped(value));
            }
        }
    }
    keys
}

/// Undoes escapes such as `%20`.
fn unescaped(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        match piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([byte].iter().chain(&piece.as_bytes()[2..])),
            None => bytes.extend(b"%".iter().chain(piece.as_bytes())),
        }
    }
    String::from_utf8(bytes).unwrap_or_else(|_| text.into())
}

impl Key {
    pub fn field(&self) -> Field {
        Field::flat(&self.name, if self.whole { Flat::Integer } else { Flat::Text })
    }

    /// The column for some rows of one file.
    pub fn leaf(&self, file: usize, rows: usize) -> Leaf {
        let value = self.values[file].as_deref();
        let values = match self.whole {
            true => Values::Int64(value.and_then(|value| value.parse().ok()).map_or(vec![], |value| vec![value; rows])),
            false => {
                let mut strings = Strings::default();
                value.iter().cycle().take(rows).for_each(|value| strings.push(value.as_bytes()));
                Values::Bytes(strings)
            }
        };
        Leaf { values, definition: vec![value.is_some().into(); rows], repetition: Vec::new() }
    }
}
