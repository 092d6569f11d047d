//! Finds by their values the rating and the other small numbers and marks of a review.

use super::Role;
use super::choices::{Basis, Choices};
use super::field::{FEWEST_VALUES, Field};
use super::fit::{holds_stars, holds_thumbs};
use super::meaning::Meaning::*;
use crate::formats::values::{kinds, ratings};

pub fn choose(choices: &mut Choices) {
    prefer_own_rating(choices);
    choose_spelled_rating(choices);
    choose_numeric_rating(choices);
    choose_marks(choices);
    choose_author_reviews(choices);
}

/// A table joined to its items' has their ratings too, which stay the same from review to review.
fn prefer_own_rating(choices: &mut Choices) {
    let (Some(item), Some(rating)) = (choices.item(), choices.revisable(Role::Rating)) else {
        return;
    };
    if rating.values.len() < FEWEST_VALUES
        || !item.repeats()
        || choices.determination(item, rating) < 1.0
    {
        return;
    }
    let own = choices.free().find(|field| {
        field.name.has(Rating)
            && field.name.unknown <= rating.name.unknown
            && field.claim(Role::Rating).is_some()
            && holds_stars(field)
            && choices.determination(item, field) < 1.0
    });
    if let Some(own) = own.map(|field| field.index) {
        choices.assign(Role::Rating, own, Basis::Values);
    }
}

/// A count of reviews that changes under one item is the author's.
fn choose_author_reviews(choices: &mut Choices) {
    let is_personal = |field: &Field| match choices.item() {
        Some(item) => choices.determination(item, field) <= 0.5,
        None => field.distinct() > 2 && !field.comes_in_runs(),
    };
    let count = choices.free().find(|field| {
        let name = field.name;
        name.has(Review)
            && name.has(Count | Plural)
            && name.is_only(Review | Plural | Count | Number)
            && name.unknown == 0
            && !name.is_path
            && !name.is_inherited
            && field.shows(|value| kinds::first_count(value).is_some_and(|count| count > 0))
            && is_personal(field)
    });
    let count = count.filter(|_| choices.has_values(Role::Author));
    choices.fill(
        Role::AuthorReviews,
        count.map(|field| field.index),
        Basis::Values,
    );
}

/// `4 stars` needs no name.
fn choose_spelled_rating(choices: &mut Choices) {
    let is_worded = |value: &str| ratings::parse_words(value).is_some();
    let starred: Vec<&Field> = choices
        .nameless()
        .filter(|field| {
            field.share(ratings::says_stars) >= 0.5
                || (field.distinct() > 1 && field.share(is_worded) >= 0.9)
        })
        .collect();
    if let [only] = starred[..] {
        choices.fill(Role::Rating, Some(only.index), Basis::Values);
    }
    // Browser extensions name a column for the attribute that it came from: `aria-label`, `img alt`.
    let in_attribute = choices.free().find(|field| {
        field.name.is_only(Label | Noise | Rating | Stars | Url)
            && !field.name.is_inherited
            && field.distinct() > 1
            && field.shows(ratings::says_stars)
            && !field.comes_in_runs()
            && choices
                .item()
                .is_none_or(|item| choices.determination(item, field) < 1.0)
    });
    choices.fill(
        Role::Rating,
        in_attribute.map(|field| field.index),
        Basis::Guess,
    );
}

fn choose_numeric_rating(choices: &mut Choices) {
    // `total_rating` is the item's if all its reviews share it, and otherwise each review's own.
    let item = choices.item();
    let is_hinted = |field: &&Field| {
        field.name.has(Rating)
            && field
                .name
                .is_only(Rating | Stars | Review | Count | Number | Aggregate | Value | Item)
            && !field.name.is_inherited
            && item.is_none_or(|item| choices.determination(item, field) < 1.0)
    };
    // The overall rating comes before those of single aspects.
    let numeric = (choices.free().filter(is_hinted))
        .chain(choices.nameless())
        .find(|field| could_be_rating(choices, field));
    choices.fill(Role::Rating, numeric.map(|field| field.index), Basis::Guess);
}

/// A thumb or a "Verified Purchase" says what it is.
fn choose_marks(choices: &mut Choices) {
    let thumbs = choices.free().find(|field| {
        let is_worded = |value: &str| value.contains("ecommend") && ratings::thumb(value).is_some();
        (field.name.has(Rating) && field.name.is_only(Rating | Review) && holds_thumbs(field))
            || field.shows(is_worded)
    });
    choices.fill(
        Role::Recommends,
        thumbs.map(|field| field.index),
        Basis::Values,
    );
    let badge = choices
        .free()
        .find(|field| field.shows(kinds::is_verified_badge));
    choices.fill(
        Role::Verified,
        badge.map(|field| field.index),
        Basis::Values,
    );
}

/// Ratings reach the top of their scale and lean towards it, whereas counts lean towards nothing.
fn could_be_rating(choices: &Choices, field: &Field) -> bool {
    let number = |value: &&str| {
        let is_bare = !value.contains(char::is_alphabetic) || field.name.has(Rating);
        Some(ratings::parse(value).filter(|_| is_bare)?.value)
    };
    let numbers = field.values.iter().map(number);
    let Some(numbers) = numbers.collect::<Option<Vec<f64>>>() else {
        return false;
    };
    let highest = numbers.iter().copied().fold(0.0, f64::max);
    let is_percentage = highest == 100.0 && numbers.iter().all(|number| number % 20.0 == 0.0);
    let scale = match highest {
        ..=5.0 => 5.0,
        ..=10.0 => 10.0,
        _ => 100.0,
    };
    let mean = numbers.iter().sum::<f64>() / numbers.len() as f64;
    let counts_rows = numbers.windows(2).all(|pair| pair[1] - pair[0] == 1.0);
    choices.is_always_there(field)
        && (is_percentage || holds_stars(field))
        && highest >= 0.8 * scale
        && mean >= 0.45 * scale
        && !counts_rows
        && field.distinct() > 1
}
