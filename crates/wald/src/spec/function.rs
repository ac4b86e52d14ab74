//! Syntax to arithmetic.

use super::{Kind, Scope, Syntax};
use crate::Result;
use crate::expression::{ACTION, Binary, Expr, Function, REST, THETA, Unary};
use crate::numeric::MAGNITUDES;
use crate::words::{exact, suggestion};

const UNARY: [(&str, Unary); 9] = [
    ("exp", Unary::Exp),
    ("log", Unary::Log),
    ("ln", Unary::Log),
    ("sqrt", Unary::Sqrt),
    ("abs", Unary::Abs),
    ("sign", Unary::Sign),
    ("tanh", Unary::Tanh),
    ("floor", Unary::Floor),
    ("round", Unary::Round),
];

/// The functions that every expression may call.
pub(super) fn built_in_functions() -> Vec<&'static str> {
    UNARY.iter().map(|known| known.0).chain(["min", "max", "if"]).collect()
}

/// Gives a name its meaning, or refuses it.
type Names<'a> = &'a mut dyn FnMut(&Syntax, &str) -> Result<Expr>;
/// Gives `column == "text"` its meaning, from the column's name and the text, or refuses it.
type Labels<'a> = &'a mut dyn FnMut(&Syntax, &str, &str) -> Result<Expr>;

impl Scope {
    /// The expression, with each name given its meaning by `variable`.
    pub(crate) fn bind(&self, syntax: &Syntax, variable: Names) -> Result<Expr> {
        self.bind_with_labels(syntax, variable, &mut |place, _, _| Err(place.error("only --where compares text")))
    }

    /// The same, where a column may be compared with text.
    pub(crate) fn bind_with_labels(&self, syntax: &Syntax, variable: Names, labels: Labels) -> Result<Expr> {
        let mut bind = |inner: &Syntax| self.bind_with_labels(inner, variable, labels);
        Ok(match &syntax.kind {
            Kind::Number(value) => (*value).into(),
            Kind::Name(name) => variable(syntax, name)?,
            Kind::Negate(inner) => bind(inner)?.unary(Unary::Negate),
            Kind::Binary(Binary::Subtract, sides) if sides[0].text() == "1" && sides[1].text() == "theta" => {
                let theta = bind(&sides[1])?;
                if variable(syntax, "1 - theta").is_ok_and(|rest| rest.is_variable(REST)) {
                    Expr::variable(REST)
                } else {
                    Expr::from(1.0) - theta
                }
            }
            Kind::Binary(op, sides) => match (op, &sides[0].kind, &sides[1].kind) {
                (Binary::Equal | Binary::NotEqual, Kind::Name(column), Kind::Text(text))
                | (Binary::Equal | Binary::NotEqual, Kind::Text(text), Kind::Name(column)) => {
                    labels(syntax, column, text)?.binary(*op, 1.0.into())
                }
                _ => bind(&sides[0])?.binary(*op, bind(&sides[1])?),
            },
            Kind::Call(name, arguments) => {
                self.call(syntax, name, arguments.iter().map(|argument| bind(&argument.1)).collect::<Result<_>>()?)?
            }
            Kind::Text(_) => {
                return Err(
                    syntax.error("text goes only in a test such as county != \"Total\"; name a column in backticks")
                );
            }
            Kind::Saved(_) | Kind::Tuple(_) | Kind::Formula(_) => {
                return Err(syntax.error("expected a number or arithmetic here"));
            }
        })
    }

    /// The caller's function of this name, or else the built-in one.
    fn call(&self, syntax: &Syntax, name: &str, values: Vec<Expr>) -> Result<Expr> {
        if let Some((_, callback)) = self.functions.iter().find(|known| known.0 == name) {
            return Ok(Expr::call(callback.clone(), values));
        }
        match (name, UNARY.iter().find(|known| known.0 == name), &values[..]) {
            (_, Some((_, op)), [value]) => Ok(value.clone().unary(*op)),
            (_, Some(_), _) => Err(syntax.error(format!("`{name}` takes one argument"))),
            ("if", _, [test, a, b]) => Ok(test.clone().choose(a.clone(), b.clone())),
            ("if", ..) => Err(syntax.error("`if` takes three arguments, as in if(theta > 0, 1, 2)")),
            ("min" | "max", _, [first, rest @ ..]) if (1..50).contains(&rest.len()) => {
                let op = if name == "min" { Binary::Min } else { Binary::Max };
                Ok(rest.iter().fold(first.clone(), |a, b| a.binary(op, b.clone())))
            }
            ("min" | "max", ..) => Err(syntax.error(format!("`{name}` takes 2 to 50 arguments"))),
            _ => Err(syntax.error(format!("unknown function `{name}`. {}", suggestion(name, &built_in_functions())))),
        }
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
