//! File system events, which only prompt a scan.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use notify::event::ModifyKind;
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

pub struct Watch {
    inbox: PathBuf,
    wake: Arc<dyn Fn() + Send + Sync>,
    watched_inode: Option<u64>,
    /// `None` also if the system gave none.
    watcher: Option<RecommendedWatcher>,
    /// The watched folder was deleted or moved away. A new inbox may get its inode number.
    has_left: Arc<AtomicBool>,
}

impl Watch {
    pub fn new(inbox: PathBuf, wake: impl Fn() + Send + Sync + 'static) -> Self {
        Self {
            inbox,
            wake: Arc::new(wake),
            watched_inode: None,
            watcher: None,
            has_left: Arc::default(),
        }
    }

    /// Watches the inbox, or the folder that has taken its place. Call it before each scan.
    pub fn renew(&mut self) {
        let Ok(inode) = self.inbox.metadata().map(|found| found.ino()) else {
            return;
        };
        let has_left = self.has_left.swap(false, Ordering::Relaxed);
        if !has_left && self.watched_inode == Some(inode) {
            return;
        }
        let watcher = self.start();
        if let Err(error) = &watcher {
            tracing::warn!(%error, "no file system events; scanning on the timer only");
        }
        self.watched_inode = Some(inode);
        self.watcher = watcher.ok();
    }

    fn start(&self) -> notify::Result<RecommendedWatcher> {
        let inbox = self.inbox.canonicalize().unwrap_or(self.inbox.clone());
        let watched = inbox.clone();
        let wake = self.wake.clone();
        let has_left = self.has_left.clone();
        let handler = move |event: notify::Result<Event>| {
            if event.is_ok_and(|event| takes_away(&event, &watched)) {
                has_left.store(true, Ordering::Relaxed);
            }
            wake();
        };
        // The default mask includes opens, so our own reading would wake us.
        let config = Config::default()
            .with_follow_symlinks(false)
            .with_event_kinds(EventKindMask::CORE);
        let mut watcher = RecommendedWatcher::new(handler, config)?;
        watcher.watch(&inbox, RecursiveMode::Recursive)?;
        Ok(watcher)
    }
}

fn takes_away(event: &Event, folder: &Path) -> bool {
    let is_departure = matches!(
        event.kind,
        EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))
    );
    is_departure && event.paths.iter().any(|path| path == folder)
}
