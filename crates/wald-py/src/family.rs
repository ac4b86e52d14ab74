//! An exponential family whose T, η, A, h and carrier are Python functions.

use crate::density::{Density, outcomes};
use crate::session::{Session, lock};
use pyo3::prelude::*;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use wald::{Family, Interval, OneParameter, Outcomes, SharedFamily};

/// The most values that a function remembers.
const MEMORY: usize = 1 << 16;

/// The attributes of a `wald.Family`.
#[derive(FromPyObject)]
pub struct Exponential {
    name: String,
    #[pyo3(attribute("_parts"))]
    parts: [Py<PyAny>; 5],
    parameters: (f64, f64),
    outcomes: (f64, f64),
    discrete: bool,
}

/// A function of one number. Quadrature returns to the same points, so it remembers its values.
struct Part {
    function: Py<PyAny>,
    known: Mutex<HashMap<u64, f64>>,
    session: Session,
}

impl Part {
    fn at(&self, point: f64) -> f64 {
        if let Some(&value) = lock(&self.known).get(&point.to_bits()) {
            return value;
        }
        let Some(value) = self.session.call_back(|py| self.function.bind(py).call1((point,))?.extract()) else {
            return f64::NAN;
        };
        let mut known = lock(&self.known);
        if known.len() == MEMORY {
            known.clear();
        }
        known.insert(point.to_bits(), value);
        value
    }
}

struct Defined {
    name: String,
    statistic: Part,
    natural: Part,
    log_partition: Part,
    log_base: Part,
    log_carrier: Part,
    parameters: Interval,
    outcomes: Outcomes,
}

/// A model of the caller's.
#[derive(FromPyObject)]
pub enum Definition {
    Exponential(Exponential),
    Density(Density),
}

impl Definition {
    pub fn family(self, session: Session) -> SharedFamily {
        match self {
            Self::Exponential(definition) => definition.family(session),
            Self::Density(definition) => definition.family(session),
        }
    }
}

impl Exponential {
    fn family(self, session: Session) -> SharedFamily {
        let part = |function| Part { function, known: Mutex::default(), session: session.clone() };
        let [statistic, natural, log_partition, log_base, log_carrier] = self.parts.map(part);
        let (parameters, outcomes) =
            (Interval::new(self.parameters.0, self.parameters.1), outcomes(self.outcomes, self.discrete));
        let name = self.name;
        Arc::new(Defined { name, statistic, natural, log_partition, log_base, log_carrier, parameters, outcomes })
    }
}

impl Family for Defined {
    type Parameter = f64;
    type Observation = f64;
    type Statistic = f64;

    fn name(&self) -> &str {
        &self.name
    }

    fn statistic(&self, x: f64) -> f64 {
        self.statistic.at(x)
    }

    fn natural(&self, theta: f64) -> f64 {
        self.natural.at(theta)
    }

    fn log_partition(&self, theta: f64) -> f64 {
        self.log_partition.at(theta)
    }

    fn log_base(&self, x: f64) -> f64 {
        self.log_base.at(x)
    }

    fn log_carrier(&self, theta: f64) -> f64 {
        self.log_carrier.at(theta)
    }
}

impl OneParameter for Defined {
    fn parameters(&self) -> Interval {
        self.parameters
    }

    fn outcomes(&self, _size: f64) -> Outcomes {
        self.outcomes
    }
}
