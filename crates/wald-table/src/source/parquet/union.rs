//! The type that holds a column's values from all the files of a folder.

use super::hints::restate;
use super::schema::{Field, Schema, placed};
use super::shape::{Holds, Kind, Shape};
use crate::error::show;
use parquet::basic::{ConvertedType as Converted, LogicalType, Type as Stored};
use parquet::schema::types::{Type, TypePtr};
use std::sync::Arc;

/// A leaf's type, and what its values mean.
pub type Typed = (TypePtr, Kind);

/// Columns that hold the values of both, or else words for what they differ in.
pub fn of(a: &Schema, b: &Schema) -> Result<Schema, String> {
    let names = [a, b].map(|schema| schema.fields.iter().map(Field::name).collect::<Vec<_>>());
    if names[0] != names[1] {
        let lone = names.iter().flatten().find(|name| names.iter().any(|names| !names.contains(name)));
        return Err(
            lone.map_or("the order of their columns".into(), |name| format!("their columns: one lacks {}", show(name)))
        );
    }
    let mut united = a.clone();
    for (field, other) in united.fields.iter_mut().zip(&b.fields) {
        *field = unite(field, other).ok_or_else(|| format!("the type of the column {}", show(field.name())))?;
    }
    Ok(united)
}

/// A field that holds the values of both, if there is one.
fn unite(a: &Field, b: &Field) -> Option<Field> {
    if a.stored == b.stored && a.hint == b.hint {
        return Some(a.clone());
    }
    let shapes = [a, b].map(Shape::of);
    match shapes.each_ref().map(|shape| &shape.holds) {
        _ if !same_nesting(&shapes[0], &shapes[1]) => return None,
        _ if extension(a).zip(extension(b)).is_some_and(|(a, b)| a != b) => return None,
        [Holds::Value(Kind::Null), _] if b.hint.is_some() => return Some(b.clone()),
        [_, Holds::Value(Kind::Null)] if a.hint.is_some() => return Some(a.clone()),
        _ => {}
    }
    let pairs = typed_leaves(a).zip(typed_leaves(b));
    let united: Vec<Typed> = pairs.map(|(a, b)| unite_leaves(a, b)).collect::<Option<_>>()?;
    let hint = match (&a.hint, &b.hint) {
        // One type of Arrow's may be stored in several ways.
        (Some(hint), Some(other)) if hint == other => Some(hint.clone()),
        (hint, other) => hint.as_ref().or(other.as_ref()).map(|hint| restate(hint, &mut united.iter())),
    };
    Some(Field { stored: rebuilt(&a.stored, &mut united.iter())?, hint })
}

/// What gives a column's values a meaning of their own, as the unit of pandas' periods does.
fn extension(field: &Field) -> Option<[Option<&String>; 2]> {
    let pairs = field.hint.as_ref()?.custom_metadata.as_ref()?;
    let value = |key| pairs.iter().find(|pair| pair.key.as_deref() == Some(key))?.value.as_ref();
    Some([Some(value("ARROW:extension:name")?), value("ARROW:extension:metadata")])
}

/// Whether the same levels mean the same in both.
fn same_nesting(a: &Shape, b: &Shape) -> bool {
    a.present == b.present
        && match (&a.holds, &b.holds) {
            (Holds::Value(_), Holds::Value(_)) => true,
            (Holds::List { item: a, .. }, Holds::List { item: b, .. }) => same_nesting(a, b),
            (Holds::Record(a), Holds::Record(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.0 == b.0 && same_nesting(&a.1, &b.1))
            }
            _ => false,
        }
}

pub fn typed_leaves(field: &Field) -> impl Iterator<Item = Typed> + use<> {
    leaves(&field.stored).into_iter().zip(Shape::of(field).roles().into_iter().map(|role| role.kind))
}

fn leaves(field: &TypePtr) -> Vec<TypePtr> {
    if field.is_group() { field.get_fields().iter().flat_map(leaves).collect() } else { vec![field.clone()] }
}

/// The same field with leaves of these types.
fn rebuilt(field: &Type, leaves: &mut std::slice::Iter<Typed>) -> Option<TypePtr> {
    let about = field.get_basic_info();
    if let Type::GroupType { basic_info, fields } = field {
        let fields = fields.iter().map(|part| rebuilt(part, leaves)).collect::<Option<_>>()?;
        return Some(Arc::new(Type::GroupType { basic_info: basic_info.clone(), fields }));
    }
    placed(&leaves.next()?.0, about.name(), about.repetition()).ok()
}

/// The bits of an integer, and whether it has a sign.
pub fn integer((leaf, kind): &Typed) -> Option<(i8, bool)> {
    let bits = match (leaf.get_basic_info().converted_type(), leaf.get_physical_type()) {
        _ if !matches!(kind, Kind::Plain(_) | Kind::Unsigned) => return None,
        (Converted::INT_8 | Converted::UINT_8, _) => 8,
        (Converted::INT_16 | Converted::UINT_16, _) => 16,
        (_, Stored::INT32) => 32,
        (_, Stored::INT64) => 64,
        _ => return None,
    };
    Some((bits, *kind != Kind::Unsigned))
}

/// The number of bytes in each value, if they are strings of one length.
pub fn length(leaf: &Type) -> Option<i32> {
    match *leaf {
        Type::PrimitiveType { physical_type: Stored::FIXED_LEN_BYTE_ARRAY, type_length, .. } => Some(type_length),
        _ => None,
    }
}

fn unite_leaves(a: Typed, b: Typed) -> Option<Typed> {
    let new = |stored, logical, kind| {
        let leaf = Type::primitive_type_builder("", stored).with_logical_type(logical).build().ok()?;
        Some((Arc::new(leaf), kind))
    };
    let storage = |(leaf, _): &Typed| (leaf.get_physical_type(), length(leaf));
    let alike = a.1 == b.1 && storage(&a) == storage(&b);
    let noted_alike = a.0.get_basic_info().logical_type_ref() == b.0.get_basic_info().logical_type_ref();
    // INT96 is the type of old writers, so it gives way.
    let finer = |first: i64, second: i64| {
        let is_new = |leaf: &Typed| storage(leaf).0 == Stored::INT64;
        Some(if (is_new(&a), first) >= (is_new(&b), second) { a.clone() } else { b.clone() })
    };
    match ((a.1, integer(&a)), (b.1, integer(&b))) {
        ((Kind::Null, _), _) | ((_, Some(_)), (Kind::Plain(Stored::DOUBLE), _)) => Some(b),
        (_, (Kind::Null, _)) | ((Kind::Plain(Stored::DOUBLE), _), (_, Some(_))) => Some(a),
        ((_, Some(first)), (_, Some(second))) => {
            let signed = first.1 || second.1;
            let needs = |(bits, own): (i8, bool)| if own == signed { Some(bits) } else { bits.checked_mul(2) };
            let bits = needs(first)?.max(needs(second)?);
            let stored = if bits > 32 { Stored::INT64 } else { Stored::INT32 };
            new(
                stored,
                Some(LogicalType::integer(bits, signed)),
                if signed { Kind::Plain(stored) } else { Kind::Unsigned },
            )
        }
        ((Kind::Decimal { .. }, _), _) if a.1 == b.1 => {
            Some(if a.0.get_precision() >= b.0.get_precision() { a } else { b })
        }
        _ if a.1.is_binary() && b.1.is_binary() && !(alike && noted_alike) => {
            new(Stored::BYTE_ARRAY, None, Kind::Plain(Stored::BYTE_ARRAY))
        }
        ((Kind::Text, _), (Kind::Text, _)) if !noted_alike => {
            new(Stored::BYTE_ARRAY, Some(LogicalType::String), Kind::Text)
        }
        _ if alike => Some(a),
        ((Kind::Timestamp { unit: first, zoned }, _), (Kind::Timestamp { unit: second, zoned: other }, _))
            if zoned == other =>
        {
            finer(first, second)
        }
        ((Kind::Duration { unit: first }, _), (Kind::Duration { unit: second }, _)) => finer(first, second),
        _ => None,
    }
}
