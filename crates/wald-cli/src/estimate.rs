//! `wald estimate`, from a file to a file.

use crate::arguments;
use crate::delivery::Delivery;
use crate::failure::{Failure, Outcome};
use crate::progress::Progress;
use std::ffi::OsString;
use wald::{Detail, Estimate, Frame, Role, Rows, Values};
use wald_table::{Added, Batch, Column, Form, Heading, Kind, ReadOptions, Table, Want};
use wald_view::{Cells, Estimates, Excerpt, Grid, Inputs};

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
    Ok(Some(Table::open(
        file,
        &wants(plan),
        &ReadOptions { sheet: arguments.sheet.clone(), decimal: arguments.decimal, ..ReadOptions::default() },
    )?))
}

/// One batch's share of the named results for a whole table.
fn share(rows: &Rows, batch: &Batch, names: &[String]) -> Added {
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
pub fn run(words: &[OsString], arguments: &arguments::Estimate, request: wald::Request) -> Outcome<bool> {
    let json = arguments.outputs.json;
    let plan = request.plan()?;
    let mut delivery = Delivery::new(words, &arguments.outputs, arguments.save.as_deref(), arguments.file.as_deref())?;
    let progress = Progress::start("Reading", &plan.options().monitor);
    let (mut table, stage) = (open(&plan, arguments)?, progress.stage.clone());
    if let Some(table) = &mut table {
        table.on_progress(move |share| stage.reach(share));
    }
    let table = table.as_ref();
    let placed = |first_row: usize, error: wald::Error| match (error.row, table) {
        (Some(row), Some(table)) => {
            Failure::Refused(format!("{}, {}: {}", table.name(), table.place(first_row + row), error.message))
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
    let fit = plan.fit(&all).map_err(|error| placed(0, error))?;
    delivery.stage_saved(|| fit.saved())?;

    progress.stage.begin("Estimating");
    let heading = fit.heading(Detail::Table)?;
    let (names, mut excerpt) = (heading.names.clone(), Excerpt::new(delivery.is_pictured()));
    let mut apply = |frame: &Frame, first_row: usize| -> Outcome<Rows> {
        let rows = fit.apply(frame, if json { Detail::Full } else { Detail::Table });
        let rows = rows.map_err(|error| placed(first_row, error))?;
        excerpt.add(&fit, frame, &rows, &names)?;
        Ok(rows)
    };
    let settled = together.then(|| apply(&all, 0)).transpose()?;
    let mut added = |batch: &Batch| match &settled {
        Some(rows) => Ok(share(rows, batch, &names)),
        None => has_rows(batch)
            .and_then(|()| apply(&frame(batch), batch.first_row))
            .map(|rows| Added { columns: rows.columns, index: rows.index }),
    };
    let headings = headings(&heading);
    match (table, delivery.table.clone(), &settled) {
        (Some(table), Some(to), _) => delivery.keep_table(table.stage(&to, &headings, whole.as_ref(), added))?,
        (Some(table), None, None) => table.scan(|batch| added(batch).map(drop))?,
        (None, _, Some(rows)) => delivery.stage_grid(|| {
            let column = |name: &String| (name.clone(), Cells::Numbers(rows.column(name).unwrap_or_default(), 0));
            Grid { columns: names.iter().map(column).collect(), ..Grid::default() }
        })?,
        _ => {}
    }

    let inputs = table.filter(|_| delivery.is_viewed()).map(|table| inputs(table, excerpt.rows())).transpose()?;
    let estimates = Estimates { fit, excerpt, inputs: inputs.unwrap_or_default() };
    let Estimates { fit, excerpt, .. } = &estimates;
    let json = settled.as_ref().filter(|_| json).map(|rows| fit.to_json(rows));
    delivery.finish(progress, &estimates, json, fit.converged(&excerpt.tally))
}
