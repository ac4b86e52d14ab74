//! `--corr`: a number, a column, or a matrix in a file.

use super::names::places;
use crate::command::estimate::call::Call;
use crate::joint::{Correlation, Matrix};
use crate::spec::{ColumnExpr, Kind, Syntax};
use crate::{Result, Scope};

/// The most metrics in a file, of which a formula may use some.
const MOST_ROWS: usize = 1000;

pub(super) enum CorrelationSpec {
    Fixed(Correlation),
    Column(ColumnExpr),
}

impl CorrelationSpec {
    pub fn new(call: &mut Call, names: &[String]) -> Result<Self> {
        let Some(text) = call.options.corr.clone() else {
            refuse!(
                "several metrics need --corr, the correlation of their errors within a row. Errors that move together \
                 would otherwise pass for true values that do, which can be worse than a column at a time. It is 0 when \
                 each metric comes from a separate sample. When they come from the same users, patients or runs, it is \
                 the correlation of the metrics among those. Give a number, a column or @matrix.csv"
            )
        };
        let fixed = match Syntax::parse(&text) {
            Ok(Syntax { kind: Kind::Saved(name), .. }) => {
                Correlation::Matrix(read_matrix(&call.options.scope, name, names)?)
            }
            parsed => {
                // A column's name may have spaces in it.
                let column = parsed.ok().map(|syntax| call.expression(&syntax));
                let column = column.unwrap_or_else(|| call.column(&text))?;
                let Some(value) = column.expr.number() else { return Ok(Self::Column(column)) };
                Correlation::Equal(Correlation::shared_by(names.len(), value).map_err(|error| error.within("--corr"))?)
            }
        };
        Ok(Self::Fixed(fixed))
    }
}

/// The correlation matrix of these metrics, from the file that `@name` stands for.
pub(super) fn read_matrix(scope: &Scope, name: &str, names: &[String]) -> Result<Matrix> {
    // The advice to write the file with --save is for priors and rules.
    let text =
        scope.text_of(name).map_err(|error| crate::Error::new(error.message.split(';').next().unwrap_or_default()))?;
    let read = || {
        let (listed, matrix) = parse(&text)?;
        let matrix =
            listed.map(|listed| places(names, &listed)).transpose()?.map_or(matrix.clone(), |at| matrix.select(&at));
        Correlation::checked(names, &matrix)
    };
    read().map_err(|error| error.within(name))
}

/// A square of numbers, perhaps with names along its top, or down its side, or both.
fn parse(text: &str) -> Result<(Option<Vec<String>>, Matrix)> {
    let lines = text.trim_start_matches('\u{feff}').lines().filter(|line| !line.trim().is_empty());
    let mut rows: Vec<Vec<&str>> = lines.take(MOST_ROWS + 2).map(cells).collect();
    require!(!rows.is_empty(), "it is empty; write a row of correlations for each metric");
    require!(rows.len() <= MOST_ROWS + 1, Limit: "it has more than {MOST_ROWS} rows; give the square matrix of correlations");
    let is_name = |cell: &&str| cell.parse::<f64>().is_err();
    let named_columns = rows[0].iter().skip(1).all(is_name) || rows[0][0].is_empty() || rows[0].len() + 1 == rows.len();
    let header = named_columns.then(|| rows.remove(0));
    let size = rows.len();
    let labelled = rows.iter().all(|row| row.len() == size + 1 && (header.is_some() || is_name(&row[0])));
    let labels: Option<Vec<&str>> = labelled.then(|| rows.iter_mut().map(|row| row.remove(0)).collect());
    let mut values = Vec::new();
    for (row, cells) in (1..).zip(&rows) {
        require!(
            cells.len() == size,
            "row {row} has {} cells, and there are {size} rows; a matrix is square",
            cells.len()
        );
        for (column, cell) in (1..).zip(cells) {
            let value = cell.parse::<f64>().ok().filter(|value| value.is_finite());
            let Some(value) = value else {
                refuse!("row {row}, column {column}: `{cell}` is not a number; fill in every cell")
            };
            values.push(value);
        }
    }
    require!(size > 0, "it holds no numbers; write a row of correlations for each metric");
    require!(
        header.as_ref().is_none_or(|names| (size..=size + 1).contains(&names.len())),
        "its header does not name {size} columns"
    );
    let listed = header.map(|names| names[names.len() - size..].to_vec()).or(labels);
    Ok((
        listed.map(|names| names.into_iter().map(String::from).collect()),
        Matrix::new(size, |i, j| values[i * size + j]),
    ))
}

fn cells(line: &str) -> Vec<&str> {
    let cells: Vec<&str> = match ['\t', ';', ','].into_iter().find(|mark| line.contains(*mark)) {
        Some(mark) => line.split(mark).collect(),
        None => line.split_whitespace().collect(),
    };
    cells.into_iter().map(|cell| cell.trim().trim_matches('"')).collect()
}
