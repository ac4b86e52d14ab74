//! Sorting by a number.
//!
//! The standard library compiles its sort again for each comparison, at some 7 KB of code. This one is compiled once.

use smallvec::SmallVec;

/// A slice that can be sorted by a number.
pub trait SortOn<T> {
    /// A stable sort, in the order of [`f64::total_cmp`]. Negate the key to put the largest first.
    fn sort_on(&mut self, key: impl Fn(&T) -> f64);
}

impl<T> SortOn<T> for [T] {
    fn sort_on(&mut self, key: impl Fn(&T) -> f64) {
        if let Some(order) = order(self.len(), &|at| key(&self[at])) {
            arrange(order, &mut |a, b| self.swap(a, b));
        }
    }
}

/// For each place, the key of the item that belongs there, and where that item is now.
type Order = SmallVec<[(f64, usize); 16]>;

/// There is none if the items are in order already.
#[inline(never)]
fn order(count: usize, key: &dyn Fn(usize) -> f64) -> Option<Order> {
    let mut order: Order = (0..count).map(|at| (key(at), at)).collect();
    if order.is_sorted_by(|a, b| a.0.total_cmp(&b.0).is_le()) {
        return None;
    }
    order.sort_by(|a, b| a.0.total_cmp(&b.0));
    Some(order)
}

/// Follows each cycle of the permutation.
#[inline(never)]
fn arrange(mut order: Order, swap: &mut dyn FnMut(usize, usize)) {
    let order = order.as_mut_slice();
    for start in 0..order.len() {
        let mut place = start;
        loop {
            let from = std::mem::replace(&mut order[place].1, place);
            if from == start {
                break;
            }
            swap(place, from);
            place = from;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_the_standard_stable_sort() {
        let keys = [f64::NAN, -f64::NAN, f64::INFINITY, -0.0, 0.0, 1.0, -2.5];
        for count in 0..200 {
            let items: Vec<(f64, usize)> = (0..count).map(|i| (keys[(i * i + count) % 101 % keys.len()], i)).collect();
            let places = |items: &[(f64, usize)]| items.iter().map(|item| item.1).collect::<Vec<_>>();
            let (mut ours, mut standard) = (items.clone(), items);
            ours.sort_on(|item| item.0);
            standard.sort_by(|a, b| a.0.total_cmp(&b.0));
            assert_eq!(places(&ours), places(&standard));
            ours.sort_on(|item| -item.0);
            standard.sort_by(|a, b| b.0.total_cmp(&a.0));
            assert_eq!(places(&ours), places(&standard));
        }
    }
}
