"""How near the default prior comes to knowing the true one, and how often its 95% intervals cover."""

from collections.abc import Callable, Iterator

import numpy as np
import polars as pl
from harness import Bench, Table
from numpy.typing import NDArray
from scipy import special, stats

Floats = NDArray[np.float64]

# Each true prior is a density for z, on a grid that is also what z is drawn from.
GRID = np.arange(-750, 751) / 25
SHAPES: dict[str, Floats] = {
    "normal": stats.norm.pdf(GRID, 1, 1),
    "sparse": 0.1 * stats.norm.pdf(GRID, 0, 3) / 25 + 0.9 * (GRID == 0),
    "heavy": stats.t.pdf(GRID, 3),
    "bimodal": stats.norm.pdf(GRID, -2, 0.5) + stats.norm.pdf(GRID, 2, 0.5),
    "skewed": stats.gamma.pdf(GRID, 2),
}
THETAS: dict[str, Floats] = {
    "normal": GRID,
    "binomial": special.expit(GRID / 2 - 1),
    "poisson": np.logaddexp(0, GRID / 2 + 1),
}
TABLES = {100: 60, 1000: 20, 100_000: 1}
"""How many tables of each length are drawn."""
SCORED = 2000
"""The rows of a table on which regret is measured."""


def observe(model: str, theta: Floats, random: np.random.Generator) -> tuple[Floats, Floats, Callable[[int], Floats]]:
    """Values, their sizes, and the log-likelihood over the grid of each of so many first rows."""
    grid = THETAS[model]
    if model == "normal":
        size = random.uniform(0.5, 1.5, theta.size)
        x = random.normal(theta, size)
        return x, size, lambda n: -0.5 * ((x[:n, None] - grid) / size[:n, None]) ** 2
    if model == "binomial":
        size = random.integers(10, 41, theta.size).astype(float)
        x = random.binomial(size.astype(int), theta).astype(float)
        return x, size, lambda n: x[:n, None] * special.logit(grid) + size[:n, None] * np.log1p(-grid)
    size = random.uniform(4, 16, theta.size)
    x = random.poisson(size * theta).astype(float)
    return x, size, lambda n: x[:n, None] * np.log(grid) - size[:n, None] * grid


def study(bench: Bench, model: str, shape: str, rows: int) -> str:
    random = np.random.default_rng([rows, list(SHAPES).index(shape)])
    grid, prior = THETAS[model], SHAPES[shape] / SHAPES[shape].sum()
    excess, risk, coverage = 0.0, 0.0, []
    for _ in range(TABLES[rows]):
        theta = random.choice(grid, rows, p=prior)
        x, size, log_likelihood = observe(model, theta, random)
        pl.DataFrame({"x": x, "size": size}).write_csv(bench.folder / "table.csv")
        bench.wald("estimate", f"x ~ {model}(size)", "table.csv", "-o", "ours.csv")()
        ours = pl.read_csv(bench.folder / "ours.csv", infer_schema=False).cast(pl.Float64)
        posterior = special.softmax(np.log(prior + 1e-300) + log_likelihood(SCORED), axis=1)
        best = posterior @ grid
        excess += np.sum((ours["estimate"].to_numpy()[:SCORED] - best) ** 2)
        risk += np.sum(posterior @ grid**2 - best**2)
        coverage.append(np.mean((ours["lower"].to_numpy() <= theta) & (theta <= ours["upper"].to_numpy())))
    return f"{excess / risk:.2%}, {np.mean(coverage):.1%}"


def run(bench: Bench) -> Iterator[Table]:
    rows = [[model, f"{n:,}", *(study(bench, model, shape, n) for shape in SHAPES)] for model in THETAS for n in TABLES]
    note = (
        "Regret is the squared-error risk above that of knowing the true prior. A shape is the distribution of z: "
        "normal(1, 1); 0 with probability 0.9 and otherwise normal(0, 3); Student's t with 3 degrees of freedom; "
        "normal(±2, 0.5); and gamma(2, 1). A normal mean is z, with standard errors from 0.5 to 1.5. A probability has "
        "the logit z/2 − 1, with 10 to 40 trials. A rate is ln(1 + exp(z/2 + 1)), with exposures from 4 to 16."
    )
    yield Table("The default prior: regret, and coverage of 95% intervals", ["Model", "Rows", *SHAPES], rows, note)
