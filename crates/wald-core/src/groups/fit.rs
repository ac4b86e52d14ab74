//! Learning the two-level prior: the mode of its parameters' posterior, and then the doubt about it.

use super::doubt::{self, Mode};
use super::likelihood::{BETWEEN, Groups, SHARE, SPREADS, WITHIN};
use super::{GroupPrior, GroupedRows, Partition, Spreads};
use crate::learn::ascent::{Local, Summit, ascend};
use crate::learn::{ConjugateForm, Covariate, Method, Predictors, Regression, Units};
use crate::numeric::threads::Share;
use crate::{Monitor, Result};

/// A long table is first fitted on about this many rows, with at most so many from one group.
const TRIAL_ROWS: usize = 30_000;
const TRIAL_MEMBERS: usize = 200;
/// The search ends within this of the highest log-density, which is a small share of a standard error away.
const TOLERANCE: f64 = 0.01;
/// The prior sds, on a log or logit scale, of the centre about the pooled rate and of a standardised coefficient. They
/// keep each finite where every count is 0.
const CENTRE_SD: f64 = 2.0;
const COEFFICIENT_SD: f64 = 2.5;
/// The prior sd of the log-ratio of the two variances within groups: their sds are commonly 3.5 times apart.
const RATIO_SD: f64 = 2.5;
/// On a log or logit scale, an sd well above this is implausible. It would explain a table of zeros by units that are
/// nearly all at 0, about a level that is far from it.
const WIDEST_SD: f64 = 2.5;
/// The log of a variance stays within this of its prior's scale.
const LOG_VARIANCES: std::ops::RangeInclusive<f64> = -60.0..=12.0;
/// The most rounds of learning the variance of each factor's levels.
const MOST_ROUNDS: usize = 8;

/// A learnt two-level prior.
#[derive(Debug, Clone)]
pub struct GroupFit {
    /// The prior of a unit with each numeric covariate at its mean, and no factor's effect.
    pub prior: GroupPrior,
    /// How the covariates move it.
    pub regression: Option<Regression>,
    /// The spreads, with their doubt.
    pub spreads: Spreads,
    /// The groups that informed it.
    pub groups: usize,
    /// The units that informed it.
    pub units: usize,
    /// Whether the search reached the mode.
    pub converged: bool,
}

/// The prior of the spreads. An sd is half-Cauchy, so flat until it is implausibly wide. That holds of the sd between
/// groups and of the geometric mean of the two within them, and the strata's weight is beta(2, 2).
#[derive(Clone, Copy)]
pub(super) struct Hyperprior {
    /// The log of the half-Cauchy's squared scale.
    log_scale: f64,
    /// The scale of a half-normal factor on every sd.
    widest: f64,
}

impl Hyperprior {
    /// The log-density of a log-variance, and its two derivatives.
    fn half_cauchy(self, log_variance: f64) -> [f64; 3] {
        let excess = log_variance - self.log_scale;
        let share = 1.0 / (1.0 + (-excess).exp());
        [0.5 * excess - excess.exp().ln_1p(), 0.5 - share, -share * (1.0 - share)]
    }

    /// The log-density of the spreads, in the order of the unknowns.
    pub fn at(self, spreads: &[f64]) -> Local {
        let mut local = Local::zero(SPREADS);
        local.add(BETWEEN, self.half_cauchy(spreads[BETWEEN]));
        for i in [BETWEEN, WITHIN[0], WITHIN[1]] {
            local.add(i, [-0.5 * spreads[i].exp() / self.widest.powi(2); 3]);
        }
        let [first, second] = WITHIN.map(|i| spreads[i]);
        let [value, slope, bend] = self.half_cauchy(0.5 * (first + second));
        let (ratio, precision) = (second - first, RATIO_SD.powi(-2));
        local.add(WITHIN[0], [value, 0.5 * slope + precision * ratio, 0.25 * bend - precision]);
        let of_ratio = -0.5 * precision * ratio * ratio;
        local.add(WITHIN[1], [of_ratio, 0.5 * slope - precision * ratio, 0.25 * bend - precision]);
        *local.second_mut(WITHIN[1], WITHIN[0]) += 0.25 * bend + precision;
        let share = 1.0 / (1.0 + (-spreads[SHARE]).exp());
        let product = share * (1.0 - share);
        local.add(SHARE, [2.0 * product.ln(), 2.0 - 4.0 * share, -4.0 * product]);
        local
    }

    /// Where a log-variance may lie.
    pub fn allows(self, log_variance: f64) -> bool {
        LOG_VARIANCES.contains(&(log_variance - self.log_scale))
    }
}

/// The posterior of the unknowns.
struct Objective<'a> {
    hyperprior: Hyperprior,
    /// Each coefficient's normal prior.
    means: Vec<f64>,
    precisions: Vec<f64>,
    monitor: &'a Monitor,
}

impl Objective<'_> {
    fn at(&self, groups: &Groups, at: &[f64]) -> Local {
        let (first, spreads) = (groups.coefficients, &at[groups.coefficients..]);
        if self.monitor.is_stopped() || !spreads[..SHARE].iter().all(|log| self.hyperprior.allows(*log)) {
            return Local { value: f64::NEG_INFINITY, ..Local::zero(at.len()) };
        }
        let mut local = groups.likelihood(at);
        for (i, (mean, precision)) in self.means.iter().zip(&self.precisions).enumerate() {
            let gap = at[i] - mean;
            local.add(i, [-0.5 * precision * gap * gap, -precision * gap, -precision]);
        }
        let prior = self.hyperprior.at(spreads);
        local.value += prior.value;
        for i in 0..SPREADS {
            local.gradient[first + i] += prior.gradient[i];
            (0..=i).for_each(|j| *local.second_mut(first + i, first + j) += prior.second(i, j));
        }
        local
    }

    /// If a first Newton step is short and gains less than `slack`, it is the only one.
    fn climb(&self, groups: &Groups, start: Vec<f64>, slack: f64) -> Result<Summit> {
        let mut reach = vec![(0.5 * self.hyperprior.log_scale).exp(); groups.coefficients];
        reach.extend([1.5; SPREADS]);
        // The quadrature's error grows with the number of groups.
        let tolerance = TOLERANCE + 1e-5 * groups.lists.len() as f64;
        let first = self.at(groups, &start);
        let objective = |at: &[f64]| if at == start { first.clone() } else { self.at(groups, at) };
        let mut summit = ascend(objective, start.clone(), &reach, tolerance + slack);
        if summit.at == start {
            summit = ascend(objective, summit.at, &reach, tolerance);
        }
        self.monitor.check().map(|()| summit)
    }

    /// MacKay's update of the precision of each factor's levels. It says whether they have settled.
    fn settle(&mut self, factors: &[std::ops::Range<usize>], at: &[f64], covariance: &[Vec<f64>]) -> bool {
        let mut settled = true;
        for levels in factors {
            let (precision, weak) = (self.precisions[levels.start], 1.0 / levels.len() as f64);
            let determined: f64 = levels.clone().map(|i| 1.0 - precision * covariance[i][i]).sum();
            let squares: f64 = levels.clone().map(|i| at[i] * at[i]).sum();
            let next = (determined.max(0.0) + weak) / (squares + weak * self.hyperprior.log_scale.exp());
            settled &= (next / precision).ln().abs() < 0.3;
            self.precisions[levels.clone()].fill(next);
        }
        settled
    }
}

/// Learns a two-level prior from the units of a partition. Each unit in it must have every covariate.
pub fn learn_groups(
    rows: GroupedRows,
    partition: &Partition,
    terms: &[(&str, Covariate)],
    monitor: &Monitor,
) -> Result<GroupFit> {
    rows.check()?;
    let partition = partition.filtered(|unit| rows.informs(unit));
    let lists: Vec<&[u32]> = partition.lists().collect();
    let units: usize = lists.iter().map(|members| members.len()).sum();
    require!(
        units > lists.len(),
        "no group has two usable rows, so the spread within groups cannot be told from that between them; check the \
         column that names the groups"
    );
    let kept: Vec<usize> = match terms {
        [] => Vec::new(),
        _ => (0..rows.sample.len()).filter(|unit| partition.group_of(*unit).is_some()).collect(),
    };
    let mut places = vec![0; kept.last().map_or(0, |last| last + 1)];
    kept.iter().enumerate().for_each(|(place, unit)| places[*unit] = place as u32);
    let predictors = (!terms.is_empty()).then(|| {
        let pick = |column: &[f64]| kept.iter().map(|unit| column[*unit]).collect();
        let units = Units::new(rows.form, pick(&rows.sample.x), pick(&rows.sample.size), None);
        Predictors::new(Method::Default, terms, &units, Some(&kept))
    });
    let predictors = predictors.transpose()?;
    let design = predictors.as_ref().map(Predictors::design);
    let groups = Groups {
        rows,
        lists: &lists,
        design: design.as_ref().map(|design| (design, &places[..])),
        coefficients: predictors.as_ref().map_or(1, Predictors::unknowns),
        intercept: predictors.as_ref().map_or(0, Predictors::intercept),
    };
    let factors = predictors.as_ref().map_or(Vec::new(), Predictors::factors);
    let (mode, converged) = find_mode(&groups, &factors, monitor)?;
    let (strata, spreads) = doubt::allow_for(&groups, &mode, monitor)?;
    let regression = predictors.as_ref().map(|predictors| predictors.regression(&mode.at, &mode.covariance));
    let prior = GroupPrior::new(rows.form, strata)?;
    Ok(GroupFit { prior, regression, spreads, groups: lists.len(), units, converged })
}

fn find_mode(groups: &Groups, factors: &[std::ops::Range<usize>], monitor: &Monitor) -> Result<(Mode, bool)> {
    let trial = trial_lists(groups.lists);
    let trial: Vec<&[u32]> = trial.iter().map(Vec::as_slice).collect();
    let few = Groups { lists: &trial, ..*groups };
    let (mut objective, mut at) = start(&few, monitor);
    let mut slack = 0.0;
    if trial != groups.lists {
        at = objective.climb(&few, at, 0.0)?.at;
        // From within the trial's own error, one short Newton step on all the rows is as good as the mode.
        let rows = |lists: &[&[u32]]| lists.iter().map(|members| members.len()).sum::<usize>() as f64;
        slack = 2.0 * at.len() as f64 * rows(groups.lists) / rows(&trial);
    }
    for round in 1.. {
        let summit = objective.climb(groups, at, std::mem::take(&mut slack))?;
        require!(
            summit.local.value.is_finite(),
            Limit: "the values lie too far apart for a two-level prior to be learnt; check their units"
        );
        let covariance = covariance(&summit.local);
        if objective.settle(factors, &summit.at, &covariance) || round == MOST_ROUNDS {
            let centre = (objective.means[groups.intercept], objective.precisions[groups.intercept]);
            let leverage = leverage(groups, &summit.at, &covariance);
            return Ok((
                Mode { at: summit.at, covariance, hyperprior: objective.hyperprior, centre, leverage },
                summit.converged,
            ));
        }
        at = summit.at;
    }
    unreachable!("the last round returns")
}

/// Evenly spread members of evenly spread groups. Groups of one are thinned apart from the rest, which may be rare.
fn trial_lists(lists: &[&[u32]]) -> Vec<Vec<u32>> {
    let thinned = |members: &&[u32]| members.iter().copied().step_by(members.len().div_ceil(TRIAL_MEMBERS)).collect();
    if lists.iter().map(|members| members.len()).sum::<usize>() <= TRIAL_ROWS {
        return lists.iter().map(|members| members.to_vec()).collect();
    }
    let (lone, others): (Vec<&[u32]>, Vec<&[u32]>) = lists.iter().partition(|members| members.len() == 1);
    let of_kind = |lists: Vec<&[u32]>| {
        let rows: usize = lists.iter().map(|members| members.len().min(TRIAL_MEMBERS)).sum();
        lists.iter().step_by(rows.div_ceil(TRIAL_ROWS).max(1)).map(thinned).collect::<Vec<Vec<u32>>>()
    };
    [of_kind(lone), of_kind(others)].concat()
}

/// The priors, and a start from the moments of the rows' positions, each weighted by its precision up to the median.
fn start<'a>(groups: &Groups, monitor: &'a Monitor) -> (Objective<'a>, Vec<f64>) {
    let positions =
        |members: &&[u32]| members.iter().map(|i| groups.rows.row(*i as usize, 0.0).position(0.0)).collect();
    let positions: Vec<Vec<(f64, f64)>> = groups.lists.iter().map(positions).collect();
    let mut noises: Vec<f64> = positions.iter().flatten().map(|position| position.1).collect();
    let middle = noises.len() / 2;
    let noise = *noises.select_nth_unstable_by(middle, f64::total_cmp).1;
    let weight = |variance: f64| if variance > noise { (noise / variance).max(1e-12) } else { 1.0 };
    let mean = |rows: &mut dyn Iterator<Item = (f64, f64)>| {
        let add = |(sum, total), (value, variance)| (sum + weight(variance) * value, total + weight(variance));
        let (sum, total) = rows.fold((0.0, 0.0), add);
        sum / total
    };
    let all = || positions.iter().flatten().copied();
    let centre = mean(&mut all());
    let total = mean(&mut all().map(|(position, variance)| ((position - centre).powi(2), variance)));
    let residuals = positions.iter().filter(|rows| rows.len() > 1).flat_map(|rows| {
        let (level, scale) = (mean(&mut rows.iter().copied()), rows.len() as f64 / (rows.len() - 1) as f64);
        rows.iter().map(move |(position, variance)| (scale * (position - level).powi(2), *variance))
    });
    let scatter = mean(&mut { residuals });

    let normal = groups.rows.form == ConjugateForm::Normal;
    let scale = if normal { (total + noise).max(1e-20 * centre * centre).max(1e-200) } else { 1.0 };
    let logged = |variance: f64| (variance / scale).clamp(1e-20, 10.0).ln() + scale.ln();
    let within = logged((scatter - noise).max(0.2 * scatter.max(noise)));
    let mut means = vec![0.0; groups.coefficients];
    means[groups.intercept] = centre;
    let mut precisions = vec![1.0 / scale; groups.intercept];
    precisions.push(if normal { 0.0 } else { CENTRE_SD.powi(-2) });
    precisions.resize(groups.coefficients, if normal { 0.0 } else { COEFFICIENT_SD.powi(-2) });
    let spreads = [logged((total - scatter).max(0.1 * total.max(noise))), within - 1.0, within + 1.0, -0.5];
    let at = [&means[..], &spreads].concat();
    (
        Objective {
            hyperprior: Hyperprior { log_scale: scale.ln(), widest: if normal { f64::INFINITY } else { WIDEST_SD } },
            means,
            precisions,
            monitor,
        },
        at,
    )
}

/// The lower triangle of minus the Hessian's inverse.
fn covariance(local: &Local) -> Vec<Vec<f64>> {
    let unknowns = local.gradient.len();
    // The Hessian is not exact, and a direction in which it is too flat is given a little of its diagonal.
    let damped = |damping: f64| local.factors(|i| damping * local.second(i, i).abs());
    let factors = [0.0, 0.01, 0.1, 1.0].into_iter().map(damped).find(|factors| factors.is_definite());
    let factors = factors.unwrap_or_else(|| damped(10.0));
    let row = |i: usize| factors.solve((0..unknowns).map(|j| f64::from(i == j)).collect())[..=i].to_vec();
    (0..unknowns).shared_map(16, row).collect()
}

/// How many groups' worth of freedom the coefficients take: the sum of the groups' leverages, which is 1 for an
/// intercept alone. Among many groups that is negligible.
fn leverage(groups: &Groups, at: &[f64], covariance: &[Vec<f64>]) -> f64 {
    if groups.design.is_none() || groups.lists.len() > doubt::MOST_GROUPS {
        return 1.0;
    }
    let strata = groups.strata(at);
    let stratum = if strata[0].weight > strata[1].weight { strata[0] } else { strata[1] };
    let of_group = |members: &&[u32]| {
        let group = groups.group(members, at);
        let lattice = groups.lattice(&group, stratum);
        let information = lattice.pull_and_information(stratum.between).1;
        let loading = group.sensitivity(&lattice, stratum).loading;
        let pairs = || group.unknowns.iter().copied().zip(&loading);
        let products = pairs().flat_map(|(i, a)| pairs().map(move |(j, b)| a * b * covariance[i.max(j)][i.min(j)]));
        let leverage = products.sum::<f64>() / information / (1.0 + information * stratum.between.powi(2));
        if leverage > 0.0 { leverage.min(1.0) } else { 0.0 }
    };
    groups.lists.iter().shared_map(1, of_group).sum::<f64>().max(1.0)
}
