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
