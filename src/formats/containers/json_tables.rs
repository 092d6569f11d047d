//! JSON documents that hold a table by column, or as a header and rows, the ways that pandas writes them.

use serde_json::Value;

use crate::formats::ReadError;
use crate::formats::records::nested::{self, Parent};
use crate::formats::records::{Grid, Object, cell_text, lists};
use crate::formats::sink::Sink;

/// Emits a file's outermost value.
pub fn emit_document(document: &Value, sink: &mut Sink) -> Result<(), ReadError> {
    let parent = Parent::default();
    if let (Some(Value::Array(header)), Some(Value::Array(rows))) =
        (document.get("columns"), document.get("data"))
        && header.iter().all(Value::is_string)
        && rows.iter().all(Value::is_array)
    {
        let header: Vec<String> = header
            .iter()
            .map(|heading| cell_text(heading).into())
            .collect();
        let mut grid = Grid::with_header(&header, parent, sink)?;
        for row in rows.iter().filter_map(Value::as_array) {
            grid.row(&row.iter().map(cell_text).collect::<Vec<_>>(), sink)?;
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
