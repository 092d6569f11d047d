//! The command line: one file for each command, and the only code that prints.

mod annotate;
mod backup;
mod changes;
mod evaluate;
mod explain;
mod export;
mod filter;
mod forget;
mod input;
mod inspect;
mod label;
mod listings;
mod logging;
mod manual;
mod models;
mod output;
mod progress;
mod report;
mod review;
mod run;
mod score;
mod sheet;
mod status;
mod train;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context as _, Result};
use clap::{Parser, Subcommand};

use crate::active_models::ActiveModels;
use crate::daemon::{self, Reply, Request, Setup};
use crate::inbox::DataFolder;
use crate::model::{HeldOut, Model};
use crate::settings::{Origin, Settings};
use crate::store::{Store, StoreError, StoredModel};
use crate::text::printable;

/// Finds fake reviews. Drop scraped files into DATA/inbox, and query DATA/reviews.db with SQLite.
#[derive(Parser)]
#[command(
    name = "shillwatch",
    version,
    after_help = "Start with: shillwatch run reviews.csv"
)]
struct Cli {
    /// The data folder [default: the `data` setting, ./data]
    #[arg(long, global = true, value_name = "DIR")]
    data: Option<PathBuf>,
    /// The settings file [default: /etc/shillwatch/config.toml, if present]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Watch the inbox, score what arrives, and retrain when due
    Run(run::Args),
    /// Print a verdict for each review in files, and store nothing
    Score(score::Args),
    /// Show how a file would be read, and why
    Inspect(inspect::Args),
    /// Retrain now; the new model is used only if it passes the gate
    Train,
    /// Measure the active model on labelled files, or cross-validate on the stored labels
    Evaluate(evaluate::Args),
    /// Show the phrases and signals behind one verdict
    Explain(explain::Args),
    /// List the businesses or products, the most concerning first
    Items(listings::ItemsArgs),
    /// List the attacks and boosts, the most striking first
    Incidents(listings::IncidentsArgs),
    /// List the authors, the most flagged first
    Authors(listings::AuthorsArgs),
    /// List what was flagged, cleared, edited or removed, and each new incident
    Changes(changes::Args),
    /// Rule on the reviews most worth it, one key each, and retrain
    Review(review::Args),
    /// Rule on reviews yourself: `label 12 40 genuine`, or `label filled-in.xlsx`
    Label(label::Args),
    /// List the models, roll back, or move one between machines
    Models(models::Args),
    /// List a model's most fake and most genuine phrases
    Terms(models::TermsArgs),
    /// Show the daemon, the backlog, failed files, the model and the next retrain
    Status(status::Args),
    /// Write results as CSV, JSON Lines or xlsx
    Export(export::Args),
    /// Write a review file again, as CSV or xlsx, with the verdict beside each row
    Annotate(annotate::Args),
    /// Write a self-contained HTML report
    Report(report::Args),
    /// Erase reviews by author, file or age, for good
    Forget(forget::Args),
    /// Write a consistent copy of the database, even while the daemon runs
    Backup(backup::Args),
    /// Work out every signal and verdict again from the stored reviews
    Rebuild,
    /// Write the man pages and shell completions into a folder
    #[command(hide = true)]
    Manual { folder: PathBuf },
    #[command(hide = true, name = crate::ingest::PROBE_COMMAND)]
    Probe { plan: String },
}

/// What every command starts from.
struct Context {
    origin: Origin,
    settings: Settings,
    folder: DataFolder,
}

impl Context {
    /// `None` if there is no database yet. One of an earlier format is upgraded first, if this user may.
    async fn store_if_any(&self) -> Result<Option<Store>> {
        let database = self.folder.database();
        match Store::open_existing(&database).await {
            Err(outdated @ StoreError::Outdated(_)) => {
                self.submit(Request::Upgrade).await.context(outdated)?;
                Ok(Store::open_existing(&database).await?)
            }
            opened => Ok(opened?),
        }
    }

    async fn store(&self) -> Result<Store> {
        Ok(self
            .store_if_any()
            .await?
            .ok_or_else(|| StoreError::Missing(self.folder.database()))?)
    }

    /// The model in `file`, else the data folder's, else the built-in one.
    async fn models(&self, file: Option<&Path>) -> Result<ActiveModels> {
        let Some(file) = file else {
            let mut store = self.store_if_any().await?;
            return Ok(ActiveModels::load(store.as_mut(), &self.settings).await?);
        };
        let model = std::fs::read(file)
            .map_err(anyhow::Error::from)
            .and_then(|bytes| Ok(Model::from_bytes(&bytes)?));
        let model = model.with_context(|| format!("cannot use the model {}", file.display()))?;
        let stored = StoredModel {
            id: 0,
            model: Some((model.into(), HeldOut::default())),
        };
        Ok(ActiveModels::new(Some(stored), &self.settings))
    }

    /// Guards against an output file that would take the database's place.
    fn not_the_database<'a>(&self, path: &'a Path) -> Result<&'a Path> {
        let same = path.canonicalize().is_ok_and(|path| {
            self.folder
                .database()
                .canonicalize()
                .is_ok_and(|database| database == path)
        });
        anyhow::ensure!(
            !same,
            "{} is the database itself; name another file",
            path.display()
        );
        Ok(path)
    }

    fn setup(&self, announce_files: bool) -> Setup {
        Setup {
            origin: self.origin.clone(),
            settings: self.settings.clone(),
            observer: progress::observer(announce_files),
        }
    }

    /// For requests about reviews that are already stored.
    async fn submit(&self, request: Request) -> Result<Reply> {
        if matches!(self.folder.inbox().try_exists(), Ok(false)) && !self.folder.database().exists()
        {
            return Err(StoreError::Missing(self.folder.database()).into());
        }
        let _waiting =
            daemon::is_running(&self.folder).then(|| progress::spinner("Waiting for the daemon"));
        Ok(daemon::submit(self.setup(false), request).await?)
    }
}

pub fn main() -> ExitCode {
    // Reviews are personal data: nothing made here is for other users to read.
    rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o027));
    let outcome = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .enable_all()
        .build()
        .map_err(Into::into)
        .and_then(|runtime| {
            let outcome = runtime.block_on(execute(Cli::parse()));
            // A retrain may still be using it, and is not waited for.
            std::mem::forget(runtime);
            outcome
        });
    outcome.unwrap_or_else(|error| {
        let closed_pipe = |cause: &(dyn std::error::Error + 'static)| {
            cause
                .downcast_ref::<std::io::Error>()
                .is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe)
        };
        if error.chain().any(closed_pipe) {
            return ExitCode::SUCCESS;
        }
        complain(&error);
        ExitCode::FAILURE
    })
}

/// Our own errors quote their causes, so a cause that has been said is not said again.
fn complain(error: &anyhow::Error) {
    let message = error
        .chain()
        .map(ToString::to_string)
        .reduce(|said, cause| {
            if said.contains(&cause) {
                said
            } else {
                format!("{said}: {cause}")
            }
        });
    eprintln!("shillwatch: {}", printable(&message.unwrap_or_default()));
}

async fn execute(
    Cli {
        data,
        config,
        command,
    }: Cli,
) -> Result<ExitCode> {
    let success = |()| ExitCode::SUCCESS;
    match &command {
        Command::Manual { folder } => return manual::write(folder).map(success),
        Command::Probe { plan } => return Ok(crate::ingest::probe(plan).map(success)?),
        _ => {}
    }
    let origin = Origin { file: config, data };
    let settings = origin.load()?;
    logging::start(
        &settings.log,
        matches!(&command, Command::Run(args) if !args.once),
    );
    let context = &Context {
        folder: DataFolder::new(&settings.data),
        origin,
        settings,
    };
    match command {
        Command::Run(args) => run::run(context, args).await,
        Command::Score(args) => score::run(context, args).await,
        Command::Status(args) => status::run(context, args).await,
        Command::Train => train::run(context).await,
        Command::Inspect(args) => inspect::run(context, args).map(success),
        Command::Evaluate(args) => evaluate::run(context, args).await.map(success),
        Command::Explain(args) => explain::run(context, args).await.map(success),
        Command::Items(args) => listings::items(context, args).await.map(success),
        Command::Incidents(args) => listings::incidents(context, args).await.map(success),
        Command::Authors(args) => listings::authors(context, args).await.map(success),
        Command::Changes(args) => changes::run(context, args).await.map(success),
        Command::Review(args) => review::run(context, args).await.map(success),
        Command::Label(args) => label::run(context, args).await.map(success),
        Command::Models(args) => models::run(context, args).await.map(success),
        Command::Terms(args) => models::terms(context, args).await.map(success),
        Command::Annotate(args) => annotate::run(context, args).await.map(success),
        Command::Export(args) => export::run(context, args).await.map(success),
        Command::Report(args) => report::run(context, args).await.map(success),
        Command::Forget(args) => forget::run(context, args).await.map(success),
        Command::Rebuild => context
            .submit(Request::Rebuild)
            .await
            .map(drop)
            .map(success),
        Command::Backup(args) => backup::run(context, args).await.map(success),
        Command::Manual { .. } | Command::Probe { .. } => {
            unreachable!("handled before the settings are loaded")
        }
    }
}
