//! The words of the command line.

use clap::{Args, Parser, ValueHint};
use std::path::PathBuf;
use wald::{Interval, Options, number};

/// A page of examples, and for `--help` the language after it.
macro_rules! help {
    ($page:literal) => {
        include_str!(concat!("help/", $page, ".txt"))
    };
    ($page:literal, long) => {
        concat!(help!($page), "\n", help!("language"))
    };
}

/// Finds the best estimator for what you know, applies it to your data, and tells you how wrong it can be
#[derive(Parser)]
#[command(name = "wald", bin_name = "wald", version, after_help = help!("wald", long))]
pub enum Command {
    /// Estimate theta for one observation, a sample, or each row of a table
    #[command(after_help = help!("estimate", long))]
    Estimate(Estimate),
    /// Compare rules by their risk at every theta
    #[command(after_help = help!("risk", long))]
    Risk(Risk),
    /// Find the rule with the best worst case, and a bracket on its risk
    #[command(after_help = help!("minimax", long))]
    Minimax(Minimax),
    /// Combine an unbiased estimate with a more precise one that may be biased
    #[command(after_help = help!("combine"))]
    Combine(Combine),
    /// Print a script that completes wald's commands and options in a shell
    #[command(after_help = "Example:\n  source <(wald completions bash)")]
    Completions { shell: clap_complete::Shell },
}

/// A positional argument that may start with a minus sign, but is not a mistyped option.
fn formula(text: &str) -> Result<String, &'static str> {
    if text.starts_with("--") { Err("there is no such option") } else { Ok(text.into()) }
}

#[derive(Args)]
pub struct Estimate {
    /// OBSERVED ~ MODEL, in numbers or columns, such as 'hits ~ binomial(at_bats)'
    #[arg(allow_hyphen_values = true, value_parser = formula)]
    pub formula: String,
    /// CSV, TSV, Parquet or xlsx, perhaps gzipped; - is standard input
    #[arg(value_hint = ValueHint::FilePath)]
    pub file: Option<PathBuf>,
    /// The prior [default: learn for a table, and otherwise jeffreys]
    #[arg(long, value_name = "P")]
    prior: Option<String>,
    /// Apply this rule instead of a prior's
    #[arg(long, value_name = "R", allow_hyphen_values = true)]
    rule: Vec<String>,
    /// Keep each row's risk under RATIO times that of its raw value
    #[arg(long, value_name = "RATIO", allow_hyphen_values = true, value_parser = number)]
    cap: Option<f64>,
    /// Let a learnt prior's mean depend on these, as in 'A + log(B)'
    #[arg(long, value_name = "TERMS", allow_hyphen_values = true)]
    covariates: Option<String>,
    #[command(flatten)]
    problem: Problem,

    /// All rows are one sample, with one theta
    #[arg(long, help_heading = "The table")]
    pool: bool,
    /// Rows that agree in COLUMN are one sample
    #[arg(long, value_name = "COLUMN", help_heading = "The table")]
    pool_by: Option<String>,
    /// Each row stands for COLUMN units
    #[arg(long, value_name = "COLUMN", help_heading = "The table")]
    freq: Option<String>,
    /// The sheet of a workbook
    #[arg(long, value_name = "NAME", requires = "file", help_heading = "The table")]
    pub sheet: Option<String>,
    /// The decimal mark, . or , where the file leaves it in doubt
    #[arg(long, value_name = "MARK", requires = "file", help_heading = "The table")]
    pub decimal: Option<char>,

    /// The level of the equal-tailed interval [default: 0.95]
    #[arg(long, allow_hyphen_values = true, value_parser = number, help_heading = "Results")]
    level: Option<f64>,
    /// Add p_above, the probability that the target is above V
    #[arg(long, value_name = "V", allow_hyphen_values = true, value_parser = number, help_heading = "Results")]
    above: Option<f64>,
    /// Add p_below, the probability that the target is below V
    #[arg(long, value_name = "V", allow_hyphen_values = true, value_parser = number, help_heading = "Results")]
    below: Option<f64>,
    /// Predict an observation of this many trials, this exposure or this sd
    #[arg(long, value_name = "SIZE", allow_hyphen_values = true, help_heading = "Results")]
    predict: Option<String>,

    /// Save the prior or rule, for use as @FILE
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub save: Option<PathBuf>,
    #[command(flatten)]
    pub outputs: Outputs,
}

#[derive(Args)]
pub struct Risk {
    /// The model, such as 'binomial(20)'
    pub model: String,
    /// A rule to assess; give several to compare them [default: raw]
    #[arg(long, value_name = "R", allow_hyphen_values = true)]
    rule: Vec<String>,
    /// The proper prior that Bayes risks are averaged over
    #[arg(long, value_name = "P")]
    prior: Option<String>,
    /// Where to evaluate the risk [default: round values across the range]
    #[arg(long, value_name = "T1,T2", allow_hyphen_values = true, value_delimiter = ',', value_parser = number)]
    at: Vec<f64>,
    #[command(flatten)]
    problem: Problem,
    #[command(flatten)]
    pub outputs: Outputs,
}

#[derive(Args)]
pub struct Minimax {
    /// The model, such as 'normal(1)'
    pub model: String,
    /// Check whether this rule is minimax
    #[arg(long, value_name = "R", allow_hyphen_values = true)]
    rule: Vec<String>,
    /// Check whether this prior is least favourable
    #[arg(long, value_name = "P")]
    prior: Option<String>,
    /// A sequence of priors written in m, as m grows, such as 'normal(0, m)'
    #[arg(long, value_name = "P")]
    sequence: Option<String>,
    #[command(flatten)]
    problem: Problem,
    /// Save the rule and its prior, for use as @FILE
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub save: Option<PathBuf>,
    #[command(flatten)]
    pub outputs: Outputs,
}

#[derive(Args)]
pub struct Combine {
    /// The unbiased estimate and its standard error
    #[arg(long, value_name = "ESTIMATE,SE", allow_hyphen_values = true, value_parser = pair)]
    pub unbiased: [f64; 2],
    /// The more precise estimate, which may be biased, and its standard error
    #[arg(long, value_name = "ESTIMATE,SE", allow_hyphen_values = true, value_parser = pair)]
    pub precise: [f64; 2],
    /// The covariance of the two estimates
    #[arg(long, value_name = "C", allow_hyphen_values = true, value_parser = number)]
    pub cov: Option<f64>,
    /// Their correlation, instead of --cov
    #[arg(long, value_name = "R", allow_hyphen_values = true, value_parser = number)]
    corr: Option<f64>,
    /// The most that the precise estimate's bias can be, in its own units
    #[arg(long, value_name = "B", allow_hyphen_values = true, value_parser = number)]
    max_bias: Option<f64>,
    /// Keep the risk under RATIO times the unbiased estimate's, whatever the bias
    #[arg(long, value_name = "RATIO", allow_hyphen_values = true, value_parser = number)]
    cap: Option<f64>,
    /// The relative gap to reach [default: 1e-4]
    #[arg(long, value_name = "T", allow_hyphen_values = true, value_parser = number)]
    tol: Option<f64>,
    #[command(flatten)]
    pub outputs: Outputs,
}

fn pair(text: &str) -> wald::Result<[f64; 2]> {
    match text.split(',').collect::<Vec<_>>()[..] {
        [estimate, se] => Ok([number(estimate)?, number(se)?]),
        _ => Err(wald::Error::new("give an estimate and its standard error, as in 2217.2,257.4")),
    }
}

#[derive(Args)]
#[command(next_help_heading = "The problem")]
struct Problem {
    /// What an error costs [default: squared]
    #[arg(long, value_name = "L", allow_hyphen_values = true)]
    loss: Option<String>,
    /// The function of theta to estimate [default: theta]
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    target: Option<String>,
    /// Theta lies here; either end may be left out
    #[arg(long, value_name = "A..B", allow_hyphen_values = true)]
    range: Option<Interval>,
    /// The observed value is the mean of N independent observations
    #[arg(long, allow_hyphen_values = true, value_parser = number)]
    n: Option<f64>,
    /// The relative gap to reach, where a rule or prior is solved for
    #[arg(long, value_name = "T", allow_hyphen_values = true, value_parser = number)]
    tol: Option<f64>,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Outputs {
    /// Write the table as .csv, .tsv, .json, .parquet or .xlsx
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    /// Draw the result as .svg or .png
    #[arg(long, value_name = "FILE")]
    pub plot: Option<PathBuf>,
    /// Write one self-contained HTML page
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
}

impl Problem {
    fn options(&self) -> Options {
        let Self { range, n, tol, .. } = *self;
        let (loss, target) = (self.loss.clone(), self.target.clone());
        Options { loss, target, range, n, tol, scope: crate::scope(), ..Options::default() }
    }
}

impl Estimate {
    pub fn options(&self) -> Options {
        let Self { pool, level, above, below, cap, .. } = *self;
        Options {
            prior: self.prior.clone(),
            rules: self.rule.clone(),
            pool,
            pool_by: self.pool_by.clone(),
            freq: self.freq.clone(),
            covariates: self.covariates.clone(),
            predict: self.predict.clone(),
            level,
            above,
            below,
            cap,
            ..self.problem.options()
        }
    }
}

impl Risk {
    pub fn options(&self) -> Options {
        Options { prior: self.prior.clone(), rules: self.rule.clone(), at: self.at.clone(), ..self.problem.options() }
    }
}

impl Minimax {
    pub fn options(&self) -> Options {
        let (prior, sequence) = (self.prior.clone(), self.sequence.clone());
        Options { prior, sequence, rules: self.rule.clone(), ..self.problem.options() }
    }
}

impl Combine {
    pub fn options(&self) -> Options {
        Options { cap: self.cap, tol: self.tol, ..Options::default() }
    }

    pub fn estimates(&self) -> wald::Estimates {
        let Self { unbiased, precise, cov, corr, max_bias, .. } = *self;
        wald::Estimates { unbiased, precise, cov, corr, max_bias }
    }
}
