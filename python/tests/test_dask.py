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
