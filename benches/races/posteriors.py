"""Losses and priors beyond the conjugate mean, and risk curves."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from grid.inputs import MILLION, NAMED_LOSSES, prior_options, simulate
from grid.interfaces import words as spelt
from harness import Bench, Job, Race, Table, call, race_table, verdict
from peers import quadrature, risk_curve


def typed_density(bench: Bench) -> Race:
    random = np.random.default_rng(1)
    se = random.uniform(0.5, 1.5, 10_000)
    x = random.normal(random.standard_t(3, len(se)), se)
    pl.DataFrame({"x": x, "se": se}).write_csv(bench.folder / "typed.csv")
    words = "estimate", "x ~ normal(se)", "typed.csv", "--prior", "density(1/(1+theta^2))"
    rows = list(zip(x.tolist(), se.tolist(), strict=True))
    ours = [
        [row[name] for name in ("estimate", "posterior_sd", "lower", "upper")] for row in bench.json(*words)["rows"]
    ]
    np.testing.assert_allclose(ours[:200], [quadrature.posterior(*row) for row in rows[:200]], atol=1e-6)
    peer = call(lambda: [quadrature.posterior(*row) for row in rows])
    task = "10,000 rows under a typed density, with intervals"
    return bench.race(task, bench.wald(*words, "-o", "ours.csv"), "SciPy `quad`, row by row", peer, 100, repeats=3)


def binomial_risk(bench: Bench) -> Race:
    trials, theta = 10_000, np.linspace(0.0005, 0.9995, 1000).round(4)
    estimates = (np.arange(trials + 1) + 2) / (trials + 4)
    words = "risk", f"binomial({trials})", "--rule", "(x+2)/(trials+4)", "--at", ",".join(map(str, theta))
    ours = [point["risk"] for point in bench.json(*words)["rules"][0]["at"]]
    np.testing.assert_allclose(ours, risk_curve.squared_risk(trials, estimates, theta), rtol=1e-9)
    peer = call(lambda: risk_curve.squared_risk(trials, estimates, theta))
    return bench.race("A 1,000-point risk curve for `binomial(10000)`", bench.wald(*words, "--json"), "SciPy", peer, 20)


def named_losses(bench: Bench) -> Table:
    def job(model: str, prior: str, loss: str) -> Job:
        options = *spelt(prior_options(model, prior)), "--loss", loss
        return bench.wald("estimate", f"x ~ {model}(size)", f"{model}.csv", *options, "-o", "ours.csv")

    rows = []
    for model in ("normal", "binomial", "poisson"):
        simulate(model, MILLION, 2).write_csv(bench.folder / f"{model}.csv", float_precision=6)
        # The normal rows' posteriors straddle 0, where `relative` has no finite expectation.
        losses = [*NAMED_LOSSES, *["relative"] * (model != "normal")]
        cells = [(prior, loss) for prior in ("conjugate", "mixture") for loss in losses]
        costs = dict(zip(cells, bench.medians(*(job(model, *cell) for cell in cells), repeats=3), strict=True))
        plain, (prior, loss) = costs["conjugate", "squared"], max(cells, key=lambda cell: costs[cell].seconds)
        ratio = costs[prior, loss].seconds / plain.seconds
        rows.append(
            [model, plain, f"{prior}, `{loss}`", costs[prior, loss], f"{ratio:.1f}×", verdict("3×", ratio <= 3)]
        )
    header = ["Model", "Conjugate, squared", "Slowest prior and loss", "Its cost", "Ratio", "At most"]
    return Table("A million rows under each named loss", header, rows, "The mixture has two conjugate components.")


def run(bench: Bench) -> Iterator[Table]:
    note = "wald is timed as a whole process, and the peers without their start-up or any file."
    yield race_table("Typed densities and risk curves", [typed_density(bench), binomial_risk(bench)], note)
    yield named_losses(bench)
