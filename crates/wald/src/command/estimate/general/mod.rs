//! Likelihoods outside the exponential family.

use super::call::Call;
use super::method::Method;
use crate::Result;
use std::sync::Arc;

pub(super) fn plan(_call: &mut Call) -> Result<Option<Arc<dyn Method>>> {
    Ok(None)
}
