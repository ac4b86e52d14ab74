"""Minimax rules, caps and combined estimates, against a conic solver's time for one bounded normal mean."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from harness import Bench, Table, call, race_table, verdict
from peers.conic import least_favourable

COMBINE = ("combine", "--unbiased", "2217.2312,257.3961", "--precise", "2408.8413,220.6057", "--cov", "44722.606")


def normal(half_width: int) -> tuple[str, ...]:
    return ("minimax", "normal(1)", f"--range=-{half_width}..{half_width}", "--json")


def write_tables(bench: Bench) -> None:
    random = np.random.default_rng(7)
    se = random.uniform(0.5, 1.5, 10**6)
    effects = pl.DataFrame({"x": random.normal(random.standard_t(4, se.size), se), "se": se})
    effects.write_csv(bench.folder / "effects.csv", float_precision=6)
    people = np.round(random.lognormal(11.7, 1.4, 3110))
    deaths = random.poisson(people / 1e5 * random.gamma(20, 0.23, people.size))
    pl.DataFrame({"deaths": deaths, "people": people}).write_csv(bench.folder / "counties.csv")


def run(bench: Bench) -> Iterator[Table]:
    conic = call(lambda: least_favourable(10))
    conic()
    race = bench.race("Normal mean on [-10, 10]", bench.wald(*normal(10)), "cvxpy with Clarabel", conic, target=50)
    (start,) = bench.medians(bench.wald("--version"))
    note = (
        "wald's whole process reaches a gap of 1e-9. The peer's solve alone, on a grid, reaches about 1e-5. "
        f"A process that does nothing takes {start.seconds * 1e3:.2g} ms."
    )
    wald = bench.package()
    in_process = call(lambda: wald.minimax("normal(1)", range=(-10, 10)))
    in_process()
    races = [race, bench.race("The same, from Python", in_process, "cvxpy with Clarabel", conic, target=200)]
    yield race_table("Minimax", races, note)

    write_tables(bench)
    counties = ("estimate", "deaths ~ poisson(people/1e5)", "counties.csv", "--cap", 1.25, "-o", "out.csv")
    tasks = [
        ("Normal mean on [-100, 100]", normal(100), 1),
        ("`binomial(10000)` on 0.2..0.35", ("minimax", "binomial(10000)", "--range", "0.2..0.35", "--json"), 1),
        ("`combine`", COMBINE, 1),
        ("`--cap` on 3,110 simulated counties", counties, 20),
    ]
    rows: list[list[object]] = []
    for task, words, most in tasks:
        ours, peer = bench.medians(bench.wald(*words), conic, repeats=3)
        ratio = ours.seconds / peer.seconds
        rows.append([task, ours, f"{ratio:.2f}", verdict(f"at most {most}", ratio <= most)])
    yield Table("Larger problems", ["Task", "wald", "In conic solves", "Target"], rows)

    effects = ("estimate", "x ~ normal(se)", "effects.csv", "-o", "out.csv")
    given = (*effects, "--prior", "normal(0, 1.4)")
    pairs = [
        ("Half-width 1,000, against 100", normal(1000), normal(100), 20),
        ("`--cap` on a million normal rows with a learnt prior, against no cap", (*effects, "--cap", 1.25), effects, 3),
        ("The same with a given prior", (*given, "--cap", 1.25), given, 3),
    ]
    rows = []
    for task, larger, smaller, most in pairs:
        first, second = bench.medians(bench.wald(*larger), bench.wald(*smaller))
        ratio = first.seconds / second.seconds
        rows.append([task, first, second, f"{ratio:.1f}×", verdict(f"at most {most}×", ratio <= most)])
    yield Table("Growth", ["Task", "wald", "Against", "Ratio", "Target"], rows)

    others = [
        "binomial(100) --loss absolute",
        "binomial(1000) --loss absolute",
        "normal(1) --range=-3..3 --loss absolute",
        "normal(1) --range=-10..10 --loss linex(1)",
        "normal(1) --range=-10..10 --loss (d-theta)^4",
        "poisson --range 0..100000",
        "normal(1)",
        "normal(1) --range 0.. --loss linex(1)",
        "poisson --loss weighted(1/theta)",
        "variance(20) --loss relative",
    ]
    costs = bench.medians(*(bench.wald("minimax", *words.split()) for words in others), repeats=3)
    note = "No peer solves these. Under `absolute` each count has a value of its own, so the work grows as trials²."
    listed = [[f"`{words}`", cost] for words, cost in zip(others, costs, strict=True)]
    yield Table("Other minimax problems", ["`wald minimax`", "wald"], listed, note)
