"""Choosing between arms, and ranking them: one test from Python, and a million arms from CSV to CSV."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from bayesian_testing.experiments import BinaryDataTest
from harness import Bench, Table, call, race_table, verdict
from scipy.special import expit

ROWS = 10**6
ARMS = 4
MOST_MEBIBYTES = 500
FORMULA = "x ~ binomial(size)"
# The command and its options, and the most that it may take in units of the script.
JOBS = [("estimate --group test", 3), ("choose --group test", 5), ("estimate --rank", 2)]


def archive(rows: int) -> pl.DataFrame:
    """Tests of four arms, large enough that nine rows in ten are distinct."""
    random, tests = np.random.default_rng(17), rows // ARMS
    test = np.repeat(np.arange(tests), ARMS)
    spread = np.where(random.random(tests) < 0.3, 0.35, 0.1)
    theta = expit(random.normal(-3.5, 0.7, tests)[test] + spread[test] * random.standard_normal(rows))
    size = 1 + (random.lognormal(9, 1, tests)[test] * random.uniform(0.9, 1.1, rows)).astype(int)
    return pl.DataFrame({"test": test, "x": random.binomial(size, theta), "size": size})


def many_arms(bench: Bench) -> Table:
    archive(ROWS).write_csv(bench.folder / "table.csv")
    commands = [words.split() for words, _ in JOBS]
    ours = [bench.wald(command, FORMULA, "table.csv", *options, "-o", "ours.csv") for command, *options in commands]
    script, *costs = bench.medians(bench.script("conjugate_table.py", "binomial"), *ours, repeats=1)
    rows = []
    for (words, most), cost in zip(JOBS, costs, strict=True):
        ratio = cost.seconds / script.seconds
        met = ratio <= most and (cost.mebibytes or 0) < MOST_MEBIBYTES
        rows.append([f"`{words}`", cost, f"{ratio:.2f}", verdict(f"{most}, {MOST_MEBIBYTES} MiB", met)])
    note = f"The unit is a polars and SciPy script that fits one beta prior and gives intervals: {script}."
    return Table("A million arms, from CSV to CSV", ["Task", "wald", "In units of the script", "At most"], rows, note)


def one_test(bench: Bench) -> Table:
    wald = bench.package()
    size = np.full(20, 3000)
    x = np.random.default_rng(18).binomial(size, 0.02)

    def ours() -> object:
        return wald.choose(FORMULA, {"x": x, "size": size})

    def peer() -> list[float]:
        test = BinaryDataTest()
        for arm, (trials, hits) in enumerate(zip(size, x, strict=True)):
            test.add_variant_data_agg(str(arm), totals=int(trials), positives=int(hits))
        return [arm["prob_being_best"] for arm in test.evaluate(seed=1)]

    error = np.abs(np.asarray(wald.choose(FORMULA, {"x": x, "size": size}).p_best) - peer()).max()
    assert error < 0.02, error
    race = bench.race("20 arms", call(ours), "bayesian-testing", call(peer), target=30, repeats=31)
    return race_table("One test, from Python", [race], f"The peer simulates, and its `p_best` errs by {error:.0e}.")


def run(bench: Bench) -> Iterator[Table]:
    yield one_test(bench)
    yield many_arms(bench)
