"""Posteriors by brute-force quadrature in mpmath, from textbook densities alone."""

from collections.abc import Callable, Iterable
from itertools import pairwise

import mpmath as mp
from mpmath.calculus.quadrature import GaussLegendre

mp.mp.dps = 50
Real = mp.mpf
Function = Callable[[Real], Real]
NODES = GaussLegendre(mp.mp).calc_nodes(4, 200)


def root(f: Function, low: Real, high: Real) -> Real:
    """Where f changes sign, by the Illinois method with a halving every third step."""
    at_low, at_high = f(low), f(high)
    assert at_low * at_high <= 0, "no sign change"
    tolerance = abs(high - low) * 1e-18
    for step in range(300):
        halve = step % 3 == 2 or mp.isinf(at_low) or mp.isinf(at_high)
        x = (low + high) / 2 if halve else high - at_high * (high - low) / (at_high - at_low)
        value = f(x)
        if value == 0 or abs(x - high) < tolerance:
            return x
        low, at_low = (low, at_low / 2) if value * at_high > 0 else (high, at_high)
        high, at_high = x, value
    raise ArithmeticError("no convergence")


class Posterior:
    """A density in a coordinate u on the whole line, cut into panels on which it changes little.

    `log_density` is in u, `value` maps u to theta, and `coordinate` maps back. Panels spread from each of `seeds`
    until the density has fallen by e^-depth.
    """

    def __init__(
        self,
        log_density: Function,
        value: Function,
        coordinate: Function,
        ends: tuple[Real, Real],
        seeds: Iterable[Real],
        depth: float,
    ) -> None:
        self.log_density, self.value, self.coordinate = log_density, value, coordinate
        starts = sorted({min(max(u, ends[0]), ends[1]) for u in seeds})
        self.top = max(map(log_density, starts))
        breaks = [*self._march(starts[0], ends[0], depth), *self._march(starts[-1], ends[1], depth)]
        for low, high in pairwise(starts):
            breaks += self._march(low, high, mp.inf)
        self.breaks = sorted(set(breaks))
        self.panels = [self._nodes(low, high) for low, high in pairwise(self.breaks)]
        self.masses = [mp.fsum(weight for _, weight in panel) for panel in self.panels]
        self.mass = mp.fsum(self.masses)

    def _march(self, u: Real, end: Real, depth: float) -> list[Real]:
        points, step, height = [u], Real(1), self.log_density(u)
        while u != end and height > self.top - depth:
            step = min(2 * step, max(1, abs(u) / 4))
            while True:
                ahead = end if step >= abs(end - u) else u + step * mp.sign(end - u)
                there, middle = self.log_density(ahead), self.log_density((u + ahead) / 2)
                smooth = abs(there - height) < 16 and abs(there + height - 2 * middle) < 2
                if smooth or max(height, middle, there) < self.top - 900:
                    break
                step /= 2
            u, height = ahead, there
            self.top = max(self.top, height)
            points.append(u)
        return points

    def _nodes(self, low: Real, high: Real) -> list[tuple[Real, Real]]:
        half, middle = (high - low) / 2, (high + low) / 2
        places = ((middle + half * t, weight) for t, weight in NODES)
        return [(self.value(u), half * weight * mp.exp(self.log_density(u) - self.top)) for u, weight in places]

    def log_mass(self) -> Real:
        return self.top + mp.log(self.mass)

    def expect(self, f: Function, kinks: Iterable[Real] = ()) -> Real:
        """E f(theta), where f is smooth but for `kinks`."""
        cuts, total = sorted(map(self.coordinate, kinks)), Real(0)
        for (low, high), panel in zip(pairwise(self.breaks), self.panels, strict=True):
            if inside := [u for u in cuts if low < u < high]:
                panel = [node for ends in pairwise([low, *inside, high]) for node in self._nodes(*ends)]
            total += mp.fsum(weight * f(theta) for theta, weight in panel)
        return total / self.mass

    def _tail(self, u: Real, upper: bool) -> Real:
        total = Real(0)
        for (low, high), mass in zip(pairwise(self.breaks), self.masses, strict=True):
            if low < u < high:
                total += mp.fsum(weight for _, weight in (self._nodes(u, high) if upper else self._nodes(low, u)))
            elif (low >= u) == upper:
                total += mass
        return total / self.mass

    def tail(self, theta: Real, upper: bool = False) -> Real:
        """The probability below theta, or above it."""
        return self._tail(self.coordinate(theta), upper)

    def quantile(self, p: Real, upper: bool = False) -> Real:
        """The theta with probability p below it, or above it."""
        total, panels = Real(0), list(zip(pairwise(self.breaks), self.masses, strict=True))
        for ends, mass in reversed(panels) if upper else panels:
            total += mass
            if total >= p * self.mass:
                return self.value(root(lambda u: self._tail(u, upper) / p - 1, *ends))
        raise ArithmeticError("no such quantile")

    def density(self, theta: Real) -> Real:
        """The density in theta."""
        u = self.coordinate(theta)
        if not self.breaks[0] < u < self.breaks[-1]:
            return Real(0)
        return mp.exp(self.log_density(u) - self.top) / self.mass / mp.diff(self.value, u)
