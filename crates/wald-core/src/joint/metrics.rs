//! A table of several metrics for each unit, and blocks of its rows side by side.

use super::Matrix;
use crate::posterior::{Lanes, Sample, WIDTH};
use crate::words::{exact, short};
use crate::{Result, lanes};

/// The most metrics of one unit.
pub const MOST_METRICS: usize = 20;

/// How the errors of one unit's metrics are correlated.
#[derive(Debug, Clone)]
pub enum Correlation {
    /// The same for every pair of metrics, in every row.
    Equal(f64),
    /// The same for every pair of metrics, with a value for each row.
    EachRow(Vec<f64>),
    /// One matrix for every row.
    Matrix(Matrix),
}

/// Each unit's observed metrics, with their standard errors.
#[derive(Debug, Clone)]
pub struct Metrics {
    /// A column for each metric. A missing cell has a NaN in `x`, and an exact one an infinite size.
    pub(super) columns: Vec<Sample>,
    /// The errors' correlations, which each row may scale off the diagonal.
    pub(super) pattern: Matrix,
    scales: Option<Vec<f64>>,
}

impl Metrics {
    /// The table with these columns, each of normal observations with a size of 1/se². A cell that is NaN or has no
    /// size is missing. The `names` are for messages.
    pub fn new(names: &[String], mut columns: Vec<Sample>, correlation: Correlation) -> Result<Self> {
        let count = columns.len();
        require!(
            (2..=MOST_METRICS).contains(&count),
            Limit: "there must be 2 to {MOST_METRICS} metrics, not {count}; estimate them in groups that are related"
        );
        for (name, column) in names.iter().zip(&mut columns) {
            require!(column.x.len() == column.size.len(), "`{name}` and its standard errors differ in length");
            let cells = column.x.iter_mut().zip(&column.size);
            cells.filter(|(_, size)| size.is_nan() || **size == 0.0).for_each(|(x, _)| *x = f64::NAN);
        }
        let units = columns[0].len();
        require!(columns.iter().all(|column| column.len() == units), "the metrics' columns differ in length");
        let (pattern, scales) = match correlation {
            Correlation::Equal(value) => (Matrix::equicorrelated(count, Correlation::shared_by(count, value)?), None),
            Correlation::EachRow(values) => (Matrix::equicorrelated(count, 1.0), Some(of_rows(&columns, values)?)),
            Correlation::Matrix(matrix) => (Correlation::checked(names, &matrix)?, None),
        };
        Ok(Self { columns, pattern, scales })
    }

    /// The number of units.
    pub fn units(&self) -> usize {
        self.columns[0].len()
    }

    /// One metric's rows.
    pub fn column(&self, index: usize) -> &Sample {
        &self.columns[index]
    }

    /// Whether a unit has any metric.
    pub fn has(&self, unit: usize) -> bool {
        self.columns.iter().any(|column| !column.x[unit].is_nan())
    }

    /// These units side by side. Lanes past the last of them repeat it.
    pub(super) fn rows(&self, units: impl IntoIterator<Item = usize>) -> Rows {
        let (mut units, mut last) = (units.into_iter(), 0);
        let units: [usize; WIDTH] = std::array::from_fn(|_| {
            last = units.next().unwrap_or(last);
            last
        });
        let cells = |column: &Sample| {
            let (x, size) = (lanes!(|i| column.x[units[i]]), lanes!(|i| column.size[units[i]]));
            let cells = Cells { x, se: lanes!(|i| size[i].sqrt().recip()), seen: [1.0; WIDTH] };
            cells.without(|i| x[i].is_nan())
        };
        let scale = self.scales.as_ref().map_or([1.0; WIDTH], |scales| lanes!(|i| scales[units[i]]));
        Rows { metrics: self.columns.iter().map(cells).collect(), scale }
    }
}

impl Correlation {
    /// A correlation, if every pair among this many metrics can have it.
    pub fn shared_by(count: usize, value: f64) -> Result<f64> {
        // The matrix's eigenvalues are 1 − ρ and 1 + (count − 1)ρ, and must stand clear of rounding.
        const CLEAR: f64 = 1e-12;
        let others = count as f64 - 1.0;
        require!(
            1.0 - value > CLEAR && 1.0 + others * value > CLEAR,
            "a correlation of {} among {count} metrics is not positive definite; it must be above {} and below 1",
            exact(value),
            short(-1.0 / others)
        );
        Ok(value)
    }

    /// The matrix made exactly symmetric, if it is a correlation matrix for these metrics.
    pub fn checked(names: &[String], matrix: &Matrix) -> Result<Matrix> {
        // What writing a matrix to six decimals can leave.
        const ROUNDING: f64 = 2e-6;
        let (size, count) = (matrix.size(), names.len());
        require!(size == count, "the correlation matrix has {size} rows for {count} metrics; give one for each");
        for (i, name) in names.iter().enumerate() {
            require!(
                (matrix[[i, i]] - 1.0).abs() <= ROUNDING,
                "the correlation of `{name}` with itself is {}, not 1; give correlations, not covariances",
                exact(matrix[[i, i]])
            );
            for (j, other) in names[..i].iter().enumerate() {
                let [below, above] = [matrix[[i, j]], matrix[[j, i]]];
                require!(
                    (below - above).abs() <= ROUNDING,
                    "the correlation matrix is not symmetric: `{other}` and `{name}` have both {} and {}; make them agree",
                    exact(above),
                    exact(below)
                );
            }
        }
        let symmetric = Matrix::new(size, |i, j| if i == j { 1.0 } else { 0.5 * (matrix[[i, j]] + matrix[[j, i]]) });
        let sound = symmetric.definite_size();
        require!(
            sound == size,
            "the correlation matrix is not positive definite: nothing can have the correlations that `{}` has with \
             `{}`; correct them, or leave out a metric that the others determine",
            names[sound],
            names[..sound].join("`, `")
        );
        Ok(symmetric)
    }
}

/// Each row's correlation, checked. A row with fewer than two metrics needs none.
fn of_rows(columns: &[Sample], mut values: Vec<f64>) -> Result<Vec<f64>> {
    require!(values.len() == columns[0].len(), "the correlations and the metrics differ in length");
    for (row, value) in values.iter_mut().enumerate() {
        *value = match columns.iter().filter(|column| !column.x[row].is_nan()).count() {
            0 | 1 => Ok(0.0),
            _ if value.is_nan() => {
                Err(crate::Error::new("the correlation is missing; fill it in, with 0 if there is none"))
            }
            count => Correlation::shared_by(count, *value),
        }
        .map_err(|error| error.at_row(row))?;
    }
    Ok(values)
}

/// One metric in a block of rows. All three are 0 in a missing cell.
#[derive(Clone, Copy)]
pub(super) struct Cells {
    pub x: Lanes,
    pub se: Lanes,
    /// 1 where the cell was observed.
    pub seen: Lanes,
}

impl Cells {
    /// The same, with some lanes missing.
    #[inline(always)]
    pub fn without(&self, hidden: impl Fn(usize) -> bool) -> Self {
        let [x, se, seen] = [&self.x, &self.se, &self.seen].map(|all| lanes!(|i| if hidden(i) { 0.0 } else { all[i] }));
        Self { x, se, seen }
    }
}

/// A block of rows.
#[derive(Clone)]
pub(super) struct Rows {
    pub metrics: Vec<Cells>,
    /// What each row multiplies the pattern of correlations by.
    pub scale: Lanes,
}

impl Rows {
    /// Sⱼₖ: the covariance of two metrics' errors, or 0 where either is missing.
    #[inline(always)]
    pub fn noise(&self, pattern: &Matrix, j: usize, k: usize) -> Lanes {
        let (a, b, correlation) = (&self.metrics[j].se, &self.metrics[k].se, pattern[[j, k]]);
        if j == k { lanes!(|i| a[i] * a[i]) } else { lanes!(|i| a[i] * b[i] * (correlation * self.scale[i])) }
    }

    /// The same rows without the cells that are more than `reach` sds from a centre, given its variance. The sd takes
    /// in the cell's own error.
    pub fn within(&self, reach: f64, bulk: impl Fn(usize) -> (f64, f64)) -> Self {
        let near = |(j, cells): (usize, &Cells)| {
            let (centre, variance) = bulk(j);
            cells.without(|i| (cells.x[i] - centre).powi(2) > reach * reach * (variance + cells.se[i].powi(2)))
        };
        Self { metrics: self.metrics.iter().enumerate().map(near).collect(), scale: self.scale }
    }
}
