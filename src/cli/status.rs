//! `status`: for people, and for monitoring.

use std::process::ExitCode;

use anyhow::Result;

use super::Context;
use super::output::{self, Format, say};
use crate::daemon;
use crate::inbox;
use crate::ledger::Tally;
use crate::model::ModelKind;
use crate::retrain::{LastRun, advice};
use crate::store::{Cell, Key, Source};
use crate::text::one_line;

const FAILURES_SHOWN: usize = 20;

#[derive(clap::Args)]
#[command(
    after_help = "Exit code: 0 if all is well, 1 if the status cannot be read, 3 if the daemon is not running, \
    4 if it runs but a file in the inbox has failed."
)]
pub struct Args {
    #[arg(long, value_enum, default_value = "table")]
    format: StatusFormat,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum StatusFormat {
    Table,
    Csv,
    Jsonl,
    Prometheus,
}

struct Status {
    running: bool,
    backlog: u64,
    failed: Vec<(String, String)>,
    tally: Tally,
    model: Option<(u32, ModelKind, String)>,
    last_run: LastRun,
    next_retrain: String,
}

pub async fn run(context: &Context, args: Args) -> Result<ExitCode> {
    let inbox = context.folder.inbox();
    let listing = tokio::task::spawn_blocking(move || inbox::scan(&inbox));
    let mut store = context.store().await?;
    store.snapshot().await?;
    let (finished, tally) = (
        store.finished_sizes().await?,
        store.get(Key::Tally).await?.unwrap_or_default(),
    );
    let (failed, last_run) = (
        store.failed_files().await?,
        store
            .get::<LastRun>(Key::LastRun)
            .await?
            .unwrap_or_default(),
    );
    let waiting = listing
        .await?
        .files
        .into_iter()
        .map(|(path, stamp)| (Source::display(&path), stamp.size));
    let status = Status {
        running: daemon::is_running(&context.folder),
        backlog: waiting
            .filter(|(path, size)| {
                finished.get(path) != Some(size) && failed.iter().all(|failed| failed.0 != *path)
            })
            .count() as u64,
        model: store
            .active_run()
            .await?
            .filter(|(_, kind, _)| context.settings.model.builtin || *kind == ModelKind::Trained),
        next_retrain: last_run.wait(&tally, &context.settings.retrain).to_string(),
        failed,
        tally,
        last_run,
    };
    match args.format {
        StatusFormat::Table => status.describe(context)?,
        StatusFormat::Csv => status.list(Format::Csv)?,
        StatusFormat::Jsonl => status.list(Format::Jsonl)?,
        StatusFormat::Prometheus => {
            for ((name, help), value) in GAUGES.iter().zip(GAUGE_HELP).zip(status.gauges()) {
                say!(
                    "# HELP shillwatch_{name} {help}\n# TYPE shillwatch_{name} gauge\nshillwatch_{name} {value}"
                );
            }
        }
    }
    Ok(ExitCode::from(
        match (status.running, status.failed.is_empty()) {
            (false, _) => 3,
            (true, false) => 4,
            (true, true) => 0,
        },
    ))
}

const GAUGES: [&str; 11] = [
    "up",
    "backlog_files",
    "failed_files",
    "reviews",
    "likely_fake_reviews",
    "suspicious_reviews",
    "fake_labels",
    "genuine_labels",
    "new_unlabelled_reviews",
    "active_model",
    "last_retrain_timestamp_seconds",
];
const GAUGE_HELP: [&str; 11] = [
    "Whether the daemon is running.",
    "Files in the inbox that have no verdicts yet.",
    "Files in the inbox that could not be read.",
    "Reviews stored.",
    "Reviews called likely_fake.",
    "Reviews called suspicious.",
    "Reviews labelled fake.",
    "Reviews labelled genuine.",
    "Unlabelled reviews that arrived after the last retrain.",
    "The id of the model in use, or 0.",
    "When the last retrain ended, or 0.",
];

impl Status {
    fn gauges(&self) -> [u64; 11] {
        let Tally {
            reviews,
            likely_fake,
            suspicious,
            fake,
            genuine,
            new_unlabelled,
            ..
        } = self.tally;
        let (failed, model) = (
            self.failed.len() as u64,
            self.model.as_ref().map_or(0, |model| model.0.into()),
        );
        let last = self.last_run.at as u64;
        [
            self.running.into(),
            self.backlog,
            failed,
            reviews,
            likely_fake,
            suspicious,
            fake,
            genuine,
            new_unlabelled,
            model,
            last,
        ]
    }

    fn list(&self, format: Format) -> Result<()> {
        Ok(output::print(
            format,
            &GAUGES,
            &[self.gauges().map(Cell::from).to_vec()],
        )?)
    }

    fn describe(&self, context: &Context) -> Result<()> {
        let Tally {
            reviews,
            likely_fake,
            suspicious,
            fake,
            genuine,
            ..
        } = self.tally;
        let model = self
            .model
            .as_ref()
            .map(|(id, kind, at)| format!("{id}, {}, since {at}", kind.as_str().replace('_', "-")));
        say!(
            "daemon        {}",
            if self.running {
                "running"
            } else {
                "not running"
            }
        );
        say!("data          {}", context.folder.root().display());
        say!("reviews       {reviews}: {likely_fake} likely fake, {suspicious} suspicious");
        say!("backlog       {} files", self.backlog);
        say!("failed files  {}", self.failed.len());
        for (path, error) in self.failed.iter().take(FAILURES_SHOWN) {
            say!("              {}", one_line(&format!("{path}: {error}")));
        }
        say!("model         {}", model.unwrap_or("none".into()));
        say!("labels        {fake} fake, {genuine} genuine");
        say!("next retrain  {}", self.next_retrain);
        if let Some(advice) = advice(&self.tally) {
            say!("to teach it   {advice}");
        }
        Ok(())
    }
}
