//! Where a result goes. Every path is checked before the work, and no file appears until all are ready.

use crate::arguments::Outputs;
use crate::console;
use crate::failure::{Failure, Outcome};
use crate::progress::Progress;
use serde::Serialize;
use serde_json::Value;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use wald_table::{Added, Column, Destination, Staged, Table};
use wald_view::{Cells, Format, Grid, Show};

pub struct Delivery<'a> {
    /// The command line, for a report.
    words: &'a [OsString],
    outputs: &'a Outputs,
    save: Option<&'a Path>,
    /// Where the table for programs goes, if anywhere.
    pub table: Option<Destination>,
    /// The terminal's width, if it shows the result.
    screen: Option<usize>,
    files: Vec<Staged>,
    /// Standard output's table, once it is ready.
    piped: Option<Outcome<Staged>>,
}

/// One name for a file, however it is reached.
fn identity(path: &Path) -> Option<PathBuf> {
    let unborn = || Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(unborn).filter(|path| !path.starts_with("/dev"))
}

/// A grid as a table that can be written.
pub fn table_of(grid: Grid) -> Table {
    let column = |(name, cells): (String, Cells)| match cells {
        Cells::Numbers(values, _) => (name, Column::Numbers(values)),
        Cells::Text(levels) => (name, Column::Labels { codes: (0..levels.len() as u32).collect(), levels }),
    };
    let (names, columns) = grid.columns.into_iter().map(column).unzip();
    Table::from_columns(names, columns)
}

/// The command line as a POSIX shell reads it.
fn command(words: &[OsString]) -> String {
    let quoted = |word: &OsString| {
        let word = word.to_string_lossy();
        let plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./,=@:+".contains(c));
        if plain { format!(" {word}") } else { format!(" '{}'", word.replace('\'', r"'\''")) }
    };
    format!("wald{}", words.iter().skip(1).map(quoted).collect::<String>())
}

impl<'a> Delivery<'a> {
    pub fn new(
        words: &'a [OsString],
        outputs: &'a Outputs,
        save: Option<&'a Path>,
        input: Option<&Path>,
    ) -> Outcome<Self> {
        let [output, plot, report] = [&outputs.output, &outputs.plot, &outputs.report].map(Option::as_deref);
        plot.map(Format::of).transpose()?;
        let mut taken: Vec<(&str, PathBuf)> =
            input.and_then(identity).map(|path| ("the input", path)).into_iter().collect();
        for (option, path) in [("--save", save), ("-o", output), ("--plot", plot), ("--report", report)] {
            let Some(path) = path else { continue };
            if path == "-" && option != "-o" {
                refuse!("{option} needs the name of a file, since standard output is for the table");
            }
            wald_table::check_writable(path)?;
            let Some(file) = identity(path) else { continue };
            // The table keeps every input cell, so it alone may replace the input.
            let clashes = |(user, other): &&(&str, PathBuf)| *other == file && (option, *user) != ("-o", "the input");
            if let Some((user, _)) = taken.iter().find(clashes) {
                refuse!("{option} and {user} are both {}; give {option} a file of its own", path.display());
            }
            taken.push((option, file));
        }
        let screen = console::width(&std::io::stdout()).filter(|_| output.is_none() && !outputs.json);
        let table = match output {
            Some(path) if path == "-" && outputs.json => {
                refuse!("--json and -o - both need standard output; give -o a file")
            }
            Some(path) if path != "-" => Some(Destination::File(path.into())),
            _ => (screen.is_none() && !outputs.json).then_some(Destination::Stdout),
        };
        table.iter().try_for_each(Destination::check)?;
        Ok(Self { words, outputs, save, table, screen, files: Vec::new(), piped: None })
    }

    /// Whether a picture is drawn.
    pub fn is_pictured(&self) -> bool {
        self.outputs.plot.is_some() || self.outputs.report.is_some()
    }

    /// Whether anything is made for a reader but the summary.
    pub fn is_viewed(&self) -> bool {
        self.screen.is_some() || self.is_pictured()
    }

    pub fn stage_saved(&mut self, saved: impl FnOnce() -> wald::Result<Value>) -> Outcome<()> {
        if let Some(path) = self.save {
            self.files.push(Staged::file(path, format!("{:#}\n", saved()?).as_bytes())?);
        }
        Ok(())
    }

    /// Keeps the table until the end. A pipe that has closed does not stop the files from being written.
    pub fn keep_table(&mut self, staged: Outcome<Staged>) -> Outcome<()> {
        match staged {
            Err(Failure::Refused(message)) => return Err(Failure::Refused(message)),
            Ok(staged) if self.table != Some(Destination::Stdout) => self.files.push(staged),
            piped => self.piped = Some(piped),
        }
        Ok(())
    }

    /// Stages a table that has no input beside it.
    pub fn stage_grid(&mut self, grid: impl FnOnce() -> Grid) -> Outcome<()> {
        let Some(to) = &self.table else { return Ok(()) };
        let staged = table_of(grid()).stage(to, &[], None, |_| Ok(Added::default()));
        self.keep_table(staged)
    }

    /// Lets the files appear, and then prints.
    pub fn finish(
        mut self,
        progress: Progress,
        result: &dyn Show,
        json: Option<impl Serialize>,
        converged: bool,
    ) -> Outcome<bool> {
        if let Some(path) = &self.outputs.plot {
            self.files.push(Staged::file(path, &result.plot(Format::of(path)?)?)?);
        }
        if let Some(path) = &self.outputs.report {
            self.files.push(Staged::file(path, wald_view::page::report(result, &command(self.words))?.as_bytes())?);
        }
        let screen = self.screen.map(|width| result.screen(width)).transpose()?;
        drop(progress);
        self.files.into_iter().try_for_each(Staged::commit)?;
        if let Some(piped) = self.piped {
            piped?.commit()?;
        }
        if let Some(screen) = screen {
            console::print((screen + "\n").as_bytes())?;
        }
        json.iter().try_for_each(console::print_json)?;
        if !self.outputs.json || !converged {
            console::say(&result.sentences());
        }
        Ok(converged)
    }

    /// Runs a command that reads no table, and says whether it reached its tolerance.
    pub fn answer(mut self, mut request: wald::Request) -> Outcome<bool> {
        let progress = Progress::start("Solving", &request.options_mut().monitor);
        let answer = wald_view::answer(&request)?;
        self.stage_saved(|| answer.to_save())?;
        self.stage_grid(|| answer.records())?;
        let json = self.outputs.json.then(|| answer.json());
        self.finish(progress, &*answer, json, answer.reached_tolerance())
    }
}
