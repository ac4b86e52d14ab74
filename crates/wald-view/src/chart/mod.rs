//! What a picture shows, apart from how it is drawn.

pub(crate) mod axis;
mod data;
pub(crate) mod distribution;
mod text;

use wald::Interval;

/// A point that breaks a line.
pub(crate) const BREAK: [f64; 2] = [f64::NAN; 2];

/// One panel: layers of points on a pair of axes.
#[derive(Debug, Clone, Default)]
pub struct Chart {
    pub(crate) title: String,
    pub(crate) x: Scale,
    pub(crate) y: Scale,
    pub(crate) layers: Vec<Layer>,
}

/// What an axis stands for.
#[derive(Debug, Clone, Default)]
pub(crate) struct Scale {
    pub label: String,
    /// The stretch to show, if not that of the points.
    pub span: Option<Interval>,
    /// Whether the axis reaches 0.
    pub from_zero: bool,
    pub logarithmic: bool,
    /// Whether only whole numbers get ticks.
    pub whole: bool,
    /// Names for the places 0, 1, 2 and so on, instead of numbers.
    pub names: Vec<String>,
    /// Figures to print across the plot from those names.
    pub asides: Vec<String>,
}

#[derive(Debug, Clone)]
pub(crate) struct Layer {
    /// Its entry in the legend, unless empty.
    pub label: String,
    pub mark: Mark,
    pub ink: Ink,
    /// A point that is not finite breaks a line.
    pub points: Vec<[f64; 2]>,
    /// What to write beside each point, if anything.
    pub names: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Mark {
    Line,
    /// A line to compare with, which never widens an axis that it crosses from end to end.
    Guide,
    /// A line between each pair of points.
    Bars,
    /// Shading from a curve down to 0.
    Area,
    Dots,
    Rings,
    Diamonds,
    /// Dots on lines that rise from 0.
    Stems,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Ink {
    Series(usize),
    Grey,
    Black,
}

impl Chart {
    pub(crate) fn new(title: impl Into<String>, x: impl Into<String>, y: impl Into<String>) -> Self {
        let scale = |label: String| Scale { label, ..Scale::default() };
        Self { title: title.into(), x: scale(x.into()), y: scale(y.into()), layers: Vec::new() }
    }

    pub(crate) fn add(&mut self, label: &str, mark: Mark, ink: Ink, points: impl IntoIterator<Item = [f64; 2]>) {
        self.layers.push(Layer {
            label: label.into(),
            mark,
            ink,
            points: points.into_iter().collect(),
            names: Vec::new(),
        });
    }

    /// Dots with their names beside them.
    pub(crate) fn add_named(
        &mut self,
        label: &str,
        ink: Ink,
        points: impl Iterator<Item = [f64; 2]>,
        names: Vec<String>,
    ) {
        self.layers.push(Layer { label: label.into(), mark: Mark::Dots, ink, points: points.collect(), names });
    }

    /// A vertical guide.
    pub(crate) fn upright(&mut self, label: &str, ink: Ink, place: f64) {
        self.add(label, Mark::Guide, ink, [[place, f64::NEG_INFINITY], [place, f64::INFINITY]]);
    }

    /// A horizontal guide.
    pub(crate) fn level(&mut self, label: &str, ink: Ink, height: f64) {
        self.add(label, Mark::Guide, ink, [[f64::NEG_INFINITY, height], [f64::INFINITY, height]]);
    }

    /// The horizontal and vertical axes, with about this many ticks each.
    pub(crate) fn axes(&self, ticks: [usize; 2]) -> [axis::Axis; 2] {
        let values = |i: usize| self.layers.iter().flat_map(|layer| &layer.points).map(move |point| point[i]);
        [axis::Axis::new(&self.x, values(0), ticks[0]), axis::Axis::new(&self.y, values(1), ticks[1])]
    }
}

/// Evenly spaced values from one end of a stretch to the other.
pub(crate) fn spaced(span: Interval, steps: usize) -> Vec<f64> {
    (0..=steps).map(|i| span.clip(span.low + span.width() * (i as f64 / steps as f64))).collect()
}

/// The points of a curve.
pub(crate) fn curve(x: &[f64], y: impl IntoIterator<Item = f64>) -> Vec<[f64; 2]> {
    x.iter().zip(y).map(|(x, y)| [*x, y]).collect()
}
