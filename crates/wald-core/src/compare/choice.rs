//! Choosing between the arms of each test.

use super::Best;
use super::best::{Contest, contest, contests};
use super::cells::Accuracy;
use super::contrast::{self, contrast};
use crate::groups::Partition;
use crate::numeric::threads::Share;
use crate::numeric::vector::LANES;
use crate::posterior::Nodes;
use crate::{Distribution, Law, Monitor, Posteriors, Result};

/// The most arms in one test.
pub const MOST_ARMS: usize = 100_000;

/// A chance, or a loss in sds, below which the quadrature's error leaves no sure digits, for independent arms and for
/// arms that share a level. It is given as 0.
const RESOLUTION: [f64; 2] = [1e-13, 1e-6];

/// What is asked about the arms.
#[derive(Clone, Copy)]
pub struct Choosing<'a> {
    /// Which units are the arms of one test. Units that depend on one another must make up one test.
    pub tests: &'a Partition,
    /// Which θ is the best.
    pub best: Best,
    /// Whether each unit is a control, if arms are to be compared with one.
    pub controls: Option<&'a [bool]>,
    /// The level of the equal-tailed intervals.
    pub level: f64,
    /// Stops the work.
    pub monitor: &'a Monitor,
}

/// Whether a test could be decided. Arms that are missing do not count.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// It has results.
    Decided,
    /// It has no arm.
    Empty,
    /// It has one arm.
    OneArm,
    /// It has no control.
    NoControl,
    /// It has more than one control.
    SeveralControls,
}

/// A column for each result, with NaN for a unit that has none.
#[derive(Debug, Clone)]
pub struct Choice {
    /// The chance that the arm is the best of its test. Ties are broken at random.
    pub p_best: Vec<f64>,
    /// How much better the best θ of its test is expected to be than its own.
    pub expected_loss: Vec<f64>,
    /// 1 for the arm with the least expected loss, and 0 for the rest.
    pub chosen: Vec<f64>,
    /// Each arm against its test's control.
    pub contrasts: Option<Contrasts>,
    /// One for each test.
    pub verdicts: Vec<Verdict>,
}

/// Each arm against its test's control, which itself has NaN.
#[derive(Debug, Clone)]
pub struct Contrasts {
    /// The chance that the arm is strictly better.
    pub p_better: Vec<f64>,
    /// The mean of θ less the control's, and its interval's lower and upper ends.
    pub difference: [Vec<f64>; 3],
    /// The same for θ over the control's, less 1, where both are positive.
    pub lift: [Vec<f64>; 3],
}

/// One arm's posterior given each node.
pub(super) struct Arm {
    given: Given,
    /// Its mean and sd given each node, and its mean over them all.
    pub moments: Vec<(f64, f64)>,
    pub mean: f64,
}

enum Given {
    Laws(Vec<Law>, crate::Interval),
    Distributions(Vec<Distribution>),
}

impl Arm {
    fn new(given: Given, weights: &[f64]) -> Self {
        let moments: Vec<(f64, f64)> = match &given {
            Given::Laws(laws, _) => laws.iter().map(Law::moments).collect(),
            Given::Distributions(thetas) => thetas.iter().map(Distribution::moments).collect(),
        };
        Self { mean: moments.iter().zip(weights).map(|(moments, weight)| weight * moments.0).sum(), given, moments }
    }

    fn at_nodes(nodes: &dyn Nodes, unit: usize) -> Self {
        let given = match nodes.laws(unit) {
            Some(laws) => Given::Laws(laws, nodes.given(0, unit).space),
            None => Given::Distributions((0..nodes.weights().len()).map(|node| nodes.given(node, unit)).collect()),
        };
        Self::new(given, nodes.weights())
    }

    pub fn laws(&self) -> Option<&[Law]> {
        if let Given::Laws(laws, _) = &self.given { Some(laws) } else { None }
    }

    pub fn given(&self, node: usize) -> Distribution {
        match &self.given {
            Given::Laws(laws, space) => Distribution { range: *space, space: *space, ..laws[node].into() },
            Given::Distributions(thetas) => thetas[node].clone(),
        }
    }

    /// The mean and the sd, or where they do not exist, the mode and its width.
    pub fn bulk(&self, node: usize) -> (f64, f64) {
        match self.moments[node] {
            (mean, sd) if sd.is_finite() => (mean, sd),
            _ => self.given(node).parts.iter().flat_map(|part| part.1.bumps()).next().unwrap_or((0.0, 1.0)),
        }
    }
}

/// Compares the arms of each test. For independent arms, probabilities are right to 1e-10, and for arms that share a
/// level to 1e-4.
pub fn choose(posteriors: &dyn Posteriors, choosing: &Choosing) -> Result<Choice> {
    let tests = choosing.tests;
    let width = 3 + if choosing.controls.is_some() { contrast::WIDTH } else { 0 };
    let verdicts: Vec<_> = (0..tests.groups()).map(|_| std::sync::OnceLock::new()).collect();
    let columns = tests.columns(width, |test, out| {
        let members = tests.members(test);
        require!(
            members.len() <= MOST_ARMS,
            Limit: "this row's test has {} arms, and the limit is {MOST_ARMS}; say which rows make up each test or \
             each arm, or ask for ranks",
            members.len()
        );
        let verdict = Test::new(posteriors, members)?.decide(choosing, members, out)?;
        verdicts[test].get_or_init(|| verdict);
        Ok(())
    })?;
    let mut columns = columns.into_iter();
    let mut next = || columns.next().unwrap_or_default();
    Ok(Choice {
        p_best: next(),
        expected_loss: next(),
        chosen: next(),
        contrasts: choosing.controls.map(|_| Contrasts {
            p_better: next(),
            difference: [next(), next(), next()],
            lift: [next(), next(), next()],
        }),
        verdicts: verdicts.into_iter().map(|verdict| verdict.into_inner().unwrap_or(Verdict::Empty)).collect(),
    })
}

/// The arms of one test that are not missing.
struct Test {
    arms: Vec<Arm>,
    /// Each arm's place among the test's units.
    places: Vec<usize>,
    /// The nodes' probabilities.
    weights: Vec<f64>,
}

impl Test {
    fn new(posteriors: &dyn Posteriors, members: &[u32]) -> Result<Self> {
        let mut test = Self { arms: Vec::new(), places: Vec::new(), weights: vec![1.0] };
        let units = members.iter().map(|unit| *unit as usize).enumerate();
        let Some(dependence) = posteriors.dependence() else {
            for (place, unit) in units {
                let Some(theta) = posteriors.of(unit).map_err(|error| error.at_row(unit))? else { continue };
                test.arms.push(Arm::new(Given::Distributions(vec![theta]), &test.weights));
                test.places.push(place);
            }
            return Ok(test);
        };
        let present = units.filter(|(_, unit)| dependence.group_of(*unit).is_some());
        let mut groups = present.clone().filter_map(|(_, unit)| dependence.group_of(unit));
        let Some(group) = groups.next() else { return Ok(test) };
        require!(groups.all(|other| other == group), "a test's arms must all be of one group");
        let nodes = dependence.nodes(group);
        test.weights = nodes.weights().to_vec();
        require!(!test.weights.is_empty(), Limit: "this test lies too far from the prior; check the units of each");
        (test.places, test.arms) = present.map(|(place, unit)| (place, Arm::at_nodes(&*nodes, unit))).unzip();
        Ok(test)
    }

    /// Fills in the results of the test's units, one after another's.
    fn decide(&self, choosing: &Choosing, members: &[u32], out: &mut [f64]) -> Result<Verdict> {
        let is_control = |arm: &usize| choosing.controls.is_some_and(|is| is[members[self.places[*arm]] as usize]);
        let control = match (0..self.arms.len()).filter(is_control).collect::<Vec<_>>()[..] {
            _ if self.arms.is_empty() => return Ok(Verdict::Empty),
            _ if self.arms.len() == 1 => return Ok(Verdict::OneArm),
            [] if choosing.controls.is_some() => return Ok(Verdict::NoControl),
            [] => None,
            [control] => Some(control),
            _ => return Ok(Verdict::SeveralControls),
        };
        let sign = choosing.best.sign();
        let leader = first_largest(self.arms.iter().map(|arm| sign * arm.mean));
        let Contest { chances, regret } = self.contest(leader, choosing)?;
        let resolution = RESOLUTION[usize::from(self.weights.len() > 1)];
        let scale = crate::numeric::largest(self.arms.iter().map(|arm| arm.bulk(self.weights.len() / 2).1));
        let regret = if regret < resolution * scale { 0.0 } else { regret };
        // Where a mean does not exist nor does a loss, and the likeliest arm is chosen.
        let finite = self.arms.iter().all(|arm| arm.mean.is_finite());
        let chosen = if finite { leader } else { first_largest(chances.iter().copied()) };
        let width = out.len() / members.len();
        let fill = |(place, out): (usize, &mut [f64])| {
            let Ok(arm) = self.places.binary_search(&place) else { return Ok(()) };
            let sure = |chance: f64| {
                if chance < resolution {
                    0.0
                } else if chance > 1.0 - resolution {
                    1.0
                } else {
                    chance
                }
            };
            out[0] = sure(chances[arm]);
            out[1] = if finite { regret + sign * (self.arms[leader].mean - self.arms[arm].mean) } else { f64::NAN };
            out[2] = f64::from(arm == chosen);
            if let Some(control) = control.filter(|control| *control != arm) {
                let (pair, tail) = ([&self.arms[arm], &self.arms[control]], 0.5 * (1.0 - choosing.level));
                contrast(pair, &self.weights, (choosing.best, tail), &mut out[3..])?;
                out[3] = sure(out[3]);
            }
            choosing.monitor.check()
        };
        match control.is_some() && choosing.tests.groups() < 8 {
            true => out.chunks_mut(width).enumerate().shared_map(1, fill).collect::<Result<()>>()?,
            false => out.chunks_mut(width).enumerate().try_for_each(fill)?,
        }
        Ok(Verdict::Decided)
    }

    /// The outcome over all nodes, with the regret of the arm whose mean over them is the best.
    fn contest(&self, leader: usize, choosing: &Choosing) -> Result<Contest> {
        let (sign, centre) = (choosing.best.sign(), self.arms[leader].mean);
        let accuracy = if self.weights.len() == 1 { Accuracy::EXACT } else { Accuracy::CLOSE };
        let laws: Option<Vec<&[Law]>> = self.arms.iter().map(Arm::laws).collect();
        let mut total = Contest { chances: vec![0.0; self.arms.len()], regret: 0.0 };
        for first in (0..self.weights.len()).step_by(LANES) {
            let nodes = first..self.weights.len().min(first + LANES);
            let quick =
                |laws: &Vec<&[Law]>| contests(laws.iter().map(|laws| &laws[nodes.clone()]), centre, choosing.best);
            let quick = laws.as_ref().and_then(quick);
            for (lane, node) in nodes.clone().enumerate() {
                let (weight, own) = (self.weights[node], self.arms[leader].moments[node].0);
                if let Some(quick) = quick.as_ref().filter(|quick| quick.sound[lane]) {
                    total.chances.iter_mut().zip(&quick.chances).for_each(|(sum, more)| *sum += weight * more[lane]);
                    total.regret += weight * sign * (quick.top[lane] + (centre - own));
                    continue;
                }
                let thetas: Vec<Distribution> = self.arms.iter().map(|arm| arm.given(node)).collect();
                let leader = (leader, self.arms[leader].bulk(node).0);
                let Contest { chances, regret } =
                    contest(&thetas, leader, (choosing.best, accuracy), choosing.monitor)?;
                crate::numeric::vector::add_scaled(&mut total.chances, weight, &chances);
                total.regret += weight * regret;
            }
        }
        Ok(total)
    }
}

fn first_largest(values: impl Iterator<Item = f64>) -> usize {
    values.enumerate().fold((0, f64::NEG_INFINITY), |best, next| if next.1 > best.1 { next } else { best }).0
}
