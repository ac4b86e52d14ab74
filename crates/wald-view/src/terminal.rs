//! Tables and sentences for a terminal of some width.

use crate::Show;
use crate::grid::{Cells, Grid, clipped, count};
use unicode_width::UnicodeWidthStr;
use wald::{Dialect, Result};

const GUTTER: &str = "  ";

/// A column's name and cells, padded to one width.
struct Column {
    lines: Vec<String>,
    width: usize,
}

impl Column {
    fn new((name, cells): &(String, Cells)) -> Self {
        let texts: Vec<String> = [clipped(name, 30)].into_iter().chain(cells.shown()).collect();
        let (width, right) = (texts.iter().map(|text| text.width()).max().unwrap_or(0), cells.is_numeric());
        let padded = |text: String| {
            let padding = " ".repeat(width - text.width());
            if right { padding + &text } else { text + &padding }
        };
        Self { lines: texts.into_iter().map(padded).collect(), width }
    }
}

/// The table with its columns aligned. To make it fit, spare columns are left out, but for the first, which usually
/// names the row. Any that still do not fit go on below, beside the first column again.
fn table(grid: &Grid, width: usize) -> String {
    let mut columns: Vec<Option<Column>> = grid.columns.iter().map(|column| Some(Column::new(column))).collect();
    let room = |column: &Column| column.width + GUTTER.len();
    let (mut needed, width) = (columns.iter().flatten().map(room).sum::<usize>(), width + GUTTER.len());
    for &spare in grid.spare.iter().skip(1).rev() {
        if needed > width {
            needed -= columns[spare].take().map_or(0, |column| room(&column));
        }
    }
    let mut blocks: Vec<Vec<&Column>> = Vec::new();
    for column in columns.iter().flatten() {
        match blocks.last_mut() {
            None => blocks.push(vec![column]),
            Some(block)
                if block.len() == 1 || block.iter().copied().map(room).sum::<usize>() + room(column) <= width =>
            {
                block.push(column);
            }
            Some(_) => blocks.push(vec![blocks[0][0], column]),
        }
    }
    let text = blocks.iter().map(|columns| block(grid, columns)).collect::<Vec<_>>().join("\n");
    match columns.iter().filter(|column| column.is_none()).count() {
        0 => text,
        1 => text + "(1 more column is not shown)\n",
        hidden => format!("{text}({hidden} more columns are not shown)\n"),
    }
}

fn block(grid: &Grid, columns: &[&Column]) -> String {
    let line = |row: usize| columns.iter().map(|column| &*column.lines[row]).collect::<Vec<_>>().join(GUTTER);
    let mut lines: Vec<String> = (0..=grid.rows()).map(|row| line(row).trim_end().into()).collect();
    if let Some((before, rows)) = grid.gap {
        lines.insert(before + 1, format!("... {} more rows ...", count(rows)));
    }
    lines.join("\n") + "\n"
}

/// A result's sentences, with an empty line after any warnings.
pub fn summary(result: &dyn Show, dialect: Dialect) -> Vec<String> {
    let mut sentences = result.sentences(dialect);
    if let Some(last) = result.warnings().checked_sub(1).and_then(|last| sentences.get_mut(last)) {
        last.push_str("\n\n");
    }
    sentences
}

/// What a terminal of this width shows above the summary.
pub fn screen(result: &dyn Show, width: usize) -> Result<String> {
    let (tables, sketch) = (result.tables(), result.sketch()?.map(|chart| chart.text(width)));
    Ok(tables.iter().map(|grid| table(grid, width)).chain(sketch).collect::<Vec<_>>().join("\n"))
}

/// All that a terminal of this width shows: the tables, and then the summary.
pub fn whole(result: &dyn Show, width: usize, dialect: Dialect) -> Result<String> {
    Ok(screen(result, width)? + "\n" + &folded(&summary(result, dialect), width))
}

/// Sentences folded between words. A line that fits is left as it is.
pub fn folded(sentences: &[String], width: usize) -> String {
    let mut text = String::new();
    for line in sentences.iter().flat_map(|sentence| sentence.lines()) {
        let mut used = 0;
        for (i, word) in line.split(' ').enumerate() {
            let gap = if i == 0 {
                ""
            } else if used + 1 + word.width() > width {
                "\n  "
            } else {
                " "
            };
            used = word.width() + if gap.len() > 1 { 2 } else { used + gap.len() };
            text.extend(gap.chars().chain(word.chars().map(|c| if c.is_control() { ' ' } else { c })));
        }
        text.push('\n');
    }
    text
}
