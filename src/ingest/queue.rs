//! The files that are due, and in which order they are read.
//!
//! Files wait in one of three lanes by size. Smaller lanes go first, but take turns with a larger one
//! whose file has waited longer, so that neither a huge file nor a trickle holds up the other.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::inbox::Stamp;

/// The bytes left to read that divide the lanes.
const LANE_BYTES: [u64; 2] = [4 << 20, 64 << 20];
pub const LANES: usize = LANE_BYTES.len() + 1;
/// Small files share their transactions, up to so many files or bytes. All of them are open at once.
const SMALL_FILES_AT_ONCE: u64 = 1000;
const SMALL_BYTES_AT_ONCE: u64 = 64 << 20;
/// They may take one in so many of the files that the process may have open.
const SHARE_OF_OPEN_FILES: u64 = 4;
/// A file that is being written is left for this long to fall quiet, but never longer than the next.
const QUIET: Duration = Duration::from_millis(150);
const MAX_WAIT: Duration = Duration::from_secs(1);

/// The number of the scan that first found a file due. A command waits for the files up to its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(u64);

#[derive(Clone)]
pub struct Queued {
    pub path: PathBuf,
    pub stamp: Stamp,
    pub ticket: Ticket,
}

#[derive(Clone, Copy)]
struct Waiting {
    ticket: Ticket,
    since: Instant,
}

/// Raises the process's limit on open files toward what is wanted, and keeps within what it gets.
static SMALL_FILES_ALLOWED: LazyLock<u64> = LazyLock::new(|| {
    let wanted = SMALL_FILES_AT_ONCE * SHARE_OF_OPEN_FILES;
    let limit = getrlimit(Resource::Nofile);
    if limit.current.is_some_and(|current| current < wanted) {
        let current = Some(wanted.min(limit.maximum.unwrap_or(wanted)));
        let _ = setrlimit(Resource::Nofile, Rlimit { current, ..limit });
    }
    let granted = getrlimit(Resource::Nofile).current.unwrap_or(wanted);
    (granted / SHARE_OF_OPEN_FILES).clamp(1, SMALL_FILES_AT_ONCE)
});

/// A file that a scan found due.
pub struct Found {
    pub path: PathBuf,
    pub stamp: Stamp,
    pub bytes_left: u64,
    /// An earlier state of it is being read.
    pub is_busy: bool,
}

#[derive(Default)]
pub struct Queue {
    last_ticket: Ticket,
    lanes: [BTreeMap<(Ticket, PathBuf), Stamp>; LANES],
    /// Due, but left for a later scan.
    waiting: HashMap<PathBuf, Waiting>,
}

impl Queue {
    pub fn last_ticket(&self) -> Ticket {
        self.last_ticket
    }

    /// Takes the result of a scan. With `patient`, a file that was just written waits for a later
    /// one. Returns true if one does.
    pub fn refill(&mut self, found: Vec<Found>, patient: bool) -> bool {
        self.last_ticket = Ticket(self.last_ticket.0 + 1);
        let mut before = std::mem::take(&mut self.waiting);
        let since = Instant::now();
        for ((ticket, path), _) in std::mem::take(&mut self.lanes).into_iter().flatten() {
            before.insert(path, Waiting { ticket, since });
        }
        let now = jiff::Timestamp::now().as_nanosecond() as i64;
        let mut any_restless = false;
        for file in found {
            let ticket = self.last_ticket;
            let waiting = before
                .get(&file.path)
                .copied()
                .unwrap_or(Waiting { ticket, since });
            let is_fresh = Duration::from_nanos(now.abs_diff(file.stamp.modified)) < QUIET;
            let is_restless = patient && is_fresh && waiting.since.elapsed() < MAX_WAIT;
            any_restless |= is_restless;
            if is_restless || file.is_busy {
                self.waiting.insert(file.path, waiting);
            } else {
                let lane = LANE_BYTES
                    .iter()
                    .filter(|&&limit| file.bytes_left > limit)
                    .count();
                self.lanes[lane].insert((waiting.ticket, file.path), file.stamp);
            }
        }
        any_restless
    }

    /// Keeps a file's place until the next scan.
    pub fn put_back(&mut self, path: PathBuf, ticket: Ticket) {
        let since = Instant::now();
        self.waiting.insert(path, Waiting { ticket, since });
    }

    pub fn oldest(&self, lane: usize) -> Option<Ticket> {
        self.lanes[lane]
            .first_key_value()
            .map(|((ticket, _), _)| *ticket)
    }

    pub fn take(&mut self, lane: usize) -> Vec<Queued> {
        let most = if lane == 0 { *SMALL_FILES_ALLOWED } else { 1 };
        let mut files = Vec::new();
        let mut bytes = 0;
        while (files.len() as u64) < most
            && bytes < SMALL_BYTES_AT_ONCE
            && let Some(((ticket, path), stamp)) = self.lanes[lane].pop_first()
        {
            bytes += stamp.size;
            files.push(Queued {
                path,
                stamp,
                ticket,
            });
        }
        files
    }

    pub fn all(&self) -> impl Iterator<Item = (&Path, Ticket)> {
        let queued = self
            .lanes
            .iter()
            .flat_map(BTreeMap::keys)
            .map(|(ticket, path)| (path.as_path(), *ticket));
        queued.chain(
            self.waiting
                .iter()
                .map(|(path, waiting)| (path.as_path(), waiting.ticket)),
        )
    }

    pub fn count(&self) -> usize {
        self.lanes.iter().map(BTreeMap::len).sum::<usize>() + self.waiting.len()
    }
}
