//! Flattens a nested value into fields that are named by their paths, such as `user.name`.

use std::borrow::Cow;

use serde_json::Value;

use crate::formats::ReadError;
use crate::formats::limits::{NESTING, too_deep};
use crate::formats::record::Record;
use crate::formats::sink::Sink;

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

/// Adds the members of an object to a record, each under `prefix` and its own key.
pub fn flatten<'v>(
    members: impl IntoIterator<Item = (&'v String, &'v Value)>,
    prefix: &str,
    record: &mut Record,
    sink: &mut Sink,
) -> Result<(), ReadError> {
    let mut flattener = Flattener {
        path: prefix.to_owned(),
        record,
        sink,
    };
    for (key, value) in members {
        flattener.path.truncate(prefix.len());
        flattener.path.push_str(key);
        flattener.value(value, 1)?;
    }
    Ok(())
}

struct Flattener<'a, 's> {
    path: String,
    record: &'a mut Record,
    sink: &'a mut Sink<'s>,
}

impl Flattener<'_, '_> {
    fn value(&mut self, value: &Value, depth: usize) -> Result<(), ReadError> {
        match value {
            _ if depth > NESTING => Err(too_deep()),
            Value::Object(members) => members
                .iter()
                .try_for_each(|(key, value)| self.member(key, value, depth)),
            Value::Array(list) if list.first().is_some_and(Value::is_object) => {
                self.list(list, depth)
            }
            _ => {
                let field = self.sink.field(&self.path)?;
                self.record.push(field, &cell_text(value));
                Ok(())
            }
        }
    }

    /// An empty key stands for the value itself, as an XML element's text does beside its attributes.
    fn member(&mut self, key: &str, value: &Value, depth: usize) -> Result<(), ReadError> {
        let length = self.path.len();
        if !key.is_empty() {
            self.path.extend([".", key]);
        }
        self.value(value, depth + 1)?;
        self.path.truncate(length);
        Ok(())
    }

    /// Of a list of like things, such as photos, only the first can play a role. But each thing in a list of kinds is
    /// read: `[{"developerComment": …}, {"userComment": …}]`.
    fn list(&mut self, list: &[Value], depth: usize) -> Result<(), ReadError> {
        if list.len() > 1 && self.sink.delivers_rows() {
            let field = self.sink.field(&self.path)?;
            self.record
                .push_unread(field, &Value::from(list).to_string());
        }
        let mut kinds = Vec::new();
        for (at, element) in list.iter().take(NESTING).enumerate() {
            let kind = kind_of(element);
            if at == 0 || (kind.is_some() && !kinds.contains(&kind)) {
                self.member("0", element, depth)?;
                kinds.push(kind);
            }
        }
        Ok(())
    }
}

/// The key of an object that only wraps another.
fn kind_of(value: &Value) -> Option<&str> {
    let members = value.as_object().filter(|members| members.len() == 1)?;
    let (key, inner) = members.iter().next()?;
    inner.is_object().then_some(key)
}
