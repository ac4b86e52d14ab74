//! The law of an arm's total count, and the chance that it is the highest of several.

use crate::numeric::chart::Point;
use crate::numeric::curve::{Curve, Goal};
use crate::numeric::sorted;
use crate::numeric::vector::{exp, exp_remainder, ln, ln_1p, sum};
use crate::{Interval, Law, Model};
use std::convert::Infallible;

/// How far below its peak a log-probability is followed.
const DEPTH: f64 = 34.0;
/// A count this much less likely than the middle one ends its side.
const NEGLIGIBLE: f64 = 1e-30;

/// The counts that matter at either of two θ.
pub(super) fn likely_counts(model: &Model, thetas: [f64; 2]) -> Vec<f64> {
    let span = model.likely_over(Interval::new(thetas[0], thetas[1]), DEPTH);
    (0..=span.width() as u32).map(|i| span.low + f64::from(i)).collect()
}

/// The probability at θ of each of a run of counts, which holds all that matter.
pub(super) fn probabilities(model: &Model, theta: f64, counts: &[f64]) -> Vec<f64> {
    let spread = model.moments(theta).filter(|(_, sd)| *sd > 0.0);
    let ratios = spread.and_then(|_| model.family.count_ratios(Law::Point(theta), model.size(), counts));
    let (Some((mean, _)), Some(ratios)) = (spread, ratios) else {
        return each!(&model.log_densities(counts, Point::new(theta)), |log| exp(log));
    };
    // Ratios are multiplied outward from the middle, so that nothing overflows.
    let middle = counts.partition_point(|&count| count < mean).min(counts.len() - 1);
    let (mut p, inverses) = (vec![0.0; counts.len()], each!(&ratios[..middle], |ratio| 1.0 / ratio));
    p[middle] = 1.0;
    let fill = |places: &mut dyn Iterator<Item = (&mut f64, &f64)>| {
        let mut running = 1.0;
        for (p, factor) in places {
            running *= factor;
            if running < NEGLIGIBLE {
                break;
            }
            *p = running;
        }
    };
    fill(&mut p[middle + 1..].iter_mut().zip(&ratios[middle..]));
    fill(&mut p[..middle].iter_mut().zip(&inverses).rev());
    let scale = 1.0 / vectorised!(sum(&p));
    each!(&p, |p| p * scale)
}

/// A curve whose integral from y − ½ to y + ½ is f(y), for an f that changes slowly from one count to the next. It is
/// f − f″/24, which leaves about a 340th of the fourth derivative.
pub(super) fn summable(f: &dyn Fn(&[f64]) -> Vec<f64>, span: Interval, breaks: &[f64], accuracy: f64) -> Curve {
    let density = |y: &[f64]| {
        let beside = [-1.0, 1.0].map(|step| f(&each!(y, |y| y + step)));
        let beside = each!(&beside[0], &beside[1], |below, above| below + above);
        Ok::<_, Infallible>(each!(&f(y), &beside, |here, beside| here - (beside - 2.0 * here) / 24.0))
    };
    let breaks = sorted(breaks.iter().map(|&y| span.clip(y)).chain([span.low, span.high]).collect());
    let Ok(curve) = Curve::fit(density, &breaks, Goal::Area(accuracy), 10.0 * accuracy);
    curve
}

/// The running sums.
pub(super) fn cumulative(p: &[f64]) -> Vec<f64> {
    let mut total = 0.0;
    let add = |p: &f64| {
        total += p;
        total
    };
    p.iter().map(add).collect()
}

/// The chance that an arm with each count is shipped, when the others' counts have these probabilities, worst first.
pub(super) fn chances_of_winning(p: &[f64], arms: f64) -> Vec<f64> {
    chances_given(&cumulative(p), p, arms)
}

/// The same from F, the probability up to each count, and p, its own: (Fᴷ − (F − p)ᴷ)/Kp for K arms.
pub(super) fn chances_given(up_to: &[f64], p: &[f64], arms: f64) -> Vec<f64> {
    if arms == 2.0 {
        return each!(up_to, p, |up_to, p| up_to - 0.5 * p);
    }
    let tie_breaks = each!(up_to, p, |up_to, p| {
        let share = p / up_to;
        let log = arms * ln_1p(-share.min(1.0 - 1e-16));
        let lost = if log > -1.0 { -log - exp_remainder(log) } else { 1.0 - exp(log) };
        if share > 0.0 { lost / (arms * share) } else { 1.0 }
    });
    each!(up_to, &tie_breaks, |up_to, tie_break| exp((arms - 1.0) * ln(up_to)) * tie_break)
}
