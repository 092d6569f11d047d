//! `status`: for people, and for monitoring.

use std::process::ExitCode;

use anyhow::Result;

use super::Context;
use super::output::{self, Format, say};
use crate::daemon;
use crate::inbox::{self, DataFolder};
use crate::learn::MIN_CLASS;
use crate::model::{FakeKind, ModelKind};
use crate::retrain::LastRun;
use crate::signals::{Figures, Tally};
use crate::store::{Cell, Key, Source};
use crate::text::one_line;

const FAILURES_SHOWN: usize = 20;
/// At rest the log is under half of this.
const LARGE_LOG_BYTES: u64 = 128 << 20;

#[derive(clap::Args)]
#[command(
    after_help = "Exit code: 0 if all is well, 1 if the status cannot be read, 3 if the daemon is not running, \
    4 if it runs but a file in the inbox has failed, 5 if its work is paused."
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

enum Daemon {
    Stopped,
    Running,
    Paused(String),
}

impl Daemon {
    fn of(folder: &DataFolder) -> Self {
        if !daemon::is_running(folder) {
            return Self::Stopped;
        }
        daemon::why_paused(folder).map_or(Self::Running, Self::Paused)
    }
}

struct Failure {
    path: String,
    error: String,
}

struct ModelInUse {
    id: u32,
    kind: ModelKind,
    made: String,
}

struct Status {
    daemon: Daemon,
    backlog: u64,
    failed: Vec<Failure>,
    tally: Tally,
    figures: Figures,
    model: Option<ModelInUse>,
    last_run: LastRun,
    log_bytes: u64,
    is_scrub_due: bool,
}

struct Gauge {
    name: &'static str,
    help: &'static str,
    value: u64,
}

pub async fn run(context: &Context, args: Args) -> Result<ExitCode> {
    let status = Status::read(context).await?;
    match args.format {
        StatusFormat::Table => status.describe(context)?,
        StatusFormat::Csv => status.list(Format::Csv)?,
        StatusFormat::Jsonl => status.list(Format::Jsonl)?,
        StatusFormat::Prometheus => {
            for Gauge { name, help, value } in status.gauges() {
                say!(
                    "# HELP shillwatch_{name} {help}\n# TYPE shillwatch_{name} gauge\nshillwatch_{name} {value}"
                );
            }
        }
    }
    Ok(ExitCode::from(match status.daemon {
        Daemon::Stopped => 3,
        Daemon::Paused(_) => 5,
        Daemon::Running if !status.failed.is_empty() => 4,
        Daemon::Running => 0,
    }))
}

impl Status {
    async fn read(context: &Context) -> Result<Self> {
        let inbox = context.folder.inbox();
        let listing = tokio::task::spawn_blocking(move || inbox::scan(&inbox));
        let mut store = context.store().await?;
        store.snapshot().await?;
        let finished = store.finished_sizes().await?;
        let failed = store.failed_files().await?.into_iter();
        let failed: Vec<Failure> = failed
            .map(|(path, error)| Failure { path, error })
            .collect();
        let mut backlog = 0;
        for (path, stamp) in listing.await?.files {
            let path = Source::display(&path);
            let is_finished = finished.get(&path) == Some(&stamp.size);
            backlog += u64::from(!is_finished && failed.iter().all(|failure| failure.path != path));
        }
        let model = store.active_run().await?;
        let model = model.map(|(id, kind, made)| ModelInUse { id, kind, made });
        let uses_builtin = context.settings.model.builtin;
        Ok(Self {
            daemon: Daemon::of(&context.folder),
            backlog,
            tally: store.get(Key::Tally).await?.unwrap_or_default(),
            figures: store.get(Key::Figures).await?.unwrap_or_default(),
            model: model.filter(|model| uses_builtin || model.kind == ModelKind::Trained),
            last_run: store.get(Key::LastRun).await?.unwrap_or_default(),
            log_bytes: store.log_bytes(),
            is_scrub_due: store.is_scrub_due().await?,
            failed,
        })
    }

    #[rustfmt::skip]
    fn gauges(&self) -> Vec<Gauge> {
        let gauge = |name, value, help| Gauge { name, help, value };
        let tally = &self.tally;
        let is_up = !matches!(self.daemon, Daemon::Stopped);
        let is_paused = matches!(self.daemon, Daemon::Paused(_));
        let new_unlabelled = self.last_run.new_unlabelled(tally);
        let model = self.model.as_ref().map_or(0, |model| model.id);
        let is_adrift = self.figures.kinds_adrift().count() > 0;
        vec![
            gauge("up", is_up.into(), "Whether the daemon is running."),
            gauge("backlog_files", self.backlog, "Files in the inbox that have no verdicts yet."),
            gauge("failed_files", self.failed.len() as u64, "Files in the inbox that could not be read."),
            gauge("reviews", tally.reviews as u64, "Reviews stored."),
            gauge("likely_fake_reviews", tally.likely_fake as u64, "Reviews called likely_fake."),
            gauge("suspicious_reviews", tally.suspicious as u64, "Reviews called suspicious."),
            gauge("fake_labels", tally.fake as u64, "Reviews labelled fake."),
            gauge("genuine_labels", tally.genuine as u64, "Reviews labelled genuine."),
            gauge("new_unlabelled_reviews", new_unlabelled, "Unlabelled reviews that arrived after the last retrain."),
            gauge("active_model", model.into(), "The id of the model in use, or 0."),
            gauge("last_retrain_timestamp_seconds", self.last_run.at as u64, "When the last retrain ended, or 0."),
            gauge("paused", is_paused.into(), "Whether a lock or a full disk has paused the daemon."),
            gauge("wal_bytes", self.log_bytes, "The size of the write-ahead log."),
            gauge("adrift", is_adrift.into(), "Whether new reviews are unlike those that the model was calibrated on."),
        ]
    }

    fn list(&self, format: Format) -> Result<()> {
        let gauges = self.gauges();
        let names: Vec<&str> = gauges.iter().map(|gauge| gauge.name).collect();
        let values = gauges.iter().map(|gauge| Cell::from(gauge.value)).collect();
        Ok(output::print(format, &names, &[values])?)
    }

    fn describe(&self, context: &Context) -> Result<()> {
        let tally = &self.tally;
        match &self.daemon {
            Daemon::Stopped => say!("daemon        not running"),
            Daemon::Running => say!("daemon        running"),
            Daemon::Paused(why) => say!("daemon        paused: {}", one_line(why)),
        }
        say!("data          {}", context.folder.root().display());
        say!(
            "reviews       {}: {} likely fake, {} suspicious",
            tally.reviews,
            tally.likely_fake,
            tally.suspicious
        );
        say!("backlog       {} files", self.backlog);
        say!("failed files  {}", self.failed.len());
        for Failure { path, error } in self.failed.iter().take(FAILURES_SHOWN) {
            say!("              {}", one_line(&format!("{path}: {error}")));
        }
        self.describe_storage()?;
        self.describe_model()?;
        say!(
            "labels        {} fake, {} genuine",
            tally.fake,
            tally.genuine
        );
        say!(
            "next retrain  {}",
            self.last_run
                .wait(tally, &self.figures, &context.settings.retrain)
        );
        if let Some(advice) = advice(tally) {
            say!("to teach it   {advice}");
        }
        Ok(())
    }

    fn describe_model(&self) -> Result<()> {
        match &self.model {
            Some(ModelInUse { id, kind, made }) => say!(
                "model         {id}, {}, made {made}",
                kind.as_str().replace('_', "-")
            ),
            None => say!("model         none"),
        }
        for kind in self.figures.kinds_adrift() {
            let what = if kind == FakeKind::Paid {
                "paid reviews"
            } else {
                "your labelled fakes"
            };
            say!(
                "              new reviews are unlike those it was calibrated on, so its test for {what} is off for them until a retrain"
            );
        }
        Ok(())
    }

    fn describe_storage(&self) -> Result<()> {
        let advice = match self.log_bytes {
            LARGE_LOG_BYTES.. => {
                "; it cannot shrink while a query is left open, or during a large load"
            }
            _ => "",
        };
        say!("WAL           {} MB{advice}", self.log_bytes >> 20);
        if self.is_scrub_due {
            say!("erasure       unfinished: old pages are still on disk; `forget` again says why");
        }
        Ok(())
    }
}

/// Which labels would teach the model most, and where they go.
fn advice(tally: &Tally) -> Option<String> {
    const PLENTY: u64 = 200;
    let fakes = "known fakes in inbox/fake/";
    let genuine = "reviews from verified customers in inbox/genuine/";
    match (tally.fake as u64, tally.genuine as u64) {
        (fake, _) if fake < MIN_CLASS as u64 => Some(format!(
            "labels teach far more than unlabelled reviews: put {MIN_CLASS} or more {fakes} ({PLENTY} is better), and {genuine}"
        )),
        (_, ..PLENTY) => Some(format!(
            "{PLENTY} or more {genuine} would make the false alarm rate exact"
        )),
        (..PLENTY, _) => Some(format!(
            "more {fakes} would raise the catch; aim for {PLENTY}"
        )),
        _ => None,
    }
}
