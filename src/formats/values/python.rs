//! Python's literals, which is what a scraper saves when it prints its lists and dicts in place of writing JSON.

use serde_json::{Map, Value};

use crate::formats::limits::NESTING;

/// The literal that is the whole text.
pub fn parse_whole(text: &str) -> Option<Value> {
    let mut rest = text.as_bytes();
    parse_next(&mut rest).filter(|_| rest.is_empty())
}

/// Takes one literal off the front.
pub fn parse_next(rest: &mut &[u8]) -> Option<Value> {
    literal(rest, 0)
}

fn literal(rest: &mut &[u8], depth: usize) -> Option<Value> {
    *rest = rest.trim_ascii_start();
    match *rest {
        _ if depth > NESTING => None,
        [b'{', ..] => dict(rest, depth),
        [b'[', ..] => sequence(rest, b']', depth).map(Value::Array),
        [b'(', ..] => sequence(rest, b')', depth).map(Value::Array),
        [b'\'' | b'"', ..] => string(rest),
        [b'u' | b'b', b'\'' | b'"', ..] => {
            *rest = &rest[1..];
            string(rest)
        }
        _ => word(rest, depth),
    }
}

/// Skips spaces, and then the mark if it is next.
fn take(rest: &mut &[u8], mark: u8) -> bool {
    *rest = rest.trim_ascii_start();
    let is_next = rest.first() == Some(&mark);
    *rest = &rest[usize::from(is_next)..];
    is_next
}

fn dict(rest: &mut &[u8], depth: usize) -> Option<Value> {
    *rest = &rest[1..];
    let mut members = Map::new();
    while !take(rest, b'}') {
        let key = literal(rest, depth + 1)?;
        let key = key.as_str().map_or_else(|| key.to_string(), String::from);
        take(rest, b':').then_some(())?;
        members.insert(key, literal(rest, depth + 1)?);
        take(rest, b',');
    }
    Some(members.into())
}

fn sequence(rest: &mut &[u8], end: u8, depth: usize) -> Option<Vec<Value>> {
    *rest = &rest[1..];
    let mut values = Vec::new();
    while !take(rest, end) {
        values.push(literal(rest, depth + 1)?);
        take(rest, b',');
    }
    Some(values)
}

fn string(rest: &mut &[u8]) -> Option<Value> {
    let quote = *rest.split_off_first()?;
    let mut text = String::new();
    loop {
        let plain = rest.split_off(..memchr::memchr2(quote, b'\\', rest)?)?;
        text.push_str(&String::from_utf8_lossy(plain));
        if *rest.split_off_first()? == quote {
            return Some(text.into());
        }
        text.push(match *rest.split_off_first()? {
            b'n' | b'r' => '\n',
            b't' => ' ',
            b'x' => code_point(rest, 2)?,
            b'u' => code_point(rest, 4)?,
            b'U' => code_point(rest, 8)?,
            other => Some(char::from(other)).filter(char::is_ascii)?,
        });
    }
}

fn code_point(rest: &mut &[u8], digits: usize) -> Option<char> {
    let digits = str::from_utf8(rest.split_off(..digits)?).ok()?;
    Some(char::from_u32(u32::from_str_radix(digits, 16).ok()?).unwrap_or(' '))
}

/// A constant, a number or a call such as `datetime.datetime(2024, 3, 7, 14, 5)`.
fn word(rest: &mut &[u8], depth: usize) -> Option<Value> {
    let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"._+-".contains(byte);
    let length = rest.iter().take_while(is_in_word).count();
    match str::from_utf8(rest.split_off(..length)?).ok()? {
        "None" | "nan" | "null" => Some(Value::Null),
        "True" | "true" => Some(true.into()),
        "False" | "false" => Some(false.into()),
        "datetime.datetime" | "datetime.date" if rest.starts_with(b"(") => {
            let parts = sequence(rest, b')', depth)?;
            let part = |at: usize| parts.get(at).and_then(Value::as_u64).unwrap_or(0);
            let day = format!("{}-{:02}-{:02}", part(0), part(1), part(2));
            Some(format!("{day}T{:02}:{:02}:{:02}", part(3), part(4), part(5)).into())
        }
        long if long.len() > 18 && long.bytes().all(|byte| byte.is_ascii_digit()) => {
            Some(long.into())
        }
        number => serde_json::from_str(number).ok(),
    }
}
