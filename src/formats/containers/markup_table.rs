//! Tables in HTML and in Excel's XML of 2003, which is what many a site's "Export to Excel" button writes.

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::window::{CUT_OFF, HOLE, Window};
use super::xml::{Bounded, referred_text};
use crate::formats::ReadError;
use crate::formats::limits::{COLUMNS, RECORD_BYTES, too_long};
use crate::formats::records::Grid;
use crate::formats::records::header::named_cells;
use crate::formats::sink::Sink;

const STARTS_OF_HTML: [&[u8]; 5] = [b"<!doctype html", b"<html", b"<meta ", b"<head>", b"<table"];
const EXCEL: &[u8] = b"urn:schemas-microsoft-com:office:spreadsheet";
/// What tells the two from other XML is within so many bytes.
const OPENING: usize = 2048;

pub fn recognises(head: &[u8]) -> bool {
    let head = head.trim_ascii_start();
    if !head.starts_with(b"<") {
        return false;
    }
    let opening = head[..head.len().min(OPENING)].to_ascii_lowercase();
    let holds = |text: &[u8]| memchr::memmem::find(&opening, text).is_some();
    // A database's dump may start with a `<table>` too.
    let is_dump = opening.starts_with(b"<table") && !holds(b"<tr");
    (STARTS_OF_HTML
        .iter()
        .any(|start| opening.starts_with(start))
        && !is_dump)
        || holds(EXCEL)
}

/// Reads each table that has a header. The other tables of a page only lay it out.
pub fn read(window: &mut Window, sink: &mut Sink) -> Result<(), ReadError> {
    let format = format!("a table in HTML or XML, {}", window.encoding.name());
    let mut rows = Rows::new(window);
    let mut tables = 0;
    loop {
        match rows.next() {
            Next::Row(header) if named_cells(&header) >= 2 => {
                tables += 1;
                sink.part(&format!("table {tables}"), |sink| {
                    sink.begin_table(format.clone())?;
                    read_table(&header, &mut rows, sink)
                })?;
            }
            Next::Row(_) | Next::EndOfTable => {}
            Next::Stop(_) if tables > 0 => return Ok(()),
            Next::Stop(_) => {
                let cause = "this is a web page with no table of reviews; save the scraper's output instead";
                return Err(ReadError::Unusable(cause.into()));
            }
        }
    }
}

fn read_table(header: &[String], rows: &mut Rows, sink: &mut Sink) -> Result<(), ReadError> {
    let mut grid = Grid::for_sheet();
    grid.row(header, sink)?;
    loop {
        match rows.next() {
            Next::Row(cells) => grid.row(&cells, sink)?,
            Next::EndOfTable => return grid.finish(sink),
            Next::Stop(cause) => {
                grid.finish(sink)?;
                return sink.damaged(cause);
            }
        }
    }
}

enum Next {
    Row(Vec<String>),
    EndOfTable,
    /// Why there is no more, which is damage if a table is open.
    Stop(String),
}

/// A cell that reaches down into later rows.
#[derive(Clone, Default)]
struct Tall {
    text: String,
    rows_left: usize,
}

struct Rows<'r, 'w> {
    reader: Reader<Bounded<'r, 'w>>,
    /// By column.
    tall: Vec<Tall>,
    has_stopped: bool,
}

/// The row that is being read.
#[derive(Default)]
struct OpenRow {
    cells: Vec<String>,
    /// The column of the open cell.
    open: Option<usize>,
    bytes: usize,
}

impl OpenRow {
    fn add_text(&mut self, text: &str) {
        if let Some(column) = self.open {
            self.bytes += text.len();
            self.cells[column].push_str(text);
        }
    }
}

impl<'r, 'w> Rows<'r, 'w> {
    fn new(window: &'r mut Window<'w>) -> Self {
        let mut reader = Reader::from_reader(Bounded { window, taken: 0 });
        let config = reader.config_mut();
        config.expand_empty_elements = true;
        config.allow_dangling_amp = true;
        config.allow_unmatched_ends = true;
        config.check_end_names = false;
        Self {
            reader,
            tall: Vec::new(),
            has_stopped: false,
        }
    }

    fn next(&mut self) -> Next {
        let mut row = OpenRow::default();
        let mut buffer = Vec::new();
        let cause = loop {
            buffer.clear();
            self.reader.get_mut().taken = 0;
            match self.reader.read_event_into(&mut buffer) {
                _ if self.reader.get_ref().window.has_passed_hole() => break HOLE.into(),
                _ if row.bytes > RECORD_BYTES || row.cells.len() > COLUMNS => {
                    break too_long(RECORD_BYTES);
                }
                _ if self.has_stopped => break CUT_OFF.into(),
                Ok(Event::Start(tag)) => match &*tag.local_name().as_ref().to_ascii_lowercase() {
                    "td" | "th" | "cell" => self.open_cell(&tag, &mut row),
                    "br" | "p" | "div" | "li" => row.add_text("\n"),
                    _ => {}
                },
                Ok(Event::End(tag)) => match &*tag.local_name().as_ref().to_ascii_lowercase() {
                    "td" | "th" | "cell" => row.open = None,
                    "tr" | "row" => return Next::Row(self.close_row(row)),
                    "table" => {
                        self.tall.clear();
                        return Next::EndOfTable;
                    }
                    _ => {}
                },
                Ok(Event::Text(text)) => row.add_text(&text),
                Ok(Event::CData(text)) => row.add_text(&text),
                Ok(Event::GeneralRef(reference)) => row.add_text(&referred_text(&reference)),
                Ok(Event::Eof) => break CUT_OFF.into(),
                Ok(_) => {}
                Err(error) => break format!("its markup is broken: {error}"),
            }
        };
        self.has_stopped = true;
        Next::Stop(cause)
    }

    fn open_cell(&mut self, tag: &BytesStart, row: &mut OpenRow) {
        let number = |name: &str| {
            let mut attributes = tag.html_attributes().flatten();
            let found = attributes
                .find(|found| found.key.local_name().as_ref().eq_ignore_ascii_case(name))?;
            found
                .value
                .parse::<usize>()
                .ok()
                .map(|number| number.min(COLUMNS))
        };
        // Excel numbers a cell that follows a gap.
        let mut column = row
            .cells
            .len()
            .max(number("Index").unwrap_or(0).saturating_sub(1));
        while self.tall.get(column).is_some_and(|tall| tall.rows_left > 0) {
            column += 1;
        }
        let width = number("colspan").or(number("MergeAcross").map(|more| more + 1));
        row.cells
            .resize(column + width.unwrap_or(1).max(1), String::new());
        row.open = Some(column);
        if let Some(height) = number("rowspan").or(number("MergeDown").map(|more| more + 1)) {
            self.tall
                .resize(self.tall.len().max(column + 1), Tall::default());
            self.tall[column] = Tall {
                text: String::new(),
                rows_left: height,
            };
        }
    }

    fn close_row(&mut self, row: OpenRow) -> Vec<String> {
        let mut cells = row.cells;
        let tall = self.tall.iter_mut().enumerate();
        for (column, tall) in tall.filter(|(_, tall)| tall.rows_left > 0) {
            cells.resize(cells.len().max(column + 1), String::new());
            if tall.text.is_empty() {
                tall.text.clone_from(&cells[column]);
            }
            cells[column].clone_from(&tall.text);
            tall.rows_left -= 1;
        }
        cells
    }
}
