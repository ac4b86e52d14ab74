//! A minimax estimator as a formula, or as a few of its values.

use crate::numeric::order::SortOn;
use crate::rule::Lottery;
use crate::words::{digits, short};
use crate::{Minimax, Verdict};
use serde_json::{Value, json};

/// The values at which a rule is tried for being a line, and about the most that are shown.
const TRIED: usize = 24;
const SHOWN: usize = 7;
/// How far from a line a rule may be and still be one, as a share of its largest estimate.
const STRAIGHT: f64 = 1e-10;
/// An estimate under this share of the largest is the solver's error, and is shown as 0.
const NEGLIGIBLE: f64 = 1e-7;
/// The most estimates of a lottery that are named.
const MOST_NAMED: usize = 3;

/// What a rule does, in short.
#[derive(Debug, Clone, PartialEq)]
pub enum ShownRule {
    /// The estimate is slope × x + intercept.
    Linear {
        /// The factor on x.
        slope: f64,
        /// The estimate at x = 0.
        intercept: f64,
    },
    /// Some values of x, each with the estimates that the rule may give and their probabilities.
    Values(Vec<(f64, Lottery)>),
}

impl Minimax {
    /// The rule as a formula if it is linear in x, and otherwise at a few values. A rule that is no use has neither.
    pub fn shown_rule(&self) -> Option<ShownRule> {
        let values = |x: Vec<f64>| {
            let pooled: Vec<f64> = x.iter().map(|&x| self.problem.model.pooled(x).ok()).collect::<Option<_>>()?;
            Some(x.into_iter().zip(self.rule.lotteries(&pooled).ok()?).collect::<Vec<_>>())
        };
        let near = self.observations(TRIED);
        let (&first, &last) = near.first().zip(near.last()).filter(|_| self.verdict != Verdict::Infinite)?;
        // A rule that is clipped or blended bends only far from the observations that show it.
        let far = [-100.0, -3.0, 4.0, 101.0].map(|step| first + step * (last - first));
        let possible = |x: &f64| self.problem.model.pooled(*x).is_ok();
        let tried = values(near.into_iter().chain(far.into_iter().filter(possible)).collect());
        if let Some(line) = tried.as_deref().and_then(line_through) {
            return Some(line);
        }
        // A skewed observation's round values may all lie where the rule has levelled off, so nearer ones are tried.
        let over = |share: f64| values(self.round_observations(first, first + share * (last - first)));
        let varies = |shown: &Vec<(f64, Lottery)>| {
            let spelt = |place: usize| shown.get(place).map(|value| lottery_in_words(&value.1, short));
            (2..shown.len()).any(|place| spelt(place) != spelt(1))
        };
        [1.0, 0.1, 0.01, 0.001].into_iter().filter_map(over).find(varies).or_else(|| over(1.0)).map(ShownRule::Values)
    }

    /// A few values of x between two, which are round if they need not be counts.
    fn round_observations(&self, first: f64, last: f64) -> Vec<f64> {
        let model = &self.problem.model;
        let mut round = crate::command::risk::round_points(crate::Interval::new(first, last));
        round.retain(|&x| model.pooled(x).is_ok());
        let stride = round.len().div_ceil(SHOWN).max(1);
        let zero = round.iter().position(|x| *x == 0.0).unwrap_or(0);
        match round.len() < 4 {
            true => self.observations(SHOWN - 1),
            false => round.into_iter().skip(zero % stride).step_by(stride).collect(),
        }
    }
}

/// The line on which every estimate lies, if there is one.
fn line_through(values: &[(f64, Lottery)]) -> Option<ShownRule> {
    let sure = |(x, lottery): &(f64, Lottery)| (lottery.len() == 1).then(|| (*x, lottery[0].0));
    let mut points: Vec<(f64, f64)> = values.iter().map(sure).collect::<Option<_>>()?;
    points.sort_on(|point| point.0.abs());
    let (&(x, d), &(far_x, far_d)) = points.first().zip(points.last()).filter(|(a, b)| a.0 != b.0)?;
    let slope = (far_d - d) / (far_x - x);
    let error = STRAIGHT * points[points.len() / 2].1.abs().max(d.abs());
    let intercept = Some(d - slope * x).filter(|intercept| intercept.abs() > error).unwrap_or(0.0);
    let is_on_line = |&(x, d): &(f64, f64)| (slope * x + intercept - d).abs() <= 2.0 * error + STRAIGHT * d.abs();
    points.iter().all(is_on_line).then_some(ShownRule::Linear { slope, intercept })
}

/// An estimate, or the lottery among several.
pub(in crate::command) fn lottery_in_words(lottery: &Lottery, number: impl Fn(f64) -> String) -> String {
    let entry = |&(estimate, p): &(f64, f64)| format!("{} with probability {}", number(estimate), number(p));
    match lottery[..] {
        [(estimate, _)] => number(estimate),
        _ => lottery.iter().map(entry).collect::<Vec<_>>().join(" or "),
    }
}

impl ShownRule {
    /// The rule, as a sentence.
    pub fn sentence(&self) -> String {
        match self {
            Self::Linear { slope, intercept } => format!("The rule's estimate is {}.", formula(*slope, *intercept)),
            Self::Values(values) => {
                let scale =
                    crate::numeric::largest(values.iter().flat_map(|value| &value.1).map(|entry| entry.0.abs()));
                let number =
                    |value: f64| if value.abs() < NEGLIGIBLE * scale.min(1.0) { "0".into() } else { short(value) };
                let one = |(x, lottery): &(f64, Lottery)| match lottery.len() > MOST_NAMED {
                    true => {
                        let [low, high] = [lottery[0].0, lottery[lottery.len() - 1].0];
                        format!(
                            "a random one from {} to {} at x = {}",
                            number(low.min(high)),
                            number(low.max(high)),
                            short(*x)
                        )
                    }
                    false => format!("{} at x = {}", lottery_in_words(lottery, number), short(*x)),
                };
                format!("The rule's estimate is {}.", values.iter().map(one).collect::<Vec<_>>().join("; "))
            }
        }
    }

    /// The `rule` of the JSON.
    pub fn to_json(&self) -> Value {
        match self {
            Self::Linear { slope, intercept } => json!({"slope": slope, "intercept": intercept}),
            Self::Values(values) => {
                let row = |(x, lottery): &(f64, Lottery)| {
                    let (estimates, probabilities): (Vec<f64>, Vec<f64>) = lottery.iter().copied().unzip();
                    match estimates[..] {
                        [estimate] => json!({"x": x, "estimate": estimate}),
                        _ => json!({"x": x, "estimate": null, "estimates": estimates, "probabilities": probabilities}),
                    }
                };
                json!({"table": values.iter().map(row).collect::<Value>()})
            }
        }
    }
}

/// A line in x, written as `--rule` takes it: as a quotient where that is shorter.
fn formula(slope: f64, intercept: f64) -> String {
    let number = |value: f64| digits(value, 6);
    let plus = |constant: f64| match constant {
        0.0 => String::new(),
        ..0.0 => format!(" - {}", number(-constant)),
        _ => format!(" + {}", number(constant)),
    };
    match number(slope).as_str() {
        "0" => format!("{}, whatever x is", number(intercept)),
        "1" => format!("x{}", plus(intercept)),
        factor if !(0.0..1.0).contains(&slope) || factor.len() + 1 < number(1.0 / slope).len() => {
            format!("{factor}*x{}", plus(intercept))
        }
        _ if intercept == 0.0 => format!("x/{}", number(1.0 / slope)),
        _ => format!("(x{})/{}", plus(intercept / slope), number(1.0 / slope)),
    }
}
