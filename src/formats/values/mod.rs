//! Reads single values, however a site, a scraper or a spreadsheet spelled them.

pub mod byline;
pub mod clean;
mod clock;
pub mod date_order;
pub mod dates;
pub mod ids;
pub mod kinds;
pub mod months;
pub mod python;
pub mod ratings;

/// Whether a value is in a list of words with `|` between them, whatever its case.
fn is_among(list: &str, value: &str) -> bool {
    /// In bytes. No list has a longer entry.
    const LONGEST: usize = 40;
    if value.is_empty() || value.len() > LONGEST {
        return false;
    }
    let value = value.to_lowercase();
    list.split('|').any(|known| known == value)
}

/// The runs of letters in a value, in lower case.
fn letter_runs(value: &str) -> impl Iterator<Item = String> {
    let runs = value.split(|c: char| !c.is_alphabetic());
    runs.filter(|run| !run.is_empty()).map(str::to_lowercase)
}
