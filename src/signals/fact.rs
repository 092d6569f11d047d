//! What is kept of each review besides its text: enough to recognise it again and to compute every
//! signal. Facts are stored as their bytes, so their layout is part of the database format.

use bytemuck::{Pod, Zeroable};

use super::Wording;
use crate::review::{ItemId, Label, ListingId, Provenance, Review};
use crate::text::Sketch;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Traits(u32);

bitflags::bitflags! {
    impl Traits: u32 {
        /// Not set for a review that was erased.
        const STORED = 1;
        /// A file or a ruling holds it. Otherwise it is kept, but in no view.
        const LIVE = 1 << 1;
        const HAS_TEXT = 1 << 2;
        const CUT_OFF = 1 << 3;
        const TRANSLATED = 1 << 4;
        const BEFORE_CHAT_MODELS = 1 << 5;
        /// The day of posting is known, not only the month.
        const DATED = 1 << 6;
        /// The author has an id, a handle or a full name, and so is probably one person.
        const DISTINCTIVE = 1 << 7;
        /// The site hid most of the author's name behind stars.
        const MASKED = 1 << 8;
        const VERIFIED = 1 << 9;
        const UNVERIFIED = 1 << 10;
        const HAS_PROFILE = 1 << 11;
        /// Without it, the review is grouped by its file.
        const HAS_ITEM = 1 << 12;
        const ITEM_HAS_ID = 1 << 13;
        const LODGING_NAME = 1 << 14;
        /// Short and anonymous, so that the same record twice in one file is two guests.
        const GUEST = 1 << 15;
        /// Stored in database format 1, and not seen since. Its content key is of that format.
        const FORMAT_1 = 1 << 16;
        /// A later scrape of its item lacked it.
        const REMOVED = 1 << 17;
        const FAKE = 1 << 18;
        const GENUINE = 1 << 19;
        /// The label is the user's own ruling.
        const RULED = 1 << 20;
        /// Seen only in the label folders.
        const TEACHING = 1 << 21;
        const AUTHOR_HAS_ID = 1 << 22;
        /// No file gives it any more, so only a ruling can keep it in the views.
        const UNHELD = 1 << 23;
        /// The site's id for the review is long enough to be unique there, or is its URL.
        const UNIQUE_ID = 1 << 24;
        /// Only in an author's post: see `incidents::unaided_members`.
        const IN_INCIDENT = 1 << 25;

        /// What the files that hold a review, and the user's ruling, decide.
        const STANDING = Self::LIVE.bits() | Self::FAKE.bits() | Self::GENUINE.bits()
            | Self::RULED.bits() | Self::TEACHING.bits() | Self::UNHELD.bits();
    }
}

impl Traits {
    pub fn label(self) -> Option<Label> {
        if self.contains(Self::FAKE) {
            Some(Label::Fake)
        } else {
            self.contains(Self::GENUINE).then_some(Label::Genuine)
        }
    }

    pub fn of_label(label: Option<Label>) -> Self {
        match label {
            Some(Label::Fake) => Self::FAKE,
            Some(Label::Genuine) => Self::GENUINE,
            None => Self::empty(),
        }
    }

    /// Takes the traits in `which` from `other`.
    pub fn copy(&mut self, which: Self, other: Self) {
        *self = (*self - which) | (other & which);
    }
}

/// Whom a rating serves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    /// Two stars or fewer, or a thumb down.
    Attack,
    /// Five stars, to the nearest star.
    Boost,
}

/// Hundredths of a star, plus one; zero for none. The two highest values are thumbs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub struct Rating(pub u16);

impl Rating {
    const THUMB_UP: Self = Self(u16::MAX);
    const THUMB_DOWN: Self = Self(u16::MAX - 1);

    /// Its stars or, on a site that has none, its thumb.
    pub fn of(review: &Review) -> Self {
        match (review.rating, review.recommends) {
            (None, Some(true)) => Self::THUMB_UP,
            (None, Some(false)) => Self::THUMB_DOWN,
            (stars, _) => Self::new(stars),
        }
    }

    pub fn is_given(self) -> bool {
        self.0 != 0
    }

    pub fn is_thumb(self) -> bool {
        self >= Self::THUMB_DOWN
    }

    pub fn new(stars: Option<f64>) -> Self {
        Self(stars.map_or(0, |stars| {
            ((stars * 100.0).round() as u16).saturating_add(1)
        }))
    }

    pub fn stars(self) -> Option<f32> {
        let hundredths = self.0.checked_sub(1).filter(|_| !self.is_thumb())?;
        Some(f32::from(hundredths) / 100.0)
    }

    pub fn side(self) -> Option<Side> {
        // A thumb up covers three stars as well as five, and every sale brings a run of them.
        if self == Self::THUMB_DOWN {
            return Some(Side::Attack);
        }
        match self.stars()? {
            ..=2.0 => Some(Side::Attack),
            4.5.. => Some(Side::Boost),
            _ => None,
        }
    }

    /// At either end of the scale, to the nearest star.
    pub fn is_extreme(self) -> bool {
        self.stars()
            .is_some_and(|stars| stars <= 1.5 || stars >= 4.5)
    }
}

/// One byte each for the first and the last letter of a name; zero where the site hid it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Initials {
    first: u8,
    last: u8,
}

impl Initials {
    pub fn of(name: &str) -> Self {
        let byte = |letter: Option<char>| match letter {
            None | Some('*') => 0,
            Some(letter) => {
                let lower = letter.to_lowercase().next().unwrap_or(letter);
                (u32::from(lower) % 255 + 1) as u8
            }
        };
        Self {
            first: byte(name.chars().next()),
            last: byte(name.chars().next_back()),
        }
    }

    fn may_be(self, other: Self) -> bool {
        let agree = |a: u8, b: u8| a == b || a == 0 || b == 0;
        agree(self.first, other.first) && agree(self.last, other.last)
    }
}

/// Hashes stand in for names and texts. Zero means absent.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Fact {
    /// Of the site, item, author, day, rating and text.
    pub content_key: u64,
    /// Of the site's id for the review, else of its own URL.
    pub id_key: u64,
    /// The author on this site: their id, else their name.
    pub author: u64,
    /// The author's name on any site.
    pub name: u32,
    pub text: u32,
    pub site: u32,
    /// The item on this site: its parent's id, else its own, else its name.
    pub place: u32,
    pub listing: ListingId,
    pub item: ItemId,
    /// Days since 1970.
    pub day: i32,
    /// How many identical short, anonymous records came before it in its file.
    pub guest: u32,
    /// Which models and settings gave the wording.
    pub models: u32,
    pub traits: Traits,
    pub wording: Wording,
    pub rating: Rating,
    pub words: u16,
    /// The number of reviews that the author's profile shows.
    pub profile: u16,
    pub title: u16,
    /// The item's name, where it has one besides its id.
    pub item_name: u16,
    pub initials: Initials,
    /// Of the text's first few letters, which a cut-off form shares.
    pub opening: u32,
    pub sketch: Sketch,
}

impl Fact {
    pub fn has(&self, traits: Traits) -> bool {
        self.traits.contains(traits)
    }

    pub fn provenance(&self) -> Provenance {
        Provenance {
            cut_off: self.has(Traits::CUT_OFF),
            translated: self.has(Traits::TRANSLATED),
            before_chat_models: self.has(Traits::BEFORE_CHAT_MODELS),
        }
    }

    /// True if both have an author, and they share an id, a name, or a name and its masked form.
    pub fn may_share_author(&self, other: &Self) -> bool {
        let masked = self.has(Traits::MASKED) || other.has(Traits::MASKED);
        let alike = self.author == other.author
            || self.name == other.name
            || (masked && self.initials.may_be(other.initials));
        self.author != 0 && other.author != 0 && alike
    }
}
