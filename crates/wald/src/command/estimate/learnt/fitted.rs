//! A settled prior for one parameter, in words and as JSON.

use super::checks::checks;
use super::units::PriorUnits;
use super::{PriorPlan, report};
use crate::command::estimate::call::{Call, Input};
use crate::command::estimate::cap::Caps;
use crate::command::estimate::method::{Fitted, Units};
use crate::command::estimate::{Check, Tally};
use crate::json::{FORMAT, NEWEST_FORMAT};
use crate::learn::{Atoms, Findings, Learnt, Method, Regression, Status, Trend, laws_of};
use crate::spec::PriorSpec;
use crate::words::{digits, short};
use crate::{Belief, Law, Prior, Result, ToJson};
use serde_json::{Value, json};
use std::sync::Arc;

pub(in crate::command::estimate) struct PriorFit {
    pub plan: Arc<PriorPlan>,
    pub prior: Prior,
    pub belief: Belief,
    /// The other half of a hedge, if there is one.
    pub trend: Option<Trend>,
    pub status: Status,
    /// The gap of `learn(npmle)`.
    pub gap: Option<f64>,
    /// What the rows showed, if the prior was learnt from them.
    pub findings: Option<Findings>,
    /// How covariates move the prior, if they do.
    pub regression: Option<Arc<Regression>>,
    /// The problems solved for earlier rows, under a cap.
    pub caps: Caps,
}

impl PriorFit {
    /// A prior that was given.
    pub fn new(plan: &Arc<PriorPlan>, prior: Prior) -> Result<Self> {
        Ok(Self {
            plan: plan.clone(),
            belief: Belief::new(&prior, &plan.cost.family, plan.cost.range)?,
            prior,
            trend: None,
            status: Status::Converged,
            gap: None,
            findings: None,
            regression: plan.covariates.saved.clone(),
            caps: Caps::default(),
        })
    }

    /// A prior that was learnt.
    pub fn learnt(plan: &Arc<PriorPlan>, Learnt { prior, trend, status, gap, findings }: Learnt) -> Result<Self> {
        Ok(Self { trend, status, gap, findings: Some(findings), ..Self::new(plan, prior)? })
    }

    /// Whether a learnt prior is one point, which leaves no basis for an interval.
    pub fn collapsed(&self) -> bool {
        self.status == Status::Collapsed
    }

    /// Whether a reader of the first format would misread the prior. It would leave out a trend, and move an atom.
    fn needs_newest_format(&self) -> bool {
        let laws = self.regression.as_ref().and_then(|_| laws_of(&self.prior).ok()).unwrap_or_default();
        self.trend.is_some() || laws.len() > 1 && laws.iter().any(|(_, law)| matches!(law, Law::Point(_)))
    }

    /// The shares of the units that the prior puts on a threshold, where they are worth saying.
    fn on_thresholds(&self) -> impl Iterator<Item = String> {
        const NOTABLE: f64 = 0.01;
        let named = if let Atoms::Null(_) = self.plan.atoms { &[] } else { self.plan.atoms.values() };
        let notable = |(share, theta): &(f64, f64)| named.contains(theta) && (NOTABLE..1.0).contains(share);
        self.point_masses().into_iter().filter(notable).map(|(share, theta)| {
            let (share, theta) = (digits(100.0 * share, 2), short(theta));
            format!("It allows that {share}% of the units have theta exactly {theta}, and so are not beyond it.")
        })
    }

    /// Whether the prior was learnt with room for units on the thresholds, or is the caller's own word on that.
    fn allows_ties(&self) -> bool {
        let named = self.plan.atoms.values();
        match &self.plan.prior {
            PriorSpec::Given(_) => true,
            PriorSpec::Learn(method) => *method == Method::Default && !named.is_empty(),
            // Where thresholds use columns, their place is not known without the rows.
            PriorSpec::Saved(..) => self.point_masses().iter().any(|mass| named.is_empty() || named.contains(&mass.1)),
        }
    }

    /// The weight and the place of each of the prior's point masses.
    fn point_masses(&self) -> Vec<(f64, f64)> {
        if let Prior::Discrete { support, weights } = &self.prior {
            return weights.iter().copied().zip(support.iter().copied()).collect();
        }
        let point = |(share, law)| if let Law::Point(theta) = law { Some((share, theta)) } else { None };
        laws_of(&self.prior).unwrap_or_default().into_iter().filter_map(point).collect()
    }

    /// What was learnt: the answer, and then the prior.
    fn learnt_summary(&self, findings: &Findings, method: Method) -> Vec<String> {
        let about = if self.regression.is_some() { " at the covariates' means" } else { "" };
        let mut lines = report::sentences(findings, about);
        if let Some(regression) = &self.regression {
            let after_population = lines.len().min(usize::from(findings.population.is_some()));
            lines.splice(after_population..after_population, report::coefficients(regression, method));
        }
        lines.push(format!("Prior{about}, learnt from {} units: {}.", short(findings.units), self.prior.brief()));
        lines.extend(self.on_thresholds());
        lines.extend(report::unused(findings));
        if method == Method::Default && self.belief.family().conjugate_form().is_none() {
            lines
                .push("This model has no conjugate prior, so that is learn(npmle), widened by the doubt in it.".into());
        }
        if self.status == Status::Unconverged {
            lines.push("The search stopped short of the maximum likelihood, so this prior is approximate.".into());
        }
        lines.extend(self.gap.map(|gap| {
            let gap = format!("No prior has a mean log-likelihood higher by more than the gap, {}.", digits(gap, 2));
            if self.collapsed() {
                gap
            } else {
                format!("{gap} The intervals take this one as known, and may be too narrow.")
            }
        }));
        lines
    }
}

const COLLAPSED: &str = "The rows vary no more than noise explains, so the fit collapses to a point. That gives no \
    basis for an interval, and the intervals are empty; the default, --prior learn, allows for the doubt and gives them.";

impl Fitted for PriorFit {
    fn units<'a>(&'a self, input: &'a Input) -> Result<Box<dyn Units + 'a>> {
        Ok(match &self.regression {
            Some(regression) => Box::new(self.moved_units(regression, input)?),
            None => Box::new(PriorUnits::new(self, input)?),
        })
    }

    /// The prior conditioned on the range, with any covariates or trend that move it.
    fn prior_json(&self) -> Option<Value> {
        let (prior, range) = (&self.prior, self.belief.range());
        let whole = range == self.belief.family().parameters();
        let mut json = if whole { prior.to_json() } else { Prior::Truncated(Box::new(prior.clone()), range).to_json() };
        if self.collapsed() {
            json["collapsed"] = true.into();
        }
        if let Some(regression) = &self.regression {
            json["covariates"] = json!(regression);
        }
        if let Some(trend) = &self.trend {
            json["trend"] = trend.to_json();
        }
        Some(json)
    }

    fn saved(&self, _call: &Call) -> Result<Value> {
        let prior = self.prior_json().unwrap_or_default();
        require!(
            crate::Scope::default().prior_from_json(&prior).is_ok(),
            "a prior that rests on a function of the caller's cannot be saved; type it as an expression"
        );
        let format = if self.needs_newest_format() { NEWEST_FORMAT } else { FORMAT };
        let mut saved = json!({"format": format, "model": self.belief.family().name(), "prior": prior});
        if let Some(ratio) = self.plan.cap {
            saved["cap"] = ratio.into();
        }
        Ok(saved)
    }

    fn summary(&self, call: &Call, _tally: &Tally) -> Vec<String> {
        let mut lines = match (&self.findings, self.plan.method()) {
            (Some(findings), Ok(method)) => self.learnt_summary(findings, method),
            _ => vec![call.prior_sentence(&self.prior)],
        };
        if self.plan.cap.is_some() && self.findings.is_some() {
            lines.insert(0, "First, the prior and what it does without the cap.".into());
        }
        if self.trend.is_some() {
            lines.push("Each posterior is half that prior's, and half that of one that moves with precision.".into());
        }
        lines.extend(call.without_ties().filter(|_| !self.allows_ties()));
        lines.extend(self.collapsed().then(|| COLLAPSED.into()));
        lines
    }

    fn legend(&self, call: &Call, tally: &Tally) -> Option<Vec<String>> {
        self.plan.cap.map(|ratio| self.cap_summary(call, ratio, tally)).or_else(|| self.collapsed().then(Vec::new))
    }

    fn fields(&self, tally: &Tally, head: &mut Value) {
        head["gap"] = self.gap.into();
        if let Some(findings) = &self.findings {
            report::fields(findings, head);
        }
        if self.plan.cap.is_some() {
            head["cap"] = tally.trade.to_json();
        }
    }

    fn checks(&self) -> Vec<Check> {
        let learnt = self.findings.as_ref().zip(self.plan.method().ok());
        learnt.map_or(Vec::new(), |(findings, method)| checks(findings, method, self.trend.is_some()))
    }

    fn converged(&self) -> bool {
        self.status != Status::Unconverged
    }

    fn prior(&self) -> Option<(&Prior, &Belief)> {
        Some((&self.prior, &self.belief))
    }
}
