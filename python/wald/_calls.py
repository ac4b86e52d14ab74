"""From a function's keywords to a request, and from its result to the files that were asked for."""

import math
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from ._language import Function, Language, Term
from ._prior import Prior
from ._result import Call, ToleranceError
from ._terms import Family, Likelihood, Loss, Model

ModelLike: TypeAlias = str | Model | Family | Likelihood | Function
LossLike: TypeAlias = str | Loss | Function
Actions: TypeAlias = Mapping[str, str | float | Function] | list[str] | tuple[str, ...]

FILES = {"save": "save", "output": "write", "plot": "plot", "report": "report"}
"""Each keyword that names a file, and the method that writes it."""


def model_words(model: object, language: Language) -> str:
    """The words for a model. A plain function is a log-density in x and theta, both on the whole line."""
    return language.spell(Likelihood(model) if callable(model) and not isinstance(model, Term) else model)


def _words(name: str, value: Any, language: Language) -> Any:
    """An option's value as JSON can hold it."""
    match name:
        case "prior":
            return value if isinstance(value, str) else Prior(value)._spell(language)
        case "rule":
            return [language.rule(rule) for rule in value]
        case "loss":
            return language.spell(value, "theta", "d")
        case "target":
            return language.spell(value, "theta")
        case "range" | "truncated":
            return language.range(value)
        case "action" if isinstance(value, Mapping):
            return [f"{action}={language.spell(loss, 'theta')}" for action, loss in value.items()]
        case "censored" if isinstance(value, Mapping):
            return [f"{word}={language.range(span)}" for word, span in value.items()]
        case "control" if not isinstance(value, str):
            column, arm = next(iter(value.items())) if isinstance(value, Mapping) else value
            return f"{column}={language.spell(arm)}"
        case "covariates" if isinstance(value, list | tuple):
            return " + ".join(f"`{column}`" for column in value) or "1"
        case "pool_by" if isinstance(value, list | tuple):
            return ",".join(f"`{column}`" for column in value)
        case "corr" if np.ndim(value) == 2:
            rows = np.asarray(value, dtype=np.float64).tolist()
            return language.keep("corr", "\n".join(",".join(map(repr, row)) for row in rows))
        case "at" | "states" if not isinstance(value, str):
            return [_finite(number) for number in np.asarray(value, dtype=np.float64).ravel().tolist()]
    return _finite(value)


def _finite(value: Any) -> Any:
    """JSON has no infinity, and the language has."""
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def call_of(command: str, subject: dict[str, Any], language: Language, keywords: dict[str, Any]) -> Call:
    """The call, with each option that was given put into words. The keywords that name files are left out."""
    given = {name: value for name, value in keywords.items() if value is not None and value is not False}
    if "actions" in given:
        given["action"] = given.pop("actions")
    own = {name: given.pop(name) for name in ("missing", "prefix", "view", "title") if name in given}
    options = {name: _words(name, value, language) for name, value in given.items() if name not in FILES}
    return Call(command, subject, options, language, **own)


def deliver(result: Any, converged: bool, keywords: dict[str, Any], bracket: str | None = None) -> None:
    """Write the files that were asked for, and then report a missed tolerance."""
    for keyword, method in FILES.items():
        if keywords.get(keyword) is not None:
            getattr(result, method)(keywords[keyword])
    if not converged:
        raise ToleranceError(result, getattr(result, bracket) if bracket else None)
