//! The columns of `--rank` and `--top`.

use super::decision::chance;
use super::{Name, Table};
use crate::command::estimate::applied::Applied;
use crate::command::estimate::call::Call;
use crate::command::estimate::method::Finding;
use crate::compare::{Ranking, Ranks, Top, rank};
use crate::groups::Partition;
use crate::posterior::Gathered;
use crate::words::{digits, exact, percent, short};
use crate::{Error, Result};
use serde::Serialize;
use serde_json::{Value, json};
use std::sync::Arc;

pub(super) struct Plan {
    top: Option<Top>,
}

impl Plan {
    pub fn new(call: &Call) -> Result<Option<Self>> {
        let top = match call.options.top {
            None => None,
            Some(share) if share > 0.0 && share < 1.0 => Some(Top::Share(share)),
            Some(count) if count >= 1.0 && count.fract() == 0.0 => Some(Top::Count(count as usize)),
            Some(top) => refuse!("--top is {}, but it takes a whole number of units, or a share below 1", exact(top)),
        };
        Ok((call.options.rank || top.is_some()).then_some(Self { top }))
    }

    pub fn add(&self, table: &Table, applied: &mut Applied) -> Result<()> {
        let call = applied.call;
        let level = call.options.rank.then(|| call.level());
        let ranking = Ranking { best: call.best(), level, top: self.top, monitor: &call.options.monitor };
        let mut league = League { level: call.level(), exact: true, ..League::default() };
        let ranks = match &table.by {
            None => rank(table.posteriors, &ranking).inspect(|ranks| league.count(ranks)).map(columns),
            Some(by) => within_parts(table, &Partition::new(by.clone()), &ranking, &mut league),
        };
        let [mean, lower, upper, p_top] = ranks.map_err(|error| applied.blame(error))?;
        if let Some(Top::Count(top)) = self.top.filter(|_| table.by.is_none() && league.units > 0) {
            let units = league.units;
            require!(
                top <= units,
                "--top is {top}, but only {units} units have values; give fewer, or a share below 1"
            );
        }
        if league.units > 0 {
            league.describe([&mean, &lower, &upper], table.by.is_none().then_some(|unit| table.name(applied, unit)));
            let after_choice = usize::from(call.command == crate::Command::Choose);
            applied.rows.tally.findings.insert(after_choice, Arc::new(league));
        }
        if level.is_some() {
            applied.push_units("rank", mean);
            applied.push_units("rank_lower", lower);
            applied.push_units("rank_upper", upper);
        }
        if self.top.is_some() {
            applied.push_units("p_top", p_top);
        }
        Ok(())
    }

    pub fn legend(&self, call: &Call) -> Vec<String> {
        let among = if call.options.by.is_some() { " among the units with its value of --by" } else { "" };
        let rank = call.options.rank.then(|| {
            format!(
                "`rank` is a unit's expected rank{among}, where 1 is the {} theta, and `rank_lower` to `rank_upper` is \
                 its {} interval.",
                call.best_word(),
                percent(call.level())
            )
        });
        let top = self.top.map(|top| {
            let best = match top {
                Top::Count(count) => count.to_string(),
                Top::Share(share) => percent(share),
            };
            format!("`p_top` is the chance that a unit is one of the {} {best}{among}.", call.best_word())
        });
        rank.into_iter().chain(top).collect()
    }
}

fn columns(Ranks { rank: [mean, lower, upper], p_top, .. }: Ranks) -> [Vec<f64>; 4] {
    [mean, lower, upper, p_top]
}

/// Each unit's results among the units of its own part.
fn within_parts(table: &Table, parts: &Partition, ranking: &Ranking, league: &mut League) -> Result<[Vec<f64>; 4]> {
    let mut all = [(); 4].map(|()| vec![f64::NAN; table.posteriors.units()]);
    for members in parts.lists() {
        let blame = |error: Error| Error { row: error.row.map(|place| members[place] as usize), ..error };
        let ranks = rank(&Gathered::new(vec![table.posteriors], members.to_vec()), ranking).map_err(blame)?;
        league.count(&ranks);
        for (all, own) in all.iter_mut().zip(columns(ranks)) {
            members.iter().zip(own).for_each(|(unit, value)| all[*unit as usize] = value);
        }
    }
    Ok(all)
}

/// The unit with the best expected rank.
#[derive(Debug, Serialize)]
struct Leader {
    unit: Name,
    rank: f64,
    lower: f64,
    upper: f64,
}

/// How much the ranks can be trusted.
#[derive(Debug, Default, Serialize)]
struct League {
    units: usize,
    /// Whether the count of better units had its exact distribution.
    exact: bool,
    /// The number of places in the median unit's interval.
    median_span: Option<f64>,
    leader: Option<Leader>,
    /// The number of units that count as the best.
    top: Option<usize>,
    /// Of that many units with the highest `p_top`, the number and the share that are expected to belong.
    expected_in_top: Option<f64>,
    expected_share: Option<f64>,
    #[serde(skip)]
    level: f64,
}

impl League {
    fn count(&mut self, ranks: &Ranks) {
        self.units += ranks.units;
        self.exact &= ranks.exact;
        let Some(top) = ranks.top.filter(|top| *top > 0) else { return };
        let mut chances: Vec<f64> = ranks.p_top.iter().copied().filter(|p| !p.is_nan()).collect();
        chances.select_nth_unstable_by(top - 1, |a, b| b.total_cmp(a));
        let expected = self.expected_in_top.unwrap_or(0.0) + chances[..top].iter().sum::<f64>();
        let top = self.top.unwrap_or(0) + top;
        (self.top, self.expected_in_top, self.expected_share) =
            (Some(top), Some(expected), Some(expected / top as f64));
    }

    /// A leader is named if the units make one league.
    fn describe(&mut self, [mean, lower, upper]: [&[f64]; 3], name: Option<impl Fn(usize) -> Name>) {
        let ranked = || (0..mean.len()).filter(|unit| !mean[*unit].is_nan());
        let Some(first) = ranked().min_by(|a, b| mean[*a].total_cmp(&mean[*b])) else { return };
        let mut spans: Vec<f64> = ranked().map(|unit| upper[unit] - lower[unit] + 1.0).collect();
        let middle = spans.len() / 2;
        self.median_span = Some(*spans.select_nth_unstable_by(middle, f64::total_cmp).1);
        self.leader =
            name.map(|name| Leader { unit: name(first), rank: mean[first], lower: lower[first], upper: upper[first] });
    }
}

impl Finding for League {
    fn sentences(&self) -> Vec<String> {
        let level = percent(self.level);
        let leader = self.leader.as_ref().map(|Leader { unit, rank, lower, upper }| {
            let (units, rank) = (self.units, short(*rank));
            format!(
                "Of {units} units, {unit} has the best expected rank, {rank} ({level} interval {lower} to {upper})."
            )
        });
        let span = self.median_span.map(|span| {
            format!("A typical unit's {level} interval spans {span} place{}.", if span == 1.0 { "" } else { "s" })
        });
        let top =
            self.top.zip(self.expected_in_top.zip(self.expected_share)).map(|(top, (expected, share))| match top {
                1 => format!("The unit likeliest to be first has a chance of {}.", chance(share)),
                _ => format!(
                    "Of the {top} units likeliest to be at the top, {} ({}) are expected to belong there.",
                    if expected < 1e3 { digits(expected, 3) } else { exact(expected.round()) },
                    percent(share)
                ),
            });
        leader.into_iter().chain(span).chain(top).collect()
    }

    fn fields(&self, head: &mut Value) {
        head["ranking"] = json!(self);
    }
}
