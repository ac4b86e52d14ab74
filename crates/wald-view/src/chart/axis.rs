//! An axis: its ends, and round ticks between them.

use super::Scale;
use wald::words;

/// The share of a step by which rounding may put a tick past an end.
const ROUNDING: f64 = 1e-9;

pub(crate) struct Axis {
    /// The ends, as logarithms on a logarithmic axis.
    low: f64,
    high: f64,
    logarithmic: bool,
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    pub fn new(scale: &Scale, values: impl Iterator<Item = f64>, ticks: usize) -> Self {
        let logarithmic = scale.logarithmic;
        if !scale.names.is_empty() {
            let ticks = scale.names.iter().enumerate().map(|(i, name)| (i as f64, name.clone())).collect();
            return Self { low: scale.names.len() as f64 - 0.4, high: -0.6, logarithmic, ticks };
        }
        let place = |value: f64| if logarithmic { value.log10() } else { value };
        let places = values.chain(scale.from_zero.then_some(0.0)).map(place).filter(|place| place.abs() < 1e300);
        let (least, most) = places.fold((f64::INFINITY, f64::NEG_INFINITY), |(a, b), v| (a.min(v), b.max(v)));
        let margin = 0.04 * (most - least);
        let (mut low, mut high) = match scale.span {
            Some(span) => (place(span.low), place(span.high)),
            None if least > most => (0.0, 1.0),
            None => (if scale.from_zero && least == 0.0 { 0.0 } else { least - margin }, most + margin),
        };
        // Ends that differ only by rounding leave no room for ticks.
        if high - low <= 1e-12 * high.abs() + 1e-290 {
            let room = if high.abs() < 1e-280 { 1.0 } else { 0.1 * high.abs() };
            (low, high) = (if scale.from_zero && low == 0.0 { 0.0 } else { low - room }, high + room);
        }
        let rough = (high - low) / ticks as f64;
        let unit = 10f64.powf(rough.log10().floor());
        let step = unit * [1.0, 2.0, 5.0].into_iter().find(|m| m * unit * 1.42 >= rough).unwrap_or(10.0);
        let step = if logarithmic || scale.whole { step.ceil() } else { step };
        let places = (0..50).map(|i| ((low / step - ROUNDING).ceil() + f64::from(i)) * step + 0.0);
        let decimals = (-step.log10() - ROUNDING).ceil().max(0.0) as usize;
        let tick = |place: f64| match logarithmic {
            true if place.abs() > 4.0 => (10f64.powf(place), format!("1e{place}")),
            true => (10f64.powf(place), words::digits(10f64.powf(place), 1)),
            false if place == 0.0 => (place, "0".into()),
            false if decimals <= 5 && place.abs() < 1e7 => (place, format!("{place:.decimals$}")),
            false if (1e-3..1e7).contains(&place.abs()) => (place, words::digits(place, 14)),
            false => (place, format!("{:e}", words::digits(place, 14).parse().unwrap_or(place))),
        };
        // Powers of ten alone would leave a short logarithmic axis nearly bare.
        let finer = logarithmic && high - low < 2.5 && low > -4.0 && high < 4.0;
        let multiples = (-4..4).flat_map(|power| [1f64, 2.0, 5.0].map(|multiple| f64::from(power) + multiple.log10()));
        let places: Vec<f64> = if finer { multiples.filter(|&place| place >= low).collect() } else { places.collect() };
        let ticks = places.into_iter().take_while(|&place| place <= high + ROUNDING * step).map(tick).collect();
        Self { low, high, logarithmic, ticks }
    }

    /// How far along the axis a value is, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        ((if self.logarithmic { value.log10() } else { value }) - self.low) / (self.high - self.low)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_distinct_at_any_scale() {
        let labels = |low: f64, high: f64| -> Vec<String> {
            Axis::new(&Scale::default(), [low, high].into_iter(), 5).ticks.into_iter().map(|tick| tick.1).collect()
        };
        assert_eq!(labels(0.0, 1.0), ["0", "0.2", "0.4", "0.6", "0.8", "1.0"]);
        assert_eq!(labels(-1e-20, 1e-20), ["-1e-20", "-5e-21", "0", "5e-21", "1e-20"]);
        assert_eq!(labels(1000.0, 1000.002), ["1000.0000", "1000.0005", "1000.0010", "1000.0015", "1000.0020"]);
        assert_eq!(labels(5.0, 5.0), ["4.6", "4.8", "5.0", "5.2", "5.4"]);
    }
}
