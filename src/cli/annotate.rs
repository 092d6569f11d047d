//! `annotate`: the user's own file again, with the verdict beside each row.
//!
//! One thread reads and another writes, while this task looks up each batch of rows between them.

use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use rayon::prelude::*;
use tokio::sync::mpsc::{self, Sender};

use super::output::{is_same_file, remark, say, write_file};
use super::score::WordsAlone;
use super::sheet::{Sheet, SheetFormat};
use super::{Context, bars, input};
use crate::active_models::ActiveModels;
use crate::formats::{self, ADDED, Input, Labelling, PREFIX, Plan, ReadError, Row, Summary};
use crate::ledger::Lookup;
use crate::review::Review;
use crate::store::{Annotation, Cell, Store};
use crate::text::one_line;

/// With the batches in flight, these bound memory.
const BATCH_ROWS: usize = 4000;
const BATCH_BYTES: usize = 4 << 20;
const BATCHES_IN_FLIGHT: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    /// A review file in any format that the inbox takes; `-` is standard input
    file: PathBuf,
    /// The file to write: .csv or .xlsx
    out: PathBuf,
}

pub async fn run(context: &Context, args: Args) -> Result<()> {
    let format = sheet_format(&args.out)?;
    ensure!(
        !is_same_file(&args.out, &args.file),
        "{} is the file to be read; name another to write",
        args.out.display()
    );
    let named = || args.file.display().to_string();
    let mut annotator = Annotator {
        input: rereadable(&args.file).with_context(named)?,
        plan: Plan {
            labelling: Labelling::None,
            ..input::plan(context, &args.file)
        },
        headings: Vec::new(),
        format,
        models: context.models().await?,
        store: context.store_if_any().await?,
        counts: Counts::default(),
    };
    if let Some(store) = &mut annotator.store {
        store.snapshot().await?;
    }
    let mut remarks = Vec::new();
    write_file(context.not_the_database(&args.out)?, async |out| {
        let summary = annotator
            .write(out.as_file_mut())
            .await
            .with_context(named)?;
        remarks.extend(summary.damage.into_iter().chain(summary.notes));
        Ok(())
    })
    .await?;
    for said in remarks {
        remark(&one_line(&format!("{}: {said}", named())));
    }
    annotator.counts.report(&args.out)
}

fn sheet_format(out: &Path) -> Result<SheetFormat> {
    let extension = out.extension().unwrap_or_default().to_string_lossy();
    match extension.to_lowercase().as_str() {
        "csv" => Ok(SheetFormat::Csv),
        "xlsx" => Ok(SheetFormat::Xlsx),
        _ => bail!("name the file to write .csv or .xlsx"),
    }
}

/// A late row may call for a second reading, so a stream is copied first.
fn rereadable(path: &Path) -> Result<File> {
    match input::open(path)? {
        Input::File(file) => Ok(file),
        Input::Stream(mut stream) => {
            let mut copy = tempfile::tempfile()?;
            io::copy(&mut stream, &mut copy)?;
            Ok(copy)
        }
    }
}

#[derive(Default)]
struct Counts {
    rows: u64,
    stored: u64,
    not_stored: u64,
}

impl Counts {
    fn report(&self, out: &Path) -> Result<()> {
        let Self {
            rows,
            stored,
            not_stored,
        } = self;
        say!(
            "{}: {rows} rows, {stored} with a stored verdict",
            one_line(&out.to_string_lossy())
        );
        if *not_stored > 0 {
            say!("not stored, and so judged on the words alone, with no id or risk: {not_stored}");
        }
        Ok(())
    }
}

struct Batch {
    rows: Vec<Row>,
    /// All that the file has shown so far.
    headings: Vec<String>,
}

/// A row of the file, and the cells to add to it.
struct Annotated {
    row: Row,
    added: Vec<Cell>,
}

struct Annotator {
    input: File,
    plan: Plan,
    /// The most that any reading has found.
    headings: Vec<String>,
    format: SheetFormat,
    models: ActiveModels,
    store: Option<Store>,
    counts: Counts,
}

impl Annotator {
    async fn write(&mut self, out: &mut File) -> Result<Summary> {
        loop {
            out.set_len(0)?;
            out.rewind()?;
            if let Some(summary) = self.attempt(out.try_clone()?).await? {
                return Ok(summary);
            }
        }
    }

    /// `None` if it must start again: a late row changed how the file is read, or brought a new heading.
    async fn attempt(&mut self, out: File) -> Result<Option<Summary>> {
        self.counts = Counts::default();
        let mut lookup = match &mut self.store {
            Some(store) => Some(Lookup::new(store).await?),
            None => None,
        };
        let (sender, mut batches) = mpsc::channel(BATCHES_IN_FLIGHT);
        let reader = spawn_reader(self.input.try_clone()?, self.plan.clone(), sender);
        let mut next = batches.recv().await;
        self.learn_headings(next.as_ref());
        let width = self.headings.len();
        let (annotated, writer) = spawn_writer(self.format, self.headings.clone(), out);
        let spinner = bars::spinner("Annotating");
        while let Some(batch) = next {
            if self.headings.len() == width {
                let rows = self.annotate(batch.rows, lookup.as_mut()).await?;
                if annotated.send(rows).await.is_err() {
                    break;
                }
                bars::advance(&spinner, self.counts.rows, None);
            }
            next = batches.recv().await;
            self.learn_headings(next.as_ref());
        }
        drop((batches, annotated));
        joined(writer)??;
        match joined(reader)? {
            Err(ReadError::Reread(Some(witness))) => {
                self.plan.witnesses.push(witness);
                self.headings.clear();
                Ok(None)
            }
            outcome => Ok(Some(outcome?).filter(|_| self.headings.len() == width)),
        }
    }

    fn learn_headings(&mut self, batch: Option<&Batch>) {
        if let Some(batch) = batch.filter(|batch| batch.headings.len() > self.headings.len()) {
            self.headings.clone_from(&batch.headings);
        }
    }

    async fn annotate(
        &mut self,
        mut rows: Vec<Row>,
        lookup: Option<&mut Lookup>,
    ) -> Result<Vec<Annotated>> {
        let are_reviews: Vec<bool> = rows.iter().map(|row| row.review.is_some()).collect();
        let reviews = rows
            .iter_mut()
            .filter_map(|row| row.review.take())
            .collect();
        let mut verdicts = self.verdicts(reviews, lookup).await?.into_iter();
        self.counts.rows += rows.len() as u64;
        let annotated = rows.into_iter().zip(are_reviews).map(|(row, is_review)| {
            let added = if is_review { verdicts.next() } else { None };
            Annotated {
                row,
                added: added.unwrap_or_else(|| ADDED.map(|_| Cell::Null).into()),
            }
        });
        Ok(annotated.collect())
    }

    /// The cells to add for each review.
    async fn verdicts(
        &mut self,
        reviews: Vec<Review>,
        lookup: Option<&mut Lookup>,
    ) -> Result<Vec<Vec<Cell>>> {
        let count = reviews.len() as u64;
        let judge = |review: &Review| on_words_alone(&self.models, review);
        let (Some(store), Some(lookup)) = (&mut self.store, lookup) else {
            self.counts.not_stored += count;
            return Ok(reviews.par_iter().map(judge).collect());
        };
        let found = lookup.find(store, reviews).await?;
        let stored = store
            .annotations(found.iter().filter_map(|(id, _)| *id))
            .await?;
        let annotation = |id: &Option<_>| stored.get(id.as_ref()?);
        let known = found.iter().filter_map(|(id, _)| annotation(id)).count() as u64;
        self.counts.stored += known;
        self.counts.not_stored += count - known;
        let cells = found
            .par_iter()
            .map(|(id, review)| annotation(id).map_or_else(|| judge(review), as_stored));
        Ok(cells.collect())
    }
}

fn as_stored(stored: &Annotation) -> Vec<Cell> {
    vec![
        u64::from(stored.id.0).into(),
        stored.verdict.as_str().into(),
        stored.risk.map_or(Cell::Null, Cell::Real),
        stored.reason.as_deref().into(),
    ]
}

fn on_words_alone(models: &ActiveModels, review: &Review) -> Vec<Cell> {
    let WordsAlone { opinion, reason } = WordsAlone::of(review, &models.scorer);
    vec![
        Cell::Null,
        opinion.verdict().as_str().into(),
        Cell::Null,
        reason.into(),
    ]
}

fn joined<T>(thread: JoinHandle<T>) -> Result<T> {
    tokio::task::block_in_place(|| thread.join()).map_err(|_| anyhow!("annotating it hit a bug"))
}

fn spawn_reader(
    file: File,
    plan: Plan,
    batches: Sender<Batch>,
) -> JoinHandle<Result<Summary, ReadError>> {
    std::thread::spawn(move || {
        let mut rows = Vec::new();
        let mut bytes = 0;
        let mut headings = Vec::new();
        let summary = formats::read_rows(Input::File(file), &plan, &mut |row, so_far| {
            headings.extend_from_slice(&so_far[headings.len()..]);
            bytes += row.bytes();
            rows.push(row);
            if rows.len() < BATCH_ROWS && bytes < BATCH_BYTES {
                return true;
            }
            bytes = 0;
            let batch = Batch {
                rows: std::mem::take(&mut rows),
                headings: headings.clone(),
            };
            batches.blocking_send(batch).is_ok()
        })?;
        batches
            .blocking_send(Batch { rows, headings })
            .map_err(|_| ReadError::Stopped)?;
        Ok(summary)
    })
}

fn spawn_writer(
    format: SheetFormat,
    mut headings: Vec<String>,
    out: File,
) -> (Sender<Vec<Annotated>>, JoinHandle<Result<()>>) {
    let (sender, mut batches) = mpsc::channel::<Vec<Annotated>>(BATCHES_IN_FLIGHT);
    let writer = std::thread::spawn(move || {
        let width = headings.len();
        for name in ADDED {
            headings.push(free_heading(name, &headings));
        }
        let mut sheet = Sheet::new(format, "reviews", &headings, out)?;
        while let Some(batch) = batches.blocking_recv() {
            for Annotated { row, added } in batch {
                let own = row.cells(width).into_iter().map(typed);
                sheet.row(&own.chain(added).collect::<Vec<_>>())?;
            }
        }
        sheet.finish()
    });
    (sender, writer)
}

fn free_heading(name: &str, taken: &[String]) -> String {
    let mut heading = name.to_owned();
    while taken
        .iter()
        .any(|other| other.eq_ignore_ascii_case(&heading))
    {
        heading.insert_str(0, PREFIX);
    }
    heading
}

/// A number stays one if it would be written the same again, as `007` and `4.50` would not.
fn typed(text: &str) -> Cell {
    if text.is_empty() {
        return Cell::Null;
    }
    match (text.parse::<i64>(), text.parse::<f64>()) {
        (Ok(whole), _) if whole.to_string() == text => Cell::Integer(whole),
        (_, Ok(number)) if text.contains('.') && number.to_string() == text => Cell::Real(number),
        _ => text.into(),
    }
}
