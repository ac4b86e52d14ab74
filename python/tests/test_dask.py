"""On two worker processes, a table in parts gives the answer of the whole."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client
from numpy.testing import assert_allclose

import wald

TOLERANCE = 0.02
"""As a share of the posterior sd."""


@pytest.fixture(scope="module", autouse=True)
def cluster():
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        yield


@pytest.fixture(scope="module")
def table():
    random, rows = np.random.default_rng(1), 40_000
    size = 1 + random.lognormal(3, 1, rows).astype(int)
    theta = np.where(random.random(rows) < 0.8, random.beta(8, 24, rows), random.beta(20, 10, rows))
    se = random.uniform(0.05, 0.3, rows)
    columns = {"hits": random.binomial(size, theta), "size": size, "y": random.normal(theta, se), "se": se}
    # Sorted, no partition resembles the whole.
    return pd.DataFrame(columns).sort_values("y", ignore_index=True)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("hits ~ binomial(size)", {}),
        ("hits ~ poisson(size)", {"rule": "bayes(learn(conjugate))", "above": 0.3}),
        ("y ~ normal(se)", {"prior": "learn(npmle)"}),
        ("y ~ normal(se)", {"prior": "normal(0, 1)", "loss": "absolute"}),
        ("y ~ normal(se)", {"prior": "learn(conjugate)", "covariates": "size"}),
    ],
)
def test_it_agrees_with_one_machine(table, formula, options):
    whole = wald.estimate(formula, table, **options)
    spread = wald.estimate(formula, dd.from_pandas(table, npartitions=10), **options)
    assert isinstance(spread.table, dd.DataFrame)
    computed = spread.table.compute()
    assert list(computed) == list(whole.table) and computed.index.equals(table.index)
    assert np.max(np.abs(computed["estimate"] - whole.estimate) / whole.posterior_sd) < TOLERANCE
    assert spread.prior.family == whole.prior.family


def test_a_small_table_loses_nothing_and_may_have_empty_partitions(counties):
    frame = dd.from_pandas(counties, npartitions=4)
    spread = wald.estimate("deaths ~ poisson(pop/1e5)", frame[frame["county"] > "C060"])
    whole = wald.estimate("deaths ~ poisson(pop/1e5)", counties[60:])
    assert_allclose(spread.upper, whole.upper, rtol=1e-6)
    assert_allclose(spread.posterior(3).mean(), whole.estimate[3], rtol=1e-6)
    assert "4 partitions" in repr(spread)


def test_each_unit_keeps_its_own_estimate_after_a_shuffle(table, tmp_path):
    frame = dd.from_pandas(table.assign(unit=table.index), npartitions=10).shuffle(on="size")
    fit = wald.estimate("hits ~ binomial(size)", frame, prior="beta(2, 3)", output=tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv")
    assert_allclose(written["estimate"], (written["hits"] + 2) / (written["size"] + 5))
    assert np.all((fit.lower < fit.estimate) & (fit.estimate < fit.upper))
    assert fit.posterior(7).mean() == pytest.approx(fit.estimate[7])


def test_the_hedge_and_the_null_are_carried_to_each_partition():
    random = np.random.default_rng(2)
    se = np.exp(random.uniform(np.log(1e-3), np.log(1e3), 30_000))
    table = pd.DataFrame({"y": random.normal(random.normal(0, 1, 30_000) + np.tanh(np.log(se)), se), "se": se})
    whole = wald.estimate("y ~ normal(se)", table, null=0)
    spread = wald.estimate("y ~ normal(se)", dd.from_pandas(table, npartitions=7), null=0).table.compute()
    assert whole.prior.trend and np.quantile(abs(spread["estimate"] - whole.estimate) / whole.posterior_sd, 0.99) < 0.1


def test_choosing_needs_each_test_in_one_partition():
    random, test = np.random.default_rng(3), np.repeat(np.arange(60), 3)
    arms = pd.DataFrame({"test": test, "n": 2000, "x": random.binomial(2000, random.beta(5, 95, 60)[test])})
    whole = wald.choose("x ~ binomial(n)", arms, group="test")
    spread = wald.choose("x ~ binomial(n)", dd.from_pandas(arms, chunksize=45), group="test").table.compute()
    assert_allclose(spread["p_best"], whole.p_best, atol=1e-9)
    with pytest.raises(ValueError, match="more than one partition"):
        wald.choose("x ~ binomial(n)", dd.from_pandas(arms, chunksize=44), group="test")
    with pytest.raises(ValueError, match="compute"):
        wald.estimate("x ~ binomial(n)", dd.from_pandas(arms, chunksize=45), rank=True)
