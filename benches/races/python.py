"""The Python package, on arrays in memory."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from statistics import median
from types import ModuleType

import numpy as np
import statsmodels.api as sm
from harness import Bench, Cost, Job, Race, Table, call, race_table, verdict
from peers import arrays
from scipy import stats

from races.learning import SLOPES, regression_table

ROWS = 10**6
CALLS = 500
MOST_IMPORT_SECONDS = 0.05
IMPORT = "import numpy, time; t = time.perf_counter(); from wald import estimate; print(time.perf_counter() - t)"


def rested(function: Callable[[], object]) -> Job:
    """The call after a pause, since NumPy's BLAS threads keep a core busy for a while after their last work."""

    def job() -> Cost:
        time.sleep(0.2)
        return call(function)()

    return job


def per_call(function: Callable[[], object]) -> Job:
    many = call(lambda: [function() for _ in range(CALLS)])
    return lambda: Cost(many().seconds / CALLS)


def regression(bench: Bench, wald: ModuleType) -> Race:
    table = {column.name: column.to_numpy() for column in regression_table()}
    design = sm.add_constant(np.column_stack([table[name] for name in SLOPES]))

    def ours() -> list[float]:
        fit = wald.estimate("x ~ poisson(size)", table, prior="learn(conjugate)", covariates="+".join(SLOPES))
        fit.save(bench.folder / "prior.json")
        terms = json.loads((bench.folder / "prior.json").read_text())["prior"]["covariates"]["terms"]
        return [term["coefficients"][0] for term in terms]

    def peer() -> np.ndarray:
        return sm.NegativeBinomial(table["x"], design, exposure=table["size"]).fit(disp=0).params[1:-1]

    np.testing.assert_allclose(ours(), peer(), atol=1e-4)
    task = "A million Poisson rows with five covariates: the fit, and intervals"
    return bench.race(task, rested(ours), "statsmodels' negative binomial fit", rested(peer), 10, repeats=3)


def run(bench: Bench) -> Iterator[Table]:
    wald, random = bench.package(), np.random.default_rng(1)

    def race(model: str, x: np.ndarray, size: np.ndarray, peer: Callable[..., list[np.ndarray]]) -> Race:
        def ours() -> list[np.ndarray]:
            fit = wald.estimate(f"x ~ {model}(size)", {"x": x, "size": size}, prior="learn(conjugate)")
            return [fit.estimate, fit.posterior_sd, fit.lower, fit.upper]

        np.testing.assert_allclose(ours(), peer(x, size), rtol=1e-4)
        task = f"A million {model} rows: a learnt conjugate prior, and intervals"
        return bench.race(task, rested(ours), "NumPy and SciPy", rested(lambda: peer(x, size)), 5, 2 * bench.repeats)

    def one() -> tuple[float, float]:
        fit = wald.estimate("7 ~ binomial(20)", prior="beta(2, 3)")
        return fit.lower[0], fit.upper[0]

    def scipys() -> tuple[float, float]:
        return stats.beta(9, 16).interval(0.95)

    trials, exposure = 1 + random.lognormal(4, 1.5, ROWS).astype(int), 1e-4 + random.lognormal(1, 1, ROWS)
    np.testing.assert_allclose(one(), scipys())
    races = [
        race("binomial", random.binomial(trials, random.beta(8, 24, ROWS)), trials, arrays.beta_binomial),
        race("poisson", random.poisson(exposure * random.gamma(3, 0.5, ROWS)), exposure, arrays.gamma_poisson),
        regression(bench, wald),
        bench.race("One conjugate observation", per_call(one), "`stats.beta(a, b).interval`", per_call(scipys), 10),
    ]
    command = [sys.executable, "-c", IMPORT]
    seconds = median(float(subprocess.check_output(command, cwd=bench.folder)) for _ in range(bench.repeats))
    target = verdict(f"under {Cost(MOST_IMPORT_SECONDS)}", seconds < MOST_IMPORT_SECONDS)
    yield race_table(
        "Python", races, f"Importing the whole package adds {Cost(seconds)} to NumPy's import. Target: {target}."
    )
