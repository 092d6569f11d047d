//! What commands print and write: messages, whole files, and listings as a table, CSV or JSON Lines.
//! In each, users' text stays text.

use std::fs::Permissions;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use serde::Serializer;
use tempfile::NamedTempFile;

use super::sheet::{BUFFER_BYTES, csv_row};
use super::table::Table;
use crate::store::{Cell, Listing, Store};
use crate::text::printable;

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Csv,
    Jsonl,
}

/// `println!` that fails instead of panicking when the pipe is closed.
macro_rules! say {
    ($($part:tt)*) => {
        std::io::Write::write_all(&mut std::io::stdout(), (format!($($part)*) + "\n").as_bytes())?
    };
}
pub(super) use say;

/// Tells the user something on stderr, where it stays out of the results.
pub fn remark(message: &str) {
    eprintln!("shillwatch: {}", printable(message));
}

/// Our own errors quote their causes, so a cause that has been said is not said again.
pub fn complain(error: &anyhow::Error) {
    let mut message = error.to_string();
    for cause in error.chain().skip(1).map(ToString::to_string) {
        if !message.contains(&cause) {
            message = format!("{message}: {cause}");
        }
    }
    remark(&message);
}

/// "1 review", or "2 reviews".
pub fn counted(count: u64, noun: &str) -> String {
    let ending = if count == 1 { "" } else { "s" };
    format!("{count} {noun}{ending}")
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<u64> for Cell {
    fn from(number: u64) -> Self {
        Self::Integer(number as i64)
    }
}

impl From<f32> for Cell {
    fn from(number: f32) -> Self {
        Self::Real(crate::store::rounded(number))
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// Formats rows into bytes. It holds no state, so batches can be formatted in parallel.
#[derive(Clone)]
pub struct Columns {
    format: Format,
    names: Vec<&'static str>,
    table: Table,
}

impl Columns {
    /// A table's columns are at least as wide as their names and as `widths`.
    pub fn new(format: Format, names: &[&'static str], widths: &[usize]) -> Self {
        Self {
            format,
            names: names.to_vec(),
            table: Table::new(names, widths),
        }
    }

    /// For rows that go to standard output, which may be a terminal.
    pub fn for_stdout(mut self) -> Self {
        self.table.wrap_at_terminal();
        self
    }

    pub fn header(&self, out: &mut impl Write) -> io::Result<()> {
        if self.format == Format::Jsonl {
            return Ok(());
        }
        let names: Vec<Cell> = self.names.iter().map(|&name| name.into()).collect();
        self.row(&names, out)
    }

    pub fn row(&self, cells: &[Cell], out: &mut impl Write) -> io::Result<()> {
        match self.format {
            Format::Table => out.write_all(self.table.row(cells).as_bytes()),
            Format::Csv => csv_row(cells, out),
            Format::Jsonl => self.json_row(cells, out),
        }
    }

    fn json_row(&self, cells: &[Cell], out: &mut impl Write) -> io::Result<()> {
        let mut json = serde_json::Serializer::new(&mut *out);
        json.collect_map(self.names.iter().zip(cells))?;
        out.write_all(b"\n")
    }
}

/// Prints a short listing, with a table's columns fitted to it.
pub fn print(format: Format, names: &[&'static str], rows: &[Vec<Cell>]) -> io::Result<()> {
    let columns = Columns::new(format, names, &Table::widths_of(rows)).for_stdout();
    let mut out = BufWriter::new(io::stdout().lock());
    columns.header(&mut out)?;
    for row in rows {
        columns.row(row, &mut out)?;
    }
    out.flush()
}

pub async fn print_listing(store: &mut Store, listing: Listing<'_>, format: Format) -> Result<()> {
    let rows = store.rows(&listing, None).await?;
    Ok(print(format, listing.columns(), &rows)?)
}

/// Writes a listing of any length, row by row.
pub async fn stream_listing(
    store: &mut Store,
    listing: &Listing<'_>,
    limit: Option<u32>,
    columns: Columns,
    out: impl Write,
) -> Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
    columns.header(&mut out)?;
    let write = |row: Vec<Cell>| anyhow::Ok(columns.row(&row, &mut out)?);
    store.list(listing, limit, write).await?;
    Ok(out.flush()?)
}

/// False if either does not exist.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    matches!((a.canonicalize(), b.canonicalize()), (Ok(a), Ok(b)) if a == b)
}

/// Writes a file whole or not at all.
pub async fn write_file(
    path: &Path,
    write: impl AsyncFnOnce(&mut NamedTempFile) -> Result<()>,
) -> Result<()> {
    let attempt = async {
        ensure!(
            path.metadata().ok().is_none_or(|found| found.is_file()),
            "it is not a regular file"
        );
        let mut file = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o640))
            .tempfile_in(std::path::absolute(path)?.with_file_name(""))?;
        write(&mut file).await?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    };
    attempt
        .await
        .with_context(|| format!("cannot write {}", path.display()))
}
