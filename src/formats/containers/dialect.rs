//! Finds the separator of delimited text, or that it is prose whose commas separate nothing.

use super::row_parser::{Quoting, RowParser};
use crate::formats::records::header::named_cells;

/// The likeliest last, since it wins a tie.
const SEPARATORS: [u8; 6] = [b'~', b'^', b'|', b'\t', b';', b','];
/// Stands for "one column": no text holds it.
const NO_SEPARATOR: u8 = 0x1f;
const ROWS_CONSULTED: usize = 40;
/// A header is within this many rows of the top.
const ROWS_FOR_HEADER: usize = 10;

#[derive(Clone, Copy)]
pub struct Dialect {
    pub separator: u8,
    /// The length of a first line that names the separator to Excel: `sep=;`.
    pub hint_bytes: usize,
    /// A space follows each separator, even before a quote.
    pub is_padded: bool,
}

impl Dialect {
    pub fn description(self) -> String {
        match self.separator {
            NO_SEPARATOR => "one column".into(),
            separator => format!("separator {:?}", char::from(separator)),
        }
    }
}

/// How well a separator makes a table. The fields are compared in order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Fitness {
    /// In the best header.
    named_cells: usize,
    rows_of_one_width: usize,
}

pub fn find(head: &[u8]) -> Option<Dialect> {
    if let [
        b's' | b'S',
        b'e' | b'E',
        b'p' | b'P',
        b'=',
        separator,
        b'\r' | b'\n',
        ..,
    ] = *head
    {
        return Some(Dialect {
            separator,
            hint_bytes: "sep=;".len(),
            is_padded: false,
        });
    }
    let lines = || head.split(|byte| b"\r\n".contains(byte));
    let end = memchr::memchr2_iter(b'\r', b'\n', head).nth(ROWS_CONSULTED - 1);
    let first_lines = &head[..end.unwrap_or(head.len())];
    let in_first_lines = |separator: &u8| memchr::memchr(*separator, first_lines).is_some();
    let fitting = (SEPARATORS.into_iter().filter(in_first_lines))
        .filter_map(|separator| Some((fitness(head, separator)?, separator)));
    let best = fitting
        .max_by(|a, b| a.0.cmp(&b.0))
        .map(|(_, separator)| separator);
    let separator = best.or_else(|| is_one_column(head).then_some(NO_SEPARATOR))?;
    let header = lines().next().unwrap_or_default();
    let mut later_cells = header.split(|&byte| byte == separator).skip(1).peekable();
    let is_padded = later_cells.peek().is_some() && later_cells.all(|cell| cell.starts_with(b" "));
    Some(Dialect {
        separator,
        hint_bytes: 0,
        is_padded,
    })
}

fn first_rows(mut head: &[u8], separator: u8) -> Vec<Vec<String>> {
    let mut parser = RowParser::new(separator, Quoting::Doubled);
    let mut rows = Vec::new();
    while rows.len() < ROWS_CONSULTED && !head.trim_ascii_start().is_empty() {
        // A row with an open quote, or with too many columns, is the last and counts as far as it goes.
        let length = parser.parse_to_end(head).unwrap_or(head.len());
        rows.push(parser.cells().into_iter().map(String::from).collect());
        head = &head[length..];
    }
    rows
}

fn fitness(head: &[u8], separator: u8) -> Option<Fitness> {
    let mut rows = first_rows(head, separator);
    if let Some([whole]) = rows.first().map(Vec::as_slice)
        && head.starts_with(b"\"")
    {
        // A spreadsheet that took each row for one cell saves it in quotes.
        let header = first_rows(whole.as_bytes(), separator).pop();
        rows.splice(..0, header.filter(|header| named_cells(header) >= 2));
    }
    let split = || rows.iter().filter(|row| row.len() > 1);
    let as_wide_as =
        |row: &Vec<String>| rows.iter().filter(|other| other.len() == row.len()).count();
    let fitness = Fitness {
        named_cells: split()
            .take(ROWS_FOR_HEADER)
            .map(|row| named_cells(row))
            .max()?,
        rows_of_one_width: split().map(as_wide_as).max()?,
    };
    // Writers put a space after a comma, and programs do not.
    let later_cells = || rows.iter().flat_map(|row| row.iter().skip(1));
    let is_spaced =
        later_cells().filter(|cell| cell.starts_with(' ')).count() * 2 > later_cells().count();
    let is_even = fitness.rows_of_one_width * 10 >= rows.len() * 7;
    let is_table = if is_spaced || b"~^".contains(&separator) {
        fitness.named_cells >= 2
    } else {
        fitness.named_cells >= 1 || is_even
    };
    is_table.then_some(fitness)
}

/// Plain text has neither quotes around its reviews nor a header.
fn is_one_column(head: &[u8]) -> bool {
    let lines = || {
        head.split(|byte| b"\r\n".contains(byte))
            .take(ROWS_CONSULTED * 2)
    };
    let is_quoted =
        lines().any(|line| line.starts_with(b"\"")) && lines().any(|line| line.ends_with(b"\""));
    is_quoted
        || first_rows(head, NO_SEPARATOR)
            .iter()
            .take(5)
            .any(|row| named_cells(row) > 0)
}
