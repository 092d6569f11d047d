//! From the inbox into the ledger: which files are due, reading them beside each other, and archiving them.

mod archive;
mod catalog;
mod lane;
pub mod pipeline;
mod probe;

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;

pub use catalog::Catalog;
pub use probe::{PROBE_COMMAND, probe};

use crate::formats::{Labelling, Plan, ReadError, Rules, Summary};
use crate::inbox::{self, DataFolder, OpenError, Stamp};
use crate::ledger::{Ledger, Reading, SourceId};
use crate::retrain::Edition;
use crate::store::{FileState, Result, Source, Store, StoreError};
use lane::{Event, Job, Lane};

/// Files wait in a lane by the bytes left to read, and a lane runs only while those before it are empty.
const LANE_BYTES: [u64; 2] = [4 << 20, 64 << 20];
const FILES_PER_LANE: usize = 200;
/// A file that is being written is left for this long to fall quiet, but never longer than the second figure.
const QUIET: Duration = Duration::from_millis(150);
const MAX_WAIT: Duration = Duration::from_secs(1);
/// The longest that one transaction gathers records.
const STEP: Duration = Duration::from_millis(250);
const ROWS_PER_WRITE: usize = 800;
/// A longer text counts as several rows, so that few are held at once.
const LONG_ROW: usize = 4096;

pub struct Ingest {
    folder: DataFolder,
    pub catalog: Catalog,
    queues: [BTreeMap<PathBuf, Stamp>; 3],
    lanes: [Option<Lane>; 3],
    readings: HashMap<SourceId, Reading>,
    /// Changed files that are waiting to fall quiet, and since when.
    restless: HashMap<PathBuf, Instant>,
    /// Files that could not be archived, and when that was last tried.
    unmovable: HashMap<SourceId, Instant>,
    /// Of the editions that lanes were started with.
    stamps: Vec<u32>,
    /// Set when a scan would find more to do.
    pub rescan: bool,
}

impl Ingest {
    pub fn new(folder: DataFolder, catalog: Catalog) -> Self {
        let (queues, lanes, readings, restless, unmovable) = Default::default();
        Self {
            folder,
            catalog,
            queues,
            lanes,
            readings,
            restless,
            unmovable,
            stamps: Vec::new(),
            rescan: true,
        }
    }

    /// Queues every file that is due. With `patient`, one that was just written waits for a later scan.
    pub fn scan(&mut self, rules: &Rules, patient: bool) {
        let listing = inbox::scan(&self.folder.inbox());
        let due = self
            .catalog
            .compare(listing, rules, |id| self.readings.contains_key(&id));
        let (now, waiting) = (
            jiff::Timestamp::now().as_nanosecond() as i64,
            std::mem::take(&mut self.restless),
        );
        self.queues = Default::default();
        self.rescan = false;
        for (path, stamp, left) in due {
            let since = waiting.get(&path).copied().unwrap_or_else(Instant::now);
            if patient
                && now.abs_diff(stamp.modified) < QUIET.as_nanos() as u64
                && since.elapsed() < MAX_WAIT
            {
                self.restless.insert(path, since);
                self.rescan = true;
            } else {
                self.queues[LANE_BYTES.iter().filter(|&&limit| left > limit).count()]
                    .insert(path, stamp);
            }
        }
    }

    /// The first lane that has work.
    fn front(&self) -> Option<usize> {
        (0..3).find(|&lane| self.lanes[lane].is_some() || !self.queues[lane].is_empty())
    }

    pub fn is_busy(&self) -> bool {
        self.front().is_some()
    }

    pub fn is_reading(&self) -> bool {
        self.lanes.iter().any(Option::is_some)
    }

    /// Whether a lane that is running, or ended since the last call, scores with another edition.
    pub fn has_other_edition_than(&mut self, edition: &Edition) -> bool {
        let other = self.stamps.iter().any(|&stamp| stamp != edition.stamp);
        if !self.is_reading() {
            self.stamps.clear();
        }
        other
    }

    /// Whether each of these files, as the views spell them, has its verdicts.
    pub fn has_finished(&self, paths: &[String]) -> bool {
        let queued = self.queues.iter().flat_map(BTreeMap::keys);
        let unpublished = self
            .catalog
            .all()
            .iter()
            .filter(|source| !source.published)
            .map(|source| &source.path);
        !queued
            .chain(unpublished)
            .any(|path| paths.contains(&Source::display(path)))
    }

    pub fn small_files_waiting(&self) -> bool {
        self.front() == Some(0)
    }

    pub fn backlog(&self) -> usize {
        self.readings.len() + self.queues.iter().map(BTreeMap::len).sum::<usize>()
    }

    /// Opens the next files of the front lane, and returns those that turn out to need reading.
    pub fn open_next(&mut self, rules: &Rules) -> Vec<(SourceId, File)> {
        let Some(lane) = self.front().filter(|&lane| self.lanes[lane].is_none()) else {
            return Vec::new();
        };
        let count = if lane == 0 { FILES_PER_LANE } else { 1 };
        let (mut opened, inbox) = (Vec::new(), self.folder.inbox());
        while opened.len() < count
            && let Some((path, stamp)) = self.queues[lane].pop_first()
        {
            let busy =
                |id| self.readings.contains_key(&id) || opened.iter().any(|&(open, _)| open == id);
            let identified = inbox::open_regular(&inbox, &path).and_then(|file| {
                Ok(self
                    .catalog
                    .identify(&path, &file, plan_digest(rules, &path), busy)?
                    .zip(Some(file)))
            });
            match identified {
                Ok(due) => opened.extend(due),
                Err(OpenError::Gone) => self.rescan = true,
                Err(error) => self.catalog.unreadable(&path, stamp, &error),
            }
        }
        opened
    }

    /// Starts reading what [`Self::open_next`] gave. Their state is committed first, so that a crash leaves a trace.
    pub async fn start(
        &mut self,
        opened: Vec<(SourceId, File)>,
        rules: &Rules,
        edition: &Arc<Edition>,
        store: &mut Store,
        ledger: &mut Ledger,
    ) -> Result<()> {
        let mut jobs = Vec::new();
        let mut largest = 0;
        for (id, file) in opened {
            let (interrupted, source) = (self.catalog.take_interrupted(id), self.catalog.get(id));
            let tracking = &source.tracking;
            let (resume, witnesses) = (tracking.position.clone(), tracking.witnesses.clone());
            let plan = Plan {
                resume: resume.clone(),
                witnesses,
                ..plan(rules, &source.path)
            };
            let written = (tracking.stamp.modified / 1_000_000_000) as u32;
            largest = largest.max(
                tracking
                    .stamp
                    .size
                    .saturating_sub(resume.offset.unwrap_or(0)),
            );
            if ledger.sightings.contains_key(&id) || interrupted {
                store.drop_skips(id, resume.records).await?;
            }
            self.readings
                .insert(id, ledger.begin(id, resume.records, written));
            jobs.push(Job {
                source: id,
                file,
                plan,
                interrupted,
            });
        }
        self.save(store, ledger).await?;
        let wanted = LANE_BYTES.iter().filter(|&&limit| largest > limit).count();
        let free = (0..=wanted)
            .rev()
            .chain(0..3)
            .find(|&lane| self.lanes[lane].is_none())
            .unwrap_or(wanted);
        self.stamps.push(edition.stamp);
        self.lanes[free] = Some(Lane::start(jobs, edition.clone())?);
        Ok(())
    }

    /// Stores what the front lane has read, in one transaction with the files' progress. False if nothing came.
    pub async fn advance(&mut self, store: &mut Store, ledger: &mut Ledger) -> Result<bool> {
        let Some(front) = self.front() else {
            return Ok(false);
        };
        let (deadline, mut rows, mut progressed) = (tokio::time::Instant::now() + STEP, 0, false);
        while tokio::time::Instant::now() < deadline
            && let Some(lane) = &mut self.lanes[front]
            && let Ok(event) = tokio::time::timeout_at(deadline, lane.events.recv()).await
        {
            progressed = true;
            match event {
                Some(Event::Batch {
                    source,
                    position,
                    entries,
                }) => {
                    let entries = match entries.await.map_err(std::io::Error::other)? {
                        Ok(entries) => entries,
                        Err(bug) => {
                            self.finish(source, Err(ReadError::Unusable(bug)), ledger)?;
                            continue;
                        }
                    };
                    let Some(reading) = self.readings.get_mut(&source) else {
                        continue;
                    };
                    let texts = entries
                        .iter()
                        .filter_map(|(_, outcome)| outcome.as_ref().ok()?.review.text.as_ref());
                    rows += entries
                        .len()
                        .max(texts.map(String::len).sum::<usize>() / LONG_ROW);
                    for (record, outcome) in entries {
                        match outcome {
                            Ok(prepared) => ledger.admit(reading, record, prepared),
                            Err(cause) => ledger.skip(reading, record, cause),
                        }
                    }
                    self.catalog.edit(source).tracking.position = position;
                }
                Some(Event::End { source, outcome }) => self.finish(source, outcome, ledger)?,
                None => self.lanes[front] = None,
            }
            if rows >= ROWS_PER_WRITE {
                rows = 0;
                store.write_changes(ledger).await?;
            }
        }
        if progressed {
            self.save(store, ledger).await?;
        }
        Ok(progressed)
    }

    async fn save(&mut self, store: &mut Store, ledger: &mut Ledger) -> Result<()> {
        store.write_changes(ledger).await?;
        self.catalog.save(store).await?;
        store.commit().await
    }

    fn finish(
        &mut self,
        id: SourceId,
        outcome: std::result::Result<Summary, ReadError>,
        ledger: &mut Ledger,
    ) -> Result<()> {
        let Some(reading) = self.readings.remove(&id) else {
            return Ok(());
        };
        // It may have grown, or been renamed, while it was read.
        self.rescan |= self.catalog.changed_while_read(id);
        let source = self.catalog.edit(id);
        match outcome {
            Ok(Summary {
                notes,
                damage,
                position,
                ..
            }) => {
                ledger.finish(reading);
                source.state = if damage.is_some() {
                    FileState::Partial
                } else {
                    FileState::Done
                };
                source.error = damage;
                // A reading that resumed did not meet the earlier records' doubts again.
                source.note = Some(notes.join("; "))
                    .filter(|note| !note.is_empty())
                    .or(source.note.take());
                source.tracking.position = position;
            }
            Err(ReadError::Reread(witness)) => {
                source.tracking.witnesses.extend(witness);
                (source.tracking.position, source.error, source.note) = Default::default();
                self.rescan = true;
                return Ok(());
            }
            Err(ReadError::Io(error)) if error.kind() == std::io::ErrorKind::StorageFull => {
                return Err(StoreError::Io(error));
            }
            // What an earlier reading stored stays, so a mistake in the settings loses nothing.
            Err(error) => {
                (source.state, source.error, source.note) =
                    (FileState::Failed, Some(error.to_string()), None)
            }
        }
        source.tracking.finished = jiff::Timestamp::now().as_second();
        Ok(())
    }
}

/// How a file at this path under the inbox is read.
pub fn plan(rules: &Rules, path: &Path) -> Plan {
    Plan {
        options: rules.for_path(path),
        labelling: Labelling::of(path),
        ..Plan::default()
    }
}

fn plan_digest(rules: &Rules, path: &Path) -> u64 {
    let Plan {
        options, labelling, ..
    } = plan(rules, path);
    xxhash_rust::xxh3::xxh3_64(
        &serde_json::to_vec(&(options, labelling)).expect("options have only plain fields"),
    )
}
