"""Estimated standard errors and hidden counts: against ashr, and against the plain models on the same tables."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from harness import HERE, Bench, Failed, Race, Table, race_table, verdict

ROWS = 10**6
ASHR_ROWS = 10**5
MOST_SLOWDOWN = 4


def genes(rows: int) -> pl.DataFrame:
    """Three replicates against three, with 15% true effects and variances that differ."""
    random = np.random.default_rng(16)
    theta = random.normal(0, 4, rows) * (random.random(rows) < 0.15)
    sigma = np.sqrt(4 / random.chisquare(4, rows))
    return pl.DataFrame({"b": random.normal(theta, sigma), "se": sigma * np.sqrt(random.chisquare(4, rows) / 4)})


def areas(rows: int) -> pl.DataFrame:
    """Counts, and the same with the half that are under 10 hidden."""
    random = np.random.default_rng(17)
    size = random.lognormal(np.log(10.5), 1, rows)
    table = pl.DataFrame({"x": random.poisson(size * random.gamma(5, 0.2, rows)), "size": size})
    return table.with_columns(shown=pl.when(pl.col("x") < 10).then(pl.lit("<10")).otherwise(pl.col("x").cast(str)))


def against_ashr(bench: Bench) -> Race | None:
    """The race, if R and ashr are there."""
    genes(ASHR_ROWS).write_csv(bench.folder / "table.csv", float_precision=6)
    try:
        peer = bench.process("Rscript", HERE / "peers" / "incomplete_ashr.R", "table.csv")()
    except Failed:
        return None
    (ours,) = bench.medians(bench.wald("estimate", "b ~ student(se, 4)", "table.csv", "--null", 0, "-o", "ours.csv"))
    return Race(f"{ASHR_ROWS:,} rows, with `lfsr`", ours, "`ashr::ash(df = 4)`", peer, target=50)


def slowdown(bench: Bench, task: str, table: pl.DataFrame, plain: str, formula: str) -> list[object]:
    table.write_csv(bench.folder / "table.csv", float_precision=6)
    jobs = [bench.wald("estimate", text, "table.csv", "-o", "ours.csv") for text in (plain, formula)]
    base, ours = bench.medians(*jobs, repeats=min(bench.repeats, 3))
    ratio = ours.seconds / base.seconds
    return [task, ours, base, f"{ratio:.1f}×", verdict(f"{MOST_SLOWDOWN}×", ratio <= MOST_SLOWDOWN)]


def run(bench: Bench) -> Iterator[Table]:
    rows = [
        slowdown(bench, "`student(se, 4)`", genes(ROWS), "b ~ normal(se)", "b ~ student(se, 4)"),
        slowdown(bench, "Half the counts `<10`", areas(ROWS), "x ~ poisson(size)", "shown ~ poisson(size)"),
    ]
    header = ["Model", "wald", "The plain model", "Ratio", "At most"]
    yield Table("A million rows as they come", header, rows, "From CSV to CSV, under the default prior.")
    race = against_ashr(bench)
    absent = "ashr was not raced, since no `Rscript` on the PATH ran it; conda-forge has it as `r-ashr`."
    note = "From CSV to CSV. ashr is run once." if race else absent
    yield race_table("Estimated standard errors", [race] if race else [], note)
