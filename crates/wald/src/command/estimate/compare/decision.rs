//! What `wald choose` found, in words and as JSON.

use super::Name;
use crate::command::estimate::method::Finding;
use crate::compare::{Choice, Choosing, Verdict};
use crate::words::{digits, percent, short};
use serde::Serialize;
use serde_json::{Value, json};

/// The tests, counted by whether they could be decided.
#[derive(Debug, Clone, Copy, Serialize)]
pub(super) struct Tests {
    total: usize,
    pub decided: usize,
    one_arm: usize,
    no_control: usize,
    several_controls: usize,
}

impl Tests {
    pub fn of(verdicts: &[Verdict]) -> Self {
        let count = |kind: Verdict| verdicts.iter().filter(|verdict| **verdict == kind).count();
        Self {
            total: verdicts.len() - count(Verdict::Empty),
            decided: count(Verdict::Decided),
            one_arm: count(Verdict::OneArm),
            no_control: count(Verdict::NoControl),
            several_controls: count(Verdict::SeveralControls),
        }
    }

    /// Each fault that some tests have, with how many have it.
    fn faults(&self) -> impl Iterator<Item = (usize, &'static str)> {
        let faults = ["only one arm", "no control", "more than one control"];
        [self.one_arm, self.no_control, self.several_controls].into_iter().zip(faults).filter(|fault| fault.0 > 0)
    }

    fn counted_faults(&self) -> String {
        let counted = |(count, fault)| format!("{count} {} {fault}", if count == 1 { "has" } else { "have" });
        self.faults().map(counted).collect::<Vec<_>>().join(", ")
    }

    /// Why there is nothing to choose, when no test was decided.
    pub fn refusal(&self, grouped: bool) -> String {
        let needs = "a test needs two or more arms with values, of which just one is the control if --control is given";
        let remedy =
            if grouped { "check --group" } else { "--group tells tests apart, and --pool-by joins an arm's rows" };
        match self.faults().next() {
            None => format!("no row has usable values; {needs}"),
            Some((_, fault)) if self.total == 1 => format!("the test has {fault}, but {needs}; {remedy}"),
            _ => format!("none of the {} tests is usable ({}); {needs}; {remedy}", self.total, self.counted_faults()),
        }
    }
}

/// A mean with its interval.
#[derive(Debug, Clone, Copy, Serialize)]
struct Ranged {
    estimate: f64,
    lower: f64,
    upper: f64,
}

/// An arm against the control.
#[derive(Debug, Serialize)]
struct Comparison {
    arm: Name,
    control: Name,
    p_better: f64,
    difference: Ranged,
    lift: Option<Ranged>,
}

/// The outcome of a table's only test.
#[derive(Debug, Serialize)]
struct Single {
    chosen: Name,
    is_control: bool,
    p_best: f64,
    expected_loss: f64,
    /// The arm with the next least expected loss.
    runner_up: Name,
    runner_up_p_best: f64,
    runner_up_expected_loss: f64,
    /// The best arm that is not the control.
    comparison: Option<Comparison>,
}

/// Means over the tests that were decided.
#[derive(Debug, Default, Serialize)]
struct Means {
    /// Of the chosen arm.
    p_best: f64,
    expected_loss: f64,
    /// How much better it is expected to be than the mean of the other arms, and than the control.
    margin: f64,
    gain_over_control: Option<f64>,
    /// The share of tests in which it is the control.
    control_chosen: Option<f64>,
}

#[derive(Debug, Serialize)]
pub(super) struct Decision {
    tests: Tests,
    mean: Means,
    /// The tests in which the default prior put an arm ahead of one that did better.
    pub led_by_prior: usize,
    #[serde(flatten)]
    single: Option<Single>,
    #[serde(skip)]
    level: f64,
}

impl Decision {
    pub fn new(tests: Tests, choice: &Choice, choosing: &Choosing, name: impl Fn(usize) -> Name) -> Self {
        let (mut mean, mut single, share) = (Means::default(), None, 1.0 / tests.decided as f64);
        let loss = |unit: usize| choice.expected_loss[unit];
        for members in choosing.tests.lists() {
            let arms = members.iter().map(|unit| *unit as usize).filter(|unit| !choice.chosen[*unit].is_nan());
            let Some(chosen) = arms.clone().find(|unit| choice.chosen[*unit] == 1.0) else { continue };
            let others = arms.clone().filter(|unit| *unit != chosen);
            mean.p_best += share * choice.p_best[chosen];
            mean.expected_loss += share * loss(chosen);
            mean.margin +=
                share * (others.clone().map(loss).sum::<f64>() / others.clone().count() as f64 - loss(chosen));
            let control = choosing.controls.and_then(|controls| arms.clone().find(|unit| controls[*unit]));
            if let Some(control) = control {
                *mean.gain_over_control.get_or_insert(0.0) += share * (loss(control) - loss(chosen));
                *mean.control_chosen.get_or_insert(0.0) += share * f64::from(control == chosen);
            }
            if tests.total == 1 {
                let next = others.min_by(|a, b| loss(*a).total_cmp(&loss(*b))).unwrap_or(chosen);
                single = Some(Single::new(choice, [chosen, next], control, &name));
            }
        }
        Self { tests, mean, led_by_prior: 0, single, level: choosing.level }
    }

    fn of_many(&self) -> Vec<String> {
        let Means { p_best, expected_loss, margin, gain_over_control, control_chosen } = self.mean;
        let tests = if self.tests.decided == 1 { "1 test".into() } else { format!("{} tests", self.tests.decided) };
        let mut lines =
            vec![format!("Over {tests}, the chosen arm is expected to be the best {} of the time.", chance(p_best))];
        if expected_loss.is_finite() {
            lines.push(format!(
                "On average it is expected to beat the other arms' mean by {}, and to fall short of the best by {}.",
                digits(margin, 3),
                digits(expected_loss, 3)
            ));
        }
        lines.extend(gain_over_control.zip(control_chosen).filter(|(gain, _)| gain.is_finite()).map(|(gain, kept)| {
            format!(
                "It is the control in {} of tests, and beats the control by {} on average over all.",
                percent(kept),
                digits(gain, 3)
            )
        }));
        lines
    }
}

impl Single {
    fn new(choice: &Choice, [chosen, next]: [usize; 2], control: Option<usize>, name: impl Fn(usize) -> Name) -> Self {
        let comparison = control.zip(choice.contrasts.as_ref()).map(|(control, contrasts)| {
            let arm = if chosen == control { next } else { chosen };
            let ranged = |[estimate, lower, upper]: &[Vec<f64>; 3]| Ranged {
                estimate: estimate[arm],
                lower: lower[arm],
                upper: upper[arm],
            };
            Comparison {
                arm: name(arm),
                control: name(control),
                p_better: contrasts.p_better[arm],
                difference: ranged(&contrasts.difference),
                lift: Some(ranged(&contrasts.lift)).filter(|lift| !lift.estimate.is_nan()),
            }
        });
        Self {
            chosen: name(chosen),
            is_control: control == Some(chosen),
            p_best: choice.p_best[chosen],
            expected_loss: choice.expected_loss[chosen],
            runner_up: name(next),
            runner_up_p_best: choice.p_best[next],
            runner_up_expected_loss: choice.expected_loss[next],
            comparison,
        }
    }

    fn sentences(&self, level: f64) -> Vec<String> {
        let verb = if self.is_control { "Keep the control," } else { "Ship" };
        let cost = match self.expected_loss {
            0.0 => ", and it is expected to lose nothing against the best".into(),
            loss if loss.is_finite() => {
                format!(", and it is expected to fall short of the best by {}", digits(loss, 3))
            }
            _ => String::new(),
        };
        let next_cost = Some(self.runner_up_expected_loss).filter(|loss| loss.is_finite());
        let mut lines = vec![
            format!("{verb} {}: its chance of being the best is {}{cost}.", self.chosen, chance(self.p_best)),
            format!(
                "The runner-up, {}, has a chance of {}{}.",
                self.runner_up,
                chance(self.runner_up_p_best),
                next_cost.map_or(String::new(), |loss| format!(" and would fall short by {}", digits(loss, 3)))
            ),
        ];
        lines.extend(self.comparison.as_ref().map(|Comparison { arm, control, p_better, difference, lift }| {
            let ranged = |value: &Ranged, number: &dyn Fn(f64) -> String| {
                let [estimate, lower, upper] = [value.estimate, value.lower, value.upper].map(number);
                match value.estimate.is_finite() {
                    true => format!("{estimate} ({} interval {lower} to {upper})", percent(level)),
                    false => format!("{lower} to {upper} (a {} interval, with no mean)", percent(level)),
                }
            };
            let lift = lift.map_or(String::new(), |lift| format!(", a lift of {}", ranged(&lift, &percent)));
            format!(
                "The chance that {arm} beats the control, {control}, is {}. The difference is {}{lift}.",
                chance(*p_better),
                ranged(difference, &short)
            )
        }));
        lines
    }
}

/// A chance as a percentage, which never rounds to a certainty.
pub(super) fn chance(p: f64) -> String {
    match p {
        _ if p > 0.999 => "over 99.9%".into(),
        _ if p < 0.001 => "under 0.1%".into(),
        _ => percent((1e3 * p).round() / 1e3),
    }
}

impl Finding for Decision {
    fn sentences(&self) -> Vec<String> {
        let mut lines = self.single.as_ref().map_or_else(|| self.of_many(), |single| single.sentences(self.level));
        let Tests { total, decided, .. } = self.tests;
        lines.extend((self.led_by_prior > 0).then(|| {
            let place = if total == 1 { "Here".into() } else { format!("In {} of the tests", self.led_by_prior) };
            format!(
                "{place} the chosen arm has not done the best so far. It leads because jeffreys is generous to an arm \
                 with little data, so gather more, or give a --prior."
            )
        }));
        if decided < total {
            let faults = self.tests.counted_faults();
            lines.push(format!(
                "{} of {total} tests could not be decided, and their comparisons are empty: {faults}.",
                total - decided
            ));
        }
        lines
    }

    fn fields(&self, head: &mut Value) {
        head["choice"] = json!(self);
    }
}
