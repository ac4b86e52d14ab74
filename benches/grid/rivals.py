"""The cells that a peer can also answer."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from harness import Job, call
from peers import arrays, conic, quadrature, risk_curve
from scipy import stats

from grid.cells import NONE, Cell, Source
from grid.inputs import MILLION, RANGE, WIDTHS, argument
from grid.interfaces import Interfaces


@dataclass(frozen=True)
class Rival:
    """A peer's job, which is a whole process from file to file, or else a call in memory."""

    cell: Cell
    name: str
    job: Job
    whole_process: bool = False


def rivals(interfaces: Interfaces) -> Iterator[Rival]:
    """Each rival's input is ready until the next is asked for."""
    bench = interfaces.bench
    for rows in (1000, MILLION):
        for model, fit in [("binomial", arrays.beta_binomial), ("poisson", arrays.gamma_poisson)]:
            cell, table = Cell("estimate", rows, model, "learn(conjugate)", "squared"), Source(model, rows, False)
            x, size = interfaces.table(table).values()
            columns = x.astype(int), size.astype(int) if model == "binomial" else size
            yield Rival(cell, "NumPy and SciPy", call(lambda fit=fit, columns=columns: fit(*columns)))
            pl.DataFrame(dict(zip(("x", "size"), columns, strict=True))).write_csv(bench.folder / "table.csv")
            yield Rival(cell, "polars and SciPy", bench.script("conjugate_table.py", model), whole_process=True)

    def standardised(rows: int) -> pl.DataFrame:
        """The normal rows, in the units that the peers' bins and Cauchy prior assume."""
        x, se = interfaces.table(Source("normal", rows, False)).values()
        return pl.DataFrame({"x": 10 * (x - 0.3), "se": 10 * se})

    standardised(MILLION).write_csv(bench.folder / "table.csv", float_precision=6)
    cell = Cell("estimate", MILLION, "normal", "learn(npmle)", "squared")
    yield Rival(cell, "polars and NumPy, binned", bench.script("npmle_table.py"), whole_process=True)
    for rows in (1, 1000):
        pairs = standardised(rows).rows()
        job = call(lambda pairs=pairs: [quadrature.posterior(*pair) for pair in pairs])
        yield Rival(Cell("estimate", rows, "normal", "typed density", "squared"), "SciPy `quad`", job)
    cell = Cell("estimate", 1, "binomial", "conjugate", "squared")
    yield Rival(cell, "`stats.beta(a, b).interval`", call(lambda: stats.beta(9, 16).interval(0.95)))
    for size, width in WIDTHS.items():
        trials, theta = int(argument("binomial", width)), np.linspace(*RANGE, 1000)
        job = call(lambda n=trials, theta=theta: risk_curve.squared_risk(n, np.arange(n + 1) / n, theta).max())
        yield Rival(Cell("risk", size, "binomial", NONE, "squared"), "SciPy, at 1,000 points", job)
        job = call(lambda width=width: conic.least_favourable(width / 2))
        yield Rival(Cell("minimax", size, "normal", NONE, "squared"), "cvxpy with Clarabel", job)
