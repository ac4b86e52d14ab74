"""Several metrics for each unit against mashr, and the minimax rule on a ball against a conic solver."""

import shutil
from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from harness import HERE, Bench, Cost, Failed, Race, Table, call, race_table, verdict
from numpy.typing import NDArray
from peers.several_conic import ball_risk
from scipy import special

Array = NDArray[np.float64]
Mixture = list[tuple[float, Array, Array]]

ROWS, LONG = 10_000, 1_000_000
METRICS = "abcde"
FORMULA = f"({', '.join(METRICS)}) ~ normal({', '.join('se_' + name for name in METRICS)})"
ORIGIN, UNIT, ONES = np.zeros(5), np.eye(5), np.ones((5, 5))
TRADE = np.outer([1, -1, 0.5, 0, 0.5], [1, -1, 0.5, 0, 0.5])
ARC = [np.array([3 * u, 4 * u * u, 2 * np.cos(4 * u), 2 * np.sin(3 * u), -2 * u]) for u in np.linspace(0, 1, 60)]
PRIORS: dict[str, Mixture] = {
    "Sparse": [(0.7, ORIGIN, 0 * UNIT), (0.2, ORIGIN, 2 * ONES + 0.2 * UNIT), (0.1, ORIGIN, 5 * TRADE + 0.2 * UNIT)],
    "Normal": [(1, np.arange(5.0), 0.6 * ONES + 0.3 * UNIT)],
    "Clusters": [(0.6, ORIGIN, 0.1 * UNIT), (0.3, 2 * TRADE[0], 0.2 * (ONES + UNIT)), (0.1, ORIGIN + 2, 0.3 * UNIT)],
    "Curve": [(1 / len(ARC), centre, 0.03 * UNIT) for centre in ARC],
}


def simulate(bench: Bench, prior: Mixture, rows: int) -> tuple[Array, Array, Array]:
    """Write table.csv, and return its true values, its observed values and their standard errors."""
    random = np.random.default_rng(19)
    counts = random.multinomial(rows, [part[0] for part in prior])
    draws = [random.multivariate_normal(*part[1:], count) for part, count in zip(prior, counts, strict=True)]
    theta = random.permutation(np.vstack(draws))
    se = random.lognormal(0, 0.3, (rows, 1)) * random.lognormal(0, 0.25, (rows, 5))
    x = random.normal(theta, se)
    names = [*METRICS, *("se_" + name for name in METRICS)]
    pl.DataFrame(np.hstack([x, se]), schema=names).write_csv(bench.folder / "table.csv", float_precision=6)
    return theta, x, se


def oracle(prior: Mixture, x: Array, se: Array) -> Array:
    """The posterior means under the true prior."""
    logs, means = [], []
    for weight, mean, covariance in prior:
        total = covariance + se[:, :, None] ** 2 * UNIT
        pull = np.linalg.solve(total, (x - mean)[..., None])[..., 0]
        logs.append(np.log(weight) - 0.5 * (np.linalg.slogdet(total)[1] + np.sum((x - mean) * pull, axis=1)))
        means.append(mean + pull @ covariance)
    return np.asarray(np.sum(special.softmax(logs, axis=0)[..., None] * means, axis=0))


def mashr(bench: Bench) -> Cost | None:
    """One run on table.csv, if R and mashr are there."""
    program = shutil.which("Rscript")
    try:
        return bench.process(program, HERE / "peers" / "several_mashr.R", "table.csv")() if program else None
    except Failed:
        return None


def metrics(bench: Bench) -> Iterator[Table]:
    ours = bench.wald("estimate", FORMULA, "table.csv", "--corr", 0, "-o", "out.csv")
    rows: list[list[object]] = []
    races, note = [], "mashr was not raced, since no `Rscript` on the PATH ran it; conda-forge has it as `r-mashr`."
    for name, prior in PRIORS.items():
        theta, x, se = simulate(bench, prior, ROWS)
        [cost], best = bench.medians(ours, repeats=3), oracle(prior, x, se)
        least, result = np.sum((best - theta) ** 2), pl.read_csv(bench.folder / "out.csv")
        estimate, lower, upper = (
            result[[f"{c}_{m}" for m in METRICS]].to_numpy() for c in ("estimate", "lower", "upper")
        )
        ratio, covered = 1 + np.sum((estimate - best) ** 2) / least, np.mean((lower <= theta) & (theta <= upper))
        rows.append([name, cost, f"{ratio:.3f}", verdict("at most 1.025", ratio <= 1.025), f"{covered:.1%}"])
        # Sparse effects about 0 are what mashr is made for.
        if name == "Sparse" and (peer := mashr(bench)):
            races.append(Race(f"{ROWS:,} × 5, sparse", cost, "R's mashr, run once", peer, 10))
            excess = np.sum((pl.read_csv(bench.folder / "mashr.csv").to_numpy() - best) ** 2) / least
            note = f"mashr's squared error is {1 + excess:.3f} of the oracle's."
    yield race_table("Several metrics", races, note)
    header = ["True values", "wald", "Squared error over the oracle's", "Target", "Coverage of 95% intervals"]
    yield Table(f"Five metrics on {ROWS:,} rows", header, rows)

    rows = []
    for count in (LONG // 4, LONG):
        simulate(bench, PRIORS["Clusters"], count)
        cost = ours()
        rows.append([f"{count:,}", cost, verdict("under 60 s", cost.seconds < 60)])
    yield Table("Five metrics on long tables", ["Rows", "wald", "Target"], rows)


def balls(bench: Bench) -> Table:
    races, shortfalls = [], []
    for dimension, radius in [(2, 3), (10, 5), (50, 10)]:
        words = ("minimax", "normal(1)", "--dim", dimension, "--range", f"0..{radius}")
        shortfalls.append(abs(1 - ball_risk(dimension, radius) / bench.json(*words)["risk"]["upper"]))
        task, peer = f"{dimension} means, radius {radius}", call(partial(ball_risk, dimension, radius))
        races.append(bench.race(task, bench.wald(*words, "--json"), "cvxpy with Clarabel", peer, target=20))
    note = f"wald's whole process reaches 1e-9. The peer's solve, on 101 radii, is off by up to {max(shortfalls):.0e}."
    return race_table("Minimax on a ball", races, note)


def run(bench: Bench) -> Iterator[Table]:
    yield from metrics(bench)
    yield balls(bench)
