//! The writer's loop. Each turn gives every kind of work one step, in a transaction of its own, so
//! that none of them can starve another. All steps are short but a round and an erasure.

use std::time::{Duration, Instant};

use sd_notify::NotifyState;
use tokio::sync::mpsc;

use super::chores::{Chores, UPKEEP_APART};
use super::commands::{self, Forget};
use super::lock::PauseNote;
use super::monitor::{Monitor, Progress};
use super::request::{Message, Reply, Request, Sender};
use super::scanner::Scanner;
use super::setup::{Mode, Setup};
use super::training::Trainer;
use super::waiters::{Situation, Waiters, WaitsFor};
use super::workspace::Workspace;
use crate::inbox::DataFolder;
use crate::ledger;
use crate::retrain::Run;
use crate::store::{FileRow, Result, Store, StoreError};

/// While work is paused, it is tried this often.
const RETRY: Duration = Duration::from_secs(1);
/// An upgrade asks systemd for this much more time at each step: ten minutes.
const UPGRADE_STEP_MICROS: u32 = 600_000_000;

pub struct Engine {
    setup: Setup,
    mode: Mode,
    folder: DataFolder,
    store: Store,
    monitor: Monitor,
    scanner: Scanner,
    trainer: Trainer,
    chores: Chores,
    waiters: Waiters,
    sender: Sender,
    messages: mpsc::UnboundedReceiver<Message>,
    /// The settings or the active model have changed since the workspace last loaded them.
    has_stale_models: bool,
}

impl Engine {
    pub async fn open(
        setup: Setup,
        mode: Mode,
        sender: Sender,
        messages: mpsc::UnboundedReceiver<Message>,
    ) -> Result<Self> {
        let folder = setup.folder();
        let is_daemon = mode == Mode::Daemon;
        let note = is_daemon.then(|| PauseNote::open(&folder)).transpose()?;
        let monitor = Monitor::new(setup.observer.clone(), note);
        folder.create_file(&folder.database())?;
        let mut store = Store::open_writer(&folder.database()).await?;
        upgrade(&mut store, &folder, &monitor).await?;
        Ok(Self {
            scanner: Scanner::new(&folder, is_daemon.then(|| sender.clone())),
            trainer: Trainer::new(),
            chores: Chores::new(),
            waiters: Waiters::default(),
            has_stale_models: false,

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
            // A cheap test of the lock, before all is loaded again.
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
        let is_round_wanted = self.waiters.any(|wait| matches!(wait, WaitsFor::Round(_)));
        if workspace.is_round_due(is_round_wanted) {
            let files = workspace.settle(&mut self.store, &self.monitor).await?;
            self.announce_files(&files);
            self.waiters.round_ended();
            self.monitor.resume();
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
        worked |= self.waiters.advance(&mut self.store, situation).await?;
        Ok(worked || has_archived)
    }

    fn announce_files(&mut self, files: &[FileRow]) {
        for file in files {
            self.monitor.tell(Progress::FileFinished(file));
        }
        self.waiters.files_published(files);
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
            waiter.waits_for = WaitsFor::unless_refused(answer, WaitsFor::Rescore);
        }
        Ok(())
    }

    /// Swaps in whatever models the user, the settings or a finished run have made the active ones.
    async fn take_in_models(&mut self, workspace: &mut Workspace) -> Result<bool> {
        self.choose_models().await?;
        if let Some(summary) = self.trainer.save(&mut self.store).await? {
            self.waiters.training_ended(&summary);
            self.has_stale_models = true;
        }
        if !self.has_stale_models {
            return Ok(false);
        }
        workspace
            .reload(&mut self.store, &self.setup.settings)
            .await?;
        self.has_stale_models = false;
        Ok(true)
    }

    /// A request stays unapplied until it has worked, so that a pause does not lose it.
    async fn apply_requests(&mut self, workspace: &mut Workspace) -> Result<bool> {
        let mut any = false;
        let mut published = Vec::new();
        for waiter in self.waiters.unapplied() {
            waiter.waits_for = match &waiter.request {
                Request::Label(rulings) => {
                    let answer =
                        commands::label(&mut self.store, &mut workspace.ledger, rulings).await?;
                    WaitsFor::unless_refused(answer, WaitsFor::Round)
                }
                Request::Rebuild => {
                    published.extend(workspace.rebuild(&mut self.store, &self.monitor).await?);
                    WaitsFor::Nothing(Ok(Reply::Done))
                }
                Request::Forget { selection, dry_run } => {
                    let mut forget = Forget {
                        store: &mut self.store,
                        workspace,
                        monitor: &self.monitor,
                        published: &mut published,
                    };
                    WaitsFor::Nothing(forget.run(selection, *dry_run).await?)
                }
                _ => continue,
            };
            any = true;
        }
        self.announce_files(&published);
        Ok(any)
    }

    fn next_scan(&self, workspace: &Workspace) -> Option<Instant> {
        if self.waiters.any(|wait| matches!(wait, WaitsFor::Scan)) {
            return Some(Instant::now());
        }
        let reads_inbox = self.mode == Mode::Daemon
            || self.waiters.any(|wait| matches!(wait, WaitsFor::Files(_)));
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
            // A command does not wait for a file that was just written to fall quiet.
            let is_patient = !self.waiters.requests().any(Request::reads_inbox);
            let scan = workspace.scan(&mut self.store, settings, is_patient);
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
            self.monitor.feed_watchdog();
        }
        self.trainer.note_reading();
        Ok(true)
    }

    fn next_training(&mut self, workspace: &Workspace) -> Option<Instant> {
        if !self.trainer.is_idle() || !workspace.is_current() {
            None
        } else if self
            .waiters
            .any(|wait| matches!(wait, WaitsFor::TrainingToStart))
        {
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
        let is_asked_for = self
            .waiters
            .requests()
            .any(|request| matches!(request, Request::Train));
        let run = Run {
            current: workspace.models(),
            settings: self.setup.settings.clone(),
            saw: workspace.tally,
            is_routine: workspace.is_retrain_routine() && !is_asked_for,
        };
        self.trainer
            .start(run, self.folder.database(), self.sender.clone())?;
        self.waiters.training_started();
        Ok(true)
    }

    /// True if files were archived.
    async fn do_chores(&mut self, workspace: &mut Workspace) -> Result<bool> {
        if self.waiters.any(|wait| matches!(wait, WaitsFor::Chores)) {
            self.chores.make_due();
        } else if self.mode == Mode::Command {
            return Ok(false);
        }
        let archive_after = self.setup.settings.inbox.archive_after;
        self.chores
            .step(&mut self.store, workspace, archive_after)
            .await
    }

    /// Sleeps until a message comes, or something is due.
    async fn rest(&mut self, workspace: &Workspace) {
        if self.trainer.is_idle() {
            self.monitor.idle(&workspace.tally);
        } else {
            self.monitor.show("Training", 0, None);
        }
        let deadlines = [
            self.next_scan(workspace),
            self.next_training(workspace),
            self.monitor.heartbeat().map(|beat| Instant::now() + beat),
        ];
        let next_upkeep = Instant::now() + UPKEEP_APART;
        let until = deadlines
            .into_iter()
            .flatten()
            .fold(next_upkeep, Instant::min);
        if let Ok(Some(message)) = tokio::time::timeout_at(until.into(), self.messages.recv()).await
        {
            self.receive(message);
        }
    }
}

/// Brings a database of an earlier format up to date. systemd is waiting for the start meanwhile.
async fn upgrade(store: &mut Store, folder: &DataFolder, monitor: &Monitor) -> Result<()> {
    monitor.notify(NotifyState::ExtendTimeoutUsec(UPGRADE_STEP_MICROS));
    store.migrate().await?;
    ledger::upgrade(store, folder.root(), |done, total| {
        if done == 0 {
            tracing::warn!("upgrading the database; this may be interrupted and begun again");
        }
        monitor.notify(NotifyState::ExtendTimeoutUsec(UPGRADE_STEP_MICROS));
        monitor.show("Upgrading the database", done.into(), Some(total.into()));
    })
    .await
}
