"""The results of the commands that read no table."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._arrays import Array, File
from ._json import number
from ._prior import Prior
from ._result import Call, Result
from ._rule import Rule

CURVES = ("theta", "risk", "bias", "variance")


class Bracket(NamedTuple):
    """Bounds that hold the true figure between them."""

    lower: float
    upper: float


@dataclass(frozen=True, eq=False)
class Assessment:
    """How one rule behaves. `risk`, `bias` and `variance` are at each `theta`."""

    name: str
    max_risk: float
    worst_theta: float
    found_by_search: bool
    bayes_risk: float | None
    best_on: list[tuple[float, float]]
    dominates: list[str]
    theta: Array
    risk: Array
    bias: Array
    variance: Array
    probabilities: Array
    """Among finitely many actions, the chance of each at each `theta`."""


class Answer(Result):
    def __init__(self, call: Call) -> None:
        self._call = call

    @cached_property
    def _handle(self) -> _native.Answer:
        return self._call.answer()

    @cached_property
    def _view(self) -> _native.View:
        return self._handle.view()

    @cached_property
    def _fields(self) -> dict[str, Any]:
        return dict(json.loads(self._handle.json()))

    def _bracket(self, name: str) -> Bracket:
        return Bracket(number(self._fields[name]["lower"]), number(self._fields[name]["upper"]))

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        return dict(json.loads(json.dumps(self._fields)))

    def write(self, path: File) -> None:
        """Write the table that `-o` writes."""
        self._handle.write(path)


class Comparison(Answer):
    """Rules side by side: the result of `wald.risk`."""

    @property
    def rules(self) -> list[Assessment]:
        """Each rule, in the order given."""
        return [
            Assessment(
                rule["name"],
                number(rule["max_risk"]),
                number(rule["worst_theta"]),
                rule.get("found_by_search", False),
                None if rule.get("bayes_risk") is None else number(rule["bayes_risk"]),
                [(number(low), number(high)) for low, high in rule["best_on"]],
                rule["dominates"],
                **{key: np.array([number(at.get(key)) for at in rule["at"]]) for key in CURVES},
                probabilities=np.array([at.get("probabilities", []) for at in rule["at"]], dtype=np.float64),
            )
            for rule in self._fields["rules"]
        ]


class Minimax(Answer):
    """The rule with the best worst case, and why it is: the result of `wald.minimax`."""

    @property
    def risk(self) -> Bracket:
        """The Bayes risk of the prior, and the worst case of the rule. The minimax risk lies between them."""
        return self._bracket("risk")

    @property
    def prior(self) -> Prior | None:
        """The least favourable prior, unless it takes a sequence."""
        return Prior(self._fields["prior"]) if self._fields.get("prior") else None

    @property
    def sequence(self) -> list[tuple[Prior, float]]:
        """Each prior of the least favourable sequence with its Bayes risk, if no one prior will do."""
        return [(Prior(step["prior"]), number(step["bayes_risk"])) for step in self._fields.get("sequence") or []]

    @cached_property
    def rule(self) -> Rule:
        """The rule: call it on observed values, or pass it to `estimate` or `risk`."""
        return Rule(json.loads(self._handle.saved()) if self._call.is_plain() else self, self._fields.get("rule"))

    def save(self, path: File) -> None:
        """Write the rule and its prior, for `--rule @FILE` and `wald.load`."""
        self.rule.save(path)


class Combination(Answer):
    """One estimate from two: the result of `wald.combine`."""

    @property
    def estimate(self) -> float:
        """The combined estimate."""
        return number(self._fields["estimate"])

    @property
    def max_risk(self) -> float:
        """Its largest mean squared error, whatever the bias."""
        return number(self._fields["max_risk"])

    @property
    def regret(self) -> Bracket:
        """Its largest risk as a multiple of that of an oracle who knows how large the bias can be."""
        return self._bracket("regret")


class Design(Answer):
    """How large a test should be: the result of `wald.design`. It has `n`, and its `regret`, `gain` or `risk`."""


class Verification(Answer):
    """A bracket that is proved in interval arithmetic: the result of `wald.verify`."""

    @property
    def risk(self) -> Bracket:
        """The minimax risk is proved to lie between these."""
        return self._bracket("risk")
