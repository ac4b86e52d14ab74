//! A zip archive that holds one table.

use super::store::{Reader, Store};
use crate::error::list;
use std::io::{self, BufReader};
use zip::ZipArchive;

pub fn open(store: &Store) -> zip::result::ZipResult<ZipArchive<BufReader<Reader<&Store>>>> {
    ZipArchive::new(BufReader::new(store.reader()))
}

/// The one file in an archive, unless the archive is a workbook or is damaged.
pub fn only_file(store: &Store) -> io::Result<Option<Store>> {
    let Ok(mut archive) = open(store) else { return Ok(None) };
    let names: Vec<String> = archive.file_names().filter_map(Result::ok).map(String::from).collect();
    if names.iter().any(|name| name == "[Content_Types].xml" || name.starts_with("xl/")) {
        return Ok(None);
    } else if names.iter().any(|name| name == "mimetype") {
        return Err(io::Error::other("it is an OpenDocument file. Save it as xlsx or CSV."));
    }
    // macOS adds a hidden file beside each real one.
    let is_shown =
        |name: &&String| !name.rsplit('/').next().is_none_or(|last| last.is_empty() || last.starts_with('.'));
    match names.iter().filter(is_shown).collect::<Vec<_>>()[..] {
        [only] => Store::spool(archive.by_name(only)?).map(Some),
        [] => Err(io::Error::other("it is an empty archive")),
        ref files => Err(io::Error::other(format!("it holds several files, {}. Unpack the table.", list(files)))),
    }
}
