//! Every signal, with its name, its default weight and its wording.
//!
//! To add one: add a variant at the end of [`Signal`], describe it in [`Signal::describe`], and
//! insert it where its evidence is at hand: in `own_signals` if one review shows it, else in the
//! module for the group of reviews that does.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};
use strum::{EnumCount, VariantArray};

use super::{Fact, Traits};
use crate::review::ReviewId;

/// The database stores the position in this list: add at the end only. Weights are stored by name.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    EnumCount,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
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
    /// The copy that is dated before all the rest, whose author may be the victim.
    EarliestCopy,
    AuthorHistory,
    AmongNewcomers,
    OneStar,
    /// [`Self::Detailed`] goes on in bins that double.
    Detailed150,
    Detailed300,
}

const _: () = assert!(Signal::COUNT <= u32::BITS as usize, "widen SignalSet");

/// What a review must have for a signal to be possible.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    EnumCount,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    Author,
    Item,
    Date,
    Rating,
    Profile,
    Verified,
}

pub struct Description {
    /// As the `signals` view shows it.
    pub name: &'static str,
    /// What it adds to the log-odds or, for a graded signal, the factor on its grade.
    pub weight: f32,
    pub needs: &'static [Field],
    /// The `signals` view fills in the parts in braces. Empty where a [`Finding`] gives the detail.
    pub detail: &'static str,
}

impl Signal {
    /// The weights of the rating's four signals come from the fit described in `authors.rs`. Those
    /// of the accusing signals are set so that, on the base rate alone, a copy is about four in five
    /// likely to be fake, an incident's member two in five, and the rest about one in five.
    pub fn describe(self) -> Description {
        use Field::*;
        let entry = |name, weight, needs, detail| Description {
            name,
            weight,
            needs,
            detail,
        };
        let profile = |weight| {
            let detail = "reviews on the author's profile: {count}";
            entry("profile_review_count", weight, &[Profile][..], detail)
        };
        let detailed = |detail| entry("detailed", -0.1, &[Rating][..], detail);
        match self {
            Self::NearDuplicate => entry("near_duplicate", 6.0, &[Author], ""),
            Self::EarliestCopy => entry("near_duplicate", 3.2, &[Author, Date], ""),
            Self::Burst => entry("burst", 3.7, &[Date, Rating], "{incident}"),
            Self::SameText => entry("same_text_many_items", 2.9, &[Author, Item], ""),
            Self::Ring => entry("review_ring", 3.2, &[Author, Item, Date], ""),
            Self::BusyDay => entry("many_in_a_day", 0.7, &[Author, Item, Date], ""),
            Self::OneReviewAuthor => entry(
                "one_review_author",
                1.0,
                &[Author],
                "no other review by this author is stored",
            ),
            Self::AuthorHistory => entry("author_history", 1.0, &[Author], "{history}"),
            Self::AmongNewcomers => entry(
                "among_newcomers",
                1.0,
                &[Author, Date, Rating],
                "graded by how many like ratings of this item, within two weeks, are by short-lived authors",
            ),
            Self::RatingDeviation => entry(
                "rating_deviation",
                0.08,
                &[Rating],
                "rated {rating}; the item's mean is {mean}",
            ),
            Self::ExtremeRating => entry(
                "extreme_rating",
                0.11,
                &[Rating],
                "rated {rating}, at the end of the scale",
            ),
            Self::LowRating => entry(
                "low_rating",
                0.17,
                &[Rating],
                "rated {rating}, in the bottom two stars",
            ),
            Self::OneStar => entry("one_star", 0.46, &[Rating], "rated {rating}, the lowest"),
            Self::Verified => entry(
                "verified",
                -1.0,
                &[Verified],
                "the site marks the stay or purchase as verified",
            ),
            Self::Unverified => entry(
                "unverified",
                0.4,
                &[Verified],
                "the site marks it as not verified",
            ),
            Self::Brief => entry(
                "brief",
                0.1,
                &[Rating],
                "a rating backed by fewer than 30 words",
            ),
            Self::Detailed => detailed("a rating backed by 75 words or more"),
            Self::Detailed150 => detailed("a rating backed by 150 words or more"),
            Self::Detailed300 => detailed("a rating backed by 300 words or more"),
            Self::Profile1 => profile(1.8),
            Self::Profile2 => profile(1.2),
            Self::Profile4 => profile(0.6),
            Self::Profile8 => profile(0.0),
            Self::Profile16 => profile(-0.7),
            Self::Profile32 => profile(-1.4),
            Self::Profile64 => profile(-2.1),
            Self::Profile128 => profile(-2.8),
        }
    }

    pub const fn bit(self) -> u32 {
        1 << self as u32
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct SignalSet(pub u32);

impl SignalSet {
    pub const COPIES: Self = Self::of(&[
        Signal::NearDuplicate,
        Signal::EarliestCopy,
        Signal::SameText,
    ]);
    pub const IN_CAMPAIGN: Self = Self::of(&[Signal::NearDuplicate, Signal::EarliestCopy]);
    /// Several people acting together.
    pub const CONCERTED: Self = Self::of(&[Signal::Burst, Signal::Ring]);
    /// The signals that can raise a flag, and that `reason` names. Being new, brief or angry cannot.
    pub const ACCUSING: Self = Self(Self::COPIES.0 | Self::CONCERTED.0);
    /// Those whose grade is the author's history.
    pub const HISTORY: Self = Self::of(&[Signal::OneReviewAuthor, Signal::AuthorHistory]);

    pub const fn of(signals: &[Signal]) -> Self {
        match signals {
            [] => Self(0),
            [first, rest @ ..] => Self(first.bit() | Self::of(rest).0),
        }
    }

    pub fn set(&mut self, signal: Signal, on: bool) {
        self.0 = self.0 & !signal.bit() | (signal.bit() * u32::from(on));
    }

    pub fn has(self, signal: Signal) -> bool {
        self.0 & signal.bit() != 0
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Takes the signals in `which` from `other`.
    pub fn copy(&mut self, which: Self, other: Self) {
        self.0 = self.0 & !which.0 | other.0 & which.0;
    }

    pub fn iter(self) -> impl Iterator<Item = Signal> {
        let without_lowest = |bits: &u32| Some(bits & bits.wrapping_sub(1));
        std::iter::successors(Some(self.0), without_lowest).map_while(|bits| {
            Signal::VARIANTS
                .get(bits.trailing_zeros() as usize)
                .copied()
        })
    }
}

/// The signals that need no other review.
pub(super) fn own_signals(fact: &Fact) -> SignalSet {
    let mut signals = SignalSet::default();
    if let Some(stars) = fact.rating.stars() {
        signals.set(Signal::ExtremeRating, stars <= 1.0 || stars >= 5.0);
        signals.set(Signal::LowRating, stars <= 2.0);
        signals.set(Signal::OneStar, stars <= 1.0);
        signals.set(Signal::Brief, (1..30).contains(&fact.words));
        signals.set(Signal::Detailed, (75..150).contains(&fact.words));
        signals.set(Signal::Detailed150, (150..300).contains(&fact.words));
        signals.set(Signal::Detailed300, fact.words >= 300);
    }
    signals.set(Signal::Verified, fact.has(Traits::VERIFIED));
    signals.set(Signal::Unverified, fact.has(Traits::UNVERIFIED));
    let doublings = fact.profile.clamp(1, 128).ilog2() as usize;
    let profile = Signal::VARIANTS[Signal::Profile1 as usize + doublings];
    signals.set(profile, fact.has(Traits::HAS_PROFILE));
    signals
}

/// The particulars of a signal, for a person to check. They name no author, so that `forget` leaves
/// no trace in them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    pub review: ReviewId,
    pub signal: Signal,
    pub detail: String,
}
