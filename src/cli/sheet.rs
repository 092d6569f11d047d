//! Writes rows for a spreadsheet, as CSV or xlsx. In both, users' text stays text.

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};

use anyhow::{Context, Result, ensure};
use rust_xlsxwriter::{DataValidation, Format, FormatAlign, Workbook};

use crate::store::Cell;
use crate::text::printable;

pub const BUFFER_BYTES: usize = 1 << 16;

/// Excel's limits. It counts a cell's length in UTF-16 units, and keeps 15 digits of a number.
const MAX_ROWS: u32 = 1_048_576;
const MAX_CELL_UNITS: usize = 32_767;
const MAX_EXACT_NUMBER: u64 = 999_999_999_999_999;

/// Column widths, in characters.
const PROSE_WIDTH: u16 = 70;
const USUAL_WIDTH: u16 = 14;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SheetFormat {
    Csv,
    Xlsx,
}

/// One sheet, written in constant memory. It is incomplete until [`Self::finish`].
pub struct Sheet<W: Write> {
    out: BufWriter<W>,
    /// `None` for CSV.
    book: Option<Book>,
}

struct Book {
    workbook: Workbook,
    last_column: u16,
    last_row: u32,
    cut_cells: u64,
    /// Wraps, in a sheet that is to be filled in.
    text_style: Format,
}

impl<W: Write + Send> Sheet<W> {
    /// Writes the header. `title` names a workbook's one sheet.
    pub fn new(
        format: SheetFormat,
        title: &str,
        names: &[impl AsRef<str>],
        out: W,
    ) -> Result<Self> {
        let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
        if format == SheetFormat::Xlsx {
            let book = Some(Book::new(title, &names)?);
            return Ok(Self { out, book });
        }
        // Without the byte order mark Excel garbles accents.
        out.write_all("\u{feff}".as_bytes())?;
        let header: Vec<Cell> = names.into_iter().map(Cell::from).collect();
        csv_row(&header, &mut out)?;
        Ok(Self { out, book: None })
    }

    /// Readies a workbook to be filled in: texts show whole, and one column has a drop-down.
    pub fn offer_choices(&mut self, column: u16, choices: &[&str]) -> Result<()> {
        let Some(book) = &mut self.book else {
            return Ok(());
        };
        book.text_style = Format::new().set_text_wrap().set_align(FormatAlign::Top);
        let list = DataValidation::new().allow_list_strings(choices)?;
        let sheet = book.workbook.worksheet_from_index(0)?;
        sheet.add_data_validation(1, column, MAX_ROWS - 1, column, &list)?;
        Ok(())
    }

    pub fn row(&mut self, cells: &[Cell]) -> Result<()> {
        match &mut self.book {
            Some(book) => book.row(cells),
            None => Ok(csv_row(cells, &mut self.out)?),
        }
    }

    /// Says on stderr if any text had to be cut.
    pub fn finish(mut self) -> Result<()> {
        if let Some(mut book) = self.book {
            let sheet = book.workbook.worksheet_from_index(0)?;
            sheet.autofilter(0, 0, book.last_row, book.last_column)?;
            book.workbook.save_to_writer(&mut self.out)?;
            if book.cut_cells > 0 {
                eprintln!(
                    "shillwatch: texts cut to fit an Excel cell: {}; CSV keeps them whole",
                    book.cut_cells
                );
            }
        }
        Ok(self.out.flush()?)
    }
}

impl Book {
    fn new(title: &str, names: &[&str]) -> Result<Self> {
        let last_column = u16::try_from(names.len().saturating_sub(1));
        let last_column = last_column.context("too many columns for a sheet; write CSV")?;
        let mut workbook = Workbook::new();
        let sheet = workbook.add_worksheet_with_constant_memory()?;
        sheet.set_name(title)?.set_freeze_panes(1, 0)?;
        let bold = Format::new().set_bold();
        for (column, &name) in (0..=last_column).zip(names) {
            let is_prose = matches!(name, "text" | "reason");
            sheet.set_column_width(column, if is_prose { PROSE_WIDTH } else { USUAL_WIDTH })?;
            sheet.write_string_with_format(0, column, fitted(name), &bold)?;
        }
        Ok(Self {
            workbook,
            last_column,
            last_row: 0,
            cut_cells: 0,
            text_style: Format::new(),
        })
    }

    /// Text goes into string cells, which are never run as formulas.
    fn row(&mut self, cells: &[Cell]) -> Result<()> {
        self.last_row += 1;
        let row = self.last_row;
        ensure!(
            row < MAX_ROWS,
            "a sheet holds {} rows at most; narrow them down, or write CSV",
            MAX_ROWS - 1
        );
        let sheet = self.workbook.worksheet_from_index(0)?;
        for (column, cell) in (0..=u16::MAX).zip(cells) {
            match cell {
                Cell::Null => continue,
                Cell::Integer(number) if number.unsigned_abs() > MAX_EXACT_NUMBER => {
                    sheet.write_string(row, column, number.to_string())?
                }
                Cell::Integer(number) => sheet.write_number(row, column, *number as f64)?,
                Cell::Real(number) => sheet.write_number(row, column, *number)?,
                Cell::Text(text) => {
                    let text = fitted(text);
                    self.cut_cells += u64::from(matches!(text, Cow::Owned(_)));
                    sheet.write_string_with_format(row, column, text, &self.text_style)?
                }
            };
        }
        Ok(())
    }
}

/// The text or, if no cell can hold it, its beginning and an ellipsis.
fn fitted(text: &str) -> Cow<'_, str> {
    if text.len() <= MAX_CELL_UNITS || text.encode_utf16().count() <= MAX_CELL_UNITS {
        return text.into();
    }
    let mut units = 0;
    let kept = text.chars().take_while(|c| {
        units += c.len_utf16();
        units < MAX_CELL_UNITS
    });
    kept.chain(['…']).collect()
}

pub fn csv_row(cells: &[Cell], out: &mut impl Write) -> io::Result<()> {
    for (at, cell) in cells.iter().enumerate() {
        if at > 0 {
            out.write_all(b",")?;
        }
        match cell {
            Cell::Null => {}
            Cell::Integer(number) => write!(out, "{number}")?,
            Cell::Real(number) => write!(out, "{number}")?,
            Cell::Text(text) => csv_text(text, out)?,
        }
    }
    out.write_all(b"\n")
}

/// All but a bare word is quoted, which no style of the csv crate does: an Excel that splits at
/// semicolons would otherwise start a new cell inside a text.
fn csv_text(text: &str, out: &mut impl Write) -> io::Result<()> {
    if text.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_') {
        return out.write_all(text.as_bytes());
    }
    // A spreadsheet runs a cell that starts like a formula, and an apostrophe in front stops it.
    let is_formula = text.starts_with(['\t', '\r'])
        || text
            .trim_start()
            .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    let guard = if is_formula { "'" } else { "" };
    write!(out, "\"{guard}{}\"", printable(text).replace('"', "\"\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_cut_by_excels_count_and_only_if_it_must_be() {
        let emoji = "😀".repeat(20_000);
        assert_eq!(fitted(&emoji).encode_utf16().count(), MAX_CELL_UNITS);
        let just_fits = "é".repeat(MAX_CELL_UNITS);
        assert_eq!(fitted(&just_fits), just_fits);
    }
}
