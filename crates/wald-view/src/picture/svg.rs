//! A picture as SVG, in which text stays text.

use super::{Anchor, BLACK, Colour, Picture, Place, Shape, Text};
use crate::markup::escaped;

fn hex([red, green, blue]: Colour) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

fn listed(points: &[Place]) -> String {
    points.iter().map(|[x, y]| format!("{x:.2},{y:.2}")).collect::<Vec<_>>().join(" ")
}

fn element(shape: &Shape) -> String {
    match shape {
        Shape::Line { points, colour, width, dashes } => {
            let lengths = dashes.iter().map(f32::to_string).collect::<Vec<_>>().join(" ");
            let dashed = if dashes.is_empty() { lengths } else { format!(r#" stroke-dasharray="{lengths}""#) };
            let (points, colour) = (listed(points), hex(*colour));
            format!(r#"<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="{width}"{dashed}/>"#)
        }
        Shape::Polygon { points, colour, opacity } => {
            format!(r#"<polygon points="{}" fill="{}" fill-opacity="{opacity}"/>"#, listed(points), hex(*colour))
        }
        Shape::Dots { centres, radius, colour, opacity, hollow } => {
            let paint = if *hollow { r#"fill="none" stroke-width="1.2" stroke"# } else { "fill" };
            let circle = |[x, y]: &Place| format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius}"/>"#);
            let circles: String = centres.iter().map(circle).collect();
            format!(r#"<g {paint}="{}" fill-opacity="{opacity}">{circles}</g>"#, hex(*colour))
        }
        Shape::Text(Text { words, at: [x, y], size, anchor, turned }) => {
            let anchor = match anchor {
                Anchor::Start => "start",
                Anchor::Middle => "middle",
                Anchor::End => "end",
            };
            let turn = if *turned { format!(r#" transform="rotate(-90 {x:.1} {y:.1})""#) } else { String::new() };
            let words = escaped(words);
            format!(r#"<text x="{x:.1}" y="{y:.1}" font-size="{size}" text-anchor="{anchor}"{turn}>{words}</text>"#)
        }
    }
}

impl Picture {
    /// An SVG file, which also serves inside a page.
    pub(crate) fn svg(&self) -> String {
        let ([width, height], ink, title) = (self.size, hex(BLACK), escaped(&self.title));
        let shapes: String = self.shapes.iter().map(|shape| element(shape) + "\n").collect();
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img" font-family="DejaVu Sans, Verdana, sans-serif" fill="{ink}" stroke-linejoin="round">
<title>{title}</title>
<rect width="{width}" height="{height}" fill="white"/>
{shapes}</svg>
"#
        )
    }
}
