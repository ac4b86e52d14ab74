//! The units' data, and each unit's likelihood and posterior given its group's level.

use super::link::Lanes;
use super::prior::Mean;
use crate::incomplete::HiddenCounts;
use crate::learn::{ConjugateForm, marginal};
use crate::numeric::special::{count_peak, normalise_logs};
use crate::numeric::vector::{LANES, add_scaled, exp, ln};
use crate::posterior::Sample;
use crate::words::exact;
use crate::{Data, Error, Law, Result};
use smallvec::{SmallVec, smallvec};
use std::ops::RangeInclusive;

/// Past these degrees of freedom, Student's distribution function is within 1e-4 of the normal's.
const NORMAL_DF: f64 = 2000.0;
/// The most values that a hidden count may have, each of which is a part of its posterior.
const MOST_HIDDEN: f64 = 200.0;
/// A lighter part of a mixture changes no digit that a group's results have.
const NEGLIGIBLE_WEIGHT: f64 = 1e-8;

/// The data of units that come in groups.
#[derive(Debug, Clone, Copy)]
pub struct GroupedRows<'a> {
    /// The family.
    pub form: ConjugateForm,
    /// Each unit's data.
    pub sample: &'a Sample,
    /// For normal rows whose errors are Student's, each unit's degrees of freedom.
    pub df: Option<&'a [f64]>,
    /// For binomial or Poisson rows, the counts that are only known to lie in a range.
    pub hidden: Option<&'a HiddenCounts>,
}

/// One unit, with what its covariates add to the level.
pub(super) struct Row {
    form: ConjugateForm,
    data: Data,
    shift: Mean,
    /// The error of a normal row as a mixture of normals: each one's log-weight and variance.
    errors: SmallVec<[(f64, f64); 1]>,
    /// The values that a hidden count may have.
    hidden: Option<RangeInclusive<u32>>,
}

/// A log-likelihood, and its derivatives in the level η and in s, the log of the variance within the group.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Terms<T> {
    pub value: T,
    pub level: T,
    pub within: T,
    pub level_level: T,
    pub level_within: T,
    pub within_within: T,
}

/// The terms in each lane, from an expression for all six. Use it inside [`vectorised!`].
macro_rules! terms {
    (|$i:ident| $value:expr) => {{
        let mut out = Terms::<Lanes>::default();
        // A count that the compiler cannot see keeps this a loop, which it turns into vector code. It would unroll one
        // of known length, and leave that scalar.
        for $i in 0..std::hint::black_box(LANES).min(LANES) {
            let terms: [f64; 6] = $value;
            [out.value[$i], out.level[$i], out.within[$i]] = [terms[0], terms[1], terms[2]];
            [out.level_level[$i], out.level_within[$i], out.within_within[$i]] = [terms[3], terms[4], terms[5]];
        }
        out
    }};
}

impl Terms<Lanes> {
    /// Adds those of an independent row.
    #[inline(always)]
    pub fn add(&mut self, other: &Self) {
        add_scaled(&mut self.value, 1.0, &other.value);
        add_scaled(&mut self.level, 1.0, &other.level);
        add_scaled(&mut self.within, 1.0, &other.within);
        add_scaled(&mut self.level_level, 1.0, &other.level_level);
        add_scaled(&mut self.level_within, 1.0, &other.level_within);
        add_scaled(&mut self.within_within, 1.0, &other.within_within);
    }

    /// Those of a sum of likelihoods. Its derivatives are the means of the parts', and for the second derivatives also
    /// the covariances of their first.
    #[inline(always)]
    fn of_sum(parts: &[Self]) -> Self {
        let mut top = [f64::MIN; LANES];
        for part in parts {
            top = block!(LANES, |i| top[i].max(part.value[i]));
        }
        let mut sums = Self::default();
        for part in parts {
            let mass = block!(LANES, |i| exp((part.value[i] - top[i]).max(-200.0)));
            sums.add(&Self {
                value: mass,
                level: block!(LANES, |i| mass[i] * part.level[i]),
                within: block!(LANES, |i| mass[i] * part.within[i]),
                level_level: block!(LANES, |i| mass[i] * (part.level_level[i] + part.level[i] * part.level[i])),
                level_within: block!(LANES, |i| mass[i] * (part.level_within[i] + part.level[i] * part.within[i])),
                within_within: block!(LANES, |i| mass[i] * (part.within_within[i] + part.within[i] * part.within[i])),
            });
        }
        let level = block!(LANES, |i| sums.level[i] / sums.value[i]);
        let within = block!(LANES, |i| sums.within[i] / sums.value[i]);
        Self {
            value: block!(LANES, |i| top[i] + ln(sums.value[i])),
            level,
            within,
            level_level: block!(LANES, |i| sums.level_level[i] / sums.value[i] - level[i] * level[i]),
            level_within: block!(LANES, |i| sums.level_within[i] / sums.value[i] - level[i] * within[i]),
            within_within: block!(LANES, |i| sums.within_within[i] / sums.value[i] - within[i] * within[i]),
        }
    }

    pub fn lane(&self, lane: usize) -> Terms<f64> {
        Terms {
            value: self.value[lane],
            level: self.level[lane],
            within: self.within[lane],
            level_level: self.level_level[lane],
            level_within: self.level_within[lane],
            within_within: self.within_within[lane],
        }
    }
}

impl GroupedRows<'_> {
    pub(super) fn row(&self, unit: usize, shift: f64) -> Row {
        let data = self.sample.data(unit);
        let errors = match self.df.map(|df| df[unit]) {
            Some(df) if df < NORMAL_DF && self.form.informs(data) => student_errors(df, 1.0 / data.size),
            _ => smallvec![(0.0, 1.0 / data.size)],
        };
        let hidden = self.hidden_range(unit).map(|(low, high)| low as u32..=high as u32);
        Row { form: self.form, data, shift: Mean::at(self.form, shift), errors, hidden }
    }

    fn hidden_range(&self, unit: usize) -> Option<(f64, f64)> {
        let (range, data) = (self.hidden?.interval(unit)?, self.sample.data(unit));
        let most = if self.form.is_probability() { data.size } else { f64::INFINITY };
        self.form.informs(data).then(|| (range.low, range.high.min(most)))
    }

    /// Refuses what is hidden in a way that a two-level prior cannot allow for.
    pub(super) fn check(&self) -> Result<()> {
        let Some(hidden) = self.hidden else { return Ok(()) };
        require!(
            hidden.listed.is_none_or(|listed| listed.low <= 0.0 && listed.high.is_infinite()),
            "a two-level prior cannot allow for rows that are not listed; add them, with their counts as ranges"
        );
        for (unit, (low, high)) in (0..self.sample.len()).filter_map(|unit| Some((unit, self.hidden_range(unit)?))) {
            let summable = high - low < MOST_HIDDEN && high < f64::from(u32::MAX);
            if !(summable && matches!(self.form, ConjugateForm::Poisson | ConjugateForm::Binomial)) {
                let message = format!(
                    "this count lies from {} to {}, but under a two-level prior a hidden count must be binomial or \
                     Poisson, with at most {MOST_HIDDEN} values; narrow its range, or leave it empty",
                    exact(low),
                    exact(high)
                );
                return Err(Error::new(message).at_row(unit));
            }
        }
        Ok(())
    }

    /// Whether a unit says anything about its group. An exact normal value does.
    pub(super) fn informs(&self, unit: usize) -> bool {
        let data = self.sample.data(unit);
        self.form.informs(data) || self.form == ConjugateForm::Normal && data.size > 0.0 && !data.x.is_nan()
    }
}

/// Student's t is a normal whose precision λ is gamma(df/2, df/2). This is the trapezoid rule in ln λ.
fn student_errors(df: f64, variance: f64) -> SmallVec<[(f64, f64); 1]> {
    /// The rule ends where the density of ln λ has fallen by e to the minus this, or ln λ by twice this.
    const DROP: f64 = 18.0;
    let shape = 0.5 * df;
    let step = 1.1 / (shape + 1.5).sqrt();
    let log_density = |u: f64| shape * (1.0 + u - u.exp());
    let matters = |i: &i32| log_density(f64::from(*i) * step) > -DROP && f64::from(*i) * step > -2.0 * DROP;
    let first = (0..).map(|i: i32| -i).take_while(matters).last().unwrap_or(0);
    let places = (first..).take_while(matters).map(|i| f64::from(i) * step);
    places.map(|u| (log_density(u), variance * (-u).exp())).collect()
}

impl Row {
    /// The row's own estimate of the group's level, kept finite, and that estimate's rough sampling variance.
    pub fn position(&self, towards: f64) -> (f64, f64) {
        let (first, second) = self.form.pair(self.data);
        let unshifted = |centre: f64| (centre / self.shift.0).ln();
        match self.form {
            ConjugateForm::Normal => (first - self.shift.0, 1.0 / second),
            _ if second == 0.0 && !self.form.is_probability() => (towards, f64::INFINITY),
            ConjugateForm::Variance => (unshifted(second / first), 1.0 / first),
            ConjugateForm::Poisson | ConjugateForm::Gamma => (unshifted((first + 0.5) / second), 1.0 / (first + 0.5)),
            _ => (unshifted((first + 0.5) / (second + 0.5)), 1.0 / (first + 0.5) + 1.0 / (second + 0.5)),
        }
    }

    /// The row's marginal log-likelihood at each of these centres, under this variance within the group.
    pub fn terms(&self, centres: &Lanes, variance: f64) -> Terms<Lanes> {
        match (self.form, &self.hidden) {
            (ConjugateForm::Normal, _) => vectorised!(self.normal_terms(*centres, variance)),
            (_, None) => self.count_terms(self.data, centres, variance),
            (_, Some(counts)) => {
                let of_count = |count: u32| {
                    let data = Data { x: f64::from(count), ..self.data };
                    let mut terms = self.count_terms(data, centres, variance);
                    let peak = self.log_peak(data);
                    terms.value.iter_mut().for_each(|value| *value += peak);
                    terms
                };
                let parts: Vec<Terms<Lanes>> = counts.clone().map(of_count).collect();
                vectorised!(Terms::of_sum(&parts))
            }
        }
    }

    /// The log-probability of a count at the θ that suits it best, which the kernels leave out.
    fn log_peak(&self, Data { x, size }: Data) -> f64 {
        count_peak(x) + if self.form.is_probability() { count_peak(size - x) - count_peak(size) } else { 0.0 }
    }

    fn count_terms(&self, data: Data, centres: &Lanes, variance: f64) -> Terms<Lanes> {
        let (pair, strength) = (self.form.pair(data), 1.0 / variance);
        let means = centres.map(|centre| centre * self.shift.0);
        match self.form {
            form if form.is_probability() => vectorised!(terms!(|i| beta_terms(pair, means[i], strength))),
            form => {
                let inverse = form == ConjugateForm::Variance;
                let (means, sign) = if inverse { (means.map(f64::recip), -1.0) } else { (means, 1.0) };
                vectorised!(terms!(|i| marginal::gamma(pair, means[i], (strength, sign))))
            }
        }
    }

    #[inline(always)]
    fn normal_terms(&self, centres: Lanes, variance: f64) -> Terms<Lanes> {
        let value = self.data.x - self.shift.0;
        let mut parts = SmallVec::<[_; 1]>::new();
        for &(log_weight, noise) in &self.errors {
            let (precision, offset) = (1.0 / (variance + noise), log_weight - 0.5 * ln(variance + noise));
            let share = variance * precision;
            parts.push(terms!(|i| {
                let pull = (value - centres[i]) * precision;
                let misfit = (pull * (value - centres[i])).min(1e150);
                let within = 0.5 * share * (misfit - 1.0);
                [
                    offset - 0.5 * misfit,
                    pull,
                    within,
                    -precision,
                    -pull * share,
                    within + share * share * (0.5 - misfit),
                ]
            }));
        }
        if let [only] = parts[..] { only } else { Terms::of_sum(&parts) }
    }

    /// Whether the posterior given a level is one law.
    pub fn is_conjugate(&self) -> bool {
        self.errors.len() == 1 && self.hidden.is_none()
    }

    /// The posterior given the group's centre and variance, as laws with their probabilities.
    #[inline]
    pub fn posterior(&self, centre: Mean, variance: f64) -> SmallVec<[(f64, Law); 1]> {
        let prior = centre.moved(self.form, self.shift).law(self.form, variance);
        if self.is_conjugate() {
            return smallvec![(1.0, self.updated(prior, self.data))];
        }
        let (mut weights, laws): (Vec<f64>, Vec<Law>) = match &self.hidden {
            Some(counts) => {
                let mut log = 0.0;
                let of_count = |count: u32| {
                    let data = Data { x: f64::from(count), ..self.data };
                    let next = log + next_count_ratio(prior, data).ln();
                    (std::mem::replace(&mut log, next), self.updated(prior, data))
                };
                counts.clone().map(of_count).unzip()
            }
            None => {
                let square = (self.data.x - prior.moments().0).powi(2);
                let of_error = |&(log_weight, noise): &(f64, f64)| {
                    let log = log_weight - 0.5 * ((variance + noise).ln() + square / (variance + noise));
                    (log, self.updated(prior, Data { size: 1.0 / noise, ..self.data }))
                };
                self.errors.iter().map(of_error).unzip()
            }
        };
        normalise_logs(&mut weights);
        weights.into_iter().zip(laws).filter(|(weight, _)| *weight > NEGLIGIBLE_WEIGHT).collect()
    }

    /// The same, for a row that [is conjugate](Self::is_conjugate).
    #[inline]
    pub fn law(&self, centre: Mean, variance: f64) -> Law {
        self.updated(centre.moved(self.form, self.shift).law(self.form, variance), self.data)
    }

    #[inline(always)]
    fn updated(&self, prior: Law, data: Data) -> Law {
        let (first, second) = self.form.pair(data);
        match prior {
            _ if data.size == 0.0 => prior,
            _ if data.size.is_infinite() => Law::Point(data.x),
            Law::Beta { alpha, beta } => Law::Beta { alpha: alpha + first, beta: beta + second },
            Law::Gamma { shape, rate } => Law::Gamma { shape: shape + first, rate: rate + second },
            Law::InvGamma { shape, scale } => Law::InvGamma { shape: shape + first, scale: scale + second },
            Law::Normal { mean, sd } => {
                let kept = 1.0 / (1.0 + sd * sd * data.size);
                Law::Normal { mean: data.x - kept * (data.x - mean), sd: kept.sqrt() * sd }
            }
            prior => prior,
        }
    }
}

/// P(x + 1)/P(x), for a beta-binomial or a negative binomial count.
fn next_count_ratio(prior: Law, Data { x, size }: Data) -> f64 {
    match prior {
        Law::Beta { alpha, beta } => (size - x) * (alpha + x) / ((x + 1.0) * (beta + size - x - 1.0)),
        Law::Gamma { shape, rate } => (shape + x) * size / ((x + 1.0) * (rate + size)),
        _ => f64::NAN,
    }
}

/// The beta's α + β is k/(m (1 − m)), so its log-dispersion moves with the level as ln m (1 − m) does.
#[inline(always)]
fn beta_terms(pair: (f64, f64), odds: f64, strength: f64) -> [f64; 6] {
    let odds = odds.clamp(1e-100, 1e100);
    let rest = 1.0 / (1.0 + odds);
    let product = odds * rest * rest;
    let slope = (1.0 - odds) * rest;
    let [value, by_centre, within, bend, cross, curve] = marginal::beta(pair, odds, strength / product);
    let moved = cross + curve * slope;
    let bend = bend + (cross + moved) * slope - 2.0 * product * within;
    [value, by_centre + within * slope, within, bend, moved, curve]
}
