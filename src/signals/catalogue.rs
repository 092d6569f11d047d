//! Every signal, with its name, its default weight and its wording.

use serde::{Deserialize, Serialize};

use super::{Fact, Trait};
use crate::review::{Posted, ReviewId};

/// The database stores the position in this list: add at the end only.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    NearDuplicate,
    Burst,
    SameText,
    BusyDay,
    Ring,
    OneReviewAuthor,
    RatingDeviation,
    ExtremeRating,
    Verified,
    Unverified,
    /// The profile's review count, in bins that double: 0-1, 2-3, 4-7 and so on.
    Profile1,
    Profile2,
    Profile4,
    Profile8,
    Profile16,
    Profile32,
    Profile64,
    Profile128,
    /// The text model is made blind to length, so it is weighed here.
    Brief,
    Detailed,
    LowRating,
}

use Signal::*;

/// Which fields a review has, or a signal needs.
#[derive(Clone, Copy, Debug)]
pub struct Fields(pub u8);

impl Fields {
    pub const AUTHOR: u8 = 1;
    pub const ITEM: u8 = 2;
    pub const DATE: u8 = 4;
    pub const RATING: u8 = 8;
    pub const COUNT: u8 = 16;
    pub const VERIFIED: u8 = 32;

    pub const KINDS: usize = 6;

    /// The bit numbers of the fields present.
    pub fn iter(self) -> impl Iterator<Item = usize> {
        (0..Self::KINDS).filter(move |bit| self.0 >> bit & 1 == 1)
    }

    pub fn cover(self, needed: Self) -> bool {
        self.0 & needed.0 == needed.0
    }
}

impl Signal {
    #[rustfmt::skip]
    pub const ALL: [Self; 21] = [
        NearDuplicate, Burst, SameText, BusyDay, Ring, OneReviewAuthor, RatingDeviation, ExtremeRating, Verified,
        Unverified, Profile1, Profile2, Profile4, Profile8, Profile16, Profile32, Profile64, Profile128, Brief, Detailed,
        LowRating,
    ];

    /// The name, the default weight in log-odds, the fields it needs, and the detail where no [`Finding`] gives one.
    /// The `signals` view fills in the parts in braces.
    fn entry(self) -> (&'static str, f32, u8, &'static str) {
        const AUTHOR_ITEM: u8 = Fields::AUTHOR | Fields::ITEM;
        let profile = |weight| {
            (
                "profile_review_count",
                weight,
                Fields::COUNT,
                "reviews on the author's profile: {count}",
            )
        };
        match self {
            NearDuplicate => ("near_duplicate", 4.0, Fields::AUTHOR, ""),
            Burst => (
                "burst",
                2.0,
                Fields::ITEM | Fields::DATE | Fields::RATING,
                "",
            ),
            SameText => ("same_text_many_items", 1.5, AUTHOR_ITEM, ""),
            BusyDay => ("many_in_a_day", 0.7, AUTHOR_ITEM | Fields::DATE, ""),
            Ring => ("review_ring", 1.5, AUTHOR_ITEM | Fields::DATE, ""),
            OneReviewAuthor => (
                "one_review_author",
                0.3,
                Fields::AUTHOR,
                "no other review by this author is stored",
            ),
            RatingDeviation => (
                "rating_deviation",
                0.5,
                Fields::ITEM | Fields::RATING,
                "rated {rating}; the item's mean is {mean}",
            ),
            ExtremeRating => (
                "extreme_rating",
                0.4,
                Fields::RATING,
                "rated {rating}, at the end of the scale",
            ),
            Verified => (
                "verified",
                -1.0,
                Fields::VERIFIED,
                "the site marks the stay or purchase as verified",
            ),
            Unverified => (
                "unverified",
                0.4,
                Fields::VERIFIED,
                "the site marks it as not verified",
            ),
            LowRating => (
                "low_rating",
                0.2,
                Fields::RATING,
                "rated {rating}, in the bottom two stars",
            ),
            Brief => (
                "brief",
                0.1,
                Fields::RATING,
                "a rating backed by fewer than 30 words",
            ),
            Detailed => (
                "detailed",
                -0.1,
                Fields::RATING,
                "a rating backed by 75 words or more",
            ),
            Profile1 => profile(1.8),
            Profile2 => profile(1.2),
            Profile4 => profile(0.6),
            Profile8 => profile(0.0),
            Profile16 => profile(-0.7),
            Profile32 => profile(-1.4),
            Profile64 => profile(-2.1),
            Profile128 => profile(-2.8),
        }
    }

    pub fn name(self) -> &'static str {
        self.entry().0
    }

    pub fn needs(self) -> Fields {
        Fields(self.entry().2)
    }

    pub fn detail(self) -> &'static str {
        self.entry().3
    }

    pub fn bit(self) -> u32 {
        1 << self as u32
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SignalSet(pub u32);

impl SignalSet {
    pub fn insert(&mut self, signal: Signal) {
        self.0 |= signal.bit();
    }

    pub fn has(self, signal: Signal) -> bool {
        self.0 & signal.bit() != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Signal> {
        let rest = std::iter::successors(Some(self.0), |bits| Some(bits & bits.wrapping_sub(1)));
        rest.map_while(|bits| Signal::ALL.get(bits.trailing_zeros() as usize).copied())
    }

    pub(super) fn has_findings(self) -> bool {
        self.0 & (OneReviewAuthor.bit() - 1) != 0
    }
}

/// The signals that need no other review.
pub(super) fn own_signals(fact: &Fact) -> SignalSet {
    let doublings = fact.author_reviews.clamp(1, 128).ilog2() as usize;
    let candidates = [
        (
            ExtremeRating,
            fact.rating()
                .is_some_and(|rating| rating <= 1.0 || rating >= 5.0),
        ),
        (
            Brief,
            fact.rating().is_some() && (1..30).contains(&fact.words),
        ),
        (Detailed, fact.rating().is_some() && fact.words >= 75),
        (LowRating, fact.rating().is_some_and(|rating| rating <= 2.0)),
        (Verified, fact.has(Trait::Verified)),
        (Unverified, fact.has(Trait::Unverified)),
        (
            Signal::ALL[Profile1 as usize + doublings],
            fact.has(Trait::HasCount),
        ),
    ];
    SignalSet(
        candidates
            .iter()
            .fold(0, |set, &(signal, on)| set | (signal.bit() * u32::from(on))),
    )
}

/// What each signal adds to the log-odds, and the factor on the text's evidence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SignalWeights {
    pub signals: Vec<f32>,
    pub text: f32,
    /// Added for each field that a review has, so that having a field and no signal from it is evidence too.
    pub fields: [f32; Fields::KINDS],
}

impl Default for SignalWeights {
    fn default() -> Self {
        Self {
            signals: Signal::ALL.iter().map(|signal| signal.entry().1).collect(),
            text: 1.0,
            fields: Default::default(),
        }
    }
}

impl SignalWeights {
    pub fn of(&self, signal: Signal) -> f32 {
        self.signals
            .get(signal as usize)
            .copied()
            .unwrap_or_else(|| signal.entry().1)
    }
}

/// The particulars of a signal, for a person to check. They name no author, so that `forget` leaves no trace in them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Finding {
    /// `earliest` marks the one dated before all the rest, whose author may be the victim.
    Copy {
        campaign: ReviewId,
        of: ReviewId,
        overlap: u8,
        earliest: bool,
    },
    Burst {
        praise: bool,
        reviews: u32,
        first_day: i32,
        days: u8,
        expected_tenths: u32,
    },
    SameText {
        as_review: ReviewId,
    },
    BusyDay {
        items: u32,
    },
    Ring {
        with_review: ReviewId,
        items: u32,
    },
}

impl Finding {
    pub fn signal(self) -> Signal {
        match self {
            Self::Copy { .. } => NearDuplicate,
            Self::Burst { .. } => Burst,
            Self::SameText { .. } => SameText,
            Self::BusyDay { .. } => BusyDay,
            Self::Ring { .. } => Ring,
        }
    }

    pub fn detail(self) -> String {
        match self {
            Self::Copy {
                campaign,
                of,
                overlap,
                earliest,
            } => {
                let caveat = if earliest {
                    "; it is the earliest, and may be the original"
                } else {
                    ""
                };
                format!(
                    "about {overlap}% the same as review {of} by another author (campaign {campaign}){caveat}"
                )
            }
            Self::Burst {
                praise,
                reviews,
                first_day,
                days,
                expected_tenths,
            } => format!(
                "one of {reviews} {} reviews of this item within {days} day{} from {}, where its history suggests {:.1}",
                if praise { "glowing" } else { "damning" },
                if days == 1 { "" } else { "s" },
                Posted::from_day_number(first_day),
                f64::from(expected_tenths) / 10.0,
            ),
            Self::SameText { as_review } => {
                format!("the author posted this text on another item too: review {as_review}")
            }
            Self::BusyDay { items } => format!("the author reviewed {items} items on this day"),
            Self::Ring { with_review, items } => {
                format!(
                    "one of a group who rated the same {items} items alike within days; see review {with_review}"
                )
            }
        }
    }
}
