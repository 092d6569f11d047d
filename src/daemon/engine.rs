//! The writer's loop. Each turn gives every kind of work one bounded step, in a transaction of its
//! own, so that none of them can starve another.

use std::time::{Duration, Instant};

use sd_notify::NotifyState;
use tokio::sync::mpsc;

use super::lock::PauseNote;
use super::monitor::Monitor;
use super::request::{Answer, Message, Reply, Request};
use super::scanner::Scanner;
use super::training::Trainer;
use super::waiters::{Situation, Stage, Waiters};
use super::workspace::Workspace;
use super::{Progress, Setup, commands};
use crate::inbox::DataFolder;
use crate::ingest::Archiver;
use crate::ledger;
use crate::retrain::Run;
use crate::store::{FileRow, Key, Result, Store, StoreError};

const RETRY: Duration = Duration::from_secs(1);
/// Looking for files to archive, a pending scrub and an overgrown log costs a little, so the daemon
/// does it this seldom.
const CHORES_APART: Duration = Duration::from_millis(500);
const SLOW_CHORES_APART: Duration = Duration::from_secs(5);
/// An upgrade asks systemd for this much more time at each step.
const UPGRADE_STEP_MICROS: u32 = 600_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Daemon,
    /// Does only what its one request needs.
    Command,
}

pub struct Engine {
    setup: Setup,
    mode: Mode,
    folder: DataFolder,
    store: Store,
    monitor: Monitor,
    scanner: Scanner,
    trainer: Trainer,
    archiver: Archiver,
    waiters: Waiters,
    sender: mpsc::UnboundedSender<Message>,
    messages: mpsc::UnboundedReceiver<Message>,
    /// The settings or the active model have changed since the workspace last loaded them.
    has_stale_models: bool,
    next_archiving: Instant,
    next_upkeep: Instant,
}

impl Engine {
    pub async fn open(
        setup: Setup,
        mode: Mode,
        sender: mpsc::UnboundedSender<Message>,
        messages: mpsc::UnboundedReceiver<Message>,
    ) -> Result<Self> {
        let folder = setup.folder();
        let is_daemon = mode == Mode::Daemon;
        let note = is_daemon.then(|| PauseNote::open(&folder)).transpose()?;
        let monitor = Monitor::new(setup.observer.clone(), note);
        folder.create_file(&folder.database())?;
        let mut store = Store::open_writer(&folder.database()).await?;
        monitor.notify(NotifyState::ExtendTimeoutUsec(UPGRADE_STEP_MICROS));
        store.migrate().await?;
        ledger::upgrade(&mut store, folder.root(), |done, total| {
            if done == 0 {
                tracing::warn!("upgrading the database; this may be interrupted and begun again");
            }
            monitor.notify(NotifyState::ExtendTimeoutUsec(UPGRADE_STEP_MICROS));
            monitor.show("Upgrading the database", done.into(), Some(total.into()));
        })
        .await?;
        Ok(Self {
            scanner: Scanner::new(&folder, is_daemon.then(|| sender.clone())),
            trainer: Trainer::new(),
            archiver: Archiver::default(),
            waiters: Waiters::default(),
            has_stale_models: false,
            next_archiving: Instant::now(),
            next_upkeep: Instant::now(),
            setup,
            mode,
            folder,
            store,
            monitor,
            sender,
            messages,
        })
    }

    /// Before any backlog is worked on, so that a large one does not look like a failure to start.
    pub fn announce(&self) {
        self.monitor.notify(NotifyState::Ready);
        if self.mode == Mode::Daemon {
            tracing::info!(inbox = ?self.folder.inbox(), "watching");
        }
    }

    pub async fn close(self) -> Result<()> {
        self.monitor.notify(NotifyState::Stopping);
        self.monitor.tell(Progress::Idle);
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
            let Err(error) = self.work().await;
            if !(error.is_busy() || (error.may_pass() && self.mode == Mode::Daemon)) {
                return error;
            }
            self.pause(error).await;
        }
    }

    /// Works from what the database holds, until something fails.
    async fn work(&mut self) -> Result<std::convert::Infallible> {
        if self.monitor.is_paused() {
            self.store.begin().await?;
            self.store.commit().await?;
        }
        self.choose_models().await?;
        let workspace =
            &mut Workspace::open(&mut self.store, &self.folder, &self.setup.settings).await?;
        self.has_stale_models = false;
        loop {
            while let Ok(message) = self.messages.try_recv() {
                self.receive(message);
            }
            if !self.turn(workspace).await? {
                self.monitor.resume();
                self.rest(workspace).await;
            }
            // The caller's stop signal and replies get their turn here.
            tokio::task::yield_now().await;
        }
    }

    /// No file is to blame for a lock or a full disk. The step is undone, and tried again.
    async fn pause(&mut self, error: StoreError) {
        self.store.rollback().await;
        self.waiters.scan_again();
        self.monitor.pause(match error.is_busy() {
            true => "another program holds the database's write lock".into(),
            false => error.to_string(),
        });
        tokio::time::sleep(RETRY).await;
    }

    fn receive(&mut self, message: Message) {
        match message {
            Message::Request(request, reply) => self.waiters.add(request, reply),
            Message::Trained(finished) => self.trainer.finish(finished),
            Message::Reload => self.reload(),
            Message::Wake => {}
        }
    }

    fn reload(&mut self) {
        self.monitor.notify(NotifyState::Reloading);
        match self.setup.origin.load() {
            Ok(settings) if settings.data != self.setup.settings.data => {
                tracing::error!("settings kept: a change of `data` needs a restart")
            }
            Ok(settings) => {
                self.monitor.tell(Progress::Reloaded(&settings));
                self.setup.settings = settings;
                self.has_stale_models = true;
                tracing::info!("settings reloaded");
            }
            Err(error) => tracing::error!(%error, "settings kept"),
        }
        self.monitor.notify(NotifyState::Ready);
    }

    /// False if there was nothing to do.
    async fn turn(&mut self, workspace: &mut Workspace) -> Result<bool> {
        let mut worked = self.take_in_models(workspace).await?;
        worked |= workspace.rescore(&mut self.store, &self.monitor).await?;
        if !workspace.is_upgrading() {
            worked |= self.apply_requests(workspace).await?;
            worked |= self.read(workspace).await?;
        }
        if workspace.is_round_due(self.waiters.any(|stage| matches!(stage, Stage::Round(_)))) {
            let files = workspace.settle(&mut self.store, &self.monitor).await?;
            self.announce_files(&files);
            worked = true;
        }
        worked |= self.start_training(workspace)?;
        let has_archived = self.do_chores(workspace).await?;
        let situation = Situation {
            workspace,
            settings: &self.setup.settings,
            is_training: !self.trainer.is_idle(),
            has_archived,
        };
        worked |= self.waiters.review(&mut self.store, situation).await?;
        Ok(worked || has_archived)
    }

    fn announce_files(&mut self, files: &[FileRow]) {
        files
            .iter()
            .for_each(|file| self.monitor.tell(Progress::FileFinished(file)));
        self.waiters.settled(files);
        self.monitor.resume();
    }

    /// Applies the requests that change which model is active.
    async fn choose_models(&mut self) -> Result<()> {
        for waiter in self.waiters.unapplied() {
            let answer = match &waiter.request {
                Request::Activate(id) => commands::activate(&mut self.store, *id).await?,
                Request::Import(bytes) => commands::import(&mut self.store, bytes).await?,
                _ => continue,
            };
            if answer.is_ok() {
                self.trainer.overrule();
                self.has_stale_models = true;
            }
            waiter.stage = after(answer, Stage::Rescore);
        }
        Ok(())
    }

    /// Swaps in whatever models the user, the settings or a finished run have made the active ones.
    async fn take_in_models(&mut self, workspace: &mut Workspace) -> Result<bool> {
        self.choose_models().await?;
        if let Some(summary) = self.trainer.save(&mut self.store).await? {
            self.waiters.training_finished(&summary);
            self.has_stale_models = true;
        }
        if !self.has_stale_models {
            return Ok(false);
        }
        workspace.last_run = self.store.get(Key::LastRun).await?.unwrap_or_default();
        workspace.ingest.recheck_settings();
        workspace
            .load_models(&mut self.store, &self.setup.settings)
            .await?;
        self.has_stale_models = false;
        Ok(true)
    }

    /// A request keeps its stage until it has worked, so that a pause does not lose it.
    async fn apply_requests(&mut self, workspace: &mut Workspace) -> Result<bool> {
        let mut any = false;
        let mut published = Vec::new();
        for waiter in self.waiters.unapplied() {
            waiter.stage = match &waiter.request {
                Request::Label(rulings) => after(
                    commands::label(&mut self.store, &mut workspace.ledger, rulings).await?,
                    Stage::Round,
                ),
                Request::Rebuild => {
                    published.extend(workspace.rebuild(&mut self.store, &self.monitor).await?);
                    Stage::Answered(Ok(Reply::Done))
                }
                Request::Forget { selection, dry_run } => {
                    let (answer, files) = commands::forget(
                        &mut self.store,
                        workspace,
                        &self.monitor,
                        selection,
                        *dry_run,
                    )
                    .await?;
                    published.extend(files);
                    Stage::Answered(answer)
                }
                _ => continue,
            };
            any = true;
        }
        published
            .iter()
            .for_each(|file| self.monitor.tell(Progress::FileFinished(file)));
        Ok(any)
    }

    fn next_scan(&self, workspace: &Workspace) -> Option<Instant> {
        if self.waiters.any(|stage| matches!(stage, Stage::Scan)) {
            return Some(Instant::now());
        }
        let reads_inbox =
            self.mode == Mode::Daemon || self.waiters.any(|stage| matches!(stage, Stage::Files(_)));
        let interval = self.setup.settings.inbox.scan_interval;
        self.scanner
            .next(workspace.ingest.wants_scan, interval)
            .filter(|_| reads_inbox)
    }

    async fn read(&mut self, workspace: &mut Workspace) -> Result<bool> {
        let settings = &self.setup.settings;
        if self
            .next_scan(workspace)
            .is_some_and(|due| due <= Instant::now())
        {
            let scan = workspace.scan(&mut self.store, settings, !self.waiters.any_reads_inbox());
            self.scanner.run(&self.folder, scan).await?;
            self.waiters.scanned(workspace.ingest.last_ticket());
        }
        if !workspace.ingest.is_busy() {
            return Ok(false);
        }
        let activity = format!("Reading, {} files to go", workspace.ingest.files_to_go());
        self.monitor
            .mention(&activity, workspace.ledger.last_review().0.into(), None);
        // A reader that is stuck leaves the watchdog unfed.
        if workspace.read(&mut self.store, settings).await? {
            self.monitor.alive();
        }
        self.trainer.last_read = Instant::now();
        Ok(true)
    }

    fn next_training(&mut self, workspace: &Workspace) -> Option<Instant> {
        if !self.trainer.is_idle() || !workspace.is_current() {
            None
        } else if self.waiters.any(|stage| matches!(stage, Stage::Trainer)) {
            Some(Instant::now())
        } else {
            let wait = workspace.retrain_wait(&self.setup.settings);
            self.trainer
                .next(wait)
                .filter(|_| self.mode == Mode::Daemon)
        }
    }

    fn start_training(&mut self, workspace: &Workspace) -> Result<bool> {
        if self
            .next_training(workspace)
            .is_none_or(|due| due > Instant::now())
        {
            return Ok(false);
        }
        let run = Run {
            current: workspace.models(),
            settings: self.setup.settings.clone(),
            saw: workspace.tally,
            is_routine: workspace.is_retrain_routine() && !self.waiters.any_wants_training(),
        };
        self.trainer
            .start(run, self.folder.database(), self.sender.clone())?;
        self.waiters.training_started();
        Ok(true)
    }

    /// True if files were archived.
    async fn do_chores(&mut self, workspace: &mut Workspace) -> Result<bool> {
        let is_wanted = self.waiters.any(|stage| matches!(stage, Stage::Tidy));
        let is_due =
            |next: Instant| is_wanted || (self.mode == Mode::Daemon && next <= Instant::now());
        if is_due(self.next_upkeep) && workspace.is_idle() {
            workspace
                .commit_and_restore_indexes(&mut self.store)
                .await?;
            self.store.scrub().await?;
            self.store.trim_log().await?;
            self.next_upkeep = Instant::now() + SLOW_CHORES_APART;
        }
        if !is_due(self.next_archiving) || workspace.is_upgrading() {
            return Ok(false);
        }
        let after = self.setup.settings.inbox.archive_after;
        let has_archived = self
            .archiver
            .step(&mut workspace.ingest, after, &mut self.store)
            .await?;
        self.next_archiving = Instant::now()
            + if has_archived {
                Duration::ZERO
            } else {
                CHORES_APART
            };
        Ok(has_archived)
    }

    async fn rest(&mut self, workspace: &Workspace) {
        if self.trainer.is_idle() {
            self.monitor.idle(&workspace.tally);
        } else {
            self.monitor.show("Training", 0, None);
        }
        let longest = self
            .monitor
            .heartbeat()
            .map_or(SLOW_CHORES_APART, |beat| beat.min(SLOW_CHORES_APART));
        let deadlines = [self.next_scan(workspace), self.next_training(workspace)];
        let until = deadlines
            .into_iter()
            .flatten()
            .fold(Instant::now() + longest, Instant::min);
        if let Ok(Some(message)) = tokio::time::timeout_at(until.into(), self.messages.recv()).await
        {
            self.receive(message);
        }
    }
}

/// A refusal is answered at once; a change waits until the verdicts show it.
fn after(answer: Answer, wait: fn(Reply) -> Stage) -> Stage {
    match answer {
        Ok(reply) => wait(reply),
        refusal => Stage::Answered(refusal),
    }
}
