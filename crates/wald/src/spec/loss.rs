//! Losses.

use super::{Kind, Scope, Syntax};
use crate::words::suggestion;
use crate::{Loss, Result};

const NAMES: [&str; 8] = ["squared", "absolute", "quantile", "relative", "weighted", "linex", "within", "kl"];

impl Scope {
    /// A named loss, or an expression in `theta`, `g` and `d`.
    pub fn loss(&self, text: &str) -> Result<Loss> {
        let syntax = Syntax::parse(text)?;
        let checked = |name: &str, holds: fn(f64) -> bool, rule: &str| {
            let [value] = self.constants(&syntax, [name])?;
            if holds(value) { Ok(value) } else { Err(syntax.error(format!("`{name}` must {rule}"))) }
        };
        let plain = |loss: Loss| syntax.arguments([]).map(|_| loss);
        match syntax.head() {
            Some("squared") => plain(Loss::Squared),
            Some("absolute") => plain(Loss::Absolute),
            Some("relative") => plain(Loss::Relative),
            Some("kl") => plain(Loss::KullbackLeibler),
            Some("quantile") => checked("q", |q| 0.0 < q && q < 1.0, "lie between 0 and 1").map(Loss::Quantile),
            Some("linex") => checked("a", |a| a != 0.0, "not be 0; use `squared` for that limit").map(Loss::Linex),
            Some("within") => checked("eps", |eps| eps > 0.0, "be positive").map(Loss::Within),
            Some("weighted") => self.in_theta(syntax.arguments(["weight"])?[0]).map(Loss::Weighted),
            Some(name) if self.is_unknown(&syntax, &["theta", "g", "d"]) => {
                let advice = suggestion(name, &NAMES);
                Err(syntax.error(format!("unknown loss `{name}`. {advice} Any expression in theta and d will do too.")))
            }
            _ => self.in_theta_and_action(&syntax).map(Loss::Typed),
        }
    }

    /// Whether a word or a call starts with a name that arithmetic does not know.
    pub(super) fn is_unknown(&self, syntax: &Syntax, variables: &[&str]) -> bool {
        match syntax.kind {
            Kind::Name(name) => !variables.contains(&name),
            Kind::Call(name, _) => {
                let built_in = super::function::built_in_functions().contains(&name);
                !built_in && self.functions.iter().all(|known| known.0 != name)
            }
            _ => false,
        }
    }
}
