//! Dates, times and durations in ISO 8601.

use super::shape::{Kind, NANOSECONDS};
use chrono::{Datelike, NaiveDate, NaiveTime, TimeDelta};
use parquet::data_type::Int96;
use std::io::{Result, Write};

const SECONDS_IN_DAY: i64 = 86_400;
/// The Julian day of 1 January 1970.
const JULIAN_EPOCH: i64 = 2_440_588;
/// The calendar repeats after this many days, which are 400 years.
const DAYS_IN_CYCLE: i64 = 146_097;

/// Seconds, and the nanoseconds that are left over.
pub fn split(count: i64, unit: i64) -> (i64, u32) {
    (count.div_euclid(unit), (count.rem_euclid(unit) * (NANOSECONDS / unit)) as u32)
}

/// The same for an INT96, which holds nanoseconds since midnight and a Julian day.
pub fn split_int96(value: &Int96) -> (i64, u32) {
    let [low, high, day] = [0, 1, 2].map(|at| value.data()[at]);
    let (seconds, nanoseconds) = split(i64::from(high) << 32 | i64::from(low), NANOSECONDS);
    (seconds + (i64::from(day as i32) - JULIAN_EPOCH) * SECONDS_IN_DAY, nanoseconds)
}

/// Whether this is DuckDB's infinity, of either sign. In nanoseconds that is also the last time that pandas has.
pub fn is_infinite(kind: Kind, value: i64) -> bool {
    match kind {
        Kind::Date => value.unsigned_abs() == i32::MAX as u64,
        Kind::Timestamp { unit, .. } => unit < NANOSECONDS && value.unsigned_abs() == i64::MAX as u64,
        _ => false,
    }
}

pub fn date(out: &mut Vec<u8>, days: i64) -> Result<()> {
    let date = NaiveDate::from_epoch_days(days.rem_euclid(DAYS_IN_CYCLE) as i32).unwrap_or_default();
    let (year, month, day) = (i64::from(date.year()) + 400 * days.div_euclid(DAYS_IN_CYCLE), date.month(), date.day());
    match year {
        0..10_000 => write!(out, "{year:04}-{month:02}-{day:02}"),
        _ => write!(out, "{year:+05}-{month:02}-{day:02}"),
    }
}

/// Times with a zone are stored in UTC, and are written so.
pub fn timestamp(out: &mut Vec<u8>, (seconds, nanoseconds): (i64, u32), zoned: bool) -> Result<()> {
    date(out, seconds.div_euclid(SECONDS_IN_DAY))?;
    let seconds = seconds.rem_euclid(SECONDS_IN_DAY) as u32;
    let time = NaiveTime::from_num_seconds_from_midnight_opt(seconds, nanoseconds).unwrap_or_default();
    write!(out, "T{time}{}", if zoned { "Z" } else { "" })
}

/// A time of day. It may be negative or past 24 hours, since fastparquet stores durations so.
pub fn time(out: &mut Vec<u8>, count: i64, unit: i64) -> Result<()> {
    let (seconds, nanoseconds) = ((count / unit).unsigned_abs(), (count % unit).abs() * (NANOSECONDS / unit));
    let sign = if count < 0 { "-" } else { "" };
    write!(out, "{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)?;
    match nanoseconds {
        0 => Ok(()),
        _ if nanoseconds % 1_000_000 == 0 => write!(out, ".{:03}", nanoseconds / 1_000_000),
        _ if nanoseconds % 1_000 == 0 => write!(out, ".{:06}", nanoseconds / 1_000),
        _ => write!(out, ".{nanoseconds:09}"),
    }
}

pub fn duration(out: &mut Vec<u8>, count: i64, unit: i64) -> Result<()> {
    let (seconds, nanoseconds) = split(count, unit);
    match TimeDelta::new(seconds, nanoseconds) {
        Some(duration) => write!(out, "{duration}"),
        None => {
            let (sign, decimals) = (if count < 0 { "-" } else { "" }, unit.ilog10() as usize);
            let (whole, fraction) = ((count / unit).unsigned_abs(), (count % unit).abs());
            match fraction {
                0 => write!(out, "{sign}PT{whole}S"),
                _ => write!(out, "{sign}PT{whole}.{fraction:0decimals$}S"),
            }
        }
    }
}
