"""Each command as a function, with its options as keywords."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ._answers import Answer, Combination, Comparison, Design, Minimax, Verification
from ._arrays import File
from ._calls import Actions, LossLike, ModelLike, call_of, deliver, model_words
from ._estimates import Estimates
from ._language import Function, Language, Range, Term
from ._prior import Prior, PriorLike
from ._rule import Rule, RuleLike
from ._tables import fit_table

A = TypeVar("A", bound=Answer)


def _answer(kind: type[A], command: str, keywords: dict[str, Any], bracket: str | None = None) -> A:
    """The result of a command on the `model` among its keywords."""
    language = Language()
    result = kind(call_of(command, {"model": model_words(keywords.pop("model"), language)}, language, keywords))
    deliver(result, result._handle.converged, keywords, bracket)
    return result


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
    return fit_table("estimate", dict(locals()))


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
    return fit_table("choose", keywords | dict(formula=formula, data=data, group=group, control=control, lowest=lowest))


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
    action: Actions | None = None,
    actions: Actions | None = None,
    states: Any = None,
    dim: int | None = None,
    tol: float | None = None,
    output: File | None = None,
    plot: File | None = None,
    report: File | None = None,
    title: str | None = None,
) -> Comparison:
    """Compare rules by their risk at every theta.

    Args:
        model: Such as `"binomial(20)"`.
        rules: Each is text, a `Rule`, or a function of x. The default is `raw`.
        rule: One rule more.
        prior: The proper prior that Bayes risks are averaged over.
        at: The values of theta at which to give the risk, bias and variance.
        dim: There are this many normal means, and x, theta, `range` and `at` are lengths.

    The other keywords and the exceptions are those of `estimate`.
    """
    keywords = dict(locals())
    del keywords["rules"]
    listed = [] if rules is None else [rules] if isinstance(rules, str | Term) or callable(rules) else list(rules)
    return _answer(Comparison, "risk", keywords | {"rule": listed + ([] if rule is None else [rule]) or None})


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
    action: Actions | None = None,
    actions: Actions | None = None,
    states: Any = None,
    dim: int | None = None,
    tol: float | None = None,
    save: File | None = None,
    output: File | None = None,
    plot: File | None = None,
    report: File | None = None,
    title: str | None = None,
) -> Minimax:
    """Find the rule with the best worst case, and a bracket on its risk.

    Args:
        model: Such as `"normal(1)"`.
        rule: A rule of your own, to check whether it is minimax.
        prior: A prior of your own, to check whether it is least favourable.
        sequence: A sequence of priors written in m, such as `"normal(0, m)"`.
        dim: There are this many normal means, and x, theta and `range` are lengths.

    The other keywords and the exceptions are those of `estimate`.
    """
    return _answer(Minimax, "minimax", locals() | {"rule": None if rule is None else [rule]}, "risk")


def design(
    model: ModelLike,
    *,
    n: float | None = None,
    regret: float | None = None,
    population: float | None = None,
    risk: float | None = None,
    arms: int | None = None,
    prior: "PriorLike | None" = None,
    loss: LossLike | None = None,
    target: str | Function | None = None,
    range: Range | None = None,
    output: File | None = None,
    plot: File | None = None,
    report: File | None = None,
    title: str | None = None,
) -> Design:
    """Find how large a test should be, when the arm that looks best is shipped.

    Args:
        model: One unit's, such as `"bernoulli"` or `"normal(sd=3)"`.
        n: Gives the worst `regret` with this many units in each arm.
        regret: Finds the least size of each arm whose worst regret is at most this.
        population: With a `prior`, finds the size that earns most over this many units in all.
        risk: Finds the least sample whose minimax risk, or Bayes risk under a `prior`, is at most this.
        arms: The number of arms, 2 by default.

    The other keywords and the exceptions are those of `estimate`.
    """
    return _answer(Design, "design", dict(locals()))


def verify(
    rule: File | Rule | Minimax,
    *,
    tol: float | None = None,
    output: File | None = None,
    report: File | None = None,
    title: str | None = None,
) -> Verification:
    """Prove the bracket of a minimax rule in interval arithmetic.

    Args:
        rule: The result of `minimax`, its rule, or the path of a file that it saved.
        tol: The relative gap to prove, 1e-8 by default. A wider one raises a `ToleranceError` that holds the proof.
    """
    language, keywords = Language(), {"tol": tol, "output": output, "report": report, "title": title}
    rule = rule.rule if isinstance(rule, Minimax) else rule
    file = language.keep("rule", json.dumps(rule.to_json())) if isinstance(rule, Rule) else os.fspath(rule)
    result = Verification(call_of("verify", {"file": file}, language, keywords))
    deliver(result, result._handle.converged, keywords, "risk")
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
    title: str | None = None,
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
    keywords = dict(locals())
    estimates = {name: keywords.pop(name) for name in ("unbiased", "precise", "cov", "corr", "max_bias")}
    if not all(value is None or np.isfinite(value).all() for value in estimates.values()):
        raise ValueError("the estimates, their standard errors, `cov`, `corr` and `max_bias` must be finite")
    result = Combination(call_of("combine", {"estimates": estimates}, Language(), keywords))
    deliver(result, result._handle.converged, keywords, "regret")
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
