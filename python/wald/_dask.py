"""Tables beyond one machine: reduce each partition to a digest, learn from their merger, and apply to each."""

import json
import re
import sys
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from html import escape
from typing import Any

from . import _native
from ._arrays import Array, Column
from ._estimates import Estimates
from ._frames import Frame, frame_of
from ._prior import Prior
from ._result import Call, Rebuilt, ToleranceError

FAN_IN = 8
"""The digests that one task merges."""
PER_ROW = ("above", "below", "predict")


class DaskEstimates(Estimates):
    """Estimates for a Dask frame. The prior is learnt at once, and `table` is a lazy Dask frame.

    An array such as `estimate` computes that one column. Pictures, reports, posteriors, `log_likelihood`, `write`
    and `to_json` first gather the whole table on this machine.
    """

    def __init__(self, call: Call, data: Any, prior: Prior | None) -> None:
        if call.options.keys() & {"pool", "pool_by"}:
            raise ValueError("pooling needs each sample's rows together; add them up with groupby, or call .compute()")
        self._data, self._given, self._samples, self._arrays = data, prior, None, {}
        # Nothing has been computed for the rows yet, so the summary speaks of the prior alone.
        bare = replace(call, options={key: value for key, value in call.options.items() if key not in PER_ROW})
        settled = _settle(bare, data)
        self._fields = {key: value for key, value in json.loads(settled.head()).items() if key != "missing"}
        self.prior = self._prior_of(settled)
        self._call = _applying(call, self.prior) if self.prior and call.plan().learns else call
        empty = Estimates(self._call, self._call.plan(), frame_of(data._meta), None)
        self._names, self.components = empty._names, empty.components
        self.table = data.map_partitions(_apply, self._call, meta=empty.table)

    @cached_property
    def _frame(self) -> Frame:  # type: ignore[override]
        return frame_of(self._data.compute())

    @cached_property
    def _columns(self) -> list[Column]:  # type: ignore[override]
        return self._frame.columns(self._call.plan())

    def _column(self, name: str, each_row: bool = False) -> Array:
        if name in self._names and (name, False) not in self._arrays:
            added = self.table.columns[len(self._data.columns) :]
            self._arrays[name, False] = self.table[added[self._names.index(name)]].compute().to_numpy()
        return super()._column(name)

    def __repr__(self) -> str:
        return f"Estimates for {self._data.npartitions} partitions, in the lazy frame `table`.\n{self.summary}"

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"

    def __getstate__(self) -> dict[str, Any]:
        return Rebuilt.__getstate__(self)


def _settle(call: Call, data: Any) -> _native.Estimates:
    """The call's prior or rule, learnt if need be."""
    plan, empty = call.plan(), frame_of(data._meta)
    if not plan.learns:
        return plan.estimate(empty.columns(plan))
    needed = data[list(dict.fromkeys(empty.keys[empty.position(name)] for name, _ in plan.needs))]
    if not plan.has_digest:
        return plan.estimate(frame_of(needed.compute()).columns(plan))
    delayed = sys.modules["dask"].delayed
    digests = [delayed(_digest)(partition, call) for partition in needed.to_delayed()]
    while len(digests) > 1:
        digests = [delayed(_merge)(digests[i : i + FAN_IN]) for i in range(0, len(digests), FAN_IN)]
    return plan.fit_digest(digests[0].compute())


def _applying(call: Call, prior: Prior) -> Call:
    """The same call, with the learnt prior in place of the learning."""
    call = deepcopy(call)
    assert call.language is not None
    words = prior._spell(call.language)
    if "rules" in call.options:
        call.options["rules"] = [re.sub(r"learn\s*(\([^)]*\))?", words, call.options["rules"][0])]
    else:
        call.options["prior"] = words
    call.options.pop("covariates", None)
    return call


def _digest(partition: Any, call: Call) -> str:
    plan = call.plan()
    return plan.digest(frame_of(partition).columns(plan))


def _merge(digests: list[str]) -> str:
    return _native.merge_digests(digests[0], digests[1:])


def _apply(partition: Any, call: Call) -> Any:
    fit = Estimates(call, call.plan(), frame_of(partition), None)
    if not fit._handle.converged:
        raise ToleranceError(fit)
    return fit.table
