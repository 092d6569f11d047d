//! Plain text: one review on each line, unless the lines are one review wrapped by hand.

use super::window::{CUT_OFF, HOLE, Window, find_line_end};
use crate::formats::ReadError;
use crate::formats::limits::{RECORD_BYTES, too_long};
use crate::formats::record::Record;
use crate::formats::sink::Sink;

/// A wrapped text longer than this is several reviews, with empty lines between them.
const ONE_REVIEW_BYTES: usize = 8_000;
/// People and editors wrap their lines between these widths.
const WRAPPED_WIDTH: std::ops::RangeInclusive<usize> = 51..=130;
const LINES_CONSULTED: usize = 200;

/// How much of the text is one review.
#[derive(Clone, Copy, strum::Display)]
enum Unit {
    #[strum(to_string = "one review a line")]
    Line,
    #[strum(to_string = "one review a paragraph")]
    Paragraph,
    #[strum(to_string = "one review")]
    File,
}

/// Many long lines stop in mid-sentence, all near one width, and the next goes on in lower case.
fn is_wrapped(text: &str) -> bool {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let lines: Vec<&str> = lines.take(LINES_CONSULTED).collect();
    let runs_on = |pair: &&[&str]| {
        pair[0].len() >= *WRAPPED_WIDTH.start()
            && !pair[0].ends_with(['.', '!', '?'])
            && pair[1].starts_with(char::is_lowercase)
    };
    lines
        .iter()
        .all(|line| line.chars().count() <= *WRAPPED_WIDTH.end())
        && lines
            .first()
            .is_some_and(|line| !line.starts_with(char::is_lowercase))
        && lines.windows(2).filter(runs_on).count() * 3 >= lines.len()
}

fn unit(window: &Window, sink: &Sink) -> Unit {
    let is_wrapped = is_wrapped(&String::from_utf8_lossy(window.before_hole()));
    // In an archive, a small text file is one review, as in op-spam.
    if (is_wrapped || sink.is_in_folder_of_archive()) && window.bytes().len() <= ONE_REVIEW_BYTES {
        Unit::File
    } else if is_wrapped {
        Unit::Paragraph
    } else {
        Unit::Line
    }
}

pub fn read(window: &mut Window, sink: &mut Sink) -> Result<(), ReadError> {
    let unit = unit(window, sink);
    sink.begin_table(format!("plain text, {unit}, {}", window.encoding.name()))?;
    let field = sink.field("text")?;
    let mut text = String::new();
    let mut damage = None;
    let mut record = Record::default();
    loop {
        let start = text.len();
        let is_last = !append_line(window, &mut text, &mut damage);
        let ends_review = match unit {
            Unit::Line => true,
            Unit::Paragraph => text.get(start..).is_some_and(|line| line.trim().is_empty()),
            Unit::File => false,
        };
        if !ends_review && !is_last {
            continue;
        }
        if let Some(cause) = damage.take() {
            sink.damaged(cause)?;
        } else if !text.trim().is_empty() {
            record.clear();
            record.push(field, text.trim_end());
            sink.record(&record)?;
        }
        if is_last {
            return Ok(());
        }
        text.clear();
        window.mark(sink)?;
    }
}

/// Adds the next line to a review, or notes why the review is lost. False if the file ends with it.
pub fn append_line(window: &mut Window, text: &mut String, damage: &mut Option<String>) -> bool {
    while find_line_end(window.bytes()).is_none()
        && window.bytes().len() <= RECORD_BYTES
        && window.extend()
    {}
    let end = find_line_end(window.bytes());
    let length = end.unwrap_or(window.bytes().len());
    if window.has_hole_within(length) {
        *damage = Some(HOLE.into());
    } else if text.len() + length > RECORD_BYTES {
        *damage = Some(too_long(RECORD_BYTES));
    } else if end.is_none() && window.failure.is_some() {
        *damage = Some(CUT_OFF.into());
    } else {
        text.extend([&*String::from_utf8_lossy(&window.bytes()[..length]), "\n"]);
    }
    window.consume(length);
    let has_more = window.skip_to(find_line_end);
    if has_more {
        window.consume(if window.bytes().starts_with(b"\r\n") {
            2
        } else {
            1
        });
    }
    has_more
}
