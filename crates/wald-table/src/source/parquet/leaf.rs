//! One stored column, as Parquet holds it: the values that are present, and levels that place them in rows.

use bytes::Bytes;
use parquet::basic::Type;
use parquet::column::reader::ColumnReader;
use parquet::column::writer::ColumnWriter;
use parquet::data_type::{AsBytes, ByteArray, FixedLenByteArray, Int96};
use parquet::errors::{ParquetError, Result};
use parquet::schema::types::ColumnDescriptor;
use std::ops::Deref;

/// Each entry is a value, a null or an empty list. Levels that could only be 0 are left out.
#[derive(Clone)]
pub struct Leaf {
    pub values: Values,
    /// For each entry, how many of the optional or repeated fields on its path are present.
    pub definition: Vec<i16>,
    /// For each entry, the depth of the list that it continues, or 0 if it starts a row.
    pub repetition: Vec<i16>,
}

/// Strings of bytes, end to end. The library's own each hold a count of references, which threads would fight over.
#[derive(Clone, Default)]
pub struct Strings {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Strings {
    pub fn push(&mut self, string: &[u8]) {
        self.bytes.extend_from_slice(string);
        self.ends.push(self.bytes.len());
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..).map_while(|at| self.get(at))
    }

    pub fn get(&self, at: usize) -> Option<&[u8]> {
        let end = *self.ends.get(at)?;
        Some(&self.bytes[at.checked_sub(1).map_or(0, |before| self.ends[before])..end])
    }
}

/// Values that the library reads and writes as `T`.
trait Holder<T> {
    /// Adds the values that `read` gives, and passes on its count of rows.
    fn fill(&mut self, read: impl FnOnce(&mut Vec<T>) -> Result<usize>) -> Result<usize>;
    fn values(&self) -> impl Deref<Target = [T]>;
    fn bytes(&self) -> usize;
}

impl<T> Holder<T> for Vec<T> {
    fn fill(&mut self, read: impl FnOnce(&mut Vec<T>) -> Result<usize>) -> Result<usize> {
        read(self)
    }

    fn values(&self) -> impl Deref<Target = [T]> {
        self.as_slice()
    }

    fn bytes(&self) -> usize {
        size_of_val(self.as_slice())
    }
}

impl<T: AsBytes + From<ByteArray>> Holder<T> for Strings {
    fn fill(&mut self, read: impl FnOnce(&mut Vec<T>) -> Result<usize>) -> Result<usize> {
        let mut strings = Vec::new();
        let rows = read(&mut strings)?;
        self.ends.reserve(strings.len());
        strings.iter().for_each(|string| self.push(string.as_bytes()));
        Ok(rows)
    }

    fn values(&self) -> impl Deref<Target = [T]> {
        let (bytes, mut start) = (Bytes::copy_from_slice(&self.bytes), 0);
        let cut = |&end: &usize| ByteArray::from(bytes.slice(std::mem::replace(&mut start, end)..end)).into();
        self.ends.iter().map(cut).collect::<Vec<T>>()
    }

    fn bytes(&self) -> usize {
        self.bytes.len() + self.ends.len() * size_of::<u32>()
    }
}

macro_rules! physical_types {
    ($($name:ident($holder:ty) of $value:ty: $stored:ident, $reader:ident, $writer:ident;)*) => {
        #[derive(Clone)]
        pub enum Values {
            $($name($holder),)*
        }

        impl Values {
            pub fn new(stored: Type) -> Values {
                match stored {
                    $(Type::$stored => Values::$name(Default::default()),)*
                }
            }

            /// Their size in a file that has no dictionary or compression.
            pub fn bytes(&self) -> usize {
                match self {
                    $(Values::$name(values) => Holder::<$value>::bytes(values),)*
                }
            }
        }

        impl Leaf {
            /// Appends up to this many rows, and counts them.
            fn read_some(&mut self, reader: &mut ColumnReader, rows: usize) -> Result<usize> {
                let (definition, repetition) = (Some(&mut self.definition), Some(&mut self.repetition));
                match (reader, &mut self.values) {
                    $((ColumnReader::$reader(reader), Values::$name(values)) => {
                        Holder::fill(values, |values| Ok(reader.read_records(rows, definition, repetition, values)?.0))
                    })*
                    _ => unreachable!("a leaf and its reader are made for one column"),
                }
            }

            pub fn write(&self, writer: &mut ColumnWriter) -> Result<()> {
                let (definition, repetition) = (levels(&self.definition), levels(&self.repetition));
                match (writer, &self.values) {
                    $((ColumnWriter::$writer(writer), Values::$name(values)) => {
                        writer.write_batch(&Holder::<$value>::values(values), definition, repetition).map(drop)
                    })*
                    _ => unreachable!("a leaf and its writer are made for one column"),
                }
            }
        }
    };
}

physical_types! {
    Truth(Vec<bool>) of bool: BOOLEAN, BoolColumnReader, BoolColumnWriter;
    Int32(Vec<i32>) of i32: INT32, Int32ColumnReader, Int32ColumnWriter;
    Int64(Vec<i64>) of i64: INT64, Int64ColumnReader, Int64ColumnWriter;
    Int96(Vec<Int96>) of Int96: INT96, Int96ColumnReader, Int96ColumnWriter;
    Float(Vec<f32>) of f32: FLOAT, FloatColumnReader, FloatColumnWriter;
    Double(Vec<f64>) of f64: DOUBLE, DoubleColumnReader, DoubleColumnWriter;
    Bytes(Strings) of ByteArray: BYTE_ARRAY, ByteArrayColumnReader, ByteArrayColumnWriter;
    Fixed(Strings) of FixedLenByteArray: FIXED_LEN_BYTE_ARRAY, FixedLenByteArrayColumnReader, FixedLenByteArrayColumnWriter;
}

fn levels(levels: &[i16]) -> Option<&[i16]> {
    (!levels.is_empty()).then_some(levels)
}

impl Leaf {
    pub fn new(stored: Type) -> Leaf {
        Leaf { values: Values::new(stored), definition: Vec::new(), repetition: Vec::new() }
    }

    /// Appends exactly this many rows.
    pub fn read(&mut self, reader: &mut ColumnReader, column: &ColumnDescriptor, rows: usize) -> Result<()> {
        let highest = |levels: &[i16]| levels.iter().fold(0, |highest, level| level.cast_unsigned().max(highest));
        let (defined, repeated) = (self.definition.len(), self.repetition.len());
        let sound = self.read_some(reader, rows)? == rows
            && highest(&self.definition[defined..]) <= column.max_def_level().cast_unsigned()
            && highest(&self.repetition[repeated..]) <= column.max_rep_level().cast_unsigned();
        if sound { Ok(()) } else { Err(ParquetError::General(format!("column {} is damaged", column.path()))) }
    }

    /// Drops the entries that continue a list with no items, as DuckDB writes for a null array of fixed size.
    pub fn drop_padding(&mut self, filled: &[i16]) {
        if self.repetition.is_empty() {
            return;
        }
        let mut kept = 0;
        for at in 0..self.repetition.len() {
            let (defined, repeated) = (self.definition[at], self.repetition[at]);
            (self.definition[kept], self.repetition[kept]) = (defined, repeated);
            kept += usize::from(defined >= filled[repeated as usize]);
        }
        self.definition.truncate(kept);
        self.repetition.truncate(kept);
    }

    /// Fits the levels of these rows of a required field to an optional one.
    pub fn make_optional(&mut self, rows: usize) {
        self.definition.resize(self.definition.len().max(rows), 0);
        self.definition.iter_mut().for_each(|level| *level += 1);
    }
}
