//! Each command's result, as tables and pictures.

mod actions;
mod ball;
mod combine;
mod design;
pub mod estimate;
mod minimax;
mod risk;
mod verify;

use crate::{Chart, Grid};
use wald::{Answer, Dialect, Error, Result};

/// The steps of a curve in a picture, and on a terminal.
const FINE: usize = 400;
const COARSE: usize = 60;

/// A result that people can look at.
pub trait Show {
    /// A few words for the top of a page.
    fn title(&self) -> String;
    /// What was asked.
    fn question(&self) -> String;
    /// The findings, as sentences that spell options as the command line does.
    fn summary(&self) -> Vec<String>;
    /// Short tables for a reader.
    fn tables(&self) -> Vec<Grid>;
    /// The panels of its picture.
    fn charts(&self) -> Result<Vec<Chart>>;
    /// The tables and pictures of a report.
    fn details(&self) -> Result<(Vec<Grid>, Vec<Chart>)>;

    /// The findings, as a front end spells them.
    fn sentences(&self, dialect: Dialect) -> Vec<String> {
        self.summary().iter().map(|sentence| dialect.spell(sentence)).collect()
    }

    /// How many of the first sentences report a check that failed.
    fn warnings(&self) -> usize {
        0
    }

    /// What a page says before them, for a reader who did not ask the question.
    fn headlines(&self) -> Vec<String> {
        Vec::new()
    }

    /// The panels of another picture, by its name.
    fn view(&self, _name: &str) -> Result<Vec<Chart>> {
        Err(Error::new("this result has only one picture, so leave out --view"))
    }

    /// The chart that a terminal draws under the tables, if any.
    fn sketch(&self) -> Result<Option<Chart>> {
        Ok(None)
    }
}

/// What one kind of [`Answer`] gives to [`Show`].
trait Figures {
    fn question(&self) -> String;
    /// One table for a program.
    fn records(&self) -> Grid;
    fn charts(&self) -> Result<Vec<Chart>>;

    fn title(&self) -> String {
        self.question()
    }

    fn tables(&self) -> Vec<Grid> {
        vec![self.records().shortened()]
    }

    fn report_charts(&self) -> Result<Vec<Chart>> {
        self.charts()
    }

    fn sketch(&self) -> Result<Option<Chart>> {
        Ok(None)
    }
}

fn figures(answer: &Answer) -> &dyn Figures {
    match answer {
        Answer::Risk(result) => result,
        Answer::ActionRisk(result) => result,
        Answer::BallRisk(result) => result,
        Answer::Minimax(result) => result,
        Answer::ActionMinimax(result) => result,
        Answer::BallMinimax(result) => result,
        Answer::Design(result) => result,
        Answer::Combine(result) => result,
        Answer::Verify(result) => result,
    }
}

/// An answer as one table for a program.
pub fn records(answer: &Answer) -> Grid {
    figures(answer).records()
}

impl Show for Answer {
    fn title(&self) -> String {
        figures(self).title()
    }

    fn question(&self) -> String {
        figures(self).question()
    }

    fn summary(&self) -> Vec<String> {
        Answer::summary(self)
    }

    fn tables(&self) -> Vec<Grid> {
        figures(self).tables()
    }

    fn charts(&self) -> Result<Vec<Chart>> {
        figures(self).charts()
    }

    fn details(&self) -> Result<(Vec<Grid>, Vec<Chart>)> {
        Ok((self.tables(), figures(self).report_charts()?))
    }

    fn sketch(&self) -> Result<Option<Chart>> {
        figures(self).sketch()
    }
}
