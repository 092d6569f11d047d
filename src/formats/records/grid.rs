//! Rows of cells, from delimited text, a sheet or a database: makes records of those that follow the header.

use serde_json::Value;

use super::Object;
use super::flatten::flatten;
use super::header::{self, Total};
use super::nested::{self, Parent};
use crate::formats::ReadError;
use crate::formats::limits::COLUMNS;
use crate::formats::record::Record;
use crate::formats::roles::{FieldName, Meaning};
use crate::formats::sink::Sink;
use crate::formats::values::python;

/// The header is looked for among this many rows that are not empty.
const OPENING_ROWS: usize = 12;
const TOTALS: &str = "it is a row of totals";

#[derive(Default)]
pub struct Grid {
    /// The rows that are held back until the header is found.
    opening: Vec<HeldRow>,
    /// Set once the opening rows are settled. Made up for a table that has none.
    columns: Option<Vec<Column>>,
    /// A later header has put the columns in another order.
    is_reordered: bool,
    has_data: bool,
    /// In a sheet a cell beyond the header is a note in the margin; in delimited text it means shifted fields.
    has_margin: bool,
    /// "Average" and a fraction: a review if more follow, and otherwise the table's last line.
    possible_total: Option<Record>,
    parent: Parent,
    record: Record,
}

struct HeldRow {
    cells: Vec<String>,
    damage: Option<String>,
    empty_rows_after: usize,
}

struct Column {
    heading: String,
    field: usize,
    name: FieldName,
    /// The review and its field, for a heading such as `reviews/3/text`.
    spread: Option<(usize, String)>,
}

impl Grid {
    pub fn for_sheet() -> Self {
        Self {
            has_margin: true,
            ..Self::default()
        }
    }

    /// For a table whose header is known.
    pub fn with_header(
        header: &[String],
        parent: Parent,
        sink: &mut Sink,
    ) -> Result<Self, ReadError> {
        let mut grid = Self {
            parent,
            has_data: true,
            ..Self::default()
        };
        grid.adopt(header, sink)?;
        Ok(grid)
    }

    pub fn width(&self) -> Option<usize> {
        self.columns.as_ref().map(Vec::len)
    }

    /// Whether every row so far is out, and a reading that skipped them would take the next the same way.
    pub fn is_resumable(&self) -> bool {
        self.columns.is_some() && !self.is_reordered && self.possible_total.is_none()
    }

    pub fn row(&mut self, cells: &[impl AsRef<str>], sink: &mut Sink) -> Result<(), ReadError> {
        let trimmed = cells.iter().map(|cell| cell.as_ref().trim());
        let filled = trimmed.clone().filter(|cell| !cell.is_empty());
        let length = trimmed
            .clone()
            .rposition(|cell| !cell.is_empty())
            .map_or(0, |last| last + 1);
        let Some(width) = self.width() else {
            if length > 0 {
                return self.hold(cells, None, sink);
            }
            if let Some(last) = self.opening.last_mut() {
                last.empty_rows_after += 1;
            }
            return Ok(());
        };
        self.fill_record(cells, sink)?;
        if length == 0 || (!self.has_data && header::is_units(filled.clone())) {
            return sink.furniture(&self.record);
        }
        if self.is_header_again(trimmed.clone().take(length)) && length * 2 > width {
            sink.furniture(&self.record)?;
            return self.adopt_again(trimmed.map(without_bom).collect(), sink);
        }
        self.has_data = true;
        let total = header::total(filled.clone());
        if let Some(earlier) = self.possible_total.take() {
            if total.is_some() {
                sink.skip(TOTALS, &earlier)?
            } else {
                sink.record(&earlier)?
            }
        }
        match total {
            Some(Total::Average) if self.starts_with_text() => self.average(filled, sink),
            Some(_) => sink.skip(TOTALS, &self.record),
            None if length > width && !self.has_margin => {
                let cause = format!(
                    "it has {length} fields and the header has {width}; is a separator unquoted?"
                );
                sink.damaged_record(cause, &self.record)
            }
            None => self.data(cells, sink),
        }
    }

    /// A row that could not be parsed, with what there is of it.
    pub fn damaged(
        &mut self,
        cause: String,
        cells: &[impl AsRef<str>],
        sink: &mut Sink,
    ) -> Result<(), ReadError> {
        if self.columns.is_none() {
            return self.hold(cells, Some(cause), sink);
        }
        if let Some(earlier) = self.possible_total.take() {
            sink.record(&earlier)?;
        }
        self.fill_record(cells, sink)?;
        sink.damaged_record(cause, &self.record)
    }

    pub fn finish(&mut self, sink: &mut Sink) -> Result<(), ReadError> {
        self.settle_header(sink)?;
        match self.possible_total.take() {
            Some(last) => sink.skip(TOTALS, &last),
            None => Ok(()),
        }
    }

    fn columns(&self) -> &[Column] {
        self.columns.as_deref().unwrap_or_default()
    }

    fn fill_record(&mut self, cells: &[impl AsRef<str>], sink: &mut Sink) -> Result<(), ReadError> {
        self.record.clear();
        let columns = self.columns.as_deref().unwrap_or_default();
        for (column, cell) in columns.iter().zip(cells) {
            self.record.push(column.field, cell.as_ref());
        }
        if sink.delivers_rows() {
            for (at, cell) in cells
                .iter()
                .enumerate()
                .skip(columns.len())
                .filter(|(_, cell)| !cell.as_ref().is_empty())
            {
                self.record.push_unread(sink.column("", at)?, cell.as_ref());
            }
        }
        Ok(())
    }

    fn hold(
        &mut self,
        cells: &[impl AsRef<str>],
        damage: Option<String>,
        sink: &mut Sink,
    ) -> Result<(), ReadError> {
        self.opening.push(HeldRow {
            cells: cells.iter().map(|cell| cell.as_ref().to_owned()).collect(),
            damage,
            empty_rows_after: 0,
        });
        if self.opening.len() < OPENING_ROWS {
            Ok(())
        } else {
            self.settle_header(sink)
        }
    }

    /// Finds the header, and passes on the rows that were held back to find it.
    fn settle_header(&mut self, sink: &mut Sink) -> Result<(), ReadError> {
        let mut held = std::mem::take(&mut self.opening);
        let rows: Vec<_> = held
            .iter_mut()
            .map(|row| std::mem::take(&mut row.cells))
            .collect();
        let Some(width) = rows.iter().map(Vec::len).max() else {
            return Ok(());
        };
        let header = header::find(&rows);
        let headings = header.map_or_else(
            || vec![String::new(); width],
            |at| header::headings(&rows[at], &rows[at + 1..]),
        );
        self.adopt(&headings, sink)?;
        self.has_data = header.is_none();
        for (at, (cells, row)) in rows.iter().zip(held).enumerate() {
            match (header, row.damage) {
                (Some(header), _) if at == header => {}
                (Some(header), _) if at < header => {
                    self.fill_record(cells, sink)?;
                    sink.furniture(&self.record)?;
                }
                (_, Some(cause)) => self.damaged(cause, cells, sink)?,
                (_, None) => self.row(cells, sink)?,
            }
            for _ in 0..row.empty_rows_after {
                sink.furniture(&Record::default())?;
            }
        }
        Ok(())
    }

    fn adopt(&mut self, header: &[impl AsRef<str>], sink: &mut Sink) -> Result<(), ReadError> {
        let mut columns: Vec<Column> = Vec::new();
        for (at, heading) in header
            .iter()
            .map(|heading| heading.as_ref().trim())
            .enumerate()
        {
            let is_unique =
                !heading.is_empty() && columns.iter().all(|column| column.heading != heading);
            columns.push(Column {
                heading: heading.to_owned(),
                field: if is_unique {
                    sink.field(heading)?
                } else {
                    sink.column(heading, at)?
                },
                name: FieldName::of(heading),
                spread: spread(heading),
            });
        }
        self.columns = Some(columns);
        Ok(())
    }

    fn is_header_again<'a>(&self, mut cells: impl Iterator<Item = &'a str>) -> bool {
        cells.all(|cell| {
            self.columns()
                .iter()
                .any(|column| column.heading == without_bom(cell))
        })
    }

    /// A second run was appended to the file, perhaps with its columns in another order.
    fn adopt_again(&mut self, header: Vec<&str>, sink: &mut Sink) -> Result<(), ReadError> {
        self.is_reordered |= !self
            .columns()
            .iter()
            .map(|column| &*column.heading)
            .eq(header.iter().copied());
        self.adopt(&header, sink)
    }

    /// Whether the record's first value is in a column that may hold the text.
    fn starts_with_text(&self) -> bool {
        use Meaning::{Review, Text, Title};
        let first = self.record.values().next().map(|(field, _)| field);
        let column = self
            .columns()
            .iter()
            .find(|column| Some(column.field) == first);
        column.is_some_and(|column| {
            column.name.has(Text | Review | Title) || column.name.is_meaningless()
        })
    }

    fn average<'a>(
        &mut self,
        filled: impl Iterator<Item = &'a str>,
        sink: &mut Sink,
    ) -> Result<(), ReadError> {
        let is_whole = |cell: &str| cell.trim_end_matches(".0").parse::<u64>().is_ok();
        if filled.skip(1).all(is_whole) {
            return sink.record(&self.record);
        }
        self.possible_total = Some(self.record.clone());
        Ok(())
    }

    fn data(&mut self, cells: &[impl AsRef<str>], sink: &mut Sink) -> Result<(), ReadError> {
        if let Some(object) = self.as_nested(cells) {
            if nested::emit_lists(&object, &self.parent, sink)? {
                return Ok(());
            }
            let parsed = object.iter().filter(|(_, value)| !value.is_string());
            flatten(parsed, "", &mut self.record, sink)?;
        }
        self.parent.complete(&mut self.record, sink)?;
        sink.record(&self.record)
    }

    /// The row as an object, if it holds more than text: JSON in a cell, or reviews spread over numbered columns.
    fn as_nested(&self, cells: &[impl AsRef<str>]) -> Option<Object> {
        let cells = || self.columns().iter().zip(cells.iter().map(AsRef::as_ref));
        if !cells().any(|(column, cell)| column.spread.is_some() || column.could_nest(cell)) {
            return None;
        }
        let mut object = Object::new();
        let mut listed: Vec<Object> = Vec::new();
        for (column, cell) in cells().filter(|(_, cell)| !cell.is_empty()) {
            if let Some((nth, key)) = &column.spread {
                listed.resize(listed.len().max(nth + 1), Object::new());
                listed[*nth].insert(key.clone(), cell.into());
            } else {
                let parsed = column.could_nest(cell).then(|| parse_nested(cell));
                object.insert(
                    column.heading.clone(),
                    parsed.flatten().unwrap_or_else(|| cell.into()),
                );
            }
        }
        if self.columns().iter().any(|column| column.spread.is_some()) {
            listed.retain(|review| !review.is_empty());
            object.insert("reviews".into(), listed.into());
        }
        Some(object)
    }
}

impl Column {
    /// An object under a meaningless heading may be keyed by anything, and would make fields without end.
    fn could_nest(&self, cell: &str) -> bool {
        let is_object = || cell.starts_with("{\"") || cell.starts_with("{'");
        let is_list = || cell.starts_with('[') && cell[1..].trim_start().starts_with('{');
        (is_list() || (is_object() && !self.name.is_meaningless()))
            && !self.name.has(Meaning::Noise | Meaning::Reply)
    }
}

fn parse_nested(cell: &str) -> Option<Value> {
    serde_json::from_str(cell)
        .ok()
        .or_else(|| python::parse_whole(cell))
}

fn spread(heading: &str) -> Option<(usize, String)> {
    let mut steps = heading.splitn(3, ['/', '.']);
    let list = steps.next()?;
    let nth = steps.next()?.parse().ok().filter(|&nth| nth < COLUMNS)?;
    let key = steps.next()?;
    list.to_lowercase()
        .ends_with("reviews")
        .then(|| (nth, key.to_owned()))
}

fn without_bom(cell: &str) -> &str {
    cell.trim_start_matches('\u{feff}')
}
