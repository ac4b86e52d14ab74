"""`python regression_table.py COLUMN...`: table.csv to peer.csv by statsmodels' negative binomial regression."""

import sys

import numpy as np
import polars as pl
import statsmodels.api as sm
from scipy.special import gammaincinv

if __name__ == "__main__":
    table = pl.read_csv("table.csv")
    x, exposure = table["x"].to_numpy(), table["size"].to_numpy()
    design = sm.add_constant(table[sys.argv[1:]].to_numpy())
    *coefficients, dispersion = sm.NegativeBinomial(x, design, exposure=exposure).fit(disp=0).params
    shapes, rates = 1 / dispersion + np.arange(x.max() + 1), exposure + np.exp(-design @ coefficients) / dispersion
    at_unit_rate = {
        "estimate": shapes,
        "posterior_sd": np.sqrt(shapes),
        "lower": gammaincinv(shapes, 0.025),
        "upper": gammaincinv(shapes, 0.975),
    }
    table.with_columns(**{name: column[x] / rates for name, column in at_unit_rate.items()}).write_csv("peer.csv")
