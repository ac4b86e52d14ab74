"""What all results share."""

import pickle
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from . import _native
from ._arrays import File
from ._json import attribute
from ._language import Language

WIDTH = 100


@dataclass
class Call:
    """A command in words, from which its result can be computed again."""

    command: str
    arguments: tuple[Any, ...]
    options: dict[str, Any]
    language: Language | None

    def bind(self) -> _native.Call:
        if self.language is None:
            raise ValueError("this needs a Python function that could not be pickled; make the call again")
        return self.language.bind(self.options)

    def plan(self) -> _native.Plan:
        return self.bind().plan(*self.arguments)

    def is_plain(self) -> bool:
        """Whether it needs nothing from Python."""
        return self.language is not None and not (self.language.functions or self.language.families)

    def source(self, *more: str) -> str:
        """The call as Python."""
        options = {key: value for key, value in self.options.items() if key != "rules"}
        if rules := self.options.get("rules"):
            options |= {"rules": rules} if self.command == "risk" else {"rule": rules[0]}
        words = [*map(repr, self.arguments), *more, *(f"{key}={value!r}" for key, value in options.items())]
        return f"wald.{self.command}({', '.join(words)})"


class Rebuilt:
    """An object whose native parts are left out of a pickle, and built again when they are next needed."""

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if type(value).__module__ != "wald._native"}


class Result(Rebuilt):
    """The fields that `--json` prints are attributes. A notebook shows the summary, the picture and the table."""

    _call: Call

    @cached_property
    def _view(self) -> _native.View:
        raise NotImplementedError

    @cached_property
    def _fields(self) -> dict[str, Any]:
        raise NotImplementedError

    def _source(self) -> str:
        return self._call.source()

    @property
    def summary(self) -> str:
        """The findings, in plain words."""
        return "\n".join(self._fields["summary"])

    def plot(self, path: File) -> None:
        """Draw the result in an SVG or PNG file."""
        _native.replace_file(path, self._view.plot(path))

    def report(self, path: File) -> None:
        """Write one self-contained HTML page."""
        _native.replace_file(path, self._view.report(self._source()).encode())

    def __getattr__(self, name: str) -> Any:
        return attribute(self, {} if name.startswith("_") else self._fields, name)

    @cached_property
    def _text(self) -> str:
        return self._view.text(WIDTH).rstrip()

    @cached_property
    def _cell(self) -> str:
        return self._view.cell()

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return self._cell

    def __getstate__(self) -> dict[str, Any]:
        """A lambda cannot be pickled, so a result that rests on one keeps its figures and pictures instead."""
        call = self._call
        try:
            pickle.dumps(call)
        except (pickle.PicklingError, AttributeError, TypeError):
            call = Call(call.command, call.arguments, call.options, None)
            _ = self._text, self._cell
        return {"_fields": self._fields} | super().__getstate__() | {"_call": call}


class ToleranceError(RuntimeError):
    """The tolerance was not reached. `result` is what was found, and `bracket` its wider, still true bounds."""

    def __init__(self, result: Any, bracket: tuple[float, float] | None = None) -> None:
        super().__init__(result, bracket)
        self.result, self.bracket = result, bracket

    def __str__(self) -> str:
        return str(self.result.summary)
