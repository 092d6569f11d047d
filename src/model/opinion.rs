//! What the models make of one text, and the words for it.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::sigmoid;
use crate::review::Verdict;
use crate::text::names_lodging;

/// Why a text gets no score.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Abstention {
    NoText,
    TooShort,
    Translated,
    UnknownLanguage,
    UnknownWords,
    NoModel,
}

impl Abstention {
    /// The database stores the position in this list: add at the end only.
    pub const ALL: [Self; 6] = [
        Self::NoText,
        Self::TooShort,
        Self::Translated,
        Self::UnknownLanguage,
        Self::UnknownWords,
        Self::NoModel,
    ];

    pub fn words(self) -> &'static str {
        match self {
            Self::NoText => "there is no text to judge",
            Self::TooShort => "the text is too short to judge",
            Self::Translated => "the text is a machine translation, not the reviewer's words",
            Self::UnknownLanguage => "the model does not know this language",
            Self::UnknownWords => "the model knows too few of these words",
            Self::NoModel => "there is no model yet",
        }
    }
}

/// Model files store the position in this list: add at the end only.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum FakeKind {
    Machine,
    Paid,
    /// Like the fakes that the user labelled.
    Taught,
}

impl FakeKind {
    pub const ALL: [Self; 3] = [Self::Machine, Self::Paid, Self::Taught];

    /// Whether an alarm for this kind accounts for one as loud for the other. Chat models gush like paid writers: of
    /// the fakes left out of training that raised both strong alarms, nine in ten were machine-written.
    pub fn accounts_for(self, other: Self) -> bool {
        self == Self::Machine && other == Self::Paid
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Machine => "reads as machine-written",
            Self::Paid => "reads like a paid review",
            Self::Taught => "reads like the fakes you labelled",
        }
    }
}

/// The test of the words at five times `verdict.false_alarm_rate`, and at that rate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Alarm {
    #[default]
    Quiet,
    Suspicious,
    Strong,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct KindEvidence {
    /// ln p(text | a fake of this kind) / p(text | a person on this site), within ±20.
    pub log_ratio: f32,
    pub alarm: Alarm,
}

impl KindEvidence {
    /// A `text_score` that left this evidence out, raised to take it in.
    pub fn raise(self, score: f32) -> f32 {
        score.max(sigmoid(self.log_ratio))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Opinion {
    /// The chance that the words are fake, at even prior odds.
    pub score: Option<f32>,
    /// By `FakeKind as usize`; `None` where that kind does not speak.
    pub evidence: [Option<KindEvidence>; 3],
    /// By the review's own words. The evidence of a paid review counts only for lodging.
    pub about_lodging: bool,
    pub abstention: Option<Abstention>,
    pub cut_off: bool,
}

impl Opinion {
    /// Lets the name of the review's item say that it is about lodging.
    pub fn of_item(mut self, item: Option<&str>) -> Self {
        let paid = self.evidence[FakeKind::Paid as usize];
        if let Some(paid) = paid.filter(|paid| paid.alarm != Alarm::Quiet)
            && !self.about_lodging
            && item.is_some_and(names_lodging)
        {
            self.about_lodging = true;
            self.score = self.score.map(|score| paid.raise(score));
        }
        self
    }

    /// Of the kinds that count, the one with the highest alarm. Of two alike, that which accounts for the other, or else
    /// has the higher ratio.
    pub fn loudest(&self) -> Option<(FakeKind, KindEvidence)> {
        FakeKind::ALL
            .into_iter()
            .filter(|&kind| kind != FakeKind::Paid || self.about_lodging)
            .filter_map(|kind| Some((kind, self.evidence[kind as usize]?)))
            .max_by(|(first, a), (second, b)| {
                let by_ratio = match a.alarm != Alarm::Quiet && first.accounts_for(*second) {
                    true => Ordering::Greater,
                    false => a.log_ratio.total_cmp(&b.log_ratio),
                };
                a.alarm.cmp(&b.alarm).then(by_ratio)
            })
    }

    /// The loudest kind, if it has raised an alarm.
    pub fn alarmed(&self) -> Option<FakeKind> {
        let (kind, evidence) = self.loudest()?;
        (evidence.alarm != Alarm::Quiet).then_some(kind)
    }

    /// The verdict on the words alone.
    pub fn verdict(&self) -> Verdict {
        if self.abstention.is_some() {
            return Verdict::Unscored;
        }
        match self.loudest().map_or(Alarm::Quiet, |(_, it)| it.alarm) {
            Alarm::Quiet => Verdict::LikelyGenuine,
            Alarm::Suspicious => Verdict::Suspicious,
            Alarm::Strong => Verdict::LikelyFake,
        }
    }

    /// [`Self::reason`], followed by the telling phrases if the words are flagged.
    pub fn reason_with(&self, phrases: Option<String>) -> Option<String> {
        let reason = self.reason()?;
        match phrases.filter(|_| self.verdict() >= Verdict::Suspicious) {
            Some(phrases) => Some(format!("{reason}: {phrases}")),
            None => Some(reason),
        }
    }

    pub fn reason(&self) -> Option<String> {
        let cut_off = self.cut_off.then_some("the scraper cut the text off");
        let words = self.abstention.map(Abstention::words);
        match (cut_off, words.or(self.alarmed().map(FakeKind::words))) {
            (Some(cut_off), Some(words)) => Some(format!("{cut_off}; {words}")),
            (cut_off, words) => cut_off.or(words).map(String::from),
        }
    }
}
