//! Takes the records of every container, numbers them, and delivers each as a review or as a reason why not.

use foldhash::HashMap;

use super::layout::{Doubts, Layout};
use super::limits::{COLUMNS, MB, RECORD_BYTES, too_long};
use super::names::Name;
use super::record::Record;
use super::resolve::resolve;
use super::window::Window;
use super::{Entry, FileOptions, Labelling, Plan, ReadError, Role, Summary, Witness};
use crate::review::{Label, Review};
use crate::text::shortened;

/// Roles are chosen from the first records of a table: this many, or as many as fill so many bytes.
const SAMPLE_RECORDS: usize = 500;
const SAMPLE_BYTES: usize = 2 * MB;
/// A sheet or archive entry with fewer records needs a header that names its text.
const MIN_GUESSED: usize = 4;
const MAX_WITNESSES: usize = 12;
const TABLES_DESCRIBED: usize = 20;

/// A file, a sheet or an archive's entry.
#[derive(Default)]
struct Table {
    format: String,
    titles: Vec<String>,
    columns: HashMap<String, usize>,
    sample: Vec<Result<Record, String>>,
    sample_bytes: usize,
    layout: Option<Layout>,
}

pub struct Sink<'a> {
    plan: &'a Plan,
    deliver: &'a mut dyn FnMut(Entry) -> bool,
    table: Table,
    /// The sheet or archive entry being read.
    part: Option<String>,
    part_label: Option<Label>,
    /// Why the first part that held no reviews was passed over, and how many were.
    passed_over: Option<(String, usize)>,
    records: u64,
    reviews: u64,
    doubts: Doubts,
    summary: Summary,
}

impl<'a> Sink<'a> {
    pub fn new(plan: &'a Plan, deliver: &'a mut dyn FnMut(Entry) -> bool) -> Self {
        let summary = Summary {
            position: plan.resume.clone(),
            damage: plan.resume.damage.clone(),
            ..Summary::default()
        };
        let (table, doubts) = Default::default();
        Self {
            plan,
            deliver,
            table,
            part: None,
            part_label: None,
            passed_over: None,
            records: 0,
            reviews: 0,
            doubts,
            summary,
        }
    }

    pub fn options(&self) -> &FileOptions {
        &self.plan.options
    }

    pub fn in_folder_of_archive(&self) -> bool {
        self.part.as_ref().is_some_and(|name| name.contains('/'))
    }

    pub fn begin(&mut self, format: String) -> Result<(), ReadError> {
        self.end_table()?;
        self.table.format = format;
        // Fields first met past the sample, on an earlier reading.
        self.plan
            .witnesses
            .iter()
            .filter(|witness| witness.1.is_empty())
            .try_for_each(|(title, _)| self.column(title).map(drop))
    }

    fn end_table(&mut self) -> Result<(), ReadError> {
        let settled = if self.table.sample.is_empty() {
            Ok(())
        } else {
            self.settle()
        };
        self.table = Table::default();
        settled
    }

    /// Reads one sheet or archive entry. One that holds no reviews, or is damaged, does not spoil the others.
    pub fn part<'n>(
        &mut self,
        name: &'n str,
        read: impl FnOnce(&mut Self) -> Result<(), ReadError>,
    ) -> Result<(), ReadError> {
        // "deceptive_from_MTurk" says what is in it; "spam_corpus" and "op_spam" name a whole data set.
        let first_word = |folder: &'n str| {
            folder
                .split(|c: char| !c.is_alphanumeric())
                .next()
                .filter(|&word| word == folder || !word.eq_ignore_ascii_case("spam"))
        };
        let folders = name.rsplit('/').filter_map(first_word);
        let label = folders
            .filter(|word| word.parse::<u8>().is_err())
            .find_map(|word| self.plan.options.label(word));
        let outer = (self.part.replace(name.into()), self.part_label);
        self.part_label = label.or(outer.1);
        let before = self.records;
        let outcome = read(self);
        let outcome = outcome.and(self.end_table());
        (self.part, self.part_label) = outer;
        match outcome {
            Err(error) if error.is_the_files_fault() => {
                let cause = format!("{}: {error}", shortened(name, 80));
                if self.records > before || matches!(error, ReadError::Io(_)) {
                    self.summary.damage.get_or_insert(cause.clone());
                }
                self.passed_over.get_or_insert((cause, 0)).1 += 1;
                Ok(())
            }
            other => other,
        }
    }

    pub fn column(&mut self, title: &str) -> Result<usize, ReadError> {
        if let Some(&column) = self.table.columns.get(title) {
            return Ok(column);
        }
        if self.table.titles.len() == COLUMNS {
            return Err(ReadError::Unusable(format!(
                "it has more than {COLUMNS} fields"
            )));
        }
        if let Some(layout) = &self.table.layout {
            let name = Name::new(title);
            let wanted = |role: &Role| {
                role.fit(&name).is_some() && (!layout.fills(*role) || *role == Role::Text)
            };
            if name.unknown == 0 && Role::ALL.iter().any(wanted) {
                self.contradict((title.into(), String::new()))?;
            }
        }
        self.table
            .columns
            .insert(title.into(), self.table.titles.len());
        self.table.titles.push(title.into());
        Ok(self.table.titles.len() - 1)
    }

    fn contradict(&self, witness: Witness) -> Result<(), ReadError> {
        let Plan {
            single_pass,
            witnesses,
            ..
        } = self.plan;
        let hopeless =
            *single_pass || witnesses.len() >= MAX_WITNESSES || witnesses.contains(&witness);
        if hopeless {
            Ok(())
        } else {
            Err(ReadError::Reread(Some(witness)))
        }
    }

    pub fn record(&mut self, record: &Record) -> Result<(), ReadError> {
        if record.bytes() > RECORD_BYTES {
            return self.bad(too_long(RECORD_BYTES));
        }
        let Some(layout) = &self.table.layout else {
            self.table.sample_bytes += record.bytes();
            return self.hold(Ok(record.clone()));
        };
        let outcome = layout.review(record, self.plan, self.part_label, &mut self.doubts);
        if let Some(witness) = self.doubts.contradiction.take() {
            self.contradict(witness)?;
        }
        self.send(outcome)
    }

    pub fn met_invalid_bytes(&mut self) {
        self.doubts.invalid_bytes = true;
    }

    /// A record that could not be parsed.
    pub fn bad(&mut self, cause: String) -> Result<(), ReadError> {
        if self.table.layout.is_none() {
            return self.hold(Err(cause));
        }
        self.send_damaged(cause)
    }

    fn send_damaged(&mut self, cause: String) -> Result<(), ReadError> {
        self.summary
            .damage
            .get_or_insert_with(|| format!("record {}: {cause}", self.records + 1));
        self.send(Err(cause))
    }

    fn hold(&mut self, record: Result<Record, String>) -> Result<(), ReadError> {
        self.table.sample.push(record);
        if self.table.sample.len() < SAMPLE_RECORDS && self.table.sample_bytes < SAMPLE_BYTES {
            Ok(())
        } else {
            self.settle()
        }
    }

    /// Chooses the roles from the sample, then lets the sample through.
    fn settle(&mut self) -> Result<(), ReadError> {
        let sample = std::mem::take(&mut self.table.sample);
        let whole: Vec<&Record> = sample.iter().flatten().collect();
        if let (true, Some(Err(cause))) = (whole.is_empty(), sample.first()) {
            return Err(ReadError::Unusable(format!(
                "record {}: {cause}",
                self.records + 1
            )));
        }
        let mut layout = resolve(&self.table.titles, &whole, self.plan)?;
        if self.part.is_some() && whole.len() < MIN_GUESSED && layout.guessed_text() {
            return Err(ReadError::Unusable(
                "it has a few lines and no header, like a note".into(),
            ));
        }
        if self.plan.labelling == Labelling::PerRecord
            && !layout.fills(Role::Label)
            && self.part_label.is_none()
        {
            let fields = shortened(&self.table.titles.join(", "), 400).into_owned();
            return Err(ReadError::Unusable(format!(
                "no field or folder says which reviews are fake; its fields are: {fields}"
            )));
        }
        layout.description.format = [self.part.as_deref(), Some(&*self.table.format)]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(": ");
        self.summary.position.layout = layout.digest();
        if self.plan.resume.records > 0 && self.plan.resume.layout != self.summary.position.layout {
            return Err(ReadError::Reread(None));
        }
        if self.summary.tables.len() < TABLES_DESCRIBED {
            self.summary.tables.push(layout.description.clone());
        }
        self.table.layout = Some(layout);
        sample.into_iter().try_for_each(|record| match record {
            Ok(record) => self.record(&record),
            Err(cause) => self.send_damaged(cause),
        })
    }

    fn send(&mut self, outcome: Result<Review, String>) -> Result<(), ReadError> {
        self.records += 1;
        self.reviews += u64::from(outcome.is_ok());
        let entry = Entry {
            record: self.records,
            outcome,
            position: self.summary.position.clone(),
        };
        if self.records <= self.plan.resume.records || (self.deliver)(entry) {
            Ok(())
        } else {
            Err(ReadError::Stopped)
        }
    }

    /// Says that nothing appended to the file can change the records so far. Skips ahead if they were read before.
    pub fn mark(&mut self, window: &mut Window) -> Result<(), ReadError> {
        let resume = &self.plan.resume;
        if self.table.layout.is_none() || self.part.is_some() || window.has_passed_hole() {
            return Ok(());
        }
        if self.records >= resume.records {
            (self.summary.position.records, self.summary.position.offset) =
                (self.records, window.offset());
            self.summary
                .position
                .damage
                .clone_from(&self.summary.damage);
        } else if let (Some(offset), Some(_)) = (resume.offset, window.offset()) {
            window.jump(offset)?;
            self.records = resume.records;
        }
        Ok(())
    }

    pub fn finish(mut self, outcome: Result<(), ReadError>) -> Result<Summary, ReadError> {
        let fields = shortened(&self.table.titles.join(", "), 400).into_owned();
        let outcome = match outcome {
            Err(ReadError::Reread(_) | ReadError::Stopped) => outcome,
            _ => match self.end_table() {
                again @ Err(ReadError::Reread(_) | ReadError::Stopped) => again,
                ended => outcome.and(ended),
            },
        };
        match outcome {
            Err(error) if error.is_the_files_fault() && self.reviews > 0 => {
                self.summary.damage = Some(format!("after record {}: {error}", self.records));
            }
            other => other?,
        }
        if self.reviews == 0 && self.plan.resume.records == 0 {
            let cause = self
                .passed_over
                .map(|(cause, _)| cause)
                .or(self.summary.damage);
            let plain = if fields.is_empty() {
                "it holds no reviews".into()
            } else {
                format!("it holds no reviews; its fields are: {fields}")
            };
            return Err(ReadError::Unusable(cause.unwrap_or(plain)));
        }
        self.summary.notes = self.doubts.notes();
        if let Some((cause, count)) = self.passed_over {
            self.summary.notes.push(format!(
                "{count} of its parts held no reviews, the first being {cause}"
            ));
        }
        Ok(self.summary)
    }
}
