//! Syntax to arithmetic.

use super::{Kind, Scope, Syntax};
use crate::Result;
use crate::expression::{ACTION, Binary, Expr, Function, REST, THETA, Unary};
use crate::numeric::MAGNITUDES;
use crate::words::{exact, suggestion};

const UNARY: [(&str, Unary); 6] = [
    ("exp", Unary::Exp),
    ("log", Unary::Log),
    ("ln", Unary::Log),
    ("sqrt", Unary::Sqrt),
    ("abs", Unary::Abs),
    ("sign", Unary::Sign),
];

impl Scope {
    /// The expression, with each name given its meaning by `variable`.
    pub(crate) fn bind(
        &self,
        syntax: &Syntax,
        variable: &mut dyn FnMut(&Syntax, &str) -> Result<Expr>,
    ) -> Result<Expr> {
        Ok(match &syntax.kind {
            Kind::Number(value) => (*value).into(),
            Kind::Name(name) => variable(syntax, name)?,
            Kind::Negate(inner) => self.bind(inner, variable)?.unary(Unary::Negate),
            Kind::Binary(Binary::Subtract, sides) if sides[0].text() == "1" && sides[1].text() == "theta" => {
                let theta = self.bind(&sides[1], variable)?;
                if variable(syntax, "1 - theta").is_ok_and(|rest| rest.is_variable(REST)) {
                    Expr::variable(REST)
                } else {
                    Expr::from(1.0) - theta
                }
            }
            Kind::Binary(op, sides) => self.bind(&sides[0], variable)?.binary(*op, self.bind(&sides[1], variable)?),
            Kind::Call(name, arguments) => {
                let values = arguments.iter().map(|argument| self.bind(&argument.1, variable));
                let values: Vec<Expr> = values.collect::<Result<_>>()?;
                let unary = UNARY.iter().find(|known| known.0 == *name);
                match (unary, self.functions.iter().find(|known| known.0 == *name), &values[..]) {
                    (Some((_, op)), _, [value]) => value.clone().unary(*op),
                    (Some(_), ..) => return Err(syntax.error(format!("`{name}` takes one argument"))),
                    (_, Some((_, callback)), _) => Expr::call(callback.clone(), values),
                    (_, _, [first, rest @ ..]) if matches!(*name, "min" | "max") && (1..50).contains(&rest.len()) => {
                        let op = if *name == "min" { Binary::Min } else { Binary::Max };
                        rest.iter().fold(first.clone(), |a, b| a.binary(op, b.clone()))
                    }
                    _ if matches!(*name, "min" | "max") => {
                        return Err(syntax.error(format!("`{name}` takes 2 to 50 arguments")));
                    }
                    _ => {
                        let advice = suggestion(name, &["exp", "log", "sqrt", "abs", "min", "max", "sign"]);
                        return Err(syntax.error(format!("unknown function `{name}`. {advice}")));
                    }
                }
            }
            Kind::Saved(_) | Kind::Tuple(_) | Kind::Formula(_) => {
                return Err(syntax.error("expected a number or arithmetic here"));
            }
        })
    }

    /// A function of the named variables.
    pub(crate) fn function(&self, syntax: &Syntax, variables: &[(&str, usize)]) -> Result<Function> {
        let expr = self.bind(syntax, &mut |place, name| {
            Ok(match (variables.iter().find(|known| known.0 == name), name) {
                (Some((_, index)), _) => Expr::variable(*index),
                (_, "1 - theta") if variables.contains(&("theta", THETA)) => Expr::variable(REST),
                (_, "pi") => std::f64::consts::PI.into(),
                (_, "inf" | "Inf") => f64::INFINITY.into(),
                _ if variables.is_empty() => return Err(place.error(format!("expected a number, not `{name}`"))),
                _ => {
                    let known: Vec<&str> = variables.iter().map(|known| known.0).collect();
                    return Err(place.error(format!("unknown name `{name}`. {}", suggestion(name, &known))));
                }
            })
        })?;
        Ok(Function { text: syntax.text().into(), expr })
    }

    pub(crate) fn in_theta(&self, syntax: &Syntax) -> Result<Function> {
        self.function(syntax, &[("theta", THETA)])
    }

    pub(crate) fn in_theta_and_action(&self, syntax: &Syntax) -> Result<Function> {
        self.function(syntax, &[("theta", THETA), ("d", ACTION), ("g", crate::loss::TARGET)])
    }

    /// A target: an expression in `theta`.
    pub fn target(&self, text: &str) -> Result<Function> {
        self.in_theta(&Syntax::parse(text)?)
    }

    pub(crate) fn constant(&self, syntax: &Syntax) -> Result<f64> {
        let value = self.function(syntax, &[])?.expr.number().filter(|value| !value.is_nan());
        value.ok_or_else(|| syntax.error("this is not a number"))
    }

    /// A call's arguments, which are all finite numbers within the limits.
    pub(crate) fn constants<const N: usize>(&self, call: &Syntax, names: [&str; N]) -> Result<[f64; N]> {
        let mut values = [0.0; N];
        for ((value, argument), name) in values.iter_mut().zip(call.arguments(names)?).zip(names) {
            *value = self.constant(argument)?;
            if *value != 0.0 && !MAGNITUDES.contains(&value.abs()) {
                return Err(
                    argument.error(format!("`{name}` is {}, outside the limits of 1e-100 to 1e100", exact(*value)))
                );
            }
        }
        Ok(values)
    }
}
