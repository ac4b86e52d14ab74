//! Where a result goes. Every path is checked before the work, and no file appears until all are ready.

use crate::arguments::Outputs;
use crate::console;
use crate::failure::{Failure, Outcome};
use crate::invocation::{Invocation, without_folders};
use crate::progress::Progress;
use serde::Serialize;
use serde_json::Value;
use std::path::{Path, PathBuf};
use wald_table::{Added, Column, Destination, Staged, Table};
use wald_view::{Cells, Format, Grid, Look, Show, terminal};

pub struct Delivery<'a> {
    invocation: &'a Invocation<'a>,
    input: Option<&'a Path>,
    pub look: Look,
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

impl<'a> Delivery<'a> {
    pub fn new(
        invocation: &'a Invocation<'a>,
        outputs: &'a Outputs,
        save: Option<&'a Path>,
        input: Option<&'a Path>,
    ) -> Outcome<Self> {
        let output = outputs.output.as_deref();
        outputs.plot.as_deref().map(Format::of).transpose()?;
        let screen = console::width(&std::io::stdout()).filter(|_| output.is_none() && !outputs.json);
        let table = match output {
            Some(path) if path == "-" && outputs.json => {
                refuse!("--json and -o - both need standard output; give -o a file")
            }
            Some(path) if path != "-" => Some(Destination::File(path.into())),
            _ => (screen.is_none() && !outputs.json).then_some(Destination::Stdout),
        };
        table.iter().try_for_each(Destination::check)?;
        let look = Look { title: outputs.title.clone(), ..Look::default() };
        let delivery = Self { invocation, input, look, outputs, save, table, screen, files: Vec::new(), piped: None };
        for (option, path) in delivery.written() {
            if path == "-" && option != "-o" {
                refuse!("{option} needs the name of a file, since standard output is for the table");
            }
            wald_table::check_writable(path)?;
        }
        if outputs.title.is_some() && !delivery.is_pictured() {
            refuse!("--title names a picture or a report; add --plot or --report");
        }
        delivery.refuse_clashes().map(|()| delivery)
    }

    /// Each output file, with its option.
    fn written(&self) -> impl Iterator<Item = (&'static str, &'a Path)> + use<'a> {
        let [output, plot, report] =
            [&self.outputs.output, &self.outputs.plot, &self.outputs.report].map(Option::as_deref);
        let all = [("--save", self.save), ("-o", output), ("--plot", plot), ("--report", report)];
        all.into_iter().filter_map(|(option, path)| Some((option, path?)))
    }

    /// Refuses an output that would replace another, or a file that has been read.
    fn refuse_clashes(&self) -> Outcome<()> {
        let input = self.input.and_then(|path| identity(if path == "-" { Path::new("/dev/stdin") } else { path }));
        let opened = self.invocation.opened().into_iter().filter_map(|path| identity(&path));
        let mut taken: Vec<(&str, PathBuf)> = opened.map(|path| ("a file that the call reads", path)).collect();
        taken.extend(input.clone().map(|path| ("the input", path)));
        for (option, path) in self.written().filter(|(_, path)| *path != "-") {
            let Some(file) = identity(path) else { continue };
            // The table keeps every input cell, so it alone may replace the input.
            let clashes = |(user, other): &&(&str, PathBuf)| *other == file && (option, *user) != ("-o", "the input");
            if let Some((user, _)) = taken.iter().find(clashes) {
                refuse!("{option} and {user} are both {}; give {option} a file of its own", path.display());
            } else if input.as_ref().is_some_and(|folder| folder.is_dir() && file.starts_with(folder)) {
                refuse!("{} is in the folder that is the input; give {option} a file outside it", path.display());
            }
            taken.push((option, file));
        }
        Ok(())
    }

    /// The report, which is sent to others and so shows no folders.
    fn report(&self, result: &dyn Show) -> Outcome<String> {
        let given = self.written().map(|(_, path)| path).chain(self.input).map(PathBuf::from);
        let paths: Vec<PathBuf> = given.chain(self.invocation.opened()).collect();
        let page = wald_view::page::styled_report(result, &self.invocation.command(&paths), &self.look)?;
        Ok(without_folders(&page, &paths, wald_view::escaped))
    }

    fn commit_files(&mut self) -> Outcome<()> {
        // A pipe may wait for its reader, so Ctrl-C must not be put off for one.
        let (mut files, pipes): (Vec<_>, Vec<_>) = self.files.drain(..).partition(Staged::is_file);
        let mut committed = Ok(());
        (self.invocation.shelter)(&mut || committed = files.drain(..).try_for_each(Staged::commit));
        committed?;
        Ok(pipes.into_iter().try_for_each(Staged::commit)?)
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
        // Some files are read only in the course of the work.
        self.refuse_clashes()?;
        if let Some(path) = &self.outputs.plot {
            self.files.push(Staged::file(path, &self.look.picture(result)?.render(Format::of(path)?)?)?);
        }
        if let Some(path) = &self.outputs.report {
            self.files.push(Staged::file(path, self.report(result)?.as_bytes())?);
        }
        let screen = self.screen.map(|width| terminal::screen(result, width)).transpose()?;
        drop(progress);
        self.commit_files()?;
        if let Some(piped) = self.piped {
            piped?.commit()?;
        }
        if let Some(screen) = screen {
            console::print((screen + "\n").as_bytes())?;
        }
        json.iter().try_for_each(console::print_json)?;
        if !self.outputs.json || !converged {
            console::say(&terminal::summary(result, self.look.dialect));
        }
        Ok(converged)
    }

    /// Runs a command that reads no table, and says whether it reached its tolerance.
    pub fn answer(mut self, mut request: wald::Request) -> Outcome<bool> {
        let progress = Progress::start("Solving", &request.options_mut().monitor);
        let answer = request.answer()?;
        self.stage_saved(|| answer.to_save())?;
        self.stage_grid(|| wald_view::records(&answer))?;
        let json = self.outputs.json.then(|| answer.to_json());
        self.finish(progress, &answer, json, answer.converged())
    }
}
