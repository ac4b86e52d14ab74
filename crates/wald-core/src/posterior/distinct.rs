//! The rows of a table that repeat.

use super::Sample;
use crate::numeric::memory::zeros;
use rustc_hash::FxHashMap;

/// After so many rows, the search is given up unless so many of them were repeats.
const TRIALS: [(usize, usize); 2] = [(1 << 12, 1 << 5), (1 << 15, 1 << 13)];
/// The rows whose keys are found at a time.
const BLOCK: usize = 1 << 10;

/// The distinct rows in order of first appearance and each row's place among them, if rows repeat enough to pay.
pub fn distinct(x: &[f64], size: &[f64]) -> Option<(Sample, Vec<u32>)> {
    let mut places =
        FxHashMap::<(u64, u64), u32>::with_capacity_and_hasher(x.len().min(TRIALS[0].0), Default::default());
    // Whole numbers with x ≤ size < side, the commonest rows, index a triangle that holds one more than their place.
    let side = (2 * x.len().isqrt()).min(1280);
    let mut small: Vec<u32> = zeros(side * (side + 1) / 2);
    let (mut unique, mut index) = (Sample::default(), zeros::<u32>(x.len()));
    for (block, index) in index.chunks_mut(BLOCK).enumerate() {
        let (x, size) = (&x[block * BLOCK..], &size[block * BLOCK..]);
        if TRIALS.iter().any(|&(rows, repeats)| block * BLOCK == rows && unique.len() > rows - repeats) {
            return None;
        }
        vectorised!({
            let side = side as f64;
            for ((key, &x), &size) in index.iter_mut().zip(x).zip(size) {
                let fits = (0.0 <= x) & (x <= size) & (size < side) & (x == x.floor()) & (size == size.floor());
                // Adding 2⁵² leaves a whole number in the low bits.
                let place = (0.5 * size * (size + 1.0) + x + (1u64 << 52) as f64).to_bits() as u32;
                *key = if fits { place } else { u32::MAX };
            }
        });
        // Touching the triangle in a tight loop overlaps the cache misses, which the next would take one by one.
        std::hint::black_box(index.iter().fold(0, |sum, key| sum ^ small.get(*key as usize).unwrap_or(&0)));
        for ((key, &x), &size) in index.iter_mut().zip(x).zip(size) {
            let place = match small.get_mut(*key as usize) {
                Some(place) => place,
                // Whole numbers differ only in their high bits, which are turned down to where the hash mixes them.
                None => places.entry((x.to_bits().swap_bytes(), size.to_bits().swap_bytes())).or_default(),
            };
            if *place == 0 {
                unique.x.push(x);
                unique.size.push(size);
                *place = unique.len() as u32;
            }
            *key = *place - 1;
        }
    }
    (unique.len() < index.len()).then_some((unique, index))
}
