"""One call, timed through the command line, the Rust library or the Python package."""

import json
import shutil
import subprocess
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl
from harness import Bench, Cost, Failed, Job, call, move_bytes

from grid.cells import Call, Source
from grid.inputs import MODELS, Options, simulate

MOST_SECONDS = 3.0
# The exit status of an answer that fell short of its tolerance.
UNDECIDED = 3


def words(options: Options) -> list[str]:
    """The options, as the command line takes them."""

    def spelt(name: str, value: object) -> object:
        return (".." if name == "range" else ",").join(map(str, value)) if isinstance(value, tuple) else value

    pairs = [(name, one) for name, value in options.items() for one in (value if isinstance(value, list) else [value])]
    return [f"--{name}" if value is True else f"--{name}={spelt(name, value)}" for name, value in pairs]


def r_has(*packages: str) -> bool:
    """Whether R is here, with these packages."""
    script = "; ".join(f"loadNamespace('{name}')" for name in packages)
    found = shutil.which("Rscript") and subprocess.run(["Rscript", "-e", script], capture_output=True, check=False)
    return bool(found and found.returncode == 0)


class Interfaces:
    """It holds the tables, which are made when first needed, and the process that times the library."""

    def __init__(self, bench: Bench) -> None:
        self.bench, self.wald = bench, bench.package()
        self.tables: dict[Source, dict[str, np.ndarray]] = {}
        timer = bench.binary.parent / "examples" / "timer"
        if not timer.exists():
            raise SystemExit(
                f"{timer} is missing; add --release as needed to `cargo build --workspace --example timer`"
            )
        self.timer = subprocess.Popen([timer], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def close(self) -> None:
        self.timer.communicate()

    def table(self, source: Source) -> dict[str, np.ndarray]:
        if source not in self.tables:
            table = simulate(source.model, source.rows, list(MODELS).index(source.model), source.few_sizes)
            if source.wide:
                row = np.arange(source.rows)
                table = table.with_columns(y=pl.col("x").shuffle(1), test=row // 4, arm=row % 4)
            table.write_csv(self.bench.folder / f"{source}.csv", float_precision=6)
            self.tables[source] = {column.name: column.to_numpy().astype(float) for column in table}
        return self.tables[source]

    def csv(self, source: Source) -> Path:
        self.table(source)
        return self.bench.folder / f"{source}.csv"

    def command_line(self, ask: Call, most_seconds: float = MOST_SECONDS) -> Cost | str:
        """A whole process, from CSV to ours.csv, or else why there is no time."""
        (self.bench.folder / "ours.csv").unlink(missing_ok=True)
        files = [self.csv(ask.source), "-o", "ours.csv"] if ask.source else ["--json"]
        line = ask.command, *filter(None, [ask.subject]), *files, *words(ask.options)
        try:
            return self.bench.process(self.bench.binary, *line, most_seconds=most_seconds)()
        except Failed as failure:
            return {2: "refused", UNDECIDED: "undecided"}.get(failure.status) or failure.unless_stopped()

    def rust(self, ask: Call) -> Cost:
        """The library's entry point, on columns in memory."""
        columns = {}
        for name, values in (self.table(ask.source) if ask.source else {}).items():
            columns[name] = path = str(self.bench.folder / f"{ask.source}.{name}")
            if not Path(path).exists():
                values.tofile(path)
        assert self.timer.stdin and self.timer.stdout
        options = {name.replace("-", "_"): value for name, value in ask.options.items()}
        own = ("unbiased", "precise", "cov", "corr", "max_bias") if ask.command == "combine" else ()
        estimates = {name: options.pop(name) for name in own if name in options}
        subject = {"formula": ask.subject, "model": ask.subject, "estimates": estimates}
        request = {"command": ask.command, **subject, "options": options}
        print(json.dumps({"request": request, "columns": columns}), file=self.timer.stdin, flush=True)
        return Cost(float(self.timer.stdout.readline()))

    def python(self, ask: Call) -> Cost:
        """The package's function, on NumPy arrays."""
        given = [*filter(None, [ask.subject]), *([self.table(ask.source)] if ask.source else [])]
        options = {name.replace("-", "_"): value for name, value in ask.options.items()}
        warnings.simplefilter("ignore", self.wald.CheckWarning)

        def answer() -> None:
            # A table's values are rounded in its file and not here, so a solve may end differently.
            with suppress(self.wald.ToleranceError):
                getattr(self.wald, ask.command)(*given, **options)

        return call(answer)()

    def r(self, ask: Call) -> Cost:
        """The R package's function, on a data frame. The first call loads the package, so the second is timed."""

        def text(value: object) -> str:
            if isinstance(value, list | tuple):
                return f"c({', '.join(map(text, value))})"
            return "TRUE" if value is True else json.dumps(value)

        table = f"read.csv({text(str(self.csv(ask.source)))})" if ask.source else "NULL"
        options = [f"{name.replace('-', '_')} = {text(value)}" for name, value in ask.options.items()]
        given = ", ".join([text(ask.subject), *["d"] * bool(ask.source), *options])
        job = f"suppressWarnings(wald::{ask.command.replace('choose', 'choose_arm')}({given}))"
        timed = f"t <- Sys.time(); {job}; t <- Sys.time() - t"
        script = f"d <- {table}; for (i in 1:2) {{ {timed} }}; cat(as.numeric(t, 'secs'))"
        done = subprocess.run(["Rscript", "-"], input=script, capture_output=True, text=True, check=True)
        return Cost(float(done.stdout))

    def copying(self, source: Source) -> Job:
        """Only reading a table's bytes, and writing as many as the last run of the command line wrote."""
        size = (self.bench.folder / "ours.csv").stat().st_size
        return lambda: move_bytes(self.csv(source), self.bench.folder / "bytes", size)
