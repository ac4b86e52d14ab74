//! Times the library's entry points in memory, for the grid in `benches/`.
//!
//! Each line of input is a request in JSON, with the files that hold its columns as raw `f64`s. Each line of output is
//! the seconds that the call took. A table gets the columns that the other interfaces give.

use serde::Deserialize;
use std::collections::BTreeMap;
use std::time::Instant;
use wald::{Column, Detail, Frame, Request};

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

#[derive(Deserialize)]
struct Call {
    request: Request,
    columns: BTreeMap<String, String>,
}

fn read_column(path: &str) -> Outcome<Vec<f64>> {
    Ok(std::fs::read(path)?.as_chunks().0.iter().map(|bytes| f64::from_ne_bytes(*bytes)).collect())
}

fn estimate(request: &Request, table: &BTreeMap<&String, Vec<f64>>) -> Outcome<()> {
    let plan = request.plan()?;
    let columns = plan.needs().iter().map(|need| Column::Numbers(&table[&need.name])).collect();
    plan.fit_and_apply(&Frame::of(columns), Detail::Table)?;
    Ok(())
}

fn seconds(call: &Call) -> Outcome<f64> {
    let table = call.columns.iter().map(|(name, path)| Ok((name, read_column(path)?))).collect::<Outcome<_>>()?;
    let start = Instant::now();
    match &call.request {
        Request::Estimate { .. } | Request::Choose { .. } => estimate(&call.request, &table)?,
        request => drop(request.answer()?),
    }
    Ok(start.elapsed().as_secs_f64())
}

fn main() -> Outcome<()> {
    for line in std::io::stdin().lines() {
        println!("{}", seconds(&serde_json::from_str(&line?)?)?);
    }
    Ok(())
}
