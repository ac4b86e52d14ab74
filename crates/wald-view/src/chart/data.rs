//! What a chart shows, as JSON for those who would draw it their own way.

use super::{Chart, Ink, Layer, Mark, Scale};
use serde_json::{Value, json};

impl Chart {
    /// Its title, axes and layers. A coordinate that is not finite is null.
    pub(crate) fn data(&self) -> Value {
        let layers: Vec<Value> = self.layers.iter().map(Layer::data).collect();
        json!({ "title": self.title, "x": self.x.data(), "y": self.y.data(), "layers": layers })
    }
}

impl Scale {
    fn data(&self) -> Value {
        let range = self.span.map(|span| [span.low, span.high]);
        json!({ "label": self.label, "range": range, "log": self.logarithmic, "names": self.names })
    }
}

impl Layer {
    fn data(&self) -> Value {
        let mark = match self.mark {
            Mark::Line => "line",
            Mark::Guide => "guide",
            Mark::Bars => "bars",
            Mark::Area => "area",
            Mark::Dots => "dots",
            Mark::Rings => "rings",
            Mark::Diamonds => "diamonds",
            Mark::Stems => "stems",
        };
        let [x, y] = [0, 1].map(|axis| self.points.iter().map(|point| point[axis]).collect::<Vec<_>>());
        let ink: Value = match self.ink {
            Ink::Series(place) => place.into(),
            Ink::Grey => "grey".into(),
            Ink::Black => "black".into(),
        };
        json!({ "label": self.label, "mark": mark, "ink": ink, "x": x, "y": y, "names": self.names })
    }
}
