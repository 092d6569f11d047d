//! File system events, which only prompt a scan.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

pub struct Watch {
    inbox: PathBuf,
    wake: Arc<dyn Fn() + Send + Sync>,
    /// The inode that is watched, and its watcher if the system gave one.
    current: Option<(u64, Option<RecommendedWatcher>)>,
    /// A new inbox may get the inode number of the one that was deleted.
    deleted: Arc<AtomicBool>,
}

impl Watch {
    pub fn new(inbox: PathBuf, wake: impl Fn() + Send + Sync + 'static) -> Self {
        Self {
            inbox,
            wake: Arc::new(wake),
            current: None,
            deleted: Arc::default(),
        }
    }

    /// Watches the inbox, or the folder that has taken its place. Call it before each scan.
    pub fn renew(&mut self) {
        let Ok(inode) = self.inbox.metadata().map(|found| found.ino()) else {
            return;
        };
        if !self.deleted.swap(false, Ordering::Relaxed)
            && self
                .current
                .as_ref()
                .is_some_and(|current| current.0 == inode)
        {
            return;
        }
        let (wake, deleted) = (self.wake.clone(), self.deleted.clone());
        let inbox = self
            .inbox
            .canonicalize()
            .unwrap_or_else(|_| self.inbox.clone());
        let root = inbox.clone();
        let handler = move |event: notify::Result<Event>| {
            if event.is_ok_and(|event| {
                matches!(event.kind, EventKind::Remove(_)) && event.paths.contains(&root)
            }) {
                deleted.store(true, Ordering::Relaxed);
            }
            wake();
        };
        // The default mask includes opens, so our own reading would wake us.
        let config = Config::default()
            .with_follow_symlinks(false)
            .with_event_kinds(EventKindMask::CORE);
        let watcher = RecommendedWatcher::new(handler, config)
            .and_then(|mut watcher| {
                watcher
                    .watch(&inbox, RecursiveMode::Recursive)
                    .map(|()| watcher)
            })
            .inspect_err(
                |error| tracing::warn!(%error, "no file system events; scanning on the timer only"),
            );
        self.current = Some((inode, watcher.ok()));
    }
}
