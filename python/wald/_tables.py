"""From the keywords of a command that reads a table to its estimates."""

import warnings
from os import PathLike
from typing import Any

from . import _native
from ._calls import call_of, deliver, model_words
from ._columns import is_from
from ._dask import DaskEstimates
from ._estimates import Estimates
from ._frames import Frame, Read, frame_of
from ._language import Language
from ._prior import Prior
from ._result import CheckWarning

READING = ("sheet", "decimal", "encoding")
"""The keywords that only a file has a use for."""


def _frame(data: Any, plan: _native.Plan, reading: dict[str, Any]) -> Frame:
    if data is None:
        return Frame({})
    is_file = isinstance(data, str | PathLike)
    frame = Read(data, plan, **dict.fromkeys(READING) | reading) if is_file else frame_of(data)
    if plan.needs and frame.is_empty():
        raise ValueError("the table has no rows, so there is nothing to estimate")
    return frame


def fit_table(command: str, keywords: dict[str, Any]) -> Estimates:
    language, formula, data = Language(), keywords.pop("formula"), keywords.pop("data")
    if isinstance(formula, tuple):
        formula = f"{language.spell(formula[0])} ~ {model_words(formula[1], language)}"
    reading = {name: value for name in READING if (value := keywords.pop(name, None)) is not None}
    for name in ("rule", "missing"):
        if keywords.get(name) is not None and not isinstance(keywords[name], list | tuple):
            keywords[name] = [keywords[name]]
    call = call_of(command, {"formula": formula}, language, keywords)
    plan = call.plan()
    if data is None and plan.needs:
        raise ValueError(f"the formula names the column `{plan.needs[0][0]}`, but there is no table; give one after it")
    if data is not None and not plan.needs:
        raise ValueError("the formula names no column, so the table would go unread; name its columns, or leave it out")
    if reading and not isinstance(data, str | PathLike):
        raise ValueError("`sheet`, `decimal` and `encoding` say how to read a file; give its path, or leave them out")
    given = None if keywords.get("prior") is None else Prior(keywords["prior"])
    if is_from("dask.dataframe", "DataFrame", data):
        fit: Estimates = DaskEstimates(call, data, given)
        converged, failed = fit.converged, [_native.spell(c["message"]) for c in fit.checks if not c["passed"]]
    else:
        fit = Estimates(call, plan, _frame(data, plan, reading | {"missing": list(call.missing)}), given)
        converged, failed = fit._handle.converged, fit._handle.warnings
    for message in failed:
        warnings.warn(message, CheckWarning, stacklevel=3)
    deliver(fit, converged, keywords)
    return fit
