//! From the inbox into the ledger: which files are due, reading them beside each other, and archiving
//! them.

mod archive;
mod catalog;
mod compare;
mod identify;
mod lanes;
mod passes;
pub mod pipeline;
mod planning;
mod probe;
mod queue;
mod reader;
mod survey;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use tokio::sync::watch;

pub use archive::Archiver;
pub use planning::plan;
pub use probe::{PROBE_COMMAND, probe};
pub use queue::Ticket;

use crate::active_models::ActiveModels;
use crate::inbox::DataFolder;
use crate::ledger::Ledger;
use crate::review::SourceId;
use crate::settings::Settings;
use crate::settle::Rescrape;
use crate::store::{Event, EventKind, FileState, Location, Result, Source, Store};
use catalog::Catalog;
use lanes::Lane;
use passes::Pass;
use queue::{LANES, Queue};

/// A file that met an error of the system's is tried again after this long, and then twice as long
/// each time, up to the next.
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(600);

/// What reading works on.
pub struct Target<'a> {
    pub store: &'a mut Store,
    pub ledger: &'a mut Ledger,
    pub settings: &'a Settings,
    pub models: &'a watch::Sender<Arc<ActiveModels>>,
}

/// A file whose reading has ended, and whose reviews await their verdicts.
#[derive(Clone, Copy, Default)]
struct Finished {
    ticket: Ticket,
    lane: usize,
}

struct Retry {
    at: Instant,
    after: Duration,
}

pub struct Ingest {
    folder: DataFolder,
    catalog: Catalog,
    queue: Queue,
    lanes: [Lane; LANES],
    /// Whether a larger lane that has waited longer goes next.
    is_elders_turn: bool,
    passes: HashMap<SourceId, Pass>,
    /// How many rows the passes have given since the ledger last queued any.
    unwritten_rows: usize,
    finished: BTreeMap<SourceId, Finished>,
    retries: HashMap<PathBuf, Retry>,
    /// Whether every file in the inbox has been compared with the present settings.
    settings_checked: bool,
    /// A file changed while it was read, so a scan must follow the reading.
    is_overtaken: bool,
    /// Set when a scan would find more to do.
    pub wants_scan: bool,
}

impl Ingest {
    pub async fn open(store: &mut Store, folder: DataFolder) -> Result<Self> {
        let catalog = Catalog::load(store).await?;
        let finished = catalog
            .all()
            .filter(|source| !source.published && source.state != FileState::Reading);
        Ok(Self {
            finished: finished
                .map(|source| (source.id, Finished::default()))
                .collect(),
            folder,
            catalog,
            queue: Queue::default(),
            lanes: Default::default(),
            is_elders_turn: false,
            passes: HashMap::default(),
            unwritten_rows: 0,
            retries: HashMap::default(),
            settings_checked: false,
            is_overtaken: false,
            wants_scan: true,
        })
    }

    /// Has the next scans compare every file with the settings again.
    pub fn recheck_settings(&mut self) {
        self.settings_checked = false;
        self.wants_scan = true;
    }

    /// The ticket of the latest scan.
    pub fn last_ticket(&self) -> Ticket {
        self.queue.last_ticket()
    }

    /// The files that were found due, and still lack their verdicts.
    pub fn due(&self) -> impl Iterator<Item = (&Path, Ticket)> {
        let path = |id: &SourceId| self.catalog.get(*id).path.as_path();
        let surveyed = self.lanes.iter().flat_map(Lane::surveyed);
        (self.queue.all())
            .chain(surveyed.map(|file| (file.path.as_path(), file.ticket)))
            .chain(
                self.passes
                    .iter()
                    .map(move |(id, pass)| (path(id), pass.ticket)),
            )
            .chain(
                self.finished
                    .iter()
                    .map(move |(id, finished)| (path(id), finished.ticket)),
            )
    }

    pub fn files_to_go(&self) -> usize {
        self.queue.count() + self.lanes.iter().flat_map(Lane::surveyed).count() + self.passes.len()
    }

    pub fn has_finished_files(&self) -> bool {
        !self.finished.is_empty()
    }

    /// Whether files are waiting that are no larger than the smallest finished one. Publishing them
    /// together costs less than one by one.
    pub fn has_peers_waiting(&self) -> bool {
        let smallest = self.finished.values().map(|finished| finished.lane).min();
        smallest
            .zip(self.first_busy_lane())
            .is_some_and(|(finished, busy)| busy <= finished)
    }

    /// The finished files that may show removals.
    pub fn rescrapes(&self) -> Vec<Rescrape> {
        let finished = self.finished.keys().map(|&id| self.catalog.get(id));
        let whole = finished
            .filter(|source| source.tracking.is_rescrape && source.state == FileState::Done);
        let rescrape = |source: &Source| Rescrape {
            source: source.id,
            path: Source::display(&source.path),
            written: source.written,
        };
        whole.map(rescrape).collect()
    }

    /// Marks the finished files as published, in the transaction of their verdicts. Returns the paths
    /// of those that `files` shows.
    pub async fn publish(&mut self, store: &mut Store) -> Result<Vec<String>> {
        let mut paths = Vec::new();
        let mut failures = Vec::new();
        for id in std::mem::take(&mut self.finished).into_keys() {
            let source = self.catalog.edit(id);
            source.published = true;
            source.tracking.is_rescrape = false;
            let path = Source::display(&source.path);
            if let Some(error) = source
                .error
                .as_ref()
                .filter(|_| source.state == FileState::Failed)
            {
                failures.push(Event::general(
                    EventKind::FileFailed,
                    format!("{path}: {error}"),
                ));
            }
            paths.extend((source.location != Location::Replaced).then_some(path));
        }
        store.add_events(failures).await?;
        self.catalog.save(store).await.map(|()| paths)
    }

    async fn commit(&mut self, target: &mut Target<'_>) -> Result<()> {
        target.ledger.save(target.store).await?;
        self.catalog.save(target.store).await?;
        target.store.commit().await
    }

    fn retry_later(&mut self, path: &Path) {
        let after = self
            .retries
            .get(path)
            .map_or(FIRST_RETRY, |retry| (retry.after * 2).min(LONGEST_RETRY));
        let at = Instant::now() + after;
        self.retries.insert(path.into(), Retry { at, after });
    }
}
