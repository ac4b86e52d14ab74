"""Writes reference.jsonl: posteriors and choices under given two-level priors, by dense sums.

A group's level takes 241 values. Given each, an arm's density is its prior's times its likelihood, on a fine grid.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special, stats

Array = NDArray[np.float64]
POINTS = 3001


def strata(*rows: tuple[float, float, float, float]) -> list[dict[str, float]]:
    return [dict(zip(["weight", "centre", "between", "within"], row, strict=True)) for row in rows]


CLICKS = strata((0.7, -3.5, 0.7, 0.1), (0.3, -3.4, 0.7, 0.35))
RATES = strata((0.6, 0.0, 0.6, 0.2), (0.4, 0.0, 0.6, 0.7))
EFFECTS = strata((0.8, 0.0, 1.0, 0.3), (0.2, 0.5, 1.5, 1.5))
# The model, the prior, x, the model's argument, and the ranges of the link of theta and of the level.
CASES: list[tuple[str, Any, list[float], list[float], tuple[float, float], tuple[float, float]]] = [
    ("binomial", CLICKS, [53, 43, 71], [3000, 3100, 2900], (-5.2, -2.9), (-5.4, -2.4)),
    ("binomial", CLICKS, [9000, 2, 0], [300000, 40, 3], (-6.5, -1.3), (-5.3, -1.7)),
    ("binomial", CLICKS, [0, 1, 0, 2], [60, 50, 70, 40], (-9.0, -1.0), (-7.2, -1.4)),
    ("binomial", strata((1, -1.0, 1.0, 0.03)), [7, 11], [40, 45], (-3.0, 0.2), (-3.0, 0.2)),
    ("binomial", strata((1, 2.5, 0.5, 0.3)), [95, 188, 30], [100, 200, 30], (0.8, 6.0), (1.0, 4.6)),
    ("poisson", RATES, [0, 3, 12], [0.8, 2.5, 6.0], (-9.0, 2.6), (-2.2, 2.4)),
    ("poisson", RATES, [410, 455], [200.0, 205.0], (0.4, 1.1), (-1.4, 2.8)),
    ("normal", EFFECTS, [0.3, 1.9, -0.4], [0.5, 0.8, 0.1], (-3.0, 6.0), (-4.0, 5.0)),
    ("student", EFFECTS, [0.3, 4.0, -0.4], [0.5, 0.8, 0.3], (-8.0, 11.0), (-5.5, 7.5)),
]


def solve(model: str, prior: Any, x: list[float], size: list[float], ends: Any, levels: Any) -> dict[str, Any]:
    u, level = np.linspace(*ends, POINTS), np.linspace(*levels, 241)[:, None]
    inverse = {"binomial": special.expit, "poisson": np.exp}.get(model, lambda u: u)
    theta, mean, weights, blocks = inverse(u), inverse(level), [], []
    for stratum in prior:
        k = stratum["within"] ** -2
        if model == "binomial":
            own = stats.beta.pdf(theta, k / (1 - mean), k / mean) * theta * (1 - theta)
            likelihoods = [stats.binom.pmf(a, b, theta) for a, b in zip(x, size, strict=True)]
        elif model == "poisson":
            own = stats.gamma.pdf(theta, k, scale=mean / k) * theta
            likelihoods = [stats.poisson.pmf(a, b * theta) for a, b in zip(x, size, strict=True)]
        else:
            own, error = (
                stats.norm.pdf(theta, mean, stratum["within"]),
                stats.t(4) if model == "student" else stats.norm,
            )
            likelihoods = [error.pdf((a - theta) / b) for a, b in zip(x, size, strict=True)]
        blocks.append(np.array([own * likelihood for likelihood in likelihoods]))
        weights.append(stratum["weight"] * stats.norm.pdf(level[:, 0], stratum["centre"], stratum["between"]))
    mass = np.concatenate(blocks, axis=1)
    weight = np.concatenate(weights) * mass.sum(2).prod(0)
    kept = weight > 1e-10 * weight.sum()
    mass, weight = mass[:, kept] / mass[:, kept].sum(2, keepdims=True), weight[kept] / weight[kept].sum()
    below = mass.cumsum(2) - mass / 2 - np.gradient(mass, axis=2) / 12
    best = np.array([mass[i] * np.delete(below, i, 0).prod(0) for i in range(len(x))])
    estimate = mass @ theta @ weight

    def at_most(arm: int, bound: Array) -> float:
        """P(theta <= bound), where the bound is given for each value of the first arm's theta."""
        chances = [np.interp(bound, theta, node) @ first for node, first in zip(below[arm], mass[0], strict=True)]
        return float(weight @ chances)

    def end(arm: int, share: float, ratio: bool) -> float:
        def miss(d: float) -> float:
            return at_most(arm, theta * (1 + d) if ratio else theta + d) - share

        return float(optimize.brentq(miss, -1 if ratio else -20, 200, xtol=1e-9))

    rows = []
    for i in range(len(x)):
        row = {"estimate": estimate[i], "posterior_sd": np.sqrt(mass[i] @ (theta - estimate[i]) ** 2 @ weight)}
        row |= {
            name: np.interp(share, weight @ below[i], theta) for name, share in [("lower", 0.025), ("upper", 0.975)]
        }
        row |= {"p_best": best[i].sum(1) @ weight, "expected_loss": best.sum(0) @ theta @ weight - estimate[i]}
        if i > 0:
            row |= {"p_better": 1 - at_most(i, theta), "difference": estimate[i] - estimate[0]}
            row |= {"difference_lower": end(i, 0.025, False), "difference_upper": end(i, 0.975, False)}
        if i > 0 and model in ("binomial", "poisson"):
            row |= {"lift_lower": end(i, 0.025, True), "lift_upper": end(i, 0.975, True)}
        rows.append({name: float(f"{value:.7g}") for name, value in row.items()})
    return {"model": model, "strata": prior, "x": x, "size": size, "rows": rows}


if __name__ == "__main__":
    Path(__file__).with_suffix(".jsonl").write_text("".join(json.dumps(solve(*case)) + "\n" for case in CASES))
