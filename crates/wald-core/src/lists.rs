//! Sorting and parallel work, each compiled once. The usual calls are compiled again for every closure, and so
//! lengthen the build. They are still the better ones where a list is long and an item's work is slight.

use rayon::prelude::*;
use std::sync::{Mutex, PoisonError};

/// Sorts by a rising key, in the order of [`f64::total_cmp`]. Ties keep their order.
pub fn sort_by<T>(items: &mut [T], key: impl Fn(&T) -> f64) {
    // A negative number's bits grow as it falls.
    let rank = |bits: i64| if bits < 0 { bits ^ i64::MAX } else { bits };
    items.sort_by_cached_key(|item| rank(key(item).to_bits() as i64));
}

/// `f` at 0, 1, …, `count` − 1, shared among the threads.
pub fn in_parallel<T: Send>(count: usize, f: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let slots: Vec<Mutex<Option<T>>> = (0..count).map(|_| Mutex::new(None)).collect();
    at_each_place(count, &|i| *slots[i].lock().unwrap_or_else(PoisonError::into_inner) = Some(f(i)));
    slots.into_iter().filter_map(|slot| slot.into_inner().ok()?).collect()
}

#[inline(never)]
fn at_each_place(count: usize, f: &(dyn Fn(usize) + Sync)) {
    // One piece of work is not worth waking a thread for.
    if count == 1 { f(0) } else { (0..count).into_par_iter().for_each(f) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_order_is_that_of_a_stable_sort() {
        let keys = [2.0, -0.0, f64::NAN, 0.0, -3.5, f64::NEG_INFINITY, 2.0, -1e-310, -f64::NAN, f64::INFINITY, -3.5];
        let mut expected = super::in_parallel(keys.len(), |place| place);
        assert!(expected.iter().copied().eq(0..keys.len()));
        let mut got = expected.clone();
        expected.sort_by(|&a, &b| keys[a].total_cmp(&keys[b]));
        super::sort_by(&mut got, |&place| keys[place]);
        assert_eq!(got, expected);
    }
}
