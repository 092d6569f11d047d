//! Whether a field's values suit the role that its name claims, and how well.

use super::Role;
use super::field::{FEWEST_VALUES, Field};
use super::meaning::Meaning::*;
use super::name::FieldName;
use crate::formats::values::{dates, ids, kinds, ratings};
use crate::formats::{Labelling, Plan};

/// More different values are not the sites of one file.
const MOST_SITES: usize = 12;
/// So few stock words, such as "customer" and "employee", are kinds of people and not people.
const MOST_KINDS: usize = 5;

/// What a field's values add to its name's claim; `None` if they rule the role out.
pub fn fit(field: &Field, role: Role, plan: &Plan) -> Option<i32> {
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
        Role::ItemParent | Role::ItemId => allows(is_id(field) && !is_variant(field)),
        Role::AuthorId => allows(is_id(field)),
        Role::Item => item_fit(field),
        Role::Author => author_fit(field),
        Role::Title => allows(field.is_wordy()),
        Role::Url => field
            .mostly(kinds::is_url)
            .then_some(20 * i32::from(field.varies())),
        Role::Id => allows(is_review_id(field)),
        Role::AuthorReviews => allows(field.mostly(|value| kinds::first_count(value).is_some())),
        Role::Recommends => allows(field.shows(|value| ratings::thumb(value).is_some())),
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
    // A description that many records share is their item's.
    let is_blurb = field.name.has(Blurb) && !field.name.has(Text | Review);
    if is_blurb && !field.is_empty() && field.distinct() * FEWEST_VALUES <= field.values.len() {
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
    let for_length = (field.mean_length() / 10).min(MOST_FOR_LENGTH) as i32;
    Some(for_length - 25 * i32::from(is_category) - 40 * i32::from(field.is_like_replies()))
}

fn rating_fit(field: &Field) -> Option<i32> {
    if holds_thumbs(field) {
        return None;
    }
    if !field.name.has(Rating) || field.name.has(Count) {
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

/// Both kinds of thumb and nothing else: 1 beside -1 is not one star.
pub fn holds_thumbs(field: &Field) -> bool {
    let has = |thumb| {
        field
            .values
            .iter()
            .any(|value| ratings::thumb(value) == thumb)
    };
    field.values.len() >= FEWEST_VALUES && !has(None) && has(Some(true)) && has(Some(false))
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

/// Marketplaces call a choice of colour and size a SKU: `Color:Red`.
fn is_variant(field: &Field) -> bool {
    field.name.has(Code) && field.shows(|value| value.contains([':', '：']))
}

/// `Color: Red`, but not `Dune: Part Two`.
fn is_option(value: &str) -> bool {
    value.split_once([':', '：']).is_some_and(|(key, _)| {
        let name = FieldName::parse(key);
        name.has(Noise) && name.unknown == 0
    })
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
    is_distinct && is_id(field) && !field.shows(kinds::is_masked) && !field.is_row_number()
}

fn item_fit(field: &Field) -> Option<i32> {
    // A "place" may be where the author lives.
    if field.shows(kinds::is_country) || field.shows(is_option) {
        return None;
    }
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
    // A firm that is new in every review is its author's, if anything else can be the item.
    let is_employer = field.name.has(Firm) && field.values.len() >= FEWEST_VALUES && field.varies();
    let as_employer = if field.name.has(Name) { -13 } else { -3 };
    (is_name && !is_bystander && !(field.name.is_inherited && field.shows(is_heading)))
        .then_some(-15 * i32::from(is_number) + as_employer * i32::from(is_employer))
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
