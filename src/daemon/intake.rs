//! When the inbox is scanned, and one step of reading it.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use tokio::task::block_in_place;

use super::commands::Waiter;
use super::engine::{Engine, Mode};
use crate::inbox::Watch;
use crate::store::Result;

/// Scans take at most this share of the time: when events prompt them, and when only the timer does.
const SCAN_RESTS: [u32; 2] = [4, 400];
const MIN_SCAN_GAP: Duration = Duration::from_millis(50);

impl Engine {
    pub(super) fn reads_inbox(&self) -> bool {
        self.mode == Mode::Daemon || self.waiters.iter().any(Waiter::needs_inbox)
    }

    pub(super) fn next_scan(&self) -> Option<Instant> {
        let (at, cost) = self.scanned;
        let prompted = self.ingest.rescan || self.stirred.load(Ordering::Relaxed);
        let gap = match self.mode {
            _ if !self.reads_inbox() => return None,
            _ if self.waiters.iter().any(Waiter::needs_scan) => Duration::ZERO,
            Mode::Command => prompted.then_some(Duration::ZERO)?,
            Mode::Daemon if prompted => MIN_SCAN_GAP.max(cost * SCAN_RESTS[0]),
            Mode::Daemon => self
                .setup
                .settings
                .inbox
                .scan_interval
                .max((cost * SCAN_RESTS[1]).min(Duration::from_secs(60))),
        };
        Some(at + gap)
    }

    pub(super) async fn scan(&mut self) -> Result<()> {
        self.stirred.store(false, Ordering::Relaxed);
        if !self.folder.inbox().exists() {
            // It may be back, or half deleted, by now; the next scan will see.
            let _ = self.folder.create();
        }
        self.watch.iter_mut().for_each(Watch::renew);
        let (started, patient) = (
            Instant::now(),
            !self.waiters.iter().any(Waiter::needs_inbox),
        );
        block_in_place(|| self.ingest.scan(&self.setup.settings.files, patient));
        self.scanned = (Instant::now(), started.elapsed());
        self.waiters.iter_mut().for_each(Waiter::scanned);
        self.save_catalog().await
    }

    async fn save_catalog(&mut self) -> Result<()> {
        if std::mem::take(&mut self.ingest.catalog.labels_changed) {
            self.unsettle().await?;
        }
        if self.ingest.catalog.has_unsaved() {
            self.ingest.catalog.save(&mut self.store).await?;
        }
        self.store.commit().await
    }

    pub(super) async fn read(&mut self) -> Result<bool> {
        let opened = block_in_place(|| self.ingest.open_next(&self.setup.settings.files));
        if opened.is_empty() && !self.ingest.is_reading() {
            return self.save_catalog().await.map(|()| true);
        }
        self.unsettle().await?;
        self.last_read = Instant::now();
        let ledger = self.ledger.as_mut().expect("just loaded");
        if !opened.is_empty() {
            self.ingest
                .start(
                    opened,
                    &self.setup.settings.files,
                    &self.edition,
                    &mut self.store,
                    ledger,
                )
                .await?;
        }
        let progressed = self.ingest.advance(&mut self.store, ledger).await?;
        self.store.commit().await?;
        // A lane keeps the edition it started with.
        if self.ingest.has_other_edition_than(&self.edition) {
            self.rescore_from = Some(0);
        }
        let (stored, files) = (ledger.facts.len() as u64, self.ingest.backlog());
        self.show(&format!("Reading, {files} files to go"), stored, None);
        Ok(progressed)
    }
}
