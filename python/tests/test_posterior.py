import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import wald


@pytest.mark.parametrize("prior", ["beta(2, 3)", "density(theta * (1 - theta)^2)"])
def test_it_agrees_with_scipy_by_the_same_names(prior):
    ours, theirs = wald.estimate("7 ~ binomial(20)", prior=prior).posterior(), stats.beta(9, 16)
    for name in ("mean", "std", "var", "median"):
        assert_allclose(getattr(ours, name)(), getattr(theirs, name)())
    points = [[-np.inf, -1, 0, 0.2], [0.6, 1, np.inf, np.nan]]
    for name in ("pdf", "cdf", "sf", "ppf"):
        assert_allclose(getattr(ours, name)(points), getattr(theirs, name)(points))
    assert isinstance(ours.cdf(0.3), float)
    assert_allclose(ours.interval(0.9), theirs.interval(0.9))


def test_samples_are_seeded_and_follow_the_law():
    posterior = wald.estimate("7 ~ binomial(20)", prior="beta(2, 3)").posterior()
    assert_array_equal(posterior.sample(5, seed=1), posterior.sample(5, seed=1))
    assert stats.kstest(posterior.sample(5000, seed=2), stats.beta(9, 16).cdf).pvalue > 0.01


def test_updates_add_up_and_pickle(batting):
    posterior = wald.estimate("hits ~ binomial(at_bats)", batting, prior="beta(2, 3)").posterior(-1)
    updated = posterior.update("3 ~ binomial(5)").update([1, np.nan, 2], "binomial(10)")
    assert_allclose([posterior.mean(), pickle.loads(pickle.dumps(updated)).mean()], [9 / 50, 15 / 75])
    assert "beta(15, 60)" in repr(updated)
    with pytest.raises(ValueError, match="binomial"):
        posterior.update("3 ~ poisson")


def test_a_unit_is_found_by_its_name_and_never_guessed(batting):
    for data, options in [(batting, {}), (batting.reset_index(), {}), (batting.reset_index(), {"label": "player"})]:
        fit = wald.estimate("hits ~ binomial(at_bats)", data, prior="beta(2, 3)", **options)
        assert fit.posterior(batting.index[4]).mean() == pytest.approx(fit.estimate[4])
    with pytest.raises(ValueError, match="18 units"):
        fit.posterior()
    with pytest.raises(KeyError, match="nobody"):
        fit.posterior("nobody")


def test_joint_draws_give_the_chance_of_being_best():
    fit = wald.choose("x ~ binomial(n)", {"x": [53, 43, 54], "n": [3000] * 3})
    draws = fit.sample(40_000, seed=1)
    assert_array_equal(draws, fit.sample(40_000, seed=1))
    assert_allclose(np.bincount(draws.argmax(axis=1)) / 40_000, fit.p_best, atol=0.01)
    assert abs(np.corrcoef(draws.T)[0, 1]) < 0.02


def test_a_prior_has_the_same_methods():
    prior, exact = wald.Prior("beta(2, 3)"), stats.beta(2, 3)
    assert_allclose([prior.mean(), prior.sd(), prior.ppf(0.1)], [exact.mean(), exact.std(), exact.ppf(0.1)])
    normal = wald.Prior("normal(1, 2)")
    assert (normal.mean, normal.sd, normal.mean(), normal.var()) == (1, 2, 1, 4)
    with pytest.raises(ValueError, match="improper"):
        wald.Prior("flat").median()
