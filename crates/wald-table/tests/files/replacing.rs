use crate::support::*;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::thread::spawn;
use wald_table::{Destination, Table, replace_file};

/// A table whose bad cell comes after the first batch has been written.
fn bad_at_the_end() -> Sample {
    Sample::new(format!("x\n{}bad\n", "1\n".repeat(1_300_000)))
}

fn fifo(sample: &Sample) -> PathBuf {
    let path = sample.path("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&path).status().unwrap().success());
    path
}

#[test]
fn a_late_failure_leaves_the_old_file_and_no_other() {
    let sample = bad_at_the_end();
    fs::write(sample.path("out.csv"), "old").unwrap();
    let written =
        sample.open("x").unwrap().write(&Destination::File(sample.path("out.csv")), &["y".into()], None, halve);
    assert_refused(written, &["line 1300002"]);
    assert_eq!(fs::read(sample.path("out.csv")).unwrap(), b"old");
    assert_eq!(sample.folder.path().read_dir().unwrap().count(), 2);
}

#[test]
fn links_and_permissions_are_kept_when_the_input_is_replaced() {
    let sample = Sample::new("x\n1\n");
    fs::set_permissions(&sample.input, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("input", sample.path("link.csv")).unwrap();
    sample.write("x", "link.csv").unwrap();
    assert_eq!(fs::read(&sample.input).unwrap(), b"x,half\n1,0.5\n");
    assert!(sample.path("link.csv").is_symlink());
    assert_eq!(sample.input.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_new_file_gets_the_usual_permissions_even_behind_a_link() {
    let sample = Sample::new("");
    symlink("new", sample.path("link")).unwrap();
    replace_file(&sample.path("link"), b"rule").unwrap();
    assert_eq!(fs::read(sample.path("new")).unwrap(), b"rule");
    assert_eq!(sample.path("new").metadata().unwrap().permissions(), sample.input.metadata().unwrap().permissions());
}

#[test]
fn a_pipe_can_be_the_input() {
    let sample = Sample::new("");
    let pipe = fifo(&sample);
    let end = pipe.clone();
    spawn(move || fs::write(end, gzip(b"x\n1\n2\n")));
    let table = Table::open(&pipe, &wants("x"), &sample.options).unwrap();
    assert_eq!(numbers(&table.read().unwrap(), 0), [1.0, 2.0]);
    assert_eq!(table.cells(&[1]).unwrap(), [["2"]]);
}

#[test]
fn a_pipe_gets_everything_or_nothing() {
    let good = Sample::new(format!("x\n{}", "1\n".repeat(1_300_000)));
    for (sample, size) in [(good, 7 + 6 * 1_300_000), (bad_at_the_end(), 0)] {
        let pipe = fifo(&sample);
        let to = Destination::File(pipe.clone());
        let reader = spawn(move || fs::read(pipe).unwrap());
        assert_eq!(sample.open("x").unwrap().write(&to, &["half".into()], None, halve).is_ok(), size > 0);
        assert_eq!(reader.join().unwrap().len(), size);
    }
}

#[test]
fn a_closed_pipe_is_told_apart() {
    let sample = Sample::new(format!("x\n{}", "1\n".repeat(300_000)));
    let pipe = fifo(&sample);
    spawn(move || drop(fs::File::open(pipe)));
    assert!(sample.write("x", "pipe").unwrap_err().is_closed_pipe());
}

#[cfg(target_os = "linux")]
#[test]
fn an_access_control_list_is_kept_and_none_is_gained() {
    use rustix::fs::{XattrFlags, getxattr, setxattr};
    // The owner and user 1234 may read and write, and the group and others may not.
    let entries = [(1u16, 6u16, u32::MAX), (2, 6, 1234), (4, 0, u32::MAX), (16, 6, u32::MAX), (32, 0, u32::MAX)];
    let mut list = 2u32.to_le_bytes().to_vec();
    for (tag, rights, id) in entries {
        list.extend([&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat());
    }
    let list_of = |path: &PathBuf| {
        let mut found = [0; 256];
        getxattr(path, "system.posix_acl_access", &mut found[..]).ok().map(|size| found[..size].to_vec())
    };
    let sample = Sample::new("old");
    let plain = sample.path("plain");
    fs::write(&plain, "old").unwrap();
    match setxattr(&sample.input, "system.posix_acl_access", &list, XattrFlags::empty()) {
        Err(rustix::io::Errno::OPNOTSUPP) => return eprintln!("this file system has no access control lists"),
        set => set.unwrap(),
    }
    replace_file(&sample.input, b"new").unwrap();
    assert_eq!(list_of(&sample.input), Some(list.clone()));
    setxattr(sample.folder.path(), "system.posix_acl_default", &list, XattrFlags::empty()).unwrap();
    replace_file(&plain, b"new").unwrap();
    assert_eq!(list_of(&plain), None);
}
