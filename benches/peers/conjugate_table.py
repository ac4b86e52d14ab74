"""`python conjugate_table.py MODEL`: table.csv to peer.csv under a learnt conjugate prior, with polars and SciPy."""

import sys

import polars as pl

if __package__:
    from .arrays import beta_binomial, gamma_poisson
else:
    from arrays import beta_binomial, gamma_poisson  # type: ignore[import-not-found, no-redef]

if __name__ == "__main__":
    table = pl.read_csv("table.csv")
    x, size = table["x"].to_numpy(), table["size"].to_numpy()
    columns = beta_binomial(x, size) if sys.argv[1] == "binomial" else gamma_poisson(x, size)
    names = ["estimate", "posterior_sd", "lower", "upper"]
    table.with_columns(**dict(zip(names, columns, strict=True))).write_csv("peer.csv")
