//! Streams JSON one record at a time: arrays, lines, concatenated or unclosed arrays, and lists inside a wrapper.

use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::{Deserializer, Value};

use super::window::{CUT_OFF, HOLE, Window};
use super::{json_repair, json_tables};
use crate::formats::ReadError;
use crate::formats::limits::{NESTING, RECORD_BYTES, WHOLE_DOCUMENT_BYTES, too_deep, too_long};
use crate::formats::records::nested::{self, ListKey, MOST_INHERITED, Parent};
use crate::formats::records::{Grid, Object, cell_text, lists};
use crate::formats::sink::Sink;
use crate::formats::values::python;

fn pattern(expression: &str) -> Regex {
    Regex::new(&format!("(?-u){expression}")).expect("a valid pattern")
}

/// A member that is a list of objects, or an object under a key with a digit in it.
static HOLDS_RECORDS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"":\s*\[\s*\{|"[^"]*\d[^"]*"\s*:\s*\{\s*""#));
static STARTS_WITH_COLUMN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^\{\s*"[^"]*"\s*:\s*(\{\s*"\d+"\s*:\s*[^\s{]|\[\s*[^\s{\]])"#));
static FIRST_KEY: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^\{\s*("[\w ]{1,60}")"#));

/// The length of any comment lines and Markdown fences, which come with JSON that was pasted from elsewhere.
fn remarks(bytes: &[u8]) -> usize {
    let mut rest = bytes;
    while let line @ ([b'#', ..] | [b'/', b'/', ..] | [b'`', b'`', b'`', ..]) =
        rest.trim_ascii_start()
    {
        rest = &line[memchr::memchr(b'\n', line).unwrap_or(line.len())..];
    }
    bytes.len() - rest.len()
}

/// The length of the JavaScript that a site's answer is wrapped in: `callback(` or `var reviews = `.
fn script(bytes: &[u8]) -> usize {
    const LONGEST: usize = 80;
    let is_of_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_$. ".contains(byte);
    let name = bytes.iter().take(LONGEST).take_while(is_of_name).count();
    match &bytes[name..] {
        [b'(' | b'=', rest @ ..]
            if name > 0 && matches!(rest.trim_ascii_start(), [b'{' | b'[', ..]) =>
        {
            name + 1
        }
        _ => 0,
    }
}

pub fn recognises(head: &[u8]) -> bool {
    let head = head[remarks(head)..].trim_ascii_start();
    let mut marks = head[script(head)..]
        .iter()
        .filter(|byte| !byte.is_ascii_whitespace());
    matches!(
        (marks.next(), marks.next(), marks.next()),
        (Some(b'{'), Some(b'"' | b'\'' | b'}') | None, _)
            | (Some(b'{'), Some(b'u'), Some(b'\''))
            | (Some(b'['), Some(b'{' | b'[' | b'"' | b']') | None, _)
    )
}

pub fn read(window: &mut Window, sink: &mut Sink) -> Result<(), ReadError> {
    sink.begin_table(format!("JSON, {}", window.encoding.name()))?;
    let mut reader = Reader {
        window,
        sink,
        grid: Grid::default(),
    };
    reader.elements(&Parent::default(), 0)?;
    reader.grid.finish(reader.sink)
}

enum Fault {
    TooLong(usize),
    Unfinished,
    Syntax(serde_json::Error),
}

/// Where a value is in its file.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// The first value, outside any list: it may be the whole table.
    Document,
    FirstOfList,
    Later,
}

struct Reader<'r, 'w, 's> {
    window: &'r mut Window<'w>,
    sink: &'r mut Sink<'s>,
    /// For an array of arrays, which is a table.
    grid: Grid,
}

impl Reader<'_, '_, '_> {
    /// The next byte that is not space, a separator or the end of a script.
    fn next_mark(&mut self) -> Option<u8> {
        let is_mark = |byte: &u8| !byte.is_ascii_whitespace() && !b",:\x1e);".contains(byte);
        let is_found = self.window.skip_to(|bytes| bytes.iter().position(is_mark));
        is_found.then(|| self.window.bytes()[0])
    }

    /// Takes the next value whole, or leaves it where it is.
    fn value(&mut self, limit: usize) -> Result<Value, Fault> {
        loop {
            let mut values = Deserializer::from_slice(self.window.bytes()).into_iter::<Value>();
            let parsed = values.next();
            let length = values.byte_offset();
            match parsed {
                Some(Ok(_)) if length > limit => return Err(Fault::TooLong(limit)),
                // A number that touches the end of the view may go on.
                Some(Ok(Value::Number(_)))
                    if length == self.window.bytes().len() && self.window.extend() => {}
                Some(Ok(value)) => {
                    let value =
                        json_repair::with_exact_numbers(value, &self.window.bytes()[..length]);
                    self.window.consume(length);
                    return Ok(value);
                }
                Some(Err(error)) if !error.is_eof() => {
                    if let Some(value) = self.python_value() {
                        return Ok(value);
                    }
                    // The view may end in the middle of what there is to mend.
                    let is_mended = json_repair::mend(self.window.bytes_mut())
                        || (self.window.look_ahead(RECORD_BYTES.min(limit))
                            && json_repair::mend(self.window.bytes_mut()));
                    if !is_mended {
                        return Err(Fault::Syntax(error));
                    }
                }
                _ if self.window.bytes().len() > limit => return Err(Fault::TooLong(limit)),
                _ if !self.window.extend() => return Err(Fault::Unfinished),
                _ => {}
            }
        }
    }

    fn python_value(&mut self) -> Option<Value> {
        let inside = self.window.bytes().strip_prefix(b"{")?.trim_ascii_start();
        if !matches!(inside, [b'\'', ..] | [b'u', b'\'', ..]) {
            return None;
        }
        self.window.look_ahead(RECORD_BYTES);
        let mut rest = self.window.bytes();
        let value = python::parse_next(&mut rest)?;
        let length = self.window.bytes().len() - rest.len();
        if self.window.has_hole_within(length) {
            return None;
        }
        self.window.consume(length);
        Some(value)
    }

    /// Reads values up to the bracket that closes the list they are in; at the top, to the end of the file.
    fn elements(&mut self, parent: &Parent, depth: usize) -> Result<(), ReadError> {
        let mut open_arrays = 0usize;
        let mut is_first = true;
        while let Some(mark) = self.next_mark() {
            let bytes = self.window.bytes();
            let is_row = open_arrays > 0 && !bytes[1..].trim_ascii_start().starts_with(b"{");
            match mark {
                b']' if depth > 0 && open_arrays == 0 => {
                    self.window.consume(1);
                    break;
                }
                b']' => {
                    open_arrays = open_arrays.saturating_sub(1);
                    self.window.consume(1);
                }
                b'[' if open_arrays == NESTING => return Err(too_deep()),
                b'[' if !is_row => {
                    open_arrays += 1;
                    self.window.consume(1);
                }
                b'#' | b'/' | b'`' if remarks(bytes) > 0 => self.window.consume(remarks(bytes)),
                _ if depth == 0 && script(bytes) > 0 => self.window.consume(script(bytes)),
                _ => {
                    let place = match std::mem::take(&mut is_first) {
                        true if open_arrays == 0 && depth == 0 => Place::Document,
                        true => Place::FirstOfList,
                        false => Place::Later,
                    };
                    let is_whole = self.element(parent, depth, place)?;
                    if is_whole && depth == 0 && mark == b'{' && self.grid.width().is_none() {
                        self.window.mark(self.sink)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// False if more bytes could change how it is read.
    fn element(&mut self, parent: &Parent, depth: usize, place: Place) -> Result<bool, ReadError> {
        let mut value = self.value(RECORD_BYTES);
        let is_too_long = matches!(value, Err(Fault::TooLong(_)));
        if is_too_long
            && place == Place::Document
            && STARTS_WITH_COLUMN.is_match(self.window.bytes())
        {
            value = self.value(WHOLE_DOCUMENT_BYTES);
        }
        match value {
            Ok(Value::Array(cells)) if !cells.iter().any(Value::is_object) => {
                self.grid
                    .row(&cells.iter().map(cell_text).collect::<Vec<_>>(), self.sink)?;
            }
            Ok(value) if place == Place::Document => json_tables::emit_document(&value, self.sink)?,
            Ok(value) => nested::emit(&value, parent, self.sink)?,
            Err(fault) if (is_too_long || place != Place::Later) && self.is_wrapper(&fault) => {
                self.members(parent, depth + 1)?;
                return Ok(false);
            }
            Err(fault) => return self.skip(fault),
        }
        Ok(true)
    }

    /// Whether the object that could not be loaded has records in the part of it that is sound.
    fn is_wrapper(&self, fault: &Fault) -> bool {
        let bytes = self.window.bytes();
        let sound = match fault {
            Fault::Syntax(error) => {
                let lines = bytes.split_inclusive(|&byte| byte == b'\n');
                lines.take(error.line().max(2) - 1).map(<[u8]>::len).sum()
            }
            _ => bytes.len(),
        };
        bytes[0] == b'{' && HOLDS_RECORDS.is_match(&bytes[..sound])
    }

    /// Goes through a wrapper that is too long or too broken to load, streaming the reviews in it.
    fn members(&mut self, parent: &Parent, depth: usize) -> Result<(), ReadError> {
        if depth > NESTING {
            return Err(too_deep());
        }
        self.window.consume(1);
        let mut others = Object::new();
        while self.next_mark() == Some(b'"') {
            let Ok(Value::String(key)) = self.value(RECORD_BYTES) else {
                break;
            };
            let Some(mark) = self.next_mark() else { break };
            let value = self.value(RECORD_BYTES);
            // A list that fits in view is not all there is.
            let list_key = ListKey {
                text: &key,
                has_siblings: value.is_ok(),
            };
            match value {
                Ok(value) if lists::is_keyed_review(&key, &value) => {
                    nested::emit(&value, parent, self.sink)?
                }
                Ok(value) if lists::evidence(&key, &value).is_some() => {
                    let inner = parent.enter(others.iter(), list_key, self.sink)?;
                    nested::emit(&value, &inner, self.sink)?;
                }
                Ok(_) if others.len() == MOST_INHERITED => {}
                Ok(value) => drop(others.insert(key, value)),
                Err(_) if mark == b'[' => {
                    self.window.consume(1);
                    let inner = parent.enter(others.iter(), list_key, self.sink)?;
                    self.elements(&inner, depth)?;
                }
                Err(fault) if self.is_wrapper(&fault) => {
                    let inner = parent.enter(others.iter(), list_key, self.sink)?;
                    self.members(&inner, depth + 1)?;
                }
                Err(fault) => return self.skip(fault).map(drop),
            }
        }
        if self.next_mark() == Some(b'}') {
            self.window.consume(1);
        }
        Ok(())
    }

    /// Reports a bad record, and moves to the next object that starts a line or starts as this one did.
    fn skip(&mut self, fault: Fault) -> Result<bool, ReadError> {
        let next = match FIRST_KEY.captures(self.window.bytes()) {
            Some(found) => pattern(&format!(
                r"\n\{{|\{{\s*{}",
                regex::escape(&String::from_utf8_lossy(&found[1]))
            )),
            None => pattern(r"\n\s{0,4}\{"),
        };
        let holes_before = self.window.has_passed_hole();
        self.window.consume(1);
        let has_more = self
            .window
            .skip_to(|bytes| next.find(bytes).map(|found| found.start()));
        self.sink.damaged(match &fault {
            _ if self.window.has_passed_hole() && !holes_before => HOLE.into(),
            Fault::TooLong(limit) => too_long(*limit),
            Fault::Unfinished => CUT_OFF.into(),
            Fault::Syntax(error) => format!("it is not valid JSON: {error} of the record"),
        })?;
        Ok(has_more && !matches!(fault, Fault::Unfinished))
    }
}
