//! Rows as aligned text. In a terminal, the prose of the last column is wrapped to fit.

use console::{Alignment, Term, measure_text_width, pad_str};

use crate::store::Cell;
use crate::text::one_line;

/// A longer cell pushes the rest of its own row aside, and no other.
const WIDEST_COLUMN: usize = 60;
const GAP: &str = "  ";
/// With less room than this beside the other columns, prose goes on lines of its own.
const NARROWEST_PROSE: usize = 40;
const PROSE_INDENT: usize = 4;

#[derive(Clone)]
pub struct Table {
    widths: Vec<usize>,
    /// `None` keeps each row on one line, as programs expect.
    screen_width: Option<usize>,
}

impl Table {
    pub fn new(names: &[&str], least_widths: &[usize]) -> Self {
        let least = least_widths.iter().copied().chain(std::iter::repeat(0));
        let widths = names.iter().zip(least);
        Self {
            widths: widths.map(|(name, least)| name.len().max(least)).collect(),
            screen_width: None,
        }
    }

    /// What each column of these rows needs.
    pub fn widths_of(rows: &[Vec<Cell>]) -> Vec<usize> {
        let mut widths = vec![0; rows.first().map_or(0, Vec::len)];
        for row in rows {
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = measure_text_width(&shown(cell)).clamp(*width, WIDEST_COLUMN);
            }
        }
        widths
    }

    pub fn wrap_at_terminal(&mut self) {
        let size = Term::stdout().size_checked();
        self.screen_width = size.map(|(_, columns)| columns.into());
    }

    /// It ends in a line break.
    pub fn row(&self, cells: &[Cell]) -> String {
        let mut columns = cells.iter().zip(&self.widths);
        let last = columns
            .next_back()
            .map(|(cell, _)| shown(cell))
            .unwrap_or_default();
        let mut start = String::new();
        for (cell, &width) in columns {
            start += &pad_str(&shown(cell), width, Alignment::Left, None);
            start += GAP;
        }
        let row = match self.screen_width {
            Some(screen_width) if last.contains(' ') => with_prose(&start, &last, screen_width),
            _ => start + &last,
        };
        format!("{}\n", row.trim_end())
    }
}

fn shown(cell: &Cell) -> String {
    match cell {
        Cell::Null => String::new(),
        Cell::Integer(number) => number.to_string(),
        Cell::Real(number) => format!("{number:.3}"),
        Cell::Text(text) => one_line(text),
    }
}

fn with_prose(start: &str, prose: &str, screen_width: usize) -> String {
    let taken = measure_text_width(start);
    let room = screen_width.saturating_sub(taken);
    if room >= NARROWEST_PROSE.min(measure_text_width(prose)) {
        let line_break = format!("\n{}", " ".repeat(taken));
        return format!("{start}{}", wrapped(prose, room).join(&line_break));
    }
    let line_break = format!("\n{}", " ".repeat(PROSE_INDENT));
    let lines = wrapped(prose, screen_width.saturating_sub(PROSE_INDENT));
    format!(
        "{}{line_break}{}",
        start.trim_end(),
        lines.join(&line_break)
    )
}

/// A word that is wider than `width` gets a line to itself.
fn wrapped(prose: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in prose.split(' ') {
        match lines.last_mut() {
            Some(line) if measure_text_width(line) + measure_text_width(word) < width => {
                line.extend([" ", word]);
            }
            _ => lines.push(word.into()),
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row_on_screen(screen_width: Option<usize>) -> String {
        let table = Table {
            screen_width,
            ..Table::new(&["item", "reason"], &[8])
        };
        let reason = "a boost from 2024-06-03: 5 five-star reviews in 3 days";
        table.row(&["Inn".into(), reason.into()])
    }

    #[test]
    fn prose_is_wrapped_beside_its_row_or_under_it_and_only_in_a_terminal() {
        assert_eq!(row_on_screen(None).lines().count(), 1);
        assert_eq!(
            row_on_screen(Some(54)),
            "Inn       a boost from 2024-06-03: 5 five-star reviews\n          in 3 days\n"
        );
        assert_eq!(
            row_on_screen(Some(40)),
            "Inn\n    a boost from 2024-06-03: 5 five-star\n    reviews in 3 days\n"
        );
    }
}
