"""Tables beyond one machine: reduce each partition to a digest, learn from their merger, and apply to each."""

import json
import re
import sys
from collections import Counter
from copy import deepcopy
from functools import cached_property
from html import escape
from typing import Any

from . import _native
from ._arrays import Column, File
from ._columns import labels, objects
from ._estimates import Estimates
from ._frames import Frame, frame_of
from ._prior import Prior
from ._result import Call, Rebuilt, ToleranceError

FAN_IN = 8
"""The digests that one task merges."""
WHOLE_TABLE = ("rank", "top", "fdr", "holdout")
"""The options whose results rest on every row."""


class DaskEstimates(Estimates):
    """Estimates for a Dask frame. The prior is learnt at once, and `table` is a lazy Dask frame.

    Dask may order the rows anew each time that it computes them, so results are never paired across two computations.
    The arrays, posteriors and `to_json` all come from one gathering of the columns that the call uses. Pictures,
    reports and `write` come from one gathering of the whole table.
    """

    def __init__(self, call: Call, data: Any, prior: Prior | None) -> None:
        plan = call.plan()
        _require_divisible(call, plan, data)
        self._data, self._given, self._arrays = data, prior, {}
        settled = _settle(call, plan, data)
        self._fields = {key: value for key, value in json.loads(settled.head()).items() if key != "missing"}
        self.prior = self._prior_of(settled)
        self._call = _applying(call, self.prior) if self.prior and plan.learns else call
        empty = Estimates(self._call, self._call.plan(), frame_of(data._meta), None)
        self._names, self._words, self.components = empty._names, empty._words, empty.components
        self.table = data.map_partitions(_apply, self._call, meta=empty.table)

    @cached_property
    def _frame(self) -> Frame:  # type: ignore[override]
        label = [self._call.options["label"].strip("`")] if "label" in self._call.options else []
        return frame_of(_needed(self._data, self._call.plan(), *label).compute())

    @cached_property
    def _columns(self) -> list[Column]:  # type: ignore[override]
        return self._frame.columns(self._call.plan(), self._call.missing)

    @cached_property
    def _samples(self) -> tuple[list[str], list[float]] | None:  # type: ignore[override]
        return self._handle.samples

    @cached_property
    def _whole(self) -> Estimates:
        return Estimates(self._call, self._call.plan(), frame_of(self._data.compute()), None)

    @cached_property
    def _view(self) -> _native.View:
        return self._whole._view

    def write(self, path: File) -> None:
        """Gather `table`, and write it as one file."""
        self._whole.write(path)

    def __repr__(self) -> str:
        return f"Estimates for {self._data.npartitions} partitions, in the lazy frame `table`.\n{self.summary}"

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"

    def __getstate__(self) -> dict[str, Any]:
        return Rebuilt.__getstate__(self)


def _needed(data: Any, plan: _native.Plan, *more: str) -> Any:
    """The columns that a plan needs. The index comes with them."""
    empty = frame_of(data._meta)
    keys = dict.fromkeys(empty.keys[empty.position(name)] for name in [*(name for name, _ in plan.needs), *more])
    return data[[key for key in keys if key in data.columns]]


def _require_divisible(call: Call, plan: _native.Plan, data: Any) -> None:
    """Refuse a call whose results for one partition would rest on the rows of another."""
    if whole := [name for name in WHOLE_TABLE if name in call.options]:
        raise ValueError(f"`{whole[0]}` compares every row with every other, so it needs the table; call .compute()")
    if plan.streams:
        return
    if "group" not in call.options or call.command != "choose" and "pool_by" in call.options:
        remedy = "add them up with groupby, " if call.options.keys() & {"pool", "pool_by"} else ""
        raise ValueError(f"this call needs each sample's or test's rows together; {remedy}call .compute()")
    dask, name = sys.modules["dask"], call.options["group"].strip("`")
    found = dask.compute(*(dask.delayed(_groups)(part, name) for part in _needed(data, plan).to_delayed()))
    if split := [group for group, parts in Counter(g for groups in found for g in groups).items() if parts > 1]:
        raise ValueError(
            f"{len(split)} of the groups in `{name}`, such as `{split[0]}`, lie in more than one partition; "
            f"bring each together first, with .shuffle(on={name!r})"
        )


def _groups(partition: Any, name: str) -> list[str]:
    frame = frame_of(partition)
    return labels(objects(frame.series(frame.position(name))))[1]


def _settle(call: Call, plan: _native.Plan, data: Any) -> _native.Estimates:
    """The call's prior or rule, learnt if need be."""
    if not plan.learns:
        return plan.estimate(frame_of(data._meta).columns(plan, call.missing))
    needed = _needed(data, plan)
    if plan.has_digest:
        delayed = sys.modules["dask"].delayed
        digests = [delayed(_digest)(partition, call) for partition in needed.to_delayed()]
        while len(digests) > 1:
            digests = [delayed(_merge)(digests[i : i + FAN_IN]) for i in range(0, len(digests), FAN_IN)]
        if digest := digests[0].compute():
            return plan.fit_digest(digest)
    return plan.estimate(frame_of(needed.compute()).columns(plan, call.missing))


def _applying(call: Call, prior: Prior) -> Call:
    """The same call, with the learnt prior in place of the learning."""
    call = deepcopy(call)
    assert call.language is not None
    words = prior._spell(call.language)
    if "rule" in call.options:
        call.options["rule"] = [re.sub(r"learn\s*(\([^)]*\))?", words, call.options["rule"][0])]
    else:
        call.options["prior"] = words
    for learning in ("covariates", "tol"):
        call.options.pop(learning, None)
    return call


def _digest(partition: Any, call: Call) -> str | None:
    """A digest has no room for a hidden count such as `<10`, so a partition with one has none."""
    plan = call.plan()
    columns = frame_of(partition).columns(plan, call.missing)
    hidden = any(kind == "count" and isinstance(c, tuple) for c, (_, kind) in zip(columns, plan.needs, strict=True))
    return None if hidden else plan.digest(columns)


def _merge(digests: list[str | None]) -> str | None:
    whole = [digest for digest in digests if digest]
    return _native.merge_digests(whole[0], whole[1:]) if len(whole) == len(digests) else None


def _apply(partition: Any, call: Call) -> Any:
    fit = Estimates(call, call.plan(), frame_of(partition), None)
    if not fit._handle.converged:
        raise ToleranceError(fit)
    return fit.table
