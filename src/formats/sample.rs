//! A table's first records, which are held back until the roles have been chosen from them.

use super::doubt::Doubts;
use super::layout::Layout;
use super::limits::MB;
use super::record::Record;
use super::roles::{self, Basis, Role};
use super::table::Table;
use super::{Labelling, Plan, ReadError};
use crate::review::Label;

/// A sample is this many records, or as many as fill so many bytes.
const RECORDS: usize = 500;
const BYTES: usize = 2 * MB;
/// A sheet or archive entry with fewer records needs a header that names its text.
const FEWEST_FOR_A_GUESS: usize = 4;

/// What a container found a row to be.
pub enum Kind {
    Data,
    Skipped(&'static str),
    Damaged(String),
    /// Not a record at all: a title, units, an empty row, the header again.
    Furniture,
}

/// The sheet or archive entry that a table is in.
#[derive(Clone)]
pub struct Part {
    pub name: String,
    /// From the folders of its path.
    pub label: Option<Label>,
}

#[derive(Default)]
pub struct Sample {
    pub held: Vec<(Kind, Record)>,
    records: usize,
    bytes: usize,
}

impl Sample {
    pub fn hold(&mut self, kind: Kind, record: &Record) {
        match kind {
            Kind::Data | Kind::Damaged(_) => {
                self.records += 1;
                self.bytes += record.bytes();
            }
            // Places without reviews may come first, but not without end.
            Kind::Skipped(_) => self.bytes += record.bytes() + size_of::<Record>(),
            // Only `annotate` sees these, and it must choose the same roles.
            Kind::Furniture => {}
        }
        self.held.push((kind, record.clone()));
    }

    pub fn is_full(&self) -> bool {
        self.records >= RECORDS || self.bytes >= BYTES
    }

    /// Fails if the table holds no reviews, or not the labels that the plan asks for.
    pub fn choose_layout(
        &self,
        table: &Table,
        part: Option<&Part>,
        plan: &Plan,
        doubts: &mut Doubts,
    ) -> Result<Layout, ReadError> {
        let data: Vec<&Record> = (self.held.iter())
            .filter(|(kind, record)| matches!(kind, Kind::Data) && !table.is_bare_place(record))
            .map(|(_, record)| record)
            .collect();
        if data.is_empty() {
            return Err(ReadError::Unusable(match self.held.first() {
                Some((Kind::Damaged(cause), _)) => format!("record 1: {cause}"),
                _ => table.holds_no_reviews(),
            }));
        }
        let choices = roles::resolve(&table.titles, &data, plan)?;
        let text_is_guessed = choices.basis(Role::Text) == Some(Basis::Prose);
        if part.is_some() && text_is_guessed && data.len() < FEWEST_FOR_A_GUESS {
            return Err(ReadError::Unusable(
                "it has a few lines and no header, like a note".into(),
            ));
        }
        let has_labels =
            choices.basis(Role::Label).is_some() || part.is_some_and(|part| part.label.is_some());
        if plan.labelling == Labelling::PerRecord && !has_labels {
            return Err(ReadError::Unusable(format!(
                "no field or folder says which reviews are fake; its fields are: {}",
                table.listed_titles()
            )));
        }
        let layout = Layout::new(table.format.clone(), &choices, plan)?;
        for doubt in roles::doubts(&choices, plan) {
            doubts.raise(doubt);
        }
        Ok(layout)
    }
}
