//! The doubt in the spreads. Where groups are few, the prior is averaged over a grid of them.
//!
//! The result has a stratum for each variance within groups that keeps some weight, and its levels have the mean and
//! the variance that a new group's would. A group must not count twice, in the prior and in its own posterior, so each
//! of G groups counts (G − 1)/G times in the prior.

use super::Spreads;
use super::fit::Hyperprior;
use super::likelihood::{BETWEEN, Groups, SHARE, WITHIN};
use super::prior::Stratum;
use crate::learn::Estimated;
use crate::numeric::order::SortOn;
use crate::numeric::special::{normal_below_inverse, normalise_logs};
use crate::numeric::threads::Share;
use crate::numeric::vector::{self, ln};
use crate::{Monitor, Result};

/// Among more groups than this, or once the log of each variance is known to within this, the mode will do.
pub(super) const MOST_GROUPS: usize = 20_000;
const SETTLED: f64 = 0.1;
/// The grid reaches this many sds from the mode, or this far in the log of a variance, in steps of so many sds.
const REACH: f64 = 4.0;
const FARTHEST: f64 = 7.0;
const STEP: f64 = 1.3;
/// The narrowest strata are all alike, and are merged up to this weight. A wide one is dropped below this weight.
const MERGED: f64 = 0.1;
const NEGLIGIBLE: f64 = 1e-3;

/// The mode of the unknowns' posterior.
pub(super) struct Mode {
    pub at: Vec<f64>,
    /// The lower triangle.
    pub covariance: Vec<Vec<f64>>,
    pub hyperprior: Hyperprior,
    /// The mean and the precision of the centre's prior.
    pub centre: (f64, f64),
    /// How many groups' worth of freedom the coefficients take.
    pub leverage: f64,
}

/// The strata, and what the summary says of them.
pub(super) fn allow_for(groups: &Groups, mode: &Mode, monitor: &Monitor) -> Result<(Vec<Stratum>, Spreads)> {
    let strata = groups.strata(&mode.at);
    let covariance = |i: usize, j: usize| {
        let (i, j) = (groups.coefficients + i, groups.coefficients + j);
        mode.covariance[i.max(j)][i.min(j)]
    };
    let parts = strata.map(|stratum| stratum.weight * stratum.within.powi(2));
    let within = parts[0] + parts[1];
    let slopes = [(WITHIN[0], parts[0]), (WITHIN[1], parts[1]), (SHARE, parts[1] - strata[1].weight * within)];
    let products = slopes.iter().flat_map(|(i, a)| slopes.map(|(j, b)| a / within * b / within * covariance(*i, j)));
    let errors = [covariance(BETWEEN, BETWEEN).sqrt(), products.sum::<f64>().sqrt()];
    let sd = |variance: f64, error: f64| mapped(normal(variance.ln(), error), |log| (0.5 * log).exp());
    if groups.lists.len() <= MOST_GROUPS && !errors.iter().all(|error| *error < SETTLED) {
        let sds = std::array::from_fn(|i| Some(covariance(i, i).sqrt()).filter(|sd| *sd > 0.0).unwrap_or(FARTHEST));
        let grid = Grid::new(groups, mode, sds);
        if errors[1].is_nan() || errors[1] > 0.5 * SETTLED {
            return grid.average(monitor);
        }
        let logs = distinct(strata).iter().map(|stratum| 2.0 * stratum.within.ln()).collect();
        let (strata, spreads) = Grid { within: logs, ..grid }.average(monitor)?;
        return Ok((strata, Spreads { within: sd(within, errors[1]), ..spreads }));
    }
    let centre = normal(strata[0].centre, mode.covariance[groups.intercept][groups.intercept].sqrt());
    let spreads = Spreads { centre, between: sd(strata[0].between.powi(2), errors[0]), within: sd(within, errors[1]) };
    Ok((distinct(strata), spreads))
}

/// The two strata, the narrower first, or one for both if they hardly differ.
fn distinct(mut strata: [Stratum; 2]) -> Vec<Stratum> {
    /// Mixing two sds in this ratio adds 0.03 to the kurtosis.
    const ALIKE: f64 = 1.1;
    strata.sort_on(|item| item.within);
    if strata[1].within > ALIKE * strata[0].within {
        return strata.into();
    }
    let variance: f64 = strata.iter().map(|stratum| stratum.weight * stratum.within.powi(2)).sum();
    vec![Stratum { weight: 1.0, within: variance.sqrt(), ..strata[0] }]
}

fn normal(mean: f64, sd: f64) -> Estimated {
    let half = normal_below_inverse(0.975) * sd;
    Estimated { estimate: mean, lower: mean - half, upper: mean + half }
}

fn mapped(value: Estimated, f: impl Fn(f64) -> f64) -> Estimated {
    Estimated { estimate: f(value.estimate), lower: f(value.lower), upper: f(value.upper) }
}

/// A group's likelihood in one stratum, as a normal one in its level's deviation.
#[derive(Clone, Copy)]
struct Site {
    log_height: f64,
    position: f64,
    noise: f64,
}

/// The groups' likelihoods at one variance between them.
struct Slice {
    /// The best change in the centre.
    offset: f64,
    /// For each variance within: the centre's precision, and each group's likelihood over its largest.
    precisions: Vec<f64>,
    likelihoods: Vec<Vec<f64>>,
    log_scale: f64,
}

/// One point of the grid.
struct Point {
    between: usize,
    /// Each stratum's variance within, by its place, and its weight.
    strata: [(usize, f64); 2],
    offset: f64,
    centre_variance: f64,
    log_prior: f64,
    log_likelihood: f64,
}

/// The values of each unknown, which include the mode's.
struct Grid<'a> {
    groups: &'a Groups<'a>,
    mode: &'a Mode,
    between: Vec<f64>,
    within: Vec<f64>,
    shares: Vec<f64>,
}

impl<'a> Grid<'a> {
    fn new(groups: &'a Groups<'a>, mode: &'a Mode, sds: [f64; 4]) -> Self {
        let spreads = &mode.at[groups.coefficients..];
        let about = |centres: [f64; 2], sd: f64, longest: f64| {
            let (low, gap) = (centres[0].min(centres[1]), (centres[0] - centres[1]).abs());
            let step = (STEP * sd).clamp(0.02, longest);
            let step = if gap > 0.5 * step { gap / (gap / step).round() } else { step };
            let reach = (REACH * sd).min(FARTHEST).max(step);
            let places = (-(reach / step) as i32..=((gap + reach) / step) as i32).map(|i| low + f64::from(i) * step);
            places.filter(|place| centres.iter().any(|centre| (place - centre).abs() <= 1.01 * reach)).collect()
        };
        let allowed = |logs: Vec<f64>| logs.into_iter().filter(|log| mode.hyperprior.allows(*log)).collect();
        let step = (STEP * sds[SHARE]).min(1.0);
        Self {
            groups,
            mode,
            between: allowed(about([spreads[BETWEEN]; 2], sds[BETWEEN], 0.8)),
            within: allowed(about(WITHIN.map(|i| spreads[i]), sds[WITHIN[0]].max(sds[WITHIN[1]]), 1.0)),
            shares: (-2..=2).map(|i| spreads[SHARE] + f64::from(i) * step).collect(),
        }
    }

    /// Each group's site at each variance within.
    fn sites(&self, monitor: &Monitor) -> Result<Vec<Vec<Site>>> {
        let (groups, at) = (self.groups, &self.mode.at);
        let stratum = groups.strata(at)[0];
        let variance = stratum.between.powi(2);
        let of_group = |members: &&[u32]| {
            monitor.check()?;
            let group = groups.group(members, at);
            let site = |log: &f64| {
                let stratum = Stratum { within: (0.5 * log).exp(), ..stratum };
                let lattice = groups.lattice(&group, stratum);
                let (pull, information) = lattice.pull_and_information(stratum.between);
                let noise = (1.0 / information).min(1e6 * variance);
                let total = variance + noise;
                let log_height = lattice.log_evidence + 0.5 * (total.ln() + pull * pull * total);
                Site { log_height, position: pull * total, noise }
            };
            Ok(self.within.iter().map(site).collect())
        };
        groups.lists.iter().shared_map(1, of_group).collect()
    }

    /// Fitted covariates leave the levels nearer the centre than they are, and this gives back the variance that they
    /// took, as restricted maximum likelihood does.
    fn inflation(&self) -> f64 {
        let groups = self.groups.lists.len() as f64;
        ((groups - 1.0) / (groups - self.mode.leverage).max(0.5)).max(1.0)
    }

    fn slice(&self, sites: &[Vec<Site>], log_between: f64) -> Slice {
        let variance = log_between.exp();
        let log_likelihood = |site: &Site, offset: f64| {
            let total = variance + site.noise;
            site.log_height - 0.5 * (total.ln() + (site.position - offset).powi(2) / total)
        };
        // Each group is taken at its likeliest variance within.
        let (gap, prior) = (self.mode.centre.0 - self.mode.at[self.groups.intercept], self.mode.centre.1);
        let (mut pull, mut precision) = (prior * gap, prior);
        for sites in sites {
            let likeliest = sites.iter().max_by(|a, b| log_likelihood(a, 0.0).total_cmp(&log_likelihood(b, 0.0)));
            let site = likeliest.unwrap_or(&sites[0]);
            pull += site.position / (variance + site.noise);
            precision += 1.0 / (variance + site.noise);
        }
        let (offset, precisions) = (pull / precision, vec![prior; self.within.len()]);
        let likelihoods = vec![Vec::with_capacity(sites.len()); precisions.len()];
        let mut slice = Slice { offset, precisions, likelihoods, log_scale: -0.5 * prior * (offset - gap).powi(2) };
        for sites in sites {
            let mut logs: Vec<f64> = sites.iter().map(|site| log_likelihood(site, slice.offset)).collect();
            slice.log_scale += normalise_logs(&mut logs);
            for (k, site) in sites.iter().enumerate() {
                slice.precisions[k] += 1.0 / (variance + site.noise);
                slice.likelihoods[k].push(logs[k].max(1e-300));
            }
        }
        slice
    }

    /// The points with one variance between groups, with the centre integrated out.
    fn points(&self, sites: &[Vec<Site>], between: usize) -> Vec<Point> {
        let slice = self.slice(sites, self.between[between]);
        let spreads = &self.mode.at[self.groups.coefficients..];
        // The shares belong to the mode's second stratum, which may be the narrower.
        let side = if spreads[WITHIN[0]] <= spreads[WITHIN[1]] { 1.0 } else { -1.0 };
        let pairs = (0..self.within.len()).flat_map(|wide| (0..=wide).map(move |narrow| (narrow, wide)));
        let point = |(narrow, wide): (usize, usize), logit: f64| {
            let share = 1.0 / (1.0 + (-logit).exp());
            let mix = move |narrow: f64, wide: f64| (1.0 - share) * narrow + share * wide;
            let logs = each!(&slice.likelihoods[narrow], &slice.likelihoods[wide], move |a, b| ln(mix(a, b)));
            let precision = mix(slice.precisions[narrow], slice.precisions[wide]);
            let spreads = [self.between[between], self.within[narrow], self.within[wide], logit];
            // Two strata that differ may come in either order.
            let orders: f64 = if narrow == wide { 1.0 } else { 2.0 };
            Point {
                between,
                strata: [(narrow, 1.0 - share), (wide, share)],
                offset: slice.offset,
                centre_variance: 1.0 / precision,
                log_prior: self.mode.hyperprior.at(&spreads).value + orders.ln(),
                log_likelihood: slice.log_scale + vectorised!(vector::sum(&logs)) - 0.5 * precision.ln(),
            }
        };
        pairs.flat_map(|pair| self.shares.iter().map(move |logit| point(pair, side * logit))).collect()
    }

    fn average(&self, monitor: &Monitor) -> Result<(Vec<Stratum>, Spreads)> {
        let sites = self.sites(monitor)?;
        let slices = (0..self.between.len()).shared_map(1, |between| self.points(&sites, between));
        let points: Vec<Point> = slices.flatten().collect();
        let weights = |power: f64| {
            let mut logs: Vec<f64> =
                points.iter().map(|point| point.log_prior + power * point.log_likelihood).collect();
            normalise_logs(&mut logs);
            logs
        };
        let groups = sites.len() as f64;
        Ok((self.strata(&points, &weights((groups - 1.0) / groups)), self.spreads(&points, &weights(1.0))))
    }

    fn strata(&self, points: &[Point], weights: &[f64]) -> Vec<Stratum> {
        let groups = self.groups.lists.len() as f64;
        // A lone group says nothing of where another lies.
        let doubt = self.mode.leverage * groups / (groups - 1.0).max(0.1);
        // For each variance within: the weight, and the sums for the levels' mean and mean square and for that variance.
        let mut sums = vec![[0.0; 4]; self.within.len()];
        for (point, weight) in points.iter().zip(weights) {
            let variance = self.inflation() * (self.between[point.between].exp() + doubt * point.centre_variance);
            for (within, share) in point.strata {
                let terms = [1.0, point.offset, variance + point.offset.powi(2), self.within[within].exp()];
                vector::add_scaled(&mut sums[within], weight * share, &terms);
            }
        }
        while sums.len() > 1 && sums[0][0] + sums[1][0] < MERGED {
            let narrowest = sums.remove(0);
            vector::add_scaled(&mut sums[0], 1.0, &narrowest);
        }
        sums.retain(|sums| sums[0] > NEGLIGIBLE);
        let total: f64 = sums.iter().map(|sums| sums[0]).sum();
        let stratum = |[weight, first, second, within]: [f64; 4]| Stratum {
            weight: weight / total,
            centre: self.mode.at[self.groups.intercept] + first / weight,
            between: (second / weight - (first / weight).powi(2)).sqrt(),
            within: (within / weight).sqrt(),
        };
        sums.into_iter().map(stratum).collect()
    }

    fn spreads(&self, points: &[Point], weights: &[f64]) -> Spreads {
        let mean = |f: &dyn Fn(&Point) -> f64| points.iter().zip(weights).map(|(p, weight)| weight * f(p)).sum::<f64>();
        let offset = mean(&|point| point.offset);
        let variance = self.inflation() * mean(&|point| point.centre_variance + (point.offset - offset).powi(2));
        let sd = |log_variance: &dyn Fn(&Point) -> f64| {
            let values = points.iter().map(log_variance).zip(weights.iter().copied()).collect();
            mapped(quantiles(values), |log| (0.5 * log).exp())
        };
        let within = |point: &Point| point.strata.iter().map(|(k, share)| share * self.within[*k].exp()).sum::<f64>();
        Spreads {
            centre: normal(self.mode.at[self.groups.intercept] + offset, variance.sqrt()),
            between: sd(&|point| self.between[point.between] + self.inflation().ln()),
            within: sd(&|point| within(point).ln()),
        }
    }
}

/// The median and the 95% interval of values with weights. Half of a value's weight counts as below it, and normal
/// scores are interpolated between values.
fn quantiles(mut values: Vec<(f64, f64)>) -> Estimated {
    values.sort_on(|item| item.0);
    let mut below = 0.0;
    let scored = values.chunk_by(|a, b| a.0 == b.0).map(|equals| {
        let weight: f64 = equals.iter().map(|value| value.1).sum();
        below += weight;
        (equals[0].0, normal_below_inverse((below - 0.5 * weight).clamp(1e-12, 1.0 - 1e-12)))
    });
    let scored: Vec<(f64, f64)> = scored.collect();
    let at = |z: f64| match scored.partition_point(|value| value.1 < z) {
        0 => scored[0].0,
        next if next == scored.len() => scored[next - 1].0,
        next => {
            let (low, high) = (scored[next - 1], scored[next]);
            low.0 + (high.0 - low.0) * (z - low.1) / (high.1 - low.1)
        }
    };
    mapped(normal(0.0, 1.0), at)
}
