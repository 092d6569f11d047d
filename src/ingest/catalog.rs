//! The files that are in the inbox or have only just left it. The rest stay in the database, so that
//! memory does not grow with every file ever read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use crate::inbox::Stamp;
use crate::review::SourceId;
use crate::store::{FileState, Location, Result, Source, Store};

pub struct Catalog {
    sources: HashMap<SourceId, Source>,
    /// The source that each path shows in `files`.
    by_path: HashMap<PathBuf, SourceId>,
    by_inode: HashMap<u64, SourceId>,
    last: SourceId,
    unsaved: BTreeSet<SourceId>,
    /// Sources that have left the inbox, and are dropped from memory at the next save.
    visiting: BTreeSet<SourceId>,
    /// Files that were being read when the last process ended, and so may have ended it.
    interrupted: HashSet<SourceId>,
}

impl Catalog {
    pub async fn load(store: &mut Store) -> Result<Self> {
        let mut catalog = Self {
            sources: HashMap::default(),
            by_path: HashMap::default(),
            by_inode: HashMap::default(),
            last: store.last_source().await?,
            unsaved: BTreeSet::new(),
            visiting: BTreeSet::new(),
            interrupted: HashSet::default(),
        };
        for source in store.open_sources().await? {
            catalog
                .interrupted
                .extend((source.state == FileState::Reading).then_some(source.id));
            catalog.hold(source);
        }
        Ok(catalog)
    }

    /// Takes a stored source into memory, unless it is there already.
    pub fn hold(&mut self, source: Source) -> SourceId {
        let id = source.id;
        if self.sources.contains_key(&id) {
            return id;
        }
        if source.location != Location::Replaced {
            self.by_path.entry(source.path.clone()).or_insert(id);
        }
        if source.location != Location::Inbox {
            self.visiting.insert(id);
        }
        let newest = self
            .by_inode
            .entry(source.tracking.stamp.inode)
            .or_insert(id);
        *newest = id.max(*newest);
        self.sources.insert(id, source);
        id
    }

    /// Takes in the sources that had these files' paths or inodes, until the next save.
    pub async fn visit_relatives(
        &mut self,
        store: &mut Store,
        files: &[(&Path, Stamp)],
    ) -> Result<()> {
        let paths: Vec<String> = files
            .iter()
            .map(|(path, _)| Source::display(path))
            .collect();
        let inodes: Vec<i64> = files.iter().map(|(_, stamp)| stamp.inode as i64).collect();
        for source in store.departed_sources(&paths, &inodes).await? {
            self.hold(source);
        }
        Ok(())
    }

    pub fn all(&self) -> impl Iterator<Item = &Source> {
        self.sources.values()
    }

    pub fn get(&self, id: SourceId) -> &Source {
        &self.sources[&id]
    }

    pub fn at(&self, path: &Path) -> Option<&Source> {
        self.by_path.get(path).map(|&id| self.get(id))
    }

    pub fn with_inode(&self, inode: u64) -> Option<&Source> {
        let source = self.sources.get(self.by_inode.get(&inode)?);
        source.filter(|source| source.tracking.stamp.inode == inode)
    }

    /// The sources in memory that had this path until another took it, newest first.
    pub fn replaced_at(&self, path: &Path) -> impl Iterator<Item = &Source> {
        let visitors = self.visiting.iter().rev().map(|&id| self.get(id));
        visitors.filter(move |source| source.location == Location::Replaced && source.path == path)
    }

    pub fn edit(&mut self, id: SourceId) -> &mut Source {
        self.unsaved.insert(id);
        self.sources
            .get_mut(&id)
            .expect("only sources in memory are edited")
    }

    pub fn take_interrupted(&mut self, id: SourceId) -> bool {
        self.interrupted.remove(&id)
    }

    /// Gives `path` to this source, or to a new one, and retires whichever had it.
    pub fn place(&mut self, id: Option<SourceId>, path: &Path, inode: u64) -> SourceId {
        let id = id.unwrap_or_else(|| {
            self.last = SourceId(self.last.0 + 1);
            let source = Source {
                id: self.last,
                ..Source::default()
            };
            self.sources.insert(self.last, source);
            self.last
        });
        self.give_up_path(id);
        if let Some(other) = self.at(path).map(|other| other.id) {
            self.leave(other, Location::Replaced);
        }
        self.by_path.insert(path.into(), id);
        self.by_inode.insert(inode, id);
        self.visiting.remove(&id);
        let source = self.edit(id);
        source.path = path.into();
        source.location = Location::Inbox;
        source.archived = None;
        source.superseded = false;
        id
    }

    fn give_up_path(&mut self, id: SourceId) {
        let path = &self.sources[&id].path;
        if self.by_path.get(path) == Some(&id) {
            self.by_path.remove(path);
        }
    }

    /// Notes where a source that is not being read has gone.
    pub fn leave(&mut self, id: SourceId, location: Location) {
        if location == Location::Replaced {
            self.give_up_path(id);
        }
        self.visiting.insert(id);
        let source = self.edit(id);
        source.location = location;
        if source.state == FileState::Reading {
            source.state = FileState::Partial;
            source.error = Some("it was removed before it was read to the end".into());
        }
    }

    /// Queues the changes, and lets go of the sources that need nothing more.
    pub async fn save(&mut self, store: &mut Store) -> Result<()> {
        let unsaved = std::mem::take(&mut self.unsaved);
        store
            .write_sources(unsaved.into_iter().map(|id| self.get(id)).collect())
            .await?;
        let done: Vec<SourceId> = self
            .visiting
            .extract_if(.., |id| self.sources[id].published)
            .collect();
        for id in done {
            self.give_up_path(id);
            let inode = self
                .sources
                .remove(&id)
                .map(|source| source.tracking.stamp.inode);
            if let Some(inode) = inode.filter(|inode| self.by_inode.get(inode) == Some(&id)) {
                self.by_inode.remove(&inode);
            }
        }
        Ok(())
    }
}
