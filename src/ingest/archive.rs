//! Moves files that have long been finished out of the inbox.

use std::time::{Duration, Instant};

use super::Ingest;
use crate::inbox::Stamp;
use crate::store::{FileState, Location, Result, Source, Store};

const FILES_PER_STEP: usize = 2000;
const RETRY: Duration = Duration::from_secs(3600);

impl Ingest {
    /// Archives some of the files that are due. False if there were none.
    ///
    /// The destination is committed first. After a crash the file is either still in the inbox and is moved again, or
    /// is found missing with its destination known.
    pub async fn archive(&mut self, after: Duration, store: &mut Store) -> Result<bool> {
        let latest = jiff::Timestamp::now()
            .as_second()
            .saturating_sub_unsigned(after.as_secs());
        let is_due = |source: &&Source| {
            let touched = source
                .tracking
                .finished
                .max(source.tracking.stamp.changed / 1_000_000_000);
            let finished =
                source.published && matches!(source.state, FileState::Done | FileState::Partial);
            let stuck = || {
                self.unmovable
                    .get(&source.id)
                    .is_some_and(|since| since.elapsed() < RETRY)
            };
            finished && source.location == Location::Inbox && touched < latest && !stuck()
        };
        let due = self
            .catalog
            .all()
            .iter()
            .filter(is_due)
            .take(FILES_PER_STEP);
        let due: Vec<_> = due
            .map(|source| (source.id, self.folder.archive_place(&source.path)))
            .collect();
        if due.is_empty() {
            return Ok(false);
        }
        due.iter()
            .for_each(|(id, place)| self.catalog.edit(*id).archived = Some(Source::display(place)));
        self.catalog.save(store).await?;
        store.make_durable().await?;
        for (id, place) in due {
            let source = self.catalog.edit(id);
            let now = self.folder.inbox().join(&source.path).symlink_metadata();
            let unchanged = now.is_ok_and(|now| Stamp::of(&now) == source.tracking.stamp);
            match unchanged.then(|| self.folder.move_to_archive(&source.path, &place)) {
                Some(Ok(())) => source.location = Location::Archive,
                failure => {
                    if let Some(Err(error)) = failure {
                        tracing::warn!(file = ?source.path, %error, "cannot archive; trying again in an hour");
                    }
                    source.archived = None;
                    self.unmovable.insert(id, Instant::now());
                }
            }
        }
        self.catalog.save(store).await?;
        store.commit().await.map(|()| true)
    }
}
