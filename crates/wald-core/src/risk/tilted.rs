//! Probabilities on nodes at any θ, by tilting those at a nearby station: p_θ(x) ∝ p_θ₀(x) e^{(η − η₀) T(x)}.

use super::Nodes;
use crate::Pooling;
use crate::numeric::vector::{LANES, exp, sum};
use std::ops::Range;
use std::sync::OnceLock;

/// What is known about the stretch of θ between two edges.
struct Station {
    /// The nodes that matter anywhere on the stretch.
    window: Range<usize>,
    /// η₀, in the middle of the stretch.
    natural: f64,
    /// ln p_θ₀ at each of those nodes, and T less its value at the likeliest.
    logs: Vec<f64>,
    statistics: Vec<f64>,
}

/// Nodes for a closed span of θ, which is cut into stretches of about one standard error.
pub struct TiltedNodes {
    pub nodes: Nodes,
    pub edges: Vec<f64>,
    stations: Vec<OnceLock<Station>>,
}

impl TiltedNodes {
    pub fn new(nodes: Nodes, edges: Vec<f64>) -> Self {
        Self { stations: (1..edges.len()).map(|_| OnceLock::new()).collect(), nodes, edges }
    }

    /// The same stretches, over other nodes.
    pub fn with_nodes(self, nodes: Nodes) -> Self {
        Self::new(nodes, self.edges)
    }

    fn station(&self, theta: f64) -> &Station {
        let index = self.edges.partition_point(|&edge| edge < theta).clamp(1, self.stations.len()) - 1;
        self.stations[index].get_or_init(|| {
            let (nodes, model) = (&self.nodes, &self.nodes.model);
            let [a, b] = [index, index + 1].map(|edge| nodes.window(self.edges[edge]));
            // Whole vectors leave the sums over a window, and over what two share, no tail to take singly.
            let window =
                a.start.min(b.start) / LANES * LANES..a.end.max(b.end).next_multiple_of(LANES).min(nodes.len());
            let middle = 0.5 * (self.edges[index] + self.edges[index + 1]);
            let logs = nodes.log_probabilities(middle, window.clone());
            let likeliest = (0..logs.len()).max_by(|&i, &j| logs[i].total_cmp(&logs[j])).unwrap_or(0);
            let (centre, factor) = (nodes.data(window.start + likeliest).x, model.size());
            let factor = if model.family.pooling() == Pooling::Mean { factor } else { 1.0 };
            let statistics = window.clone().map(|j| factor * (nodes.data(j).x - centre)).collect();
            Station { window, natural: natural(model, middle), logs, statistics }
        })
    }

    /// The nodes that matter at θ.
    pub fn window(&self, theta: f64) -> Range<usize> {
        self.station(theta).window.clone()
    }

    /// Their probabilities at θ, which must be on or just off the same stretch as `near`.
    pub fn probabilities(&self, theta: f64, near: f64) -> Vec<f64> {
        let station = self.station(near);
        let (tilt, ends) = (natural(&self.nodes.model, theta) - station.natural, &station.statistics);
        // Beside an edge of the space η runs off to infinity, and outside an exponential family there is none.
        let mut p = match (tilt * (ends[ends.len() - 1] - ends[0])).abs() < 200.0 {
            true => each!(&station.logs, &station.statistics, |log, statistic| exp(tilt.mul_add(statistic, log))),
            false => self.nodes.probabilities(theta, station.window.clone()),
        };
        vectorised!({
            let share = 1.0 / sum(&p);
            p.iter_mut().for_each(|p| *p *= share);
        });
        p
    }
}

/// η(θ), or NaN.
fn natural(model: &crate::Model, theta: f64) -> f64 {
    model.family.exponential().map_or(f64::NAN, |family| family.natural(theta))
}
