//! Rows that share one θ, joined into one observation.

use crate::model::EXACT_VALUES_DIFFER;
use crate::numeric::chart::Point;
use crate::posterior::Sample;
use crate::{Data, Error, Likelihood, Pooling, Result};

/// Which sample each row of a table belongs to.
#[derive(Debug, Clone, Copy)]
pub struct Membership<'a> {
    /// Each row's sample, or `u32::MAX` if it has none.
    pub of_row: &'a [u32],
    /// The number of samples.
    pub samples: usize,
    /// How many observations each row stands for, if not one.
    pub frequency: Option<&'a [f64]>,
}

impl Membership<'_> {
    /// Each row that counts, with its sample and its frequency.
    pub fn rows(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        let times = |row: usize| self.frequency.map_or(1.0, |frequency| frequency[row]);
        let all = self.of_row.iter().enumerate().filter(|(_, sample)| **sample != u32::MAX);
        all.map(move |(row, &sample)| (row, sample as usize, times(row))).filter(|(_, _, times)| *times > 0.0)
    }
}

/// Each sample as one observation of a larger size.
pub struct Pooled {
    /// The samples' data. One without rows is missing.
    pub sample: Sample,
    /// The rows in each.
    pub rows: Vec<f64>,
    /// The rows' joint log-density plus the samples' deviance, which is the same at every θ.
    pub log_constant: f64,
}

impl Pooled {
    /// Joins the rows of each sample. `log_peak` gives a row's log-density plus its deviance.
    pub fn new(
        family: &dyn Likelihood,
        rows: &Sample,
        members: Membership,
        log_peak: impl Fn(usize) -> f64,
    ) -> Result<Self> {
        let pooling = family.pooling();
        let mut data = vec![Data::NONE; members.samples];
        let mut counts = vec![0.0; members.samples];
        for (row, sample, times) in members.rows() {
            let one = rows.data(row);
            if one.size.min(data[sample].size) == f64::INFINITY && one.x != data[sample].x {
                return Err(Error::new(EXACT_VALUES_DIFFER).at_row(row));
            }
            let adds = matches!(pooling, Pooling::Sum | Pooling::Statistic);
            let repeated = Data { x: if adds { one.x * times } else { one.x }, size: one.size * times };
            data[sample] = data[sample].pool(repeated, pooling);
            counts[sample] += times;
        }
        // The constant is taken at each sample's best θ, where its terms are smallest.
        let best: Vec<Point> = data.iter().map(|&data| Point::new(family.raw(data))).collect();
        let informs = |data: Data| data.size > 0.0 && data.size.is_finite();
        let of_rows: f64 = members
            .rows()
            .filter(|&(row, sample, _)| informs(rows.data(row)) && informs(data[sample]))
            .map(|(row, sample, times)| times * (log_peak(row) - family.deviance(rows.data(row), best[sample])))
            .sum();
        let informative = data.iter().zip(&best).filter(|(data, _)| informs(**data));
        let of_samples: f64 = informative.map(|(data, best)| family.deviance(*data, *best)).sum();
        let x = data.iter().zip(&counts).map(|(data, &count)| if count == 0.0 { f64::NAN } else { data.x }).collect();
        let sample = Sample { x, size: data.iter().map(|data| data.size).collect() };
        Ok(Self { sample, rows: counts, log_constant: of_rows + of_samples })
    }
}
