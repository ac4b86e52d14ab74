//! Who may use a file, carried over to the file that replaces it.

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;

/// Gives `new` the owner, permissions and attributes of the file at `old`, and never wider access than it had.
#[cfg(unix)]
pub fn copy(old: &Path, about: &Metadata, new: &File) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    // Only root may give a file away, but any member of a group may keep that.
    let _ = fchown(new, Some(about.uid()), Some(about.gid())).or_else(|_| fchown(new, None, Some(about.gid())));
    copy_attributes(old, new)?;
    // Another group gets only what everyone had.
    let (mode, same_group) = (about.mode(), new.metadata()?.gid() == about.gid());
    let mode = if same_group { mode } else { mode & (!0o070 | (mode & 0o007) << 3) };
    // Some file systems have no permissions to set.
    let _ = new.set_permissions(PermissionsExt::from_mode(mode));
    Ok(())
}

#[cfg(not(unix))]
pub fn copy(_: &Path, about: &Metadata, new: &File) -> io::Result<()> {
    new.set_permissions(about.permissions())
}

/// Copies the extended attributes, among which are the access control lists. Only those must succeed.
#[cfg(target_os = "linux")]
fn copy_attributes(old: &Path, new: &File) -> io::Result<()> {
    use rustix::fs::{XattrFlags, fremovexattr, fsetxattr, getxattr, listxattr};
    /// Linux's limit on a value, and on the list of names.
    const LARGEST: usize = 1 << 16;
    // The folder may have handed down a list that the old file did not have.
    let _ = fremovexattr(new, "system.posix_acl_access");
    let (mut names, mut value) = (vec![0; LARGEST], vec![0; LARGEST]);
    let length = listxattr(old, &mut names[..]).unwrap_or(0);
    for name in names[..length].split(|&byte| byte == 0).filter(|name| !name.is_empty()) {
        let size = getxattr(old, name, &mut value[..]);
        let copied = size.and_then(|size| fsetxattr(new, name, &value[..size], XattrFlags::empty()));
        if let (Err(cause), true) = (copied, name.starts_with(b"system.")) {
            let problem = format!("its access control list cannot be kept ({cause}). Write to a new file.");
            return Err(io::Error::other(problem));
        }
    }
    Ok(())
}

#[cfg(all(unix, not(target_os = "linux")))]
fn copy_attributes(_: &Path, _: &File) -> io::Result<()> {
    Ok(())
}
