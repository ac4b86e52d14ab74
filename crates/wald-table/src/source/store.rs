//! The bytes of an input, in a place where they can be read more than once.

use crate::limits;
use crate::pipeline::lock;
use crate::text::split::last_line_end;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Mutex;
use tempfile::SpooledTempFile;

pub struct Store {
    bytes: Mutex<Bytes>,
    pub len: u64,
}

enum Bytes {
    File(File),
    Memory(io::Cursor<Vec<u8>>),
}

impl Store {
    /// The unpacked bytes of a file or of standard input.
    pub fn open(path: &Path) -> io::Result<Store> {
        let store = if path == "-" {
            Store::spool(io::stdin().lock())?
        } else {
            let file = File::open(path)?;
            let about = file.metadata()?;
            if about.is_file() {
                Store { bytes: Mutex::new(Bytes::File(file)), len: about.len() }
            } else {
                Store::spool(file)?
            }
        };
        match store.read(0, 4)?[..] {
            [0x1f, 0x8b, ..] => Store::spool(flate2::read::MultiGzDecoder::new(store.reader())),
            #[cfg(feature = "xlsx")]
            [b'P', b'K', 3, 4] => Ok(super::archive::only_file(&store)?.unwrap_or(store)),
            _ => Ok(store),
        }
    }

    pub fn memory(bytes: Vec<u8>) -> Store {
        Store { len: bytes.len() as u64, bytes: Mutex::new(Bytes::Memory(io::Cursor::new(bytes))) }
    }

    pub fn spool(mut input: impl Read) -> io::Result<Store> {
        let mut text = None;
        Store::collect(|block| {
            let size = input.by_ref().take(limits::ROW_BYTES as u64 + 1).read_to_end(block)?;
            let text = *text.get_or_insert(!block.starts_with(b"PAR1"));
            if text && size > limits::ROW_BYTES && last_line_end(block).is_none() {
                return Err(io::Error::other(limits::long_row()));
            }
            Ok(size > limits::ROW_BYTES)
        })
    }

    /// The blocks that `fill` gives, for as long as it says that there are more.
    pub fn collect(mut fill: impl FnMut(&mut Vec<u8>) -> io::Result<bool>) -> io::Result<Store> {
        let mut spool = SpooledTempFile::new(limits::SPOOL_MEMORY);
        let (mut block, mut len, mut more) = (Vec::new(), 0, true);
        while more {
            block.clear();
            more = fill(&mut block)?;
            len += block.len() as u64;
            if len > limits::SPOOL_BYTES {
                let limit = limits::SPOOL_BYTES >> 30;
                return Err(io::Error::other(format!(
                    "piped, packed or converted input is limited to {limit} GiB. Use a plain CSV file."
                )));
            }
            spool.write_all(&block).map_err(crate::output::spool_failed)?;
        }
        let bytes = match spool.into_inner() {
            tempfile::SpooledData::InMemory(cursor) => Bytes::Memory(cursor),
            tempfile::SpooledData::OnDisk(file) => Bytes::File(file),
        };
        Ok(Store { bytes: Mutex::new(bytes), len })
    }

    /// Up to `most` bytes from an offset. There are fewer only at the end.
    pub fn read(&self, offset: u64, most: usize) -> io::Result<Vec<u8>> {
        let size = self.len.saturating_sub(offset).min(most as u64);
        let mut block = Vec::with_capacity(size as usize);
        match &mut *lock(&self.bytes) {
            Bytes::File(file) => {
                file.seek(SeekFrom::Start(offset)).and_then(|_| file.take(size).read_to_end(&mut block))
            }
            Bytes::Memory(bytes) => {
                bytes.set_position(offset);
                bytes.take(size).read_to_end(&mut block)
            }
        }?;
        if block.len() as u64 == size { Ok(block) } else { Err(io::Error::other("it changed while it was being read")) }
    }

    pub fn reader(&self) -> Reader<&Store> {
        Reader { store: self, at: 0 }
    }
}

/// A position in a store, for libraries that read a stream.
pub struct Reader<S> {
    pub store: S,
    pub at: u64,
}

impl<S: std::ops::Deref<Target = Store>> Read for Reader<S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let size = self.store.read(self.at, buffer.len())?.as_slice().read(buffer)?;
        self.at += size as u64;
        Ok(size)
    }
}

impl Seek for Reader<&Store> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let at = match to {
            SeekFrom::Start(at) => Some(at),
            SeekFrom::End(step) => self.store.len.checked_add_signed(step),
            SeekFrom::Current(step) => self.at.checked_add_signed(step),
        };
        self.at = at.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.at)
    }
}
