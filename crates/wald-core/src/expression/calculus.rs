//! Derivatives, substitution and recognised forms.

use super::{Binary, Expr, Node, REST, THETA, Unary};

impl Expr {
    /// The partial derivative, away from kinks and jumps. A caller's function gets a central difference.
    pub fn derivative(&self, variable: usize) -> Expr {
        if !self.uses(variable) {
            return 0.0.into();
        }
        // factor × a′, which is exactly 0 where a is constant.
        let chain =
            |factor: Expr, a: &Expr| if a.uses(variable) { factor * a.derivative(variable) } else { 0.0.into() };
        let one = || Expr::from(1.0);
        match &*self.0 {
            Node::Number(_) => 0.0.into(),
            Node::Variable(i) => (if *i == variable { 1.0 } else { -1.0 }).into(),
            Node::Unary(op, a) => match op {
                Unary::Negate => a.derivative(variable).unary(Unary::Negate),
                Unary::Exp => chain(self.clone(), a),
                Unary::Log => chain(one() / a, a),
                Unary::Sqrt => chain(Expr::from(0.5) / self, a),
                Unary::Abs => chain(a.clone().unary(Unary::Sign), a),
                Unary::Sign | Unary::Floor | Unary::Round => 0.0.into(),
                Unary::Tanh => chain(one() - self.clone().power(2.0), a),
                Unary::ExpRemainder => chain(self.clone() + a, a),
            },
            Node::Binary(op, a, b) => match op {
                Binary::Add | Binary::Subtract => a.derivative(variable).binary(*op, b.derivative(variable)),
                Binary::Multiply => chain(b.clone(), a) + chain(a.clone(), b),
                Binary::Divide => chain(one() / b, a) - chain(self.clone() / b, b),
                Binary::Power => {
                    let lowered = a.clone().binary(Binary::Power, b.clone() - 1.0);
                    chain(b.clone() * lowered, a) + chain(self.clone() * a.clone().unary(Unary::Log), b)
                }
                Binary::Min | Binary::Max => {
                    let lean = (a.clone() - b).unary(Unary::Sign) * if *op == Binary::Max { 0.5 } else { -0.5 };
                    chain(Expr::from(0.5) + &lean, a) + chain(Expr::from(0.5) - lean, b)
                }
                // A comparison is constant between its jumps.
                _ => 0.0.into(),
            },
            Node::If([test, a, b]) => test.clone().choose(a.derivative(variable), b.derivative(variable)),
            Node::Call(..) => {
                let x = Expr::variable(variable);
                let step = (x.clone().unary(Unary::Abs) + 1e-4) * 2e-4;
                let at = |steps: f64| self.substitute(variable, &(x.clone() + step.clone() * steps));
                ((at(1.0) - at(-1.0)) * 8.0 - (at(2.0) - at(-2.0))) / (step * 12.0)
            }
        }
    }

    /// The expression with `value` in a variable's place.
    pub fn substitute(&self, variable: usize, value: &Expr) -> Expr {
        let inner = |a: &Expr| a.substitute(variable, value);
        match &*self.0 {
            Node::Variable(i) if *i == variable => value.clone(),
            Node::Number(_) | Node::Variable(_) => self.clone(),
            Node::Unary(op, a) => inner(a).unary(*op),
            Node::Binary(op, a, b) => inner(a).binary(*op, inner(b)),
            Node::If([test, a, b]) => inner(test).choose(inner(a), inner(b)),
            Node::Call(callback, arguments) => Expr::call(callback.clone(), arguments.iter().map(inner).collect()),
        }
    }

    /// The coefficients of 1, θ, θ², …, if the expression is a polynomial in θ of a low degree.
    pub fn polynomial(&self) -> Option<Vec<f64>> {
        const MOST_TERMS: usize = 9;
        let product = |a: &[f64], b: &[f64]| {
            let term = |k: usize| a.iter().enumerate().filter_map(|(i, a)| Some(a * b.get(k.checked_sub(i)?)?)).sum();
            (a.len() + b.len() - 1 <= MOST_TERMS).then(|| (0..a.len() + b.len() - 1).map(term).collect::<Vec<f64>>())
        };
        match &*self.0 {
            Node::Number(c) => Some(vec![*c]),
            Node::Variable(THETA) => Some(vec![0.0, 1.0]),
            Node::Variable(REST) => Some(vec![1.0, -1.0]),
            Node::Unary(Unary::Negate, a) => product(&a.polynomial()?, &[-1.0]),
            Node::Binary(op, a, b) => match (a.polynomial()?, op, &b.polynomial()?[..]) {
                (mut a, Binary::Add | Binary::Subtract, b) => {
                    a.resize(a.len().max(b.len()), 0.0);
                    a.iter_mut().zip(b).for_each(|(a, b)| *a = op.apply(*a, *b));
                    Some(a)
                }
                (a, Binary::Multiply, b) => product(&a, b),
                (a, Binary::Divide, [c]) => product(&a, &[1.0 / c]),
                (a, Binary::Power, &[k @ 0.0..9.0]) if k.fract() == 0.0 => {
                    (0..k as usize).try_fold(vec![1.0], |power, _| product(&power, &a))
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// θᵖ (1 − θ)^q.
    pub fn powers(p: f64, q: f64) -> Expr {
        let factor = |variable: usize, power: f64| match power {
            0.0 => 1.0.into(),
            ..0.0 => Expr::from(1.0) / Expr::variable(variable).power(-power),
            _ => Expr::variable(variable).power(power),
        };
        factor(THETA, p) * factor(REST, q)
    }

    /// (c, p, q), if the expression is c θᵖ (1 − θ)^q.
    pub fn monomial(&self) -> Option<(f64, f64, f64)> {
        match &*self.0 {
            Node::Number(c) => Some((*c, 0.0, 0.0)),
            Node::Variable(THETA) => Some((1.0, 1.0, 0.0)),
            Node::Variable(REST) => Some((1.0, 0.0, 1.0)),
            Node::Binary(op, a, b) => match (a.monomial()?, op, b.monomial()?) {
                ((c, p, q), Binary::Multiply, (d, r, s)) => Some((c * d, p + r, q + s)),
                ((c, p, q), Binary::Divide, (d, r, s)) => Some((c / d, p - r, q - s)),
                ((c, p, q), Binary::Power, (k, 0.0, 0.0)) => Some((c.powf(k), p * k, q * k)),
                _ => None,
            },
            _ => None,
        }
    }
}
