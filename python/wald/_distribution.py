"""What priors and posteriors share."""

from functools import cached_property
from typing import Any

import numpy as np

from . import _native
from ._arrays import elementwise
from ._result import Rebuilt


class Distribution(Rebuilt):
    """A distribution of theta, with the methods of a frozen `scipy.stats` distribution."""

    @cached_property
    def _handle(self) -> _native.Distribution:
        raise NotImplementedError

    def mean(self) -> float:
        """The mean, which is not finite if it does not exist."""
        return self._handle.moments()[0]

    def sd(self) -> float:
        """The standard deviation, which is not finite if it does not exist."""
        return self._handle.moments()[1]

    def std(self) -> float:
        """`sd`, by SciPy's name."""
        return self._handle.moments()[1]

    def var(self) -> float:
        """The variance."""
        return self.std() ** 2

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

    def __repr__(self) -> str:
        mean, sd = self._handle.moments()
        return f"<{type(self).__name__} {self._handle.law or 'of theta'}, with mean {mean:.4g} and sd {sd:.4g}>"
