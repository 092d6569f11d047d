//! Listings as a table, CSV or JSON Lines. In each, users' text stays text.

use std::fs::Permissions;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use console::{Alignment, measure_text_width, pad_str};
use serde::Serializer;
use tempfile::NamedTempFile;

use super::sheet::csv_row;
use crate::store::{Cell, Listing, Store};
use crate::text::one_line;

pub const BUFFER_BYTES: usize = 1 << 16;
/// A longer cell pushes the rest of its own row aside, and no other.
const WIDEST_COLUMN: usize = 60;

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

fn shown(cell: &Cell) -> String {
    match cell {
        Cell::Null => String::new(),
        Cell::Integer(number) => number.to_string(),
        Cell::Real(number) => format!("{number:.3}"),
        Cell::Text(text) => one_line(text),
    }
}

/// Formats rows into bytes. It holds no state, so batches can be formatted in parallel.
#[derive(Clone)]
pub struct Columns {
    format: Format,
    names: Vec<&'static str>,
    widths: Vec<usize>,
}

impl Columns {
    /// A table's columns are at least as wide as their names and as `widths`.
    pub fn new(format: Format, names: &[&'static str], widths: &[usize]) -> Self {
        let asked = widths.iter().copied().chain(std::iter::repeat(0));
        let widths = names.iter().zip(asked);
        Self {
            format,
            names: names.to_vec(),
            widths: widths.map(|(name, asked)| name.len().max(asked)).collect(),
        }
    }

    /// With a table's columns as wide as these rows need.
    pub fn fitted(format: Format, names: &[&'static str], rows: &[Vec<Cell>]) -> Self {
        let mut widths = vec![0; names.len()];
        for row in rows {
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = measure_text_width(&shown(cell)).clamp(*width, WIDEST_COLUMN);
            }
        }
        Self::new(format, names, &widths)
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
            Format::Table => self.table_row(cells, out),
            Format::Csv => csv_row(cells, out),
            Format::Jsonl => self.json_row(cells, out),
        }
    }

    fn table_row(&self, cells: &[Cell], out: &mut impl Write) -> io::Result<()> {
        let mut line = String::new();
        for (cell, &width) in cells.iter().zip(&self.widths) {
            line += &pad_str(&shown(cell), width, Alignment::Left, None);
            line += "  ";
        }
        writeln!(out, "{}", line.trim_end())
    }

    fn json_row(&self, cells: &[Cell], out: &mut impl Write) -> io::Result<()> {
        let mut json = serde_json::Serializer::new(&mut *out);
        json.collect_map(self.names.iter().zip(cells))?;
        out.write_all(b"\n")
    }
}

/// Prints a short listing, with a table's columns fitted to it.
pub fn print(format: Format, names: &[&'static str], rows: &[Vec<Cell>]) -> io::Result<()> {
    let columns = Columns::fitted(format, names, rows);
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
