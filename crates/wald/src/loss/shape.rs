//! What a typed loss is like, found by trying it on a grid.

use crate::Result;
use crate::expression::{ACTION, Expr, Function, scan};
use crate::numeric::interval::Interval;
use crate::numeric::{sorted, spaced};
use crate::words::short;

/// How a loss bends in the action.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    /// Convex, with a continuous slope.
    Smooth,
    /// Straight on each side of a corner at the target, as `absolute` and `quantile` are.
    Pinball,
    /// Convex, with any other corner.
    Cornered,
    NotConvex,
}

/// The actions for which a typed loss is defined, and its shape on them. A negative loss is refused.
pub(super) fn examine(loss: &Function, expr: &Expr, target: &Expr, range: Interval) -> Result<(Interval, Shape)> {
    require!(expr.uses(ACTION), "the loss {loss} does not depend on the estimate d, so it has no minimum");
    let moderate = |theta: &f64| {
        range.is_bounded()
            || (1e-3..1e3).contains(&theta.abs())
            || range.low.abs().min(range.high.abs()) > 1e2 && range != Interval::LINE
    };
    let mut thetas: Vec<f64> = scan(range, 1).into_iter().filter(moderate).collect();
    thetas.sort_by(|a, b| a.abs().ln().abs().total_cmp(&b.abs().ln().abs()));
    thetas.truncate(24);
    thetas.extend((range.width() == 0.0).then_some(range.low));
    let defined = |d: f64| thetas.iter().any(|&theta| !expr.at(theta, d).is_nan());
    let actions = match (defined(-0.7) && defined(-1e3), defined(1.7)) {
        (true, _) => Interval::LINE,
        (false, true) => Interval::POSITIVE,
        (false, false) => Interval::UNIT,
    };
    let slope = expr.derivative(ACTION);
    let (mut convex, mut cornered, mut straight) = (true, false, true);
    for &theta in &thetas {
        let g = target.at(theta, 0.0);
        let steps = spaced(-5.0, 3.0, 41).into_iter().map(|power| 10f64.powf(power) * (g.abs() + 1e-3));
        let mut grid: Vec<f64> = steps.flat_map(|step| [g - step, g + step]).chain(scan(actions, 1)).collect();
        grid.retain(|d| actions.low < *d && *d < actions.high && d.abs() < 1e4 * (1.0 + g.abs()));
        let grid = sorted(grid);
        let values = expr.over(&[theta], &grid);
        let rounding = 1e-12 * (1.0 + g * g);
        if let Some(i) = (0..grid.len())
            .filter(|&i| values[i] < -rounding)
            .min_by(|&a, &b| grid[a].abs().ln().abs().total_cmp(&grid[b].abs().ln().abs()))
        {
            refuse!(
                "the loss {loss} is negative at theta = {}, d = {}; a loss must be 0 or more",
                short(theta),
                short(grid[i])
            );
        }
        let per_unit = [-1.0, 1.0].map(|side| expr.at(theta, g + side * (g.abs() + 1.0)) / (g.abs() + 1.0));
        straight &= grid.iter().zip(&values).all(|(d, value)| {
            let slope = per_unit[usize::from(*d > g)];
            slope > 0.0 && (value / slope - (d - g).abs()).abs() <= 1e-12 * (d.abs() + g.abs())
        });
        convex &= (2..grid.len()).all(|i| {
            let share = (grid[i - 1] - grid[i - 2]) / (grid[i] - grid[i - 2]);
            let chord = values[i - 2] + share * (values[i] - values[i - 2]);
            !chord.is_finite() || values[i - 1] <= chord + 1e-9 * chord.abs() + 1e-14 * (1.0 + g.abs())
        });
        for d in expr.landmarks(&grid, |expr, d| expr.over(&[theta], d)).into_iter().chain([g]) {
            // A corner is a rise in slope that does not shrink with the step across it.
            let rise =
                |step: f64| slope.at(theta, d + step * (d.abs() + 1e-3)) - slope.at(theta, d - step * (d.abs() + 1e-3));
            cornered |= rise(1e-3).abs() > 1e-9
                && rise(1e-3).abs() > 0.8 * rise(1e-2).abs()
                && (expr.calls_out() || rise(1e-7).abs() > 0.8 * rise(1e-3).abs());
        }
    }
    Ok((
        actions,
        if !convex {
            Shape::NotConvex
        } else if straight {
            Shape::Pinball
        } else if cornered {
            Shape::Cornered
        } else {
            Shape::Smooth
        },
    ))
}
