//! Work that no verdict waits for: archiving files, finishing an erasure, and trimming the log.

use std::time::{Duration, Instant};

use super::workspace::Workspace;
use crate::ingest::Archiver;
use crate::store::{Result, Store};

/// Finding that there is nothing to do costs a little, so the daemon looks this seldom.
const ARCHIVING_APART: Duration = Duration::from_millis(500);
pub const UPKEEP_APART: Duration = Duration::from_secs(5);

pub struct Chores {
    archiver: Archiver,
    next_archiving: Instant,
    next_upkeep: Instant,
}

impl Chores {
    pub fn new() -> Self {
        Self {
            archiver: Archiver::default(),
            next_archiving: Instant::now(),
            next_upkeep: Instant::now(),
        }
    }

    pub fn make_due(&mut self) {
        self.next_archiving = Instant::now();
        self.next_upkeep = Instant::now();
    }

    /// Does those that are due. True if files were archived.
    pub async fn step(
        &mut self,
        store: &mut Store,
        workspace: &mut Workspace,
        archive_after: Duration,
    ) -> Result<bool> {
        if self.next_upkeep <= Instant::now() && workspace.is_idle() {
            workspace.commit_and_restore_indexes(store).await?;
            store.scrub().await?;
            store.trim_log().await?;
            self.next_upkeep = Instant::now() + UPKEEP_APART;
        }
        if self.next_archiving > Instant::now() || workspace.is_upgrading() {
            return Ok(false);
        }
        let has_archived = self
            .archiver
            .step(&mut workspace.ingest, archive_after, store)
            .await?;
        if !has_archived {
            self.next_archiving = Instant::now() + ARCHIVING_APART;
        }
        Ok(has_archived)
    }
}
