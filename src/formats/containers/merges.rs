//! Cells that are merged down over several rows, as when an item is named once beside all its reviews.

use std::collections::BTreeMap;

#[derive(Default)]
pub struct Merges {
    /// By their first row and their column: their last row.
    ahead: BTreeMap<(usize, usize), usize>,
    /// Those that have begun, by their column.
    open: BTreeMap<usize, Merged>,
}

struct Merged {
    last_row: usize,
    text: String,
}

impl Merges {
    pub fn add(&mut self, column: usize, first_row: usize, last_row: usize) {
        if last_row > first_row {
            self.ahead.insert((first_row, column), last_row);
        }
    }

    /// Gives a row the cells that are merged down into it. Rows must come in order.
    pub fn fill(&mut self, row: usize, cells: &mut Vec<String>) {
        self.open.retain(|_, merged| merged.last_row >= row);
        for (&column, merged) in &self.open {
            cells.resize(cells.len().max(column + 1), String::new());
            if cells[column].is_empty() {
                cells[column].clone_from(&merged.text);
            }
        }
        while let Some(next) = self.ahead.first_entry().filter(|next| next.key().0 <= row) {
            let ((first_row, column), last_row) = next.remove_entry();
            if let Some(text) = cells.get(column).filter(|_| first_row == row) {
                self.open.insert(
                    column,
                    Merged {
                        last_row,
                        text: text.clone(),
                    },
                );
            }
        }
    }
}
