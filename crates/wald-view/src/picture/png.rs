//! A picture as PNG.

use super::{Anchor, BLACK, Colour, Picture, Place, Shape, Text, font};
use tiny_skia::{Color, FillRule, LineJoin, Paint, Path, PathBuilder, Pixmap, Stroke, StrokeDash, Transform};
use wald::{Error, Result};

/// Pixels to a CSS pixel, which makes 288 to the inch.
const ZOOM: f32 = 3.0;

struct Canvas(Pixmap);

impl Picture {
    /// A PNG file.
    pub(super) fn png(&self) -> Result<Vec<u8>> {
        let [width, height] = self.size.map(|length| (length as f32 * ZOOM) as u32);
        let mut canvas = Canvas(Pixmap::new(width, height).ok_or_else(|| Error::new("the picture is too large"))?);
        canvas.0.fill(Color::WHITE);
        self.shapes.iter().for_each(|shape| canvas.draw(shape));
        canvas.0.encode_png().map_err(|cause| Error::new(format!("cannot encode the picture: {cause}")))
    }
}

fn paint([red, green, blue]: Colour, opacity: f64) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, (255.0 * opacity) as u8);
    paint
}

fn through(points: &[Place]) -> Option<Path> {
    let (mut path, [x, y]) = (PathBuilder::new(), *points.first()?);
    path.move_to(x as f32, y as f32);
    points[1..].iter().for_each(|&[x, y]| path.line_to(x as f32, y as f32));
    path.finish()
}

impl Canvas {
    fn fill(&mut self, path: Option<Path>, paint: &Paint) {
        if let Some(path) = path {
            self.0.fill_path(&path, paint, FillRule::Winding, Transform::from_scale(ZOOM, ZOOM), None);
        }
    }

    fn stroke(&mut self, path: Option<Path>, colour: Colour, width: f64, dashes: &[f32]) {
        let dash = StrokeDash::new(dashes.into(), 0.0);
        let stroke = Stroke { width: width as f32, line_join: LineJoin::Round, dash, ..Stroke::default() };
        if let Some(path) = path {
            self.0.stroke_path(&path, &paint(colour, 1.0), &stroke, Transform::from_scale(ZOOM, ZOOM), None);
        }
    }

    fn draw(&mut self, shape: &Shape) {
        match shape {
            Shape::Line { points, colour, width, dashes } => self.stroke(through(points), *colour, *width, dashes),
            Shape::Polygon { points, colour, opacity } => self.fill(through(points), &paint(*colour, *opacity)),
            Shape::Dots { centres, radius, colour, opacity, hollow } => {
                for &[x, y] in centres {
                    let circle = PathBuilder::from_circle(x as f32, y as f32, *radius as f32);
                    match hollow {
                        true => self.stroke(circle, *colour, 1.2, &[]),
                        false => self.fill(circle, &paint(*colour, *opacity)),
                    }
                }
            }
            Shape::Text(text) => self.fill(outline(text), &paint(BLACK, 1.0)),
        }
    }
}

/// Collects glyphs, each moved along by the pen's position.
struct Letters {
    path: PathBuilder,
    pen: f32,
}

impl ttf_parser::OutlineBuilder for Letters {
    fn move_to(&mut self, x: f32, y: f32) {
        self.path.move_to(self.pen + x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.path.line_to(self.pen + x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.path.quad_to(self.pen + x1, y1, self.pen + x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.path.cubic_to(self.pen + x1, y1, self.pen + x2, y2, self.pen + x, y);
    }

    fn close(&mut self) {
        self.path.close();
    }
}

fn outline(Text { words, at: [x, y], size, anchor, turned }: &Text) -> Option<Path> {
    let mut letters = Letters { path: PathBuilder::new(), pen: 0.0 };
    for (glyph, advance) in font::glyphs(words) {
        font::FACE.outline_glyph(glyph, &mut letters);
        letters.pen += advance as f32;
    }
    let before = match anchor {
        Anchor::Start => 0.0,
        Anchor::Middle => letters.pen / 2.0,
        Anchor::End => letters.pen,
    };
    let unit = font::unit(*size) as f32;
    let upright = Transform::from_translate(-before, 0.0).post_scale(unit, -unit);
    let placed = upright.post_rotate(if *turned { -90.0 } else { 0.0 }).post_translate(*x as f32, *y as f32);
    letters.path.finish()?.transform(placed)
}
