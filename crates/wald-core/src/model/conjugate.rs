//! The conjugate update, for an exponential family of any dimension.

/// A value of a sufficient statistic or a natural parameter: a number, or a vector of them.
pub trait Statistic: Clone {
    /// The components.
    fn components(&self) -> &[f64];
    /// The components, to change.
    fn components_mut(&mut self) -> &mut [f64];

    /// The inner product.
    fn dot(&self, other: &Self) -> f64 {
        let terms = self.components().iter().zip(other.components());
        terms.map(|(a, b)| if *a == 0.0 || *b == 0.0 { 0.0 } else { a * b }).sum()
    }
}

impl Statistic for f64 {
    fn components(&self) -> &[f64] {
        std::slice::from_ref(self)
    }
    fn components_mut(&mut self) -> &mut [f64] {
        std::slice::from_mut(self)
    }
}

impl<const N: usize> Statistic for [f64; N] {
    fn components(&self) -> &[f64] {
        self
    }
    fn components_mut(&mut self) -> &mut [f64] {
        self
    }
}

impl Statistic for Vec<f64> {
    fn components(&self) -> &[f64] {
        self
    }
    fn components_mut(&mut self) -> &mut [f64] {
        self
    }
}

/// The pairs of likelihood and conjugate prior whose marginal likelihood has a closed form, by the likelihood's name.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
#[allow(missing_docs, reason = "each is the family of that name")]
pub enum ConjugateForm {
    Normal,
    Poisson,
    Gamma,
    Variance,
    Binomial,
    NegBinomial,
}

/// The conjugate prior λ(η) ∝ e^{k μ·η − k A(η)} λ₀(η): k pseudo-observations whose statistic T has mean μ.
///
/// It holds kμ and not μ, so that k may be 0.
///
/// ```
/// // Eight pseudo-trials with mean ¼, then 7 successes in 20.
/// let posterior = wald::Conjugate::new(0.25, 8.0).update(&7.0, 20.0);
/// assert_eq!((posterior.mean(), posterior.strength), (9.0 / 28.0, 28.0));
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Conjugate<T = f64> {
    /// kμ.
    pub total: T,
    /// k.
    pub strength: f64,
}

impl<T: Statistic> Conjugate<T> {
    /// k pseudo-observations with mean μ.
    pub fn new(mut mean: T, strength: f64) -> Self {
        mean.components_mut().iter_mut().for_each(|mean| *mean *= strength);
        Self { total: mean, strength }
    }

    /// After n observations whose statistics sum to n T̄, k becomes k + n and μ becomes (kμ + n T̄)/(k + n).
    #[inline]
    pub fn update(mut self, total: &T, count: f64) -> Self {
        self.total.components_mut().iter_mut().zip(total.components()).for_each(|(sum, more)| *sum += more);
        self.strength += count;
        self
    }

    /// μ.
    pub fn mean(&self) -> T {
        let mut mean = self.total.clone();
        mean.components_mut().iter_mut().for_each(|total| *total /= self.strength);
        mean
    }
}
