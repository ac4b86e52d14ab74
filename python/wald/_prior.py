"""Priors as objects."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, TypeAlias

import numpy as np

from . import _native
from ._arrays import Array, File
from ._distribution import Distribution
from ._json import FORMAT, attribute, decoded, encoded, save
from ._language import Function, Language, Term

MOST_ATOMS = 100_000


class Frozen(Protocol):
    """A frozen `scipy.stats` distribution."""

    def support(self) -> Any: ...


PriorLike: TypeAlias = "str | Prior | Frozen | Function | Mapping[str, Any]"


@dataclass(frozen=True)
class _Mixture:
    parts: tuple[tuple[float, "Prior"], ...]


class _Field(float):
    """A field of a prior that has a method's name, such as a normal's `mean`. Calling it calls the method."""

    method: Callable[[], float]

    def __call__(self) -> float:
        return self.method()


class Prior(Distribution, Term):
    """A prior: text such as `"beta(2, 3)"`, a frozen `scipy.stats` distribution, a log-density in theta, or JSON.

    The fields of its JSON are attributes, as in `prior.family`, `prior.alpha` or `prior.support`.
    A proper one has the methods of a posterior, such as `mean()`, `ppf(q)` and `sample(size)`.
    Priors mix: `0.8 * Prior("beta(6, 24)") + 0.2 * Prior("beta(1, 1)")`.
    """

    def __init__(self, source: "PriorLike | _Mixture") -> None:
        self._source: Any = source._source if isinstance(source, Prior) else source
        if isinstance(source, Mapping):
            self._source = dict(source) if "format" in source else {"format": FORMAT, "prior": dict(source)}

    def _spell(self, language: Language) -> str:
        source = self._source
        if isinstance(source, str):
            return source
        if isinstance(source, dict):
            return language.keep("prior", json.dumps(source, default=encoded))
        if isinstance(source, _Mixture):
            return " + ".join(f"{weight!r}*({prior._spell(language)})" for weight, prior in source.parts)
        if hasattr(source, "support") or hasattr(source, "alpha") and hasattr(source, "rvs"):
            return _from_scipy(source, language)
        # Calling such an object, as a kernel density estimate, gives its density and not the logarithm.
        if hasattr(source, "logpdf"):
            return f"logdensity({language.spell(_on_the_line(source.logpdf), 'theta')})"
        if hasattr(source, "pdf"):
            return f"density({language.spell(source.pdf, 'theta')})"
        if callable(source):
            return f"logdensity({language.spell(source, 'theta')})"
        raise TypeError(f"a prior is text, a wald.Prior, a frozen distribution or a log-density, not {source!r}")

    def to_json(self) -> dict[str, Any]:
        """The prior as `--json` prints it."""
        if isinstance(self._source, dict):
            return dict(self._source.get("prior") or {"by": self._source.get("by")})
        language = Language()
        words = self._spell(language)
        return dict(json.loads(language.scope().prior(words)))

    def save(self, path: File) -> None:
        """Write the file that `--prior @FILE` and `wald.load` read."""
        language = Language()
        self._spell(language)
        if language.functions:
            raise ValueError("a prior that rests on a Python function cannot be saved; type it as an expression")
        save(path, self._source if isinstance(self._source, dict) else {"format": FORMAT, "prior": self.to_json()})

    @cached_property
    def _handle(self) -> _native.Distribution:
        language = Language()
        saved = self._source.get("model") if isinstance(self._source, dict) else None
        # Only a prior that is stated through its model needs it. Any other is taken on the whole line.
        model = f"{saved.split('(')[0]}(1)" if saved and self.family in ("conjugate", "jeffreys") else None
        if not model and self.family in ("conjugate", "jeffreys"):
            raise ValueError("this prior depends on its model; use the `prior` of a fit")
        words = self._spell(language)
        return language.scope().distribution(words, model or "normal(1)")

    def _field_or(self, name: str, method: Callable[[], float]) -> Any:
        if not isinstance(value := self.to_json().get(name), int | float | str):
            return decoded(value) if value else method
        field = _Field(value)
        field.method = method
        return field

    @property
    def mean(self) -> Any:
        """`prior.mean()` is the mean. Where the family has an argument of this name, `prior.mean` is that."""
        return self._field_or("mean", super().mean)

    @property
    def sd(self) -> Any:
        """`prior.sd()` is the standard deviation, and `prior.sd` a normal's argument."""
        return self._field_or("sd", super().sd)

    def __getattr__(self, name: str) -> Any:
        if name == "components":
            return [Prior(part) for part in attribute(self, self.to_json(), name)]
        return attribute(self, {} if name.startswith("_") else self.to_json(), name)

    def _parts(self) -> tuple[tuple[float, "Prior"], ...]:
        return self._source.parts if isinstance(self._source, _Mixture) else ((1.0, self),)

    def __mul__(self, weight: float) -> "Prior":
        return Prior(_Mixture(tuple((float(weight) * own, prior) for own, prior in self._parts())))

    __rmul__ = __mul__

    def __add__(self, other: "Prior") -> "Prior":
        return Prior(_Mixture(self._parts() + Prior(other)._parts()))

    def __repr__(self) -> str:
        if isinstance(self._source, str):
            return f"Prior({self._source!r})"
        language = Language()
        words = self._spell(language)
        try:
            return f"<Prior {language.scope().brief(words)}>"
        except ValueError:  # The prior of a vector has no meaning apart from its model.
            return f"Prior({self.to_json() if isinstance(self._source, dict) else words!r})"


def _on_the_line(logpdf: Function) -> Function:
    """The same log-density, which is spared the infinite ends that some refuse."""

    def log_density(theta: Array) -> Array:
        finite = np.isfinite(theta)
        return np.where(finite, logpdf(np.where(finite, theta, 0.0)), -np.inf)

    return log_density


def _from_scipy(frozen: Any, language: Language) -> str:
    """A conjugate prior by its name, which keeps the closed forms, and any other by its density."""
    if type(frozen).__name__ == "dirichlet_frozen":
        return f"dirichlet({', '.join(map(language.spell, frozen.alpha))})"
    if hasattr(frozen, "dist") and (named := _conjugate(frozen)):
        return f"{named[0]}({', '.join(language.spell(float(value)) for value in named[1:])})"
    low, high = map(float, frozen.support())
    if not low <= high:
        raise ValueError("the distribution's parameters are not valid, so it is no prior")
    # SciPy's newer distributions all have both `pdf` and `pmf`, so only their class says which they are.
    if not hasattr(frozen, "pdf") or "DiscreteDistribution" in (kind.__name__ for kind in type(frozen).__mro__):
        listed = getattr(getattr(frozen, "dist", frozen), "xk", None)
        if listed is None and high - low >= MOST_ATOMS:
            raise ValueError(f"a discrete prior can have at most {MOST_ATOMS:,} values; cut its tails off")
        support = np.arange(low, high + 1) if listed is None else listed + (low - listed[0])
        return Prior({"family": "discrete", "support": support, "weights": frozen.pmf(support)})._spell(language)
    density = language.spell(frozen.logpdf, "theta")
    ends = [end if np.isfinite(end) else str(end) for end in (low, high)]
    return Prior({"family": "logdensity", "expression": density, "range": ends})._spell(language)


def _conjugate(frozen: Any) -> tuple[Any, ...] | None:
    names = [*(frozen.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
    given = {"loc": 0, "scale": 1} | dict(zip(names, frozen.args, strict=False)) | frozen.kwds
    *shapes, loc, scale = (given[name] for name in names)
    match frozen.dist.name:
        case "norm":
            return "normal", loc, scale
        case "uniform":
            return "uniform", loc, loc + scale
        case "beta" if (loc, scale) == (0, 1):
            return "beta", *shapes
        case "gamma" | "expon" if loc == 0 and scale > 0:
            return "gamma", *(shapes or [1]), 1 / scale
        case "invgamma" if loc == 0:
            return "invgamma", *shapes, scale
    return None
