//! The second pass: roles that no name claimed go to fields whose values have the right type, variety and shape.
//!
//! It serves CSS classes, languages and trades that the vocabulary lacks, and files with no header at all.

use super::Role;
use super::choices::{Basis, Choices};
use super::field::{FEWEST_VALUES, Field};
use super::fit::is_time_of_scrape;
use super::items::{self, is_name_of_something};
use super::meaning::Meaning::*;
use super::{by_name, numbers};
use crate::formats::values::{dates, ids, kinds};
use crate::formats::{Labelling, Plan};

pub fn choose_open_roles(choices: &mut Choices, plan: &Plan) {
    take_text_from_title(choices);
    choose_text(choices);
    if plan.labelling == Labelling::PerRecord {
        let is_label = |field: &&Field| field.shows(|value| plan.options.label(value).is_some());
        let label = the_only(choices.free().filter(is_label));
        choices.fill(Role::Label, label, Basis::Values);
    }
    choose_date(choices);
    place_bare_name(choices);
    if plan.options.item.is_none() {
        items::choose(choices);
        if choices.is_open(Role::Title) {
            by_name::choose(choices, Role::Title, plan);
        }
    }
    choose_author(choices);
    choose_ids(choices);
    numbers::choose(choices);
    if choices.basis(Role::Text) == Some(Basis::Prose) {
        let title = the_only(choices.nameless().filter(|field| could_be_title(field)));
        choices.fill(Role::Title, title, Basis::Guess);
    }
}

fn the_only<'c, 'a: 'c>(mut fields: impl Iterator<Item = &'c Field<'a>>) -> Option<usize> {
    let first = fields.next()?;
    fields.next().is_none().then_some(first.index)
}

/// A "summary" is the review itself if it is far longer than the "review", or is whole sentences beside pros and cons.
fn take_text_from_title(choices: &mut Choices) {
    /// In bytes. The mean of titles stays below this.
    const LONG_FOR_TITLES: usize = 45;
    let Some(title) = choices.revisable(Role::Title) else {
        return;
    };
    if title.values.len() < FEWEST_VALUES || !title.is_prose() || choices.is_set_by_user(Role::Text)
    {
        return;
    }
    let title_index = title.index;
    match choices.field(Role::Text) {
        Some(text)
            if !text.name.has(Text)
                && !text.is_empty()
                && title.mean_length() > 2 * text.mean_length() =>
        {
            let text_index = text.index;
            choices.assign(Role::Text, title_index, Basis::Values);
            choices.assign(Role::Title, text_index, Basis::Values);
        }
        None if choices.has_values(Role::Liked) && title.mean_length() >= LONG_FOR_TITLES => {
            choices.assign(Role::Text, title_index, Basis::Values);
        }
        _ => {}
    }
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
                .is_only(Rating | OtherEvent | Post | Posted | List | Entry | Value | Recommends)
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
        .max_by_key(|field| {
            (
                !field.is_like_replies(),
                field.mean_length() * field.values.len(),
            )
        });
    choices.fill(Role::Text, longest.map(|field| field.index), Basis::Prose);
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
    let dated: Vec<usize> = choices
        .nameless()
        .filter(|field| field.mostly(dates::is_unmistakable) && !is_time_of_scrape(field))
        // A number that repeats is an id, however like a time it looks.
        .filter(|field| {
            field.varies() || !field.shows(|value| kinds::whole_number(value).is_some())
        })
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
    let is_stamp = |date: &Field| {
        date.values.len() >= FEWEST_VALUES
            && is_time_of_scrape(date)
            && !date.name.has(Review | Posted)
    };
    if latest.is_some() && choices.revisable(Role::Date).is_some_and(is_stamp) {
        choices.by_role.remove(&Role::Date);
    }
    choices.fill(Role::Date, latest, basis);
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
    let role = if lacks_author && !(repeats && follows_item_id && items::is_lacking(choices)) {
        Role::Author
    } else if items::is_lacking(choices)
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

/// `display_name` holds the whole of what `name` begins.
fn prefer_whole_name(choices: &mut Choices) {
    let Some(author) = choices
        .revisable(Role::Author)
        .filter(|author| !author.is_empty())
    else {
        return;
    };
    let whole = choices.free().find(|field| {
        field.claim(Role::Author) >= author.claim(Role::Author).or(Some(0))
            && field.name.has(Name)
            && field.values.len() >= author.values.len()
            && field.mean_length() > author.mean_length()
            && choices
                .pairs(author, field)
                .all(|(part, whole)| whole.starts_with(part))
    });
    if let Some(whole) = whole.map(|field| field.index) {
        choices.assign(Role::Author, whole, Basis::Name);
    }
}

fn choose_author(choices: &mut Choices) {
    prefer_whole_name(choices);
    let masked = choices.free().find(|field| {
        !field.name.has(Noise | Reply | Seller) && field.varies() && field.shows(kinds::is_masked)
    });
    choices.fill(Role::Author, masked.map(|field| field.index), Basis::Values);
    let named = choices
        .free()
        .find(|field| is_name_of_something(field) && could_be_author(field));
    choices.fill(Role::Author, named.map(|field| field.index), Basis::Guess);
    if choices.has_values(Role::AuthorId) {
        return;
    }
    let personal = choices
        .nameless()
        .find(|field| choices.is_always_there(field) && could_be_unnamed_author(choices, field));
    choices.fill(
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
    items::choose_id(choices);
    if choices.is_open(Role::Item) {
        let is_item_page = |field: &&Field| {
            field.name.has(Item)
                && field.name.has(Url)
                && field.name.is_only(Item | Url)
                && field.shows(|value| !value.contains(' '))
        };
        let page = choices.free().find(is_item_page).map(|field| field.index);
        choices.fill(Role::ItemId, page, Basis::Values);
    }
    if choices.basis(Role::Text) == Some(Basis::Prose) {
        let is_serial = |field: &&Field| {
            choices.is_always_there(field)
                && field.distinct() == field.values.len()
                && field.share(kinds::is_like_an_id) == 1.0
                && !field.is_row_number()
        };
        let id = the_only(choices.nameless().filter(is_serial));
        choices.fill(Role::Id, id, Basis::Guess);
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
