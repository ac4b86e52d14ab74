//! Posterior moments, tails and quantiles under a mixture of normals, for many rows side by side in vectors.
//!
//! Tiles serve such rows badly, since a quantile jumps wherever a narrow component's probability passes the level.

use super::rows::{Answer, Question, Sample, over_stretches};
use crate::numeric::normal_tail::NormalTail;
use crate::numeric::search::Newton;
use crate::numeric::special::{log_add, normal_below_inverse};
use crate::numeric::vector::{exp, ln};
use crate::{Interval, Law, Loss, Result, Tails};

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LN_2};

/// Rows in one block: a few vectors, so that their steps overlap.
pub const WIDTH: usize = 32;
/// Rows that one thread takes at a time.
const STRETCH: usize = 64 * WIDTH;
/// A component under this share of a tail is lost in its rounding, and the tail at a quantile is right to the second.
const NEGLIGIBLE: f64 = 1e-15;
const TAIL_ERROR: f64 = 1e-12;
/// One number for each row of a block.
pub type Lanes = [f64; WIDTH];

/// One number for each row of a block.
#[macro_export]
macro_rules! lanes {
    (|$i:ident| $value:expr) => {
        $crate::block!($crate::posterior::WIDTH, |$i| $value)
    };
}

/// One component of each row's posterior. Its mean is measured from the posterior's.
#[derive(Clone, Copy)]
pub struct Part {
    weight: Lanes,
    mean: Lanes,
    sd: Lanes,
    over_sd: Lanes,
    /// Its value, if it is a point mass.
    atom: Option<f64>,
}

impl Part {
    /// A component with this log-weight, up to a constant for each row.
    #[inline(always)]
    pub fn new(log_weight: Lanes, mean: Lanes, variance: &Lanes) -> Self {
        let sd = lanes!(|i| variance[i].sqrt());
        Self { weight: log_weight, mean, sd, over_sd: lanes!(|i| 1.0 / sd[i]), atom: None }
    }

    /// A point mass with this log-weight.
    #[inline(always)]
    pub fn atom(log_weight: Lanes, value: f64) -> Self {
        Self { atom: Some(value), ..Self::new(log_weight, [value; WIDTH], &[0.0; WIDTH]) }
    }
}

/// A block's posteriors, each a mixture of normals and point masses.
pub struct Block {
    parts: Vec<Part>,
    pub mean: Lanes,
    pub variance: Lanes,
    pub log_evidence: Lanes,
    normal: NormalTail,
}

/// A mixture of normal priors and point masses. Each row may move the normals.
pub struct NormalMixture<'a> {
    /// Each component's probability, mean and variance.
    components: Vec<[f64; 3]>,
    moves: [&'a [f64]; 3],
    /// Another prior, if each posterior is half this one's and half the other's.
    other: Option<Box<Self>>,
}

impl<'a> NormalMixture<'a> {
    /// The mixture, if these laws are normals and perhaps points, and the question is one that it can answer. One
    /// normal is better served by its closed form, unless rows move it.
    ///
    /// `moves` are three columns: each row adds the first to the normals' means, multiplies their variances by the
    /// second, and adds the third to those. An empty column changes nothing.
    pub fn new(laws: &[(f64, Law)], question: &Question, moves: Option<[&'a [f64]; 3]>) -> Option<Self> {
        let normal = |&(weight, law): &(f64, Law)| match law {
            Law::Normal { mean, sd } if sd * sd > 0.0 => Some([weight, mean, sd * sd]),
            Law::Point(value) => Some([weight, value, 0.0]),
            _ => None,
        };
        let components: Vec<[f64; 3]> = laws.iter().map(normal).collect::<Option<_>>()?;
        let pays = components.iter().any(|part| part[2] > 0.0) && (laws.len() > 1 || moves.is_some());
        (pays && Block::can_answer(question)).then(|| Self {
            components,
            moves: moves.unwrap_or_default(),
            other: None,
        })
    }

    /// The even average of these posteriors and another prior's.
    pub(crate) fn averaged_with(self, other: Self) -> Self {
        Self { other: Some(Box::new(other)), ..self }
    }

    /// A column for each answer. A row that is missing, exact or out of reach gets those of `general`.
    pub fn columns(
        &self,
        question: &Question,
        sample: &Sample,
        general: &(dyn Fn(usize, &mut [f64]) -> Result<()> + Sync),
    ) -> Result<Vec<Vec<f64>>> {
        let kernel = |first: usize, out: &mut [&mut [f64]]| {
            let rows = out[0].len();
            for start in (0..rows).step_by(WIDTH) {
                let (block, end) = (self.posteriors(sample, first + start), rows.min(start + WIDTH));
                for (column, answer) in out.iter_mut().zip(question.answers) {
                    column[start..end].copy_from_slice(&block.answer(*answer, &question.cost.loss)[..end - start]);
                }
            }
            question.monitor.check()
        };
        over_stretches((sample.len(), question.answers.len()), STRETCH, kernel, general)
    }

    fn posteriors(&self, sample: &Sample, first: usize) -> Block {
        let read = |column: &[f64], otherwise: f64| match column.len() {
            0 => [otherwise; WIDTH],
            rows => lanes!(|i| column[(first + i).min(rows - 1)]),
        };
        let (x, size) = (read(&sample.x, 0.0), read(&sample.size, 0.0));
        let (shift, factor, extra) = (read(self.moves[0], 0.0), read(self.moves[1], 1.0), read(self.moves[2], 0.0));
        let mut parts = Vec::with_capacity(self.components.len());
        vectorised!({
            let noise = lanes!(|i| if size[i] > 0.0 && size[i] < f64::INFINITY { 1.0 / size[i] } else { f64::NAN });
            for &[weight, centre, variance] in &self.components {
                let log_weight = weight.ln();
                if variance == 0.0 {
                    parts.push(Part::atom(lanes!(|i| log_weight - 0.5 * (x[i] - centre).powi(2) / noise[i]), centre));
                    continue;
                }
                let prior = lanes!(|i| variance * factor[i] + extra[i]);
                let precision = lanes!(|i| 1.0 / (prior[i] + noise[i]));
                let (centre, pull) = (lanes!(|i| centre + shift[i]), lanes!(|i| noise[i] * precision[i]));
                let misfit = lanes!(|i| (x[i] - centre[i]) * precision[i] * (x[i] - centre[i]));
                let weight = lanes!(|i| log_weight + 0.5 * (ln(pull[i]) - misfit[i]));
                let mean = lanes!(|i| pull[i] * centre[i] + prior[i] * precision[i] * x[i]);
                parts.push(Part::new(weight, mean, &lanes!(|i| prior[i] * pull[i])));
            }
        });
        let own = Block::new(parts);
        match &self.other {
            Some(other) => own.averaged_with(other.posteriors(sample, first)),
            None => own,
        }
    }
}

impl Block {
    /// The mixtures of these components.
    pub fn new(mut parts: Vec<Part>) -> Self {
        vectorised!({
            let mut top = [f64::NEG_INFINITY; WIDTH];
            for part in &parts {
                top = lanes!(|i| top[i].max(part.weight[i]));
            }
            let (mut total, mut mean, mut variance) = ([0.0; WIDTH], [0.0; WIDTH], [0.0; WIDTH]);
            for part in &mut parts {
                part.weight = lanes!(|i| exp((part.weight[i] - top[i]).max(-800.0)));
                total = lanes!(|i| total[i] + part.weight[i]);
            }
            for part in &mut parts {
                part.weight = lanes!(|i| part.weight[i] / total[i]);
                mean = lanes!(|i| mean[i] + part.weight[i] * part.mean[i]);
            }
            for part in &mut parts {
                part.mean = lanes!(|i| part.mean[i] - mean[i]);
                variance = lanes!(|i| variance[i] + part.weight[i] * (part.sd[i].powi(2) + part.mean[i].powi(2)));
            }
            Block {
                log_evidence: lanes!(|i| top[i] + ln(total[i])),
                parts,
                mean,
                variance,
                normal: NormalTail::default(),
            }
        })
    }

    /// The even average of two blocks' posteriors, and of their evidence.
    fn averaged_with(self, other: Self) -> Self {
        let mean = lanes!(|i| 0.5 * (self.mean[i] + other.mean[i]));
        let between = lanes!(|i| 0.25 * (self.mean[i] - other.mean[i]).powi(2));
        let variance = lanes!(|i| 0.5 * (self.variance[i] + other.variance[i]) + between[i]);
        let log_evidence = lanes!(|i| log_add(self.log_evidence[i], other.log_evidence[i]) - LN_2);
        let halved = |part: &Part, own_mean: &Lanes| Part {
            weight: lanes!(|i| 0.5 * part.weight[i]),
            // Two atoms at one value must have the very same place.
            mean: lanes!(|i| part.atom.map_or(part.mean[i] + (own_mean[i] - mean[i]), |value| value - mean[i])),
            ..*part
        };
        let parts =
            [&self, &other].into_iter().flat_map(|block| block.parts.iter().map(|part| halved(part, &block.mean)));
        Self { parts: parts.collect(), mean, variance, log_evidence, normal: self.normal }
    }

    /// Whether [`Self::answer`] serves for a question.
    pub(crate) fn can_answer(question: &Question) -> bool {
        let loss_is_known = match question.cost.loss {
            Loss::Squared => true,
            Loss::Absolute | Loss::Quantile(_) => !question.answers.contains(&Answer::ExpectedLoss),
            _ => false,
        };
        loss_is_known && question.cost.target.is_identity()
    }

    /// One answer for each row, or NaN where it is out of reach.
    pub fn answer(&self, answer: Answer, loss: &Loss) -> Lanes {
        // A threshold may be the very next number after an atom, which distances from the mean would not tell apart.
        let beyond = |value: f64, sign: f64| {
            let at = lanes!(|i| sign * (value - self.mean[i]));
            vectorised!(self.below_with(&at, sign, |atom, _, _| sign * atom < sign * value).0)
        };
        match (answer, loss) {
            (Answer::Estimate, Loss::Absolute) => self.quantile(Tails::below(0.5)),
            (Answer::Estimate, Loss::Quantile(q)) => self.quantile(Tails::below(*q)),
            (Answer::Estimate, _) => self.mean,
            (Answer::ExpectedLoss, _) => self.variance,
            (Answer::Sd, _) => self.variance.map(f64::sqrt),
            (Answer::Quantile(at), _) => self.quantile(at),
            (Answer::Above(value), _) => beyond(value, -1.0),
            (Answer::Below(value), _) => beyond(value, 1.0),
            (Answer::LogEvidence, _) => self.log_evidence,
        }
    }

    /// The probability that sign × (θ − mean) is less than a value, and its density there.
    #[inline(always)]
    fn below(&self, at: &Lanes, sign: f64) -> (Lanes, Lanes) {
        self.below_with(at, sign, |_, place, at| place < at)
    }

    /// The same, where an atom counts if `counts` says so, given its value, its place, and the place asked about.
    #[inline(always)]
    fn below_with(&self, at: &Lanes, sign: f64, counts: impl Fn(f64, f64, f64) -> bool) -> (Lanes, Lanes) {
        let (mut below, mut density) = ([0.0; WIDTH], [0.0; WIDTH]);
        for part in &self.parts {
            if let Some(value) = part.atom {
                below =
                    lanes!(|i| below[i] + if counts(value, sign * part.mean[i], at[i]) { part.weight[i] } else { 0.0 });
                continue;
            }
            let z = lanes!(|i| (at[i] - sign * part.mean[i]) * part.over_sd[i]);
            let (own, bell) = self.normal.over(&z);
            below = lanes!(|i| below[i] + part.weight[i] * own[i]);
            density = lanes!(|i| density[i] + part.weight[i] * bell[i] * part.over_sd[i]);
        }
        let below = lanes!(|i| if below[i] > 1.0 { 1.0 } else { below[i] });
        (below, lanes!(|i| density[i] * (0.5 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2)))
    }

    /// Newton steps on the log of the smaller tail, kept in a bracket by halving. It is NaN where they do not settle.
    fn quantile(&self, at: Tails) -> Lanes {
        let (goal, sign) = if at.below <= at.above { (at.below, 1.0) } else { (at.above, -1.0) };
        let z = normal_below_inverse(goal);
        vectorised!({
            // The quantile lies among those of the components that matter.
            let (mut low, mut high) = ([f64::INFINITY; WIDTH], [f64::NEG_INFINITY; WIDTH]);
            for part in &self.parts {
                let own = lanes!(|i| sign * part.mean[i] + z * part.sd[i]);
                low = lanes!(|i| if part.weight[i] > NEGLIGIBLE * goal { low[i].min(own[i]) } else { low[i] });
                high = lanes!(|i| if part.weight[i] > NEGLIGIBLE * goal { high[i].max(own[i]) } else { high[i] });
            }
            // The value of the atom whose jump passes the goal, if one does. Any other bounds the quantile.
            let mut jump = [f64::NAN; WIDTH];
            for (value, atom) in self.parts.iter().filter_map(|part| Some((part.atom?, part))) {
                let place = lanes!(|i| sign * atom.mean[i]);
                let before = self.below(&place, sign).0;
                let mut after = before;
                for same in self.parts.iter().filter(|other| other.atom == atom.atom) {
                    after = lanes!(|i| after[i] + same.weight[i]);
                }
                jump = lanes!(|i| if (before[i] <= goal) & (goal <= after[i]) { value } else { jump[i] });
                low = lanes!(|i| if after[i] < goal { low[i].max(place[i]) } else { low[i] });
                high = lanes!(|i| if before[i] > goal { high[i].min(place[i]) } else { high[i] });
            }
            let mut place = lanes!(|i| (z * self.variance[i].sqrt()).max(low[i]).min(high[i]));
            let (mut last_step, mut miss) = ([f64::INFINITY; WIDTH], [1.0; WIDTH]);
            for _ in 0..64 {
                let (below, density) = self.below(&place, sign);
                miss = lanes!(|i| ln(if jump[i].is_nan() { below[i] / goal } else { 1.0 }));
                if !miss.iter().fold(false, |unsettled, miss| unsettled | (miss.abs() > TAIL_ERROR)) {
                    break;
                }
                for i in 0..WIDTH {
                    let (bracket, step) = (Interval { low: low[i], high: high[i] }, -miss[i] * below[i] / density[i]);
                    let search = Newton { last_step: last_step[i], ..Newton::new(place[i], bracket, f64::INFINITY) };
                    let next = search.after(miss[i], step);
                    place[i] = if miss[i].abs() > TAIL_ERROR { next.place } else { place[i] };
                    (low[i], high[i], last_step[i]) = (next.bracket.low, next.bracket.high, next.last_step);
                }
            }
            let found = lanes!(|i| if jump[i].is_nan() { self.mean[i] + sign * place[i] } else { jump[i] });
            lanes!(|i| if miss[i].abs() <= TAIL_ERROR { found[i] } else { f64::NAN })
        })
    }
}
