//! JSON documents that hold a table by column, or as a header and rows, as pandas and Google Sheets write them.

use serde_json::Value;

use crate::formats::ReadError;
use crate::formats::records::header::named_cells;
use crate::formats::records::nested::{self, Parent};
use crate::formats::records::{Grid, Object, cell_text, lists};
use crate::formats::sink::Sink;

/// Emits a file's outermost value.
pub fn emit_document(document: &Value, sink: &mut Sink) -> Result<(), ReadError> {
    let parent = Parent::default();
    if let Some(Rows { header, rows }) = document.as_object().and_then(Rows::find) {
        let mut grid = Grid::with_header(&header, parent, sink)?;
        for row in rows {
            grid.row(&texts(row), sink)?;
        }
        return grid.finish(sink);
    }
    let Some((object, columns)) = document
        .as_object()
        .and_then(|object| Some((object, columns(object)?)))
    else {
        return nested::emit(document, &parent, sink);
    };
    for at in 0..columns[0].len() {
        let row = object
            .keys()
            .zip(&columns)
            .map(|(key, column)| (key.clone(), column[at].clone()));
        nested::emit(&Value::Object(row.collect()), &parent, sink)?;
    }
    Ok(())
}

/// The values of each member, if they are the columns of a table.
fn columns(object: &Object) -> Option<Vec<Vec<&Value>>> {
    let first = object.values().next()?;
    let columns: Vec<Vec<&Value>> = object
        .values()
        .map(|column| cells(column, first))
        .collect::<Option<_>>()?;
    let is_even = !columns[0].is_empty()
        && columns
            .iter()
            .all(|column| column.len() == columns[0].len());
    let is_numbered = first
        .as_object()
        .is_some_and(|rows| rows.keys().all(|key| key.parse::<u64>().is_ok()));
    let has_fields_for_rows = first
        .as_object()
        .is_some_and(|rows| rows.keys().any(|key| lists::names_text(key)));
    let is_table =
        object.keys().any(|key| lists::names_text(key)) || (is_numbered && object.len() > 1);
    let holds_reviews = columns.iter().any(|column| {
        column
            .first()
            .is_some_and(|cell| lists::is_one_review(cell))
    });
    (is_even
        && is_table
        && !has_fields_for_rows
        && !holds_reviews
        && (is_numbered || first.is_array() || object.len() > 1))
        .then_some(columns)
}

/// A column is a list, or an object with the same keys as the first column.
fn cells<'v>(column: &'v Value, first: &Value) -> Option<Vec<&'v Value>> {
    match (column, first) {
        (Value::Array(cells), Value::Array(_)) if !cells.iter().any(Value::is_object) => {
            Some(cells.iter().collect())
        }
        (Value::Object(cells), Value::Object(first)) if cells.keys().eq(first.keys()) => {
            Some(cells.values().collect())
        }
        _ => None,
    }
}

/// A table whose rows are lists of cells.
struct Rows<'v> {
    header: Vec<String>,
    rows: &'v [Value],
}

impl<'v> Rows<'v> {
    /// The header is a member called `columns`, or else the first row.
    fn find(document: &'v Object) -> Option<Self> {
        let is_table = |rows: &&Vec<Value>| !rows.is_empty() && rows.iter().all(Value::is_array);
        let columns = (document.get("columns"))
            .filter(|header| {
                header
                    .as_array()
                    .is_some_and(|names| names.iter().all(Value::is_string))
            })
            .map(texts);
        // pandas' `index` may be a list of lists too, and comes first.
        let tables = document.values().rev().filter_map(Value::as_array);
        tables.filter(is_table).find_map(|rows| match &columns {
            Some(header) => Some(Self {
                header: header.clone(),
                rows,
            }),
            None => {
                let header = texts(&rows[0]);
                (named_cells(&header) >= 2).then(|| Self {
                    header,
                    rows: &rows[1..],
                })
            }
        })
    }
}

fn texts(row: &Value) -> Vec<String> {
    let cells = row.as_array().into_iter().flatten();
    cells.map(|cell| cell_text(cell).into()).collect()
}
