//! Cells as typed values, for the formats that tell numbers from text.
//!
//! A column that nobody computes on becomes numbers only if all of it does and nothing is lost by that, so codes such
//! as `007`, `1.10` beside `1.1`, and identifiers of twenty digits stay text.

use crate::column::{Form, Kind};
use crate::error::{Error, Fault, Result};
use crate::pipeline::in_order;
use crate::source::not_utf8;
use crate::table::Table;
use crate::text::cell;
use crate::text::number::{self, Mark};
use crate::text::rows::Row;
use crate::text::words::{is_missing, is_not_available};
use std::borrow::Cow;
use std::collections::HashSet;

pub enum Value<'a> {
    Missing,
    Truth(bool),
    Integer(i64),
    Float(f64),
    Text(Cow<'a, str>),
}

impl Form {
    /// What a number of an added column stands for.
    pub(super) fn value(&self, number: f64) -> Value<'_> {
        match self {
            _ if number.is_nan() => Value::Missing,
            Form::Number => Value::Float(number),
            Form::Truth => Value::Truth(number != 0.0),
            Form::Text(texts) => texts.get(number as usize).map_or(Value::Missing, |text| Value::Text(text.into())),
        }
    }
}

/// The narrowest type that holds a column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Empty,
    Truth,
    Integer,
    /// Integers that a float would round.
    Long,
    Float,
    Text,
}

impl Type {
    fn join(self, other: Type) -> Type {
        match (self, other) {
            (Type::Empty, only) | (only, Type::Empty) => only,
            _ if self == other => self,
            (Type::Integer, wider @ (Type::Long | Type::Float))
            | (wider @ (Type::Long | Type::Float), Type::Integer) => wider,
            _ => Type::Text,
        }
    }
}

/// The ways of printing a float that would give a cell's text: a bit for each fixed number of decimals, and two more.
#[derive(Clone, Copy)]
struct Styles(u32);

impl Styles {
    const ANY: Styles = Styles(u32::MAX);
    /// No zeros at the end: `2`, `2.5`.
    const BARE: u32 = 1 << 31;
    /// The same, but always with a point: `2.0`, `2.5`.
    const POINTED: u32 = 1 << 30;
    /// The digits of any decimal that a float tells apart.
    const SAFE_DIGITS: usize = 15;

    fn of(text: &[u8], value: &Value) -> Styles {
        let Value::Float(value) = *value else {
            return if matches!(value, Value::Integer(_)) { Styles(Self::BARE | 1) } else { Self::ANY };
        };
        let Some(point) = text.iter().position(|byte| b".,".contains(byte)) else { return Self::ANY };
        let decimals = &text[point + 1..];
        if !decimals.iter().all(u8::is_ascii_digit) {
            return Self::ANY;
        }
        let digits = |text: &[u8]| text.iter().copied().filter(u8::is_ascii_digit).collect::<Vec<_>>();
        let shortest = || digits(value.to_string().as_bytes()) == digits(text);
        let exact = || digits(format!("{value:.*}", decimals.len()).as_bytes()) == digits(text);
        if decimals.is_empty() || text.len() > Self::SAFE_DIGITS + 1 && !shortest() && !exact() {
            return Styles(0);
        }
        let fixed = if decimals.len() < 30 { 1 << decimals.len() } else { 0 };
        Styles(match decimals {
            b"0" => fixed | Self::POINTED,
            [.., b'0'] => fixed,
            _ => fixed | Self::POINTED | Self::BARE,
        })
    }

    /// The decimals of a column in which some zeros at the end would otherwise go.
    fn decimals(self) -> Option<usize> {
        (self.0 != 0 && self.0 & Self::BARE == 0 && self.0 != Self::POINTED).then(|| self.0.trailing_zeros() as usize)
    }
}

/// What the cells of a column have in common.
#[derive(Clone, Copy)]
struct Shared(Type, Styles);

impl Shared {
    const NOTHING_YET: Shared = Shared(Type::Empty, Styles::ANY);

    fn join(self, other: Shared) -> Shared {
        let styles = Styles(self.1.0 & other.1.0);
        Shared(if styles.0 == 0 { Type::Text } else { self.0.join(other.0) }, styles)
    }
}

/// The names and types of a table's columns.
pub struct Typed<'a> {
    pub table: &'a Table,
    pub types: Vec<Type>,
    /// For a column of floats that all have the same number of decimals, that number.
    pub decimals: Vec<Option<usize>>,
    #[cfg_attr(not(feature = "xlsx"), expect(dead_code))]
    pub rows: usize,
    kinds: Vec<Option<Kind>>,
    mark: Mark,
}

impl<'a> Typed<'a> {
    /// Finds the types by one pass over the table.
    pub fn survey(table: &'a Table) -> Result<Typed<'a>> {
        if let Some(name) = table.source.header.cells.iter().find(|name| std::str::from_utf8(name).is_err()) {
            return Err(Error::new(format!("{}: the column name {}", table.name(), not_utf8(name))));
        }
        let width = table.header().len();
        let mut kinds = vec![None; width];
        table.picks.iter().for_each(|pick| kinds[pick.column] = Some(pick.kind));
        let typed =
            Typed { table, types: Vec::new(), decimals: Vec::new(), rows: 0, kinds, mark: table.written_mark() };
        let (mut types, mut rows) = (vec![Shared::NOTHING_YET; width], 0);
        in_order(
            table.source.chunks(None),
            |chunk, found: &mut Vec<Shared>| {
                found.resize(width, Shared::NOTHING_YET);
                table.source.dialect.each_row(&chunk.text()?, |row| {
                    for (column, so_far) in found.iter_mut().enumerate().filter(|(_, so_far)| so_far.0 != Type::Text) {
                        *so_far = so_far.join(typed.type_of(column, row.cells[column]));
                    }
                    Ok(())
                })
            },
            |chunk, found, count| {
                rows += count.map_err(|fault| table.explain(rows, fault))?;
                types.iter_mut().zip(found).for_each(|(all, part)| *all = all.join(*part));
                table.report(&chunk);
                Ok(())
            },
        )?;
        let decimals = types.iter().map(|shared| shared.1.decimals().filter(|_| shared.0 == Type::Float)).collect();
        Ok(Typed { types: types.iter().map(|shared| shared.0).collect(), decimals, rows, ..typed })
    }

    fn type_of(&self, column: usize, cell: &[u8]) -> Shared {
        let value = self.scalar(column, cell);
        let only_text = self.kinds[column].is_none() && !self.table.source.dialect.typed;
        let styles =
            value.as_ref().filter(|_| only_text).map_or(Styles::ANY, |value| Styles::of(cell::bare(cell), value));
        let kind = match value {
            Some(Value::Missing) => Type::Empty,
            Some(Value::Truth(_)) => Type::Truth,
            Some(Value::Integer(value)) if value.unsigned_abs() < 10u64.pow(15) => Type::Integer,
            Some(Value::Integer(_)) => Type::Long,
            Some(Value::Float(_)) => Type::Float,
            Some(Value::Text(_)) | None => Type::Text,
        };
        Shared(kind, styles)
    }

    /// A cell's value on its own, unless it is text.
    pub fn scalar(&self, column: usize, cell: &[u8]) -> Option<Value<'static>> {
        let (typed, kind, text) = (self.table.source.dialect.typed, self.kinds[column], cell::bare(cell));
        let numeric = kind.filter(|&kind| kind != Kind::Label);
        if numeric.is_none() && (typed || !text.is_empty() && is_missing(text)) && cell::quoted(cell).is_some() {
            return None;
        } else if is_not_available(text) || numeric.is_some() && is_missing(text) {
            return Some(Value::Missing);
        }
        let unsigned = text.strip_prefix(b"-").unwrap_or(text);
        let whole = unsigned.iter().all(u8::is_ascii_digit);
        let padded = matches!(unsigned, [b'0', b'0'..=b'9', ..] | [b'+', ..]);
        let integer = || std::str::from_utf8(text).ok()?.parse().ok().map(Value::Integer);
        match (numeric, text) {
            (_, b"true" | b"false") if typed => Some(Value::Truth(text == b"true")),
            (Some(_), _) if let Some(truth) = crate::text::words::truth(text) => Some(Value::Truth(truth)),
            (Some(_), _) if self.table.is_declared_missing(text) => integer().or(Some(Value::Missing)),
            (Some(kind), _) => integer().or_else(|| self.table.number(cell, kind).ok().map(Value::Float)),
            _ if padded || kind.is_some() && !typed => None,
            _ if whole => integer(),
            _ => self.float(unsigned, text).map(Value::Float),
        }
    }

    /// A float as a program writes it. `12E3` is more likely a code.
    fn float(&self, unsigned: &[u8], text: &[u8]) -> Option<f64> {
        let mut rest = unsigned.iter().filter(|byte| !byte.is_ascii_digit());
        let first = rest.next().map(|&byte| char::from(byte));
        let written = first == Some(self.mark.symbol())
            || matches!(first, Some('e' | 'E')) && (self.table.source.dialect.typed || rest.next().is_some())
            || unsigned.eq_ignore_ascii_case(b"inf");
        let quick = || (self.mark == Mark::Point).then(|| number::plain(text))?;
        written.then(|| quick().or_else(|| number::parse(text, self.mark)))?
    }

    /// A cell's value in the type of its column.
    pub fn value<'t>(&self, row: &Row<'t, '_>, column: usize) -> Result<Value<'t>, Fault> {
        match (self.types[column], row.cells[column]) {
            (Type::Text, b"") => Ok(Value::Missing),
            (Type::Text, _) => text(row, column),
            (kind, cell) => match self.scalar(column, cell) {
                Some(Value::Integer(value)) if kind == Type::Float => Ok(Value::Float(value as f64)),
                Some(value) => Ok(value),
                None => Err(super::changed()),
            },
        }
    }

    /// All column names, made distinct and not empty, as keys must be.
    pub fn keys(&self, added: &[String]) -> Vec<String> {
        let names = || self.table.header().iter().chain(added);
        let (mut taken, mut seen): (HashSet<String>, _) = (names().cloned().collect(), HashSet::new());
        let key = |(at, name): (usize, &String)| {
            let mut key = name.clone();
            if name.is_empty() || !seen.insert(name.clone()) {
                key = format!("{}_{}", if name.is_empty() { "column" } else { name }, at + 1);
                while !taken.insert(key.clone()) {
                    key.push('_');
                }
            }
            key
        };
        names().enumerate().map(key).collect()
    }
}

pub fn text<'t>(row: &Row<'t, '_>, column: usize) -> Result<Value<'t>, Fault> {
    let decoded = match cell::content(row.cells[column]) {
        Cow::Borrowed(bytes) => std::str::from_utf8(bytes).ok().map(Cow::Borrowed),
        Cow::Owned(bytes) => String::from_utf8(bytes).ok().map(Cow::Owned),
    };
    decoded.map(Value::Text).ok_or_else(|| Fault::in_cell(row.number, column, not_utf8(row.cells[column])))
}
