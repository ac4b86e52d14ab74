//! The default for a model with no conjugate prior: the nonparametric fit, widened by what the rows cannot tell.
//!
//! Rows of widths σᵢ at an atom estimate a variance about it with the standard error √(2/Σ pᵢ σᵢ⁻⁴), where pᵢ is the chance
//! that row i belongs to it. So each atom is spread into a bell with a variance of about two such errors.

use super::exchange::merged;
use crate::Interval;
use crate::learn::training::null_bias;
use crate::learn::{Atoms, Training, Units};
use crate::model::likelihood_bump;
use crate::numeric::chart::Point;
use crate::numeric::sorted;
use crate::numeric::special::log_sum_exp;
use crate::numeric::vector::{add_scaled, dot, ln};
use crate::posterior::Masses;
use crate::solver::Measure;

/// A bell's variance, over √(1/Σ pᵢ σᵢ⁻⁴).
const CAUTION: f64 = 3.0;
/// The sds that a bell reaches on each side.
const REACH: f64 = 4.0;
/// The points in a row's width. An interval ends on one, so wide gaps would cost it coverage.
const POINTS: f64 = 32.0;
/// The points are made no finer once there are this many, or once the table's posteriors take this many likelihoods.
const ENOUGH_POINTS: usize = 3000;
const ENOUGH_WORK: usize = 100_000_000;
/// The steps of EM that share the weight between a null value and the bells beside it.
const EM_STEPS: usize = 200;
/// The odds on a null value from which it starts. Where the rows hardly tell it from a bell, it keeps the weight.
const NULL_START: f64 = 9.0;

/// An atom that is to be spread, with the width of a typical row of its own.
struct Bell {
    centre: f64,
    weight: f64,
    sd: f64,
    width: f64,
}

/// The prior whose atoms are spread out, given rows that stand in for a table of so many distinct ones.
pub(in crate::learn) fn widened(measure: &Measure, rows: &Units, distinct: usize, training: &Training) -> Measure {
    let mut bells = bells(measure, rows, training);
    if let Atoms::Likely(_) | Atoms::Null(_) = training.atoms {
        add_nulls(&mut bells, rows, training);
    }
    let mut points = Measure::default();
    for in_a_width in [1.0, POINTS / 16.0, POINTS / 8.0, POINTS / 4.0, POINTS / 2.0, POINTS] {
        if points.atoms.len() < ENOUGH_POINTS.min(1 + ENOUGH_WORK / distinct) {
            points = on_lattice(&bells, in_a_width, training);
        }
    }
    let hull = Interval::new(points.atoms[0].floor(), points.atoms[points.atoms.len() - 1].ceil());
    let Some(values) = training.family.parameter_space().values_in(hull.intersect(training.range)) else {
        return points;
    };
    let values = sorted([values, measure.atoms.clone()].concat());
    for theta in &mut points.atoms {
        let next = values.partition_point(|value| value < theta);
        let [below, above] = [next.saturating_sub(1), next.min(values.len() - 1)].map(|place| values[place]);
        *theta = if *theta - below < above - *theta { below } else { above };
    }
    merged(&points, |_| 0.0)
}

fn bells(measure: &Measure, rows: &Units, training: &Training) -> Vec<Bell> {
    let family = &**training.family;
    let atoms = || measure.atoms.iter().zip(&measure.weights);
    // A row's width at an atom is taken as its width at one θ, times a factor for the atom. An atom at an end of the
    // space has the factor of the nearest row, whose peak is moved in.
    let peaks = sorted((0..rows.len()).map(|row| likelihood_bump(family, rows.data(row)).0).collect());
    let peaks = if peaks.is_empty() { &measure.atoms } else { &peaks };
    let middle = peaks[peaks.len() / 2];
    let width = |theta: f64, row: usize| family.error_at(theta.clamp(peaks[0], peaks[peaks.len() - 1]), rows.size[row]);
    let log_informations: Vec<f64> =
        (0..rows.len()).map(|row| rows.weight(row).ln() - 4.0 * width(middle, row).ln()).collect();
    let bell = |((&centre, &weight), chances): ((&f64, &f64), &Vec<f64>)| {
        let terms = each!(chances, &log_informations, |chance, log| (ln(chance) + log).max(f64::NEG_INFINITY));
        let root = (-0.25 * log_sum_exp(&terms)).exp() * (width(centre, 0) / width(middle, 0));
        let root = if root.is_finite() { root } else { 0.0 };
        Bell { centre, weight, sd: CAUTION.sqrt() * root, width: root * (weight * rows.count).powf(0.25) }
    };
    atoms().zip(&Masses::new(log_terms(measure, rows, training)).probabilities).map(bell).collect()
}

/// Adds a point mass on each null value, and shares out the weights by the rows' likelihood.
fn add_nulls(bells: &mut Vec<Bell>, rows: &Units, training: &Training) {
    let nulls = training.atom_values();
    if nulls.is_empty() || training.family.has_discrete_parameter() {
        return;
    }
    // A narrow bell beside a null value would pass for it, and put half of its units on each side.
    for bell in bells.iter_mut().filter(|bell| nulls.iter().any(|null| (bell.centre - null).abs() < bell.width)) {
        bell.sd = bell.sd.max(bell.width);
    }
    // The bells together keep one imaginary unit, so that none of them is lost.
    let mut imaginary: Vec<f64> = bells.iter().map(|bell| bell.weight).collect();
    imaginary.extend(nulls.iter().map(|_| 1.0 + null_bias(rows.count)));
    bells.extend(nulls.iter().map(|&centre| Bell { centre, weight: NULL_START, sd: 0.0, width: 0.0 }));
    let log_likelihoods = |bell: &Bell| {
        let points = on_lattice(&[Bell { weight: 1.0, ..*bell }], 1.0, training);
        Masses::new(log_terms(&points, rows, training)).log_evidence
    };
    let known = |logs: Vec<f64>| each!(&logs, |log| log.max(f64::NEG_INFINITY));
    let likelihoods = Masses::new(bells.iter().map(log_likelihoods).map(known).collect()).probabilities;
    let mut units: Vec<f64> = bells.iter().map(|bell| bell.weight).collect();
    for _ in 0..EM_STEPS {
        let mut totals = vec![0.0; rows.len()];
        likelihoods.iter().zip(&units).for_each(|(of_rows, &units)| add_scaled(&mut totals, units, of_rows));
        let shares: Vec<f64> = totals.iter().enumerate().map(|(row, total)| rows.weight(row) / total).collect();
        let expected = units.iter_mut().zip(&likelihoods).zip(&imaginary);
        expected.for_each(|((units, of_rows), more)| *units = *units * dot(of_rows, &shares) + more);
    }
    let total: f64 = units.iter().sum();
    bells.iter_mut().zip(units).for_each(|(bell, units)| bell.weight = units / total);
}

/// Each atom's log-weight plus its log-likelihood, in each row.
fn log_terms(measure: &Measure, rows: &Units, training: &Training) -> Vec<Vec<f64>> {
    let of_atom = |(atom, weight): (&f64, &f64)| {
        training.family.log_likelihoods(&rows.x, &rows.size, &[weight.ln()], Point::new(*atom))
    };
    measure.atoms.iter().zip(&measure.weights).map(of_atom).collect()
}

/// The bells as points, about so many to a width and at least one to a sd. Their steps differ by powers of two, so
/// those that overlap share their points.
fn on_lattice(bells: &[Bell], in_a_width: f64, training: &Training) -> Measure {
    let (space, mut points) = (training.family.parameters(), Measure::default());
    let step = |bell: &Bell| (bell.width / in_a_width).clamp(bell.sd / (4.0 * in_a_width), bell.sd);
    let spread = bells.iter().filter(|bell| bell.sd > 0.0);
    let main = spread.max_by(|a, b| a.weight.total_cmp(&b.weight)).unwrap_or(&bells[0]);
    for bell in bells {
        let step = step(main) * (step(bell) / step(main)).log2().floor().exp2();
        let (nearest, half) = (((bell.centre - main.centre) / step).round(), (REACH * bell.sd / step) as i32);
        let thetas = (-half..=half).map(|k| main.centre + (nearest + f64::from(k)) * step);
        let inside = thetas.filter(|theta| space.low < *theta && *theta < space.high);
        let mut own: Vec<_> =
            inside.map(|theta| (theta, (-0.5 * ((theta - bell.centre) / bell.sd).powi(2)).exp())).collect();
        // The atom itself stays, since some row may be possible nowhere else.
        own.push((bell.centre, (-0.5 * REACH * REACH).exp()));
        let total: f64 = own.iter().map(|point| point.1).sum();
        points.atoms.extend(own.iter().map(|point| training.range.clip(point.0)));
        points.weights.extend(own.iter().map(|point| bell.weight * point.1 / total));
    }
    merged(&points, |_| 0.0)
}
