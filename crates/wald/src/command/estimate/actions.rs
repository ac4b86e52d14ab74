//! `--action`: the best of finitely many actions for each unit.

use super::call::Call;
use super::method::Addition;
use crate::Result;
use std::sync::Arc;

pub(super) fn plan(_call: &mut Call) -> Result<Option<Arc<dyn Addition>>> {
    Ok(None)
}
