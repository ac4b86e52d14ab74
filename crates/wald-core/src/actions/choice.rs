//! A choice among actions, and the risk of a rule for it.

use super::{Action, Steps};
use crate::expression::{crossings, scan};
use crate::numeric::quadrature::{ACCURACY, Integrand};
use crate::numeric::{largest, sorted};
use crate::rule::Sampled;
use crate::words::exact;
use crate::{Belief, Error, Interval, Model, Monitor, Problem, Result};

/// The most values that θ may be limited to.
const MOST_STATES: usize = 100_000;

/// A model, the actions to choose among, and where θ lies.
///
/// ```
/// use wald::actions::{Action, Choice};
/// let action = |name: &str, loss| wald::parse(loss).map(|loss| Action { name: name.into(), loss });
/// let actions = vec![action("ship", "max(-theta, 0)")?, action("hold", "max(theta, 0)")?];
/// let choice = Choice::new(wald::parse("normal(1)")?, actions, wald::Interval::LINE, &[])?;
/// assert!((choice.minimax(1e-6)?.risk.upper - 0.169971).abs() < 1e-6);
/// # Ok::<(), wald::Error>(())
/// ```
#[derive(Clone)]
pub struct Choice {
    /// The law of the observation.
    pub model: Model,
    /// The actions, in the order that gives them their places.
    pub actions: Vec<Action>,
    /// Where θ lies.
    pub range: Interval,
    /// The only values that θ takes, in rising order, if it does not fill the range.
    pub states: Option<Vec<f64>>,
    /// Where progress goes, and a stop comes from.
    pub monitor: Monitor,
    /// Whether each end of the range is only approached.
    open: [bool; 2],
    /// Where a loss may not be smooth.
    pub(super) landmarks: Vec<f64>,
    /// Where the best action changes, or failing that some θ of a moderate size.
    pub(super) pivots: Vec<f64>,
}

impl Choice {
    /// Checks the actions on the range, or on the `states` if there are any.
    pub fn new(model: Model, actions: Vec<Action>, range: Interval, states: &[f64]) -> Result<Self> {
        Action::check_list(&actions)?;
        let estimation = Problem::squared(model.clone(), range)?;
        let range = estimation.range();
        let is_open = |end: f64| {
            let is_undefined = actions.iter().any(|action| !action.loss.expr.at(end, 0.0).is_finite());
            estimation.is_open(end) || is_undefined
        };
        let open = [range.low, range.high].map(is_open);
        let states = Self::states_of(&estimation, states)?;
        let monitor = Monitor::default();
        let mut choice =
            Self { model, actions, range, states, monitor, open, landmarks: Vec::new(), pivots: Vec::new() };
        for action in &choice.actions {
            let loss = &action.loss.expr;
            match &choice.states {
                Some(states) => action.check_at(loss, states)?,
                None => {
                    let landmarks = loss.kinks_in(range);
                    action.check_on(loss, range, &landmarks)?;
                    choice.landmarks.extend(landmarks);
                }
            }
        }
        choice.landmarks = sorted(choice.landmarks);
        choice.pivots = choice.find_pivots();
        choice.anchors().into_iter().try_for_each(|theta| choice.model.check_resolved(theta))?;
        Ok(choice)
    }

    /// The states that were given, or those of a model whose θ is whole, or the one value of a range with no width.
    fn states_of(estimation: &Problem, given: &[f64]) -> Result<Option<Vec<f64>>> {
        let (range, model) = (estimation.range(), &estimation.model);
        let space = model.family.parameter_space();
        let is_possible = |&theta: &f64| {
            let is_inside =
                range.low < theta && theta < range.high || range.contains(theta) && !estimation.is_open(theta);
            is_inside && space.values_in(Interval::new(theta, theta)).is_none_or(|values| !values.is_empty())
        };
        let given = if given.is_empty() && range.width() == 0.0 { &[range.low][..] } else { given };
        if let Some(&theta) = given.iter().find(|theta| !is_possible(theta)) {
            refuse!("the state {} is not a value that theta can take for {model} on {range}", exact(theta));
        }
        let is_whole = space.values_in(Interval::new(range.low, range.low)).is_some();
        let count = if given.is_empty() && is_whole { range.width() as usize } else { given.len() };
        require!(count <= MOST_STATES, Limit: "theta has more than the limit of {MOST_STATES} states; narrow the range");
        Ok(if given.is_empty() { space.values_in(range) } else { Some(sorted(given.to_vec())) })
    }

    /// The same choice, with work on it reported to this monitor.
    pub fn watched(self, monitor: &Monitor) -> Self {
        Self { monitor: monitor.clone(), ..self }
    }

    /// Whether θ can take this value.
    pub fn allows(&self, theta: f64) -> bool {
        match &self.states {
            Some(states) => is_among(states, theta),
            None => self.range.contains(theta) && self.ends().all(|(end, is_open)| !is_open || end != theta),
        }
    }

    /// Each end of the range, with whether it is only approached.
    pub(super) fn ends(&self) -> impl Iterator<Item = (f64, bool)> {
        [self.range.low, self.range.high].into_iter().zip(self.open)
    }

    /// Each action's loss at each θ.
    pub(super) fn losses(&self, thetas: &[f64]) -> Vec<Vec<f64>> {
        let tidied = |loss: f64| if loss.is_nan() { f64::INFINITY } else { loss.max(0.0) };
        self.actions
            .iter()
            .map(|action| action.loss.expr.over(thetas, &[0.0]).into_iter().map(tidied).collect())
            .collect()
    }

    fn find_pivots(&self) -> Vec<f64> {
        let grid = match &self.states {
            Some(states) => states.clone(),
            None => {
                sorted([scan(self.range, 4), self.landmarks.iter().flat_map(|&at| self.sides(at)).collect()].concat())
            }
        };
        let losses = self.losses(&grid);
        let best = |k: usize| (0..losses.len()).min_by(|&a, &b| losses[a][k].total_cmp(&losses[b][k])).unwrap_or(0);
        let pivot = |k: usize| {
            let [before, after] = [k - 1, k].map(|k| &self.actions[best(k)].loss.expr);
            let lead = before.clone() - after;
            let root = self.states.is_none().then(|| crossings(|theta| lead.over(theta, &[0.0]), &grid[k - 1..=k]));
            root.and_then(|roots| roots.first().copied()).unwrap_or(grid[k])
        };
        let is_resolved = |theta: &f64| self.model.check_resolved(*theta).is_ok();
        let changes = (1..grid.len()).filter(|&k| best(k) != best(k - 1));
        let mut pivots: Vec<f64> = changes
            .map(pivot)
            .map(|theta| self.snapped(theta, &self.landmarks))
            .filter(is_resolved)
            .take(4 * super::MOST_ACTIONS)
            .collect();
        if pivots.is_empty() {
            pivots.extend(grid.iter().min_by(|a, b| (*a - 0.5).abs().total_cmp(&(*b - 0.5).abs())));
        }
        pivots
    }

    /// The mark that a θ is all but on, or else θ itself. A panel between the two would be all rounding.
    pub(super) fn snapped(&self, theta: f64, marks: &[f64]) -> f64 {
        let reach = 1e-13 * theta.abs().max(self.model.resolution(theta));
        marks.iter().copied().find(|mark| (mark - theta).abs() <= reach).unwrap_or(theta)
    }

    /// The values of θ near which a risk may have features, whatever the rule.
    pub(super) fn anchors(&self) -> Vec<f64> {
        let ends = match &self.states {
            Some(states) => vec![states[0], states[states.len() - 1]],
            None => self.ends().filter(|(_, is_open)| !is_open).map(|(end, _)| end).collect(),
        };
        sorted([ends, self.landmarks.clone(), self.pivots.clone()].concat())
    }

    /// A landmark as it was most likely typed, and values just clear of it on each side, where a loss may jump.
    pub(super) fn sides(&self, landmark: f64) -> impl Iterator<Item = f64> {
        let step = 8.0 * f64::EPSILON * landmark.abs().max(self.model.resolution(landmark));
        let typed = crate::words::digits(landmark, 15).parse().unwrap_or(landmark);
        [landmark - step, landmark, typed, landmark + step].into_iter().filter(|&theta| self.allows(theta))
    }

    /// The probability that a rule takes each action at θ. That is a test's power, or a trial's operating characteristic.
    pub fn probabilities(&self, rule: &Steps, theta: f64) -> Vec<f64> {
        self.probabilities_under(rule, &Sampled::new(&self.model, theta))
    }

    fn probabilities_under(&self, rule: &Steps, observation: &Sampled) -> Vec<f64> {
        let mut probabilities = vec![0.0; self.actions.len()];
        let (first, cells) = observation.cells(&rule.cuts, 0.0);
        for (lottery, cell) in rule.lotteries[first..].iter().zip(cells) {
            lottery.iter().for_each(|&(action, p)| probabilities[action as usize] += p * cell);
        }
        probabilities
    }

    /// R(θ, δ) = Σ L(θ, a) P_θ(δ takes a), at each θ.
    pub fn risks(&self, rule: &Steps, thetas: &[f64]) -> Vec<f64> {
        let (losses, observation) = (self.losses(thetas), Sampled::new(&self.model, self.pivots[0]));
        let risk = |(k, &theta): (usize, &f64)| -> f64 {
            if losses.iter().all(|loss| loss[k] == 0.0) {
                return 0.0;
            }
            let taken = self.probabilities_under(rule, &observation.at(theta)).into_iter().zip(&losses);
            taken.filter(|(p, _)| *p != 0.0).map(|(p, loss)| p * loss[k]).sum()
        };
        thetas.iter().enumerate().map(risk).collect()
    }

    /// Refuses a prior that gives weight to any value but these states.
    pub fn check_on_states(belief: &Belief, states: &[f64]) -> Result<()> {
        let is_on_states = |atoms: Vec<(f64, f64)>| atoms.iter().all(|atom| is_among(states, atom.0));
        require!(
            belief.point_masses().is_some_and(is_on_states),
            "theta takes only its states, so a prior is point masses on them, as in 0.3*point(0) + 0.7*point(1)"
        );
        Ok(())
    }

    pub(super) fn check_prior(&self, belief: &Belief) -> Result<()> {
        self.states.as_ref().map_or(Ok(()), |states| Self::check_on_states(belief, states))
    }

    /// ∫ R(θ, δ) dΛ, for a proper prior.
    pub fn bayes_risk(&self, rule: &Steps, belief: &Belief) -> Result<f64> {
        self.check_prior(belief)?;
        require!(belief.is_proper(), "the prior is improper, so risks cannot be averaged over it; give a proper one");
        let prior = belief.distribution()?;
        prior.check_resolved(true)?;
        let risks: Integrand = &|points, _| self.risks(rule, &points.value);
        let hints = if self.states.is_some() { Vec::new() } else { self.breaks(&[rule], 2) };
        prior.integrate(risks, &hints).map_err(|error| Error::new(format!("the risk {error}")))
    }

    /// A lower bound on the Bayes risk of a proper prior, and so on the minimax risk.
    pub fn least_bayes_risk(&self, belief: &Belief) -> Result<f64> {
        Ok(self.bayes_risk(&self.bayes_rule(belief)?, belief)? * (1.0 - ACCURACY - self.noise()))
    }

    /// The largest risk at some values of θ.
    pub(super) fn largest_risk(&self, rule: &Steps, thetas: &[f64]) -> f64 {
        largest(self.risks(rule, thetas))
    }
}

/// Whether θ is one of some sorted states.
fn is_among(states: &[f64], theta: f64) -> bool {
    states.get(states.partition_point(|&state| state < theta)) == Some(&theta)
}
