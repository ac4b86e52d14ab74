"""The R package, on data in memory. R must have wald, ashr and metafor installed."""

import subprocess
from collections.abc import Iterator

from grid.cells import Call, Source
from grid.inputs import MILLION
from grid.interfaces import Interfaces, r_has
from harness import HERE, Bench, Cost, Race, Table, race_table, verdict


def run(bench: Bench) -> Iterator[Table]:
    if not r_has("wald", "ashr", "metafor"):
        yield race_table("R", [], "Not run: it needs R with the packages wald, ashr and metafor.")
        return
    interfaces, source = Interfaces(bench), Source("normal", MILLION)
    script = ["Rscript", str(HERE / "peers" / "in_r.R"), str(bench.repeats), str(interfaces.csv(source))]
    lines = subprocess.run(script, capture_output=True, text=True, check=True).stdout.splitlines()
    costs = {name: Cost(float(seconds)) for name, seconds in map(str.split, lines)}
    [library] = bench.medians(lambda: interfaces.rust(Call("estimate", "x ~ normal(size)", {}, source)))
    interfaces.close()

    races = [Race("100,000 effects, with `null = 0`", costs["wald_effects"], "`ashr::ash`", costs["ashr_effects"], 100)]
    for studies in (10, 1000):
        ours, peer = costs[f"wald_{studies}"], costs[f"metafor_{studies}"]
        races.append(Race(f"{studies:,} studies", ours, "`metafor::rma` and `blup`", peer, 5))
    yield race_table("R", races)
    added = costs["wald_million"].seconds / library.seconds - 1
    row = [library, costs["wald_million"], f"{added:.0%}", verdict("20%", added < 0.2)]
    yield Table("What R adds, on a million normal rows", ["The library", "From R", "Added", "At most"], [row])
