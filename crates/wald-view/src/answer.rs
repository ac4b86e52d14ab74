//! The one way from a request to its result, for every front end.

use crate::Answer;
use wald::{Error, Request, Result};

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
