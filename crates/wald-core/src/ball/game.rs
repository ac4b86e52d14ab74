//! The Bayes risk of a prior on spheres, as an objective for the solver.
//!
//! With f the density of the length s, and m its marginal, the Bayes risk is Σ w t² − ∫ m g² ds. Its gradient at t is the
//! risk of the Bayes rule g there, and its Hessian comes from u = f (g − tA) √(2/m).

use super::problem::Sight;
use super::{Ball, BallRule, Shells};
use crate::numeric::chebyshev::Panel;
use crate::numeric::threads::Share;
use crate::numeric::vector::{dot, exp, ln};
use crate::numeric::{sorted, spaced};
use crate::posterior::{Lanes, WIDTH};
use crate::solver::{Columns, Measure, Objective};
use crate::{Interval, Result, lanes};
use std::ops::Range;

/// The length of x is this far from its centre with a probability below 1e-17.
const REACH: f64 = 9.0;
/// Items that are worth a thread's while.
const GRAIN: usize = 24;

/// The quadrature nodes of one panel.
struct Nodes {
    lengths: Lanes,
    /// The log of each node's weight, with [`Ball::log_surface`].
    log_weights: Lanes,
}

pub(super) struct Game<'a> {
    ball: &'a Ball,
    /// The range, in standard errors.
    span: Interval,
    edges: Vec<f64>,
    panels: Vec<Nodes>,
}

/// For each panel, the Bayes estimates and the log of the marginal probability of each node.
pub(super) type BayesRule = Vec<(Lanes, Lanes)>;

impl<'a> Game<'a> {
    /// The game on panels that are at most this wide, and that end at any `kinks`.
    pub fn new(ball: &'a Ball, span: Interval, width: f64, kinks: &[f64]) -> Self {
        let (low, high) = ((ball.centre(span.low) - REACH).max(0.0), ball.centre(span.high) + REACH);
        let edges = spaced(low, high, 1 + ((high - low) / width).ceil() as usize);
        let edges = sorted(kinks.iter().copied().filter(|kink| low < *kink && *kink < high).chain(edges).collect());
        let nodes = |ends: &[f64]| {
            let lengths = Panel::nodes(ends[0], ends[1]).map(|s| s.max(1e-100));
            let surface = ball.log_surface(&lengths);
            Nodes { lengths, log_weights: lanes!(|i| surface[i] + ln(Panel::weights()[i] * (ends[1] - ends[0]))) }
        };
        Self { ball, span, panels: edges.windows(2).map(nodes).collect(), edges }
    }

    /// Any rule's estimates at the nodes, for its risk. It has no marginal.
    pub(crate) fn tabulated(&self, rule: &BallRule) -> BayesRule {
        let at = |nodes: &Nodes| super::problem::padded(&rule.standardised(self.ball, &nodes.lengths));
        self.panels.iter().map(|nodes| (at(nodes), [f64::NAN; WIDTH])).collect()
    }

    /// The panels that x can reach.
    fn window(&self, t: f64) -> Range<usize> {
        let centre = self.ball.centre(t);
        self.edges[1..].partition_point(|edge| *edge <= centre - REACH)
            ..self.edges[..self.panels.len()].partition_point(|edge| *edge < centre + REACH)
    }

    /// The risk at t over these panels. `each` gets every one's place and sight, and the log-probability of its nodes.
    #[inline(always)]
    fn risk(&self, rule: &BayesRule, t: f64, window: Range<usize>, mut each: impl FnMut(usize, &Sight, &Lanes)) -> f64 {
        let mut risk = 0.0;
        for k in window {
            let (nodes, estimates) = (&self.panels[k], &rule[k].0);
            let sight = self.ball.sight(&nodes.lengths, t);
            let logs = lanes!(|i| nodes.log_weights[i] + sight.log[i]);
            risk +=
                vectorised!(dot(&lanes!(|i| exp(logs[i].max(-600.0))), &lanes!(|i| sight.loss(i, estimates[i], t))));
            each(k, &sight, &logs);
        }
        risk
    }

    /// The risk at t, and u there.
    fn column(&self, rule: &BayesRule, t: f64, window: Range<usize>) -> (f64, Vec<f64>) {
        let mut u = Vec::with_capacity(window.len() * WIDTH);
        let risk = self.risk(rule, t, window, |k, sight, logs| {
            let (estimates, marginal) = &rule[k];
            let size = |i: usize| std::f64::consts::SQRT_2 * exp((logs[i] - 0.5 * marginal[i]).max(-300.0));
            u.extend(vectorised!(lanes!(|i| size(i) * sight.overshoot(i, estimates[i], t))));
        });
        (risk, u)
    }
}

impl Objective for Game<'_> {
    type State = BayesRule;

    fn anchors(&self) -> Vec<f64> {
        vec![self.span.low, self.span.high]
    }

    fn breaks(&self) -> Vec<f64> {
        self.ball.radii(self.span, 2.5)
    }

    /// The change in t that moves the length of x by most of its sd.
    fn resolution(&self, t: f64) -> f64 {
        let centre = self.ball.centre(t);
        self.ball.radius(centre + (0.5 + 0.5 * (t / centre).powi(2)).sqrt()) - t
    }

    fn noise(&self) -> f64 {
        self.ball.noise(self.span.high)
    }

    fn state(&self, measure: &Measure, _last: Option<&BayesRule>) -> Result<BayesRule> {
        self.ball.monitor.check()?;
        let shells = Shells::new(self.ball, measure.clone());
        let update = |nodes: &Nodes| {
            let (estimates, log) = shells.update(self.ball, &nodes.lengths);
            (estimates, lanes!(|i| log[i] + nodes.log_weights[i]))
        };
        Ok(self.panels.iter().shared_map(GRAIN, update).collect())
    }

    fn gradients(&self, rule: &BayesRule, radii: &[f64]) -> Result<Vec<f64>> {
        self.afford(radii.len() * 4000);
        Ok(radii.iter().shared_map(4 * GRAIN, |&t| self.risk(rule, t, self.window(t), |_, _, _| {})).collect())
    }

    fn columns(&self, rule: &BayesRule, stencils: &[[f64; 3]]) -> Result<Vec<Columns>> {
        self.afford(stencils.len() * 30_000);
        let around = |stencil: &[f64; 3]| {
            let window = self.window(stencil[1]);
            let [below, here, above] = stencil.map(|t| self.column(rule, t, window.clone()));
            let difference = each!(&above.1, &below.1, |above, below| above - below);
            Columns {
                gradients: [below.0, here.0, above.0],
                first: window.start * WIDTH,
                vectors: [here.1, difference],
            }
        };
        Ok(stencils.iter().shared_map(GRAIN, around).collect())
    }

    fn afford(&self, work: usize) -> bool {
        self.ball.monitor.afford(work)
    }
}
