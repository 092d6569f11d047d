//! The time of day within a written date, with its half of the day and its zone.

use jiff::civil::Time;
use jiff::tz::Offset;

/// Abbreviations that mean one offset, in hours. `CST` is taken as America's, and `IST` is left out.
const ZONES: [(&str, i8); 17] = [
    ("EST", -5),
    ("EDT", -4),
    ("CST", -6),
    ("CDT", -5),
    ("MST", -7),
    ("MDT", -6),
    ("PST", -8),
    ("PDT", -7),
    ("CET", 1),
    ("CEST", 2),
    ("BST", 1),
    ("MSK", 3),
    ("WIB", 7),
    ("JST", 9),
    ("KST", 9),
    ("AEST", 10),
    ("AEDT", 11),
];
/// East Asian languages put these before the time.
const AFTERNOON: [&str; 4] = ["오후", "午後", "下午", "晚上"];
const MORNING: [&str; 3] = ["오전", "午前", "上午"];

#[derive(Clone, Copy)]
pub struct Clock {
    pub time: Time,
    /// UTC where none is given.
    pub offset: Offset,
}

/// Takes `14:05`, `14:05:09.3 -0500` or `2:05 p.m. EST` out of a value, and returns what is left beside it.
pub fn take(value: &str) -> (String, Option<Clock>) {
    let is_digit = |c: char| c.is_ascii_digit();
    let colon = (value.match_indices(':').map(|(at, _)| at))
        .find(|&at| value[..at].ends_with(is_digit) && value[at + 1..].starts_with(is_digit));
    let Some(colon) = colon else {
        return (value.to_owned(), None);
    };
    let before = value[..colon].trim_end_matches(is_digit);
    let after = value[colon..].trim_start_matches(|c| is_digit(c) || c == ':');
    let digits = &value[before.len()..value.len() - after.len()];
    let after = after
        .strip_prefix('.')
        .map_or(after, |fraction| fraction.trim_start_matches(is_digit));
    let (is_afternoon, after) = take_half_of_day(before, after);
    let (offset, after) = take_zone(after);

    let mut numbers = digits
        .split(':')
        .map(|number| number.parse::<i8>().unwrap_or(0));
    let mut next = || numbers.next().unwrap_or(0);
    let hour = next();
    let hour = is_afternoon.map_or(hour, |is_afternoon| hour % 12 + 12 * i8::from(is_afternoon));
    let time = Time::new(hour, next(), next(), 0).ok();
    (
        format!("{before} {after}"),
        time.map(|time| Clock { time, offset }),
    )
}

fn take_half_of_day<'a>(before: &str, after: &'a str) -> (Option<bool>, &'a str) {
    let after = after.trim_start();
    for (is_afternoon, letter) in [(false, ['a', 'A']), (true, ['p', 'P'])] {
        let rest = after.strip_prefix(letter).and_then(|rest| {
            let rest = rest
                .trim_start_matches(['.', ' ', '\u{a0}'])
                .strip_prefix(['m', 'M'])?;
            (!rest.starts_with(char::is_alphabetic)).then(|| rest.trim_start_matches('.'))
        });
        if let Some(rest) = rest {
            return (Some(is_afternoon), rest);
        }
    }
    let follows = |words: &[&str]| words.iter().any(|word| before.trim_end().ends_with(word));
    (
        (follows(&AFTERNOON) || follows(&MORNING)).then(|| follows(&AFTERNOON)),
        after,
    )
}

fn take_zone(after: &str) -> (Offset, &str) {
    // JavaScript adds the zone's name in brackets.
    let after = after.split('(').next().unwrap_or_default().trim_start();
    let rest = after.trim_start_matches(|c: char| c.is_ascii_uppercase());
    let name = &after[..after.len() - rest.len()];
    if let Some((_, hours)) = ZONES.iter().find(|(zone, _)| *zone == name) {
        return (Offset::constant(*hours), rest);
    }
    let numeric = ["", "GMT", "UTC"]
        .contains(&name)
        .then(|| take_offset(rest));
    numeric.flatten().unwrap_or((Offset::UTC, after))
}

/// `+2`, `-0500` or `+05:30`.
fn take_offset(text: &str) -> Option<(Offset, &str)> {
    let unsigned = text.strip_prefix(['+', '-'])?;
    let rest = unsigned.trim_start_matches(|c: char| c.is_ascii_digit() || c == ':');
    let digits = unsigned[..unsigned.len() - rest.len()].replace(':', "");
    let number: i32 = digits.parse().ok().filter(|_| digits.len() <= 4)?;
    let minutes = if digits.len() <= 2 {
        number * 60
    } else {
        number / 100 * 60 + number % 100
    };
    let sign = if text.starts_with('-') { -1 } else { 1 };
    Some((Offset::from_seconds(sign * minutes * 60).ok()?, rest))
}
