//! A loss with its corners rounded off.

use super::{ACTION, Binary, Expr, Node, Unary};

impl Expr {
    /// The expression with each |a| that depends on d replaced by √(a² + ε²), and `min`, `max` and `sign` to match.
    /// ε is the change in a over `radius` in d, judged at this θ and d.
    pub fn rounded(&self, radius: f64, theta: f64, action: f64) -> Self {
        let inner = |a: &Self| a.rounded(radius, theta, action);
        let size = |a: Self| {
            let change = |side: f64| (a.at(theta, action + side * radius) - a.at(theta, action)).abs();
            let epsilon = change(1.0).max(change(-1.0));
            (a.power(2.0) + epsilon * epsilon).unary(Unary::Sqrt)
        };
        match &*self.0 {
            _ if !self.uses(ACTION) => self.clone(),
            Node::Unary(Unary::Abs, a) => size(inner(a)),
            Node::Unary(Unary::Sign, a) => inner(a) / size(inner(a)),
            Node::Unary(op, a) => inner(a).unary(*op),
            Node::Binary(op @ (Binary::Min | Binary::Max), a, b) => {
                let side = if *op == Binary::Max { 0.5 } else { -0.5 };
                (inner(a) + inner(b)) * 0.5 + size(inner(a) - inner(b)) * side
            }
            Node::Binary(op, a, b) => inner(a).binary(*op, inner(b)),
            Node::Number(_) | Node::Variable(_) | Node::Call(..) => self.clone(),
        }
    }
}
