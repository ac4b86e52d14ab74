"""Side-by-side races, and their Markdown tables. A module in races/ reads:

def run(bench: Bench) -> Iterator[Table]:
    table.write_csv(bench.folder / "table.csv")
    ours = bench.wald("estimate", "x ~ normal(se)", "table.csv", "-o", "ours.csv")
    race = bench.race("A million rows", ours, "polars and SciPy", bench.script("normal.py"), target=3)
    yield race_table("Tables", [race])
"""

import importlib
import json
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from types import ModuleType
from typing import Any

HERE = Path(__file__).resolve().parent
CHUNK = 2**20
STOPPED = "stopped"


class Failed(RuntimeError):
    """A process that did not end with status 0."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status

    def unless_stopped(self) -> str:
        """`STOPPED` for a process that ran out of time. Any other failure is raised."""
        if self.status != 128 + signal.SIGKILL:
            raise self
        return STOPPED


@dataclass(frozen=True)
class Cost:
    """What one run took. Peak memory is known for a whole process only."""

    seconds: float
    mebibytes: float | None = None

    def __str__(self) -> str:
        clock = f"{self.seconds:.3g} s" if self.seconds >= 0.9995 else f"{self.seconds * 1e3:.3g} ms"
        return clock if self.mebibytes is None else f"{clock}, {self.mebibytes:,.0f} MiB"


Job = Callable[[], Cost]
"""Something to time: each call runs it once."""


def call(function: Callable[[], object]) -> Job:
    """A Python call in this process, which spares a peer its start-up and its imports."""

    def job() -> Cost:
        start = time.perf_counter()
        function()
        return Cost(time.perf_counter() - start)

    return job


def move_bytes(source: Path, target: Path, size: int) -> Cost:
    """Read one file, and write this many bytes to another."""
    chunk, start = bytearray(CHUNK), time.perf_counter()
    with source.open("rb", buffering=0) as file:
        while file.readinto(chunk):
            pass
    with target.open("wb", buffering=0) as file:
        for written in range(0, size, CHUNK):
            file.write(memoryview(chunk)[: size - written])
    return Cost(time.perf_counter() - start)


@dataclass(frozen=True)
class Race:
    """The median costs of wald and a peer at one task, and the speed-up that we aim for."""

    task: str
    ours: Cost
    peer_name: str
    peer: Cost
    target: float | None = None

    @property
    def speedup(self) -> float:
        return self.peer.seconds / self.ours.seconds


@dataclass(frozen=True)
class Bench:
    """The binary under test, and a scratch folder in which every process runs."""

    binary: Path
    folder: Path
    repeats: int

    def process(self, *words: object, most_seconds: float = 0) -> Job:
        """A whole process, from start to exit, with its standard output discarded. 0 seconds is no limit."""

        def job() -> Cost:
            seconds, peak = self._output(sys.executable, "-S", HERE / "stopwatch.py", most_seconds, *words).split()
            return Cost(float(seconds), int(peak) / 2**20)

        return job

    def wald(self, *words: object) -> Job:
        """A whole run of wald."""
        return self.process(self.binary, *words)

    def script(self, name: str, *words: object) -> Job:
        """A whole run of a Python script in peers/."""
        return self.process(sys.executable, HERE / "peers" / name, *words)

    def package(self) -> ModuleType:
        """The Python package, with the native library that `cargo build --workspace` put beside the binary."""
        source, ignored = HERE.parent / "python" / "wald", shutil.ignore_patterns("*.so")
        folder = shutil.copytree(source, self.folder / "wald", ignore=ignored)
        shutil.copy(self.binary.parent / "lib_native.so", folder / "_native.abi3.so")
        sys.path.insert(0, str(self.folder))
        # An earlier race's copy has gone with its folder.
        for name in [name for name in sys.modules if name.split(".")[0] == "wald"]:
            del sys.modules[name]
        return importlib.import_module("wald")

    def json(self, *words: object) -> Any:
        """What wald prints under `--json`, to check that both sides gave the same answer."""
        return json.loads(self._output(self.binary, *words, "--json"))

    def medians(self, *jobs: Job, repeats: int | None = None) -> list[Cost]:
        """The median cost of each job. They take turns, so a busy spell slows them alike."""
        rounds = [[job() for job in jobs] for _ in range(repeats or self.repeats)]
        return [_median(costs) for costs in zip(*rounds, strict=True)]

    def race(
        self, task: str, ours: Job, peer_name: str, peer: Job, target: float | None = None, repeats: int | None = None
    ) -> Race:
        """Time wald and a peer side by side."""
        our_cost, peer_cost = self.medians(ours, peer, repeats=repeats)
        return Race(task, our_cost, peer_name, peer_cost, target)

    def _output(self, *words: object) -> str:
        command = [str(word) for word in words]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise Failed(f"{command} ended with status {done.returncode}:\n{done.stderr}", done.returncode)
        return done.stdout


def _median(costs: Sequence[Cost]) -> Cost:
    peaks = [cost.mebibytes for cost in costs if cost.mebibytes is not None]
    return Cost(median(cost.seconds for cost in costs), median(peaks) if peaks else None)


@dataclass(frozen=True)
class Table:
    """A titled table of results, with an optional note under it."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    note: str = ""

    def markdown(self) -> str:
        lines = ["| " + " | ".join(map(str, row)) + " |" for row in [self.header, *self.rows]]
        lines.insert(1, "|---" * len(self.header) + "|")
        return "\n\n".join(filter(None, [f"### {self.title}", "\n".join(lines), self.note])) + "\n"


def verdict(target: str, met: bool) -> str:
    """A table's cell for a target, which says so when it is missed."""
    return target if met else f"{target} (missed)"


def race_table(title: str, races: Iterable[Race], note: str = "") -> Table:
    """One row for each race."""

    def row(race: Race) -> list[object]:
        target = "" if race.target is None else verdict(f"{race.target:g}×", race.speedup >= race.target)
        return [race.task, race.ours, race.peer_name, race.peer, f"{race.speedup:,.1f}×", target]

    return Table(title, ["Task", "wald", "Peer", "Peer's cost", "Speed-up", "Target"], list(map(row, races)), note)
