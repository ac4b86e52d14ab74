//! One run of the command: its words, and the files that its options have had it read.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

pub struct Invocation<'a> {
    words: &'a [OsString],
    /// Runs a step that should not be interrupted.
    pub shelter: fn(&mut dyn FnMut()),
    opened: Arc<Mutex<Vec<PathBuf>>>,
}

/// A text with each of these paths cut down to the name of its file.
pub fn without_folders(text: &str, paths: &[PathBuf], spell: fn(&str) -> String) -> String {
    let cut = |text: String, path: &PathBuf| match path.file_name() {
        Some(name) => text.replace(&spell(&path.to_string_lossy()), &spell(&name.to_string_lossy())),
        None => text,
    };
    // A path may end another.
    let mut paths = paths.to_vec();
    paths.sort_by_key(|path| std::cmp::Reverse(path.as_os_str().len()));
    paths.iter().fold(text.into(), cut)
}

impl<'a> Invocation<'a> {
    pub fn new(words: &'a [OsString], shelter: fn(&mut dyn FnMut())) -> Self {
        Self { words, shelter, opened: Arc::default() }
    }

    /// The options, changed to keep a list of the files that they open.
    pub fn watch(&self, mut options: wald::Options) -> wald::Options {
        if let Some(open) = options.scope.open.take() {
            let opened = self.opened.clone();
            options.scope.open = Some(Arc::new(move |name: &str| {
                opened.lock().unwrap_or_else(PoisonError::into_inner).push(Path::new(name).into());
                open(name)
            }));
        }
        options
    }

    pub fn opened(&self) -> Vec<PathBuf> {
        self.opened.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The command line as a POSIX shell reads it, with only the names of these files.
    pub fn command(&self, paths: &[PathBuf]) -> String {
        let quoted = |word: &OsString| {
            let word = without_folders(&word.to_string_lossy(), paths, str::to_owned);
            let plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./,=@:+".contains(c));
            if plain { format!(" {word}") } else { format!(" '{}'", word.replace('\'', r"'\''")) }
        };
        format!("wald{}", self.words.iter().skip(1).map(quoted).collect::<String>())
    }
}
