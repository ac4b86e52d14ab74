//! The one way from a request to its result, for every front end.

use crate::{Answer, Chart, Grid, Show};
use std::ops::Deref;
use wald::{Dialect, Error, Request, Result};

/// The result of a command that reads no table.
pub fn answer(request: &Request) -> Result<Box<dyn Answer + Send + Sync>> {
    Ok(match request {
        Request::Risk { model, options } if options.has_actions() => Box::new(wald::action_risk(model, options)?),
        Request::Minimax { model, options } if options.has_actions() => Box::new(wald::action_minimax(model, options)?),
        Request::Risk { model, options } if options.dim.is_some() => Box::new(wald::ball_risk(model, options)?),
        Request::Minimax { model, options } if options.dim.is_some() => Box::new(wald::ball_minimax(model, options)?),
        Request::Design { model, options } => Box::new(wald::design(model, options)?),
        Request::Risk { model, options } => Box::new(wald::risk(model, options)?),
        Request::Minimax { model, options } => Box::new(wald::minimax(model, options)?),
        Request::Combine { estimates, options } => Box::new(wald::combine(estimates, options)?),
        Request::Verify { file, options } => Box::new(wald::verify(file, options)?),
        _ => return Err(Error::new("this command reads a table, so it needs a plan")),
    })
}

/// A result whose sentences spell options as a front end does.
pub struct Spelt<S>(pub S, pub Dialect);

impl<S: Deref<Target: Show>> Show for Spelt<S> {
    fn sentences(&self) -> Vec<String> {
        self.0.sentences().iter().map(|sentence| self.1.spell(sentence)).collect()
    }

    fn title(&self) -> String {
        self.0.title()
    }

    fn question(&self) -> String {
        self.0.question()
    }

    fn warnings(&self) -> usize {
        self.0.warnings()
    }

    fn headlines(&self) -> Vec<String> {
        self.0.headlines()
    }

    fn tables(&self) -> Vec<Grid> {
        self.0.tables()
    }

    fn charts(&self) -> Result<Vec<Chart>> {
        self.0.charts()
    }

    fn view(&self, name: &str) -> Result<Vec<Chart>> {
        self.0.view(name)
    }

    fn details(&self) -> Result<(Vec<Grid>, Vec<Chart>)> {
        self.0.details()
    }

    fn screen(&self, width: usize) -> Result<String> {
        self.0.screen(width)
    }
}
