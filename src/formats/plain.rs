//! Plain text: one review on each line, unless the lines are one review wrapped by hand.

use super::ReadError;
use super::limits::{RECORD_BYTES, too_long};
use super::record::Record;
use super::sink::Sink;
use super::window::{HOLE, Window};

/// A wrapped text longer than this is several reviews, with empty lines between them.
const ONE_REVIEW_BYTES: usize = 8_000;

/// Many long lines stop in mid-sentence, all near one width, and the next goes on in lower case.
fn is_wrapped(text: &str) -> bool {
    let lines: Vec<&str> = text
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .take(200)
        .collect();
    let runs_on = |pair: &&[&str]| {
        pair[0].len() > 50
            && !pair[0].ends_with(['.', '!', '?'])
            && pair[1].starts_with(char::is_lowercase)
    };
    let narrow = lines.iter().all(|line| line.chars().count() <= 130);
    narrow
        && lines[0].starts_with(|c: char| !c.is_lowercase())
        && lines.windows(2).filter(runs_on).count() * 3 >= lines.len()
}

pub fn read(window: &mut Window, sink: &mut Sink) -> Result<(), ReadError> {
    let head = String::from_utf8_lossy(window.bytes());
    let wrapped = !head.trim().is_empty() && is_wrapped(&head);
    // In an archive, a small text file is one review, as in op-spam.
    let whole = (wrapped || sink.in_folder_of_archive()) && head.len() <= ONE_REVIEW_BYTES;
    let kind = if whole {
        "one review"
    } else if wrapped {
        "one review a paragraph"
    } else {
        "one review a line"
    };
    sink.begin(format!("plain text, {kind}, {}", window.encoding.name()))?;
    let column = sink.column("text")?;
    let (mut text, mut record) = (String::new(), Record::default());
    let mut flush = |text: &mut String, sink: &mut Sink| {
        record.clear();
        record.push(column, text);
        if std::mem::take(text).trim().is_empty() {
            Ok(())
        } else {
            sink.record(&record)
        }
    };
    loop {
        let end = memchr::memchr2(b'\n', b'\r', window.bytes());
        if text.len() + end.unwrap_or(window.bytes().len()) > RECORD_BYTES {
            text.clear();
            sink.bad(too_long(RECORD_BYTES))?;
            window.skip_to(|bytes| memchr::memchr2(b'\n', b'\r', bytes));
            continue;
        }
        if end.is_none() && window.extend() {
            continue;
        }
        if window.has_hole_within(end.unwrap_or(window.bytes().len())) {
            text.clear();
            sink.bad(HOLE.into())?;
            window.consume(end.unwrap_or(window.bytes().len()));
            continue;
        }
        let line = String::from_utf8_lossy(&window.bytes()[..end.unwrap_or(window.bytes().len())]);
        let ends_review = !whole && (!wrapped || line.trim().is_empty());
        text.extend([&*line, "\n"]);
        let Some(end) = end else {
            return flush(&mut text, sink);
        };
        window.consume(end + 1 + usize::from(window.bytes()[end..].starts_with(b"\r\n")));
        if ends_review {
            flush(&mut text, sink)?;
            sink.mark(window)?;
        }
    }
}
