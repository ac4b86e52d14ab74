//! A two-level prior as JSON.

use crate::groups::{GroupPrior, Stratum};
use crate::learn::Regression;
use crate::spec::Saved;
use crate::{Error, Result, SharedFamily};
use serde::Deserialize;
use serde_json::{Value, json};

const FAMILY: &str = "groups";

pub(super) fn is_two_level(saved: &Saved) -> bool {
    saved.json["prior"]["family"] == FAMILY
}

pub(super) fn prior_json(prior: &GroupPrior, column: Option<&str>, regression: Option<&Regression>) -> Value {
    let mut json = json!({"family": FAMILY, "group": column, "link": prior.form.link_name(), "strata": prior.strata});
    if let Some(regression) = regression {
        json["covariates"] = json!(regression);
    }
    json
}

/// The two-level prior in a saved file, if it holds one. It is that of a unit at the means of any covariates.
pub(super) fn read_prior(saved: &Saved, family: &SharedFamily) -> Result<Option<GroupPrior>> {
    if !is_two_level(saved) {
        return Ok(None);
    }
    saved.check_model(family.name())?;
    let read = || {
        let strata = Vec::<Stratum>::deserialize(&saved.json["prior"]["strata"]);
        let strata = strata.map_err(|error| Error::new(format!("its `strata` are damaged ({error})")))?;
        let Some(form) = family.conjugate_form() else { refuse!("`{}` takes no two-level prior", family.name()) };
        GroupPrior::new(form, strata)
    };
    read().map(Some).map_err(|error| saved.damaged(error))
}
