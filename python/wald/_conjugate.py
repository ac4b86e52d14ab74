"""Conjugate priors for an exponential family of any dimension."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from . import _native
from ._arrays import Array
from ._distribution import Distribution


@dataclass(frozen=True)
class Kernel:
    """What a family gives its conjugate priors. Each function takes arrays, and theta as one array for each part."""

    statistic: Callable[[Any], Any]
    natural: Callable[[Any], Any]
    log_partition: Callable[[Any], Any]
    carrier: Callable[[Any], Any]
    ranges: list[tuple[float, float]]


def _rows(parts: Any, count: int) -> Array:
    """The `count` parts of a vector as rows, where a constant stands for a whole row."""
    rows = np.array(np.broadcast_arrays(*parts) if isinstance(parts, tuple | list) else parts, dtype=np.float64)
    if count > 1 and (rows.ndim == 0 or len(rows) != count):
        raise ValueError(f"the mean has {count} parts, so T and eta must each give {count}")
    return rows if count > 1 else rows[np.newaxis]


@dataclass(frozen=True, eq=False)
class Conjugate:
    """The density exp(k mean·eta(theta) - k A(theta)) carrier(theta), from `Family.conjugate`.

    It is worth `k` observations whose statistic T has this `mean`.
    """

    _kernel: Kernel
    mean: Array
    k: float

    def update(self, observed: Any) -> "Conjugate":
        """The posterior: after n values, k becomes k + n, and the mean (k mean + the sum of T)/(k + n)."""
        values = np.asarray(observed, dtype=np.float64).ravel()
        values = values[~np.isnan(values)]
        if not values.size:
            return self
        total = _rows(self._kernel.statistic(values), len(self.mean)).sum(axis=1)
        return replace(self, mean=(self.k * self.mean + total) / (self.k + values.size), k=self.k + values.size)

    def log_kernel(self, theta: Any) -> Any:
        """The log-density up to a constant, at a point or at one array for each part of theta."""
        kernel, ranges = self._kernel, self._kernel.ranges
        point = _rows(theta, len(ranges))
        inside = np.all([(low <= part) & (part <= high) for part, (low, high) in zip(point, ranges, strict=True)], 0)
        at = point if len(ranges) > 1 else point[0]
        with np.errstate(all="ignore"):
            tilt = np.tensordot(self.mean, _rows(kernel.natural(at), len(self.mean)), 1) - kernel.log_partition(at)
            return np.where(inside, self.k * tilt + np.log(kernel.carrier(at)), -np.inf)[()]

    @cached_property
    def _surface(self) -> _native.Surface:
        if len(self._kernel.ranges) != 2:
            raise ValueError("the constant and the marginals are found in two dimensions only; use log_kernel")
        return _native.Surface(lambda first, second: self.log_kernel((first, second)), self._kernel.ranges)

    def logpdf(self, theta: Any) -> Any:
        """The log-density. It has its constant in two dimensions, and in any other is `log_kernel`."""
        if len(self._kernel.ranges) != 2:
            return self.log_kernel(theta)
        middle = [self.marginal(part).median() for part in (0, 1)]
        return self.log_kernel(theta) - self.log_kernel(middle) + self._surface.log_density(middle)

    def marginal(self, part: int) -> Distribution:
        """The distribution of part 0 or 1 of theta, in two dimensions."""
        if part not in (0, 1):
            raise IndexError(f"theta has the parts 0 and 1, not {part}")
        return Marginal(self._surface.marginal(part))

    def __repr__(self) -> str:
        return f"<Conjugate with mean {self.mean.tolist()} and k {self.k:g}>"


class Marginal(Distribution):
    def __init__(self, handle: _native.Distribution) -> None:
        vars(self)["_handle"] = handle
