//! Charts laid out as shapes, which become SVG or PNG.

mod font;
mod marks;
mod panel;
mod png;
mod svg;

use crate::Chart;
use std::path::Path;
use wald::{Error, Result};

/// A place on the page, in CSS pixels from the top left.
type Place = [f64; 2];
type Colour = [u8; 3];

const BLACK: Colour = [0x22; 3];

enum Shape {
    Line { points: Vec<Place>, colour: Colour, width: f64, dashes: &'static [f32] },
    Polygon { points: Vec<Place>, colour: Colour, opacity: f64 },
    Dots { centres: Vec<Place>, radius: f64, colour: Colour, opacity: f64, hollow: bool },
    Text(Text),
}

struct Text {
    words: String,
    /// A point on the baseline.
    at: Place,
    size: f64,
    anchor: Anchor,
    /// Whether it reads upward.
    turned: bool,
}

#[derive(Clone, Copy)]
enum Anchor {
    Start,
    Middle,
    End,
}

/// The kind of file that a picture goes in.
#[derive(Clone, Copy)]
pub enum Format {
    /// Shapes and text.
    Svg,
    /// Pixels.
    Png,
}

impl Format {
    /// The format that a file's name asks for.
    pub fn of(path: &Path) -> Result<Self> {
        match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "svg" => Ok(Self::Svg),
            Some(extension) if extension == "png" => Ok(Self::Png),
            _ => Err(Error::new(format!("{} names no format for a picture; end it in .svg or .png", path.display()))),
        }
    }
}

/// Panels on a white page, two abreast.
pub struct Picture {
    title: String,
    size: [f64; 2],
    shapes: Vec<Shape>,
}

impl Picture {
    /// Lays the charts out.
    pub fn new(charts: &[Chart]) -> Self {
        let width = if charts.len() == 1 { 560.0 } else { 460.0 };
        let (mut shapes, mut top) = (Vec::new(), 0.0);
        for row in charts.chunks(2) {
            top += panel::draw_row(row, top, width, &mut shapes);
        }
        let title = charts.iter().map(|chart| &*chart.title).collect::<Vec<_>>().join("; ");
        Self { title, size: [width * charts.len().clamp(1, 2) as f64, top.max(1.0)], shapes }
    }
}
