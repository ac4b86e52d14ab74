//! Rules.

use super::{Kind, PriorSpec, SavedRule, Scope, Syntax};
use crate::Result;
use crate::expression::Function;
use crate::model::Likelihood;
use crate::rule::{ARGUMENT, COUNT, OBSERVED};
use crate::words::suggestion;

/// What `--rule` may say.
#[derive(Clone)]
pub(crate) enum RuleSpec {
    Raw,
    Mle,
    Minimax,
    Bayes(PriorSpec),
    Capped(PriorSpec, f64),
    Typed(Function),
    Saved(Box<SavedRule>),
}

impl Scope {
    pub(crate) fn rule(&self, text: &str, family: &dyn Likelihood) -> Result<RuleSpec> {
        let syntax = Syntax::parse(text)?;
        let plain = |rule: RuleSpec| syntax.arguments([]).map(|_| rule);
        let argument = family.argument().map(|(name, _)| (name, ARGUMENT));
        let variables: Vec<(&str, usize)> = [("x", OBSERVED), ("n", COUNT)].into_iter().chain(argument).collect();
        match (&syntax.kind, syntax.head()) {
            (Kind::Saved(name), _) => Ok(RuleSpec::Saved(Box::new(self.open_saved(name)?.rule(self)?))),
            (_, Some("raw")) => plain(RuleSpec::Raw),
            (_, Some("mle")) => plain(RuleSpec::Mle),
            (_, Some("minimax")) => plain(RuleSpec::Minimax),
            (_, Some("stein" | "stein_plus")) => {
                Err(syntax.error("this rule is for many means; use it in `risk` or `minimax`, with --dim"))
            }
            (_, Some("bayes")) => self.prior_spec(syntax.arguments(["prior"])?[0]).map(RuleSpec::Bayes),
            (_, Some("capped")) => {
                let [prior, ratio] = syntax.arguments(["prior", "ratio"])?;
                Ok(RuleSpec::Capped(self.prior_spec(prior)?, self.constant(ratio)?))
            }
            (_, Some(name)) if self.is_unknown(&syntax, &variables.iter().map(|known| known.0).collect::<Vec<_>>()) => {
                let advice = suggestion(name, &["raw", "mle", "minimax", "bayes", "capped"]);
                Err(syntax.error(format!("unknown rule `{name}`. {advice} Any expression in x will do too.")))
            }
            _ => self.function(&syntax, &variables).map(RuleSpec::Typed),
        }
    }
}
