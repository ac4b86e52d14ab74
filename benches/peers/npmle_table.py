"""Posterior means and sds under the nonparametric maximum-likelihood prior, fitted to binned rows on a grid.

It reads table.csv, with columns x and se, and writes peer.csv. Binning leaves a gap of about 1e-3 on the raw rows.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.optimize import nnls

Array = NDArray[np.float64]


def likelihoods(atoms: Array, x: Array, se: Array) -> Array:
    """A row for each atom, computed in place."""
    z: Array = np.subtract.outer(atoms, x)
    z /= se
    z *= z
    z *= -0.5
    return np.exp(z, out=z)


def fit(kernel: Array, shares: Array) -> Array:
    """Wang's constrained Newton method: least squares over the weighted atoms and the gradient's peaks."""
    weights = np.where(np.arange(len(kernel)) % 13 == 0, 1.0, 0.0)
    weights /= weights.sum()
    for _ in range(100):
        marginal = weights @ kernel
        gradient = kernel @ (shares / marginal)
        if gradient.max() - 1 < 1e-6:
            break
        padded = np.pad(gradient, 1)
        peaks = (gradient > 1) & (gradient >= padded[2:]) & (gradient >= padded[:-2])
        used = np.flatnonzero(peaks | (weights > 0))
        # The quadratic model is |S w - 2|^2, and one more row pulls the weights' total to 1.
        scores = np.vstack([((kernel[used] / marginal - 2) * np.sqrt(shares)).T, np.ones(len(used))])
        triangle = np.linalg.qr(np.column_stack([scores, np.arange(len(scores)) == len(shares)]), mode="r")
        proposal = nnls(triangle[:, :-1], triangle[:, -1], maxiter=5000)[0]
        direction = proposal / proposal.sum() - weights[used]
        change = direction @ kernel[used] / marginal
        gains = ((0.5**k, shares @ np.log1p(np.maximum(0.5**k * change, 1e-15 - 1))) for k in range(30))
        weights[used] += direction * next((step for step, gain in gains if gain > 0.3 * step * (shares @ change)), 0)
    return weights


def main() -> None:
    table = pl.read_csv("table.csv")
    cell = (pl.col("x") * 20).round().cast(pl.Int64) * 4096 + (pl.col("se").log() * 20).round().cast(pl.Int64)
    bins = table.group_by(cell.alias("cell")).agg(pl.col("x", "se").mean(), pl.len())
    x, se = table["x"].to_numpy(), table["se"].to_numpy()
    grid = np.linspace(x.min(), x.max(), 300)
    weights = fit(likelihoods(grid, bins["x"].to_numpy(), bins["se"].to_numpy()), bins["len"].to_numpy() / len(x))
    atoms, weights = grid[weights > 1e-12], weights[weights > 1e-12]
    powers = np.stack([weights, weights * atoms, weights * atoms**2])
    blocks = (slice(start, start + 8192) for start in range(0, len(x), 8192))
    mass, first, second = np.hstack([powers @ likelihoods(atoms, x[rows], se[rows]) for rows in blocks])
    mean = first / mass
    table.with_columns(estimate=mean, posterior_sd=np.sqrt((second / mass - mean**2).clip(0))).write_csv("peer.csv")


if __name__ == "__main__":
    main()
