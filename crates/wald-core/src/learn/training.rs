//! What a prior is learnt from, and how.

use super::digest::Digest;
use super::form::{Component, ConjugateForm, Mixture};
use super::kinds::Kinds;
use super::learnt::Findings;
use super::units::Units;
use crate::posterior::Sample;
use crate::words::short;
use crate::{Interval, Law, Monitor, Result, SharedFamily};

/// How a prior is learnt.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Method {
    /// Small mixtures of conjugate laws, averaged by their evidence.
    Default,
    /// One conjugate law, by maximum likelihood.
    Conjugate,
    /// The prior of greatest likelihood among all priors.
    Npmle,
}

/// Values that many units may have exactly. Only the default method looks for them.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Atoms {
    /// No value is special.
    #[default]
    None,
    /// Thresholds that units are to be judged against. A narrow bump at one would put half of its units on the wrong
    /// side, so the prior has a point mass there if the rows call for one. The value of no effect, which is 0 on the link
    /// scale, has one unless they speak against it.
    Possible(Vec<f64>),
    /// Thresholds that are tested. Each has a point mass unless the rows speak against it, however few they are.
    Likely(Vec<f64>),
    /// A null value, at which the prior always has a point mass.
    Null(f64),
}

impl Atoms {
    /// The values of θ.
    pub fn values(&self) -> &[f64] {
        match self {
            Self::None => &[],
            Self::Possible(values) | Self::Likely(values) => values,
            Self::Null(value) => std::slice::from_ref(value),
        }
    }
}

/// The imaginary units that a likely null value is given, on a table of so many: 9 on a long one. Rows cannot tell units
/// at it from units very near it, and to doubt that a unit differs is the safe mistake. A table of 400 gets half of them,
/// since more would draw the intervals of a short one onto the atom.
pub(super) fn null_bias(units: f64) -> f64 {
    9.0 * units / (units + 400.0)
}

/// The rows to learn from, and the settings.
#[derive(Clone, Copy)]
pub struct Training<'a> {
    /// The model of each row.
    pub family: &'a SharedFamily,
    /// Each row's data.
    pub sample: &'a Sample,
    /// How many units each row stands for, if not one.
    pub frequency: Option<&'a [f64]>,
    /// Each row's kind, where the family's likelihood only stands in for the true one.
    pub kinds: Option<&'a Kinds<'a>>,
    /// The digest that gave these rows, if one did.
    pub digest: Option<&'a Digest>,
    /// Where θ lies.
    pub range: Interval,
    /// Values that many units may have exactly.
    pub atoms: &'a Atoms,
    /// Whether the default may hedge, where the true values clearly shift with the rows' precision.
    pub hedge: bool,
    /// The most components in one of the default's mixtures.
    pub most_components: usize,
    /// The gap that the nonparametric fit must reach.
    pub tolerance: f64,
    /// Can stop the work.
    pub monitor: &'a Monitor,
}

impl<'a> Training<'a> {
    /// These rows, with the usual settings.
    pub fn new(family: &'a SharedFamily, sample: &'a Sample, monitor: &'a Monitor) -> Self {
        Self {
            family,
            sample,
            frequency: None,
            kinds: None,
            digest: None,
            range: Interval::LINE,
            atoms: &Atoms::None,
            hedge: true,
            most_components: 8,
            tolerance: 1e-6,
            monitor,
        }
    }

    /// The rows that inform the prior, and their places if that is not all of them. Too few are refused.
    pub(super) fn units(&self, form: ConjugateForm, method: Method) -> Result<(Units<'a>, Option<Vec<usize>>)> {
        let (units, kept) = Units::select(form, self.sample, self.frequency);
        let least = if method == Method::Default { 3.0 } else { 2.0 };
        require!(
            units.count >= least,
            "too few rows to learn a prior from: it takes at least {least} with usable values, and there {} {}; \
             give a prior, such as jeffreys, or use the minimax rule, or pool the rows if they share one theta",
            if units.count == 1.0 { "is" } else { "are" },
            short(units.count)
        );
        // The first row vouches for most tables, which spares a pass over them.
        let farthest = if form.is_probability() { 140.0 } else { 400.0 };
        let first = units.subset(0..1).pooled_centre();
        require!(
            form == ConjugateForm::Normal || first.abs() < farthest || units.pooled_centre().abs() < farthest,
            "theta is too near 0 or infinity here to learn a prior; change the units of the values or of their argument"
        );
        Ok((units.of_kinds(self.kinds, kept.as_deref()), kept))
    }

    /// Counts the units that have a value but are not among those `kept`.
    pub(super) fn count_unused(&self, kept: Option<&[usize]>, findings: &mut Findings) {
        let Some(mut kept) = kept.map(|kept| kept.iter().peekable()) else { return };
        for row in (0..self.sample.len()).filter(|row| kept.next_if_eq(&row).is_none() && !self.sample.x[*row].is_nan())
        {
            let count =
                if self.sample.size[row].is_infinite() { &mut findings.exact } else { &mut findings.uninformative };
            *count += self.frequency.map_or(1.0, |frequency| frequency[row].max(0.0));
        }
    }

    /// The special values that θ can have.
    pub(super) fn atom_values(&self) -> Vec<f64> {
        let space = self.family.parameters();
        // Only counts can come from an end of the space.
        let reachable = |value: f64| self.family.outcomes(1.0).are_counts() || space.low < value && value < space.high;
        let possible = |value: &f64| space.intersect(self.range).contains(*value) && reachable(*value);
        self.atoms.values().iter().copied().filter(possible).collect()
    }

    /// A mixture's laws. An atom has the very value that was named, which the link would round.
    pub(super) fn laws(&self, form: ConjugateForm, mixture: &Mixture) -> Vec<(f64, Law)> {
        let values = self.atom_values();
        let named = |part: Component| values.iter().find(|&&value| part == Component::atom(form.link(value)));
        let law = |part: Component| named(part).map_or(form.law(part), |value| Law::Point(*value));
        mixture.iter().map(|&(weight, part)| (weight, law(part))).collect()
    }
}
