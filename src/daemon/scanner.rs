//! When the inbox is scanned.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::request::{Message, Sender};
use crate::inbox::{DataFolder, Watch};

/// Between scans lie so many times as long as the last one took: when events prompt them, and when
/// only the timer does.
const PROMPTED_REST: u32 = 4;
const TIMED_REST: u32 = 400;
const SHORTEST_GAP: Duration = Duration::from_millis(50);
/// The cost of a huge inbox never stretches the timer beyond this.
const LONGEST_STRETCH: Duration = Duration::from_secs(60);

pub struct Scanner {
    /// Only the daemon watches.
    watch: Option<Watch>,
    /// An event has come since the last scan began.
    has_events: Arc<AtomicBool>,
    last_ended: Instant,
    last_took: Duration,
}

impl Scanner {
    /// With `wake`, it watches the inbox and sends a message when that changes.
    pub fn new(folder: &DataFolder, wake: Option<Sender>) -> Self {
        let has_events = Arc::new(AtomicBool::new(false));
        let watch = wake.map(|wake| {
            let has_events = has_events.clone();
            Watch::new(folder.inbox(), move || {
                if !has_events.swap(true, Ordering::Relaxed) {
                    let _ = wake.send(Message::Wake);
                }
            })
        });
        Self {
            watch,
            has_events,
            last_ended: Instant::now(),
            last_took: Duration::ZERO,
        }
    }

    /// When the next scan is due. `is_wanted` says that the last one left work for it.
    pub fn next(&self, is_wanted: bool, interval: Duration) -> Option<Instant> {
        let is_prompted = is_wanted || self.has_events.load(Ordering::Relaxed);
        let gap = match self.watch {
            None => is_prompted.then_some(Duration::ZERO)?,
            Some(_) if is_prompted => SHORTEST_GAP.max(self.last_took * PROMPTED_REST),
            Some(_) => interval.max(LONGEST_STRETCH.min(self.last_took * TIMED_REST)),
        };
        Some(self.last_ended + gap)
    }

    /// Runs a scan, with the inbox in place and watched.
    pub async fn run<T>(&mut self, folder: &DataFolder, scan: impl Future<Output = T>) -> T {
        self.has_events.store(false, Ordering::Relaxed);
        if !folder.inbox().exists() {
            // It may be back, or half deleted, by now; the next scan will see.
            let _ = folder.create();
        }
        self.watch.iter_mut().for_each(Watch::renew);
        let started = Instant::now();
        let outcome = scan.await;
        self.last_ended = Instant::now();
        self.last_took = started.elapsed();
        outcome
    }
}
