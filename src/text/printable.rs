//! Makes users' text safe to show on a terminal or in a log.

use std::borrow::Cow;

fn is_unsafe(c: char) -> bool {
    (c.is_control() && c != '\n') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Replaces escape codes and direction overrides with spaces; keeps line breaks.
pub fn printable(text: &str) -> Cow<'_, str> {
    if text.contains(is_unsafe) {
        text.replace(is_unsafe, " ").into()
    } else {
        text.into()
    }
}

pub fn one_line(text: &str) -> String {
    printable(text).replace('\n', " ")
}

/// At most `limit` characters, and an ellipsis if that is not all.
pub fn shortened(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}
