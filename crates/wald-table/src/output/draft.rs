//! A file that has no name until it is complete, so that no crash or signal can leave half of it behind.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Seek, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use tempfile::{Builder, TempPath};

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
        #[cfg(unix)]
        let _held = super::interrupts::hold();
        let (file, path) = self.name()?;
        if let Ok(old) = fs::metadata(&self.target) {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Only root may give a file away, but any member of a group may keep that.
                let _ =
                    fchown(&file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(&file, None, Some(old.gid())));
            }
            // Some file systems have no permissions to set.
            let _ = file.set_permissions(old.permissions());
            if durable {
                file.sync_data()?;
            }
        }
        Ok(path.persist(&self.target)?)
    }

    /// Gives the bytes a temporary name beside the target: by a link where the system can, and else by a copy.
    fn name(&mut self) -> io::Result<(File, TempPath)> {
        let (folder, mut builder) = (folder(&self.target), Builder::new());
        builder.prefix(".wald-");
        if let Ok(linked) = builder.make_in(folder, |path| link(&self.file, path)) {
            return Ok((self.file.try_clone()?, linked.into_temp_path()));
        }
        let (mut copy, path) = builder.make_in(folder, |path| File::create_new(path))?.into_parts();
        self.file.rewind()?;
        io::copy(&mut self.file, &mut copy)?;
        Ok((copy, path))
    }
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
    use std::os::unix::fs::OpenOptionsExt;
    OpenOptions::new().read(true).write(true).custom_flags(libc::O_TMPFILE).open(folder)
}

#[cfg(target_os = "linux")]
fn link(file: &File, path: &Path) -> io::Result<()> {
    use std::ffi::CString;
    use std::os::{fd::AsRawFd, unix::ffi::OsStrExt};
    let from = CString::new(format!("/proc/self/fd/{}", file.as_raw_fd()))?;
    let to = CString::new(path.as_os_str().as_bytes())?;
    // SAFETY: both paths are C strings that outlive the call.
    let status =
        unsafe { libc::linkat(libc::AT_FDCWD, from.as_ptr(), libc::AT_FDCWD, to.as_ptr(), libc::AT_SYMLINK_FOLLOW) };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Only a hint: if it fails, the writes that follow say why.
#[cfg(target_os = "linux")]
fn reserve(file: &File, span: Range<u64>) {
    use std::os::fd::AsRawFd;
    // SAFETY: the call takes an open descriptor and no pointers.
    unsafe {
        libc::fallocate(file.as_raw_fd(), libc::FALLOC_FL_KEEP_SIZE, span.start as _, (span.end - span.start) as _)
    };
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
