//! The types of a table's columns. Parquet has no durations, zone names or categories, so Arrow's writers record
//! them in a second schema, which is read for its hints and passed on.

use super::categories::{loosen_hint, loosen_pandas};
use super::shape::{Kind, Shape};
use base64::prelude::{BASE64_STANDARD, Engine};
use parquet::basic::{LogicalType, Repetition, Type as Stored};
use parquet::errors::Result;
use parquet::file::metadata::{FileMetaData, KeyValue};
use parquet::schema::types::{Type, TypePtr};
use polars_arrow_format::ipc::planus::{Builder, ReadAsRoot};
use polars_arrow_format::ipc::{self, Message, MessageHeader, MessageRef};
use std::sync::Arc;

const ARROW_SCHEMA: &str = "ARROW:schema";
/// An Arrow message starts with these bytes and its length.
const MESSAGE_MARK: [u8; 4] = [0xff; 4];
/// The metadata that stays true when columns are added. Spark's and Avro's would hide them.
const LASTING: [&str; 2] = ["pandas", "geo"];

#[derive(Clone, Default)]
pub struct Schema {
    pub fields: Vec<Field>,
    metadata: Vec<KeyValue>,
    arrow_metadata: Option<Vec<ipc::KeyValue>>,
}

#[derive(Clone)]
pub struct Field {
    pub stored: TypePtr,
    pub hint: Option<ipc::Field>,
}

/// The types of the columns that do not come from a Parquet file.
#[derive(Clone, Copy)]
pub enum Flat {
    Truth,
    Integer,
    Float,
    Text,
}

impl Flat {
    pub fn stored(self) -> Stored {
        match self {
            Flat::Truth => Stored::BOOLEAN,
            Flat::Integer => Stored::INT64,
            Flat::Float => Stored::DOUBLE,
            Flat::Text => Stored::BYTE_ARRAY,
        }
    }
}

impl Field {
    pub fn name(&self) -> &str {
        self.stored.name()
    }

    pub fn flat(name: &str, kind: Flat) -> Field {
        use ipc::{FloatingPoint, Int, Precision::Double, Type as Arrow};
        let (logical, arrow) = match kind {
            Flat::Truth => (None, Arrow::Bool(Box::default())),
            Flat::Integer => (None, Arrow::Int(Box::new(Int { bit_width: 64, is_signed: true }))),
            Flat::Float => (None, Arrow::FloatingPoint(Box::new(FloatingPoint { precision: Double }))),
            Flat::Text => (Some(LogicalType::String), Arrow::Utf8(Box::default())),
        };
        let stored = Type::primitive_type_builder(name, kind.stored()).with_logical_type(logical);
        let stored = stored.with_repetition(Repetition::OPTIONAL).build().expect("these types are all legal");
        let (name, type_, children) = (Some(name.into()), Some(arrow), Some(Vec::new()));
        let hint = ipc::Field { name, nullable: true, type_, children, dictionary: None, custom_metadata: None };
        Field { stored: Arc::new(stored), hint: Some(hint) }
    }

    /// The same field, allowed to be null.
    fn optional(&self) -> Result<Field> {
        let about = self.stored.get_basic_info();
        if about.repetition() != Repetition::REQUIRED {
            return Ok(self.clone());
        }
        let hint = self.hint.clone().map(|hint| ipc::Field { nullable: true, ..hint });
        Ok(Field { stored: placed(&self.stored, about.name(), Repetition::OPTIONAL)?, hint })
    }
}

/// The same type, with this name and repetition.
pub fn placed(field: &Type, name: &str, repetition: Repetition) -> Result<TypePtr> {
    let about = field.get_basic_info();
    let (converted, logical) = (about.converted_type(), about.logical_type_ref().cloned());
    let built = match field {
        &Type::PrimitiveType { physical_type, type_length, scale, precision, .. } => {
            Type::primitive_type_builder(name, physical_type)
                .with_length(type_length)
                .with_precision(precision)
                .with_scale(scale)
                .with_converted_type(converted)
                .with_logical_type(logical)
                .with_repetition(repetition)
                .build()
        }
        Type::GroupType { fields, .. } => Type::group_type_builder(name)
            .with_fields(fields.clone())
            .with_converted_type(converted)
            .with_logical_type(logical)
            .with_repetition(repetition)
            .build(),
    };
    built.map(Arc::new)
}

impl Schema {
    pub fn of(file: &FileMetaData) -> Schema {
        let (stored, all) = (file.schema().get_fields(), file.key_value_metadata().map_or(&[][..], Vec::as_slice));
        let arrow = all.iter().find(|pair| pair.key == ARROW_SCHEMA).and_then(|pair| decode(pair.value.as_ref()?));
        let ipc::Schema { fields: hints, custom_metadata: arrow_metadata, .. } = arrow.unwrap_or_default();
        let mut hints = hints.filter(|hints| hints.len() == stored.len()).into_iter().flatten();
        let fields = stored.iter().map(|stored| Field { stored: stored.clone(), hint: hints.next() }).collect();
        let metadata = all.iter().filter(|pair| LASTING.contains(&&*pair.key)).cloned().collect();
        Schema { fields, metadata, arrow_metadata }
    }

    /// What one file's schema says of a whole folder, in which any column may have nulls.
    pub fn of_folder(&self) -> Result<Schema> {
        Ok(Schema { fields: self.fields.iter().map(Field::optional).collect::<Result<_>>()?, ..Schema::default() })
    }

    /// Keeps only what stays true of categories when the rows of this many row groups are written again.
    pub fn loosen_categories(&mut self, groups: usize) {
        self.fields.iter_mut().flat_map(|field| &mut field.hint).for_each(|hint| loosen_hint(hint, groups > 1));
        let stays = |key: &str, value: &mut Option<String>| {
            if key == "pandas" {
                *value = value.take().and_then(loosen_pandas);
            }
            key != "pandas" || value.is_some()
        };
        self.metadata.retain_mut(|pair| stays(&pair.key, &mut pair.value));
        if let Some(pairs) = &mut self.arrow_metadata {
            pairs.retain_mut(|pair| stays(pair.key.as_deref().unwrap_or_default(), &mut pair.value));
        }
    }

    pub fn root(&self) -> Result<TypePtr> {
        let fields = self.fields.iter().map(|field| field.stored.clone()).collect();
        Type::group_type_builder("schema").with_fields(fields).build().map(Arc::new)
    }

    /// For each leaf, whether the least and greatest of its stored values are those of the values that they mean.
    pub fn sortable(&self) -> impl Iterator<Item = bool> {
        self.fields
            .iter()
            .flat_map(|field| Shape::of(field).roles())
            .map(|role| !matches!(role.kind, Kind::Long { .. }))
    }

    /// The metadata of a file with these columns.
    pub fn metadata(&self) -> Vec<KeyValue> {
        let hints: Option<Vec<_>> = self.fields.iter().map(|field| field.hint.clone()).collect();
        let arrow = hints.map(|hints| {
            let custom_metadata = self.arrow_metadata.clone();
            let schema = ipc::Schema { fields: Some(hints), custom_metadata, ..Default::default() };
            KeyValue::new(ARROW_SCHEMA.into(), encode(schema))
        });
        self.metadata.iter().cloned().chain(arrow).collect()
    }
}

/// Arrow's schema, unless it is damaged or has a type that is newer than this reader.
fn decode(text: &str) -> Option<ipc::Schema> {
    let bytes = BASE64_STANDARD.decode(text).ok()?;
    let message = if bytes.starts_with(&MESSAGE_MARK) { bytes.get(8..)? } else { &bytes };
    match MessageRef::read_as_root(message).ok()?.header().ok()?? {
        ipc::MessageHeaderRef::Schema(schema) => schema.try_into().ok(),
        _ => None,
    }
}

fn encode(schema: ipc::Schema) -> String {
    let header = Some(MessageHeader::Schema(Box::new(schema)));
    let message = Message { version: ipc::MetadataVersion::V5, header, body_length: 0, custom_metadata: None };
    let mut bytes = Builder::new().finish(&message, None).to_vec();
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    BASE64_STANDARD.encode([&MESSAGE_MARK[..], &(bytes.len() as u32).to_le_bytes(), &bytes].concat())
}
