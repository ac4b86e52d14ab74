"""`wald verify`, beside the solve whose bracket it proves."""

from collections.abc import Iterator

from harness import Bench, Table

PROBLEMS = [
    ("normal(1)", "--range=-10..10"),
    ("normal(1)", "--range=-100..100"),
    ("binomial(10000)", "--range=0.2..0.35"),
    ("poisson", "--range=0..1000"),
]


def gap(result: dict) -> float:
    return 1 - result["risk"]["lower"] / result["risk"]["upper"]


def run(bench: Bench) -> Iterator[Table]:
    rows = []
    for problem in PROBLEMS:
        solved, proved = bench.json("minimax", *problem, "--save", "rule.json"), bench.json("verify", "rule.json")
        costs = bench.medians(bench.wald("minimax", *problem), bench.wald("verify", "rule.json"))
        rows.append([f"`{' '.join(problem)}`", *costs, f"{gap(solved):.2g}", f"{gap(proved):.2g}"])
    yield Table("Proving a bracket", ["Problem", "`minimax`", "`verify`", "The gap found", "The gap proved"], rows)
