"""Minimax choices against a linear program on a grid, and the time that `design` takes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from harness import Bench, Table, call, race_table, verdict
from numpy.typing import NDArray
from scipy import optimize, stats

Array = NDArray[np.float64]
POINTS = 601
MOST_DESIGN_SECONDS = 0.1


@dataclass(frozen=True)
class Choice:
    """Adopt or keep, where adopting a theta below `even` costs `weight` times the shortfall, and keeping the excess."""

    model: str
    even: float
    weight: float
    span: tuple[float, float]
    cuts: Array

    def words(self) -> tuple[str, ...]:
        adopt, keep = f"adopt={self.weight}*max({self.even}-theta,0)", f"keep=max(theta-{self.even},0)"
        return ("minimax", self.model, "--action", adopt, "--action", keep)

    def cells(self, thetas: Array) -> Array:
        """The probability of each cell of the observation at each theta."""
        column = thetas[:, None]
        below = (
            stats.norm.cdf(self.cuts - column) if "normal" in self.model else stats.binom.cdf(self.cuts, 1000, column)
        )
        return np.diff(below, prepend=0, append=1)

    def losses(self, thetas: Array) -> tuple[Array, Array]:
        return self.weight * np.maximum(self.even - thetas, 0), np.maximum(thetas - self.even, 0)

    def program(self) -> Array:
        """Each cell's chance of adopting, from HiGHS. The last unknown is the worst risk on the grid."""
        thetas = np.linspace(*self.span, POINTS)
        (adopt, keep), cells = self.losses(thetas), self.cells(thetas)
        rows = np.column_stack([(adopt - keep)[:, None] * cells, -np.ones(POINTS)])
        costs = np.append(np.zeros(cells.shape[1]), 1)
        bounds = [(0, 1)] * cells.shape[1] + [(0, None)]
        return np.asarray(optimize.linprog(costs, A_ub=rows, b_ub=-keep, bounds=bounds, method="highs").x[:-1])

    def worst(self, adopts: Array) -> float:
        """A rule's worst risk on a finer grid."""
        thetas = np.linspace(*self.span, 10 * POINTS)
        (adopt, keep), chance = self.losses(thetas), self.cells(thetas) @ adopts
        return float(np.max(adopt * chance + keep * (1 - chance)))


def run(bench: Bench) -> Iterator[Table]:
    choices = [
        Choice("normal(1)", 0, 3, (-5, 5), np.linspace(-5, 5, POINTS)),
        Choice("binomial(1000)", 0.3, 1, (0.2, 0.4), np.arange(150.0, 451.0)),
    ]
    races, notes = [], []
    for choice in choices:
        ours = bench.json(*choice.words())
        excess = choice.worst(choice.program()) / ours["risk"]["lower"] - 1
        notes.append(
            f"For `{choice.model}`, wald's gap is {ours['gap']:.0e}, and the peer's rule is {excess:.0e} too high."
        )
        task = f"Two actions, `{choice.model}`"
        races.append(bench.race(task, bench.wald(*choice.words()), "SciPy's HiGHS", call(choice.program), target=20))
    method = f"wald's whole process, against the peer's call alone on {POINTS} values of θ."
    yield race_table("Minimax choices", races, " ".join([method, *notes]))

    designs = [
        "bernoulli --regret 0.01",
        "bernoulli --regret 0.005",
        "bernoulli --n 1e6",
        "bernoulli --regret 0.00012",
        "bernoulli --regret 0.0002 --arms 5",
        "poisson --range 0..1 --regret 0.00024",
        "normal(1) --regret 0.00024",
        "bernoulli --risk 2.5e-7",
        "bernoulli --prior beta(2,18) --population 1e6",
        "bernoulli --prior beta(2000,38000) --population 1e8",
        "bernoulli --prior beta(2,18) --population 2e11",
    ]
    calls = [("design", *words.split()) for words in designs]
    costs = bench.medians(*(bench.wald(*words) for words in calls))
    rows = [
        [f"`{words}`", f"{bench.json(*full)['n']:,}", cost, verdict("0.1 s", cost.seconds <= MOST_DESIGN_SECONDS)]
        for words, full, cost in zip(designs, calls, costs, strict=True)
    ]
    yield Table("Designs", ["`wald design`", "n", "wald", "Target"], rows)
