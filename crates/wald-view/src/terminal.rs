//! Tables and sentences for a terminal of some width.

use crate::grid::{Grid, clipped, count};
use unicode_width::UnicodeWidthStr;

const GUTTER: &str = "  ";

/// The table with its columns aligned. Spare columns are left out until it fits.
pub fn table(grid: &Grid, width: usize) -> String {
    let mut columns: Vec<Option<(Vec<String>, usize, bool)>> = Vec::new();
    for (name, cells) in &grid.columns {
        let texts: Vec<String> = [clipped(name, 30)].into_iter().chain(cells.shown()).collect();
        let widest = texts.iter().map(|text| text.width()).max().unwrap_or(0);
        columns.push(Some((texts, widest, cells.is_numeric())));
    }
    let mut hidden = 0;
    for &spare in grid.spare.iter().rev() {
        if columns.iter().flatten().map(|column| column.1 + GUTTER.len()).sum::<usize>() > width + GUTTER.len() {
            (columns[spare], hidden) = (None, hidden + 1);
        }
    }
    let line = |row: usize| {
        let cells = columns.iter().flatten().map(|(texts, widest, right)| {
            let padding = " ".repeat(widest - texts[row].width());
            if *right { padding + &texts[row] } else { texts[row].clone() + &padding }
        });
        cells.collect::<Vec<_>>().join(GUTTER).trim_end().to_string()
    };
    let mut lines: Vec<String> = (0..=grid.rows()).map(line).collect();
    if let Some((before, rows)) = grid.gap {
        lines.insert(before + 1, format!("... {} more rows ...", count(rows)));
    }
    let columns = if hidden == 1 { "column is" } else { "columns are" };
    lines.extend((hidden > 0).then(|| format!("({hidden} more {columns} not shown)")));
    lines.join("\n") + "\n"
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
