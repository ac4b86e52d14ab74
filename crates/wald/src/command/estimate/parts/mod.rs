//! `--where` and `--by`: a table in parts, each with a fit of its own. A row in no part has empty results.

mod fits;
mod joined;
mod slice;

pub(super) use fits::Fits;

use super::call::{Call, Input};
use super::filter::Filter;
use super::method::{Method, Units};
use super::method_for;
use super::observations::Groups;
use crate::{Digest, Error, Result};
use joined::Joined;
use slice::Slice;
use std::sync::Arc;

/// The most values of `--by`.
const MOST_PARTS: usize = 10_000;

/// How a call's rows are divided, and the method for each part.
#[derive(Clone)]
pub(super) struct Parts {
    filter: Option<Filter>,
    /// The place of the column of `--by` among the needs.
    by: Option<usize>,
    /// One method for all, or else one for each value that has a saved prior.
    methods: Vec<(Option<String>, Arc<dyn Method>)>,
}

impl Parts {
    pub fn plan(call: &mut Call) -> Result<Self> {
        let filter = call.options.filter.clone().map(|test| Filter::plan(call, &test)).transpose()?;
        // A saved file may hold a prior for each value of a column.
        let Some(saved) = call.saved_prior()?.filter(|saved| saved.json["by"].is_object()) else {
            let (method, by) = (method_for(call)?, call.options.by.clone());
            require!(by.is_none() || method.learns(), "--by learns a prior for each value, and this call learns none");
            return Ok(Self { filter, by: by.map(|name| call.labels(&name)), methods: vec![(None, method)] });
        };
        let by = &saved.json["by"];
        let (Some(column), Some(priors)) =
            (by["column"].as_str(), by["priors"].as_object().filter(|all| !all.is_empty()))
        else {
            return Err(saved.damaged(Error::new("`by` needs a `column` and its `priors`")));
        };
        let (column, scope) = (call.options.by.get_or_insert(column.into()).clone(), call.options.scope.clone());
        let (unplanned, mut methods) = (call.clone(), Vec::new());
        for (label, prior) in priors {
            // Planning rewrites a call, so each value starts from the same one, and only the needs add up.
            *call = Call { needs: std::mem::take(&mut call.needs), ..unplanned.clone() };
            // While this value's method is planned, the file's name stands for its prior alone.
            call.options.scope = scope.clone().with_texts([(saved.name.clone(), prior.to_string())].into());
            methods.push((Some(label.clone()), method_for(call)?));
        }
        call.options.scope = scope;
        Ok(Self { filter, by: Some(call.labels(&column)), methods })
    }

    /// The method, or one that is like them all.
    pub fn method(&self) -> &Arc<dyn Method> {
        &self.methods[0].1
    }

    fn is_whole(&self) -> bool {
        self.filter.is_none() && self.by.is_none()
    }

    /// The rows of each part that has any, and the number that fail the test.
    fn divide<'a>(&self, input: &Input<'a>) -> Result<(Vec<Slice<'a>>, usize)> {
        let passes = self.filter.as_ref().map(|filter| filter.passes(input)).transpose()?;
        let passing = (0..input.frame.rows).filter(|&row| passes.as_ref().is_none_or(|passes| passes[row]));
        let left_out = input.frame.rows - passing.clone().count();
        let Some(by) = self.by else { return Ok((vec![Slice::of(input, None, passing.collect())], left_out)) };
        let groups = Groups::of_column(input.frame.columns[by]);
        require!(
            groups.count <= MOST_PARTS,
            Limit: "--by has {} values, and the limit is {MOST_PARTS}; use --group, which takes any number",
            groups.count
        );
        let mut members = vec![Vec::new(); groups.count];
        passing.filter_map(|row| Some((row, groups.of(row)?))).for_each(|(row, group)| members[group].push(row));
        let parts = groups.labels.into_iter().zip(members).filter(|(_, rows)| !rows.is_empty());
        Ok((parts.map(|(label, rows)| Slice::of(input, Some(label), rows)).collect(), left_out))
    }

    pub fn fit(&self, input: &Input) -> Result<Fits> {
        if self.is_whole() {
            return Ok(Fits::new(vec![(None, self.method().clone().fit(input)?)]));
        }
        if !self.method().learns() {
            // An input keeps what a fit has settled about its variances, so each fit has its own.
            let fit = |(label, method): &(Option<String>, Arc<dyn Method>)| {
                Ok((label.clone(), method.clone().fit(&Input::new(input.call, input.frame)?)?))
            };
            return self.methods.iter().map(fit).collect::<Result<_>>().map(Fits::new);
        }
        let (slices, left_out) = self.divide(input)?;
        let kept = slices.iter().any(|slice| !slice.rows.is_empty());
        require!(kept || left_out == 0, "no row passes --where; check the test against the table");
        require!(!slices.is_empty(), "no row has a value for --by");
        let fit = |slice: &Slice| {
            let fitted = self.method().clone().fit(&Input::new(input.call, &slice.frame())?);
            Ok((slice.label.clone(), fitted.map_err(|error| slice.blame(error))?))
        };
        slices.iter().map(fit).collect::<Result<_>>().map(Fits::new)
    }

    pub fn digest(&self, input: &Input) -> Result<Digest> {
        require!(self.by.is_none(), "--by needs the whole table, not a digest of its parts");
        if self.is_whole() {
            return self.method().digest(input);
        }
        let slice = &self.divide(input)?.0[0];
        self.method().digest(&Input::new(input.call, &slice.frame())?).map_err(|error| slice.blame(error))
    }

    pub fn fit_digest(&self, call: &Call, digest: &Digest) -> Result<Fits> {
        require!(self.by.is_none(), "--by needs the whole table, not a digest of its parts");
        Ok(Fits::new(vec![(None, self.method().clone().fit_digest(call, digest)?)]))
    }

    /// Does some work on the units of all parts as one table.
    pub fn with_units<T>(&self, fits: &Fits, input: &Input, work: impl FnOnce(&dyn Units) -> Result<T>) -> Result<T> {
        let (slices, left_out) = if self.is_whole() { (Vec::new(), 0) } else { self.divide(input)? };
        if self.is_whole() || input.frame.rows == 0 {
            return work(&*fits.first().units(input)?);
        }
        // With no part at all, one without rows still names the columns.
        let slices = if slices.is_empty() { vec![Slice::of(input, None, Vec::new())] } else { slices };
        let frames: Vec<_> = slices.iter().map(Slice::frame).collect();
        let inputs: Vec<_> = frames.iter().map(|frame| Input::new(input.call, frame)).collect::<Result<_>>()?;
        let mut parts = Vec::new();
        for (slice, input) in slices.iter().zip(&inputs) {
            let units = fits.of(slice.label.as_deref()).and_then(|fitted| fitted.units(input));
            parts.push((slice, units.map_err(|error| slice.blame(error))?));
        }
        work(&Joined::new(&parts, input, left_out)?)
    }
}
