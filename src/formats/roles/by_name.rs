//! The first pass: each role takes the field whose name claims it best, among those whose values allow it.

use super::Role;
use super::choices::{Basis, Choices};
use super::field::Field;
use super::fit::fit;
use super::meaning::Meaning::*;
use super::name::FieldName;
use crate::formats::Plan;

/// A field that is empty so far loses to any that has values.
const EMPTY: i32 = -45;
/// Bounds the work on a table with thousands of like fields.
const MOST_ALTERNATIVES: usize = 16;

/// Where the text and the rating lie in one inner object, as `service.review` and `service.rating` do, that object is
/// the review, and its key says nothing about its fields.
pub fn look_past_wrapper(fields: &mut [Field]) {
    let inner_name = |field: &Field, wrapper: &str| {
        let rest = field
            .title
            .strip_prefix(wrapper)?
            .strip_prefix(['.', '/'])?;
        Some(FieldName::of(rest))
    };
    let holds = |wrapper: &str, role: Role| {
        let claims = |field| Some(role.claim_of("", inner_name(field, wrapper)?)).flatten();
        fields
            .iter()
            .any(|field| !field.is_empty() && claims(field).is_some())
    };
    let wrapper = (fields.iter())
        .filter(|field| {
            field.name.is_path && !field.name.is_inherited && field.name.has(Text | Review)
        })
        .map(Field::owner)
        .filter(|owner| {
            let name = FieldName::of(owner);
            name.has(Aspect | OtherEvent) && !name.has(Reply)
        })
        .take(MOST_ALTERNATIVES)
        .find(|owner| holds(owner, Role::Text) && holds(owner, Role::Rating));
    let is_rated = |field: &Field| {
        !field.is_empty() && field.name.has(Rating) && field.claim(Role::Rating).is_some()
    };
    if let Some(wrapper) = wrapper.filter(|_| !fields.iter().any(is_rated)) {
        for field in fields {
            field.name = inner_name(field, wrapper).unwrap_or(field.name);
        }
    }
}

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
        .filter(|(_, field)| role == Role::Text || !is_of_other_text(choices, field))
        .filter(|(_, field)| role != Role::Item || !is_at_odds_with_id(choices, field))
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
    let claim = field.claim(role)?;
    if field.is_empty() {
        let is_plain = !field.name.ends_unknown && (role != Role::Rating || field.name.has(Rating));
        return is_plain.then_some(claim + EMPTY + fit(field, role, plan)?.min(0));
    }
    Some(claim + fit(field, role, plan)?)
}

/// A place, a slug or some unknown thing that changes under one item's id is not that item.
fn is_at_odds_with_id(choices: &Choices, field: &Field) -> bool {
    let is_weak = field.name.has(Location | Slug | Seller) || field.name.unknown > 0;
    let id = choices
        .field(Role::ItemId)
        .filter(|id| id.name.has(Item | Code) && id.repeats());
    is_weak && id.is_some_and(|id| choices.determination(id, field) < 0.5)
}

/// Beside `review_content` and `comment_content`, a `comment_date` is the date of the shop's comment.
fn is_of_other_text(choices: &Choices, field: &Field) -> bool {
    fn first_word(title: &str) -> &str {
        title.split([' ', '_', '.', '/']).next().unwrap_or(title)
    }
    if !field.name.has(Text) || field.name.has(Review) {
        return false;
    }
    let is_kin = |other: &Field| {
        other.index != field.index && first_word(other.title) == first_word(field.title)
    };
    choices.field(Role::Text).is_some_and(|text| !is_kin(text))
        && choices
            .free()
            .any(|other| is_kin(other) && other.claim(Role::Text).is_some() && other.is_wordy())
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
    if field.is_empty() && field.name.has(Updated) {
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
