"""What the grid's times come to."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from harness import Cost, Table

from grid.cells import Cell
from grid.inputs import GIVEN_PRIORS, LEARNT_PRIORS, LOSSES, MILLION
from grid.interfaces import MOST_SECONDS

INTERFACES = ("Command line", "Rust", "Python")
MOST_GAP = 10


@dataclass(frozen=True)
class Times:
    """The seconds that cells took through each interface, and why the others have none."""

    seconds: dict[str, dict[Cell, float]]
    failures: dict[Cell, str]

    def spread(self, interface: str, chosen: Callable[[Cell], bool]) -> str:
        own = [seconds for cell, seconds in self.seconds[interface].items() if chosen(cell)]
        return f"{clock(median(own))} ({clock(max(own))})" if own else ""

    def gap(self, cell: Cell) -> tuple[float, Cell]:
        """A cell's time over that of the slowest of its faster neighbours, on the command line."""
        times = self.seconds[INTERFACES[0]]
        faster = [other for other in times if times[other] < times[cell] and cell.is_beside(other)]
        neighbour = max(faster, key=times.__getitem__, default=cell)
        return times[cell] / times[neighbour], neighbour


def clock(seconds: float) -> str:
    return f"over {MOST_SECONDS:g} s" if seconds == MOST_SECONDS else str(Cost(seconds))


def by_command(times: Times) -> Table:
    cells = times.seconds[INTERFACES[0]]
    groups = {(cell.task, cell.size_name()): None for cell in cells}
    rows = []
    for group in sorted(groups, key=lambda group: group[0]):
        own = {cell for cell in cells if (cell.task, cell.size_name()) == group}
        rows.append([f"`{group[0]}`", group[1], len(own), *(times.spread(i, own.__contains__) for i in INTERFACES)])
    counts = ", ".join(f"{count} {cause}" for cause, count in Counter(times.failures.values()).items())
    note = (
        "The median (and the worst) over models, priors and losses, each run once. The command line is a whole "
        "process, from CSV to CSV. Rust and Python work in memory. A cell that is stopped counts as stopped in all "
        f"three. Cells without an answer: {counts or 'none'}."
    )
    return Table("The grid, by command and size", ["Command", "Size", "Cells", *INTERFACES], rows, note)


def estimates_by(times: Times, aspect: str, kinds: Sequence[str]) -> Table:
    def spread(kind: str, rows: int) -> str:
        wanted = "estimate", rows, kind
        return times.spread(INTERFACES[0], lambda cell: (cell.task, cell.size, getattr(cell, aspect)) == wanted)

    rows = [
        [f"`{kind}`" if aspect == "loss" else kind, *(spread(kind, n) for n in (1, 1000, MILLION))] for kind in kinds
    ]
    header = [aspect.capitalize(), "1 row", "1,000 rows", "1,000,000 rows"]
    return Table(f"`estimate` on the command line, by {aspect}", header, rows)


def worst(times: Times) -> Table:
    seconds = times.seconds[INTERFACES[0]]
    gaps = {cell: times.gap(cell) for cell in seconds}
    wide = {cell for cell in seconds if gaps[cell][0] > MOST_GAP}
    slowest = {(cell.task, cell.size): cell for cell in sorted(seconds, key=seconds.__getitem__)}

    def row(cell: Cell) -> list[object]:
        ratio, neighbour = gaps[cell]
        aspects = [
            ("model", neighbour.model),
            ("prior", neighbour.prior or "no prior"),
            ("loss", f"`{neighbour.loss}`"),
        ]
        other = [name for aspect, name in aspects if getattr(cell, aspect) != getattr(neighbour, aspect)]
        return [cell, clock(seconds[cell]), "".join(other), f"{ratio:.1f}×"]

    rows = [row(cell) for cell in sorted(wide | set(slowest.values()), key=lambda cell: (cell.task, seconds[cell]))]
    note = (
        f"The slowest cell of each command and size, and all {len(wide)} that take over {MOST_GAP} times as long as "
        "their neighbour: the next faster cell that differs only in its model, its prior or its loss."
    )
    return Table("The worst cells", ["Cell", "Time", "The neighbour has", "Against it"], rows, note)


def summaries(times: Times) -> Iterator[Table]:
    yield by_command(times)
    yield estimates_by(times, "prior", GIVEN_PRIORS + LEARNT_PRIORS)
    yield estimates_by(times, "loss", LOSSES)
    yield worst(times)
