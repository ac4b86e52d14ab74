//! Learning one prior for a table, by each method.

use super::blend::{self, Blend};
use super::checks::{GoodnessOfFit, Heterogeneity};
use super::coarse::{Coarse, MOST_THINNED};
use super::form::ConjugateForm;
use super::hedged::Hedged;
use super::learnt::{Assumed, Findings, Learnt, Status, prior_of};
use super::population::Population;
use super::range::censored;
use super::shrinkage::{Pull, Shrinkage};
use super::training::{Atoms, Method, Training};
use super::trend::{Precision, Trend};
use super::units::Units;
use super::{conjugate, npmle};
use crate::posterior::CommonPrior;
use crate::solver::Measure;
use crate::{Belief, Interval, Law, Prior, Result};

/// Learns a prior from a table's rows. For a model with no conjugate prior, the default widens the nonparametric fit.
///
/// ```
/// use std::sync::Arc;
/// use wald_core::learn::{Method, Status, Training, learn};
/// use wald_core::{Monitor, Poisson, SharedFamily, posterior::Sample};
/// let (family, monitor): (SharedFamily, _) = (Arc::new(Poisson), Monitor::default());
/// let sample = Sample { x: vec![0.0, 3.0, 1.0, 9.0, 14.0, 5.0], size: vec![1.0; 6] };
/// let learnt = learn(Method::Default, &Training::new(&family, &sample, &monitor))?;
/// assert_eq!(learnt.status, Status::Converged);
/// assert!(learnt.findings.population.unwrap().sd.lower > 0.0);
/// # Ok::<(), wald_core::Error>(())
/// ```
pub fn learn(method: Method, training: &Training) -> Result<Learnt> {
    if method != Method::Conjugate && training.family.conjugate_form().is_none() {
        return without_conjugacy(method, training);
    }
    let form = ConjugateForm::of(&**training.family)?;
    let (units, kept) = training.units(form, method)?;
    let units = units.without_repeats().unwrap_or(units);
    let mut learnt = match method {
        Method::Default => by_default(&units, training)?,
        Method::Conjugate => by_conjugate(&units, training)?,
        Method::Npmle => by_npmle(&units, training)?,
    };
    training.count_unused(kept.as_deref(), &mut learnt.findings);
    if form == ConjugateForm::Normal && units.kinds.is_none() {
        learnt.findings.heterogeneity = Heterogeneity::of_units(&units);
    }
    Ok(learnt)
}

fn by_default(units: &Units, training: &Training) -> Result<Learnt> {
    let coarse = training.digest.map_or_else(|| Coarse::fine(units), Coarse::of_digest);
    let guide = coarse.guide();
    let blend = blend::fit_guided(&coarse.blurred, guide.as_ref().map(|guide| &guide.blurred), training)?;
    let laws = training.laws(units.form, &blend.mixture);
    let mut findings = tested(&coarse, &blend, training);
    let shifts = findings.precision.filter(|precision| training.hedge && !precision.passes());
    let trend = shifts.map(|precision| Trend::fit(&coarse, guide.as_ref(), &precision, training)).transpose()?;
    findings.fit = GoodnessOfFit::of_blend(&blend, &coarse.sharp);
    findings.shrinkage = shrinkage(&coarse.rough().sharp, &laws, trend.as_ref(), training)?;
    let prior = prior_of(&censored(laws, training.range));
    Ok(Learnt { prior, trend, status: Status::Converged, gap: None, findings })
}

fn by_conjugate(units: &Units, training: &Training) -> Result<Learnt> {
    let coarse = Coarse::of(units);
    let rough = coarse.rough();
    let fitted = conjugate::fit(units, &coarse.sharp, &rough.sharp);
    let (law, converged) = match fitted {
        Some((component, converged)) => (units.form.law(component), converged),
        None => (Law::Point(training.range.clip(training.family.raw(units.pooled()))), true),
    };
    let (prior, status) = (law.into(), Status::of(&[(1.0, law)], converged));
    let checked = || {
        let alone = fitted.and_then(|(component, _)| Blend::alone(&rough.sharp, component));
        let blend = alone.map_or_else(|| survey(&rough, 2, training), Ok)?;
        Ok(Findings { fit: GoodnessOfFit::of_lone(&blend, &rough.sharp), ..tested(&rough, &blend, training) })
    };
    let shrunk = || (status != Status::Collapsed).then(|| shrinkage(&rough.sharp, &[(1.0, law)], None, training));
    let (findings, shrinkage): (Result<Findings>, _) = rayon::join(checked, shrunk);
    let findings = Findings { shrinkage: shrinkage.transpose()?.flatten(), ..findings? };
    Ok(Learnt { prior, trend: None, status, gap: None, findings })
}

fn by_npmle(units: &Units, training: &Training) -> Result<Learnt> {
    require!(units.kinds.is_none(), "these rows have no nonparametric fit; use the default way of learning");
    let surveyed = || {
        let rough = Coarse::rough_of(units);
        survey(&rough, 3, training).map(|blend| (tested(&rough, &blend, training), rough))
    };
    let (fitted, surveyed) = rayon::join(|| npmle::fit(units, training), surveyed);
    let (fitted, (findings, rough)) = (fitted?, surveyed?);
    let findings = Findings { fit: Some(GoodnessOfFit::of_best(&rough.sharp)), ..findings };
    discrete(fitted, findings, &rough.sharp, training)
}

fn without_conjugacy(method: Method, training: &Training) -> Result<Learnt> {
    // The normal form asks nothing of a row but a value and a size.
    let (units, kept) = training.units(ConjugateForm::Normal, Method::Npmle)?;
    let units = units.without_repeats().unwrap_or(units);
    let mut findings = Findings { units: units.count, ..Findings::default() };
    training.count_unused(kept.as_deref(), &mut findings);
    let ((measure, gap), rows) = (npmle::fit(&units, training)?, units.thinned(MOST_THINNED));
    if method == Method::Npmle {
        return discrete((measure, gap), findings, &rows, training);
    }
    let widened = npmle::widened(&measure, &rows, units.len(), training);
    Ok(Learnt { gap: None, ..discrete((widened, gap), findings, &rows, training)? })
}

/// The result of the nonparametric fit, with the shrinkage of these rows.
fn discrete(
    (measure, gap): (Measure, f64),
    mut findings: Findings,
    rows: &Units,
    training: &Training,
) -> Result<Learnt> {
    let laws: Vec<_> = measure.weights.iter().zip(&measure.atoms).map(|(w, atom)| (*w, Law::Point(*atom))).collect();
    if laws.len() > 1 {
        findings.shrinkage = shrinkage(rows, &laws, None, training)?;
    }
    let prior = Prior::Discrete { support: measure.atoms, weights: measure.weights };
    Ok(Learnt { prior, trend: None, status: Status::of(&laws, gap <= training.tolerance), gap: Some(gap), findings })
}

/// A quick default fit, which stands in for the truth while another method's prior is checked.
pub(super) fn survey(rough: &Coarse, most_components: usize, training: &Training) -> Result<Blend> {
    blend::fit(&rough.blurred, &Training { atoms: &Atoms::None, most_components, ..*training })
}

/// What a blend of these rows shows about their population.
pub(super) fn findings(coarse: &Coarse, blend: &Blend) -> Findings {
    // The corners of a digest's cells add up to a whole number only to rounding.
    let units = (1e6 * coarse.sharp.count).round() / 1e6;
    let population = Population::of(&coarse.sharp, blend);
    Findings { units, population, assumed: Assumed::of(&coarse.sharp), ..Findings::default() }
}

/// The same within the range, with the test of precision.
fn tested(coarse: &Coarse, blend: &Blend, training: &Training) -> Findings {
    let (found, precision) = rayon::join(|| findings(coarse, blend), || Precision::of(&coarse.sharp, &blend.mixture));
    let population = found.population.map(|population| population.within(training.range));
    Findings { population, precision: precision.filter(|_| found.assumed != Some(Assumed::OneEnd)), ..found }
}

/// The shrinkage of these rows. A range would need quadrature for each row, and can only save more.
fn shrinkage(
    rows: &Units,
    laws: &[(f64, Law)],
    trend: Option<&Trend>,
    training: &Training,
) -> Result<Option<Shrinkage>> {
    if rows.kinds.is_some() {
        return Ok(None);
    }
    let (belief, sample) = (&Belief::new(&prior_of(laws), training.family, Interval::LINE)?, &rows.sample());
    let pull = Pull::of(&**training.family, laws);
    match trend {
        Some(trend) => Shrinkage::of(&Hedged { belief, trend, sample }, rows, |_| pull, training),
        None => Shrinkage::of(&CommonPrior { belief, sample }, rows, |_| pull, training),
    }
}
