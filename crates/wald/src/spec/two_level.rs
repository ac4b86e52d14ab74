//! A two-level prior as JSON.

use super::Saved;
use crate::groups::{GroupPrior, Stratum};
use crate::learn::Regression;
use crate::{Error, Result, SharedFamily};
use serde::Deserialize;
use serde_json::{Value, json};

const FAMILY: &str = "groups";

pub(crate) fn two_level_json(prior: &GroupPrior, column: Option<&str>, regression: Option<&Regression>) -> Value {
    let mut json = json!({"family": FAMILY, "group": column, "link": prior.form.link_name(), "strata": prior.strata});
    if let Some(regression) = regression {
        json["covariates"] = json!(regression);
    }
    json
}

impl Saved {
    pub fn is_two_level(&self) -> bool {
        self.json["prior"]["family"] == FAMILY
    }

    /// The two-level prior that it holds, which is that of a unit at the means of any covariates.
    pub fn two_level_prior(&self, family: &SharedFamily) -> Result<GroupPrior> {
        self.check_model(family.name())?;
        let read = || {
            let strata = Vec::<Stratum>::deserialize(&self.json["prior"]["strata"]);
            let strata = strata.map_err(|error| Error::new(format!("its `strata` are damaged ({error})")))?;
            let Some(form) = family.conjugate_form() else { refuse!("`{}` takes no two-level prior", family.name()) };
            GroupPrior::new(form, strata)
        };
        read().map_err(|error| self.damaged(error))
    }
}
