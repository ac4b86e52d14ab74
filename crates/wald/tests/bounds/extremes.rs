//! Extreme but legal values, and damaged text. The outcome is a sound answer or a clear refusal.
//!
//! These are quick and seeded. Set `WALD_SWEEP` to a number to run that many times as many calls.

use crate::calls::{Faults, estimate_with, number, options, try_estimate, try_risk, with_saved};
use crate::support::Random;
use serde_json::Value;
use std::panic::{AssertUnwindSafe, catch_unwind};
use wald::Cause;

const SIZES: [&str; 14] =
    ["0", "1e-300", "1e-100", "1e-12", "0.001", "0.5", "1", "2", "7", "30", "1e6", "1e15", "1e100", "1e300"];
const LOSSES: [&str; 11] = [
    "squared",
    "squared",
    "absolute",
    "quantile(0.001)",
    "relative",
    "weighted(1+theta^2)",
    "linex(#)",
    "linex(-#)",
    "within(#)",
    "kl",
    "(d-theta)^4",
];

fn calls(count: usize) -> usize {
    count * std::env::var("WALD_SWEEP").map_or(1, |times| times.parse().unwrap())
}

/// The text with a size for each `#`, of which one in three may be extreme.
fn filled(random: &mut Random, text: &str) -> String {
    let mut size = || if random.uniform() < 0.67 { random.pick(&SIZES[6..10]) } else { random.pick(&SIZES) };
    text.chars().map(|c| if c == '#' { size().into() } else { c.to_string() }).collect()
}

/// A model, a prior that suits it, and other options.
fn problem(random: &mut Random, losses: &[&str]) -> (String, String, String) {
    let (model, law) = random.pick(&[
        ("normal(#)", "normal(#, #)"),
        ("binomial(#)", "beta(#, #)"),
        ("poisson(#)", "gamma(#, #)"),
        ("gamma(#)", "gamma(#, #)"),
        ("negbinomial(#)", "beta(#, #)"),
        ("variance(#)", "invgamma(#, #)"),
    ]);
    let mixtures = [format!("0.5*{law} + 0.5*{law}"), format!("0.1*point(#) + 0.9*{law}")];
    let others = ["jeffreys", "flat", "uniform(0, #)", "conjugate(#, #)", "density(1/(#+theta^2))"];
    let prior = random.pick(&[&[law, law, law, &mixtures[0], &mixtures[1]], &others[..]].concat());
    let extra = random.pick(&[
        "",
        "",
        "",
        " --range 1/#/2..#",
        " --range 1/#..",
        " --range ..#",
        " --n #",
        " --target theta^2",
    ]);
    let options = format!("--loss {}{extra}", random.pick(losses));
    (filled(random, model), filled(random, prior), filled(random, &options))
}

/// The outcomes of some calls.
#[derive(Default)]
struct Outcomes {
    faults: Faults,
    calls: usize,
    /// The calls that were refused as past a limit, and as invalid. Many are drawn so on purpose.
    refused: [usize; 2],
}

impl Outcomes {
    /// Runs a call, which must neither panic nor contradict itself. A refusal must be in words, and an answer must pass
    /// `sound`.
    fn survive(&mut self, call: &str, run: impl FnOnce() -> wald::Result<Value>, sound: fn(&Value) -> bool) {
        self.calls += 1;
        match catch_unwind(AssertUnwindSafe(run)) {
            Err(_) => self.faults.check(false, || format!("{call}: panicked")),
            Ok(Err(error)) => {
                self.refused[usize::from(error.cause != Cause::Limit)] += 1;
                let clear = error.cause != Cause::Inconsistent && !error.message.contains("NaN");
                self.faults.check(clear, || format!("{call}: {error}"));
            }
            Ok(Ok(mut result)) => {
                let holds = sound(&result) && !result["summary"].to_string().contains("NaN");
                self.faults.check(holds, || format!("{call}: {} {}", result["rows"].take(), result["rules"].take()));
            }
        }
    }

    /// A library that refused everything would otherwise pass.
    fn refuse_at_most(mut self, share: f64) {
        let Self { calls, refused: [limited, invalid], .. } = self;
        println!("of {calls} calls, {limited} were past a limit and {invalid} invalid");
        let few = (limited + invalid) as f64 <= share * calls as f64;
        self.faults.check(few, || format!("{} of {calls} calls were refused", limited + invalid));
    }
}

/// A value that exists is not below 0.
fn not_negative(value: &Value) -> bool {
    value.is_null() || number(value) >= 0.0
}

fn sound_rows(result: &Value) -> bool {
    result["rows"].as_array().unwrap().iter().all(|row| {
        let field = |name: &str| number(&row[name]);
        let ordered = field("lower") <= field("upper") + 1e-12 * field("upper").abs();
        let probability = row.get("p_above").is_none() || (0.0..=1.0).contains(&field("p_above"));
        field("estimate").is_finite()
            && ordered
            && probability
            && not_negative(&row["posterior_sd"])
            && field("expected_loss") >= 0.0
    })
}

fn sound_risks(result: &Value) -> bool {
    result["rules"].as_array().unwrap().iter().all(|rule| {
        let bounded = |risk: &Value| number(risk) >= 0.0 && number(risk) * (1.0 - 1e-8) <= number(&rule["max_risk"]);
        rule["at"].as_array().unwrap().iter().all(|at| bounded(&at["risk"]))
            && (result["prior"].is_null() || bounded(&rule["bayes_risk"]))
    })
}

#[test]
fn estimate_survives_extreme_values() {
    let (mut random, mut outcomes) = (Random(11), Outcomes::default());
    for _ in 0..calls(300) {
        let (model, prior, options) = problem(&mut random, &LOSSES);
        let extra = random.pick(&["", " --above #", " --predict #", " --level 0.999999"]);
        let (formula, extra) = (format!("{} ~ {model}", filled(&mut random, "#")), filled(&mut random, extra));
        let options = format!("--prior {prior} {options}{extra}");
        outcomes.survive(&format!("{formula} {options}"), || try_estimate(&formula, &[], &options), sound_rows);
    }
    outcomes.refuse_at_most(0.55);
}

#[test]
fn risk_survives_extreme_values() {
    let (mut random, mut outcomes) = (Random(12), Outcomes::default());
    for _ in 0..calls(25) {
        let (model, prior, options) = problem(&mut random, &LOSSES);
        let rule = random.pick(&["--rule raw", "--rule mle", "--rule x/2", "--rule bayes(P)", "--rule mle --prior P"]);
        let options = format!("{} {options}", rule.replace('P', &prior));
        outcomes.survive(&format!("{model} {options}"), || try_risk(&model, &options), sound_risks);
    }
    outcomes.refuse_at_most(0.4);
}

/// No prior's Bayes risk passes any rule's worst case.
fn sound_bracket(result: &Value) -> bool {
    let lower = number(&result["risk"]["lower"]);
    let bounds = [&result["risk"]["upper"], &result["raw_max_risk"], &result["mle_max_risk"]];
    lower >= 0.0 && bounds.into_iter().all(|upper| upper.is_null() || lower * (1.0 - 1e-8) <= number(upper))
}

#[test]
fn minimax_survives_extreme_values() {
    let (mut random, mut outcomes) = (Random(21), Outcomes::default());
    for _ in 0..calls(40) {
        let (model, _, call) = problem(&mut random, &LOSSES);
        // A hard loss on an open range may use its whole allowance of work, so only the long sweep draws those.
        let closed_or_easy =
            call.contains("squared") || call.contains("..") && !call.contains(" ..") && !call.ends_with("..");
        if !closed_or_easy && calls(1) == 1 {
            continue;
        }
        let call = format!("{call} --tol 1e-3");
        let run = || Ok(wald::minimax(&model, &options(&call)?)?.to_json());
        outcomes.survive(&format!("{model} {call}"), run, sound_bracket);
    }
    outcomes.refuse_at_most(0.45);
}

#[test]
fn a_cap_survives_extreme_values() {
    let (mut random, mut outcomes) = (Random(22), Outcomes::default());
    for _ in 0..calls(20) {
        let (model, prior, call) = problem(&mut random, &["squared", "squared", "weighted(1+theta^2)", "relative"]);
        let (formula, cap) = (format!("1 ~ {model}"), random.pick(&[0.5, 1.0, 1.25, 1.25, 2.0, 1e4]));
        // A ratio of 1 or less on a wide range may use its whole allowance of work, so only the long sweep draws those.
        let cap = if calls(1) == 1 && model.contains("1e") { 1.25 } else { cap };
        let call = format!("--prior {prior} --cap {cap} {call}");
        outcomes.survive(&format!("{formula} {call}"), || try_estimate(&formula, &[], &call), sound_rows);
    }
    outcomes.refuse_at_most(0.65);
}

#[test]
fn combine_survives_extreme_values() {
    let (mut random, mut outcomes) = (Random(23), Outcomes::default());
    for _ in 0..calls(12) {
        let [a, b, c, d, bias] = [(); 5].map(|()| filled(&mut random, "#").parse().unwrap());
        let (corr, max_bias) = (random.pick(&[0.0, 0.5, -0.999_999, 1.0, 1e-300]), random.pick(&[None, Some(bias)]));
        let given = wald::Estimates { unbiased: [a, b], precise: [-c, d], cov: None, corr: Some(corr), max_bias };
        let sound = |result: &Value| {
            let [lower, upper] = ["lower", "upper"].map(|end| number(&result["regret"][end]));
            number(&result["estimate"]).is_finite() && number(&result["max_risk"]) >= 0.0 && lower <= upper
        };
        outcomes.survive(&format!("{given:?}"), || Ok(wald::combine(&given, &Default::default())?.to_json()), sound);
    }
    outcomes.refuse_at_most(0.4);
}

/// The text with a few pieces dropped, repeated or put in.
fn damaged(random: &mut Random, text: &str, pieces: &[&str]) -> String {
    let mut characters: Vec<char> = text.chars().collect();
    for _ in 0..random.pick(&[1, 1, 2, 4]) {
        let start = random.between(0.0, characters.len() as f64) as usize;
        let end = characters.len().min(start + random.pick(&[0, 0, 1, 1, 3]));
        let repeated: String = characters[start..end].iter().chain(&characters[start..end]).collect();
        let piece = random.pick(pieces);
        characters.splice(start..end, random.pick(&["", piece, piece, &repeated]).chars());
    }
    characters.into_iter().collect()
}

#[test]
fn damaged_expressions_are_read_or_refused() {
    let pieces = [
        "(", ")", ",", "^", "-", "*", "/", "~", "`", "@", "=", ".", "e", "0", "9", "e999", " ", "é", "−", "\u{0}",
        "\n", "theta", "d", "inf", "exp(", "min(", "^9^9",
    ];
    let (mut random, mut outcomes) = (Random(13), Outcomes::default());
    for _ in 0..calls(1500) {
        let mut texts = [
            random.pick(&["7 ~ binomial(trials=20)", "`a b`*2 ~ poisson(1e1/4)", "(3, 4, 5) ~ multinomial"]),
            random.pick(&["0.5*beta(2, 3) + 0.5*point(0.2)", "density(exp(-abs(theta)^2)/2)", "conjugate(0.5, 4)"]),
            random.pick(&["quantile(0.9)", "max(d-theta, 0)^2 + abs(d-g)", "weighted(1+theta)"]),
            random.pick(&["theta", "sqrt(theta)*2 - 1"]),
        ]
        .map(String::from);
        let i = random.pick(&[0, 1, 2, 3]);
        texts[i] = damaged(&mut random, &texts[i], &pieces);
        let [prior, loss, target] = [1, 2, 3].map(|i| Some(texts[i].clone()));
        let options = wald::Options { prior, loss, target, ..Default::default() };
        outcomes.survive(&format!("{texts:?}"), || estimate_with(&texts[0], &[("a b", &[3.0])], &options), |_| true);
    }
    outcomes.refuse_at_most(0.95);
}

#[test]
fn damaged_saved_files_are_read_or_refused() {
    let pieces = ["-", "0", "9", "e308", "e-320", "[", "]", "{", "}", "\"", ",", "null", "\"inf\"", "[]", "1,"];
    let saved = [
        ("--prior 0.5*beta(2, 3) + 0.25*point(0.2) + 0.25*uniform(0, 0.5) --range 0.1..0.9", "7 ~ binomial(20)"),
        ("--prior 0.5*normal(2, 3) + 0.5*density(exp(-theta^2))", "7 ~ normal(2)"),
        ("--prior conjugate(2, 3)", "7 ~ poisson"),
        ("--prior dirichlet(1, 2, 3)", "(3, 4, 5) ~ multinomial"),
        ("--rule (x+2)/24 --loss absolute", "7 ~ binomial(20)"),
        ("--rule minimax --range -2..2", "1 ~ normal(1)"),
    ]
    .map(|(call, formula)| {
        let saved = wald::estimate(formula, &[], &options(call).unwrap()).unwrap().0.saved().unwrap();
        (call.split(' ').next().unwrap(), formula, saved.to_string())
    });
    let (mut random, mut outcomes) = (Random(14), Outcomes::default());
    for i in 0..calls(1500) {
        let (option, formula, text) = &saved[i % saved.len()];
        let text = damaged(&mut random, text, &pieces);
        let options = with_saved(options(&format!("{option} @saved")).unwrap(), text.clone());
        outcomes.survive(&text, || estimate_with(formula, &[], &options), |_| true);
    }
    outcomes.refuse_at_most(0.9);
}
