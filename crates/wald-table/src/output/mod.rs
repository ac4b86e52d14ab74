//! Output that appears whole or not at all.

mod access;
mod destination;
mod draft;

pub use destination::{Destination, Format};

use crate::error::{Error, Result};
use draft::Draft;
use std::fs::OpenOptions;
use std::io::{self, Seek, Write};
use std::path::Path;
use tempfile::SpooledTempFile;

/// Replaces a file with these bytes, or leaves it as it was.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    Staged::file(path, bytes)?.commit()
}

/// Output that is complete but has not appeared, so that several files can wait for each other.
pub struct Staged {
    pub(crate) output: Output,
    pub(crate) to: Destination,
    pub(crate) durable: bool,
}

impl Staged {
    /// The next content of a file.
    pub fn file(path: &Path, bytes: &[u8]) -> Result<Staged, Error> {
        let to = Destination::File(path.into());
        let written = Output::open(&to, false).and_then(|mut output| output.write_all(bytes).map(|()| output));
        Ok(Staged { output: written.map_err(|cause| to.failed(cause))?, to, durable: true })
    }

    /// Whether it goes to a file, and so cannot wait on a reader as a pipe may.
    pub fn is_file(&self) -> bool {
        matches!(self.output, Output::File(_))
    }

    /// Lets it appear.
    pub fn commit(self) -> Result<(), Error> {
        self.output.commit(self.durable).map_err(|cause| self.to.failed(cause))
    }
}

/// Refuses a path that [`replace_file`] could not write, and touches nothing.
pub fn check_writable(path: &Path) -> Result<(), Error> {
    let to = Destination::File(path.into());
    if to.is_stream() { Ok(()) } else { Draft::new(path).map(drop).map_err(|cause| to.failed(cause)) }
}

type Stream = Box<dyn Write + Send>;

/// Bytes on their way to a destination. Dropped before `commit`, they leave no trace.
pub enum Output {
    File(Draft),
    /// A pipe or device, whose bytes are held back.
    Held(SpooledTempFile, Stream),
    Direct(Stream),
}

impl Output {
    /// `certain` says that no bad input can turn up any more, so a pipe need not wait.
    pub fn open(to: &Destination, certain: bool) -> io::Result<Output> {
        let stream: Stream = match to {
            Destination::File(path) if !to.is_stream() => return Draft::new(path).map(Output::File),
            Destination::File(path) if path == "/dev/null" => return Ok(Output::Direct(Box::new(io::sink()))),
            Destination::File(path) if !to.is_stdout() => Box::new(OpenOptions::new().append(true).open(path)?),
            _ => Box::new(io::stdout()),
        };
        Ok(if certain {
            Output::Direct(stream)
        } else {
            Output::Held(SpooledTempFile::new(crate::limits::SPOOL_MEMORY), stream)
        })
    }

    /// Lets the bytes appear. With `durable`, they reach the disk before they replace the old file.
    pub fn commit(self, durable: bool) -> io::Result<()> {
        match self {
            Output::File(draft) => draft.commit(durable),
            Output::Held(mut spool, mut stream) => {
                spool.rewind()?;
                io::copy(&mut io::BufReader::with_capacity(1 << 18, spool), &mut stream)?;
                stream.flush()
            }
            Output::Direct(mut stream) => stream.flush(),
        }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Output::File(draft) => draft.write(bytes),
            Output::Held(spool, _) => spool.write(bytes).map_err(spool_failed),
            Output::Direct(stream) => stream.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn spool_failed(cause: io::Error) -> io::Error {
    let folder = std::env::temp_dir();
    let message =
        format!("no temporary copy can be kept in {} ({cause}). Set TMPDIR to a folder with room.", folder.display());
    io::Error::new(cause.kind(), message)
}
