"""The risk curve of a rule for a binomial count, by vectorised SciPy."""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binom


def squared_risk(trials: int, estimates: NDArray[np.float64], theta: NDArray[np.float64]) -> NDArray[np.float64]:
    """`estimates` holds the rule's value at each count."""
    probabilities = binom.pmf(np.arange(trials + 1), trials, theta[:, None])
    risk: NDArray[np.float64] = (probabilities * (estimates - theta[:, None]) ** 2).sum(axis=1)
    return risk
