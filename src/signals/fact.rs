//! What is kept of each review in memory: enough to recognise it again and to compute every signal.

use bytemuck::{Pod, Zeroable};

use super::Fields;
use crate::model::{Abstention, Alarm, FakeKind, KindEvidence, Opinion};
use crate::review::{Provenance, Verdict};

#[derive(Clone, Copy)]
#[repr(u16)]
pub enum Trait {
    /// Not set for a review that was erased or withdrawn.
    Live = 1,
    HasText = 1 << 1,
    CutOff = 1 << 2,
    Translated = 1 << 3,
    /// The day of posting is known, not only the month.
    Dated = 1 << 5,
    /// The author has an id, a handle or a full name, and so is probably one person.
    Distinctive = 1 << 6,
    Verified = 1 << 7,
    Unverified = 1 << 8,
    HasCount = 1 << 9,
    /// Seen in more than one file.
    Shared = 1 << 10,
}

/// Stored as its bytes, so this layout is part of the database format. Zero means absent.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Fact {
    /// Equal for two records of one review.
    pub key: u64,
    /// The author on this site.
    pub author: u64,
    /// The author's name on any site.
    pub name: u32,
    pub text: u32,
    pub item: u32,
    pub day: i32,
    /// The file it was first seen in.
    pub source: u32,
    /// When the file that gave its text was written, in seconds since 1970.
    pub written: u32,
    /// Which models and settings gave the opinion.
    pub edition: u32,
    pub model: u32,
    score: f32,
    evidence: f32,
    pub site: u32,
    pub author_reviews: u32,
    /// Hundredths of a star, plus one.
    rating: u16,
    pub words: u16,
    traits: u16,
    verdict: u8,
    ground: u8,
}

impl Fact {
    pub fn has(&self, wanted: Trait) -> bool {
        self.traits & wanted as u16 != 0
    }

    pub fn set(&mut self, which: Trait, on: bool) {
        self.traits = self.traits & !(which as u16) | (which as u16 * u16::from(on));
    }

    pub fn rating(&self) -> Option<f32> {
        self.rating
            .checked_sub(1)
            .map(|hundredths| f32::from(hundredths) / 100.0)
    }

    pub fn set_rating(&mut self, rating: Option<f64>) {
        self.rating = rating.map_or(0, |stars| (stars * 100.0).round() as u16 + 1);
    }

    pub fn provenance(&self) -> Provenance {
        let [cut_off, translated] = [Trait::CutOff, Trait::Translated].map(|t| self.has(t));
        Provenance {
            cut_off,
            translated,
            before_chat_models: self.has(Trait::Dated)
                && crate::review::Posted::from_day_number(self.day).is_before_chat_models(),
        }
    }

    pub fn opinion(&self) -> Opinion {
        let verdict = Verdict::ALL[usize::from(self.verdict) % Verdict::ALL.len()];
        let mut evidence = [None; 3];
        let alarm = match verdict {
            Verdict::LikelyFake => Alarm::Strong,
            Verdict::Suspicious => Alarm::Suspicious,
            _ => Alarm::Quiet,
        };
        let unscored = verdict == Verdict::Unscored;
        evidence[usize::from(self.ground) % 3] = (!unscored).then_some(KindEvidence {
            log_ratio: self.evidence,
            alarm,
        });
        Opinion {
            score: (!unscored).then_some(self.score),
            evidence,
            about_lodging: true,
            abstention: unscored
                .then(|| Abstention::ALL[usize::from(self.ground.saturating_sub(5)) % 6]),
            cut_off: self.has(Trait::CutOff),
        }
    }

    /// By its words alone.
    pub fn is_flagged(&self) -> bool {
        self.verdict >= Verdict::Suspicious as u8
    }

    pub fn set_opinion(&mut self, opinion: Opinion) {
        self.score = opinion.score.unwrap_or(0.0);
        self.evidence = opinion.loudest().map_or(0.0, |(_, it)| it.log_ratio);
        self.verdict = opinion.verdict() as u8;
        let kind = opinion
            .loudest()
            .map_or(FakeKind::Machine, |(kind, _)| kind);
        self.ground = opinion.abstention.map_or(kind as u8, |why| 5 + why as u8);
    }

    pub fn fields(&self) -> Fields {
        let present = [
            (Fields::AUTHOR, self.author != 0),
            (Fields::ITEM, self.item != 0),
            (Fields::DATE, self.has(Trait::Dated)),
            (Fields::RATING, self.rating != 0),
            (Fields::COUNT, self.has(Trait::HasCount)),
            (
                Fields::VERIFIED,
                self.has(Trait::Verified) || self.has(Trait::Unverified),
            ),
        ];
        Fields(
            present
                .iter()
                .filter(|(_, has)| *has)
                .fold(0, |all, (field, _)| all | field),
        )
    }
}
