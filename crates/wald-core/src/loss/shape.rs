//! What a typed loss is like, found by trying it on a grid.

use super::corners::{Corners, Trial};
use super::{Loss, Target};
use crate::Result;
use crate::expression::{ACTION, Expr, Switches, scan};
use crate::numeric::interval::Interval;
use crate::numeric::order::SortOn;
use crate::numeric::{sorted, spaced};
use crate::words::short;

/// Steps around a value are in proportion to its size plus this, which gives 0 a scale.
const LEAST_SIZE: f64 = 1e-3;
/// Targets this close, against their size, make only one trial.
const SAME_TARGET: f64 = 1e-6;
/// A shorter step from g, against its size, has too few digits to show a shape.
const LEAST_STEP: f64 = 1e-10;

/// How a loss bends in the action.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shape {
    /// Convex, with a continuous slope.
    Smooth,
    /// Straight on each side of a corner at the target, as `absolute` and `quantile` are.
    Pinball,
    /// Convex, with any other corner.
    Cornered,
    NotConvex,
}

/// The values of θ that are searched for a loss's corners.
const CORNER_TRIALS: usize = 5;
/// The relative error of a typed formula's value, with room for the cancellation in one such as d² − 2dg + g².
const ROUNDING: f64 = 1e-12;
/// The same for a chord between two values, whose ends may lie decades apart.
const CHORD_ROUNDING: f64 = 1e-9;

/// The actions for which a typed loss is defined, and its shape and corners on them. A negative loss is refused.
pub(super) fn examine(
    loss: &Loss,
    expr: &Expr,
    target: &Target,
    range: Interval,
) -> Result<(Interval, Shape, Corners)> {
    require!(expr.uses(ACTION), "the loss {loss} does not depend on the estimate d, so it has no minimum");
    let thetas = moderate_thetas(range);
    let defined = |d: f64| thetas.iter().any(|&theta| !expr.at(theta, d).is_nan());
    let actions = match (defined(-0.7) && defined(-1e3), defined(1.7)) {
        (true, _) => Interval::LINE,
        (false, true) => Interval::POSITIVE,
        (false, false) if defined(0.3) => Interval::UNIT,
        (false, false) => target.hull(),
    };
    let (steps, everywhere) = (each!(&spaced(-5.0, 3.0, 41), |power| 10f64.powf(power)), scan(actions, 1));
    let trial = |theta: f64| {
        let g = target.at(theta);
        let around = steps.iter().flat_map(|step| [-1.0, 1.0].map(|side| g + side * (step * (g.abs() + LEAST_SIZE))));
        let mut grid: Vec<f64> = around.chain(everywhere.iter().copied()).collect();
        grid.retain(|d| actions.low < *d && *d < actions.high && d.abs() < 1e4 * (1.0 + g.abs()));
        Trial { theta, g, grid: sorted(grid) }
    };
    let trials: Vec<Trial> = thetas.into_iter().map(trial).collect();
    let (slope, mut convex, mut straight) = (expr.derivative(ACTION), true, true);
    for trial in &trials {
        let values = expr.over(&[trial.theta], &trial.grid);
        require_positive(loss, trial, &values)?;
        convex &= is_convex(trial, &values);
        straight &= is_straight(expr, trial, &values);
    }
    // Those grids are of a moderate size. A loss in other units has its features far inside them, or far beyond.
    let central = [range.clip(0.0)].into_iter().chain(trials.first().map(|trial| trial.theta));
    for trial in central.filter_map(|theta| at_every_scale(expr, theta, target.at(theta), actions)) {
        let values = expr.over(&[trial.theta], &trial.grid);
        convex &= !is_concave_somewhere(expr, &slope, &trial, &values);
        straight &= is_straight(expr, &trial, &values);
    }
    let shape = match (convex, straight) {
        (false, _) => Shape::NotConvex,
        (_, true) => Shape::Pinball,
        _ if trials.iter().any(|trial| is_cornered(expr, &slope, trial)) => Shape::Cornered,
        _ => Shape::Smooth,
    };
    // Values that crowd at an end of the range could not tell an offset from a ratio.
    let mut few = trials;
    few.sort_on(|item| item.g);
    few.dedup_by(|a, b| (a.g - b.g).abs() <= SAME_TARGET * b.g.abs());
    let step = few.len().div_ceil(CORNER_TRIALS).max(1);
    let few: Vec<Trial> = few.into_iter().step_by(step).collect();
    let cusp = few.iter().any(|trial| expr.has_cusp(trial.theta, trial.g));
    let mut corners = Corners::find(expr, if convex { Switches::Corners } else { Switches::All }, &few);
    corners.cusp = cusp;
    Ok((actions, shape, if cusp || shape != Shape::Smooth { corners.with_target() } else { corners }))
}

/// Values across the range, those nearest 1 in size first.
fn moderate_thetas(range: Interval) -> Vec<f64> {
    let moderate = |theta: &f64| {
        range.is_bounded()
            || (1e-3..1e3).contains(&theta.abs())
            || range.low.abs().min(range.high.abs()) > 1e2 && range != Interval::LINE
    };
    let mut thetas: Vec<f64> = scan(range, 1).into_iter().filter(moderate).collect();
    thetas.sort_on(|item| item.abs().ln().abs());
    thetas.truncate(24);
    thetas.extend((range.width() == 0.0).then_some(range.low));
    thetas
}

/// Actions at every distance from g that an f64 resolves, if the loss is defined at this θ.
fn at_every_scale(expr: &Expr, theta: f64, g: f64, actions: Interval) -> Option<Trial> {
    let steps =
        spaced(-60.0, 60.0, 241).into_iter().map(|power| 10f64.powf(power)).filter(|step| *step > LEAST_STEP * g.abs());
    let grid = steps.flat_map(|step| [g - step, g + step]).filter(|d| actions.low < *d && *d < actions.high);
    expr.at(theta, g).is_finite().then(|| Trial { theta, g, grid: sorted(grid.collect()) })
}

/// Whether the slope falls, going outward from g. Rounding errors can make it seem to, so the two actions before must
/// have a rise that agrees with their slopes.
fn is_concave_somewhere(expr: &Expr, slope: &Expr, &Trial { theta, g, ref grid }: &Trial, values: &[f64]) -> bool {
    let (slopes, least) = (slope.over(&[theta], grid), expr.at(theta, g));
    let sound = |i: usize| (0.01..1.000_001).contains(&((values[i] - least) / (slopes[i] * (grid[i] - g))));
    let falls = |[a, b, c]: [usize; 3]| {
        let outward = (grid[c] - grid[b]) * (grid[a] - g) > 0.0;
        outward && sound(a) && sound(b) && values[c].is_finite() && slopes[c] / slopes[b] < 0.999
    };
    (2..grid.len()).any(|i| falls([i - 2, i - 1, i]) || falls([i, i - 1, i - 2]))
}

fn require_positive(loss: &Loss, Trial { theta, g, grid }: &Trial, values: &[f64]) -> Result<()> {
    let negative = grid.iter().zip(values).filter(|(_, value)| **value < -ROUNDING * (1.0 + g * g));
    if let Some((d, _)) = negative.min_by(|a, b| a.0.abs().ln().abs().total_cmp(&b.0.abs().ln().abs())) {
        refuse!(
            "the loss {loss} is negative at theta = {}, d = {}; a loss must be 0 or more",
            short(*theta),
            short(*d)
        );
    }
    Ok(())
}

fn is_convex(Trial { g, grid, .. }: &Trial, values: &[f64]) -> bool {
    (2..grid.len()).all(|i| {
        let share = (grid[i - 1] - grid[i - 2]) / (grid[i] - grid[i - 2]);
        let chord = values[i - 2] + share * (values[i] - values[i - 2]);
        !chord.is_finite() || values[i - 1] <= chord + CHORD_ROUNDING * chord.abs() + 1e-14 * (1.0 + g.abs())
    })
}

fn is_straight(expr: &Expr, &Trial { theta, g, ref grid }: &Trial, values: &[f64]) -> bool {
    let per_unit = [-1.0, 1.0].map(|side| expr.at(theta, g + side * (g.abs() + 1.0)) / (g.abs() + 1.0));
    grid.iter().zip(values).all(|(d, value)| {
        let slope = per_unit[usize::from(*d > g)];
        slope > 0.0 && (value / slope - (d - g).abs()).abs() <= ROUNDING * (d.abs() + g.abs())
    })
}

/// A corner is a rise in slope that does not shrink with the step across it.
fn is_cornered(expr: &Expr, slope: &Expr, &Trial { theta, g, ref grid }: &Trial) -> bool {
    expr.landmarks(grid, |expr, d| expr.over(&[theta], d)).into_iter().chain([g]).any(|d| {
        let at = |step: f64| slope.at(theta, d + step * (d.abs() + LEAST_SIZE));
        let rise = |step: f64| (at(step) - at(-step)).abs();
        rise(1e-3) > 1e-9 && rise(1e-3) > 0.8 * rise(1e-2) && (expr.calls_out() || rise(1e-7) > 0.8 * rise(1e-3))
    })
}
