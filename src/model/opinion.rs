//! What the models make of one text, and the words for it.

use crate::review::Verdict;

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

/// What a text's verdict rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ground {
    /// The wording is within the range of genuine reviews.
    Ordinary,
    BuiltIn,
    Adapted,
    Trained,
    /// The built-in model objects, but the file is not about lodging.
    OffTopic,
    Abstained(Abstention),
}

impl Ground {
    /// The database stores the position in this list: add at the end only.
    pub const ALL: [Self; 11] = [
        Self::Ordinary,
        Self::BuiltIn,
        Self::Adapted,
        Self::Trained,
        Self::OffTopic,
        Self::Abstained(Abstention::NoText),
        Self::Abstained(Abstention::TooShort),
        Self::Abstained(Abstention::Translated),
        Self::Abstained(Abstention::UnknownLanguage),
        Self::Abstained(Abstention::UnknownWords),
        Self::Abstained(Abstention::NoModel),
    ];

    fn words(self) -> Option<&'static str> {
        Some(match self {
            Self::Ordinary => return None,
            Self::BuiltIn => "the built-in model finds wording typical of fakes",
            Self::Adapted => "the adapted built-in model finds wording typical of fakes",
            Self::Trained => "your trained model finds wording typical of fakes",
            Self::OffTopic => {
                "the built-in model, which knows only hotels, finds wording typical of fakes"
            }
            Self::Abstained(Abstention::NoText) => "there is no text to judge",
            Self::Abstained(Abstention::TooShort) => "the text is too short to judge",
            Self::Abstained(Abstention::Translated) => {
                "the text is a machine translation, not the guest's words"
            }
            Self::Abstained(Abstention::UnknownLanguage) => "the model does not know this language",
            Self::Abstained(Abstention::UnknownWords) => "the model knows too few of these words",
            Self::Abstained(Abstention::NoModel) => "there is no model yet",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Opinion {
    /// The chance that the words are fake, at even prior odds.
    pub score: Option<f32>,
    /// What the words add to the log-odds of `risk`.
    pub evidence: f32,
    /// The verdict on the words alone.
    pub verdict: Verdict,
    pub ground: Ground,
    pub cut_off: bool,
}

impl Opinion {
    pub fn reason_with(&self, phrases: Option<String>) -> Option<String> {
        self.reason().map(|reason| {
            phrases
                .iter()
                .fold(reason, |reason, phrases| reason + ": " + phrases)
        })
    }

    /// A flagged text's telling phrases follow this, after a colon.
    pub fn reason(&self) -> Option<String> {
        let cut_off = self.cut_off.then_some("the scraper cut the text off");
        match (cut_off, self.ground.words()) {
            (Some(cut_off), Some(ground)) => Some(format!("{cut_off}; {ground}")),
            (cut_off, ground) => cut_off.or(ground).map(String::from),
        }
    }
}
