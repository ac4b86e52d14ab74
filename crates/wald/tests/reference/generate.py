"""Write the reference values of the tests: every .jsonl file here, or those named. It needs mpmath, and some minutes.

Each line is a call, and the fields that its JSON must have, by their paths.
"""

import json
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import mpmath as mp
from posterior import Function, Posterior, Real, root

Case = dict[str, Any]
INF = mp.inf
log_gamma = cache(mp.loggamma)
log_beta = cache(lambda a, b: log_gamma(a) + log_gamma(b) - log_gamma(a + b))


@cache
def log_choose(n: Real, k: Real) -> Real:
    return log_gamma(n + 1) - log_gamma(k + 1) - log_gamma(n - k + 1)


def log_gamma_density(x: Real, shape: Real, rate: Real) -> Real:
    return shape * mp.log(rate) + (shape - 1) * mp.log(x) - rate * x - log_gamma(shape)


# Each log-density takes theta as t, and 1 - theta as r.
MODELS: dict[str, Callable[[Real, Real, Real, Real], Real]] = {
    "normal": lambda x, sd, t, r: -(((x - t) / sd) ** 2) / 2 - mp.log(sd * mp.sqrt(2 * mp.pi)),
    "binomial": lambda x, n, t, r: log_choose(n, x) + x * mp.log(t) + (n - x) * mp.log(r),
    "poisson": lambda x, e, t, r: x * mp.log(e * t) - e * t - log_gamma(x + 1),
    "gamma": lambda x, shape, t, r: log_gamma_density(x, shape, t),
    "negbinomial": lambda x, k, t, r: log_choose(x + k - 1, x) + k * mp.log(t) + x * mp.log(r),
    "variance": lambda x, df, t, r: log_gamma_density(x, df / 2, df / (2 * t)),
}
PRIORS: dict[str, Callable[..., Real]] = {
    "normal": lambda t, r, mean, sd: MODELS["normal"](mean, sd, t, r),
    "beta": lambda t, r, a, b: (a - 1) * mp.log(t) + (b - 1) * mp.log(r) - log_beta(a, b),
    "gamma": lambda t, r, shape, rate: log_gamma_density(t, shape, rate),
    "invgamma": lambda t, r, shape, scale: log_gamma_density(1 / t, shape, scale) - 2 * mp.log(t),
    "student": lambda t, r, centre, scale, df: (
        -(df + 1) / 2 * mp.log1p(((t - centre) / scale) ** 2 / df) - mp.log(scale * mp.sqrt(df)) - log_beta(df / 2, 0.5)
    ),
}
# KL(p_t || p_d) for one unit.
DIVERGENCES = {
    "normal": "(theta-d)^2/2",
    "binomial": "theta*log(theta/d) + (1-theta)*log((1-theta)/(1-d))",
    "poisson": "theta*log(theta/d) + d - theta",
    "gamma": "log(theta/d) + d/theta - 1",
    "negbinomial": "log(theta/d) + (1-theta)/theta*log((1-theta)/(1-d))",
    "variance": "(theta/d - 1 - log(theta/d))/2",
}


def function(text: str, *names: str) -> Callable[..., Real]:
    """Typed arithmetic, which differs from Python's only in its power sign."""
    known = {"exp": mp.exp, "log": mp.log, "sqrt": mp.sqrt, "sign": mp.sign}
    result: Callable[..., Real] = eval(f"lambda {', '.join(names)}: {text.replace('^', '**')}", known)
    return result


def call(text: str) -> tuple[str, list[Real]]:
    name, _, arguments = text.strip().partition("(")
    return name, [Real(float(word)) for word in arguments.rstrip(")").split(",") if word]


def log_prior(text: str) -> Callable[[Real, Real], Real]:
    if text.startswith("density"):
        density = function(text.removeprefix("density"), "theta")
        return lambda t, r: mp.log(density(t))
    terms = [term.rpartition("*") for term in text.split(" + ")]
    parts = [(Real(float(weight or 1)), *call(law)) for weight, _, law in terms]
    return lambda t, r: mp.log(
        mp.fsum(weight * mp.exp(PRIORS[name](t, r, *numbers)) for weight, name, numbers in parts)
    )


def integrate(
    model: str, log: Callable[[Real, Real], Real], seeds: list[float], within: str | None, depth: float
) -> Posterior:
    """The distribution with this log-density in theta, on the link scale of a model."""
    if model == "normal":
        value, rest, slope, coordinate = mp.sinh, lambda u: 1 - mp.sinh(u), mp.cosh, mp.asinh
    elif "binomial" in model:
        value, rest = (lambda u: 1 / (1 + mp.exp(-u))), (lambda u: 1 / (1 + mp.exp(u)))
        slope, coordinate = (
            lambda u: value(u) * rest(u),
            lambda t: -INF if t <= 0 else INF if t >= 1 else mp.log(t / (1 - t)),
        )
    else:
        value, rest, slope, coordinate = mp.exp, lambda u: 1 - mp.exp(u), mp.exp, lambda t: mp.log(max(t, 0))
    low, high = (within or "..").split("..")
    ends = (coordinate(Real(float(low))) if low else -INF, coordinate(Real(float(high))) if high else INF)
    places = [coordinate(Real(seed)) for seed in seeds]
    return Posterior(lambda u: log(value(u), rest(u)) + mp.log(slope(u)), value, coordinate, ends, places, depth)


@dataclass
class Setting:
    """An observation and a prior. `seeds` are values of theta at or near each mode and kink."""

    formula: str
    prior: str
    seeds: list[Any]
    range: str | None = None
    depth: float = 90

    def __post_init__(self) -> None:
        observed, model = self.formula.split("~")
        self.model, [argument] = call(model)
        x, prior, likelihood = Real(float(observed)), log_prior(self.prior), MODELS[self.model]
        self.posterior = integrate(
            self.model, lambda t, r: prior(t, r) + likelihood(x, argument, t, r), self.seeds, self.range, self.depth
        )

    def case(self, row: dict[str, Real], **options: Any) -> Case:
        expect = {f"/rows/0/{name}": value for name, value in row.items()}
        return {"call": self.formula, "prior": self.prior, "range": self.range, **options, "expect": expect}

    def described(self, level: float = 0.95, target: str = "theta", **thresholds: float) -> Case:
        """The moments, the interval and the tails, for a monotone target."""
        theta, g, tail = self.posterior, function(target, "theta"), (1 - Real(level)) / 2
        mean = theta.expect(g)
        lower, upper = sorted(g(theta.quantile(tail, upper)) for upper in (False, True))
        row = {"estimate": mean, "posterior_sd": mp.sqrt(theta.expect(lambda t: (g(t) - mean) ** 2))}
        row |= {f"p_{side}": theta.tail(Real(value), side == "above") for side, value in thresholds.items()}
        case = self.case(row | {"lower": lower, "upper": upper}, level=level, target=target, **thresholds)
        whole = self.range is None and "density" not in self.prior
        total = 0 if whole else integrate(self.model, log_prior(self.prior), self.seeds, self.range, 90).log_mass()
        case["expect"]["/log_likelihood"] = theta.log_mass() - total
        return case

    def decided(self, loss: str) -> Case:
        """The action that minimises the posterior expected loss, from its definition."""
        theta = self.posterior
        name, numbers = call(loss) if re.match(r"(quantile|linex|within)\(", loss) else (loss, [])
        if name in ("absolute", "quantile"):
            q, scale = (numbers[0], 1) if numbers else (Real(0.5), 2)
            d = theta.quantile(q)
            risk = scale * theta.expect(lambda t: (t - d) * (q - (t < d)), [d])
        elif name == "within":
            [eps] = numbers

            def miss(d: Real) -> Real:
                return theta.tail(d - eps) + theta.tail(d + eps, upper=True)

            d = self.least(miss, lambda d: theta.density(d - eps) - theta.density(d + eps))
            risk = miss(d)
        else:
            typed = {"relative": "((d-theta)/theta)^2", "kl": DIVERGENCES[self.model]}.get(loss, loss)
            if name == "linex":
                typed = "exp({0}*(d-theta)) - {0}*(d-theta) - 1".format(float(numbers[0]))
            elif loss.startswith("weighted"):
                typed = loss.removeprefix("weighted") + "*(d-theta)^2"
            cost = function(typed, "theta", "d")

            def average(d: Real) -> Real:
                return theta.expect(lambda t: cost(t, d), [d] if "max" in typed else [])

            d = self.least(average, lambda d: average(d + Real(1e-20)) - average(d - Real(1e-20)))
            risk = average(d)
        return self.case({"estimate": d, "expected_loss": risk}, loss=loss)

    def least(self, risk: Function, slope: Function) -> Real:
        """The global minimum, from a scan through the posterior's bulk and over its modes."""
        bulk = [self.posterior.quantile(Real(p)) for p in (1e-6, 0.02, 0.15, 0.35, 0.5, 0.65, 0.85, 0.98, 1 - 1e-6)]
        grid = sorted(bulk + [Real(seed) for seed in self.seeds if bulk[0] < seed < bulk[-1]])
        best = min(range(1, len(grid) - 1), key=lambda i: risk(grid[i]))
        return root(slope, *sorted([grid[best], grid[best + (1 if slope(grid[best]) < 0 else -1)]]))


def shapes() -> Iterator[Case]:
    """Conjugate posteriors from the flattest to the sharpest, out to the far tails."""
    sizes = [1e-3, 0.7, 40, 3e5, 1e9, 1e13, 1e17]
    settings = [
        ("0 ~ binomial(1)", f"beta({a:g},{b:g})", Real(a) / (Real(a) + b + 1)) for a, b in product(sizes, sizes)
    ]
    settings += [("0 ~ poisson(1)", f"gamma({a:g},3)", a / 4) for a in sizes]
    settings += [("2 ~ variance(7)", f"invgamma({a:g},3)", 10 / (a + 3.5)) for a in sizes]
    for formula, prior, mode in settings:
        setting = Setting(formula, prior, [mode], depth=280)
        yield setting.described()
        theta = setting.posterior
        places = {"above": float(theta.quantile(Real(1e-100), True)), "below": float(theta.quantile(Real(1e-30)))}
        places = {side: v for side, v in places.items() if v > 1e-290 and abs(v - 1) > 1e-15}
        far = setting.described(1 - 2**-39, **places)
        # A tail moves by this share of itself when its threshold is rounded.
        steepness = [v * theta.density(Real(v)) / theta.tail(Real(v), side == "above") for side, v in places.items()]
        yield far | {"tail_tolerance": max([1e-9, *(float(4e-16 * slope) for slope in steepness)])}


def decisions() -> Iterator[Case]:
    """Each model under each kind of prior, for every named loss, typed losses and targets."""
    settings = [
        Setting("7 ~ normal(2)", "normal(2,3)", [5]),
        Setting("7 ~ normal(2)", "density(exp(-abs(theta-4)))", [4, 5], "1.."),
        Setting("9 ~ normal(1.5)", "student(5,0.5,3)", [5, 8], "2..30"),
        Setting("7 ~ binomial(20)", "beta(2,3)", [0.4]),
        Setting("9 ~ binomial(20)", "0.8*beta(6,24) + 0.2*beta(30,20)", [0.3, 0.55]),
        Setting("3 ~ poisson(2)", "gamma(2,3)", [1]),
        Setting("4 ~ poisson(2)", "density(exp(-log(theta)^2))", [1.5]),
        Setting("2.5 ~ gamma(4)", "0.3*gamma(9,3) + 0.7*gamma(20,20)", [1, 2]),
        Setting("7 ~ negbinomial(4)", "beta(2,3)", [0.4]),
        Setting("7 ~ negbinomial(4)", "density(1+theta^2)", [0.4], "0.1..0.9"),
        Setting("2 ~ variance(20)", "invgamma(2,3)", [2]),
        Setting("2 ~ variance(9)", "gamma(3,2)", [2]),
    ]
    losses = ["absolute", "quantile(0.9)", "quantile(1e-6)", "linex(1.5)", "linex(0.001)", "within(0.03)", "kl"]
    losses += ["(d-theta)^4", "max(3*(theta-d),0) + max(d-theta,0)^2", "1 - exp(-(d-theta)^2)", "weighted(1+theta^2)"]
    for setting in settings:
        positive = setting.model != "normal" or setting.range
        targets = ["theta", "exp(-theta)", *(["log(theta)", "1/theta", "sqrt(theta)"] if positive else [])]
        yield from (setting.described(target=target) for target in targets)
        yield from map(setting.decided, losses + (["relative"] if positive else []))


def hard_posteriors() -> Iterator[Case]:
    """Narrow and second modes, truncation far out in a tail, and conflict between prior and data."""
    spike = "density(exp(-theta^2/2) + 1000*exp(-((theta-3.7)/0.0001)^2))"
    two = "density(exp(-(theta+30)^2) + 3*exp(-(theta-30)^2))"
    for setting, thresholds in [
        (Setting("2 ~ normal(1)", spike, [1, 3.699, 3.7, 3.701], depth=200), {"above": 9}),
        (Setting("1 ~ normal(20)", two, [-30, 30], depth=300), {"below": -42}),
        (Setting("10000 ~ normal(0.001)", "density(1/(1+theta^2))", [1e4], depth=200), {}),
        (Setting("12 ~ normal(1)", "density(1/(1e-20+theta^2))", [0, 12], depth=200), {"below": -1}),
        (Setting("0 ~ normal(1)", "normal(0,1)", [40], "40..", 200), {"above": 41}),
        (Setting("0 ~ normal(1)", "normal(0,1)", [0], "-1e-9..3e-9"), {}),
        (Setting("60 ~ normal(1)", "density(exp(-theta^4))", [2.4], depth=200), {"below": 1}),
        (Setting("3 ~ binomial(1000)", "beta(2,3)", [0.9], "0.9..", 200), {"above": 0.91}),
        (Setting("300000000 ~ binomial(1000000000)", "density(1+theta)", [0.3], depth=200), {"above": 0.3002}),
        (Setting("0 ~ binomial(40)", "density(theta^-0.98)", [0.01], depth=200), {"above": 0.9}),
        (Setting("0 ~ poisson(1e12)", "density(1/(1+theta^2))", [1e-12], depth=200), {"above": 1e-10}),
        (Setting("5000000 ~ poisson(1e-9)", "density(1/(1+theta^2))", [5e15], depth=200), {}),
        (Setting("1e-30 ~ gamma(3)", "density(1/(1+theta)^1.5)", [1e30], depth=200), {"below": 1}),
        (Setting("1e40 ~ variance(9)", "density(1/(1+theta)^2)", [1e40], depth=200), {"below": 1e39}),
    ]:
        yield setting.described(0.95, "theta", **thresholds)
    for setting, loss in [
        (Setting("2 ~ normal(1)", spike, [1, 3.699, 3.69995, 3.70004, 3.701]), "within(0.0001)"),
        (Setting("2 ~ normal(1)", spike, [1, 3.699, 3.7, 3.701]), "absolute"),
        (Setting("-5 ~ normal(20)", two, [-30, 30]), "1 - exp(-(d-theta)^2)"),
        (Setting("-9 ~ normal(20)", two, [-30, 30]), "1 - exp(-(d-theta)^2)"),
        (Setting("-5 ~ normal(20)", two, [-30, 30]), "log(1 + (d-theta)^2)"),
    ]:
        yield setting.decided(loss)


def predictions() -> Iterator[Case]:
    """The mean and the 90% interval of a future observation."""
    for setting, size in [
        (Setting("7 ~ normal(2)", "density(1/(1+theta^2))", [0, 5]), 3),
        (Setting("9 ~ binomial(20)", "0.8*beta(6,24) + 0.2*beta(30,20)", [0.3, 0.55]), 50),
        (Setting("9 ~ binomial(20)", "beta(2,3)", [0.5], "0.5.."), 30),
        (Setting("4 ~ poisson(2)", "density(exp(-log(theta)^2))", [1.5]), 6),
        (Setting("4 ~ poisson(2)", "gamma(2,3)", [1.5]), 6),
        (Setting("2.5 ~ gamma(4)", "0.3*gamma(9,3) + 0.7*gamma(20,20)", [1, 2]), 3),
        (Setting("7 ~ negbinomial(4)", "beta(2,3)", [0.4]), 5),
        (Setting("2 ~ variance(20)", "invgamma(2,3)", [2]), 6),
    ]:
        yield predicted(setting, Real(size))


def predicted(setting: Setting, size: Real) -> Case:
    theta, model, tails = setting.posterior, setting.model, (Real(0.05), Real(0.95))
    mean = {"binomial": "size*t", "poisson": "size*t", "gamma": "size/t", "negbinomial": "size*(1-t)/t"}.get(model, "t")
    below = {
        "normal": lambda y, t: mp.ncdf(y, t, size),
        "gamma": lambda y, t: mp.gammainc(size, 0, y * t, regularized=True),
        "variance": lambda y, t: mp.gammainc(size / 2, 0, size * y / (2 * t), regularized=True),
    }.get(model)

    def quantile(p: Real) -> Real:
        if below:
            return root(lambda y: theta.expect(lambda t: below(y, t)) - p, Real(-20 * (model == "normal")), Real(30))
        y, total = Real(-1), Real(0)
        while total < p:
            y += 1
            total += theta.expect(lambda t, y=y: mp.exp(MODELS[model](y, size, t, 1 - t)))  # type: ignore[misc]
        return y

    expected = function(mean, "size", "t")
    values = [theta.expect(lambda t: expected(size, t)), *map(quantile, tails)]
    row = dict(zip(["predicted", "predicted_lower", "predicted_upper"], values, strict=True))
    return setting.case(row, predict=str(int(size)), level=0.9)


def risks() -> Iterator[Case]:
    """Risk, bias and variance, by plain sums and by quadrature broken at each kink and jump."""
    yield from assessed("normal(1)", "sign(x)*max(abs(x)-2,0)", 1.25, lambda d: [-40, -2, 2, d + 2, 40])
    yield from assessed("normal(0.5)", "x*max(sign(abs(x)-1),0)", 0.875, lambda d: [-20, -1, 1, d, 20])
    yield from assessed("gamma(6)", "5/(x+1)", 1.5, lambda d: [0, 5 / d - 1, 20, 100])
    yield from assessed("variance(7)", "7*x/9", 2.5, lambda d: [0, 9 * d / 7, 20, 100, 600])
    yield from assessed("binomial(25)", "(x+2.5)/30", 0.125)
    yield from assessed("binomial(10000)", "sqrt(x)/100", 0.75)
    yield from assessed("poisson(3)", "(x+0.5)/4", 2.25)
    yield from assessed("negbinomial(4)", "5/(x+7)", 0.375)
    yield from assessed("binomial(4000000)", "max(x-1999500.5,0)/1234.5", 0.5)


def assessed(model: str, rule: str, theta: float, breaks: Callable[[Real], list[Real]] | None = None) -> Iterator[Case]:
    """For a continuous model, `breaks` gives the ends of x, the rule's kinks, and where its estimate is d."""
    (name, [argument]), t, delta = call(model), Real(theta), function(rule, "x")

    def probability(x: Real) -> Real:
        return mp.exp(MODELS[name](x, argument, t, 1 - t))

    counts = range(0 if breaks else 400)
    if name == "binomial":
        reach = 7 * int(mp.sqrt(argument))
        counts = range(max(0, int(argument * t) - reach), min(int(argument), int(argument * t) + reach) + 1)
    terms = [(delta(Real(x)), probability(Real(x))) for x in counts]

    def expect(text: str) -> Real:
        f = function(text, "theta", "d")
        if not breaks:
            return mp.fsum(p * f(t, d) for d, p in terms)
        points = sorted({x for shift in (-0.3, 0, 0.3) for x in breaks(t + shift)})
        return mp.quad(lambda x: probability(x) * f(t, delta(x)), points)

    moments = {"bias": expect("d - theta"), "variance": expect("d^2") - expect("d") ** 2}
    for loss, typed in {
        "squared": "(d-theta)^2",
        "absolute": "abs(d-theta)",
        "within(0.3)": "int(abs(d-theta) > 0.3)",
        "linex(-0.5)": "exp(-(d-theta)/2) + (d-theta)/2 - 1",
        "relative": "(d/theta-1)^2",
    }.items():
        fields = {f"/rules/0/at/0/{field}": value for field, value in (moments | {"risk": expect(typed)}).items()}
        yield {"call": model, "rule": rule, "loss": loss, "at": theta, "range": f"{theta}..{theta}", "expect": fields}


def write(name: str, cases: Iterator[Case]) -> None:
    given = ({key: value for key, value in case.items() if value is not None} for case in cases)
    lines = [json.dumps(case, default=float, separators=(",", ":")) + "\n" for case in given]
    Path(__file__).with_name(f"{name}.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    for group in (risks, predictions, hard_posteriors, decisions, shapes):
        if group.__name__ in sys.argv[1:] or not sys.argv[1:]:
            write(group.__name__, group())
