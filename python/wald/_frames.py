"""Tables of each kind that Python has. No library is imported unless its frame was passed, or Parquet is written."""

import importlib
import importlib.util
import io
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _native
from ._arrays import Column, File
from ._columns import column_of, is_from, is_null, objects, shown, unchanged

Results = dict[str, "np.ndarray[Any, Any]"]
"""New columns: floats, or masked arrays of truth values or of words."""


class Frame:
    """A dict of arrays or lists. Each kind of frame keeps a shallow copy, so that later edits cannot misalign it."""

    notes: Sequence[str] = ()
    """What was skipped in reading it."""
    empty: str | None = None
    """The refusal that names a needed column with no values."""

    def __init__(self, data: Any) -> None:
        self.data = data
        self.keys = self._keys()
        self.header = [str(key) for key in self.keys]

    def _keys(self) -> list[Any]:
        return list(self.data)

    def series(self, position: int) -> Any:
        return self.data[self.keys[position]]

    def extended(self, results: Results) -> Any:
        """The same kind of frame, with new columns after its own."""
        return {**self.data, **{name: _listed(values) for name, values in results.items()}}

    def is_empty(self) -> bool:
        all_series = map(self.series, range(len(self.keys)))
        return all(hasattr(series, "__len__") and len(series) == 0 for series in all_series)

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

    def positions(self, plan: _native.Plan) -> list[int]:
        return [self.position(name) for name, _ in plan.needs]

    def columns(self, plan: _native.Plan, missing: Sequence[str]) -> list[Column]:
        return [column_of(self.series(self.position(name)), name, kind, missing) for name, kind in plan.needs]

    def cells(self, rows: list[int]) -> list[list[str]]:
        """The text of these rows."""
        columns = [objects(self.series(i), rows) for i in range(len(self.keys))]
        return [[shown(column[i]) for column in columns] for i in range(len(rows))]

    def unchanged(self) -> list[tuple[str, Column]]:
        """Every column, to write back."""
        return [(name, unchanged(self.series(i), name)) for i, name in enumerate(self.header)]

    def parquet(self, results: Results) -> bytes | None:
        """A Parquet file in which every column keeps its type, unless there is no library that knows those types."""
        if not importlib.util.find_spec("pyarrow"):
            return None
        arrow, file = importlib.import_module("pyarrow"), io.BytesIO()

        def typed(series: Any) -> Any:
            try:
                return series if isinstance(series, arrow.ChunkedArray) else arrow.array(series, from_pandas=True)
            except (arrow.ArrowException, OverflowError):  # Parquet has no type for a mixture, so it becomes text.
                return arrow.array([None if is_null(value) else str(value) for value in objects(series)])

        columns = [*(typed(self.series(i)) for i in range(len(self.keys))), *map(_arrow, results.values())]
        importlib.import_module("pyarrow.parquet").write_table(arrow.table(columns, [*self.header, *results]), file)
        return file.getvalue()


def _listed(values: "np.ndarray[Any, Any]") -> Any:
    """Floats as they are, and anything else as a list with None for a missing value."""
    return values.tolist() if isinstance(values, np.ma.MaskedArray) else values


def _arrow(values: "np.ndarray[Any, Any]") -> Any:
    arrow = sys.modules["pyarrow"]
    kind = {"b": arrow.bool_(), "O": arrow.string()}.get(values.dtype.kind)
    return arrow.array(_listed(values), kind, from_pandas=True)


class Pandas(Frame):
    """The levels of an index that says more than the rows' places come first, as columns."""

    def _keys(self) -> list[Any]:
        index, columns = self.data.index, list(self.data.columns)
        counts = is_from("pandas", "RangeIndex", index) and index.name is None
        unnamed = "index" if index.nlevels == 1 else "level_{}"
        names = [unnamed.format(level) if name is None else name for level, name in enumerate(index.names)]
        self._levels = [] if counts else [level for level, name in enumerate(names) if name not in columns]
        return [names[level] for level in self._levels] + columns

    def series(self, position: int) -> Any:
        if position < len(self._levels):
            return self.data.index.get_level_values(self._levels[position]).to_series()
        return self.data.iloc[:, position - len(self._levels)]

    def extended(self, results: Results) -> Any:
        def typed(values: "np.ndarray[Any, Any]") -> Any:
            kind = {"b": "boolean", "O": "string"}.get(values.dtype.kind)
            return sys.modules["pandas"].array(_listed(values), kind) if kind else values

        return self.data.assign(**{name: typed(values) for name, values in results.items()})


class Polars(Frame):
    def _keys(self) -> list[Any]:
        return list(self.data.columns)

    def extended(self, results: Results) -> Any:
        polars = sys.modules["polars"]
        kinds = {"b": polars.Boolean, "O": polars.String}
        return self.data.with_columns(
            polars.Series(name, _listed(values), kinds.get(values.dtype.kind), nan_to_null=True)
            for name, values in results.items()
        )

    def parquet(self, results: Results) -> bytes:
        self.extended(results).write_parquet(file := io.BytesIO())
        return file.getvalue()


class Arrow(Frame):
    def _keys(self) -> list[Any]:
        return list(self.data.schema.names)

    def series(self, position: int) -> Any:
        return self.data.column(position)

    def extended(self, results: Results) -> Any:
        table = self.data
        for name, values in results.items():
            table = table.append_column(name, _arrow(values))
        return table


class Read(Frame):
    """A file, whose needed columns are read as the command line reads them. The others are text."""

    def __init__(self, path: File, plan: _native.Plan, **options: Any) -> None:
        read, data = _native.read_table(path, plan, **options), {}
        self._columns, self._positions = read["columns"], read["positions"]
        self.notes, self.empty = read["notes"], read["empty"]
        needed = dict(zip(self._positions, self._columns, strict=True))
        for position, (name, cells) in enumerate(zip(read["header"], read["cells"], strict=True)):
            key = name if name and name not in data else f"{name or 'column'}_{position + 1}"
            data[key] = _with_skipped(needed[position], cells) if position in needed else cells
        super().__init__(data)

    def positions(self, plan: _native.Plan) -> list[int]:
        return list(self._positions)

    def columns(self, plan: _native.Plan, missing: Sequence[str]) -> list[Column]:
        return list(self._columns)


def _with_skipped(column: Column, cells: list[str]) -> Any:
    """A needed column for `table`. It keeps a number that the fit left out, as in a row of totals."""
    if isinstance(column, tuple):
        return [cell or None for cell in cells]
    numbers = column.copy()
    for row in np.flatnonzero(np.isnan(numbers)):
        try:
            numbers[row] = float(cells[row].strip() or "nan")
        except ValueError:
            if any(character.isdigit() for character in cells[row]):
                return cells
    return numbers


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
