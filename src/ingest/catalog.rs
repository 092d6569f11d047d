//! Which file is which: tells a file that grew or moved from one that was replaced.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::plan_digest;
use crate::formats::Rules;
use crate::inbox::{Listing, OpenError, Stamp, WHOLLY_PRINTED, fingerprint};
use crate::ledger::{LabelScope, SourceId};
use crate::store::{FileState, Location, Result, Source, Store};

#[derive(Default)]
pub struct Catalog {
    /// By id, from 1.
    sources: Vec<Source>,
    /// The source that each path shows in `files`.
    current: HashMap<PathBuf, SourceId>,
    by_inode: HashMap<u64, SourceId>,
    unsaved: BTreeSet<SourceId>,
    /// Files that were being read when the last process ended, and so may have ended it.
    interrupted: HashSet<SourceId>,
    /// Files that a scan found changed while they were being read.
    overtaken: HashSet<SourceId>,
    /// Whether every file in the inbox has been compared with the present settings.
    pub settings_checked: bool,
    /// Set when the labels that count may have changed with no file being read.
    pub labels_changed: bool,
}

impl Catalog {
    pub fn new(sources: Vec<Source>) -> Self {
        let shown = sources
            .iter()
            .filter(|source| source.location != Location::Replaced);
        Self {
            current: shown
                .map(|source| (source.path.clone(), source.id))
                .collect(),
            by_inode: sources
                .iter()
                .map(|source| (source.tracking.stamp.inode, source.id))
                .collect(),
            interrupted: sources
                .iter()
                .filter(|source| source.state == FileState::Reading)
                .map(|source| source.id)
                .collect(),
            sources,
            ..Self::default()
        }
    }

    pub fn all(&self) -> &[Source] {
        &self.sources
    }

    pub fn get(&self, id: SourceId) -> &Source {
        &self.sources[id.0 as usize - 1]
    }

    pub fn edit(&mut self, id: SourceId) -> &mut Source {
        self.unsaved.insert(id);
        &mut self.sources[id.0 as usize - 1]
    }

    pub fn has_unsaved(&self) -> bool {
        !self.unsaved.is_empty()
    }

    pub async fn save(&mut self, store: &mut Store) -> Result<()> {
        let unsaved = std::mem::take(&mut self.unsaved);
        store
            .write_sources(unsaved.into_iter().map(|id| self.get(id)).collect())
            .await
    }

    pub(super) fn take_interrupted(&mut self, id: SourceId) -> bool {
        self.interrupted.remove(&id)
    }

    pub(super) fn changed_while_read(&mut self, id: SourceId) -> bool {
        self.overtaken.remove(&id)
    }

    /// Notes what has left the inbox. Returns the files that may need reading, each with the bytes left to read.
    pub(super) fn compare(
        &mut self,
        listing: Listing,
        rules: &Rules,
        busy: impl Fn(SourceId) -> bool,
    ) -> Vec<(PathBuf, Stamp, u64)> {
        let mut present = vec![false; self.sources.len() + listing.closed.len() + 1];
        let mut due = Vec::new();
        for (path, stamp) in listing.files {
            let Some(source) = self.current.get(&path).map(|&id| self.get(id)) else {
                due.push((path, stamp, stamp.size));
                continue;
            };
            let (id, tracking) = (source.id, &source.tracking);
            present[id.0 as usize] = true;
            let changed = tracking.stamp != stamp
                || source.location != Location::Inbox
                || !self.settings_checked && tracking.plan != plan_digest(rules, &path);
            if busy(id) {
                self.overtaken.extend(changed.then_some(id));
            } else if changed || tracking.finished == 0 || tracking.unreadable {
                let grown = tracking.stamp.inode == stamp.inode && tracking.stamp.size < stamp.size;
                let done = tracking.position.offset.filter(|_| grown).unwrap_or(0);
                due.push((path, stamp, stamp.size.saturating_sub(done)));
            }
        }
        // A file whose settings differ stays due until it has been read under the new ones.
        self.settings_checked |= due.is_empty() && self.overtaken.is_empty();
        for (folder, error) in &listing.closed {
            let shown = if folder.as_os_str().is_empty() {
                Path::new(".")
            } else {
                folder
            };
            self.unreadable(shown, Stamp::default(), error);
            present[self.current[shown].0 as usize] = true;
        }
        let unknown = |source: &Source| {
            listing
                .closed
                .iter()
                .any(|(folder, _)| source.path.starts_with(folder))
        };
        let left = self.sources.iter().filter(|source| {
            source.location == Location::Inbox && !present[source.id.0 as usize] && !unknown(source)
        });
        for id in left.map(|source| source.id).collect::<Vec<_>>() {
            self.departed(id, busy(id));
        }
        due
    }

    fn departed(&mut self, id: SourceId, being_read: bool) {
        if being_read {
            self.overtaken.insert(id);
            return;
        }
        let print = self.get(id).tracking.fingerprint;
        self.labels_changed |= self.get(id).tracking.labelled
            && self.sources[id.0 as usize..]
                .iter()
                .any(|later| later.tracking.fingerprint == print);
        let source = self.edit(id);
        source.location = if source.archived.is_some() {
            Location::Archive
        } else {
            Location::Gone
        };
        match source.state {
            FileState::Reading => {
                (source.state, source.error) = (
                    FileState::Partial,
                    Some("it was removed before it was read to the end".into()),
                );
            }
            // Nothing is left to act on.
            FileState::Failed => self.retire(id),
            _ => {}
        }
    }

    fn retire(&mut self, id: SourceId) {
        self.edit(id).location = Location::Replaced;
        self.current.remove(&self.sources[id.0 as usize - 1].path);
    }

    /// Gives `path` to this source, or to a new one.
    fn place(&mut self, id: Option<SourceId>, path: &Path) -> SourceId {
        let id = id.unwrap_or_else(|| {
            self.sources
                .push(Source::new(SourceId(self.sources.len() as u32 + 1), path));
            SourceId(self.sources.len() as u32)
        });
        let old = self.get(id).path.clone();
        if self.current.get(&old) == Some(&id) {
            self.current.remove(&old);
        }
        if let Some(&other) = self.current.get(path) {
            self.retire(other);
        }
        self.current.insert(path.into(), id);
        let source = self.edit(id);
        (source.path, source.location, source.archived) = (path.into(), Location::Inbox, None);
        id
    }

    /// Records the failure once. The file is tried again at every scan.
    pub(super) fn unreadable(&mut self, path: &Path, stamp: Stamp, error: &OpenError) {
        let (known, message) = (self.current.get(path).copied(), Some(error.to_string()));
        if known.is_some_and(|id| {
            self.get(id).error == message && self.get(id).location == Location::Inbox
        }) {
            return;
        }
        let id = self.place(known, path);
        let source = self.edit(id);
        (source.state, source.error, source.published) = (FileState::Failed, message, false);
        (source.tracking.unreadable, source.tracking.finished) =
            (true, jiff::Timestamp::now().as_second());
        if known.is_none() {
            source.tracking.stamp = Stamp { size: 0, ..stamp };
        }
    }

    /// Finds or makes the source of an open file. Returns it if it needs reading, with the place to resume from set.
    pub(super) fn identify(
        &mut self,
        path: &Path,
        file: &File,
        plan: u64,
        busy: impl Fn(SourceId) -> bool,
    ) -> io::Result<Option<SourceId>> {
        let stamp = Stamp::of(&file.metadata()?);
        let Some(print) = fingerprint(file, stamp.size)? else {
            return Ok(None);
        };
        let here = self.current.get(path).copied();
        let same_inode = self
            .by_inode
            .get(&stamp.inode)
            .copied()
            .filter(|&id| self.get(id).tracking.stamp.inode == stamp.inode);
        if let Some(id) = [here, same_inode]
            .into_iter()
            .flatten()
            .find(|&id| busy(id))
        {
            self.overtaken.insert(id);
            return Ok(None);
        }
        // Inode numbers are reused, so a renamed file must also have its old time, or have grown.
        let moved = same_inode.filter(|&id| {
            let (source, old) = (self.get(id), self.get(id).tracking.stamp);
            source.location != Location::Inbox
                && (old.modified == stamp.modified || (1..stamp.size).contains(&old.size))
        });
        let mut continued = None;
        for id in [moved, here].into_iter().flatten() {
            let old = &self.get(id).tracking;
            if continued.is_none()
                && (old.stamp.size == 0
                    || fingerprint(file, old.stamp.size)? == Some(old.fingerprint))
            {
                continued = Some(id);
            }
        }
        let id = self.place(continued, path);
        self.by_inode.insert(stamp.inode, id);
        let source = self.edit(id);
        let (old, tracking) = (source.tracking.stamp, &mut source.tracking);
        let untouched =
            (old.inode, old.size, old.modified) == (stamp.inode, stamp.size, stamp.modified);
        let same = untouched || (old.size == stamp.size && stamp.size <= WHOLLY_PRINTED);
        let appended = old.inode == stamp.inode && old.size < stamp.size;
        let (same_plan, failed) = (
            continued.is_some() && tracking.plan == plan,
            source.state == FileState::Failed,
        );
        (tracking.stamp, tracking.fingerprint, tracking.plan) = (stamp, print, plan);
        if same && same_plan && tracking.finished != 0 && !failed {
            return Ok(None);
        }
        if !same_plan || !(same || appended) || failed {
            (tracking.position, tracking.witnesses, source.note) = Default::default();
        }
        (tracking.finished, tracking.unreadable) = (0, false);
        tracking.labelled = crate::formats::Labelling::of(path) != crate::formats::Labelling::None;
        (source.state, source.error, source.published) = (FileState::Reading, None, false);
        Ok(Some(id))
    }

    /// A file that left the inbox keeps its labels, unless the same bytes came back later: then it was moved.
    pub fn label_scopes(&self) -> Vec<LabelScope> {
        let mut later_prints = HashSet::default();
        let mut scopes: HashMap<&Path, LabelScope> = HashMap::default();
        for source in self.sources.iter().rev() {
            let moved = !later_prints.insert(source.tracking.fingerprint)
                && source.location != Location::Inbox;
            if source.tracking.labelled && !moved {
                scopes.entry(&source.path).or_default().push(source.id);
            }
        }
        scopes.into_values().collect()
    }
}
