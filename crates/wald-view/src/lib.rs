//! Results as aligned tables, pictures and pages, for the command line and for notebooks. It opens no files.
#![warn(missing_docs)]

mod chart;
mod grid;
mod look;
mod markup;
pub mod page;
mod picture;
mod results;
pub mod terminal;

pub use chart::Chart;
pub use grid::{Cells, Grid};
pub use look::Look;
pub use markup::escaped;
pub use picture::{Format, Picture};
pub use results::estimate::{Estimates, Excerpt, Inputs, VIEWS, label_column, result_cells};
pub use results::{Show, records};
