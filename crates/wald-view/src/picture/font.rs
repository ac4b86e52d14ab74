//! DejaVu Sans, which measures all text and draws it in a PNG.

use crate::grid::clipped;
use std::sync::LazyLock;
use ttf_parser::{Face, GlyphId};

pub static FACE: LazyLock<Face<'static>> =
    LazyLock::new(|| Face::parse(dejavu::sans::regular(), 0).expect("the embedded font is well formed"));

/// Each letter's glyph, and how far it moves the pen in the font's units.
pub fn glyphs(words: &str) -> impl Iterator<Item = (GlyphId, f64)> {
    words.chars().map(|letter| match FACE.glyph_index(letter) {
        Some(glyph) => (glyph, f64::from(FACE.glyph_hor_advance(glyph).unwrap_or(0))),
        None => (GlyphId(0), f64::from(FACE.units_per_em())),
    })
}

/// Pixels in one of the font's units.
pub fn unit(size: f64) -> f64 {
    size / f64::from(FACE.units_per_em())
}

pub fn width(words: &str, size: f64) -> f64 {
    unit(size) * glyphs(words).map(|glyph| glyph.1).sum::<f64>()
}

/// The words, cut short if they need more room than there is.
pub fn fitted(words: &str, size: f64, room: f64) -> String {
    (2..200).rev().map(|most| clipped(words, most)).find(|cut| width(cut, size) <= room).unwrap_or_default()
}
