//! Dates as sites and spreadsheets spell them. A relative date is no date.

use std::ops::Range;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::Offset;

use super::clean::with_plain_digits;
use super::clock::{self, Clock};
use super::date_order::{DateOrder, Readings};
use super::{is_among, letter_runs, months};
use crate::review::Posted;

/// The years in which a review can have been posted.
const YEARS: Range<i64> = 1990..2100;
/// The same span as seconds since 1970, as a spreadsheet's days since 1900, and written as `20240131`.
const EPOCH_SECONDS: Range<f64> = 6.3e8..4.1e9;
const SHEET_DAYS: Range<f64> = 33_000.0..73_000.0;
const PACKED_DIGITS: Range<f64> = 19_900_101.0..21_000_101.0;
/// A spreadsheet's number for 1 January 1970.
const SHEET_EPOCH: f64 = 25_569.0;
const SECONDS_A_DAY: i64 = 86_400;
/// A longer value is prose that mentions a date.
const LONGEST: usize = 120;

const RELATIVE_WORDS: &str =
    "ago|yesterday|today|hace|há|atrás|vor|fa|hier|geleden|lalu|önce|temu|назад|trước|전|منذ|قبل";
const YEAR_WORDS: &str =
    "year|years|ans|años|anos|anni|jahren|jaar|lat|lata|tahun|yıl|năm|лет|года|년|年前";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelled {
    Certain(Posted),
    /// Three numbers whose order the file must settle.
    Numeric(Readings),
}

impl Spelled {
    pub fn read(self, order: Option<DateOrder>) -> Option<Posted> {
        match self {
            Self::Certain(posted) => Some(posted),
            Self::Numeric(readings) => readings.read(order),
        }
    }

    pub fn readings(self) -> Option<Readings> {
        match self {
            Self::Certain(_) => None,
            Self::Numeric(readings) => Some(readings),
        }
    }

    pub fn is_certain(self) -> bool {
        self.readings().is_none()
    }

    pub fn is_only_a_month(self) -> bool {
        matches!(self, Self::Certain(Posted::Month(_)))
    }

    /// Seconds since 1970, in some reading; `None` if it has no time of day.
    pub fn second(self) -> Option<i64> {
        match self.readings().map_or(self.read(None), Readings::any)? {
            Posted::Moment(day, time) => Some(
                Offset::UTC
                    .to_timestamp(day.to_datetime(time))
                    .ok()?
                    .as_second(),
            ),
            _ => None,
        }
    }
}

/// In days since 1970.
pub fn today() -> i32 {
    (Timestamp::now().as_second() / SECONDS_A_DAY) as i32
}

pub fn parse(value: &str) -> Option<Spelled> {
    if value.len() > LONGEST || !value.contains(char::is_numeric) {
        return None;
    }
    if let Some(plain) = with_plain_digits(value) {
        return parse(&plain);
    }
    if let Some(moment) = from_iso(value) {
        return (i64::from(moment.year()) >= YEARS.start).then(|| Spelled::Certain(at(moment)));
    }
    // ASP.NET: milliseconds in UTC, and perhaps the server's zone.
    if let Some((_, rest)) = value.split_once("/Date(") {
        let millis = rest.split([')', '+', '-']).next()?;
        return from_number(millis.parse().ok()?).map(Spelled::Certain);
    }
    match value.parse::<f64>() {
        // `3.2024` and `2024.03` are months.
        Ok(number) if number > 13.0 && !YEARS.contains(&(number as i64)) => {
            from_number(number).map(Spelled::Certain)
        }
        _ => from_words(value),
    }
}

/// A date even with no name to say so. Of bare numbers, only the epoch times of recent years are.
pub fn is_unmistakable(value: &str) -> bool {
    /// The start of 2012. Sites' ids have reached a billion.
    const RECENT: f64 = 1.325e9;
    match value.parse::<f64>() {
        Ok(number) => {
            let recent = RECENT..(i64::from(today() + 2) * SECONDS_A_DAY) as f64;
            recent.contains(&number) || recent.contains(&(number / 1e3))
        }
        Err(_) => {
            value.split_whitespace().count() <= 10
                && !value.contains("://")
                && parse(value).is_some()
        }
    }
}

/// "2 months ago", which cannot be placed without the day of the scrape.
pub fn is_relative(value: &str) -> bool {
    let is_marked = || {
        value.starts_with("il y a")
            || value.ends_with('前')
            || letter_runs(value).any(|word| is_among(RELATIVE_WORDS, &word))
    };
    value.len() < 50 && value.split_whitespace().count() <= 5 && is_marked()
}

/// The last day that "2019" or "8 years ago" can mean. No scrape is later than `today`.
pub fn latest_meant(value: &str, today: i32) -> Option<Posted> {
    let mut numbers = value.split(|c: char| !c.is_ascii_digit());
    let number: i64 = numbers.find(|digits| !digits.is_empty())?.parse().ok()?;
    if is_relative(value) {
        let is_in_years = letter_runs(value).any(|word| is_among(YEAR_WORDS, &word));
        let days = i32::from(u8::try_from(number).ok()?) * 365;
        is_in_years.then(|| Posted::from_day_number(today - days))
    } else if value.parse() == Ok(number as f64) && YEARS.contains(&number) {
        from_parts(number, 12, Some(31))
    } else {
        None
    }
}

pub fn from_parts(year: i64, month: i64, day: Option<i64>) -> Option<Posted> {
    let year = match year {
        0..70 => year + 2000,
        70..100 => year + 1900,
        // Thailand counts from the Buddha.
        2533..2643 => year - 543,
        _ => year,
    };
    let first_day = day.unwrap_or(1).try_into().ok()?;
    let date = Date::new(year.try_into().ok()?, month.try_into().ok()?, first_day).ok()?;
    YEARS.contains(&year).then_some(match day {
        Some(_) => Posted::Day(date),
        None => Posted::Month(date),
    })
}

/// Midnight is how programs write a day that has no time.
fn at(moment: DateTime) -> Posted {
    match Time::new(moment.hour(), moment.minute(), moment.second(), 0) {
        Ok(time) if time != Time::midnight() => Posted::Moment(moment.date(), time),
        _ => Posted::Day(moment.date()),
    }
}

fn from_iso(value: &str) -> Option<DateTime> {
    if value.as_bytes().get(4) != Some(&b'-') {
        return None;
    }
    let has_time = value.len() > "2024-01-31".len();
    match has_time.then(|| value.parse::<Timestamp>()) {
        Some(Ok(moment)) => Some(Offset::UTC.to_datetime(moment)),
        _ => value.parse().ok(),
    }
}

/// Epoch seconds or any thousandth of them, `20240131`, or a spreadsheet's day count.
fn from_number(number: f64) -> Option<Posted> {
    if PACKED_DIGITS.contains(&number) {
        let digits = number as i64;
        return from_parts(digits / 10_000, digits / 100 % 100, Some(digits % 100));
    }
    let seconds = if SHEET_DAYS.contains(&number) {
        ((number - SHEET_EPOCH) * SECONDS_A_DAY as f64).round()
    } else {
        let mut units = [1.0, 1e3, 1e6, 1e9].into_iter().map(|unit| number / unit);
        units.find(|seconds| EPOCH_SECONDS.contains(seconds))?
    };
    let moment = Timestamp::from_second(seconds as i64).ok()?;
    Some(at(Offset::UTC.to_datetime(moment)))
}

fn from_words(value: &str) -> Option<Spelled> {
    let (date, clock) = clock::take(value);
    // The digits of a handle, as in "rover42 wrote a review Aug 2024", are no part of the date.
    let is_handle = |word: &str| {
        let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
        stem.len() > 2
            && stem.len() < word.len()
            && stem
                .bytes()
                .all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
            && months::find(stem).is_none()
    };
    let words = date.split(' ').filter(|word| !is_handle(word));
    let runs = words.flat_map(|word| word.split(|c: char| !c.is_ascii_digit()));
    let numbers: Vec<&str> = runs.filter(|run| !run.is_empty()).collect();
    let month = months::find(&date);
    let number = |run: &str| run.parse::<i64>().ok();
    let on = |year, month: Option<i64>, day| {
        Some(timed(
            from_parts(number(year)?, month?, number(day))?,
            clock,
        ))
    };
    let is_year = |run: &str| run.len() == 4;
    let posted = match (month, &numbers[..]) {
        (Some(_), &[year]) if is_year(year) => on(year, month, ""),
        (Some(_), &[year, day]) if is_year(year) => on(year, month, day),
        (Some(_), &[.., day, year]) => on(year, month, day),
        (None, &[year, month] | &[month, year]) if is_year(year) => on(year, number(month), ""),
        (None, &[year, month, day]) if is_year(year) => on(year, number(month), day),
        (None, &[first, second, third]) => {
            let has_year_last = third.len() == 2 || is_year(third);
            // Chinese, Japanese and Korean say which number is the year.
            if date.contains(['年', '년']) {
                return on(first, number(second), third).map(Spelled::Certain);
            }
            let day_first = on(third, number(second), first).filter(|_| has_year_last);
            // No one puts the month first between dots, or after the Vietnamese word for it.
            let never_month_first =
                day_first.is_some() && (date.matches('.').count() >= 2 || date.contains(" th"));
            let readings = Readings {
                day_first,
                month_first: on(third, number(first), second)
                    .filter(|_| has_year_last && !never_month_first),
                year_first: on(first, number(second), third)
                    .filter(|_| first.len() == 2 && third.len() <= 2),
            };
            return readings.any().map(|_| Spelled::Numeric(readings));
        }
        _ => None,
    };
    posted.map(Spelled::Certain)
}

fn timed(posted: Posted, clock: Option<Clock>) -> Posted {
    let (Posted::Day(day), Some(clock)) = (posted, clock) else {
        return posted;
    };
    let moment = clock.offset.to_timestamp(day.to_datetime(clock.time));
    moment.map_or(posted, |moment| at(Offset::UTC.to_datetime(moment)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_year_or_an_age_in_years_bounds_the_day() {
        let today = from_parts(2026, 6, Some(1)).unwrap().day_number();
        let latest = |value| latest_meant(value, today).map(|day| day.to_string());
        assert_eq!(latest("2019").unwrap(), "2019-12-31");
        for value in [
            "5 years ago",
            "il y a 5 ans",
            "vor 5 Jahren",
            "5 年前",
            "5년 전",
        ] {
            assert_eq!(latest(value).unwrap(), "2021-06-02", "{value}");
        }
        for value in ["5 months ago", "5", "5 years", "room 2019", "a year ago"] {
            assert_eq!(latest(value), None, "{value}");
        }
    }

    #[test]
    fn dates_are_read_however_they_are_spelled() {
        let cases = [
            ("2024-03-07T01:30:00+02:00", "2024-03-06T23:30:00Z"),
            ("2024-03-07 01:30:00.25 +0530", "2024-03-06T20:00:00Z"),
            ("1709812800000", "2024-03-07T12:00:00Z"),
            ("/Date(1709812800000+0100)/", "2024-03-07T12:00:00Z"),
            (
                "Reviewed in the United States on March 7, 2024",
                "2024-03-07",
            ),
            ("7 de marzo de 2024, 2:05 p. m.", "2024-03-07T14:05:00Z"),
            ("Thu Mar 07 14:05:00 -0100 2024", "2024-03-07T15:05:00Z"),
            ("Mar 7, 2024 12:05 AM PST", "2024-03-07T08:05:00Z"),
            ("2024. 3. 7. 오후 2:05", "2024-03-07T14:05:00Z"),
            ("3/27/24 2:05 PM", "2024-03-27T14:05:00Z"),
            ("07.03.2024", "2024-03-07"),
            ("24年3月7日", "2024-03-07"),
            ("45358", "2024-03-07"),
            ("rover42 wrote a review Aug 2024", "2024-08"),
            ("٧ مارس ٢٠٢٤", "2024-03-07"),
            ("November 2018", "2018-11"),
            ("2 months ago", ""),
            ("14 Eylül, Cmt", ""),
            ("7/3/2024", ""),
        ];
        for (spelled, expected) in cases {
            let posted = parse(spelled).and_then(|date| date.read(None));
            assert_eq!(
                posted.map(|posted| posted.to_string()).unwrap_or_default(),
                expected,
                "{spelled}"
            );
        }
    }
}
