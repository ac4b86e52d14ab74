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
    charts: Vec<Chart>,
    size: [f64; 2],
    shapes: Vec<Shape>,
}

impl Picture {
    /// Lays the charts out.
    pub(crate) fn new(charts: &[Chart]) -> Self {
        Self::titled(charts.to_vec(), None)
    }

    /// The same under a title, which for one chart takes the place of its own.
    pub(crate) fn titled(mut charts: Vec<Chart>, title: Option<&str>) -> Self {
        let width = if charts.len() == 1 { 560.0 } else { 460.0 };
        let width = if charts.iter().any(|chart| !chart.y.asides.is_empty()) { width + 100.0 } else { width };
        let (whole, mut shapes, mut top) = (width * charts.len().clamp(1, 2) as f64, Vec::new(), 0.0);
        match (title, &mut charts[..]) {
            (Some(title), [only]) => only.title = title.into(),
            (Some(title), _) => top = panel::draw_title(title, whole, &mut shapes),
            (None, _) => {}
        }
        for row in charts.chunks(2) {
            top += panel::draw_row(row, top, width, &mut shapes);
        }
        let own = || charts.iter().map(|chart| &*chart.title).collect::<Vec<_>>().join("; ");
        Self { title: title.map_or_else(own, String::from), charts, size: [whole, top.max(1.0)], shapes }
    }

    /// The bytes of a file.
    pub fn render(&self, format: Format) -> Result<Vec<u8>> {
        match format {
            Format::Svg => Ok(self.svg().into()),
            Format::Png => self.png(),
        }
    }

    /// What it shows: `title`, and `panels`, each with its `title`, its axes `x` and `y`, and its `layers` of points.
    pub fn data(&self) -> serde_json::Value {
        serde_json::json!({ "title": self.title, "panels": self.charts.iter().map(Chart::data).collect::<Vec<_>>() })
    }
}
