//! A shell in a scratch folder that holds a copy of examples/.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub struct Shell(TempDir);

#[derive(Debug)]
pub struct Run {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

/// Output that reaches the test is treated as a terminal's, while a pipe or a file is what it is.
const PRELUDE: &str = r#"exec 3>&1
wald() { if [ /dev/fd/1 -ef /dev/fd/3 ]; then WALD_TERMINAL=100 "$WALD" "$@"; else "$WALD" "$@"; fi; }
"#;

impl Shell {
    pub fn new() -> Self {
        let shell = Self(TempDir::new().unwrap());
        fs::create_dir(shell.path("examples")).unwrap();
        for entry in fs::read_dir(repository().join("examples")).unwrap().flatten() {
            if entry.path().is_file() {
                fs::copy(entry.path(), shell.path("examples").join(entry.file_name())).unwrap();
            }
        }
        shell
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The names of the files beside examples/, in order.
    pub fn files(&self) -> Vec<String> {
        let names = fs::read_dir(self.0.path()).unwrap().flatten().map(|entry| entry.file_name());
        let mut names: Vec<String> = names.filter(|name| name != "examples").flat_map(|n| n.into_string()).collect();
        names.sort();
        names
    }

    pub fn run(&self, script: &str) -> Run {
        let mut bash = Command::new("bash");
        bash.args(["-c", &format!("{PRELUDE}{script}")]).current_dir(&self.0);
        let done = bash.env("WALD", env!("CARGO_BIN_EXE_wald")).env_remove("WALD_TERMINAL").output().unwrap();
        let [out, err] = [done.stdout, done.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Run { status: done.status.code(), out, err }
    }

    /// The standard output of a script that succeeds.
    pub fn ok(&self, script: &str) -> String {
        let run = self.run(&format!("set -eo pipefail\n{script}"));
        assert_eq!(run.status, Some(0), "{script}\n{}", run.err);
        run.out
    }
}
