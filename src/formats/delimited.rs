//! CSV and its relatives: finds the separator, and keeps a stray quote from swallowing the records after it.

use csv_core::{ReadRecordResult, ReaderBuilder};

use super::ReadError;
use super::grid::{Grid, named_cells};
use super::limits::{COLUMNS, RECORD_BYTES, too_long};
use super::sink::Sink;
use super::window::{HOLE, Window};

const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// Stands for "one column": no text holds it.
const NONE: u8 = 0x1f;
const ROWS_CONSULTED: usize = 40;

/// `None` for prose, whose commas separate nothing.
pub fn separator(head: &[u8]) -> Option<u8> {
    let rows = |separator| -> Vec<Vec<String>> {
        let mut builder = csv::ReaderBuilder::new();
        let reader = builder
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(head);
        let cells = |row: csv::ByteRecord| {
            row.iter()
                .map(|cell| String::from_utf8_lossy(cell).into_owned())
                .collect()
        };
        reader
            .into_byte_records()
            .flatten()
            .take(ROWS_CONSULTED)
            .map(cells)
            .collect()
    };
    let fitness = |separator| {
        let rows = rows(separator);
        let like = |width| rows.iter().filter(|row| row.len() == width).count();
        let named = rows
            .iter()
            .take(10)
            .filter(|row| row.len() > 1)
            .map(|row| named_cells(row))
            .max()?;
        let even = rows
            .iter()
            .map(Vec::len)
            .filter(|&width| width > 1)
            .map(like)
            .max()?;
        let later = || rows.iter().flat_map(|row| row.iter().skip(1));
        let spaced = later().filter(|cell| cell.starts_with(' ')).count() * 2 > later().count();
        let table = named >= if spaced { 2 } else { 1 } || (!spaced && even * 10 >= rows.len() * 7);
        table.then_some((named, even))
    };
    let present = SEPARATORS
        .into_iter()
        .rev()
        .filter(|&separator| memchr::memchr(separator, head).is_some());
    let best = present
        .filter_map(|separator| Some((fitness(separator)?, separator)))
        .max_by_key(|fit| fit.0);
    best.map(|(_, separator)| separator).or_else(|| {
        let lines = || {
            head.split(|&byte| is_line_end(byte))
                .take(ROWS_CONSULTED * 2)
        };
        let quoted = lines().any(|line| line.starts_with(b"\""))
            && lines().any(|line| line.ends_with(b"\""));
        (quoted || rows(NONE).iter().take(5).any(|row| named_cells(row) > 0)).then_some(NONE)
    })
}

fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

/// One parsed row, in buffers that are used again.
struct Parser {
    reader: csv_core::Reader,
    cells: Vec<u8>,
    ends: Vec<usize>,
    width: usize,
}

enum Parsed {
    /// A row and its line end, this many bytes long.
    Row(usize),
    Unfinished,
    TooWide,
}

impl Parser {
    fn new(separator: u8, quoting: bool) -> Self {
        let reader = ReaderBuilder::new()
            .delimiter(separator)
            .quoting(quoting)
            .build();
        Self {
            reader,
            cells: Vec::new(),
            ends: vec![0; COLUMNS + 1],
            width: 0,
        }
    }

    fn parse(&mut self, input: &[u8]) -> Parsed {
        if self.cells.len() <= input.len() {
            self.cells.resize(input.len() + 1, 0);
        }
        self.reader.reset();
        let (result, read, _, width) =
            self.reader
                .read_record(input, &mut self.cells, &mut self.ends);
        self.width = width;
        match result {
            ReadRecordResult::Record => Parsed::Row(read),
            ReadRecordResult::OutputEndsFull => Parsed::TooWide,
            _ => Parsed::Unfinished,
        }
    }

    /// The width of `line` as a row of its own; `None` if a quote in it stays open.
    fn parse_line(&mut self, line: &[u8]) -> Option<usize> {
        matches!(self.parse(&[line, b"\n"].concat()), Parsed::Row(_)).then_some(self.width)
    }

    fn send(&self, grid: &mut Grid, sink: &mut Sink) -> Result<(), ReadError> {
        let ends = &self.ends[..self.width];
        let spans = ends
            .iter()
            .scan(0, |start, &end| Some(std::mem::replace(start, end)..end));
        let bytes = &self.cells[..ends.last().copied().unwrap_or(0)];
        match std::str::from_utf8(bytes) {
            Ok(text) => grid.row(
                &spans
                    .map(|span| text.get(span).unwrap_or_default())
                    .collect::<Vec<_>>(),
                sink,
            ),
            Err(_) => {
                sink.met_invalid_bytes();
                grid.row(
                    &spans
                        .map(|span| String::from_utf8_lossy(&bytes[span]))
                        .collect::<Vec<_>>(),
                    sink,
                )
            }
        }
    }
}

pub fn read(window: &mut Window, separator: u8, sink: &mut Sink) -> Result<(), ReadError> {
    let kind = if separator == NONE {
        "one column".into()
    } else {
        format!("separator {:?}", char::from(separator))
    };
    sink.begin(format!(
        "delimited text, {kind}, {}",
        window.encoding.name()
    ))?;
    let (mut parser, mut grid) = (Parser::new(separator, true), Grid::default());
    // After a guess about an open quote at the end of the file, more bytes could change what follows it.
    let mut settled = true;
    let mut usual_width = 0;
    while window.skip_to(|bytes| bytes.iter().position(|&byte| !is_line_end(byte))) {
        let parsed = parser.parse(window.bytes());
        let oversized = window.bytes().len() > RECORD_BYTES;
        let length = match parsed {
            Parsed::TooWide => {
                return Err(ReadError::Unusable(format!(
                    "a row has more than {COLUMNS} columns"
                )));
            }
            Parsed::Unfinished if !oversized && window.extend() => continue,
            Parsed::Row(length) if length <= RECORD_BYTES => Some(length),
            _ => {
                settled &= oversized;
                (!oversized)
                    .then(|| {
                        parser
                            .parse_line(window.bytes())
                            .map(|_| window.bytes().len())
                    })
                    .flatten()
            }
        };
        let raw = &window.bytes()[..length.unwrap_or(window.bytes().len())];
        if window.has_hole_within(raw.len()) {
            grid.bad(HOLE.into(), sink)?;
            skip_hole(window, separator, usual_width);
            continue;
        }
        let line_end = memchr::memchr2(b'\n', b'\r', raw).filter(|&at| at + 1 < raw.len());
        let stray = line_end.filter(|&at| {
            let doubtful =
                length.is_none() || parser.width != usual_width || !quotes_pair_up(raw, separator);
            doubtful && starts_a_row(&window.bytes()[at..], separator, usual_width)
        });
        match (stray, length) {
            (Some(end), _) => {
                let mut literal = Parser::new(separator, false);
                if literal.parse_line(&raw[..end]) == Some(usual_width) {
                    literal.send(&mut grid, sink)?;
                } else {
                    grid.bad("a quote opens in it and never closes".into(), sink)?;
                }
                window.consume(end);
            }
            (None, Some(length))
                if !settled && parser.width < usual_width && length == window.bytes().len() =>
            {
                grid.bad("the file ends in the middle of it".into(), sink)?;
                window.consume(length);
            }
            (None, Some(length)) => {
                usual_width = grid.width().unwrap_or(usual_width.max(parser.width));
                parser.send(&mut grid, sink)?;
                window.consume(length);
            }
            (None, None) if oversized => {
                grid.bad(too_long(RECORD_BYTES), sink)?;
                window.consume(line_end.unwrap_or(0));
                window.skip_to(|bytes| memchr::memchr2(b'\n', b'\r', bytes));
            }
            (None, None) => {
                grid.bad("the file ends inside a quoted field".into(), sink)?;
                window.consume(window.bytes().len());
            }
        }
        if settled && grid.follows_first_header() {
            sink.mark(window)?;
        }
    }
    grid.finish(sink)
}

/// Moves past a hole and the tail of the row in which it ends.
fn skip_hole(window: &mut Window, separator: u8, width: usize) {
    window.skip_to(|bytes| memchr::memchr(0, bytes));
    while window.skip_to(|bytes| memchr::memchr2(b'\n', b'\r', bytes)) {
        if window.bytes().len() < 64 * 1024 {
            window.extend();
        }
        if starts_a_row(window.bytes(), separator, width) {
            break;
        }
        window.consume(1);
    }
}

/// In well-formed CSV a quote is doubled, or stands at the edge of a field.
fn quotes_pair_up(raw: &[u8], separator: u8) -> bool {
    let edge = |byte: Option<&u8>| {
        byte.is_none_or(|&byte| byte == separator || byte == b'"' || is_line_end(byte))
    };
    memchr::memchr_iter(b'"', raw)
        .enumerate()
        .all(|(nth, at)| match nth % 2 {
            0 => edge(at.checked_sub(1).map(|before| &raw[before])),
            _ => edge(raw.get(at + 1)),
        })
}

/// Whether the next line would be a whole row, were it not inside a quote.
fn starts_a_row(after: &[u8], separator: u8, width: usize) -> bool {
    let mut parser = Parser::new(separator, true);
    let after = after.trim_ascii_start();
    let after = &after[..after.len().min(64 * 1024)];
    let length = match parser.parse(after) {
        Parsed::Row(length) => Some(length),
        _ => parser.parse_line(after).map(|_| after.len()),
    };
    length
        .is_some_and(|length| parser.width == width && quotes_pair_up(&after[..length], separator))
}
