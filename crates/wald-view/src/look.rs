//! The user's choice of picture and title.

use crate::{Chart, Grid, Picture, Show};
use wald::{Dialect, Result};

/// Which picture to draw, and what to call it: the options `--view` and `--title`.
#[derive(Debug, Clone, Default)]
pub struct Look {
    /// One of [`VIEWS`](crate::VIEWS), instead of the picture that the call would choose.
    pub view: Option<String>,
    /// The title of the picture and of the report.
    pub title: Option<String>,
    /// How sentences spell options.
    pub dialect: Dialect,
}

impl Look {
    /// The picture of a result.
    pub fn picture(&self, result: &dyn Show) -> Result<Picture> {
        let charts = self.view.as_ref().map_or_else(|| result.charts(), |name| result.view(name))?;
        Ok(Picture::titled(charts, self.title.as_deref()))
    }

    /// The tables and pictures of a result's report.
    pub(crate) fn details(&self, result: &dyn Show) -> Result<(Vec<Grid>, Vec<Chart>)> {
        let (tables, charts) = result.details()?;
        Ok((tables, self.view.as_ref().map_or(Ok(charts), |name| result.view(name))?))
    }
}
