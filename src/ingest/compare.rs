//! Compares a scan of the inbox with the catalog: what is due, and what has left.

use std::path::Path;
use std::time::Instant;

use foldhash::HashSet;

use super::queue::Found;
use super::{Finished, Ingest, Target, identify, planning};
use crate::inbox::{self, Listing, Stamp};
use crate::ledger::successor_exists;
use crate::review::SourceId;
use crate::settings::Settings;
use crate::store::{FileState, Location, Result, Sighting, Source};

impl Ingest {
    /// Queues every file that is due. With `patient`, one that was just written waits for a later scan.
    pub async fn scan(&mut self, target: &mut Target<'_>, patient: bool) -> Result<()> {
        let Listing { files, closed } = inbox::scan(&self.folder.inbox());
        let mut present = HashSet::default();
        let mut found = Vec::new();
        for (path, stamp) in files {
            let source = self.catalog.at(&path);
            present.extend(source.map(|source| source.id));
            if source.is_none_or(|source| self.is_due(source, stamp, target.settings)) {
                found.push(Found {
                    bytes_left: source.map_or(stamp.size, |source| bytes_left(source, stamp)),
                    is_busy: source.is_some_and(|source| self.passes.contains_key(&source.id)),
                    path,
                    stamp,
                });
            }
        }
        self.is_overtaken |= found.iter().any(|file| file.is_busy);
        // A file whose settings differ stays due until it has been read under the new ones.
        self.settings_checked |= found.is_empty();
        self.wants_scan = self.queue.refill(found, patient);

        for (folder, error) in &closed {
            let shown = if folder.as_os_str().is_empty() {
                Path::new(".")
            } else {
                folder
            };
            let failed = identify::unreadable(&mut self.catalog, shown, Stamp::default(), error);
            self.finished
                .extend(failed.map(|id| (id, Finished::default())));
            present.extend(self.catalog.at(shown).map(|source| source.id));
        }
        let is_hidden = |source: &Source| {
            closed
                .iter()
                .any(|(folder, _)| source.path.starts_with(folder))
        };
        let in_inbox = self
            .catalog
            .all()
            .filter(|source| source.location == Location::Inbox);
        let left = in_inbox.filter(|source| !present.contains(&source.id) && !is_hidden(source));
        for id in left.map(|source| source.id).collect::<Vec<_>>() {
            self.depart(target, id).await?;
        }
        self.commit(target).await
    }

    fn is_due(&self, source: &Source, stamp: Stamp, settings: &Settings) -> bool {
        let tracking = &source.tracking;
        if tracking.unreadable {
            return self
                .retries
                .get(&source.path)
                .is_none_or(|retry| retry.at <= Instant::now());
        }
        let has_other_plan = || {
            let options = planning::options(settings, &source.path, Some(tracking));
            options.is_some_and(|options| planning::digest(&options, &source.path) != tracking.plan)
        };
        let is_unfinished =
            (tracking.finished == 0 || tracking.disturbed) && !self.passes.contains_key(&source.id);
        tracking.stamp != stamp
            || source.location != Location::Inbox
            || is_unfinished
            || (!self.settings_checked && has_other_plan())
    }

    async fn depart(&mut self, target: &mut Target<'_>, id: SourceId) -> Result<()> {
        if self.passes.contains_key(&id) {
            self.is_overtaken = true;
            return Ok(());
        }
        let source = self.catalog.get(id);
        let location = match source.state {
            // Nothing is left to act on.
            FileState::Failed => Location::Replaced,
            _ if source.archived.is_some() => Location::Archive,
            _ => Location::Gone,
        };
        if source.labelled && location != Location::Archive {
            let reviews = Sighting::reviews_of(&target.store.sightings(id).await?);
            let superseded = successor_exists(target.store, source, &reviews, &self.folder).await?;
            self.catalog.edit(id).superseded = superseded;
            target.ledger.backlog.doubt(&reviews);
        }
        self.leave(id, location);
        Ok(())
    }

    /// A source that was left half read has its reviews published as they are.
    pub(super) fn leave(&mut self, id: SourceId, location: Location) {
        self.retries.remove(&self.catalog.get(id).path);
        self.catalog.leave(id, location);
        if !self.catalog.get(id).published {
            self.finished.entry(id).or_default();
        }
    }
}

fn bytes_left(source: &Source, stamp: Stamp) -> u64 {
    let tracking = &source.tracking;
    let has_grown = tracking.stamp.inode == stamp.inode && tracking.stamp.size < stamp.size;
    stamp
        .size
        .saturating_sub(tracking.position.offset.filter(|_| has_grown).unwrap_or(0))
}
