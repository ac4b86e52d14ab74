//! A model that is a Python log-density in x and θ.

use crate::scope::callback;
use crate::session::{Session, lock};
use pyo3::prelude::*;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use wald::model::{Argument, Arguments, Measure, Space};
use wald::numeric::chart::Points;
use wald::{Callback, Interval, Likelihood, Outcomes, Point, SharedFamily};

/// The attributes of a `wald.Likelihood`.
#[derive(FromPyObject)]
pub struct Density {
    name: String,
    #[pyo3(attribute("_vectorised"))]
    function: Py<PyAny>,
    argument: Option<String>,
    parameters: (f64, f64),
    outcomes: (f64, f64),
    discrete: bool,
    location: bool,
}

struct Defined {
    name: String,
    function: Callback,
    argument: Option<&'static str>,
    parameters: Interval,
    outcomes: Outcomes,
    location: bool,
}

/// The text for as long as the process runs, kept once however often it is asked for.
fn interned(text: String) -> &'static str {
    static KNOWN: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut known = lock(&KNOWN);
    let kept = known.get(&*text).copied().unwrap_or_else(|| text.leak());
    known.insert(kept);
    kept
}

/// Where an observation lies, from its ends.
pub fn outcomes((low, high): (f64, f64), discrete: bool) -> Outcomes {
    if discrete { Outcomes::Counts(Interval::new(low, high)) } else { Outcomes::Continuous(Interval::new(low, high)) }
}

impl Density {
    pub fn family(self, session: Session) -> SharedFamily {
        Arc::new(Defined {
            name: self.name,
            function: callback(self.function, session),
            argument: self.argument.map(interned),
            parameters: Interval::new(self.parameters.0, self.parameters.1),
            outcomes: outcomes(self.outcomes, self.discrete),
            location: self.location,
        })
    }
}

impl Defined {
    /// The log-densities, where one value may stand for a whole column.
    fn call(&self, x: &[f64], theta: &[f64], arguments: &[f64]) -> Vec<f64> {
        match x.is_empty() || theta.is_empty() {
            true => Vec::new(),
            false => (self.function)(&[x, theta, arguments][..2 + usize::from(self.argument.is_some())]),
        }
    }
}

impl Likelihood for Defined {
    fn name(&self) -> &str {
        &self.name
    }

    fn parameter_space(&self) -> Space {
        Space::Real(self.parameters)
    }

    fn sample_space(&self, _argument: f64) -> Outcomes {
        self.outcomes
    }

    fn log_density(&self, x: f64, theta: Point, argument: f64) -> f64 {
        self.call(&[x], &[theta.value], &[argument])[0]
    }

    fn add_log_densities(&self, x: f64, theta: &Points, argument: f64, out: &mut [f64]) {
        out.iter_mut().zip(self.call(&[x], &theta.value, &[argument])).for_each(|(sum, log)| *sum += log);
    }

    fn log_densities_at(&self, x: &[f64], theta: Point, arguments: &[f64]) -> Vec<f64> {
        self.call(x, &[theta.value], arguments)
    }

    fn arguments(&self) -> Arguments {
        self.argument.map(|name| Argument::new(name, Measure::Other)).into_iter().collect()
    }

    fn is_location(&self) -> bool {
        self.location
    }
}
