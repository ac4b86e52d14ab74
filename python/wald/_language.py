"""Python objects as words of the language that Rust parses."""

import inspect
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from . import _native
from ._arrays import Array

Function: TypeAlias = Callable[..., Any]
Range: TypeAlias = str | tuple[float | None, float | None] | Sequence[float | None]


class Term:
    """An object that stands for some words."""

    def _spell(self, language: "Language") -> str:
        raise NotImplementedError


@dataclass(frozen=True)
class Vectorised:
    """A caller's function as Rust needs it: one number for each point, and no warnings from the far tails."""

    function: Function

    def __call__(self, *columns: Array) -> Array:
        points = np.broadcast_arrays(*columns)
        values = self._values(*points)
        # One number for many points may be their mean or their sum, so each is asked for by itself.
        if values.ndim == 0 and points[0].size > 1:
            return np.concatenate([self(*(column[i : i + 1] for column in points)) for i in range(points[0].size)])
        if values.ndim > 0 and values.shape != points[0].shape:
            raise ValueError(f"{self.function!r} returned shape {values.shape} for {points[0].size} points")
        return np.broadcast_to(values, points[0].shape)

    def _values(self, *points: Array) -> Array:
        with np.errstate(all="ignore"):
            result = self.function(*points)
        if result is None:
            raise TypeError(f"{self.function!r} returned None instead of numbers")
        return np.asarray(result, dtype=np.float64)


@dataclass
class Language:
    """The functions, families and saved objects that a call's words refer to."""

    functions: dict[str, Vectorised] = field(default_factory=dict)
    families: list[Term] = field(default_factory=list)
    saved: dict[str, str] = field(default_factory=dict)

    def scope(self) -> _native.Scope:
        return _native.Scope(self.functions, self.families, self.saved)

    def keep(self, kind: str, text: str) -> str:
        """The words for a saved prior or rule."""
        name = _unused(f"<{kind}>", self.saved)
        self.saved[name] = text
        return f"@{name}"

    def spell(self, value: object, *variables: str) -> str:
        """The words for text, a number, a term, or a function of these variables."""
        if isinstance(value, str):
            return value
        if isinstance(value, Term):
            return value._spell(self)
        if callable(value) and variables:
            stem = re.sub(r"\W", "", getattr(value, "__name__", "function"))
            name = _unused(f"py_{stem}", self.functions)
            self.functions[name] = Vectorised(value)
            return f"{name}({', '.join(variables)})"
        if isinstance(value, int | float | np.number):
            return repr(float(value)).removesuffix(".0")
        raise TypeError(f"expected text in wald's language, or an object that stands for some, not {value!r}")

    def rule(self, rule: object) -> str:
        """A function gets x, and then what its other parameters name: `n`, or the model's argument."""
        if not inspect.isfunction(rule):
            return self.spell(rule, "x")
        return self.spell(rule, "x", *required(rule)[1:])

    def range(self, span: Range) -> str:
        if isinstance(span, str):
            return span
        if len(span) != 2:
            raise ValueError(f"a range has two ends, as in (-3, 3) or (0, None), not {span!r}")
        ends = zip(span, (-math.inf, math.inf), strict=True)
        return "..".join("" if end is None or end == far else self.spell(float(end)) for end, far in ends)


def required(function: Function) -> list[str]:
    """The names of a plain function's parameters that have no default."""
    parameters = inspect.signature(function).parameters.values() if inspect.isfunction(function) else ()
    return [p.name for p in parameters if p.default is p.empty and p.kind is p.POSITIONAL_OR_KEYWORD]


def _unused(name: str, taken: dict[str, Any]) -> str:
    count = 1
    while (numbered := f"{name}{count}" if count > 1 else name) in taken:
        count += 1
    return numbered
