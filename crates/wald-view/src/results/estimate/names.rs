//! What units and axes are called, in the user's own words.

use super::{Estimates, Unit};
use std::collections::BTreeSet;
use wald::{Pooling, Role, words};

/// Names that mark a column as the units' labels wherever it stands.
const LABEL_NAMES: [&str; 4] = ["name", "label", "id", "unit"];

/// The first argument of a model, without its name: `pop/1e5` in `poisson(exposure=pop/1e5)`.
fn first_argument(model: &str) -> Option<&str> {
    let inside = model.split_once('(')?.1.trim_end().strip_suffix(')')?;
    let (mut depth, mut quoted) = (0, false);
    let ends = |letter: char| {
        quoted ^= letter == '`';
        depth += if quoted { 0 } else { i32::from(letter == '(') - i32::from(letter == ')') };
        letter == ',' && depth == 0 && !quoted
    };
    let first = inside.split(ends).next()?;
    let named = first
        .split_once('=')
        .filter(|(name, rest)| name.trim().chars().all(char::is_alphabetic) && !rest.starts_with('='));
    Some(named.map_or(first, |(_, value)| value).trim()).filter(|argument| !argument.is_empty())
}

/// An expression as a factor: without backticks, and in brackets unless it is one name or number.
fn factor(expression: &str) -> String {
    let one_name = expression.starts_with('`') && expression.matches('`').count() == 2 && expression.ends_with('`');
    let bare = expression.replace('`', "");
    if one_name || !bare.contains(['+', '-', '*', '/', ' ']) { bare } else { format!("({bare})") }
}

impl Estimates {
    pub(super) fn target(&self) -> String {
        self.fit.cost().target().to_string()
    }

    fn sides(&self) -> (&str, Option<&str>) {
        let (observed, model) = self.fit.plan().formula().rsplit_once('~').unwrap_or_default();
        (observed.trim(), first_argument(model))
    }

    /// The scale of θ and of the raw values, such as `hits / at_bats`.
    pub(super) fn scale(&self) -> String {
        let ((observed, argument), plan) = (self.sides(), self.fit.plan());
        let own = observed.replace('`', "");
        match plan
            .family()
            .map(|family| (super::noise::has_errors(family), family.pooling(), family.mean_and_sd(0.25, 1.0)))
        {
            _ if plan.needs().is_empty() => "theta".into(),
            None | Some((true, ..)) => own,
            // The mean of an observation is θ times the argument.
            Some((_, Pooling::Sum, Some((0.25, _)))) => {
                argument.map_or(own, |argument| format!("{} / {}", factor(observed), factor(argument)))
            }
            Some(_) => format!("theta, from {own}"),
        }
    }

    /// The scale of the estimates.
    pub(super) fn target_scale(&self) -> String {
        match (self.target(), self.scale()) {
            (target, scale) if target == "theta" => scale,
            (target, scale) if scale.starts_with("theta") => target,
            (target, scale) => format!("{target}, where theta is {scale}"),
        }
    }

    /// The model's first argument, which says how much a unit's raw value rests on.
    pub(super) fn size_name(&self) -> Option<String> {
        let name = self.sides().1.filter(|argument| argument.parse::<f64>().is_err())?.replace('`', "");
        Some(if self.fit.plan().pools() { format!("pooled {name}") } else { name })
    }

    /// The input columns that name the units: that of `--label`, or else one or two that stand before the numbers.
    pub(super) fn label_columns(&self) -> Vec<usize> {
        let (inputs, plan) = (&self.inputs, self.fit.plan());
        let columns = || 0..inputs.header.len();
        if let Some(label) = &plan.options().label {
            return crate::label_column(&inputs.header, label).into_iter().collect();
        }
        let numeric =
            inputs.used.iter().zip(plan.needs()).filter(|(_, need)| matches!(need.role, Role::Count | Role::Number));
        let numeric: Vec<usize> = numeric.map(|(&column, _)| column).collect();
        let leading = numeric.iter().min().map_or(0, |&first| first);
        let is_named = |column: usize| LABEL_NAMES.contains(&&*inputs.header[column].to_lowercase());
        let cells = |column: usize| {
            inputs.cells.values().filter_map(move |row| row.get(column)).filter(|cell| !cell.is_empty())
        };
        let distinct = |column: usize| cells(column).collect::<BTreeSet<_>>().len();
        let candidates: Vec<usize> = columns()
            .filter(|&column| !numeric.contains(&column) && (column < leading || is_named(column)))
            .filter(|&column| distinct(column) > usize::from(inputs.cells.len() > 1))
            .collect();
        let has_digits =
            |&column: &usize| cells(column).any(|cell| cell.contains(|letter: char| letter.is_ascii_digit()));
        let tells_apart = |&column: &usize| distinct(column) == cells(column).count();
        match candidates.iter().copied().filter(tells_apart).min_by_key(has_digits) {
            Some(column) => vec![column],
            None => candidates.into_iter().take(2).collect(),
        }
    }

    /// What to call each unit: by its label, or else by the data in its row.
    pub(super) fn labels(&self, units: &[&Unit]) -> Vec<String> {
        self.labels_without(units, None)
    }

    /// The same without a column that all of them share.
    pub(super) fn labels_without(&self, units: &[&Unit], shared: Option<&str>) -> Vec<String> {
        let (inputs, mut columns) = (&self.inputs, self.label_columns());
        columns.retain(|&column| shared.is_none_or(|name| !inputs.header[column].eq_ignore_ascii_case(name)));
        let from = |unit: &Unit, columns: &[usize]| {
            let row = inputs.cells.get(&unit.place)?;
            let part = |&column: &usize| match (inputs.header.get(column)?, row.get(column)?.trim()) {
                (_, "") => None,
                (name, cell) if cell.parse::<f64>().is_ok() => Some(format!("{name} {}", rounded(cell)).trim().into()),
                (_, cell) => Some(cell.to_string()),
            };
            Some(columns.iter().filter_map(part).collect::<Vec<_>>().join(", ")).filter(|label| !label.is_empty())
        };
        let label = |unit: &&Unit| match &unit.sample {
            Some((label, _)) => label.clone(),
            None if self.excerpt.units == 1 && columns.is_empty() => None,
            None => from(unit, &columns).or_else(|| from(unit, &inputs.used)),
        };
        units.iter().map(|unit| label(unit).unwrap_or_default()).collect()
    }
}

/// A cell as it is, unless it is a number with more decimals than a reader can use.
pub(super) fn rounded(cell: &str) -> String {
    let decimals = cell.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    match cell.trim().parse::<f64>() {
        Ok(value) if decimals > 5 => words::digits(value, 5.max(value.abs().log10() as usize + 3)),
        _ => cell.into(),
    }
}
