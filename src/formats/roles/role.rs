//! The roles that a field can play, and how strongly its name alone speaks for each.

use enumset::{EnumSet, EnumSetType};
use serde::{Deserialize, Serialize};

use super::meaning::Meaning::*;
use super::meaning::Meanings;
use super::name::{DAY_KEY, FieldName, ITEM_KEY};

/// In the order in which roles choose their field. Each shows as the key that `[[files]] fields` knows it by.
#[derive(Debug, EnumSetType, PartialOrd, Ord, Hash, Deserialize, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    Label,
    Liked,
    Disliked,
    Text,
    RatingScale,
    Rating,
    Date,
    Year,
    Month,
    Day,
    Site,
    ItemParent,
    ItemId,
    Item,
    AuthorId,
    Author,
    Title,
    Url,
    Id,
    Verified,
    AuthorReviews,
    Recommends,
}

/// Points only rank the fields that claim one role. A plain name such as `rating` has this many, and the adjustments
/// below are sized so that the fields of the known layouts come out in the right order.
pub const PLAIN_NAME: i32 = 50;
const PER_UNKNOWN_WORD: i32 = -12;
/// For a number in a path, which marks one of a list such as the photos.
const LISTED: i32 = -8;

impl Role {
    pub const ALL: EnumSet<Self> = EnumSet::all();

    /// The points that a field's name gives it for this role; `None` if the name rules the role out.
    pub(crate) fn claim(self, title: &str) -> Option<i32> {
        self.claim_of(title, FieldName::of(title))
    }

    /// As `claim`, for a title that has been parsed.
    pub(super) fn claim_of(self, title: &str, name: FieldName) -> Option<i32> {
        let claim = match self {
            _ if !name.is_inherited => self.own_claim(name),
            Self::Date if title == DAY_KEY => return Some(1),
            Self::Item if title == ITEM_KEY => return Some(PLAIN_NAME - 20),
            _ => self.inherited_claim(name)?,
        };
        let is_listed = name.number.is_some_and(|n| n < 5 || self != Self::Rating);
        let points = claim.points()?
            + PER_UNKNOWN_WORD * i32::from(name.unknown)
            + LISTED * i32::from(is_listed);
        (points > 0).then_some(points)
    }

    fn own_claim(self, name: FieldName) -> Claim {
        let needing = |meanings: Meanings| Claim::new(name, meanings);
        match self {
            Self::Label => needing(Label.into()).allowing(Noise),
            Self::Liked => needing(Liked.into()).allowing(Text | Blurb | Scale | Item | Original),
            Self::Disliked => needing(Disliked.into()).allowing(Text | Blurb | Item | Original),
            Self::Text => text(name),
            Self::RatingScale => needing(Scale.into())
                .allowing(Rating | Stars | Value)
                .when(name.has(Rating) || name.unknown == 0),
            Self::Rating => rating(name),
            Self::Date => date(name),
            Self::Year => needing(Year.into()).allowing(Date | Posted | Post | Created),
            Self::Month => needing(Month.into()).allowing(Date | Posted | Post | Created),
            Self::Day => needing(Day.into()).allowing(Date | Posted | Post | Created),
            Self::Site => site(name),
            Self::ItemParent => item_parent(name),
            Self::ItemId => item_id(name),
            Self::Item => item(name),
            Self::AuthorId => author_id(name),
            Self::Author => author(name),
            Self::Title => needing(Title.into())
                .allowing(Text | Message | Original | Rating)
                .add(Review | Original, 10)
                .add(Rating, -20),
            Self::Url => needing(Url.into())
                .allowing(Text)
                .add(Review | Text, 10)
                .add(Plural, -20),
            Self::Id => needing(Id.into())
                .allowing(Text | Rating | Entry)
                .add(Review | Text | Rating, 10)
                .add(Plural, -15),
            Self::Verified => needing(Verified.into()).allowing(OtherEvent | Author),
            Self::AuthorReviews => needing(Count | Number | Plural | Contributions)
                .allowing(Author | Writer | Posted | Text)
                .when(
                    name.has(Contributions)
                        || (name.has(Author) && name.has(Review | Posted | Text)),
                )
                .add(Review, 10),
            Self::Recommends => needing(Recommends.into()).allowing(Author | Item | Noise),
        }
    }

    /// The object around a list of reviews is their item, their site or, on a profile page, their author.
    fn inherited_claim(self, name: FieldName) -> Option<Claim> {
        let is_bare = !name.has(Item | Seller | Code) && name.unknown == 0;
        // One of many in a list or a map is not the one around these reviews.
        if name.is_path && name.number.is_some() {
            return None;
        }
        Some(match self {
            Self::Item if is_bare => Claim::new(name, Name | Title)
                .allowing(Text | Value)
                .when(!name.has(Review))
                .plus(-8),
            Self::Item => item(name).plus(-5),
            Self::ItemId if is_bare => Claim::new(name, Id).when(!name.has(Review)).plus(-25),
            Self::ItemId => item_id(name).plus(-5),
            Self::ItemParent => item_parent(name).plus(-5),
            Self::Site => site(name).plus(-5),
            Self::Author => author(name).when(!name.has(Writer)).plus(-35),
            Self::AuthorId => author_id(name).when(!name.has(Writer)).plus(-35),
            _ => return None,
        })
    }
}

fn text(name: FieldName) -> Claim {
    Claim::new(name, Text | Review | Blurb)
        .allowing(Author | Item | Rating | Message | Posted | Post | Value)
        .allowing(Original | Translated | Derived | Verified)
        .add(Verified, -25)
        .when(!name.has(Item | Author | Rating) || (name.has(Text | Review) && !name.has(Blurb)))
        .plus(-10)
        .add(Text, 20)
        .add(Review, 15)
        .add(Original, 30)
        .add(Blurb, -10)
        .add(Derived, -15)
        .add(Rating, -25)
        .add(Translated | English, -30)
}

fn rating(name: FieldName) -> Claim {
    // A field called only "review" may hold the stars. Its values must then leave no doubt.
    if name.is_only(Review) && name.unknown == 0 {
        return Claim::new(name, Review).plus(-30);
    }
    Claim::new(name, Rating)
        .allowing(
            Author | Writer | Text | Value | Number | Stars | Posted | Item | Original | Derived,
        )
        .when(!name.has(Item) || name.has(Review | Stars) || !name.is_path)
        .allowing(Count | Blurb)
        .when(!name.has(Number | Count) || (name.has(Stars) && name.number.is_none()))
        .add(Review | Author, 10)
        .add(Stars, 3)
        .add(Value | Text | Derived | Blurb, -15)
        .add(Item, -25)
}

fn date(name: FieldName) -> Claim {
    let is_of_review = name.has(Review | Text);
    // A list within a review holds others' comments on it, whose dates lose to its own.
    let is_in_list = name.is_path && name.number.is_some();
    // "since" is another event except in "submitted, in millis since epoch".
    let allowed_event = if name.has(Epoch) && name.has(Posted) {
        OtherEvent.into()
    } else {
        Meanings::empty()
    };
    let whole_date = if name.has(Year) && name.has(Month) {
        Year | Month | Day
    } else {
        Meanings::empty()
    };
    // `commentDateISOtype` and `service_review_date` say whose date they are, whatever else they say.
    let asides = if is_of_review && name.has(Date) && !name.is_path {
        Noise | Aspect
    } else {
        Meanings::empty()
    };
    Claim::new(name, Date | Posted | Created | Updated | whole_date)
        .allowing(Text | Rating | Post | Utc | Local | Epoch | Entry | Original | Derived)
        .allowing(Author | Item | allowed_event | asides)
        .when(!name.has(Item) || is_of_review)
        .when(!name.has(Author) || is_of_review || !(name.is_path || name.has(Created | Updated)))
        .add(Review | Text, 12)
        .add(Posted, 10)
        .add(Created, -2)
        .add(Utc | Epoch, 6)
        .add(Local, -6)
        .add(OtherEvent, -20)
        .add(Updated, -30)
        .add(Noise | Aspect, -25)
        .plus(-15 * i32::from(is_in_list))
}

fn site(name: FieldName) -> Claim {
    Claim::new(name, Site | Origin)
        .allowing(Name | Seller)
        .when(!name.ends_unknown)
        .add(Site, 10)
}

fn item_parent(name: FieldName) -> Claim {
    Claim::new(name, Group)
        .allowing(Item | Id | Code)
        .when(name.has(Code) || (name.has(Item) && name.has(Id)))
}

fn item_id(name: FieldName) -> Claim {
    let is_blog_post = name.has(Post) && name.has(Text);
    if is_blog_post {
        return Claim::new(name, Id)
            .allowing(Text | Post | Posted)
            .plus(-30);
    }
    Claim::new(name, Id | Code)
        .allowing(Item | Seller | Origin | Location)
        .when(name.has(Item | Seller | Code))
        .add(Code, -5)
        .add(Location, -8)
        .add(Seller, -20)
}

fn item(name: FieldName) -> Claim {
    let is_named = name.has(Name | Title);
    Claim::new(name, Item | Seller)
        .allowing(Name | Title | Slug | Text | Location | Posted | Origin | Url)
        .when(is_named || !name.has(Location | Review | Text | Url))
        .when(is_named || !name.ends_unknown)
        .add(Name | Title, 10)
        .add(Location, -8)
        .add(Slug, -10)
        .add(Seller, -25)
}

fn author_id(name: FieldName) -> Claim {
    Claim::new(name, Id | Url)
        .allowing(Author | Writer | Text)
        .when(name.has(Author))
        .add(Url, -10)
}

fn author(name: FieldName) -> Claim {
    Claim::new(name, Author)
        .allowing(Writer | Name | Title | Slug | Posted | Post | Created | Text | Rating)
        // `author_reviews` counts them.
        .when(!name.party.contains(Plural) || name.has(Name))
        .add(Name, 10)
        .add(Title | Slug, -5)
        .add(Text | Rating, -10)
}

/// A name's case for one role, built up rule by rule.
struct Claim {
    name: FieldName,
    allowed: Meanings,
    points: i32,
    stands: bool,
}

impl Claim {
    /// The name must have one of these meanings, and none but those that are allowed.
    fn new(name: FieldName, needed: impl Into<Meanings>) -> Self {
        let needed = needed.into();
        // A "recommendation" is a review on some sites.
        let implied = if name.has(Review) {
            Recommends.into()
        } else {
            Meanings::empty()
        };
        Self {
            name,
            // Any field may say that it is a review's, or one of a list.
            allowed: needed | Review | Plural | List | Entry | implied,
            points: PLAIN_NAME,
            stands: name.has(needed),
        }
    }

    fn allowing(mut self, meanings: impl Into<Meanings>) -> Self {
        self.allowed |= meanings.into();
        self
    }

    fn when(mut self, condition: bool) -> Self {
        self.stands &= condition;
        self
    }

    fn plus(mut self, points: i32) -> Self {
        self.points += points;
        self
    }

    /// Adds points if the name has any of these meanings.
    fn add(self, meanings: impl Into<Meanings>, points: i32) -> Self {
        let points = if self.name.has(meanings) { points } else { 0 };
        self.plus(points)
    }

    fn points(self) -> Option<i32> {
        (self.stands && self.name.is_only(self.allowed)).then_some(self.points)
    }
}
