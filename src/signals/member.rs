//! A review as its item sees it: all that its verdict needs, gathered from the other signals.

use bytemuck::{Pod, Zeroable};

use super::authors::{self, History};
use super::catalogue::own_signals;
use super::{Fact, Field, Rating, Signal, SignalSet, Traits, Wording};
use crate::review::{ItemId, ListingId, ReviewId};

/// Stored as its bytes, so this layout is part of the database format.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Member {
    pub item: ItemId,
    pub review: ReviewId,
    pub listing: ListingId,
    pub day: i32,
    /// See [`authors::key`]; zero for none.
    pub author: u32,
    pub traits: Traits,
    /// Its own signals, and those from its author, its copies and rings.
    pub signals: SignalSet,
    /// Zero for none.
    pub campaign: ReviewId,
    /// A digest of its row in `verdicts`; zero until it has one.
    pub published: u32,
    pub wording: Wording,
    pub rating: Rating,
    pub history: History,
    /// That row's verdict, by its position in `Verdict::ALL`.
    pub verdict: u8,
    /// In an update, the [`Part`] that it carries.
    part: u8,
    /// What its author's post has been told; see [`authors::Post::note`].
    in_incident: u8,
    spare: u8,
}

/// Which part of a member an update carries. Each has one source.
#[derive(Clone, Copy, strum::FromRepr)]
#[repr(u8)]
pub enum Part {
    /// From the fact, when its author, text or item may be new. History and copies follow.
    Whole,
    /// From the fact, when only its wording or its label changed.
    Revised,
    History,
    Copies,
    Ring,
}

impl Member {
    pub fn of(review: ReviewId, fact: &Fact, part: Part) -> Self {
        Self {
            listing: fact.listing,
            day: fact.day,
            author: authors::key(fact.author),
            traits: fact.traits,
            signals: own_signals(fact),
            wording: fact.wording,
            rating: fact.rating,
            ..Self::update(fact.item, review, part)
        }
    }

    /// An update with nothing in it yet.
    pub fn update(item: ItemId, review: ReviewId, part: Part) -> Self {
        Self {
            item,
            review,
            part: part as u8,
            ..Self::default()
        }
    }

    /// What is stored after `update`. Only a whole update makes a member where there is none.
    pub fn updated(stored: Option<Self>, update: Self) -> Option<Self> {
        let part = Part::from_repr(update.part)?;
        let Some(mut member) = stored else {
            return matches!(part, Part::Whole).then_some(update);
        };
        let ring = SignalSet::of(&[Signal::Ring]);
        match part {
            Part::Whole => {
                let before = std::mem::replace(&mut member, update);
                member.signals.copy(ring, before.signals);
                member.published = before.published;
                member.verdict = before.verdict;
            }
            Part::Revised => {
                member.traits = update.traits;
                member.wording = update.wording;
            }
            Part::History => {
                member.history = update.history;
                member.signals.copy(authors::SIGNALS, update.signals);
            }
            Part::Copies => {
                member.campaign = update.campaign;
                member.signals.copy(SignalSet::COPIES, update.signals);
            }
            Part::Ring => member.signals.copy(ring, update.signals),
        }
        Some(member)
    }

    pub fn is_in_incident(&self) -> bool {
        self.in_incident != 0
    }

    pub fn set_in_incident(&mut self, is: bool) {
        self.in_incident = is.into();
    }

    pub fn has(&self, traits: Traits) -> bool {
        self.traits.contains(traits)
    }

    pub fn has_field(&self, field: Field) -> bool {
        match field {
            Field::Author => self.author != 0,
            Field::Item => self.has(Traits::HAS_ITEM),
            Field::Date => self.has(Traits::DATED),
            Field::Rating => self.rating.stars().is_some(),
            Field::Profile => self.has(Traits::HAS_PROFILE),
            Field::Verified => self
                .traits
                .intersects(Traits::VERIFIED | Traits::UNVERIFIED),
        }
    }
}
