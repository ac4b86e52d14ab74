//! The minimax rule on a ball, and on the whole space.

use super::game::{BayesRule, Game};
use super::{Ball, BallRule, Shells};
use crate::minimax::{Bracket, Proof};
use crate::numeric::curve::Curve;
use crate::numeric::largest;
use crate::numeric::work::SECOND;
use crate::solver::{Mass, Measure, Objective, Solution, assess, maximise};
use crate::words::exact;
use crate::{Interval, Law, Result, Worst};

/// The most standard errors by which the length of x may move across the range.
const WIDEST: f64 = 500.0;
const MOST_WORK: usize = 30 * SECOND;
/// The width of a panel of nodes, at first and at least. Panels half as wide measure the error.
const PANEL: f64 = 3.5;
const FINEST: f64 = 0.4;

/// A rule for many means, and a proof that no other can do much better.
#[derive(Clone)]
pub struct BallSaddle {
    /// The rule.
    pub rule: BallRule,
    /// Its worst case.
    pub worst: Worst,
    /// The prior, or the sequence of them, whose Bayes risk bounds every rule's worst case.
    pub proof: Proof,
}

impl BallSaddle {
    /// Where the minimax risk lies.
    pub fn bracket(&self) -> Bracket {
        Bracket { lower: self.proof.bound().min(self.worst.risk), upper: self.worst.risk }
    }
}

impl Ball {
    /// The minimax rule, with work stopping at this relative gap.
    ///
    /// No rule of any form does better: averaging one over all rotations never raises its worst case.
    pub fn minimax(&self, tolerance: f64) -> Result<BallSaddle> {
        if self.range.is_bounded() {
            return Self { monitor: self.monitor.allowing(MOST_WORK), ..self.clone() }.on_spheres(tolerance);
        }
        require!(self.range.low == 0.0, "a range of lengths with no upper end must start at 0; give it an upper end");
        // Normal priors of a growing sd have Bayes risks that climb to the risk of the raw estimate.
        let (unit, mut terms) = (self.standard_error().log10().round() as i32, Vec::new());
        for power in 0..10 {
            let term = self.term(Law::Normal { mean: 0.0, sd: 10f64.powi(unit + power) }.into())?;
            let gap = Bracket { lower: term.bayes_risk, upper: self.raw_risk() }.gap();
            terms.push(term);
            if gap <= tolerance {
                break;
            }
        }
        let worst = self.risk(BallRule::RAW)?.worst()?;
        Ok(BallSaddle { rule: BallRule::RAW, worst, proof: Proof::Sequence { terms, diverges: false } })
    }

    /// The worst case of the observation clipped to a bounded range, to set beside the minimax rule's. Fixed nodes serve
    /// for every θ, at a tenth of the general cost.
    pub fn clipped_worst_case(&self) -> Result<f64> {
        const ACCURACY: f64 = 1e-10;
        let unit = self.standard_error();
        let span = Interval::new(self.range.low / unit, self.range.high / unit);
        if span.width() == 0.0 || span.width() > WIDEST {
            return Ok(self.risk(BallRule::Mle)?.worst()?.risk);
        }
        let game = Game::new(self, span, PANEL, &BallRule::Mle.kinks(self));
        let estimates = game.tabulated(&BallRule::Mle);
        let (_, top) = Curve::bound(|radii| game.gradients(&estimates, radii), &game.breaks(), ACCURACY, game.noise())?;
        Ok(top * unit * unit)
    }

    fn on_spheres(&self, tolerance: f64) -> Result<BallSaddle> {
        let unit = self.standard_error();
        let span = Interval::new(self.range.low / unit, self.range.high / unit);
        require!(
            self.centre(span.high) - self.centre(span.low) <= WIDEST,
            Limit: "the range is past the limit of {} standard errors; narrow it, or leave its upper end out",
            exact(WIDEST)
        );
        let mut width = PANEL;
        let (measure, level, supremum, error) = loop {
            let game = Game::new(self, span, width, &[]);
            let (measure, level, supremum) = self.least_favourable(&game, span, tolerance)?;
            width *= 0.5;
            let change = discrepancy(&game, &Game::new(self, span, width, &[]), &measure, level)?;
            if change <= supremum * (0.05 * tolerance).max(game.noise()) || width < FINEST || !game.afford(0) {
                break (measure, level, supremum, 2.0 * change + game.noise() * supremum);
            }
        };
        let heaviest = measure.atoms.iter().zip(&measure.weights).max_by(|a, b| a.1.total_cmp(b.1));
        let theta = self.range.clip(heaviest.map_or(0.0, |shell| shell.0 * unit));
        let shells = Shells::new(self, measure);
        Ok(BallSaddle {
            worst: Worst::at(theta, (supremum + error) * unit * unit, false),
            proof: Proof::Prior { prior: shells.prior(self), bayes_risk: (level - error) * unit * unit },
            rule: BallRule::Shells(shells),
        })
    }

    /// The least favourable prior, its Bayes risk, and the worst case of its Bayes rule.
    fn least_favourable(&self, game: &Game, span: Interval, tolerance: f64) -> Result<(Measure, f64, f64)> {
        let (aim, outer) = (0.5 * tolerance, Measure { atoms: vec![span.high], weights: vec![1.0] });
        if span.width() == 0.0 {
            let risk = game.gradients(&game.state(&outer, None)?, &outer.atoms)?[0];
            return Ok((outer, risk, risk));
        }
        // Out to a radius of about √p, the boundary alone is least favourable.
        let alone =
            (span.high <= 1.5 * self.dimension.sqrt()).then(|| assess(game, Mass::Unit, outer, aim)).transpose()?;
        let solution = match alone.filter(|alone| alone.gap <= aim) {
            Some(alone) => alone,
            None => hollowed(game, maximise(game, Mass::Unit, &self.opening(span), aim)?, aim)?,
        };
        Ok((solution.measure, solution.level, solution.supremum))
    }

    /// A first guess, from the limit on a wide ball. There the root of the prior's density is the lowest mode of the
    /// Laplacian, which vanishes a little past the boundary, and so the length of x has the density s J_ν²(js/R).
    fn opening(&self, span: Interval) -> Measure {
        const FLOOR: f64 = 1e-6;
        let atoms = self.radii(span, 1.2);
        let (order, edge) = (0.5 * self.dimension - 1.0, self.centre(span.high) + 2.0);
        // About the first zero of J_ν.
        let zero = order + 1.8558 * (order + 1.0).cbrt() + 0.4 / (order + 1.0).cbrt();
        let inner = self.centre(span.low) - 2.0;
        let density = |s: f64| match span.low {
            0.0 => s * xsf::bessel_j(order, zero * s / edge).powi(2),
            _ => (std::f64::consts::PI * (s - inner) / (edge - inner)).sin().powi(2),
        };
        let densities: Vec<f64> = atoms.iter().map(|&t| density(self.centre(t))).collect();
        let top = largest(densities.iter().copied());
        Measure { atoms, weights: densities.iter().map(|density| (density / top).max(FLOOR)).collect() }.normalised()
    }
}

/// The solution without as many of its innermost spheres as it can spare. In many dimensions their weights fall far
/// below the tolerance, and are then only what the solver's barrier left.
fn hollowed(game: &Game, mut best: Solution<BayesRule>, tolerance: f64) -> Result<Solution<BayesRule>> {
    let whole = best.measure.clone();
    let (mut spared, mut most) = (0, whole.weights.iter().take_while(|weight| **weight < tolerance.min(1e-6)).count());
    while spared < most {
        let count = (spared + most).div_ceil(2);
        let trial = assess(game, Mass::Unit, whole.retain(|t, _| t >= whole.atoms[count]).normalised(), tolerance)?;
        if trial.gap <= tolerance {
            (best, spared) = (trial, count);
        } else {
            most = count - 1;
        }
    }
    Ok(best)
}

/// The most that finer nodes change the risk of a prior's Bayes rule, wherever it could come near `level`.
fn discrepancy(game: &Game, finer: &Game, measure: &Measure, level: f64) -> Result<f64> {
    let edges = crate::numeric::sorted([game.breaks(), measure.atoms.clone()].concat());
    let probes: Vec<f64> = edges.windows(2).map(|ends| 0.5 * (ends[0] + ends[1])).chain(edges.clone()).collect();
    let [coarse, fine] = [game, finer].map(|game| game.gradients(&game.state(measure, None)?, &probes));
    let harm = |(coarse, fine): (&f64, f64)| match (coarse - fine).abs() {
        change if coarse + 1e3 * change < level * (1.0 - 1e-3) => 0.0,
        change => change.min(f64::INFINITY),
    };
    Ok(largest(coarse?.iter().zip(fine?).map(harm)))
}
