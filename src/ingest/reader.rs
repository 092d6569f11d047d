//! A thread that reads files one after another, and has their reviews scored on the way.

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;

use rayon::prelude::*;
use tokio::sync::{mpsc, watch};

use super::pipeline::{self, Pending, QUEUE};
use super::probe;
use crate::active_models::ActiveModels;
use crate::formats::{Entry, Input, Plan, Position, ReadError, Summary};
use crate::inbox::{Stamp, fingerprint};
use crate::ledger::{Prepared, Records};
use crate::review::SourceId;
use crate::work::with_analyzer;

/// Handing a file of up to this size from thread to thread costs about as much as reading it.
const TINY_BYTES: u64 = 16 << 10;
const TINY_FILES_AT_ONCE: usize = 64;

type Models = watch::Receiver<Arc<ActiveModels>>;

pub struct Job {
    pub source: SourceId,
    pub file: File,
    pub plan: Plan,
    /// What the file looked like when it was hashed.
    pub stamp: Stamp,
    pub fingerprint: u64,
    /// The last process ended while reading it.
    pub interrupted: bool,
}

/// What has become of a file since it was hashed, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Condition {
    Untouched,
    /// Touched, but it still begins as it did, as when it is appended to.
    Disturbed,
    /// What is read from it now may be spliced from two contents, and is thrown away.
    Rewritten,
}

impl Job {
    fn is_tiny(&self) -> bool {
        self.stamp.size <= TINY_BYTES && !self.interrupted
    }

    fn condition(&self) -> std::io::Result<Condition> {
        let found = self.file.metadata()?;
        let now = Stamp::of(&found);
        // Losing its last name changes a file's time and none of its bytes.
        let is_unlinked = found.nlink() == 0
            && (now.size, now.modified) == (self.stamp.size, self.stamp.modified);
        Ok(if now == self.stamp || is_unlinked {
            Condition::Untouched
        } else if fingerprint(&self.file, self.stamp.size)? == Some(self.fingerprint) {
            Condition::Disturbed
        } else {
            Condition::Rewritten
        })
    }

    /// Whether reading can later resume from a position: only bytes that were hashed can be verified.
    fn vouches_for(&self, position: &Position, condition: Condition) -> bool {
        condition == Condition::Untouched
            || position
                .offset
                .is_some_and(|offset| offset <= self.stamp.size)
    }
}

pub enum Event {
    Batch {
        source: SourceId,
        position: Option<Position>,
        condition: Condition,
        records: Pending<Result<Records, String>>,
    },
    End {
        source: SourceId,
        outcome: Result<Summary, ReadError>,
        /// The summary's position is one to resume from.
        is_vouched_for: bool,
        condition: Condition,
    },
}

/// Dropping it stops the thread at its next batch.
pub struct ReaderThread {
    pub events: mpsc::Receiver<Event>,
}

impl ReaderThread {
    pub fn start(jobs: Vec<Job>, models: Models) -> std::io::Result<Self> {
        // A tiny file gives two events, and the next group is read while the last is stored.
        let room = if jobs.iter().all(Job::is_tiny) {
            2 * TINY_FILES_AT_ONCE
        } else {
            QUEUE
        };
        let (sender, events) = mpsc::channel(room);
        std::thread::Builder::new()
            .name("reader".into())
            .spawn(move || read_all(&jobs, &models, &sender))?;
        Ok(Self { events })
    }
}

/// Tiny files are read side by side, and their events then sent in order. `None` once no one listens.
fn read_all(jobs: &[Job], models: &Models, events: &mpsc::Sender<Event>) -> Option<()> {
    let send = |event| events.blocking_send(event).ok();
    for jobs in jobs.chunks(TINY_FILES_AT_ONCE) {
        let ahead: Vec<_> = jobs.par_iter().map(|job| read_ahead(job, models)).collect();
        for (job, ahead) in jobs.iter().zip(ahead) {
            match ahead {
                Some(events) => events.into_iter().try_for_each(send)?,
                None => send(read(job, models, |event| send(event).is_some()))?,
            }
        }
    }
    Some(())
}

/// All the events of a tiny file. `None` for any other, and for one that unpacks to more than a batch.
fn read_ahead(job: &Job, models: &Models) -> Option<Vec<Event>> {
    if !job.is_tiny() {
        return None;
    }
    let mut events = Vec::new();
    let end = read(job, models, |batch| {
        events.push(batch);
        events.len() == 1
    });
    events.push(end);
    (events.len() <= 2).then_some(events)
}

fn prepare(entries: Vec<Entry>, models: &ActiveModels) -> Records {
    let mut scratch = Vec::new();
    with_analyzer(|analyzer| {
        let mut prepare = |review| {
            let mut record = Prepared::new(review, analyzer, &mut scratch);
            record.phrases = models.judge(analyzer, &mut record.fact);
            record
        };
        entries
            .into_iter()
            .map(|entry| (entry.record, entry.outcome.map(&mut prepare)))
            .collect()
    })
}

/// Sends the file's batches, and returns the event that ends it.
fn read(job: &Job, models: &Models, mut send_event: impl FnMut(Event) -> bool) -> Event {
    let mut worst = Condition::Untouched;
    let mut check = || {
        worst = worst.max(job.condition().unwrap_or(Condition::Rewritten));
        worst
    };
    // Each batch was read before this check, so one that passes it is of the bytes that were hashed.
    let send = |records, position: Position| {
        let condition = check();
        let event = Event::Batch {
            source: job.source,
            position: job.vouches_for(&position, condition).then_some(position),
            condition,
            records,
        };
        condition != Condition::Rewritten && send_event(event)
    };
    let models = models.clone();
    let work = move |entries| {
        let models = models.borrow().clone();
        prepare(entries, &models)
    };
    let outcome = (|| {
        if job.interrupted {
            probe::survives(&job.file, &job.plan)?;
        }
        pipeline::run(Input::File(job.file.try_clone()?), &job.plan, work, send)
    })();
    let condition = check();
    Event::End {
        source: job.source,
        is_vouched_for: outcome
            .as_ref()
            .is_ok_and(|summary| job.vouches_for(&summary.position, condition)),
        outcome,
        condition,
    }
}
