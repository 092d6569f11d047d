//! Dates as sites and spreadsheets spell them. A relative date is no date.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};

use super::clean::with_plain_digits;
use crate::review::Posted;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

impl DateOrder {
    pub fn words(self) -> &'static str {
        match self {
            Self::DayFirst => "day first",
            Self::MonthFirst => "month first",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelled {
    Plain(Posted),
    /// Two numbers and a year, read day first and month first. At least one reading is a date.
    Numeric {
        day_first: Option<Posted>,
        month_first: Option<Posted>,
    },
}

impl Spelled {
    /// The order that this value alone proves.
    pub fn proves(self) -> Option<DateOrder> {
        match self {
            Self::Numeric {
                day_first: Some(_),
                month_first: None,
            } => Some(DateOrder::DayFirst),
            Self::Numeric {
                day_first: None,
                month_first: Some(_),
            } => Some(DateOrder::MonthFirst),
            _ => None,
        }
    }

    pub fn read(self, order: Option<DateOrder>) -> Option<Posted> {
        match (self, order) {
            (Self::Plain(posted), _) => Some(posted),
            (Self::Numeric { day_first, .. }, Some(DateOrder::DayFirst)) => day_first,
            (Self::Numeric { month_first, .. }, Some(DateOrder::MonthFirst)) => month_first,
            (
                Self::Numeric {
                    day_first,
                    month_first,
                },
                None,
            ) if day_first == month_first => day_first,
            (
                Self::Numeric {
                    day_first,
                    month_first,
                },
                None,
            ) => day_first.xor(month_first),
        }
    }
}

/// Each month's names, of which any beginning of three letters or more will do.
const MONTHS: [&str; 12] = [
    "january janvier januar enero gennaio janeiro januari jänner ianuarie ocak января январь",
    "february février fevrier februar febrero febbraio fevereiro februari februarie şubat февраля февраль",
    "march mars märz marz mrz marzo março maret maart martie mart марта",
    "april avril abril aprile aprilie nisan апреля апрель",
    "may mai mayo maggio maio mei mayıs мая май",
    "june juin juni junio giugno junho iunie haziran июня июнь",
    "july juillet juli julio luglio julho iulie temmuz июля июль",
    "august août aout agosto agustus augustus ağustos августа",
    "september septembre septiembre settembre setembro septembrie eylül сентября сентябрь",
    "october octobre oktober octubre ottobre outubro octombrie ekim октября октябрь",
    "november novembre noviembre novembro noiembrie kasım ноября ноябрь",
    "december décembre decembre dezember diciembre dicembre dezembro desember decembrie aralık декабря декабрь",
];

pub fn month_named(word: &str) -> Option<i8> {
    let word = word.to_lowercase();
    let names = |names: &&str| names.split(' ').any(|name| name.starts_with(&word));
    MONTHS
        .iter()
        .position(names)
        .filter(|_| word.chars().count() >= 3)
        .map(|at| at as i8 + 1)
}

fn at(moment: DateTime) -> Posted {
    let time = Time::new(moment.hour(), moment.minute(), moment.second(), 0).unwrap_or_default();
    if time == Time::midnight() {
        Posted::Day(moment.date())
    } else {
        Posted::Moment(moment.date(), time)
    }
}

pub fn from_parts(year: i64, month: i64, day: Option<i64>) -> Option<Posted> {
    let year = if year < 100 {
        year + if year < 70 { 2000 } else { 1900 }
    } else {
        year
    };
    let date = Date::new(
        year.try_into().ok()?,
        month.try_into().ok()?,
        day.unwrap_or(1).try_into().ok()?,
    )
    .ok()?;
    (1990..2100).contains(&year).then_some(if day.is_some() {
        Posted::Day(date)
    } else {
        Posted::Month(date)
    })
}

pub fn parse(value: &str) -> Option<Spelled> {
    if value.len() > 120 {
        return None;
    }
    if let Some(plain) = with_plain_digits(value) {
        return parse(&plain);
    }
    if value.as_bytes().get(4) == Some(&b'-') {
        let zoned = || {
            value
                .parse::<Timestamp>()
                .map(|moment| Offset::UTC.to_datetime(moment))
                .ok()
        };
        if let Some(moment) = (value.len() > 10)
            .then(zoned)
            .flatten()
            .or_else(|| value.parse().ok())
        {
            return (moment.year() >= 1990).then(|| Spelled::Plain(at(moment)));
        }
    }
    match value.parse::<f64>() {
        Ok(number) if number > 13.0 && !(1990.0..2100.0).contains(&number) => {
            from_number(number).map(Spelled::Plain)
        }
        _ => from_words(value),
    }
}

/// Epoch seconds or any thousandth of them, `20240131`, or a spreadsheet's day count.
fn from_number(number: f64) -> Option<Posted> {
    let seconds = match number {
        33_000.0..73_000.0 => (number - 25_569.0) * 86_400.0 + 0.5,
        19_900_101.0..21_000_101.0 => {
            let digits = number as i64;
            return from_parts(digits / 10_000, digits / 100 % 100, Some(digits % 100));
        }
        _ => [1.0, 1e3, 1e6, 1e9]
            .iter()
            .map(|unit| number / unit)
            .find(|seconds| (6.3e8..4.1e9).contains(seconds))?,
    };
    Some(at(
        Offset::UTC.to_datetime(Timestamp::from_second(seconds as i64).ok()?)
    ))
}

fn from_words(value: &str) -> Option<Spelled> {
    let (date, time) = split_time(value);
    let numbers: Vec<&str> = date
        .split(|c: char| !c.is_ascii_digit())
        .filter(|run| !run.is_empty())
        .collect();
    let month = date
        .split(|c: char| !c.is_alphabetic())
        .filter(|word| word.len() >= 3)
        .filter_map(month_named)
        .next_back();
    let number = |run: &str| run.parse::<i64>().ok();
    let timed = |posted| match (posted, time) {
        (Posted::Day(day), Some(time)) => at(day.to_datetime(time)),
        _ => posted,
    };
    let on = |year, month, day: Option<&str>| {
        from_parts(number(year)?, month?, day.and_then(number)).map(timed)
    };
    let plain = match (month.map(i64::from), &numbers[..]) {
        (month @ Some(_), &[year]) if year.len() == 4 => on(year, month, None),
        (month @ Some(_), &[year, day]) if year.len() == 4 => on(year, month, Some(day)),
        (month @ Some(_), &[.., day, year]) => on(year, month, Some(day)),
        (None, &[year, month] | &[month, year]) if year.len() == 4 => on(year, number(month), None),
        (None, &[year, month, day]) if year.len() == 4 => on(year, number(month), Some(day)),
        (None, &[first, second, year]) if year.len() % 2 == 0 => {
            let (day_first, month_first) = (
                on(year, number(second), Some(first)),
                on(year, number(first), Some(second)),
            );
            // No one puts the month first between dots.
            let dotted = date.matches('.').count() >= 2 && day_first.is_some();
            let numeric = Spelled::Numeric {
                day_first,
                month_first: month_first.filter(|_| !dotted),
            };
            return day_first.or(month_first).map(|_| numeric);
        }
        _ => None,
    };
    plain.map(Spelled::Plain)
}

/// Takes out `14:05`, `14:05:09` or `2:05 PM`, and any zone after it.
fn split_time(value: &str) -> (String, Option<Time>) {
    let clock = |c: char| c.is_ascii_digit() || c == ':';
    let colon = value
        .match_indices(':')
        .map(|(at, _)| at)
        .find(|&at| value[..at].ends_with(clock));
    let Some(colon) = colon else {
        return (value.into(), None);
    };
    let before = value[..colon].trim_end_matches(clock);
    let after = value[colon..].trim_start_matches(clock);
    let mut parts = value[before.len()..value.len() - after.len()]
        .split(':')
        .map(|part| part.parse::<i8>().unwrap_or(0));
    let [hour, minute, second] = [(); 3].map(|()| parts.next().unwrap_or(0));
    let hour = match after
        .trim_start()
        .get(..2)
        .map(str::to_ascii_lowercase)
        .as_deref()
    {
        Some("pm") => hour % 12 + 12,
        Some("am") => hour % 12,
        _ => hour,
    };
    let rest = after
        .split(' ')
        .skip(1)
        .filter(|word| !word.contains(['+', '-']) || before.is_empty());
    (
        std::iter::once(before)
            .chain(rest)
            .collect::<Vec<_>>()
            .join(" "),
        Time::new(hour, minute, second, 0).ok(),
    )
}
