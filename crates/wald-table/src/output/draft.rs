//! A file that has no name until it is complete, so that no crash or signal can leave half of it behind.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Seek, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use tempfile::Builder;

pub struct Draft {
    file: File,
    written: u64,
    /// The end of the disk space that has been set aside.
    reserved: u64,
    target: PathBuf,
}

impl Draft {
    pub fn new(path: &Path) -> io::Result<Draft> {
        let target = behind_links(path)?;
        // Renaming would replace a write-protected file, so ask for the right to write it.
        match OpenOptions::new().write(true).open(&target) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
        let folder = folder(&target);
        if !folder.is_dir() {
            return Err(io::Error::other(format!("there is no folder {}. Create it first.", folder.display())));
        }
        Ok(Draft {
            file: linkable(folder).or_else(|_| tempfile::tempfile_in(folder))?,
            written: 0,
            reserved: 0,
            target,
        })
    }

    /// Sets space aside in large steps. That spares the file system a reservation for each page, and spares ext4
    /// from placing them all while the file is renamed.
    pub fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let end = self.written + bytes.len() as u64;
        if end > self.reserved && end > 1 << 18 {
            self.reserved = end + end.min(16 << 20);
            reserve(&self.file, self.written..self.reserved);
        }
        self.file.write(bytes).inspect(|&size| self.written += size as u64)
    }

    pub fn commit(mut self, durable: bool) -> io::Result<()> {
        self.file.set_len(self.written)?;
        let (folder, mut builder) = (folder(&self.target), Builder::new());
        builder.prefix(".wald-");
        // The bytes get a temporary name beside the target: by a link where the system can, and else by a copy.
        self.settle(&self.file, durable)?;
        let (file, path) = match builder.make_in(folder, |path| link(&self.file, path)) {
            Ok(linked) => (self.file, linked.into_temp_path()),
            Err(_) => {
                let (mut copy, path) = builder.make_in(folder, |path| File::create_new(path))?.into_parts();
                self.settle(&copy, false)?;
                self.file.rewind()?;
                io::copy(&mut self.file, &mut copy)?;
                self.settle(&copy, durable)?;
                (copy, path)
            }
        };
        close(file)?;
        Ok(path.persist(&self.target)?)
    }

    /// Readies a file to take the place of the target, if there is one.
    fn settle(&self, file: &File, durable: bool) -> io::Result<()> {
        let Ok(old) = fs::metadata(&self.target) else { return Ok(()) };
        super::access::copy(&self.target, &old, file)?;
        if durable { file.sync_data() } else { Ok(()) }
    }
}

/// A network file system may report a full disk only now, and dropping a `File` would not say so.
#[cfg(unix)]
fn close(file: File) -> io::Result<()> {
    // SAFETY: the descriptor is open, and nothing else owns it.
    let status = unsafe { libc::close(std::os::fd::IntoRawFd::into_raw_fd(file)) };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

#[cfg(not(unix))]
fn close(file: File) -> io::Result<()> {
    file.sync_data()
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|parent| *parent != "").unwrap_or(Path::new("."))
}

/// The file that a path names through any symbolic links, even if it does not exist yet.
fn behind_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..40 {
        let Ok(next) = fs::read_link(&path) else { return Ok(path) };
        path = folder(&path).join(next);
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

#[cfg(target_os = "linux")]
fn linkable(folder: &Path) -> io::Result<File> {
    use rustix::fs::{Mode, OFlags};
    Ok(rustix::fs::open(folder, OFlags::RDWR | OFlags::TMPFILE | OFlags::CLOEXEC, Mode::from(0o666))?.into())
}

#[cfg(target_os = "linux")]
fn link(file: &File, path: &Path) -> io::Result<()> {
    use rustix::fs::{AtFlags, CWD};
    let from = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file));
    Ok(rustix::fs::linkat(CWD, from, CWD, path, AtFlags::SYMLINK_FOLLOW)?)
}

/// Only a hint: if it fails, the writes that follow say why.
#[cfg(target_os = "linux")]
fn reserve(file: &File, span: Range<u64>) {
    let _ = rustix::fs::fallocate(file, rustix::fs::FallocateFlags::KEEP_SIZE, span.start, span.end - span.start);
}

#[cfg(not(target_os = "linux"))]
fn reserve(_: &File, _: Range<u64>) {}

#[cfg(not(target_os = "linux"))]
fn linkable(_: &Path) -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(not(target_os = "linux"))]
fn link(_: &File, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
