//! The words of the command line.

use clap::{Parser, Subcommand};
use std::path::PathBuf;
use std::sync::Arc;
use wald::{Interval, Options, Scope, number};

#[derive(Parser)]
#[command(name = "wald", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[arg(long, global = true)]
    prior: Option<String>,
    #[arg(long, global = true, allow_hyphen_values = true)]
    rule: Vec<String>,
    #[arg(long, global = true, allow_hyphen_values = true)]
    loss: Option<String>,
    #[arg(long, global = true, allow_hyphen_values = true)]
    target: Option<String>,
    #[arg(long, global = true, allow_hyphen_values = true)]
    range: Option<Interval>,
    #[arg(long, global = true, value_parser = number)]
    n: Option<f64>,
    #[arg(long, global = true)]
    pool: bool,
    #[arg(long, global = true)]
    pool_by: Option<String>,
    #[arg(long, global = true)]
    freq: Option<String>,
    #[arg(long, global = true)]
    covariates: Option<String>,
    #[arg(long, global = true)]
    predict: Option<String>,
    #[arg(long, global = true, value_parser = number)]
    level: Option<f64>,
    #[arg(long, global = true, allow_hyphen_values = true, value_parser = number)]
    above: Option<f64>,
    #[arg(long, global = true, allow_hyphen_values = true, value_parser = number)]
    below: Option<f64>,
    #[arg(long, global = true, value_parser = number)]
    cap: Option<f64>,
    #[arg(long, global = true, allow_hyphen_values = true, value_delimiter = ',', value_parser = number)]
    at: Vec<f64>,
    #[arg(long, global = true)]
    sequence: Option<String>,
    #[arg(long, global = true, value_parser = number)]
    tol: Option<f64>,
    #[arg(long, global = true)]
    pub save: Option<PathBuf>,
    #[arg(short, long, global = true)]
    pub output: Option<PathBuf>,
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    Estimate {
        #[arg(allow_hyphen_values = true)]
        formula: String,
        file: Option<PathBuf>,
    },
    Risk {
        model: String,
    },
}

impl Arguments {
    pub fn options(&self) -> Options {
        let open = |name: &str| {
            std::fs::read_to_string(name).map_err(|error| wald::Error::new(format!("{name} cannot be read: {error}")))
        };
        Options {
            prior: self.prior.clone(),
            rules: self.rule.clone(),
            loss: self.loss.clone(),
            target: self.target.clone(),
            range: self.range,
            n: self.n,
            pool: self.pool,
            pool_by: self.pool_by.clone(),
            freq: self.freq.clone(),
            covariates: self.covariates.clone(),
            predict: self.predict.clone(),
            level: self.level,
            above: self.above,
            below: self.below,
            cap: self.cap,
            at: self.at.clone(),
            sequence: self.sequence.clone(),
            tol: self.tol,
            scope: Scope { open: Some(Arc::new(open)), ..Scope::default() },
            ..Options::default()
        }
    }
}
