//! `wald estimate`, from a file to a file.

use crate::arguments::Arguments;
use crate::output::{self, Failure, Outcome};
use std::path::Path;
use wald::{Detail, Estimate, Frame, Options, Role, Tally};
use wald_table::{Added, Batch, Column, Destination, Kind, ReadOptions, Table, Want};

fn frame(batch: &Batch) -> Frame<'_> {
    let columns = batch.columns.iter().map(|column| match column {
        Column::Numbers(numbers) => wald::Column::Numbers(numbers),
        Column::Labels { codes, levels } => wald::Column::Labels { codes, levels },
    });
    Frame { rows: batch.rows, columns: columns.collect() }
}

pub fn run(formula: &str, file: Option<&Path>, options: &Options, arguments: &Arguments) -> Outcome<bool> {
    let plan = Estimate::new(formula, options)?;
    let kind = |role| match role {
        Role::Count => Kind::Count,
        Role::Number => Kind::Number,
        Role::Label => Kind::Label,
        Role::Term => Kind::Term,
    };
    let wants: Vec<Want> = plan.needs().iter().map(|need| Want::new(&need.name, kind(need.role))).collect();
    let table = file.map(|file| Table::open(file, &wants, &ReadOptions::default())).transpose()?;
    let placed = |first_row: usize, error: wald::Error| match (error.row, &table) {
        (Some(row), Some(table)) => {
            Failure::Refused(format!("{}, {}: {}", table.name(), table.place(first_row + row), error.message))
        }
        _ => error.into(),
    };
    let whole =
        table.as_ref().filter(|_| plan.learns() || plan.pools() || arguments.json).map(Table::read).transpose()?;
    let all = whole.as_ref().map_or(Frame::single(), frame);
    let fit = plan.fit(&all).map_err(|error| placed(0, error))?;
    let mut tally = Tally::default();
    match &table {
        Some(table) if !arguments.json && !plan.pools() => {
            let to = arguments.output.clone().map_or(Destination::Stdout, Destination::File);
            table.write(&to, &fit.names(Detail::Table)?, whole.as_ref(), |batch| {
                let rows = fit.apply(&frame(batch), Detail::Table).map_err(|error| placed(batch.first_row, error))?;
                tally.add(rows.tally);
                Ok::<_, Failure>(Added { columns: rows.columns, index: rows.index })
            })?;
            output::say(&fit.summary(&tally));
        }
        _ => {
            let rows = fit.apply(&all, Detail::Full).map_err(|error| placed(0, error))?;
            output::json(&fit.to_json(&rows))?;
            tally = rows.tally;
        }
    }
    if let Some(path) = &arguments.save {
        output::save(path, &fit.saved()?)?;
    }
    Ok(fit.converged(&tally))
}
