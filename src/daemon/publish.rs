//! Brings the published verdicts up to date with the ledger, newly read files first.

use std::time::{Duration, Instant};

use foldhash::HashSet;
use tokio::task::block_in_place;

use super::Progress;
use super::engine::Engine;
use crate::ledger::{Outlook, SourceId, Tally};
use crate::store::{FileState, Key, Location, Result, Source};

/// Rewritten in one transaction, which keeps a new file from waiting long.
const ROWS_PER_STEP: usize = 40_000;
/// While more small files wait, finished ones are published this often; while a huge one is read, its reviews are.
const WHILE_BUSY: [Duration; 2] = [Duration::from_secs(3), Duration::from_secs(60)];

pub struct Publisher {
    /// The database says that every verdict is up to date.
    pub settled: bool,
    pub tally: Tally,
    /// Some verdict may be out of date.
    due: bool,
    /// The outlook being written, whose `changed` holds what is left.
    backlog: Option<Outlook>,
    /// When new files, and when everything, were last published or found to need nothing.
    last: [Instant; 2],
}

impl Default for Publisher {
    fn default() -> Self {
        Self {
            settled: false,
            tally: Tally::default(),
            due: false,
            backlog: None,
            last: [Instant::now(); 2],
        }
    }
}

impl Publisher {
    pub fn reset(&mut self, tally: Tally) {
        *self = Self {
            tally,
            ..Self::default()
        };
    }

    pub fn outdate(&mut self) {
        if !self.due {
            self.last = [Instant::now(); 2];
        }
        (self.due, self.backlog) = (true, None);
    }

    pub fn is_due(&self) -> bool {
        self.due
    }
}

impl Engine {
    fn unpublished(&self) -> impl Iterator<Item = &Source> {
        self.ingest
            .catalog
            .all()
            .iter()
            .filter(|source| !source.published && source.state != FileState::Reading)
    }

    /// Finished files do not wait for larger ones, or for rescoring.
    pub(super) async fn publish_if_urgent(&mut self) -> Result<bool> {
        let [new_files, everything] =
            [0, 1].map(|n| self.publisher.last[n].elapsed() > WHILE_BUSY[n]);
        let overdue = everything && self.publisher.due && self.ingest.is_busy();
        let urgent = overdue
            || (new_files || !self.ingest.small_files_waiting())
                && self.unpublished().next().is_some();
        if urgent {
            self.assess(overdue).await?;
        }
        Ok(urgent)
    }

    pub(super) async fn publish(&mut self) -> Result<bool> {
        match self.publisher.backlog.take() {
            Some(outlook) => self.write_some(outlook).await?,
            None if self.publisher.due => self.assess(false).await?,
            None => return Ok(false),
        }
        self.store.commit().await.map(|()| true)
    }

    /// Publishes everything before it returns.
    pub(super) async fn publish_all(&mut self) -> Result<()> {
        self.assess(true).await
    }

    /// Works out every verdict. Writes those of newly finished files with their state, or with `all`, every one.
    async fn assess(&mut self, all: bool) -> Result<()> {
        self.show("Weighing the evidence", 0, None);
        self.load_ledger().await?;
        self.store.begin().await?;
        let finished: HashSet<SourceId> = self.unpublished().map(|source| source.id).collect();
        let ledger = self.ledger.as_mut().expect("just loaded");
        let (weighing, trained_up_to) =
            (self.edition.weighing.clone(), self.trainer.last.saw.last_id);
        let mut outlook = block_in_place(|| {
            Outlook::new(
                ledger,
                ledger.roles(&self.ingest.catalog.label_scopes()),
                weighing,
                trained_up_to,
            )
        });
        let is_new = |&mut (at, _): &mut (u32, u32)| {
            all || ledger.digests[at as usize] == 0
                && finished.contains(&SourceId(ledger.facts[at as usize].source))
        };
        let mut new = Vec::with_capacity(outlook.changed.len());
        new.extend(outlook.changed.extract_if(.., is_new));
        let most = |count: usize| count > ROWS_PER_STEP && count * 3 > ledger.facts.len();
        let (most_are_new, most_will_change) = (most(new.len()), most(outlook.changed.len()));
        if most_are_new {
            self.store.set_indexes_aside(true).await?;
        }
        self.store.write_verdicts(ledger, &outlook, &new).await?;
        if most_are_new {
            self.store.restore_indexes().await?;
        }
        if most_will_change && !self.ingest.is_busy() {
            self.store.set_indexes_aside(false).await?;
        }
        self.store
            .write_item_totals(ledger, std::mem::take(&mut outlook.items))
            .await?;
        self.store.write_signal_kinds(outlook.weights()).await?;
        self.publisher.tally = outlook.tally;
        self.store.set(Key::Tally, Some(outlook.tally)).await?;
        // In the usual case the changes to earlier reviews are few, and appear together with their cause.
        if outlook.changed.len() <= ROWS_PER_STEP {
            self.write_some(outlook).await?;
        } else {
            self.publisher.backlog = Some(outlook);
        }
        finished
            .iter()
            .for_each(|&id| self.ingest.catalog.edit(id).published = true);
        self.ingest.catalog.save(&mut self.store).await?;
        self.store.commit().await?;
        self.publisher.last = [
            Instant::now(),
            if all {
                Instant::now()
            } else {
                self.publisher.last[1]
            },
        ];
        self.announce_files(finished).await
    }

    async fn write_some(&mut self, mut outlook: Outlook) -> Result<()> {
        let ledger = self
            .ledger
            .as_mut()
            .expect("an outlook never outlives its ledger");
        let some = outlook
            .changed
            .split_off(outlook.changed.len().saturating_sub(ROWS_PER_STEP));
        self.store.write_verdicts(ledger, &outlook, &some).await?;
        if !outlook.changed.is_empty() {
            let total = outlook.tally.last_id;
            self.show(
                "Updating verdicts",
                total - outlook.changed.len() as u64,
                Some(total),
            );
            self.publisher.backlog = Some(outlook);
            return Ok(());
        }
        self.publisher.due = false;
        self.store.restore_indexes().await?;
        if self.rescore_from.is_none() {
            self.publisher.settled = true;
            self.store
                .set(Key::Settled, Some(self.edition.signature()))
                .await?;
        }
        Ok(())
    }

    async fn announce_files(&mut self, finished: HashSet<SourceId>) -> Result<()> {
        let shown = finished
            .into_iter()
            .map(|id| self.ingest.catalog.get(id))
            .filter(|source| source.location != Location::Replaced);
        let paths: Vec<String> = shown.map(|source| Source::display(&source.path)).collect();
        for file in self.store.files(&paths).await? {
            (self.setup.observer)(Progress::FileFinished(&file));
            self.waiters
                .iter_mut()
                .for_each(|waiter| waiter.file_finished(&file));
        }
        Ok(())
    }
}
