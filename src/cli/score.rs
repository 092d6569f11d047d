//! `score`: a filter from reviews to verdicts on their words.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, mpsc};

use anyhow::{Context as _, Result, anyhow};

use super::output::{Columns, Format, complain, remark};
use super::{Context, bars, input};
use crate::active_models::ActiveModels;
use crate::formats::{Entry, Labelling, Plan, Position};
use crate::ingest::pipeline::{self, QUEUE};
use crate::model::{Opinion, Scorer};
use crate::review::Review;
use crate::store::Cell;
use crate::text::one_line;
use crate::work::with_analyzer;

const COLUMNS: [&str; 5] = ["record", "source_id", "text_score", "verdict", "reason"];
/// Only a verdict is wider than its heading.
const TABLE_WIDTHS: [usize; 4] = [0, 0, 0, "likely_genuine".len()];
/// Enough for nearly every line, so that a batch's buffer seldom grows.
const LINE_BYTES: usize = 128;

#[derive(clap::Args)]
pub struct Args {
    /// Review files in any format that the inbox takes; `-` is standard input
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// A file from `models export` [default: the data folder's active model, else the built-in one]
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub async fn run(context: &Context, args: Args) -> Result<ExitCode> {
    let printer = Arc::new(Printer {
        models: context.models_or_file(args.model.as_deref()).await?,
        columns: Columns::new(args.format, &COLUMNS, &TABLE_WIDTHS).for_stdout(),
    });
    printer.columns.header(&mut io::stdout())?;
    let mut code = ExitCode::SUCCESS;
    for path in &args.files {
        let plan = Plan {
            single_pass: true,
            labelling: Labelling::None,
            ..input::plan(context, path)
        };
        let outcome = tokio::task::block_in_place(|| score(path, &plan, printer.clone()))?;
        if let Err(error) = outcome.with_context(|| path.display().to_string()) {
            complain(&error);
            code = ExitCode::FAILURE;
        }
    }
    Ok(code)
}

/// What a review's words say, with no other evidence.
pub struct WordsAlone {
    pub opinion: Opinion,
    pub reason: Option<String>,
}

impl WordsAlone {
    pub fn of(review: &Review, scorer: &Scorer) -> Self {
        let (opinion, phrases) = with_analyzer(|analyzer| {
            analyzer.read(review.text.as_deref().unwrap_or_default());
            scorer.judge(analyzer, review.provenance)
        });
        let opinion = opinion.of_item(review.item.as_deref());
        Self {
            reason: opinion.reason_with(phrases),
            opinion,
        }
    }
}

struct Printer {
    models: ActiveModels,
    columns: Columns,
}

impl Printer {
    fn lines(&self, entries: Vec<Entry>) -> io::Result<Vec<u8>> {
        let mut lines = Vec::with_capacity(entries.len() * LINE_BYTES);
        for entry in entries {
            let Ok(review) = entry.outcome else { continue };
            let WordsAlone { opinion, reason } = WordsAlone::of(&review, &self.models.scorer);
            let cells: [Cell; COLUMNS.len()] = [
                entry.record.into(),
                review.source_id.into(),
                opinion.score.into(),
                opinion.verdict().as_str().into(),
                reason.into(),
            ];
            self.columns.row(&cells, &mut lines)?;
        }
        Ok(lines)
    }
}

/// The outer error is the output's, and ends the command. The inner one is this file's.
fn score(path: &Path, plan: &Plan, printer: Arc<Printer>) -> Result<Result<()>> {
    // Lines on the terminal are progress enough.
    let bar = (!io::stdout().is_terminal()).then(|| bars::spinner("Scoring"));
    std::thread::scope(|scope| {
        let (sender, batches) = mpsc::sync_channel(QUEUE);
        let reader = scope.spawn(move || {
            let work = move |entries| printer.lines(entries);
            let send =
                |pending, position: Position| sender.send((pending, position.records)).is_ok();
            let summary = pipeline::run(input::open(path)?, plan, work, send)?;
            if let Some(damage) = summary.damage {
                remark(&one_line(&format!("{}: {damage}", path.display())));
            }
            Ok(())
        });
        for (pending, records) in batches {
            let lines = pending.blocking_recv()?.map_err(anyhow::Error::msg)?;
            io::stdout().write_all(&lines?)?;
            if let Some(bar) = &bar {
                bars::advance(bar, records, None);
            }
        }
        reader.join().map_err(|_| anyhow!("the reader hit a bug"))
    })
}
