"""Tables of each kind that Python has, as columns. No library is imported unless its frame was passed."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _native
from ._arrays import Array, Column, File, Labels

MISSING_CODE = 2**32 - 1
NULLS = ("None", "nan", "NaN", "<NA>", "NaT", "--")
"""How the missing values of Python, NumPy and pandas print."""
MISSING_NUMBERS = ("", "NA", "N/A", "n/a", "#N/A")


def is_from(library: str, kind: str, data: object) -> bool:
    return isinstance(data, getattr(sys.modules.get(library), kind, ()))


class Frame:
    """A dict of arrays or lists. Each kind of frame keeps a shallow copy, so that later edits cannot misalign it."""

    def __init__(self, data: Any) -> None:
        self.data = data
        self.keys = self._keys()

    def _keys(self) -> list[Any]:
        return list(self.data)

    def _series(self, position: int) -> Any:
        return self.data[self.keys[position]]

    def _with(self, columns: dict[str, Array]) -> Any:
        return {**self.data, **columns}

    @property
    def header(self) -> list[str]:
        return [str(key) for key in self.keys]

    def is_empty(self) -> bool:
        return all(
            hasattr(series, "__len__") and len(series) == 0 for series in map(self._series, range(len(self.keys)))
        )

    def position(self, name: str) -> int:
        """An exact name wins. Otherwise spaces and letter case do not matter, as in files."""
        for spelling in (str, lambda text: text.strip().casefold()):
            found = [i for i, known in enumerate(self.header) if spelling(known) == spelling(name)]
            if len(found) > 1:
                raise ValueError(f"{len(found)} columns could be `{name}`; rename all but one")
            if found:
                return found[0]
        known = ", ".join(f"`{known}`" for known in self.header[:30])
        raise ValueError(f"there is no column `{name}`. The columns are {known}.")

    def column(self, name: str, kind: str) -> Column:
        series = self._series(self.position(name))
        if kind == "labels":
            return _labels(_objects(series))
        if (numbers := _numeric(series, name)) is not None:
            return numbers
        values = _objects(series)
        if kind == "either" and (_is_categorical(series) or any(isinstance(value, str) for value in values)):
            return _labels(values)
        return np.array([_number(value, row, name) for row, value in enumerate(values)], dtype=np.float64)

    def columns(self, plan: _native.Plan) -> list[Column]:
        return [self.column(name, kind) for name, kind in plan.needs]

    def cells(self, rows: list[int]) -> list[list[str]]:
        """The text of these rows."""
        columns = [_objects(self._series(i), rows) for i in range(len(self.keys))]
        return [[_text(column[i]) for column in columns] for i in range(len(rows))]

    def extended(self, columns: dict[str, Array]) -> Any:
        """The same kind of frame, with new columns after its own."""
        names = _native.added_names(self.header, list(columns))
        return self._with(dict(zip(names, columns.values(), strict=True)))

    def write(self, path: File, results: dict[str, Array]) -> None:
        def kept(position: int) -> Column:
            series = self._series(position)
            numbers = _numeric(series, self.header[position])
            # A long identifier would lose digits as a float.
            exact = numbers is not None and not (np.abs(numbers[np.isfinite(numbers)]) >= 2**53).any()
            return numbers if numbers is not None and exact else _labels(_objects(series))

        own = [(name, kept(i)) for i, name in enumerate(self.header)]
        added = zip(_native.added_names(self.header, list(results)), results.values(), strict=True)
        _native.write_table(path, [*own, *added])


class Pandas(Frame):
    def _keys(self) -> list[Any]:
        return list(self.data.columns)

    def _series(self, position: int) -> Any:
        return self.data.iloc[:, position]

    def _with(self, columns: dict[str, Array]) -> Any:
        return self.data.assign(**columns)


class Polars(Frame):
    def _keys(self) -> list[Any]:
        return list(self.data.columns)

    def _with(self, columns: dict[str, Array]) -> Any:
        series = sys.modules["polars"].Series
        return self.data.with_columns(series(name, values, nan_to_null=True) for name, values in columns.items())


class Arrow(Frame):
    def _keys(self) -> list[Any]:
        return list(self.data.schema.names)

    def _series(self, position: int) -> Any:
        return self.data.column(position)

    def _with(self, columns: dict[str, Array]) -> Any:
        table = self.data
        for name, values in columns.items():
            table = table.append_column(name, sys.modules["pyarrow"].array(values, mask=np.isnan(values)))
        return table


def frame_of(data: Any) -> Frame:
    if is_from("pandas", "DataFrame", data):
        return Pandas(data.copy(deep=False))
    if is_from("polars", "DataFrame", data):
        return Polars(data.clone())
    if is_from("polars", "LazyFrame", data):
        return Polars(data.collect())
    if is_from("pyarrow", "Table", data) or is_from("pyarrow", "RecordBatch", data):
        return Arrow(data)
    if isinstance(data, np.ndarray) and data.dtype.names:
        return Frame({name: data[name] for name in data.dtype.names})
    if isinstance(data, Mapping):
        return Frame(_aligned(data))
    kinds = "a pandas, polars, pyarrow or Dask frame, a dict of columns, or a file's path"
    raise TypeError(f"the data must be {kinds}, not {type(data).__name__}")


def _aligned(columns: Mapping[Any, Any]) -> dict[Any, Any]:
    """Columns that match by position, in which one value stands for a whole column."""
    indexes = [series.index for series in columns.values() if is_from("pandas", "Series", series)]
    if not all(index.equals(indexes[0]) for index in indexes):
        raise ValueError("the Series have different indexes; put them in one DataFrame, which aligns them")
    rows = max((len(series) for series in columns.values() if not np.isscalar(series)), default=1)
    return {name: np.full(rows, series) if np.isscalar(series) else series for name, series in columns.items()}


def read(path: File, plan: _native.Plan, sheet: str | None, decimal: str | None) -> Frame:
    columns: dict[str, Any] = {}
    for position, (name, values) in enumerate(_native.read_table(path, plan, sheet, decimal), 1):
        columns[name if name and name not in columns else f"{name or 'column'}_{position}"] = values
    return Frame(columns)


def _is_categorical(series: Any) -> bool:
    return str(getattr(series, "dtype", getattr(series, "type", ""))).lower().startswith(("categor", "enum", "dict"))


def _numeric(series: Any, name: str) -> Array | None:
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


def _objects(series: Any, rows: Sequence[int] | None = None) -> list[Any]:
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


def _is_null(value: object) -> bool:
    return not isinstance(value, str) and str(value) in NULLS


def _text(value: object) -> str:
    if isinstance(value, float) and not _is_null(value):
        return f"{value:.0f}" if value.is_integer() and abs(value) < 1e15 else f"{value:.6g}"
    return "" if _is_null(value) else str(value)


def _number(value: Any, row: int, name: str) -> float:
    if _is_null(value) or isinstance(value, str) and value.strip() in MISSING_NUMBERS:
        return np.nan
    try:
        return float(value)
    except (TypeError, ValueError):
        raise ValueError(f"row {row + 1}, column `{name}`: `{value}` is not a number") from None


def _labels(values: list[Any]) -> Labels:
    levels: dict[str, int] = {}

    def code(value: object) -> int:
        # pandas holds whole numbers as floats once one is missing.
        text = str(int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value)
        return MISSING_CODE if _is_null(value) or not text else levels.setdefault(text, len(levels))

    codes = {value: code(value) for value in dict.fromkeys(values)}
    return np.fromiter(map(codes.__getitem__, values), np.uint32, len(values)), list(levels)
