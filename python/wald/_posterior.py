"""One unit's posterior."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._arrays import elementwise
from ._language import Language
from ._result import Rebuilt
from ._terms import Family, Model

if TYPE_CHECKING:
    from ._estimates import Estimates


class Posterior(Rebuilt):
    """The distribution of theta given the data, with the methods of a frozen `scipy.stats` distribution."""

    def __init__(self, fit: "Estimates", unit: int, updates: tuple[tuple[str, list[float]], ...] = ()) -> None:
        self._fit, self._unit, self._updates = fit, unit, updates

    @cached_property
    def _handle(self) -> _native.Posterior:
        handle = self._fit._handle.posterior(self._fit._columns, self._unit)
        for model, observed in self._updates:
            handle = handle.update(model, observed)
        return handle

    def mean(self) -> float:
        """The mean, which is not finite if it does not exist."""
        return self._handle.moments()[0]

    def sd(self) -> float:
        """The standard deviation, which is not finite if it does not exist."""
        return self._handle.moments()[1]

    std = sd

    def var(self) -> float:
        """The variance."""
        return self.sd() ** 2

    def median(self) -> float:
        """The median."""
        return float(self.ppf(0.5))

    def pdf(self, x: Any) -> Any:
        """The density, apart from any point masses."""
        return elementwise(self._handle.pdf, x)

    def cdf(self, x: Any) -> Any:
        """The probability that theta is at most x."""
        return elementwise(self._handle.cdf, x)

    def sf(self, x: Any) -> Any:
        """The probability that theta is above x, which keeps its digits far out in the tail."""
        return elementwise(self._handle.sf, x)

    def ppf(self, q: Any) -> Any:
        """The quantile."""
        return elementwise(self._handle.ppf, q)

    def interval(self, confidence: float = 0.95) -> tuple[float, float]:
        """The equal-tailed interval."""
        if not 0 < confidence < 1:
            raise ValueError("the level must lie between 0 and 1, as in 0.95")
        return self._handle.interval(confidence)

    def sample(self, size: int | tuple[int, ...] | None = None, seed: "int | np.random.Generator | None" = None) -> Any:
        """Independent draws. The same seed gives the same ones."""
        return self.ppf(np.maximum(np.random.default_rng(seed).random(size), 2.0**-54))

    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Any = None) -> Any:
        """`sample`, by SciPy's name."""
        return self.sample(size, random_state)

    def update(self, observed: Any, model: str | Model | Family | None = None) -> "Posterior":
        """The posterior after more data: `update("3 ~ binomial(5)")`, or `update([3, 1], "binomial(5)")`."""
        if model is None:
            if not (isinstance(observed, str) and "~" in observed):
                raise ValueError("give a formula such as '3 ~ binomial(5)', or the observed values and their model")
            observed, model = observed.split("~", 1)
        values = np.asarray(observed, dtype=np.float64).ravel()
        step = Language().spell(model), values[~np.isnan(values)].tolist()
        updated = Posterior(self._fit, self._unit, (*self._updates, step))
        vars(updated)["_handle"] = self._handle.update(*step)
        return updated

    def __repr__(self) -> str:
        mean, sd = self._handle.moments()
        return f"<Posterior {self._handle.law or 'of theta'}, with mean {mean:.4g} and sd {sd:.4g}>"
