"""The command line's JSON, in which infinity is "inf" and a value that does not exist is null."""

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _native
from ._arrays import File

FORMAT = 1
"""The version of the saved format."""


def number(value: Any) -> float:
    return math.nan if value is None else float(value)


def decoded(value: Any) -> Any:
    """A field with its infinities as numbers, and a list of numbers as an array."""
    if value in ("inf", "-inf"):
        return float(value)
    if isinstance(value, list):
        items = [decoded(item) for item in value]
        return np.array(items, dtype=np.float64) if items and all(type(i) in (int, float) for i in items) else items
    if isinstance(value, dict):
        return {key: decoded(item) for key, item in value.items()}
    return value


def encoded(value: Any) -> Any:
    """What JSON holds for a NumPy array or number."""
    return value.tolist()


def attribute(owner: object, fields: Mapping[str, Any], name: str) -> Any:
    """A field, for an owner's `__getattr__`."""
    if hasattr(type(owner), name):
        # Python also comes here after a property has raised AttributeError, and that is the error to show.
        return object.__getattribute__(owner, name)
    if name not in fields:
        raise AttributeError(f"this {type(owner).__name__} has no `{name}`")
    return decoded(fields[name])


def save(path: File, content: Mapping[str, Any]) -> None:
    _native.replace_file(path, (json.dumps(content, indent=2, default=encoded) + "\n").encode())
