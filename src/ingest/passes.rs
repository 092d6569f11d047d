//! One pass through one file, from its first batch to the state that it ends in.

use super::identify::identify;
use super::reader::{Condition, Event, Job};
use super::survey::Survey;
use super::{Finished, Ingest, Target, Ticket};
use crate::formats::{Labelling, Plan, ReadError, Summary};
use crate::ledger::{Lost, Reading, Records, predecessors};
use crate::review::SourceId;
use crate::store::{FileState, Location, Result, Sighting, Source, StoreError};
use crate::work::with_analyzer;

/// A file's records are also compared with those of so many earlier versions.
const VERSIONS_COMPARED: usize = 3;
/// Rows are queued once there are so many. A long text counts as several.
const ROWS_PER_WRITE: usize = 1600;
const BYTES_PER_ROW: usize = 4096;

pub(super) struct Pass {
    pub ticket: Ticket,
    lane: usize,
    reading: Reading,
    is_new: bool,
    is_reread: bool,
    has_new_options: bool,
    ends_open: bool,
}

impl Ingest {
    /// `None` if the file needs no reading.
    pub(super) async fn begin_pass(
        &mut self,
        target: &mut Target<'_>,
        survey: Survey,
        ticket: Ticket,
        lane: usize,
    ) -> Result<Option<Job>> {
        let had_path = self
            .catalog
            .at(&survey.path)
            .map(|source| (source.id, source.location));
        let due = identify(&mut self.catalog, &survey, target.settings);
        if let Some((id, location)) =
            had_path.filter(|&(id, _)| self.catalog.get(id).location == Location::Replaced)
        {
            self.retire(target, id, location).await?;
        }
        let Some(due) = due else {
            return Ok(None);
        };
        self.finished.remove(&due.id);
        let interrupted = self.catalog.take_interrupted(due.id);
        let source = self.catalog.get(due.id);
        let moved_from = due.moved_from.map(|id| self.catalog.get(id));
        let versions = self.catalog.replaced_at(&source.path).chain(moved_from);
        let versions: Vec<&Source> = versions.take(VERSIONS_COMPARED).collect();
        let pass = Pass {
            ticket,
            lane,
            reading: target
                .ledger
                .begin(target.store, source, due.is_new, &versions)
                .await?,
            is_new: due.is_new,
            is_reread: due.is_reread,
            has_new_options: due.has_new_options,
            ends_open: survey.ends_open,
        };
        let plan = Plan {
            options: source.tracking.options.clone().unwrap_or_default(),
            labelling: Labelling::of(&source.path),
            witnesses: source.tracking.witnesses.clone(),
            resume: source.tracking.position.clone(),
            ..Plan::default()
        };
        tracing::debug!(file = ?source.path, after_record = plan.resume.records, "reading");
        self.passes.insert(due.id, pass);
        Ok(Some(Job {
            source: due.id,
            file: survey.file,
            plan,
            stamp: survey.stamp,
            fingerprint: survey.fingerprint,
            interrupted,
        }))
    }

    /// A source has lost its path to another. Its labels now yield to those of files that are there.
    async fn retire(&mut self, target: &mut Target<'_>, id: SourceId, was: Location) -> Result<()> {
        if self.catalog.get(id).labelled && was != Location::Gone {
            let reviews = Sighting::reviews_of(&target.store.sightings(id).await?);
            target.ledger.backlog.doubt(&reviews);
        }
        self.leave(id, Location::Replaced);
        Ok(())
    }

    pub(super) async fn take_event(&mut self, target: &mut Target<'_>, event: Event) -> Result<()> {
        match event {
            Event::Batch {
                source,
                position,
                condition,
                records,
            } => {
                let records = match records.await.map_err(std::io::Error::other)? {
                    Ok(records) => records,
                    Err(bug) => {
                        return self
                            .end_pass(target, source, Err(ReadError::Unusable(bug)), condition)
                            .await;
                    }
                };
                let Some(pass) = self.passes.get_mut(&source) else {
                    return Ok(());
                };
                admit(target, &mut pass.reading, records, &mut self.unwritten_rows).await?;
                let tracking = &mut self.catalog.edit(source).tracking;
                tracking.has_guests = pass.reading.has_guests();
                tracking.is_rescrape |= pass.reading.is_rescrape();
                tracking.disturbed = condition != Condition::Untouched;
                if let Some(position) = position {
                    tracking.position = position;
                }
                Ok(())
            }
            Event::End {
                source,
                mut outcome,
                is_vouched_for,
                condition,
            } => {
                if !self.passes.contains_key(&source) {
                    return Ok(());
                }
                if let Some(summary) = outcome.as_mut().ok().filter(|_| !is_vouched_for) {
                    summary.position = self.catalog.get(source).tracking.position.clone();
                }
                self.end_pass(target, source, outcome, condition).await
            }
        }
    }

    async fn end_pass(
        &mut self,
        target: &mut Target<'_>,
        id: SourceId,
        outcome: std::result::Result<Summary, ReadError>,
        condition: Condition,
    ) -> Result<()> {
        let Some(pass) = self.passes.remove(&id) else {
            return Ok(());
        };
        // It may have grown, or been renamed, while it was read.
        self.wants_scan |= self.is_overtaken || condition != Condition::Untouched;
        self.is_overtaken &= !self.passes.is_empty();
        let finished = Finished {
            ticket: pass.ticket,
            lane: pass.lane,
        };
        let source = self.catalog.edit(id);
        source.tracking.disturbed = condition != Condition::Untouched;
        match outcome {
            _ if condition == Condition::Rewritten => {
                target.ledger.abandon(pass.reading);
                return Ok(());
            }
            Ok(summary) => self.complete(target, id, pass, summary).await?,
            Err(ReadError::Reread(witness)) => {
                source.tracking.witnesses.extend(witness);
                source.tracking.position = Default::default();
                source.note = None;
                self.queue.put_back(source.path.clone(), pass.ticket);
                self.wants_scan = true;
                target.ledger.abandon(pass.reading);
                return Ok(());
            }
            Err(ReadError::Io(error)) if error.kind() == std::io::ErrorKind::StorageFull => {
                return Err(StoreError::Io(error));
            }
            Err(error) => self.fail(target, id, pass, &error),
        }
        self.catalog.edit(id).tracking.finished = jiff::Timestamp::now().as_second();
        self.finished.insert(id, finished);
        Ok(())
    }

    async fn complete(
        &mut self,
        target: &mut Target<'_>,
        id: SourceId,
        pass: Pass,
        summary: Summary,
    ) -> Result<()> {
        let has_repeats = pass.reading.has_repeats;
        let lost = target.ledger.finish(target.store, pass.reading).await?;
        let source = self.catalog.edit(id);
        source.state = if summary.damage.is_some() {
            FileState::Partial
        } else {
            FileState::Done
        };
        source.error = summary.damage;
        // A pass that resumed did not meet the earlier records' doubts again.
        if !summary.notes.is_empty() {
            source.note = Some(summary.notes.join("; "));
        }
        source.tracking.position = summary.position;
        source.tracking.ends_open = pass.ends_open || source.tracking.disturbed;
        source.tracking.options_lost_reviews |= pass.has_new_options && lost == Lost::Reviews;
        self.retries.remove(&source.path);
        // A copy that was read half-written shows what it is only as it grows.
        let may_be_moved = std::mem::take(&mut source.tracking.has_arrived)
            || (source.labelled && has_repeats && !pass.is_reread);
        if may_be_moved && (has_repeats || !pass.is_new) {
            target.ledger.save(target.store).await?;
            self.catalog.save(target.store).await?;
            for (old, reviews) in
                predecessors(target.store, self.catalog.get(id), &self.folder).await?
            {
                let old = self.catalog.hold(old);
                self.catalog.edit(old).superseded = true;
                target.ledger.backlog.doubt(&reviews);
            }
        }
        Ok(())
    }

    /// What an earlier pass stored stays, so a mistake in the settings loses nothing.
    fn fail(&mut self, target: &mut Target<'_>, id: SourceId, pass: Pass, error: &ReadError) {
        target.ledger.abandon(pass.reading);
        let may_pass = matches!(error, ReadError::Io(error) if error.raw_os_error().is_some());
        let source = self.catalog.edit(id);
        source.state = FileState::Failed;
        source.error = Some(error.to_string());
        source.note = None;
        source.tracking.unreadable = may_pass;
        source.tracking.options_lost_reviews |= pass.has_new_options && !may_pass;
        if may_pass {
            let path = source.path.clone();
            self.retry_later(&path);
        }
    }
}

async fn admit(
    target: &mut Target<'_>,
    reading: &mut Reading,
    mut records: Records,
    unwritten: &mut usize,
) -> Result<()> {
    let models = target.models.borrow().clone();
    let mut bytes = 0;
    for record in records
        .iter_mut()
        .filter_map(|(_, record)| record.as_mut().ok())
    {
        let text = record.review.text.as_deref().unwrap_or_default();
        bytes += text.len();
        // The models were swapped while this batch was on its way.
        if record.fact.models != models.stamp {
            record.phrases = with_analyzer(|analyzer| {
                analyzer.read(text);
                models.judge(analyzer, &mut record.fact)
            });
        }
    }
    *unwritten += records.len().max(bytes / BYTES_PER_ROW);
    target.ledger.admit(target.store, reading, records).await?;
    if *unwritten >= ROWS_PER_WRITE {
        *unwritten = 0;
        target.ledger.make_room(target.store).await?;
    }
    Ok(())
}
