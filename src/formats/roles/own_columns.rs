//! Knows the columns that `export` and `annotate` add, so that their files can be dropped in again.
//!
//! Their `id` and `item_id` are this database's numbers. Taken for a site's, they would double reviews and split items.

use super::field::Field;
use super::name::{FieldName, INHERITED};
use crate::review::Verdict;

/// What `annotate` adds to a file.
pub const ADDED: [&str; 4] = ["id", "verdict", "risk", "reason"];
/// Goes before an added heading that the file already has.
pub const PREFIX: &str = "shillwatch_";
/// Starts the heading of what a review has from the object that it is listed in.
pub const INHERITED_HEADING: &str = "parent.";
/// What `export` has besides. The first tells its files from others.
const EXPORTED: [&str; 11] = [
    "text_score",
    "file",
    "record",
    "campaign",
    "model",
    "ingested",
    "item_id",
    "incident",
    "edited",
    "removed",
    "teaching",
];

pub fn mark(fields: &mut [Field]) {
    let is_verdict = |value: &str| Verdict::ALL.iter().any(|known| known.as_str() == value);
    if !added(fields, "verdict").is_some_and(|at| fields[at].shows(is_verdict)) {
        return;
    }
    for title in ADDED {
        if let Some(at) = added(fields, title) {
            fields[at].is_ours = true;
        }
    }
    for field in fields.iter_mut() {
        if let Some(path) = field.title.strip_prefix(INHERITED_HEADING) {
            field.name = FieldName::of(&format!("{INHERITED}{path}"));
        }
    }
    if fields.iter().any(|field| field.title == EXPORTED[0]) {
        for field in fields {
            field.is_ours |= EXPORTED.contains(&field.title);
            if field.title == "source_id" {
                field.name = FieldName::of("review_id");
            }
        }
    }
}

/// The column of verdicts that shillwatch added, if it did.
pub fn verdict_column(fields: &[Field]) -> Option<usize> {
    added(fields, "verdict").filter(|&at| fields[at].is_ours)
}

fn added(fields: &[Field], title: &str) -> Option<usize> {
    let prefixed = fields
        .iter()
        .position(|field| field.title.strip_prefix(PREFIX) == Some(title));
    prefixed.or_else(|| fields.iter().position(|field| field.title == title))
}
