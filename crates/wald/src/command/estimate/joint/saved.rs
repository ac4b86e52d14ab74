//! A prior for several metrics, as JSON.

use super::names::places;
use crate::Result;
use crate::joint::{Hedge, JointPrior, Matrix, MultiNormal};
use crate::spec::Saved;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The `model` of a saved file, and the `family` of its prior.
pub(super) const MODEL: &str = "several normals";
const FAMILY: &str = "joint";

#[derive(Serialize, Deserialize)]
struct Normal {
    mean: Vec<f64>,
    covariance: Vec<Vec<f64>>,
}

#[derive(Serialize, Deserialize)]
struct Separate {
    shares: Vec<f64>,
    marginals: Vec<Vec<[f64; 3]>>,
    dependence: Normal,
}

#[derive(Serialize, Deserialize)]
struct Written {
    family: String,
    metrics: Vec<String>,
    weights: Vec<f64>,
    components: Vec<Normal>,
    hedge: Option<Separate>,
}

impl Normal {
    fn of(normal: &MultiNormal) -> Self {
        Self { mean: normal.mean.clone(), covariance: normal.covariance.rows().map(Vec::from).collect() }
    }

    fn read(self) -> Result<MultiNormal> {
        let size = self.covariance.len();
        require!(self.covariance.iter().all(|row| row.len() == size), "a `covariance` is not square");
        Ok(MultiNormal { covariance: Matrix::new(size, |i, j| self.covariance[i][j]), mean: self.mean })
    }
}

pub(super) fn to_json(prior: &JointPrior, names: &[String]) -> Value {
    if prior.mixture.is_empty() {
        return json!({"family": "flat"});
    }
    let hedge = prior.hedge.clone().map(|Hedge { shares, marginals, dependence }| Separate {
        shares,
        marginals,
        dependence: Normal::of(&dependence),
    });
    let (weights, components) = prior.mixture.iter().map(|(weight, part)| (*weight, Normal::of(part))).unzip();
    json!(Written { family: FAMILY.into(), metrics: names.into(), weights, components, hedge })
}

/// A saved prior, for these of its metrics.
pub(super) fn read(saved: &Saved, names: &[String]) -> Result<JointPrior> {
    let json = &saved.json["prior"];
    if json["family"] == "flat" {
        return Ok(JointPrior::FLAT);
    }
    require!(json["family"] == FAMILY, "{} holds no prior for several metrics; learn one, and --save it", saved.name);
    let read = || {
        let Written { metrics, weights, components, hedge, .. } =
            Written::deserialize(json).map_err(|error| crate::Error::new(error.to_string()))?;
        require!(
            !weights.is_empty() && weights.len() == components.len(),
            "it needs `weights` and as many `components`"
        );
        let mixture = weights.into_iter().zip(components).map(|(weight, part)| Ok((weight, part.read()?)));
        let hedge = hedge.map(|Separate { shares, marginals, dependence }| {
            dependence.read().map(|dependence| Hedge { shares, marginals, dependence })
        });
        let prior = JointPrior { mixture: mixture.collect::<Result<_>>()?, hedge: hedge.transpose()? };
        prior.check(metrics.len())?;
        Ok(prior.select(&places(names, &metrics)?))
    };
    read().map_err(|error| saved.damaged(error))
}
