//! Posteriors in two dimensions, against the closed forms of the normal with unknown variance.

use crate::support::assert_close;
use std::sync::Arc;
use wald::joint::Surface;
use wald::{Conjugate, Family, Interval, Law, MeanAndVariance, NormalInvGamma, Result, Scatter, Tails};

const RANGES: [Interval; 2] = [Interval::LINE, Interval::POSITIVE];

fn surface(seen: &[f64], prior: Conjugate<[f64; 2]>) -> Result<Surface> {
    let posterior = seen.iter().fold(prior, |belief, &x| MeanAndVariance.observe(belief, x));
    Surface::conjugate(Arc::new(MeanAndVariance), posterior, RANGES)
}

#[test]
fn marginals_are_students_and_the_inverse_gamma() {
    let wide: Vec<f64> = (0..400).map(|i| 5000.0 + 30.0 * f64::from(i).sin()).collect();
    for (seen, centre, strength) in
        [(&[1.0, 4.0, 2.0, 6.0, 2.5][..], 0.5, 2.0), (&[0.001, 0.003, 0.0025], 0.0, 0.0), (&wide, 0.0, 0.0)]
    {
        // k pseudo-observations with a mean m and a variance of 3, on the carrier 1/variance.
        let found = surface(seen, Conjugate::new([centre, centre * centre + 3.0], strength)).unwrap();
        let mut sample = Scatter::default();
        seen.iter().for_each(|&x| sample.add(x, 1.0));
        let prior = NormalInvGamma { mean: centre, k: strength, shape: 0.5 * (strength - 1.0), scale: 1.5 * strength };
        let exact = prior.update(sample);
        let laws = [exact.average_of(f64::INFINITY), Law::InvGamma { shape: exact.shape, scale: exact.scale }];
        for (parameter, law) in laws.into_iter().enumerate() {
            let (got, want) = (found.marginal(parameter), wald::Distribution::from(law));
            for below in [1e-4, 0.025, 0.5, 0.975] {
                assert_close(got.quantile(Tails::below(below)), want.quantile(Tails::below(below)), 1e-7);
            }
            if exact.shape <= 2.0 && parameter == 1 {
                assert!(!got.moments().1.is_finite());
            } else if exact.shape > 2.0 {
                assert_close(got.moments().0, want.moments().0, 1e-7);
                assert_close(got.moments().1, want.moments().1, 1e-7);
            }
        }
        let (mean, variance) = (exact.mean * 1.0001, exact.scale / exact.shape);
        let given = Law::Normal { mean: exact.mean, sd: (variance / exact.k).sqrt() };
        assert_close(found.log_density([mean, variance]).exp(), laws[1].density(variance) * given.density(mean), 1e-7);
        assert_eq!(found.log_density([mean, -1.0]), f64::NEG_INFINITY);
    }
}

#[test]
fn an_improper_posterior_is_refused() {
    for seen in [&[][..], &[2.0], &[2.0, 2.0]] {
        let refusal = surface(seen, Conjugate::new([0.0; 2], 0.0)).err().map(|error| error.message);
        assert!(refusal.as_ref().is_some_and(|message| message.contains("improper")), "{seen:?}: {refusal:?}");
    }
}

#[test]
fn bounded_and_dependent_parameters_have_their_known_marginals() {
    // p is beta(3, 1.5), and given p, the other is normal(5p, 1).
    let at = |(p, y): (&f64, &f64)| 2.0 * p.ln() + 0.5 * (1.0 - p).ln() - 0.5 * (y - 5.0 * p).powi(2);
    let density = Arc::new(move |p: &[f64], y: &[f64]| p.iter().zip(y).map(at).collect());
    let found = Surface::new(density, [Interval::UNIT, Interval::LINE]).unwrap();
    let (mean, sd) = Law::Beta { alpha: 3.0, beta: 1.5 }.moments();
    assert_close(found.marginal(0).moments().1, sd, 1e-7);
    assert_close(found.marginal(1).moments().0, 5.0 * mean, 1e-7);
    assert_close(found.marginal(1).moments().1, (5.0 * sd).hypot(1.0), 1e-7);
}
