//! Random problems, each checked by plain sums that share no code with the library, or against a known value.

mod closed;
mod open;
mod risks;

use crate::support::Random;
use rayon::prelude::*;
use std::ops::Range;

type Loss = Box<dyn Fn(f64, f64) -> f64 + Sync>;

/// Each kind of problem, with its share of a long sweep in hundredths.
const KINDS: [(&str, Kind, u32); 4] = [
    ("closed", closed::convex, 50),
    ("risk", risks::examine, 45),
    ("open", open::examine, 4),
    ("not-convex", closed::not_convex, 1),
];
type Kind = fn(&mut Random) -> Finding;

#[derive(Debug, PartialEq)]
enum Finding {
    Reached,
    /// The same, for a problem that `verify` takes, with whether it proved the bracket to its tolerance.
    Verified(bool),
    /// A refusal, or a true bracket that is too wide.
    Missed(String),
    False(String),
}

impl Finding {
    fn is_fault(&self) -> bool {
        matches!(self, Self::Missed(_) | Self::False(_))
    }

    fn refused(call: &str, error: &wald::Error) -> Self {
        let words = format!("{call}: {error}");
        if error.cause == wald::Cause::Inconsistent { Self::False(words) } else { Self::Missed(words) }
    }
}

fn log_uniform(random: &mut Random, low: f64, high: f64) -> f64 {
    random.between(low.ln(), high.ln()).exp()
}

fn findings(kind: Kind, seeds: Range<u32>) -> Vec<Finding> {
    let examine = |seed: u32| kind(&mut Random(u64::from(seed).wrapping_mul(0x2545_f491_4f6c_dd1d)));
    seeds.into_par_iter().with_max_len(8).map(examine).collect()
}

/// The problems with these seeds that did not reach a true answer.
fn faults(kind: Kind, seeds: Range<u32>) -> Vec<Finding> {
    findings(kind, seeds).into_iter().filter(Finding::is_fault).collect()
}

#[test]
fn closed_ranges_reach_their_tolerance_with_true_brackets() {
    assert_eq!(faults(closed::convex, 0..40), []);
}

#[test]
fn a_loss_that_is_not_convex_has_a_true_bracket() {
    assert_eq!(faults(closed::not_convex, 0..1), []);
}

#[test]
fn open_ranges_bracket_their_known_risks() {
    assert_eq!(faults(open::examine, 0..4), []);
}

#[test]
fn risks_hold_at_every_scale() {
    assert_eq!(faults(risks::examine, 0..24), []);
}

/// The benchmark's sweep. `SWEEP` sets the number of problems, `SWEEP_SEED` the first seed, and `SWEEP_KIND` one kind.
#[test]
#[ignore = "takes minutes"]
fn long_sweep() {
    let setting = |name: &str, default: u32| std::env::var(name).map_or(default, |value| value.parse().unwrap());
    let (first, only, mut untrue) = (setting("SWEEP_SEED", 1_000_000), std::env::var("SWEEP_KIND").ok(), 0);
    for (name, kind, share) in KINDS.into_iter().filter(|kind| only.as_ref().is_none_or(|only| only == kind.0)) {
        let count = (setting("SWEEP", 10_000) * if only.is_some() { 100 } else { share }).div_ceil(100);
        let found = findings(kind, first..first + count);
        found.iter().filter(|found| found.is_fault()).for_each(|found| println!("{found:?}"));
        let tally = |is: fn(&Finding) -> bool| found.iter().filter(|found| is(found)).count();
        let (reached, wrong) = (tally(|found| !found.is_fault()), tally(|found| matches!(found, Finding::False(_))));
        let in_scope = tally(|found| matches!(found, Finding::Verified(_)));
        let proved = tally(|found| *found == Finding::Verified(true));
        println!("sweep: {name} {count} {reached} {wrong} {in_scope} {proved}");
        untrue += wrong;
    }
    assert_eq!(untrue, 0);
}
