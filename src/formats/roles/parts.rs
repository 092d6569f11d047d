//! Roles that take several fields at once: a review in parts, and a name with a surname.

use foldhash::HashSet;

use super::Role;
use super::choices::{Basis, Choices};
use super::field::Field;
use super::meaning::Meaning::*;
use crate::formats::values::{kinds, ratings};

/// Adds to the text the other fields that hold a part of the review, and to the author a surname.
pub fn add(choices: &mut Choices) {
    let text_parts: Vec<usize> = choices
        .free()
        .filter(|field| is_part_of_text(choices, field))
        .map(|field| field.index)
        .collect();
    if !text_parts.is_empty() && !choices.is_set_by_user(Role::Text) {
        if choices.field(Role::Text).is_none() {
            choices.choose(Role::Text, Vec::new(), Basis::Name);
        }
        attach(choices, Role::Text, text_parts);
    }
    let is_surname = |field: &&Field| {
        field.name.has(Surname)
            && field.name.is_only(Surname | Author | Writer)
            && !field.name.is_inherited
    };
    let is_first_name = |field: &Field| field.title.to_lowercase().contains("first");
    let surname = choices.free().find(is_surname).map(|field| field.index);
    if choices.revisable(Role::Author).is_some_and(is_first_name) {
        attach(choices, Role::Author, Vec::from_iter(surname));
    }
}

fn attach(choices: &mut Choices, role: Role, fields: Vec<usize>) {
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
    let is_verdict = name.has(Rating) && name.is_only(Rating) && !field.shows(ratings::says_stars);
    !name.is_inherited
        && name.number.is_none_or(|_| !name.is_path)
        && (is_qualified || is_asked || is_verdict || is_unnamed_part(choices, field))
        && field.is_prose()
        && !field.is_like_replies()
        && !choices
            .field(Role::Text)
            .is_some_and(|text| is_copy_of(choices, field, text))
}

/// Where no name says which field is the text, prose of a like length is more of the same.
fn is_unnamed_part(choices: &Choices, field: &Field) -> bool {
    let known_part = match choices.basis(Role::Text) {
        Some(Basis::Prose) => choices.field(Role::Text),
        Some(_) => None,
        None => choices.field(Role::Liked).filter(|liked| !liked.is_empty()),
    };
    field.name.is_meaningless()
        && known_part.is_some_and(|part| field.mean_length() * 3 >= part.mean_length() * 2)
        && field.varies()
        && !field.shows(kinds::is_date_like)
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
