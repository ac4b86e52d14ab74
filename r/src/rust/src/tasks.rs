//! What R asks of the library.

use crate::table::cell;
use crate::value::Output;
use serde_json::{Value, json};
use std::path::Path;
use std::sync::Arc;
use wald::{Column, Command, Description, Detail, Dialect, Error, Frame, Request, Result, Values, words};
use wald_view::{Cells, Excerpt, Format, Inputs, Look, Show, page};

pub fn perform(name: &str, task: &Value, request: &Request, columns: &[Column]) -> Result<Output> {
    match name {
        "needs" => needs(request),
        "fit" => fit(request, columns, if task["full"] == true { Detail::Full } else { Detail::Table }),
        "answer" => answer(request),
        _ if task["header"].is_null() => show(name, task, &request.answer()?),
        _ => show(name, task, &estimates(task, request, columns)?),
    }
}

/// The content of a saved file.
pub fn parse(task: &Value) -> Result<Output> {
    let parsed = serde_json::from_str(task["text"].as_str().unwrap_or_default().trim_start_matches('\u{feff}'));
    parsed.map(Output::Json).map_err(|error| Error::new(format!("this is not a saved prior or rule ({error})")))
}

/// For each command, what each of its options means, by the name of its argument and what stands for its value.
pub fn options() -> Output {
    let meaning = |(option, help): (&Description, &str)| {
        let value = if option.placeholder.is_empty() { "TRUE" } else { option.placeholder };
        (format!("{} = {value}", option.name.replace('-', "_")), Dialect::R.spell(help))
    };
    let of = |command: Command| (command.name(), command.options().into_iter().map(meaning).collect::<Value>());
    Output::Json(Command::ALL.into_iter().map(of).collect())
}

fn needs(request: &Request) -> Result<Output> {
    let plan = request.plan()?;
    let (names, roles): (Vec<_>, Vec<_>) = plan.needs().iter().map(|need| (&*need.name, need.role.name())).unzip();
    let missing = [&words::NOT_AVAILABLE[..], &words::NULLS].concat();
    Ok(Output::Json(json!({"names": names, "roles": roles, "learns": plan.learns(), "missing_numbers": missing})))
}

/// The fields of `--json`, with options spelt as R's arguments.
fn spelt(mut fields: Value) -> Output {
    let spell = |text: &mut Value| *text = Dialect::R.spell(text.as_str().unwrap_or_default()).into();
    fields["summary"].as_array_mut().into_iter().flatten().for_each(spell);
    let checks = fields.get_mut("checks").and_then(Value::as_array_mut);
    checks.into_iter().flatten().for_each(|check| spell(&mut check["message"]));
    Output::Json(fields)
}

/// What `--save` would write, or else why there is nothing to save.
fn saved(content: Result<Value>) -> Output {
    Output::Json(match content {
        Ok(content) => json!({"text": format!("{content:#}\n")}),
        Err(error) => json!({"why": Dialect::R.spell(&error.message)}),
    })
}

fn list<const N: usize>(items: [(&str, Output); N]) -> Output {
    Output::List(items.map(|(name, item)| (name.into(), item)).into())
}

fn fit(request: &Request, columns: &[Column], detail: Detail) -> Result<Output> {
    let (fit, mut rows) = request.plan()?.fit_and_apply(&Frame::of(columns.into()), detail)?;
    let words = rows.names.iter().filter_map(|name| match rows.values(name) {
        Values::Numbers => None,
        Values::Truths => Some((name.clone(), json!([false, true]))),
        Values::Words(words) => Some((name.clone(), json!(words))),
    });
    let (words, units, index) = (words.collect(), rows.units(), rows.index.take().map(Arc::new));
    // Pooled results are given for each sample, with each row's sample beside them.
    let (samples, index) = match (&rows.samples, index) {
        (Some((labels, counts)), Some(index)) => {
            let of_row = Output::Column((1..=units).map(|place| place as f64).chain([f64::NAN]).collect(), Some(index));
            (
                list([("label", Output::Json(json!(labels))), ("n", Output::Json(json!(counts))), ("of_row", of_row)]),
                None,
            )
        }
        (_, index) => (Output::Json(Value::Null), index),
    };
    let column = |mut values: Vec<f64>| {
        values.truncate(if index.is_none() { units } else { values.len() });
        Output::Column(values, index.clone())
    };
    Ok(list([
        ("fields", spelt(fit.head(&rows.tally))),
        ("columns", Output::List(rows.names.into_iter().zip(rows.columns.into_iter().map(column)).collect())),
        ("words", Output::Json(words)),
        ("components", Output::Json(json!(rows.components))),
        ("samples", samples),
        ("saved", saved(fit.saved())),
    ]))
}

fn answer(request: &Request) -> Result<Output> {
    let answer = request.answer()?;
    let column = |(name, cells): (String, Cells)| match cells {
        Cells::Numbers(values, _) => (name, Output::Column(values, None)),
        Cells::Text(texts) => (name, Output::Json(texts.into())),
    };
    let columns = Output::List(wald_view::records(&answer).columns.into_iter().map(column).collect());
    Ok(list([("fields", spelt(answer.to_json())), ("columns", columns), ("saved", saved(answer.to_save()))]))
}

/// A fit that is ready to be shown. The task's `header` names the columns, of which any past the needs label the rows.
fn estimates(task: &Value, request: &Request, columns: &[Column]) -> Result<wald_view::Estimates> {
    let plan = request.plan()?;
    let needed = &columns[..plan.needs().len().min(columns.len())];
    let (frame, mut excerpt) = (Frame::of(needed.into()), Excerpt::new(true));
    let (fit, rows) = plan.fit_and_apply(&frame, Detail::Table)?;
    excerpt.add(&fit, &frame, &rows, &rows.names)?;
    // A column that stands before the numbers may name the units.
    let mut order: Vec<usize> = (0..columns.len()).collect();
    order.sort_by_key(|&place| (matches!(columns[place], Column::Numbers(_)), place < needed.len(), place));
    let header = order.iter().map(|&place| task["header"][place].as_str().unwrap_or_default().into()).collect();
    let used = (0..needed.len()).filter_map(|need| order.iter().position(|&place| place == need)).collect();
    let cells = |row: usize| (row, order.iter().map(|&place| cell(&columns[place], row)).collect());
    let cells = excerpt.rows().into_iter().map(cells).collect();
    Ok(wald_view::Estimates { fit, excerpt, inputs: Inputs { header, used, cells, ..Inputs::default() } })
}

/// A result's report, its picture as a file's bytes, or else what its picture shows.
fn show(name: &str, task: &Value, result: &dyn Show) -> Result<Output> {
    let text = |field: &str| task[field].as_str().map(String::from);
    let look = Look { view: text("view"), title: text("title"), dialect: Dialect::R };
    Ok(match (name, text("file")) {
        ("report", _) => Output::Bytes(page::styled_report(result, &text("call").unwrap_or_default(), &look)?.into()),
        (_, Some(file)) => Output::Bytes(look.picture(result)?.render(Format::of(Path::new(&file))?)?),
        (_, None) => Output::Json(look.picture(result)?.data()),
    })
}
