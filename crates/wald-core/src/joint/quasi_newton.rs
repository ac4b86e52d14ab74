//! Limited-memory BFGS, for a function of many unknowns that are scaled to a curvature near 1.

use crate::numeric::vector::{add_scaled, dot};

/// A step, and the fall in the gradient along it.
struct Secant {
    step: Vec<f64>,
    fall: Vec<f64>,
    curvature: f64,
}

/// The inverse of the curvature that the secants imply, times the gradient.
fn direction(secants: &[Secant], gradient: &[f64]) -> Vec<f64> {
    let (mut direction, mut shares) = (gradient.to_vec(), Vec::new());
    vectorised!({
        for Secant { step, fall, curvature } in secants.iter().rev() {
            shares.push(dot(step, &direction) / curvature);
            add_scaled(&mut direction, -shares[shares.len() - 1], fall);
        }
        let scale = secants.last().map_or(1.0, |last| last.curvature / dot(&last.fall, &last.fall));
        direction.iter_mut().for_each(|entry| *entry *= scale);
        for (Secant { step, fall, curvature }, share) in secants.iter().zip(shares.iter().rev()) {
            let correction = share - dot(fall, &direction) / curvature;
            add_scaled(&mut direction, correction, step);
        }
    });
    direction
}

/// Where a climb ended.
pub(super) struct Climbed {
    pub at: Vec<f64>,
    pub gain: f64,
    /// Whether it stopped for want of gain, and not of steps.
    pub level: bool,
}

/// Climbs from 0, where the value and the gradient are `start`, until a few steps together gain less than `tolerance`.
/// No step moves an unknown by more than its `reach`.
pub(super) fn climb(
    f: impl Fn(&[f64]) -> (f64, Vec<f64>),
    start: (f64, Vec<f64>),
    reach: &[f64],
    (most_steps, tolerance): (usize, f64),
) -> Climbed {
    const FEW: usize = 3;
    const HALVINGS: i32 = 12;
    /// Armijo's rule: a step is taken if it gains this share of what the slope promises.
    const ENOUGH: f64 = 1e-4;
    let (mut values, mut gradient) = (vec![start.0], start.1);
    let (mut at, mut secants, mut level) = (vec![0.0; gradient.len()], Vec::new(), false);
    while !level && values.len() <= most_steps {
        let (value, direction) = (values[values.len() - 1], direction(&secants, &gradient));
        let longest = crate::numeric::largest(direction.iter().zip(reach).map(|(step, reach)| step.abs() / reach));
        let rises = |halvings: i32| {
            let length = 0.4f64.powi(halvings) / longest.max(1.0);
            let step: Vec<f64> = direction.iter().map(|entry| length * entry).collect();
            let next = f(&at.iter().zip(&step).map(|(at, step)| at + step).collect::<Vec<_>>());
            (next.0 > value + ENOUGH * dot(&step, &gradient)).then_some((step, next))
        };
        let Some((step, (higher, slope))) = (0..HALVINGS).find_map(rises) else {
            level = true;
            break;
        };
        add_scaled(&mut at, 1.0, &step);
        let fall: Vec<f64> = gradient.iter().zip(&slope).map(|(before, after)| before - after).collect();
        let curvature = dot(&step, &fall);
        secants.extend((curvature > 0.0).then_some(Secant { step, fall, curvature }));
        gradient = slope;
        values.push(higher);
        level = values.len() > FEW && higher - values[values.len() - 1 - FEW] < tolerance;
    }
    Climbed { at, gain: values[values.len() - 1] - values[0], level }
}
