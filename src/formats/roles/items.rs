//! Finds the item by its values, where no field is named for it: its name is the one that repeats.

use super::Role;
use super::choices::{Basis, Choices};
use super::field::{FEWEST_VALUES, Field};
use super::meaning::Meaning::*;
use super::name::FieldName;
use crate::formats::values::{kinds, ratings};

/// Shorter ids only number one file's items or categories.
const SHORTEST_ID: usize = 6;

/// A seller or a wrapper's key is only a stand-in for the item.
pub fn is_lacking(choices: &Choices) -> bool {
    choices.is_open(Role::Item)
        || choices
            .revisable(Role::Item)
            .is_some_and(|item| item.name.has(Seller))
}

pub fn choose(choices: &mut Choices) {
    if !is_lacking(choices) {
        return;
    }
    let id = choices
        .free()
        .find(|field| is_id_of_something(field) && groups_reviews(field));
    choices.fill(Role::ItemId, id.map(|field| field.index), Basis::Guess);
    if let Some(title) = title_of_item(choices) {
        // Nothing in the file tells one business's name from a headline that the scraper filled in.
        let is_confirmed = title.distinct() > 1 || choices.has_values(Role::ItemId);
        let is_sure = title.name.is_path || (is_confirmed && title.name.unknown == 0);
        let basis = if is_sure { Basis::Values } else { Basis::Guess };
        choices.assign(Role::Item, title.index, basis);
    } else if let Some(slug) = slug_of_item(choices) {
        choices.fill(Role::Item, Some(slug.index), Basis::Values);
    } else if let Some(name) = name_of_unknown_kind(choices) {
        choices.assign(Role::Item, name.index, Basis::Guess);
    } else if !choices.has_values(Role::ItemId) {
        // Authors' home towns do not come in runs.
        let is_branch = |field: &&Field| {
            field.name.has(Location) && field.name.is_only(Location | Item) && field.distinct() > 1
        };
        let grouped = choices
            .free()
            .filter(is_branch)
            .chain(choices.nameless())
            .find(|field| {
                choices.is_always_there(field)
                    && could_be_item(field)
                    && field.comes_in_runs()
                    && is_proper_name(field)
            });
        choices.fill(Role::Item, grouped.map(|field| field.index), Basis::Guess);
    }
}

/// An id with no telling name is the item's if it changes just when the item does.
pub fn choose_id(choices: &mut Choices) {
    let Some(item) = choices
        .revisable(Role::Item)
        .filter(|item| item.repeats() && item.distinct() > 1)
    else {
        return;
    };
    let id = choices.free().find(|field| {
        field.name.has(Id)
            && field.name.is_only(Id)
            && !field.name.is_inherited
            && field.shows(|value| value.len() >= SHORTEST_ID)
            && choices.are_in_step(item, field)
    });
    choices.fill(Role::ItemId, id.map(|field| field.index), Basis::Values);
}

fn title_of_item<'c, 'a>(choices: &'c Choices<'a>) -> Option<&'c Field<'a>> {
    let other_titles = choices
        .free()
        .filter(|field| field.claim(Role::Title).is_some());
    let mut titles = choices
        .revisable(Role::Title)
        .into_iter()
        .chain(other_titles);
    titles.find(|title| is_title_of_item(choices, title))
}

/// A bare `handle` that goes with the item's id.
fn slug_of_item<'c, 'a>(choices: &'c Choices<'a>) -> Option<&'c Field<'a>> {
    let id = choices.field(Role::ItemId)?;
    choices.free().find(|field| {
        field.name.has(Slug)
            && field.name.is_only(Slug)
            && !field.is_empty()
            && choices.are_in_step(id, field)
    })
}

fn name_of_unknown_kind<'c, 'a>(choices: &'c Choices<'a>) -> Option<&'c Field<'a>> {
    // A name that several ids share is a category's.
    let follows_id = |field: &Field| {
        (choices.field(Role::ItemId)).is_none_or(|id| choices.determination(field, id) > 0.7)
    };
    // It must tell apart more than the shop does.
    let shops = choices.field(Role::Item).map_or(0, Field::distinct);
    choices.free().find(|field| {
        is_name_of_something(field)
            && could_be_item(field)
            && follows_id(field)
            && field.distinct() > shops
    })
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
    if title.name.has(Review | Text)
        || !could_be_item(title)
        || title.mostly(kinds::is_like_a_headline)
    {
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

/// Its values come in runs, or are long ids that come again and again.
fn groups_reviews(id: &Field) -> bool {
    let recurs = id.distinct() * FEWEST_VALUES <= id.values.len()
        && id.shows(|value| value.len() >= SHORTEST_ID);
    id.distinct() > 1 && (id.comes_in_runs() || recurs)
}

/// `gmap_id` or `Clothing ID`.
fn is_id_of_something(field: &Field) -> bool {
    let name = field.name;
    name.has(Id) && name.is_only(Id) && name.unknown > 0 && !name.is_inherited
}

/// `referenceName` or `winery_name`: the name of something that the vocabulary lacks.
pub fn is_name_of_something(field: &Field) -> bool {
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
pub fn is_proper_name(field: &Field) -> bool {
    let is_slug =
        |value: &str| value.contains('-') && value.chars().all(|c| c.is_alphabetic() || c == '-');
    let is_capitalised = |value: &str| !value.starts_with(char::is_lowercase) || is_slug(value);
    let is_telling = |value: &str| {
        let name = FieldName::parse(value);
        name.unknown > 0 && (name.has(Item) || !value.is_ascii() || value.contains(' '))
    };
    field.mostly(is_capitalised) && (field.distinct() > 1 || field.mostly(is_telling))
}
