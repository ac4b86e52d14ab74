//! `learn(conjugate)`: one conjugate prior, by marginal maximum likelihood.

use super::ascent::{Local, ROUNDING, Summit, ascend};
use super::form::{Component, ConjugateForm};
use super::likelihood::of_component;
use super::units::Units;
use crate::numeric::{largest, smallest, spaced};

/// The largest spread on a log or logit scale. Only rows that all lie at the ends of the space would go further.
pub(super) const WIDEST: f64 = 20.0;

/// A step that gains this much for each unit is about a thousandth of the noise in one unit.
const NEARBY: f64 = 5e-7;
/// The gain that ends a search for the centre, and the same where only a place to start from is wanted.
const PROFILE_GAIN: f64 = 1e-8;
const SCAN_GAIN: f64 = 1e-2;
/// A spread that gains this much for each unit over a point does so whatever the stand-ins get wrong.
const CLEAR_GAIN: f64 = 1e-3;
/// The least gain that tells a spread from a point.
const LEAST_GAIN: f64 = 1e-9;

/// How far one step may move a centre.
pub(crate) fn centre_reach(form: ConjugateForm) -> f64 {
    if form == ConjugateForm::Normal { f64::INFINITY } else { 2.0 }
}

/// The gain below which a last Newton step leaves an error near 1e-9 in the prior.
pub fn tolerance(units: &Units) -> f64 {
    (1e-10 * units.count).min(1e-3)
}

/// The best centre at one spread, for an objective in both.
pub(crate) fn profile(units: &Units, objective: &impl Fn(Component) -> Local, start: Component) -> Summit {
    profile_to(PROFILE_GAIN, units, objective, start)
}

/// The same, until a step gains less than this.
pub(super) fn profile_to(
    gain: f64,
    units: &Units,
    objective: &impl Fn(Component) -> Local,
    start: Component,
) -> Summit {
    let in_centre = |at: &[f64]| objective(Component { centre: at[0], ..start }).tied(&[Some(0), None], 1);
    ascend(in_centre, vec![start.centre], &[centre_reach(units.form)], gain)
}

/// The best centre and spread, from a start nearby.
pub fn climb(units: &Units, objective: &impl Fn(Component) -> Local, start: Component) -> (Component, Summit) {
    let in_both = |at: &[f64]| match units.form == ConjugateForm::Normal || at[1] <= WIDEST {
        true => objective(Component { centre: at[0], spread: at[1] }),
        false => Local { value: f64::NEG_INFINITY, ..Local::zero(2) },
    };
    let summit = ascend(in_both, vec![start.centre, start.spread], &[centre_reach(units.form), 2.0], tolerance(units));
    (Component { centre: summit.at[0], spread: summit.at[1] }, summit)
}

/// The best of a scan over every spread that the rows could tell from 0, since there may be several peaks.
pub fn scan(units: &Units, objective: &impl Fn(Component) -> Local) -> Component {
    let (form, mut centre) = (units.form, units.pooled_centre());
    let positions = units.positions(centre);
    let informations = units.informations(centre);
    let width = largest(positions.iter().copied()) - smallest(positions);
    let least = form.component(centre, 0.02 / largest(informations.iter().copied()) / units.count.sqrt()).spread;
    let most = match form {
        ConjugateForm::Normal => (width * width + 4.0 / units.quantile(&informations, 0.5)).ln(),
        _ => 4.0,
    };
    let least = least.min(most - 8.0);
    let mut best = (f64::NEG_INFINITY, Component { centre, spread: most });
    for spread in spaced(least, most, ((most - least) / 1.5).min(100.0) as usize + 2) {
        let summit = profile_to(SCAN_GAIN, units, objective, Component { centre, spread });
        centre = summit.at[0];
        if summit.local.value > best.0 {
            best = (summit.local.value, Component { centre, spread });
        }
    }
    best.1
}

/// Whether a fit is better than that of one point, beyond rounding.
pub(super) fn beats_point(fit: &Summit, point: &Summit) -> bool {
    let [fit, point] = [fit, point].map(|summit| summit.local.value);
    fit - point > LEAST_GAIN + 10.0 * ROUNDING * fit.abs().min(point.abs())
}

/// The maximum-likelihood component and whether it was reached, or `None` if a single point fits as well.
/// It is sought on `rough`, found on `coarse`, which both stand in for the rows, and polished on the rows themselves.
pub(super) fn fit(units: &Units, coarse: &Units, rough: &Units) -> Option<(Component, bool)> {
    if coarse.lie_at_one_end() {
        return None;
    }
    let point = |units: &Units| profile(units, &|at| of_component(units, at), Component::point(units.pooled_centre()));
    let on_coarse = |at| of_component(coarse, at);
    let (near, first) = climb(coarse, &on_coarse, scan(rough, &|at| of_component(rough, at)));
    let clear = first.local.value - point(coarse).local.value > 10.0 + CLEAR_GAIN * units.count;
    // What the stand-ins get wrong is small and smooth, so its quadratic from one pass over the rows serves nearby.
    let error = of_component(units, near).plus(-1.0, &on_coarse(near));
    let corrected =
        |at: Component| on_coarse(at).plus(1.0, &error.at(&[at.centre - near.centre, at.spread - near.spread]));
    let (mut best, mut summit) = climb(units, &corrected, near);
    if !(clear && summit.local.value - corrected(near).value < NEARBY * units.count) {
        (best, summit) = climb(units, &|at| of_component(units, at), if clear { best } else { near });
    }
    let converged = summit.converged || best.spread > WIDEST - 1.0;
    (clear || beats_point(&summit, &point(units))).then_some((best, converged))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learn::Coarse;

    #[test]
    fn a_fit_on_stand_ins_is_at_the_peak_of_the_rows_own_likelihood() {
        for form in [ConjugateForm::Normal, ConjugateForm::Poisson, ConjugateForm::Binomial, ConjugateForm::Gamma] {
            let wave = |rate: f64| (0..40_000).map(move |i| (rate * f64::from(i)).sin());
            let size: Vec<f64> = wave(0.61).map(|wave| (4.0 + 3.0 * wave).exp().ceil()).collect();
            let x = wave(1.0).zip(wave(2.3)).zip(&size).map(|((a, b), size)| (size * (0.3 + 0.25 * a * b)).ceil());
            let units = Units::new(form, x.collect(), size[..].into(), None);
            let coarse = Coarse::of(&units);
            let (found, converged) = fit(&units, &coarse.sharp, &coarse.rough().sharp).unwrap();
            let local = of_component(&units, found);
            let step = local.factors(|_| 0.0).solve(local.gradient.clone());
            assert!(converged && step.iter().all(|step| step.abs() < 1e-8), "{form:?}: {step:?}");
        }
    }
}
