//! The fields of one table: a file, a sheet or an archive's entry.

use foldhash::HashMap;

use super::ReadError;
use super::limits::COLUMNS;
use super::record::Record;
use super::roles::{FieldName, INHERITED, Meaning, Role};
use crate::text::shortened;

#[derive(Default)]
pub struct Table {
    pub format: String,
    /// By the number of each field.
    pub titles: Vec<String>,
    numbers: HashMap<String, usize>,
    /// For each field, its namesake that reviews inherit, if there is one: `^name` for `name`.
    namesakes: HashMap<usize, usize>,
}

impl Table {
    pub fn number_of(&self, title: &str) -> Option<usize> {
        self.numbers.get(title).copied()
    }

    pub fn add(&mut self, title: &str) -> Result<usize, ReadError> {
        let number = self.titles.len();
        if number == COLUMNS {
            return Err(ReadError::Unusable(format!(
                "it has more than {COLUMNS} fields"
            )));
        }
        let pair = match title.strip_prefix(INHERITED) {
            Some(own) => self.number_of(own).map(|own| (own, number)),
            None => self
                .number_of(&format!("{INHERITED}{title}"))
                .map(|inherited| (number, inherited)),
        };
        self.namesakes.extend(pair);
        self.numbers.insert(title.into(), number);
        self.titles.push(title.into());
        Ok(number)
    }

    /// Whether a record is a place without reviews: its own fields are those that reviews inherit from other places.
    pub fn is_bare_place(&self, record: &Record) -> bool {
        if self.namesakes.is_empty() {
            return false;
        }
        if self.is_preamble(record) {
            return true;
        }
        let (mut own, mut of_place) = (0, 0);
        for (field, _) in record
            .values()
            .filter(|&(field, _)| !self.titles[field].starts_with(INHERITED))
        {
            own += 1;
            match self.namesakes.get(&field) {
                Some(&namesake) => of_place += usize::from(record.get(namesake).is_none()),
                None if is_review_text(&self.titles[field]) => return false,
                None => {}
            }
        }
        of_place * 2 > own
    }

    /// A dump's `{"type": "header", "comment": …}` beside its `{"type": "table", "data": […]}`.
    fn is_preamble(&self, record: &Record) -> bool {
        let titles = || record.values().map(|(field, _)| &*self.titles[field]);
        let is_typed_like_wrapper = record.values().any(|(field, _)| {
            self.namesakes.contains_key(&field)
                && FieldName::of(&self.titles[field]).has(Meaning::Noise)
        });
        let is_of_review = |title: &str| {
            let roles = Role::Rating | Role::Date | Role::Author;
            title.starts_with(INHERITED) || roles.iter().any(|role| role.claim(title).is_some())
        };
        is_typed_like_wrapper && !titles().any(is_of_review)
    }

    pub fn holds_no_reviews(&self) -> String {
        if self.titles.is_empty() {
            "it holds no reviews".into()
        } else {
            format!(
                "it holds no reviews; its fields are: {}",
                self.listed_titles()
            )
        }
    }

    /// For a message.
    pub fn listed_titles(&self) -> String {
        shortened(&self.titles.join(", "), 400).into_owned()
    }
}

fn is_review_text(title: &str) -> bool {
    Role::Text.claim(title).is_some() && !FieldName::of(title).has(Meaning::Blurb)
}
