"""Priors, losses, rules and families that are Python objects."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

import wald

ONE = "7 ~ binomial(20)"


@pytest.mark.parametrize(
    ("formula", "prior", "likelihood"),
    [
        (ONE, stats.beta(2, b=3), lambda t: stats.binom.pmf(7, 20, t)),
        (ONE, stats.beta(2, 3, loc=0.2, scale=0.5), lambda t: stats.binom.pmf(7, 20, t)),
        (ONE, stats.uniform(0.3, 0.4), lambda t: stats.binom.pmf(7, 20, t)),
        ("3 ~ poisson", stats.gamma(2, scale=4), lambda t: stats.poisson.pmf(3, t)),
        ("3 ~ poisson", stats.expon(scale=4), lambda t: stats.poisson.pmf(3, t)),
        ("3 ~ poisson", stats.lognorm(0.5), lambda t: stats.poisson.pmf(3, t)),
        ("3 ~ normal(1)", stats.norm(1, 2), lambda t: stats.norm.pdf(3, t)),
        ("3 ~ normal(1)", stats.t(3), lambda t: stats.norm.pdf(3, t)),
        ("3 ~ normal(1)", stats.Normal(mu=1, sigma=2), lambda t: stats.norm.pdf(3, t)),
        ("3 ~ variance(4)", stats.invgamma(3, scale=2), lambda t: stats.gamma.pdf(3, 2, scale=t / 2)),
    ],
)
def test_a_scipy_prior(formula, prior, likelihood):
    def moment(power):
        return integrate.quad(lambda t: t**power * prior.pdf(t) * likelihood(t), *prior.support(), epsabs=0)[0]

    assert_allclose(wald.estimate(formula, prior=prior).estimate, moment(1) / moment(0), rtol=1e-6)


def test_a_discrete_scipy_prior():
    weights = stats.binom.pmf(range(6), 5, 0.3) * stats.norm.pdf(3, range(6))
    fit = wald.estimate("3 ~ normal(1)", prior=stats.binom(5, 0.3))
    assert_allclose(fit.estimate, np.average(range(6), weights=weights))


def test_priors_mix_and_show_their_fields(tmp_path):
    prior = 0.8 * wald.Prior(stats.beta(6, 24)) + 0.2 * wald.Prior({"family": "beta", "alpha": 1, "beta": 1})
    assert (prior.family, list(prior.weights), prior.components[0].beta) == ("mixture", [0.8, 0.2], 24)
    prior.save(tmp_path / "prior.json")
    typed = wald.estimate(ONE, prior="0.8*beta(6,24) + 0.2*beta(1,1)").estimate
    for same in (prior, wald.load(tmp_path / "prior.json"), f"@{tmp_path / 'prior.json'}"):
        assert wald.estimate(ONE, prior=same).estimate == typed


def test_functions_for_a_density_a_loss_and_a_target():
    posterior = stats.beta(9, 16)
    density = wald.estimate(ONE, prior=lambda t: np.log(t) + 2 * np.log1p(-t))
    assert_allclose(density.estimate, 0.36, rtol=1e-8)
    assert wald.estimate(ONE, prior=density.prior).estimate == density.estimate
    median = wald.estimate(ONE, prior="beta(2,3)", loss=lambda theta, d: np.abs(theta - d))
    assert_allclose(median.estimate, posterior.median(), rtol=1e-5)
    odds = wald.estimate(ONE, prior="beta(2,3)", target=special.logit)
    assert_allclose(odds.estimate, special.digamma(9) - special.digamma(16), rtol=1e-8)
    weighted = wald.estimate(
        (7, wald.Model("binomial", trials=20)), prior="beta(2,3)", loss=wald.Loss("weighted", np.square)
    )
    assert_allclose(weighted.estimate, 11 / 27, rtol=1e-8)


def test_a_bound_that_rests_on_a_function_is_found_by_search():
    result = wald.risk("binomial(20)", rules=["(x+2)/24", lambda x, trials: (x + 2) / (trials + 4)])
    assert [rule.found_by_search for rule in result.rules] == [False, True]
    assert_allclose([rule.max_risk for rule in result.rules], 5 / 24**2)
    assert "found by search" in result.summary
    copy = pickle.loads(pickle.dumps(result))
    assert (repr(copy), copy.to_json()) == (repr(result), result.to_json())


class Oops(AttributeError):
    """The kind of error that a `__getattr__` could swallow."""


def fail(*_):
    raise Oops("mine")


@pytest.mark.parametrize(
    "call",
    [
        lambda: wald.estimate(ONE, prior=fail),
        lambda: wald.estimate(ONE, loss=fail),
        lambda: wald.estimate(ONE, target=fail),
        lambda: wald.estimate("x ~ normal(1)", {"x": np.arange(5000.0)}, rule=fail),
        lambda: wald.risk("normal(1)", rules=[fail]),
        lambda: wald.minimax("normal(1)", range=(-1, 1), loss=fail),
        lambda: wald.estimate((1, wald.Family("mine", A=fail)), prior="normal(0, 1)"),
    ],
)
def test_an_exception_reaches_the_caller_intact(call):
    with pytest.raises(Oops, match="mine") as caught:
        call()
    assert caught.traceback[-1].name == "fail"


def test_a_function_of_the_wrong_shape_is_refused():
    with pytest.raises(ValueError, match="returned shape"):
        wald.risk("binomial(20)", rules=[lambda x: np.zeros((2, 2))])


RAYLEIGH = wald.Family(
    "rayleigh",
    T=np.square,
    eta=lambda theta: -0.5 / theta,
    A=np.log,
    h=lambda x: x,
    carrier=lambda theta: 1 / theta,
    parameters=(0, np.inf),
    outcomes=(0, np.inf),
)


def test_a_family_of_ones_own():
    speeds = np.array([2.1, 3.4, 1.2, 4.0])
    fit = wald.estimate(("speed", RAYLEIGH), {"speed": speeds}, pool=True, prior="invgamma(3, 2)")
    exact = stats.invgamma(3 + 4, scale=2 + speeds @ speeds / 2)
    assert_allclose([fit.estimate[0], fit.lower[0]], [exact.mean(), exact.ppf(0.025)], rtol=1e-7)
    assert_allclose(fit.posterior().update(2.0, RAYLEIGH).mean(), (4 + speeds @ speeds / 2) / 7, rtol=1e-7)
    assert_allclose(wald.risk(RAYLEIGH, "x^2/2", range=(1, 3), at=2).rules[0].risk, 4, rtol=1e-7)


def posterior_mean(density, likelihood, low=-np.inf, high=np.inf):
    moments = [integrate.quad(lambda t, k=k: t**k * density(t) * likelihood(t), low, high)[0] for k in (0, 1)]
    return moments[1] / moments[0]


def test_a_kernel_density_estimate_is_a_density():
    prior = stats.gaussian_kde([-1.0, 0.2, 0.5, 2.0])
    expected = posterior_mean(lambda t: prior(t)[0], lambda t: stats.norm.pdf(3, t))
    assert_allclose(wald.estimate("3 ~ normal(1)", prior=prior).estimate, expected, rtol=1e-7)


@pytest.mark.parametrize(
    "prior",
    [lambda: stats.truncate(stats.Normal(), 0, 2), lambda: stats.exp(stats.Normal()), lambda: 2 * stats.Normal() + 1],
)
def test_scipys_new_distributions(prior):
    expected = posterior_mean(prior().pdf, lambda t: stats.norm.pdf(3, t), *prior().support())
    assert_allclose(wald.estimate("3 ~ normal(1)", prior=prior()).estimate, expected, rtol=1e-7)
    assert_allclose(
        wald.estimate("x ~ normal(1)", {"x": np.linspace(3, 4, 300)}, prior=prior()).estimate[0], expected, rtol=1e-7
    )


def test_a_function_that_gives_one_number_is_asked_at_each_point():
    fit = wald.estimate(ONE, prior="beta(2,3)", loss=lambda t, d: np.mean((t - d) ** 2))
    assert_allclose([fit.estimate[0], fit.expected_loss[0]], [0.36, stats.beta(9, 16).var()], rtol=1e-6)
    assert_allclose(wald.estimate(ONE, prior=lambda t: 0).estimate, 8 / 22, rtol=1e-8)


def test_a_model_may_be_any_log_density():
    expected = posterior_mean(stats.norm.pdf, lambda t: stats.logistic.pdf(3, t, 2))
    plain = wald.estimate((3, lambda x, theta: stats.logistic.logpdf(x, theta, 2)), prior="normal(0, 1)")
    assert_allclose(plain.estimate, expected, rtol=1e-7)
    logistic = wald.Likelihood(lambda x, theta, scale: stats.logistic.logpdf(x, theta, scale), location=True)
    rows = wald.estimate(("x", logistic("s")), {"x": [3, -3], "s": [2, 2]}, prior="normal(0, 1)")
    assert_allclose(rows.estimate, [expected, -expected], rtol=1e-7)
    assert_allclose(wald.risk(logistic(2), "x", range=(-1, 1)).rules[0].max_risk, 4 * np.pi**2 / 3, rtol=1e-7)


def test_a_family_of_two_parameters_against_the_normal_with_unknown_variance():
    family = wald.Family(
        "both",
        T=lambda x: (x, x**2),
        eta=lambda t: (t[0] / t[1], -0.5 / t[1]),
        A=lambda t: 0.5 * (t[0] ** 2 / t[1] + np.log(t[1])),
        carrier=lambda t: t[1] ** -1.5,
        parameters=[(-np.inf, np.inf), (0, np.inf)],
    )
    posterior = family.conjugate([1, 3], k=4).update([0.5, 2.5, np.nan, 4.0])
    assert_allclose([*posterior.mean, posterior.k], [11 / 7, 34.5 / 7, 7])
    # With this carrier the variance is invgamma(k/2, k s/2), where s is the mean of x^2 less the mean's square.
    centre, spread = 11 / 7, 34.5 / 7 - (11 / 7) ** 2
    mean, variance = stats.t(7, centre, np.sqrt(spread / 7)), stats.invgamma(3.5, scale=3.5 * spread)
    for part, exact in enumerate([mean, variance]):
        assert_allclose(posterior.marginal(part).interval(0.9), exact.interval(0.9), rtol=1e-6)
    joint = variance.logpdf(2) + stats.norm.logpdf(1, centre, np.sqrt(2 / 7))
    assert_allclose(posterior.logpdf((1, 2)), joint, rtol=1e-6)
    with pytest.raises(ValueError, match="several parameters"):
        wald.estimate((1, family), prior="flat")
