"""One function for each command."""

import json
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from . import _frames
from ._answers import Combination, Comparison, Minimax
from ._arrays import File
from ._dask import DaskEstimates
from ._estimates import Estimates
from ._language import Function, Language, Range, Term
from ._prior import Prior, PriorLike
from ._result import Call, ToleranceError
from ._rule import Rule, RuleLike
from ._terms import Family, Loss, Model

ModelLike: TypeAlias = str | Model | Family
LossLike: TypeAlias = str | Loss | Function


def _call(command: str, arguments: tuple[Any, ...], language: Language, **given: Any) -> Call:
    """The call, with each option that was given put into words."""
    options = {name: value for name, value in given.items() if value is not None}
    for name, value in options.items():
        match name:
            case "prior":
                options[name] = value if isinstance(value, str) else Prior(value)._spell(language)
            case "rules":
                options[name] = [language.rule(rule) for rule in value]
            case "loss":
                options[name] = language.spell(value, "theta", "d")
            case "target":
                options[name] = language.spell(value, "theta")
            case "predict":
                options[name] = language.spell(value)
            case "range":
                options[name] = language.range(value)
            case "covariates" if not isinstance(value, str):
                options[name] = " + ".join(f"`{column}`" for column in value)
            case "at":
                options[name] = np.asarray(value, dtype=np.float64).ravel().tolist()
    return Call(command, arguments, options, language)


def _deliver(result: Any, converged: bool, bracket: str | None = None, **files: File | None) -> None:
    """Write the files that were asked for, each by the method of its name, and then report a missed tolerance."""
    for method, path in files.items():
        if path is not None:
            getattr(result, method)(path)
    if not converged:
        raise ToleranceError(result, getattr(result, bracket) if bracket else None)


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
    pool_by: str | None = None,
    freq: str | None = None,
    covariates: str | Sequence[str] | None = None,
    predict: str | float | None = None,
    level: float | None = None,
    above: float | None = None,
    below: float | None = None,
    cap: float | None = None,
    tol: float | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    save: File | None = None,
    output: File | None = None,
    plot: File | None = None,
    report: File | None = None,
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
        pool_by: Rows that agree in this column are one sample.
        freq: Each row stands for as many units as this column says.
        covariates: What a learnt prior's mean depends on: `"a + log(b)"`, or a list of columns.
        predict: The size of a future observation to predict.
        level: The level of the intervals, 0.95 by default.
        above: Adds `p_above`, the probability that the target is above this.
        below: Adds `p_below`.
        cap: Keeps each row's risk under this multiple of its raw value's.
        tol: The relative gap to reach, where a prior or rule is solved for.
        sheet: The sheet of a workbook.
        decimal: The decimal mark of a file that leaves it in doubt.
        save: A file for the prior or rule.
        output: A file for the table.
        plot: An SVG or PNG file for the picture.
        report: An HTML file for the report.

    Raises:
        ValueError: The call or the data is wrong.
        ToleranceError: The tolerance was not reached.
    """
    language = Language()
    if isinstance(formula, tuple):
        formula = " ~ ".join(map(language.spell, formula))
    call = _call(
        "estimate",
        (formula,),
        language,
        prior=prior,
        rules=None if rule is None else [rule],
        loss=loss,
        target=target,
        range=range,
        n=n,
        pool=pool or None,
        pool_by=pool_by,
        freq=freq,
        covariates=covariates,
        predict=predict,
        level=level,
        above=above,
        below=below,
        cap=cap,
        tol=tol,
    )
    plan = call.plan()
    if data is None and plan.needs:
        raise ValueError(f"the formula names the column `{plan.needs[0][0]}`, but there is no table; give one after it")
    if data is not None and not plan.needs:
        raise ValueError("the formula names no column, so the table would go unread; name its columns, or leave it out")
    given = None if prior is None else Prior(prior)
    if isinstance(data, str | PathLike):
        frame = _frames.read(data, plan, sheet, decimal)
    elif sheet is not None or decimal is not None:
        raise ValueError("`sheet` and `decimal` say how to read a file; give its path, or leave them out")
    elif _frames.is_from("dask.dataframe", "DataFrame", data):
        spread = DaskEstimates(call, data, given)
        _deliver(spread, spread.converged, save=save, write=output, plot=plot, report=report)
        return spread
    else:
        frame = _frames.Frame({}) if data is None else _frames.frame_of(data)
    if plan.needs and frame.is_empty():
        raise ValueError("the table has no rows, so there is nothing to estimate")
    fit = Estimates(call, plan, frame, given)
    _deliver(fit, fit._handle.converged, save=save, write=output, plot=plot, report=report)
    return fit


def risk(
    model: ModelLike,
    rules: "Iterable[RuleLike] | RuleLike | None" = None,
    *,
    rule: "RuleLike | None" = None,
    prior: "PriorLike | None" = None,
    loss: LossLike | None = None,
    target: str | Function | None = None,
    range: Range | None = None,
    n: float | None = None,
    at: Any = None,
    tol: float | None = None,
    output: File | None = None,
    plot: File | None = None,
    report: File | None = None,
) -> Comparison:
    """Compare rules by their risk at every theta.

    Args:
        model: Such as `"binomial(20)"`.
        rules: Each is text, a `Rule`, or a function of x. The default is `raw`.
        rule: One rule more.
        prior: The proper prior that Bayes risks are averaged over.
        at: The values of theta at which to give the risk, bias and variance.

    The other keywords and the exceptions are those of `estimate`.
    """
    listed = [] if rules is None else [rules] if isinstance(rules, str | Term) or callable(rules) else list(rules)
    language = Language()
    call = _call(
        "risk",
        (language.spell(model),),
        language,
        rules=listed + ([] if rule is None else [rule]),
        prior=prior,
        loss=loss,
        target=target,
        range=range,
        n=n,
        at=at,
        tol=tol,
    )
    result = Comparison(call)
    _deliver(result, result._handle.converged, write=output, plot=plot, report=report)
    return result


def minimax(
    model: ModelLike,
    *,
    range: Range | None = None,
    loss: LossLike | None = None,
    target: str | Function | None = None,
    n: float | None = None,
    rule: "RuleLike | None" = None,
    prior: "PriorLike | None" = None,
    sequence: str | None = None,
    tol: float | None = None,
    save: File | None = None,
    output: File | None = None,
    plot: File | None = None,
    report: File | None = None,
) -> Minimax:
    """Find the rule with the best worst case, and a bracket on its risk.

    Args:
        model: Such as `"normal(1)"`.
        rule: A rule of your own, to check whether it is minimax.
        prior: A prior of your own, to check whether it is least favourable.
        sequence: A sequence of priors written in m, such as `"normal(0, m)"`.

    The other keywords and the exceptions are those of `estimate`.
    """
    language = Language()
    call = _call(
        "minimax",
        (language.spell(model),),
        language,
        range=range,
        loss=loss,
        target=target,
        n=n,
        rules=None if rule is None else [rule],
        prior=prior,
        sequence=sequence,
        tol=tol,
    )
    result = Minimax(call)
    _deliver(result, result._handle.converged, "risk", save=save, write=output, plot=plot, report=report)
    return result


def combine(
    unbiased: tuple[float, float],
    precise: tuple[float, float],
    cov: float | None = None,
    *,
    corr: float | None = None,
    max_bias: float | None = None,
    cap: float | None = None,
    tol: float | None = None,
    output: File | None = None,
    plot: File | None = None,
    report: File | None = None,
) -> Combination:
    """Combine an unbiased estimate with a more precise one that may be biased.

    Args:
        unbiased: The unbiased estimate and its standard error.
        precise: The other estimate and its standard error.
        cov: The covariance of the two estimates.
        corr: Their correlation. Give this or `cov`.
        max_bias: The most that the precise estimate's bias can be, in its own units.
        cap: Keeps the risk under this multiple of the unbiased estimate's, whatever the bias.

    The other keywords and the exceptions are those of `estimate`.
    """
    pairs = tuple(map(float, unbiased)), tuple(map(float, precise))
    result = Combination(_call("combine", pairs, Language(), cov=cov, corr=corr, max_bias=max_bias, cap=cap, tol=tol))
    _deliver(result, result._handle.converged, "regret", write=output, plot=plot, report=report)
    return result


def load(path: File) -> Prior | Rule:
    """The rule in a file that `--save` or `save=` wrote, or else its prior."""
    try:
        content = json.loads(Path(path).read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is not a saved prior or rule ({error}); write one with save=") from None
    if not isinstance(content, dict) or "format" not in content:
        raise ValueError(f"{path} is not a saved prior or rule, since it has no `format` version; write one with save=")
    return Rule(content) if content.get("rule") else Prior(content)
