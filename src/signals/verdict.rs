//! Weighs the words, the signals and the user's label into `risk`, `verdict` and `reason`.

use bytemuck::{Pod, Zeroable};
use strum::VariantArray;

use super::{Field, Member, Signal, SignalSet, SignalWeights, Traits, Wording};
use crate::model::{Alarm, FakeKind, sigmoid};
use crate::review::{Label, ListingId, ReviewId, Verdict};

/// The share of reviews taken to be fraud that words cannot show. It lets copies and incidents count
/// on a site where no text looks fake.
pub const BASE_RATE: f32 = 0.01;
const BASE_ODDS: f32 = BASE_RATE / (1.0 - BASE_RATE);
const LIKELY_FAKE_FROM: f32 = 0.5;
const SUSPICIOUS_FROM: f32 = 0.1;

/// A ratio of about this is the least that shows a machine's hand.
const TELLING_MACHINE_RATIO: f32 = 10.0;

/// The likelihood ratio that a kind's evidence counts with. The machine's ratio allows for fakes that
/// read just like people, but those are in the base rate already, so faint ratios are faded out.
pub fn ratio(kind: FakeKind, log_ratio: f32) -> f32 {
    let ratio = log_ratio.exp();
    match kind {
        FakeKind::Machine => ratio * ratio / (ratio + TELLING_MACHINE_RATIO),
        FakeKind::Paid | FakeKind::Taught => ratio,
    }
}

/// What the words add to the log-odds, given the odds that they are a fake of some known kind.
pub fn words_log_odds(odds: f32) -> f32 {
    (odds / BASE_ODDS).ln_1p()
}

/// What the kinds that apply to a review make of its words.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Words {
    /// That it is a fake of one of them, on its words and its item's share.
    pub odds: f32,
    /// The loudest, and its alarm.
    pub alarm: Option<(FakeKind, Alarm)>,
}

/// The grades of the signals that are not simply on or off, in hundredths of log-odds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Graded {
    pub history: i16,
    pub newcomers: i16,
}

impl Graded {
    /// What a signal's weight is multiplied by.
    pub fn of(self, signal: Signal) -> f32 {
        match signal {
            Signal::OneReviewAuthor | Signal::AuthorHistory => f32::from(self.history) / 100.0,
            Signal::AmongNewcomers => f32::from(self.newcomers) / 100.0,
            _ => 1.0,
        }
    }
}

/// What a review's item adds to its evidence.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Setting {
    pub words: Words,
    /// The member's signals, and those found in the item.
    pub signals: SignalSet,
    pub graded: Graded,
    /// Zero for none.
    pub incident: u32,
}

/// One row of `verdicts`.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Assessment {
    pub review: ReviewId,
    pub listing: ListingId,
    pub traits: Traits,
    pub signals: SignalSet,
    /// These two are zero for none.
    pub campaign: ReviewId,
    pub incident: u32,
    pub risk: f32,
    pub wording: Wording,
    pub graded: Graded,
    verdict: u16,
    /// One more than the position of the [`FakeKind`] that `reason` names; zero for none.
    kind: u16,
}

impl Assessment {
    pub(super) fn new(member: &Member, setting: &Setting, weights: &SignalWeights) -> Self {
        let (risk, verdict) = match member.traits.label() {
            Some(Label::Fake) => (1.0, Verdict::LikelyFake),
            Some(Label::Genuine) => (0.0, Verdict::LikelyGenuine),
            None => {
                let risk = risk(member, setting, weights);
                (risk, verdict(risk, member, setting))
            }
        };
        let named = setting
            .words
            .alarm
            .filter(|_| verdict >= Verdict::Suspicious);
        Self {
            review: member.review,
            listing: member.listing,
            traits: member.traits & (Traits::STANDING | Traits::CUT_OFF),
            signals: setting.signals,
            campaign: member.campaign,
            incident: setting.incident,
            risk,
            wording: match setting.words.alarm {
                Some((FakeKind::Paid, _)) => member.wording.of_lodging(),
                _ => member.wording,
            },
            graded: setting.graded,
            verdict: verdict as u16,
            kind: named.map_or(0, |(kind, _)| kind as u16 + 1),
        }
    }

    pub fn verdict(&self) -> Verdict {
        Verdict::ALL[usize::from(self.verdict)]
    }

    /// The kind of fake that its words are accused of. Their telling phrases follow the reason.
    pub fn kind(&self) -> Option<FakeKind> {
        let kind = FakeKind::ALL.get(usize::from(self.kind).checked_sub(1)?);
        kind.copied().filter(|_| self.traits.label().is_none())
    }

    /// Never zero.
    pub fn digest(&self) -> u32 {
        (xxhash_rust::xxh3::xxh3_64(bytemuck::bytes_of(self)) as u32).max(1)
    }

    /// The end of `reason`. The `results` view puts the accusing signals before it.
    pub fn remark(&self) -> Option<String> {
        match self.traits.label() {
            Some(Label::Fake) => return Some("you labelled it fake".into()),
            Some(Label::Genuine) => return None,
            None => {}
        }
        let unexplained = self.verdict() >= Verdict::Suspicious
            && self.kind().is_none()
            && !self.signals.meets(SignalSet::ACCUSING);
        let parts = [
            unexplained.then_some("faint signs add up, in its words or its signals"),
            self.traits
                .contains(Traits::CUT_OFF)
                .then_some("the scraper cut the text off"),
            self.wording.abstention().map(|why| why.words()),
            self.kind().map(FakeKind::words),
        ];
        let parts: Vec<&str> = parts.into_iter().flatten().collect();
        (!parts.is_empty()).then(|| parts.join("; "))
    }
}

fn risk(member: &Member, setting: &Setting, weights: &SignalWeights) -> f32 {
    let mut log_odds = BASE_ODDS.ln() + weights.text * words_log_odds(setting.words.odds);
    for signal in setting.signals.iter() {
        log_odds += weights.of(signal) * setting.graded.of(signal);
    }
    for &field in Field::VARIANTS
        .iter()
        .filter(|&&field| member.has_field(field))
    {
        log_odds += weights.fields[field as usize];
    }
    // To the digits that are stored, so that no verdict contradicts the risk that users see.
    let risk = (sigmoid(log_odds) * 1e5).round() / 1e5;
    // Whoever wrote it, a review in an incident deserves a look.
    if setting.incident != 0 {
        risk.max(SUSPICIOUS_FROM)
    } else {
        risk
    }
}

/// A flag needs both the risk and something to point at. Only a copy is `likely_fake` without its
/// words, since a real event can cause an incident and friends can look like a ring.
fn verdict(risk: f32, member: &Member, setting: &Setting) -> Verdict {
    let alarm = setting.words.alarm.map_or(Alarm::Quiet, |(_, alarm)| alarm);
    let signals = setting.signals;
    let grave = alarm == Alarm::Strong
        || signals.has(Signal::NearDuplicate)
        || (alarm == Alarm::Suspicious && signals.meets(SignalSet::CONCERTED));
    let accused = alarm != Alarm::Quiet || signals.meets(SignalSet::ACCUSING);
    if risk >= LIKELY_FAKE_FROM && grave {
        Verdict::LikelyFake
    } else if risk >= LIKELY_FAKE_FROM || (risk >= SUSPICIOUS_FROM && accused) {
        Verdict::Suspicious
    } else if member.wording.score().is_some() {
        Verdict::LikelyGenuine
    } else {
        Verdict::Unscored
    }
}
