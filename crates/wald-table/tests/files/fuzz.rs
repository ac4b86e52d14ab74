use crate::support::*;
use fastrand::Rng;

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn noise(rng: &mut Rng, pieces: &[&str], most: usize) -> String {
    (0..rng.usize(..=most)).map(|_| pick(rng, pieces)).collect()
}

/// Tables several chunks long, with awkward cells wherever a chunk may end.
#[test]
fn any_sound_table_comes_back_unchanged() {
    for seed in 0..12 {
        let rng = &mut Rng::with_seed(seed);
        let separator = pick(rng, &[",", ";", "\t"]);
        let mut text = format!("note{separator}x\n");
        let (mut notes, mut values) = (Vec::new(), Vec::new());
        for _ in 0..20_000 {
            let note = noise(rng, &["a", "é", "\"", "\n", "\r\n", "\r", ",", ";", "\t", " ", "#"], 6);
            // Between tabs, a cell cannot hold both a tab and a line break.
            let note = if note.contains(['\n', '\r']) { note.replace('\t', "") } else { note };
            let value = Some(f64::from_bits(rng.u64(..))).filter(|value| value.is_finite()).unwrap_or(0.0);
            let needs_quotes =
                note.trim_start().starts_with('"') || note.contains(['\n', '\r']) || note.contains(separator);
            let cell =
                if needs_quotes || rng.bool() { format!("\"{}\"", note.replace('"', "\"\"")) } else { note.clone() };
            text += &format!("{cell}{separator}{value:e}{}", pick(rng, &["\n", "\r\n", "\r", "\n\n"]));
            notes.push(note);
            values.push(value);
        }
        let output = Sample::new(Sample::new(text).write("x", pick(rng, &["out.csv", "out.tsv"])).unwrap());
        let table = output.open("x half").unwrap();
        let batch = table.read().unwrap();
        assert!(numbers(&batch, 0) == values, "seed {seed}");
        assert!(numbers(&batch, 1).iter().zip(&values).all(|(half, value)| *half == value / 2.0), "seed {seed}");
        let cells = table.cells(&Vec::from_iter(0..batch.rows)).unwrap();
        assert!(cells.iter().map(|row| &row[0]).eq(&notes), "seed {seed}");
    }
}

/// Whatever is read is also written, with the same rows.
#[test]
fn any_text_gives_a_table_or_a_message() {
    let pieces =
        ["1", "23", "456", "1", ",", ",", ".", ";", "\t", "\n", "\n", "\r", "\"", " ", "#", "NA", "e", "-", "é", "\0"];
    let mut tables = 0;
    for seed in 0..4000 {
        let rng = &mut Rng::with_seed(seed);
        let header = pick(rng, &["x\n", "x,y\n1,", "y;x\r\n", "\u{feff}x\ty\n2\t", "x"]);
        let sample = Sample::new(format!("{header}{}", noise(rng, &pieces, 10)));
        let spec = pick(rng, &["x", "#x", "x ?x $x"]);
        let Ok(batch) = sample.read(spec) else { continue };
        if !matches!(batch.columns[0], wald_table::Column::Numbers(_)) {
            continue;
        }
        tables += 1;
        let rows: Vec<serde_json::Value> = serde_json::from_str(&sample.text(spec, "out.json")).unwrap();
        let halves: Vec<f64> = rows.iter().map(|row| row["half"].as_f64().unwrap_or(f64::NAN)).collect();
        assert_same(&halves, &halve(&batch).unwrap().columns[0]);
        let again = Sample::new(sample.write(spec, "out.csv").unwrap()).read("#half").unwrap();
        let present = |values: &[f64]| values.iter().filter(|value| !value.is_nan()).count();
        assert_eq!(present(numbers(&again, 0)), present(&halves), "seed {seed}");
    }
    assert!(tables > 500);
}
