"""The models, priors, losses and simulated tables of the grid."""

import numpy as np
import polars as pl

MILLION = 10**6
# In a table of this many rows the sizes span more than four decades, so nearly all rows are distinct.
DECADES = 30_000
# Each model's conjugate prior, a second one to mix with it, and a typed density. Theta is near 0.3 in all.
MODELS = {
    "normal": ("normal(0.3,0.1)", "normal(0.4,0.3)", "1/(0.01+(theta-0.3)^2)"),
    "binomial": ("beta(6,14)", "beta(3,3)", "exp(-((theta-0.3)/0.15)^2)*theta^2"),
    "poisson": ("gamma(9,30)", "gamma(3,6)", "exp(-4*log(theta/0.3)^2)"),
    "gamma": ("gamma(9,30)", "gamma(3,6)", "exp(-4*log(theta/0.3)^2)"),
    "negbinomial": ("beta(6,14)", "beta(3,3)", "exp(-((theta-0.3)/0.15)^2)*theta^2"),
    "variance": ("invgamma(9,2.4)", "invgamma(5,2)", "exp(-4*log(theta/0.3)^2)"),
}
GIVEN_PRIORS = ("conjugate", "mixture", "spike and slab", "point masses", "truncated", "typed density")
LEARNT_PRIORS = ("learn", "learn(conjugate)", "learn(npmle)")
NAMED_LOSSES = ("squared", "absolute", "quantile(0.9)", "weighted(1+theta^2)", "linex(2)", "within(0.02)", "kl")
# A polynomial, a smooth convex loss, a convex one with corners, and one that is not convex.
TYPED_LOSSES = ("(d-theta)^4", "sqrt(1+(10*(d-theta))^2)-1", "max(abs(d-theta)-0.02,0)", "1-exp(-(5*(d-theta))^2)")
LOSSES = (*NAMED_LOSSES, *TYPED_LOSSES)
SMOOTH_LOSSES = ("squared", "weighted(1+theta^2)", "linex(2)", "kl", *TYPED_LOSSES[:2])
CONVEX_LOSSES = (*SMOOTH_LOSSES, "absolute", "quantile(0.9)", TYPED_LOSSES[2])
RANGE = (0.15, 0.5)
# How many standard errors wide the range is.
WIDTHS = {"narrow": 4, "wide": 40}

Options = dict[str, str | float | tuple[float, float] | list[str]]
"""A call's options, by their names on the command line."""


def prior_options(model: str, kind: str) -> Options:
    law, other, density = MODELS[model]
    prior = {
        "conjugate": law,
        "mixture": f"0.8*{law} + 0.2*{other}",
        "spike and slab": f"0.3*point(0.3) + 0.7*{other}",
        "point masses": "0.1*point(0.1) + 0.2*point(0.2) + 0.4*point(0.3) + 0.2*point(0.45) + 0.1*point(0.6)",
        "truncated": law,
        "typed density": f"density({density})",
    }.get(kind, kind)
    return {"prior": prior, "range": RANGE} if kind == "truncated" else {"prior": prior}


def argument(model: str, width: int) -> float:
    """The model's argument at which the range is this many standard errors wide, near theta = 0.3."""
    se = (RANGE[1] - RANGE[0]) / width
    unit_variance = {"binomial": 0.21, "poisson": 0.3, "gamma": 0.09, "negbinomial": 0.063, "variance": 0.18}
    return se if model == "normal" else round(unit_variance[model] / se**2)


def simulate(model: str, rows: int, seed: int, few_sizes: bool = False) -> pl.DataFrame:
    """Rows of widely varying size, with theta drawn from beta(6, 14). `few_sizes` rounds sizes to powers of 2."""
    random = np.random.default_rng(seed)
    theta, size = random.beta(6, 14, rows), np.ceil(random.lognormal(3.5, 1, rows)) + 2
    if rows == DECADES:
        size = np.ceil(10 ** random.uniform(0.7, 5, rows))
    if model == "normal":
        size = size**-0.5 if rows == DECADES else random.lognormal(-2.3, 0.5, rows)
    elif model == "poisson":
        size = size * random.uniform(0.5, 1, rows)
    if few_sizes:
        size = 2 ** np.round(np.log2(size))
    x = {
        "normal": lambda: random.normal(theta, size),
        "binomial": lambda: random.binomial(size.astype(int), theta),
        "poisson": lambda: random.poisson(size * theta),
        "gamma": lambda: random.gamma(size, 1 / theta),
        "negbinomial": lambda: random.negative_binomial(size, theta),
        "variance": lambda: theta * random.chisquare(size) / size,
    }[model]()
    return pl.DataFrame({"x": x, "size": size})
