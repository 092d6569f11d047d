//! Tells a review from an object that lists reviews, and finds the lists.

use std::cell::LazyCell;

use serde_json::Value;

use super::Object;
use crate::formats::roles::Meaning::*;
use crate::formats::roles::{FieldName, Role};

/// Under no telling key, a shorter string is a tag or a name.
const SHORTEST_PROSE: usize = 40;
/// A service's "OK" or "Request successful" is shorter.
const LONGEST_STATUS: usize = 30;
/// How far into an object's own members to look for its text, author and rating.
const DEPTH_OF_TRAITS: usize = 3;

/// How sure it is that a member lists reviews. Only an object's surest members are taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// It is named for reviews, and has none.
    Empty,
    /// Its elements have text.
    Weak,
    /// It is named for reviews, or its elements have ratings too.
    Strong,
}

pub struct List<'v> {
    pub key: &'v str,
    pub value: &'v Value,
    pub evidence: Evidence,
}

/// What an object has of a review's parts.
#[derive(Clone, Copy, Default)]
struct Traits {
    text: bool,
    /// A description or a short message, which is a text only beside a review's other parts.
    doubtful_text: bool,
    /// Prose under a key that says nothing.
    prose: bool,
    rating: bool,
    author: bool,
    date: bool,
    review_id: bool,
}

impl Traits {
    fn of(object: &Object) -> Self {
        let mut traits = Self::default();
        traits.add(object, DEPTH_OF_TRAITS);
        traits.text |= traits.doubtful_text && (traits.author || (traits.rating && traits.date));
        traits
    }

    fn add(&mut self, object: &Object, depth: usize) {
        for (key, value) in object {
            let name = FieldName::of(key);
            let claims = |role: Role| role.claim(key).is_some();
            self.rating |= name.has(Rating) && claims(Role::Rating);
            self.author |= claims(Role::Author)
                && !name.ends_unknown
                && !value.get(0).is_some_and(Value::is_object);
            self.date |= claims(Role::Date);
            self.review_id |= name.has(Review) && !name.has(Plural) && claims(Role::Id);
            if names_text(key) && could_be_text(name, value) {
                let is_status = name.has(Message)
                    && value
                        .as_str()
                        .is_none_or(|text| text.len() < LONGEST_STATUS);
                self.doubtful_text |= is_status || name.has(Blurb);
                self.text |= !(is_status || name.has(Blurb));
            }
            self.prose |= !name.has(Noise | Reply) && is_prose(value);
            let is_other_thing =
                name.has(Reply | Noise | Item | Name | Title | Aggregate | Plural | Entry);
            let is_part = !is_other_thing
                && name.number.is_none()
                && (name.unknown == 0 || object.len() == 1 && !name.is_meaningless());
            if let Some(inner) = value.as_object().filter(|_| is_part && depth > 1) {
                self.add(inner, depth - 1);
            }
        }
    }

    fn is_review(self) -> bool {
        self.text || self.is_rated_review()
    }

    fn is_rated_review(self) -> bool {
        self.rating && (self.text || self.author || self.date || self.review_id)
    }

    /// No page of results or place has this much.
    fn is_whole_review(self) -> bool {
        self.review_id || (self.text && self.author)
    }
}

pub fn names_text(key: &str) -> bool {
    let roles = Role::Text | Role::Liked | Role::Disliked;
    FieldName::of(key).unknown <= 1 && roles.iter().any(|role| role.claim(key).is_some())
}

fn could_be_text(name: FieldName, value: &Value) -> bool {
    match value {
        Value::String(_) => true,
        Value::Null => name.has(Text) && !name.has(Plural),
        Value::Array(parts) => !name.has(Plural) && parts.first().is_some_and(Value::is_string),
        Value::Object(versions) => {
            let lists_records = |value: &Value| value.get(0).is_some_and(Value::is_object);
            name.has(Text)
                && !name.has(Plural)
                && versions.values().any(Value::is_string)
                && !versions.values().any(lists_records)
        }
        _ => false,
    }
}

fn is_prose(value: &Value) -> bool {
    value.as_str().is_some_and(|text| {
        text.len() > SHORTEST_PROSE
            && !text.contains("://")
            && (text.contains(' ') || !text.is_ascii())
    })
}

/// Whether a value is plainly one review.
pub fn is_one_review(value: &Value) -> bool {
    let traits = value.as_object().map(Traits::of).unwrap_or_default();
    traits.is_rated_review() || (traits.text && (traits.author || traits.date))
}

/// Whether a member is a review under its id or its row's number.
pub fn is_keyed_review(key: &str, value: &Value) -> bool {
    let Some(object) = value.as_object() else {
        return false;
    };
    let name = FieldName::of(key);
    if name.unknown == 0 && !key.contains(|c: char| c.is_ascii_digit()) {
        return false;
    }
    let traits = Traits::of(object);
    let is_named_list = |(key, value): (&String, &Value)| {
        let name = FieldName::of(key);
        name.has(Review) && name.has(Plural | List) && (value.is_array() || value.is_object())
    };
    let is_numbered = key.bytes().all(|byte| byte.is_ascii_digit());
    (traits.is_review() || (is_numbered && traits.prose)) && !object.iter().any(is_named_list)
}

/// Whether an object is a list in all but form: `{"0": review, "1": review}`.
pub fn is_keyed_list(object: &Object) -> bool {
    const MEMBERS_TESTED: usize = 20;
    let tested = || object.iter().take(MEMBERS_TESTED);
    let is_id = |key: &String| key.contains(|c: char| c.is_ascii_digit());
    (object.len() > 1 || object.keys().any(is_id))
        && tested().all(|(_, value)| value.is_object())
        && tested()
            .filter(|(key, value)| is_keyed_review(key, value))
            .count()
            * 2
            > tested().count()
}

/// The members of an object that list reviews, at whatever depth. None if it is a review itself.
pub fn find(object: &Object) -> Vec<List<'_>> {
    let owner = LazyCell::new(|| Traits::of(object));
    let list = |(key, value)| {
        let key = String::as_str(key);
        Some(List {
            key,
            value,
            evidence: weigh(key, value, &|| *owner)?,
        })
    };
    let mut lists: Vec<List> = object.iter().filter_map(list).collect();
    let surest = lists.iter().map(|list| list.evidence).max();
    lists.retain(|list| Some(list.evidence) == surest);
    lists
}

/// As `find`, for one member of an object that is too long to have in view.
pub fn evidence(key: &str, value: &Value) -> Option<Evidence> {
    weigh(key, value, &Traits::default)
}

/// What a member's key says about it.
#[derive(Clone, Copy, PartialEq)]
enum Key {
    /// `reviews`
    Reviews,
    /// `review`, as schema.org calls a list of them.
    Review,
    /// `photos`, `replies`, `response`
    Aside,
    /// `results`, or the name of a hotel.
    Wrapper,
    Other,
}

impl Key {
    fn of(key: &str) -> Self {
        let name = FieldName::of(key);
        // With spaces it is more likely a hotel's name, whatever its words.
        let is_name = key.contains(' ') && (name.unknown > 0 || name.has(Item));
        if is_name || name.is_only(Item | List) {
            Self::Wrapper
        } else if name.has(Reply | Noise | Aspect | Aggregate | Title) && !name.has(Date) {
            Self::Aside
        } else if !name.has(Review) || name.has(Rating | Count | Id | Url) {
            Self::Other
        } else if name.has(Plural | List) {
            Self::Reviews
        } else {
            Self::Review
        }
    }
}

/// Weighs what a member holds against what its owner has: the more that is a review itself, the more it takes.
fn weigh(key: &str, value: &Value, owner: &dyn Fn() -> Traits) -> Option<Evidence> {
    if !value.is_array() && !value.is_object() {
        return None;
    }
    let content = weigh_member(key, value, owner)?;
    let owner = owner();
    let least = match Key::of(key) {
        kind if content == Evidence::Empty => {
            return (!owner.text && kind != Key::Aside).then_some(content);
        }
        Key::Reviews if !owner.is_whole_review() => return Some(Evidence::Strong),
        Key::Reviews if !owner.review_id => Evidence::Strong,
        _ if owner.is_whole_review() => return None,
        // With no review to reply to, a `response` is the service's envelope.
        Key::Aside if is_envelope(key, value) && !(owner.text || owner.rating) => Evidence::Weak,
        // The comments on a review and the captions of its photos have no ratings.
        Key::Aside => Evidence::Strong,
        _ if owner.text || (owner.rating && owner.author) => Evidence::Strong,
        Key::Review => return Some(Evidence::Strong),
        _ => Evidence::Weak,
    };
    (content >= least).then_some(content)
}

fn is_envelope(key: &str, value: &Value) -> bool {
    value.is_object() && key.eq_ignore_ascii_case("response")
}

fn weigh_member(key: &str, value: &Value, owner: &dyn Fn() -> Traits) -> Option<Evidence> {
    let kind = Key::of(key);
    let Some(values) = value.as_array() else {
        // A feed with one entry has it in place of the list.
        let may_be_only_entry = kind == Key::Reviews || FieldName::of(key).has(Entry);
        return weigh_contents(value)
            .or_else(|| (may_be_only_entry && is_one_review(value)).then_some(Evidence::Strong));
    };
    match values.first() {
        None => (kind == Key::Reviews).then_some(Evidence::Empty),
        Some(Value::String(_)) => {
            let is_one_field = values.len() == 1 && (owner().rating || owner().author);
            let is_list = matches!(kind, Key::Reviews | Key::Wrapper) && !is_one_field;
            (is_list && values.iter().any(is_prose)).then_some(Evidence::Weak)
        }
        Some(Value::Object(_)) if kind == Key::Reviews => {
            weigh_elements(values, true).max(Some(Evidence::Weak))
        }
        Some(_) => weigh_elements(values, kind == Key::Review),
    }
}

/// Ratings without text may come first, and so may places without reviews.
fn weigh_elements(values: &[Value], is_named: bool) -> Option<Evidence> {
    let mut surest = None;
    for value in values {
        let traits = value.as_object().map(Traits::of).unwrap_or_default();
        let own = if traits.is_rated_review() || (traits.review_id && traits.author) {
            Some(Evidence::Strong)
        } else {
            let has_text = traits.text || traits.prose || (is_named && traits.doubtful_text);
            (has_text || (is_named && traits.rating)).then_some(Evidence::Weak)
        };
        surest = surest.max(own);
        if surest < Some(Evidence::Strong) {
            surest = surest.max(weigh_contents(value));
        }
        if surest.is_none() && wraps_one_review(value) {
            surest = Some(Evidence::Strong);
        }
        if surest == Some(Evidence::Strong) {
            break;
        }
    }
    surest
}

/// `{"type": "moment", "moment": {…}}`, whatever the key.
fn wraps_one_review(value: &Value) -> bool {
    let members = value.as_object().into_iter().flat_map(Object::values);
    let mut inner = members.filter_map(Value::as_object).map(Traits::of);
    inner
        .next()
        .is_some_and(|traits| traits.text && traits.rating)
        && inner.next().is_none()
}

/// For the lists inside a value.
fn weigh_contents(value: &Value) -> Option<Evidence> {
    match value {
        Value::Array(values) => weigh_elements(values, false),
        Value::Object(object) if is_keyed_list(object) => {
            let is_rated = object
                .values()
                .filter_map(Value::as_object)
                .any(|review| Traits::of(review).is_rated_review());
            Some(if is_rated {
                Evidence::Strong
            } else {
                Evidence::Weak
            })
        }
        Value::Object(object) => find(object).first().map(|list| list.evidence),
        _ => None,
    }
}
