//! `--target`: a linear combination of the metrics.

use crate::expression::Expr;
use crate::numeric::MAGNITUDES;
use crate::spec::Syntax;
use crate::words::suggestion;
use crate::{Result, Scope};

/// The variable of the first metric. Those before it have meanings of their own.
const FIRST: usize = 4;

pub(super) struct Target {
    pub coefficients: Vec<f64>,
    pub constant: f64,
}

impl Target {
    /// A metric goes by its name, or by its place as `theta1`, `theta2` and so on.
    pub fn new(scope: &Scope, text: &str, names: &[String]) -> Result<Self> {
        let syntax = Syntax::parse(text)?;
        let by_place: Vec<String> = (1..=names.len()).map(|place| format!("theta{place}")).collect();
        let expr = scope.bind(&syntax, &mut |place, name| {
            let found = [names, &by_place].into_iter().find_map(|known| known.iter().position(|known| known == name));
            found.map(|j| Expr::variable(FIRST + j)).ok_or_else(|| {
                let unnamed = |(name, by_place): (&'_ String, &'_ String)| {
                    if name.parse::<f64>().is_ok() { by_place.clone() } else { name.clone() }
                };
                let known: Vec<String> = names.iter().zip(&by_place).map(unnamed).collect();
                let advice = suggestion(name, &known.iter().map(String::as_str).collect::<Vec<_>>());
                place.error(format!("a --target combines the metrics, and `{name}` is not one. {advice}"))
            })
        })?;
        let slopes: Option<Vec<f64>> = (0..names.len()).map(|j| expr.derivative(FIRST + j).number()).collect();
        let constant = (0..names.len()).fold(expr.clone(), |expr, j| expr.substitute(FIRST + j, &0.0.into())).number();
        let (Some(coefficients), Some(constant), false) = (slopes, constant, expr.may_jump()) else {
            return Err(
                syntax.error("a --target for several metrics must be linear in them, as in a - b or 0.7*a + 0.3*b")
            );
        };
        let in_reach = |value: &f64| *value == 0.0 || MAGNITUDES.contains(&value.abs());
        require!(
            coefficients.iter().chain([&constant]).all(in_reach),
            "the numbers in a --target must be 0, or 1e-100 to 1e100 in size"
        );
        require!(
            coefficients.iter().any(|slope| *slope != 0.0),
            "the --target `{text}` depends on no metric; put one in it"
        );
        Ok(Self { coefficients, constant })
    }
}
