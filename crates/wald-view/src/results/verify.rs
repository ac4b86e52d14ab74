//! `wald verify`.

use super::{Answer, Show};
use crate::{Chart, Grid};
use serde_json::Value;
use wald::{Error, Result, Verification};

impl Show for Verification {
    fn question(&self) -> String {
        format!("What can be proved of the minimax risk of estimating {}?", self.problem)
    }

    fn sentences(&self) -> Vec<String> {
        self.summary()
    }

    fn tables(&self) -> Vec<Grid> {
        // The summary has the ends, rounded outward. A table would round them to the nearest, and so claim too much.
        Vec::new()
    }

    fn charts(&self) -> Result<Vec<Chart>> {
        Err(Error::new("a proof has no picture; `wald minimax --plot` draws the rule and its risk"))
    }

    fn details(&self) -> Result<(Vec<Grid>, Vec<Chart>)> {
        Ok((Vec::new(), Vec::new()))
    }
}

impl Answer for Verification {
    fn records(&self) -> Grid {
        Grid::new("The proved bracket").numbers("lower", [self.risk.lower]).numbers("upper", [self.risk.upper])
    }

    fn json(&self) -> Value {
        self.to_json()
    }

    fn reached_tolerance(&self) -> bool {
        self.converged()
    }
}
