"""The cells of the grid, and the call that each one makes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from grid.inputs import (
    CONVEX_LOSSES,
    DECADES,
    GIVEN_PRIORS,
    LEARNT_PRIORS,
    LOSSES,
    MILLION,
    MODELS,
    RANGE,
    SMOOTH_LOSSES,
    WIDTHS,
    Options,
    argument,
    prior_options,
)

CAP, RULE = "estimate --cap", "estimate --rule minimax"
NONE = ""
# What `combine` may be told, in the place of a prior.
BOUNDS: dict[str, Options] = {NONE: {}, "a cap": {"cap": 1.2}, "a bound on the bias": {"max-bias": 1.0}}


@dataclass(frozen=True)
class Source:
    """A simulated table."""

    model: str
    rows: int
    few_sizes: bool = False
    wide: bool = False
    """Whether it also has a second observation `y`, and the `test` and `arm` of each row, in fours."""

    def __str__(self) -> str:
        return f"{self.model}-{self.rows}-{self.few_sizes}-{self.wide}"


@dataclass(frozen=True)
class Call:
    """A command with its formula or model, its options and its table."""

    command: str
    subject: str
    options: Options
    source: Source | None = None


@dataclass(frozen=True)
class Cell:
    """`size` is a number of rows, or the name of a width."""

    task: str
    size: int | str
    model: str
    prior: str
    loss: str

    def __str__(self) -> str:
        parts = f"`{self.task}`", self.model, self.prior, f"`{self.loss}`", self.size_name()
        return ", ".join(filter(None, parts))

    def size_name(self) -> str:
        return self.size if isinstance(self.size, str) else f"{self.size:,} row{'s' * (self.size > 1)}"

    def is_beside(self, other: "Cell") -> bool:
        """Whether the two differ in just one of model, prior and loss."""
        if (self.task, self.size) != (other.task, other.size):
            return False
        return sum(a != b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)) == 1

    def call(self) -> Call:
        if self.task == "combine":
            # The nearer the two standard errors are, the more a bias can cost against what combining gains.
            se = 0.5 if self.size == "narrow" else 0.1
            return Call("combine", "", {"unbiased": (1.0, 1.0), "precise": (1.7, se), "corr": se, **BOUNDS[self.prior]})
        options: Options = {"loss": self.loss, **(prior_options(self.model, self.prior) if self.prior else {})}
        if isinstance(self.size, str):
            if self.task == "risk" and self.prior:
                options["rule"] = f"bayes({options['prior']})"
            model = f"{self.model}({argument(self.model, WIDTHS.get(self.size) or int(self.size))})"
            return Call(self.task, model, {**options, "range": RANGE})
        extra: dict[str, Options] = {CAP: {"cap": 1.25}, RULE: {"rule": "minimax", "range": RANGE}}
        # Each distinct size is a problem of its own to solve, so those tables have about ten.
        source = Source(self.model, self.size, few_sizes=self.task in extra)
        return Call("estimate", f"x ~ {self.model}(size)", options | extra.get(self.task, {}), source)


def covering(task: str, size: int | str, priors: Sequence[str], losses: Sequence[str], step: int) -> Iterator[Cell]:
    """Every cell under squared error, and each other pair of prior and loss for one model in `step`, in turns.
    A step past the number of models leaves some pairs out."""
    for (m, model), (p, prior), (k, loss) in product(*map(enumerate, (MODELS, priors, losses))):
        if loss == "squared" or (p + k - m) % step == 0:
            yield Cell(task, size, model, prior, loss)


def cells() -> Iterator[Cell]:
    yield from covering("estimate", 1, GIVEN_PRIORS, LOSSES, 3)
    yield from covering("estimate", 1000, GIVEN_PRIORS + LEARNT_PRIORS, LOSSES, 3)
    yield from covering("estimate", DECADES, GIVEN_PRIORS + LEARNT_PRIORS, ["squared"], 1)
    yield from covering("estimate", MILLION, GIVEN_PRIORS, LOSSES, 6)
    yield from covering("estimate", MILLION, LEARNT_PRIORS, LOSSES, 12)
    for rows in (1, 1000, MILLION):
        priors = ["conjugate", "learn"] if rows > 1 else ["conjugate", "mixture", "typed density"]
        yield from covering(CAP, rows, priors, SMOOTH_LOSSES if rows == 1 else ["squared"], 6)
        yield from covering(RULE, rows, [NONE], CONVEX_LOSSES if rows == 1 else ["squared"], 6)
    for width in WIDTHS:
        yield from covering("risk", width, (NONE, *GIVEN_PRIORS), LOSSES, 6)
        yield from covering("minimax", width, [NONE], CONVEX_LOSSES, 3)
        yield from (Cell("combine", width, "normal", bound, "squared") for bound in BOUNDS)
