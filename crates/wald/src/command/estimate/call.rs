//! A formula with its options, and the columns that they name.

use super::observations::{Observations, Reading};
use super::per_row::PerRow;
use crate::command::{Frame, Need, Role};
use crate::incomplete::VariancePrior;
use crate::spec::{ColumnExpr, Formula, ModelSpec, Saved, Syntax};
use crate::words::column_name;
use crate::{Command, Options, Result, Tails};
use std::sync::{Arc, OnceLock};

/// What every method starts from. Planning adds to its needs.
#[derive(Clone)]
pub(super) struct Call {
    pub command: Command,
    /// The formula, as it was typed.
    pub text: String,
    pub options: Options,
    pub formula: Formula,
    pub needs: Vec<Need>,
    pub frequency: Option<ColumnExpr>,
    /// The size of the observation that `--predict` asks about.
    pub future: Option<ColumnExpr>,
    /// The places of the columns of `--pool-by` among the needs.
    pub pooled_by: Vec<usize>,
    /// The number of observations behind each value.
    pub n: f64,
    /// The text of a `--target` that uses columns, which the method does not see.
    pub target_of_row: Option<String>,
    /// That target, and any thresholds that use columns.
    pub per_row: Option<Arc<PerRow>>,
    /// How the rows become observations.
    pub reading: Reading,
    /// Whether the formula names a column.
    pub tabular: bool,
}

/// The names in a list, which is split at the commas outside backticks.
fn listed(names: &str) -> impl Iterator<Item = &str> {
    let mut quoted = false;
    names.split(move |c| {
        quoted ^= c == '`';
        c == ',' && !quoted
    })
}

impl Call {
    pub fn new(command: Command, text: &str, options: &Options) -> Result<Self> {
        check_options(command, options)?;
        let mut names = Vec::new();
        let formula = options.scope.formula(text, &mut names)?;
        let tabular = !names.is_empty();
        if let Some(option) = options.given().find(|option| !tabular && Options::OF_TABLES.contains(&option.name)) {
            let remedy = if option.name.starts_with("pool") { "; use --n for a sample's mean" } else { "" };
            refuse!("--{} needs a table, and the formula names no column{remedy}", option.name);
        }
        let mut call = Self {
            command,
            text: text.into(),
            options: options.clone(),
            needs: names.into_iter().map(|name| Need { name, role: Role::Number }).collect(),
            formula,
            frequency: None,
            future: None,
            pooled_by: Vec::new(),
            n: options.n.unwrap_or(1.0),
            target_of_row: None,
            per_row: None,
            reading: Reading::Plain,
            tabular,
        };
        call.frequency = options.freq.as_deref().map(|name| call.column(name)).transpose()?;
        call.future = options.predict.as_deref().map(|size| call.expression(&Syntax::parse(size)?)).transpose()?;
        call.mark_counts(&call.formula.clone());
        call.pooled_by = options.pool_by.iter().flat_map(|names| listed(names)).map(|name| call.labels(name)).collect();
        // An arm is a sample within its test, and is a control or not as a whole.
        if command == Command::Choose && !call.pooled_by.is_empty() {
            let control = options.control.as_deref().and_then(|control| Some(control.split_once('=')?.0));
            let keys: Vec<usize> =
                options.group.as_deref().into_iter().chain(control).map(|name| call.labels(name)).collect();
            let new: Vec<usize> = keys.into_iter().filter(|key| !call.pooled_by.contains(key)).collect();
            call.pooled_by.splice(0..0, new);
        }
        Ok(call)
    }

    /// The columns that stand alone for a count are read as counts.
    pub fn mark_counts(&mut self, formula: &Formula) {
        let mut counts: Vec<&ColumnExpr> = self.frequency.iter().collect();
        match &formula.likelihood {
            ModelSpec::One { family, argument } if family.outcomes(1.0).are_counts() => {
                counts.extend(formula.observed.iter().filter(|_| self.options.n.is_none()));
                counts.extend(family.size(0.5).is_err().then_some(argument));
            }
            ModelSpec::Multinomial => counts.extend(&formula.observed),
            _ => {}
        }
        for (place, need) in self.needs.iter_mut().enumerate() {
            if counts.iter().any(|count| count.expr.is_variable(place)) {
                need.role = Role::Count;
            }
        }
    }

    /// The place among the needs of a column in this role, which is added if it is not there. A term takes a column in
    /// any role.
    pub fn need(&mut self, name: &str, role: Role) -> usize {
        let name = column_name(name);
        let known = self.needs.iter().position(|need| need.name == name && (role == Role::Term || need.role == role));
        known.unwrap_or_else(|| {
            self.needs.push(Need { name: name.into(), role });
            self.needs.len() - 1
        })
    }

    /// The place of a column whose values name groups.
    pub fn labels(&mut self, name: &str) -> usize {
        self.need(name, Role::Label)
    }

    /// What `read` makes of some text, where the columns that it lists by name become needs.
    pub fn with_columns<T>(&mut self, read: impl FnOnce(&crate::Scope, &mut Vec<String>) -> Result<T>) -> Result<T> {
        // A column that is read as text is read again for its numbers.
        let name = |need: &Need| if need.role == Role::Label { String::new() } else { need.name.clone() };
        let mut names: Vec<String> = self.needs.iter().map(name).collect();
        let value = read(&self.options.scope, &mut names)?;
        self.needs.extend(names.split_off(self.needs.len()).into_iter().map(|name| Need { name, role: Role::Number }));
        Ok(value)
    }

    /// Arithmetic on columns.
    pub fn expression(&mut self, syntax: &Syntax) -> Result<ColumnExpr> {
        self.with_columns(|scope, names| scope.column_expr(syntax, names))
    }

    /// One column of numbers, by its name as it stands.
    pub fn column(&mut self, name: &str) -> Result<ColumnExpr> {
        self.expression(&Syntax::parse(&format!("`{}`", column_name(name)))?)
    }

    /// Refuses the options that are neither a method's `own` nor those that work on any posteriors.
    pub fn only(&self, method: &str, own: &[&str]) -> Result<()> {
        // Under `choose`, the groups are the tests, whatever the prior.
        let tests = if self.command == Command::Choose { &["group"][..] } else { &[] };
        self.options.only(method, &[Options::OF_ANY_FIT, own, tests].concat())
    }

    /// Whether rows are pooled into samples.
    pub fn pools(&self) -> bool {
        self.options.pool || !self.pooled_by.is_empty()
    }

    /// Whether there are many units, from which a prior could be learnt.
    pub fn has_many_units(&self) -> bool {
        self.tabular && !self.options.pool
    }

    /// Whether the prior is learnt unless one is given. The arms of one test are too few to learn from.
    pub fn learns_by_default(&self) -> bool {
        self.has_many_units() && (self.command != Command::Choose || self.options.group.is_some())
    }

    /// The text of the prior, from `--prior P` or `--rule 'bayes(P)'`, for a method that applies no other rule.
    pub fn prior_text(&self) -> Result<Option<&str>> {
        let Some(rule) = self.options.rules.first() else { return Ok(self.options.prior.as_deref()) };
        match rule.trim().strip_prefix("bayes(").and_then(|rest| rest.strip_suffix(')')) {
            Some(prior) => Ok(Some(prior)),
            None => refuse!("the rule `{rule}` needs a model with one parameter; give this one a --prior"),
        }
    }

    /// The saved file that the prior is, if it is one.
    pub fn saved_prior(&self) -> Result<Option<Saved>> {
        self.prior_text().unwrap_or_default().map_or(Ok(None), |text| self.options.scope.saved(text))
    }

    /// Whether the prior was left to the default.
    pub fn has_default_prior(&self) -> bool {
        self.options.prior.is_none() && self.options.rules.is_empty()
    }

    /// The thresholds of `--above` and `--below`, as text.
    pub fn thresholds(&self) -> [Option<String>; 2] {
        let Options { above, above_each, below, below_each, .. } = &self.options;
        [(above, above_each), (below, below_each)].map(|(all, each)| all.map(crate::words::exact).or(each.clone()))
    }

    /// The level of the intervals.
    pub fn level(&self) -> f64 {
        self.options.level.unwrap_or(0.95)
    }

    /// The probability below an interval's lower end.
    pub fn tail(&self) -> Tails {
        Tails::below(0.5 * (1.0 - self.level()))
    }
}

fn check_options(command: Command, options: &Options) -> Result<()> {
    options.check(command)?;
    require!(!(options.pool && options.pool_by.is_some()), "give --pool or --pool-by, not both");
    require!(options.rules.len() <= 1, "`estimate` applies one --rule; `risk` compares several");
    require!(
        options.rules.is_empty() || options.prior.is_none(),
        "--prior P is short for --rule 'bayes(P)', so give only one of them"
    );
    Ok(())
}

/// A call with the rows that it is to work on.
pub(super) struct Input<'a> {
    pub call: &'a Call,
    pub frame: &'a Frame<'a>,
    /// How the rows' variances differ, once a fit has set that or the rows have shown it.
    pub variances: OnceLock<VariancePrior>,
    observations: OnceLock<Observations<'a>>,
}

impl<'a> Input<'a> {
    /// Checks that the frame holds what the call needs.
    pub fn new(call: &'a Call, frame: &'a Frame<'a>) -> Result<Self> {
        if let Some(need) = call.needs.get(frame.columns.len()) {
            refuse!("the formula needs the column `{}`; give a table", need.name);
        }
        for (need, column) in call.needs.iter().zip(&frame.columns) {
            require!(column.rows() == frame.rows, "the column `{}` differs in length from the others", need.name);
        }
        Ok(Self { call, frame, variances: OnceLock::new(), observations: OnceLock::new() })
    }

    /// The observations of a one-parameter model, read afresh.
    pub fn read_observations(&self) -> Result<Observations<'a>> {
        let ModelSpec::One { family, argument } = &self.call.formula.likelihood else {
            refuse!("this needs a model with one parameter")
        };
        self.call.observations(&**family, argument, self.frame, &self.variances)
    }

    /// The same, read only once for a fit and its results.
    pub fn observations(&self) -> Result<&Observations<'a>> {
        if let Some(known) = self.observations.get() {
            return Ok(known);
        }
        let read = self.read_observations()?;
        Ok(self.observations.get_or_init(|| read))
    }
}
