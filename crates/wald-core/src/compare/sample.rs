//! Seeded draws from the joint posterior of all units.

use crate::distribution::Part;
use crate::numeric::special::{log_add, normal_below_inverse};
use crate::numeric::threads::Share;
use crate::{Distribution, Law, Monitor, Posteriors, Result, Tails};

/// The most values in one sample, which fill 4 GB.
pub const MOST_DRAWS: usize = 500_000_000;

/// `draws` joint draws of every unit's θ: all the first unit's, then the second's, and so on. A missing unit's are NaN.
///
/// Units of one group share that group's draw of its level. The result depends only on the posteriors and the seed.
pub fn sample(posteriors: &dyn Posteriors, draws: usize, seed: u64, monitor: &Monitor) -> Result<Vec<f64>> {
    let units = posteriors.units();
    require!(
        units.saturating_mul(draws) <= MOST_DRAWS,
        Limit: "{draws} draws of {units} units are past the limit of {MOST_DRAWS} values; take fewer at a time"
    );
    let mut values = vec![f64::NAN; units * draws];
    let mut of_units: Vec<&mut [f64]> = values.chunks_mut(draws.max(1)).collect();
    let Some(dependence) = posteriors.dependence().filter(|_| draws > 0) else {
        let fill = |(unit, out): (usize, &mut [f64])| {
            if let Some(theta) = posteriors.of(unit).map_err(|error| error.at_row(unit))? {
                let mut stream = Stream::new(seed, 2 * unit);
                out.fill_with(|| stream.draw(&theta));
            }
            monitor.check()
        };
        of_units.into_iter().enumerate().shared_map(1, fill).find(Result::is_err).unwrap_or(Ok(()))?;
        return Ok(values);
    };
    let mut take = |unit: &u32| (*unit as usize, std::mem::take(&mut of_units[*unit as usize]));
    let groups: Vec<Vec<_>> =
        (0..dependence.groups()).map(|group| dependence.members(group).iter().map(&mut take).collect()).collect();
    groups.into_iter().enumerate().filter(|(_, units)| !units.is_empty()).shared_map(1, |(group, units)| {
        let (nodes, mut stream) = (dependence.nodes(group), Stream::new(seed, 2 * group + 1));
        require!(!nodes.weights().is_empty(), Limit: "a group lies too far from the prior; check the units of each");
        let drawn: Vec<usize> = (0..draws).map(|_| stream.pick(nodes.weights().iter().copied())).collect();
        for (unit, out) in units {
            let (mut given, mut stream) = (vec![None; nodes.weights().len()], Stream::new(seed, 2 * unit));
            for (out, &node) in out.iter_mut().zip(&drawn) {
                *out = stream.draw(given[node].get_or_insert_with(|| nodes.given(node, unit)));
            }
            monitor.check()?;
        }
        Ok(())
    }).collect::<Result<()>>()?;
    Ok(values)
}

/// Steele, Lea and Flood's SplitMix generator, which scrambles a counter.
struct Stream(u64);

impl Stream {
    fn new(seed: u64, index: usize) -> Self {
        Self(Self(Self(seed).next() ^ index as u64).next())
    }

    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    }

    /// Between 0 and 1, and never either.
    fn uniform(&mut self) -> f64 {
        ((self.next() >> 12) as f64 + 0.5) * f64::EPSILON
    }

    fn normal(&mut self) -> f64 {
        normal_below_inverse(self.uniform())
    }

    /// The place of one of these probabilities.
    fn pick(&mut self, mut weights: impl ExactSizeIterator<Item = f64>) -> usize {
        let last = weights.len().saturating_sub(1);
        let mut left = if last > 0 { self.uniform() } else { 0.0 };
        let reaches = |weight: f64| {
            left -= weight;
            left <= 0.0
        };
        weights.position(reaches).unwrap_or(last)
    }

    /// The log of a gamma variable with a rate of 1, by Marsaglia and Tsang's method.
    fn log_gamma(&mut self, shape: f64) -> f64 {
        if shape < 1.0 {
            return self.log_gamma(shape + 1.0) + self.uniform().ln() / shape;
        }
        let d = shape - 1.0 / 3.0;
        loop {
            let z = self.normal();
            let log = 3.0 * (z / (9.0 * d).sqrt()).ln_1p();
            let uniform = self.uniform();
            if log.is_finite()
                && (uniform < 1.0 - 0.0331 * z.powi(4) || uniform.ln() < 0.5 * z * z + d * (log - log.exp_m1()))
            {
                return d.ln() + log;
            }
        }
    }

    fn draw(&mut self, theta: &Distribution) -> f64 {
        let part = &theta.parts[self.pick(theta.parts.iter().map(|part| part.0))].1;
        theta.range.clip(match *part {
            Part::Law(Law::Point(value)) => value,
            Part::Law(Law::Normal { mean, sd }) => mean + sd * self.normal(),
            Part::Law(Law::Gamma { shape, rate }) => self.log_gamma(shape).exp() / rate,
            Part::Law(Law::Beta { alpha, beta }) => {
                let (first, second) = (self.log_gamma(alpha), self.log_gamma(beta));
                (first - log_add(first, second)).exp()
            }
            Part::Law(law) => law.quantile(Tails::below(self.uniform())),
            Part::Density(ref density) => density.central_quantile(Tails::below(self.uniform())),
        })
    }
}
