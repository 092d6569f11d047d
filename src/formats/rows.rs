//! A file's rows as they were written, for a caller that writes the file again.

use foldhash::HashMap;

use super::record::Record;
use super::roles::{INHERITED, INHERITED_HEADING};
use crate::review::Review;

/// A row of a table, or a nested record with its paths as columns.
pub struct Row {
    pub(super) record: Record,
    /// `None` for a row that is no review.
    pub review: Option<Review>,
}

impl Row {
    pub fn bytes(&self) -> usize {
        self.record.bytes()
    }

    /// The text under each of so many headings.
    pub fn cells(&self, width: usize) -> Vec<&str> {
        let mut cells = vec![""; width];
        for (column, text) in self.record.as_written() {
            if let Some(cell) = cells.get_mut(column).filter(|cell| cell.is_empty()) {
                *cell = text;
            }
        }
        cells
    }
}

/// The columns of all a file's tables, in the order in which they first come.
#[derive(Default)]
pub(super) struct Header {
    pub headings: Vec<String>,
    columns: HashMap<String, usize>,
    /// The column of each field of the current table.
    of_field: Vec<usize>,
}

impl Header {
    pub fn begin_table(&mut self) {
        self.of_field.clear();
    }

    /// Renumbers a record of the table with these fields.
    pub fn place(&mut self, record: &Record, titles: &[String]) -> Record {
        for (field, title) in titles.iter().enumerate().skip(self.of_field.len()) {
            let next = self.headings.len();
            let column = *self.columns.entry(title.clone()).or_insert(next);
            if column == next {
                self.headings.push(heading(title, field));
            }
            self.of_field.push(column);
        }
        record.renumbered(&self.of_field)
    }
}

/// The title of a column whose heading is empty or taken.
pub(super) fn numbered_title(heading: &str, position: usize) -> String {
    format!("{heading} #{}", position + 1).trim().to_owned()
}

fn heading(title: &str, position: usize) -> String {
    match title.strip_prefix(INHERITED) {
        Some(path) => format!("{INHERITED_HEADING}{path}"),
        None => title
            .strip_suffix(&numbered_title("", position))
            .unwrap_or(title)
            .trim_end()
            .to_owned(),
    }
}
