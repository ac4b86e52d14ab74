//! The problem and the prior in a saved file. Its rule is not read, and a field that might change their meaning is
//! refused.

use crate::{Error, Loss, Model, Prior, Problem, Result, require};
use serde_json::Value;

fn refused<T>(reason: String) -> Result<T> {
    Err(Error::Refused(reason))
}

fn only(object: &Value, known: &[&str]) -> Result<()> {
    match object.as_object().into_iter().flatten().find(|(name, _)| !known.contains(&name.as_str())) {
        Some((name, _)) => refused(format!("it has the field `{name}`, which is outside what can be proved")),
        None => Ok(()),
    }
}

fn number(value: &Value, name: &str) -> Result<f64> {
    match (value.as_f64(), value.as_str()) {
        (Some(number), _) => Ok(number),
        (_, Some("inf")) => Ok(f64::INFINITY),
        (_, Some("-inf")) => Ok(f64::NEG_INFINITY),
        _ => refused(format!("`{name}` should be a number, not {value}")),
    }
}

fn numbers(object: &Value, name: &str) -> Result<Vec<f64>> {
    let Some(list) = object[name].as_array() else { return refused(format!("`{name}` should be a list of numbers")) };
    list.iter().map(|value| number(value, name)).collect()
}

fn range(object: &Value) -> Result<(f64, f64)> {
    match numbers(object, "range")?[..] {
        [low, high] => Ok((low, high)),
        _ => refused("`range` should be two numbers".into()),
    }
}

/// A field's text, without its spaces.
fn words(object: &Value, name: &str) -> Result<String> {
    let text = object[name].as_str().map(|text| text.replace(' ', ""));
    text.map_or_else(|| refused(format!("`{name}` is missing, or is not text")), Ok)
}

fn model(text: &str) -> Result<Model> {
    let call = text.strip_suffix(')').and_then(|call| call.split_once('('));
    match call.and_then(|(name, argument)| Some((name, argument.parse().ok()?))) {
        Some(("normal", sd)) => Ok(Model::Normal(sd)),
        Some(("binomial", trials)) => Ok(Model::Binomial(trials)),
        Some(("poisson", exposure)) => Ok(Model::Poisson(exposure)),
        _ => refused(format!("the model is {text}, and only normal, binomial and poisson can be proved")),
    }
}

fn loss(text: &str) -> Result<Loss> {
    match text {
        "squared" => Ok(Loss::Squared),
        "weighted(1/theta)" => Ok(Loss::OverTheta),
        "relative" => Ok(Loss::Relative),
        _ => refused(format!("the loss is {text}, and only squared, relative and weighted(1/theta) can be proved")),
    }
}

fn prior(object: &Value, problem: &Problem) -> Result<Prior> {
    require(object.is_object(), "it holds no least favourable prior")?;
    only(object, &["family", "support", "weights", "alpha", "beta", "range"])?;
    let (low, high) = if object["range"].is_null() { (problem.low, problem.high) } else { range(object)? };
    require(low <= problem.low && problem.high <= high, "its prior is cut to less than the range")?;
    match &*words(object, "family")? {
        "beta" => Ok(Prior::Beta(number(&object["alpha"], "alpha")?, number(&object["beta"], "beta")?)),
        "discrete" => {
            let (support, weights) = (numbers(object, "support")?, numbers(object, "weights")?);
            require(support.len() == weights.len(), "`support` and `weights` differ in length")?;
            Ok(Prior::Atoms(support.into_iter().zip(weights).filter(|atom| atom.1 != 0.0).collect()))
        }
        family => refused(format!("its prior is a `{family}`, and only point masses and a beta can be proved")),
    }
}

/// The problem and the prior of a rule that `wald minimax` saved.
pub fn read(saved: &Value) -> Result<(Problem, Prior)> {
    require(matches!(saved["format"].as_u64(), Some(1 | 2)), "its `format` is not one that this wald reads")?;
    require(saved["rule"].is_object(), "it holds no rule")?;
    only(saved, &["format", "model", "n", "loss", "target", "range", "rule", "prior"])?;
    let (model, loss) = (model(&words(saved, "model")?)?, loss(&words(saved, "loss")?)?);
    require(words(saved, "target")? == "theta", "only theta itself can be the target of a proof")?;
    let (low, high) = range(saved)?;
    let problem = Problem { model, n: number(&saved["n"], "n")?, loss, low, high };
    // A range that is open has no prior, and the range is the cause to name.
    problem.check(&Prior::Atoms(vec![(low, 1.0)]))?;
    Ok((problem, prior(&saved["prior"], &problem)?))
}
