//! Each command's result, as tables and pictures.

mod actions;
mod ball;
mod combine;
mod design;
pub mod estimate;
mod minimax;
mod risk;
mod verify;

use crate::{Chart, Grid, terminal};
use serde_json::Value;
use wald::{Error, Estimator, Result};

/// A result that people can look at.
pub trait Show {
    /// A few words for the top of a page.
    fn title(&self) -> String {
        self.question()
    }
    /// What was asked.
    fn question(&self) -> String;
    /// The findings, as sentences.
    fn sentences(&self) -> Vec<String>;
    /// How many of the first sentences report a check that failed.
    fn warnings(&self) -> usize {
        0
    }
    /// What a page says before them, for a reader who did not ask the question.
    fn headlines(&self) -> Vec<String> {
        Vec::new()
    }
    /// Short tables for a reader.
    fn tables(&self) -> Vec<Grid>;
    /// The panels of its picture.
    fn charts(&self) -> Result<Vec<Chart>>;

    /// The panels of another picture, by its name.
    fn view(&self, _name: &str) -> Result<Vec<Chart>> {
        Err(Error::new("this result has only one picture, so leave out --view"))
    }

    /// The tables and pictures of a report.
    fn details(&self) -> Result<(Vec<Grid>, Vec<Chart>)> {
        Ok((self.tables(), self.charts()?))
    }

    /// What a terminal of this width shows above the summary.
    fn screen(&self, width: usize) -> Result<String> {
        Ok(tables(self, width))
    }
}

fn tables(result: &(impl Show + ?Sized), width: usize) -> String {
    result.tables().iter().map(|grid| terminal::table(grid, width)).collect::<Vec<_>>().join("\n")
}

/// The result of a command that reads no table.
pub trait Answer: Show {
    /// One table for a program.
    fn records(&self) -> Grid;
    /// What `--json` prints.
    fn json(&self) -> Value;
    /// Whether the tolerance was reached.
    fn reached_tolerance(&self) -> bool;

    /// The rule that was found, if there is one.
    fn estimator(&self) -> Option<&Estimator> {
        None
    }

    /// What `--save` writes.
    fn to_save(&self) -> Result<Value> {
        Err(Error::new("this result has no prior or rule to save"))
    }
}
