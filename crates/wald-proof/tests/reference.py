"""Writes reference.json: exponentials, Bayes risks and worst cases, from mpmath at 40 digits."""

import json
from pathlib import Path

import mpmath as mp

mp.mp.dps = 40
POWERS = {"squared": 0, "weighted(1/theta)": 1, "relative": 2}
# The model, its argument, n, the loss, the range, and the prior's atoms and weights. Few are least favourable.
PROBLEMS = [
    ("normal", 1.0, 1, "squared", (-1.0, 1.0), [-1.0, 1.0], [0.5, 0.5]),
    ("normal", 0.3, 7, "squared", (100.1, 100.6), [100.1, 100.3, 100.6], [0.2, 0.5, 0.3]),
    ("normal", 1.0, 1, "squared", (-5.0, 4.0), [-5.0, 3.5], [1e-4, 3.0]),
    ("normal", 1e6, 1, "squared", (0.0, 1e-3), [0.0, 1e-3], [0.3, 0.7]),
    ("normal", 2.0, 3, "relative", (-4.0, -0.01), [-3.0, -0.5, -0.01], [0.4, 0.5, 0.1]),
    ("normal", 1.0, 1, "weighted(1/theta)", (0.5, 3.0), [0.5, 1.7, 3.0], [0.3, 0.3, 0.4]),
    ("binomial", 1.0, 1, "squared", (0.0, 1.0), [0.0, 0.5, 1.0], [0.25, 0.5, 0.25]),
    ("binomial", 6.0, 5, "squared", (0.0, 1.0), [0.0, 0.1, 0.45, 0.8, 1.0], [0.1, 0.2, 0.3, 0.3, 0.1]),
    ("binomial", 400.0, 1, "relative", (1e-6, 0.05), [1e-6, 0.004, 0.02, 0.05], [0.001, 0.4, 0.3, 0.3]),
    ("binomial", 50.0, 1, "weighted(1/theta)", (0.6, 1.0), [0.6, 0.8, 0.999], [0.5, 0.3, 0.2]),
    ("poisson", 1.0, 1, "squared", (0.0, 10.0), [0.0, 2.5, 6.0, 10.0], [0.05, 0.2, 0.35, 0.4]),
    ("poisson", 1e-3, 9, "squared", (0.0, 2.0), [0.0, 2.0], [0.5, 0.5]),
    ("poisson", 0.7, 30, "weighted(1/theta)", (0.01, 4.0), [0.01, 0.4, 1.5, 2.7, 4.0], [0.1, 0.2, 0.3, 0.2, 0.2]),
]


def nodes(model, argument, n, low, high):
    """The probability of each of some points at theta. For the normal, these are those of a Gauss-Legendre rule."""
    if model == "binomial":
        m = int(argument * n)
        return lambda t: [mp.binomial(m, x) * t**x * (1 - t) ** (m - x) for x in range(m + 1)]
    if model == "poisson":
        m = mp.mpf(argument) * n
        counts = range(int(m * high + 14 * mp.sqrt(m * high) + 40))
        return lambda t: [mp.exp(-m * t) * (m * t) ** x / mp.factorial(x) for x in counts]
    se = argument / mp.sqrt(n)
    ends = mp.linspace(low - 11 * se, high + 11 * se, int(2 * ((high - low) / se + 22)) + 1)
    rule = mp.calculus.quadrature.GaussLegendre(mp.mp).calc_nodes(4, mp.mp.prec)
    points = [
        ((a + b + (b - a) * u) / 2, (b - a) * w / 2) for a, b in zip(ends, ends[1:], strict=False) for u, w in rule
    ]
    return lambda t: [w * mp.npdf(y, t, se) for y, w in points]


def highest(risk, low, high):
    """The greatest value on a grid, refined by golden sections."""
    grid = sorted(mp.linspace(low, high, 41) + [low + (high - low) * mp.mpf(2) ** -k for k in range(6, 24)])
    place = max(range(len(grid)), key=lambda i: risk(grid[i]))
    a, b = grid[max(place - 1, 0)], grid[min(place + 1, len(grid) - 1)]
    for _ in range(36):
        left, right = b - (b - a) / mp.phi, a + (b - a) / mp.phi
        a, b = (a, right) if risk(left) > risk(right) else (left, b)
    return max(risk(grid[place]), risk((a + b) / 2))


def solved(model, argument, n, loss, span, support, weights):
    k, atoms, low, high = POWERS[loss], [mp.mpf(t) for t in support], *map(mp.mpf, span)
    law = nodes(model, argument, n, low, high)
    joint = [[w / t**k * p for p in law(t)] for t, w in zip(atoms, weights, strict=True)]
    rule = [mp.fdot(atoms, column) / mp.fsum(column) for column in zip(*joint, strict=True)]

    def risk(t):
        return mp.fdot(law(t), [(d - t) ** 2 for d in rule]) / t**k

    prior = {"family": "discrete", "support": support, "weights": weights}
    problem = {"model": f"{model}({argument})", "n": n, "loss": loss, "target": "theta", "range": span}
    return {
        "saved": {"format": 1, **problem, "rule": {}, "prior": prior},
        "bayes_risk": float(mp.fdot(weights, [risk(t) for t in atoms]) / mp.fsum(weights)),
        "worst_case": float(highest(risk, low, high)),
    }


exponentials = [
    [x, float(mp.exp(x))] for x in (-700.0, -31.7, -1.0, -0.25, -1e-300, 0.0, 1e-9, 0.25, 0.26, 12.5, 600.0)
]
lines = ",\n".join(json.dumps(solved(*problem)) for problem in PROBLEMS)
Path(__file__).with_suffix(".json").write_text(f'{{"exp": {json.dumps(exponentials)},\n"problems": [\n{lines}\n]}}\n')
