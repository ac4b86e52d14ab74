//! Expressions that are evaluated together, with each part that they repeat computed once. A derivative repeats many.

use super::{Expr, Node};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// The number of variables that an expression in θ and d has. Each step's value is one more.
const VARIABLES: usize = super::ACTION + 1;

/// Expressions in θ and d, as a list of distinct operations.
#[derive(Clone)]
pub struct Shared<const N: usize> {
    /// Each is one operation on numbers, variables and earlier steps.
    steps: Vec<Expr>,
    results: [Expr; N],
}

impl<const N: usize> Shared<N> {
    pub fn new(exprs: [&Expr; N]) -> Self {
        let (mut steps, mut known) = (Vec::new(), FxHashMap::default());
        Self { results: exprs.map(|expr| listed(expr, &mut steps, &mut known)), steps }
    }

    /// The number of operations in one evaluation.
    pub fn operations(&self) -> usize {
        self.steps.len()
    }

    /// What [`Expr::over`] gives for each.
    pub fn over(&self, theta: &[f64], action: &[f64]) -> [Vec<f64>; N] {
        let rest = each!(theta, |theta| 1.0 - theta);
        let values = vec![std::cell::OnceCell::new(); self.steps.len()];
        let mut variables = vec![theta, &rest, action];
        for (step, value) in self.steps.iter().zip(&values) {
            variables.push(value.get_or_init(|| step.evaluate(&variables)));
        }
        self.results.each_ref().map(|result| result.evaluate(&variables))
    }
}

/// What tells one number, variable or step from any other.
type Key = (std::mem::Discriminant<Node>, u64, Vec<(bool, u64)>);

/// The number or variable that stands for an expression, once its operations are among the steps.
fn listed(expr: &Expr, steps: &mut Vec<Expr>, known: &mut FxHashMap<Key, usize>) -> Expr {
    let mut operands = Vec::new();
    let mut inner = |operand: &Expr| {
        let leaf = listed(operand, steps, known);
        operands.push(match *leaf.0 {
            Node::Variable(index) => (true, index as u64),
            _ => (false, leaf.number().map_or(0, f64::to_bits)),
        });
        leaf
    };
    let (operator, step) = match expr.node() {
        Node::Number(_) | Node::Variable(_) => return expr.clone(),
        Node::Unary(op, a) => (*op as u64, Node::Unary(*op, inner(a))),
        Node::Binary(op, a, b) => (*op as u64, Node::Binary(*op, inner(a), inner(b))),
        Node::If(parts) => (0, Node::If(parts.each_ref().map(inner))),
        Node::Call(f, all) => (Arc::as_ptr(f).addr() as u64, Node::Call(f.clone(), all.iter().map(inner).collect())),
    };
    Expr::variable(*known.entry((std::mem::discriminant(&step), operator, operands)).or_insert_with(|| {
        steps.push(Expr(Arc::new(step)));
        VARIABLES + steps.len() - 1
    }))
}
