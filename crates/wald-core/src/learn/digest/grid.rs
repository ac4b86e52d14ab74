//! From rows to cells, and back.

use super::cells::{Band, Budget, Cell, Moments};
use crate::Data;
use crate::learn::form::ConjugateForm;
use crate::learn::marginal::BLOCK;
use crate::learn::units::Units;
use crate::numeric::smallest;
use crate::numeric::threads::Share;
use crate::numeric::vector::{exp, ln};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The limits on the most cells that a band may have, and the number in a digest that travels.
const FEWEST_CELLS: usize = 24;
const MOST_CELLS: usize = 512;
const SHARED_CELLS: usize = 256;
/// Bands in each factor of e in size.
const BANDS: f64 = 2.5;
/// The narrowest cells in each unit of the link.
const FINEST: f64 = (1u64 << 40) as f64;
/// The rows that one thread summarises at a time.
const STRETCH: usize = 1 << 16;

pub(super) type Bands = BTreeMap<i32, Band>;

/// Whether cells that are wide against their rows' noise are given back as they are, or with more noise.
#[derive(Clone, Copy, PartialEq)]
pub enum Focus {
    Sharp,
    Blurred,
}

/// Where cells are measured from, and how many a band may have.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Grid {
    pub form: ConjugateForm,
    pub link: f64,
    pub log_size: f64,
    pub most_cells: usize,
    /// Whether rows get no cell much narrower than a fifth of a standard error. It needs an origin among them.
    pub noise_limits_width: bool,
}

/// The lower median. A long column is not copied, but only its values between two quantiles of a sample.
fn median(values: &[f64]) -> f64 {
    let nth = |mut values: Vec<f64>, n: usize| *values.select_nth_unstable_by(n, f64::total_cmp).1;
    let (middle, some): (usize, Vec<f64>) =
        ((values.len() - 1) / 2, values.iter().step_by(1 + values.len() / 16_384).copied().collect());
    let [low, high] = [48, 52].map(|percent| nth(some.clone(), some.len() * percent / 100));
    let split = |values: &[f64]| {
        let central: Vec<f64> = values.iter().copied().filter(|value| (low <= *value) & (*value <= high)).collect();
        (values.iter().filter(|value| **value < low).count(), central)
    };
    let (below, central): (Vec<usize>, Vec<Vec<f64>>) = values.chunks(STRETCH).shared_map(1, split).unzip();
    let central = central.concat();
    match middle.checked_sub(below.iter().sum()).filter(|&n| n < central.len()) {
        Some(n) => nth(central, n),
        None => nth(values.to_vec(), middle),
    }
}

impl Grid {
    /// The grid that needs no sight of the rows.
    pub fn shared(form: ConjugateForm) -> Self {
        Self { form, link: 0.0, log_size: 0.0, most_cells: SHARED_CELLS, noise_limits_width: false }
    }

    /// A grid of about this many cells, which moves with the rows' units.
    pub fn around(units: &Units, cells: usize) -> Self {
        // Positive numbers are in the order of their bits, whose extremes a vector loop can find.
        let ends = |(low, high): (u64, u64), size: &f64| (low.min(size.to_bits()), high.max(size.to_bits()));
        let (low, high) = vectorised!(units.size.iter().fold((u64::MAX, 0), ends));
        let (low, high) = (f64::from_bits(low), f64::from_bits(high));
        let link = match units.form {
            ConjugateForm::Normal if units.frequency.is_some() => units.quantile(&units.x, 0.5),
            ConjugateForm::Normal => median(&units.x),
            ConjugateForm::Gamma | ConjugateForm::Variance => smallest(units.x.iter().copied()).ln(),
            ConjugateForm::Poisson => -high.ln(),
            ConjugateForm::Binomial | ConjugateForm::NegBinomial => 0.0,
        };
        let bands = (BANDS * (high.ln() - low.ln()) + 1.371) as usize;
        let most_cells = (cells / bands).clamp(FEWEST_CELLS, MOST_CELLS);
        Self { form: units.form, link, log_size: high.ln(), most_cells, noise_limits_width: true }
    }

    /// How many cells a band may have. On the line, cells widen with their distance from the origin, and so does the
    /// noise that blurs them. Were they let grow to a fair share of that distance, far rows would seem to fit a spike
    /// at the origin.
    fn budget(&self) -> Budget {
        let cells_if_wide = self.most_cells.max(if self.form == ConjugateForm::Normal { MOST_CELLS } else { 0 });
        Budget { cells: self.most_cells, wide: (FINEST / 8.0).log2() as u32, cells_if_wide }
    }

    fn least_level(&self, band: f64) -> u32 {
        let size = ((band + 1.0) / BANDS + self.log_size).exp();
        let width = match self.form {
            // A Poisson row's precision is in its count, whatever its band.
            _ if !self.noise_limits_width || self.form == ConjugateForm::Poisson => return 0,
            ConjugateForm::Normal => 1.0 / 16.0,
            ConjugateForm::Binomial => 0.5 / size.sqrt(),
            _ => 0.25 / size.sqrt(),
        };
        (FINEST * width.min(0.125)).log2() as u32
    }

    /// A normal row's link, and the exponential of any other's.
    #[inline(always)]
    fn ratio(&self, Data { x, size }: Data) -> f64 {
        match self.form {
            ConjugateForm::Binomial => x / (size - x),
            ConjugateForm::Poisson | ConjugateForm::Gamma | ConjugateForm::NegBinomial => x / size,
            ConjugateForm::Normal | ConjugateForm::Variance => x,
        }
    }

    fn data(&self, [link, log_size]: [f64; 2]) -> Data {
        let (size, value) = (log_size.exp(), self.form.inverse_link(link));
        match self.form {
            ConjugateForm::Binomial | ConjugateForm::Poisson => Data { x: value * size, size },
            ConjugateForm::Gamma | ConjugateForm::NegBinomial => Data { x: link.exp() * size, size },
            _ => Data { x: value, size },
        }
    }

    /// A place's band, and its finest cell. On the line, cells widen with their distance in standard errors.
    /// The offsets keep round numbers off the edges.
    #[inline(always)]
    fn keys(&self, [link, log_size]: [f64; 2]) -> [f64; 2] {
        let band = (BANDS * (log_size - self.log_size) + 0.371).floor();
        let errors = (link - self.link) * exp(0.5 * (band / BANDS + self.log_size)) + 0.0137;
        let compressed = ln(1.0 + errors.abs() / 3.0).copysign(errors);
        [band, FINEST * if self.form == ConjugateForm::Normal { compressed } else { link - self.link + 0.0137 }]
    }

    fn bin_stretch(&self, units: &Units, rows: std::ops::Range<usize>) -> Bands {
        const BANDS_EACH_WAY: usize = 4096;
        let (mut slots, mut bands) = (vec![u16::MAX; 2 * BANDS_EACH_WAY], Vec::<(i32, Band)>::new());
        let (mut columns, budget) = ([[0.0; BLOCK]; 4], self.budget());
        for start in rows.clone().step_by(BLOCK) {
            let n = (rows.end - start).min(BLOCK);
            let ratio = |(&x, &size): (&f64, &f64)| self.ratio(Data { x, size });
            let ratios = units.x[start..start + n].iter().zip(&units.size[start..]).map(ratio);
            columns[0].iter_mut().zip(ratios).for_each(|(link, ratio)| *link = ratio);
            columns[1][..n].copy_from_slice(&units.size[start..start + n]);
            vectorised!({
                let (grid, [links, sizes, bands, keys]) = (*self, &mut columns);
                for i in 0..BLOCK {
                    let log = ln(links[i]);
                    (links[i], sizes[i]) =
                        (if grid.form == ConjugateForm::Normal { links[i] } else { log }, ln(sizes[i]));
                    [bands[i], keys[i]] = grid.keys([links[i], sizes[i]]);
                }
            });
            for (i, &weight) in units.weights(start..start + n).iter().enumerate() {
                let [link, log_size, band, key] = [columns[0][i], columns[1][i], columns[2][i], columns[3][i]];
                let slot = &mut slots[(band as i32 + BANDS_EACH_WAY as i32) as usize];
                if *slot == u16::MAX {
                    *slot = bands.len() as u16;
                    bands.push((band as i32, Band { level: self.least_level(band), ..Band::default() }));
                }
                let band = &mut bands[*slot as usize].1;
                match link.is_finite() {
                    true => band.add(key as i64, 0, &Cell::at([link, log_size], weight), budget),
                    false => band.ends[usize::from(link > 0.0)].absorb(&Cell::at([0.0, log_size], weight)),
                }
            }
        }
        bands.into_iter().collect()
    }

    pub fn bin(&self, units: &Units) -> Bands {
        let stretch = STRETCH.max(units.len().div_ceil(8));
        let part = |index: usize| self.bin_stretch(units, index * stretch..units.len().min((index + 1) * stretch));
        let parts: Vec<_> = (0..units.len().div_ceil(stretch)).shared_map(1, part).collect();
        parts.into_iter().fold(Bands::new(), |a, b| self.merged(a, b))
    }

    pub fn merged(&self, mut bands: Bands, more: Bands) -> Bands {
        more.into_iter().for_each(|(key, band)| bands.entry(key).or_default().merge(band, self.budget()));
        bands
    }

    /// Weighted rows with each cell's mean and covariance: the corners of its Cholesky factor.
    pub fn rows(&self, bands: &Bands, focus: Focus) -> Vec<[f64; 3]> {
        let mut rows = Vec::new();
        let signs = |sd: f64| if sd > 0.0 { &[-1.0, 1.0][..] } else { &[0.0] };
        for band in bands.values() {
            let mut cells: Vec<_> = band.cells.iter().collect();
            cells.sort_unstable_by_key(|cell| *cell.0);
            let ends = band.ends.iter().zip([f64::NEG_INFINITY, f64::INFINITY]).filter(|end| end.0.weight > 0.0);
            for (cell, end) in cells.into_iter().map(|(_, cell)| (cell, 0.0)).chain(ends) {
                let Moments { link, log_size, size_sd, along, across } = cell.moments();
                let weight = cell.weight / (signs(size_sd).len() * signs(across).len()) as f64;
                for s in signs(size_sd) {
                    let place = [link + end + s * along, log_size + s * size_sd];
                    for t in signs(across) {
                        let Data { x, size } = self.corner(place, t * across, focus);
                        rows.push([x, size, weight]);
                    }
                }
            }
        }
        rows
    }

    /// The row that lies `offset` from a place along the link.
    ///
    /// Corners that are further apart than their noise look like spikes. To blur them, noise is added to the rows and
    /// taken from their size, which leaves the prior as it was. With 2.4 times a cell's sd of it, the corners of
    /// neighbouring cells interleave evenly. It sets in gradually, since a seam between blurred and sharp cells would
    /// look like a spike too.
    fn corner(&self, [link, log_size]: [f64; 2], offset: f64, focus: Focus) -> Data {
        let (form, middle) = (self.form, self.data([link, log_size]));
        let centre = form.position(middle, 0.0);
        let information = form.information(middle.size, if form == ConjugateForm::Poisson { link } else { centre });
        let onset = 1.0 - 0.5 / (offset * offset * information);
        if focus == Focus::Sharp || offset == 0.0 || onset <= 0.0 {
            return self.data([link + offset, log_size]);
        }
        let noise =
            (2.4 * offset.abs() * onset.sqrt()).min(if form == ConjugateForm::Normal { f64::INFINITY } else { 0.7 });
        // On a log scale the noise must keep the mean of x, not of its log.
        let skew = match form {
            ConjugateForm::Normal => 0.0,
            ConjugateForm::Binomial => 0.5 * noise * noise * (1.0 - 2.0 * form.inverse_link(link)),
            _ => 0.5 * noise * noise,
        };
        let Data { x, size } = self.data([link + offset.hypot(noise).copysign(offset) - skew, log_size]);
        let kept = (size / information) / (1.0 / information + noise * noise);
        Data {
            x: if matches!(form, ConjugateForm::Normal | ConjugateForm::Variance) { x } else { x * (kept / size) },
            size: kept,
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_median_is_exact_even_where_the_sample_misleads() {
        for period in [1, 2, 7, 1000] {
            let mut values: Vec<f64> = (0..100_003).map(|i| f64::from(i % period) + f64::from(i).sin()).collect();
            let median = super::median(&values);
            values.sort_by(f64::total_cmp);
            assert_eq!(median, values[50_001]);
        }
    }
}
