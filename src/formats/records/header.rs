//! Finds the header among a table's first rows, and knows the rows that are neither header nor data.

use crate::formats::roles::{FieldName, Meaning, Role};
use crate::formats::values::{dates, ratings};

fn could_be_name(cell: &str) -> bool {
    let cell = cell.trim();
    let is_brief =
        cell.len() <= 80 && cell.split_whitespace().count() <= 6 && !cell.ends_with(['.', '!']);
    // A form's questions are long.
    (is_brief || cell.ends_with('?') || cell.eq_ignore_ascii_case("no.")) && !is_typed(cell)
}

fn is_number(cell: &str) -> bool {
    cell.starts_with(|c: char| c.is_ascii_digit()) && !cell.contains(char::is_alphabetic)
}

/// A number, a date, a rating or a URL: what a header has above it and never in it.
fn is_typed(cell: &str) -> bool {
    let cell = cell.trim();
    let is_rating = || {
        ratings::says_stars(cell)
            && !cell.contains(['(', '_', '/', '.'])
            && !cell.to_lowercase().contains("rating")
    };
    let has_digit = cell.contains(|c: char| c.is_ascii_digit() || c == '★');
    is_number(cell)
        || cell.contains("://")
        || (has_digit && (dates::is_unmistakable(cell) || is_rating()))
}

/// `is_alone` is for a table of one column, where "Great hotel" must not.
fn names_a_role(cell: &str, is_alone: bool) -> bool {
    let name = FieldName::of(cell);
    let claims = |role: Role| role.claim(cell).is_some();
    if name.unknown > 0 {
        false
    } else if is_alone {
        claims(Role::Text) && !name.has(Meaning::Item)
    } else {
        Role::ALL.iter().any(claims) || name.has(Meaning::Name)
    }
}

/// How many cells name a role, if the row could be a header at all.
pub fn named_cells(row: &[String]) -> usize {
    /// A wide header may have a few odd cells, such as years.
    const WIDE: usize = 7;
    let values = row.iter().filter(|cell| !could_be_name(cell)).count();
    if values > 0 && (row.len() < WIDE || values * 4 >= row.len()) {
        return 0;
    }
    let named = row
        .iter()
        .filter(|cell| names_a_role(cell.trim(), row.len() == 1))
        .count();
    if values == 0 || named > 2 { named } else { 0 }
}

/// The row that names the most roles or, failing that, the first full one if it is unlike the rows under it.
pub fn find(rows: &[Vec<String>]) -> Option<usize> {
    let filled = |row: &[String]| row.iter().filter(|cell| !cell.trim().is_empty()).count();
    let widest = rows.iter().map(|row| filled(row)).max()?;
    let full = (0..rows.len()).filter(|&at| filled(&rows[at]) * 2 > widest);
    let first = full.clone().next()?;
    let (named, best) = full
        .rev()
        .map(|at| (named_cells(&rows[at]), at))
        .max_by_key(|(named, _)| *named)?;
    if named >= 2 || (named == 1 && widest == 1) {
        return Some(best);
    }
    is_unlike_data(&rows[first], &rows[first + 1..]).then_some(first)
}

/// R gives no heading, not even an empty one, to its column of row numbers.
pub fn headings(header: &[String], below: &[Vec<String>]) -> Vec<String> {
    let is_numbered = |row: &Vec<String>| {
        row.len() == header.len() + 1 && is_number(&row[0]) && !row[header.len()].is_empty()
    };
    let lacks_one = below.len() > 1 && below.iter().all(is_numbered);
    lacks_one
        .then(String::new)
        .into_iter()
        .chain(header.iter().cloned())
        .collect()
}

fn is_unlike_data(row: &[String], below: &[Vec<String>]) -> bool {
    let cells = || {
        row.iter()
            .map(|cell| cell.trim())
            .enumerate()
            .filter(|(_, cell)| !cell.is_empty())
    };
    // pandas numbers the columns that have no name.
    if cells().all(|(at, cell)| cell.parse().is_ok_and(|number: usize| number <= at)) {
        return true;
    }
    let is_typed_below = |at: usize| {
        let typed = below
            .iter()
            .filter(|row| row.get(at).is_some_and(|cell| is_typed(cell)));
        typed.count() * 2 > below.len()
    };
    if !cells().all(|(_, cell)| could_be_name(cell)) {
        // A form's headings are whole sentences, but no review has words for both its date and its rating.
        let over_typed = cells().filter(|&(at, _)| is_typed_below(at)).count();
        return over_typed >= 2
            && !cells().any(|(_, cell)| is_typed(cell) || dates::is_relative(cell));
    }
    let is_code = |cell: &str| {
        !cell.contains(' ')
            && cell
                .chars()
                .skip(1)
                .any(|c| c == '_' || c.is_ascii_digit() || c.is_uppercase())
            && cell.to_uppercase() != cell
    };
    match cells().count() {
        1 => cells().all(|(_, cell)| is_code(cell)),
        _ if cells().any(|(at, _)| is_typed_below(at)) => true,
        _ if cells().any(|(_, cell)| is_short_review(cell)) => false,
        _ => named_cells(row) > 0 || cells().all(|(_, cell)| is_code(cell) || !cell.contains(' ')),
    }
}

fn is_short_review(cell: &str) -> bool {
    const VERDICTS: [&str; 10] = [
        "good", "bad", "great", "nice", "ok", "okay", "fine", "super", "perfect", "awful",
    ];
    let is_verdict = |word: &str| {
        VERDICTS
            .iter()
            .any(|verdict| verdict.eq_ignore_ascii_case(word))
    };
    cell.split(' ').any(is_verdict) || ratings::parse_words(cell).is_some()
}

/// A row of units or dashes, as may stand under a header.
pub fn is_units<'a>(mut filled: impl Iterator<Item = &'a str>) -> bool {
    filled.all(|cell| {
        let is_bracketed = cell.starts_with(['(', '['])
            && cell.ends_with([')', ']'])
            && !cell.contains(['\'', '"']);
        (cell.len() <= 14 && is_bracketed) || cell.bytes().all(|byte| b"-:".contains(&byte))
    })
}

/// The word that starts a row of numbers.
#[derive(PartialEq)]
pub enum Total {
    Sum,
    /// Also a whole review.
    Average,
}

pub fn total<'a>(mut filled: impl Iterator<Item = &'a str>) -> Option<Total> {
    const SUMS: [&str; 7] = [
        "total",
        "totals",
        "sum",
        "grand total",
        "summe",
        "gesamt",
        "mean",
    ];
    const AVERAGES: [&str; 3] = ["average", "moyenne", "durchschnitt"];
    let word = filled.next()?.trim_end_matches(':');
    let is_among = |words: &[&str]| words.iter().any(|known| known.eq_ignore_ascii_case(word));
    let total = if is_among(&SUMS) {
        Total::Sum
    } else {
        is_among(&AVERAGES).then_some(Total::Average)?
    };
    let is_amount = |cell: &str| is_number(cell) && !dates::is_unmistakable(cell);
    (filled.next().is_some_and(is_amount) && filled.all(is_amount)).then_some(total)
}
