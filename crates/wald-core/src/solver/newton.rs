//! One Newton step in the weights and the places of the atoms together.
//!
//! With slacks s = v − g, the optimum has w s = 0 and g′ = 0 at every atom. The step aims at w s = μ ω instead, and μ
//! falls to 0 along the path. In the unknowns δw and y = w δθ the system is symmetric and positive definite:
//!
//! ```text
//! ( U Uᵀ + s/w    U U′ᵀ        ) (δw)   (1)        (g − v + μω/w)
//! ( U′ Uᵀ         U′ U′ᵀ + c/w ) ( y) + (0) δv  =  (      g′    )      with Σ δw = 0, and c ≥ −g″.
//! ```

use crate::numeric::skyline::{Cholesky, Skyline};

/// An atom with its multipliers. Lengths in θ are counted in `unit`s.
#[derive(Debug, Clone, Copy)]
pub(super) struct Atom {
    pub theta: f64,
    /// w.
    pub weight: f64,
    /// s.
    pub slack: f64,
    /// ω: the atom's share of the barrier.
    pub share: f64,
    /// Whether it sits on an anchor, and so cannot move.
    pub anchored: bool,
    /// The local resolution.
    pub unit: f64,
    /// ε, the step of the central differences.
    pub epsilon: f64,
    /// g, g′ and g″.
    pub gradient: f64,
    pub slope: f64,
    pub curvature: f64,
}

/// A direction for every unknown.
pub(super) struct Step {
    pub weights: Vec<f64>,
    pub slacks: Vec<f64>,
    /// δθ, in each atom's unit.
    pub moves: Vec<f64>,
    /// δv.
    pub ceiling: f64,
}

/// The factored system.
pub(super) struct Newton<'a> {
    atoms: &'a [Atom],
    ceiling: f64,
    factor: Cholesky,
    /// The solution for the right-hand side (1, 0), if the total weight is fixed.
    border: Option<Vec<f64>>,
}

impl<'a> Newton<'a> {
    /// `gram` is as the objective's expansion gives it, and `stiffness` is c.
    pub fn new(
        atoms: &'a [Atom],
        mut gram: Skyline,
        stiffness: impl Fn(&Atom) -> f64,
        ceiling: f64,
        fixed_total: bool,
    ) -> Self {
        // A central difference becomes u′.
        let to_slope = |atom: &Atom| if atom.anchored { 0.0 } else { 0.5 / atom.epsilon };
        let scale: Vec<f64> = atoms.iter().flat_map(|atom| [1.0, to_slope(atom)]).collect();
        for (row, (first, entries)) in gram.rows_mut().enumerate() {
            entries.iter_mut().zip(&scale[first..]).for_each(|(entry, other)| *entry *= scale[row] * other);
        }
        for (k, atom) in atoms.iter().enumerate() {
            *gram.diagonal_mut(2 * k) += atom.slack / atom.weight;
            *gram.diagonal_mut(2 * k + 1) += if atom.anchored { 1.0 } else { stiffness(atom) / atom.weight };
        }
        let factor = gram.cholesky();
        let border = fixed_total.then(|| factor.solve(atoms.iter().flat_map(|_| [1.0, 0.0]).collect()));
        Self { atoms, ceiling, factor, border }
    }

    /// The step toward w s = μ ω.
    pub fn toward(&self, mu: f64) -> Step {
        let side = |atom: &Atom| [atom.gradient - self.ceiling + mu * atom.share / atom.weight, atom.slope];
        let mut solution = self.factor.solve(self.atoms.iter().flat_map(side).collect());
        let total = |vector: &[f64]| vector.iter().step_by(2).sum::<f64>();
        let mut ceiling = 0.0;
        if let Some(border) = &self.border {
            ceiling = total(&solution) / total(border);
            solution.iter_mut().zip(border).for_each(|(value, border)| *value -= ceiling * border);
        }
        let pairs = || self.atoms.iter().zip(solution.chunks(2));
        Step {
            weights: pairs().map(|(_, pair)| pair[0]).collect(),
            slacks: pairs().map(|(a, pair)| (mu * a.share - a.slack * (a.weight + pair[0])) / a.weight).collect(),
            moves: pairs().map(|(atom, pair)| pair[1] / atom.weight).collect(),
            ceiling,
        }
    }
}

impl Step {
    /// The length of step at which a weight or a slack reaches 0.
    pub fn to_boundary(&self, atoms: &[Atom]) -> f64 {
        let room = |value: f64, change: f64| if change < 0.0 { -value / change } else { f64::INFINITY };
        let each = atoms.iter().enumerate();
        crate::numeric::smallest(each.map(|(k, a)| room(a.weight, self.weights[k]).min(room(a.slack, self.slacks[k]))))
    }
}
