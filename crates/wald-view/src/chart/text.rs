//! A chart's lines, drawn in characters.

use super::{Chart, Mark};

const ROWS: usize = 11;
const SYMBOLS: [char; 8] = ['*', 'o', '+', 'x', '#', '@', '%', '='];

impl Chart {
    /// The chart's lines for a terminal of this width.
    pub(crate) fn text(&self, width: usize) -> String {
        let [x, y] = self.axes([5, 3]);
        let margin = y.ticks.iter().map(|tick| tick.1.len()).max().unwrap_or(0);
        let columns = width.saturating_sub(margin + 6).clamp(21, 61);
        let cell = |share: f64, cells: usize| {
            (-0.01..=1.01).contains(&share).then(|| (share.clamp(0.0, 1.0) * (cells - 1) as f64).round() as usize)
        };
        let (mut canvas, mut legend) = (vec![[' '; ROWS]; columns], Vec::new());
        for (layer, symbol) in self.layers.iter().filter(|layer| layer.mark == Mark::Line).zip(SYMBOLS.iter().cycle()) {
            legend.push(format!("{symbol} {}", layer.label));
            for (column, cells) in canvas.iter_mut().enumerate() {
                let distance = |point: &&[f64; 2]| (x.share(point[0]) * (columns - 1) as f64 - column as f64).abs();
                let nearest = layer.points.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
                if let Some(row) = nearest.and_then(|point| cell(y.share(point[1]), ROWS)) {
                    // Curves that share cells take turns.
                    let place = &mut cells[row];
                    *place = if *place == ' ' || column % legend.len() == 0 { *symbol } else { *place };
                }
            }
        }
        let mut lines = vec![self.y.label.clone()];
        for row in (0..ROWS).rev() {
            let cells: String = canvas.iter().map(|cells| cells[row]).collect();
            let tick = y.ticks.iter().find(|tick| cell(y.share(tick.0), ROWS) == Some(row));
            let (label, edge) = tick.map_or(("", '|'), |tick| (&tick.1, '+'));
            lines.push(format!("{label:>margin$} {edge}{cells}").trim_end().into());
        }
        let (mut rule, mut labels) = (vec!['-'; columns], String::new());
        for (column, label) in x.ticks.iter().filter_map(|tick| Some((cell(x.share(tick.0), columns)?, &tick.1))) {
            let start = (margin + 2 + column).saturating_sub(label.len() / 2);
            if start > labels.len() {
                rule[column] = '+';
                labels = format!("{labels:start$}{label}");
            }
        }
        lines.push(format!("{:margin$}  {} {}", "", rule.iter().collect::<String>(), self.x.label));
        lines.extend([labels, format!("{:margin$}  {}", "", legend.join("   "))]);
        lines.join("\n") + "\n"
    }
}
