//! What every command starts from: the settings, the data folder, and the ways to reach its database.

use std::path::Path;

use anyhow::{Context as _, Result, ensure};

use super::output::is_same_file;
use super::{bars, progress};
use crate::active_models::ActiveModels;
use crate::daemon::{self, Reply, Request, Setup};
use crate::inbox::DataFolder;
use crate::model::{HeldOut, Model};
use crate::settings::{Origin, Settings};
use crate::store::{Store, StoreError, StoredModel};

pub struct Context {
    origin: Origin,
    pub settings: Settings,
    pub folder: DataFolder,
}

impl Context {
    pub fn load(origin: Origin) -> Result<Self> {
        let settings = origin.load()?;
        Ok(Self {
            folder: DataFolder::new(&settings.data),
            origin,
            settings,
        })
    }

    /// `None` if there is no database yet. One of an earlier format is upgraded first, if this user may.
    pub async fn store_if_any(&self) -> Result<Option<Store>> {
        let database = self.folder.database();
        match Store::open_existing(&database).await {
            Err(outdated @ StoreError::Outdated(_)) => {
                self.submit(Request::Upgrade).await.context(outdated)?;
                Ok(Store::open_existing(&database).await?)
            }
            opened => Ok(opened?),
        }
    }

    pub async fn store(&self) -> Result<Store> {
        self.store_if_any().await?.ok_or_else(|| self.no_database())
    }

    fn no_database(&self) -> anyhow::Error {
        StoreError::Missing(self.folder.database()).into()
    }

    /// The data folder's, else the built-in model alone.
    pub async fn models(&self) -> Result<ActiveModels> {
        let mut store = self.store_if_any().await?;
        Ok(ActiveModels::load(store.as_mut(), &self.settings).await?)
    }

    /// For a command with `--model FILE`, which is of no use without a model.
    pub async fn models_or_file(&self, file: Option<&Path>) -> Result<ActiveModels> {
        let models = match file {
            None => self.models().await?,
            Some(file) => {
                let stored = read_model(file)
                    .with_context(|| format!("cannot use the model {}", file.display()))?;
                ActiveModels::new(Some(stored), &self.settings)
            }
        };
        ensure!(
            models.scorer.model().is_some(),
            "there is no model: train one on your labels, or give --model"
        );
        Ok(models)
    }

    /// Guards against an output file that would take the database's place.
    pub fn not_the_database<'a>(&self, path: &'a Path) -> Result<&'a Path> {
        ensure!(
            !is_same_file(path, &self.folder.database()),
            "{} is the database itself; name another file",
            path.display()
        );
        Ok(path)
    }

    /// For the daemon, which says how each file went.
    pub fn daemon_setup(&self) -> Setup {
        Setup {
            observer: progress::observer(progress::announce),
            ..self.command_setup()
        }
    }

    /// For a command, which prints its answer instead.
    pub fn command_setup(&self) -> Setup {
        Setup {
            origin: self.origin.clone(),
            settings: self.settings.clone(),
            observer: progress::observer(|_| {}),
        }
    }

    /// Has a request carried out. It makes no data folder.
    pub async fn submit(&self, request: Request) -> Result<Reply> {
        let has_no_inbox = matches!(self.folder.inbox().try_exists(), Ok(false));
        if has_no_inbox && !self.folder.database().exists() {
            return Err(self.no_database());
        }
        let _waiting =
            daemon::is_running(&self.folder).then(|| bars::spinner("Waiting for the daemon"));
        Ok(daemon::submit(self.command_setup(), request).await?)
    }
}

fn read_model(file: &Path) -> Result<StoredModel> {
    let model = Model::from_bytes(&std::fs::read(file)?)?;
    Ok(StoredModel {
        id: 0,
        model: Some((model.into(), HeldOut::default())),
    })
}
