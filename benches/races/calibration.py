"""Whether the default prior's claims hold on tables of many kinds, whose true values are known."""

import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from harness import HERE, Bench, Table
from numpy.typing import NDArray
from scipy import special, stats

Floats = NDArray[np.float64]
Random = np.random.Generator

MODELS = ["normal", "binomial", "poisson", "negbinomial", "gamma", "variance"]
GRID = np.arange(-300, 301) / 25
"""The values of z. Each model's θ is a rising function of it."""
ROWS = 1000
TABLES = 4
RATE = 0.05


def theta_of(model: str, z: Floats) -> Floats:
    if model == "normal":
        return z
    return special.expit(z / 2 - 1) if model in ("binomial", "negbinomial") else np.exp(z / 2)


def law_of(model: str, theta: Floats, precision: Floats) -> tuple[stats.rv_continuous, Floats]:
    """The law of x, and the model's argument. A precision of 1 gives z a standard error of about 1."""
    if model == "normal":
        return stats.norm(theta, precision**-0.5), precision**-0.5
    size = np.ceil(precision * {"binomial": 20, "negbinomial": 6, "variance": 8}.get(model, 4))
    laws = {
        "binomial": lambda: stats.binom(size.astype(int), theta),
        "poisson": lambda: stats.poisson(size * theta),
        "negbinomial": lambda: stats.nbinom(size, theta),
        "gamma": lambda: stats.gamma(size, scale=1 / theta),
        "variance": lambda: stats.gamma(size / 2, scale=2 * theta / size),
    }
    return laws[model](), size


def log_likelihoods(model: str, x: Floats, size: Floats) -> Floats:
    """Each row's log-likelihood over the grid, up to a term of its own."""
    theta, x, size = theta_of(model, GRID), x[:, None], size[:, None]
    terms = {
        "normal": lambda: -0.5 * ((x - theta) / size) ** 2,
        "binomial": lambda: x * np.log(theta) + (size - x) * np.log1p(-theta),
        "poisson": lambda: x * np.log(theta) - size * theta,
        "negbinomial": lambda: size * np.log(theta) + x * np.log1p(-theta),
        "gamma": lambda: size * np.log(theta) - x * theta,
        "variance": lambda: -0.5 * size * (np.log(theta) + x / theta),
    }
    return np.asarray(terms[model]())


def bell(mean: Floats | float, sd: Floats | float) -> Floats:
    return np.asarray(special.softmax(-0.5 * ((GRID - mean) / sd) ** 2, axis=-1))


@dataclass(frozen=True)
class Kind:
    """A kind of table: the probabilities of z for a row whose log precision is t, and how far t reaches from 0."""

    prior: Callable[[Floats], Floats]
    reach: float = 1.5


KINDS = {
    "Normal": Kind(lambda t: bell(0, 1)),
    "Heavy tails": Kind(lambda t: stats.t.pdf(GRID, 3)),
    "1% outliers": Kind(lambda t: 0.99 * bell(0, 0.5) + 0.01 * bell(5, 1)),
    "Narrow, with a slab": Kind(lambda t: 0.85 * bell(0, 0.25) + 0.15 * bell(0, 2.5)),
    "Mean shifts with precision": Kind(lambda t: bell(0.8 * t, 0.7)),
    "Spread shifts with precision": Kind(lambda t: bell(0, np.exp(-t / 2))),
    "Sizes over three decades": Kind(lambda t: bell(0, 1), reach=3.5),
}
EFFECTS = {
    "90% null": 0.9 * (GRID == 0) + 0.1 * bell(0, 3),
    "50% null, the rest above": 0.5 * (GRID == 0) + bell(0, 2) * (GRID > 0),
    "No null": bell(0.5, 1.5) * (GRID != 0),
}


@dataclass(frozen=True)
class Simulated:
    z: Floats
    precision: Floats
    prior: Floats
    x: Floats
    size: Floats


def simulate(bench: Bench, model: str, kind: Kind, random: Random) -> Simulated:
    """Draw a table, and write it to table.csv."""
    t = random.uniform(-kind.reach, kind.reach, ROWS)
    prior = np.broadcast_to(kind.prior(t[:, None]), (ROWS, GRID.size))
    below = prior.cumsum(axis=1)
    z = GRID[np.argmax(below >= random.random((ROWS, 1)) * below[:, -1:], axis=1)]
    law, size = law_of(model, theta_of(model, z), np.exp(t))
    x = law.rvs(random_state=random).astype(float)
    pl.DataFrame({"x": x, "size": size}).write_csv(bench.folder / "table.csv")
    return Simulated(z, np.exp(t), prior, x, size)


def estimate(bench: Bench, model: str, *options: object) -> pl.DataFrame:
    """Every row's results."""
    result = bench.json("estimate", f"x ~ {model}(size)", "table.csv", *options)
    return pl.DataFrame(result["rows"], infer_schema_length=None)


def coverage(bench: Bench, model: str, name: str) -> list[object]:
    random = np.random.default_rng([MODELS.index(model), list(KINDS).index(name)])
    errors, thirds, extremes = [], [], []
    for _ in range(TABLES):
        table = simulate(bench, model, KINDS[name], random)
        ours, theta = estimate(bench, model), theta_of(model, table.z)
        posterior = special.softmax(np.log(table.prior + 1e-300) + log_likelihoods(model, table.x, table.size), axis=1)
        answers = ours["estimate"].to_numpy(), posterior @ theta_of(model, GRID)
        errors.append([np.sum((answer - theta) ** 2) for answer in answers])
        covered = (ours["lower"].to_numpy() <= theta) & (theta <= ours["upper"].to_numpy())
        thirds.append([third.mean() for third in np.array_split(covered[np.argsort(table.precision)], 3)])
        order = np.argsort(answers[0])
        extremes.append(covered[np.r_[order[: ROWS // 50], order[-ROWS // 50 :]]].mean())
    error, best = np.sum(errors, axis=0)
    shares = [*np.mean(thirds, axis=0), np.mean(extremes)]
    return [name, model, f"{error / best:.2f}", *(f"{share:.0%}" for share in shares)]


def tally(named: NDArray[np.bool_], real: NDArray[np.bool_]) -> list[float]:
    """The share of false discoveries, and the number of true ones."""
    return [np.sum(named & ~real) / max(named.sum(), 1), np.sum(named & real)]


def has_ashr() -> bool:
    probe = ["Rscript", "-e", "stopifnot(nzchar(system.file(package = 'ashr')))"]
    return (
        shutil.which("Rscript") is not None and subprocess.run(probe, capture_output=True, check=False).returncode == 0
    )


def named_by_ashr(bench: Bench, tables: list[Simulated]) -> list[NDArray[np.bool_]]:
    """The rows of each normal table that ashr's probabilities name as above 0."""
    frames = [pl.DataFrame({"table": i, "x": table.x, "se": table.size}) for i, table in enumerate(tables)]
    pl.concat(frames).write_csv(bench.folder / "tables.csv")
    bench.process(shutil.which("Rscript"), HERE / "peers" / "calibration_ashr.R", RATE)()
    return np.split(pl.read_csv(bench.folder / "peer.csv")["named"].to_numpy(), len(tables))


def discoveries(bench: Bench, model: str, name: str, with_ashr: bool) -> list[object]:
    random = np.random.default_rng([MODELS.index(model), list(EFFECTS).index(name), 1])
    null = float(theta_of(model, np.zeros(1))[0])
    tables, ours, rivals = [], [], []
    for _ in range(2 * TABLES):
        table = simulate(bench, model, Kind(lambda t: EFFECTS[name]), random)
        named = estimate(bench, model, f"--above={null!r}", "--fdr", RATE)["selected"].to_numpy()
        law = law_of(model, np.full(ROWS, null), table.precision)[0]
        # A rate or a chance of success that is higher makes the wait shorter.
        p = law.cdf(table.x) if model in ("gamma", "negbinomial") else law.sf(np.nextafter(table.x, -np.inf))
        tables.append(table)
        ours.append(tally(named, table.z > 0))
        rivals.append(tally(stats.false_discovery_control(p) <= RATE, table.z > 0))
    sides = [ours, rivals]
    if with_ashr and model == "normal":
        sides.append(
            [tally(named, table.z > 0) for named, table in zip(named_by_ashr(bench, tables), tables, strict=True)]
        )
    cells = ["{:.1%}, {:.0f}".format(*np.mean(side, axis=0)) for side in sides]
    return [name, model, *cells, *[""] * (3 - len(cells))]


def run(bench: Bench) -> Iterator[Table]:
    header = ["Table", "Model", "Error over the oracle's", "Least precise third", "Middle", "Most precise", "Extremes"]
    note = (
        f"{TABLES} tables of {ROWS:,} rows for each line. The oracle knows each row's true prior. The extremes are the "
        "2% of rows with the highest estimates and the 2% with the lowest."
    )
    rows = [coverage(bench, model, name) for name in KINDS for model in MODELS]
    yield Table("The default prior: squared error, and coverage of 95% intervals", header, rows, note)

    with_ashr = has_ashr()
    rows = [discoveries(bench, model, name, with_ashr) for name in EFFECTS for model in MODELS]
    note = f"Each cell has the share of false discoveries and the number of true ones, as means of {2 * TABLES} tables."
    header = ["Effects", "Model", "wald", "Benjamini–Hochberg", "ashr"]
    yield Table(f"Units named as above a null value, at a false discovery rate of {RATE:.0%}", header, rows, note)
