"""Writes likelihoods.jsonl: posteriors outside the exponential family, by mpmath from textbook densities."""

import json
from collections.abc import Callable
from pathlib import Path

import mpmath as mp

mp.mp.dps = 25
Real = mp.mpf
Function = Callable[[Real], Real]


def student(x: float, se: float, df: float) -> Function:
    df = Real(df)
    constant = mp.gamma((df + 1) / 2) / mp.gamma(df / 2) / mp.sqrt(df * mp.pi) / se
    return lambda theta: constant * (1 + ((x - theta) / se) ** 2 / df) ** (-(df + 1) / 2)


def laplace(x: float, scale: float) -> Function:
    return lambda theta: mp.exp(-abs(x - theta) / scale) / (2 * scale)


def largest(x: float, n: int) -> Function:
    return lambda theta: n * (x / theta) ** (n - 1) / theta if theta >= x else 0


def poisson(x: float, exposure: float) -> Function:
    return lambda theta: (exposure * theta) ** x * mp.exp(-exposure * theta) / mp.gamma(x + 1)


def hypergeometric(x: int, draws: int, size: int) -> Function:
    return lambda theta: mp.binomial(theta, x) * mp.binomial(size - theta, draws - x) / mp.binomial(size, draws)


def product(factors: list[Function]) -> Function:
    return lambda theta: mp.fprod(factor(theta) for factor in factors)


def normal(mean: float, sd: float) -> Function:
    return lambda theta: mp.npdf(theta, mean, sd)


def lognormal(mu: float, sigma: float) -> Function:
    return lambda theta: mp.npdf(mp.log(theta), mu, sigma) / theta


def pareto(shape: float, scale: float) -> Function:
    return lambda theta: shape * (scale / theta) ** shape / theta if theta >= scale else 0


def beta_binomial(size: int, a: float, b: float) -> Function:
    return lambda theta: mp.binomial(size, theta) * mp.beta(theta + a, size - theta + b) / mp.beta(a, b)


def flat(_: Real) -> Real:
    return 1


def case(call: tuple[str, str], table: dict, factors: list[Function], cuts: list | range, value: float) -> str:
    """`cuts` are the ends and breaks of the integral, or a range of whole numbers to sum over."""
    density = product(factors)

    def total(f: Function, low: float = -mp.inf) -> Real:
        if isinstance(cuts, range):
            return mp.fsum(f(theta) * density(theta) for theta in cuts if theta > low)
        return mp.quad(lambda theta: f(theta) * density(theta), sorted({max(cut, low) for cut in cuts}))

    mass = total(flat)
    mean = total(lambda theta: theta) / mass
    expected = {
        "mean": mean,
        "sd": mp.sqrt(total(lambda theta: (theta - mean) ** 2) / mass),
        "above": total(flat, value) / mass,
        "log_likelihood": mp.log(mass),
    }
    numbers = {name: float(number) for name, number in expected.items()}
    return json.dumps({"formula": call[0], "options": call[1], "table": table, "value": value, **numbers})


def line(*cuts: float) -> list[float]:
    return [-mp.inf, *cuts, mp.inf]


def cases() -> list[tuple]:
    clusters, weights = [-30.0, -29.5, -30.4, 11.0, 11.2, 10.1], [0.5, 1.0, 2.0, 0.7, 1.5, 0.9]
    around, dfs = line(-40, -32, *clusters, -28, -10, 8, 13, 20), [1.0, 2.0, 3.0, 1.5, 2.5, 2.0]
    long = [round(3 * float(mp.sin(i * i)) ** 3 + 1, 3) for i in range(60)]
    sample = {"x": clusters, "s": weights, "df": dfs}
    return [
        (("2.5 ~ laplace(1)", "--prior normal(0, 2)"), {}, [laplace(2.5, 1), normal(0, 2)], line(0, 2.5), 1),
        (
            ("40 ~ laplace(0.1)", "--prior normal(0, var=0.25)"),
            {},
            [laplace(40, 0.1), normal(0, 0.5)],
            line(*range(-4, 10), 40),
            2,
        ),
        (
            ("9 ~ student(0.3, 4)", "--prior normal(0, 2)"),
            {},
            [student(9, 0.3, 4), normal(0, 2)],
            line(0, 5, 8, 9, 10),
            5,
        ),
        (
            ("1 ~ student(2, 0.5)", "--prior lognormal(0.5, 0.4) --range 0.."),
            {},
            [student(1, 2, 0.5), lognormal(0.5, 0.4)],
            [0, 1, 3, 10, mp.inf],
            2,
        ),
        (("3 ~ uniform", "--n 5 --prior pareto(2, 1)"), {}, [largest(3, 5), pareto(2, 1)], [3, 9, mp.inf], 4),
        (("3 ~ uniform", "--n 4 --prior pareto(1.5, 7)"), {}, [largest(3, 4), pareto(1.5, 7)], [7, 20, mp.inf], 8),
        (("3 ~ uniform", "--n 2 --prior lognormal(1, 1)"), {}, [largest(3, 2), lognormal(1, 1)], [3, 9, 99, mp.inf], 4),
        (("4 ~ poisson(2)", "--prior pareto(2, 1.5)"), {}, [poisson(4, 2), pareto(2, 1.5)], [1.5, 4, mp.inf], 2),
        (
            ("4 ~ poisson(2)", "--prior gamma(3, scale=0.5)"),
            {},
            [poisson(4, 2), lambda theta: 4 * theta**2 * mp.exp(-2 * theta)],
            [0, 2, mp.inf],
            2,
        ),
        (
            ("3 ~ hypergeometric(10, 50)", "--prior beta(2, 3)"),
            {},
            [hypergeometric(3, 10, 50), beta_binomial(50, 2, 3)],
            range(51),
            20,
        ),
        (
            ("0 ~ hypergeometric(60, 900)", "--prior jeffreys"),
            {},
            [hypergeometric(0, 60, 900), beta_binomial(900, 0.5, 0.5)],
            range(901),
            9,
        ),
        (
            ("x ~ hypergeometric(n, size)", "--pool --prior uniform(5, 24)"),
            {"x": [2, 5], "n": [8, 12], "size": [40, 40]},
            [hypergeometric(2, 8, 40), hypergeometric(5, 12, 40), lambda _: Real(1) / 20],
            range(5, 25),
            14,
        ),
        (("x ~ student(s, 1)", "--pool --prior flat"), sample, [*map(student, clusters, weights, [1] * 6)], around, 0),
        (
            ("x ~ student(s, df)", "--pool --prior normal(0, 20)"),
            sample,
            [*map(student, clusters, weights, dfs), normal(0, 20)],
            around,
            0,
        ),
        (("x ~ laplace(s)", "--pool --prior flat"), sample, [*map(laplace, clusters, weights)], around, -20),
        (
            ("x ~ laplace(2)", "--pool --prior normal(0, 3)"),
            {"x": long},
            [*(laplace(x, 2) for x in long), normal(0, 3)],
            line(*long),
            1,
        ),
    ]


def scaled(call: tuple[str, str], table: dict, factors: list[Function], cuts: list | range, value: float) -> str:
    """mpmath judges an integral by its absolute error, so the density is first brought near 1."""
    height = max(product(factors)(Real(cut)) for cut in cuts if 0 < abs(cut) < mp.inf)
    result = json.loads(case(call, table, [*factors, lambda _: 1 / height], cuts, value))
    improper = call[1].endswith("flat")
    return json.dumps(
        result | {"log_likelihood": None if improper else result["log_likelihood"] + float(mp.log(height))}
    )


if __name__ == "__main__":
    Path(__file__).with_suffix(".jsonl").write_text("".join(scaled(*each) + "\n" for each in cases()))
