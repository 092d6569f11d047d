//! The writer's loop. Each turn does one bounded step of the most urgent work, in a transaction of its own.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use sd_notify::NotifyState;
use tokio::sync::mpsc;

use super::commands::Waiter;
use super::publish::Publisher;
use super::request::Message;
use super::systemd::Systemd;
use super::training::Trainer;
use super::{Progress, Setup};
use crate::inbox::{DataFolder, Watch};
use crate::ingest::{Catalog, Ingest};
use crate::ledger::Ledger;
use crate::retrain::{Edition, register_builtin, rescore_some};
use crate::store::{Key, Result, Store, StoreError};

/// The ledger's memory is given back after so long with nothing to do.
const LEDGER_KEPT: Duration = Duration::from_secs(120);
const RETRY: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Daemon,
    /// Does only what its one request needs.
    Command,
}

pub struct Engine {
    pub(super) setup: Setup,
    pub(super) mode: Mode,
    pub(super) folder: DataFolder,
    pub(super) store: Store,
    pub(super) edition: Arc<Edition>,
    pub(super) ingest: Ingest,
    /// Loaded when there is work for it.
    pub(super) ledger: Option<Ledger>,
    pub(super) publisher: Publisher,
    pub(super) trainer: Trainer,
    pub(super) waiters: VecDeque<Waiter>,
    pub(super) sender: mpsc::UnboundedSender<Message>,
    /// Where rescoring goes on from, while any review may have an older edition's opinion.
    pub(super) rescore_from: Option<usize>,
    /// When a file was last read.
    pub(super) last_read: Instant,
    messages: mpsc::UnboundedReceiver<Message>,
    systemd: Systemd,
    pub(super) watch: Option<Watch>,
    pub(super) stirred: Arc<AtomicBool>,
    /// When the last scan ended, and how long it took.
    pub(super) scanned: (Instant, Duration),
    last_work: Instant,
    /// Why work is paused, and whether memory must be loaded afresh before it goes on.
    paused: Option<(String, bool)>,
}

impl Engine {
    pub async fn open(
        setup: Setup,
        mode: Mode,
        sender: mpsc::UnboundedSender<Message>,
        messages: mpsc::UnboundedReceiver<Message>,
    ) -> Result<Self> {
        let folder = DataFolder::new(&setup.settings.data);
        folder.create_file(&folder.database())?;
        let mut store = Store::open_writer(&folder.database()).await?;
        let edition = match Edition::load(Some(&mut store), &setup.settings).await {
            // A command must be able to activate another model. Any other request is refused in `recover`.
            Err(StoreError::Model(..)) if mode == Mode::Command => {
                Edition::load(None, &setup.settings).await?
            }
            loaded => loaded?,
        };
        let stirred = Arc::new(AtomicBool::new(false));
        let wake = {
            let (stirred, sender) = (stirred.clone(), sender.clone());
            move || {
                if !stirred.swap(true, Ordering::Relaxed) {
                    let _ = sender.send(Message::Wake);
                }
            }
        };
        let now = Instant::now();
        Ok(Self {
            watch: (mode == Mode::Daemon).then(|| Watch::new(folder.inbox(), wake)),
            ingest: Ingest::new(folder.clone(), Catalog::default()),
            systemd: Systemd::new(mode == Mode::Daemon),
            edition: Arc::new(edition),
            ledger: None,
            publisher: Publisher::default(),
            trainer: Trainer::default(),
            waiters: VecDeque::new(),
            rescore_from: None,
            last_read: now,
            scanned: (now, Duration::ZERO),
            last_work: now,
            paused: Some((String::new(), true)),
            setup,
            mode,
            folder,
            store,
            sender,
            messages,
            stirred,
        })
    }

    /// Before any backlog is worked on, so that a large one does not look like a failure to start.
    pub fn announce(&self) {
        self.systemd.send(NotifyState::Ready);
        if self.mode == Mode::Daemon {
            tracing::info!(inbox = ?self.folder.inbox(), "watching");
        }
    }

    pub async fn close(self) -> Result<()> {
        self.systemd.send(NotifyState::Stopping);
        (self.setup.observer)(Progress::Idle);
        drop(self.ingest);
        self.store.close().await
    }

    /// Returns only with an error that waiting will not cure.
    pub async fn run(&mut self) -> StoreError {
        // What a command's engine does depends on its request.
        if self.mode == Mode::Command
            && let Some(request) = self.messages.recv().await
        {
            self.receive(request);
        }
        loop {
            while let Ok(message) = self.messages.try_recv() {
                self.receive(message);
            }
            match self.step().await {
                Ok(worked) => {
                    if self.paused.take().is_some_and(|(why, _)| !why.is_empty()) {
                        tracing::info!("going on");
                    }
                    if worked {
                        self.last_work = Instant::now();
                    } else {
                        self.rest().await;
                    }
                }
                Err(error)
                    if error.is_busy() || (error.may_pass() && self.mode == Mode::Daemon) =>
                {
                    self.pause(error).await
                }
                Err(error) => return error,
            }
            // The caller's stop signal and replies get their turn here.
            tokio::task::yield_now().await;
        }
    }

    fn receive(&mut self, message: Message) {
        match message {
            Message::Request(request, reply) => self.accept(request, reply),
            Message::Trained(finished) => self.trainer.finished = Some(*finished),
            Message::Reload => self.reload(),
            Message::Wake => {}
        }
    }

    fn reload(&mut self) {
        self.systemd.send(NotifyState::Reloading);
        match self.setup.origin.load() {
            Ok(settings) if settings.data != self.setup.settings.data => {
                tracing::error!("settings kept: a change of `data` needs a restart")
            }
            Ok(settings) => {
                (self.setup.observer)(Progress::Reloaded(&settings));
                self.setup.settings = settings;
                self.paused = Some((String::new(), true));
                tracing::info!("settings reloaded");
            }
            Err(error) => tracing::error!(%error, "settings kept"),
        }
        self.systemd.send(NotifyState::Ready);
    }

    /// No file is to blame for a lock or a full disk. The step is undone, and tried again.
    async fn pause(&mut self, error: StoreError) {
        self.store.rollback().await;
        let why = if error.is_busy() {
            "another program holds the database's write lock".into()
        } else {
            error.to_string()
        };
        if self
            .paused
            .as_ref()
            .is_none_or(|(before, _)| *before != why)
        {
            tracing::warn!(why, "paused");
        }
        self.systemd.status(format!("Paused: {why}"));
        self.systemd.alive();
        self.paused = Some((why, true));
        tokio::time::sleep(RETRY).await;
    }

    /// Starts again from what the database holds.
    async fn recover(&mut self) -> Result<()> {
        self.ledger = None;
        self.ingest = Ingest::new(self.folder.clone(), Catalog::default());
        if self.paused.as_ref().is_some_and(|(why, _)| !why.is_empty()) {
            self.store.begin().await?;
            self.store.commit().await?;
        }
        self.ingest.catalog = Catalog::new(self.store.load_sources().await?);
        self.publisher
            .reset(self.store.get(Key::Tally).await?.unwrap_or_default());
        self.trainer.last = self.store.get(Key::LastRun).await?.unwrap_or_default();
        if self.is_repairing() {
            return Ok(());
        }
        self.store.model(None).await?;
        register_builtin(&mut self.store, &self.setup.settings).await?;
        self.load_edition().await
    }

    /// Swaps in the active model and weights. Verdicts follow in later steps.
    pub(super) async fn load_edition(&mut self) -> Result<()> {
        self.edition = Arc::new(Edition::load(Some(&mut self.store), &self.setup.settings).await?);
        self.publisher.settled =
            self.store.get(Key::Settled).await? == Some(self.edition.signature());
        if !self.publisher.settled {
            self.rescore_from = Some(0);
            self.publisher.outdate();
        }
        Ok(())
    }

    /// Call before changing the ledger. Notes in the same transaction that verdicts may now be out of date.
    pub(super) async fn unsettle(&mut self) -> Result<()> {
        self.load_ledger().await?;
        self.publisher.outdate();
        if std::mem::take(&mut self.publisher.settled) {
            self.store.set(Key::Settled, None::<u64>).await?;
        }
        Ok(())
    }

    pub(super) async fn load_ledger(&mut self) -> Result<()> {
        if self.ledger.is_none() {
            self.ledger = Some(self.store.load_ledger().await?);
        }
        Ok(())
    }

    pub(super) fn show(&mut self, activity: &str, done: u64, total: Option<u64>) {
        (self.setup.observer)(Progress::Working {
            activity,
            done,
            total,
        });
        tracing::debug!(activity, done);
        self.systemd.status(format!(
            "{activity}; {} reviews stored",
            self.publisher.tally.reviews
        ));
    }

    /// False if there was nothing to do.
    async fn step(&mut self) -> Result<bool> {
        if self
            .paused
            .as_mut()
            .is_some_and(|(_, stale)| std::mem::take(stale))
        {
            self.recover().await?;
        }
        if self.next_scan().is_some_and(|due| due <= Instant::now()) {
            self.scan().await?;
        }
        let worked =
            self.save_training().await? || self.answer().await? || self.publish_if_urgent().await?;
        if !worked && self.ingest.is_busy() {
            // A reader that is stuck leaves the watchdog unfed.
            if self.read().await? {
                self.systemd.alive();
            }
            return self.start_training().await.map(|_| true);
        }
        let worked = worked
            || self.rescore().await?
            || self.publish().await?
            || self.start_training().await?
            || self.tidy().await?;
        self.systemd.alive();
        Ok(worked)
    }

    async fn rescore(&mut self) -> Result<bool> {
        let Some(from) = self.rescore_from else {
            return Ok(false);
        };
        self.unsettle().await?;
        let ledger = self.ledger.as_mut().expect("just loaded");
        self.rescore_from = rescore_some(&mut self.store, ledger, &self.edition, from).await?;
        let total = ledger.facts.len();
        self.show(
            "Rescoring",
            self.rescore_from.unwrap_or(total) as u64,
            Some(total as u64),
        );
        Ok(true)
    }

    /// The work of a quiet moment.
    async fn tidy(&mut self) -> Result<bool> {
        let after = self.setup.settings.inbox.archive_after;
        let worked = self.reads_inbox() && self.ingest.archive(after, &mut self.store).await?;
        Ok(worked || self.reply_when_done().await?)
    }

    async fn rest(&mut self) {
        if self.trainer.is_running() {
            self.show("Training", 0, None);
        } else {
            (self.setup.observer)(Progress::Idle);
            let tally = self.publisher.tally;
            self.systemd.status(format!(
                "Idle; {} reviews, {} likely fake",
                tally.reviews, tally.likely_fake
            ));
        }
        if self.last_work.elapsed() > LEDGER_KEPT {
            self.ledger = None;
        }
        let later = |wait: Duration| Instant::now() + wait;
        let deadlines = [
            self.next_scan(),
            self.systemd.heartbeat.map(later),
            self.training_due(),
            Some(later(LEDGER_KEPT)),
        ];
        let until = deadlines
            .into_iter()
            .flatten()
            .min()
            .unwrap_or_else(Instant::now);
        if let Ok(Some(message)) = tokio::time::timeout_at(until.into(), self.messages.recv()).await
        {
            self.receive(message);
        }
    }
}
