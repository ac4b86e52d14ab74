"""Writes posteriors.jsonl: posteriors under Student's t and under hidden counts, by mpmath's quadrature."""

import json
from collections.abc import Callable
from pathlib import Path

import mpmath as mp

mp.mp.dps = 20
Density = Callable[[mp.mpf], mp.mpf]


def summarise(density: Density, cuts: list[float], above: float, atom: float = 0) -> dict[str, float]:
    """The moments, interval, one tail and the log of the total, of a density with an atom of this mass at 0."""
    ends = sorted({mp.mpf(cut) for cut in [*cuts, above]})
    peak = max(density(cut) for cut in ends[1:-1])

    def integral(factor: Density, low: float = ends[0], high: float = ends[-1]) -> mp.mpf:
        inner = [cut for cut in ends if low < cut < high]
        return peak * mp.quad(lambda t: factor(t) * density(t) / peak, [low, *inner, high])

    total = integral(lambda t: 1) + atom
    mean = integral(lambda t: t) / total
    variance = (integral(lambda t: (t - mean) ** 2) + atom * mean**2) / total
    below = [integral(lambda t: 1, high=cut) if cut > ends[0] else 0 for cut in ends]

    def quantile(share: float) -> mp.mpf:
        goal = share * total
        if atom and goal > below[ends.index(0)]:
            if goal <= below[ends.index(0)] + atom:
                return mp.mpf(0)
            goal -= atom
        i = max(i for i, mass in enumerate(below) if mass < goal)
        miss = lambda t: (below[i] + integral(lambda t: 1, ends[i], t) - goal) / total  # noqa: E731
        return mp.findroot(miss, (ends[i], ends[i + 1]), solver="pegasus", tol=1e-26, verify=False)

    # Quadrature aims at an absolute error, so a far tail is measured in its own height.
    height = density(mp.mpf(above))
    steps = [above + (ends[ends.index(above) + 1] - above) * k / 16 for k in range(16)]
    tail = height * mp.quad(lambda t: density(t) / height, [*steps, *(cut for cut in ends if cut > above)])
    found = {
        "estimate": mean,
        "posterior_sd": mp.sqrt(variance),
        "lower": quantile(0.025),
        "upper": quantile(0.975),
        "p_above": tail / total,
        "log_likelihood": mp.log(total),
    }
    return {name: float(value) for name, value in found.items()}


def student(x: float, se: float, df: float, parts: list[tuple[float, float, float]], above: float) -> dict[str, object]:
    """A part is a weight, a mean and an sd, which is 0 for an atom at 0."""
    nu = mp.mpf(df)
    peak = mp.gamma((nu + 1) / 2) / mp.gamma(nu / 2) / mp.sqrt(nu * mp.pi) / se

    def likelihood(t: mp.mpf) -> mp.mpf:
        return peak * (1 + ((x - t) / se) ** 2 / nu) ** (-(nu + 1) / 2)

    normals = [part for part in parts if part[2]]
    cuts = [mean + k * sd for _, mean, sd in normals for k in (-30, -12, -6, -3, 0, 3, 6, 12, 30)]
    cuts += [0] + [x + side * se * k for side in (-1, 1) for k in (0, 2, 6, 30, 300)]
    atom = sum(weight for weight, _, sd in parts if not sd) * likelihood(0)
    expected = summarise(lambda t: likelihood(t) * sum(w * mp.npdf(t, m, s) for w, m, s in normals), cuts, above, atom)
    terms = [f"{w}*normal({m}, {s})" if s else f"{w}*point(0)" for w, m, s in parts]
    prior = " + ".join(terms).removeprefix("1*")
    return {"model": f"student({se}, {df})", "cell": str(x), "options": f"--prior {prior} --above {above}", **expected}


def hidden(
    cell: str, low: int, high: float, model: str, size: float, a: float, b: float, above: float
) -> dict[str, object]:
    """Under a gamma(a, b) or beta(a, b) prior."""

    def mass(k: int, t: mp.mpf) -> mp.mpf:
        if model == "poisson":
            return mp.exp(-size * t) * (size * t) ** k / mp.factorial(k)
        if model == "binomial":
            return mp.binomial(size, k) * t**k * (1 - t) ** (size - k) if k <= size else mp.mpf(0)
        return mp.binomial(size + k - 1, k) * t**size * (1 - t) ** k

    def likelihood(t: mp.mpf) -> mp.mpf:
        if high == mp.inf:
            return 1 - mp.fsum(mass(k, t) for k in range(low))
        return mp.fsum(mass(k, t) for k in range(low, int(high) + 1))

    if model == "poisson":
        name, cuts = "gamma", [0, *(a / b * k for k in (1e-3, 0.01, 0.1, 0.3, 0.6, 1, 1.5, 2, 4, 10, 60))]
        prior = lambda t: mp.mpf(b) ** a * t ** (a - 1) * mp.exp(-b * t) / mp.gamma(a)  # noqa: E731
    else:
        name, cuts = "beta", [0, 0.01, 0.03, 0.1, 0.2, 0.4, 0.6, 0.8, 1]
        prior = lambda t: t ** (a - 1) * (1 - t) ** (b - 1) / mp.beta(a, b)  # noqa: E731
    expected = summarise(lambda t: likelihood(t) * prior(t), cuts, above)
    return {
        "model": f"{model}({size})",
        "cell": cell,
        "options": f"--prior {name}({a}, {b}) --above {above}",
        **expected,
    }


SPIKED = [(0.8, 0, 0), (0.15, 0, 1), (0.05, 1, 5)]
CASES = [
    student(4.5, 0.8, 3, [(1, 0.5, 1.5)], 1),
    student(40, 1, 4, [(1, 0, 1)], 9),
    student(7, 1, 30, [(1, 0, 1)], 2),
    student(12, 1, 20, [(1, 0, 1)], 5),
    student(0.3, 0.001, 1, [(1, 0, 10)], 1),
    student(2, 5, 0.5, [(1, 0, 1)], 1),
    student(3, 1, 5000, [(0.5, 0, 0.02), (0.5, 0, 3)], 12),
    student(0.4, 0.5, 6, SPIKED, 0.5),
    student(2.2, 0.5, 6, SPIKED, 0.5),
    student(-9, 0.5, 2.5, SPIKED, 0.5),
    hidden("<10", 0, 9, "poisson", 6, 3, 2, 2),
    hidden("1-9", 1, 9, "poisson", 0.01, 3, 2, 2),
    hidden("<=9", 0, 9, "poisson", 300, 3, 2, 0.2),
    hidden("10-60", 10, 60, "poisson", 20, 3, 2, 2),
    hidden(">4", 5, mp.inf, "poisson", 1.5, 2, 1, 2),
    hidden("<5", 0, 4, "binomial", 80, 2, 30, 0.1),
    hidden("1-9", 1, 9, "binomial", 4, 2, 3, 0.5),
    hidden("20+", 20, mp.inf, "binomial", 100, 2, 8, 0.5),
    hidden("<5", 0, 4, "negbinomial", 3, 2, 3, 0.5),
]
Path(__file__).with_suffix(".jsonl").write_text("".join(json.dumps(case) + "\n" for case in CASES))
