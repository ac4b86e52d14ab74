"""The least favourable prior for a bounded normal mean, as a second-order cone program on a grid."""

import cvxpy as cp
import numpy as np
from numpy.typing import NDArray
from scipy import stats

THETA_STEP = 0.05
X_STEP = 0.25


def least_favourable(half_width: float) -> NDArray[np.float64]:
    """Maximise the Bayes risk E theta^2 - sum over x of (E[theta; x])^2 / P(x), over the grid's weights."""
    theta = np.linspace(-half_width, half_width, 1 + round(2 * half_width / THETA_STEP))
    x = np.arange(-half_width - 7, half_width + 7 + X_STEP / 2, X_STEP)
    chance = X_STEP * stats.norm.pdf(x[:, None], theta)
    # Each cone is scaled by its largest probability, without which Clarabel stalls.
    peak = chance.max(axis=1)
    chance /= peak[:, None]
    weights, squares = cp.Variable(theta.size, nonneg=True), cp.Variable(x.size)
    marginal, moment = chance @ weights, (chance * theta) @ weights
    cones = cp.SOC(squares + marginal, cp.vstack([2 * moment, squares - marginal]), axis=0)
    bayes_risk = theta**2 @ weights - peak @ squares
    cp.Problem(cp.Maximize(bayes_risk), [cp.sum(weights) == 1, cones]).solve(solver=cp.CLARABEL)
    return np.asarray(weights.value)
