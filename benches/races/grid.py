"""Command × model × kind of prior × loss × interface × size: each cell beside its neighbours, peers and limits.

With WALD_GRID_LOG set, every cell's times are also written to the file of that name, as they come.
"""

import os
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial

from grid.cells import CAP, NONE, Cell, cells
from grid.inputs import MILLION
from grid.interfaces import MOST_SECONDS, Interfaces
from grid.rivals import rivals
from grid.tables import INTERFACES, Times, summaries
from harness import STOPPED, Bench, Cost, Job, Race, Table, race_table, verdict


def measure(interfaces: Interfaces) -> Times:
    times = Times({interface: {} for interface in INTERFACES}, {})
    with open(os.environ.get("WALD_GRID_LOG", os.devnull), "w") as log:
        for cell in cells():
            ask = cell.call()
            costs = [first := interfaces.command_line(ask)]
            if isinstance(first, str):
                times.failures[cell] = first
                costs = [Cost(MOST_SECONDS)] * len(INTERFACES) if first == STOPPED else []
            else:
                costs += [interfaces.rust(ask), interfaces.python(ask)]
            for interface, cost in zip(INTERFACES, costs, strict=False):
                times.seconds[interface][cell] = cost.seconds
            print(cell, times.failures.get(cell, ""), *(cost.seconds for cost in costs), sep="\t", file=log, flush=True)
    return times


def whole(interfaces: Interfaces, cell: Cell) -> Job:
    """A run of the command line that must give an answer."""

    def job() -> Cost:
        cost = interfaces.command_line(cell.call(), most_seconds=60)
        assert isinstance(cost, Cost), f"{cell}: {cost}"
        return cost

    return job


def against_peers(interfaces: Interfaces) -> Table:
    races: list[Race] = []
    for rival in rivals(interfaces):
        cell, side = rival.cell, INTERFACES[0 if rival.whole_process else 2]
        ours = whole(interfaces, cell) if rival.whole_process else partial(interfaces.python, cell.call())
        repeats = 1 if rival.whole_process or cell.task == "minimax" else 3
        races.append(interfaces.bench.race(f"{cell}: {side.lower()}", ours, rival.name, rival.job, 1, repeats))
    return race_table("The cells that have a peer", races)


def against_limits(interfaces: Interfaces) -> Table:
    bench, rows = interfaces.bench, []
    tables = [("binomial", "conjugate"), ("normal", "conjugate"), ("poisson", "learn(conjugate)"), ("normal", "learn")]
    for cell in [
        Cell("estimate", 1, "binomial", "conjugate", "squared"),
        Cell("risk", "wide", "normal", "conjugate", "squared"),
        Cell("minimax", "narrow", "normal", NONE, "squared"),
        Cell("minimax", "wide", "normal", NONE, "squared"),
        *(Cell("estimate", MILLION, model, prior, "squared") for model, prior in tables),
    ]:
        [ours], source = bench.medians(whole(interfaces, cell), repeats=3), cell.call().source
        name, job = "a process that does nothing", bench.process("true")
        if source and source.rows == MILLION:
            name, job = "only reading and writing the bytes", interfaces.copying(source)
        [limit] = bench.medians(job, repeats=3)
        rows.append([cell, Cost(ours.seconds), name, Cost(limit.seconds), f"{ours.seconds / limit.seconds:.1f}×"])
    return Table("The distance from the limit", ["Cell", "Command line", "Limit", "Its time", "Ratio"], rows)


def growth(interfaces: Interfaces) -> Table:
    rows = []
    for cell, larger in [
        (Cell("estimate", MILLION, "normal", "conjugate", "(d-theta)^4"), 10 * MILLION),
        (Cell("estimate", MILLION, "normal", "point masses", "within(0.02)"), 10 * MILLION),
        (Cell("estimate", MILLION, "binomial", "learn", "squared"), 10 * MILLION),
        (Cell(CAP, 100_000, "poisson", "conjugate", "squared"), MILLION),
        (Cell("risk", "wide", "binomial", "mixture", "squared"), "400"),
        (Cell("minimax", "wide", "normal", NONE, "squared"), "400"),
        (Cell("minimax", "wide", "poisson", NONE, "squared"), "400"),
    ]:
        small, large = whole(interfaces, cell)(), whole(interfaces, replace(cell, size=larger))()
        ratios = large.seconds / small.seconds, (large.mebibytes or 0) / (small.mebibytes or 1)
        rows.append([cell, small, large, *(f"{ratio:.1f}×" for ratio in ratios), verdict("15×", max(ratios) <= 15)])
    header = ["Cell", "Its cost", "Ten times the rows or the width", "Time", "Memory", "At most"]
    return Table("Ten times the input", header, rows, "One run each, on the command line.")


def run(bench: Bench) -> Iterator[Table]:
    with closing(Interfaces(bench)) as interfaces:
        yield from summaries(measure(interfaces))
        yield against_peers(interfaces)
        yield against_limits(interfaces)
        yield growth(interfaces)
