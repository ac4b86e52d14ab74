//! How an option is described, and how its value is read.

use super::Command;
use crate::{Interval, Result, number};
use serde_json::Value;

/// How many values an option takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Arity {
    /// None: it is on or off.
    Switch,
    /// One.
    One,
    /// One each time that it is given.
    Many,
}

/// An option, as a front end presents it.
#[derive(Debug, Clone, Copy)]
pub struct Description {
    /// Its name on the command line, without the dashes.
    pub name: &'static str,
    /// What stands for its value in a usage line.
    pub placeholder: &'static str,
    /// The heading that it is listed under.
    pub heading: &'static str,
    /// How many values it takes.
    pub arity: Arity,
    /// The commands that take it, with what it means to them.
    pub uses: &'static [(&'static [Command], &'static str)],
}

impl Description {
    /// What the option means to a command, if that takes it.
    pub fn help(&self, command: Command) -> Option<&'static str> {
        self.uses.iter().find(|(commands, _)| commands.contains(&command)).map(|(_, help)| *help)
    }
}

/// The type of an option's field. Any value may come as text, as the command line gives it.
pub(super) trait Setting: Sized {
    const ARITY: Arity = Arity::One;
    fn read(value: &Value) -> Result<Self>;
    fn is_set(&self) -> bool;
}

fn text(value: &Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Number(number) => Ok(number.to_string()),
        _ => refuse!("expected text or a number, not {value}"),
    }
}

fn real(value: &Value) -> Result<f64> {
    value.as_f64().map_or_else(|| number(&text(value)?), Ok)
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn range(value: &Value) -> Result<Interval> {
    let end = |end: &Value, infinity: f64| if end.is_null() { Ok(infinity) } else { real(end) };
    match items(value) {
        [low, high] => Interval::new(end(low, f64::NEG_INFINITY)?, end(high, f64::INFINITY)?).checked(),
        [written] => crate::parse(&text(written)?),
        _ => refuse!("expected a range of two ends, not {value}"),
    }
}

macro_rules! optional {
    ($($type:ty: $read:expr),*) => {$(
        impl Setting for Option<$type> {
            fn read(value: &Value) -> Result<Self> {
                $read(value).map(Some)
            }

            fn is_set(&self) -> bool {
                self.is_some()
            }
        }
    )*};
}

optional!(String: text, f64: real, Interval: range);

impl Setting for bool {
    const ARITY: Arity = Arity::Switch;

    fn read(value: &Value) -> Result<Self> {
        value.as_bool().map_or_else(|| refuse!("expected true or false, not {value}"), Ok)
    }

    fn is_set(&self) -> bool {
        *self
    }
}

impl Setting for Vec<String> {
    const ARITY: Arity = Arity::Many;

    fn read(value: &Value) -> Result<Self> {
        items(value).iter().map(text).collect()
    }

    fn is_set(&self) -> bool {
        !self.is_empty()
    }
}

impl Setting for Vec<f64> {
    const ARITY: Arity = Arity::Many;

    fn read(value: &Value) -> Result<Self> {
        let numbers = |item: &Value| match item {
            Value::String(list) => list.split(',').map(number).collect(),
            _ => vec![real(item)],
        };
        items(value).iter().flat_map(numbers).collect()
    }

    fn is_set(&self) -> bool {
        !self.is_empty()
    }
}

/// Declares `Options` and all that follows from it, from one entry for each option.
macro_rules! options {
    ($($heading:literal { $(
        $(#[$doc:meta])*
        $field:ident: $type:ty = $name:literal $placeholder:literal, $($($command:ident)|+ => $help:literal),+;
    )+ })+) => {
        /// Every option of the command line, by the same name. Priors, losses and rules are text in the language.
        ///
        /// It deserialises from a map of those names, in which `_` may stand for `-`.
        #[derive(Clone, Default)]
        pub struct Options {
            $($($(#[$doc])* $(#[doc = concat!($help, ".\n")])+ pub $field: $type,)+)+
            /// The caller's additions to the language.
            pub scope: crate::Scope,
            /// Where progress goes, and a stop comes from.
            pub monitor: crate::Monitor,
        }

        impl Options {
            /// Each option. One that takes either of two types is listed for both, the narrower first.
            pub const ALL: &[Description] = &[$($(Description {
                name: $name,
                placeholder: $placeholder,
                heading: $heading,
                arity: <$type as Setting>::ARITY,
                uses: &[$((&[$(Command::$command),+], $help)),+],
            },)+)+];

            /// The options that are set.
            pub(crate) fn given(&self) -> impl Iterator<Item = &'static Description> {
                let set = [$($(self.$field.is_set(),)+)+];
                Self::ALL.iter().zip(set).filter_map(|(option, set)| set.then_some(option))
            }

            /// Reads a value into the first field of this name that takes it. It is `None` if there is no such name.
            fn read(&mut self, name: &str, value: &Value) -> Option<Result<()>> {
                let mut outcome = None;
                $($(if name == $name && !matches!(outcome, Some(Ok(()))) {
                    outcome = Some(<$type as Setting>::read(value).map(|value| self.$field = value));
                })+)+
                outcome
            }
        }
    };
}

pub(super) use options;
