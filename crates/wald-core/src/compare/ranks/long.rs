//! Ranks in a long table. One pass tallies the count of better units at every place, and a second reads each unit's
//! rank from it.

use super::count::at_most;
use super::profile::{Profile, of_group};
use super::standings::{Standings, Tally};
use super::{Cumulants, Field, Ranking, Ranks, bernoulli};
use crate::compare::cells::{Line, Place, Spots, Values};
use crate::compare::shape::{Conjugates, Shape};
use crate::numeric::chebyshev::{ORDER, Panel};
use crate::numeric::search::rising_root;
use crate::numeric::threads::Share;
use crate::numeric::vector::dot;
use crate::{Belief, Posteriors, Result, Tails};
use rustc_hash::FxHashMap;

/// The units in one thread's piece of a pass, and the pieces whose results are held at once.
const PIECE: usize = 2048;
const WAVE: usize = 32;
/// Among more groups than this, the doubt that a group's units share is a negligible part of a rank's. So it is in a
/// group with more units than this, which settle its level.
const MOST_GROUPS: usize = 2000;
const MOST_MEMBERS: usize = 5000;
/// The most cells, which fill 500 MB. Units share them unless each is a million times narrower than the population.
const MOST_CELLS: usize = 300_000;
/// Where the count's own sd is below this share of the spread that a unit's θ gives its rank, it is left out. That
/// moves an interval's end by under 0.002 of that spread.
const QUIET: f64 = 0.04;

/// Units that one thread takes together.
enum Piece<'a> {
    Independent(&'a [u32]),
    Group(usize),
}

/// What the second pass gives for one unit.
type Outcome = (usize, [f64; 4]);

struct Passes<'a> {
    posteriors: &'a dyn Posteriors,
    line: &'a Line,
    ranking: &'a Ranking<'a>,
}

pub(super) fn rank(posteriors: &dyn Posteriors, line: &Line, ranking: &Ranking) -> Result<Ranks> {
    let (mut pieces, mut independent) = (Vec::new(), Vec::new());
    match posteriors.dependence() {
        None => independent.extend(0..posteriors.units() as u32),
        Some(dependence) => {
            for group in 0..dependence.groups() {
                match dependence.members(group) {
                    members if dependence.groups() <= MOST_GROUPS && (2..=MOST_MEMBERS).contains(&members.len()) => {
                        pieces.push(Piece::Group(group));
                    }
                    members => independent.extend(members),
                }
            }
        }
    }
    pieces.extend(independent.chunks(PIECE).map(Piece::Independent));
    let (passes, mut tally) = (Passes { posteriors, line, ranking }, Tally::default());
    for wave in pieces.chunks(WAVE) {
        let tallies: Vec<Result<Tally>> = wave.iter().shared_map(1, |piece| passes.tally(piece)).collect();
        tallies.into_iter().try_for_each(|more| more.map(|more| tally.merge(more)))?;
        require!(
            tally.cells() <= MOST_CELLS,
            Limit: "these units are so many and so precise that their posteriors hardly overlap; sort the estimates to \
             rank them"
        );
    }
    let standings = Standings::new(tally);
    let mut ranks = Ranks::empty(posteriors.units(), standings.units, ranking, false);
    let top = ranks.top.map(|top| (top as f64, standings.place_of(top as f64)));
    let reader = Reader { standings: &standings, level: ranking.level, top };
    for wave in pieces.chunks(WAVE) {
        for outcomes in wave.iter().shared_map(1, |piece| passes.read(piece, &reader)) {
            outcomes?.into_iter().for_each(|(unit, outcome)| ranks.set(unit, outcome));
        }
    }
    Ok(ranks)
}

impl Passes<'_> {
    fn each_profile(&self, units: &[u32], mut visit: impl FnMut(usize, &Profile)) -> Result<()> {
        let mut spots = Spots::new(self.line);
        let mut priors: FxHashMap<*const Belief, Option<Conjugates>> = FxHashMap::default();
        for unit in units.iter().map(|unit| *unit as usize) {
            let quick = self.posteriors.update_of(unit).and_then(|(belief, data)| {
                priors
                    .entry(belief)
                    .or_insert_with(|| Conjugates::new(belief, self.line))
                    .as_ref()?
                    .shape(data, self.line)
            });
            let general = || Ok(self.posteriors.of(unit)?.map(|theta| Shape::new(&theta, self.line)));
            let shape = quick.map_or_else(general, |shape| Ok(Some(shape)));
            let profile = shape.and_then(|shape| shape.map(|shape| Profile::new(&shape, &mut spots)).transpose());
            if let Some(profile) = profile.map_err(|error| error.at_row(unit))? {
                visit(unit, &profile);
            }
            self.ranking.monitor.check()?;
        }
        Ok(())
    }

    fn field(&self, group: usize) -> Field {
        let mut field = Field::default();
        self.posteriors.dependence().into_iter().for_each(|dependence| field.add(dependence, group));
        field
    }

    fn tally(&self, piece: &Piece) -> Result<Tally> {
        let mut tally = Tally::default();
        match *piece {
            Piece::Independent(units) => self.each_profile(units, |_, profile| {
                tally.units += 1;
                profile.0.iter().for_each(|piece| tally.add(piece.cell, &piece.cumulants()));
            })?,
            Piece::Group(group) => {
                let field = self.field(group);
                tally.units = field.groups[0].units.len();
                of_group(&field, (self.line, self.ranking.monitor), false, |cell, count| tally.add(cell, count))?;
            }
        }
        Ok(tally)
    }

    fn read(&self, piece: &Piece, reader: &Reader) -> Result<Vec<Outcome>> {
        let mut outcomes = Vec::new();
        match *piece {
            Piece::Independent(units) => {
                self.each_profile(units, |unit, profile| outcomes.push((unit, reader.read(profile, 1))))?;
            }
            Piece::Group(group) => {
                let field = self.field(group);
                let profiles = of_group(&field, (self.line, self.ranking.monitor), true, |_, _| ())?;
                let units = field.groups[0].units.iter().zip(&profiles);
                outcomes.extend(units.map(|(unit, profile)| (*unit, reader.read(profile, profiles.len()))));
            }
        }
        Ok(outcomes)
    }
}

struct Reader<'a> {
    standings: &'a Standings,
    level: Option<f64>,
    /// The number of best units, and the place that so many are expected to be better than.
    top: Option<(f64, Place)>,
}

impl Reader<'_> {
    /// The mean rank, its interval and the chance of being among the best, for a unit in a group of this size.
    fn read(&self, profile: &Profile, members: usize) -> [f64; 4] {
        let mut unit =
            Unit { standings: self.standings, profile, margin: members as f64, leaves: FxHashMap::default() };
        let [mean, lower, upper] = self.level.map_or([f64::NAN; 3], |level| {
            [unit.mean(), unit.quantile(0.5 - 0.5 * level), unit.quantile(0.5 + 0.5 * level)]
        });
        [mean, lower, upper, self.top.map_or(f64::NAN, |top| unit.chance_of_top(top))]
    }
}

/// One unit's distribution of rank.
struct Unit<'a> {
    standings: &'a Standings,
    profile: &'a Profile,
    /// The most that knowing the unit's θ can move the count.
    margin: f64,
    /// On each leaf that has been needed and that it has mass on: that mass, and the count of the other units.
    leaves: FxHashMap<usize, Option<Box<(Values, Cumulants)>>>,
}

impl Unit<'_> {
    /// An independent unit is better than itself half the time.
    fn mean(&self) -> f64 {
        let pieces = self.profile.0.iter();
        let all: f64 = pieces.clone().map(|piece| self.standings.mean(&piece.cell, &piece.density)).sum();
        let change = pieces.map(|piece| Some(piece.cell.integral(&piece.change.as_ref()?[0]))).sum::<Option<f64>>();
        (1.0 + all + change.unwrap_or(-0.5)).max(1.0)
    }

    /// The least rank that has this probability at or below it.
    fn quantile(&mut self, share: f64) -> f64 {
        let (place, density) = self.profile.quantile(share);
        let [count, sd, rate] = self.standings.at(place);
        let (score, units) = (Tails::below(share).score(), self.standings.units as f64);
        let spread = rate * (-0.5 * score * score).exp() * 0.4 / density;
        let mut rank = count + 0.5 - share;
        if !(sd + self.margin < QUIET * spread && spread.is_finite()) {
            let miss = |rank: f64| match self.at_most(rank) - share {
                _ if rank < 0.0 => -1.0,
                _ if rank > units => 1.0,
                miss => miss,
            };
            let start = rank + score * (spread.hypot(sd) - spread).max(0.0).min(sd);
            rank = rising_root(miss, start, 0.5 + 0.2 * sd, 0.01);
        }
        rank.ceil().clamp(1.0, units)
    }

    fn chance_of_top(&mut self, (top, place): (f64, Place)) -> f64 {
        let [_, sd, rate] = self.standings.at(place);
        // A cell is about ten of the unit's sds wide.
        let piece = self.profile.reaching(place).filter(|piece| piece.cell.start() < place);
        let is_quiet = |cell: &crate::compare::cells::Cell| {
            let reach = 6.0 * (sd + self.margin) / rate;
            let (x, alike) = (cell.coordinate(place), cell.atom.is_some() || place.1 == 0.5);
            let inside = cell.low < x - reach && x + reach < cell.high;
            alike
                && rate > 0.0
                && sd + self.margin < 0.5 * QUIET * rate * 0.1 * cell.width()
                && (inside || self.is_smooth())
        };
        let chance = match piece {
            _ if top >= self.standings.units as f64 => 1.0,
            Some(piece) if is_quiet(&piece.cell) => self.profile.above(place),
            _ => self.at_most(top),
        };
        if chance < 1e-6 { 0.0 } else { chance.min(1.0) }
    }

    fn is_smooth(&self) -> bool {
        self.profile.0.iter().all(|piece| piece.cell.atom.is_none())
    }

    /// The probability of this rank or a better one.
    fn at_most(&mut self, rank: f64) -> f64 {
        let (leaves, pieces) = (&self.standings.leaves, &self.profile.0);
        let undecided = self.standings.undecided(rank - 1.0, self.margin);
        let mut chance = leaves.get(undecided.end).map_or(0.0, |leaf| self.profile.above(leaf.cell.start()));
        let first = leaves.partition_point(|leaf| leaf.cell.start() < pieces[0].cell.start());
        let end = leaves.partition_point(|leaf| leaf.cell.end() <= pieces[pieces.len() - 1].cell.end());
        for leaf in undecided.start.max(first)..undecided.end.min(end) {
            if let Some(known) = self.leaves.entry(leaf).or_insert_with(|| on_leaf(self.standings, self.profile, leaf))
            {
                chance += vectorised!(dot(&known.0, &at_most(rank - 1.0, &known.1, &known.0)));
            }
        }
        chance
    }
}

/// A unit's mass at each of a leaf's nodes, and the count of the others given that it lies there.
fn on_leaf(standings: &Standings, profile: &Profile, leaf: usize) -> Option<Box<(Values, Cumulants)>> {
    let (cell, mut count) = (standings.leaves[leaf].cell, standings.leaves[leaf].cumulants);
    let piece = profile.reaching(cell.start());
    let piece = piece.filter(|piece| piece.cell.start() <= cell.start() && piece.cell.atom == cell.atom)?;
    let resample = |values: &Values| piece.cell.resample(&piece.cell.panel(*values), &cell);
    let density = resample(&piece.density);
    match &piece.change {
        None => super::add_scaled(&mut count, -1.0, &bernoulli(&resample(&piece.above))),
        Some(change) => {
            let change = change.each_ref().map(resample);
            for k in (0..ORDER).filter(|k| density[*k] > 0.0) {
                let shift = change[0][k] / density[k];
                count[0][k] += shift;
                count[1][k] += change[1][k] / density[k] - shift * shift;
                count[2][k] += change[2][k] / density[k];
            }
        }
    }
    let rule = Panel::weights();
    Some(Box::new((block!(ORDER, |k| cell.width() * rule[k] * density[k]), count)))
}
