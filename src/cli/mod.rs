//! The command line: one file for each command, and the only code that prints.

mod annotate;
mod backup;
mod bars;
mod changes;
mod context;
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
mod table;
mod train;

use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::daemon::Request;
use crate::settings::Origin;
use context::Context;

/// Reading and writing cannot be shared out, so those threads go before the pool's. That makes a load a
/// tenth quicker on two cores.
const WORKER_NICENESS: i32 = 3;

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

pub fn main() -> ExitCode {
    // Reviews are personal data: nothing made here is for other users to read.
    rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o027));
    match start(Cli::parse()) {
        Ok(code) => code,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            output::complain(&error);
            ExitCode::FAILURE
        }
    }
}

/// As when the output goes to `head`.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let mut causes = error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<std::io::Error>());
    causes.any(|cause| cause.kind() == ErrorKind::BrokenPipe)
}

fn start(cli: Cli) -> Result<ExitCode> {
    // These two need no settings, and must work when those are bad.
    match &cli.command {
        Command::Manual { folder } => manual::write(Cli::command(), folder)?,
        Command::Probe { plan } => crate::ingest::probe(plan)?,
        _ => return start_with_settings(cli),
    }
    Ok(ExitCode::SUCCESS)
}

fn start_with_settings(cli: Cli) -> Result<ExitCode> {
    let context = Context::load(Origin {
        file: cli.config,
        data: cli.data,
    })?;
    let is_daemon = matches!(&cli.command, Command::Run(args) if !args.once);
    logging::start(&context.settings.log, is_daemon);
    crate::work::yielding_pool("worker", WORKER_NICENESS).build_global()?;
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(execute(&context, cli.command));
    // A retrain may still be using it, and is not waited for.
    std::mem::forget(runtime);
    outcome
}

async fn execute(context: &Context, command: Command) -> Result<ExitCode> {
    match command {
        // These four have exit codes of their own.
        Command::Run(args) => return run::run(context, args).await,
        Command::Score(args) => return score::run(context, args).await,
        Command::Status(args) => return status::run(context, args).await,
        Command::Train => return train::run(context).await,
        Command::Inspect(args) => inspect::run(context, args)?,
        Command::Evaluate(args) => evaluate::run(context, args).await?,
        Command::Explain(args) => explain::run(context, args).await?,
        Command::Items(args) => listings::items(context, args).await?,
        Command::Incidents(args) => listings::incidents(context, args).await?,
        Command::Authors(args) => listings::authors(context, args).await?,
        Command::Changes(args) => changes::run(context, args).await?,
        Command::Review(args) => review::run(context, args).await?,
        Command::Label(args) => label::run(context, args).await?,
        Command::Models(args) => models::run(context, args).await?,
        Command::Terms(args) => models::terms(context, args).await?,
        Command::Annotate(args) => annotate::run(context, args).await?,
        Command::Export(args) => export::run(context, args).await?,
        Command::Report(args) => report::run(context, args).await?,
        Command::Forget(args) => forget::run(context, args).await?,
        Command::Backup(args) => backup::run(context, args).await?,
        Command::Rebuild => drop(context.submit(Request::Rebuild).await?),
        Command::Manual { .. } | Command::Probe { .. } => unreachable!("`start` runs them"),
    }
    Ok(ExitCode::SUCCESS)
}
