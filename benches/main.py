"""Race wald against its peers, and print the tables of docs/performance.md.

Each file in races/ is a module with one function, `run(bench: Bench) -> Iterator[Table]`.
"""

import argparse
import importlib
import os
import platform
import subprocess
import tempfile
from pathlib import Path

from harness import HERE, Bench


def build() -> Path:
    """Build the release binary, and return its path. The whole workspace is built, so the Python package shares it."""
    targets = "--lib", "--bins", "--example", "timer"
    subprocess.run(["cargo", "build", "--release", "--workspace", *targets], cwd=HERE.parent, check=True)
    return HERE.parent / "target" / "release" / "wald"


def main() -> None:
    known = sorted(path.stem for path in (HERE / "races").glob("[!_]*.py"))
    parser = argparse.ArgumentParser(prog="benches/run", description=__doc__)
    parser.add_argument("modules", nargs="*", metavar="MODULE", help=f"any of {', '.join(known)} (default: all)")
    parser.add_argument("--wald", type=Path, metavar="BINARY", help="race this binary instead of a release build")
    parser.add_argument("--repeats", type=int, default=5, help="runs of each side (default: 5)")
    options = parser.parse_args()
    if unknown := set(options.modules) - set(known):
        parser.error(f"no module {', '.join(sorted(unknown))}: choose from {', '.join(known)}")
    binary = (options.wald or build()).resolve()

    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, medians of {options.repeats} runs.\n")
    for name in options.modules or known:
        with tempfile.TemporaryDirectory() as folder:
            for table in importlib.import_module(f"races.{name}").run(Bench(binary, Path(folder), options.repeats)):
                print(table.markdown(), flush=True)


if __name__ == "__main__":
    main()
