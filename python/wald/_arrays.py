"""The types that cross into Rust."""

from collections.abc import Callable
from os import PathLike
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[np.float64]]
Labels: TypeAlias = tuple[np.ndarray[Any, np.dtype[np.uint32]], list[str]]
"""Each row's code, and the labels that the codes stand for."""
Column: TypeAlias = Array | Labels
File: TypeAlias = str | PathLike[str]


def elementwise(function: Callable[[Array], Array], points: Any) -> Any:
    """A function of a flat array, at a number or at an array of any shape."""
    values = np.asarray(points, dtype=np.float64)
    return function(values.ravel()).reshape(values.shape)[()]
