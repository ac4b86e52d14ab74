//! The search for mixtures of two components or more, each grown from the best of one fewer.

use super::candidate::{Candidate, First, MixtureKind, Shared};
use super::hyperprior::Hyperprior;
use crate::learn::form::{Component, ConjugateForm, Mixture};
use crate::learn::likelihood::by_row;
use crate::learn::units::Units;
use crate::numeric::largest;
use crate::numeric::order::SortOn;
use crate::numeric::threads::Share;
use crate::{Monitor, Result};

/// A mixture whose log-evidence is this far below the best is not grown further.
const HOPELESS: f64 = 5.0;
/// A component that gains less log-evidence than this for each unit cuts the squared error by about a hundredth of a
/// percent, and no more are tried after it.
const WORTHWHILE: f64 = 5e-5;
/// The most mixtures of one size that are taken from a guide to the rows.
const MOST_POLISHED: usize = 3;
/// Log-evidences this close belong to one mode, reached twice.
const SAME_MODE: f64 = 1e-3;
/// The log-evidence for each unit, on up to 5,000, that a shape may lag by and still catch up with one more component.
const LAG: f64 = 2e-3;

#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    pub units: &'a Units<'a>,
    /// Fewer rows that say nearly the same, on which the starts are tried.
    pub guide: Option<&'a Units<'a>>,
    pub hyperprior: &'a Hyperprior,
    pub most_components: usize,
    pub monitor: &'a Monitor,
}

impl Search<'_> {
    /// The best mixture found of each shape and number of components, given the best lone component and its evidence.
    pub fn run(&self, lone: Component, lone_evidence: f64) -> Result<Vec<Candidate>> {
        let plain = |shared| MixtureKind { shared, first: First::Smooth };
        // An outlier ruins the lone fit, so the typical component is a parent too.
        let mut starts = vec![(plain(Shared::Nothing), self.with_outlier(&vec![(1.0, self.hyperprior.typical)]))];
        if lone.spread > self.hyperprior.typical.spread + 1.0 {
            let wide = vec![(0.9, self.hyperprior.typical), (0.1, lone)];
            starts.extend([Shared::Nothing, Shared::Centre].map(|shared| (plain(shared), wide.clone())));
        }
        for shared in [Shared::Nothing, Shared::Centre, Shared::Spread] {
            starts.extend(self.children(&vec![(1.0, lone)], shared).into_iter().map(|start| (plain(shared), start)));
        }
        self.grow(starts, lone_evidence)
    }

    /// The same for mixtures that have an atom at this centre. `rival` is the best log-evidence without one.
    pub(crate) fn run_with_atom(&self, centre: f64, lone: Component, rival: f64) -> Result<Vec<Candidate>> {
        let form = self.units.form;
        let wide = lone.moved(0.0, 1.5);
        let far = self.with_outlier(&vec![(1.0, Component::point(centre))])[1].1;
        let near = form.component(self.hyperprior.typical.centre, self.hyperprior.scale.powi(2));
        let mut starts = vec![(Shared::Nothing, 0.1, lone), (Shared::Nothing, 0.7, wide), (Shared::Nothing, 0.95, far)];
        starts.extend(centre.is_finite().then_some((Shared::Centre, 0.8, near.moved(0.0, 1.0))));
        let start = |(shared, weight, rest): (Shared, f64, Component)| {
            (MixtureKind { shared, first: First::Atom }, vec![(weight, Component::atom(centre)), (1.0 - weight, rest)])
        };
        let found = self.grow(starts.into_iter().map(start).collect(), f64::NEG_INFINITY)?;
        Ok(found.into_iter().filter(|candidate| candidate.log_evidence > rival - super::NEGLIGIBLE).collect())
    }

    /// Fits these starts of two components, and adds components while the evidence rises above the `best` so far.
    fn grow(&self, mut starts: Vec<(MixtureKind, Mixture)>, mut best: f64) -> Result<Vec<Candidate>> {
        let mut found = Vec::new();
        for components in 2..=self.most_components {
            let mut level = self.best_of_each_shape(Vec::new(), starts)?;
            let variants = level.iter().flat_map(|candidate| self.variants(candidate, &level)).collect();
            level = self.best_of_each_shape(level, variants)?;
            level = self.polished(level)?;
            let (before, top) = (best, largest(level.iter().map(|candidate| candidate.log_evidence)));
            best = best.max(top);
            starts = Vec::new();
            if top > before + WORTHWHILE * self.units.count - if components == 2 { HOPELESS } else { 1.0 } {
                for parent in level.iter().filter(|parent| self.is_promising(parent, &level, best)) {
                    let children = self.children(&parent.mode, parent.shape.shared);
                    starts.extend(children.into_iter().map(|start| (parent.shape, start)));
                }
            }
            found.extend(level);
        }
        Ok(found)
    }

    /// The gain at which a climb on the rows ends. A long table's sums carry more rounding.
    fn tolerance(&self) -> f64 {
        (1e-15 * self.units.count.powi(2)).clamp(1e-9, 1e-3)
    }

    /// The best of the mixtures that were found on a guide, fitted to the rows.
    fn polished(&self, mut level: Vec<Candidate>) -> Result<Vec<Candidate>> {
        if self.guide.is_none() {
            return Ok(level);
        }
        level.sort_on(|item| -item.log_evidence);
        let margin = 2.0 * HOPELESS + 10.0 * WORTHWHILE * self.units.count;
        let least = level.first().map_or(0.0, |best| best.log_evidence - margin);
        let kept = |(rank, candidate): &(usize, Candidate)| {
            candidate.shape.is_free() || *rank < MOST_POLISHED && candidate.log_evidence > least
        };
        let starts = level.into_iter().enumerate().filter(kept).map(|(_, candidate)| (candidate.shape, candidate.mode));
        Self { guide: None, ..*self }.best_of_each_shape(Vec::new(), starts.collect())
    }

    /// Whether a candidate is near the best, or is the free mixture, from which any shape can be reached.
    fn is_promising(&self, candidate: &Candidate, level: &[Candidate], best: f64) -> bool {
        let rivals = level.iter().filter(|other| other.shape.shared == candidate.shape.shared);
        let leads = rivals.into_iter().all(|other| other.log_evidence <= candidate.log_evidence + HOPELESS);
        candidate.shape.is_free() || leads && candidate.log_evidence > best - HOPELESS - LAG * self.units.count.min(5e3)
    }

    fn best_of_each_shape(
        &self,
        mut best: Vec<Candidate>,
        starts: Vec<(MixtureKind, Mixture)>,
    ) -> Result<Vec<Candidate>> {
        let fit = |(shape, start): &(MixtureKind, Mixture)| {
            self.monitor.check().map(|()| match self.guide {
                Some(guide) => shape.fit(guide, self.hyperprior, start, 0.02 * WORTHWHILE * guide.count),
                None => shape.fit(self.units, self.hyperprior, start, self.tolerance()),
            })
        };
        let fits: Vec<Option<Candidate>> = starts.iter().shared_map(1, fit).collect::<Result<_>>()?;
        for candidate in fits.into_iter().flatten() {
            match best.iter_mut().find(|known| known.shape == candidate.shape) {
                Some(known) if candidate.log_evidence > known.log_evidence + SAME_MODE => *known = candidate,
                Some(_) => {}
                None => best.push(candidate),
            }
        }
        Ok(best)
    }

    /// Starts with one more component.
    fn children(&self, parent: &Mixture, shared: Shared) -> Vec<Mixture> {
        let form = self.units.form;
        let mut children = Vec::new();
        for (k, &(weight, part)) in parent.iter().enumerate().filter(|(_, part)| !part.1.is_point()) {
            let variance =
                form.link_variance(part).min(if form == ConjugateForm::Normal { f64::INFINITY } else { 4.0 });
            let moved = |by: f64, ratio: f64| Component {
                centre: part.centre + by * variance.sqrt(),
                spread: part.spread + ratio.ln(),
            };
            let mut split = |first: (f64, Component), second: Component| {
                let mut child = parent.clone();
                child[k] = (weight * first.0, first.1);
                child.push((weight * (1.0 - first.0), second));
                children.push(child);
            };
            if shared != Shared::Centre {
                split((0.5, moved(-0.75, 0.45)), moved(0.75, 0.45));
            }
            if shared == Shared::Centre || shared == Shared::Nothing && parent.len() < 3 {
                split((0.8, moved(0.0, 0.4)), moved(0.0, 3.5));
            }
        }
        if shared != Shared::Centre {
            children.push(self.with_outlier(parent));
        }
        children
    }

    /// The mixture with a light component on the row that it explains worst.
    fn with_outlier(&self, parent: &Mixture) -> Mixture {
        let (units, typical) = (self.units, self.hyperprior.typical);
        let positions = units.positions(typical.centre);
        let (fits, informations) = (by_row(units, parent), units.informations(typical.centre));
        // A precise row's evidence is low under any prior, which is allowed for.
        let surprise = |row: usize| -fits[row].0 - 0.5 * (informations[row] * self.hyperprior.scale.powi(2)).ln_1p();
        let worst = (0..units.len()).max_by(|&a, &b| surprise(a).total_cmp(&surprise(b))).unwrap_or(0);
        let share = (2.0 * units.weight(worst).max(1.0) / (units.count + 2.0)).min(0.5);
        let added = units.form.component(positions[worst], self.hyperprior.scale.powi(2));
        parent.iter().map(|&(weight, part)| ((1.0 - share) * weight, part)).chain([(share, added)]).collect()
    }

    /// Starts for the other shapes with as many components: freed of its ties, or with its narrowest part a point.
    fn variants(&self, candidate: &Candidate, level: &[Candidate]) -> Vec<(MixtureKind, Mixture)> {
        let (shape, mut variants) = (candidate.shape, Vec::new());
        if level.iter().any(|other| other.log_evidence > candidate.log_evidence + 2.0 * HOPELESS) {
            return variants;
        }
        if shape.shared != Shared::Nothing {
            variants.push((MixtureKind { shared: Shared::Nothing, ..shape }, candidate.mode.clone()));
        }
        if shape.first == First::Atom {
            return variants;
        }
        let mut sorted = candidate.mode.clone();
        sorted.sort_on(|item| item.1.spread);
        let spike = shape.first == First::Spike;
        if spike {
            sorted[0].1.spread = sorted[1].1.spread.min(self.hyperprior.typical.spread) - 3.0;
        }
        if shape.shared != Shared::Spread {
            variants.push((MixtureKind { first: if spike { First::Smooth } else { First::Spike }, ..shape }, sorted));
        }
        variants
    }
}
