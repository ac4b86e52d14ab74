"""What all results share."""

import json
import pickle
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from . import _native
from ._arrays import File
from ._json import attribute, encoded
from ._language import Language
from ._picture import Picture

WIDTH = 100
_ENCODER = json.JSONEncoder(default=encoded)


@dataclass
class Call:
    """A command in words, from which its result can be computed again."""

    command: str
    subject: dict[str, Any]
    """What the request holds beside its options: the formula, the model, the estimates or the file."""
    options: dict[str, Any]
    language: Language | None
    missing: Sequence[str] = ()
    prefix: str = ""
    view: str | None = None
    title: str | None = None

    def _request(self) -> tuple[_native.Scope, str]:
        if self.language is None:
            raise ValueError("this needs a Python function that could not be pickled; make the call again")
        request = {"command": self.command, **self.subject, "options": self.options}
        return self.language.scope(), _ENCODER.encode(request)

    def plan(self) -> _native.Plan:
        scope, request = self._request()
        return scope.plan(request)

    def answer(self) -> _native.Answer:
        scope, request = self._request()
        return scope.answer(request)

    def is_plain(self) -> bool:
        """Whether it needs nothing from Python."""
        return self.language is not None and not (self.language.functions or self.language.families)

    def source(self, *more: str) -> str:
        """The call as Python."""
        options = {**self.subject.get("estimates", {}), **self.options}
        if rules := options.pop("rule", None):
            options |= {"rules": rules} if self.command == "risk" else {"rule": rules[0]}
        subject = [repr(text) for text in self.subject.values() if isinstance(text, str)]
        words = [*subject, *more, *(f"{key}={value!r}" for key, value in options.items() if value is not None)]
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
        return _native.spell("\n".join([*self._fields["summary"], *self._fields.get("notes", ())]))

    def plot(self, path: File | None = None, *, view: str | None = None, title: str | None = None) -> Picture:
        """The result's picture, or the one that `view` names. With a path it is also written, as SVG or PNG."""
        picture = Picture(self._view.picture(view or self._call.view, title or self._call.title))
        if path is not None:
            picture.save(path)
        return picture

    def report(self, path: File, *, view: str | None = None, title: str | None = None) -> None:
        """Write one self-contained HTML page."""
        page = self._view.report(self._source(), view or self._call.view, title or self._call.title)
        _native.replace_file(path, page.encode())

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
            call = replace(call, language=None)
            _ = self._text, self._cell
        return {"_fields": self._fields} | super().__getstate__() | {"_call": call}


class CheckWarning(UserWarning):
    """The rows do not bear out something that the fit assumes. The result's `checks` has them all."""


class ToleranceError(RuntimeError):
    """The tolerance was not reached. `result` is what was found, and `bracket` its wider, still true bounds."""

    def __init__(self, result: Any, bracket: tuple[float, float] | None = None) -> None:
        super().__init__(result, bracket)
        self.result, self.bracket = result, bracket

    def __str__(self) -> str:
        return str(self.result.summary)
