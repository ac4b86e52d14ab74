//! The Bayes risk of point masses under a smooth convex loss, as the solver's objective.
//!
//! Its gradient at θ is the risk there of the Bayes rule, and u(θ) has an entry p_θ(x) L_d(θ, d) / √(Σ w p L_dd) for
//! each observation x, where d is the Bayes action.

use crate::Result;
use crate::loss::BayesAction;
use crate::numeric::curve::Curve;
use crate::numeric::order::SortOn;
use crate::numeric::threads::Share;
use crate::numeric::vector::exp;
use crate::numeric::work::{SECOND, measured};
use crate::numeric::{sorted, spaced};
use crate::risk::{Nodes, TiltedNodes, mean};
use crate::rule::{Atoms, Blend, Curvature, Estimator, Form, Problem};
use crate::solver::{Columns, Measure, Objective};
use crate::{Interval, Model, Monitor};
use std::sync::Arc;

/// The widest range that is solved, in standard errors.
const WIDEST: f64 = 20_000.0;
/// The most terms in one pass over the atoms. Each count near an atom is one.
const MOST_TERMS: usize = 30_000_000;
/// The most resolutions of the span that one θ's observations may reach across, which is the solver's bandwidth.
const MOST_BLURRED: usize = 80;
/// The most work on a game: this much, and the second for each standard error of its span.
const MOST_WORK: [usize; 2] = [8 * SECOND, SECOND / 1000];
/// Below this many terms, a pass is quicker on one thread.
const SHARED: usize = 60_000;
/// The relative error of a given rule's worst case, which is added to it.
const WORST_ACCURACY: f64 = 1e-8;
/// A smaller entry of u counts as 0, since its square would be subnormal and slow.
const LEAST_ENTRY: f64 = 1e-150;

/// The amount of risk at θ that counts as 1.
pub(super) type Unit<'a> = &'a (dyn Fn(f64) -> f64 + Sync);

/// Nature picks θ in a closed span, and the statistician answers with the Bayes rule.
pub(super) struct Game<'a> {
    problem: &'a Problem,
    /// The problem's monitor, with a limit on the work.
    pub monitor: Monitor,
    pub span: Interval,
    pub fineness: i32,
    tilted: TiltedNodes,
    curvature: Curvature,
    /// Points from one end of the span to the other, a third of a resolution apart.
    pub grid: Vec<f64>,
    /// The number of nodes that matter at a typical θ.
    window: usize,
    /// The work on each of them.
    term: usize,
    /// Mass that is there whatever nature adds.
    pub base: Measure,
    pub unit: Unit<'a>,
    /// The scale of the gradient's features, in the model's resolutions.
    pub detail: f64,
    /// Where the gradient has a kink, or a peak that is narrower than a resolution.
    pub kinks: Vec<f64>,
    /// Pooled observations whose estimate is forced, with that estimate.
    pub pins: Vec<(f64, f64)>,
    /// Whether θ takes only the values at the kinks.
    finite: bool,
}

/// The Bayes rule on the nodes.
pub(super) struct BayesRule {
    pub atoms: Atoms,
    pub actions: Vec<f64>,
    /// 1/√(Σ w p L_dd).
    pub hessian_scale: Vec<f64>,
}

/// Points across a span, `step` resolutions apart, if it is within the size limit.
pub(super) fn cells(model: &Model, span: Interval, step: f64) -> Result<Vec<f64>> {
    [span.low, span.high].into_iter().try_for_each(|end| model.check_resolved(end))?;
    let Some(grid) = model.march(span.low, span.high, step, (WIDEST / step) as usize) else {
        refuse!(Limit: "{span} spans more than {WIDEST} standard errors of {model}, which is the limit; narrow the range")
    };
    Ok(grid)
}

impl<'a> Game<'a> {
    /// A `fineness` of 0 usually gives 12 digits, and −1 gives 7. Each step up from 0 triples the nodes to a standard
    /// deviation, and follows the tails deeper.
    pub fn new(problem: &'a Problem, span: Interval, fineness: i32) -> Result<Self> {
        let model = &problem.model;
        let grid = cells(model, span, 1.0 / 3.0)?;
        // Under linex the far tails may carry the risk.
        let deeper: f64 = if matches!(problem.cost.bayes_action, BayesAction::ExponentialMean(_)) { 2.0 } else { 1.25 };
        let (per_sd, depth) =
            if fineness < 0 { (2.5, 20.0) } else { (3.25 * 3f64.powi(fineness), 29.0 * deeper.powi(fineness)) };
        let nodes = Nodes::covering(model, span, per_sd, depth.min(700.0))?;
        let window = nodes.window(grid[grid.len() / 2]).len();
        require!(
            fineness > 0 || window * grid.len() <= MOST_TERMS,
            Limit: "{model} on {span} is past the limit of {MOST_TERMS} terms in a pass over the range; narrow the range"
        );
        require!(
            fineness > 0 || window * grid.len() <= 3 * MOST_BLURRED * nodes.len(),
            Limit: "{model} on {span} is past the limit: one observation blurs theta over more than {MOST_BLURRED} standard errors; narrow the range"
        );
        Ok(Self::on_nodes(problem, span, fineness, grid, nodes))
    }

    /// The game in which θ takes only these values, with sums over these nodes.
    pub fn finite(problem: &'a Problem, states: Vec<f64>, nodes: Nodes) -> Self {
        let span = Interval::new(states[0], states[states.len() - 1]);
        Self { kinks: states.clone(), finite: true, ..Self::on_nodes(problem, span, 0, states, nodes) }
    }

    fn on_nodes(problem: &'a Problem, span: Interval, fineness: i32, grid: Vec<f64>, nodes: Nodes) -> Self {
        let window = nodes.window(grid[grid.len() / 2]).len();
        let tilted = TiltedNodes::new(nodes, sorted(grid.iter().step_by(3).chain(grid.last()).copied().collect()));
        let (curvature, base) = (Curvature::of(&problem.cost), Measure::default());
        Self {
            problem,
            monitor: problem.monitor.allowing(MOST_WORK[0] + MOST_WORK[1] * grid.len() / 3),
            term: 2 + problem.cost.expr.nodes() / 2,
            span,
            tilted,
            curvature,
            grid,
            window,
            base,
            unit: &|_| 1.0,
            detail: 1.0,
            kinks: problem.cost.kinks.clone(),
            fineness,
            pins: Vec::new(),
            finite: false,
        }
    }

    pub fn nodes(&self) -> &Nodes {
        &self.tilted.nodes
    }

    pub fn is_typed(&self) -> bool {
        matches!(self.problem.cost.loss, crate::Loss::Typed(_))
    }

    /// Whether the game is its own mirror image, and is wide. Folding leaves a slight atom at the centre, which on a
    /// short range would stand out.
    pub fn folds(&self) -> bool {
        let Problem { model, cost, .. } = self.problem;
        let location = model.family.quadratic_variance().is_some_and(|form| form.coefficients[1..] == [0.0; 2]);
        let plain = cost.bayes_action == BayesAction::Mean && cost.target.is_identity() && self.base.atoms.is_empty();
        location && plain && self.grid.len() > 48
    }

    /// The same game on nodes that break at these pooled observations, for a continuous model's rule with kinks there.
    pub fn broken_at(self, kinks: &[f64]) -> Self {
        let Self { problem, tilted, .. } = self;
        let edges = sorted(tilted.nodes.y.iter().step_by(2).chain(kinks).copied().collect());
        Self { tilted: tilted.with_nodes(Nodes::between(&problem.model, &edges, 34.0)), ..self }
    }

    /// The same game on finer nodes.
    pub fn refined(&self) -> Result<Self> {
        let finer = Self::new(self.problem, self.span, self.fineness + 1)?;
        Ok(Self {
            monitor: self.monitor.clone(),
            base: self.base.clone(),
            unit: self.unit,
            detail: self.detail,
            kinks: self.kinks.clone(),
            pins: self.pins.clone(),
            ..finer
        })
    }

    /// Atoms about 0.7 resolutions apart, with the weights that suit a wide range.
    pub fn opening(&self) -> Measure {
        let last = self.grid.len() - 1;
        let end = (self.grid[last] - self.grid[last - 1]) / self.problem.model.resolution(self.grid[last - 1]);
        let width = (last - 1) as f64 / 3.0 + end;
        let place = |distance: f64| {
            let i = ((3.0 * distance) as usize).min(last - 1);
            let share = (distance - i as f64 / 3.0) / if i + 1 == last { end } else { 1.0 / 3.0 };
            if distance == width { self.span.high } else { self.grid[i] + share * (self.grid[i + 1] - self.grid[i]) }
        };
        let distances = spaced(0.0, width, (width / 0.7).ceil().max(2.0) as usize + 1);
        let atoms: Vec<f64> = distances.iter().copied().map(place).collect();
        let local_risk = |&theta: &f64| {
            let (cost, step) = (&self.problem.cost, self.problem.resolution(theta));
            let beside = [-step, step].map(|step| cost.at(theta, cost.target.at(self.span.clip(theta + step))));
            beside[0].max(beside[1]) / (self.unit)(theta)
        };
        let weights = super::opening::weights(&atoms.iter().map(local_risk).collect::<Vec<_>>(), distances[1]);
        Measure { atoms, weights }.normalised()
    }

    /// The observations that are not pinned, and those with the pinned ones.
    pub fn unpinned(&self) -> (Interval, Interval) {
        let (space, mut within, mut reach) = (self.problem.model.outcomes().interval(), Interval::LINE, Interval::LINE);
        for &(count, _) in &self.pins {
            match count == space.low {
                true => (within.low, reach.low) = (count + 1.0, count),
                false => (within.high, reach.high) = (count - 1.0, count),
            }
        }
        (within, reach)
    }

    /// A Bayes rule on the nodes, as a rule for every observation. A pinned count gets the raw estimate.
    pub fn rule(&self, bayes: BayesRule) -> Form {
        let (inner, (within, reach)) = (Form::Atoms(Arc::new(bayes.atoms)), self.unpinned());
        match self.pins.is_empty() {
            true => inner,
            false => Form::Blend(Arc::new(Blend { inner, outer: Form::Raw, share: 1.0, within, reach })),
        }
    }

    /// The Bayes rule for the base and a measure, on the nodes from `first` on.
    pub fn bayes_rule_from(&self, first: usize, measure: &Measure, last: Option<&BayesRule>) -> Result<BayesRule> {
        let scaled = measure.atoms.iter().zip(&measure.weights).map(|(&theta, w)| (theta, w / (self.unit)(theta)));
        let mut all: Vec<(f64, f64)> =
            self.base.atoms.iter().copied().zip(self.base.weights.iter().copied()).chain(scaled).collect();
        all.sort_on(|item| item.0);
        let (support, weights) = all.into_iter().unzip();
        let (cost, nodes) = (&self.problem.cost, self.nodes());
        let atoms = Atoms::new(support, weights, cost);
        let decide = |&start: &usize| {
            let batch = start..nodes.len().min(start + Atoms::BATCH);
            let data: Vec<_> = batch.clone().map(|j| nodes.data(j)).collect();
            measured(|| atoms.decide(cost, &data, last.map(|last| &last.actions[batch])))
        };
        let starts: Vec<usize> = (first..nodes.len()).step_by(Atoms::BATCH).collect();
        let batches = self.each(&starts, 48 * Atoms::BATCH, decide)?;
        self.afford(batches.iter().map(|(_, work)| work).sum());
        let choices = batches.iter().flat_map(|batch| &batch.0);
        let (mut actions, logs, curvatures): (Vec<f64>, Vec<f64>, Vec<f64>) =
            choices.map(|choice| (choice.action, choice.log_evidence, choice.curvature)).collect();
        let scale = each!(&logs, &nodes.offset[first..], |log, offset| exp((-0.5 * (offset + log)).min(300.0)));
        let mut hessian_scale = each!(&scale, &curvatures, |scale, curvature| Some(scale / curvature.sqrt())
            .filter(|s| s.is_finite())
            .unwrap_or(0.0));
        for &(count, action) in &self.pins {
            if let Some(j) = [0, nodes.len() - 1].into_iter().find(|&j| nodes.y[j] == count) {
                (actions[j - first], hessian_scale[j - first]) = (action, 0.0);
            }
        }
        Ok(BayesRule { atoms, actions, hessian_scale })
    }

    /// E L(θ, δ(X)), for a rule given by its action at each node.
    pub fn risk(&self, actions: &[f64], theta: f64) -> f64 {
        self.mean_loss(&self.tilted.probabilities(theta, theta), theta, &actions[self.tilted.window(theta)])
    }

    /// The same from the probabilities of some nodes, and the actions there.
    fn mean_loss(&self, p: &[f64], theta: f64, actions: &[f64]) -> f64 {
        let cost = &self.problem.cost;
        let losses = match (cost.bayes_action, cost.target.at(theta)) {
            (BayesAction::Mean, g) => each!(actions, |d| (d - g) * (d - g)),
            _ => cost.expr.over(&[theta], actions),
        };
        mean(p, &losses)
    }

    /// Where on the span a function of θ and a rule's risk there is largest, and a bound on it.
    pub fn worst(&self, rule: &Estimator, score: impl Fn(f64, f64) -> f64 + Sync) -> Result<(f64, f64)> {
        let actions = rule.actions(&self.nodes().y)?;
        let scores = |thetas: &[f64]| self.each(thetas, self.window, |&theta| score(theta, self.risk(&actions, theta)));
        Curve::bound(scores, &self.breaks(), WORST_ACCURACY, self.noise())
    }

    /// Maps items that each cost `terms`, on several threads if that pays.
    fn each<I: Sync, T: Send>(&self, items: &[I], terms: usize, f: impl Fn(&I) -> T + Sync + Send) -> Result<Vec<T>> {
        self.monitor.check()?;
        self.afford(items.len() * terms * self.term);
        Ok(match items.len() * terms < SHARED {
            true => items.iter().map(f).collect(),
            false => items.iter().shared_map(1 + SHARED / (8 * terms), f).collect(),
        })
    }
}

impl Objective for Game<'_> {
    type State = BayesRule;

    fn anchors(&self) -> Vec<f64> {
        let kinks = self.kinks.iter().copied().filter(|kink| self.span.contains(*kink));
        sorted(kinks.chain([self.span.low, self.span.high]).collect())
    }

    fn breaks(&self) -> Vec<f64> {
        sorted(self.grid.iter().step_by(15).copied().chain(self.anchors()).collect())
    }

    fn resolution(&self, theta: f64) -> f64 {
        self.detail * self.problem.resolution(theta)
    }

    fn noise(&self) -> f64 {
        let digits = |theta: f64| theta.abs() / self.resolution(theta).min(self.span.width());
        crate::risk::ROUNDING + 2.0 * f64::EPSILON * digits(self.span.low).max(digits(self.span.high))
    }

    fn is_finite(&self) -> bool {
        self.finite
    }

    fn afford(&self, work: usize) -> bool {
        self.monitor.afford(work)
    }

    fn state(&self, measure: &Measure, last: Option<&BayesRule>) -> Result<BayesRule> {
        self.bayes_rule_from(0, measure, last)
    }

    fn gradients(&self, bayes: &BayesRule, thetas: &[f64]) -> Result<Vec<f64>> {
        self.each(thetas, self.window, |&theta| self.risk(&bayes.actions, theta) / (self.unit)(theta))
    }

    fn columns(&self, bayes: &BayesRule, stencils: &[[f64; 3]]) -> Result<Vec<Columns>> {
        self.each(stencils, if self.finite { 1 } else { 3 } * self.window, |stencil| {
            let window = self.tilted.window(stencil[1]);
            let (cost, actions) = (&self.problem.cost, &bayes.actions[window.clone()]);
            let column = |theta: f64| {
                let (mut u, scale) = (self.tilted.probabilities(theta, stencil[1]), 1.0 / (self.unit)(theta));
                let risk = self.mean_loss(&u, theta, actions);
                let slopes = match (cost.bayes_action, cost.target.at(theta)) {
                    (BayesAction::Mean, g) => each!(actions, |d| 2.0 * (d - g)),
                    _ => self.curvature.slope.over(&[theta], actions),
                };
                vectorised!(
                    for ((u, slope), own) in u.iter_mut().zip(&slopes).zip(&bayes.hessian_scale[window.clone()]) {
                        let entry = *u * own * slope * scale;
                        *u = if entry.abs() > LEAST_ENTRY { entry } else { 0.0 };
                    }
                );
                (risk * scale, u)
            };
            if self.finite {
                let (gradient, u) = column(stencil[1]);
                return Columns { gradients: [gradient; 3], first: window.start, vectors: [u, Vec::new()] };
            }
            let here = column(stencil[1]);
            let beside = |theta: f64| if theta == stencil[1] { here.clone() } else { column(theta) };
            let (below, above) = (beside(stencil[0]), beside(stencil[2]));
            let difference = each!(&above.1, &below.1, |a, b| a - b);
            Columns { gradients: [below.0, here.0, above.0], first: window.start, vectors: [here.1, difference] }
        })
    }
}
