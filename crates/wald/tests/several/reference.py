"""Prints the expected values in given.rs and ball.rs, by mpmath."""

from collections.abc import Callable

import mpmath as mp

mp.mp.dps = 30
MIXTURE = [
    (0.7, [0, 1, -1], [[1, 0.6, -0.3], [0.6, 2, 0.1], [-0.3, 0.1, 0.5]]),
    (0.3, [2, 0, 1], [[4, -1, 0], [-1, 1, 0.5], [0, 0.5, 3]]),
]
ROWS = [([1.5, -0.5, 0.25], [1, 0.5, 2]), ([3, None, -2], [0.3, 1, 0.7]), ([1e9, 2, 0.5], [1e9, 1e-7, 1])]
CORRELATION = 0.4


def posterior(x: list[float | None], se: list[float], a: list[float]) -> list[mp.mpf]:
    """The mean, sd and 2.5% point of a·theta, its chance of being above 1, and the row's log-likelihood."""
    seen, parts = [j for j, value in enumerate(x) if value is not None], []
    pick = mp.matrix([[int(j == k) for k in range(3)] for j in seen])
    noise = mp.matrix([[mp.mpf(se[j]) * se[k] * (1 if j == k else CORRELATION) for k in seen] for j in seen])
    for weight, mean, covariance in MIXTURE:
        total = pick * mp.matrix(covariance) * pick.T + noise
        residual, cross = mp.matrix([x[j] - mean[j] for j in seen]), pick * mp.matrix(covariance) * mp.matrix(a)
        density = mp.exp(-mp.fdot(residual, total**-1 * residual) / 2) / mp.sqrt(mp.det(2 * mp.pi * total))
        variance = mp.fdot(a, mp.matrix(covariance) * mp.matrix(a)) - mp.fdot(cross, total**-1 * cross)
        parts.append((weight * density, mp.fdot(a, mean) + mp.fdot(cross, total**-1 * residual), mp.sqrt(variance)))
    evidence = sum(part[0] for part in parts)
    mean = sum(w * m for w, m, _ in parts) / evidence
    sd = mp.sqrt(sum(w * (s**2 + (m - mean) ** 2) for w, m, s in parts) / evidence)

    def below(value: mp.mpf) -> mp.mpf:
        return sum(w * mp.ncdf(value, m, s) for w, m, s in parts) / evidence

    lower = mp.findroot(lambda value: below(value) - 0.025, (mean - 5 * sd, mean), solver="illinois", maxsteps=200)
    return [mean, sd, lower, 1 - below(1), mp.log(evidence)]


def ball_risk(p: int, t: float, rule: Callable[[mp.mpf], mp.mpf], kinks: list[float]) -> list[mp.mpf]:
    """The risk and the bias of a rule for p means, from the noncentral chi density."""
    order, centre = mp.mpf(p) / 2 - 1, mp.sqrt(t * t + p)

    def density(s: mp.mpf, raised: int) -> mp.mpf:
        return s * (s / t) ** order * mp.exp(-(s * s + t * t) / 2) * mp.besseli(order + raised, s * t, maxterms=10**6)

    edges = sorted({max(0, centre + step) for step in range(-12, 13, 3)} | set(kinks))
    along = mp.quad(lambda s: rule(s) * density(s, 1), edges, method="gauss-legendre")
    square = mp.quad(lambda s: rule(s) ** 2 * density(s, 0), edges, method="gauss-legendre")
    return [square - 2 * t * along + t * t, along - t]


def show(values: list[mp.mpf]) -> str:
    return "[" + ", ".join(repr(float(mp.nstr(value, 15))) for value in values) + "]"


if __name__ == "__main__":
    for coefficients in ([0, 1, 0], [2, -1, 0.5]):
        print(coefficients, *(show(posterior(x, se, coefficients)) for x, se in ROWS), sep="\n")
    print(show(ball_risk(3, 0.5, lambda s: s - 1 / s, [])))
    print(show(ball_risk(2, 1.5, lambda s: max(0, s - 1), [1])))
    print(show(ball_risk(1, 2, lambda s: s * (s > 2), [2])))
    print(show(ball_risk(7, 300, lambda s: s * s / (s + 3), [])))
    print(show(ball_risk(49, 6, lambda s: min(s, 8), [8])))
    print(show(ball_risk(1000, 20, lambda s: max(0, s - 998 / s), [mp.sqrt(998)])))
