//! One chart's title, legend and axes.

use super::marks::{Pen, Plot};
use super::{Anchor, BLACK, Place, Shape, Text, font};
use crate::chart::{Chart, Layer, Mark, axis::Axis};

const TITLE: f64 = 14.0;
const LABEL: f64 = 12.0;
const SMALL: f64 = 11.0;
/// The height of a line of the legend, and the length of a key in it.
const LEADING: f64 = 17.0;
const KEY: f64 = 22.0;
const ABOVE: f64 = 36.0;
const BELOW: f64 = 48.0;
const RIGHT: f64 = 22.0;
const TICK: f64 = 4.0;

struct Panel<'a> {
    chart: &'a Chart,
    axes: [Axis; 2],
    /// The room to the left of the plot, and the plot's own width.
    margin: f64,
    width: f64,
    /// The width for the title and the legend.
    room: f64,
    /// Each entry of the legend, with its offset from the first.
    legend: Vec<(&'a Layer, String, Place)>,
}

/// Draws charts side by side with their plots level, and returns the height that they take.
pub fn draw_row(charts: &[Chart], top: f64, width: f64, shapes: &mut Vec<Shape>) -> f64 {
    let panels: Vec<Panel> = charts.iter().map(|chart| Panel::new(chart, width)).collect();
    let entries = panels.iter().flat_map(|panel| &panel.legend);
    let head = ABOVE + entries.map(|entry| entry.2[1] + LEADING).fold(0.0, f64::max);
    let named = |chart: &Chart| chart.y.names.len() as f64;
    // A line that has a raw value above its estimate needs more room.
    let is_double = |chart: &Chart| chart.layers.iter().any(|layer| layer.mark == Mark::Rings);
    let line = |chart: &Chart| if is_double(chart) { 1.4 * LEADING } else { LEADING };
    let height =
        |chart: &Chart| if named(chart) > 0.0 { line(chart) * named(chart).max(3.0) } else { 0.56 * width.min(560.0) };
    let height = charts.iter().map(height).fold(0.0, f64::max).round();
    for (i, panel) in panels.iter().enumerate() {
        let corner = [i as f64 * width + panel.margin, top + head];
        let plot = Plot { corner, size: [panel.width, height], axes: &panel.axes };
        panel.heading([corner[0], top], shapes);
        panel.rules(&plot, shapes);
        for layer in &panel.chart.layers {
            plot.draw(layer, shapes);
        }
        panel.scales(&plot, i as f64 * width, shapes);
    }
    head + height + BELOW
}

/// Draws a title for several panels, and returns the height that it takes.
pub fn draw_title(title: &str, width: f64, shapes: &mut Vec<Shape>) -> f64 {
    const SIZE: f64 = 17.0;
    shapes.push(text(font::fitted(title, SIZE, width - 2.0 * RIGHT), [width / 2.0, 26.0], SIZE, Anchor::Middle));
    ABOVE - 4.0
}

/// Our own words, as they are set in print.
fn typeset(words: &str) -> String {
    let pieces = words.split_inclusive(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let greek = |piece: &str| match piece.trim_end_matches(|letter: char| !letter.is_alphanumeric() && letter != '_') {
        "theta" => piece.replace("theta", "θ"),
        _ => piece.into(),
    };
    pieces.map(greek).collect()
}

fn text(words: String, at: Place, size: f64, anchor: Anchor) -> Shape {
    Shape::Text(Text { words, at, size, anchor, turned: false })
}

fn rule(points: Vec<Place>) -> Shape {
    Shape::Line { points, colour: BLACK, width: 0.8, dashes: &[] }
}

impl<'a> Panel<'a> {
    fn new(chart: &'a Chart, whole: f64) -> Self {
        let widest = |axis: &Axis| axis.ticks.iter().map(|tick| font::width(&tick.1, SMALL)).fold(0.0, f64::max);
        let [x, y] = chart.axes([6, 5]);
        let margin = (widest(&y) + if chart.y.label.is_empty() { 20.0 } else { 42.0 }).round();
        let asides = chart.y.asides.iter().map(|aside| font::width(aside, SMALL) + RIGHT + 6.0).fold(0.0, f64::max);
        let width = (whole - margin - RIGHT.max(widest(&x) / 2.0).max(asides)).max(whole / 5.0);
        let room = whole - margin - RIGHT;
        let crowded = (widest(&x) + 12.0) * x.ticks.len() as f64 > width;
        let axes = if crowded { chart.axes([3, 5]) } else { [x, y] };
        let (mut legend, mut pen) = (Vec::new(), [0.0; 2]);
        for layer in chart.layers.iter().filter(|layer| !layer.label.is_empty()) {
            let words = font::fitted(&typeset(&layer.label), SMALL, room - KEY - 5.0);
            let length = KEY + 5.0 + font::width(&words, SMALL);
            if pen[0] > 0.0 && pen[0] + length > room {
                pen = [0.0, pen[1] + LEADING];
            }
            legend.push((layer, words, pen));
            pen[0] += length + 14.0;
        }
        Self { chart, axes, margin, width, room, legend }
    }

    /// The title and the legend, which stand above the plot so that they hide none of it.
    fn heading(&self, [left, top]: Place, shapes: &mut Vec<Shape>) {
        let title = font::fitted(&typeset(&self.chart.title), TITLE, self.room + RIGHT);
        shapes.push(text(title, [left, top + 24.0], TITLE, Anchor::Start));
        for (layer, words, [across, down]) in &self.legend {
            let [x, y] = [left + across, top + ABOVE + 4.0 + down];
            shapes.push(Pen::of(layer).key([x, y], KEY));
            shapes.push(text(words.clone(), [x + KEY + 5.0, y + 4.0], SMALL, Anchor::Start));
        }
    }

    /// Faint lines across the plot, at the ticks.
    fn rules(&self, plot: &Plot, shapes: &mut Vec<Shape>) {
        for share in self.axes[1].ticks.iter().map(|tick| self.axes[1].share(tick.0)) {
            let points = vec![plot.place([0.0, share]), plot.place([1.0, share])];
            shapes.push(Shape::Line { points, colour: [0xec; 3], width: 0.8, dashes: &[] });
        }
    }

    fn scales(&self, plot: &Plot, edge: f64, shapes: &mut Vec<Shape>) {
        let [horizontal, vertical] = &self.axes;
        shapes.push(rule([[0.0, 1.0], [0.0, 0.0], [1.0, 0.0]].map(|share| plot.place(share)).into()));
        for (value, label) in &horizontal.ticks {
            let [x, y] = plot.place([horizontal.share(*value), 0.0]);
            shapes.push(rule(vec![[x, y], [x, y + TICK]]));
            shapes.push(text(label.replace('-', "−"), [x, y + 17.0], SMALL, Anchor::Middle));
        }
        for (value, label) in &vertical.ticks {
            let [x, y] = plot.place([0.0, vertical.share(*value)]);
            let label = if self.chart.y.names.is_empty() { label.replace('-', "−") } else { label.clone() };
            shapes.push(rule(vec![[x - TICK, y], [x, y]]));
            shapes.push(text(label, [x - TICK - 3.0, y + 4.0], SMALL, Anchor::End));
        }
        for (aside, line) in self.chart.y.asides.iter().zip(0..) {
            let [_, y] = plot.place([0.0, vertical.share(f64::from(line))]);
            shapes.push(text(aside.clone(), [plot.corner[0] + self.room + RIGHT / 2.0, y + 4.0], SMALL, Anchor::End));
        }
        let name = |label: &str, room: f64| font::fitted(&typeset(label), LABEL, room);
        let ([middle, bottom], [_, centre]) = (plot.place([0.5, 0.0]), plot.place([0.0, 0.5]));
        shapes.push(text(
            name(&self.chart.x.label, plot.size[0] + 2.0 * self.margin.min(self.room + RIGHT - self.width)),
            [middle, bottom + 36.0],
            LABEL,
            Anchor::Middle,
        ));
        let (words, at) = (name(&self.chart.y.label, plot.size[1] + BELOW), [edge + 22.0, centre]);
        shapes.push(Shape::Text(Text { words, at, size: LABEL, anchor: Anchor::Middle, turned: true }));
    }
}
