"""The tutorial and the Python in the docs run as they stand."""

import re
import runpy
import shutil

import pytest


@pytest.fixture
def folder(examples, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_tutorial_shows_what_it_says(folder, monkeypatch):
    monkeypatch.chdir(folder / "examples")
    names = runpy.run_path("tutorial.py")
    error, raw, shrunk, capped = (
        names["error"],
        names["players"]["raw"],
        names["fit"].estimate,
        names["capped"].estimate,
    )
    assert max(error(shrunk), error(capped), error(names["best"].rule(names["players"]["hits"]))) < error(raw)
    assert shrunk[0] < capped[0] < raw.iloc[0]


def test_the_python_page_runs(folder, examples):
    page = (examples.parent / "docs" / "python.md").read_text()
    names = {}
    exec("\n".join(re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE)), names)
    assert len(names["fit"].table) == 18
