//! One sheet of any workbook, taken row by row.

use std::fmt::Display;

use super::merges::Merges;
use super::unpacking::Allowance;
use crate::formats::ReadError;
use crate::formats::limits::COLUMNS;
use crate::formats::records::Grid;
use crate::formats::sink::Sink;

/// A gap between rows is passed on, for `annotate` to keep, up to this height.
const MOST_EMPTY_ROWS: usize = 100;

pub fn broken(error: impl Display) -> ReadError {
    ReadError::Unusable(format!(
        "the workbook is damaged, unfinished or protected by a password: {error}"
    ))
}

pub struct Sheet<'a> {
    grid: Grid,
    pub merges: Merges,
    /// The cells of the row being read, up to its last that is not empty.
    cells: Vec<String>,
    /// The row after the last that was not empty.
    next_row: usize,
    /// A workbook can repeat one long text without end.
    allowance: &'a Allowance,
}

impl<'a> Sheet<'a> {
    pub fn begin(
        format: &str,
        allowance: &'a Allowance,
        sink: &mut Sink,
    ) -> Result<Self, ReadError> {
        sink.begin_table(format.into())?;
        Ok(Self {
            grid: Grid::for_sheet(),
            merges: Merges::default(),
            cells: Vec::new(),
            next_row: 0,
            allowance,
        })
    }

    pub fn set(&mut self, column: usize, text: String) {
        if !text.is_empty() && column <= COLUMNS {
            self.cells
                .resize(self.cells.len().max(column + 1), String::new());
            self.cells[column] = text;
        }
    }

    /// Ends the row with this number, which stands for so many rows alike.
    pub fn end_row(
        &mut self,
        row: usize,
        repeats: usize,
        sink: &mut Sink,
    ) -> Result<(), ReadError> {
        if self.cells.is_empty() {
            return Ok(());
        }
        for _ in 0..row.saturating_sub(self.next_row).min(MOST_EMPTY_ROWS) {
            self.grid.row(&[""], sink)?;
        }
        self.next_row = row + repeats;
        self.merges.fill(row, &mut self.cells);
        let bytes: usize = self.cells.iter().map(|cell| cell.len() + 1).sum();
        for _ in 0..repeats {
            self.allowance.spend(bytes)?;
            self.grid.row(&self.cells, sink)?;
        }
        self.cells.clear();
        Ok(())
    }

    pub fn finish(mut self, sink: &mut Sink) -> Result<(), ReadError> {
        self.grid.finish(sink)
    }
}
