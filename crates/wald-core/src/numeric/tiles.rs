//! Many values of a costly, mostly smooth function of two variables, from Chebyshev tiles with a checked error.
//!
//! The points' bounding box is halved until a tile's last coefficients are negligible. Points in a box that holds too
//! few to repay a tile, as happens along a kink, are left for the caller to evaluate directly.

use super::chebyshev::{nodes, transform};
use super::vector::{add_scaled, exp};
use super::{largest, smallest};
use crate::numeric::threads::Share;
use std::sync::{LazyLock, Mutex, PoisonError};

/// The nodes along a tile, and along one for a box with too few points for that, which is small if points are dense.
const ORDER: usize = 22;
const SMALL_ORDER: usize = 11;
/// Points evaluated together, a few vectors' worth.
const BLOCK: usize = 32;
/// The relative size of a tile's last coefficients.
const ACCURACY: f64 = 1e-10;

type Square<const N: usize> = [[f64; N]; N];
/// The least and the greatest place along each axis.
type Bounds = [[f64; 2]; 2];

/// What the value at each node adds to each coefficient, for either order.
static TRANSFORMS: LazyLock<[Vec<f64>; 2]> =
    LazyLock::new(|| [transform::<SMALL_ORDER>().concat(), transform::<ORDER>().concat()]);

/// The function's outputs at a place, each with the size below which its error need not be relative.
pub type Outputs = Vec<(f64, f64)>;

/// A point and its index in the caller's list.
#[derive(Clone, Copy)]
pub struct Site {
    pub place: [f64; 2],
    pub index: u32,
}

/// One output over a box: its coefficients, or those of its logarithm.
struct Tile<const N: usize> {
    coefficients: Square<N>,
    logarithmic: bool,
    /// The terms that matter in each variable.
    terms: [usize; 2],
}

/// Columns that threads fill, a block of sites at a time.
pub struct Sink<'a> {
    width: usize,
    columns: Vec<Mutex<&'a mut [f64]>>,
}

impl<'a> Sink<'a> {
    pub fn new(columns: &'a mut [Vec<f64>]) -> Self {
        Self { width: columns.len(), columns: columns.iter_mut().map(|column| Mutex::new(&mut column[..])).collect() }
    }

    /// Stores `width` values for each site.
    fn store(&self, sites: &[Site], values: &[f64]) {
        for (k, column) in self.columns.iter().enumerate() {
            let mut column = column.lock().unwrap_or_else(PoisonError::into_inner);
            sites
                .iter()
                .zip(values.chunks_exact(self.width))
                .for_each(|(site, row)| column[site.index as usize] = row[k]);
        }
    }
}

/// Stores the outputs at each site. A site that no tile covers gets those of `direct`. `f` gives `None` where it has
/// no value, and is tried on boxes of `least` sites or more.
pub fn evaluate<E: Send>(
    sites: &mut [Site],
    sink: &Sink,
    least: usize,
    f: &(impl Fn([f64; 2]) -> Option<Outputs> + Sync),
    direct: &(impl Fn(u32, &mut [f64]) -> Result<(), E> + Sync),
) -> Result<(), E> {
    let bounds = bounds_of(sites);
    let wide = bounds.map(|[low, high]| high > low);
    let repays = |order: usize| sites.len() >= least.max(3 * order.pow(if wide == [true; 2] { 2 } else { 1 }) / 2);
    if !repays(SMALL_ORDER) || wide == [false; 2] {
        return evaluate_directly(sites, sink, direct);
    }
    // Sites on no more lines than a tile has are served better line by line, where a kink is only a point.
    let order = if repays(ORDER) { ORDER } else { SMALL_ORDER };
    let covered = match (0..2).find(|&axis| wide == [true; 2] && lie_on_lines(sites, axis, order)) {
        Some(axis) => Err(Some(axis)),
        None if order == ORDER => cover::<ORDER>(sites, bounds, sink, f),
        None => cover::<SMALL_ORDER>(sites, bounds, sink, f),
    };
    let Err(rough) = covered else { return Ok(()) };
    let either = usize::from(!wide[0] || wide[1] && sites.len().is_multiple_of(2));
    let axis = rough.filter(|&axis| wide[axis]).unwrap_or(either);
    let [low, high] = bounds[axis];
    let middle = (0.5 * low + 0.5 * high).min(high.next_down());
    let mut count = 0;
    for i in 0..sites.len() {
        let below = sites[i].place[axis] <= middle;
        sites.swap(i, count);
        count += usize::from(below);
    }
    let (left, right) = sites.split_at_mut(count);
    let halves = rayon::join(|| evaluate(left, sink, least, f, direct), || evaluate(right, sink, least, f, direct));
    halves.0.and(halves.1)
}

fn bounds_of(sites: &[Site]) -> Bounds {
    let mut bounds = [[f64::INFINITY, f64::NEG_INFINITY]; 2];
    for site in sites {
        for (bounds, x) in bounds.iter_mut().zip(site.place) {
            *bounds = [if x < bounds[0] { x } else { bounds[0] }, if x > bounds[1] { x } else { bounds[1] }];
        }
    }
    bounds
}

fn evaluate_directly<E: Send>(
    sites: &[Site],
    sink: &Sink,
    direct: &(impl Fn(u32, &mut [f64]) -> Result<(), E> + Sync),
) -> Result<(), E> {
    let block = |sites: &[Site]| {
        let mut out = vec![0.0; sites.len() * sink.width];
        sites.iter().zip(out.chunks_mut(sink.width)).try_for_each(|(site, out)| direct(site.index, out))?;
        sink.store(sites, &out);
        Ok(())
    };
    if sites.len() <= 8 {
        return block(sites);
    }
    sites.chunks(8.max(sites.len() / 256)).shared_map(1, block).find(Result::is_err).unwrap_or(Ok(()))
}

/// Whether the sites have no more than this many places along an axis. It is at most [`ORDER`].
fn lie_on_lines(sites: &[Site], axis: usize, most: usize) -> bool {
    let (mut seen, mut count) = ([f64::NAN; (ORDER + 1).next_multiple_of(8)], 0);
    vectorised!({
        for site in sites {
            let mut known = false;
            for value in seen {
                known |= value == site.place[axis];
            }
            if !known {
                (seen[count], count) = (site.place[axis], count + 1);
                if count > most {
                    return false;
                }
            }
        }
        true
    })
}

/// Stores the outputs at the sites from tiles, or gives the axis along which that fails, if it is known.
fn cover<const N: usize>(
    sites: &[Site],
    bounds: Bounds,
    sink: &Sink,
    f: &(impl Fn([f64; 2]) -> Option<Outputs> + Sync),
) -> Result<(), Option<usize>> {
    let tiles = fit::<N>(bounds, sink.width, f)?;
    sites.chunks(32 * BLOCK).shared_for_each(1, |sites| {
        let mut out = vec![0.0; sites.len() * sink.width];
        let blocks = sites.chunks(BLOCK).zip(out.chunks_mut(BLOCK * sink.width));
        blocks.for_each(|(sites, out)| interpolate(&tiles, bounds, sites, out));
        sink.store(sites, &out);
    });
    Ok(())
}

/// A tile for each output, or the axis along which the function is too rough, if that is known.
fn fit<const N: usize>(
    bounds: Bounds,
    width: usize,
    f: &(impl Fn([f64; 2]) -> Option<Outputs> + Sync),
) -> Result<Vec<Tile<N>>, Option<usize>> {
    let grid = bounds.map(|[low, high]| nodes::<N>().map(|t| low + 0.5 * (t + 1.0) * (high - low)));
    let counts = bounds.map(|[low, high]| if high > low { N } else { 1 });
    let sample = |places: Vec<[usize; 2]>| -> Result<Vec<Outputs>, Option<usize>> {
        places.into_iter().shared_map(1, |[i, j]| f([grid[0][i], grid[1][j]])).collect::<Option<_>>().ok_or(None)
    };
    let tiles = |at: &dyn Fn(usize, usize, usize) -> (f64, f64)| {
        let square = |k| std::array::from_fn(|i| std::array::from_fn(|j| at(i, j, k)));
        (0..width).map(|k| Tile::new(&square(k))).collect::<Result<Vec<_>, _>>()
    };
    if counts != [N; 2] {
        let line = sample((0..N).map(|i| [i % counts[0], i % counts[1]]).collect())?;
        return tiles(&|i, j, k| line[if counts[0] == 1 { j } else { i }][k]);
    }
    // The edges find most rough boxes at a small part of the cost, since a kink that enters must cross one.
    let last = N - 1;
    let mut edges = Vec::new();
    for (axis, side) in [(0, last), (1, 0), (0, 0), (1, last)] {
        let edge = sample((0..N).map(|i| if axis == 0 { [i, side] } else { [side, i] }).collect())?;
        tiles(&|i, j, k| edge[[i, j][axis]][k])?;
        edges.push(edge);
    }
    let inner = sample((1..last).flat_map(|i| (1..last).map(move |j| [i, j])).collect())?;
    tiles(&|i, j, k| match (i, j) {
        _ if j == last => edges[0][i][k],
        (0, _) => edges[1][j][k],
        (_, 0) => edges[2][i][k],
        _ if i == last => edges[3][j][k],
        _ => inner[(i - 1) * (last - 1) + j - 1][k],
    })
}

impl<const N: usize> Tile<N> {
    fn new(samples: &[[(f64, f64); N]; N]) -> Result<Self, Option<usize>> {
        let all = || samples.iter().flatten();
        let first = samples[0][0].0;
        if all().all(|(value, _)| value.to_bits() == first.to_bits()) {
            return Ok(Self { coefficients: [[first; N]; N], logarithmic: false, terms: [1, 1] });
        }
        if !all().all(|(value, _)| value.is_finite()) {
            return Err(None);
        }
        let values = samples.map(|row| row.map(|(value, _)| value));
        let positive = all().all(|(value, _)| *value > 0.0);
        let size = smallest(all().map(|(value, floor)| if *floor > 0.0 { *floor } else { value.abs() }));
        let rounding = 8.0 * f64::EPSILON * largest(all().map(|(value, _)| value.abs()));
        let floored = all().all(|(_, floor)| *floor > 0.0);
        // Rounding excuses an error only where all the values are large. Beside an outlier it would swamp the small ones.
        let one_sign = positive || all().all(|(value, _)| *value < 0.0);
        let least = if one_sign { smallest(all().map(|(value, _)| value.abs())) } else { 0.0 };
        if floored && rounding > (100.0 * ACCURACY * size).max(1e3 * f64::EPSILON * least) {
            return Err(None);
        }
        match Self::series(&values, false, (ACCURACY * size).max(if floored { rounding } else { 0.0 })) {
            Err(_) if positive && !floored => Self::series(&values.map(|row| row.map(f64::ln)), true, ACCURACY),
            tile => tile,
        }
    }

    fn series(values: &Square<N>, logarithmic: bool, tolerance: f64) -> Result<Self, Option<usize>> {
        let transposed = |square: &Square<N>| -> Square<N> {
            let (mut product, transform) = ([[0.0; N]; N], TRANSFORMS[usize::from(N == ORDER)].as_chunks::<N>().0);
            vectorised!(for (sums, row) in product.iter_mut().zip(square) {
                for (value, terms) in row.iter().zip(transform) {
                    add_scaled(sums, *value, terms);
                }
            });
            std::array::from_fn(|k| product.map(|row| row[k]))
        };
        let coefficients = transposed(&transposed(values));
        let slice = |axis: usize, k: usize| -> f64 {
            largest((0..N).map(|m| if axis == 0 { coefficients[k][m] } else { coefficients[m][k] }.abs()))
        };
        let tails = [0, 1].map(|axis| slice(axis, N - 1) + slice(axis, N - 2));
        if tails[0].max(tails[1]) > tolerance {
            return Err(Some(usize::from(tails[1] > tails[0])));
        }
        let terms = [0, 1].map(|axis| (1..N).rfind(|&k| slice(axis, k) > 0.02 * tolerance).map_or(1, |k| k + 1));
        Ok(Self { coefficients, logarithmic, terms })
    }
}

fn interpolate<const N: usize>(tiles: &[Tile<N>], bounds: Bounds, sites: &[Site], out: &mut [f64]) {
    let mut basis = [[[1.0; BLOCK]; N]; 2];
    vectorised!({
        for (axis, basis) in basis.iter_mut().enumerate() {
            let [low, high] = bounds[axis];
            let scale = if high > low { 2.0 / (high - low) } else { 0.0 };
            for (t, site) in basis[1].iter_mut().zip(sites) {
                *t = (site.place[axis] - low) * scale - 1.0;
            }
            for k in 2..tiles.iter().map(|tile| tile.terms[axis]).max().unwrap_or(0) {
                let (t, last, before) = (basis[1], basis[k - 1], basis[k - 2]);
                for (i, term) in basis[k].iter_mut().enumerate() {
                    *term = (2.0 * t[i]).mul_add(last[i], -before[i]);
                }
            }
        }
        for (k, tile) in tiles.iter().enumerate() {
            let mut sum = [0.0; BLOCK];
            for (row, across) in tile.coefficients.iter().zip(&basis[0]).take(tile.terms[0]) {
                let mut inner = [0.0; BLOCK];
                for (c, down) in row.iter().zip(&basis[1]).take(tile.terms[1]) {
                    for i in 0..BLOCK {
                        inner[i] = c.mul_add(down[i], inner[i]);
                    }
                }
                for i in 0..BLOCK {
                    sum[i] = inner[i].mul_add(across[i], sum[i]);
                }
            }
            if tile.logarithmic {
                for value in &mut sum {
                    *value = exp(*value);
                }
            }
            for (out, value) in out.chunks_exact_mut(tiles.len()).zip(sum) {
                out[k] = value;
            }
        }
    })
}
