//! A layer's points as shapes, cut to the plot.

use super::{Anchor, BLACK, Colour, Place, Shape, Text, font};
use crate::chart::{Ink, Layer, Mark, axis::Axis};

/// Okabe and Ito's colours, which stay apart under colour blindness.
const COLOURS: [Colour; 6] =
    [[0, 114, 178], [213, 94, 0], [0, 158, 115], [204, 121, 167], [230, 159, 0], [86, 180, 233]];
/// Dashes keep the curves apart in black and white.
const DASHES: [&[f32]; 5] = [&[], &[7.0, 3.0], &[8.0, 2.5, 2.0, 2.5], &[2.0, 2.5], &[12.0, 4.0]];
/// More points than this are drawn smaller and paler.
const CROWD: usize = 60;
/// A share of the plot that stands for infinity.
const FAR: f64 = 1e6;
/// A point that rounding puts this share of the plot outside it is inside.
const SLACK: f64 = 1e-9;

/// The rectangle inside the axes.
pub struct Plot<'a> {
    pub corner: Place,
    pub size: [f64; 2],
    pub axes: &'a [Axis; 2],
}

/// How a layer looks.
pub struct Pen {
    mark: Mark,
    colour: Colour,
    dashes: &'static [f32],
    /// How many points it draws.
    crowd: usize,
}

impl Pen {
    pub fn of(layer: &Layer) -> Self {
        let (colour, dashes): (_, &[f32]) = match layer.ink {
            Ink::Series(i) => (COLOURS[i % COLOURS.len()], DASHES[i % DASHES.len()]),
            Ink::Grey => ([0x88; 3], &[4.0, 3.0]),
            Ink::Black => (BLACK, &[1.5, 2.5]),
        };
        Self { mark: layer.mark, colour, dashes, crowd: layer.points.len() }
    }

    fn shape(&self, points: Vec<Place>) -> Shape {
        let Self { mark, colour, dashes, crowd } = *self;
        match mark {
            Mark::Line => Shape::Line { points, colour, width: 1.8, dashes },
            Mark::Guide => Shape::Line { points, colour, width: 1.1, dashes },
            Mark::Bars if crowd > 2 * CROWD => Shape::Line { points, colour: pale(colour), width: 1.0, dashes: &[] },
            Mark::Bars => Shape::Line { points, colour, width: 1.5, dashes: &[] },
            Mark::Area => Shape::Polygon { points, colour, opacity: 0.22 },
            Mark::Diamonds => {
                let corners = |[x, y]: Place| [[x - 6.0, y], [x, y - 5.0], [x + 6.0, y], [x, y + 5.0]];
                Shape::Polygon { points: points.into_iter().flat_map(corners).collect(), colour, opacity: 1.0 }
            }
            Mark::Dots | Mark::Rings | Mark::Stems => {
                let (radius, opacity) = match crowd {
                    0..=CROWD => (3.2, 1.0),
                    _ if crowd <= 10 * CROWD => (2.4, 0.65),
                    _ => (1.7, 0.4),
                };
                Shape::Dots { centres: points, radius, colour, opacity, hollow: mark == Mark::Rings }
            }
        }
    }

    /// Its sample in a legend.
    pub fn key(self, [x, y]: Place, length: f64) -> Shape {
        Self { crowd: 1, ..self }.shape(match self.mark {
            Mark::Line | Mark::Guide | Mark::Bars => vec![[x, y], [x + length, y]],
            Mark::Area => vec![[x, y - 5.0], [x + length, y - 5.0], [x + length, y + 5.0], [x, y + 5.0]],
            Mark::Dots | Mark::Rings | Mark::Diamonds | Mark::Stems => vec![[x + length / 2.0, y]],
        })
    }
}

impl Plot<'_> {
    /// Where a point is, given as shares of the width and the height.
    pub fn place(&self, [across, up]: [f64; 2]) -> Place {
        [self.corner[0] + across * self.size[0], self.corner[1] + (1.0 - up) * self.size[1]]
    }

    pub fn draw(&self, layer: &Layer, shapes: &mut Vec<Shape>) {
        let share = |i: usize, value: f64| match value.is_infinite() {
            true if matches!(layer.mark, Mark::Guide | Mark::Bars) => FAR.copysign(value),
            true => f64::NAN,
            false => self.axes[i].share(value).clamp(-FAR, FAR),
        };
        let shares: Vec<[f64; 2]> = layer.points.iter().map(|point| [0, 1].map(|i| share(i, point[i]))).collect();
        let placed = |shares: Vec<[f64; 2]>| shares.into_iter().map(|share| self.place(share)).collect::<Vec<_>>();
        let pen = Pen::of(layer);
        match layer.mark {
            Mark::Line | Mark::Guide => shapes.extend(runs(&shares).into_iter().map(|run| pen.shape(placed(run)))),
            Mark::Bars => shapes.extend(shares.chunks(2).flat_map(runs).map(|run| pen.shape(placed(run)))),
            Mark::Diamonds => shapes.extend(shares.into_iter().filter(is_inside).map(|at| pen.shape(placed(vec![at])))),
            Mark::Area => {
                let known = shares.iter().filter(|point| !(point[0] + point[1]).is_nan());
                let mut outline: Vec<_> = known.map(|point| point.map(|share| share.clamp(0.0, 1.0))).collect();
                if let (Some(&[first, _]), Some(&[last, _])) = (outline.first(), outline.last()) {
                    outline.extend([[last, 0.0], [first, 0.0]]);
                    shapes.push(pen.shape(placed(outline)));
                }
            }
            Mark::Dots | Mark::Rings | Mark::Stems => {
                self.name_points(&shares, &layer.names, shapes);
                let heads: Vec<_> = shares.into_iter().filter(is_inside).collect();
                for head in heads.iter().filter(|_| layer.mark == Mark::Stems) {
                    let points = placed(vec![[head[0], 0.0], *head]);
                    shapes.push(Shape::Line { points, colour: pen.colour, width: 1.4, dashes: &[] });
                }
                shapes.push(pen.shape(placed(heads)));
            }
        }
    }

    /// Writes each name in the first place around its point that is in the plot and clear of the other named points.
    fn name_points(&self, shares: &[[f64; 2]], names: &[String], shapes: &mut Vec<Shape>) {
        const SIZE: f64 = 10.0;
        let named = || {
            shares
                .iter()
                .zip(names)
                .filter(|(share, _)| is_inside(share))
                .map(|(share, name)| (self.place(*share), name))
        };
        // Left, right and the middle of the height.
        let mut taken: Vec<[f64; 3]> = named().map(|([x, y], _)| [x - 3.0, x + 3.0, y]).collect();
        for ([x, y], name) in named() {
            let width = font::width(name, SIZE);
            let places = [0.0, -11.0, 11.0, -22.0, 22.0]
                .into_iter()
                .flat_map(|down| [x + 6.0, x - 6.0 - width].map(|left| [left, left + width, y + down]));
            let is_free = |&[left, right, middle]: &[f64; 3]| {
                let [across, down] = [left - self.corner[0], middle - self.corner[1]];
                (0.0..self.size[0] - width).contains(&across)
                    && (0.0..self.size[1] - SIZE / 2.0).contains(&down)
                    && taken
                        .iter()
                        .all(|other| right < other[0] || other[1] < left || (other[2] - middle).abs() >= SIZE)
            };
            let Some(free @ [left, right, middle]) = places.into_iter().find(is_free) else { continue };
            if middle != y {
                let points = vec![[x, y], [if left > x { left - 1.0 } else { right + 1.0 }, middle]];
                shapes.push(Shape::Line { points, colour: BLACK, width: 0.5, dashes: &[] });
            }
            shapes.push(Shape::Text(Text {
                words: name.clone(),
                at: [left, middle + 3.5],
                size: SIZE,
                anchor: Anchor::Start,
                turned: false,
            }));
            taken.push(free);
        }
    }
}

fn is_inside(shares: &[f64; 2]) -> bool {
    shares.iter().all(|share| (-SLACK..=1.0 + SLACK).contains(share))
}

fn pale(colour: Colour) -> Colour {
    colour.map(|part| part / 2 + 128)
}

/// The unbroken pieces of a line that lie in the unit square.
fn runs(points: &[[f64; 2]]) -> Vec<Vec<[f64; 2]>> {
    let mut runs: Vec<Vec<[f64; 2]>> = Vec::new();
    let mut joined = false;
    for ends in points.windows(2) {
        let (from, to) = (ends[0], ends[1]);
        let Some((enter, leave)) = inside(from, to) else {
            joined = false;
            continue;
        };
        let at = |t: f64| [0, 1].map(|i| from[i] + t * (to[i] - from[i]));
        match runs.last_mut().filter(|_| joined) {
            Some(run) => run.push(at(leave)),
            None => runs.push(vec![at(enter), at(leave)]),
        }
        joined = leave == 1.0;
    }
    runs
}

/// The stretch of t for which from + t (to − from) is in the unit square, by Liang and Barsky's method.
fn inside(from: [f64; 2], to: [f64; 2]) -> Option<(f64, f64)> {
    let (mut enter, mut leave) = (0f64, 1f64);
    for (start, step) in [0, 1].map(|i| (from[i], to[i] - from[i])) {
        if step.is_nan() {
            return None;
        }
        let [a, b] = [-SLACK, 1.0 + SLACK].map(|edge| (edge - start) / step);
        (enter, leave) = (enter.max(a.min(b)), leave.min(a.max(b)));
    }
    (enter < leave).then_some((enter, leave))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_breaks_where_it_leaves_the_plot_or_has_no_value() {
        let line = [[0.0, 0.5], [0.2, 1.5], [0.4, 0.5], [0.5, 0.5], [0.6, f64::NAN], [0.7, 0.0], [2.0, 0.0]];
        let round = |run: Vec<[f64; 2]>| run.iter().map(|at| at.map(|v| (v * 1e6).round() / 1e6)).collect();
        let found: Vec<Vec<[f64; 2]>> = runs(&line).into_iter().map(round).collect();
        let expected: [&[[f64; 2]]; 3] =
            [&[[0.0, 0.5], [0.1, 1.0]], &[[0.3, 1.0], [0.4, 0.5], [0.5, 0.5]], &[[0.7, 0.0], [1.0, 0.0]]];
        assert_eq!(found, expected);
    }
}
