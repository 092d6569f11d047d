//! The flat record that every container yields.

use std::ops::Range;

use serde_json::Value;

use super::values::python;

/// What programs write where there is no value.
const NULLS: [&str; 11] = [
    "nan",
    "null",
    "none",
    "n/a",
    "#n/a",
    "nat",
    "<na>",
    "\\n",
    "-",
    "undefined",
    "{}",
];

/// Values by the number of their field. Empty ones are left out.
#[derive(Clone, Debug, Default)]
pub struct Record {
    text: String,
    spans: Vec<Span>,
}

/// Where one field is in a record's text.
#[derive(Clone, Debug)]
struct Span {
    field: usize,
    written: Range<usize>,
    /// Trimmed and unwrapped; empty for a null.
    value: Range<usize>,
}

impl Record {
    pub fn clear(&mut self) {
        self.text.clear();
        self.spans.clear();
    }

    pub fn push(&mut self, field: usize, written: &str) {
        if written.is_empty() {
            return;
        }
        let trimmed = written.trim();
        let whole = self.append(written);
        let value = if is_null(trimmed) {
            0..0
        } else if let Some(joined) = joined_strings(trimmed) {
            self.append(joined.trim())
        } else {
            let end = whole.start + written.trim_end().len();
            end - without_guard(trimmed).len()..end
        };
        self.spans.push(Span {
            field,
            written: whole,
            value,
        });
    }

    /// Adds something that is only to be written out again.
    pub fn push_unread(&mut self, field: usize, written: &str) {
        let written = self.append(written);
        self.spans.push(Span {
            field,
            written,
            value: 0..0,
        });
    }

    pub fn get(&self, field: usize) -> Option<&str> {
        let span = self
            .spans
            .iter()
            .find(|span| span.field == field && !span.value.is_empty())?;
        Some(&self.text[span.value.clone()])
    }

    /// Each field's number and value.
    pub fn values(&self) -> impl Iterator<Item = (usize, &str)> {
        let filled = self.spans.iter().filter(|span| !span.value.is_empty());
        filled.map(|span| (span.field, &self.text[span.value.clone()]))
    }

    /// Each field's number and its text as the file has it.
    pub fn as_written(&self) -> impl Iterator<Item = (usize, &str)> {
        self.spans
            .iter()
            .map(|span| (span.field, &self.text[span.written.clone()]))
    }

    /// The same record with other numbers for its fields.
    pub fn renumbered(&self, numbers: &[usize]) -> Self {
        let mut record = self.clone();
        for span in &mut record.spans {
            span.field = numbers[span.field];
        }
        record
    }

    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    fn append(&mut self, text: &str) -> Range<usize> {
        let start = self.text.len();
        self.text.push_str(text);
        start..self.text.len()
    }
}

fn is_null(value: &str) -> bool {
    match value {
        "NA" => true,
        // These are also people.
        "Nat" | "Nan" => false,
        _ => NULLS.iter().any(|null| null.eq_ignore_ascii_case(value)),
    }
}

/// Exports put an apostrophe before what a spreadsheet would take for a formula.
fn without_guard(value: &str) -> &str {
    let is_formula =
        |rest: &&str| rest.starts_with('\t') || rest.trim_start().starts_with(['=', '+', '-', '@']);
    value
        .strip_prefix('\'')
        .filter(is_formula)
        .map_or(value, str::trim_start)
}

/// pandas writes a list of strings as Python shows it: `['Order the pie']`.
fn joined_strings(value: &str) -> Option<String> {
    if !value.starts_with('[') {
        return None;
    }
    let list = python::parse_whole(value)?;
    let strings: Option<Vec<&str>> = list.as_array()?.iter().map(Value::as_str).collect();
    Some(strings?.join(" "))
}
