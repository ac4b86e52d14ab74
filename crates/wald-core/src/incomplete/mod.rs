//! Rows whose variance is estimated, or whose count is hidden or left out.
