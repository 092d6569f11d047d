//! The second pass: roles that no name claimed go to fields whose values have the right type, variety and shape.
//!
//! It serves CSS classes, languages and trades that the vocabulary lacks, and files with no header at all.

use super::Role;
use super::by_name::{self, holds_stars, is_time_of_scrape};
use super::choices::{Basis, Choices};
use super::field::Field;
use super::name::FieldName;
use super::vocabulary::Meaning::*;
use crate::formats::values::{dates, ids, kinds, ratings};
use crate::formats::{Labelling, Plan};

/// Fewer values have no shape to speak of.
const FEWEST_VALUES: usize = 4;

pub fn choose_open_roles(choices: &mut Choices, plan: &Plan) {
    choose_text(choices);
    if plan.labelling == Labelling::PerRecord {
        let is_label = |field: &&Field| field.shows(|value| plan.options.label(value).is_some());
        let label = the_only(choices.free().filter(is_label));
        fill(choices, Role::Label, label, Basis::Values);
    }
    choose_date(choices);
    choose_rating(choices);
    place_bare_name(choices);
    if plan.options.item.is_none() {
        choose_item(choices);
        if choices.is_open(Role::Title) {
            by_name::choose(choices, Role::Title, plan);
        }
    }
    choose_author(choices);
    choose_ids(choices);
    if choices.basis(Role::Text) == Some(Basis::Prose) {
        let title = the_only(nameless(choices).filter(|field| could_be_title(field)));
        fill(choices, Role::Title, title, Basis::Guess);
    }
}

/// The free fields that have values, and a name that says nothing.
pub fn nameless<'c, 'a>(choices: &'c Choices<'a>) -> impl Iterator<Item = &'c Field<'a>> {
    choices.free().filter(|field| {
        field.name.is_meaningless() && !field.name.is_inherited && !field.is_empty()
    })
}

fn the_only<'c, 'a: 'c>(mut fields: impl Iterator<Item = &'c Field<'a>>) -> Option<usize> {
    let first = fields.next()?;
    fields.next().is_none().then_some(first.index)
}

fn fill(choices: &mut Choices, role: Role, field: Option<usize>, basis: Basis) {
    if let Some(field) = field.filter(|_| choices.is_open(role)) {
        choices.assign(role, field, basis);
    }
}

/// Whether nearly every record has the field, as it has its rating, but not its count of likes.
fn is_always_there(choices: &Choices, field: &Field) -> bool {
    field.values.len() >= FEWEST_VALUES && field.values.len() * 10 >= choices.sample.len() * 9
}

fn choose_text(choices: &mut Choices) {
    if choices.has_values(Role::Liked) || choices.has_values(Role::Disliked) {
        return;
    }
    // "Bewertung" is a review as well as a rating, and "experience" an account of one as well as its date.
    let is_ambiguous = |field: &&Field| {
        !field.name.is_inherited
            && field
                .name
                .is_only(Rating | OtherEvent | Post | Posted | List | Value)
    };
    let is_alone = choices.fields.len() == 1;
    let longest = choices
        .free()
        .filter(is_ambiguous)
        .chain(choices.revisable(Role::Title))
        .filter(|field| {
            field.is_prose() || has_some_prose(field) || (is_alone && field.shows(kinds::is_wordy))
        })
        .filter(|field| !field.shows(kinds::is_date_like))
        .max_by_key(|field| field.mean_length() * field.values.len());
    fill(
        choices,
        Role::Text,
        longest.map(|field| field.index),
        Basis::Prose,
    );
}

/// Most reviews of an app or a snack are a word or two, but some are always longer than any title.
fn has_some_prose(field: &Field) -> bool {
    const LONGER_THAN_A_TITLE: usize = 50;
    field.name.is_meaningless()
        && field.shows(kinds::is_wordy)
        && field.varies()
        && field.share(kinds::is_sentence) >= 0.2
        && field
            .tested()
            .any(|value| value.len() > LONGER_THAN_A_TITLE)
}

fn choose_date(choices: &mut Choices) {
    if choices.has_values(Role::Year) {
        return;
    }
    let dated: Vec<usize> = nameless(choices)
        .filter(|field| field.mostly(dates::is_unmistakable) && !is_time_of_scrape(field))
        .map(|field| field.index)
        .collect();
    let basis = if dated.len() == 1 {
        Basis::Values
    } else {
        Basis::Guess
    };
    // A review follows the stay or the order that it is about.
    let latest = dated.iter().rev().copied().max_by_key(|&index| {
        let days = choices.fields[index]
            .tested()
            .filter_map(|value| dates::parse(value)?.read(None));
        let filled = choices.fields[index].values.len();
        (
            filled,
            days.map(|posted| i64::from(posted.day_number()))
                .sum::<i64>(),
        )
    });
    fill(choices, Role::Date, latest, basis);
}

fn choose_rating(choices: &mut Choices) {
    let starred = the_only(nameless(choices).filter(|field| field.mostly(ratings::says_stars)));
    fill(choices, Role::Rating, starred, Basis::Values);
    let numeric = the_only(nameless(choices).filter(|field| could_be_rating(choices, field)));
    fill(choices, Role::Rating, numeric, Basis::Guess);
}

/// Ratings reach the top of their scale and lean towards it, whereas counts lean towards nothing.
pub fn could_be_rating(choices: &Choices, field: &Field) -> bool {
    let numbers = field
        .values
        .iter()
        .map(|value| value.replace(',', ".").parse().ok());
    let Some(numbers) = numbers.collect::<Option<Vec<f64>>>() else {
        return false;
    };
    let highest = numbers.iter().copied().fold(0.0, f64::max);
    let scale = if highest > 5.0 { 10.0 } else { 5.0 };
    let mean = numbers.iter().sum::<f64>() / numbers.len() as f64;
    let counts_rows = numbers.windows(2).all(|pair| pair[1] - pair[0] == 1.0);
    is_always_there(choices, field)
        && holds_stars(field)
        && highest >= 0.8 * scale
        && mean >= 0.45 * scale
        && !counts_rows
        && field.distinct() > 1
}

/// A bare `name` is the author if it varies and none is known. Otherwise it is whichever of the two is missing.
fn place_bare_name(choices: &mut Choices) {
    let is_bare = |field: &&Field| {
        let name = field.name;
        name.has(Name)
            && name.is_only(Name | Review | Plural | List)
            && name.unknown == 0
            && !name.is_inherited
    };
    let is_name = |value: &str| kinds::is_wordy(value) && !kinds::is_resource_path(value);
    let Some(field) = choices
        .free()
        .filter(is_bare)
        .find(|field| field.shows(is_name))
    else {
        return;
    };
    let follows_item_id = choices
        .field(Role::ItemId)
        .is_none_or(|id| choices.determination(id, field) > 0.9);
    let repeats = field.values.len() >= FEWEST_VALUES && field.repeats();
    let lacks_author = choices.is_open(Role::Author)
        || choices
            .field(Role::Author)
            .is_some_and(|author| author.name.is_inherited);
    let role = if lacks_author && !(repeats && follows_item_id && lacks_item(choices)) {
        Role::Author
    } else if lacks_item(choices)
        && follows_item_id
        && (repeats || field.values.len() < FEWEST_VALUES || !has_stated_item(choices, field))
    {
        Role::Item
    } else {
        return;
    };
    choices.assign(role, field.index, Basis::Name);
}

/// In schema.org a review's own `name` is its headline, which differs each time under one item.
fn has_stated_item(choices: &Choices, name: &Field) -> bool {
    choices.field(Role::Item).is_some() && name.varies()
}

/// A seller or a wrapper's key is only a stand-in for the item.
fn lacks_item(choices: &Choices) -> bool {
    choices.is_open(Role::Item)
        || choices
            .revisable(Role::Item)
            .is_some_and(|item| item.name.has(Seller))
}

fn choose_item(choices: &mut Choices) {
    if !lacks_item(choices) {
        return;
    }
    let id = choices
        .free()
        .find(|field| is_id_of_something(field) && field.comes_in_runs() && field.distinct() > 1);
    fill(
        choices,
        Role::ItemId,
        id.map(|field| field.index),
        Basis::Guess,
    );
    let title = (choices.revisable(Role::Title).into_iter())
        .chain(
            choices
                .free()
                .filter(|field| Role::Title.claim(field.title).is_some()),
        )
        .find(|title| is_title_of_item(choices, title))
        .map(|field| field.index);
    if let Some(title) = title {
        return choices.assign(Role::Item, title, Basis::Values);
    }
    // A name that several ids share is a category's.
    let follows_id = |field: &Field| {
        choices
            .field(Role::ItemId)
            .is_none_or(|id| choices.determination(field, id) > 0.7)
    };
    let named = choices
        .free()
        .find(|field| is_name_of_something(field) && could_be_item(field) && follows_id(field));
    fill(
        choices,
        Role::Item,
        named.map(|field| field.index),
        Basis::Guess,
    );
    if choices.has_values(Role::ItemId) {
        return;
    }
    let grouped = nameless(choices).find(|field| {
        is_always_there(choices, field)
            && could_be_item(field)
            && field.comes_in_runs()
            && is_proper_name(field)
    });
    fill(
        choices,
        Role::Item,
        grouped.map(|field| field.index),
        Basis::Guess,
    );
}

/// A `title` that is the same in review after review is no headline, unless the site made it from the rating.
fn is_title_of_item(choices: &Choices, title: &Field) -> bool {
    // `document.title` beside `comment` is the title of that other thing.
    let beside_text = choices.field(Role::Text).map_or("", Field::owner);
    let thing = FieldName::of(title.owner().strip_prefix(beside_text).unwrap_or_default());
    if !thing.has(Review | Text | Title)
        && (thing.unknown > 0 || thing.has(List))
        && !title.is_empty()
    {
        return true;
    }
    if title.name.has(Review | Text) || !could_be_item(title) {
        return false;
    }
    match choices.field(Role::ItemId) {
        Some(id) => choices.determination(id, title) > 0.9 && id.repeats(),
        None => {
            let is_common = title.distinct() * 5 <= title.values.len();
            title.values.len() >= FEWEST_VALUES && (title.comes_in_runs() || is_common)
        }
    }
}

/// `gmap_id` or `Clothing ID`.
fn is_id_of_something(field: &Field) -> bool {
    let name = field.name;
    name.has(Id) && name.is_only(Id) && name.unknown > 0 && !name.is_inherited
}

/// `referenceName` or `winery_name`: the name of something that the vocabulary lacks.
fn is_name_of_something(field: &Field) -> bool {
    let name = field.name;
    name.has(Name | Title)
        && name.is_only(Name | Title | Url | List)
        && name.unknown > 0
        && !name.is_inherited
}

/// Names that repeat, and are not the few stock words of a category.
pub fn could_be_item(field: &Field) -> bool {
    let is_name = |value: &str| {
        kinds::is_label(value)
            && kinds::is_wordy(value)
            && !kinds::is_category(value)
            && !kinds::is_date_like(value)
            && ratings::parse_words(value).is_none()
            && !ratings::says_stars(value)
    };
    field.repeats() && field.share(is_name) > 0.7
}

/// One value throughout is as often a button's caption, so it must look like the name of a business.
fn is_proper_name(field: &Field) -> bool {
    let is_capitalised =
        |value: &str| !value.starts_with(char::is_lowercase) || value.contains('-');
    let is_telling = |value: &str| {
        let name = FieldName::parse(value);
        name.unknown > 0 && (name.has(Item) || !value.is_ascii() || value.contains(' '))
    };
    field.mostly(is_capitalised) && (field.distinct() > 1 || field.mostly(is_telling))
}

fn choose_author(choices: &mut Choices) {
    let named = choices
        .free()
        .find(|field| is_name_of_something(field) && could_be_author(field));
    fill(
        choices,
        Role::Author,
        named.map(|field| field.index),
        Basis::Guess,
    );
    if choices.has_values(Role::AuthorId) {
        return;
    }
    let personal = nameless(choices)
        .find(|field| is_always_there(choices, field) && could_be_unnamed_author(choices, field));
    fill(
        choices,
        Role::Author,
        personal.map(|field| field.index),
        Basis::Guess,
    );
}

/// In a header that is otherwise understood, an unknown word is seldom the author's, so single words will not do.
pub fn could_be_unnamed_author(choices: &Choices, field: &Field) -> bool {
    let is_plain_word = |value: &str| value.chars().skip(1).all(char::is_lowercase);
    could_be_author(field)
        && (choices.basis(Role::Text) == Some(Basis::Prose) || field.share(is_plain_word) <= 0.5)
}

pub fn could_be_author(field: &Field) -> bool {
    let is_person = |value: &str| {
        kinds::is_like_a_person(value)
            && !kinds::is_category(value)
            && !kinds::is_job(value)
            && !kinds::is_date_like(value)
    };
    field.values.len() >= 2 && field.varies() && field.share(is_person) >= 0.6
}

fn choose_ids(choices: &mut Choices) {
    // `accounts/1/locations/2/reviews/3` is the review's id, and starts with its item's.
    let path = choices
        .free()
        .find(|field| field.shows(|value| ids::owner_in_path(value).is_some()));
    if let Some(path) = path.map(|field| field.index) {
        let is_named = choices.has_values(Role::Item);
        for role in [Role::Id, Role::ItemId] {
            if choices.is_open(role) && !(role == Role::ItemId && is_named) {
                choices.choose(role, vec![path], Basis::Values);
            }
        }
    }
    if choices.is_open(Role::Item) {
        let is_item_page = |field: &&Field| {
            field.name.has(Item) && field.name.is_only(Item | Url) && field.shows(kinds::is_url)
        };
        let page = choices.free().find(is_item_page).map(|field| field.index);
        fill(choices, Role::ItemId, page, Basis::Values);
    }
    if choices.basis(Role::Text) == Some(Basis::Prose) {
        let is_serial = |field: &&Field| {
            is_always_there(choices, field)
                && field.distinct() == field.values.len()
                && field.share(kinds::is_like_an_id) == 1.0
                && !field.is_row_number()
        };
        let id = the_only(nameless(choices).filter(is_serial));
        fill(choices, Role::Id, id, Basis::Guess);
    }
}

fn could_be_title(field: &Field) -> bool {
    let is_phrase = |value: &str| {
        let words = value.split_whitespace().count();
        (2..=12).contains(&words)
            && kinds::is_wordy(value)
            && !value.contains(|c: char| c.is_ascii_digit())
    };
    field.values.len() >= FEWEST_VALUES
        && field.varies()
        && field.mostly(is_phrase)
        && !field.shows(kinds::is_date_like)
}
