//! The names of products or users, where a file lists them apart and its reviews give only their ids.

use foldhash::HashMap;
use serde_json::Value;

use super::{Object, cell_text};
use crate::formats::ReadError;
use crate::formats::record::Record;
use crate::formats::roles::{FieldName, INHERITED, Meaning, Role};
use crate::formats::sink::Sink;

pub struct Directory {
    /// The role of the ids in a review.
    id_role: Role,
    /// The field that the names are given under, such as `products.name`.
    title: String,
    names: HashMap<String, String>,
}

impl Directory {
    /// An empty one, if `key` names a list of items or authors.
    pub fn for_key(key: &str) -> Option<Self> {
        let title = format!("{key}.name");
        if FieldName::of(key).is_meaningless() {
            return None;
        }
        let id_role = match (Role::Item.claim(&title), Role::Author.claim(&title)) {
            (Some(_), _) => Role::ItemId,
            (_, Some(_)) => Role::AuthorId,
            _ => return None,
        };
        Some(Self {
            id_role,
            title,
            names: HashMap::default(),
        })
    }

    /// Those in a member of the object around a list of reviews: a list, a map by id, or an object that holds some.
    pub fn all_in(key: &str, value: &Value) -> Vec<Self> {
        match value.as_object() {
            Some(members) if Self::for_key(key).is_none() => members
                .iter()
                .filter_map(|(key, value)| Self::from_entries(key, value))
                .collect(),
            _ => Vec::from_iter(Self::from_entries(key, value)),
        }
    }

    fn from_entries(key: &str, entries: &Value) -> Option<Self> {
        let listed = entries.as_array().into_iter().flatten();
        let mapped = entries.as_object().into_iter().flat_map(Object::values);
        let mut entries = listed.chain(mapped).map_while(Value::as_object).peekable();
        entries.peek()?;
        let mut directory = Self::for_key(key)?;
        entries.for_each(|entry| directory.add(entry));
        (!directory.names.is_empty()).then_some(directory)
    }

    pub fn add(&mut self, entry: &Object) {
        use Meaning::{Author, Code, Id, Item, Name, Seller, Title};
        let members = |needed| {
            entry.iter().filter(move |(key, _)| {
                let name = FieldName::of(key);
                name.has(needed)
                    && name.is_only(needed | Item | Seller | Author)
                    && name.unknown == 0
            })
        };
        if let Some((_, name)) = members(Name | Title).chain(members(Name | Author)).next() {
            for (_, id) in members(Id | Code) {
                self.names
                    .insert(cell_text(id).into(), cell_text(name).into());
            }
        }
    }

    /// Reviews inherit the fields around them, and so the ids in this directory too.
    fn is_own_entry(&self, title: &str) -> bool {
        title.starts_with(INHERITED) && title.contains(self.title.trim_end_matches("name"))
    }

    /// Adds the name that a record's id stands for.
    pub fn complete(&self, record: &mut Record, sink: &mut Sink) -> Result<(), ReadError> {
        let name = record.values().find_map(|(field, id)| {
            let name = self.names.get(id)?;
            let title = sink.title(field);
            let is_reference = self.id_role.claim(title).is_some() && !self.is_own_entry(title);
            is_reference.then_some(name)
        });
        if let Some(name) = name {
            record.push(sink.field(&self.title)?, name);
        }
        Ok(())
    }
}
