//! Where a table goes, and in what format.

use crate::error::{Error, Result};
use std::io;
use std::path::{Path, PathBuf};

/// Where a table is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Destination {
    /// Delimited like the input.
    Stdout,
    /// In the format of its extension: `csv`, `tsv` or `json`, each perhaps with `.gz`; `parquet`; or `xlsx`.
    File(PathBuf),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    LikeInput,
    Csv,
    Tsv,
    Json,
    #[cfg(feature = "parquet")]
    Parquet,
    #[cfg(feature = "xlsx")]
    Xlsx,
}

impl Destination {
    /// Refuses an unknown extension or a place that cannot be written, and touches nothing.
    pub fn check(&self) -> Result<(), Error> {
        self.format()?;
        self.path().map_or(Ok(()), super::check_writable)
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        match self {
            Destination::Stdout => None,
            Destination::File(path) => Some(path),
        }
    }

    /// The format, and whether it is gzipped.
    pub(crate) fn format(&self) -> Result<(Format, bool)> {
        let name = self.path().and_then(Path::file_name).unwrap_or_default().to_string_lossy().to_lowercase();
        let (name, gzip) = name.strip_suffix(".gz").map_or((&*name, false), |inner| (inner, true));
        let format = match name.rsplit_once('.').map(|(_, extension)| extension) {
            Some("csv") => Format::Csv,
            Some("tsv") => Format::Tsv,
            Some("json") => Format::Json,
            #[cfg(feature = "parquet")]
            Some("parquet") if !gzip => Format::Parquet,
            #[cfg(feature = "xlsx")]
            Some("xlsx") if !gzip => Format::Xlsx,
            #[cfg(not(all(feature = "parquet", feature = "xlsx")))]
            Some(feature @ ("parquet" | "xlsx")) if !gzip => return Err(crate::error::left_out(name, feature)),
            _ if self.is_stream() => Format::LikeInput,
            _ => {
                let known = "End it in .csv, .tsv, .json, .parquet or .xlsx; the first three may be followed by .gz.";
                return Err(self.failed(io::Error::other(format!("its name does not say the format. {known}"))));
            }
        };
        Ok((format, gzip))
    }

    pub(super) fn is_stdout(&self) -> bool {
        self.path().is_none_or(|path| path == "-" || path == "/dev/stdout")
    }

    /// Whether this is a pipe, a device or an open descriptor, which is written to and never replaced.
    pub(crate) fn is_stream(&self) -> bool {
        let descriptor =
            |path: &Path| ["/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|root| path.starts_with(root));
        let special = |path: &Path| path.metadata().is_ok_and(|about| !about.is_file() && !about.is_dir());
        self.is_stdout() || self.path().is_some_and(|path| descriptor(path) || special(path))
    }

    pub(crate) fn failed(&self, cause: io::Error) -> Error {
        Error::writing(&self.path().map_or("standard output".into(), Path::to_string_lossy), cause)
    }
}
