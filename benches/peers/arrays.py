"""A conjugate prior by maximum likelihood, and each row's posterior, as an expert would do it with NumPy and SciPy.

Special functions are evaluated once for each distinct count, and the optimiser gets exact gradients.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import optimize
from scipy.special import betaincinv, digamma, gammaincinv, gammaln

Floats = NDArray[np.float64]
Counts = NDArray[np.int64]
TAILS = (0.025, 0.975)


class Histogram:
    """How often each count occurs."""

    def __init__(self, counts: Counts) -> None:
        times = np.bincount(counts)
        self.values = np.nonzero(times)[0]
        self.shares = times[self.values] / counts.size

    def log_rising(self, start: float) -> tuple[float, float]:
        """The mean of ln Γ(start + count) − ln Γ(start), and its derivative in start."""
        ends = start + self.values
        return self.shares @ gammaln(ends) - gammaln(start), self.shares @ digamma(ends) - digamma(start)


def best_pair(log_likelihood: Callable[[float, float], tuple[float, float, float]], guess: list[float]) -> Floats:
    """The two positive numbers that maximise a function, which gives its value and both derivatives."""

    def loss(logs: Floats) -> tuple[float, Floats]:
        pair = np.exp(logs)
        value, *slopes = log_likelihood(*pair)
        return -value, -pair * slopes

    found = optimize.minimize(loss, np.log(guess), method="L-BFGS-B", jac=True, options={"ftol": 1e-13, "gtol": 1e-9})
    return np.exp(found.x)


def beta_binomial(successes: Counts, trials: Counts) -> list[Floats]:
    """Each row's posterior mean, sd and interval."""
    won, lost, played = Histogram(successes), Histogram(trials - successes), Histogram(trials)

    def log_likelihood(alpha: float, beta: float) -> tuple[float, float, float]:
        (a, da), (b, db), (n, dn) = won.log_rising(alpha), lost.log_rising(beta), played.log_rising(alpha + beta)
        return a + b - n, da - dn, db - dn

    share = float(np.mean(successes / trials))
    alpha, beta = best_pair(log_likelihood, [10 * share, 10 * (1 - share)])
    stride = trials.max() + 1
    codes, place = np.unique(successes * stride + trials, return_inverse=True)
    wins, games = np.divmod(codes, stride)
    a, b = alpha + wins, beta + games - wins
    mean = a / (a + b)
    distinct = [mean, np.sqrt(mean * (1 - mean) / (a + b + 1)), *(betaincinv(a, b, tail) for tail in TAILS)]
    return [column[place] for column in distinct]


def gamma_poisson(events: Counts, exposure: Floats) -> list[Floats]:
    """Each row's posterior mean, sd and interval."""
    seen = Histogram(events)

    def log_likelihood(shape: float, rate: float) -> tuple[float, float, float]:
        rising, slope = seen.log_rising(shape)
        shapes, rates = shape + events, rate + exposure
        log_rates = np.log(rates)
        value = rising + shape * np.log(rate) - shapes @ log_rates / events.size
        return value, slope + np.log(rate) - log_rates.mean(), shape / rate - (shapes / rates).mean()

    shape, rate = best_pair(log_likelihood, [1.0, exposure.sum() / events.sum()])
    shapes, rates = shape + np.arange(events.max() + 1), rate + exposure
    at_unit_rate = [shapes, np.sqrt(shapes), *(gammaincinv(shapes, tail) for tail in TAILS)]
    return [column[events] / rates for column in at_unit_rate]
