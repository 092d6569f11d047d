//! CSV and its relatives. A stray quote must not swallow the records after it.

use std::borrow::Cow;

use super::dialect::Dialect;
use super::row_parser::{Parsed, Quoting, RowParser};
use super::window::{CUT_OFF, HOLE, Window, find_line_end};
use crate::formats::ReadError;
use crate::formats::doubt::Doubt;
use crate::formats::limits::{COLUMNS, RECORD_BYTES, too_long};
use crate::formats::records::Grid;
use crate::formats::records::header::named_cells;
use crate::formats::sink::Sink;

/// Whether a line starts a row is judged by this much.
const LOOKAHEAD: usize = 64 * 1024;

pub fn read(window: &mut Window, dialect: Dialect, sink: &mut Sink) -> Result<(), ReadError> {
    sink.begin_table(format!(
        "delimited text, {}, {}",
        dialect.description(),
        window.encoding.name()
    ))?;
    window.consume(dialect.hint_bytes);
    let mut reader = Reader {
        window,
        sink,
        separator: dialect.separator,
        is_padded: dialect.is_padded,
        parser: RowParser::new(dialect.separator, Quoting::Doubled),
        backslash_parser: None,
        grid: Grid::default(),
        usual_width: 0,
        has_met_end: false,
    };
    let outcome = reader.rows();
    match outcome {
        Err(error) if !error.is_the_files_fault() => Err(error),
        outcome => reader.grid.finish(reader.sink).and(outcome),
    }
}

struct Reader<'r, 'w, 's> {
    window: &'r mut Window<'w>,
    sink: &'r mut Sink<'s>,
    separator: u8,
    is_padded: bool,
    parser: RowParser,
    backslash_parser: Option<RowParser>,
    grid: Grid,
    usual_width: usize,
    /// A row has run into the end of the file, so more bytes could change how it and what follows are read.
    has_met_end: bool,
}

impl Reader<'_, '_, '_> {
    fn rows(&mut self) -> Result<(), ReadError> {
        while self
            .window
            .skip_to(|bytes| bytes.iter().position(|byte| !b"\r\n".contains(byte)))
        {
            self.row()?;
            if !self.has_met_end && self.grid.is_resumable() {
                self.window.mark(self.sink)?;
            }
        }
        Ok(())
    }

    fn row(&mut self) -> Result<(), ReadError> {
        if self.is_padded {
            self.move_quotes_to_edges();
        }
        let mut length = self.parse_next()?;
        if self.undo_backslashes(length) {
            length = self.parse_next()?;
        }
        let raw = &self.window.bytes()[..length.unwrap_or(self.window.bytes().len())];
        let first_line = find_line_end(raw).filter(|&end| end + 1 < raw.len());
        if let Some(end) = first_line
            .filter(|&end| self.has_stray_quote(length, end) && !self.window.has_hole_within(end))
        {
            return self.line_with_stray_quote(end);
        }
        if self.window.has_hole_within(raw.len()) {
            self.skip_hole();
            return self.damaged(HOLE.into());
        }
        match length {
            Some(length) if self.is_cut_off(length) => {
                self.grid
                    .damaged(CUT_OFF.into(), &self.parser.cells(), self.sink)?;
                self.window.consume(length);
                Ok(())
            }
            Some(length) => {
                if self.parser.width == 1 && self.window.bytes()[0] == b'"' {
                    self.unwrap_row();
                }
                self.usual_width = self
                    .grid
                    .width()
                    .unwrap_or(self.usual_width.max(self.parser.width));
                self.window.consume(length);
                send(&self.parser, &mut self.grid, self.sink)
            }
            None if raw.len() > RECORD_BYTES => {
                self.window.consume(first_line.unwrap_or(0));
                self.window.skip_to(find_line_end);
                self.damaged(too_long(RECORD_BYTES))
            }
            None => {
                self.window.consume(raw.len());
                self.damaged("the file ends inside a quoted field".into())
            }
        }
    }

    /// Parses the next row and gives its length. `None` if it is too long, or a quote in it never closes.
    fn parse_next(&mut self) -> Result<Option<usize>, ReadError> {
        loop {
            match self.parser.parse(self.window.bytes()) {
                Parsed::Row(length) => return Ok((length <= RECORD_BYTES).then_some(length)),
                Parsed::TooWide => {
                    return Err(ReadError::Unusable(format!(
                        "a row has more than {COLUMNS} columns"
                    )));
                }
                Parsed::Unfinished if self.window.bytes().len() > RECORD_BYTES => return Ok(None),
                Parsed::Unfinished if self.window.extend() => {}
                Parsed::Unfinished => {
                    self.has_met_end = true;
                    let rest = self.window.bytes();
                    return Ok(self.parser.parse_line(rest).then_some(rest.len()));
                }
            }
        }
    }

    /// Turns each `, "` of the next row into `," `, so that the quote opens its field. Cells are trimmed later.
    fn move_quotes_to_edges(&mut self) {
        self.window.look_ahead(LOOKAHEAD);
        let bytes = self.window.bytes_mut();
        let mut is_quoted = false;
        for at in 0..bytes.len().min(LOOKAHEAD) {
            if !is_quoted && bytes[at..].starts_with(&[self.separator, b' ', b'"']) {
                bytes.swap(at + 1, at + 2);
            }
            match bytes[at] {
                b'"' => is_quoted = !is_quoted,
                b'\r' | b'\n' if !is_quoted => break,
                _ => {}
            }
        }
    }

    /// A spreadsheet that took a row for one cell saves it in quotes. Parses it again if a row of the table is inside.
    fn unwrap_row(&mut self) {
        let cell = self.parser.cells().concat();
        if !cell.as_bytes().contains(&self.separator) {
            return;
        }
        let mut inner = RowParser::new(self.separator, Quoting::Doubled);
        let is_whole = inner.parse_to_end(cell.as_bytes()) == Some(cell.len());
        let is_header = || {
            named_cells(
                &inner
                    .cells()
                    .into_iter()
                    .map(String::from)
                    .collect::<Vec<_>>(),
            ) >= 2
        };
        if is_whole && (inner.width == self.usual_width || (self.usual_width == 0 && is_header())) {
            self.parser = inner;
        }
    }

    /// MySQL writes `\"` for `""`. True if the row makes sense only that way, and has been rewritten.
    fn undo_backslashes(&mut self, length: Option<usize>) -> bool {
        let raw = &self.window.bytes()[..length.unwrap_or(self.window.bytes().len())];
        let has_escape = memchr::memchr_iter(b'\\', raw).any(|at| raw.get(at + 1) == Some(&b'"'));
        if !has_escape || self.parser.quotes_pair_up(raw) {
            return false;
        }
        self.window.look_ahead(LOOKAHEAD);
        let parser = self
            .backslash_parser
            .get_or_insert_with(|| RowParser::new(self.separator, Quoting::Backslashed));
        let Some(length) = parser.parse_to_end(self.window.bytes()) else {
            return false;
        };
        let mut row = self.window.bytes()[..length].to_vec();
        let mut at = 0;
        while at + 1 < row.len() {
            let is_escape = row[at] == b'\\';
            if is_escape && row[at + 1] == b'"' {
                row[at] = b'"';
            }
            at += 1 + usize::from(is_escape);
        }
        let makes_sense = parser.quotes_pair_up(&row);
        if makes_sense {
            self.window.bytes_mut()[..length].copy_from_slice(&row);
        }
        makes_sense
    }

    /// Whether a row that runs over several lines is ill-formed, and its second line would be a row of its own.
    fn has_stray_quote(&self, length: Option<usize>, first_line: usize) -> bool {
        let bytes = self.window.bytes();
        let is_well_formed = length.is_some_and(|length| {
            self.parser.width == self.usual_width && self.parser.quotes_pair_up(&bytes[..length])
        });
        !is_well_formed && self.starts_a_row(&bytes[first_line..])
    }

    fn starts_a_row(&self, bytes: &[u8]) -> bool {
        let bytes = bytes.trim_ascii_start();
        let bytes = &bytes[..bytes.len().min(LOOKAHEAD)];
        let mut parser = RowParser::new(self.separator, Quoting::Doubled);
        let length = parser.parse_to_end(bytes);
        length.is_some_and(|length| {
            parser.width == self.usual_width && parser.quotes_pair_up(&bytes[..length])
        })
    }

    fn line_with_stray_quote(&mut self, length: usize) -> Result<(), ReadError> {
        let mut literal = RowParser::new(self.separator, Quoting::None);
        literal.parse_line(&self.window.bytes()[..length]);
        self.window.consume(length);
        if literal.width == self.usual_width {
            send(&literal, &mut self.grid, self.sink)
        } else {
            self.grid.damaged(
                "a quote opens in it and never closes".into(),
                &literal.cells(),
                self.sink,
            )
        }
    }

    fn is_cut_off(&self, length: usize) -> bool {
        let bytes = self.window.bytes();
        let is_unended = self.has_met_end
            && length == bytes.len()
            && find_line_end(&bytes[length - 1..]).is_none();
        is_unended && (self.parser.width < self.usual_width || self.window.failure.is_some())
    }

    /// Moves past a hole and the tail of the row in which it ends.
    fn skip_hole(&mut self) {
        self.window.skip_to(|bytes| memchr::memchr(0, bytes));
        while self.window.skip_to(find_line_end) {
            self.window.look_ahead(LOOKAHEAD);
            if self.starts_a_row(self.window.bytes()) {
                break;
            }
            self.window.consume(1);
        }
    }

    fn damaged(&mut self, cause: String) -> Result<(), ReadError> {
        self.grid.damaged(cause, &[""], self.sink)
    }
}

fn send(parser: &RowParser, grid: &mut Grid, sink: &mut Sink) -> Result<(), ReadError> {
    let cells = parser.cells();
    if cells.iter().any(|cell| matches!(cell, Cow::Owned(_))) {
        sink.doubt(Doubt::InvalidBytes);
    }
    grid.row(&cells, sink)
}
