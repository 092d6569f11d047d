//! The models' opinion of one text, packed for storage.

use bytemuck::{Pod, Zeroable};

use crate::model::{Abstention, Alarm, FakeKind, KindEvidence, Opinion};

/// Log ratios are kept in these fractions of a unit.
const RATIO_STEPS: f32 = 256.0;

/// The database stores positions in these lists: add at the end only.
const ALARMS: [Alarm; 3] = [Alarm::Quiet, Alarm::Suspicious, Alarm::Strong];
const ABSTENTIONS: [Abstention; 6] = [
    Abstention::NoText,
    Abstention::TooShort,
    Abstention::Translated,
    Abstention::UnknownLanguage,
    Abstention::UnknownWords,
    Abstention::NoModel,
];

/// Counts from 1, so that zero is "none".
fn code<T: PartialEq>(list: &[T], value: Option<T>) -> u8 {
    let position = list.iter().position(|known| Some(known) == value.as_ref());
    position.map_or(0, |at| at as u8 + 1)
}

fn decode<T: Copy>(list: &[T], code: u8) -> Option<T> {
    list.get(usize::from(code).checked_sub(1)?).copied()
}

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Wording {
    /// The row in `models` that gave it, in the low 31 bits; the top bit says it is about lodging.
    model_and_topic: u32,
    score: f32,
    /// These two are by [`FakeKind`]; the alarms take two bits each.
    ratios: [i16; 3],
    alarms: u8,
    abstention: u8,
}

const ABOUT_LODGING: u32 = 1 << 31;

impl Wording {
    pub fn new(opinion: &Opinion, model: Option<u32>) -> Self {
        let topic = if opinion.about_lodging {
            ABOUT_LODGING
        } else {
            0
        };
        let mut wording = Self {
            model_and_topic: model.unwrap_or(0) | topic,
            score: opinion.score.unwrap_or(f32::NAN),
            abstention: code(&ABSTENTIONS, opinion.abstention),
            ..Self::default()
        };
        for (at, evidence) in opinion.evidence.iter().enumerate() {
            if let Some(KindEvidence { log_ratio, alarm }) = *evidence {
                wording.ratios[at] = (log_ratio * RATIO_STEPS).round() as i16;
                wording.alarms |= code(&ALARMS, Some(alarm)) << (2 * at);
            }
        }
        wording
    }

    /// For a text that no model has judged.
    pub fn unjudged() -> Self {
        Self {
            score: f32::NAN,
            abstention: code(&ABSTENTIONS, Some(Abstention::NoModel)),
            ..Self::default()
        }
    }

    pub fn model(&self) -> Option<u32> {
        Some(self.model_and_topic & !ABOUT_LODGING).filter(|&model| model != 0)
    }

    pub fn is_about_lodging(&self) -> bool {
        self.model_and_topic & ABOUT_LODGING != 0
    }

    pub fn score(&self) -> Option<f32> {
        Some(self.score).filter(|score| !score.is_nan())
    }

    /// With the score that it has where its item is a place to stay.
    pub fn of_lodging(mut self) -> Self {
        let paid = self.evidence(FakeKind::Paid);
        if let Some(paid) = paid.filter(|paid| paid.alarm != Alarm::Quiet)
            && !self.is_about_lodging()
        {
            self.score = paid.raise(self.score);
        }
        self
    }

    pub fn abstention(&self) -> Option<Abstention> {
        decode(&ABSTENTIONS, self.abstention)
    }

    /// Whatever the model has for this kind, whether or not the kind applies to the review's item.
    pub fn evidence(&self, kind: FakeKind) -> Option<KindEvidence> {
        let at = kind as usize;
        Some(KindEvidence {
            alarm: decode(&ALARMS, self.alarms >> (2 * at) & 0b11)?,
            log_ratio: f32::from(self.ratios[at]) / RATIO_STEPS,
        })
    }

    /// Whether telling phrases are stored for it.
    pub fn has_alarm(&self) -> bool {
        let mut evidence = FakeKind::ALL.iter().filter_map(|&kind| self.evidence(kind));
        evidence.any(|evidence| evidence.alarm != Alarm::Quiet)
    }
}
