//! The words of the command line.

use clap::{Args, Parser, ValueHint};
use std::path::PathBuf;
use wald::number;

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
    /// Choose among the arms of a test: each one's chance of being best, and the cost of shipping it
    #[command(after_help = help!("choose", long))]
    Choose(Estimate),
    /// Compare rules by their risk at every theta
    #[command(after_help = help!("risk", long))]
    Risk(Risk),
    /// Find the rule with the best worst case, and a bracket on its risk
    #[command(after_help = help!("minimax", long))]
    Minimax(Minimax),
    /// Find how large a test should be
    #[command(after_help = help!("design", long))]
    Design(Risk),
    /// Prove the bracket of a saved minimax rule in interval arithmetic
    #[command(after_help = help!("verify"))]
    Verify(Verify),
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
    /// CSV, TSV, Parquet or xlsx, perhaps gzipped or zipped; - is standard input
    #[arg(value_hint = ValueHint::FilePath)]
    pub file: Option<PathBuf>,
    /// The sheet of a workbook
    #[arg(long, value_name = "NAME", requires = "file", help_heading = "The table")]
    pub sheet: Option<String>,
    /// The decimal mark, . or , where the file leaves it in doubt
    #[arg(long, value_name = "MARK", requires = "file", help_heading = "The table")]
    pub decimal: Option<char>,
    /// Another spelling of a missing value; may be repeated
    #[arg(long, value_name = "WORD", requires = "file", allow_hyphen_values = true, help_heading = "The table")]
    pub missing: Vec<String>,
    /// The encoding of text that is not in UTF-8, such as windows-1252
    #[arg(long, value_name = "NAME", requires = "file", help_heading = "The table")]
    pub encoding: Option<String>,

    /// The start of the new columns' names
    #[arg(long, value_name = "TEXT", help_heading = "Output")]
    pub prefix: Option<String>,
    /// Another picture than the one that the call would choose
    #[arg(long, value_name = "NAME", value_parser = wald_view::VIEWS, help_heading = "Output")]
    pub view: Option<String>,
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
    #[command(flatten)]
    pub outputs: Outputs,
}

#[derive(Args)]
pub struct Minimax {
    /// The model, such as 'normal(1)'
    pub model: String,
    /// Save the rule and its prior, for use as @FILE
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub save: Option<PathBuf>,
    #[command(flatten)]
    pub outputs: Outputs,
}

#[derive(Args)]
pub struct Verify {
    /// A rule that `wald minimax --save` wrote
    #[arg(value_hint = ValueHint::FilePath)]
    pub file: String,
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
    /// The title of the picture or the page
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub title: Option<String>,
}

impl Combine {
    pub fn estimates(&self) -> wald::Estimates {
        let Self { unbiased, precise, cov, corr, max_bias, .. } = *self;
        wald::Estimates { unbiased, precise, cov, corr, max_bias }
    }
}
