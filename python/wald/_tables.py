"""The commands that read a table."""

import warnings
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

from . import _native
from ._arrays import File
from ._calls import Actions, LossLike, ModelLike, call_of, deliver, model_words
from ._columns import is_from
from ._dask import DaskEstimates
from ._estimates import Estimates
from ._frames import Frame, Read, frame_of
from ._language import Function, Language, Range
from ._prior import Prior, PriorLike
from ._result import CheckWarning
from ._rule import RuleLike

READING = ("sheet", "decimal", "encoding")
"""The keywords that only a file has a use for."""


def estimate(
    formula: str | tuple[str | float, ModelLike],
    data: Any = None,
    *,
    prior: "PriorLike | None" = None,
    rule: "RuleLike | None" = None,
    loss: LossLike | None = None,
    target: str | Function | None = None,
    range: Range | None = None,
    n: float | None = None,
    pool: bool = False,
    pool_by: str | Sequence[str] | None = None,
    weights: str | None = None,
    freq: str | None = None,
    covariates: str | int | Sequence[str] | None = None,
    group: str | None = None,
    by: str | None = None,
    corr: Any = None,
    censored: str | Sequence[str] | Mapping[str, Range] | None = None,
    truncated: Range | None = None,
    where: str | None = None,
    action: Actions | None = None,
    actions: Actions | None = None,
    states: Any = None,
    holdout: str | None = None,
    predict: str | float | None = None,
    level: float | None = None,
    above: float | str | None = None,
    below: float | str | None = None,
    null: float | None = None,
    rank: bool = False,
    top: float | None = None,
    lowest: bool = False,
    fdr: float | None = None,
    cap: float | None = None,
    tol: float | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    missing: str | Sequence[str] | None = None,
    encoding: str | None = None,
    prefix: str | None = None,
    label: str | None = None,
    save: File | None = None,
    output: File | None = None,
    plot: File | None = None,
    report: File | None = None,
    view: str | None = None,
    title: str | None = None,
) -> Estimates:
    """Estimate theta for one observation, a sample, or each row of a table.

    Args:
        formula: `"OBSERVED ~ MODEL"` in numbers or columns, or the pair `(observed, model)`.
        data: A pandas, polars, pyarrow or Dask frame, a dict of arrays or lists, or a file's path.
        prior: Text, a `Prior`, a frozen `scipy.stats` distribution, or a log-density in theta.
            By default a table's is learnt, and anything else gets Jeffreys's.
        rule: A rule to apply instead of a prior's: text, a `Rule`, or a function of x.
        loss: Text, a `Loss`, or a function of (theta, d). The default is squared error.
        target: The function of theta to estimate.
        range: Where theta lies, as (low, high), with None for an end that is infinite.
        n: The observed value is the mean of this many observations.
        pool: All rows are one sample.
        pool_by: Rows that agree in this column, or in these, are one sample.
        weights: A pooled row's variance is inversely as this column.
        freq: Each row stands for as many units as this column says.
        covariates: What a learnt prior's mean depends on: `"a + log(b)"`, or a list of columns. 1 is one prior for all.
        group: Rows that agree in this column share a level of their own.
        by: Each value of this column has a separate prior.
        corr: The correlation of several metrics' errors: a number, a column, or a matrix.
        censored: The words that stand for hidden counts, as in `{"Suppressed": (0, 9)}`.
        truncated: A row is in the table only if its observed value is in this range.
        where: Only the rows that pass this test are used, as in `"year == 2024"`.
        action: Finitely many actions in place of a loss, as `{name: its loss in theta}`. `actions` is the same.
        states: The only values that theta takes.
        holdout: The formula of later data in the same rows, to score the estimates against.
        predict: The size of a future observation to predict.
        level: The level of the intervals, 0.95 by default.
        above: Adds `p_above`, the probability that the target is above this, which may use columns.
        below: Adds `p_below`.
        null: Theta may be exactly this. Adds `lfdr` and `lfsr`.
        rank: Adds each unit's expected rank, with its interval.
        top: Adds `p_top`, the probability of being among this many best units, or this share.
        lowest: The lowest theta is the best.
        fdr: Adds `false_rate`, and `selected` for the rows that can be named at this false discovery rate.
        cap: Keeps each row's risk under this multiple of its raw value's.
        tol: The relative gap to reach, where a prior or rule is solved for.
        sheet: The sheet of a workbook.
        decimal: The decimal mark of a file that leaves it in doubt.
        missing: Further spellings of a missing value.
        encoding: The encoding of a file that is not in UTF-8.
        prefix: The start of the new columns' names.
        label: The column that names the units.
        save: A file for the prior or rule.
        output: A file for the table.
        plot: An SVG or PNG file for the picture.
        report: An HTML file for the report.
        view: The name of another picture.
        title: The title of the picture and the report.

    Warns:
        CheckWarning: The rows do not bear out something that the fit assumes.

    Raises:
        ValueError: The call or the data is wrong.
        ToleranceError: The tolerance was not reached.
    """
    return _fit("estimate", dict(locals()))


def choose(
    formula: str | tuple[str | float, ModelLike],
    data: Any = None,
    *,
    group: str | None = None,
    control: str | tuple[str, Any] | Mapping[str, Any] | None = None,
    lowest: bool = False,
    **keywords: Any,
) -> Estimates:
    """Give each arm's chance of being the best, `p_best`, and the `expected_loss` of shipping it.

    Args:
        formula: As for `estimate`. The rows are the arms.
        group: Rows that agree in this column are the arms of one test.
        control: The arm that the others are compared with, as `"arm=A"` or `("arm", "A")`.
        lowest: The lowest theta is the best.

    The other keywords, the warnings and the exceptions are those of `estimate`.
    """
    return _fit("choose", keywords | dict(formula=formula, data=data, group=group, control=control, lowest=lowest))


def _frame(data: Any, plan: _native.Plan, reading: dict[str, Any]) -> Frame:
    if isinstance(data, str | PathLike):
        frame: Frame = Read(data, plan, **reading)
    else:
        frame = Frame({}) if data is None else frame_of(data)
    if plan.needs and frame.is_empty():
        raise ValueError("the table has no rows, so there is nothing to estimate")
    return frame


def _fit(command: str, keywords: dict[str, Any]) -> Estimates:
    language, formula, data = Language(), keywords.pop("formula"), keywords.pop("data")
    if isinstance(formula, tuple):
        formula = f"{language.spell(formula[0])} ~ {model_words(formula[1], language)}"
    reading = {name: keywords.pop(name, None) for name in READING}
    for name in ("rule", "missing"):
        if keywords.get(name) is not None and not isinstance(keywords[name], list | tuple):
            keywords[name] = [keywords[name]]
    call = call_of(command, {"formula": formula}, language, keywords)
    plan = call.plan()
    if data is None and plan.needs:
        raise ValueError(f"the formula names the column `{plan.needs[0][0]}`, but there is no table; give one after it")
    if data is not None and not plan.needs:
        raise ValueError("the formula names no column, so the table would go unread; name its columns, or leave it out")
    if not isinstance(data, str | PathLike) and any(value is not None for value in reading.values()):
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
