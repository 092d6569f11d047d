//! Flattens nested values into records, and finds the lists of reviews within them.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::ReadError;
use super::grid::Grid;
use super::limits::NESTING;
use super::names::{self, Name};
use super::record::{PARENT, Record};
use super::roles::names_text;
use super::sink::Sink;

type Object = Map<String, Value>;

pub fn too_deep() -> ReadError {
    ReadError::Unusable(format!("it is nested more than {NESTING} levels deep"))
}

pub fn cell_text(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => text.into(),
        Value::Null | Value::Object(_) => "".into(),
        Value::Array(parts) => parts
            .iter()
            .map(cell_text)
            .collect::<Vec<_>>()
            .join(" ")
            .into(),
        other => other.to_string().into(),
    }
}

/// Emits a file's outermost value, which may be a table stored by column.
pub fn emit_document(value: &Value, sink: &mut Sink) -> Result<(), ReadError> {
    let Some(object) = value.as_object() else {
        return emit(value, &Record::default(), sink);
    };
    if let (Some(names @ Value::Array(_)), Some(Value::Array(rows))) =
        (object.get("columns"), object.get("data"))
    {
        let mut grid = Grid::default();
        for row in std::iter::once(names)
            .chain(rows)
            .filter_map(Value::as_array)
        {
            grid.row(&row.iter().map(cell_text).collect::<Vec<_>>(), sink)?;
        }
        return grid.finish(sink);
    }
    let columns: Option<Vec<Vec<&Value>>> = object.values().map(column_cells).collect();
    let rows = columns
        .as_ref()
        .and_then(|columns| Some(columns.first()?.len()))
        .unwrap_or(0);
    match columns.filter(|columns| columns.iter().all(|column| column.len() == rows)) {
        Some(columns) if rows > 0 && object.keys().any(|key| names_text(&Name::new(key))) => {
            (0..rows).try_for_each(|at| {
                let row = object
                    .keys()
                    .zip(&columns)
                    .map(|(key, column)| (key.clone(), column[at].clone()));
                emit(&Value::Object(row.collect()), &Record::default(), sink)
            })
        }
        _ => emit(value, &Record::default(), sink),
    }
}

fn column_cells(column: &Value) -> Option<Vec<&Value>> {
    match column {
        Value::Array(cells) if !cells.iter().any(Value::is_object) => Some(cells.iter().collect()),
        Value::Object(cells) if cells.keys().all(|key| key.parse::<u64>().is_ok()) => {
            Some(cells.values().collect())
        }
        _ => None,
    }
}

/// Emits a review, or each review listed in it. `parent` holds the cells inherited from enclosing objects.
pub fn emit(value: &Value, parent: &Record, sink: &mut Sink) -> Result<(), ReadError> {
    let mut record = parent.clone();
    match value {
        Value::Array(_) => return emit_list(value, parent, sink),
        Value::Object(object) => {
            let mut lists = lists(object).peekable();
            if lists.peek().is_some() {
                return lists.try_for_each(|(key, list)| {
                    emit_list(list, &context(object, key, parent, sink)?, sink)
                });
            }
            flatten(object.iter(), &mut String::new(), 0, &mut record, sink)?;
        }
        Value::Null => return Ok(()),
        bare => record.push(sink.column("#1")?, &cell_text(bare)),
    }
    sink.record(&record)
}

pub fn emit_list(list: &Value, parent: &Record, sink: &mut Sink) -> Result<(), ReadError> {
    match list {
        Value::Array(values) => values
            .iter()
            .try_for_each(|value| emit(value, parent, sink)),
        other => emit(other, parent, sink),
    }
}

/// The cells that reviews under `key` inherit. A key that is no word for a list names their item.
pub fn context(
    object: &Object,
    key: &str,
    parent: &Record,
    sink: &mut Sink,
) -> Result<Record, ReadError> {
    let mut record = Record::default();
    let plain = object.iter().filter(|(name, value)| {
        !value.is_array() && *name != key && !holds_reviews(name, value, false)
    });
    // An object keyed by hotel has nothing else to pass on, and must not be searched once for each key.
    flatten(
        plain.take(if object.len() > 200 { 0 } else { 200 }),
        &mut PARENT.to_string(),
        0,
        &mut record,
        sink,
    )?;
    let listing = Name::new(key).has(names::REVIEWS | names::LIST) || key.parse::<u64>().is_ok();
    if !listing
        && object
            .get(key)
            .is_none_or(|list| list.is_array() || !is_review(list))
        && record.iter().next().is_none()
    {
        record.push(sink.column(&format!("{PARENT}item"))?, key);
    }
    parent
        .iter()
        .for_each(|(column, value)| record.push(column, value));
    Ok(record)
}

fn flatten<'a>(
    members: impl Iterator<Item = (&'a String, &'a Value)>,
    path: &mut String,
    depth: usize,
    record: &mut Record,
    sink: &mut Sink,
) -> Result<(), ReadError> {
    if depth == NESTING {
        return Err(too_deep());
    }
    let base = path.len();
    for (key, value) in members {
        path.push_str(key);
        // Of a list of objects, such as photos, only the first is kept: no role is found in the rest.
        match value.as_object().or_else(|| value.get(0)?.as_object()) {
            Some(inner) => {
                path.push_str(if value.is_array() { ".0." } else { "." });
                flatten(inner.iter(), path, depth + 1, record, sink)?;
            }
            None => record.push(sink.column(path)?, &cell_text(value)),
        }
        path.truncate(base);
    }
    Ok(())
}

/// The members of an object that are lists of reviews.
fn lists(object: &Object) -> impl Iterator<Item = (&String, &Value)> {
    let own_text = std::cell::LazyCell::new(|| has_own_text(object));
    let keyed = object.len() > 1
        && object.values().all(Value::is_object)
        && object.values().take(20).all(is_review);
    let nests = |value: &Value| {
        value.is_array()
            || value.as_object().is_some_and(|inner| {
                inner.values().any(Value::is_array) || inner.values().any(Value::is_object)
            })
    };
    object
        .iter()
        .filter(move |(key, value)| keyed || (nests(value) && holds_reviews(key, value, *own_text)))
}

fn has_own_text(object: &Object) -> bool {
    let is_text = |value: &Value| {
        value.is_string() || value.get(0).is_some_and(Value::is_string) || value.is_null()
    };
    let own = |name: Name| names_text(&name) && !name.has(names::BLURB | names::PLURAL);
    object
        .iter()
        .any(|(key, value)| is_text(value) && own(Name::new(key)))
}

fn is_review(value: &Value) -> bool {
    let telling = |(key, value): (&String, &Value)| match value {
        Value::Object(inner) if !inner.contains_key("label") => {
            !Name::new(key).has(names::REPLY | names::NOISE) && is_review(value)
        }
        _ => names_text(&Name::new(key)),
    };
    value
        .as_object()
        .is_some_and(|object| object.iter().any(telling))
}

/// `beside_text` says that the object around it has a text of its own, and so is probably a review itself.
pub fn holds_reviews(key: &str, value: &Value, beside_text: bool) -> bool {
    if !value.is_array() && !value.is_object() {
        return false;
    }
    let name = Name::new(key);
    let named = name.has(names::REVIEWS)
        && name.has(names::PLURAL | names::LIST)
        && !name.has(names::AGGREGATE);
    if name.has(names::REPLY | names::NOISE) || (beside_text && !named) {
        return false;
    }
    let holds = |value: &Value| {
        is_review(value)
            || value
                .as_object()
                .is_some_and(|inner| lists(inner).next().is_some())
    };
    let is_prose = |value: &Value| {
        value
            .as_str()
            .is_some_and(|text| text.len() > 40 && !text.contains("://"))
    };
    match value {
        Value::Array(values) if values.is_empty() => named && !beside_text,
        Value::Array(values) if values[0].is_object() => values.iter().take(20).any(holds),
        Value::Array(values) => {
            (named || name.is_only(0) || name.is_only(names::ITEM) || name.is_only(names::LIST))
                && values.iter().take(20).any(is_prose)
        }
        Value::Object(inner) => lists(inner).next().is_some(),
        _ => false,
    }
}
