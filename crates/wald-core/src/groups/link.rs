//! Conjugate laws side by side in vectors, on the link scale u, where each has the density exp(c + a s(u) + b t(u)).

use crate::Law;
use crate::numeric::special::LN_ROOT_TWO_PI;
use crate::numeric::vector::{LANES, exp, ln, ln_1p};

/// One number for each of several laws or places.
pub(crate) type Lanes = [f64; LANES];

/// A law's range ends where its density has fallen by e to the minus this.
pub(crate) const DROP: f64 = 15.0;
/// Past this size of a term in the log-density, rounding would show in the sixth digit.
const LARGEST_TERM: f64 = 1e9;

/// The map from θ to u.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Link {
    /// θ less this origin, with s = u and t = −u²/2.
    Identity(f64),
    /// s = u and t = −θ.
    Log,
    /// s = ln θ and t = ln(1 − θ).
    Logit,
}

/// θ, s and t at several places.
pub(crate) struct Basis {
    /// θ, less the origin if there is one.
    pub value: Lanes,
    pub logs: [Lanes; 2],
}

/// Several laws on one link.
#[derive(Clone, Copy)]
pub(crate) struct Linked {
    pub constant: Lanes,
    pub shapes: [Lanes; 2],
    /// The mode, and the distances from it to the ends of the range.
    pub centre: Lanes,
    pub reach: [Lanes; 2],
    /// The distance over which the density changes: its sd, or less for a skewed law.
    pub width: Lanes,
}

impl Link {
    pub fn of(law: Law) -> Option<Self> {
        match law {
            Law::Normal { mean, .. } => Some(Self::Identity(mean)),
            Law::Gamma { .. } => Some(Self::Log),
            Law::Beta { .. } => Some(Self::Logit),
            _ => None,
        }
    }

    /// What [`Basis::value`] leaves out.
    pub fn origin(self) -> f64 {
        if let Self::Identity(origin) = self { origin } else { 0.0 }
    }

    pub fn value(self, u: f64) -> f64 {
        match self {
            Self::Identity(origin) => origin + u,
            Self::Log => u.exp(),
            Self::Logit => 1.0 / (1.0 + (-u).exp()),
        }
    }

    #[inline(always)]
    pub fn basis(self, u: &Lanes) -> Basis {
        match self {
            Self::Identity(_) => Basis { value: *u, logs: [*u, block!(LANES, |i| -0.5 * u[i] * u[i])] },
            Self::Log => {
                let value = block!(LANES, |i| exp(u[i]));
                Basis { value, logs: [*u, block!(LANES, |i| -value[i])] }
            }
            Self::Logit => {
                let odds = block!(LANES, |i| exp(-u[i].abs()));
                let softening = block!(LANES, |i| ln_1p(odds[i]));
                let value = block!(LANES, |i| (if u[i] < 0.0 { odds[i] } else { 1.0 }) / (1.0 + odds[i]));
                let log = block!(LANES, |i| u[i].min(0.0) - softening[i]);
                Basis { value, logs: [log, block!(LANES, |i| (-u[i]).min(0.0) - softening[i])] }
            }
        }
    }

    /// The first three derivatives of s and of t, at these values.
    #[inline(always)]
    pub fn derivatives(self, value: &Lanes) -> [[Lanes; 2]; 3] {
        let (zero, minus) = ([0.0; LANES], block!(LANES, |i| -value[i]));
        match self {
            Self::Identity(_) => [[[1.0; LANES], minus], [zero, [-1.0; LANES]], [zero, zero]],
            Self::Log => [[[1.0; LANES], minus], [zero, minus], [zero, minus]],
            Self::Logit => {
                let rest = block!(LANES, |i| 1.0 - value[i]);
                let second = block!(LANES, |i| minus[i] * rest[i]);
                let third = block!(LANES, |i| second[i] * (rest[i] - value[i]));
                [[rest, minus], [second, second], [third, third]]
            }
        }
    }

    /// Up to [`LANES`] laws, with the last repeated to fill the vectors, if each suits this link.
    pub fn pack(self, laws: &[Law]) -> Option<Linked> {
        let [mut a, mut b] = [[0.0; LANES]; 2];
        for i in 0..LANES {
            (a[i], b[i]) = match (self, laws[i.min(laws.len() - 1)]) {
                (Self::Identity(origin), Law::Normal { mean, sd }) => (mean - origin, sd),
                (Self::Log, Law::Gamma { shape, rate }) => (shape, rate),
                (Self::Logit, Law::Beta { alpha, beta }) => (alpha, beta),
                _ => return None,
            };
        }
        let linked = vectorised!(match self {
            Self::Identity(_) => Linked::normal(&a, &b),
            Self::Log => Linked::gamma(&a, &b),
            Self::Logit => Linked::beta(&a, &b),
        });
        let largest = |i: usize| if self == Self::Logit { a[i].max(b[i]) } else { linked.constant[i].abs() };
        (0..LANES).all(|i| largest(i) < LARGEST_TERM).then_some(linked)
    }
}

impl Linked {
    #[inline(always)]
    fn normal(mean: &Lanes, sd: &Lanes) -> Self {
        let precision = block!(LANES, |i| 1.0 / (sd[i] * sd[i]));
        let pull = block!(LANES, |i| mean[i] * precision[i]);
        let constant = block!(LANES, |i| -0.5 * mean[i] * pull[i] - ln(sd[i]) - LN_ROOT_TWO_PI);
        let reach = block!(LANES, |i| (2.0 * DROP).sqrt() * sd[i]);
        Self { constant, shapes: [pull, precision], centre: *mean, reach: [reach; 2], width: *sd }
    }

    #[inline(always)]
    fn gamma(shape: &Lanes, rate: &Lanes) -> Self {
        Self {
            constant: block!(LANES, |i| shape[i] * ln(rate[i]) - ln_gamma(shape[i])),
            shapes: [*shape, *rate],
            centre: block!(LANES, |i| ln(shape[i] / rate[i])),
            reach: gamma_reach(shape),
            width: block!(LANES, |i| skewed_width(shape[i])),
        }
    }

    /// The logit is the difference of two gamma variables' logs.
    #[inline(always)]
    fn beta(a: &Lanes, b: &Lanes) -> Self {
        let ([a_down, a_up], [b_down, b_up]) = (gamma_reach(a), gamma_reach(b));
        Self {
            constant: block!(LANES, |i| ln_gamma(a[i] + b[i]) - ln_gamma(a[i]) - ln_gamma(b[i])),
            shapes: [*a, *b],
            centre: block!(LANES, |i| ln(a[i] / b[i])),
            reach: [
                block!(LANES, |i| (a_down[i] * a_down[i] + b_up[i] * b_up[i]).sqrt()),
                block!(LANES, |i| (a_up[i] * a_up[i] + b_down[i] * b_down[i]).sqrt()),
            ],
            width: block!(LANES, |i| skewed_width(a[i] * b[i] / (a[i] + b[i]))),
        }
    }
}

/// The curvature at the mode is the shape, and on the steep side it is a few more.
#[inline(always)]
fn skewed_width(shape: f64) -> f64 {
    1.0 / (shape + 3.0).sqrt()
}

/// About the two roots of a (eˣ − 1 − x) = [`DROP`].
#[inline(always)]
fn gamma_reach(shape: &Lanes) -> [Lanes; 2] {
    let r = block!(LANES, |i| (2.0 * DROP / shape[i]).sqrt());
    let down = block!(LANES, |i| r[i] * (1.0 + r[i] * (0.5 - 1.0 / (3.0 + r[i]))));
    [down, block!(LANES, |i| ln_1p(r[i] * (1.0 + 0.5 * r[i])))]
}

/// ln Γ(z) to 4e-8, by Stirling's series at z + 4.
#[inline(always)]
fn ln_gamma(z: f64) -> f64 {
    let w = z + 4.0;
    let r = 1.0 / (w * w);
    let series = (1. / 12. - r * (1. / 360. - r / 1260.)) / w;
    (w - 0.5) * ln(w) - w + LN_ROOT_TWO_PI + series - ln(z * (z + 1.0) * (z + 2.0) * (z + 3.0))
}
