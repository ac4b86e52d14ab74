"""Posteriors under a Cauchy prior by `scipy.integrate.quad`, row by row, with plain floats in the integrand."""

from math import exp, sqrt

from scipy.integrate import quad
from scipy.optimize import brentq


def posterior(x: float, se: float) -> tuple[float, float, float, float]:
    """The mean, the sd and the 95% interval."""

    def kernel(theta: float) -> float:
        return exp(-0.5 * ((x - theta) / se) ** 2) / (1 + theta * theta)

    low, high = x - 10 * se, x + 10 * se
    mass = quad(kernel, low, high)[0]
    mean = quad(lambda theta: theta * kernel(theta), low, high)[0] / mass
    sd = sqrt(quad(lambda theta: (theta - mean) ** 2 * kernel(theta), low, high)[0] / mass)

    def quantile(p: float, start: float, end: float) -> float:
        return float(brentq(lambda cut: quad(kernel, low, cut)[0] / mass - p, start, end, xtol=1e-9))

    # By Cantelli's inequality the quantiles lie within these brackets.
    return mean, sd, quantile(0.025, mean - 6.3 * sd, mean + sd), quantile(0.975, mean - sd, mean + 6.3 * sd)
