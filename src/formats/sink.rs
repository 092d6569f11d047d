//! Takes the records of every container. It holds back a table's first ones to choose the roles from, and then lets
//! each through as a review or as a reason why not.

use super::description::Description;
use super::doubt::{Doubt, Doubts};
use super::layout::{Layout, RecordReader};
use super::limits::{RECORD_BYTES, too_long};
use super::outlet::{Outlet, Receiver};
use super::record::Record;
use super::roles::{FieldName, Role};
use super::rows::numbered_title;
use super::sample::{Kind, Part, Sample};
use super::table::Table;
use super::{FileOptions, Labelling, Plan, ReadError, Summary, Witness};
use crate::review::Label;
use crate::text::shortened;

pub const NO_REVIEWS_LISTED: &str = "it lists no reviews";

/// Each costs a reading of the file.
const MOST_WITNESSES: usize = 12;
const TABLES_DESCRIBED: usize = 20;

pub struct Sink<'a> {
    plan: &'a Plan,
    outlet: Outlet<'a>,
    part: Option<Part>,
    table: Table,
    /// Kept once the roles are chosen, in case a stream brings a new field.
    sample: Sample,
    /// A field that could take a role has come too late, and the file cannot be read again.
    has_late_field: bool,
    late_fields: usize,
    layout: Option<Layout>,
    descriptions: Vec<Description>,
    doubts: Doubts,
    /// How many parts held no reviews, and why the first did not.
    parts_passed_over: usize,
    first_passed_over: Option<String>,
}

impl<'a> Sink<'a> {
    pub fn new(plan: &'a Plan, receiver: Receiver<'a>) -> Self {
        Self {
            plan,
            outlet: Outlet::new(receiver, &plan.resume),
            part: None,
            table: Table::default(),
            sample: Sample::default(),
            has_late_field: false,
            late_fields: 0,
            layout: None,
            descriptions: Vec::new(),
            doubts: Doubts::default(),
            parts_passed_over: 0,
            first_passed_over: None,
        }
    }

    pub fn options(&self) -> &FileOptions {
        &self.plan.options
    }

    /// Whether the caller wants every cell, and not only those with a role.
    pub fn delivers_rows(&self) -> bool {
        self.outlet.delivers_rows()
    }

    pub fn is_in_folder_of_archive(&self) -> bool {
        self.part
            .as_ref()
            .is_some_and(|part| part.name.contains('/'))
    }

    fn folder_label(&self) -> Option<Label> {
        self.part.as_ref()?.label
    }

    pub fn doubt(&mut self, doubt: Doubt) {
        self.doubts.raise(doubt);
    }

    pub fn begin_table(&mut self, format: String) -> Result<(), ReadError> {
        self.end_table()?;
        self.table.format = match &self.part {
            Some(part) => format!("{}: {format}", part.name),
            None => format,
        };
        Ok(())
    }

    fn end_table(&mut self) -> Result<(), ReadError> {
        let is_unsettled = self.layout.is_none() && !self.sample.held.is_empty();
        let outcome = if is_unsettled { self.settle() } else { Ok(()) };
        self.table = Table::default();
        self.sample = Sample::default();
        self.layout = None;
        self.has_late_field = false;
        self.outlet.header.begin_table();
        outcome
    }

    /// Reads one sheet or archive entry. One that holds no reviews, or is damaged, does not spoil the others.
    pub fn part(
        &mut self,
        name: &str,
        read: impl FnOnce(&mut Self) -> Result<(), ReadError>,
    ) -> Result<(), ReadError> {
        let part = Part {
            name: name.into(),
            label: self
                .plan
                .options
                .label_of_path(name)
                .or(self.folder_label()),
        };
        let outer = self.part.replace(part);
        let records_before = self.outlet.records;
        let outcome = match read(self) {
            Err(error) if !error.is_the_files_fault() => Err(error),
            outcome => self.end_table_after(outcome),
        };
        self.part = outer;
        match outcome {
            Err(error) if error.is_the_files_fault() => {
                let cause = format!("{}: {error}", shortened(name, 80));
                if self.outlet.records > records_before || matches!(error, ReadError::Io(_)) {
                    self.outlet.damage.get_or_insert(cause.clone());
                }
                self.parts_passed_over += 1;
                self.first_passed_over.get_or_insert(cause);
                Ok(())
            }
            other => other,
        }
    }

    /// Lets out the whole records before any damage. The damage is then the outcome, unless the reading must end.
    fn end_table_after(&mut self, outcome: Result<(), ReadError>) -> Result<(), ReadError> {
        match self.end_table() {
            Err(error) if !error.is_the_files_fault() => Err(error),
            ended => outcome.and(ended),
        }
    }

    /// The number of the field with this title, which may be new.
    pub fn field(&mut self, title: &str) -> Result<usize, ReadError> {
        if let Some(number) = self.table.number_of(title) {
            return Ok(number);
        }
        if self.would_take_a_role(title) {
            self.ask_for_reread(Witness {
                field: title.into(),
                ..Witness::default()
            })?;
            self.has_late_field = self.late_fields < MOST_WITNESSES;
        }
        self.table.add(title)
    }

    /// The field of a column whose heading is empty or taken.
    pub fn column(&mut self, heading: &str, position: usize) -> Result<usize, ReadError> {
        self.field(&numbered_title(heading, position))
    }

    pub fn title(&self, field: usize) -> &str {
        &self.table.titles[field]
    }

    fn would_take_a_role(&self, title: &str) -> bool {
        let Some(layout) = &self.layout else {
            return false;
        };
        let is_wanted = |role: Role| match role {
            Role::Label => self.plan.labelling == Labelling::PerRecord && !layout.has_settled(role),
            _ => role == Role::Text || !layout.has_settled(role),
        };
        FieldName::of(title).unknown == 0
            && Role::ALL
                .iter()
                .any(|role| is_wanted(role) && role.claim(title).is_some())
    }

    /// Fails with the request, unless no further reading is to be had.
    fn ask_for_reread(&self, witness: Witness) -> Result<(), ReadError> {
        let known = &self.plan.witnesses;
        if self.plan.single_pass || known.len() >= MOST_WITNESSES || known.contains(&witness) {
            Ok(())
        } else {
            Err(ReadError::Reread(Some(witness)))
        }
    }

    pub fn record(&mut self, record: &Record) -> Result<(), ReadError> {
        if record.bytes() > RECORD_BYTES {
            return self.damaged(too_long(RECORD_BYTES));
        }
        self.take(Kind::Data, record)
    }

    /// A whole record that is no review.
    pub fn skip(&mut self, cause: &'static str, record: &Record) -> Result<(), ReadError> {
        self.take(Kind::Skipped(cause), record)
    }

    /// A record that could not be parsed.
    pub fn damaged(&mut self, cause: String) -> Result<(), ReadError> {
        self.damaged_record(cause, &Record::default())
    }

    pub fn damaged_record(&mut self, cause: String, remains: &Record) -> Result<(), ReadError> {
        self.take(Kind::Damaged(cause), remains)
    }

    pub fn furniture(&mut self, row: &Record) -> Result<(), ReadError> {
        if self.delivers_rows() {
            self.take(Kind::Furniture, row)
        } else {
            Ok(())
        }
    }

    fn take(&mut self, kind: Kind, record: &Record) -> Result<(), ReadError> {
        if self.layout.is_none() {
            self.sample.hold(kind, record);
            return if self.sample.is_full() {
                self.settle()
            } else {
                Ok(())
            };
        }
        if matches!(kind, Kind::Data) && std::mem::take(&mut self.has_late_field) {
            self.late_fields += 1;
            self.sample.hold(Kind::Data, record);
            self.layout = Some(self.choose_layout()?);
        }
        self.send(&kind, record)
    }

    fn send(&mut self, kind: &Kind, record: &Record) -> Result<(), ReadError> {
        let outcome = match (kind, &self.layout) {
            (Kind::Data, Some(layout)) if !self.table.is_bare_place(record) => {
                let mut reader = RecordReader {
                    layout,
                    record,
                    plan: self.plan,
                    folder_label: self.folder_label(),
                    doubts: &mut self.doubts,
                    witness: None,
                };
                let outcome = reader.review();
                if let Some(witness) = reader.witness {
                    self.ask_for_reread(witness)?;
                }
                outcome
            }
            (Kind::Data, _) => Err(NO_REVIEWS_LISTED.into()),
            (Kind::Skipped(cause), _) => Err((*cause).into()),
            (Kind::Damaged(cause), _) => {
                let number = self.outlet.records + 1;
                self.outlet
                    .damage
                    .get_or_insert_with(|| format!("record {number}: {cause}"));
                Err(cause.clone())
            }
            (Kind::Furniture, _) => {
                return self.outlet.send_furniture(record, &self.table.titles);
            }
        };
        self.outlet.send(outcome, record, &self.table.titles)
    }

    /// Chooses the layout from the sample, then lets the sample through.
    fn settle(&mut self) -> Result<(), ReadError> {
        // Fields first met past the sample, on an earlier reading.
        for witness in self
            .plan
            .witnesses
            .iter()
            .filter(|witness| witness.value.is_empty())
        {
            self.field(&witness.field)?;
        }
        let layout = self
            .choose_layout()
            .inspect_err(|_| self.sample.held.clear())?;
        self.outlet.position.layout = layout.digest;
        if self.plan.resume.records > 0 && self.plan.resume.layout != layout.digest {
            return Err(ReadError::Reread(None));
        }
        if self.descriptions.len() < TABLES_DESCRIBED {
            self.descriptions.push(layout.description.clone());
        }
        self.layout = Some(layout);
        let held = std::mem::take(&mut self.sample.held);
        held.iter()
            .try_for_each(|(kind, record)| self.send(kind, record))?;
        self.sample.held = held;
        Ok(())
    }

    fn choose_layout(&mut self) -> Result<Layout, ReadError> {
        self.sample
            .choose_layout(&self.table, self.part.as_ref(), self.plan, &mut self.doubts)
    }

    /// Says that nothing appended to the file can change the records so far, which end at `offset` if the file can be
    /// entered there. Returns the offset to skip to, if the records up to it were read before.
    pub fn mark(&mut self, offset: Option<u64>) -> Option<u64> {
        let resume = &self.plan.resume;
        if self.layout.is_none() || self.part.is_some() {
            return None;
        }
        if self.outlet.records >= resume.records {
            self.outlet.mark(offset);
            return None;
        }
        let ahead = offset.and(resume.offset)?;
        self.outlet.records = resume.records;
        Some(ahead)
    }

    pub fn finish(mut self, outcome: Result<(), ReadError>) -> Result<Summary, ReadError> {
        let no_reviews = (self.outlet.reviews == 0).then(|| self.table.holds_no_reviews());
        let outcome = match outcome {
            Err(error) if !error.is_the_files_fault() => return Err(error),
            outcome => self.end_table_after(outcome),
        };
        let Outlet {
            records,
            reviews,
            position,
            mut damage,
            ..
        } = self.outlet;
        match outcome {
            Err(error) if error.is_the_files_fault() && reviews > 0 => {
                damage = Some(format!("after record {records}: {error}"))
            }
            other => other?,
        }
        if reviews == 0 && self.plan.resume.records == 0 {
            return Err(ReadError::Unusable(
                self.first_passed_over
                    .or(damage)
                    .or(no_reviews)
                    .unwrap_or_default(),
            ));
        }
        let mut notes: Vec<String> = self.doubts.iter().map(Doubt::to_string).collect();
        if let Some(cause) = self.first_passed_over {
            notes.push(format!(
                "{} of its parts held no reviews, the first being {cause}",
                self.parts_passed_over
            ));
        }
        Ok(Summary {
            tables: self.descriptions,
            notes,
            settings: self.doubts.iter().filter_map(Doubt::setting).collect(),
            damage,
            position,
        })
    }
}
