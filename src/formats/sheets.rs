//! Spreadsheets. Each sheet is a table of its own; an xlsx is streamed cell by cell.

use std::fmt::Display;
use std::io::{BufReader, Seek};

use calamine::{Data, Ods, Reader, Xls, Xlsx};

use super::ReadError;
use super::grid::Grid;
use super::limits::{COLUMNS, MB, WORKBOOK_BYTES};
use super::sink::Sink;
use super::watched::WatchedFile;

fn broken(error: impl Display) -> ReadError {
    ReadError::Unusable(format!(
        "the workbook is damaged, unfinished or protected by a password: {error}"
    ))
}

fn open<W: Reader<BufReader<WatchedFile>, Error: Display>>(
    mut file: WatchedFile,
    loaded_bytes: u64,
) -> Result<W, ReadError> {
    if loaded_bytes > WORKBOOK_BYTES {
        let limit = WORKBOOK_BYTES / MB as u64;
        return Err(ReadError::Unusable(format!(
            "the workbook holds more than {limit} MB; save it as CSV"
        )));
    }
    file.rewind()?;
    W::new(BufReader::new(file)).map_err(broken)
}

fn text(cell: Data) -> String {
    match cell {
        Data::DateTime(moment) => {
            let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}")
        }
        Data::String(text) => text,
        Data::Float(number) => super::ids::spell_float(number),
        Data::Error(_) => String::new(),
        other => other.to_string(),
    }
}

pub fn read_xlsx(
    file: WatchedFile,
    shared_string_bytes: u64,
    sink: &mut Sink,
) -> Result<(), ReadError> {
    let mut workbook: Xlsx<_> = open(file, shared_string_bytes)?;
    for name in workbook.sheet_names() {
        sink.part(&name, |sink| {
            sink.begin("xlsx".into())?;
            let mut cells = workbook.worksheet_cells_reader(&name).map_err(broken)?;
            let (mut grid, mut row, mut row_number) = (Grid::for_sheet(), Vec::new(), 0);
            while let Some(cell) = cells.next_cell().map_err(broken)? {
                let (number, column) = (cell.get_position().0, cell.get_position().1 as usize);
                if std::mem::replace(&mut row_number, number) != number {
                    grid.row(&std::mem::take(&mut row), sink)?;
                }
                let value = text(cell.get_value().clone().into());
                if !value.is_empty() && column <= COLUMNS {
                    row.resize(row.len().max(column + 1), String::new());
                    row[column] = value;
                }
            }
            grid.row(&row, sink)?;
            grid.finish(sink)
        })?;
    }
    Ok(())
}

pub fn read_xls(file: WatchedFile, sink: &mut Sink) -> Result<(), ReadError> {
    let size = file.size()?;
    read_whole(open::<Xls<_>>(file, size)?, "xls", sink)
}

pub fn read_ods(file: WatchedFile, content_bytes: u64, sink: &mut Sink) -> Result<(), ReadError> {
    read_whole(open::<Ods<_>>(file, content_bytes)?, "ods", sink)
}

fn read_whole<W: Reader<BufReader<WatchedFile>, Error: Display>>(
    mut workbook: W,
    format: &str,
    sink: &mut Sink,
) -> Result<(), ReadError> {
    for name in workbook.sheet_names() {
        sink.part(&name, |sink| {
            sink.begin(format.into())?;
            let mut grid = Grid::for_sheet();
            for row in workbook.worksheet_range(&name).map_err(broken)?.rows() {
                grid.row(&row.iter().cloned().map(text).collect::<Vec<_>>(), sink)?;
            }
            grid.finish(sink)
        })?;
    }
    Ok(())
}
