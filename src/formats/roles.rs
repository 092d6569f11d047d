//! The roles a field can play, and how well a name speaks for each.

use serde::{Deserialize, Serialize};

use super::names::*;

/// In the order in which roles get to choose their field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Label,
    Liked,
    Disliked,
    Text,
    Rating,
    Date,
    Year,
    Month,
    Day,
    ItemParent,
    ItemId,
    Item,
    Author,
    AuthorId,
    Title,
    Site,
    Url,
    Id,
    Verified,
    AuthorReviews,
}

impl Role {
    pub const ALL: [Self; 20] = {
        use Role::*;
        [
            Label,
            Liked,
            Disliked,
            Text,
            Rating,
            Date,
            Year,
            Month,
            Day,
            ItemParent,
            ItemId,
            Item,
            Author,
            AuthorId,
            Title,
            Site,
            Url,
            Id,
            Verified,
            AuthorReviews,
        ]
    };

    /// As settings spell it.
    pub fn key(self) -> String {
        serde_json::to_value(self)
            .ok()
            .and_then(|value| value.as_str().map(String::from))
            .unwrap_or_default()
    }

    /// How strongly a name suggests this role, if at all.
    pub(super) fn fit(self, name: &Name) -> Option<i32> {
        if name.has(REPLY)
            || (name.inherited
                && !matches!(
                    self,
                    Self::Item | Self::ItemId | Self::ItemParent | Self::Site
                ))
        {
            return None;
        }
        let bonus = |meanings, points: i32| points * i32::from(name.has(meanings));
        // The name must have one of the first meanings, and none but those and the second.
        let is = |needed: Meanings, allowed: Meanings| {
            (name.has(needed) && name.is_only(needed | allowed | REVIEWS | PLURAL | LIST))
                .then_some(())
        };
        let points = match self {
            Self::Label => is(LABEL, NOISE).map(|()| 50),
            Self::Liked => is(LIKED, TEXT).map(|()| 50),
            Self::Disliked => is(DISLIKED, TEXT).map(|()| 50),
            Self::Text => is(TEXT | REVIEWS | BLURB, AUTHOR | ITEM | TRANSLATED)
                .filter(|()| {
                    !name.has(ITEM | AUTHOR) || (name.has(TEXT | REVIEWS) && !name.has(BLURB))
                })
                .map(|()| {
                    40 + bonus(TEXT, 20) + bonus(REVIEWS, 15)
                        - bonus(BLURB, 10)
                        - bonus(TRANSLATED, 30)
                }),
            Self::Rating => is(RATING, AUTHOR | TEXT | VALUE | NUMBER | STARS)
                .or(is(RATING, ITEM).filter(|()| name.has(REVIEWS)))
                .filter(|()| !name.has(NUMBER) || name.has(STARS))
                .map(|()| {
                    50 + bonus(REVIEWS | AUTHOR, 10) + bonus(STARS, 3) - bonus(VALUE | ITEM, 15)
                }),
            Self::Date => is(DATE | POSTED, UPDATED | TEXT | RATING)
                .or(is(EPOCH, DATE | POSTED | OTHER_DATE).filter(|()| name.has(POSTED)))
                .map(|()| 50 + bonus(POSTED, 10) + bonus(REVIEWS, 5) - bonus(UPDATED, 30)),
            Self::Year => is(YEAR, DATE | POSTED).map(|()| 50),
            Self::Month => is(MONTH, DATE | POSTED).map(|()| 50),
            Self::Day => is(DAY, DATE | POSTED).map(|()| 50),
            Self::ItemParent => is(GROUP, ITEM | ID)
                .filter(|()| name.has(ITEM) && name.has(ID | CODE))
                .map(|()| 50),
            Self::ItemId => is(ID | CODE, ITEM | LOCATION)
                .filter(|()| name.has(ITEM))
                .map(|()| 50),
            Self::Item if name.inherited => is(ITEM | NAME | TITLE, ID | LOCATION)
                .map(|()| 45 + bonus(ITEM, 10) - bonus(ID, 25)),
            Self::Item => is(ITEM, NAME | TITLE | ID | LOCATION | POSTED)
                // A bare "location" is as often the reviewer's home town.
                .filter(|()| !name.has(LOCATION) || name.has(NAME | ID))
                .filter(|()| !name.has(REVIEWS | POSTED) || name.has(NAME | ID))
                .map(|()| 50 + bonus(NAME | TITLE, 10) - bonus(ID, 25) - bonus(LOCATION, 8)),
            Self::Author => {
                is(AUTHOR, NAME | TITLE | POSTED).map(|()| 50 + bonus(NAME, 10) - bonus(TITLE, 5))
            }
            Self::AuthorId => is(AUTHOR, ID | URL)
                .filter(|()| name.has(ID | URL))
                .map(|()| 50 - bonus(URL, 10)),
            Self::Title => is(TITLE, TEXT).map(|()| 50 + bonus(REVIEWS, 10)),
            Self::Site => is(SITE, NAME).map(|()| 50),
            Self::Url => is(URL, 0)
                .filter(|()| name.unknown == 0 && !name.has(PLURAL))
                .map(|()| 50 + bonus(REVIEWS, 10)),
            Self::Id => is(ID, TEXT)
                .filter(|()| name.unknown == 0)
                .map(|()| 50 + bonus(REVIEWS, 10) - bonus(PLURAL, 15)),
            Self::Verified => is(VERIFIED, OTHER_DATE).map(|()| 50),
            Self::AuthorReviews => is(COUNT | NUMBER | PLURAL | CONTRIBUTIONS, AUTHOR | POSTED)
                .filter(|()| name.has(AUTHOR | CONTRIBUTIONS))
                .map(|()| 50 + bonus(REVIEWS, 10)),
        };
        // A number in a path marks one of a list, such as the photos.
        let listed = name
            .number
            .is_some_and(|number| number < 5 || self != Self::Rating);
        points
            .map(|points| points - 12 * i32::from(name.unknown) - 8 * i32::from(listed))
            .filter(|&points| points > 0)
    }
}

pub(super) fn names_text(name: &Name) -> bool {
    name.unknown <= 1
        && [Role::Text, Role::Liked, Role::Disliked]
            .iter()
            .any(|role| role.fit(name).is_some())
}

/// Whether a cell reads as a header. `alone` is for a table of one column, where "Great hotel" must not.
pub(super) fn names_a_role(name: &Name, alone: bool) -> bool {
    let fits = |role: &Role| role.fit(name).is_some();
    name.unknown == 0
        && if alone {
            fits(&Role::Text) && !name.has(ITEM)
        } else {
            Role::ALL.iter().any(fits) || name.has(NAME)
        }
}
