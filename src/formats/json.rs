//! Streams JSON one record at a time: arrays, lines, concatenated or unclosed arrays, and lists inside a wrapper.

use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::{Deserializer, Map, Value};

use super::grid::Grid;
use super::limits::{NESTING, RECORD_BYTES, WHOLE_JSON_BYTES, too_long};
use super::record::Record;
use super::sink::Sink;
use super::window::Window;
use super::{ReadError, nested};

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?-u){source}")).expect("a valid pattern")
}

static LIST_OF_OBJECTS: LazyLock<Regex> = LazyLock::new(|| pattern(r#"":\s*\[\s*\{"#));
static COLUMNS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^\{\s*"[^"]*"\s*:\s*(\{\s*"\d+"\s*:|\[\s*[^\s{\]])"#));
static FIRST_KEY: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^\{\s*("[\w ]{1,60}")"#));

/// Comment lines and Markdown fences, which come with JSON that was pasted from elsewhere.
static REMARKS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(\s*(#|//|```)[^\n]*(\n|$))+"));

fn remarks(bytes: &[u8]) -> usize {
    REMARKS.find(bytes).map_or(0, |found| found.end())
}

pub fn recognises(head: &[u8]) -> bool {
    let mut marks = head[remarks(head)..]
        .iter()
        .filter(|byte| !byte.is_ascii_whitespace());
    matches!(
        (marks.next(), marks.next()),
        (Some(b'{'), Some(b'"' | b'}') | None)
            | (Some(b'['), Some(b'{' | b'[' | b'"' | b']') | None)
    )
}

enum Fault {
    TooLong,
    Unfinished,
    Syntax(serde_json::Error),
}

pub fn read(window: &mut Window, sink: &mut Sink) -> Result<(), ReadError> {
    sink.begin(format!("JSON, {}", window.encoding.name()))?;
    let mut reader = Reader {
        window,
        sink,
        grid: Grid::default(),
    };
    reader.elements(&Record::default(), 0)?;
    reader.grid.finish(reader.sink)
}

struct Reader<'r, 'w, 's> {
    window: &'r mut Window<'w>,
    sink: &'r mut Sink<'s>,
    /// For an array of arrays, which is a table.
    grid: Grid,
}

impl Reader<'_, '_, '_> {
    fn next_mark(&mut self) -> Option<u8> {
        let is_mark = |byte: &u8| !byte.is_ascii_whitespace() && !b",:\x1e".contains(byte);
        self.window
            .skip_to(|bytes| bytes.iter().position(is_mark))
            .then(|| self.window.bytes()[0])
    }

    fn value(&mut self, limit: usize) -> Result<Value, Fault> {
        loop {
            let mut values = Deserializer::from_slice(self.window.bytes()).into_iter::<Value>();
            let (value, length) = (values.next(), values.byte_offset());
            match value {
                Some(Ok(_)) if length > limit => return Err(Fault::TooLong),
                // A number that touches the end of the view may go on.
                Some(Ok(value))
                    if length < self.window.bytes().len()
                        || !value.is_number()
                        || !self.window.extend() =>
                {
                    self.window.consume(length);
                    return Ok(value);
                }
                Some(Ok(_)) => {}
                Some(Err(error)) if !error.is_eof() && self.mend(&error) => {}
                Some(Err(error)) if !error.is_eof() => return Err(Fault::Syntax(error)),
                _ if self.window.bytes().len() > limit => return Err(Fault::TooLong),
                _ if !self.window.extend() => return Err(Fault::Unfinished),
                _ => {}
            }
        }
    }

    /// Blanks what JSON lacks but its writers add: Python's `NaN` and `Infinity`, and a comma before a bracket.
    fn mend(&mut self, error: &serde_json::Error) -> bool {
        let bytes = self.window.bytes_mut();
        let line = error
            .line()
            .checked_sub(2)
            .and_then(|nth| memchr::memchr_iter(b'\n', bytes).nth(nth));
        let at = (line.map_or(0, |end| end + 1) + error.column()).saturating_sub(1);
        let (before, rest) = bytes.split_at_mut(at.min(bytes.len()));
        let last = before.trim_ascii_end().len().saturating_sub(1);
        if let Some(word) = ["NaN", "Infinity"]
            .iter()
            .find(|word| rest.starts_with(word.as_bytes()))
        {
            rest[..word.len()].fill(b' ');
            rest[..2].fill(b'"');
        } else if !matches!(
            (before.get(last), rest.first()),
            (Some(b','), Some(b'}' | b']'))
        ) {
            return false;
        }
        before
            .get_mut(last)
            .filter(|mark| **mark == b'-' || (**mark == b',' && rest[0] != b'"'))
            .into_iter()
            .for_each(|mark| *mark = b' ');
        true
    }

    /// Reads values up to the bracket that closes the list they are in; at the top, to the end of the file.
    fn elements(&mut self, parent: &Record, depth: usize) -> Result<(), ReadError> {
        let (mut open_arrays, mut first) = (0usize, true);
        while let Some(mark) = self.next_mark() {
            let a_row = open_arrays > 0
                && !self.window.bytes()[1..]
                    .trim_ascii_start()
                    .starts_with(b"{");
            match mark {
                b']' if depth > 0 && open_arrays == 0 => {
                    self.window.consume(1);
                    break;
                }
                b']' => open_arrays = open_arrays.saturating_sub(1),
                b'#' | b'/' | b'`' if remarks(self.window.bytes()) > 0 => {
                    self.window.consume(remarks(self.window.bytes()) - 1)
                }
                b'[' if open_arrays == NESTING => return Err(nested::too_deep()),
                b'[' if !a_row => open_arrays += 1,
                _ => {
                    let whole =
                        self.element(parent, depth, (open_arrays == 0 && depth == 0, first))?;
                    first = false;
                    if whole && depth == 0 && self.grid.width().is_none() && mark == b'{' {
                        self.sink.mark(self.window)?;
                    }
                    continue;
                }
            }
            self.window.consume(1);
        }
        Ok(())
    }

    /// False if the file ends within it.
    fn element(
        &mut self,
        parent: &Record,
        depth: usize,
        (outermost, first): (bool, bool),
    ) -> Result<bool, ReadError> {
        let columns = outermost && first && COLUMNS.is_match(self.window.bytes());
        let limit = if columns {
            WHOLE_JSON_BYTES
        } else {
            RECORD_BYTES
        };
        let fault = match self.value(limit) {
            Ok(Value::Array(cells)) if !cells.iter().any(Value::is_object) => {
                return self
                    .grid
                    .row(
                        &cells.iter().map(nested::cell_text).collect::<Vec<_>>(),
                        self.sink,
                    )
                    .map(|()| true);
            }
            Ok(value) if outermost && first => {
                return nested::emit_document(&value, self.sink).map(|()| true);
            }
            Ok(value) => return nested::emit(&value, parent, self.sink).map(|()| true),
            Err(fault) => fault,
        };
        let bytes = self.window.bytes();
        let own = match fault {
            Fault::Syntax(ref error) => bytes
                .split_inclusive(|&byte| byte == b'\n')
                .take(error.line().max(2) - 1)
                .map(<[u8]>::len)
                .sum(),
            _ => bytes.len(),
        };
        if bytes[0] == b'{'
            && (first || matches!(fault, Fault::TooLong))
            && LIST_OF_OBJECTS.is_match(&bytes[..own])
        {
            return self.members(parent, depth + 1).map(|()| false);
        }
        self.skip(fault, limit)
    }

    /// Goes through a wrapper that is too long or too broken to load, streaming the lists in it.
    fn members(&mut self, parent: &Record, depth: usize) -> Result<(), ReadError> {
        if depth > NESTING {
            return Err(nested::too_deep());
        }
        self.window.consume(1);
        let mut seen = Map::new();
        while self.next_mark() == Some(b'"') {
            let Ok(Value::String(key)) = self.value(RECORD_BYTES) else {
                break;
            };
            let Some(mark) = self.next_mark() else { break };
            match self.value(RECORD_BYTES) {
                Ok(value) if nested::holds_reviews(&key, &value, false) => {
                    nested::emit_list(
                        &value,
                        &nested::context(&seen, &key, parent, self.sink)?,
                        self.sink,
                    )?;
                }
                Ok(value) => drop(seen.insert(key, value)),
                Err(_) if mark == b'[' => {
                    self.window.consume(1);
                    let context = nested::context(&seen, &key, parent, self.sink)?;
                    self.elements(&context, depth)?;
                }
                Err(_) if mark == b'{' => {
                    let context = nested::context(&seen, &key, parent, self.sink)?;
                    self.members(&context, depth + 1)?;
                }
                Err(fault) => return self.skip(fault, RECORD_BYTES).map(drop),
            }
        }
        if self.next_mark() == Some(b'}') {
            self.window.consume(1);
        }
        Ok(())
    }

    /// Reports a bad record, and moves to the next object that starts a line or starts as this one did.
    fn skip(&mut self, fault: Fault, limit: usize) -> Result<bool, ReadError> {
        let key = FIRST_KEY
            .captures(self.window.bytes())
            .map(|found| String::from_utf8_lossy(&found[1]).into_owned());
        let next = pattern(&key.map_or(r"\n\s{0,4}\{".into(), |key| {
            format!(r"\n\{{|\{{\s*{}", regex::escape(&key))
        }));
        self.window.consume(1);
        let more = self
            .window
            .skip_to(|bytes| next.find(bytes).map(|found| found.start()));
        self.sink.bad(match &fault {
            Fault::TooLong => too_long(limit),
            Fault::Unfinished => "the file ends in the middle of it".into(),
            Fault::Syntax(error) => format!("it is not valid JSON: {error} of the record"),
        })?;
        Ok(more && !matches!(fault, Fault::Unfinished))
    }
}
