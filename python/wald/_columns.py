"""A column of any library's, as the numbers or labels that Rust takes."""

import sys
import unicodedata
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from . import _native
from ._arrays import Array, Column, Labels

MISSING_CODE = 2**32 - 1
NULLS = ("None", "nan", "NaN", "<NA>", "NaT", "--")
"""How the missing values of Python, NumPy and pandas print."""
MISSING_NUMBERS = _native.missing_numbers()


def is_from(library: str, kind: str, data: object) -> bool:
    return isinstance(data, getattr(sys.modules.get(library), kind, ()))


def column_of(series: Any, name: str, kind: str, missing: Collection[str]) -> Column:
    """A column as a plan needs it. Counts with a word among them, such as `<10`, are labels for Rust to read."""
    if kind == "label":
        return labels(objects(series), missing)
    if (numbers := numeric(series, name)) is not None:
        codes = [code for word in missing if (code := _number(word, ())) is not None]
        return np.where(np.isin(numbers, codes), np.nan, numbers) if codes else numbers
    values = objects(series)
    if kind == "term" and (_is_categorical(series) or any(isinstance(value, str) for value in values)):
        return labels(values, missing)
    read = [_number(value, missing) for value in values]
    if None not in read:
        return np.array(read, dtype=np.float64)
    if kind == "count":
        return labels([value if number is None else number for value, number in zip(values, read, strict=True)])
    row = read.index(None)
    raise ValueError(f"row {row + 1}, column `{name}`: `{values[row]}` is not a number")


def _is_categorical(series: Any) -> bool:
    return str(getattr(series, "dtype", getattr(series, "type", ""))).lower().startswith(("categor", "enum", "dict"))


def numeric(series: Any, name: str) -> Array | None:
    """A column of a numeric type as floats, with NaN for a null. Floats in one piece are not copied."""
    if _is_categorical(series):
        return None
    if is_from("pandas", "Series", series) and series.dtype.kind in "biuf":
        series = series.to_numpy(dtype=np.float64, na_value=np.nan)
    elif isinstance(series, np.ma.MaskedArray) and series.dtype.kind in "biuf":
        series = np.where(np.ma.getmaskarray(series), np.nan, series.data)
    values = np.asarray(series)
    if values.ndim != 1:
        raise ValueError(f"column `{name}` must hold one value for each row, but its shape is {values.shape}")
    return np.require(values, np.float64, ["C", "A"]) if values.dtype.kind in "biuf" else None


def objects(series: Any, rows: Sequence[int] | None = None) -> list[Any]:
    """A column's values, or those in some rows, as Python objects."""
    if rows is not None:
        places = getattr(series, "iloc", series)
        cells: list[Any] = [places[row] if row < len(series) else None for row in rows]
        return [cell.as_py() if hasattr(cell, "as_py") else cell for cell in cells]
    if isinstance(series, np.ndarray) and series.dtype.kind in "mM":
        return [None if np.isnat(time) else str(time) for time in series]
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(series, method):
            return list(getattr(series, method)())
    return list(series)


def is_null(value: object) -> bool:
    return not isinstance(value, str) and str(value) in NULLS


def shown(value: object) -> str:
    """A cell's text, for a reader."""
    if isinstance(value, float) and not is_null(value):
        return f"{value:.0f}" if value.is_integer() and abs(value) < 1e15 else f"{value:.6g}"
    return "" if is_null(value) else str(value)


def _number(value: Any, missing: Collection[str]) -> float | None:
    if is_null(value) or isinstance(value, str) and value.strip() in (*MISSING_NUMBERS, *missing):
        return np.nan
    try:
        return float(value)
    except (TypeError, ValueError):
        return None


def _exact(value: object) -> str:
    # pandas holds whole numbers as floats once one is missing.
    whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
    return "" if is_null(value) else f"{value:.0f}" if whole else str(value)


def label(value: object) -> str:
    """A label as a file's would be read: trimmed, and with its accents composed."""
    return unicodedata.normalize("NFC", _exact(value).strip())


def labels(values: list[Any], missing: Collection[str] = ()) -> Labels:
    names = {value: "" if (name := label(value)) in missing else name for value in dict.fromkeys(values)}
    return _coded([names[value] for value in values])


def _coded(texts: list[str]) -> Labels:
    levels = [text for text in dict.fromkeys(texts) if text]
    codes = {text: code for code, text in enumerate(levels)} | {"": MISSING_CODE}
    return np.fromiter(map(codes.__getitem__, texts), np.uint32, len(texts)), levels


def unchanged(series: Any, name: str) -> Column:
    """A column to write back: its numbers if floats hold them exactly, and otherwise its text."""
    values = objects(series)
    first = next((value for value in values if not is_null(value)), None)
    if isinstance(first, int | float | np.number) and not isinstance(first, bool):
        numbers = numeric(series, name)
        # A long identifier would lose digits as a float.
        if numbers is not None and not (np.abs(numbers[np.isfinite(numbers)]) >= 2**53).any():
            return numbers
    return _coded([_exact(value) for value in values])
