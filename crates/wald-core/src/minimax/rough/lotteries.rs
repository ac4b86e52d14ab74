//! Minimax under any loss, by rules that may randomise.
//!
//! Each round solves a finite game between some θ and some estimates for each cell of the observation. The prior's
//! Bayes estimates then join the menus, and the peaks of the rule's risk join the θ.
//!
//! Under a loss that jumps, each side could forever slip between the other's last choices. There the two ends of the
//! bracket are found apart, each with one side held to a lattice.

use super::least::least;
use super::{proof, stepped};
use crate::minimax::{Bracket, Saddle};
use crate::numeric::work::{SECOND, measured};
use crate::numeric::{largest, sorted};
use crate::risk::Nodes;
use crate::rule::{Game, Lottery, Play, Problem, Steps, ends_of};
use crate::solver::Measure;
use crate::{Cause, Result};

/// The most rounds, and the most work on them.
const MOST_ROUNDS: usize = 40;
const MOST_WORK: usize = 8 * SECOND;
/// A lattice's points are further apart than a window is wide by this share for nature, and nearer for the statistician.
const STRETCH: f64 = 1e-9;
/// The points of the first lattice, and the most times that its step is halved.
const FIRST_LATTICE: f64 = 60.0;
const MOST_HALVINGS: i32 = 4;
/// The most θ in the first game.
const MOST_THETAS: usize = 500;
/// Observations to a standard deviation at which the Bayes risk is summed. A cell holds two, unless they are all the
/// counts there are.
const PER_SD: f64 = 16.0;
/// How far below its peak a log-probability is followed.
const DEPTH: f64 = 18.0;
/// Standard errors from the usual estimate that a cell's first menu reaches.
const FIRST_REACH: f64 = 2.0;
/// An estimate stays on a menu, and in the rule, if it has this probability.
const WORTH_KEEPING: f64 = 2e-3;
/// The most estimates that one observation adds to its cell's menu in a round.
const MOST_NEW: usize = 4;

/// The side that is held to a lattice.
#[derive(Clone, Copy, PartialEq)]
enum Held {
    Neither,
    Nature,
    Statistician,
}

struct Search {
    problem: Problem,
    held: Held,
    /// The θ that are always in the game, and all that are now.
    base: Vec<f64>,
    thetas: Vec<f64>,
    /// Values of the target, close enough for the loss to be a parabola between them.
    grid: Vec<f64>,
    observations: Vec<f64>,
    cuts: Vec<f64>,
    menus: Vec<Vec<f64>>,
    lower: (Measure, f64),
    upper: (Steps, f64),
}

pub(super) fn solve(problem: &Problem, tolerance: f64) -> Result<Saddle> {
    let limited = problem.allowing(MOST_WORK);
    let (lower, upper) = if problem.cost.expr.may_jump() && !problem.model.family.has_discrete_parameter() {
        on_lattices(&limited, tolerance)?
    } else {
        let mut search = Search::new(limited, Held::Neither)?;
        search.run(tolerance)?;
        (search.lower, search.upper.0)
    };
    let proof = proof(lower.0, lower.1);
    if upper.randomises() {
        let sure = Saddle::new(stepped(problem, averaged(&upper)), proof.clone())?;
        if sure.bracket().gap() <= tolerance {
            return Ok(sure);
        }
    }
    Saddle::new(stepped(problem, upper), proof)
}

/// The best prior with its bound, and the best rule, from ever finer lattices.
fn on_lattices(problem: &Problem, tolerance: f64) -> Result<((Measure, f64), Steps)> {
    let mut nature = Search::new(problem.clone(), Held::Nature)?;
    let mut statistician = Search::new(problem.clone(), Held::Statistician)?;
    let mut gap: f64 = 0.3;
    for halvings in 0..=MOST_HALVINGS {
        for search in [&mut nature, &mut statistician] {
            search.refine(halvings);
            search.run((0.3 * tolerance).max(0.1 * gap))?;
        }
        gap = Bracket { lower: nature.lower.1, upper: statistician.upper.1 }.gap();
        if gap <= tolerance || !problem.monitor.afford(0) {
            break;
        }
    }
    Ok((nature.lower, statistician.upper.0))
}

/// The rule that takes the mean of each lottery.
fn averaged(rule: &Steps) -> Steps {
    Steps::new(rule.cuts.clone(), rule.lotteries.iter().map(|lottery| vec![(mean(lottery), 1.0)]).collect())
}

fn mean(lottery: &Lottery) -> f64 {
    lottery.iter().map(|(estimate, p)| estimate * p).sum()
}

/// A lattice across the target's values, whose step all but divides the width between the loss's outer corners.
/// Nature's starts at the least target, and one of the statistician's estimates has a corner just below that.
fn lattice(problem: &Problem, held: Held, halvings: i32) -> Vec<f64> {
    let (cost, hull) = (&problem.cost, problem.cost.target.hull());
    let corners = sorted(cost.corners(hull.low));
    let [low, high] = [corners.first(), corners.last()].map(|corner| corner.copied().unwrap_or(hull.low));
    let (width, rough) = (high - low, hull.width() * cost.target.crossings(hull.low).count() as f64 / FIRST_LATTICE);
    // An even number of steps suits corners at half the width too.
    let step = if width > rough { 0.5 * width / (0.5 * width / rough).ceil() } else { rough } * 0.5f64.powi(halvings);
    let (start, step) = match held {
        Held::Nature => (hull.low, step * (1.0 + STRETCH)),
        _ => (high - 0.5 * STRETCH * width, step * (1.0 - STRETCH)),
    };
    let places = ((hull.low - start) / step).floor() as i32..=((hull.high - start) / step).ceil() as i32;
    places.map(|place| start + f64::from(place) * step).collect()
}

/// The change in θ over which the loss of the right estimate makes half of its rise, or a standard error if less.
fn feature(problem: &Problem, theta: f64) -> f64 {
    /// A loss that jumps at once is taken to rise over a standard error halved this often.
    const SHARPEST: usize = 10;
    let (cost, range, error) = (&problem.cost, problem.range(), problem.resolution(theta));
    let loss = |step: f64| largest([-step, step].map(|step| cost.at(theta, cost.target.at(range.clip(theta + step)))));
    let half = 0.5 * (loss(2.0 * error) + loss(0.0));
    let mut steps = std::iter::successors(Some(error.min(range.width())), |step| Some(0.7 * step)).take(2 * SHARPEST);
    steps.find(|&step| loss(step) <= half).unwrap_or(error * 0.5f64.powi(SHARPEST as i32))
}

/// Values of θ across the range, `per_feature` to each of the loss's features, or else about `most`.
fn march(problem: &Problem, per_feature: f64, most: usize) -> Vec<f64> {
    let range = problem.range();
    if let Some(states) = problem.model.family.parameter_space().values_in(range) {
        return states;
    }
    let mut thetas = vec![range.low];
    while let Some(&theta) = thetas.last().filter(|theta| **theta < range.high) {
        let step =
            (feature(problem, theta) / per_feature).max(problem.resolution(theta).min(range.width()) / most as f64);
        thetas.push((theta + step).max(theta.next_up()).min(range.high));
    }
    let stride = thetas.len().div_ceil(most);
    sorted(thetas.into_iter().step_by(stride).chain([range.high]).collect())
}

impl Search {
    fn new(problem: Problem, held: Held) -> Result<Self> {
        let Problem { model, cost, .. } = &problem;
        let base = sorted([march(&problem, 2.0, MOST_THETAS), cost.kinks.clone()].concat());
        let targets = |thetas: Vec<f64>| sorted(thetas.into_iter().map(|theta| cost.target.at(theta)).collect());
        let grid = match held {
            Held::Statistician => lattice(&problem, held, 0),
            _ => targets(march(&problem, 8.0, 4 * MOST_THETAS)),
        };
        let allowed = |d: f64| match held {
            Held::Statistician => grid[grid.partition_point(|&value| value < d).min(grid.len() - 1)],
            _ => d,
        };
        let observations = Nodes::covering(model, cost.range, PER_SD, DEPTH)?.y;
        let counts = model.outcomes().are_counts();
        let between = |(j, &[low, high]): (usize, &[f64; 2])| match 0.5 * (low + high) {
            middle if counts => (high - low == 1.0 || j % 2 == 0).then(|| middle.floor() + 0.5),
            middle => (j % 2 == 0).then_some(middle),
        };
        let cuts: Vec<f64> = observations.array_windows().enumerate().filter_map(between).collect();
        let menu = |&y: &f64| {
            let usual = cost.range.clip(model.family.raw(model.data(y)));
            let place =
                |side: f64| base.partition_point(|&theta| theta < usual + side * FIRST_REACH * model.resolution(usual));
            let near = &base[place(-1.0).saturating_sub(1)..(place(1.0) + 1).min(base.len())];
            sorted(near.iter().map(|&theta| allowed(cost.target.at(theta))).collect())
        };
        let typical = |cell: usize| observations[observations.partition_point(|&y| y <= ends_of(&cuts, cell).0)];
        let menus = (0..=cuts.len()).map(|cell| menu(&typical(cell))).collect();
        let lower = (Measure { atoms: vec![cost.range.low], weights: vec![1.0] }, 0.0);
        let upper = (Steps::in_turn(model, Vec::new(), &[grid[grid.len() / 2]]), f64::INFINITY);
        Ok(Self { thetas: base.clone(), problem, held, base, grid, observations, cuts, menus, lower, upper })
    }

    /// Moves to a finer lattice, on which the held side may do better than it has.
    fn refine(&mut self, halvings: i32) {
        let (cost, lattice) = (&self.problem.cost, lattice(&self.problem, self.held, halvings));
        if self.held == Held::Nature {
            let crossings = lattice.into_iter().flat_map(|target| cost.target.crossings(target));
            self.base = sorted(crossings.map(|theta| cost.range.clip(theta)).collect());
            self.thetas.clone_from(&self.base);
            self.upper.1 = f64::INFINITY;
        } else {
            self.grid = lattice;
            self.lower.1 = 0.0;
        }
    }

    fn run(&mut self, tolerance: f64) -> Result<()> {
        for _ in 0..MOST_ROUNDS {
            if self.gap() <= 0.9 * tolerance || !self.problem.monitor.afford(0) {
                break;
            }
            self.round(tolerance)?;
        }
        Ok(())
    }

    fn gap(&self) -> f64 {
        Bracket { lower: self.lower.1, upper: self.upper.1 }.gap()
    }

    fn round(&mut self, tolerance: f64) -> Result<()> {
        let play = self.play((0.05 * self.gap()).clamp(0.03 * tolerance, 0.01))?;
        let value = largest(play.risks.iter().copied());
        let peaks = if self.held == Held::Nature {
            self.upper.1 = value.min(self.upper.1);
            Vec::new()
        } else {
            self.judge(self.in_turn(&play.rule(&self.cuts, WORTH_KEEPING)))?
        };

        let prior = Measure { atoms: self.thetas.clone(), weights: play.weights.clone() };
        let prior = prior.retain(|_, weight| weight > 0.1 * tolerance / self.thetas.len() as f64).normalised();
        let found = least(&self.problem, &prior, &self.observations, &self.grid, self.held == Held::Statistician)?;
        for (menu, lottery) in self.menus.iter_mut().zip(&play.lotteries) {
            let least = WORTH_KEEPING.min(0.5 / lottery.len() as f64);
            *menu = lottery.iter().filter(|entry| entry.1 >= least).map(|entry| entry.0).collect();
        }
        for (y, estimates) in self.observations.iter().zip(found.estimates) {
            let menu = &mut self.menus[self.cuts.partition_point(|cut| cut < y)];
            let most = MOST_NEW.max(menu.len() / 2);
            *menu = sorted(menu.iter().copied().chain(estimates.into_iter().take(most)).collect());
        }

        // The θ beside a jump have no neighbours to stand in for them, so they are kept for longer.
        let reach = if self.held == Held::Statistician { 3.0 } else { 0.2 };
        let is_tight = |&(&risk, &weight): &(&f64, &f64)| {
            risk > value * (1.0 - reach * tolerance) || weight * self.thetas.len() as f64 > 0.02
        };
        let kept = self.thetas.iter().zip(play.risks.iter().zip(&play.weights)).filter(|(_, state)| is_tight(state));
        let high = peaks.into_iter().filter(|peak| peak.1 > value * (1.0 + 0.1 * tolerance)).map(|peak| peak.0);
        self.thetas = sorted(kept.map(|kept| *kept.0).chain(high).chain(self.base.iter().copied()).collect());
        if found.bayes_risk > self.lower.1 {
            self.lower = (prior, found.bayes_risk);
        }
        Ok(())
    }

    /// Keeps a rule if it is the best so far, and returns its risk's peaks. There are none once the work has run out.
    fn judge(&mut self, rule: Steps) -> Result<Vec<(f64, f64)>> {
        let (top, peaks) = match stepped(&self.problem, rule.clone()).risk().peaks_of_steps() {
            Err(error) if error.cause == Cause::Limit => return Ok(Vec::new()),
            found => found?,
        };
        if top < self.upper.1 {
            self.upper = (rule, top);
        }
        Ok(peaks)
    }

    fn play(&self, gap: f64) -> Result<Play> {
        let Problem { model, cost, monitor } = &self.problem;
        let beside = |&theta: &f64| cost.at(theta, cost.target.at(cost.range.clip(theta + model.resolution(theta))));
        let usual = largest(self.base.iter().map(beside).filter(|loss| loss.is_finite()));
        let defined = |loss: f64| if loss.is_nan() { f64::INFINITY } else { loss };
        let game = Game {
            model,
            thetas: &self.thetas,
            cuts: &self.cuts,
            menus: &self.menus,
            loss: &|estimate, run| cost.expr.over(&self.thetas[run], &[estimate]).into_iter().map(defined).collect(),
            scale: [self.upper.1, usual, 1.0].into_iter().find(|scale| scale.is_normal()).unwrap_or(1.0),
            negligible: 1e-3 * gap / PER_SD,
            floor: (-DEPTH).exp(),
        };
        let (play, work) = measured(|| game.solve(gap, monitor));
        monitor.afford(work);
        play
    }

    /// The rule that shares out each cell among its lottery's estimates, in the direction in which they are moving. It
    /// randomises only where a cell is one count.
    fn in_turn(&self, mixed: &Steps) -> Steps {
        let model = &self.problem.model;
        let spread = if model.outcomes().are_counts() { 0.5 } else { 0.0 };
        let [first, last] = [self.observations[0] - spread, self.observations[self.observations.len() - 1] + spread];
        let mean = |cell: usize| mean(&mixed.lotteries[cell.min(mixed.cuts.len())]);
        let (mut cuts, mut estimates) = (Vec::new(), Vec::new());
        for cell in 0..=self.cuts.len() {
            let (low, high) = ends_of(&self.cuts, cell);
            let (low, high) = (low.max(first), high.min(last));
            let place = mixed.cuts.partition_point(|&cut| cut < high);
            let mut lottery = mixed.lotteries[place].clone();
            if mean(place + 1) < mean(place.saturating_sub(1)) {
                lottery.reverse();
            }
            let mut share = 0.0;
            for (estimate, p) in lottery {
                cuts.push(low + share * (high - low));
                estimates.push(estimate);
                share += p;
            }
        }
        Steps::in_turn(model, cuts.split_off(1), &estimates)
    }
}
