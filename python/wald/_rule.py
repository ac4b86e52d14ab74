"""Rules as objects."""

import json
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

from . import _native
from ._arrays import File, elementwise
from ._json import save
from ._language import Function, Language, Term
from ._result import Rebuilt

if TYPE_CHECKING:
    from ._answers import Minimax

RuleLike: TypeAlias = "str | Rule | Function"


class Rule(Rebuilt, Term):
    """An estimator with its model, loss and range, from `wald.minimax` or `wald.load`. Call it on observed values."""

    def __init__(self, source: "Mapping[str, Any] | Minimax") -> None:
        self._source = source

    @cached_property
    def _handle(self) -> _native.Rule:
        if not isinstance(self._source, Mapping):
            return self._source._handle.rule()
        language = Language()
        name = self._spell(language).removeprefix("@")
        return language.bind({}).rule(name)

    def __call__(self, x: Any) -> Any:
        """The estimate for an observed value, or for each of an array of them. NaN stays NaN."""
        return elementwise(self._handle.apply, x)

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

    def __repr__(self) -> str:
        return f"<Rule for {self._handle.problem}>"
