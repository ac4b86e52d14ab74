"""Models and losses as objects."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from ._language import Function, Language, Term


class _Named(Term):
    def __init__(self, name: str, /, *arguments: float | str | Function, **named: float | str | Function) -> None:
        self.name, self.arguments, self.named = name, arguments, named

    def _spell(self, language: Language) -> str:
        words = [language.spell(value, "theta") for value in self.arguments]
        words += [f"{key}={language.spell(value, 'theta')}" for key, value in self.named.items()]
        return f"{self.name}({', '.join(words)})" if words else self.name

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._spell(Language())!r})"


class Model(_Named):
    """A model by name, whose argument is a number or arithmetic on columns: `Model("binomial", trials=20)`."""


class Loss(_Named):
    """A loss by name: `Loss("quantile", 0.9)`, or `Loss("weighted", f)` for a function of theta."""


@dataclass(frozen=True)
class _Scalar:
    """A caller's function at one point, or its logarithm. As in NumPy, 1/0 is infinite and raises nothing."""

    function: Function | None
    logarithm: bool = False

    def __call__(self, point: float) -> Any:
        if self.function is None:
            return 0.0 if self.logarithm else point
        with np.errstate(all="ignore"):
            value = self.function(np.float64(point))
            return np.log(value) if self.logarithm else value


@dataclass(frozen=True)
class Family(Term):
    """The exponential family p(x | theta) = exp(eta(theta) T(x) - A(theta)) h(x). Use it wherever a model goes.

    `eta` defaults to theta itself, and `T` to x. `carrier` is the density in theta, up to a constant, that the
    conjugate priors tilt; it and `h` default to 1. Where h would overflow or underflow, give `log_h` instead.
    `parameters` and `outcomes` say where theta and x lie, and `discrete` that x is a whole number.
    """

    name: str
    _: KW_ONLY
    A: Function
    T: Function | None = None
    eta: Function | None = None
    h: Function | None = None
    log_h: Function | None = None
    carrier: Function | None = None
    parameters: tuple[float, float] = (-math.inf, math.inf)
    outcomes: tuple[float, float] = (-math.inf, math.inf)
    discrete: bool = False

    def __post_init__(self) -> None:
        if not self.name.isidentifier():
            raise ValueError(f"a family's name is one word, such as rayleigh, not {self.name!r}")
        if self.h and self.log_h:
            raise ValueError("give h or log_h, not both")
        if not (self.parameters[0] < self.parameters[1] and self.outcomes[0] < self.outcomes[1]):
            raise ValueError("`parameters` and `outcomes` each need two ends, with the lower one first")

    @property
    def _parts(self) -> list[_Scalar]:
        """T, eta, A, ln h and the log of the carrier."""
        log_base = _Scalar(self.log_h) if self.log_h else _Scalar(self.h, logarithm=True)
        return [_Scalar(self.T), _Scalar(self.eta), _Scalar(self.A), log_base, _Scalar(self.carrier, logarithm=True)]

    def _spell(self, language: Language) -> str:
        language.families.append(self)
        return self.name
