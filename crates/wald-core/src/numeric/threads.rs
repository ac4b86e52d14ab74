//! Work that is shared among threads.
//!
//! Rayon's scheduler is compiled again for each parallel iterator, and here only once. That costs a few nanoseconds
//! and a slot in memory for each item, so a cheap pass over single rows should use rayon itself.

use rayon::prelude::*;
use std::sync::{Mutex, PoisonError};

/// Enough pieces for a thread that finishes early to find more.
const PIECES_A_THREAD: usize = 32;

/// Items that can be worked on by many threads.
pub trait Share: Iterator<Item: Send> + Sized {
    /// The result for every item, in order. A thread takes about `grain` items or more at a time.
    fn shared_map<R: Send>(self, grain: usize, f: impl Fn(Self::Item) -> R + Sync) -> Results<Self::Item, R> {
        let mut slots: Vec<_> = self.map(|item| (Some(item), None)).collect();
        let size = piece_size(slots.len(), grain);
        let (count, pieces) = (slots.len().div_ceil(size), Mutex::new(slots.chunks_mut(size)));
        repeat(count, &|| {
            let piece = pieces.lock().unwrap_or_else(PoisonError::into_inner).next();
            for (item, result) in piece.unwrap_or_default() {
                *result = item.take().map(&f);
            }
        });
        Results(slots.into_iter())
    }

    /// Like [`Share::shared_map`], for work that has no result.
    fn shared_for_each(self, grain: usize, f: impl Fn(Self::Item) + Sync) {
        self.shared_map(grain, f);
    }
}

impl<I: Iterator<Item: Send>> Share for I {}

/// The results of [`Share::shared_map`], which have all been computed.
pub struct Results<T, R>(std::vec::IntoIter<(Option<T>, Option<R>)>);

impl<T, R> Iterator for Results<T, R> {
    type Item = R;

    fn next(&mut self) -> Option<R> {
        self.0.next()?.1
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

#[inline(never)]
fn piece_size(items: usize, grain: usize) -> usize {
    match items / grain.max(1) {
        0 | 1 => items.max(1),
        pieces => items.div_ceil(pieces.min(PIECES_A_THREAD * rayon::current_num_threads())),
    }
}

#[inline(never)]
fn repeat(times: usize, job: &(dyn Fn() + Sync)) {
    if times == 1 { job() } else { (0..times).into_par_iter().with_max_len(1).for_each(|_| job()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_item_is_mapped_once_and_keeps_its_place() {
        for (count, grain) in [(0, 1), (1, 1), (2, 1), (63, 32), (64, 32), (1001, 0), (10_007, 3)] {
            let mut visits = vec![0; count];
            let squares = visits.iter_mut().enumerate().shared_map(grain, |(i, visits)| {
                *visits += 1;
                i * i
            });
            assert!(squares.eq((0..count).map(|i| i * i)));
            assert_eq!(visits, vec![1; count]);
        }
    }
}
