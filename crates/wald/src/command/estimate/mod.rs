//! `wald estimate`: plan from the formula, fit on the rows, and apply to the rows.

mod bayes;
mod beyond;
mod cap;
mod covariates;
mod explain;
mod fit;
mod learning;
mod observations;
mod predict;
mod problems;
mod rows;
mod rules;
mod summary;
mod vector;

pub use fit::Fit;
pub use rows::{Detail, Rows, Tally};

use super::{Column, Frame, Need, Options, Role};
use crate::learn::Method;
use crate::spec::{ColumnExpr, Formula, Likelihood, PriorSpec, RuleSpec, Syntax};
use crate::{Cost, Prior, Result, SharedFamily};
use std::sync::Arc;

/// A checked call, which knows the columns that it needs before any row is read.
#[derive(Clone)]
pub struct Estimate {
    text: String,
    options: Options,
    formula: Formula,
    needs: Vec<Need>,
    frequency: Option<ColumnExpr>,
    /// The size of the observation that `--predict` asks about.
    future: Option<ColumnExpr>,
    /// The place of `--pool-by` among the needs.
    group: Option<usize>,
    covariates: covariates::Covariates,
    /// The number of observations behind each value.
    n: f64,
    task: Task,
}

#[derive(Clone)]
enum Task {
    One { family: SharedFamily, cost: Arc<Cost>, rule: Box<RuleSpec> },
    Vector(vector::Vector),
}

/// Estimates for a table given as named columns of numbers, or for a formula that names no column.
///
/// ```
/// let options = wald::Options { prior: Some("beta(2, 3)".into()), ..Default::default() };
/// let table = [("hits", &[7.0, 1.0][..]), ("at_bats", &[20.0, 5.0][..])];
/// let (_, rows) = wald::estimate("hits ~ binomial(at_bats)", &table, &options)?;
/// assert_eq!(rows.column("estimate"), Some(vec![0.36, 0.3]));
/// # Ok::<(), wald::Error>(())
/// ```
pub fn estimate(formula: &str, table: &[(&str, &[f64])], options: &Options) -> Result<(Fit, Rows)> {
    let plan = Estimate::new(formula, options)?;
    let find = |need: &Need| match table.iter().find(|(name, _)| *name == need.name) {
        Some((_, values)) => Ok(Column::Numbers(values)),
        None => {
            let advice = crate::words::suggestion(&need.name, &table.iter().map(|column| column.0).collect::<Vec<_>>());
            refuse!("there is no column `{}`. {advice}", need.name)
        }
    };
    let rows = table.first().filter(|_| !plan.needs.is_empty()).map_or(1, |column| column.1.len());
    let frame = Frame { rows, columns: plan.needs.iter().map(find).collect::<Result<_>>()? };
    plan.fit_and_apply(&frame, Detail::Full)
}

impl Estimate {
    /// Parses the formula and the options, and checks that they fit together.
    pub fn new(text: &str, options: &Options) -> Result<Self> {
        check_options(options)?;
        let (scope, mut names) = (&options.scope, Vec::new());
        let formula = scope.formula(text, &mut names)?;
        let tabular = !names.is_empty();
        let by_rows = options.pool || options.pool_by.is_some() || options.freq.is_some();
        require!(
            tabular || !by_rows,
            "--pool, --pool-by and --freq need a table, and the formula names no column; use --n for a sample's mean"
        );
        // An option that names one column takes it as it stands, with or without backticks.
        let bare = |name: &String| name.trim_matches('`').to_string();
        let quoted = options.freq.as_ref().map(|name| format!("`{}`", bare(name)));
        let frequency = quoted.map(|name| scope.column_expr(&Syntax::parse(&name)?, &mut names)).transpose()?;
        let future =
            options.predict.as_ref().map(|size| scope.column_expr(&Syntax::parse(size)?, &mut names)).transpose()?;
        let mut needs = needs_of(names, &formula, frequency.as_ref(), options);
        let group = options.pool_by.as_ref().map(|name| {
            needs.push(Need { name: bare(name), role: Role::Label });
            needs.len() - 1
        });
        let mut n = options.n.unwrap_or(1.0);
        let task = match &formula.likelihood {
            Likelihood::One { family, .. } => {
                let rule = choose_rule(options, family, tabular && !options.pool)?;
                let saved = if let RuleSpec::Saved(saved) = &rule { Some(&**saved) } else { None };
                n = saved
                    .filter(|_| !options.pool && group.is_none())
                    .map_or(n, |saved| saved.estimator.problem.model.n);
                crate::Model::new(family.clone(), 1.0)?.repeated(n)?;
                Task::One { family: family.clone(), cost: options.cost(family, saved)?, rule: Box::new(rule) }
            }
            _ => Task::Vector(vector::Vector::new(&formula, options, tabular && !options.pool)?),
        };
        let rule = if let Task::One { rule, .. } = &task { Some(&**rule) } else { None };
        let covariates = covariates::Covariates::new(options, rule, &mut needs)?;
        Ok(Self {
            text: text.into(),
            options: options.clone(),
            formula,
            needs,
            frequency,
            future,
            group,
            covariates,
            n,
            task,
        })
    }

    /// The columns that a [`Frame`] must hold, in order. There are none if the formula is all numbers.
    pub fn needs(&self) -> &[Need] {
        &self.needs
    }

    /// Whether a row may stand for several units.
    pub fn has_frequencies(&self) -> bool {
        self.frequency.is_some()
    }

    /// Whether rows are pooled into samples.
    pub fn pools(&self) -> bool {
        self.options.pool || self.group.is_some()
    }

    /// Whether [`Self::fit`] must see every row. If not, it ignores its frame, and rows may be applied in batches.
    pub fn learns(&self) -> bool {
        match &self.task {
            Task::One { rule, .. } => {
                matches!(**rule, RuleSpec::Bayes(PriorSpec::Learn(_)) | RuleSpec::Capped(PriorSpec::Learn(_), _))
            }
            Task::Vector(vector) => vector.learns(),
        }
    }
}

fn check_options(options: &Options) -> Result<()> {
    let taken = "prior rule loss target range n pool pool-by freq level above below cap tol predict covariates";
    options.check(crate::Command::Estimate)?;
    options.only("`estimate`", &taken.split(' ').collect::<Vec<_>>())?;
    require!(!(options.pool && options.pool_by.is_some()), "give --pool or --pool-by, not both");
    require!(options.rules.len() <= 1, "`estimate` applies one --rule; `risk` compares several");
    require!(
        options.rules.is_empty() || options.prior.is_none(),
        "--prior P is short for --rule 'bayes(P)', so give only one of them"
    );
    Ok(())
}

/// The named columns, of which those that stand alone for a count must be whole numbers.
fn needs_of(names: Vec<String>, formula: &Formula, frequency: Option<&ColumnExpr>, options: &Options) -> Vec<Need> {
    let mut counts: Vec<&ColumnExpr> = frequency.into_iter().collect();
    match &formula.likelihood {
        Likelihood::One { family, argument } if family.outcomes(1.0).are_counts() => {
            counts.extend(formula.observed.iter().filter(|_| options.n.is_none()));
            counts.extend(family.size(0.5).is_err().then_some(argument));
        }
        Likelihood::Multinomial => counts.extend(&formula.observed),
        _ => {}
    }
    let role = |i: usize| if counts.iter().any(|count| count.expr.is_variable(i)) { Role::Count } else { Role::Number };
    names.into_iter().enumerate().map(|(i, name)| Need { name, role: role(i) }).collect()
}

/// The rule that the options name. A table of many units learns its prior, and anything else takes Jeffreys's.
fn choose_rule(options: &Options, family: &SharedFamily, many_units: bool) -> Result<RuleSpec> {
    let rule = match (options.rules.first(), &options.prior) {
        (Some(rule), _) => options.scope.rule(rule, &**family)?,
        (_, Some(prior)) => RuleSpec::Bayes(options.scope.prior_spec(&Syntax::parse(prior)?)?),
        _ if many_units => RuleSpec::Bayes(PriorSpec::Learn(Method::Default)),
        _ => RuleSpec::Bayes(PriorSpec::Given(Prior::Jeffreys)),
    };
    // A prior that was saved under a cap keeps it, unless another is given.
    let saved_cap = match (&rule, &options.prior) {
        (RuleSpec::Bayes(PriorSpec::Saved(_, saved)), Some(_)) => saved.json["cap"].as_f64(),
        _ => None,
    };
    let rule = match (rule, options.cap.or(saved_cap)) {
        (RuleSpec::Bayes(prior), Some(ratio)) => RuleSpec::Capped(prior, ratio),
        (_, Some(_)) => refuse!("--cap limits the risk of a prior's rule; give it with --prior, not with this --rule"),
        (rule, None) => rule,
    };
    let solves = match &rule {
        RuleSpec::Bayes(prior) | RuleSpec::Capped(prior, _) => matches!(prior, PriorSpec::Learn(Method::Npmle)),
        rule => matches!(rule, RuleSpec::Minimax),
    };
    require!(options.tol.is_none() || solves, "--tol applies to `--rule minimax` and to `learn(npmle)`; leave it out");
    match &rule {
        RuleSpec::Bayes(prior) | RuleSpec::Capped(prior, _) => {
            let learnable = many_units || !matches!(prior, PriorSpec::Learn(_));
            require!(
                learnable,
                "a prior is learnt from a table of many units; for one observation or sample give a --prior, such as jeffreys"
            );
        }
        _ => {
            let taken = ["rule", "loss", "target", "range", "n", "pool", "pool-by", "freq", "tol"];
            options.only("a rule without a prior, which has no posterior", &taken)?;
        }
    }
    Ok(rule)
}
