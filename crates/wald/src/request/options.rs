//! Every option, declared once.

use super::Command;
use super::setting::{Description, Setting, options};
use crate::words::suggestion;
use crate::{Interval, Result};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

options! {
    "What is known" {
        prior: Option<String> = "prior" "P",
            Estimate => "The prior [default: learn for a table, and otherwise jeffreys]",
            Choose => "The prior [default: learn for many tests, and jeffreys for one]",
            Risk => "The proper prior that Bayes risks are averaged over",
            Minimax => "Check whether this prior is least favourable",
            Design => "The prior that each arm's theta is drawn from";
        rules: Vec<String> = "rule" "R",
            Estimate => "Apply this rule instead of a prior's",
            Risk => "A rule to assess; give several to compare them [default: raw]",
            Minimax => "Check whether this rule is minimax";
        sequence: Option<String> = "sequence" "P",
            Minimax => "A sequence of priors written in m, as m grows, such as 'normal(0, m)'";
        cap: Option<f64> = "cap" "RATIO",
            Estimate => "Keep each row's risk under RATIO times that of its raw value",
            Combine => "Keep the risk under RATIO times the unbiased estimate's, whatever the bias";
        covariates: Option<String> = "covariates" "TERMS",
            Estimate | Choose => "Let a learnt prior's mean depend on these, as in 'A + log(B)'; 1 is one prior for all";
        group: Option<String> = "group" "COLUMN",
            Estimate => "Rows that agree in COLUMN share a level of their own",
            Choose => "Rows that agree in COLUMN are the arms of one test";
        by: Option<String> = "by" "COLUMN",
            Estimate | Choose => "Learn a separate prior for each value of COLUMN";
        null: Option<f64> = "null" "V",
            Estimate | Choose => "Theta may be exactly V; adds lfdr and lfsr";
        corr: Option<String> = "corr" "R",
            Estimate | Choose => "The correlation of several metrics' errors: a number, a column or @matrix.csv";
    }
    "The problem" {
        loss: Option<String> = "loss" "L",
            Estimate | Choose | Risk | Minimax | Design => "What an error costs [default: squared]";
        actions: Vec<String> = "action" "NAME=LOSS",
            Estimate | Risk | Minimax => "An action and its loss in theta; give two or more in place of a loss";
        states: Vec<f64> = "states" "A,B",
            Estimate | Risk | Minimax => "Theta takes only these values";
        target: Option<String> = "target" "EXPR",
            Estimate | Choose | Risk | Minimax | Design => "The function of theta to estimate [default: theta]";
        range: Option<Interval> = "range" "A..B",
            Estimate | Choose | Risk | Minimax | Design => "Theta lies here; either end may be left out";
        n: Option<f64> = "n" "N",
            Estimate | Choose | Risk | Minimax => "The observed value is the mean of N independent observations",
            Design => "Give the worst regret with N units in each arm";
        dim: Option<f64> = "dim" "P",
            Risk | Minimax => "There are P normal means, and x and theta are lengths";
        tol: Option<f64> = "tol" "T",
            Estimate | Choose | Risk | Minimax => "The relative gap to reach, where a rule or prior is solved for",
            Combine => "The relative gap to reach [default: 1e-4]",
            Verify => "The relative gap to prove [default: 1e-8]";
    }
    "The test" {
        arms: Option<f64> = "arms" "K",
            Design => "The number of arms [default: 2]";
        regret: Option<f64> = "regret" "R",
            Design => "Find the least size of each arm whose worst regret is at most R";
        population: Option<f64> = "population" "M",
            Design => "Find the size of each arm that earns most over M units in all";
        risk: Option<f64> = "risk" "R",
            Design => "Find the least sample whose minimax or Bayes risk is at most R";
        control: Option<String> = "control" "COLUMN=VALUE",
            Choose => "The arm that the others are compared with";
    }
    "The table" {
        pool: bool = "pool" "",
            Estimate => "All rows are one sample, with one theta";
        pool_by: Option<String> = "pool-by" "COLUMNS",
            Estimate | Choose => "Rows that agree in these columns, as in a,b, are one sample";
        weights: Option<String> = "weights" "COLUMN",
            Estimate | Choose => "A pooled row's variance is inversely as its weight";
        freq: Option<String> = "freq" "COLUMN",
            Estimate | Choose => "Each row stands for COLUMN units";
        censored: Vec<String> = "censored" "WORD=A..B",
            Estimate | Choose => "A cell with this word is a count from A to B";
        truncated: Option<Interval> = "truncated" "A..B",
            Estimate | Choose => "A row is in the table only if its observed value is in this range";
        filter: Option<String> = "where" "TEST",
            Estimate | Choose => "Use only the rows that pass, such as 'year == 2024'";
        label: Option<String> = "label" "COLUMN",
            Estimate | Choose => "The column that names units in pictures and messages";
    }
    "Results" {
        level: Option<f64> = "level" "L",
            Estimate | Choose => "The level of the equal-tailed interval [default: 0.95]";
        above: Option<f64> = "above" "V",
            Estimate | Choose => "Add p_above, the probability that the target is above V, which may use columns";
        above_each: Option<String> = "above" "V",
            Estimate | Choose => "The same, for a threshold that uses columns";
        below: Option<f64> = "below" "V",
            Estimate | Choose => "Add p_below, the probability that the target is below V, which may use columns";
        below_each: Option<String> = "below" "V",
            Estimate | Choose => "The same, for a threshold that uses columns";
        rank: bool = "rank" "",
            Estimate | Choose => "Add each unit's expected rank, with its interval";
        top: Option<f64> = "top" "K",
            Estimate | Choose => "Add p_top, the probability of being among the best K units, or that share";
        lowest: bool = "lowest" "",
            Estimate | Choose => "The lowest theta is the best";
        fdr: Option<f64> = "fdr" "Q",
            Estimate | Choose => "Select rows at this false discovery rate";
        predict: Option<String> = "predict" "SIZE",
            Estimate | Choose => "Predict an observation of this many trials, this exposure or this sd";
        holdout: Option<String> = "holdout" "FORMULA",
            Estimate | Choose => "Score the estimates against later data in the same rows";
        at: Vec<f64> = "at" "T1,T2",
            Risk => "Where to evaluate the risk [default: round values across the range]";
    }
}

impl Options {
    /// The options that work on any table's posteriors, whatever the fit. Each kind of fit lists its own.
    pub(crate) const OF_ANY_FIT: &[&str] = &[
        "prior", "rule", "loss", "target", "level", "above", "below", "where", "by", "label", "null", "rank", "top",
        "lowest", "fdr", "control", "action", "states", "holdout", "pool", "pool-by",
    ];
    /// Those that mean nothing without a table.
    pub(crate) const OF_TABLES: &[&str] =
        &["pool", "pool-by", "freq", "weights", "group", "by", "where", "holdout", "rank", "top"];

    /// Sets the option of this name, in which `_` may stand for `-`. Any value may be text, and `null` sets nothing.
    ///
    /// ```
    /// let mut options = wald::Options::default();
    /// options.set("range", &"0..1/4".into())?;
    /// assert_eq!(options.range, Some(wald::Interval::new(0.0, 0.25)));
    /// # Ok::<(), wald::Error>(())
    /// ```
    pub fn set(&mut self, name: &str, value: &Value) -> Result<()> {
        let name = name.replace('_', "-");
        match if value.is_null() { Some(Ok(())) } else { self.read(&name, value) } {
            Some(read) => read.map_err(|error| error.within(format_args!("--{name}"))),
            None => {
                let mut names: Vec<&str> = Self::ALL.iter().map(|option| option.name).collect();
                names.dedup();
                refuse!("there is no option `{name}`. {}", suggestion(&name, &names))
            }
        }
    }

    /// Refuses an option that the command does not take, or whose value no command could use.
    pub(crate) fn check(&self, command: Command) -> Result<()> {
        if let Some(option) = self.given().find(|option| option.help(command).is_none()) {
            refuse!("--{} does not apply to `{}`; leave it out", option.name, command.name());
        }
        let shares = [("tol", self.tol, "1e-6"), ("level", self.level, "0.95"), ("fdr", self.fdr, "0.05")];
        for (name, value, example) in shares {
            let inside = value.is_none_or(|value| value > 0.0 && value < 1.0);
            require!(inside, "--{name} must lie between 0 and 1, as in {example}");
        }
        for (name, value) in [("above", self.above), ("below", self.below), ("null", self.null)] {
            require!(value.is_none_or(f64::is_finite), "--{name} needs a finite number");
        }
        self.range.map_or(Ok(()), |range| range.checked().map(drop))
    }

    /// Refuses an option that is set but is not among those that a kind of call takes.
    pub(crate) fn only(&self, call: &str, taken: &[&str]) -> Result<()> {
        match self.given().find(|option| !taken.contains(&option.name)) {
            Some(option) => refuse!("--{} does not apply to {call}; leave it out", option.name),
            None => Ok(()),
        }
    }
}

impl<'de> Deserialize<'de> for Options {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let mut options = Self::default();
        for (name, value) in Map::deserialize(deserializer)? {
            options.set(&name, &value).map_err(serde::de::Error::custom)?;
        }
        Ok(options)
    }
}
