"""Learning a prior from a million rows, from CSV to CSV."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from harness import Bench, Race, Table, race_table, verdict

ROWS = 10**6
CONJUGATE = ("--prior", "learn(conjugate)")
SLOPES = {"a": 0.3, "b": -0.2, "c": 0.1, "d": 0.05, "e": 0.0}


def simulate(model: str, rows: int) -> pl.DataFrame:
    random = np.random.default_rng(11)
    if model == "binomial":
        trials = np.ceil(random.lognormal(4, 1.5, rows)).astype(int)
        return pl.DataFrame({"x": random.binomial(trials, random.beta(8, 24, rows)), "size": trials})
    if model == "poisson":
        exposure = random.lognormal(1, 1, rows) + 1e-3
        return pl.DataFrame({"x": random.poisson(exposure * random.gamma(3, 0.5, rows)), "size": exposure})
    se, part = random.uniform(0.5, 1.5, rows), random.choice(3, rows, p=[0.6, 0.3, 0.1])
    theta = random.normal(np.take([0, 2, -3], part), np.take([0, 0.5, 1], part))
    return pl.DataFrame({"x": random.normal(theta, se), "size": se})


def write(bench: Bench, table: pl.DataFrame, name: str = "table.csv") -> None:
    table.with_row_index("id").write_csv(bench.folder / name, float_precision=6)


def conjugate(bench: Bench, model: str) -> Race:
    write(bench, simulate(model, ROWS))
    ours = bench.wald("estimate", f"x ~ {model}(size)", "table.csv", *CONJUGATE, "-o", "ours.csv")
    peer = bench.script("conjugate_table.py", model)
    race = bench.race(f"`learn(conjugate)`, {model}", ours, "polars and SciPy", peer, target=8)
    upper, expected = (pl.read_csv(bench.folder / name)["upper"].to_numpy() for name in ("ours.csv", "peer.csv"))
    np.testing.assert_allclose(upper, expected, rtol=1e-4)
    return race


def distinct_rows(bench: Bench) -> Race:
    """The default prior, which does more than the script, on rows that are nearly all distinct."""
    random = np.random.default_rng(13)
    trials = random.integers(500, 8000, ROWS)
    write(bench, pl.DataFrame({"x": random.binomial(trials, random.beta(8, 24, ROWS)), "size": trials}))
    ours = bench.wald("estimate", "x ~ binomial(size)", "table.csv", "-o", "ours.csv")
    peer = bench.script("conjugate_table.py", "binomial")
    return bench.race("The default, on 500 to 8,000 trials", ours, "polars and SciPy", peer, target=1.43)


def regression_table() -> pl.DataFrame:
    random = np.random.default_rng(12)
    design, exposure = random.normal(size=(ROWS, len(SLOPES))), random.lognormal(1, 1, ROWS) + 1e-3
    x = random.poisson(exposure * np.exp(design @ list(SLOPES.values())) * random.gamma(3, 0.5, ROWS))
    return pl.DataFrame({"x": x, "size": exposure, **dict(zip(SLOPES, design.T, strict=True))})


def regression(bench: Bench) -> Race:
    """Whole runs, files included. The race against statsmodels' fit itself is among those on arrays."""
    write(bench, regression_table())
    words = "estimate", "x ~ poisson(size)", "table.csv", *CONJUGATE, "--covariates", "+".join(SLOPES)
    ours, peer = bench.wald(*words, "-o", "ours.csv"), bench.script("regression_table.py", *SLOPES)
    return bench.race("Five covariates, Poisson", ours, "polars and statsmodels", peer, repeats=3)


def growth(bench: Bench) -> Table:
    for name, rows in [("table.csv", ROWS), ("long.csv", 10 * ROWS)]:
        write(bench, simulate("normal", rows), name)
    jobs = [bench.wald("estimate", "x ~ normal(size)", name, "-o", "ours.csv") for name in ("table.csv", "long.csv")]
    short, long = bench.medians(*jobs, repeats=3)
    ratio = long.seconds / short.seconds
    row = [short, long, f"{ratio:.1f}×", verdict("11×", ratio <= 11)]
    return Table("The default prior on normal rows", ["A million rows", "Ten million", "Ratio", "At most"], [row])


def run(bench: Bench) -> Iterator[Table]:
    races = [conjugate(bench, "binomial"), conjugate(bench, "poisson"), distinct_rows(bench), regression(bench)]
    yield race_table("Learning from a million rows", races, "From CSV to CSV, with each row's sd and interval.")
    yield growth(bench)
