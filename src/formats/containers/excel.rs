//! Excel's workbooks. Each visible sheet is a table of its own; an xlsx is streamed cell by cell.

use std::fmt::Display;
use std::io::{BufReader, Read, Seek};

use calamine::{Data, Dimensions, Reader, SheetType, SheetVisible, Xls, Xlsx};
use zip::ZipArchive;

use super::sheet::{Sheet, broken};
use super::unpacking::Allowance;
use super::watched::WatchedFile;
use crate::formats::ReadError;
use crate::formats::limits::{MB, WORKBOOK_BYTES};
use crate::formats::sink::Sink;
use crate::formats::values::ids::spell_float;

type Bytes = BufReader<WatchedFile>;

pub fn read_xlsx(
    file: WatchedFile,
    mut archive: ZipArchive<Bytes>,
    allowance: &Allowance,
    sink: &mut Sink,
) -> Result<(), ReadError> {
    let shared_strings = archive
        .by_name("xl/sharedStrings.xml")
        .map_or(0, |entry| entry.size());
    let has_merges = has_merges(&mut archive);
    let mut workbook: Xlsx<_> = open(file, shared_strings)?;
    for name in visible_sheets(&workbook) {
        sink.part(&name, |sink| {
            let mut sheet = Sheet::begin("xlsx", allowance, sink)?;
            if has_merges {
                add_merges(
                    &mut sheet,
                    workbook.merge_cells_by_sheet_name(&name).map_err(broken)?,
                );
            }
            let mut cells = workbook.worksheet_cells_reader(&name).map_err(broken)?;
            let mut row = 0;
            while let Some(cell) = cells.next_cell_with_formula().map_err(broken)? {
                if cell.pos.0 as usize != row {
                    sheet.end_row(row, 1, sink)?;
                    row = cell.pos.0 as usize;
                }
                let value = text(cell.value.into());
                let prose = cell
                    .formula
                    .filter(|formula| value.is_empty() && is_prose(formula));
                sheet.set(
                    cell.pos.1 as usize,
                    prose.map_or(value, |prose| format!("={prose}")),
                );
            }
            sheet.end_row(row, 1, sink)?;
            sheet.finish(sink)
        })?;
    }
    Ok(())
}

pub fn read_xls(
    file: WatchedFile,
    allowance: &Allowance,
    sink: &mut Sink,
) -> Result<(), ReadError> {
    let size = file.size()?;
    let mut workbook: Xls<_> = open(file, size)?;
    for name in visible_sheets(&workbook) {
        sink.part(&name, |sink| {
            let mut sheet = Sheet::begin("xls", allowance, sink)?;
            add_merges(
                &mut sheet,
                workbook.merge_cells_by_sheet_name(&name).map_err(broken)?,
            );
            let range = workbook.worksheet_range(&name).map_err(broken)?;
            let (top, left) = range.start().unwrap_or_default();
            for (row, cells) in (top as usize..).zip(range.rows()) {
                for (column, cell) in (left as usize..).zip(cells) {
                    sheet.set(column, text(cell.clone()));
                }
                sheet.end_row(row, 1, sink)?;
            }
            sheet.finish(sink)
        })?;
    }
    Ok(())
}

fn open<W: Reader<Bytes, Error: Display>>(
    mut file: WatchedFile,
    loaded_bytes: u64,
) -> Result<W, ReadError> {
    if loaded_bytes > WORKBOOK_BYTES as u64 {
        return Err(ReadError::Unusable(format!(
            "the workbook holds more than {} MB; save it as CSV",
            WORKBOOK_BYTES / MB
        )));
    }
    file.rewind()?;
    W::new(BufReader::new(file)).map_err(broken)
}

fn visible_sheets(workbook: &impl Reader<Bytes>) -> Vec<String> {
    let sheets = workbook.sheets_metadata().iter();
    let visible = sheets.filter(|sheet| {
        sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet
    });
    visible.map(|sheet| sheet.name.clone()).collect()
}

/// Merges are listed at the end of a sheet, and a search for them costs a fraction of a second parse.
fn has_merges(archive: &mut ZipArchive<Bytes>) -> bool {
    const TAG: &[u8] = b"mergeCell ";
    (0..archive.len()).any(|index| {
        let Some(mut entry) = archive
            .by_index(index)
            .ok()
            .filter(|entry| entry.name_raw().starts_with(b"xl/worksheets/"))
        else {
            return false;
        };
        let mut chunk = Vec::new();
        while entry
            .by_ref()
            .take(MB as u64)
            .read_to_end(&mut chunk)
            .is_ok_and(|count| count > 0)
        {
            if memchr::memmem::find(&chunk, TAG).is_some() {
                return true;
            }
            chunk.drain(..chunk.len().saturating_sub(TAG.len()));
        }
        false
    })
}

fn add_merges(sheet: &mut Sheet, regions: Vec<Dimensions>) {
    for Dimensions {
        start: (top, left),
        end: (bottom, _),
    } in regions
    {
        sheet
            .merges
            .add(left as usize, top as usize, bottom as usize);
    }
}

/// Libraries store any text that starts with `=` as a formula, which then has no value.
fn is_prose(formula: &str) -> bool {
    let is_call = formula
        .split_once('(')
        .is_some_and(|(name, _)| name.bytes().all(|b| b.is_ascii_uppercase()) && !name.is_empty());
    !is_call && (formula.contains(char::is_lowercase) || !formula.is_ascii())
}

fn text(cell: Data) -> String {
    match cell {
        Data::DateTime(moment) => {
            let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}")
        }
        Data::String(text) => text,
        Data::Float(number) => spell_float(number),
        Data::Error(_) => String::new(),
        other => other.to_string(),
    }
}
