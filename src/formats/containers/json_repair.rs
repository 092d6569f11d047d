//! Makes valid JSON of what Python and JavaScript write in its name.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use serde_json::Value;

/// Blanks, in the value that `bytes` start with: `NaN` and `Infinity`, a comma before a bracket, a tab in a string, and
/// half a surrogate pair. Lengths do not change, so offsets stay true. False if there was nothing to mend.
pub fn mend(bytes: &mut [u8]) -> bool {
    let mut is_changed = false;
    let mut is_in_string = false;
    let mut depth = 0;
    let mut at = 0;
    while at < bytes.len() {
        let rest = &mut bytes[at..];
        let mut step = 1;
        let mut blank = 0;
        match (is_in_string, rest[0]) {
            (_, b'"') => is_in_string = !is_in_string,
            // The string is broken, so what follows is anyone's guess.
            (true, b'\n' | 0) => break,
            (true, b'\t') => blank = 1,
            (true, b'\\') if is_lone_surrogate(rest) => blank = ESCAPE,
            (true, b'\\') => {
                step = if surrogate(rest).is_some() {
                    2 * ESCAPE
                } else {
                    2
                }
            }
            (true, _) => {}
            (false, b'{' | b'[') => depth += 1,
            (false, b'}' | b']') if depth <= 1 => break,
            (false, b'}' | b']') => depth -= 1,
            (false, b',') => {
                blank = usize::from(matches!(rest[1..].trim_ascii_start(), [b'}' | b']', ..]))
            }
            (false, _) => {
                if let Some(word) = ["NaN", "Infinity", "-Infinity"]
                    .iter()
                    .find(|word| rest.starts_with(word.as_bytes()))
                {
                    rest[..word.len()].fill(b' ');
                    rest[..2].fill(b'"');
                    is_changed = true;
                    step = word.len();
                }
            }
        }
        rest[..blank].fill(b' ');
        is_changed |= blank > 0;
        at += step.max(blank);
    }
    is_changed
}

/// The length of `\ud83d`.
const ESCAPE: usize = 6;
const FIRST_LOW_SURROGATE: u16 = 0xdc00;

fn surrogate(bytes: &[u8]) -> Option<u16> {
    let digits = bytes.get(..ESCAPE)?.strip_prefix(b"\\u")?;
    let unit = u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?;
    (0xd800..0xe000).contains(&unit).then_some(unit)
}

fn is_lone_surrogate(bytes: &[u8]) -> bool {
    let Some(unit) = surrogate(bytes) else {
        return false;
    };
    let next = &bytes[ESCAPE..];
    let may_be_out_of_view = next.len() < ESCAPE && next.first().is_none_or(|&byte| byte == b'\\');
    let is_paired =
        may_be_out_of_view || surrogate(next).is_some_and(|next| next >= FIRST_LOW_SURROGATE);
    unit >= FIRST_LOW_SURROGATE || !is_paired
}

/// Parses a value again with its long whole numbers as strings, if it has any that a double could not hold.
pub fn with_exact_numbers(value: Value, json: &[u8]) -> Value {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s-u)"(?:[^"\\]|\\.)*"|(\d{20,})([\d.eE+-]*)|[\d.eE+-]+"#)
            .expect("a valid pattern")
    });
    if !has_huge_number(&value) {
        return value;
    }
    let quoted = TOKEN.replace_all(json, |token: &Captures| match token.get(2) {
        Some(fraction) if fraction.is_empty() => [b"\"", &token[1], b"\""].concat(),
        _ => token[0].to_vec(),
    });
    serde_json::from_slice(&quoted).unwrap_or(value)
}

fn has_huge_number(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.is_f64() && number.as_f64() >= Some(u64::MAX as f64),
        Value::Array(values) => values.iter().any(has_huge_number),
        Value::Object(members) => members.values().any(has_huge_number),
        _ => false,
    }
}
