//! `wald minimax`.

use super::{Answer, Show};
use crate::{Chart, Grid};
use serde_json::Value;
use wald::{Minimax, Prior, Proof, Result};

impl Show for Minimax {
    fn question(&self) -> String {
        format!("Which rule has the least worst case in estimating {}?", self.problem)
    }

    fn sentences(&self) -> Vec<String> {
        self.summary()
    }

    fn tables(&self) -> Vec<Grid> {
        vec![self.records().shortened()]
    }

    fn charts(&self) -> Result<Vec<Chart>> {
        Ok(Vec::new())
    }
}

impl Answer for Minimax {
    fn records(&self) -> Grid {
        match &self.proof {
            Proof::Prior { prior: Prior::Discrete { support, weights }, .. } => Grid::new("The least favourable prior")
                .numbers("theta", support.iter().copied())
                .numbers("weight", weights.iter().copied()),
            Proof::Prior { prior, bayes_risk } => Grid::new("The least favourable prior")
                .text("prior", [prior.brief()].into_iter())
                .precise("bayes_risk", [*bayes_risk].into_iter(), 10),
            Proof::Sequence { terms, .. } => Grid::new("The sequence of priors")
                .text("prior", terms.iter().map(|term| term.prior.brief()))
                .precise("bayes_risk", terms.iter().map(|term| term.bayes_risk), 10),
        }
    }

    fn json(&self) -> Value {
        self.to_json()
    }

    fn reached_tolerance(&self) -> bool {
        self.converged()
    }

    fn to_save(&self) -> Result<Value> {
        Minimax::to_save(self)
    }
}
