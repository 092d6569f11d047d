//! The third pass: takes back the choices that the other fields contradict.

use super::Role;
use super::choices::Choices;
use super::field::{FEWEST_VALUES, Field};
use super::fit::is_time_of_scrape;
use super::meaning::Meaning::*;
use crate::formats::Plan;
use crate::formats::values::{dates, ids, kinds, ratings};

pub fn revise(choices: &mut Choices, plan: &Plan) {
    let contradictions: [(Role, Contradiction); 8] = [
        (Role::Text, is_stock_remark),
        (Role::Item, is_name_of_wrapper),
        (Role::Item, is_seller_of_product),
        (Role::Id, is_shared_id),
        (Role::AuthorId, is_id_of_many_authors),
        (Role::ItemId, is_id_of_something_else),
        (Role::Rating, is_items_average),
        (Role::Date, is_stamp_beside_relative_date),
    ];
    for (role, is_contradicted) in contradictions {
        if choices
            .revisable(role)
            .is_some_and(|field| is_contradicted(choices, field))
        {
            choices.by_role.remove(&role);
        }
    }
    // Ids that were not asked for would split the one item that the user named, or give one where none is wanted.
    let item_is_fixed = plan.options.item.is_some()
        || (choices.is_set_by_user(Role::Item) && choices.field(Role::Item).is_none());
    for role in [Role::ItemId, Role::ItemParent] {
        if item_is_fixed && !choices.is_set_by_user(role) {
            choices.by_role.remove(&role);
        }
    }
}

type Contradiction = fn(&Choices, &Field) -> bool;

/// Beside pros and cons, a "remark" that never changes is the file's and not the author's.
fn is_stock_remark(choices: &Choices, text: &Field) -> bool {
    let has_no_parts = choices.by_role[&Role::Text].additions.is_empty();
    has_no_parts
        && choices.has_values(Role::Liked)
        && text.values.len() >= FEWEST_VALUES
        && text.distinct() == 1
}

/// An id that several authors share is the item's or the page's, and would merge their reviews.
fn is_shared_id(choices: &Choices, id: &Field) -> bool {
    let least = if id.name.has(Review) { 0.5 } else { 0.8 };
    let other = [Role::Author, Role::AuthorId, Role::Text, Role::Date]
        .into_iter()
        .find_map(|role| choices.field(role));
    other.is_some_and(|other| choices.determination(id, other) < least)
}

/// The shop's own `accountId` would make one author of them all.
fn is_id_of_many_authors(choices: &Choices, id: &Field) -> bool {
    let is_real = |value: &str| ids::parse(value).is_some();
    id.values.len() >= FEWEST_VALUES
        && id.share(is_real) == 1.0
        && choices
            .field(Role::Author)
            .is_some_and(|name| choices.determination(id, name) < 0.3)
}

/// The bare name of an object whose reviews are of several products: a table's, a shop's or a user's.
fn is_name_of_wrapper(choices: &Choices, item: &Field) -> bool {
    let is_products_id =
        |id: &&Field| !id.name.is_inherited && id.name.has(Item) && !id.name.has(Code);
    item.name.is_inherited
        && !item.name.has(Item)
        && choices
            .field(Role::ItemId)
            .filter(is_products_id)
            .is_some_and(|id| choices.determination(item, id) < 1.0)
}

/// Beside a product's id, a shop's name would stand for every product that it sells.
fn is_seller_of_product(choices: &Choices, item: &Field) -> bool {
    let is_products = |id: &Field| id.name.has(Product) && !id.name.has(Seller) && !id.is_empty();
    item.name.has(Seller)
        && !item.name.has(Item)
        && choices.field(Role::ItemId).is_some_and(is_products)
}

/// A shop's id beside a product's name would merge products, and a row's id would split them.
fn is_id_of_something_else(choices: &Choices, id: &Field) -> bool {
    let Some(item) = choices.field(Role::Item) else {
        // The bare `id` of an object with no name is as often a request's.
        return id.name.is_inherited && id.name.is_only(Id | List);
    };
    // An item may have been renamed, so an id that says it is the item's may have two names.
    let least = if id.name.has(Item | Code) { 0.5 } else { 0.7 };
    let is_per_record = id.values.len() >= 8 && id.distinct() == id.values.len() && item.repeats();
    (id.name.has(Seller) && !item.name.has(Seller) && item.name.has(Item))
        || (is_per_record && !id.name.has(Code))
        || choices.determination(id, item) < least
}

/// A fraction that all the reviews of an item share.
fn is_items_average(choices: &Choices, rating: &Field) -> bool {
    let is_fraction =
        |value: &str| ratings::parse(value).is_some_and(|rating| !rating.is_whole_or_half());
    if rating.values.len() < 3 || !rating.repeats() || !rating.shows(is_fraction) {
        return false;
    }
    match choices.item() {
        Some(item) => item.repeats() && choices.determination(item, rating) == 1.0,
        None => rating.distinct() == 1,
    }
}

/// Where reviews are dated "2 months ago", a time that they all share is the scrape's.
fn is_stamp_beside_relative_date(choices: &Choices, date: &Field) -> bool {
    is_time_of_scrape(date) && choices.free().any(|field| field.shows(dates::is_relative))
}

/// A table of places has a name, a blurb and an average, by no one and at no time.
pub fn holds_reviews(choices: &Choices) -> bool {
    let has_author = choices.field(Role::AuthorId).is_some()
        || choices
            .field(Role::Author)
            .is_some_and(|author| author.name.has(Author) || author.name.is_path);
    let has_date = choices.field(Role::Date).is_some()
        || choices
            .fields
            .iter()
            .any(|field| field.name.has(Date) && field.shows(kinds::is_date_like));
    let counts_reviews = choices.fields.iter().any(|field| {
        field.name.has(Review)
            && field.name.is_only(Review | Plural | Count | Number)
            && field.shows(|value| !kinds::is_wordy(value))
    });
    let is_listed = choices.fields.iter().any(|field| field.name.is_inherited);
    let is_personal = has_author || has_date || is_listed;
    let has_parts = choices
        .by_role
        .get(&Role::Text)
        .is_some_and(|text| !text.additions.is_empty());
    if has_parts || choices.has_values(Role::Liked) || choices.has_values(Role::Disliked) {
        return true;
    }
    match choices.field(Role::Text) {
        Some(_) if choices.is_set_by_user(Role::Text) => true,
        Some(text) if text.name.has(Blurb) && text.name.is_only(Blurb) => {
            is_personal || (choices.field(Role::Title).is_some() && !counts_reviews)
        }
        Some(_) => is_personal || choices.has_values(Role::Text) || !counts_reviews,
        None => choices.field(Role::Rating).is_some() && (has_author || has_date),
    }
}

/// Whether each URL leads to one review, and not to its item's page or its author's.
pub fn urls_are_own(choices: &Choices) -> bool {
    let Some(url) = choices.field(Role::Url) else {
        return false;
    };
    let Some(content) = choices.field(Role::Text).or(choices.field(Role::Author)) else {
        return false;
    };
    let says_review = |text: &str| text.to_lowercase().contains("review");
    // Only two reviews of one item can show that the URL is not the item's.
    let tells_reviews_apart = match choices.item() {
        Some(item) => choices.determination(item, url) < 1.0,
        None => url.distinct() >= 3 && (url.name.has(Review) || url.mostly(says_review)),
    };
    tells_reviews_apart
        && choices.determination(url, content) == 1.0
        && !url.shows(kinds::is_profile_url)
}
