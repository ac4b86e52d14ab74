//! `wald verify`.

use super::Figures;
use crate::{Chart, Grid};
use wald::{Error, Result, Verification};

impl Figures for Verification {
    fn question(&self) -> String {
        format!("What can be proved of the minimax risk of estimating {}?", self.problem)
    }

    fn tables(&self) -> Vec<Grid> {
        // The summary has the ends, rounded outward. A table would round them to the nearest, and so claim too much.
        Vec::new()
    }

    fn charts(&self) -> Result<Vec<Chart>> {
        Err(Error::new("a proof has no picture; `wald minimax --plot` draws the rule and its risk"))
    }

    fn report_charts(&self) -> Result<Vec<Chart>> {
        Ok(Vec::new())
    }

    fn records(&self) -> Grid {
        Grid::new("The proved bracket").numbers("lower", [self.risk.lower]).numbers("upper", [self.risk.upper])
    }
}
