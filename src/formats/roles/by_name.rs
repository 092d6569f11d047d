//! The first pass: each role takes the field whose name claims it best, among those whose values allow it.

use foldhash::HashSet;

use super::Role;
use super::choices::{Basis, Choices};
use super::field::{FEWEST_VALUES, Field};
use super::name::FieldName;
use super::vocabulary::Meaning::*;
use crate::formats::values::{dates, ids, kinds, ratings};
use crate::formats::{Labelling, Plan};

/// A field that is empty so far loses to any that has values.
const EMPTY: i32 = -45;
/// More different values are not the sites of one file.
const MOST_SITES: usize = 12;
/// So few stock words, such as "customer" and "employee", are kinds of people and not people.
const MOST_KINDS: usize = 5;
/// Bounds the work on a table with thousands of like fields.
const MOST_ALTERNATIVES: usize = 16;

pub fn choose_all(choices: &mut Choices, plan: &Plan) {
    let text_is_set = choices.is_set_by_user(Role::Text);
    for role in Role::ALL {
        let is_half = matches!(role, Role::Liked | Role::Disliked);
        if !(choices.is_set_by_user(role) || (is_half && text_is_set)) {
            choose(choices, role, plan);
        }
    }
}

pub fn choose(choices: &mut Choices, role: Role, plan: &Plan) {
    let mut ranked: Vec<(i32, &Field)> = choices
        .free()
        .filter_map(|field| Some((points(field, role, plan)?, field)))
        .collect();
    ranked.sort_by_key(|(points, _)| -points);
    let mut chosen: Vec<&Field> = Vec::new();
    for (_, field) in ranked.into_iter().take(MOST_ALTERNATIVES) {
        if chosen.is_empty() || stands_in(choices, role, field, &chosen) {
            chosen.push(field);
        }
    }
    let alternatives: Vec<usize> = chosen.iter().map(|field| field.index).collect();
    if !alternatives.is_empty() {
        choices.choose(role, alternatives, Basis::Name);
    }
}

fn points(field: &Field, role: Role, plan: &Plan) -> Option<i32> {
    let claim = role.claim(field.title)?;
    if field.is_empty() {
        let is_plain = !field.name.ends_unknown && (role != Role::Rating || field.name.has(Rating));
        return is_plain.then_some(claim + EMPTY + fit(field, role, plan)?.min(0));
    }
    Some(claim + fit(field, role, plan)?)
}

/// Whether a later field fills in where the chosen ones are absent. Records of several makes may spell one role
/// differently, a text may be filed under its language, and an original is given only beside a translation.
fn stands_in(choices: &Choices, role: Role, field: &Field, chosen: &[&Field]) -> bool {
    let first = chosen[0].name;
    let may_vary =
        Role::Text | Role::Rating | Role::Date | Role::Author | Role::Item | Role::ItemId;
    if !may_vary.contains(role) || field.name.has(Translated | Blurb | Value | Seller) {
        return false;
    }
    let is_twin = field.name.is_only(first.meanings) && field.owner() == chosen[0].owner();
    if role == Role::Text && (first.has(Original) || (is_twin && field.name.is_path)) {
        return true;
    }
    field.name.unknown == 0
        && chosen
            .iter()
            .all(|other| choices.pairs(field, other).next().is_none())
}

/// What a field's values add to its name's claim; `None` if they rule the role out.
fn fit(field: &Field, role: Role, plan: &Plan) -> Option<i32> {
    let allows = |condition: bool| condition.then_some(0);
    match role {
        Role::Label => {
            let is_worded = field.mostly(|value| plan.options.label(value).is_some());
            (plan.labelling == Labelling::PerRecord).then_some(30 * i32::from(is_worded))
        }
        Role::Liked | Role::Disliked => allows(is_half_of_text(field)),
        Role::Text => text_fit(field),
        Role::RatingScale => allows(field.mostly(|value| ratings::stated_scale(value).is_some())),
        Role::Rating => rating_fit(field),
        Role::Date => date_fit(field),
        Role::Year | Role::Day => {
            allows(field.mostly(|value| kinds::whole_number(value).is_some()))
        }
        Role::Month => Some(0),
        Role::Verified => allows(!field.is_prose()),
        Role::Site => allows(is_site(field)),
        Role::ItemParent | Role::ItemId | Role::AuthorId => allows(is_id(field)),
        Role::Item => item_fit(field),
        Role::Author => author_fit(field),
        Role::Title => allows(field.is_wordy()),
        Role::Url => field
            .mostly(kinds::is_url)
            .then_some(20 * i32::from(field.varies())),
        Role::Id => allows(is_review_id(field)),
        Role::AuthorReviews => allows(field.mostly(|value| kinds::first_count(value).is_some())),
    }
}

/// Not the caption of a "Like" button, nor a yes or a no.
fn is_half_of_text(field: &Field) -> bool {
    let is_caption =
        |value: &str| kinds::yes_or_no(value).is_some() || value.eq_ignore_ascii_case(field.title);
    let is_count =
        |value: &str| value.len() < 12 && value.starts_with(|c: char| c.is_ascii_digit());
    field.is_wordy() && !field.shows(|value| is_caption(value) || is_count(value))
}

fn text_fit(field: &Field) -> Option<i32> {
    /// A point for each ten bytes, so that of two like names the longer text wins.
    const MOST_FOR_LENGTH: usize = 25;
    if field.name.has(Verified) && !field.is_prose() {
        return None;
    }
    let may_be_rating =
        field.name.has(Rating) || (!field.name.has(Text) && field.values.len() >= FEWEST_VALUES);
    let is_rating = |value: &str| {
        ratings::says_stars(value)
            || ratings::parse_words(value).is_some() && field.name.has(Rating)
    };
    if !field.is_wordy() || (may_be_rating && field.shows(is_rating)) {
        return None;
    }
    let is_category =
        field.values.len() >= FEWEST_VALUES && field.repeats() && field.mean_length() < 20;
    Some((field.mean_length() / 10).min(MOST_FOR_LENGTH) as i32 - 25 * i32::from(is_category))
}

fn rating_fit(field: &Field) -> Option<i32> {
    if !field.name.has(Rating) {
        return holds_stars(field).then_some(0);
    }
    let is_average =
        |value: &str| ratings::parse(value).is_some_and(|rating| rating.is_like_an_average());
    let is_worded = |value: &str| !value.contains(|c: char| c.is_ascii_digit());
    let is_constant = field.values.len() >= 3 && field.distinct() == 1;
    let points = -5 * i32::from(is_constant)
        - 12 * i32::from(field.shows(is_average))
        - 14 * i32::from(field.shows(is_worded));
    field
        .mostly(|value| ratings::parse(value).is_some())
        .then_some(points)
}

/// Whole or half stars out of five or ten, and nothing else.
pub fn holds_stars(field: &Field) -> bool {
    let stars = |value| ratings::parse(value).filter(|rating| rating.is_whole_or_half());
    let Some(ratings) = field.tested().map(stars).collect::<Option<Vec<_>>>() else {
        return false;
    };
    ratings
        .iter()
        .all(|rating| (1.0..=10.0).contains(&rating.value) || rating.out_of.is_some())
        && ratings.iter().any(|rating| rating.value >= 3.0)
}

fn date_fit(field: &Field) -> Option<i32> {
    let is_certain = |value: &str| dates::parse(value).is_some_and(|date| date.is_certain());
    let is_month = |value: &str| dates::parse(value).is_some_and(|date| date.is_only_a_month());
    let points = 8 * i32::from(field.shows(is_certain))
        - 15 * i32::from(field.shows(is_month))
        - 40 * i32::from(is_time_of_scrape(field));
    // Sites leave the year off this year's dates, and word the latest as "yesterday".
    let is_dated = field.share(|value| dates::parse(value).is_some()) >= 0.2;
    is_dated.then_some(points)
}

/// A scraper stamps a page of records within moments. No site's reviews come in so fast.
pub fn is_time_of_scrape(field: &Field) -> bool {
    const SECONDS_PER_RECORD: i64 = 30;
    let moments = field
        .values
        .iter()
        .map(|value| dates::parse(value)?.second());
    let Some(moments) = moments.collect::<Option<Vec<i64>>>() else {
        return false;
    };
    match (moments.iter().min(), moments.iter().max()) {
        (Some(first), Some(last)) if moments.len() > 1 => {
            last - first <= SECONDS_PER_RECORD * moments.len() as i64
        }
        _ => false,
    }
}

/// A `source` is as often the way in which a review came in, so its values must show that it is a site.
fn is_site(field: &Field) -> bool {
    let fits = if field.name.has(Site) {
        field.mostly(|value| kinds::is_wordy(value) && !kinds::is_channel(value))
    } else {
        field.shows(kinds::is_site)
    };
    fits && field.distinct() <= MOST_SITES
}

fn is_id(field: &Field) -> bool {
    let fits =
        |value: &str| value.len() < 300 && kinds::yes_or_no(value).is_none_or(|_| value.len() == 1);
    field.mostly(fits) && !ids::are_all_rounded(&field.values)
}

fn is_review_id(field: &Field) -> bool {
    // An id of something unknown must be new in every record, or it could be an item's.
    let is_distinct = if field.name.unknown > 0 && !field.name.has(Review) {
        field.values.len() >= FEWEST_VALUES && field.distinct() == field.values.len()
    } else {
        // A review comes once for each variant of its product.
        let may_repeat = field.name.has(Review) && !field.name.has(Plural);
        may_repeat || field.distinct() * 2 > field.values.len()
    };
    is_distinct && is_id(field) && !field.is_row_number()
}

fn item_fit(field: &Field) -> Option<i32> {
    let is_name = field.mostly(|value| kinds::is_label(value) && !kinds::is_resource_path(value));
    // A marketplace's sellers take turns under one product, whereas a shop's own reviews stand together.
    let is_bystander = field.name.has(Seller)
        && !field.name.is_inherited
        && field.repeats()
        && !field.comes_in_runs()
        && field.values.len() < 50;
    let is_number = field.shows(|value| !kinds::is_wordy(value));
    // A wrapper's name may be the list's own: "Customer Reviews".
    let is_heading = |value: &str| {
        let name = FieldName::parse(value);
        name.has(Review | Plural) && (name.unknown == 0 || !value.contains(' '))
    };
    (is_name && !is_bystander && !(field.name.is_inherited && field.shows(is_heading)))
        .then_some(-15 * i32::from(is_number))
}

fn author_fit(field: &Field) -> Option<i32> {
    let name = field.name;
    // `reviewer_kind` and `author_title` are about the author, unless the values are people's names.
    let is_in_doubt = (name.ends_unknown && !name.has(Name)) || name.has(Title | Text | Rating);
    let is_people =
        || field.varies() && field.mostly(kinds::is_like_a_person) && !field.shows(is_known_word);
    let is_kind_of_person = |value: &str| {
        is_known_word(value) && !value.contains(|c: char| c.is_ascii_digit() || c == ' ')
    };
    let lists_kinds = field.repeats()
        && field.distinct() > 1
        && field.mostly(is_kind_of_person)
        && field.distinct() <= MOST_KINDS;
    if !field.mostly(kinds::is_label) || lists_kinds || (is_in_doubt && !is_people()) {
        return None;
    }
    // Beside its readers, a book's writer is the same in every record.
    let is_constant = field.values.len() >= 3 && field.repeats();
    let is_number = field.shows(|value| !kinds::is_wordy(value));
    Some(-20 * i32::from(is_constant) - 15 * i32::from(is_number))
}

fn is_known_word(value: &str) -> bool {
    FieldName::parse(value).unknown == 0 || kinds::is_job(value)
}

/// Adds to the text the other fields that hold a part of the review, and to the author a surname.
pub fn add_parts(choices: &mut Choices) {
    let text_parts: Vec<usize> = choices
        .free()
        .filter(|field| is_part_of_text(choices, field))
        .map(|field| field.index)
        .collect();
    if !text_parts.is_empty() && !choices.is_set_by_user(Role::Text) {
        if choices.field(Role::Text).is_none() {
            choices.choose(Role::Text, Vec::new(), Basis::Name);
        }
        add(choices, Role::Text, text_parts);
    }
    let is_surname = |field: &&Field| {
        field.name.has(Surname)
            && field.name.is_only(Surname | Author | Writer)
            && !field.name.is_inherited
    };
    let is_first_name = |field: &Field| field.title.to_lowercase().contains("first");
    let surname = choices.free().find(is_surname).map(|field| field.index);
    if choices.revisable(Role::Author).is_some_and(is_first_name) {
        add(choices, Role::Author, Vec::from_iter(surname));
    }
}

fn add(choices: &mut Choices, role: Role, fields: Vec<usize>) {
    if let Some(choice) = choices.by_role.get_mut(&role) {
        choice.additions = fields;
    }
}

/// `benefitsReview` beside `commentsReview`, advice to the management, or the answer to a form's question.
fn is_part_of_text(choices: &Choices, field: &Field) -> bool {
    let name = field.name;
    let is_qualified = name.has(Text | Review | Liked | Disliked)
        && (name.unknown > 0 || name.has(Aspect))
        && name.is_only(Text | Review | Plural | Liked | Disliked | Aspect | List);
    let is_asked = field.title.ends_with('?') || name.has(Advice);
    !name.is_inherited
        && name.number.is_none_or(|_| !name.is_path)
        && (is_qualified || is_asked)
        && field.is_prose()
        && !choices
            .field(Role::Text)
            .is_some_and(|text| is_copy_of(choices, field, text))
}

/// Whether most of a field's words are in another field of the same record.
pub fn is_copy_of(choices: &Choices, field: &Field, other: &Field) -> bool {
    const RECORDS_COMPARED: usize = 20;
    let (mut shared, mut all) = (0, 0);
    for (value, other) in choices.pairs(field, other).take(RECORDS_COMPARED) {
        let other = other.to_lowercase();
        let value = value.to_lowercase();
        let words: HashSet<&str> = value
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| word.len() > 3)
            .collect();
        shared += words.iter().filter(|word| other.contains(**word)).count();
        all += words.len();
    }
    shared * 2 > all
}
