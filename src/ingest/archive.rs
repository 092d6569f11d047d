//! Moves files that have long been finished out of the inbox.

use std::time::{Duration, Instant};

use foldhash::HashMap;

use super::Ingest;
use crate::inbox::Stamp;
use crate::review::SourceId;
use crate::store::{FileState, Location, Result, Source, Store};

/// Bound a step, which may have to copy its files to another disk.
const FILES_PER_STEP: usize = 2000;
const STEP: Duration = Duration::from_millis(500);
const RETRY: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub struct Archiver {
    /// Files that could not be archived, and when that was last tried.
    unmovable: HashMap<SourceId, Instant>,
}

impl Archiver {
    fn due(&mut self, ingest: &Ingest, after: Duration) -> Vec<SourceId> {
        self.unmovable.retain(|_, since| since.elapsed() < RETRY);
        let latest = jiff::Timestamp::now()
            .as_second()
            .saturating_sub_unsigned(after.as_secs());
        let is_due = |source: &&Source| {
            let tracking = &source.tracking;
            let touched = tracking
                .finished
                .max(tracking.stamp.changed / 1_000_000_000);
            let is_read =
                matches!(source.state, FileState::Done | FileState::Partial) && !tracking.disturbed;
            let is_finished = source.published && is_read && source.location == Location::Inbox;
            is_finished && touched < latest && !self.unmovable.contains_key(&source.id)
        };
        let due = ingest.catalog.all().filter(is_due);
        let mut due: Vec<SourceId> = due.map(|source| source.id).take(FILES_PER_STEP).collect();
        // A file that waits to be read under new settings must not slip away first.
        if !due.is_empty() {
            let waiting: foldhash::HashSet<_> = ingest.due().map(|(path, _)| path).collect();
            due.retain(|&id| !waiting.contains(ingest.catalog.get(id).path.as_path()));
        }
        due
    }

    /// Archives some of the files that are due. False if there were none.
    ///
    /// The destination is committed first. After a crash the file is either still in the inbox and is
    /// moved again, or is found missing with its destination known.
    pub async fn step(
        &mut self,
        ingest: &mut Ingest,
        after: Duration,
        store: &mut Store,
    ) -> Result<bool> {
        let due = self.due(ingest, after);
        if due.is_empty() {
            return Ok(false);
        }
        let mut moves = Vec::new();
        for id in due {
            let source = ingest.catalog.edit(id);
            let place = ingest.folder.archive_place(&source.path);
            source.archived = Some(Source::display(&place));
            moves.push((id, place));
        }
        ingest.catalog.save(store).await?;
        store.make_durable().await?;
        let started = Instant::now();
        for (id, place) in moves {
            let source = ingest.catalog.edit(id);
            let now = ingest.folder.inbox().join(&source.path).symlink_metadata();
            if started.elapsed() > STEP {
                source.archived = None;
            } else if !now.is_ok_and(|now| Stamp::of(&now) == source.tracking.stamp) {
                source.archived = None;
                ingest.wants_scan = true;
            } else if let Err(error) = ingest.folder.move_to_archive(&source.path, &place) {
                tracing::warn!(file = ?source.path, %error, "cannot archive; trying again in an hour");
                source.archived = None;
                self.unmovable.insert(id, Instant::now());
            } else {
                ingest.leave(id, Location::Archive);
            }
        }
        ingest.catalog.save(store).await?;
        store.commit().await.map(|()| true)
    }
}
