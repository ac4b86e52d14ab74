//! How raw values scatter about the true ones.

use wald::{
    Belief, Data, Distribution, Fit, Interval, Law, Measure, Pooling, Predictive, Prior, SharedFamily, Tails, Tally,
};

const STANDARD: Law = Law::Normal { mean: 0.0, sd: 1.0 };
/// Halvings that place a curve to well under a pixel.
const HALVINGS: usize = 16;

/// A distribution as values with weights, at evenly spaced normal scores so that its tails are there too.
pub(super) struct Nodes {
    values: Vec<f64>,
    /// The weight of each value and of all below it.
    cumulative: Vec<f64>,
}

impl Nodes {
    const REACH: f64 = 4.5;
    const STEPS: usize = 300;

    pub fn of(distribution: &Distribution) -> Self {
        let score = |i: f64| Self::REACH * (2.0 * i / Self::STEPS as f64 - 1.0);
        let steps = || (0..=Self::STEPS).map(|i| i as f64);
        let values = steps().map(|i| distribution.quantile(STANDARD.tails(score(i)))).collect();
        Self { values, cumulative: steps().map(|i| STANDARD.tails(score(i + 0.5)).below).collect() }
    }

    pub fn point(value: f64) -> Self {
        Self { values: vec![value], cumulative: vec![1.0] }
    }

    pub fn quantile(&self, share: f64) -> f64 {
        self.values[self.cumulative.partition_point(|&below| below < share).min(self.values.len() - 1)]
    }

    fn below(&self, value: f64) -> f64 {
        self.values.partition_point(|&node| node <= value).checked_sub(1).map_or(0.0, |last| self.cumulative[last])
    }

    fn mean_of(&self, f: impl Fn(f64) -> f64) -> f64 {
        let weight = |i: usize| self.cumulative[i] - i.checked_sub(1).map_or(0.0, |before| self.cumulative[before]);
        self.values.iter().enumerate().map(|(i, &value)| weight(i) * f(value)).sum()
    }
}

/// The law of a raw value, given θ and the unit's size.
pub(super) struct Noise {
    pub family: SharedFamily,
    /// The error of size 1, for a location model that has no distribution function of its own.
    error: Option<(Distribution, Nodes)>,
}

/// Whether the observation is θ plus an error, whose scale is the model's first argument.
pub(super) fn has_errors(family: &SharedFamily) -> bool {
    family.is_location() || family.measure() == Measure::Scale
}

/// The point between `inside` and `outside` at which a test stops holding.
fn boundary(mut inside: f64, mut outside: f64, holds: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..HALVINGS {
        let middle = 0.5 * (inside + outside);
        *(if holds(middle) { &mut inside } else { &mut outside }) = middle;
    }
    0.5 * (inside + outside)
}

impl Noise {
    /// The noise under a fit. Standard errors that it has moderated have the degrees of freedom of their prior too.
    pub fn under(fit: &Fit) -> Option<Self> {
        let (family, gained) = (fit.plan().family()?, &fit.head(&Tally::default())["variances"]["df"]);
        if !family.has_estimated_scale() || gained.is_null() {
            return Self::of(family);
        }
        let df = family.further().first().zip(gained.as_f64()).map(|(own, gained)| own + gained);
        Self::of(&df.and_then(|df| family.given(&[df]).ok()).unwrap_or_else(wald::Normal::shared))
    }

    /// It is known for the exponential families that predict, and for location models.
    fn of(family: &SharedFamily) -> Option<Self> {
        let anywhere = Law::Point(0.5).into();
        let error = match Predictive::new(&**family, &anywhere, 1.0) {
            Ok(_) => None,
            // Under a flat prior, the posterior of θ after x = 0 is the law of minus the error.
            Err(_) if family.is_location() => {
                let flat = Belief::new(&Prior::Flat, family, Interval::LINE).ok()?;
                let error = flat.posterior(Data { x: 0.0, size: 1.0 }).ok()?;
                Some((error.clone(), Nodes::of(&error)))
            }
            Err(_) => return None,
        };
        Some(Self { family: family.clone(), error })
    }

    pub fn standard_error(&self, theta: f64, size: f64) -> f64 {
        self.family.standard_error(theta, self.family.argument_for(size))
    }

    /// Whether raw values are whole numbers over the size.
    pub fn is_lattice(&self) -> bool {
        self.family.pooling() == Pooling::Sum && self.family.outcomes(1.0).are_counts() && self.rises()
    }

    fn observation(&self, raw: f64, size: f64) -> f64 {
        Predictive::new(&*self.family, &Law::Point(raw).into(), size).map_or(f64::NAN, |at| at.moments().0)
    }

    /// Whether a larger observation means a larger raw value.
    pub fn rises(&self) -> bool {
        self.observation(0.6, 1.0) > self.observation(0.4, 1.0)
    }

    /// θ ↦ P(raw value ≤ `edge`). With `smooth`, each count is spread over its unit, which gives mid-p values.
    pub fn below(&self, edge: f64, size: f64, smooth: bool) -> impl Fn(f64) -> f64 {
        let space = self.family.parameter_space().hull();
        let exponential = self.error.is_none();
        let (y, rises) =
            if exponential { (self.observation(space.clip(edge), size), self.rises()) } else { (edge, true) };
        let smooth = smooth && exponential && self.family.outcomes(size).are_counts();
        move |theta| {
            if let Some((_, minus_error)) = &self.error {
                return 1.0 - minus_error.below((theta - edge) * size.sqrt());
            } else if !space.contains(edge) {
                return f64::from(edge > space.high);
            }
            if y == f64::INFINITY {
                return f64::from(rises);
            }
            let at = Law::Point(theta).into();
            let tails = |y: f64| Predictive::new(&*self.family, &at, size).and_then(|law| law.tails(y));
            let below = |y: f64| tails(y).map_or(f64::NAN, |tails| tails.below);
            let part = y + 0.5 - y.round();
            let below = if smooth { (1.0 - part) * below(y.round() - 1.0) + part * below(y.round()) } else { below(y) };
            if rises { below } else { 1.0 - below }
        }
    }

    /// The chance of a raw value up to this one, for a unit drawn from a population.
    pub fn marginal(&self, population: &Nodes, raw: f64, size: f64) -> f64 {
        population.mean_of(self.below(raw, size, true))
    }

    /// The raw value below which this share of such units lie.
    pub fn limit(&self, population: &Nodes, share: f64, size: f64) -> f64 {
        let (space, centre) = (self.family.parameter_space().hull(), population.quantile(0.5));
        let far = population.quantile(share);
        let size = if self.family.measure() == Measure::Count { size.round().max(1.0) } else { size };
        let is_inside = |raw: f64| (self.marginal(population, raw, size) < share) == (share > 0.5);
        let step = (self.standard_error(far, size) + (far - centre).abs()).copysign(share - 0.5);
        self.outward(centre, step, is_inside).unwrap_or(if share > 0.5 { space.high } else { space.low })
    }

    /// Where a test that holds at `start` first fails, in the direction of `step`, if it does within the space.
    fn outward(&self, start: f64, step: f64, holds: impl Fn(f64) -> bool) -> Option<f64> {
        let space = self.family.parameter_space().hull();
        let outside =
            (0..20).map(|doublings| space.clip(start + step * f64::from(1 << doublings))).find(|&at| !holds(at))?;
        Some(boundary(start, outside, holds))
    }

    /// A unit's own confidence interval: exact for a continuous model, and mid-p for counts.
    pub fn interval(&self, raw: f64, size: f64, level: f64) -> Interval {
        let tail = Tails::below(0.5 * (1.0 - level));
        if !raw.is_finite() || size == f64::INFINITY {
            return Interval::new(raw, raw);
        } else if let Some((error, _)) = &self.error {
            let end = |tail| raw + error.quantile(tail) / size.sqrt();
            return Interval::new(end(tail), end(tail.flipped()));
        }
        let (space, below) = (self.family.parameter_space().hull(), self.below(raw, size, true));
        let step = self.standard_error(raw, size).max(if self.is_lattice() { 1.0 / size } else { 0.0 });
        let low = self.outward(raw, -step, |theta| below(theta) < 1.0 - tail.below);
        let high = self.outward(raw, step, |theta| below(theta) > tail.below);
        Interval::new(low.unwrap_or(space.low), high.unwrap_or(space.high))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn noise(model: &str) -> Noise {
        Noise::of(wald::parse::<wald::Model>(model).unwrap().family()).unwrap()
    }

    #[track_caller]
    fn assert_near(found: Interval, [low, high]: [f64; 2]) {
        assert!((found.low - low).abs().max((found.high - high).abs()) < 1e-3 * (high - low), "{found:?}");
    }

    /// The ends are roots of SciPy's distribution functions.
    #[test]
    fn raw_intervals_are_the_usual_ones() {
        assert_near(noise("normal(1)").interval(28.0, 1.0 / 225.0, 0.95), [-1.39946, 57.39946]);
        assert_near(noise("binomial(1)").interval(0.0, 47.0, 0.95), [0.0, 0.061750]);
        assert_near(noise("binomial(1)").interval(0.35, 20.0, 0.95), [0.167735, 0.573049]);
        assert_near(noise("poisson(1)").interval(2.5, 2.0, 0.95), [0.915997, 5.541208]);
        assert_near(noise("gamma(1)").interval(0.5, 3.0, 0.95), [0.103112, 1.204115]);
        assert_near(noise("student(1, 4)").interval(1.0, 0.25, 0.95), [-4.55289, 6.55289]);
    }

    /// Where a larger count means a smaller θ, the lower limit is searched for as far as θ = 0.
    #[test]
    fn a_limit_near_the_end_of_the_space_has_its_share() {
        let (noise, alike) = (noise("negbinomial(1)"), Nodes::point(0.5));
        // With one success wanted, P(x ≥ 9) + P(x ≥ 10) over 2 is 3/2048, and x = 9 gives the raw value 0.1.
        assert!((noise.limit(&alike, 3.0 / 2048.0, 1.0) - 0.1).abs() < 1e-4);
    }

    /// The mid-p of 7 in 20 trials is 0.975 at the lower end of its interval above.
    #[test]
    fn a_limit_between_whole_sizes_is_that_of_the_nearest() {
        let theta = noise("binomial(1)").interval(0.35, 20.0, 0.95).low;
        assert!((noise("binomial(1)").limit(&Nodes::point(theta), 0.975, 20.3) - 0.35).abs() < 1e-3);
    }

    #[test]
    fn limits_allow_for_the_spread_between_units() {
        let population = Nodes::of(&Law::Normal { mean: 1.0, sd: 3.0 }.into());
        let limit = |share| noise("normal(1)").limit(&population, share, 1.0 / 16.0);
        assert_near(Interval::new(limit(0.001), limit(0.999)), [1.0 - 5.0 * 3.090232, 1.0 + 5.0 * 3.090232]);
    }
}
