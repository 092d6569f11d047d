//! `export`: results as a file.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::ValueEnum;
use clap::builder::PossibleValuesParser;

use super::Context;
use super::filter::ReviewChoice;
use super::output::{Columns, Format, stream_listing, write_file};
use super::sheet::{Sheet, SheetFormat};
use crate::review::{Label, Verdict};
use crate::store::{Listing, Store};

/// Room for an id, a label and a verdict.
const TABLE_WIDTHS: [usize; 3] = [7, 7, 14];
const LABEL_COLUMN: u16 = 1;

#[derive(clap::Args)]
pub struct Args {
    /// The file to write; its extension gives the format [default: CSV on standard output]
    file: Option<PathBuf>,
    /// The same, as an option
    #[arg(long, short, conflicts_with = "file", value_name = "FILE")]
    output: Option<PathBuf>,
    #[arg(long, value_enum)]
    format: Option<ExportFormat>,
    /// Only these verdicts, separated by commas
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(Verdict::ALL.map(Verdict::as_str)))]
    verdict: Vec<String>,
    #[command(flatten)]
    choice: ReviewChoice,
    /// Write the N reviews most worth a ruling, as a sheet to fill in and give to `label`
    #[arg(long, value_name = "N")]
    to_label: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum ExportFormat {
    Csv,
    #[value(alias = "ndjson")]
    Jsonl,
    Xlsx,
    #[value(alias = "txt")]
    Table,
}

impl ExportFormat {
    fn of(path: Option<&Path>) -> Result<Self> {
        let Some(extension) = path.and_then(Path::extension) else {
            return Ok(Self::Csv);
        };
        Self::from_str(&extension.to_string_lossy(), true)
            .ok()
            .context("name the file .csv, .jsonl or .xlsx, or give --format")
    }
}

pub async fn run(context: &Context, args: Args) -> Result<()> {
    let path = args.file.or(args.output).filter(|path| path != "-");
    let format = match args.format {
        Some(format) => format,
        None => ExportFormat::of(path.as_deref())?,
    };
    let store = &mut context.store().await?;
    let mut filter = args.choice.resolve(store).await?;
    filter.verdicts = args.verdict;
    let listing = match args.to_label {
        Some(count) => Listing::ToLabel(&store.queue_for_ruling(&filter, count).await?),
        None => Listing::Results(&filter),
    };
    let Some(path) = path else {
        ensure!(
            format != ExportFormat::Xlsx || !std::io::stdout().is_terminal(),
            "name a file to write the workbook to"
        );
        return write(store, &listing, format, std::io::stdout()).await;
    };
    write_file(context.not_the_database(&path)?, async |file| {
        write(store, &listing, format, file).await
    })
    .await
}

async fn write(
    store: &mut Store,
    listing: &Listing<'_>,
    format: ExportFormat,
    out: impl Write + Send,
) -> Result<()> {
    let lines = match format {
        ExportFormat::Csv => return write_sheet(store, listing, SheetFormat::Csv, out).await,
        ExportFormat::Xlsx => return write_sheet(store, listing, SheetFormat::Xlsx, out).await,
        ExportFormat::Jsonl => Format::Jsonl,
        ExportFormat::Table => Format::Table,
    };
    let columns = Columns::new(lines, listing.columns(), &TABLE_WIDTHS);
    stream_listing(store, listing, None, columns, out).await
}

async fn write_sheet(
    store: &mut Store,
    listing: &Listing<'_>,
    format: SheetFormat,
    out: impl Write + Send,
) -> Result<()> {
    let mut sheet = Sheet::new(format, "results", listing.columns(), out)?;
    if matches!(listing, Listing::ToLabel(_)) {
        let labels = [Label::Fake, Label::Genuine].map(Label::as_str);
        sheet.offer_choices(LABEL_COLUMN, &labels)?;
    }
    store.list(listing, None, |row| sheet.row(&row)).await?;
    sheet.finish()
}
