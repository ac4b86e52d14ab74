"""The commands that read no table."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ._answers import Answer, Combination, Comparison, Design, Minimax, Verification
from ._arrays import File
from ._calls import Actions, LossLike, ModelLike, call_of, deliver, model_words
from ._language import Function, Language, Range, Term
from ._prior import Prior, PriorLike
from ._rule import Rule, RuleLike

A = TypeVar("A", bound=Answer)


def _answer(kind: type[A], command: str, keywords: dict[str, Any], bracket: str | None = None) -> A:
    """The result of a command on the `model` among its keywords."""
    language = Language()
    result = kind(call_of(command, {"model": model_words(keywords.pop("model"), language)}, language, keywords))
    deliver(result, result._handle.converged, keywords, bracket)
    return result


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
    rule: File | Rule | Minimax, *, tol: float | None = None, output: File | None = None, report: File | None = None
) -> Verification:
    """Prove the bracket of a minimax rule in interval arithmetic.

    Args:
        rule: The result of `minimax`, its rule, or the path of a file that it saved.
        tol: The relative gap to prove, 1e-8 by default. A wider one raises a `ToleranceError` that holds the proof.
    """
    language, keywords = Language(), {"tol": tol, "output": output, "report": report}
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
