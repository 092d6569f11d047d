//! Rows of cells, from delimited text or a sheet: finds the header, and makes records of what follows it.

use serde_json::{Map, Value};

use super::names::{Name, REVIEWS};
use super::record::Record;
use super::roles::names_a_role;
use super::sink::Sink;
use super::{ReadError, nested};

/// The header is looked for among this many rows that are not empty.
const OPENING_ROWS: usize = 12;

fn could_be_name(cell: &str) -> bool {
    let cell = cell.trim();
    cell.len() <= 80
        && cell.split_whitespace().count() <= 6
        && !cell.ends_with(['.', '!'])
        && !cell.contains("://")
}

fn is_number(cell: &str) -> bool {
    cell.starts_with(|c: char| c.is_ascii_digit()) && !cell.contains(char::is_alphabetic)
}

/// How many cells name a role, if the row could be a header at all.
pub fn named_cells(row: &[String]) -> usize {
    let named = || {
        row.iter()
            .filter(|cell| names_a_role(&Name::new(cell), row.len() == 1))
            .count()
    };
    let values = row
        .iter()
        .filter(|cell| !could_be_name(cell) || is_number(cell))
        .count();
    if values == 0 || (row.len() > 6 && values * 4 < row.len() && named() > 2) {
        named()
    } else {
        0
    }
}

/// A row of totals under the table, or of units or dashes under its header.
fn is_furniture<'a>(cells: impl Iterator<Item = &'a str> + Clone) -> bool {
    const TOTALS: [&str; 9] = [
        "total",
        "totals",
        "sum",
        "average",
        "mean",
        "grand total",
        "summe",
        "gesamt",
        "moyenne",
    ];
    let mut filled = cells.filter(|cell| !cell.is_empty());
    let is_unit = |cell: &str| {
        cell.len() <= 14
            && (cell.starts_with(['(', '['])
                && cell.ends_with([')', ']'])
                && !cell.contains(['\'', '"'])
                || cell.bytes().all(|byte| byte == b'-'))
    };
    let is_total = |cell: &str| {
        TOTALS
            .iter()
            .any(|word| word.eq_ignore_ascii_case(cell.trim_end_matches(':')))
    };
    filled.clone().all(is_unit)
        || (filled.next().is_some_and(is_total)
            && filled.clone().next().is_some()
            && filled.all(is_number))
}

#[derive(Default)]
pub struct Grid {
    opening: Vec<Result<Vec<String>, String>>,
    /// Set once the opening rows are settled. Made up for a table that has none.
    header: Option<Vec<String>>,
    columns: Vec<usize>,
    /// Positions whose cells may hold nested data.
    nesting: Vec<usize>,
    reordered: bool,
    /// In a sheet a cell beyond the header is a note in the margin; in delimited text it means shifted fields.
    has_margin: bool,
    record: Record,
}

impl Grid {
    pub fn for_sheet() -> Self {
        Self {
            has_margin: true,
            ..Self::default()
        }
    }

    pub fn width(&self) -> Option<usize> {
        self.header.as_ref().map(Vec::len)
    }

    pub fn follows_first_header(&self) -> bool {
        self.header.is_some() && !self.reordered
    }

    pub fn row(&mut self, cells: &[impl AsRef<str>], sink: &mut Sink) -> Result<(), ReadError> {
        let cell = |at: usize| cells[at].as_ref().trim();
        let filled = (0..cells.len())
            .rfind(|&at| !cell(at).is_empty())
            .map_or(0, |last| last + 1);
        let owned = || {
            (0..cells.len())
                .map(|at| cell(at).to_owned())
                .collect::<Vec<_>>()
        };
        match &self.header {
            _ if filled == 0 => Ok(()),
            Some(_) if is_furniture((0..filled).map(cell)) => Ok(()),
            None => self.hold(Ok(owned()), sink),
            Some(header)
                if (0..filled).all(|at| {
                    header
                        .iter()
                        .any(|name| name == cell(at).trim_start_matches('\u{feff}'))
                }) && filled * 2 > header.len() =>
            {
                // A second run appended to the file, perhaps with its columns in another order.
                let again: Vec<_> = owned()
                    .iter()
                    .map(|name| name.trim_start_matches('\u{feff}').to_owned())
                    .collect();
                self.reordered |= again != *header;
                self.adopt(again, sink)
            }
            Some(header) if filled > header.len() && !self.has_margin => sink.bad(format!(
                "it has {filled} fields and the header has {}; is a separator unquoted?",
                header.len()
            )),
            Some(header) => {
                if let Some(object) = self.nested_object(header, cells) {
                    return nested::emit(&object, &Record::default(), sink);
                }
                self.record.clear();
                (0..filled.min(header.len()))
                    .for_each(|at| self.record.push(self.columns[at], cell(at)));
                sink.record(&self.record)
            }
        }
    }

    pub fn bad(&mut self, cause: String, sink: &mut Sink) -> Result<(), ReadError> {
        if self.header.is_some() {
            sink.bad(cause)
        } else {
            self.hold(Err(cause), sink)
        }
    }

    fn hold(&mut self, row: Result<Vec<String>, String>, sink: &mut Sink) -> Result<(), ReadError> {
        self.opening.push(row);
        if self.opening.len() < OPENING_ROWS {
            Ok(())
        } else {
            self.finish(sink)
        }
    }

    /// Settles the header, and passes on the rows that were held back to find it.
    pub fn finish(&mut self, sink: &mut Sink) -> Result<(), ReadError> {
        let mut opening = std::mem::take(&mut self.opening);
        if opening.is_empty() {
            return Ok(());
        }
        let width = opening.iter().flatten().map(Vec::len).max().unwrap_or(0);
        let header = match header_row(&opening) {
            Some(at) => opening
                .drain(..=at)
                .next_back()
                .and_then(Result::ok)
                .unwrap_or_default(),
            None => vec![String::new(); width],
        };
        self.adopt(header, sink)?;
        opening.into_iter().try_for_each(|row| match row {
            Ok(cells) => self.row(&cells, sink),
            Err(cause) => sink.bad(cause),
        })
    }

    fn adopt(&mut self, header: Vec<String>, sink: &mut Sink) -> Result<(), ReadError> {
        self.columns.clear();
        for (at, name) in header.iter().enumerate() {
            let column = if name.is_empty() {
                None
            } else {
                Some(sink.column(name)?)
            };
            let column = column.filter(|column| !self.columns.contains(column));
            self.columns.push(
                column.map_or_else(|| sink.column(format!("{name} #{}", at + 1).trim()), Ok)?,
            );
        }
        self.nesting = (0..header.len())
            .filter(|&at| Name::new(&header[at]).has(REVIEWS))
            .collect();
        self.header = Some(header);
        Ok(())
    }

    /// The row as an object, if it lists reviews: as JSON in a cell, or spread over `reviews/0/text`, `reviews/1/text`.
    fn nested_object(&self, header: &[String], cells: &[impl AsRef<str>]) -> Option<Value> {
        fn spread(name: &str) -> Option<(usize, &str)> {
            let mut parts = name.splitn(3, ['/', '.']);
            let (list, nth, field) = (parts.next()?, parts.next()?.parse().ok()?, parts.next()?);
            (list.to_lowercase().ends_with("reviews") && nth < super::limits::COLUMNS)
                .then_some((nth, field))
        }
        let (mut object, mut listed) = (Map::new(), Vec::new());
        for (name, cell) in self
            .nesting
            .iter()
            .filter_map(|&at| Some((&header[at], cells.get(at)?.as_ref())))
        {
            if let Some((nth, field)) = spread(name).filter(|_| !cell.is_empty()) {
                listed.resize(listed.len().max(nth + 1), Map::new());
                listed[nth].insert(field.into(), cell.into());
            } else if let Some(Ok(list @ Value::Array(_))) =
                cell.starts_with('[').then(|| serde_json::from_str(cell))
                && list[0].is_object()
            {
                object.insert(name.clone(), list);
            }
        }
        if !listed.is_empty() {
            object.insert("reviews".into(), listed.into());
        }
        if object.is_empty() {
            return None;
        }
        for (name, cell) in header
            .iter()
            .zip(cells)
            .filter(|(name, _)| spread(name).is_none())
        {
            object.entry(name).or_insert_with(|| cell.as_ref().into());
        }
        Some(object.into())
    }
}

/// The row that names the most roles or, failing that, the first full one if it could be names at all.
fn header_row(opening: &[Result<Vec<String>, String>]) -> Option<usize> {
    let filled = |row: &[String]| row.iter().filter(|cell| !cell.is_empty()).count();
    let widest = opening.iter().flatten().map(|row| filled(row)).max()?;
    let rows = opening
        .iter()
        .enumerate()
        .filter_map(|(at, row)| Some((at, row.as_ref().ok()?)));
    let mut full = rows.filter(|(_, row)| filled(row) * 2 > widest);
    let (first, first_row) = full.clone().next()?;
    let named = full
        .by_ref()
        .rev()
        .map(|(at, row)| (named_cells(row), at))
        .max_by_key(|(named, _)| *named)?;
    let is_code = |cell: &String| {
        could_be_name(cell) && !is_number(cell) && (widest > 1 || !cell.contains(' '))
    };
    let numbered = first_row
        .iter()
        .enumerate()
        .all(|(at, cell)| cell.is_empty() || cell.parse().is_ok_and(|n: usize| n <= at));
    match named {
        (2.., at) => Some(at),
        (1, at) if at == first || widest == 1 => Some(at),
        _ => (numbered || first_row.iter().all(is_code)).then_some(first),
    }
}
