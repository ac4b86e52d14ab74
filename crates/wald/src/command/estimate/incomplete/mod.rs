//! Rows whose variance is estimated, or whose count is hidden or left out.

use super::call::Call;
use super::method::Method;
use crate::Result;
use std::sync::Arc;

pub(super) fn plan(_call: &mut Call) -> Result<Option<Arc<dyn Method>>> {
    Ok(None)
}
