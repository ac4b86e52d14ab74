//! Evaluation beyond the range of an f64, by carrying each value's logarithm. Tails are judged with it: whether
//! e^θ outgrows a density is settled where both have long overflowed.

use super::{ACTION, Binary, Expr, Node, REST, THETA, Unary};
use crate::numeric::chart::Points;

/// A number as itself, and as its sign and the log of its size.
#[derive(Clone, Copy)]
struct Wide {
    value: f64,
    sign: f64,
    log: f64,
}

fn is_safe(value: f64) -> bool {
    (1e-280..1e280).contains(&value.abs())
}

impl Wide {
    fn new(value: f64) -> Self {
        Self { value, sign: Unary::Sign.apply(value), log: value.abs().ln() }
    }

    fn from_log(sign: f64, log: f64) -> Self {
        Self { value: sign * log.exp(), sign: if log == f64::NEG_INFINITY { 0.0 } else { sign }, log }
    }

    fn add(self, other: Self) -> Self {
        let (small, large) = if self.log < other.log { (self, other) } else { (other, self) };
        let ratio = small.sign * large.sign * (small.log - large.log).exp();
        if small.sign == 0.0 { large } else { Self::from_log(large.sign, large.log + ratio.ln_1p()) }
    }

    fn unary(self, op: Unary) -> Self {
        match op {
            Unary::Negate => Self { value: -self.value, sign: -self.sign, ..self },
            Unary::Abs => Self { value: self.value.abs(), sign: self.sign.abs(), ..self },
            Unary::Sign => Self::new(self.sign),
            Unary::Exp => Self::from_log(1.0, self.value),
            Unary::Log => Self::new(if self.sign < 0.0 { f64::NAN } else { self.log }),
            Unary::Sqrt => Self::from_log(self.sign.sqrt(), 0.5 * self.log),
            Unary::ExpRemainder if self.value > 600.0 => self.unary(Unary::Exp),
            Unary::ExpRemainder if self.value < -1e200 => self.unary(Unary::Negate),
            Unary::Tanh if self.value.abs() < 1e-200 => self,
            Unary::Floor | Unary::Round if self.value.abs() > 1e200 => self,
            Unary::ExpRemainder | Unary::Tanh | Unary::Floor | Unary::Round => Self::new(op.apply(self.value)),
        }
    }

    fn binary(self, op: Binary, other: Self) -> Self {
        let plain = op.apply(self.value, other.value);
        if is_safe(self.value) && is_safe(other.value) && (is_safe(plain) || op.compares()) {
            return Self::new(plain);
        }
        match op {
            Binary::Add => self.add(other),
            Binary::Subtract => self.add(other.unary(Unary::Negate)),
            Binary::Multiply => Self::from_log(self.sign * other.sign, self.log + other.log),
            Binary::Divide => Self::from_log(self.sign * 1f64.copysign(other.sign), self.log - other.log),
            Binary::Power if other.sign == 0.0 => Self::new(1.0),
            Binary::Power => Self::from_log(1f64.copysign(self.sign).powf(other.value), other.value * self.log),
            Binary::Min | Binary::Max if plain.is_nan() => Self::new(plain),
            Binary::Min | Binary::Max => {
                let larger = self.add(other.unary(Unary::Negate)).sign > 0.0;
                if larger == (op == Binary::Max) { self } else { other }
            }
            _ if plain.is_nan() || self.log == other.log => Self::new(op.apply(self.sign, other.sign)),
            _ => Self::new(op.apply(self.add(other.unary(Unary::Negate)).sign, 0.0)),
        }
    }
}

impl Expr {
    /// The values of an expression in θ and d, as factors of e^`weight`. Where a value leaves the range of an f64,
    /// its log is added to the weight and its sign is returned.
    pub fn evaluate_scaled(&self, theta: &Points, action: &[f64], weight: &mut [f64]) -> Vec<f64> {
        let mut values = self.evaluate(&[&theta.value, &theta.rest, action]);
        let extremes = each!(&theta.log, &theta.log_rest, |a, b| a.abs().max(b.abs()));
        let awkward =
            |sum: usize, (value, extreme): (&f64, &f64)| sum + usize::from(!is_safe(*value) | (*extreme > 300.0));
        if extremes.len() == values.len() && vectorised!(values.iter().zip(&extremes).fold(0, awkward)) == 0 {
            return values;
        }
        let (opaque, exact_zeros) = (self.calls_out(), !self.may_underflow());
        for (i, (value, weight)) in values.iter_mut().zip(weight).enumerate() {
            let place = i.min(extremes.len() - 1);
            if extremes[place] <= 300.0 && (is_safe(*value) || *value == 0.0 && exact_zeros) {
                continue;
            }
            let at = theta.at(place);
            if opaque {
                // A caller's function cannot follow θ where θ has rounded to an end.
                let lost = at.log.abs() > 700.0 || at.value == 1.0 && at.rest != 0.0;
                *value = if lost && !value.is_finite() { f64::NAN } else { *value };
            } else if *weight > f64::NEG_INFINITY {
                let known = |value: f64, log: f64| Wide { value, ..Wide::from_log(1f64.copysign(value), log) };
                let mut variables = [Wide::new(0.0); 3];
                (variables[THETA], variables[REST]) = (known(at.value, at.log), known(at.rest, at.log_rest));
                variables[ACTION] = Wide::new(action[i.min(action.len() - 1)]);
                let wide = self.wide(&variables);
                // A value in range stays a factor, so that a zero of it does not hide the weight there.
                (*value, *weight) = match wide.log {
                    log if log.is_nan() => (f64::NAN, *weight),
                    _ if is_safe(wide.value) || wide.sign == 0.0 => (wide.value, *weight),
                    log => (wide.sign, *weight + log),
                };
            }
        }
        values
    }

    /// Whether a value of 0 may stand for one that is too small to hold. Sums, multiples and choices lose none.
    fn may_underflow(&self) -> bool {
        self.any(|node| match &*node.0 {
            Node::Unary(op, _) => matches!(op, Unary::Exp | Unary::ExpRemainder),
            Node::Binary(Binary::Multiply, a, b) => a.number().is_none() && b.number().is_none(),
            Node::Binary(op, ..) => matches!(op, Binary::Divide | Binary::Power),
            _ => false,
        })
    }

    fn wide(&self, variables: &[Wide; 3]) -> Wide {
        match &*self.0 {
            Node::Number(value) => Wide::new(*value),
            Node::Variable(i) => variables[*i],
            Node::Unary(op, a) => a.wide(variables).unary(*op),
            Node::Binary(op, a, b) => a.wide(variables).binary(*op, b.wide(variables)),
            Node::If([test, a, b]) => match test.wide(variables) {
                test if test.value.is_nan() => test,
                test => (if test.sign == 0.0 { b } else { a }).wide(variables),
            },
            Node::Call(..) => Wide::new(self.at(variables[THETA].value, variables[ACTION].value)),
        }
    }
}
