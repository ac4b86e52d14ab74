//! `wald risk`: rules side by side.

use super::Options;
use crate::numeric::search::root_between;
use crate::numeric::{sorted, spaced};
use crate::prior::number;
use crate::spec::RuleSpec;
use crate::words::{exact, short};
use crate::{Belief, Interval, Prior, Problem, Result, RiskCurve, RiskPoint, Worst};
use serde_json::{Value, json};

/// Risks that differ by less than this share are equal.
const TIE: f64 = 1e-8;

/// How one rule behaves.
pub struct Assessment {
    /// The rule, as it was typed.
    pub name: String,
    /// Its risk function.
    pub curve: RiskCurve,
    /// Its worst case.
    pub worst: Worst,
    /// Its risk averaged over the prior, if there is one.
    pub bayes_risk: Option<f64>,
    /// Its risk, bias and variance at the points asked for.
    pub at: Vec<RiskPoint>,
    /// The stretches of θ on which no other rule does better.
    pub best_on: Vec<Interval>,
    /// The rules, by position, that this one is never worse than and somewhere better than.
    pub dominates: Vec<usize>,
}

/// The result of [`risk`].
pub struct Comparison {
    /// The model, loss and range.
    pub problem: Problem,
    /// The prior that Bayes risks are averaged over.
    pub prior: Option<Prior>,
    /// A bounded stretch of θ that shows the curves' features.
    pub view: Interval,
    /// Each rule.
    pub rules: Vec<Assessment>,
    /// Whether every rule that had to be solved for reached its tolerance.
    pub converged: bool,
}

/// The risk curves of `options.rules` for a model, or of `raw` if there are none.
///
/// ```
/// let options = wald::Options { rules: vec!["mle".into(), "(x+2)/24".into()], ..Default::default() };
/// let comparison = wald::risk("binomial(20)", &options)?;
/// assert!(comparison.rules[1].worst.risk < comparison.rules[0].worst.risk);
/// # Ok::<(), wald::Error>(())
/// ```
pub fn risk(model: &str, options: &Options) -> Result<Comparison> {
    options.only("`risk`", &["prior", "rule", "loss", "target", "range", "n", "at", "tol"])?;
    let mut options = options.clone();
    if options.rules.is_empty() {
        options.rules =
            ["raw".into()].into_iter().chain(options.prior.iter().map(|prior| format!("bayes({prior})"))).collect();
    }
    let (problem, specs) = options.problem(model)?;
    let range = problem.range();
    let prior = options.prior.as_deref().map(|prior| options.scope.prior(prior)).transpose()?;
    let belief = prior.as_ref().map(|prior| Belief::new(prior, problem.model.family(), range)).transpose()?;
    require!(
        belief.as_ref().is_none_or(Belief::is_proper),
        "the prior is improper, so risks cannot be averaged over it; give a proper --prior"
    );
    for &theta in &options.at {
        let inside = range.contains(theta) && !([range.low, range.high].contains(&theta) && problem.is_open(theta));
        require!(
            inside && theta.abs() <= 1e100,
            "--at {} lies outside {range}, or at an end where the risk is undefined",
            exact(theta)
        );
        let resolved = theta.abs() < 1e11 * problem.model.resolution(theta) || theta == 0.0;
        require!(
            resolved,
            "--at {} is more than 1e11 standard errors from 0, past what an f64 resolves; shift the units",
            exact(theta)
        );
    }
    let (mut curves, mut converged) = (Vec::new(), true);
    for spec in &specs {
        let (estimator, solved) = options.estimator(spec, &problem)?;
        curves.push(estimator.risk());
        converged &= solved;
    }
    // A capped rule goes on changing far out, but is of interest where its prior is.
    let shown = |(spec, curve): (&RuleSpec, &RiskCurve)| match spec {
        RuleSpec::Capped(prior, _) => {
            Ok(options.estimator(&RuleSpec::Bayes(prior.clone()), &problem)?.0.risk().core(10))
        }
        _ => Ok(curve.core(5)),
    };
    let views: Vec<Interval> = specs.iter().zip(&curves).map(shown).collect::<Result<_>>()?;
    let view = views.into_iter().reduce(|a, b| Interval::new(a.low.min(b.low), a.high.max(b.high))).unwrap_or(range);
    let at = if options.at.is_empty() { round_points(view) } else { options.at.clone() };
    let (best, dominates) = contest(&curves, range)?;
    let assess = |(((name, curve), best_on), dominates): (((String, RiskCurve), _), _)| {
        let named = |error: crate::Error| crate::Error::new(format!("rule `{name}`: {error}"));
        let (worst, at) = (curve.worst().map_err(named)?, curve.points(&at).map_err(named)?);
        let bayes_risk = belief.as_ref().map(|belief| curve.bayes_risk(belief)).transpose().map_err(named)?;
        Ok(Assessment { name, curve, worst, bayes_risk, at, best_on, dominates })
    };
    let rules = options.rules.into_iter().zip(curves).zip(best).zip(dominates).map(assess).collect::<Result<_>>()?;
    Ok(Comparison { problem, prior, view, rules, converged })
}

/// About ten round values of θ across the view.
fn round_points(view: Interval) -> Vec<f64> {
    let unit = 10f64.powf((view.width() / 10.0).log10().floor());
    let step = [1.0, 2.0, 5.0, 10.0].into_iter().map(|m| m * unit).find(|step| view.width() / step <= 11.0);
    let Some(step) = step else { return vec![view.low] };
    let first = (view.low / step - 1e-9).ceil();
    let round = |i: u32| crate::words::digits((first + f64::from(i)) * step + 0.0, 14).parse().unwrap_or(f64::NAN);
    (0..12).map(round).filter(|theta| view.contains(*theta)).collect()
}

/// Where each rule is the best, and which rules it dominates.
#[allow(clippy::type_complexity)]
fn contest(curves: &[RiskCurve], range: Interval) -> Result<(Vec<Vec<Interval>>, Vec<Vec<usize>>)> {
    let mut best = vec![Vec::new(); curves.len()];
    if curves.len() < 2 {
        return Ok((best, vec![Vec::new()]));
    }
    let mut grid = Vec::new();
    for curve in curves {
        let core = curve.core(24);
        let mut breaks = curve.breaks(core)?;
        if breaks.len() > 2000 {
            // Of very many corners, those that are close together show nothing new.
            breaks.dedup_by(|next, kept| *next - *kept < 0.02 * curve.rule().problem().model.resolution(*kept));
        }
        let per_panel = (400 / breaks.len()).clamp(3, 100);
        grid.extend(breaks.windows(2).flat_map(|ends| spaced(ends[0], ends[1], per_panel)).chain([core.low]));
        for (start, end) in
            [(core.low, range.low), (core.high, range.high)].into_iter().filter(|(start, end)| start != end)
        {
            grid.extend(curve.ladder(start, end).into_iter().take(16));
        }
    }
    let grid = sorted(grid);
    let risks: Vec<Vec<f64>> = curves.iter().map(|curve| curve.risks(&grid)).collect::<Result<_>>()?;
    let beats = |a: usize, b: usize, i: usize| risks[a][i] < risks[b][i] * (1.0 - TIE);
    let somewhere = |a: usize, b: usize| (0..grid.len()).any(|i| beats(a, b, i));
    let rules = 0..curves.len();
    let dominates =
        rules.clone().map(|a| rules.clone().filter(|&b| somewhere(a, b) && !somewhere(b, a)).collect()).collect();
    // A lead passes only to a rule that is clearly better, and it passes where the two curves cross.
    let winner = |i: usize| rules.clone().min_by(|&a, &b| risks[a][i].total_cmp(&risks[b][i])).unwrap_or(0);
    let decided = (0..grid.len()).find(|&i| rules.clone().all(|b| b == winner(i) || beats(winner(i), b, i)));
    let (mut leader, mut from, mut ahead) = (winner(decided.unwrap_or(0)), range.low, 0);
    for i in 1..grid.len() {
        let next = winner(i);
        if beats(next, leader, i) {
            let lead = |theta: f64| -> Result<f64> {
                Ok(curves[leader].risks(&[theta])?[0] - curves[next].risks(&[theta])?[0])
            };
            let ends = [ahead, i].map(|i| (grid[i], risks[leader][i] - risks[next][i]));
            let crossing =
                root_between(|theta| lead(theta).unwrap_or(0.0), ends[0], ends[1], 1e-10 * (grid[i] - grid[ahead]));
            best[leader].push(Interval::new(from, crossing));
            (leader, from) = (next, crossing);
        }
        ahead = if leader == next { i } else { ahead };
    }
    best[leader].push(Interval::new(from, range.high));
    Ok((best, dominates))
}

impl Worst {
    /// The worst case and where it falls, in words.
    pub fn describe(&self) -> String {
        let place = if self.theta.is_infinite() { self.theta.to_string() } else { short(self.theta) };
        let how = if self.by_search { " (found by search)" } else { "" };
        match (self.risk.is_finite(), self.attained) {
            _ if self.constant => format!("{} at every theta{how}", short(self.risk)),
            (true, true) => format!("{} at theta = {place}{how}", short(self.risk)),
            (true, false) => format!("{}, approached as theta -> {place}{how}", short(self.risk)),
            (false, true) => format!("inf at theta = {place}"),
            (false, false) => format!("inf: the risk is unbounded as theta -> {place}"),
        }
    }
}

impl Comparison {
    /// The minimax risk as closely as a picture shows it, if it is finite and can be found.
    pub fn minimax_risk(&self) -> Option<f64> {
        let bracket = crate::minimax::solve(&self.problem, 1e-3, None).ok()?.bracket();
        (bracket.upper.is_finite() && bracket.gap() < 5e-3).then_some(bracket.upper)
    }

    /// The findings, as sentences.
    pub fn summary(&self) -> Vec<String> {
        let mut lines = vec![format!("Risk of estimating {}.", self.problem)];
        let stretch = |range: &Interval| match (range.low.is_finite(), range.high.is_finite()) {
            _ if *range == self.problem.range() => "on the whole range".into(),
            (false, _) => format!("below {}", short(range.high)),
            (_, false) => format!("above {}", short(range.low)),
            _ => format!("on {}..{}", short(range.low), short(range.high)),
        };
        for rule in &self.rules {
            let mut line = format!("{}: worst case {}", rule.name, rule.worst.describe());
            if let (Some(risk), Some(prior)) = (rule.bayes_risk, &self.prior) {
                line += &format!("; Bayes risk {} under {}", short(risk), prior.brief());
            }
            if self.rules.len() > 1 {
                let stretches: Vec<String> = rule.best_on.iter().take(6).map(stretch).collect();
                let more = if rule.best_on.len() > 6 { " and elsewhere" } else { "" };
                line += &if stretches.is_empty() {
                    "; nowhere the best".into()
                } else {
                    format!("; the best {}{more}", stretches.join(" and "))
                };
            }
            lines.push(line + ".");
        }
        let pairs =
            self.rules.iter().flat_map(|rule| rule.dominates.iter().map(move |&other| (rule, &self.rules[other])));
        let count = lines.len();
        lines.extend(
            pairs.map(|(a, b)| format!("{} dominates {}: it is never worse, and somewhere better.", a.name, b.name)),
        );
        lines.extend((self.rules.len() > 1 && lines.len() == count).then(|| "No rule dominates another.".into()));
        lines.extend((!self.converged).then(|| {
            "A rule that was solved for missed its tolerance; the risks shown are those of the rule found.".into()
        }));
        lines
    }

    /// What `--json` prints.
    pub fn to_json(&self) -> Value {
        let rule = |rule: &Assessment| {
            let point = |p: &RiskPoint| json!({"theta": p.theta, "risk": number(p.risk), "bias": number(p.bias), "variance": number(p.variance)});
            json!({
                "name": rule.name,
                "max_risk": number(rule.worst.risk),
                "worst_theta": number(rule.worst.theta),
                "attained": rule.worst.attained,
                "found_by_search": rule.worst.by_search,
                "bayes_risk": rule.bayes_risk.map(number),
                "best_on": rule.best_on.iter().map(|range| crate::prior::range_json(*range)).collect::<Value>(),
                "dominates": rule.dominates.iter().map(|&other| &self.rules[other].name).collect::<Vec<_>>(),
                "at": rule.at.iter().map(point).collect::<Value>(),
            })
        };
        let mut object = json!({});
        self.problem.describe(&mut object);
        object["prior"] = self.prior.as_ref().map(Prior::to_json).into();
        object["rules"] = self.rules.iter().map(rule).collect();
        object["converged"] = self.converged.into();
        object["summary"] = self.summary().into();
        object
    }
}
