"""The result of `wald.estimate`."""

import json
from functools import cached_property
from typing import Any

import numpy as np

from . import _native
from ._arrays import Array, Column, File
from ._frames import Frame
from ._json import attribute, number, save
from ._posterior import Posterior
from ._prior import Prior
from ._result import Call, Result

IN_FULL = ("expected_loss", "data_weight", "log_likelihood")
"""What only `--json` computes."""


class Estimates(Result):
    """Each unit's results, as arrays: `estimate`, `posterior_sd`, `lower`, `upper`, and any that options add.

    A unit is a row, or a sample if rows were pooled. A vector theta has a column for each of its `components`.
    A value that does not exist is NaN.
    """

    def __init__(self, call: Call, plan: _native.Plan, frame: Frame, prior: Prior | None) -> None:
        self._call, self._frame, self._given = call, frame, prior
        self._columns: list[Column] = frame.columns(plan)
        self._arrays: dict[tuple[str, bool], Array] = {}
        handle = vars(self)["_handle"] = plan.estimate(self._columns)
        self._names, self._samples = handle.names, handle.samples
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
        used = [self._frame.position(name) for name, _ in self._call.plan().needs]
        return self._handle.view(self._columns, self._frame.header, used, self._frame.cells)

    @cached_property
    def _fields(self) -> dict[str, Any]:
        return dict(json.loads(self._handle.head()))

    def _source(self) -> str:
        return self._call.source(*["data"] * bool(self._columns))

    def _column(self, name: str, each_row: bool = False) -> Array:
        key = name, each_row and self._samples is not None
        if key not in self._arrays:
            self._arrays[key] = (self._handle if name in self._names else self._full).column(*key)
        return self._arrays[key]

    def _result(self, name: str) -> Array:
        names = self._full.names if name in IN_FULL else self._names
        if name in names:
            return self._column(name)
        if self.components and f"{name}_{self.components[0]}" in names:
            return np.column_stack([self._column(f"{name}_{component}") for component in self.components])
        raise AttributeError(f"these estimates have no `{name}`; their columns are {', '.join(self._names)}")

    def _results(self) -> dict[str, Array]:
        return {name: self._column(name, each_row=True) for name in self._names}

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or hasattr(type(self), name):
            return attribute(self, {}, name)
        return attribute(self, self._fields, name) if name in self._fields else self._result(name)

    @property
    def estimate(self) -> Array:
        """The best estimate under the loss."""
        return self._result("estimate")

    @property
    def posterior_sd(self) -> Array:
        """The posterior standard deviation of the target."""
        return self._result("posterior_sd")

    @property
    def lower(self) -> Array:
        """The lower end of the equal-tailed interval."""
        return self._result("lower")

    @property
    def upper(self) -> Array:
        """The upper end of the equal-tailed interval."""
        return self._result("upper")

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
        if not self._fields["prior"]:
            return None
        try:
            return Prior(json.loads(handle.saved()))
        except ValueError:  # It rests on a Python function, so it has no saved form.
            return self._given

    def posterior(self, unit: int = 0) -> Posterior:
        """The posterior of theta for the unit at this place."""
        units = len(self._column(self._names[0]))
        if not -units <= unit < units:
            raise IndexError(f"there is no unit at place {unit}, since there are {units}")
        return Posterior(self, unit % units)

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        return dict(json.loads(self._full.json()))

    def save(self, path: File) -> None:
        """Write the prior, or else the rule, for `@FILE` and `wald.load`."""
        if self.prior is None:
            save(path, json.loads(self._handle.saved()))
        else:
            self.prior.save(path)

    def write(self, path: File) -> None:
        """Write `table` as CSV, TSV, JSON, Parquet or xlsx, as the file's name says."""
        self._frame.write(path, self._results())

    def __getstate__(self) -> dict[str, Any]:
        _ = self._results(), [self._column(name) for name in self._names], self.prior
        state = super().__getstate__()
        if state["_call"].language is None:
            state |= {"_given": None, "prior": None if self.prior is self._given else self.prior}
        return state
