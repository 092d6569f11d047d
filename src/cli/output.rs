//! Listings as a table, CSV or JSON Lines. In each, users' text stays text.

use std::io::{self, Write};

use clap::ValueEnum;

use crate::store::Cell;
use crate::text::one_line;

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

/// A spreadsheet runs a cell that starts like a formula, and an apostrophe in front stops it.
fn inert(cell: &Cell) -> String {
    match cell {
        Cell::Text(text) => {
            let formula = text
                .trim_start()
                .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
                || text.starts_with(['\t', '\r']);
            format!(
                "{}{}",
                if formula { "'" } else { "" },
                crate::text::printable(text)
            )
        }
        Cell::Real(number) => number.to_string(),
        other => shown(other),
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
        let width =
            |(at, name): (usize, &&str)| name.len().max(widths.get(at).copied().unwrap_or(0));
        Self {
            format,
            names: names.to_vec(),
            widths: names.iter().enumerate().map(width).collect(),
        }
    }

    pub fn header(&self, out: &mut impl Write) -> io::Result<()> {
        let names: Vec<Cell> = self.names.iter().map(|&name| name.into()).collect();
        if self.format == Format::Jsonl {
            Ok(())
        } else {
            self.row(&names, out)
        }
    }

    pub fn row(&self, cells: &[Cell], out: &mut impl Write) -> io::Result<()> {
        match self.format {
            Format::Table => {
                let padded = cells
                    .iter()
                    .zip(&self.widths)
                    .map(|(cell, &width)| format!("{:width$}", shown(cell)));
                writeln!(out, "{}", padded.collect::<Vec<_>>().join("  ").trim_end())
            }
            Format::Csv => {
                // Every text is quoted: an Excel that splits at semicolons would otherwise start a new cell inside one.
                let field = |cell: &Cell| match (cell, inert(cell)) {
                    (Cell::Text(_), text)
                        if !text
                            .bytes()
                            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') =>
                    {
                        format!("\"{}\"", text.replace('"', "\"\""))
                    }
                    (_, plain) => plain,
                };
                writeln!(
                    out,
                    "{}",
                    cells.iter().map(field).collect::<Vec<_>>().join(",")
                )
            }
            Format::Jsonl => {
                for (at, (name, cell)) in self.names.iter().zip(cells).enumerate() {
                    [if at == 0 { "{\"" } else { ",\"" }, name, "\":"]
                        .iter()
                        .try_for_each(|part| out.write_all(part.as_bytes()))?;
                    serde_json::to_writer(&mut *out, cell)?;
                }
                out.write_all(b"}\n")
            }
        }
    }
}

/// Prints a short listing, with a table's columns fitted to it.
pub fn print(format: Format, names: &[&'static str], rows: &[Vec<Cell>]) -> io::Result<()> {
    let widest = |at: usize| {
        rows.iter()
            .map(|row| shown(&row[at]).chars().count())
            .max()
            .unwrap_or(0)
            .min(60)
    };
    let columns = Columns::new(
        format,
        names,
        &(0..names.len()).map(widest).collect::<Vec<_>>(),
    );
    let mut out = io::BufWriter::new(io::stdout().lock());
    columns.header(&mut out)?;
    rows.iter().try_for_each(|row| columns.row(row, &mut out))?;
    out.flush()
}

pub async fn print_listing(
    store: &mut crate::store::Store,
    listing: crate::store::Listing<'_>,
    format: Format,
) -> anyhow::Result<()> {
    let mut rows = Vec::new();
    let keep = |row| {
        rows.push(row);
        anyhow::Ok(())
    };
    store.list(&listing, keep).await?;
    Ok(print(format, listing.columns(), &rows)?)
}

/// Writes a file whole or not at all.
pub async fn write_file(
    path: &std::path::Path,
    write: impl AsyncFnOnce(&mut tempfile::NamedTempFile) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    use anyhow::Context;
    use std::os::unix::fs::PermissionsExt;
    let attempt = async {
        anyhow::ensure!(
            path.metadata().ok().is_none_or(|found| found.is_file()),
            "it is not a regular file"
        );
        let folder = path
            .parent()
            .filter(|parent| !parent.as_os_str().is_empty())
            .unwrap_or(".".as_ref());
        let mut file = tempfile::Builder::new()
            .permissions(std::fs::Permissions::from_mode(0o640))
            .tempfile_in(folder)?;
        write(&mut file).await?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        anyhow::Ok(())
    };
    attempt
        .await
        .with_context(|| format!("cannot write {}", path.display()))
}
