"""The result of `wald.estimate` and `wald.choose`."""

import json
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from . import _native
from ._arrays import Array, Column, File
from ._columns import is_from, label, objects
from ._frames import Frame, Results
from ._json import attribute, number, save
from ._posterior import Posterior
from ._prior import Prior
from ._result import Call, Result

IN_FULL = ("expected_loss", "log_likelihood")
"""What only `--json` computes."""


class Estimates(Result):
    """Each unit's results, as arrays: `estimate`, `posterior_sd`, `lower`, `upper`, and any that options add.

    A unit is a row, or a sample if rows were pooled. A vector theta has a column for each of its `components`.
    A number that does not exist is NaN, a word None, and a truth value False.
    """

    def __init__(self, call: Call, plan: _native.Plan, frame: Frame, prior: Prior | None) -> None:
        self._call, self._frame, self._given = call, frame, prior
        self._columns: list[Column] = frame.columns(plan, call.missing)
        self._arrays: dict[tuple[str, bool], Array] = {}
        if "label" in call.options:
            frame.position(call.options["label"].strip("`"))
        try:
            handle = vars(self)["_handle"] = plan.estimate(self._columns)
        except ValueError as error:
            raise ValueError(frame.empty) if frame.empty else error from None
        self._names, self._samples = handle.names, handle.samples
        self._words = {name: words for name in self._names if (words := handle.words(name)) is not None}
        self.components: list[str] = handle.components
        """The names of the parts of a vector theta."""

    @cached_property
    def _handle(self) -> _native.Estimates:
        return self._call.plan().estimate(self._columns)

    @cached_property
    def _full(self) -> _native.Estimates:
        return self._handle.in_full(self._columns)

    @cached_property
    def _view(self) -> _native.View:
        frame, used = self._frame, self._frame.positions(self._call.plan())
        return self._handle.view(self._columns, frame.header, used, frame.cells, frame.notes, self._call.prefix)

    @cached_property
    def _fields(self) -> dict[str, Any]:
        fields = dict(json.loads(self._handle.head()))
        return fields | {"notes": list(self._frame.notes)}

    def _source(self) -> str:
        return self._call.source(*["data"] * bool(self._columns))

    def _numbers(self, name: str, each_row: bool = False) -> Array:
        key = name, each_row and self._samples is not None
        if key not in self._arrays:
            self._arrays[key] = (self._handle if name in self._names else self._full).column(*key)
        return self._arrays[key]

    def _column(self, name: str, each_row: bool = False) -> "np.ndarray[Any, Any]":
        """Floats, or else a masked array of truth values or of words."""
        numbers = self._numbers(name, each_row)
        if name not in self._words:
            return numbers
        words = np.array(self._words[name], dtype=object) if self._words[name] else np.array([False, True])
        return np.ma.array(words[np.nan_to_num(numbers).astype(int)], mask=np.isnan(numbers))

    def _result(self, name: str) -> Any:
        names = self._names if name in self._names or name not in IN_FULL else self._full.names
        if name in self._words:
            column = self._column(name)
            return np.where(np.ma.getmaskarray(column), np.array(None if self._words[name] else False), column)
        if name in names:
            return self._column(name)
        if self.components and f"{name}_{self.components[0]}" in names:
            return np.column_stack([self._column(f"{name}_{component}") for component in self.components])
        raise AttributeError(f"these estimates have no `{name}`; their columns are {', '.join(self._names)}")

    def _added_names(self) -> list[str]:
        return _native.added_names(self._frame.header, [self._call.prefix + name for name in self._names])

    def _results(self) -> Results:
        pairs = zip(self._added_names(), self._names, strict=True)
        return {added: self._column(name, each_row=True) for added, name in pairs}

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or hasattr(type(self), name):
            return attribute(self, {}, name)
        is_field = name not in self._names and name in self._fields
        return attribute(self, self._fields, name) if is_field else self._result(name)

    @property
    def estimate(self) -> Array:
        """The best estimate under the loss."""
        return np.asarray(self._result("estimate"))

    @property
    def posterior_sd(self) -> Array:
        """The posterior standard deviation of the target."""
        return np.asarray(self._result("posterior_sd"))

    @property
    def lower(self) -> Array:
        """The lower end of the equal-tailed interval."""
        return np.asarray(self._result("lower"))

    @property
    def upper(self) -> Array:
        """The upper end of the equal-tailed interval."""
        return np.asarray(self._result("upper"))

    @property
    def groups(self) -> list[str] | None:
        """Each sample's label, under `pool_by`."""
        return self._samples[0] or None if self._samples else None

    @cached_property
    def log_likelihood(self) -> float:
        """The marginal log-likelihood of the values as given. It is NaN where there is no proper prior."""
        return number(json.loads(self._full.head())["log_likelihood"])

    @cached_property
    def table(self) -> Any:
        """The input's kind of frame, with the results after its own columns. Pooled rows get their sample's."""
        return self._frame.extended(self._results())

    @cached_property
    def prior(self) -> Prior | None:
        """The prior that was learnt or given, which `prior=` takes for new rows. A rule without one has None."""
        return self._prior_of(self._handle)

    def _prior_of(self, handle: _native.Estimates) -> Prior | None:
        if not (self._fields["prior"] or self._fields.get("by")):
            return None
        try:
            return Prior(json.loads(handle.saved()))
        except ValueError:  # It rests on a Python function, so it has no saved form.
            return self._given

    def _units(self) -> int:
        return len(self._numbers(self._names[0]))

    def _named(self, name: str) -> int:
        """The place of the unit with this name: a sample's label, or a cell of `label`, of the index or of any text."""
        frame, columns = self._frame, [self.groups or []]
        if self._samples is None and "label" in self._call.options:
            columns = [objects(frame.series(frame.position(self._call.options["label"].strip("`"))))]
        elif self._samples is None:
            columns = [objects(frame.series(i)) for i in range(len(frame.header))]
            indexed = is_from("pandas", "DataFrame", frame.data) and len(frame.header) > len(frame.data.columns)
            columns = columns[:indexed] + [c for c in columns if any(isinstance(cell, str) for cell in c)]
        for column in columns:
            places = [place for place, cell in enumerate(column) if label(cell) == label(name)]
            if len(places) > 1:
                raise KeyError(f"{len(places)} units are called `{name}`; give the place of one, such as {places[0]}")
            if places:
                return places[0]
        raise KeyError(f"no unit is called `{name}`; name the column of labels with label=")

    def _distribution(self, unit: int) -> _native.Distribution:
        return self._handle.posterior(self._columns, unit)

    def posterior(self, unit: int | str | None = None) -> Posterior:
        """The posterior of theta for the unit at this place or with this name. Where there is one, it needs neither."""
        units = self._units()
        if unit is None and units != 1:
            raise ValueError(f"there are {units} units; say which, by its place or its name, as in posterior(0)")
        place = self._named(unit) if isinstance(unit, str) else unit or 0
        if not -units <= place < units:
            raise IndexError(f"there is no unit at place {place}, since there are {units}")
        return Posterior(partial(self._distribution, place % units))

    def sample(self, draws: int, seed: "int | np.random.Generator | None" = None) -> Array:
        """Joint draws of every unit's theta, with a row for each draw. The same seed gives the same ones."""
        if draws < 1:
            raise ValueError("there must be at least one draw")
        start = int(np.random.default_rng(seed).integers(2**63))
        return self._handle.sample(self._columns, draws, start).reshape(-1, draws).T

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        return dict(json.loads(self._full.json()), notes=list(self._frame.notes))

    def save(self, path: File) -> None:
        """Write the prior, or else the rule, for `@FILE` and `wald.load`."""
        if self.prior is None:
            save(path, json.loads(self._handle.saved()))
        else:
            self.prior.save(path)

    def write(self, path: File) -> None:
        """Write `table`, with any pandas index, as CSV, TSV, JSON, Parquet or xlsx, as the file's name says."""
        if Path(path).suffix.lower() == ".parquet" and (content := self._frame.parquet(self._results())):
            _native.replace_file(path, content)
        else:
            self._handle.write(path, self._frame.unchanged(), self._added_names())

    def __getstate__(self) -> dict[str, Any]:
        _ = self._results(), [self._numbers(name) for name in self._names], self.prior
        state = super().__getstate__()
        if state["_call"].language is None:
            state |= {"_given": None, "prior": None if self.prior is self._given else self.prior}
        return state
