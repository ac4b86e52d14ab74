//! Tests of what a fit assumes.

/// One test of an assumption against the rows.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct Check {
    /// What is tested: `fit`, `pooling`, `precision` and so on.
    pub name: &'static str,
    /// Whether the rows bear it out.
    pub passed: bool,
    /// What was found, and if it failed, what follows from that.
    pub message: String,
    /// The figures in the message, by name.
    #[serde(flatten)]
    pub figures: std::collections::BTreeMap<&'static str, f64>,
}

impl Check {
    pub(super) fn new(name: &'static str, passed: bool, message: String, figures: &[(&'static str, f64)]) -> Self {
        Self { name, passed, message, figures: figures.iter().copied().collect() }
    }
}
