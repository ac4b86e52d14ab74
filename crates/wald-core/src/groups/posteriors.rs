//! The units' posteriors under a two-level prior.

use super::marginal::{LEAST_TAIL, Marginal, mixture};
use super::prior::Mean;
use super::rows::Row;
use super::rule::{PackedRule, Rule};
use super::{GroupPrior, GroupedRows, Partition};
use crate::incomplete::HiddenCounts;
use crate::learn::ConjugateForm;
use crate::numeric::threads::Share;
use crate::posterior::{Answer, Dependence, Nodes, Posteriors, Question, Sample};
use crate::{Distribution, Interval, Law, Loss, Monitor, Result};
use std::sync::OnceLock;

/// The units of a larger group than this are shared among threads.
const LARGE: usize = 64;

/// The posteriors of units in groups.
pub struct GroupPosteriors<'a> {
    prior: &'a GroupPrior,
    sample: Sample,
    df: Option<Vec<f64>>,
    hidden: Option<HiddenCounts>,
    /// What each unit's covariates add to its group's level, if there are any.
    shifts: Option<Vec<f64>>,
    partition: Partition,
    rules: Vec<OnceLock<PackedRule>>,
}

impl<'a> GroupPosteriors<'a> {
    /// A unit is missing if it has no value, no group, or a shift that is NaN.
    pub fn new(
        prior: &'a GroupPrior,
        rows: GroupedRows,
        partition: &Partition,
        shifts: Option<Vec<f64>>,
    ) -> Result<Self> {
        rows.check()?;
        let shifted = |unit: usize| shifts.as_ref().is_none_or(|shifts| !shifts[unit].is_nan());
        let partition = partition.filtered(|unit| !rows.sample.x[unit].is_nan() && shifted(unit));
        let rules = (0..partition.groups()).map(|_| OnceLock::new()).collect();
        let (sample, df, hidden) = (rows.sample.clone(), rows.df.map(<[f64]>::to_vec), rows.hidden.cloned());
        Ok(Self { prior, sample, df, hidden, shifts, partition, rules })
    }

    /// For each unit, the posterior mean of the θ about which its group's units lie, at the group's mean covariates.
    pub fn levels(&self, monitor: &Monitor) -> Result<Vec<f64>> {
        let form = self.prior.form;
        let fill = |group: usize, out: &mut [f64]| {
            let members = self.partition.members(group);
            let shift = members.iter().map(|unit| self.shift(*unit as usize)).sum::<f64>() / members.len() as f64;
            let (rule, shift) = (self.rule(group), Mean::at(form, shift));
            let theta = |Mean(centre): Mean| if form.is_probability() { centre / (1.0 + centre) } else { centre };
            out.fill(rule.nodes.iter().zip(&rule.weights).map(|(node, p)| p * theta(node.0.moved(form, shift))).sum());
            monitor.check()
        };
        Ok(self.partition.columns(1, fill)?.remove(0))
    }

    fn rows(&self) -> GroupedRows<'_> {
        GroupedRows {
            form: self.prior.form,
            sample: &self.sample,
            df: self.df.as_deref(),
            hidden: self.hidden.as_ref(),
        }
    }

    fn shift(&self, unit: usize) -> f64 {
        self.shifts.as_ref().map_or(0.0, |shifts| shifts[unit])
    }

    fn row(&self, unit: usize) -> Row {
        self.rows().row(unit, self.shift(unit))
    }

    fn space(&self) -> Interval {
        match self.prior.form {
            ConjugateForm::Normal => Interval::LINE,
            form if form.is_probability() => Interval::UNIT,
            _ => Interval::POSITIVE,
        }
    }

    /// A group of one finds its rule again each time, which costs less than a million of them would fill.
    fn rule(&self, group: usize) -> Rule {
        let find = || {
            let members = self.partition.members(group).iter().map(|unit| *unit as usize);
            let rows = members.filter(|unit| self.rows().informs(*unit)).map(|unit| self.row(unit));
            PackedRule::new(self.prior, &rows.collect::<Vec<_>>())
        };
        match self.partition.members(group).len() {
            1 => find().unpacked(self.prior),
            _ => self.rules[group].get_or_init(find).unpacked(self.prior),
        }
    }

    fn marginal(&self, rule: &Rule, unit: usize) -> Result<Marginal> {
        require!(
            !rule.nodes.is_empty(),
            Limit: "this row's group lies too far from the prior for 16 digits to resolve; check the units of each"
        );
        let (row, mut marginal) = (self.row(unit), Marginal::default());
        marginal.weights.reserve(rule.nodes.len());
        marginal.laws.reserve(rule.nodes.len());
        for (nodes, smoothing) in &rule.strata {
            let first = marginal.laws.len();
            if row.is_conjugate() {
                marginal.weights.extend(&rule.weights[nodes.clone()]);
                marginal
                    .laws
                    .extend(rule.nodes[nodes.clone()].iter().map(|&(centre, variance)| row.law(centre, variance)));
            }
            for node in nodes.clone().filter(|_| !row.is_conjugate()) {
                for (share, law) in row.posterior(rule.nodes[node].0, rule.nodes[node].1) {
                    marginal.weights.push(rule.weights[node] * share);
                    marginal.laws.push(law);
                }
            }
            marginal.strata.push(first..marginal.laws.len());
            if *smoothing > 0.0 {
                marginal.smooth(first..marginal.laws.len(), *smoothing);
            }
        }
        if let Law::Point(_) = marginal.laws[0] {
            marginal.weights = vec![1.0];
            marginal.laws.truncate(1);
        }
        Ok(marginal)
    }

    /// The mean, the sd and central quantiles are read from the laws, and the rest are left to the general path.
    fn describe(&self, marginal: &Marginal, question: &Question, out: &mut [f64]) -> Result<()> {
        let plain = question.cost.target.is_identity();
        let squared = plain && matches!(question.cost.loss, Loss::Squared);
        let (mean, sd) = marginal.moments();
        let table = std::cell::LazyCell::new(|| marginal.tabulated());
        for (out, answer) in out.iter_mut().zip(question.answers) {
            *out = match answer {
                Answer::Estimate if squared => mean,
                Answer::ExpectedLoss if squared => sd * sd,
                Answer::Sd if plain => sd,
                Answer::Quantile(at) if plain && at.below.min(at.above) >= LEAST_TAIL => {
                    table.as_ref().map_or(f64::NAN, |table| table.quantile(*at))
                }
                _ => f64::NAN,
            };
        }
        let open = |i: &usize| !out[*i].is_finite() && question.answers[*i] != Answer::LogEvidence;
        let open: Vec<usize> = (0..out.len()).filter(open).collect();
        if !open.is_empty() {
            let answers: Vec<Answer> = open.iter().map(|i| question.answers[*i]).collect();
            let mut values = vec![0.0; open.len()];
            let rest = Question { answers: &answers, ..*question };
            rest.describe(&marginal.distribution(self.space()), f64::NAN, &mut values)?;
            open.into_iter().zip(values).for_each(|(i, value)| out[i] = value);
        }
        question.monitor.check()
    }
}

impl Posteriors for GroupPosteriors<'_> {
    fn units(&self) -> usize {
        self.sample.len()
    }

    fn of(&self, unit: usize) -> Result<Option<Distribution>> {
        let of_group = |group: usize| Ok(self.marginal(&self.rule(group), unit)?.distribution(self.space()));
        self.partition.group_of(unit).map(of_group).transpose()
    }

    fn answer(&self, question: &Question) -> Result<Vec<Vec<f64>>> {
        let width = question.answers.len();
        self.partition.columns(width, |group, out| {
            let (rule, members) = (self.rule(group), self.partition.members(group));
            let one = |(out, &unit): (&mut [f64], &u32)| {
                let marginal = self.marginal(&rule, unit as usize);
                marginal
                    .and_then(|marginal| self.describe(&marginal, question, out))
                    .map_err(|e| e.at_row(unit as usize))
            };
            match members.len() > LARGE {
                true => out.chunks_mut(width).zip(members).shared_map(1, one).find(Result::is_err).unwrap_or(Ok(())),
                false => out.chunks_mut(width).zip(members).try_for_each(one),
            }
        })
    }

    fn dependence(&self) -> Option<&dyn Dependence> {
        Some(self)
    }
}

impl Dependence for GroupPosteriors<'_> {
    fn groups(&self) -> usize {
        self.partition.groups()
    }

    fn members(&self, group: usize) -> &[u32] {
        self.partition.members(group)
    }

    fn group_of(&self, unit: usize) -> Option<usize> {
        self.partition.group_of(unit)
    }

    fn nodes(&self, group: usize) -> Box<dyn Nodes + '_> {
        Box::new(GroupNodes { posteriors: self, rule: self.rule(group) })
    }
}

struct GroupNodes<'a> {
    posteriors: &'a GroupPosteriors<'a>,
    rule: Rule,
}

impl Nodes for GroupNodes<'_> {
    fn weights(&self) -> &[f64] {
        &self.rule.weights
    }

    fn given(&self, node: usize, unit: usize) -> Distribution {
        let (centre, variance) = self.rule.nodes[node];
        mixture(self.posteriors.row(unit).posterior(centre, variance).into_iter(), self.posteriors.space())
    }

    fn laws(&self, unit: usize) -> Option<Vec<Law>> {
        let row = self.posteriors.row(unit);
        let law = |&(centre, variance): &(Mean, f64)| row.law(centre, variance);
        row.is_conjugate().then(|| self.rule.nodes.iter().map(law).collect())
    }
}
