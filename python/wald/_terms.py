"""Models and losses as objects."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from ._conjugate import Conjugate, Kernel
from ._language import Function, Language, Term, Vectorised, required

Ends: TypeAlias = tuple[float, float]
LINE = (-math.inf, math.inf)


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

    With several parameters, T and eta give several parts, and `parameters` has a pair of ends for each part of theta.
    Such a family is used through `conjugate`.
    """

    name: str
    _: KW_ONLY
    A: Function
    T: Function | None = None
    eta: Function | None = None
    h: Function | None = None
    log_h: Function | None = None
    carrier: Function | None = None
    parameters: Ends | Sequence[Ends] = LINE
    outcomes: Ends = LINE
    discrete: bool = False

    def __post_init__(self) -> None:
        _check(self.name, *self._ranges, self.outcomes)
        if self.h and self.log_h:
            raise ValueError("give h or log_h, not both")

    @property
    def _ranges(self) -> list[Ends]:
        return [(low, high) for low, high in np.reshape(np.array(self.parameters, dtype=np.float64), (-1, 2)).tolist()]

    def conjugate(self, mean: Any, k: float) -> Conjugate:
        """The conjugate prior that is worth k observations whose statistic T has this mean, in any dimension."""
        centre = np.atleast_1d(np.asarray(mean, dtype=np.float64))
        if centre.ndim > 1 or not (np.isfinite(centre).all() and 0 <= k < math.inf):
            raise ValueError("a conjugate prior needs a finite mean for each part of T, and a k of 0 or more")
        ranges = self._ranges * len(centre) if len(self._ranges) == 1 else self._ranges
        kernel = Kernel(self.T or np.asarray, self.eta or np.asarray, self.A, self.carrier or _one, ranges)
        return Conjugate(kernel, centre, float(k))

    @property
    def _parts(self) -> list[_Scalar]:
        """T, eta, A, ln h and the log of the carrier."""
        log_base = _Scalar(self.log_h) if self.log_h else _Scalar(self.h, logarithm=True)
        return [_Scalar(self.T), _Scalar(self.eta), _Scalar(self.A), log_base, _Scalar(self.carrier, logarithm=True)]

    def _spell(self, language: Language) -> str:
        typical = float(np.clip(1, *self.outcomes))
        if len(self._ranges) > 1 or np.ndim(self._parts[0](typical)) > 0:
            raise ValueError(
                f"`{self.name}` has several parameters, and this needs a model with one; "
                "its posterior is family.conjugate(mean, k).update(values)"
            )
        language.families.append(self)
        return self.name


def _one(_theta: Any) -> float:
    return 1.0


def _check(name: str, *ranges: Ends) -> None:
    if not name.isidentifier():
        raise ValueError(f"a model's name is one word, such as rayleigh, not {name!r}")
    if not all(low < high for low, high in ranges):
        raise ValueError("`parameters` and `outcomes` each need two ends, with the lower one first")


@dataclass(frozen=True)
class Likelihood(Term):
    """The model whose log-density is `log_density(x, theta)`, a function of arrays. Use it wherever a model goes.

    It must include its constant, and be -inf where x is impossible. A third parameter is a known, positive argument,
    which `model("se")` or `model(2)` gives. `parameters` and `outcomes` say where theta and x lie, `discrete` that x is
    a whole number, and `location` that x - theta has one law at every theta, centred on 0.
    """

    log_density: Function
    _: KW_ONLY
    name: str = "likelihood"
    parameters: Ends = LINE
    outcomes: Ends = LINE
    discrete: bool = False
    location: bool = False
    _given: float | str | None = None

    def __post_init__(self) -> None:
        _check(self.name, self.parameters, self.outcomes)
        if len(required(self.log_density)) > 3:
            raise ValueError("a log-density takes x, theta and at most one known argument")

    @property
    def argument(self) -> str | None:
        """The name of the known argument."""
        return next(iter(required(self.log_density)[2:]), None)

    @property
    def _vectorised(self) -> Vectorised:
        return Vectorised(self.log_density)

    def __call__(self, argument: float | str) -> "Likelihood":
        """The model with its known argument: a number, or arithmetic on columns."""
        return replace(self, _given=argument)

    def _spell(self, language: Language) -> str:
        language.families.append(self)
        return self.name if self._given is None else f"{self.name}({language.spell(self._given)})"
