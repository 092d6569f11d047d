//! Parses one row of delimited text at a time, into buffers that are used again.

use std::borrow::Cow;
use std::cell::RefCell;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use foldhash::HashMap;

use crate::formats::limits::COLUMNS;

thread_local! {
    /// Building a reader's tables takes longer than the rest of a small file, so each is used again.
    static IDLE_READERS: RefCell<HashMap<(u8, Quoting), Reader>> = RefCell::default();
}

pub struct RowParser {
    reader: Reader,
    separator: u8,
    quoting: Quoting,
    /// The cells of the last row, one after another, and where each ends.
    text: Vec<u8>,
    ends: Vec<usize>,
    pub width: usize,
}

pub enum Parsed {
    /// A row and its line end, this many bytes long.
    Row(usize),
    Unfinished,
    TooWide,
}

/// How a quote inside a field is told from the one that ends it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Quoting {
    Doubled,
    Backslashed,
    /// Quotes are text like any other.
    None,
}

impl Drop for RowParser {
    fn drop(&mut self) {
        let reader = std::mem::take(&mut self.reader);
        IDLE_READERS
            .with_borrow_mut(|readers| readers.insert((self.separator, self.quoting), reader));
    }
}

impl RowParser {
    pub fn new(separator: u8, quoting: Quoting) -> Self {
        let idle = IDLE_READERS.with_borrow_mut(|readers| readers.remove(&(separator, quoting)));
        let reader = idle.unwrap_or_else(|| {
            ReaderBuilder::new()
                .delimiter(separator)
                .quoting(quoting != Quoting::None)
                .escape((quoting == Quoting::Backslashed).then_some(b'\\'))
                .build()
        });
        Self {
            reader,
            separator,
            quoting,
            text: Vec::new(),
            ends: vec![0; 64],
            width: 0,
        }
    }

    pub fn parse(&mut self, input: &[u8]) -> Parsed {
        if self.text.len() <= input.len() {
            self.text.resize(input.len() + 1, 0);
        }
        self.reader.reset();
        let (result, read, _, width) =
            self.reader
                .read_record(input, &mut self.text, &mut self.ends);
        self.width = width;
        match result {
            ReadRecordResult::Record => Parsed::Row(read),
            ReadRecordResult::OutputEndsFull if self.ends.len() > COLUMNS => Parsed::TooWide,
            ReadRecordResult::OutputEndsFull => {
                self.ends.resize(COLUMNS + 1, 0);
                self.parse(input)
            }
            _ => Parsed::Unfinished,
        }
    }

    /// Parses a row that has no line end. False if a quote in it stays open.
    pub fn parse_line(&mut self, line: &[u8]) -> bool {
        matches!(self.parse(&[line, b"\n"].concat()), Parsed::Row(_))
    }

    /// The length of the next row, which may be ended by the end of the input.
    pub fn parse_to_end(&mut self, input: &[u8]) -> Option<usize> {
        match self.parse(input) {
            Parsed::Row(length) => Some(length),
            _ => self.parse_line(input).then_some(input.len()),
        }
    }

    /// The last row's cells. Those that are not UTF-8 are owned, with � in them.
    pub fn cells(&self) -> Vec<Cow<'_, str>> {
        let ends = &self.ends[..self.width];
        let spans = ends
            .iter()
            .scan(0, |start, &end| Some(std::mem::replace(start, end)..end));
        let bytes = &self.text[..ends.last().copied().unwrap_or(0)];
        match str::from_utf8(bytes) {
            Ok(text) => spans
                .map(|span| text.get(span).unwrap_or_default().into())
                .collect(),
            Err(_) => spans
                .map(|span| String::from_utf8_lossy(&bytes[span]))
                .collect(),
        }
    }

    /// In well-formed CSV a quote is doubled, or stands at the edge of a field.
    pub fn quotes_pair_up(&self, row: &[u8]) -> bool {
        let is_edge = |byte: Option<&u8>| {
            byte.is_none_or(|&byte| byte == self.separator || b"\"\r\n".contains(&byte))
        };
        let mut is_open = false;
        let at_edges = memchr::memchr_iter(b'"', row).all(|at| {
            is_open = !is_open;
            is_edge(if is_open {
                row[..at].last()
            } else {
                row.get(at + 1)
            })
        });
        at_edges && !is_open
    }
}
