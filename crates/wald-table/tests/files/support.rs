use std::path::PathBuf;
use tempfile::TempDir;
use wald_table::{Added, Batch, Column, Destination, Error, Kind, ReadOptions, Table, Want};

/// Wants, written as `name` for numbers, `#name` for counts, `$name` for labels and `?name` for terms.
pub fn wants(spec: &str) -> Vec<Want> {
    let want = |word: &str| match word.split_at(1) {
        ("#", name) => Want::new(name, Kind::Count),
        ("$", name) => Want::new(name, Kind::Label),
        ("?", name) => Want::new(name, Kind::Term),
        _ => Want::new(word, Kind::Number),
    };
    spec.split_whitespace().map(want).collect()
}

/// A folder with one input file in it.
pub struct Sample {
    pub folder: TempDir,
    pub input: PathBuf,
    pub options: ReadOptions,
}

impl Sample {
    pub fn new(bytes: impl AsRef<[u8]>) -> Sample {
        let folder = tempfile::tempdir().unwrap();
        let input = folder.path().join("input");
        std::fs::write(&input, bytes).unwrap();
        Sample { folder, input, options: ReadOptions::default() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn open(&self, spec: &str) -> Result<Table, Error> {
        Table::open(&self.input, &wants(spec), &self.options)
    }

    pub fn read(&self, spec: &str) -> Result<Batch, Error> {
        self.open(spec)?.read()
    }

    /// The bytes of an output file that has the added column `half`.
    pub fn write(&self, spec: &str, name: &str) -> Result<Vec<u8>, Error> {
        self.open(spec)?.write(&Destination::File(self.path(name)), &["half".into()], None, halve)?;
        Ok(std::fs::read(self.path(name)).unwrap())
    }

    pub fn text(&self, spec: &str, name: &str) -> String {
        String::from_utf8(self.write(spec, name).unwrap()).unwrap()
    }
}

/// Half of the first wanted column.
pub fn halve(batch: &Batch) -> Result<Added, Error> {
    Ok(Added { columns: vec![numbers(batch, 0).iter().map(|value| value / 2.0).collect()], index: None })
}

pub fn numbers(batch: &Batch, column: usize) -> &[f64] {
    match &batch.columns[column] {
        Column::Numbers(values) => values,
        labels => panic!("expected numbers, found {labels:?}"),
    }
}

pub fn labels(codes: &[u32], levels: &[&str]) -> Column {
    Column::Labels { codes: codes.into(), levels: levels.iter().map(|&level| level.into()).collect() }
}

/// Compares so that NaN equals NaN.
#[track_caller]
pub fn assert_same(found: &[f64], expected: &[f64]) {
    assert_eq!(format!("{found:?}"), format!("{expected:?}"));
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T, Error>, words: &[&str]) {
    let message = result.err().expect("a refusal").to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{words:?} are not all in: {message}");
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut packer, bytes).unwrap();
    packer.finish().unwrap()
}
