"""Rules as objects."""

import json
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Protocol, TypeAlias

import numpy as np

from . import _native
from ._arrays import File, elementwise
from ._json import attribute, save
from ._language import Function, Language, Term
from ._result import Call, Rebuilt

RuleLike: TypeAlias = "str | Rule | Function"


class Solved(Protocol):
    """A result that holds a rule which has no saved form."""

    @property
    def _handle(self) -> _native.Answer: ...


class Rule(Rebuilt, Term):
    """An estimator with its model, loss and range, from `wald.minimax` or `wald.load`. Call it on observed values."""

    def __init__(self, source: Mapping[str, Any] | Solved, shown: Mapping[str, Any] | None = None) -> None:
        self._source, self._shown = source, shown or {}

    @cached_property
    def _handle(self) -> _native.Rule:
        if not isinstance(self._source, Mapping):
            return self._source._handle.rule()
        language = Language()
        name = self._spell(language).removeprefix("@")
        return language.scope().rule(name)

    def __call__(self, x: Any) -> Any:
        """The estimate for an observed value, or for each of an array of them. NaN stays NaN.

        Among finitely many actions it gives their probabilities, along one more axis.
        """
        if not self._chooses():
            return elementwise(self._handle.apply, x)
        language, values = Language(), np.asarray(x, dtype=np.float64)
        call = Call(
            "estimate", {"formula": f"x ~ {self.to_json()['model']}"}, {"rule": self._spell(language)}, language
        )
        rows = call.plan().estimate([values.ravel()])
        chances = [rows.column(name, True) for name in rows.names if name.startswith("p_")]
        return np.stack(chances, axis=-1).reshape(*values.shape, -1)

    def _chooses(self) -> bool:
        return isinstance(self._source, Mapping) and "actions" in self._source

    def _spell(self, language: Language) -> str:
        if isinstance(self._source, Mapping):
            return language.keep("rule", json.dumps(self._source))
        return language.spell(self.__call__, "x")

    def to_json(self) -> dict[str, Any]:
        """The rule as `--save` writes it."""
        return dict(self._source if isinstance(self._source, Mapping) else json.loads(self._source._handle.saved()))

    def save(self, path: File) -> None:
        """Write the file that `--rule @FILE` and `wald.load` read."""
        save(path, self.to_json())

    def __getattr__(self, name: str) -> Any:
        return attribute(self, {} if name.startswith("_") else self._shown or self.to_json()["rule"], name)

    def __repr__(self) -> str:
        plain = not isinstance(self._source, Mapping) or not self._source.keys() & {"actions", "dim"}
        return f"<Rule for {self._handle.problem if plain else self.to_json()['model']}>"
