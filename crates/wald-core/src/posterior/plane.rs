//! Where a row lies among the tiles.

use super::Sample;
use crate::model::{Data, Likelihood, Outcomes};
use crate::numeric::interval::Interval;

/// How far below 0 the log of one more than a count may round.
const ROUNDING: f64 = 1e-14;

/// Coordinates in which posteriors change slowly, and in which rows with a like θ run along an axis.
#[derive(Clone, Copy)]
pub(super) enum Plane {
    /// ln(1 + the rarer outcome), and the log of the odds against it, with 1 added to each count.
    Trials { rare_successes: bool },
    /// ln(1 + count), and the log of the size for each of those.
    Counts,
    /// ln(x/size) and ln size.
    Sums,
    /// ln x and ln size.
    Positive,
    /// x and ln size.
    Line,
}

impl Plane {
    pub fn of(family: &dyn Likelihood, sample: &Sample) -> Self {
        match family.outcomes(1.0) {
            _ if family.pooling() == crate::Pooling::Statistic => Self::Line,
            Outcomes::Counts(counts) if counts.is_bounded() => {
                let rows = (0..sample.len()).step_by(1 + sample.len() / 256).map(|row| sample.data(row));
                let lean: i32 = rows.map(|row| if 2.0 * row.x > row.size { -1 } else { 1 }).sum();
                Self::Trials { rare_successes: lean >= 0 }
            }
            Outcomes::Counts(_) => Self::Counts,
            Outcomes::Continuous(Interval::POSITIVE) if family.pooling() == crate::Pooling::Sum => Self::Sums,
            Outcomes::Continuous(Interval::POSITIVE) => Self::Positive,
            Outcomes::Continuous(_) => Self::Line,
        }
    }

    #[inline]
    pub fn place(self, Data { x, size }: Data) -> [f64; 2] {
        match self {
            Self::Trials { .. } if size == 0.0 => [f64::NAN; 2],
            Self::Trials { rare_successes } => {
                let (rare, common) = if rare_successes { (x, size - x) } else { (size - x, x) };
                [(1.0 + rare).ln(), ((1.0 + common) / (1.0 + rare)).ln()]
            }
            Self::Counts => [(1.0 + x).ln(), (size / (1.0 + x)).ln()],
            Self::Sums => [(x / size).ln(), size.ln()],
            Self::Positive => [x.ln(), size.ln()],
            Self::Line => [x, size.ln()],
        }
    }

    pub fn data(self, [a, b]: [f64; 2]) -> Option<Data> {
        Some(match self {
            // A box's corner may have a negative count, and one on the edge may round to that.
            Self::Trials { .. } if a + b < -ROUNDING => return None,
            Self::Trials { rare_successes } => {
                let (rare, common) = (a.exp_m1(), (a + b).exp_m1().max(0.0));
                Data { x: if rare_successes { rare } else { common }, size: rare + common }
            }
            Self::Counts => Data { x: a.exp_m1(), size: a.exp() * b.exp() },
            Self::Sums => Data { x: a.exp() * b.exp(), size: b.exp() },
            Self::Positive => Data { x: a.exp(), size: b.exp() },
            Self::Line => Data { x: a, size: b.exp() },
        })
    }
}
