//! The domain types that every layer shares.

use std::fmt;

use bytemuck::{Pod, Zeroable};
use jiff::civil::{Date, Time, date};
use serde::{Deserialize, Serialize};

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, Pod, Zeroable)]
        #[repr(transparent)]
        pub struct $name(pub u32);
    };
}

id!(
    /// A review's place in the database, counted from 1 and never reused.
    ReviewId
);
id!(
    /// One version of one input file.
    SourceId
);
id!(
    /// A business or a product, with all its variants.
    ItemId
);
id!(
    /// An item as one file names it. Variants and renamings give an item several listings.
    ListingId
);

impl ReviewId {
    pub fn at(index: usize) -> Self {
        Self(index as u32 + 1)
    }

    pub fn index(self) -> usize {
        self.0 as usize - 1
    }
}

impl fmt::Display for ReviewId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What the user says a review is. Inferred labels never take this type outside `learn`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Label {
    Genuine,
    Fake,
}

impl Label {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Genuine => "genuine",
            Self::Fake => "fake",
        }
    }

    /// Reads one of the words that public data sets and analysts use.
    pub fn from_word(word: &str) -> Option<Self> {
        const FAKE: [&str; 9] = [
            "fake",
            "deceptive",
            "spam",
            "fraud",
            "fraudulent",
            "generated",
            "shill",
            "paid",
            "untruthful",
        ];
        const GENUINE: [&str; 9] = [
            "genuine",
            "truthful",
            "real",
            "authentic",
            "honest",
            "legit",
            "legitimate",
            "ham",
            "original",
        ];
        let among = |words: &[&str]| {
            words
                .iter()
                .any(|known| known.eq_ignore_ascii_case(word.trim()))
        };
        if among(&FAKE) {
            Some(Self::Fake)
        } else {
            among(&GENUINE).then_some(Self::Genuine)
        }
    }
}

/// Ordered by concern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Verdict {
    Unscored,
    LikelyGenuine,
    Suspicious,
    LikelyFake,
}

impl Verdict {
    pub const ALL: [Self; 4] = [
        Self::Unscored,
        Self::LikelyGenuine,
        Self::Suspicious,
        Self::LikelyFake,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Unscored => "unscored",
            Self::LikelyGenuine => "likely_genuine",
            Self::Suspicious => "suspicious",
            Self::LikelyFake => "likely_fake",
        }
    }
}

/// When a review was posted, in UTC, no more precisely than its file says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Posted {
    Month(Date),
    Day(Date),
    Moment(Date, Time),
}

const EPOCH: Date = date(1970, 1, 1);

/// ChatGPT opened to the public on this day.
const FIRST_CHAT_MODEL: Date = date(2022, 11, 30);

impl Posted {
    /// True only if it certainly was: a month counts as its last day.
    pub fn is_before_chat_models(self) -> bool {
        match self {
            Self::Month(day) => day.last_of_month() < FIRST_CHAT_MODEL,
            Self::Day(day) | Self::Moment(day, _) => day < FIRST_CHAT_MODEL,
        }
    }

    /// Days since 1970; for a month, its first day.
    pub fn day_number(self) -> i32 {
        let (Self::Month(day) | Self::Day(day) | Self::Moment(day, _)) = self;
        (day.duration_since(EPOCH).as_hours() / 24) as i32
    }

    pub fn from_day_number(day: i32) -> Self {
        Self::Day(EPOCH.saturating_add(jiff::SignedDuration::from_hours(i64::from(day) * 24)))
    }
}

impl fmt::Display for Posted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Month(day) => write!(f, "{:04}-{:02}", day.year(), day.month()),
            Self::Day(day) => day.fmt(f),
            Self::Moment(day, time) => write!(f, "{day}T{time:.0}Z"),
        }
    }
}

/// What is known about a text apart from its words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Provenance {
    /// The scraper saved only the beginning.
    pub cut_off: bool,
    /// The site's machine translation, not the guest's words.
    pub translated: bool,
    /// Posted before anyone could have a chat model write it.
    pub before_chat_models: bool,
}

/// One review as read from a file. Absent fields are `None`, never guessed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Review {
    pub source_id: Option<String>,
    pub site: Option<String>,
    /// For display: the item's name or, where the file has none, its id.
    pub item: Option<String>,
    /// The site's id for the item, which tells apart items that share a name.
    pub item_id: Option<String>,
    /// The site's id for the product of which the item is a variant.
    pub item_parent: Option<String>,
    pub author: Option<String>,
    /// The site's id for the author, which tells apart people who share a name.
    pub author_id: Option<String>,
    pub posted: Option<Posted>,
    pub title: Option<String>,
    pub text: Option<String>,
    pub url: Option<String>,
    /// The URL leads to this review alone, not to its item or its author, and so can identify it.
    pub url_is_own: bool,
    /// On a scale that ends at 5.
    pub rating: Option<f64>,
    /// The author's thumb, up or down. It is not stored, but gives a review with no rating its side.
    pub recommends: Option<bool>,
    pub verified: Option<bool>,
    pub author_reviews: Option<u32>,
    pub label: Option<Label>,
    pub provenance: Provenance,
}
