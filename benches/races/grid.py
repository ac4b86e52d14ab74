"""`estimate` over model × kind of prior × loss × size, with each cell set beside its neighbours."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from statistics import median

import numpy as np
import polars as pl
from harness import Bench, Cost, Table

MILLION = 10**6
SIZES = (1, 1000, MILLION)
# Each model's conjugate prior, a second one to mix with it, and a typed density. Theta is near 0.3 in all.
MODELS = {
    "normal": ("normal(0.3,0.1)", "normal(0.4,0.3)", "1/(0.01+(theta-0.3)^2)"),
    "binomial": ("beta(6,14)", "beta(3,3)", "exp(-((theta-0.3)/0.15)^2)*theta^2"),
    "poisson": ("gamma(9,30)", "gamma(3,6)", "exp(-4*log(theta/0.3)^2)"),
    "gamma": ("gamma(9,30)", "gamma(3,6)", "exp(-4*log(theta/0.3)^2)"),
    "negbinomial": ("beta(6,14)", "beta(3,3)", "exp(-((theta-0.3)/0.15)^2)*theta^2"),
    "variance": ("invgamma(9,2.4)", "invgamma(5,2)", "exp(-4*log(theta/0.3)^2)"),
}
PRIORS = ("conjugate", "mixture", "spike and slab", "point masses", "truncated", "typed density")
NAMED_LOSSES = ("squared", "absolute", "quantile(0.9)", "weighted(1+theta^2)", "linex(2)", "within(0.02)", "kl")
LOSSES = (*NAMED_LOSSES, "(d-theta)^4")


def prior_options(model: str, kind: str) -> list[str]:
    law, other, density = MODELS[model]
    prior = {
        "mixture": f"0.8*{law} + 0.2*{other}",
        "spike and slab": f"0.3*point(0.3) + 0.7*{other}",
        "point masses": "0.1*point(0.1) + 0.2*point(0.2) + 0.4*point(0.3) + 0.2*point(0.45) + 0.1*point(0.6)",
        "typed density": f"density({density})",
    }.get(kind, law)
    return ["--prior", prior, *(["--range", "0.15..0.5"] if kind == "truncated" else [])]


def simulate(model: str, rows: int, seed: int) -> pl.DataFrame:
    """Rows of widely varying size, with theta drawn from beta(6, 14)."""
    random = np.random.default_rng(seed)
    theta, size = random.beta(6, 14, rows), np.ceil(random.lognormal(3.5, 1, rows)) + 2
    if model == "normal":
        size = random.lognormal(-2.3, 0.5, rows)
    elif model == "poisson":
        size = size * random.uniform(0.5, 1, rows)
    x = {
        "normal": lambda: random.normal(theta, size),
        "binomial": lambda: random.binomial(size.astype(int), theta),
        "poisson": lambda: random.poisson(size * theta),
        "gamma": lambda: random.gamma(size, 1 / theta),
        "negbinomial": lambda: random.negative_binomial(size, theta),
        "variance": lambda: theta * random.chisquare(size) / size,
    }[model]()
    return pl.DataFrame({"x": x, "size": size})


@dataclass(frozen=True)
class Cell:
    model: str
    prior: str
    loss: str
    rows: int

    def is_beside(self, other: "Cell") -> bool:
        """Whether the two differ in just one of model, prior and loss."""
        differences = (self.model != other.model) + (self.prior != other.prior) + (self.loss != other.loss)
        return self.rows == other.rows and differences == 1

    def seconds(self, bench: Bench) -> float:
        call = [f"x ~ {self.model}(size)", f"{self.model}{self.rows}.csv", *prior_options(self.model, self.prior)]
        return bench.wald("estimate", *call, "--loss", self.loss, "-o", "ours.csv")().seconds


def cells() -> Iterator[Cell]:
    """Every cell at the small sizes. At a million rows, all under squared error, and each other pair of prior and
    loss once, with the models taking turns."""
    for (m, model), (p, prior), (k, loss), rows in product(*map(enumerate, (MODELS, PRIORS, LOSSES)), SIZES):
        if rows < MILLION or loss == "squared" or (p + k) % len(MODELS) == m:
            yield Cell(model, prior, loss, rows)


def run(bench: Bench) -> Iterator[Table]:
    for seed, (model, rows) in enumerate(product(MODELS, SIZES)):
        simulate(model, rows, seed).write_csv(bench.folder / f"{model}{rows}.csv", float_precision=6)
    times = {cell: cell.seconds(bench) for cell in cells()}

    def spread(prior: str, rows: int) -> str:
        own = [seconds for cell, seconds in times.items() if (cell.prior, cell.rows) == (prior, rows)]
        return f"{Cost(median(own))} ({Cost(max(own))})"

    yield Table(
        "Estimates by kind of prior and size",
        ["Prior", *(f"{rows:,} {'row' if rows == 1 else 'rows'}" for rows in SIZES)],
        [[prior, *(spread(prior, rows) for rows in SIZES)] for prior in PRIORS],
        f"The median (and the worst) over {len(MODELS)} models and {len(LOSSES)} losses, from CSV to CSV. "
        f"Each of the {len(times)} cells is run once.",
    )

    # A cell's neighbour is the closest in time of the faster cells that differ from it in one respect.
    def gap(cell: Cell) -> tuple[float, Cell]:
        faster = [other for other in times if cell.is_beside(other) and times[other] < times[cell]]
        neighbour = max(faster, key=times.__getitem__, default=cell)
        return times[cell] / times[neighbour], neighbour

    def row(cell: Cell) -> list[object]:
        (ratio, neighbour), plain = gap(cell), Cell(cell.model, "conjugate", "squared", cell.rows)
        beside = f"{neighbour.model}, {neighbour.prior}, `{neighbour.loss}`"
        name = f"{cell.model}, {cell.prior}, `{cell.loss}`"
        return [
            name,
            f"{cell.rows:,}",
            Cost(times[cell]),
            f"{times[cell] / times[plain]:.1f}×",
            beside,
            f"{ratio:.1f}×",
        ]

    def slowest(rows: int) -> list[Cell]:
        return sorted((cell for cell in times if cell.rows == rows), key=times.__getitem__, reverse=True)[:3]

    yield Table(
        "The worst cells",
        ["Cell", "Rows", "Time", "Against conjugate, squared", "Next faster neighbour", "Against it"],
        [row(cell) for rows in SIZES for cell in slowest(rows)],
        f"The widest gap between any cell and its next faster neighbour is {max(gap(cell)[0] for cell in times):.1f}×.",
    )
