//! From bytes to reviews, with no configuration.
//!
//! Every container yields flat records to one [`sink::Sink`]. It samples them, has `resolve` find each field's role
//! from its name and its values, and turns each record into a review or a reason why not.

mod clean;
mod container;
mod dates;
mod delimited;
mod grid;
mod ids;
mod json;
mod layout;
pub mod limits;
mod names;
mod nested;
mod options;
mod parquet;
mod plain;
mod ratings;
mod record;
mod resolve;
mod roles;
mod sheets;
mod sink;
mod watched;
mod window;

use std::fs::File;
use std::io::{self, Read};

use serde::{Deserialize, Serialize};

pub use clean::{Cleaned, clean_text};
pub use layout::{Choice, Description};
pub use options::{FileOptions, Labelling, Rules};
pub use roles::Role;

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

/// A field's name and a value of it.
pub type Witness = (String, String);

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
    let mut sink = sink::Sink::new(plan, deliver);
    let failure = watched::OsFailure::default();
    let outcome = container::read(input, &failure, &mut sink);
    failure.check()?;
    sink.finish(outcome)
}

#[cfg(test)]
mod tests;
