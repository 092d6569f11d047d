//! The choices made for one table, and how a record becomes a review under them.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use super::clean::{clean_author, clean_name, clean_text, clean_title};
use super::dates::{self, DateOrder};
use super::names::TRANSLATED;
use super::record::Record;
use super::resolve::Column;
use super::{Labelling, Plan, ReadError, Role, Witness, ids, ratings};
use crate::review::{Label, Posted, Provenance, Review};
use crate::text::shortened;

#[derive(Clone, Debug)]
pub struct Choice {
    pub(super) columns: Vec<usize>,
    /// The first that a record has is used.
    pub fields: Vec<String>,
    pub why: &'static str,
}

/// What `inspect` shows.
#[derive(Clone, Debug, Default)]
pub struct Description {
    pub format: String,
    pub choices: BTreeMap<Role, Choice>,
    /// `None` where the values do not settle it.
    pub rating_scale: Option<f64>,
    pub date_order: Option<DateOrder>,
}

pub struct Layout {
    pub description: Description,
    columns: [Vec<usize>; Role::ALL.len()],
    /// Values in the file prove both orders, so no ambiguous one can be read.
    mixed_dates: bool,
    url_is_own: bool,
    provenance: Provenance,
}

/// What was met while reading that the user should hear of.
#[derive(Default)]
pub struct Doubts {
    ambiguous_date: Option<String>,
    ambiguous_rating: Option<String>,
    unknown_label: Option<String>,
    pub invalid_bytes: bool,
    /// A value that would have changed the choices, had it been in the sample.
    pub contradiction: Option<Witness>,
}

impl Doubts {
    pub fn notes(&self) -> Vec<String> {
        let note = |value: &Option<String>, words: fn(&str) -> String| {
            value.as_deref().map(|value| words(&shortened(value, 30)))
        };
        let notes = [
            note(&self.ambiguous_date, |v| {
                format!(
                    "dates such as {v} could be day first or month first, so they are NULL; set `files.date_order`"
                )
            }),
            note(&self.ambiguous_rating, |v| {
                format!(
                    "ratings such as {v} fit no one scale, so they are NULL; set `files.rating_scale`"
                )
            }),
            note(&self.unknown_label, |v| {
                format!(
                    "the label \"{v}\" is unknown, so its reviews have none; set `files.fake_values` or `files.genuine_values`"
                )
            }),
            self.invalid_bytes.then(|| {
                "some bytes are not UTF-8 like the rest, and show as �; set `files.encoding`".into()
            }),
        ];
        notes.into_iter().flatten().collect()
    }
}

impl Layout {
    pub fn new(
        choices: BTreeMap<Role, Choice>,
        table: &[Column],
        plan: &Plan,
    ) -> Result<Self, ReadError> {
        let columns = Role::ALL.map(|role| {
            choices
                .get(&role)
                .map(|choice| choice.columns.clone())
                .unwrap_or_default()
        });
        let values = |role: Role| {
            columns[role as usize]
                .iter()
                .flat_map(|&at| table[at].values.iter().copied())
        };
        let first = |role: Role| columns[role as usize].first().map(|&at| &table[at]);

        let bare = values(Role::Rating)
            .filter_map(ratings::parse)
            .filter(|r| r.out_of.is_none())
            .map(|r| r.value);
        let named_scale = first(Role::Rating).and_then(|column| column.name.number);
        let rating_scale = plan
            .options
            .rating_scale
            .or_else(|| ratings::scale(bare, named_scale));
        let mut proven: Vec<DateOrder> = values(Role::Date)
            .filter_map(|value| dates::parse(value)?.proves())
            .collect();
        proven.dedup();
        let date_order = plan
            .options
            .date_order
            .or(proven.first().copied().filter(|_| proven.len() == 1));

        if let Some(column) = first(Role::Label).filter(|column| !column.values.is_empty())
            && column
                .values
                .iter()
                .all(|value| plan.options.label(value).is_none())
        {
            return Err(ReadError::Unusable(format!(
                "the field \"{}\" holds labels such as \"{}\", which could mean fake or genuine; set `files.fake_values` and `files.genuine_values`",
                column.title,
                shortened(column.values[0], 30)
            )));
        }
        let provenance = Provenance {
            translated: first(Role::Text).is_some_and(|column| column.name.has(TRANSLATED)),
            ..Provenance::default()
        };
        let description = Description {
            format: String::new(),
            choices,
            rating_scale,
            date_order,
        };
        let url_is_own = first(Role::Url).is_some_and(|column| {
            column.name.has(super::names::REVIEWS)
                && column.values.len() > 1
                && column.distinct() == column.values.len()
        });
        Ok(Self {
            url_is_own,
            description,
            columns,
            mixed_dates: proven.len() > 1,
            provenance,
        })
    }

    /// Differs whenever the same records would give other reviews.
    pub fn digest(&self) -> u64 {
        let Description {
            format,
            choices,
            rating_scale,
            date_order,
        } = &self.description;
        let fields: Vec<_> = choices
            .iter()
            .map(|(role, choice)| (role, &choice.fields))
            .collect();
        let choices = (format, fields, rating_scale.map(f64::to_bits), date_order);
        foldhash::quality::FixedState::default().hash_one(choices)
    }

    pub fn guessed_text(&self) -> bool {
        self.description
            .choices
            .get(&Role::Text)
            .is_some_and(|choice| choice.why == super::resolve::BY_PROSE)
    }

    pub fn fills(&self, role: Role) -> bool {
        self.description.choices.contains_key(&role)
    }

    fn get<'r>(&self, role: Role, record: &'r Record) -> Option<&'r str> {
        self.columns[role as usize]
            .iter()
            .find_map(|&at| record.get(at))
    }

    /// `folder_label` is from the record's folder inside an archive.
    pub fn review(
        &self,
        record: &Record,
        plan: &Plan,
        folder_label: Option<Label>,
        doubts: &mut Doubts,
    ) -> Result<Review, String> {
        let get = |role| self.get(role, record);
        let (mut text, mut provenance) = (None::<String>, self.provenance);
        for part in [Role::Text, Role::Liked, Role::Disliked]
            .into_iter()
            .filter_map(get)
            .map(clean_text)
        {
            provenance.cut_off |= part.cut_off;
            provenance.translated |= part.translated;
            text = match text {
                _ if part.text.is_empty() => text,
                Some(before) if before.contains(&part.text) => Some(before),
                Some(before) => Some(format!("{before}\n{}", part.text)),
                None => Some(part.text),
            };
        }
        let rating = get(Role::Rating).and_then(ratings::parse);
        if text.is_none() && rating.is_none() {
            return Err("it has neither text nor a rating".into());
        }
        let posted = self.posted(record, plan, doubts);
        provenance.before_chat_models = posted.is_some_and(Posted::is_before_chat_models);
        let author_id = get(Role::AuthorId)
            .and_then(ids::parse)
            .map(|id| id.split('?').next().unwrap_or(id).to_owned());
        let named =
            self.fills(Role::Author) || author_id.as_ref().is_some_and(|id| id.contains('/'));
        let id = |role| get(role).and_then(ids::parse).map(String::from);
        Ok(Review {
            source_id: id(Role::Id),
            site: plan
                .options
                .site
                .clone()
                .or_else(|| get(Role::Site).and_then(clean_name)),
            item: plan
                .options
                .item
                .clone()
                .or_else(|| get(Role::Item).and_then(clean_name))
                .or_else(|| id(Role::ItemId)),
            author: if named {
                get(Role::Author).and_then(clean_author)
            } else {
                author_id.clone()
            },
            author_id,
            item_id: id(Role::ItemId),
            item_parent: id(Role::ItemParent),
            url_is_own: self.url_is_own && get(Role::Url).is_some(),
            posted,
            title: get(Role::Title).and_then(clean_title),
            text,
            url: get(Role::Url).map(String::from),
            rating: rating.and_then(|rating| self.stars(rating, plan, doubts)),
            verified: get(Role::Verified).and_then(yes_or_no),
            author_reviews: get(Role::AuthorReviews).and_then(first_count),
            label: match plan.labelling {
                Labelling::None => None,
                Labelling::All(label) => Some(label),
                Labelling::PerRecord => get(Role::Label).map_or(
                    folder_label.filter(|_| !self.fills(Role::Label)),
                    |value| {
                        let label = plan.options.label(value);
                        doubts.unknown_label = doubts
                            .unknown_label
                            .take()
                            .or_else(|| label.is_none().then(|| value.into()));
                        label
                    },
                ),
            },
            provenance,
        })
    }

    fn witness(&self, role: Role, value: String) -> Option<Witness> {
        Some((
            self.description.choices.get(&role)?.fields.first()?.clone(),
            value,
        ))
    }

    fn stars(&self, rating: ratings::Spelled, plan: &Plan, doubts: &mut Doubts) -> Option<f64> {
        let scale = rating.out_of.or(self.description.rating_scale);
        let unsettles = match scale {
            Some(scale) => {
                rating.value > scale
                    || (scale == 50.0 && rating.out_of.is_none() && rating.value % 5.0 != 0.0)
            }
            None => rating.value > 50.0,
        };
        // One stray large value has been weighed by then, and more of them would change nothing.
        let weighed = rating.value > 10.0 && doubts.ambiguous_rating.is_some();
        if unsettles && !weighed && plan.options.rating_scale.is_none() {
            doubts.contradiction = self.witness(Role::Rating, rating.value.to_string());
        }
        let scale = scale.filter(|&scale| rating.value <= scale);
        if scale.is_none() {
            doubts
                .ambiguous_rating
                .get_or_insert_with(|| rating.value.to_string());
        }
        // No site lets a guest give nothing: zero is how scrapers write "no rating".
        Some((rating.value * 5000.0 / scale?).round() / 1000.0).filter(|&stars| stars > 0.0)
    }

    fn posted(&self, record: &Record, plan: &Plan, doubts: &mut Doubts) -> Option<Posted> {
        let number = |role| {
            self.get(role, record)?
                .parse::<f64>()
                .ok()
                .map(|number| number as i64)
        };
        let Some(value) = self.get(Role::Date, record) else {
            let month = number(Role::Month)
                .or_else(|| dates::month_named(self.get(Role::Month, record)?).map(i64::from));
            return dates::from_parts(number(Role::Year)?, month?, number(Role::Day));
        };
        let (spelled, order) = (dates::parse(value)?, self.description.date_order);
        if spelled.proves().is_some_and(|proven| Some(proven) != order)
            && !self.mixed_dates
            && plan.options.date_order.is_none()
        {
            doubts.contradiction = self.witness(Role::Date, value.into());
        }
        let posted = spelled.read(order);
        if posted.is_none() {
            doubts.ambiguous_date.get_or_insert_with(|| value.into());
        }
        posted
    }
}

fn yes_or_no(value: &str) -> Option<bool> {
    match value.to_lowercase().as_str() {
        "true" | "yes" | "y" | "1" | "1.0" => Some(true),
        "false" | "no" | "n" | "0" | "0.0" | "unverified" | "not verified" => Some(false),
        other => other.starts_with("verified").then_some(true),
    }
}

/// From `12`, `12.0`, `1,204 contributions` or `Local Guide · 174 reviews`.
fn first_count(value: &str) -> Option<u32> {
    let value = value
        .strip_suffix(".0")
        .unwrap_or(value)
        .trim_start_matches(|c: char| !c.is_ascii_digit());
    let digits = value
        .chars()
        .take_while(|&c| c.is_ascii_digit() || c == ',' || c == '.')
        .filter(char::is_ascii_digit);
    digits.collect::<String>().parse().ok()
}
