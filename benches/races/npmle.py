"""`learn(npmle)` on normal rows with unequal standard errors."""

import shutil
import subprocess
from collections.abc import Iterator

import numpy as np
import polars as pl
from harness import HERE, Bench, Job, Race, Table, race_table, verdict


def write(bench: Bench, rows: int, name: str = "table.csv") -> None:
    """Half of the true values are 0, and the rest come from two normal groups."""
    random = np.random.default_rng(rows)
    group, se = random.choice(3, rows, p=[0.5, 0.35, 0.15]), random.uniform(0.5, 1.5, rows)
    theta = random.normal(np.array([0, 1.5, -3])[group], np.array([0, 0.7, 1])[group])
    pl.DataFrame({"x": random.normal(theta, se), "se": se}).write_csv(bench.folder / name, float_precision=6)


def ours(bench: Bench, tolerance: str, name: str = "table.csv") -> Job:
    return bench.wald(
        "estimate", "x ~ normal(se)", name, "--prior", "learn(npmle)", "--tol", tolerance, "-o", "ours.csv"
    )


def against_script(bench: Bench) -> Iterator[Race]:
    write(bench, 10**6)
    script, peer = "polars and NumPy, binned, no intervals", bench.script("npmle_table.py")
    yield bench.race("A million rows, `learn(npmle)` to 1e-3", ours(bench, "1e-3"), script, peer, 5)
    mine, theirs = (pl.read_csv(bench.folder / name)["estimate"].to_numpy() for name in ("ours.csv", "peer.csv"))
    assert np.mean(abs(mine - theirs)) < 0.02 * theirs.std(), "the estimates differ from the peer's"
    default = bench.wald("estimate", "x ~ normal(se)", "table.csv", "-o", "ours.csv")
    yield bench.race("A million rows, the default `learn`", default, script, peer, 1)


def has_mixsqp() -> bool:
    probe = ["Rscript", "-e", "library(mixsqp)"]
    return (
        shutil.which("Rscript") is not None and subprocess.run(probe, capture_output=True, check=False).returncode == 0
    )


def against_mixsqp(bench: Bench) -> Race:
    [cost] = bench.medians(ours(bench, "1e-6"))
    peer = bench.process(shutil.which("Rscript"), HERE / "peers" / "mixsqp.R", "table.csv")()
    return Race("A million rows, `learn(npmle)` to 1e-6", cost, "R's mixsqp on 100 grid points, run once", peer, 50)


def growth(bench: Bench) -> Table:
    write(bench, 10**7, "large.csv")
    small, large = bench.medians(ours(bench, "1e-6"), ours(bench, "1e-6", "large.csv"), repeats=3)
    ratio = large.seconds / small.seconds
    row = [small, large, f"{ratio:.1f}×", verdict("11×", ratio <= 11)]
    return Table(
        "`learn(npmle)` to 1e-6, as the table grows", ["A million rows", "Ten million", "Ratio", "At most"], [row]
    )


def run(bench: Bench) -> Iterator[Table]:
    races, note = list(against_script(bench)), "Each side is a whole process, and wald's gap is that on the raw rows."
    if has_mixsqp():
        races.append(against_mixsqp(bench))
    else:
        note += " mixsqp was not raced, since no `Rscript` with it is on the PATH; conda-forge has it as `r-mixsqp`."
    yield race_table("The nonparametric prior", races, note)
    yield growth(bench)
