//! A thread that reads files one after another, and has their reviews scored on the way.

use std::fs::File;
use std::sync::Arc;

use tokio::sync::mpsc;

use super::pipeline::{self, Pending, QUEUE};
use super::probe;
use crate::formats::{Entry, Input, Plan, Position, ReadError, Summary};
use crate::ledger::{Prepared, SourceId};
use crate::retrain::Edition;
use crate::work::with_analyzer;

pub struct Job {
    pub source: SourceId,
    pub file: File,
    pub plan: Plan,
    /// The last process ended while reading it.
    pub interrupted: bool,
}

/// Records by number, each scored or with the reason it is skipped.
type Entries = Vec<(u64, Result<Prepared, String>)>;

pub enum Event {
    Batch {
        source: SourceId,
        position: Position,
        entries: Pending<Result<Entries, String>>,
    },
    End {
        source: SourceId,
        outcome: Result<Summary, ReadError>,
    },
}

/// Dropping it stops the thread at its next batch.
pub struct Lane {
    pub events: mpsc::Receiver<Event>,
}

impl Lane {
    pub fn start(jobs: Vec<Job>, edition: Arc<Edition>) -> std::io::Result<Self> {
        let (sender, events) = mpsc::channel(if jobs.len() > 1 { 4 * QUEUE } else { QUEUE });
        let read_all = move || {
            jobs.into_iter().try_for_each(|job| {
                let source = job.source;
                match read(job, &edition, &sender) {
                    Err(ReadError::Stopped) => None,
                    outcome => sender.blocking_send(Event::End { source, outcome }).ok(),
                }
            })
        };
        std::thread::Builder::new()
            .name("reader".into())
            .spawn(read_all)?;
        Ok(Self { events })
    }
}

fn read(
    job: Job,
    edition: &Arc<Edition>,
    events: &mpsc::Sender<Event>,
) -> Result<Summary, ReadError> {
    let Job {
        source,
        file,
        plan,
        interrupted,
    } = job;
    if interrupted {
        probe::survives(&file, &plan)?;
    }
    let edition = edition.clone();
    let work = move |entries: Vec<Entry>| {
        let mut scratch = Vec::new();
        let mut prepare = |review| {
            let mut prepared = with_analyzer(|analyzer| {
                Prepared::new(review, &edition.scorer, analyzer, &mut scratch)
            });
            edition.sign(&mut prepared.fact);
            prepared
        };
        entries
            .into_iter()
            .map(|entry| (entry.record, entry.outcome.map(&mut prepare)))
            .collect()
    };
    let send = |entries, position| {
        events
            .blocking_send(Event::Batch {
                source,
                position,
                entries,
            })
            .is_ok()
    };
    pipeline::run(Input::File(file), &plan, work, send)
}
