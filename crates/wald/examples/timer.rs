//! Times the library's entry points in memory, for the grid in `benches/`.
//!
//! Each line of input is a call in JSON, with the files that hold its columns as raw `f64`s. Each line of output is the
//! seconds that the call took.

use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::time::Instant;
use wald::{Estimates, Interval, Options};

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

#[derive(Deserialize)]
struct Call {
    command: String,
    subject: String,
    options: Value,
    columns: BTreeMap<String, String>,
}

fn read_column(path: &str) -> Outcome<Vec<f64>> {
    Ok(std::fs::read(path)?.as_chunks().0.iter().map(|bytes| f64::from_ne_bytes(*bytes)).collect())
}

fn seconds(call: &Call) -> Outcome<f64> {
    let text = |name: &str| call.options[name].as_str().map(String::from);
    let number = |name: &str| call.options[name].as_f64();
    let pair = |name: &str| <[f64; 2]>::deserialize(&call.options[name]);
    let options = Options {
        prior: text("prior"),
        rules: text("rule").into_iter().collect(),
        loss: text("loss"),
        range: pair("range").ok().map(|[low, high]| Interval::new(low, high)),
        cap: number("cap"),
        ..Options::default()
    };
    let columns: Vec<Vec<f64>> = call.columns.values().map(|path| read_column(path)).collect::<Outcome<_>>()?;
    let table: Vec<(&str, &[f64])> = call.columns.keys().zip(&columns).map(|(k, v)| (&k[..], &v[..])).collect();

    let start = Instant::now();
    match &call.command[..] {
        "estimate" => drop(wald::estimate(&call.subject, &table, &options)?),
        "risk" => drop(wald::risk(&call.subject, &options)?),
        "minimax" => drop(wald::minimax(&call.subject, &options)?),
        "combine" => {
            let (unbiased, precise) = (pair("unbiased")?, pair("precise")?);
            let (cov, corr, max_bias) = (number("cov"), number("corr"), number("max-bias"));
            drop(wald::combine(&Estimates { unbiased, precise, cov, corr, max_bias }, &options)?);
        }
        other => return Err(format!("there is no command `{other}`").into()),
    }
    Ok(start.elapsed().as_secs_f64())
}

fn main() -> Outcome<()> {
    for line in std::io::stdin().lines() {
        println!("{}", seconds(&serde_json::from_str(&line?)?)?);
    }
    Ok(())
}
