//! Says where a role is doubtful, or was left empty though a field seems to hold it.

use super::Role;
use super::by_values::{could_be_author, could_be_unnamed_author};
use super::choices::{Basis, Choices};
use super::field::{FEWEST_VALUES, Field};
use super::fit::{holds_stars, is_time_of_scrape};
use super::items::{could_be_item, is_proper_name};
use super::meaning::Meaning::*;
use super::parts::is_copy_of;
use crate::formats::Plan;
use crate::formats::doubt::Doubt;
use crate::formats::values::{dates, kinds};

pub fn doubts(choices: &Choices, plan: &Plan) -> Vec<Doubt> {
    let mut doubts = Vec::new();
    for role in Role::ALL {
        let is_given = role == Role::Item && plan.options.item.is_some();
        if let Some(field) = choices
            .field(role)
            .filter(|field| is_doubtful(choices, role, field))
        {
            doubts.push(Doubt::Guessed {
                role,
                field: field.title.into(),
            });
        } else if let Some(field) = candidate(choices, role).filter(|_| !is_given) {
            doubts.push(Doubt::LeftEmpty {
                role,
                field: field.title.into(),
                example: field.values[0].into(),
            });
        }
    }
    doubts
}

fn is_doubtful(choices: &Choices, role: Role, field: &Field) -> bool {
    match choices.basis(role) {
        Some(Basis::Guess) => true,
        Some(Basis::Prose) => {
            let is_rival = |other: &Field| other.is_prose() && !is_copy_of(choices, other, field);
            !choices.by_role[&role].additions.is_empty() || choices.nameless().any(is_rival)
        }
        Some(Basis::Name) if role == Role::Date => {
            let is_stamp = field.values.len() >= 5 && is_time_of_scrape(field);
            let is_rival =
                |other: &Field| other.claim(role).is_some() && other.shows(dates::is_unmistakable);
            let is_of_unknown_event = field.name.unknown > 0 && choices.free().any(is_rival);
            (is_stamp || is_of_unknown_event) && !field.name.has(Review | Text | Posted)
        }
        // In a diary of films or books, the bare `name` is the work's.
        Some(Basis::Name) if role == Role::Author => {
            !field.name.has(Author)
                && choices.item().is_none()
                && field.values.len() >= FEWEST_VALUES
                && field.share(kinds::is_like_a_title) >= 0.1
        }
        _ => false,
    }
}

/// The field that says roughly when each review was posted, where none gives a date.
pub fn vague_date(choices: &Choices) -> Option<usize> {
    let field = candidate(choices, Role::Date).filter(|field| !field.name.has(OtherEvent));
    field.map(|field| field.index)
}

/// A free field that might hold an empty role.
fn candidate<'c, 'a>(choices: &'c Choices<'a>, role: Role) -> Option<&'c Field<'a>> {
    let has_substitute = match role {
        Role::Date => choices.has_values(Role::Year),
        Role::Item => choices.has_values(Role::ItemId),
        Role::Author => choices.has_values(Role::AuthorId),
        Role::Text => choices.has_values(Role::Liked) || choices.has_values(Role::Disliked),
        Role::Rating => false,
        _ => return None,
    };
    if has_substitute || !choices.is_open(role) {
        return None;
    }
    (choices
        .free()
        .chain(choices.field(Role::Url))
        .chain(title_of_people(choices, role)))
    .filter(|field| !field.is_empty())
    .find(|field| might_hold(choices, field, role))
}

/// Some scrapers call the author's name the review's `title`.
fn title_of_people<'c, 'a>(choices: &'c Choices<'a>, role: Role) -> Option<&'c Field<'a>> {
    choices.revisable(Role::Title).filter(|title| {
        role == Role::Author
            && title.values.len() >= FEWEST_VALUES
            && title.share(kinds::is_like_a_person) >= 0.9
            && title.share(kinds::is_like_a_headline) == 0.0
            && title.tested().any(|value| value.contains(['_', '.']))
    })
}

fn might_hold(choices: &Choices, field: &Field, role: Role) -> bool {
    let name = field.name;
    let is_claimed = field.claim(role).is_some();
    let is_unnamed = name.says_nothing_of_role() && !name.is_inherited;
    match role {
        Role::Text => {
            !name.has(Reply | Blurb | Noise | Item) && !name.is_inherited && field.is_prose()
        }
        Role::Date if is_claimed => {
            name.has(Date | Posted) && kinds::yes_or_no(field.values[0]).is_none()
        }
        Role::Date if is_unnamed => field.mostly(dates::is_relative),
        // The day of the stay is all that some sites show.
        Role::Date => {
            name.has(OtherEvent)
                && !name.has(Reply | Author)
                && field.varies()
                && field.mostly(dates::is_unmistakable)
                && !is_time_of_scrape(field)
        }
        Role::Rating if is_claimed => {
            name.has(Rating) && !field.shows(|value| kinds::yes_or_no(value).is_some())
        }
        Role::Rating => is_unnamed && field.values.len() >= FEWEST_VALUES && holds_stars(field),
        Role::Item if name.has(Url | Origin) && name.is_only(Url | Origin) => {
            field.comes_in_runs() && field.distinct() > 1 && !field.shows(kinds::is_category)
        }
        Role::Item => {
            (is_claimed || is_unnamed || name.has(Location))
                && !name.has(Author)
                && could_be_item(field)
                && (is_claimed || is_proper_name(field))
        }
        _ if is_claimed || (name.has(Title) && name.is_only(Title)) => could_be_author(field),
        _ => is_unnamed && could_be_unnamed_author(choices, field),
    }
}
