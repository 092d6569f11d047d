//! From bytes to reviews, with no configuration.
//!
//! A file goes one way: `containers` unpack it into rows or nested values, `records` flattens those, and the `sink`
//! samples them. From the sample `roles` finds which field is what, and under that `layout` each record becomes a
//! review, its `values` read one by one.

mod containers;
mod conventions;
mod description;
mod doubt;
mod layout;
pub mod limits;
mod options;
mod outlet;
mod record;
mod records;
mod roles;
mod rows;
mod sample;
mod sink;
mod table;
mod values;

use std::fs::File;
use std::io::{self, Read};

use serde::{Deserialize, Serialize};

pub use description::{Description, RoleFields};
pub use options::{FileOptions, Labelling, Rules};
pub use roles::{ADDED, PREFIX, Role};
pub use rows::Row;
pub use values::clean::{Cleaned, clean_text};

use self::outlet::Receiver;
use self::sink::Sink;
use crate::review::Review;

/// Rises with each release that reads some file differently, so that files read before are read again.
pub const READER_VERSION: u32 = 2;

pub enum Input {
    File(File),
    Stream(Box<dyn Read + Send>),
}

/// How to read one file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    pub options: FileOptions,
    pub labelling: Labelling,
    /// Late values that overturned an earlier reading, and so join the sample.
    pub witnesses: Vec<Witness>,
    /// Records up to here are not delivered.
    pub resume: Position,
    /// Never ask for a reread: for callers that need only the text.
    pub single_pass: bool,
}

/// A field or a value that came too late for the sample. Format 1 databases hold the first two as a list.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Witness {
    pub field: String,
    /// Empty if the field itself is new.
    pub value: String,
    /// The site of a rating.
    #[serde(default)]
    pub site: Option<String>,
}

/// A place between records that stays valid if the file is appended to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub records: u64,
    /// In bytes, where the file can be entered directly.
    pub offset: Option<u64>,
    /// A digest of the choices under which those records were read.
    pub layout: u64,
    /// The first damage among them.
    pub damage: Option<String>,
}

pub struct Entry {
    /// Counted from 1.
    pub record: u64,
    /// A review, or why the record is skipped.
    pub outcome: Result<Review, String>,
    /// The last safe place before this record.
    pub position: Position,
}

#[derive(Debug, Default)]
pub struct Summary {
    pub tables: Vec<Description>,
    /// What the user should know about a file that was read.
    pub notes: Vec<String>,
    /// The lines of a `[[files]]` entry that would settle those notes.
    pub settings: Vec<String>,
    /// The first damage met. The whole records were still delivered.
    pub damage: Option<String>,
    pub position: Position,
}

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("{0}")]
    Unusable(String),
    #[error("cannot read it: {0}")]
    Io(#[from] io::Error),
    /// Start again from the first record, with this witness if there is one.
    #[error("it must be read again")]
    Reread(Option<Witness>),
    #[error("reading was stopped")]
    Stopped,
}

impl ReadError {
    /// False for what the operating system reports, which may pass.
    fn is_the_files_fault(&self) -> bool {
        matches!(self, Self::Unusable(_))
            || matches!(self, Self::Io(error) if error.raw_os_error().is_none())
    }
}

/// Reads one file. `deliver` returns false to stop.
pub fn read(
    input: Input,
    plan: &Plan,
    deliver: &mut dyn FnMut(Entry) -> bool,
) -> Result<Summary, ReadError> {
    read_into(input, plan, Receiver::Entries(deliver))
}

/// Reads one file to write it again: every row with all its cells, and the headings so far. A file of nested records,
/// or of several tables, may bring new headings at any row.
pub fn read_rows(
    input: Input,
    plan: &Plan,
    deliver: &mut dyn FnMut(Row, &[String]) -> bool,
) -> Result<Summary, ReadError> {
    read_into(input, plan, Receiver::Rows(deliver))
}

fn read_into<'a>(
    input: Input,
    plan: &'a Plan,
    receiver: Receiver<'a>,
) -> Result<Summary, ReadError> {
    let mut sink = Sink::new(plan, receiver);
    let outcome = containers::read(input, &mut sink);
    sink.finish(outcome)
}

#[cfg(test)]
mod tests;
