//! Finds each field's role from the words of its name and from a sample of its values.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::layout::{Choice, Layout};
use super::names::{self, Name};
use super::record::Record;
use super::{Labelling, Plan, ReadError, Role, dates, ratings};
use crate::text::shortened;

pub const BY_PROSE: &str = "its values are the longest prose";

/// A column and its sampled values.
pub struct Column<'a> {
    pub title: &'a str,
    pub name: Name,
    pub values: Vec<&'a str>,
}

type ValueTest<'a> = &'a dyn Fn(&str) -> bool;

fn is_url(value: &str) -> bool {
    (value.starts_with("http") || value.starts_with("www.") || value.starts_with('/'))
        && !value.contains(' ')
}

fn whole_number(value: &str) -> Option<f64> {
    value
        .parse::<f64>()
        .ok()
        .filter(|number| number.fract() == 0.0)
}

impl Column<'_> {
    /// True of no values too, so that a name alone can speak for a column that is empty so far.
    fn mostly(&self, test: impl Fn(&str) -> bool) -> bool {
        let tested = &self.values[..self.values.len().min(100)];
        tested.iter().filter(|value| test(value)).count() * 2 >= tested.len()
    }

    fn is_wordy(&self) -> bool {
        self.mostly(|value| {
            !is_url(value)
                && (value.contains(char::is_alphabetic) || !value.is_ascii())
                && !value.starts_with(['{'])
        })
    }

    fn mean_length(&self) -> usize {
        self.values.iter().map(|value| value.len()).sum::<usize>() / self.values.len().max(1)
    }

    pub fn distinct(&self) -> usize {
        self.values.iter().collect::<HashSet<_>>().len()
    }

    fn is_prose(&self) -> bool {
        let words = |value: &str| {
            value
                .split(' ')
                .filter(|word| word.contains(char::is_alphabetic))
                .count()
        };
        let sentence = |value: &str| words(value) >= 4 || (!value.is_ascii() && value.len() > 30);
        self.is_wordy()
            && self.mean_length() >= 25
            && self.mostly(sentence)
            && self.distinct() * 4 > self.values.len().min(100)
    }

    /// Counting up from the top of the file, or small enough to: such numbers say nothing of which review it is.
    fn is_row_number(&self) -> bool {
        let numbers: Option<Vec<f64>> = self
            .values
            .iter()
            .map(|value| whole_number(value))
            .collect();
        numbers.is_some_and(|numbers| {
            let steps = numbers
                .windows(2)
                .filter(|pair| (pair[1] - pair[0]).abs() == 1.0)
                .count();
            numbers.iter().all(|&number| number < 100_000.0) || steps * 2 >= numbers.len().max(2)
        })
    }

    /// What the values add to the name's claim on a role; `None` if they rule it out.
    fn suits(&self, role: Role, plan: &Plan) -> Option<i32> {
        let suits = match role {
            Role::Text => {
                return self
                    .is_wordy()
                    .then(|| (self.mean_length() / 10).min(25) as i32);
            }
            Role::Date => {
                let plain = self
                    .mostly(|value| matches!(dates::parse(value), Some(dates::Spelled::Plain(_))));
                return self
                    .mostly(|value| dates::parse(value).is_some())
                    .then_some(8 * i32::from(plain));
            }
            Role::Rating => {
                let averages = self.mostly(|value| {
                    ratings::parse(value).is_some_and(|r| r.value < 5.0 && r.value % 0.5 != 0.0)
                });
                return self
                    .mostly(|value| ratings::parse(value).is_some())
                    .then_some(-12 * i32::from(averages));
            }
            Role::Label => {
                let words = self.mostly(|value| plan.options.label(value).is_some());
                return (plan.labelling == Labelling::PerRecord).then_some(30 * i32::from(words));
            }
            Role::Liked | Role::Disliked | Role::Title => self.is_wordy(),
            Role::Item | Role::ItemId | Role::ItemParent | Role::Author => {
                self.mostly(|value| !is_url(value) && value.len() < 300)
            }
            Role::Site => self.is_wordy() && self.distinct() <= 12,
            Role::Year | Role::Day => self.mostly(|value| whole_number(value).is_some()),
            Role::Month | Role::AuthorId | Role::Verified => true,
            Role::Url => self.mostly(is_url),
            Role::Id => !self.is_row_number() && self.distinct() * 2 > self.values.len(),
            Role::AuthorReviews => self
                .mostly(|value| value.contains(|c: char| c.is_ascii_digit()) && value.len() < 40),
        };
        suits.then_some(0)
    }
}

struct Resolver<'a> {
    columns: Vec<Column<'a>>,
    sample: &'a [&'a Record],
    plan: &'a Plan,
    choices: BTreeMap<Role, Choice>,
}

pub fn resolve<'a>(
    titles: &'a [String],
    sample: &'a [&'a Record],
    plan: &'a Plan,
) -> Result<Layout, ReadError> {
    let column = |title: &'a String| Column {
        title,
        name: Name::new(title),
        values: Vec::new(),
    };
    let mut columns: Vec<Column> = titles.iter().map(column).collect();
    sample
        .iter()
        .flat_map(|record| record.iter())
        .for_each(|(at, value)| columns[at].values.push(value));
    for (title, value) in plan
        .witnesses
        .iter()
        .filter(|witness| !witness.1.is_empty())
    {
        columns
            .iter_mut()
            .filter(|column| column.title == title)
            .for_each(|column| column.values.push(value));
    }
    let mut resolver = Resolver {
        columns,
        sample,
        plan,
        choices: BTreeMap::new(),
    };
    resolver.follow_settings()?;
    Role::ALL
        .into_iter()
        .for_each(|role| resolver.by_name(role));
    resolver.by_values();
    resolver.place_bare_names();
    resolver.doubt_ids();
    resolver.require_reviews()?;
    Layout::new(resolver.choices, &resolver.columns, plan)
}

impl Resolver<'_> {
    fn is_free(&self, at: usize) -> bool {
        !self
            .choices
            .values()
            .any(|choice| choice.columns.contains(&at))
    }

    fn free(&self) -> impl Iterator<Item = (usize, &Column<'_>)> {
        self.columns
            .iter()
            .enumerate()
            .filter(|(at, _)| self.is_free(*at))
    }

    fn chosen(&self, role: Role) -> Option<&Column<'_>> {
        Some(&self.columns[*self.choices.get(&role)?.columns.first()?])
    }

    fn choose(&mut self, role: Role, columns: Vec<usize>, why: &'static str) {
        let fields = columns
            .iter()
            .map(|&at| self.columns[at].title.to_owned())
            .collect();
        self.choices.insert(
            role,
            Choice {
                columns,
                fields,
                why,
            },
        );
    }

    fn fields(&self) -> String {
        let titles: Vec<_> = self
            .columns
            .iter()
            .take(40)
            .map(|column| shortened(column.title, 40))
            .collect();
        titles.join(", ")
    }

    fn follow_settings(&mut self) -> Result<(), ReadError> {
        for (&role, wanted) in &self.plan.options.fields {
            let named = |column: &Column| {
                column
                    .title
                    .trim_start_matches(super::record::PARENT)
                    .eq_ignore_ascii_case(wanted)
            };
            let found = self.columns.iter().position(named);
            if found.is_none() && !wanted.is_empty() {
                let (key, fields) = (role.key(), self.fields());
                return Err(ReadError::Unusable(format!(
                    "`files.fields.{key}` names \"{wanted}\", but its fields are: {fields}"
                )));
            }
            self.choose(role, found.into_iter().collect(), "a setting says so");
        }
        Ok(())
    }

    fn by_name(&mut self, role: Role) {
        let halves = matches!(role, Role::Liked | Role::Disliked);
        if self.choices.contains_key(&role) || (halves && self.choices.contains_key(&Role::Text)) {
            return;
        }
        let score = |(at, column): (usize, &Column)| {
            let points = role.fit(&column.name)? + column.suits(role, self.plan)?;
            Some((points - 45 * i32::from(column.values.is_empty()), at))
        };
        let mut ranked: Vec<_> = self.free().filter_map(score).collect();
        ranked.sort_by_key(|&(points, at)| (-points, at));
        // Records of several makes may spell one role differently: later fields fill in where none before is present.
        let mut chosen: Vec<usize> = Vec::new();
        for (_, at) in ranked {
            let together = |record: &&Record| {
                record.get(at).is_some() && chosen.iter().any(|&other| record.get(other).is_some())
            };
            let stands_in = matches!(
                role,
                Role::Text | Role::Rating | Role::Date | Role::Author | Role::Item
            ) && self.columns[at].name.unknown == 0
                && !self.columns[at]
                    .name
                    .has(names::TRANSLATED | names::BLURB | names::VALUE);
            if chosen.is_empty() || (stands_in && !self.sample.iter().any(together)) {
                chosen.push(at);
            }
        }
        if !chosen.is_empty() {
            self.choose(role, chosen, "its name and its values fit");
        }
    }

    /// For names that mean nothing: CSS classes, other languages, or no header at all.
    fn by_values(&mut self) {
        let nameless = |column: &Column| {
            column.name.is_only(0) && !column.name.inherited && !column.values.is_empty()
        };
        let has_text = [Role::Text, Role::Liked, Role::Disliked]
            .iter()
            .any(|&role| self.chosen(role).is_some_and(|c| !c.values.is_empty()));
        if !has_text && !self.plan.options.fields.contains_key(&Role::Text) {
            let named_title = self
                .choices
                .get(&Role::Title)
                .into_iter()
                .flat_map(|choice| &choice.columns);
            let unnamed = self
                .free()
                .filter(|(_, column)| nameless(column))
                .map(|(at, _)| at);
            let alone = self.columns.len() == 1;
            let prose = unnamed.chain(named_title.copied()).filter(|&at| {
                self.columns[at].is_prose() || (alone && self.columns[at].is_wordy())
            });
            let total =
                |at: &usize| self.columns[*at].mean_length() * self.columns[*at].values.len();
            if let Some(at) = prose.max_by_key(total) {
                self.choices.retain(|_, choice| choice.columns != [at]);
                self.choose(Role::Text, vec![at], BY_PROSE);
            }
        }
        let dated = |value: &str| {
            value.parse::<f64>().is_err() && value.len() < 60 && dates::parse(value).is_some()
        };
        let starred = |value: &str| {
            ratings::parse(value).is_some_and(|r| {
                r.out_of.is_some() && dates::parse(value).is_none() && !value.ends_with('%')
            })
        };
        let labelled = |value: &str| {
            self.plan.labelling == Labelling::PerRecord && self.plan.options.label(value).is_some()
        };
        let tests: [(Role, ValueTest); 3] = [
            (Role::Date, &dated),
            (Role::Rating, &starred),
            (Role::Label, &labelled),
        ];
        let found = tests.map(|(role, test)| {
            let candidate = |column: &Column| {
                (nameless(column) || role == Role::Label) && !column.values.is_empty()
            };
            let mut fitting = self
                .free()
                .filter(|(_, column)| candidate(column) && column.mostly(test));
            (
                role,
                fitting
                    .next()
                    .filter(|_| fitting.next().is_none())
                    .map(|(at, _)| at),
            )
        });
        for (role, at) in found {
            if let Some(at) = at.filter(|_| !self.choices.contains_key(&role)) {
                self.choose(role, vec![at], "it is the only field with such values");
            }
        }
    }

    /// A bare `name` is the item if another field is the author, and else the author unless it repeats like an item.
    fn place_bare_names(&mut self) {
        let repeats = |column: &Column| {
            column.values.len() >= 4 && column.distinct() * 2 <= column.values.len()
        };
        let item_is_code = |this: &Self| {
            !this.plan.options.fields.contains_key(&Role::Item)
                && this
                    .chosen(Role::Item)
                    .is_none_or(|item| item.name.has(names::ID))
        };
        let bare = |column: &Column| {
            let name = &column.name;
            name.has(names::NAME)
                && name.is_only(names::NAME | names::REVIEWS | names::PLURAL)
                && name.unknown == 0
                && !name.inherited
        };
        let found = self
            .free()
            .find(|(_, column)| bare(column) && column.is_wordy())
            .map(|(at, column)| (at, repeats(column)));
        match found {
            Some((at, false)) if !self.choices.contains_key(&Role::Author) => {
                self.choose(
                    Role::Author,
                    vec![at],
                    "it is a name that differs from review to review",
                );
            }
            Some((at, _)) if item_is_code(self) => {
                self.choose(Role::Item, vec![at], "it is a name, and not the author's")
            }
            Some((at, _)) if !self.choices.contains_key(&Role::Author) => {
                self.choose(Role::Author, vec![at], "it is a name, and not the item's");
            }
            _ => {}
        }
        // Beside a place's id, a title that never varies is the place's name.
        if let (Some(title), Some(item)) = (self.chosen(Role::Title), self.chosen(Role::ItemId))
            && item_is_code(self)
            && !title.name.has(names::REVIEWS)
            && repeats(title)
            && title.distinct() == item.distinct()
            && let Some(title) = self.choices.remove(&Role::Title)
        {
            self.choose(
                Role::Item,
                title.columns,
                "it varies only with the item's id",
            );
        }
    }

    /// An id that several authors share is the item's or the page's, and would merge their reviews.
    fn doubt_ids(&mut self) {
        let column = |role| {
            self.choices
                .get(&role)
                .and_then(|choice| choice.columns.first().copied())
        };
        let Some(id) =
            column(Role::Id).filter(|_| !self.plan.options.fields.contains_key(&Role::Id))
        else {
            return;
        };
        let Some(other) = column(Role::Author).or(column(Role::Text)) else {
            return;
        };
        let pairs: HashSet<_> = self
            .sample
            .iter()
            .filter_map(|record| Some((record.get(id)?, record.get(other)?)))
            .collect();
        let ids = pairs
            .iter()
            .map(|pair| pair.0)
            .collect::<HashSet<_>>()
            .len();
        let named = self.columns[id].name.has(names::REVIEWS);
        if ids * 10 < pairs.len() * if named { 5 } else { 8 } {
            self.choices.remove(&Role::Id);
        }
    }

    fn require_reviews(&self) -> Result<(), ReadError> {
        let has = |role| self.chosen(role).is_some();
        // A description beside a name and a score, by no one and at no time, is a listing.
        let only_blurb = self
            .chosen(Role::Text)
            .is_some_and(|text| text.name.is_only(names::BLURB) && text.name.has(names::BLURB))
            && !self.plan.options.fields.contains_key(&Role::Text)
            && !has(Role::Date)
            && !has(Role::Title)
            && self.chosen(Role::Author).is_none_or(|author| {
                !author.name.has(names::AUTHOR) && !author.title.contains('.')
            })
            && !self
                .columns
                .iter()
                .any(|column| column.name.inherited || column.name.has(names::DATE));
        let has_text = (has(Role::Text) && !only_blurb) || has(Role::Liked) || has(Role::Disliked);
        if has_text
            || (has(Role::Rating)
                && (has(Role::Date)
                    || self
                        .chosen(Role::Author)
                        .is_some_and(|a| a.name.has(names::AUTHOR))))
        {
            return Ok(());
        }
        let fields = self.fields();
        Err(ReadError::Unusable(format!(
            "no field holds review text; its fields are: {fields}. If one does, set `files.fields.text`"
        )))
    }
}
