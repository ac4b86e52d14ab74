//! A loss with its corners rounded off.

use super::{ACTION, Binary, Expr, Node, Unary};

impl Expr {
    /// The expression with each |a| that depends on d replaced by √(a² + ε²), and `min`, `max`, `sign` and the inequalities to match.
    /// ε is the change in a over `radius` in d, judged at this θ and d.
    ///
    /// Each level of `min` or `max` doubles the size of what is under it, so the result is `None` past `most` nodes.
    pub fn rounded(&self, radius: f64, theta: f64, action: f64, most: usize) -> Option<Self> {
        let inner = |a: &Self| a.rounded(radius, theta, action, most);
        let size = |a: Self| {
            let change = |side: f64| (a.at(theta, action + side * radius) - a.at(theta, action)).abs();
            let epsilon = change(1.0).max(change(-1.0));
            (a.power(2.0) + epsilon * epsilon).unary(Unary::Sqrt)
        };
        let rounded = match &*self.0 {
            _ if !self.uses(ACTION) => self.clone(),
            Node::Unary(Unary::Abs, a) => size(inner(a)?),
            Node::Unary(Unary::Sign, a) => inner(a).map(|a| a.clone() / size(a))?,
            Node::Unary(op, a) => inner(a)?.unary(*op),
            Node::Binary(op @ (Binary::Min | Binary::Max), ..) => {
                let side = if *op == Binary::Max { 0.5 } else { -0.5 };
                let join = |a: Self, b: Self| (a.clone() + &b) * 0.5 + size(a - b) * side;
                // Joining in pairs keeps the levels few.
                let mut terms: Vec<Self> = self.operands(*op).into_iter().map(inner).collect::<Option<_>>()?;
                while terms.len() > 1 {
                    terms = terms.chunks(2).filter_map(|pair| pair.iter().cloned().reduce(join)).collect();
                }
                terms.pop()?
            }
            Node::Binary(Binary::Less | Binary::LessOrEqual, low, high)
            | Node::Binary(Binary::Greater | Binary::GreaterOrEqual, high, low) => {
                (inner(&(high.clone() - low).unary(Unary::Sign))? + 1.0) * 0.5
            }
            Node::If([test, a, b]) if test.uses(ACTION) && matches!(*test.0, Node::Binary(op, ..) if op.compares()) => {
                let share = inner(test)?;
                share.clone() * inner(a)? + (Self::from(1.0) - share) * inner(b)?
            }
            Node::If([test, a, b]) => test.clone().choose(inner(a)?, inner(b)?),
            Node::Binary(op, a, b) => inner(a)?.binary(*op, inner(b)?),
            Node::Number(_) | Node::Variable(_) | Node::Call(..) => self.clone(),
        };
        (rounded.nodes() <= most).then_some(rounded)
    }

    /// What a chain of one operator joins.
    fn operands(&self, chained: Binary) -> Vec<&Self> {
        match &*self.0 {
            Node::Binary(op, a, b) if *op == chained => [a.operands(chained), b.operands(chained)].concat(),
            _ => vec![self],
        }
    }

    /// The number of nodes that an evaluation visits.
    pub fn nodes(&self) -> usize {
        let mut count = 0;
        self.walk(&mut |_| count += 1);
        count
    }
}
