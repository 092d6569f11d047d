//! The ids that sites give to reviews, authors and items, and what is left of them after a spreadsheet.

use super::kinds::is_resource_path;

/// A spreadsheet keeps this many digits of a number.
const SHEET_DIGITS: usize = 15;
/// A double holds every whole number up to this one, and only some beyond it.
const LARGEST_EXACT: f64 = (1u64 << 53) as f64;

/// The id in a cell. `None` if it identifies nothing: it is the 0 of "no account", or it was rounded.
pub fn parse(value: &str) -> Option<&str> {
    if value.len() > 32 || !value.starts_with(|c: char| c.is_ascii_digit()) {
        return Some(value);
    }
    let id = match value.strip_suffix(".0") {
        Some(whole) => match whole.parse::<f64>() {
            Ok(number) if number >= LARGEST_EXACT => return None,
            Ok(_) => whole,
            Err(_) => value,
        },
        None => value,
    };
    (id != "0" && !has_exponent(id)).then_some(id)
}

/// `1.11234E+18`, with a point or a comma. A hash such as `1234e567` has more digits on both sides.
fn has_exponent(value: &str) -> bool {
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let Some((mantissa, exponent)) = value.split_once(['E', 'e']) else {
        return false;
    };
    let (whole, fraction) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, ""));
    let exponent = exponent.trim_start_matches('+');
    whole.len() == 1 && is_digits(fraction) && exponent.len() == 2 && is_digits(exponent)
}

/// Whether a spreadsheet rounded a column of long ids and then wrote them out in full, ending in zeros.
pub fn are_all_rounded(values: &[&str]) -> bool {
    let is_padded = |value: &&str| {
        value.len() >= SHEET_DIGITS + 3
            && value.bytes().all(|byte| byte.is_ascii_digit())
            && value[SHEET_DIGITS..].bytes().all(|byte| byte == b'0')
    };
    values.len() > 1 && values.iter().all(is_padded)
}

/// What a review's resource path says that it belongs to: `places/7` in `places/7/reviews/3`.
pub fn owner_in_path(value: &str) -> Option<&str> {
    let (owner, _) = value.split_once("/reviews/")?;
    // Steps come in pairs of a collection and an id.
    let ends_in_id = owner.split('/').count() % 2 == 0;
    (ends_in_id && is_resource_path(owner)).then_some(owner)
}

/// A spreadsheet's or Parquet's number as text. One too long to be exact gets an exponent, so that it is no id.
pub fn spell_float(number: f64) -> String {
    if number.abs() >= 10f64.powi(SHEET_DIGITS as i32) {
        format!("{number:E}")
    } else {
        number.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounded_ids_are_none_and_exact_ones_stay() {
        for rounded in [
            "0",
            "0.0",
            "1.11234E+18",
            "1,1E+18",
            "1e18",
            "9007199254740992.0",
        ] {
            assert_eq!(parse(rounded), None, "{rounded}");
        }
        for exact in ["108152327514715019134", "1234e567", "R2E18", "v1.0"] {
            assert_eq!(parse(exact), Some(exact));
        }
        assert_eq!(parse("4410.0"), Some("4410"));
        assert_eq!(parse(&spell_float(1.11234e18)), None);
    }
}
