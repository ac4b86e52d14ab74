//! `wald design`: how large a test or a sample should be.

mod summary;

use super::problem::given;
use crate::design::{Plan, Regret, Rollout, Sample, SampleRisk, Trial, UsualSize};
use crate::json::{number, range_json};
use crate::spec::{Saved, Syntax};
use crate::{Belief, Command, Interval, Model, Options, Prior, Problem, Result, ToJson};
use serde_json::{Value, json};

/// The sizes at which a criterion is drawn. A minimax risk, which may take a second, gets the fewer.
const CURVE_POINTS: usize = 40;
const MINIMAX_POINTS: usize = 10;

/// The result of [`design`].
#[derive(Clone)]
pub enum Design {
    /// A test, judged by its worst regret.
    Regret {
        /// The units, the arms and the range.
        trial: Trial,
        /// The regret that was asked for, unless the size was given.
        goal: Option<f64>,
        /// The size, with its worst case.
        found: Regret,
        /// What the usual 5% significance test needs for that regret, if there are two arms.
        usual: Option<UsualSize>,
    },
    /// A test, judged by what it earns.
    Profit {
        /// The units, the arms and the population.
        rollout: Rollout,
        /// The prior, as it was typed.
        prior: String,
        /// Whether the size was searched for, and not given.
        is_best: bool,
        /// The size, with its gain.
        found: Plan,
    },
    /// A sample, judged by the risk of its estimate.
    Risk {
        /// The problem, and any prior.
        sample: Sample,
        /// The risk that was asked for.
        goal: f64,
        /// The size, with its risk.
        found: SampleRisk,
    },
}

/// The size of a test or a sample of this model's units, by `options.regret`, `options.population` or `options.risk`,
/// or else the worst regret with `options.n` in each arm.
///
/// ```
/// let options = wald::Options { regret: Some(0.01), ..Default::default() };
/// assert_eq!(wald::design("bernoulli", &options)?.n(), 145.0);
/// # Ok::<(), wald::Error>(())
/// ```
pub fn design(model: &str, options: &Options) -> Result<Design> {
    options.check(Command::Design)?;
    require!(options.n.is_none_or(|n| n >= 1.0), "--n must be a whole number from 1 up");
    match (options.population, options.risk, options.regret) {
        (Some(population), None, None) => by_profit(options.scope.model(model)?, population, options),
        (None, Some(goal), None) => by_risk(model, goal, options),
        (None, None, goal) if goal.is_some() != options.n.is_some() && options.prior.is_none() => {
            by_regret(options.scope.model(model)?, options)
        }
        _ => refuse!(
            "`design` answers one question: give --regret R for the size of each arm, --n N for the regret of a size, \
             --prior P with --population M for the size that earns most, or --risk R for the size of a sample"
        ),
    }
}

fn by_regret(unit: Model, options: &Options) -> Result<Design> {
    options.only("a test's regret", &["n", "regret", "arms", "range"])?;
    let trial = Trial::new(unit, options.arms.unwrap_or(2.0), options.range.unwrap_or(Interval::LINE))?;
    let (trial, goal) = (Trial { monitor: options.monitor.clone(), ..trial }, options.regret);
    let found = goal.map_or_else(|| trial.regret(options.n.unwrap_or(1.0)), |goal| trial.size_for(goal))?;
    let usual = trial.usual_size(goal.unwrap_or(found.regret))?;
    Ok(Design::Regret { trial, goal, found, usual })
}

fn by_profit(unit: Model, population: f64, options: &Options) -> Result<Design> {
    options.only("a test's profit", &["n", "prior", "population", "arms", "range"])?;
    let Some(text) = &options.prior else {
        refuse!("--population needs a --prior for the arms' theta, such as 'beta(2, 18)' or @past.json")
    };
    let problem = Problem::squared(unit.clone(), options.range.unwrap_or(Interval::LINE))?;
    let priors = scenarios(text, &problem, options)?;
    let bound = |(weight, prior): &(f64, Prior)| Ok((*weight, Belief::new(prior, unit.family(), problem.range())?));
    let beliefs: Vec<(f64, Belief)> = priors.iter().map(bound).collect::<Result<_>>()?;
    let mut rollout = Rollout::new(unit, options.arms.unwrap_or(2.0), population, &beliefs)?;
    rollout.monitor = options.monitor.clone();
    let found = options.n.map_or_else(|| rollout.best(), |n| rollout.plan(n))?;
    Ok(Design::Profit { rollout, prior: text.clone(), is_best: options.n.is_none(), found })
}

/// The priors that all of a test's arms may be drawn from, with their probabilities. A two-level prior has several.
fn scenarios(text: &str, problem: &Problem, options: &Options) -> Result<Vec<(f64, Prior)>> {
    /// The levels of a two-level prior that stand for all of them lie this many sds apart.
    const STEP: f64 = 1.0;
    let Some(saved) = options.scope.saved(text)?.filter(Saved::is_two_level) else {
        return Ok(vec![(1.0, given(&options.scope.prior_spec(&Syntax::parse(text)?)?, problem)?.clone())]);
    };
    let prior = saved.two_level_prior(problem.model.family())?;
    Ok(prior.scenarios(STEP).into_iter().map(|(weight, law)| (weight, law.into())).collect())
}

fn by_risk(model: &str, goal: f64, options: &Options) -> Result<Design> {
    options.only("a sample's risk", &["risk", "prior", "loss", "target", "range"])?;
    let (problem, _) = options.problem(model)?;
    let sample = Sample { prior: options.given_prior(&problem)?, problem };
    Ok(Design::Risk { found: sample.size_for(goal)?, sample, goal })
}

impl Design {
    /// The units in each arm, or in the sample.
    pub fn n(&self) -> f64 {
        match self {
            Self::Regret { found, .. } => found.n,
            Self::Profit { found, .. } => found.n,
            Self::Risk { found, .. } => found.n,
        }
    }

    /// The name of the criterion, which is `regret`, `gain` or `risk`, and its value at that size.
    pub fn criterion(&self) -> (&'static str, f64) {
        match self {
            Self::Regret { found, .. } => ("regret", found.regret),
            Self::Profit { found, .. } => ("gain", found.gain),
            Self::Risk { found, .. } => ("risk", found.risk.upper),
        }
    }

    /// Whether the size is known to be the least that will do.
    pub fn converged(&self) -> bool {
        !matches!(self, Self::Risk { found: SampleRisk { is_least: false, .. }, .. })
    }

    /// Sizes around the answer, each with the criterion there. Any past a limit are left out.
    pub fn curve(&self) -> Result<Vec<[f64; 2]>> {
        let n = self.n().max(1.0);
        let (points, most, monitor) = match self {
            Self::Regret { trial, .. } => (CURVE_POINTS, 3.0 * n.max(4.0), &trial.monitor),
            Self::Profit { rollout, .. } => {
                (CURVE_POINTS, (4.0 * n.max(4.0)).min(rollout.largest_size()), &rollout.monitor)
            }
            Self::Risk { sample, .. } => (MINIMAX_POINTS, 3.0 * n.max(4.0), &sample.problem.monitor),
        };
        // Sizes are closer together where they are small, since the criterion turns faster there.
        let roots = crate::numeric::spaced((n / 12.0).max(1.0).sqrt(), most.sqrt(), points);
        let sizes = crate::numeric::sorted(roots.into_iter().map(|root| (root * root).round()).chain([n]).collect());
        let value = |n: f64| match self {
            Self::Regret { trial, .. } => trial.regret(n).map(|found| found.regret),
            Self::Profit { rollout, .. } => rollout.plan(n).map(|found| found.gain),
            Self::Risk { sample, .. } => sample.risk(n, super::DRAWN_GAP).map(|risk| risk.upper),
        };
        let curve = sizes.into_iter().filter_map(|n| Some([n, value(n).ok()?])).collect();
        monitor.check().map(|()| curve)
    }

    /// What `--json` prints.
    pub fn to_json(&self) -> Value {
        let mut object = match self {
            Self::Regret { trial, goal, found, usual } => json!({
                "model": trial.unit.to_string(),
                "arms": trial.arms,
                "range": range_json(trial.range),
                "goal": goal,
                "worst_case": {"best": found.best, "others": found.best - found.lead, "lead": found.lead},
                "significance_test": usual.map(|usual| json!({"level": 0.05, "n": usual.n as u64, "exact": usual.is_exact})),
            }),
            Self::Profit { rollout, prior, found, .. } => json!({
                "model": rollout.unit.to_string(),
                "arms": rollout.arms,
                "population": rollout.population,
                "prior": prior,
                "tested_share": rollout.arms * found.n / rollout.population,
                "total_without_test": rollout.baseline(),
            }),
            Self::Risk { sample, goal, found } => {
                let mut object = sample.problem.to_json();
                object["prior"] = sample.prior.as_ref().map(ToJson::to_json).into();
                object["goal"] = (*goal).into();
                object["risk_lower"] = number(found.risk.lower);
                object
            }
        };
        let (name, value) = self.criterion();
        object["n"] = (self.n() as u64).into();
        object[name] = number(value);
        object["converged"] = self.converged().into();
        object["summary"] = self.summary().into();
        object
    }
}
