//! One unit's posterior on cells of its own, and a group's.

use super::{Cumulants, Field, add_scaled, bernoulli};
use crate::compare::cells::{Cell, Line, Place, Spots, Values, interpolate};
use crate::compare::shape::Shape;
use crate::compare::sweep::{Step, sweep};
use crate::numeric::chebyshev::ORDER;
use crate::numeric::search::root_between;
use crate::{Monitor, Result};

pub(super) struct Piece {
    pub cell: Cell,
    pub density: Values,
    /// The probability that the unit is better than each node.
    pub above: Values,
    /// For a unit in a group, what knowing its θ does to the count of better units, times its density: the change in
    /// the mean, and in the second and third moments about the old mean.
    pub change: Option<Box<Cumulants>>,
}

/// A unit's pieces, rising.
#[derive(Default)]
pub(super) struct Profile(pub Vec<Piece>);

impl Profile {
    pub fn new(shape: &Shape, spots: &mut Spots) -> Result<Self> {
        let (cover, total) = shape.cover(spots)?;
        let scale = 1.0 / (total + shape.atoms.iter().map(|atom| atom.1).sum::<f64>());
        let ties = shape.atoms.iter().map(|&(atom, weight)| (Cell::tie(atom), [weight; ORDER]));
        let piece = |(cell, density): (Cell, Values)| Piece { cell, density, above: [0.0; ORDER], change: None };
        let mut pieces: Vec<Piece> = cover.into_iter().chain(ties).map(piece).collect();
        if !shape.atoms.is_empty() {
            pieces.sort_by(|a, b| a.cell.start().partial_cmp(&b.cell.start()).unwrap_or(std::cmp::Ordering::Equal));
        }
        let mut beyond = 0.0;
        for piece in pieces.iter_mut().rev() {
            piece.density.iter_mut().for_each(|density| *density *= scale);
            piece.above = piece.cell.above(&piece.density, beyond);
            beyond = piece.above[0];
        }
        Ok(Self(pieces))
    }

    /// The piece that reaches past a place, which it may not start until later.
    pub fn reaching(&self, place: Place) -> Option<&Piece> {
        self.0.get(self.0.partition_point(|piece| piece.cell.end() <= place))
    }

    pub fn above(&self, place: Place) -> f64 {
        match self.reaching(place) {
            None => 0.0,
            Some(piece) if piece.cell.start() >= place => piece.above[0],
            Some(piece) => interpolate(&piece.cell.nodes(), &piece.above, piece.cell.coordinate(place)),
        }
    }

    /// The place with this probability above it, and roughly the density there.
    pub fn quantile(&self, above: f64) -> (Place, f64) {
        let piece = &self.0[self.0.partition_point(|piece| piece.above[ORDER - 1] > above).min(self.0.len() - 1)];
        let (cell, next) = (piece.cell, piece.above.partition_point(|p| *p > above).clamp(1, ORDER - 1));
        let nodes = cell.nodes();
        let miss = |x: f64| Some(interpolate(&nodes, &piece.above, x) - above).filter(|miss| miss.abs() > 1e-6);
        let [first, second] = [next - 1, next].map(|k| (nodes[k], piece.above[k] - above));
        let x = match first.1 > 0.0 && second.1 < 0.0 {
            true => root_between(|x| miss(x).unwrap_or(0.0), first, second, 0.0),
            false if first.1 > 0.0 => second.0,
            false => first.0,
        };
        (cell.place(x), piece.density[next - 1].max(piece.density[next]))
    }
}

impl Piece {
    /// What the unit adds to the count of better units, if it is independent.
    pub(crate) fn cumulants(&self) -> Cumulants {
        vectorised!(bernoulli(&self.above))
    }
}

/// Gives `count` the cumulants of the count of a lone group's better units on each cell, and returns each unit's profile
/// if they are wanted.
pub(super) fn of_group(
    field: &Field,
    (line, monitor): (&Line, &Monitor),
    wanted: bool,
    mut count: impl FnMut(Cell, &Cumulants),
) -> Result<Vec<Profile>> {
    let group = &field.groups[0];
    let mut profiles: Vec<Profile> = group.units.iter().filter(|_| wanted).map(|_| Profile::default()).collect();
    sweep(line, &field.thetas, monitor, |slice| {
        let given = group.cumulants(slice);
        let total = mixed(&group.weights, &given);
        count(slice.spot.cell, &total);
        let mut pieces: Vec<Option<Piece>> = profiles.iter().map(|_| None).collect();
        for unit in slice.active.iter().filter(|_| wanted) {
            let (node, member) = (unit.index / group.units.len(), unit.index % group.units.len());
            let above = |member: usize| {
                let beyond = |(node, weight): (usize, &f64)| weight * slice.beyond[group.at(node).start + member];
                [group.weights.iter().enumerate().map(beyond).sum(); ORDER]
            };
            let empty = || Piece { cell: slice.spot.cell, density: [0.0; ORDER], above: above(member), change: None };
            let (piece, weight) = (pieces[member].get_or_insert_with(empty), group.weights[node]);
            let change = piece.change.get_or_insert_with(|| Box::new([[0.0; ORDER]; 3]));
            for (k, (p, density)) in unit.above.iter().zip(&unit.density).enumerate() {
                let gap = given[node][0][k] - p - total[0][k];
                piece.density[k] += weight * density;
                piece.above[k] += weight * (p - slice.beyond[unit.index]);
                change[0][k] += weight * density * gap;
                change[1][k] += weight * density * (given[node][1][k] - p * (1.0 - p) + gap * gap - total[1][k]);
                change[2][k] += weight * density * (given[node][2][k] - total[2][k]);
            }
        }
        profiles.iter_mut().zip(pieces).for_each(|(profile, piece)| profile.0.extend(piece));
        Step::Next
    })?;
    profiles.iter_mut().for_each(|profile| profile.0.reverse());
    Ok(profiles)
}

/// The cumulants of a mixture, by the law of total cumulance.
fn mixed(weights: &[f64], given: &[Cumulants]) -> Cumulants {
    let mut total = [[0.0; ORDER]; 3];
    weights.iter().zip(given).for_each(|(weight, given)| add_scaled(&mut total, *weight, given));
    for (weight, [mean, variance, _]) in weights.iter().zip(given) {
        let gap = block!(ORDER, |k| mean[k] - total[0][k]);
        let third = block!(ORDER, |k| gap[k] * (3.0 * variance[k] + gap[k] * gap[k]));
        add_scaled(&mut total, *weight, &[[0.0; ORDER], gap.map(|gap| gap * gap), third]);
    }
    total
}
