//! What a column's leaves stand for: values of some kind, in lists and records.

use super::schema::Field;
use parquet::basic::{ConvertedType as Converted, LogicalType, Repetition, TimeUnit, Type as Stored};
use parquet::schema::types::Type;
use polars_arrow_format::ipc;
use std::ops::Range;

pub struct Shape {
    /// The least definition level at which it is not null.
    pub present: i16,
    /// Counted from the column's first leaf.
    pub leaves: Range<usize>,
    pub holds: Holds,
}

pub enum Holds {
    Value(Kind),
    /// An item with this repetition level continues the list. A map is a list of records.
    List {
        item: Box<Shape>,
        depth: i16,
    },
    Record(Vec<(String, Shape)>),
}

/// What a leaf is to its column.
pub struct Role {
    pub kind: Kind,
    /// For each repetition level, the least definition level at which its list has an item.
    pub filled: Vec<i16>,
}

/// What a stored value means. A unit of time is given as the number of them in a second.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// The truth value, integer or float that is stored, or else bytes.
    Plain(Stored),
    /// The type of a column that has no values.
    Null,
    Unsigned,
    /// Polars' integer of 128 bits, whose low byte is first.
    Long {
        signed: bool,
    },
    Half,
    Decimal {
        scale: i32,
    },
    Date,
    Time {
        unit: i64,
    },
    Timestamp {
        unit: i64,
        zoned: bool,
    },
    Duration {
        unit: i64,
    },
    Interval,
    Text,
}

pub const MILLISECONDS: i64 = 1_000;
pub const MICROSECONDS: i64 = 1_000_000;
pub const NANOSECONDS: i64 = 1_000_000_000;

/// The definition and repetition levels that a path has reached.
#[derive(Clone, Copy)]
struct Levels {
    present: i16,
    depth: i16,
}

/// A pass over a field's leaves.
struct Walk<'a> {
    next: usize,
    /// Arrow's type for each leaf.
    hints: Vec<Option<&'a ipc::Type>>,
}

impl Shape {
    pub fn of(field: &Field) -> Shape {
        let mut walk = Walk { next: 0, hints: Vec::new() };
        field.hint.iter().for_each(|hint| walk.take_hints(hint));
        walk.field(&field.stored, Levels { present: 0, depth: 0 })
    }

    /// For each leaf, its kind and the lists around it.
    pub fn roles(&self) -> Vec<Role> {
        match &self.holds {
            &Holds::Value(kind) => vec![Role { kind, filled: vec![0] }],
            Holds::List { item, .. } => {
                let mut roles = item.roles();
                roles.iter_mut().for_each(|role| role.filled.insert(1, self.present + 1));
                roles
            }
            Holds::Record(parts) => parts.iter().flat_map(|(_, part)| part.roles()).collect(),
        }
    }
}

fn is_repeated(field: &Type) -> bool {
    field.get_basic_info().repetition() == Repetition::REPEATED
}

fn children(field: &Type) -> &[std::sync::Arc<Type>] {
    if field.is_group() { field.get_fields() } else { &[] }
}

impl<'a> Walk<'a> {
    fn take_hints(&mut self, hint: &'a ipc::Field) {
        match hint.children.as_deref().unwrap_or_default() {
            [] => self.hints.push(hint.type_.as_ref()),
            children => children.iter().for_each(|child| self.take_hints(child)),
        }
    }

    fn field(&mut self, field: &Type, levels: Levels) -> Shape {
        match field.get_basic_info().repetition() {
            Repetition::REQUIRED => self.content(field, levels),
            Repetition::OPTIONAL => self.content(field, Levels { present: levels.present + 1, ..levels }),
            Repetition::REPEATED => self.list(field, None, levels),
        }
    }

    /// A list whose items are the repeated field, or else the one field that it wraps.
    fn list(&mut self, repeated: &Type, wrapped: Option<&Type>, Levels { present, depth }: Levels) -> Shape {
        let inside = Levels { present: present + 1, depth: depth + 1 };
        let item = Box::new(match wrapped {
            Some(item) => self.field(item, inside),
            None => self.content(repeated, inside),
        });
        Shape { present, leaves: item.leaves.clone(), holds: Holds::List { item, depth: inside.depth } }
    }

    /// A field, apart from its own repetition.
    fn content(&mut self, field: &Type, levels: Levels) -> Shape {
        let first = self.next;
        let holds = match (field.get_basic_info().converted_type(), children(field)) {
            _ if field.is_primitive() => {
                self.next += 1;
                Holds::Value(kind(field).hinted(self.hints.get(first).copied().flatten()))
            }
            (Converted::LIST | Converted::MAP | Converted::MAP_KEY_VALUE, [repeated]) if is_repeated(repeated) => {
                // Old writers have no wrapper, and give these names to an item that is a record of one field.
                let is_item = repeated.name() == "array" || repeated.name() == format!("{}_tuple", field.name());
                let wrapped = match children(repeated) {
                    [only] if !is_item || is_repeated(only) => Some(&**only),
                    _ => None,
                };
                return self.list(repeated, wrapped, levels);
            }
            (_, fields) => {
                let parts = fields.iter().map(|part| (part.name().into(), self.field(part, levels)));
                Holds::Record(parts.filter(|(_, part)| !part.leaves.is_empty()).collect())
            }
        };
        Shape { present: levels.present, leaves: first..self.next, holds }
    }
}

fn kind(leaf: &Type) -> Kind {
    let about = leaf.get_basic_info();
    let unit = |unit: &TimeUnit| match unit {
        TimeUnit::MILLIS => MILLISECONDS,
        TimeUnit::MICROS => MICROSECONDS,
        TimeUnit::NANOS => NANOSECONDS,
    };
    match (about.logical_type_ref(), about.converted_type()) {
        (Some(LogicalType::Time(time)), _) => Kind::Time { unit: unit(&time.unit) },
        (Some(LogicalType::Timestamp(time)), _) => {
            Kind::Timestamp { unit: unit(&time.unit), zoned: time.is_adjusted_to_u_t_c }
        }
        (Some(LogicalType::Unknown), _) => Kind::Null,
        (Some(LogicalType::Float16), _) => Kind::Half,
        (_, Converted::UTF8 | Converted::JSON | Converted::ENUM) => Kind::Text,
        (_, Converted::UINT_8 | Converted::UINT_16 | Converted::UINT_32 | Converted::UINT_64) => Kind::Unsigned,
        (_, Converted::DECIMAL) => Kind::Decimal { scale: leaf.get_scale() },
        (_, Converted::DATE) => Kind::Date,
        (_, Converted::TIME_MILLIS) => Kind::Time { unit: MILLISECONDS },
        (_, Converted::TIME_MICROS) => Kind::Time { unit: MICROSECONDS },
        (_, Converted::TIMESTAMP_MILLIS) => Kind::Timestamp { unit: MILLISECONDS, zoned: true },
        (_, Converted::TIMESTAMP_MICROS) => Kind::Timestamp { unit: MICROSECONDS, zoned: true },
        (_, Converted::INTERVAL) => Kind::Interval,
        _ if leaf.get_physical_type() == Stored::INT96 => Kind::Timestamp { unit: NANOSECONDS, zoned: false },
        _ => Kind::Plain(leaf.get_physical_type()),
    }
}

impl Kind {
    pub fn is_binary(self) -> bool {
        matches!(self, Kind::Plain(Stored::BYTE_ARRAY | Stored::FIXED_LEN_BYTE_ARRAY))
    }

    /// The kind, with what only Arrow's type says of it.
    fn hinted(self, hint: Option<&ipc::Type>) -> Kind {
        use ipc::Type as Arrow;
        let unit = |unit| match unit {
            ipc::TimeUnit::Second => 1,
            ipc::TimeUnit::Millisecond => MILLISECONDS,
            ipc::TimeUnit::Microsecond => MICROSECONDS,
            ipc::TimeUnit::Nanosecond => NANOSECONDS,
        };
        let integer = matches!(self, Kind::Plain(Stored::INT32 | Stored::INT64));
        match (self, hint) {
            (_, Some(Arrow::Duration(duration))) if integer => Kind::Duration { unit: unit(duration.unit) },
            (_, Some(Arrow::Time(time))) if integer => Kind::Time { unit: unit(time.unit) },
            (_, Some(Arrow::Timestamp(time))) if integer => {
                Kind::Timestamp { unit: unit(time.unit), zoned: time.timezone.is_some() }
            }
            (Kind::Timestamp { unit, .. }, Some(Arrow::Timestamp(time))) if time.timezone.is_some() => {
                Kind::Timestamp { unit, zoned: true }
            }
            (Kind::Plain(Stored::INT64), Some(Arrow::Date(_))) => Kind::Timestamp { unit: MILLISECONDS, zoned: false },
            (Kind::Plain(Stored::FIXED_LEN_BYTE_ARRAY), Some(Arrow::Int(int))) if int.bit_width == 128 => {
                Kind::Long { signed: int.is_signed }
            }
            (Kind::Plain(Stored::BYTE_ARRAY), Some(Arrow::Utf8(_) | Arrow::LargeUtf8(_) | Arrow::Utf8View(_))) => {
                Kind::Text
            }
            _ => self,
        }
    }
}
