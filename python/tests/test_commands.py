"""Python and the command line agree, in results, files and messages."""

import inspect
import math
import pickle
import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import wald

RATES = "deaths ~ poisson(pop/1e5)"


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"prior": "learn(npmle)", "tol": 1e-7},
        {"prior": "gamma(10, 0.5)", "loss": "absolute", "target": "log(theta)", "range": "5..", "level": 0.8},
        {"prior": "learn(conjugate)", "above": 25, "below": 15, "predict": "pop/1e5"},
        {"covariates": "smoking + region"},
        {"pool_by": "region", "prior": "jeffreys"},
        {"rule": "mle", "range": "10..30"},
        {"group": "region", "top": 0.1, "fdr": 0.2},
        {"by": "region", "where": "pop > 5000", "above": "smoking"},
    ],
)
def test_estimate_prints_the_same_json(command, examples, counties, options):
    words = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    fit = wald.estimate(RATES, counties, **options)
    printed = command("estimate", RATES, examples / "counties.csv", *words)
    assert fit.to_json() == printed
    assert_allclose(fit.estimate, np.array([row["estimate"] for row in printed["rows"]], float), rtol=1e-12)


def test_the_other_commands_print_the_same_json(command):
    risk = wald.risk("binomial(20)", ["mle", "minimax"], prior="beta(2,3)", at=[0.1, 0.5])
    assert risk.to_json() == command(
        "risk", "binomial(20)", "--rule=mle", "--rule=minimax", "--prior=beta(2,3)", "--at=.1,.5"
    )
    assert wald.minimax("normal(1)", range=(-3, 3)).to_json() == command("minimax", "normal(1)", "--range=-3..3")
    assert wald.combine((10, 2), (12, 1), 1).to_json() == command(
        "combine", "--unbiased=10,2", "--precise=12,1", "--cov=1"
    )


@pytest.mark.parametrize("options", [{}, {"covariates": "smoking + region"}])
def test_a_learnt_prior_applies_to_new_rows(command, examples, counties, tmp_path, options):
    fit = wald.estimate(RATES, counties, save=tmp_path / "ours.json", **options)
    command(
        "estimate",
        RATES,
        examples / "counties.csv",
        "--save",
        tmp_path / "theirs.json",
        *(f"--{k}={v}" for k, v in options.items()),
    )
    assert (tmp_path / "ours.json").read_text().split()[:6] == (tmp_path / "theirs.json").read_text().split()[:6]
    for prior in (fit.prior, wald.load(tmp_path / "theirs.json"), f"@{tmp_path / 'ours.json'}"):
        assert_allclose(wald.estimate(RATES, counties[5:9], prior=prior).upper, fit.upper[5:9], rtol=1e-6)


def test_a_minimax_rule_can_be_called_saved_and_passed_on(tmp_path):
    # For a half-width up to 1.05 the rule is tanh, from a prior on the two ends (Casella and Strawderman, 1981).
    best = wald.minimax("normal(1)", range=(-1, 1), save=tmp_path / "rule.json")
    assert_allclose(best.prior.support, [-1, 1])
    assert best.risk.lower <= best.risk.upper == pytest.approx(0.4496, abs=1e-4)
    x = np.array([0.5, 4.0, np.nan])
    for rule in (best.rule, wald.load(tmp_path / "rule.json"), pickle.loads(pickle.dumps(best)).rule):
        assert_allclose(rule(x), np.tanh(x))
        assert_allclose(wald.estimate("x ~ normal(1)", {"x": x}, rule=rule).estimate, np.tanh(x))
    assert_allclose(wald.risk("normal(1)", best.rule).rules[0].max_risk, best.risk.upper)


def test_a_minimax_rule_for_a_function():
    best = wald.minimax("normal(1)", range=(-1, 1), loss=lambda theta, d: (theta - d) ** 2, tol=1e-6)
    assert_allclose(best.rule(0.5), math.tanh(0.5), rtol=1e-4)
    assert "search" in best.summary


def test_a_sequence_climbs_to_the_risk_of_the_mean():
    best = wald.minimax("normal(sd=2)", n=10)
    risks = [risk for _, risk in best.sequence]
    assert best.prior is None and risks == sorted(risks)
    assert_allclose([risks[-1], *best.risk], 0.4)


def test_a_missed_tolerance_carries_the_bracket():
    with pytest.raises(wald.ToleranceError) as caught:
        wald.minimax("normal(1)", range=(-1, 1), tol=1e-17)
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.bracket == error.result.risk
    assert_allclose(error.bracket, 0.4496, atol=1e-4)


def test_bad_input_raises_the_command_lines_message(command):
    with pytest.raises(ValueError) as caught:
        wald.estimate("7 ~ binomail(20)")
    assert str(caught.value) == command("estimate", "7 ~ binomail(20)")
    with pytest.raises(TypeError, match="level"):
        wald.estimate("7 ~ binomial(20)", level="high")


@pytest.mark.parametrize(
    "call",
    [
        lambda: wald.estimate("7 ~ binomial(20)"),
        lambda: wald.estimate("x ~ normal(1)", {"<b>": ["<script>", "b", "c", "d", "e"], "x": [9, 0, 2, -4, 1]}),
        lambda: wald.risk("binomial(20)", ["mle", "minimax"]),
        lambda: wald.minimax("normal(1)", range=(-3, 3)),
        lambda: wald.combine((10, 2), (12, 1), 1),
    ],
)
def test_results_show_themselves_and_pickle(call, tmp_path):
    result = call()
    copy = pickle.loads(pickle.dumps(result))
    assert (repr(copy), copy.to_json()) == (repr(result), result.to_json())
    assert result.summary.split()[-1] in repr(result)
    tags = {element.tag for element in ElementTree.fromstring(copy._repr_html_()).iter()}
    assert {"{http://www.w3.org/2000/svg}svg", "table"} <= tags and not tags & {"b", "script"}
    result.plot(tmp_path / "plot.png")
    assert_array_equal((tmp_path / "plot.png").read_bytes()[:4], b"\x89PNG")
    result.report(tmp_path / "report.html")
    assert "<pre>wald." in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("name", ["estimate", "choose", "risk", "minimax", "design", "verify", "combine"])
def test_every_option_is_a_keyword(name):
    shown = subprocess.run([sys.executable, "-m", "wald", name, "--help"], capture_output=True, text=True).stdout
    options = {option.replace("-", "_") for option in re.findall(r"^  (?:-\w,|   ) --([a-z-]+)", shown, re.MULTILINE)}
    functions = [getattr(wald, name)] + [wald.estimate] * (name == "choose")
    keywords = {keyword for function in functions for keyword in inspect.signature(function).parameters}
    assert options - keywords == {"help", "json"} | ({"plot"} if name == "verify" else set())  # a proof has no picture


def test_messages_spell_options_as_keywords():
    with pytest.raises(ValueError, match="give pool=True or pool_by=, not both"):
        wald.estimate("x ~ poisson", {"x": [1], "g": [1]}, pool=True, pool_by="g")
    assert "prior=" in wald.estimate("7 ~ binomial(20)").summary and "--" not in repr(wald.estimate("7 ~ binomial(20)"))


def test_a_failed_check_is_a_warning():
    with pytest.warns(wald.CheckWarning):
        fit = wald.estimate("x ~ normal(1)", {"x": [-9, 0, 9]}, pool=True)
    assert [check["name"] for check in fit.checks if not check["passed"]] == ["pooling"]


def test_actions_designs_and_proofs():
    best = wald.minimax("binomial(20)", action={"adopt": "max(0.3-theta,0)", "keep": "max(theta-0.3,0)"})
    assert_allclose(best.rule([0, 20]), [[0, 1], [1, 0]])
    assert_allclose(best.rule(6), best.rule.table[6]["probabilities"])
    power = wald.risk("normal(1)", "x > 1.96", action=["no=theta > 0", "yes=theta <= 0"], at=0).rules[0].probabilities
    assert_allclose(power, [[stats.norm.cdf(1.96), stats.norm.sf(1.96)]])
    assert wald.design("bernoulli", regret=0.01).n == 145
    proof = wald.verify(wald.minimax("binomial(16)"))
    assert proof.proved and proof.risk.lower <= 0.01 <= proof.risk.upper
    assert wald.risk("normal(1)", "stein", dim=5, at=0).rules[0].risk == pytest.approx(2)


def test_several_metrics_take_a_matrix():
    data = {"a": [1.0, 2.0], "b": [0.5, np.nan]}
    fits = [
        wald.estimate("(a, b) ~ normal(1, 1)", data, corr=corr, prior="normal((0,0),(1,2),corr=0.5)")
        for corr in (0.3, [[1, 0.3], [0.3, 1]])
    ]
    assert_array_equal(fits[0].estimate, fits[1].estimate)
    assert_allclose(fits[0].estimate[1], [1, 1])


def test_a_picture_needs_no_path(batting):
    picture = wald.estimate("hits ~ binomial(at_bats)", batting).plot(title="1970")
    assert picture.data["title"] == "1970" and batting.index[0] in picture.svg and picture.png[:4] == b"\x89PNG"
