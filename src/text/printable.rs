//! Makes users' text safe to show on a terminal or in a log.

use std::borrow::Cow;

fn is_unsafe(c: char) -> bool {
    (c.is_control() && c != '\n') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Whether the UTF-8 of an unsafe character can begin so.
fn may_begin_unsafe(byte: u8) -> bool {
    (byte < b' ' && byte != b'\n') | matches!(byte, 0x7f | 0xc2 | 0xe2)
}

/// Replaces escape codes and direction overrides with spaces; keeps line breaks.
pub fn printable(text: &str) -> Cow<'_, str> {
    // With no early exit, this looks at many bytes at once.
    let is_suspect = text
        .bytes()
        .fold(false, |any, byte| any | may_begin_unsafe(byte));
    if is_suspect && text.contains(is_unsafe) {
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
