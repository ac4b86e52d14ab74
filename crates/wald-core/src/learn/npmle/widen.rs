//! The default for a model with no conjugate prior: the nonparametric fit, widened by what the rows cannot tell.
//!
//! Rows of widths σᵢ at an atom estimate a variance about it with the standard error √(2/Σ pᵢ σᵢ⁻⁴), where pᵢ is the chance
//! that row i belongs to it. So each atom is spread into a bell with a variance of about two such errors.

use super::exchange::merged;
use crate::learn::{Training, Units};
use crate::model::likelihood_bump;
use crate::numeric::chart::Point;
use crate::numeric::special::log_sum_exp;
use crate::numeric::vector::ln;
use crate::numeric::{sorted, spaced};
use crate::posterior::Masses;
use crate::solver::Measure;

/// A bell's variance, over √(1/Σ pᵢ σᵢ⁻⁴).
const CAUTION: f64 = 2.5;
/// The sds that a bell reaches on each side, and its points in each sd.
const REACH: f64 = 3.0;
const POINTS: f64 = 6.0;

/// The prior whose atoms are spread out, given the rows that it was fitted to.
pub(in crate::learn) fn widened(measure: &Measure, rows: &Units, training: &Training) -> Measure {
    let family = &**training.family;
    let atoms = || measure.atoms.iter().zip(&measure.weights);
    let logs =
        |(atom, weight): (&f64, &f64)| family.log_likelihoods(&rows.x, &rows.size, &[weight.ln()], Point::new(*atom));
    // A row's width at an atom is taken as its width at one θ, times a factor for the atom. An atom at an end of the
    // space has the factor of the nearest row, whose peak is moved in.
    let peaks = sorted((0..rows.len()).map(|row| likelihood_bump(family, rows.data(row)).0).collect());
    let Some(&middle) = peaks.get(peaks.len() / 2) else { return measure.clone() };
    let width = |theta: f64, row: usize| family.error_at(theta.clamp(peaks[0], peaks[peaks.len() - 1]), rows.size[row]);
    let log_informations: Vec<f64> =
        (0..rows.len()).map(|row| rows.weight(row).ln() - 4.0 * width(middle, row).ln()).collect();
    let sd = |(chances, &atom): (&Vec<f64>, &f64)| {
        let terms = each!(chances, &log_informations, |chance, log| (ln(chance) + log).max(f64::NEG_INFINITY));
        let sd = CAUTION.sqrt() * (-0.25 * log_sum_exp(&terms)).exp() * (width(atom, 0) / width(middle, 0));
        if sd.is_finite() { sd } else { 0.0 }
    };
    let masses = Masses::new(atoms().map(logs).collect());
    let sds: Vec<f64> = masses.probabilities.iter().zip(&measure.atoms).map(sd).collect();

    let (space, mut points) = (family.parameters(), Measure::default());
    for ((&atom, weight), sd) in atoms().zip(&sds) {
        let bell = spaced(-REACH, REACH, (2.0 * REACH * POINTS) as usize + 1).into_iter();
        let bell = bell.map(|z| (atom + z * sd, (-0.5 * z * z).exp()));
        let bell: Vec<_> =
            bell.filter(|&(theta, _)| theta == atom || space.low < theta && theta < space.high).collect();
        let total: f64 = bell.iter().map(|point| point.1).sum();
        points.atoms.extend(bell.iter().map(|point| training.range.clip(point.0)));
        points.weights.extend(bell.iter().map(|point| weight * point.1 / total));
    }
    // Where bells overlap, the points need be no closer than in the narrowest.
    let spacing = |theta: f64| {
        let reaching = measure.atoms.iter().zip(&sds).filter(|(atom, sd)| (theta - *atom).abs() <= (REACH + 1.0) * *sd);
        0.9 * reaching.map(|(_, sd)| *sd).reduce(f64::min).unwrap_or(0.0) / POINTS
    };
    let mut points = merged(&points, spacing);
    let hull = crate::Interval::new(points.atoms[0].floor(), points.atoms[points.atoms.len() - 1].ceil());
    if let Some(values) = family.parameter_space().values_in(hull.intersect(training.range)) {
        let values = sorted([values, measure.atoms.clone()].concat());
        for theta in &mut points.atoms {
            let next = values.partition_point(|value| value < theta);
            let [below, above] = [next.saturating_sub(1), next.min(values.len() - 1)].map(|place| values[place]);
            *theta = if *theta - below < above - *theta { below } else { above };
        }
    }
    merged(&points, |_| 0.0)
}
