//! `score`: a filter from reviews to verdicts on their words.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, mpsc};

use anyhow::{Context as _, Result};

use super::output::{Columns, Format};
use super::{Context, complain, input, progress};
use crate::active_models::ActiveModels;
use crate::formats::{Entry, Labelling, Plan};
use crate::ingest::pipeline::{self, QUEUE};
use crate::store::Cell;
use crate::text::one_line;
use crate::work::with_analyzer;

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
    let models = Arc::new(context.models(args.model.as_deref()).await?);
    anyhow::ensure!(
        models.scorer.model().is_some(),
        "there is no model: train one on your labels, or give --model"
    );
    let columns = Columns::new(
        args.format,
        &["record", "source_id", "text_score", "verdict", "reason"],
        &[0, 0, 0, 14],
    );
    columns.header(&mut std::io::stdout())?;
    let mut failed = false;
    for path in &args.files {
        let plan = Plan {
            single_pass: true,
            labelling: Labelling::None,
            ..input::plan(context, path)
        };
        let outcome =
            tokio::task::block_in_place(|| score(path, &plan, models.clone(), columns.clone()))?;
        if let Err(error) = outcome.with_context(|| path.display().to_string()) {
            complain(&error);
            failed = true;
        }
    }
    Ok(ExitCode::from(u8::from(failed)))
}

/// The outer error is the output's, and ends the command. The inner one is this file's.
fn score(
    path: &Path,
    plan: &Plan,
    models: Arc<ActiveModels>,
    columns: Columns,
) -> Result<Result<()>> {
    let format_batch = move |entries: Vec<Entry>| {
        let mut lines = Vec::with_capacity(entries.len() * 128);
        for Entry {
            record, outcome, ..
        } in entries
        {
            let Ok(review) = outcome else { continue };
            let (opinion, phrases) = with_analyzer(|analyzer| {
                analyzer.read(review.text.as_deref().unwrap_or_default());
                models.scorer.judge(analyzer, review.provenance)
            });
            let opinion = opinion.of_item(review.item.as_deref());
            let reason = opinion.reason_with(phrases);
            let cells: [Cell; 5] = [
                record.into(),
                review.source_id.into(),
                opinion.score.into(),
                opinion.verdict().as_str().into(),
                reason.into(),
            ];
            columns.row(&cells, &mut lines)?;
        }
        std::io::Result::Ok(lines)
    };
    // Lines on the terminal are progress enough.
    let bar = (!std::io::IsTerminal::is_terminal(&std::io::stdout()))
        .then(|| progress::spinner("Scoring"));
    std::thread::scope(|scope| {
        let (sender, batches) = mpsc::sync_channel(QUEUE);
        let reader = scope.spawn(move || {
            let send = |lines, position: crate::formats::Position| {
                sender.send((lines, position.records)).is_ok()
            };
            let summary = pipeline::run(input::open(path)?, plan, format_batch, send)?;
            summary.damage.iter().for_each(|damage| {
                eprintln!(
                    "shillwatch: {}",
                    one_line(&format!("{}: {damage}", path.display()))
                )
            });
            anyhow::Ok(())
        });
        for (lines, records) in batches {
            std::io::stdout().write_all(&lines.blocking_recv()?.map_err(anyhow::Error::msg)??)?;
            bar.iter()
                .for_each(|bar| progress::advance(bar, records, None));
        }
        reader
            .join()
            .map_err(|_| anyhow::anyhow!("the reader hit a bug"))
    })
}
