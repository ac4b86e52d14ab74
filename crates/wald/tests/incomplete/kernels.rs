//! The kernels that priors are learnt with, against quadrature and against their own differences.

use std::sync::Arc;
use wald::incomplete::{HiddenCounts, StudentRows};
use wald::learn::{Columns, Component, ConjugateForm, Kinds, Terms};
use wald::model::{Gap, Incomplete, Student};
use wald::{Belief, Binomial, Data, Interval, NegBinomial, Poisson, SharedFamily};

/// The terms of a table's only row.
fn terms(kinds: &Kinds, form: ConjugateForm, (centre, spread): (f64, f64), data: Data) -> [f64; 6] {
    let mut terms = Terms::ZERO;
    let columns = Columns { x: &[data.x], size: &[data.size], kind: &kinds.of_row, ..Columns::default() };
    kinds.kernel.fill(form, Component { centre, spread }, columns, &mut terms);
    terms.columns_mut().map(|column| column[0])
}

/// Checks the value against the general evidence plus `offset`, and each derivative against a difference.
#[track_caller]
fn check(at: impl Fn((f64, f64)) -> [f64; 6], (centre, spread): (f64, f64), general: f64, tolerance: f64, case: &str) {
    const STEP: f64 = 1e-4;
    let ours = at((centre, spread));
    assert!((ours[0] - general).abs() < tolerance, "{case} at {centre}, {spread}: {}, not {general}", ours[0]);
    let slope = |(a, b): (f64, f64), i: usize| {
        (at((centre + a, spread + b))[i] - at((centre - a, spread - b))[i]) / (2.0 * STEP)
    };
    let (along, across) = ((STEP, 0.0), (0.0, STEP));
    let slopes = [slope(along, 0), slope(across, 0), slope(along, 1), slope(across, 1), slope(across, 2)];
    for (got, want) in ours[1..].iter().zip(slopes) {
        assert!((got - want).abs() < 1e-3 * (1.0 + want.abs()), "{case} at {centre}, {spread}: {got}, not {want}");
    }
}

fn evidence(family: &SharedFamily, form: ConjugateForm, (centre, spread): (f64, f64), data: Data) -> f64 {
    let belief = Belief::new(&form.law(Component { centre, spread }).into(), family, Interval::LINE).unwrap();
    belief.update(data, true).unwrap().1
}

#[test]
fn the_student_kernel_is_the_marginal_density() {
    for df in [0.7, 2.0, 7.5, 60.0, 400.0] {
        let (kinds, family) = (StudentRows::kinds(&[df]).unwrap(), Arc::new(Student::new(df).unwrap()) as SharedFamily);
        for (x, se) in [(0.3, 1.0), (4.0, 0.5), (-11.0, 1.0), (2.0, 1e-3), (300.0, 2.0), (1.0, 40.0)] {
            for component in [(0.1, 0.0), (-1.0, -6.0), (2.0, 3.5)] {
                let data = Data { x, size: 1.0 / (se * se) };
                let normal_peak = -(se * std::f64::consts::TAU.sqrt()).ln();
                let general = evidence(&family, ConjugateForm::Normal, component, data) - normal_peak;
                let at = |component| terms(&kinds, ConjugateForm::Normal, component, data);
                check(at, component, general, 1e-3, &format!("{x} ~ student({se}, {df})"));
            }
        }
    }
}

#[test]
fn the_interval_kernel_is_the_marginal_probability() {
    let families: [SharedFamily; 3] = [Arc::new(Poisson), Arc::new(Binomial), Arc::new(NegBinomial)];
    let open = f64::INFINITY;
    for family in families {
        let form = family.conjugate_form().unwrap();
        for (low, high) in [(0.0, 9.0), (1.0, 4.0), (3.0, 70.0), (1.0, open), (6.0, open)] {
            let interval = Interval::new(low, high);
            let hidden = HiddenCounts { intervals: vec![interval], of_row: vec![1], listed: None };
            let kinds = hidden.kinds(&*family).unwrap();
            let wrapped = Incomplete::of(family.clone(), Gap::Censored(interval)).unwrap();
            for size in [7.0, 300.0] {
                // The last leaves an open interval a probability far below rounding.
                let faint = if form == ConjugateForm::NegBinomial { 14.0 } else { -14.0 };
                for component in [(-1.0, -1.0), (-3.0, -6.0), (1.0, -3.0), (faint, -15.0)] {
                    let data = Data { x: low, size };
                    let at = |component| terms(&kinds, form, component, data);
                    let general = evidence(&wrapped, form, component, data);
                    check(at, component, general, 1e-7, &format!("{interval} ~ {}({size})", family.name()));
                }
            }
        }
    }
}
