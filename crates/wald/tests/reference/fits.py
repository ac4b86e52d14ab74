"""Write fits.jsonl: maximum-likelihood conjugate priors and regressions for small simulated tables.

The likelihoods are SciPy's distributions, maximised by statsmodels. The first line is also checked against
statsmodels' own negative binomial regression. Run: python fits.py
"""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import statsmodels.api as sm
from numpy.typing import NDArray
from scipy import special, stats
from statsmodels.base.model import GenericLikelihoodModel
from statsmodels.tools.numdiff import approx_fprime, approx_hess

Array = NDArray[np.float64]
ROWS = 40

# Each model's marginal log-likelihood, given the link of the prior's mean and the prior's strength.
MARGINALS: dict[str, Callable[[Array, Array, Array, float], Array]] = {
    "poisson": lambda x, n, m, k: stats.nbinom.logpmf(x, k, k / (k + n * np.exp(m))),
    "normal": lambda x, n, m, k: stats.norm.logpdf(x, m, np.sqrt(n**2 + 1 / k)),
    "binomial": lambda x, n, m, k: stats.betabinom.logpmf(x, n, k * special.expit(m), k * special.expit(-m)),
    "negbinomial": lambda x, n, m, k: stats.betanbinom.logpmf(x, n, k * special.expit(m), k * special.expit(-m)),
    "gamma": lambda x, n, m, k: stats.betaprime.logpdf(x, n, k, scale=k / np.exp(m)),
    "variance": lambda x, n, m, k: stats.f.logpdf(x, n, 2 * k, scale=np.exp(m)),
}


def simulate(model: str, link: Array, random: np.random.Generator) -> tuple[Array, Array]:
    n = random.integers(4, 30, ROWS).astype(float)
    draws = {
        "poisson": lambda: random.poisson(n * np.exp(link)),
        "normal": lambda: random.normal(link, n / 40),
        "binomial": lambda: random.binomial(n.astype(int), special.expit(link)),
        "negbinomial": lambda: random.negative_binomial(n, special.expit(link)),
        "gamma": lambda: random.gamma(n) / np.exp(link),
        "variance": lambda: np.exp(link) * random.chisquare(n) / n,
    }
    return np.round(draws[model](), 4).astype(float), n / 40 if model == "normal" else n


def maximise(model: str, x: Array, n: Array, design: Array) -> tuple[Array, Array, float]:
    """The coefficients and then the log strength, their standard errors, and the log-likelihood."""

    def by_row(at: Array) -> Array:
        return MARGINALS[model](x, n, design @ at[:-1], np.exp(at[-1]))

    def total(at: Array) -> float:
        return float(by_row(at).sum())

    fit = GenericLikelihoodModel(x, design, loglike=total, extra_params_names=["strength"])
    at = fit.fit(np.r_[np.zeros(design.shape[1]), 1.0], method="bfgs", disp=0, skip_hessian=True).params
    for _ in range(4):
        at = at - np.linalg.solve(approx_hess(at, total), approx_fprime(at, total, 1e-5, centered=True))
    return at, np.sqrt(np.diag(np.linalg.inv(-approx_hess(at, total)))), total(at)


def main() -> None:
    random, lines = np.random.default_rng(6), []
    for model in MARGINALS:
        a, group = np.round(random.normal(3, 1, ROWS), 2), np.arange(ROWS) % 3
        x, n = simulate(model, 0.5 * (a - 3) + 0.4 * (group == 1) + random.normal(0, 0.7, ROWS), random)
        design = np.c_[np.ones(ROWS), a, group == 1, group == 2]
        alone, _, plain = maximise(model, x, n, design[:, :1])
        at, errors, likelihood = maximise(model, x, n, design)
        if model == "poisson":
            own = sm.NegativeBinomial(x, design, exposure=n).fit(method="newton", disp=0)
            assert np.allclose(own.params[:-1], at[:-1], atol=1e-6) and np.allclose(own.bse[:-1], errors[:-1], 1e-4)
        table = {"x": x.tolist(), "n": n.tolist(), "a": a.tolist(), "group": group.tolist()}
        fits = {
            "plain": {"centre": alone[0], "strength": np.exp(alone[1]), "log_likelihood": plain},
            "regression": {
                "coefficients": at[1:-1].tolist(),
                "errors": errors[1:-1].tolist(),
                "log_likelihood": likelihood,
            },
        }
        lines.append(json.dumps({"model": model, "table": table, **fits}))
    Path(__file__).with_name("fits.jsonl").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
