//! `wald estimate`, from a file to a file.

use crate::arguments;
use crate::delivery::Delivery;
use crate::failure::{Failure, Outcome};
use crate::invocation::Invocation;
use crate::progress::Progress;
use wald::{Detail, Estimate, Frame, Role, Rows, Values};
use wald_table::{Added, Batch, Column, Form, Heading, Kind, ReadOptions, Table, Want};
use wald_view::{Estimates, Excerpt, Grid, Inputs, label_column, result_cells};

fn frame(batch: &Batch) -> Frame<'_> {
    let columns = batch.columns.iter().map(|column| match column {
        Column::Numbers(numbers) => wald::Column::Numbers(numbers),
        Column::Labels { codes, levels } => wald::Column::Labels { codes, levels },
    });
    Frame { rows: batch.rows, columns: columns.collect() }
}

/// The columns to read for a call.
pub fn wants(plan: &Estimate) -> Vec<Want> {
    let kind = |role| match role {
        Role::Count => Kind::Count,
        Role::Number => Kind::Number,
        Role::Label => Kind::Label,
        Role::Term => Kind::Term,
    };
    plan.needs().iter().map(|need| Want::new(&need.name, kind(need.role))).collect()
}

/// The names of the result columns, and what their values stand for.
pub fn headings(rows: &Rows) -> Vec<Heading> {
    let form = |values: &Values| match values {
        Values::Numbers => Form::Number,
        Values::Truths => Form::Truth,
        Values::Words(words) => Form::Text(words.clone()),
    };
    rows.names.iter().map(|name| Heading::new(name, form(rows.values(name)))).collect()
}

/// The table, if the call needs one.
fn open(plan: &Estimate, arguments: &arguments::Estimate) -> Outcome<Option<Table>> {
    let file = match (&arguments.file, plan.needs()) {
        (None, []) => return Ok(None),
        (Some(file), [_, ..]) => file,
        (None, [need, ..]) => {
            refuse!(
                "the formula names the column `{}`, but there is no table; give a file after it, or - for standard input",
                need.name
            )
        }
        (Some(file), []) => refuse!(
            "the formula names no column, so {} would go unread; name its columns, as in 'hits ~ binomial(at_bats)', or leave it out",
            file.display()
        ),
    };
    let arguments::Estimate { sheet, decimal, missing, encoding, .. } = arguments;
    let options =
        ReadOptions { sheet: sheet.clone(), decimal: *decimal, missing: missing.clone(), encoding: encoding.clone() };
    let table = Table::open(file, &wants(plan), &options)?;
    if let Some(label) = plan.options().label.as_ref().filter(|label| label_column(table.header(), label).is_none()) {
        refuse!("{} has no column `{label}` for --label; give one that names the units", table.name());
    }
    Ok(Some(table))
}

/// Where a row is, with its label if the call names a column of them.
fn place(plan: &Estimate, table: &Table, row: usize) -> String {
    let column = plan.options().label.as_ref().and_then(|label| label_column(table.header(), label));
    let label = column.and_then(|column| Some(table.glimpse(&[row]).ok()?.pop()?.swap_remove(column)));
    let label = label.map_or(String::new(), |label| format!(" ({})", label.trim().escape_debug()));
    format!("{}, {}{label}", table.name(), table.place(row))
}

/// What `--json` prints: the fit's own fields, and the notes on how the table was read.
#[derive(serde::Serialize)]
struct Noted<'a, T> {
    notes: &'a [String],
    #[serde(flatten)]
    results: T,
}

/// One batch's share of the named results for a whole table. A batch that is the whole table takes them.
fn share(rows: &mut Rows, batch: &Batch, names: &[String], keep: bool) -> Added {
    if !keep && batch.rows == rows.tally.rows {
        return Added { columns: std::mem::take(&mut rows.columns), index: rows.index.take() };
    }
    let span = batch.first_row..batch.first_row + batch.rows;
    let columns = names.iter().filter_map(|name| rows.distinct(name));
    match &rows.index {
        Some(index) => Added { columns: columns.map(<[f64]>::to_vec).collect(), index: Some(index[span].to_vec()) },
        None => Added { columns: columns.map(|column| column[span.clone()].to_vec()).collect(), index: None },
    }
}

fn inputs(table: &Table, rows: Vec<usize>) -> Outcome<Inputs> {
    let cells = rows.iter().copied().zip(table.glimpse(&rows)?).collect();
    Ok(Inputs { name: table.name().into(), header: table.header().into(), used: table.positions(), cells })
}

/// Runs the command, and says whether it reached its tolerance.
pub fn run(invocation: &Invocation, arguments: &arguments::Estimate, request: wald::Request) -> Outcome<bool> {
    let json = arguments.outputs.json;
    let plan = request.plan()?;
    let mut delivery =
        Delivery::new(invocation, &arguments.outputs, arguments.save.as_deref(), arguments.file.as_deref())?;
    if arguments.view.is_some() && !delivery.is_pictured() {
        refuse!("--view chooses a picture; add --plot or --report");
    }
    delivery.look.view = arguments.view.clone();
    let progress = Progress::start("Reading", &plan.options().monitor);
    let (mut table, stage) = (open(&plan, arguments)?, progress.stage.clone());
    if let Some(table) = &mut table {
        table.on_progress(move |share| stage.reach(share));
    }
    let table = table.as_ref();
    let placed = |first_row: usize, error: wald::Error| match (error.row, table) {
        (Some(row), Some(table)) => {
            Failure::Refused(format!("{}: {}", place(&plan, table, first_row + row), error.message))
        }
        _ => error.into(),
    };
    let has_rows = |batch: &Batch| match table {
        Some(table) if batch.first_row + batch.rows == 0 => {
            refuse!("{} has a header but no rows, so there is nothing to estimate; check the file", table.name())
        }
        _ => Ok(()),
    };

    // Rows stream, unless the prior, a sample or one JSON object needs them all.
    let together = !plan.streams() || json || table.is_none();
    let whole = table.filter(|_| together || plan.learns()).map(Table::read).transpose()?;
    whole.iter().try_for_each(has_rows)?;
    let all = whole.as_ref().map_or(Frame::single(), frame);
    progress.stage.begin("Learning the prior");
    let empty = || table?.empty_column(whole.as_ref()?).map(Failure::from);
    let detail = if json { Detail::Full } else { Detail::Table };
    // A table that is one batch anyway is checked only once.
    let fitted = match together || whole.is_some() && all.rows <= wald_table::BATCH_ROWS {
        true => plan.fit_and_apply(&all, detail).map(|(fit, rows)| (fit, Some(rows))),
        false => plan.fit(&all).map(|fit| (fit, None)),
    };
    let (fit, mut settled) = fitted.map_err(|error| empty().unwrap_or_else(|| placed(0, error)))?;
    delivery.stage_saved(|| fit.saved())?;

    progress.stage.begin("Estimating");
    let heading = fit.heading(Detail::Table)?;
    let (names, mut excerpt) = (heading.names.clone(), Excerpt::new(delivery.is_pictured()));
    settled.iter().try_for_each(|rows| excerpt.add(&fit, &all, rows, &names))?;
    let streams = settled.is_none();
    let mut added = |batch: &Batch| -> Outcome<Added> {
        if let Some(rows) = &mut settled {
            return Ok(share(rows, batch, &names, json));
        }
        has_rows(batch)?;
        let frame = frame(batch);
        let rows = fit.apply(&frame, detail).map_err(|error| placed(batch.first_row, error))?;
        excerpt.add(&fit, &frame, &rows, &names)?;
        Ok(Added { columns: rows.columns, index: rows.index })
    };
    let (mut headings, prefix) = (headings(&heading), arguments.prefix.as_deref().unwrap_or_default());
    headings.iter_mut().for_each(|heading| heading.name.insert_str(0, prefix));
    match (table, delivery.table.clone()) {
        (Some(table), Some(to)) => delivery.keep_table(table.stage(&to, &headings, whole.as_ref(), added))?,
        (Some(table), None) if streams => table.scan(|batch| added(batch).map(drop))?,
        (None, _) if let Some(rows) = &settled => delivery.stage_grid(|| {
            let column = |name: &String| {
                (format!("{prefix}{name}"), result_cells(rows.column(name).unwrap_or_default(), rows.values(name), 0))
            };
            Grid { columns: names.iter().map(column).collect(), ..Grid::default() }
        })?,
        _ => {}
    }

    excerpt.notes = table.map(Table::notes).unwrap_or_default();
    excerpt.prefix = prefix.into();
    if json {
        crate::console::say(&excerpt.notes);
    }
    let inputs = table.filter(|_| delivery.is_viewed()).map(|table| inputs(table, excerpt.rows())).transpose()?;
    let estimates = Estimates { fit, excerpt, inputs: inputs.unwrap_or_default() };
    let Estimates { fit, excerpt, .. } = &estimates;
    let json =
        settled.as_ref().filter(|_| json).map(|rows| Noted { notes: &excerpt.notes, results: fit.to_json(rows) });
    delivery.finish(progress, &estimates, json, fit.converged(&excerpt.tally))
}
