//! The conjugate priors of the built-in families, in coordinates that suit fitting.

use crate::{Data, Law, Likelihood, Result};

pub use crate::model::ConjugateForm;

/// A conjugate law.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Component {
    /// The link of its mean: the identity, logit or log. For a variance it is the log of the harmonic mean.
    pub centre: f64,
    /// The log of its dispersion: sd², 1/shape or 1/(alpha + beta). At −∞ it is a point.
    pub spread: f64,
}

impl Component {
    pub fn point(centre: f64) -> Self {
        Self { centre, spread: f64::NEG_INFINITY }
    }

    /// A point that stays where it is when covariates or precision move the rest of a prior. Its spread marks it: it
    /// is finite, but no change to it registers.
    pub fn atom(centre: f64) -> Self {
        Self { centre, spread: f64::MIN }
    }

    pub(crate) fn is_atom(self) -> bool {
        self.spread == f64::MIN
    }

    /// Whether it is a point, an atom included.
    pub fn is_point(self) -> bool {
        self.spread <= f64::MIN
    }

    /// The component with its centre and its spread moved by these.
    pub fn moved(self, shift: f64, stretch: f64) -> Self {
        if self.is_atom() { self } else { Self { centre: self.centre + shift, spread: self.spread + stretch } }
    }
}

/// Components, each with its probability.
pub type Mixture = Vec<(f64, Component)>;

impl ConjugateForm {
    /// The family's form. One that has none is refused.
    pub fn of(family: &dyn Likelihood) -> Result<Self> {
        let Some(form) = family.conjugate_form() else {
            refuse!("`{}` has no conjugate prior to learn; use learn(npmle) alone, or give a prior", family.name())
        };
        Ok(form)
    }

    pub fn is_probability(self) -> bool {
        matches!(self, Self::Binomial | Self::NegBinomial)
    }

    /// Whether a row says something about the prior. Missing, empty and exact rows do not. Nor does a time or a
    /// variance of 0, whose likelihood has no maximum.
    #[inline(always)]
    pub fn informs(self, Data { x, size }: Data) -> bool {
        let degenerate = x == 0.0 && matches!(self, Self::Gamma | Self::Variance);
        !x.is_nan() & (size > 0.0) & (size < f64::INFINITY) & !degenerate
    }

    /// The (k, t) of the likelihood φᵏ e^{−φt} in a rate φ, or the (s, f) of θˢ(1 − θ)ᶠ.
    #[inline(always)]
    pub fn pair(self, Data { x, size }: Data) -> (f64, f64) {
        match self {
            Self::Normal | Self::Poisson => (x, size),
            Self::Gamma | Self::NegBinomial => (size, x),
            Self::Variance => (0.5 * size, 0.5 * size * x),
            Self::Binomial => (x, size - x),
        }
    }

    /// The inverse of [`Self::pair`].
    #[inline]
    fn of_pair(self, a: f64, b: f64) -> Data {
        match self {
            Self::Normal | Self::Poisson => Data { x: a, size: b },
            Self::Gamma | Self::NegBinomial => Data { x: b, size: a },
            Self::Variance => Data { x: b / a, size: 2.0 * a },
            Self::Binomial => Data { x: a, size: a + b },
        }
    }

    /// The improper prior that is flat in the link.
    pub fn ignorance(self) -> Law {
        match self {
            Self::Normal => Law::Normal { mean: 0.0, sd: f64::INFINITY },
            Self::Poisson | Self::Gamma => Law::Gamma { shape: 0.0, rate: 0.0 },
            Self::Variance => Law::InvGamma { shape: 0.0, scale: 0.0 },
            Self::Binomial | Self::NegBinomial => Law::Beta { alpha: 0.0, beta: 0.0 },
        }
    }

    /// The data that turn [`Self::ignorance`] into this conjugate law.
    pub fn as_data(self, law: Law) -> Data {
        match law {
            Law::Normal { mean, sd } => Data { x: mean, size: 1.0 / (sd * sd) },
            Law::Beta { alpha: a, beta: b }
            | Law::Gamma { shape: a, rate: b }
            | Law::InvGamma { shape: a, scale: b } => self.of_pair(a, b),
            _ => Data { x: law.moments().0, size: f64::INFINITY },
        }
    }

    /// The row that says about a prior what this one says about the prior shifted `by`. That is exact but for a
    /// probability, where it keeps the row's logit and, to first order, its information at a `typical` θ.
    #[inline]
    pub fn moved(self, data: Data, by: f64, typical: f64) -> Data {
        let ((a, b), bounded) = (self.pair(data), by.clamp(-100.0, 100.0));
        match self {
            Self::Normal => Data { x: data.x - by, ..data },
            Self::Poisson | Self::Gamma => self.of_pair(a, b * bounded.exp()),
            Self::Variance => self.of_pair(a, b * (-bounded).exp()),
            _ => self.of_pair(a * (-bounded * typical).exp(), b * (bounded * (1.0 - typical)).exp()),
        }
    }

    /// The nearest centre whose law an f64 can hold.
    pub fn within_reach(self, centre: f64) -> f64 {
        if self == Self::Normal { centre } else { centre.clamp(-500.0, 500.0) }
    }

    pub fn link_name(self) -> &'static str {
        match self {
            Self::Normal => "identity",
            Self::Binomial | Self::NegBinomial => "logit",
            _ => "log",
        }
    }

    pub fn link(self, theta: f64) -> f64 {
        match self {
            Self::Normal => theta,
            Self::Binomial | Self::NegBinomial => theta.ln() - (-theta).ln_1p(),
            _ => theta.ln(),
        }
    }

    pub fn inverse_link(self, centre: f64) -> f64 {
        match self {
            Self::Normal => centre,
            Self::Binomial | Self::NegBinomial => 1.0 / (1.0 + (-centre).exp()),
            _ => centre.exp(),
        }
    }

    /// The link of a row's raw estimate, after half an event at the centre `towards` is added to keep it finite.
    pub fn position(self, data: Data, towards: f64) -> f64 {
        let (a, b) = self.pair(data);
        match self {
            Self::Normal => data.x,
            Self::Gamma => a.ln() - b.ln(),
            Self::Variance => data.x.ln(),
            Self::Poisson => (a + 0.5).ln() - (b + 0.5 * (-towards).exp()).ln(),
            _ => (a + 0.5 * towards.max(0.0).exp()).ln() - (b + 0.5 * (-towards).max(0.0).exp()).ln(),
        }
    }

    /// A row's Fisher information about the link of θ, at this centre.
    pub fn information(self, size: f64, centre: f64) -> f64 {
        match self {
            Self::Normal | Self::Gamma => size,
            Self::Variance => 0.5 * size,
            Self::Poisson => size * centre.exp(),
            Self::Binomial => size * self.inverse_link(centre) * self.inverse_link(-centre),
            Self::NegBinomial => size * self.inverse_link(-centre),
        }
    }

    /// The component whose variance on the link scale is about this.
    pub fn component(self, centre: f64, variance: f64) -> Component {
        Component { centre, spread: variance.ln() + self.log_dispersion_per_variance(centre) }
    }

    /// The inverse of [`Self::component`].
    pub fn link_variance(self, component: Component) -> f64 {
        (component.spread - self.log_dispersion_per_variance(component.centre)).exp()
    }

    /// The variance of logit θ is about 1/α + 1/β = 1/((α + β) p (1 − p)).
    fn log_dispersion_per_variance(self, centre: f64) -> f64 {
        if self.is_probability() { -centre.abs() - 2.0 * (-centre.abs()).exp().ln_1p() } else { 0.0 }
    }

    /// The component with `variance` more on the link scale.
    pub fn widened(self, component: Component, variance: f64) -> Component {
        self.component(component.centre, self.link_variance(component) + variance)
    }

    pub fn law(self, component: Component) -> Law {
        let (mean, strength) = (self.inverse_link(component.centre), (-component.spread).exp());
        match self {
            _ if component.is_point() => Law::Point(mean),
            Self::Normal => Law::Normal { mean, sd: (0.5 * component.spread).exp() },
            Self::Poisson | Self::Gamma => Law::Gamma { shape: strength, rate: strength / mean },
            Self::Variance => Law::InvGamma { shape: strength, scale: strength * mean },
            _ => Law::Beta { alpha: strength * mean, beta: strength * self.inverse_link(-component.centre) },
        }
    }

    /// The inverse of [`Self::law`].
    pub fn of_law(self, law: Law) -> Component {
        let (centre, spread) = match law {
            Law::Point(value) => return Component::point(self.link(value)),
            Law::Normal { mean, sd } | Law::Student { centre: mean, scale: sd, .. } => (mean, 2.0 * sd.ln()),
            Law::LogNormal { .. } | Law::Pareto { .. } => (f64::NAN, f64::NAN),
            Law::Gamma { shape, rate } => (shape.ln() - rate.ln(), -shape.ln()),
            Law::InvGamma { shape, scale } => (scale.ln() - shape.ln(), -shape.ln()),
            Law::Beta { alpha, beta } => (alpha.ln() - beta.ln(), -(alpha + beta).ln()),
        };
        Component { centre, spread }
    }

    /// The component with the mean and variance of two, the second of which has this share. For a variance they are
    /// the moments of its reciprocal.
    pub fn merged(self, first: Component, second: Component, share: f64) -> Component {
        let mix = |a: f64, b: f64| (1.0 - share) * a + share * b;
        let (between, [one, two]) = (share * (1.0 - share), [first, second].map(|part| part.spread.exp()));
        match self {
            Self::Normal => {
                let gap = second.centre - first.centre;
                Component { centre: first.centre + share * gap, spread: (mix(one, two) + between * gap * gap).ln() }
            }
            Self::Binomial | Self::NegBinomial => {
                let sides = |part: Component| (self.inverse_link(part.centre), self.inverse_link(-part.centre));
                let ((p1, q1), (p2, q2)) = (sides(first), sides(second));
                // With dispersion d, the variance is pq d/(1 + d), and E θ(1 − θ) is pq/(1 + d).
                let (rest1, rest2) = (p1 * q1 / (1.0 + one), p2 * q2 / (1.0 + two));
                let variance = mix(rest1 * one, rest2 * two) + between * (p1 * q2 - p2 * q1).powi(2);
                Component { centre: mix(p1, p2).ln() - mix(q1, q2).ln(), spread: (variance / mix(rest1, rest2)).ln() }
            }
            _ => {
                let sign = if self == Self::Variance { -1.0 } else { 1.0 };
                let top = (sign * first.centre).max(sign * second.centre);
                let [a, b] = [first, second].map(|part| (sign * part.centre - top).exp());
                let (mean, variance) = (mix(a, b), mix(a * a * one, b * b * two) + between * (a - b).powi(2));
                Component { centre: sign * (top + mean.ln()), spread: (variance / (mean * mean)).ln() }
            }
        }
    }
}
