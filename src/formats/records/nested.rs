//! Walks a nested value down to its reviews, and gives each what it inherits from the objects around it.

use std::rc::Rc;

use serde_json::Value;

use super::flatten::flatten;
use super::lists::{self, Evidence};
use super::{Directory, Object, cell_text};
use crate::formats::ReadError;
use crate::formats::record::Record;
use crate::formats::roles::{DAY_KEY, FieldName, INHERITED, ITEM_KEY, Meaning, SITE_KEY};
use crate::formats::sink::{NO_REVIEWS_LISTED, Sink};
use crate::formats::values::{dates, kinds};

/// An object with more in it is a map, of items or of translations, and has nothing to pass on.
pub const MOST_INHERITED: usize = 200;

/// What reviews have from the objects that they are listed in.
#[derive(Clone, Default)]
pub struct Parent {
    record: Record,
    directories: Vec<Rc<Directory>>,
    /// In XML, where a key is an element's name and never data.
    has_fixed_keys: bool,
}

impl Parent {
    pub fn with_fixed_keys() -> Self {
        Self {
            has_fixed_keys: true,
            ..Self::default()
        }
    }

    pub fn with_directories(directories: Vec<Rc<Directory>>) -> Self {
        Self {
            directories,
            ..Self::default()
        }
    }

    /// The parent of the reviews under `key`, given the other members of the object. The nearest object comes first.
    pub fn enter<'v>(
        &self,
        members: impl Iterator<Item = (&'v String, &'v Value)> + Clone,
        key: ListKey,
        sink: &mut Sink,
    ) -> Result<Self, ReadError> {
        let mut inner = Self {
            record: Record::default(),
            ..self.clone()
        };
        // A feed's title and author are its publisher's.
        let is_feed = FieldName::of(key.text).has(Meaning::Entry);
        let plain = members.clone().filter(|(name, value)| {
            !value.is_array()
                && count_values(value) <= MOST_INHERITED
                && (!is_feed || FieldName::of(name).has(Meaning::Item))
        });
        flatten(
            plain,
            INHERITED.encode_utf8(&mut [0; 4]),
            &mut inner.record,
            sink,
        )?;
        if let Some(title) = key.field().filter(|_| !self.has_fixed_keys) {
            inner.record.push(sink.field(title)?, key.text);
        }
        for (field, value) in self.record.values() {
            if inner.record.get(field).is_none() {
                inner.record.push(field, value);
            }
        }
        let directories = members.flat_map(|(name, value)| Directory::all_in(name, value));
        inner.directories.extend(directories.map(Rc::new));
        Ok(inner)
    }

    /// Adds to a review's record the names that its ids stand for.
    pub fn complete(&self, record: &mut Record, sink: &mut Sink) -> Result<(), ReadError> {
        self.directories
            .iter()
            .try_for_each(|directory| directory.complete(record, sink))
    }
}

fn count_values(value: &Value) -> usize {
    value
        .as_object()
        .map_or(1, |members| members.values().map(count_values).sum())
}

/// The key that a list of reviews is under.
#[derive(Clone, Copy)]
pub struct ListKey<'a> {
    pub text: &'a str,
    /// Other keys of the same object have lists too.
    pub has_siblings: bool,
}

impl ListKey<'_> {
    /// The field that the key is a value of; `None` if it only wraps the list.
    fn field(self) -> Option<&'static str> {
        if dates::is_unmistakable(self.text) {
            Some(DAY_KEY)
        } else if kinds::is_known_site(self.text) {
            Some(SITE_KEY)
        } else {
            self.is_item().then_some(ITEM_KEY)
        }
    }

    fn is_item(self) -> bool {
        use Meaning::{Item, List, Review, Text};
        /// Fewer digits number a page or a row.
        const SHORTEST_ID: usize = 5;
        let key = self.text;
        let name = FieldName::of(key);
        if key.bytes().all(|byte| byte.is_ascii_digit()) {
            return key.len() >= SHORTEST_ID;
        }
        if name.unknown == 0 {
            return name.has(Item)
                && !name.has(Review)
                && (key.contains(' ') || name.number.is_some());
        }
        let is_identifier = key.chars().all(|c| c.is_alphabetic() || "_@$".contains(c));
        let is_wrapper = name.has(Review | List | Text)
            || (!self.has_siblings
                && !key.starts_with(char::is_uppercase)
                && key.to_uppercase() != key);
        !(kinds::is_category(key) || (is_identifier && is_wrapper))
    }
}

/// Emits a review, or each review that is listed in the value.
pub fn emit(value: &Value, parent: &Parent, sink: &mut Sink) -> Result<(), ReadError> {
    match value {
        Value::Null => Ok(()),
        Value::Array(values) => values
            .iter()
            .try_for_each(|value| emit(value, parent, sink)),
        Value::Object(object) if lists::is_keyed_list(object) => object
            .values()
            .try_for_each(|value| emit(value, parent, sink)),
        Value::Object(object) => {
            if emit_lists(object, parent, sink)? {
                return Ok(());
            }
            let mut record = parent.record.clone();
            flatten(object, "", &mut record, sink)?;
            parent.complete(&mut record, sink)?;
            sink.record(&record)
        }
        bare => {
            let mut record = parent.record.clone();
            record.push(sink.field("#1")?, &cell_text(bare));
            sink.record(&record)
        }
    }
}

/// Emits the reviews that an object lists. False if it has no list, and so may be a review itself.
pub fn emit_lists(object: &Object, parent: &Parent, sink: &mut Sink) -> Result<bool, ReadError> {
    let lists = lists::find(object);
    let inherited = if object.len() > MOST_INHERITED {
        0
    } else {
        object.len()
    };
    let members = object.iter().take(inherited);
    let others = members.filter(|(key, _)| !lists.iter().any(|list| list.key == *key));
    for list in &lists {
        let key = ListKey {
            text: list.key,
            has_siblings: lists.len() > 1,
        };
        let inner = parent.enter(others.clone(), key, sink)?;
        if list.evidence == Evidence::Empty {
            sink.skip(NO_REVIEWS_LISTED, &inner.record)?;
            break;
        }
        emit(list.value, &inner, sink)?;
    }
    Ok(!lists.is_empty())
}
