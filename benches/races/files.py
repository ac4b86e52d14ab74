"""A table far larger than the memory that wald uses, against the time just to read and write its bytes."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from harness import Bench, Table, move_bytes, verdict

BLOCK_ROWS = 10**6
BLOCKS = 100
MOST_MEBIBYTES = 200


def write_table(path: Path) -> None:
    """One block of simulated rows, many times over. wald keeps nothing from one batch of rows for the next."""
    random = np.random.default_rng(1)
    trials = 1 + random.lognormal(4, 1.5, BLOCK_ROWS).astype(int)
    block = pl.DataFrame({"hits": random.binomial(trials, random.beta(8, 24, BLOCK_ROWS)), "trials": trials})
    path.write_text("hits,trials\n")
    text = block.write_csv(include_header=False).encode()
    with path.open("ab") as file:
        for _ in range(BLOCKS):
            file.write(text)


def run(bench: Bench) -> Iterator[Table]:
    source = bench.folder / "table.csv"
    write_table(source)
    estimate = ("estimate", "hits ~ binomial(trials)", source, "--prior", "beta(8, 24)")
    rows = []
    for name in ("out.csv", "out.parquet"):
        target = bench.folder / name
        ours = bench.wald(*estimate, "-o", target)()
        size = target.stat().st_size
        target.unlink()
        floor = move_bytes(source, target, size)
        target.unlink()
        memory = verdict(f"under {MOST_MEBIBYTES} MiB", (ours.mebibytes or np.inf) < MOST_MEBIBYTES)
        rows.append([f"`-o {name}`", f"{size / 1e9:.1f} GB", ours, floor, memory])
    yield Table(
        f"{BLOCKS * BLOCK_ROWS:,} binomial rows with a given prior",
        ["Output", "Written", "wald", "Only reading and writing the bytes", "Target"],
        rows,
        f"One run each, from a CSV file of {source.stat().st_size / 1e9:.1f} GB. Neither side waits for the disk.",
    )
