"""Writes laplace_npmle.json: the prior of largest likelihood for draws with Laplace noise, by mpmath.

Lindsay's gradient is convex between observations, so the atoms lie at observations and only their weights are unknown.
EM finds which are positive, and Newton's method solves the conditions for a maximum on those.
"""

import json
from pathlib import Path

import mpmath as mp

mp.mp.dps = 30
DRAWS = [-4.1, -3.2, -2.9, -2.4, 0.3, 2.2, 2.8, 3.1, 3.9, 5.0]


def density(x: float, theta: float) -> mp.mpf:
    return mp.exp(-abs(mp.mpf(x) - theta)) / 2


def marginal(x: float, prior: dict) -> mp.mpf:
    return mp.fsum(weight * density(x, theta) for theta, weight in prior.items())


def gradients(prior: dict, places: list[float]) -> list[mp.mpf]:
    marginals = [marginal(x, prior) for x in DRAWS]
    return [
        mp.fsum(density(x, theta) / m for x, m in zip(DRAWS, marginals, strict=True)) / len(DRAWS) for theta in places
    ]


def npmle() -> dict:
    prior = dict.fromkeys(DRAWS, mp.mpf(1) / len(DRAWS))
    for _ in range(2000):
        prior = {theta: prior[theta] * slope for theta, slope in zip(DRAWS, gradients(prior, DRAWS), strict=True)}
    support = [theta for theta in DRAWS if prior[theta] > 1e-4]
    weights = mp.findroot(
        lambda *weights: [slope - 1 for slope in gradients(dict(zip(support, weights, strict=True)), support)],
        [prior[theta] for theta in support],
    )
    prior = dict(zip(support, weights, strict=True))
    assert min(weights) > 0
    assert max(gradients(prior, DRAWS)) < 1 + mp.mpf(10) ** -25
    return prior


if __name__ == "__main__":
    best = npmle()
    means = [mp.fsum(theta * w * density(x, theta) for theta, w in best.items()) / marginal(x, best) for x in DRAWS]
    expected = {
        "x": DRAWS,
        "support": list(best),
        "weights": [float(weight) for weight in best.values()],
        "log_likelihood": float(mp.fsum(mp.log(marginal(x, best)) for x in DRAWS)),
        "means": [float(mean) for mean in means],
    }
    Path(__file__).with_suffix(".json").write_text(json.dumps(expected) + "\n")
