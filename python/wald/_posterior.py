"""One unit's posterior."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from . import _native
from ._distribution import Distribution
from ._language import Language
from ._terms import Family, Likelihood, Model


class Posterior(Distribution):
    """The distribution of theta given the data, with the methods of a frozen `scipy.stats` distribution.

    Draws for several units are joint only if they come from `fit.sample`.
    """

    def __init__(
        self, find: Callable[[], _native.Distribution], updates: tuple[tuple[str, list[float]], ...] = ()
    ) -> None:
        self._find, self._updates = find, updates

    @cached_property
    def _handle(self) -> _native.Distribution:
        handle = self._find()
        for model, observed in self._updates:
            handle = handle.update(model, observed)
        return handle

    def update(self, observed: Any, model: str | Model | Family | Likelihood | None = None) -> "Posterior":
        """The posterior after more data: `update("3 ~ binomial(5)")`, or `update([3, 1], "binomial(5)")`."""
        if model is None:
            if not (isinstance(observed, str) and "~" in observed):
                raise ValueError("give a formula such as '3 ~ binomial(5)', or the observed values and their model")
            observed, model = observed.split("~", 1)
        values = np.asarray(observed, dtype=np.float64).ravel()
        step = Language().spell(model), values[~np.isnan(values)].tolist()
        updated = Posterior(self._find, (*self._updates, step))
        vars(updated)["_handle"] = self._handle.update(*step)
        return updated
