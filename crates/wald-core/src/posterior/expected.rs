//! The posterior expected loss ρ(d) under a typed loss, and its slope, for the many values of d that a search tries.

use super::Decision;
use crate::distribution::{Distribution, Mesh};
use crate::expression::Expr;
use crate::loss::Cost;
use std::cell::RefCell;

/// The breaks on each side of a cusp, each a quarter as far from it as the last.
const CUSP_LEVELS: i32 = 10;

pub(super) struct ExpectedLoss<'a> {
    pub cost: &'a Cost,
    pub theta: &'a Distribution,
    /// The target's median or mean, and its spread.
    pub centre: f64,
    pub spread: f64,
    /// ∂L/∂d.
    pub derivative: Expr,
    /// Without one, or where it has no answer, each value is an integral of its own.
    pub mesh: Option<RefCell<Mesh<'a>>>,
}

impl ExpectedLoss<'_> {
    /// ρ(d), which is infinite where it has no value.
    pub fn at(&self, d: f64) -> f64 {
        Some(self.mean(&self.cost.expr, d)).filter(|mean| !mean.is_nan()).unwrap_or(f64::INFINITY)
    }

    /// E ∂L/∂d, which is ρ′(d) unless L jumps.
    pub fn slope(&self, d: f64) -> f64 {
        self.mean(&self.derivative, d)
    }

    /// Whether a decision that was found on the mesh owes nothing to the tails and poles that it leaves out.
    pub fn confirms(&self, Decision { action, expected_loss }: Decision) -> bool {
        let Self { cost, theta, .. } = *self;
        let contains = |mesh: &RefCell<Mesh>| mesh.borrow().contains(&cost.expr, action, expected_loss);
        expected_loss.is_finite()
            && self.mesh.as_ref().is_none_or(contains)
            && !theta.meets_pole(&cost.expr, action, &cost.kinks_at(action))
    }

    /// Half the log of the slope's positive part over its negative part, which has the slope's sign. Where the loss is
    /// level around the target both parts are tails, whose difference spans decades while this stays nearly straight.
    pub fn imbalance(&self, d: f64) -> f64 {
        match self.on_mesh(&self.derivative, d) {
            Some((0.0, _)) => 0.0,
            Some((slope, size)) => (slope / size).clamp(-1.0, 1.0).atanh(),
            None => self.integrated(&self.derivative, d),
        }
    }

    fn mean(&self, h: &Expr, d: f64) -> f64 {
        self.on_mesh(h, d).map_or_else(|| self.integrated(h, d), |(mean, _)| mean)
    }

    fn on_mesh(&self, h: &Expr, d: f64) -> Option<(f64, f64)> {
        self.mesh.as_ref()?.borrow_mut().expect(h, d, || self.kinks(d))
    }

    fn integrated(&self, h: &Expr, d: f64) -> f64 {
        self.cost.expect(self.theta, h, d).unwrap_or(f64::NAN)
    }

    /// The loss's bends in θ. Panels shrink towards a cusp such as |d − g|^1.5, where halving would take them.
    fn kinks(&self, d: f64) -> Vec<f64> {
        let mut kinks = self.cost.kinks_at(d);
        for level in (0..CUSP_LEVELS).filter(|_| self.cost.corners.cusp) {
            let step = self.spread * 0.25f64.powi(level);
            kinks.extend([d - step, d + step].into_iter().flat_map(|g| self.cost.target.crossings(g)));
        }
        kinks
    }
}
