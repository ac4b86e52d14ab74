"""Each feature through each interface, on a small input and a large one."""

from collections.abc import Iterator
from contextlib import closing

from grid.cells import Call, Source
from grid.inputs import Options
from grid.interfaces import Interfaces, r_has, words
from harness import Bench, Cost, Table

SIZES = (100, 100_000)
ACTIONS = ["ship=max(0.3-theta,0)", "hold=max(theta-0.3,0)"]
ON_TABLES: list[tuple[str, str, str, Options]] = [
    ("estimate", "binomial", "x ~ binomial(size)", {"above": 0.4, "fdr": 0.1}),
    ("estimate", "binomial", "x ~ binomial(size)", {"group": "test"}),
    ("estimate", "binomial", "x ~ binomial(size)", {"by": "arm"}),
    ("estimate", "binomial", "x ~ binomial(size)", {"rank": True}),
    ("estimate", "binomial", "x ~ binomial(size)", {"action": ACTIONS}),
    ("choose", "binomial", "x ~ binomial(size)", {"group": "test", "control": "arm=0"}),
    ("estimate", "poisson", "x ~ poisson(size)", {"holdout": "x ~ poisson(size)"}),
    ("estimate", "poisson", "max(x, 1) ~ poisson(size)", {"truncated": "1.."}),
    ("estimate", "normal", "x ~ student(size, df=4)", {"null": 0.3}),
    ("estimate", "normal", "x ~ laplace(size)", {"prior": "normal(0.3,0.1)"}),
    ("estimate", "normal", "x ~ normal", {"pool-by": "test"}),
    ("estimate", "normal", "(x, y) ~ normal(size, size)", {"corr": 0.3}),
]
ON_MODELS = [
    Call("minimax", "normal(1)", {"action": ACTIONS}),
    Call("minimax", "binomial(10000)", {"action": ACTIONS}),
    Call("minimax", "normal(1)", {"dim": 3, "range": (0, 2)}),
    Call("minimax", "normal(1)", {"dim": 100, "range": (0, 30)}),
    Call("design", "bernoulli", {"regret": 0.02}),
    Call("design", "bernoulli", {"regret": 0.0005}),
]


def run(bench: Bench) -> Iterator[Table]:
    calls = [
        Call(command, formula, options, Source(model, rows, wide=True))
        for command, model, formula, options in ON_TABLES
        for rows in SIZES
    ]
    with closing(Interfaces(bench)) as interfaces:
        others = {"Rust": interfaces.rust, "Python": interfaces.python} | ({"R": interfaces.r} if r_has("wald") else {})
        rows = []
        for ask in calls + ON_MODELS:
            whole = interfaces.command_line(ask, most_seconds=30)
            rest = [time(ask) if isinstance(whole, Cost) else "" for time in others.values()]
            name = f"`{' '.join([ask.command, repr(ask.subject), *words(ask.options)])}`"
            rows.append([name, f"{ask.source.rows:,}" if ask.source else "", whole, *rest])
    yield Table("Features, through each interface", ["Call", "Rows", "Command line", *others], rows, "One run each.")
