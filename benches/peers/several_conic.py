"""The least favourable prior on a ball, as a second-order cone program on a grid of radii."""

import cvxpy as cp
import numpy as np
from scipy import special, stats

RADII = 101
LENGTH_STEP = 0.1


def ball_risk(dimension: int, radius: float) -> float:
    """Maximise the Bayes risk E t^2 - sum over lengths s of (E[t A(st); s])^2 / P(s), over the radii's weights."""
    radii, order = np.linspace(1e-6, radius, RADII), dimension / 2 - 1
    shortest, longest = max(0, np.sqrt(dimension) - 6), np.sqrt(dimension + radius**2) + 7
    lengths = np.arange(shortest + LENGTH_STEP / 2, longest, LENGTH_STEP)[:, None]
    chance = LENGTH_STEP * 2 * lengths * stats.ncx2.pdf(lengths**2, dimension, radii**2)
    projection = radii * special.ive(order + 1, lengths * radii) / special.ive(order, lengths * radii)
    peak = chance.max(axis=1)
    weights, squares = cp.Variable(RADII, nonneg=True), cp.Variable(peak.size)
    marginal, moment = ((chance * factor / peak[:, None]) @ weights for factor in (1, projection))
    cones = cp.SOC(squares + marginal, cp.vstack([2 * moment, squares - marginal]), axis=0)
    problem = cp.Problem(cp.Maximize(radii**2 @ weights - peak @ squares), [cp.sum(weights) == 1, cones])
    return float(problem.solve(solver=cp.CLARABEL))
