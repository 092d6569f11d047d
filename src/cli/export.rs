//! `export`: results as a file.

use std::io::{BufWriter, IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;
use jiff::civil::Date;
use rust_xlsxwriter::Workbook;

use super::Context;
use super::output::{Columns, Format, write_file};
use crate::review::Verdict;
use crate::store::{Cell, Filter, Listing, Store};

const SHEET_ROWS: u32 = 1_048_576;
const CELL_CHARS: usize = 32_000;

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
    /// Only this hotel or product
    #[arg(long)]
    item: Option<String>,
    /// Only reviews posted on or after this day, as 2024-01-31
    #[arg(long, value_name = "DAY")]
    since: Option<Date>,
    /// Only reviews posted on or before this day
    #[arg(long, value_name = "DAY")]
    until: Option<Date>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ExportFormat {
    Csv,
    #[value(alias = "ndjson")]
    Jsonl,
    Xlsx,
    #[value(alias = "txt")]
    Table,
}

pub async fn run(context: &Context, args: Args) -> Result<()> {
    let [since, until] = [args.since, args.until].map(|day| day.map(|day| day.to_string()));
    let filter = Filter {
        verdicts: args.verdict,
        item: args.item,
        since,
        until,
        ..Filter::default()
    };
    let path = args
        .file
        .or(args.output)
        .filter(|path| path.as_os_str() != "-");
    let format = match (args.format, path.as_ref().and_then(|path| path.extension())) {
        (Some(format), _) => format,
        (None, None) => ExportFormat::Csv,
        (None, Some(extension)) => clap::ValueEnum::from_str(&extension.to_string_lossy(), true)
            .map_err(|_| {
                anyhow::anyhow!("name the file .csv, .jsonl or .xlsx, or give --format")
            })?,
    };
    let mut store = context.store().await?;
    match path {
        Some(path) => {
            write_file(context.not_the_database(&path)?, async |file| {
                write(&mut store, &filter, format, file).await
            })
            .await
        }
        None => {
            ensure!(
                !matches!(format, ExportFormat::Xlsx) || !std::io::stdout().is_terminal(),
                "name a file to write the workbook to"
            );
            write(&mut store, &filter, format, std::io::stdout()).await
        }
    }
}

async fn write(
    store: &mut Store,
    filter: &Filter,
    format: ExportFormat,
    out: impl Write + Send,
) -> Result<()> {
    let (listing, mut out) = (
        Listing::Results(filter),
        BufWriter::with_capacity(1 << 16, out),
    );
    let format = match format {
        ExportFormat::Xlsx => return write_workbook(store, &listing, out).await,
        ExportFormat::Jsonl => Format::Jsonl,
        ExportFormat::Table => Format::Table,
        // Without the byte order mark Excel garbles accents.
        ExportFormat::Csv => out.write_all("\u{feff}".as_bytes()).map(|()| Format::Csv)?,
    };
    let columns = Columns::new(format, listing.columns(), &[7, 7, 14]);
    columns.header(&mut out)?;
    store
        .list(&listing, |row| anyhow::Ok(columns.row(&row, &mut out)?))
        .await?;
    Ok(out.flush()?)
}

/// Text goes into string cells, which are never run as formulas.
async fn write_workbook(
    store: &mut Store,
    listing: &Listing<'_>,
    mut out: impl Write + Send,
) -> Result<()> {
    let mut workbook = Workbook::new();
    let sheet = workbook
        .add_worksheet_with_constant_memory()?
        .set_name("results")?
        .set_freeze_panes(1, 0)?;
    for (column, &name) in (0..).zip(listing.columns()) {
        let width = if matches!(name, "text" | "reason") {
            60
        } else {
            14
        };
        sheet.set_column_width(column, width)?.write_with_format(
            0,
            column,
            name,
            &rust_xlsxwriter::Format::new().set_bold(),
        )?;
    }
    let mut row = 0;
    let add = |cells: Vec<Cell>| {
        row += 1;
        ensure!(
            row < SHEET_ROWS,
            "a sheet holds {} reviews at most; narrow the export, or write CSV",
            SHEET_ROWS - 1
        );
        for (column, cell) in (0..).zip(cells) {
            match cell {
                Cell::Null => continue,
                Cell::Integer(number) => sheet.write_number(row, column, number as f64)?,
                Cell::Real(number) => sheet.write_number(row, column, number)?,
                Cell::Text(text) => {
                    sheet.write_string(row, column, crate::text::shortened(&text, CELL_CHARS))?
                }
            };
        }
        Ok(())
    };
    store.list(listing, add).await?;
    sheet.autofilter(0, 0, row, listing.columns().len() as u16 - 1)?;
    workbook.save_to_writer(&mut out)?;
    Ok(out.flush()?)
}
