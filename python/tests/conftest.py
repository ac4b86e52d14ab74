import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def examples():
    return EXAMPLES


@pytest.fixture
def batting():
    return pd.read_csv(EXAMPLES / "batting.csv", index_col="player")


@pytest.fixture
def counties():
    return pd.read_csv(EXAMPLES / "counties.csv")


@pytest.fixture
def command():
    """Runs the `wald` command, and returns its JSON or its message."""

    def run(*words):
        done = subprocess.run(
            [sys.executable, "-m", "wald", *map(str, words), "--json"], capture_output=True, text=True
        )
        return done.stderr.removeprefix("error: ").rstrip() if done.returncode == 2 else json.loads(done.stdout)

    return run
