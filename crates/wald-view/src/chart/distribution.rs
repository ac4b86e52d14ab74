//! Distributions of θ on a chart.

use super::{Chart, Ink, Mark, curve, spaced};
use wald::numeric::order::SortOn;
use wald::words::percent;
use wald::{Distribution, Interval, Tails};

/// A lighter atom would be too short to see.
const LIGHTEST: f64 = 1e-4;

/// The stretch that holds all but this much of each tail.
pub(crate) fn bulk(distribution: &Distribution, tail: f64) -> Interval {
    let tail = Tails::below(tail);
    Interval::new(distribution.quantile(tail), distribution.quantile(tail.flipped()))
}

/// The stretch that holds the finite values. Its ends are crossed if there are none.
pub(crate) fn extent(values: impl Iterator<Item = f64>) -> Interval {
    let none = Interval::new(f64::INFINITY, f64::NEG_INFINITY);
    values.filter(|value| value.is_finite()).fold(none, |span, value| span.hull(Interval::new(value, value)))
}

pub(crate) fn widened(span: Interval, share: f64) -> Interval {
    Interval::new(span.low - share * span.width(), span.high + share * span.width())
}

/// The density across a stretch, if there is one, and a height that shows it even where it has a pole.
pub(crate) fn density(distribution: &Distribution, span: Interval) -> Option<(Vec<[f64; 2]>, f64)> {
    let mut thetas = spaced(span, 300);
    thetas.extend(
        spaced(bulk(distribution, 1e-3).intersect(span), 150).into_iter().filter(|&theta| span.contains(theta)),
    );
    thetas.sort_on(|theta| *theta);
    let points = curve(&thetas, thetas.iter().map(|&theta| distribution.density(theta)));
    let peak = points.iter().map(|point| point[1]).filter(|height| height.is_finite()).fold(0.0, f64::max);
    let below: Vec<f64> = spaced(span, 60).into_iter().map(|theta| distribution.tails(theta).below).collect();
    let fullest = below.windows(2).map(|ends| ends[1] - ends[0]).fold(0.0, f64::max);
    let height = peak.min(1.5 * fullest / (span.width() / 60.0));
    (height > 0.0).then_some((points, height))
}

/// Draws distributions over what the chart holds, which is `height` tall. Point masses stand as stems.
pub(crate) fn draw(chart: &mut Chart, distributions: &[(&str, Ink, &Distribution)], span: Interval, mut height: f64) {
    for (label, ink, distribution) in distributions {
        if let Some((points, peak)) = density(distribution, span) {
            chart.add(label, Mark::Line, *ink, points);
            height = height.max(peak);
        }
    }
    let atoms = |distribution: &Distribution| distribution.atoms().filter(|atom| atom.1 > LIGHTEST).collect::<Vec<_>>();
    let heaviest = distributions.iter().flat_map(|drawn| atoms(drawn.2)).map(|atom| atom.1).fold(0.0, f64::max);
    let scale = if height > 0.0 { height / heaviest } else { 1.0 };
    for (label, ink, distribution) in distributions.iter().filter(|drawn| !atoms(drawn.2).is_empty()) {
        let most = percent(atoms(distribution).iter().map(|atom| atom.1).fold(0.0, f64::max));
        let label = if height > 0.0 { format!("{label}: point masses, of up to {most}") } else { label.to_string() };
        chart.add(
            &label,
            Mark::Stems,
            *ink,
            atoms(distribution).into_iter().map(|(theta, mass)| [theta, mass * scale]),
        );
    }
    if height == 0.0 {
        (chart.y.label, height) = ("probability".into(), heaviest);
    }
    (chart.x.span, chart.y.span, chart.y.from_zero) = (Some(span), Some(Interval::new(0.0, 1.06 * height)), true);
}
