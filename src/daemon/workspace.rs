//! All that the writer keeps in memory about the database. After any database error it is dropped and
//! opened again, so the two never disagree.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::watch;

use super::monitor::Monitor;
use crate::active_models::{ActiveModels, register_builtin};
use crate::inbox::DataFolder;
use crate::ingest::{Ingest, Target};
use crate::ledger::Ledger;
use crate::retrain::{LastRun, Rescoring, Wait};
use crate::settings::Settings;
use crate::settle::{Indexes, Occasion, Round};
use crate::signals::{Figures, Tally};
use crate::store::{FileRow, Index, Key, Result, Store};

/// While more files of their size wait, finished ones are published after this long, or after so many
/// times as long as the last round took.
const PUBLISH_WITHIN: Duration = Duration::from_secs(3);
const ROUNDS_APART: u32 = 4;

/// Keeps rounds from taking most of the time while many files are read.
#[derive(Default)]
struct RoundPace {
    /// Since when files have been waiting for a round.
    waiting_since: Option<Instant>,
    last_took: Duration,
}

impl RoundPace {
    /// The wait begins when this is first asked.
    fn has_waited_enough(&mut self) -> bool {
        let waited = self
            .waiting_since
            .get_or_insert_with(Instant::now)
            .elapsed();
        waited > PUBLISH_WITHIN.max(self.last_took * ROUNDS_APART)
    }

    fn round_took(&mut self, time: Duration) {
        self.waiting_since = None;
        self.last_took = time;
    }
}

/// How far the published verdicts are from the models in use.
enum Verdicts {
    Current,
    Rescoring(Rescoring),
    /// Every review has their wording, and the next round publishes it.
    Rescored,
}

pub struct Workspace {
    folder: DataFolder,
    pub ledger: Ledger,
    indexes: Indexes,
    pub ingest: Ingest,
    models: watch::Sender<Arc<ActiveModels>>,
    verdicts: Verdicts,
    /// The reviews of format 1 have yet to get their new verdicts, and nothing else is done till then.
    is_upgrading: bool,
    pub tally: Tally,
    figures: Figures,
    last_run: LastRun,
    pace: RoundPace,
}

async fn active_models(store: &mut Store, settings: &Settings) -> Result<ActiveModels> {
    // First, as a damaged model must stop the work before anything is changed.
    let models = ActiveModels::load(Some(store), settings).await?;
    if register_builtin(store, settings).await? {
        return ActiveModels::load(Some(store), settings).await;
    }
    Ok(models)
}

impl Workspace {
    pub async fn open(store: &mut Store, folder: &DataFolder, settings: &Settings) -> Result<Self> {
        let models = active_models(store, settings).await?;
        let mut workspace = Self {
            folder: folder.clone(),
            ledger: Ledger::open(store, folder.root()).await?,
            indexes: Indexes::default(),
            ingest: Ingest::open(store, folder.clone()).await?,
            models: watch::Sender::new(Arc::new(models)),
            verdicts: Verdicts::Current,
            is_upgrading: store.get::<bool>(Key::Upgrading).await?.is_some(),
            tally: store.get(Key::Tally).await?.unwrap_or_default(),
            figures: store.get(Key::Figures).await?.unwrap_or_default(),
            last_run: store.get(Key::LastRun).await?.unwrap_or_default(),
            pace: RoundPace::default(),
        };
        workspace.rescore_if_stale(store).await?;
        Ok(workspace)
    }

    pub fn models(&self) -> Arc<ActiveModels> {
        self.models.borrow().clone()
    }

    /// Takes in new settings, and swaps in the active model and weights. Verdicts follow in later steps.
    pub async fn reload(&mut self, store: &mut Store, settings: &Settings) -> Result<()> {
        self.last_run = store.get(Key::LastRun).await?.unwrap_or_default();
        self.ingest.recheck_settings();
        self.models
            .send_replace(Arc::new(active_models(store, settings).await?));
        self.rescore_if_stale(store).await
    }

    /// Starts a rescore, unless the verdicts are by these very models.
    async fn rescore_if_stale(&mut self, store: &mut Store) -> Result<()> {
        if store.get(Key::Scored).await? == Some(self.models().signature()) {
            return Ok(());
        }
        match &mut self.verdicts {
            Verdicts::Rescoring(rescoring) => rescoring.restart(&self.ledger),
            verdicts => *verdicts = Verdicts::Rescoring(Rescoring::new(&self.ledger)),
        }
        store.unset(Key::Scored).await?;
        store.commit().await
    }

    /// Whether every published verdict is by the models in use.
    pub fn is_current(&self) -> bool {
        matches!(self.verdicts, Verdicts::Current)
    }

    pub fn is_upgrading(&self) -> bool {
        self.is_upgrading
    }

    /// Whether nothing is left to read or to publish.
    pub fn is_idle(&self) -> bool {
        self.is_current() && !self.ingest.is_busy() && !self.ingest.has_finished_files()
    }

    pub fn retrain_wait(&self, settings: &Settings) -> Wait {
        self.last_run
            .wait(&self.tally, &self.figures, &settings.retrain)
    }

    /// Whether nothing but more reviews has come since the last retrain.
    pub fn is_retrain_routine(&self) -> bool {
        self.tally.labels_changed_since(&self.last_run.saw) == 0
            && self.figures.kinds_adrift().count() == 0
    }

    pub async fn scan(
        &mut self,
        store: &mut Store,
        settings: &Settings,
        is_patient: bool,
    ) -> Result<()> {
        let mut target = Target {
            store,
            ledger: &mut self.ledger,
            settings,
            models: &self.models,
        };
        self.ingest.scan(&mut target, is_patient).await
    }

    /// False if nothing came.
    pub async fn read(&mut self, store: &mut Store, settings: &Settings) -> Result<bool> {
        let mut target = Target {
            store,
            ledger: &mut self.ledger,
            settings,
            models: &self.models,
        };
        self.ingest.read(&mut target).await
    }

    /// False if there was nothing to rescore.
    pub async fn rescore(&mut self, store: &mut Store, monitor: &Monitor) -> Result<bool> {
        let models = self.models();
        let Verdicts::Rescoring(rescoring) = &mut self.verdicts else {
            return Ok(false);
        };
        let (done, total) = rescoring.progress();
        monitor.show("Rescoring", done.into(), Some(total.into()));
        if rescoring.step(store, &mut self.ledger, &models).await? {
            self.verdicts = Verdicts::Rescored;
        }
        Ok(true)
    }

    /// With `is_wanted`, someone is waiting for the backlog.
    pub fn is_round_due(&mut self, is_wanted: bool) -> bool {
        match self.verdicts {
            Verdicts::Rescored => return true,
            Verdicts::Rescoring(_) if self.is_upgrading => return false,
            _ => {}
        }
        if !self.ingest.has_finished_files() {
            return is_wanted || (!self.ingest.is_busy() && self.ledger.backlog.has_ready());
        }
        self.pace.has_waited_enough() || is_wanted || !self.ingest.has_peers_waiting()
    }

    /// Publishes the backlog and commits. Returns the files that have now been read.
    pub async fn settle(&mut self, store: &mut Store, monitor: &Monitor) -> Result<Vec<FileRow>> {
        self.run_round(store, monitor, self.is_upgrading).await
    }

    /// The same, with every verdict worked out from nothing.
    pub async fn rebuild(&mut self, store: &mut Store, monitor: &Monitor) -> Result<Vec<FileRow>> {
        self.run_round(store, monitor, true).await
    }

    async fn run_round(
        &mut self,
        store: &mut Store,
        monitor: &Monitor,
        is_rebuild: bool,
    ) -> Result<Vec<FileRow>> {
        let started = Instant::now();
        let models = self.models();
        let is_rescored = matches!(self.verdicts, Verdicts::Rescored);
        let occasion = Occasion {
            rescrapes: self.ingest.rescrapes(),
            new_models: is_rescored.then(|| (models.figures.clone(), models.name())),
            is_rebuild,
        };
        let round = Round {
            store,
            ledger: &mut self.ledger,
            indexes: &mut self.indexes,
            folder: self.folder.root(),
            progress: &|activity, left| monitor.show(activity, left, None),
        };
        self.tally = round.run(occasion).await?;
        self.figures = store.get(Key::Figures).await?.unwrap_or_default();
        if is_rescored {
            store.set(Key::Scored, &models.signature()).await?;
            self.verdicts = Verdicts::Current;
        }
        if std::mem::take(&mut self.is_upgrading) {
            // The user's model is as new as it was.
            self.last_run.saw = self.tally;
            store.set(Key::LastRun, &self.last_run).await?;
            store.unset(Key::Upgrading).await?;
        }
        let paths = self.ingest.publish(store).await?;
        self.commit_and_restore_indexes(store).await?;
        self.pace.round_took(started.elapsed());
        store.files(&paths).await
    }

    /// Those on `reviews` stay aside while another large load is under way.
    pub async fn commit_and_restore_indexes(&self, store: &mut Store) -> Result<()> {
        let mut due = store.indexes_aside().await?;
        due.retain(|index| !(self.ingest.has_large_files() && Index::ON_REVIEWS.contains(index)));
        if !due.is_empty() {
            // They take about as long to build as the load's last pages take to reach the disk.
            store.commit_and_go_on().await?;
            store.restore_indexes(&due).await?;
        }
        store.commit().await
    }
}
