//! A result as HTML: a report to send on, or a notebook's cell.

use crate::grid::{Grid, count};
use crate::markup::escaped;
use crate::{Chart, Look, Picture, Show};
use wald::{Dialect, Result};

/// One self-contained page, which ends with the command that reproduces it.
pub fn styled_report(result: &dyn Show, command: &str, look: &Look) -> Result<String> {
    let (tables, charts) = look.details(result)?;
    let (title, question) = (look.title.clone().unwrap_or_else(|| result.title()), result.question());
    let picture = |chart: &Chart| {
        let class = if chart.y.asides.is_empty() { "" } else { " class=\"wide\"" };
        format!("<figure{class}>{}</figure>\n", Picture::new(std::slice::from_ref(chart)).svg())
    };
    let titled =
        |grid: &Grid| format!("<h2>{}</h2>\n<div class=\"table\">{}</div>\n", escaped(&grid.title), table(grid));
    Ok(format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<h1>{title}</h1>
{question}{answer}<div class="pictures">
{pictures}</div>
{tables}<h2>To reproduce this</h2>
<pre>{command}</pre>
<footer>Made by wald {version}.</footer>
</body>
</html>
"#,
        question = if question == title {
            String::new()
        } else {
            format!("<p class=\"question\">{}</p>\n", escaped(&question))
        },
        title = escaped(&title),
        style = include_str!("page.css"),
        answer = paragraphs(result, look.dialect),
        pictures = charts.iter().map(picture).collect::<String>(),
        tables = tables.iter().map(titled).collect::<String>(),
        command = escaped(command),
        version = env!("CARGO_PKG_VERSION"),
    ))
}

/// The summary, the picture and the tables, in the notebook's own style.
pub fn cell(result: &dyn Show, dialect: Dialect) -> Result<String> {
    let tables: String = result.tables().iter().map(table).collect();
    let picture = Picture::new(&result.charts()?).svg();
    // Notebooks would take text between dollar signs for mathematics.
    Ok(format!("<div class=\"tex2jax_ignore mathjax_ignore\">\n{}{picture}{tables}</div>", paragraphs(result, dialect)))
}

fn paragraphs(result: &dyn Show, dialect: Dialect) -> String {
    let paragraph = |sentence: &String| {
        let text = escaped(sentence);
        if text.contains('\n') {
            return format!("<pre>{text}</pre>\n");
        }
        let piece = |(i, piece): (usize, &str)| if i % 2 == 0 { piece.into() } else { format!("<code>{piece}</code>") };
        format!("<p>{}</p>\n", text.split('`').enumerate().map(piece).collect::<String>())
    };
    let sentences = result.sentences(dialect);
    let (warnings, rest) = sentences.split_at(result.warnings().min(sentences.len()));
    let boxed = |warning| format!("<div class=\"warning\" role=\"alert\">{}</div>\n", paragraph(warning));
    warnings.iter().map(boxed).chain(result.headlines().iter().chain(rest).map(paragraph)).collect()
}

/// The most spare columns that a page shows.
const SPARE: usize = 8;

fn table(grid: &Grid) -> String {
    let hidden = grid.spare.get(SPARE..).unwrap_or_default();
    let kept = grid.columns.iter().enumerate().filter(|(i, _)| hidden.binary_search(i).is_err());
    let columns: Vec<_> = kept.map(|(_, (name, cells))| (name, cells.shown(), cells.is_numeric())).collect();
    let row = |tag: &str, row: Option<usize>| {
        let cell = |(name, texts, numeric): &(&String, Vec<String>, bool)| {
            let side = if *numeric { "right" } else { "left" };
            format!("<{tag} style=\"text-align:{side}\">{}</{tag}>", escaped(row.map_or(name, |row| &texts[row])))
        };
        format!("<tr>{}</tr>\n", columns.iter().map(cell).collect::<String>())
    };
    let mut rows: Vec<String> = (0..grid.rows()).map(|i| row("td", Some(i))).collect();
    if let Some((before, more)) = grid.gap {
        let (span, more) = (columns.len(), count(more));
        rows.insert(
            before,
            format!("<tr><td colspan=\"{span}\" style=\"text-align:center\">{more} more rows</td></tr>\n"),
        );
    }
    format!("<table>\n<thead>{}</thead>\n<tbody>\n{}</tbody>\n</table>\n", row("th", None), rows.concat())
}
