//! The minimax rule for a choice, with its least favourable prior.
//!
//! Each round solves a finite game: some θ against every way of mixing the recent rules cell by cell. The prior's Bayes
//! rule then gives the lower end and new cuts, and the risk curve gives the upper end and new θ at its peaks.

use super::survey::Survey;
use super::tidy::Solved;
use super::{Choice, Steps};
use crate::numeric::order::SortOn;
use crate::numeric::vector::dot;
use crate::numeric::work::{SECOND, measured};
use crate::numeric::{largest, sorted};
use crate::rule::{Game, Play};
use crate::solver::Measure;
use crate::{Bracket, Monitor, Prior, Result, Worst};
use std::collections::VecDeque;

/// The most rounds, and the most work on them.
const MOST_ROUNDS: usize = 150;
const MOST_WORK: usize = 8 * SECOND;
/// The rounds whose rules and peaks stay in the game whatever their weight.
const MEMORY: usize = 5;
/// A cut is known to about the square root of the gap, so up to this many rounds go on past the tolerance, toward
/// [`AIM`].
const POLISH: usize = 4;
const AIM: f64 = 1e-10;
/// The gap to which each finite game is solved, and the probability below which an action is left out of a lottery.
const GAME_GAP: f64 = 1e-12;
const SLIGHT: f64 = 1e-10;
/// Up to this many states are all in the game from the start.
const FEW_STATES: usize = 60;

/// A rule and a prior, and the bracket between them.
#[derive(Debug, Clone)]
pub struct Minimax {
    /// The rule with the least worst case that was found.
    pub rule: Steps,
    /// Its worst case.
    pub worst: Worst,
    /// The prior whose Bayes risk is the lower end. There is none if every rule's worst case is infinite.
    pub prior: Option<Prior>,
    /// The minimax risk lies between these.
    pub risk: Bracket,
}

/// The cells that some rules cut the observations into, and the actions that they take in each.
#[derive(Clone, Default)]
struct Cells {
    cuts: Vec<f64>,
    menus: Vec<Vec<f64>>,
}

/// A prior with its Bayes risk, and the game that it came from.
#[derive(Default)]
struct Lower {
    risk: f64,
    prior: Measure,
    /// Each atom's risk under the game's rule.
    risks: Vec<f64>,
    cells: Cells,
}

struct Search<'a> {
    choice: &'a Choice,
    /// The values of θ that are always in the game.
    base: Vec<f64>,
    /// Those that the last prior needs.
    support: Vec<f64>,
    /// The rules and the peaks of the last rounds, the newest first.
    recent: VecDeque<(Vec<Steps>, Vec<f64>)>,
    /// The last game's own rule.
    mixed: Steps,
    /// The rule that acts on the usual estimate, where a Bayes rule need not have its shape.
    usual: Option<Steps>,
    lower: Lower,
    /// The best rule with plain cuts, and the best of any kind.
    plain: (Steps, Worst),
    best: (Steps, Worst),
}

impl Cells {
    fn of<'a>(rules: impl Iterator<Item = &'a Steps> + Clone) -> Self {
        let cuts = sorted(rules.clone().flat_map(|rule| rule.cuts.iter().copied()).collect());
        let menu = |&y: &f64| {
            let mut menu = Vec::new();
            for &(action, _) in rules.clone().flat_map(|rule| rule.at(y)) {
                menu.extend((!menu.contains(&action)).then_some(action));
            }
            menu
        };
        Self { menus: cuts.iter().chain(&[f64::INFINITY]).map(menu).collect(), cuts }
    }
}

impl Choice {
    /// The relative gap that is reached unless another is asked for.
    pub fn default_tolerance(&self) -> f64 {
        if self.model.outcomes().are_counts() { 1e-8 } else { 1e-6 }
    }

    /// The best rule and the best prior that can be found, with work stopping at this relative gap.
    pub fn minimax(&self, tolerance: f64) -> Result<Minimax> {
        let mut search = Search::new(self)?;
        if self.is_hopeless() {
            let (rule, worst) = search.best;
            return Ok(Minimax {
                rule,
                worst,
                prior: None,
                risk: Bracket { lower: f64::INFINITY, upper: f64::INFINITY },
            });
        }
        let (allowance, mut polished) = (self.monitor.allowing(MOST_WORK), 0);
        for _ in 0..MOST_ROUNDS {
            let (outcome, work) = measured(|| search.round(&allowance));
            outcome?;
            polished += usize::from(search.gap(&search.best.1) <= tolerance);
            let patience = if search.gap(&search.plain.1) <= tolerance { POLISH } else { 4 * POLISH };
            if search.gap(&search.plain.1) <= AIM.min(tolerance) || polished > patience || !allowance.afford(work) {
                break;
            }
        }
        search.finish(tolerance)
    }

    /// The values of θ that a first game needs: the anchors from both sides, and some a little way from each pivot.
    fn opening(&self) -> Vec<f64> {
        if let Some(states) = &self.states {
            let spread = states.iter().copied().step_by(states.len().div_ceil(FEW_STATES));
            return sorted(spread.chain(self.anchors()).collect());
        }
        let near = |&pivot: &f64| [-2.0, -0.75, 0.75, 2.0].map(|step| pivot + step * self.model.resolution(pivot));
        let mut thetas: Vec<f64> = self.pivots.iter().flat_map(near).filter(|&theta| self.allows(theta)).collect();
        for anchor in self.anchors() {
            let sides: Vec<f64> = self.sides(anchor).collect();
            let losses = self.losses(&sides);
            let scale = largest(self.losses(&near(&anchor)).concat().into_iter().filter(|loss| loss.is_finite()));
            let jumps = losses.iter().any(|loss| loss.iter().any(|value| (value - loss[0]).abs() > 1e-9 * scale));
            thetas.extend(if jumps { sides } else { vec![anchor] });
        }
        sorted(thetas)
    }

    /// Solves the game between some θ and the lotteries in some cells. `scale` is about its value.
    fn play(&self, thetas: &[f64], losses: &[Vec<f64>], cells: &Cells, scale: f64, monitor: &Monitor) -> Result<Play> {
        let game = Game {
            model: &self.model,
            thetas,
            cuts: &cells.cuts,
            menus: &cells.menus,
            loss: &|action, run| losses[action as usize][run].to_vec(),
            scale: scale.clamp(f64::MIN_POSITIVE, 1e250),
            negligible: 1e-20,
            floor: 0.0,
        };
        game.solve(GAME_GAP, monitor)
    }

    /// The Bayes rule for point masses, and its Bayes risk less the rounding error.
    fn answer(&self, prior: &Measure) -> Result<(Steps, f64)> {
        let rule = self.bayes_for_atoms(&prior.atoms, &prior.weights)?;
        let risks = each!(&self.risks(&rule, &prior.atoms), |risk| risk.min(1e250));
        Ok((rule, dot(&prior.weights, &risks) / prior.weights.iter().sum::<f64>() * (1.0 - self.noise())))
    }
}

impl<'a> Search<'a> {
    fn new(choice: &'a Choice) -> Result<Self> {
        let base = choice.opening();
        // Atoms with great losses would decide the first rule alone.
        let losses = choice.losses(&base);
        let stakes: Vec<f64> = (0..base.len()).map(|k| largest(losses.iter().map(|loss| loss[k])).min(1e250)).collect();
        let positive = sorted(stakes.iter().copied().filter(|stake| *stake > 0.0).collect());
        let typical = positive.get(positive.len() / 2).copied().unwrap_or(1.0);
        let prior = Measure { atoms: base.clone(), weights: each!(&stakes, |stake| (typical / stake).min(1.0)) };
        let (rule, _) = choice.answer(&prior)?;
        let best = (rule.clone(), choice.worst(&rule)?);
        let usual = choice.model.family.exponential().is_none().then(|| choice.plug_in_rule()).transpose()?;
        let recent = VecDeque::from([(vec![rule.clone()], Vec::new())]);
        Ok(Self {
            choice,
            base,
            support: Vec::new(),
            recent,
            mixed: rule,
            usual,
            lower: Lower::default(),
            plain: best.clone(),
            best,
        })
    }

    fn gap(&self, worst: &Worst) -> f64 {
        Bracket { lower: self.lower.risk, upper: worst.risk }.gap()
    }

    fn round(&mut self, allowance: &Monitor) -> Result<()> {
        let choice = self.choice;
        let peaks = self.recent.iter().flat_map(|round| &round.1);
        let thetas = sorted(self.base.iter().chain(&self.support).chain(peaks).copied().collect());
        let cells = Cells::of(self.recent.iter().flat_map(|round| &round.0).chain([&self.mixed]));
        let losses = choice.losses(&thetas);
        let scale = choice.largest_risk(&self.mixed, &thetas).min(self.best.1.risk);
        let play = choice.play(&thetas, &losses, &cells, scale, allowance)?;
        let value = largest(play.risks.iter().copied());

        let plain = Solved { choice, thetas: &thetas, losses: &losses, cuts: &cells.cuts, play: &play }.tidied();
        self.mixed = play.rule(&cells.cuts, SLIGHT);
        let mut peaks = self.judge(&plain, true, value)?;
        if choice.largest_risk(&plain, &thetas) > value * (1.0 + AIM) {
            peaks.extend(self.judge(&self.mixed.clone(), false, value)?);
        }

        if let Some(shaped) =
            self.usual.as_ref().map(|usual| shaped_like(usual, &plain)).filter(|shaped| *shaped != plain)
        {
            peaks.extend(self.judge(&shaped, true, value)?);
        }

        let prior = Measure { atoms: thetas, weights: play.weights };
        let (bayes, risk) = choice.answer(&prior)?;
        self.support = needed(&prior, &play.risks).atoms;
        if risk >= self.lower.risk {
            self.lower = Lower { risk, prior, risks: play.risks, cells };
        }
        self.recent.push_front((vec![bayes, plain], peaks));
        self.recent.truncate(MEMORY);
        Ok(())
    }

    /// Keeps a rule if it is the best so far, and returns the θ at which its risk peaks near the game's value or above.
    fn judge(&mut self, rule: &Steps, is_plain: bool, value: f64) -> Result<Vec<f64>> {
        let Survey { worst, mut peaks } = self.choice.survey(rule)?;
        for kept in [&mut self.best].into_iter().chain(is_plain.then_some(&mut self.plain)) {
            if worst.risk < kept.1.risk {
                *kept = (rule.clone(), worst);
            }
        }
        peaks.retain(|&(theta, risk)| risk > 0.9 * value && self.choice.allows(theta));
        peaks.sort_on(|item| -item.1);
        Ok(peaks.into_iter().take(2 * rule.lotteries.len() + 2).map(|peak| peak.0).collect())
    }

    /// The rule that ignores the observation, and takes each action as often as the best rule does at the likeliest θ.
    /// It is all that can be done where the θ that matter cannot be told apart.
    fn blind(&self) -> Option<(Steps, Worst)> {
        let Measure { atoms, weights } = &self.lower.prior;
        let likeliest = (0..atoms.len()).max_by(|&a, &b| weights[a].total_cmp(&weights[b]))?;
        let lottery = (0..).map(f64::from).zip(self.choice.probabilities(&self.best.0, atoms[likeliest])).collect();
        let rule = Steps::new(Vec::new(), vec![lottery]);
        self.choice.worst(&rule).ok().map(|worst| (rule, worst))
    }

    /// The plainest rule and the smallest prior that do as well as is needed.
    fn finish(self, tolerance: f64) -> Result<Minimax> {
        let enough = tolerance.max(1.01 * self.gap(&self.best.1));
        let is_enough = |(_, worst): &(Steps, Worst)| self.gap(worst) <= enough;
        let plain = Some(self.plain.clone()).filter(is_enough).or_else(|| self.blind().filter(is_enough));
        let (rule, worst) = plain.unwrap_or_else(|| self.best.clone());
        let Lower { mut risk, mut prior, risks, cells } = self.lower;
        let choice = self.choice;
        // Any prior proves a risk of 0.
        let needed = if worst.risk > 0.0 {
            needed(&prior, &risks)
        } else {
            Measure { atoms: vec![choice.pivots[0]], weights: vec![1.0] }
        };
        for atoms in [choice.merged(&needed), needed.atoms].into_iter().filter(|atoms| !atoms.is_empty()) {
            let play = choice.play(&atoms, &choice.losses(&atoms), &cells, worst.risk, &choice.monitor)?;
            let smaller = Measure { atoms, weights: play.weights };
            let (_, lower) = choice.answer(&smaller)?;
            if (Bracket { lower, upper: worst.risk }).gap() <= enough {
                (risk, prior) = (lower, smaller);
                break;
            }
        }
        require!(
            risk <= worst.risk * (1.0 + 1e-10) + f64::MIN_POSITIVE,
            Inconsistent: "a Bayes risk of {risk} came out above a worst case of {}, which is impossible",
            worst.risk
        );
        let Measure { atoms: support, weights } = prior.normalised();
        let risk = Bracket { lower: risk.min(worst.risk), upper: worst.risk };
        Ok(Minimax { rule, worst, prior: Some(Prior::Discrete { support, weights }), risk })
    }
}

/// The usual rule with each cut moved to another rule's nearest one between the same actions.
///
/// Under heavy tails a far observation is taken for noise, so a Bayes rule turns back there, at a great cost to any θ
/// that the prior leaves out. This keeps what it does in the middle.
fn shaped_like(usual: &Steps, rule: &Steps) -> Steps {
    let moved = |(i, &cut): (usize, &f64)| {
        let alike = (0..rule.cuts.len()).filter(|&j| rule.lotteries[j..=j + 1] == usual.lotteries[i..=i + 1]);
        alike.map(|j| rule.cuts[j]).min_by(|a, b| (a - cut).abs().total_cmp(&(b - cut).abs())).unwrap_or(cut)
    };
    Steps::new(usual.cuts.iter().enumerate().map(moved).collect(), usual.lotteries.clone())
}

/// The atoms whose weight is more than their relative slack. The barrier leaves the product of the two all but 0.
fn needed(prior: &Measure, risks: &[f64]) -> Measure {
    let top = largest(risks.iter().copied());
    let is_needed = |k: &usize| prior.weights[*k] * top >= top - risks[*k];
    let (atoms, weights) = (0..risks.len()).filter(is_needed).map(|k| (prior.atoms[k], prior.weights[k])).unzip();
    Measure { atoms, weights }
}

impl Choice {
    /// One θ for each cluster of atoms that closed in on the same peak. A jump in a loss parts two clusters.
    fn merged(&self, prior: &Measure) -> Vec<f64> {
        /// The widest step in a cluster, in standard errors, and the share of the largest loss that counts as a jump.
        const CLOSE: f64 = 0.02;
        const JUMP: f64 = 0.05;
        let (thetas, losses) = (&prior.atoms, self.losses(&prior.atoms));
        let together = |&a: &usize, &b: &usize| {
            let jump = JUMP * largest(losses.iter().map(|loss| loss[a].max(loss[b])));
            let is_near = thetas[b] - thetas[a] < CLOSE * self.model.resolution(thetas[a]);
            self.states.is_none() && is_near && losses.iter().all(|loss| (loss[a] - loss[b]).abs() <= jump)
        };
        let centre = |cluster: &[usize]| {
            let members = || cluster.iter().map(|&k| thetas[k]);
            let on_landmark = members().find(|theta| self.landmarks.contains(theta));
            let beside_one = || members().find(|&theta| self.snapped(theta, &self.landmarks) != theta);
            let (first, total) = (thetas[cluster[0]], cluster.iter().map(|&k| prior.weights[k]).sum::<f64>());
            let offset: f64 = cluster.iter().map(|&k| (thetas[k] - first) * prior.weights[k] / total).sum();
            on_landmark.or_else(beside_one).unwrap_or(first + offset)
        };
        (0..thetas.len()).collect::<Vec<_>>().chunk_by(together).map(centre).collect()
    }
}
