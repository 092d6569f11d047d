//! Running counts over all published reviews, for `status` and for knowing when a retrain is due.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Figures, Member, Traits, tails};
use crate::model::{Alarm, FakeKind};
use crate::review::{Label, Verdict};

/// A kind is adrift when it raises this many times the alarms that its calibration predicts.
const DRIFT_FACTOR: f64 = 2.0;
/// And when so many are this surprising: a chance under one in ten thousand.
const DRIFT_SURPRISE: f64 = 9.0;
/// Fewer reviews than this may be one attack, and no new manner of the site's.
const DRIFT_FROM: i64 = 200;
/// Faint alarms are expected at this many times the false alarm rate.
const FAINT_RATE: f32 = 4.0;
/// Labels are digested in this many groups, so that comparing two tallies tells roughly how many
/// labels differ, even when their counts are equal.
const LABEL_GROUPS: usize = 32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    pub reviews: i64,
    pub likely_fake: i64,
    pub suspicious: i64,
    pub fake: i64,
    pub genuine: i64,
    /// Unlabelled reviews that have a text.
    pub unlabelled: i64,
    labels: [u32; LABEL_GROUPS],
    /// By [`FakeKind`], among unlabelled reviews that came after the calibration.
    heard: [i64; 3],
    faint: [i64; 3],
    strong: [i64; 3],
}

impl Tally {
    pub fn add(&mut self, members: &[Member], calibrated_up_to: u32) {
        members
            .iter()
            .for_each(|member| self.count(member, calibrated_up_to, 1));
    }

    pub fn subtract(&mut self, members: &[Member], calibrated_up_to: u32) {
        members
            .iter()
            .for_each(|member| self.count(member, calibrated_up_to, -1));
    }

    fn count(&mut self, member: &Member, calibrated_up_to: u32, sign: i64) {
        let signed = |holds: bool| sign * i64::from(holds);
        self.reviews += sign;
        self.likely_fake += signed(member.verdict == Verdict::LikelyFake as u8);
        self.suspicious += signed(member.verdict == Verdict::Suspicious as u8);
        if let Some(label) = member.traits.label() {
            self.fake += signed(label == Label::Fake);
            self.genuine += signed(label == Label::Genuine);
            let hash = xxh3_64_with_seed(&member.review.0.to_le_bytes(), label as u64);
            self.labels[member.review.0 as usize % LABEL_GROUPS] ^= hash as u32;
            return;
        }
        self.unlabelled += signed(member.has(Traits::HAS_TEXT));
        if member.review.0 <= calibrated_up_to {
            return;
        }
        for kind in FakeKind::ALL {
            let applies = kind != FakeKind::Paid || member.wording.is_about_lodging();
            if let Some(evidence) = member.wording.evidence(kind).filter(|_| applies) {
                self.heard[kind as usize] += sign;
                self.faint[kind as usize] += signed(evidence.alarm == Alarm::Suspicious);
                self.strong[kind as usize] += signed(evidence.alarm == Alarm::Strong);
            }
        }
    }

    /// A lower bound on how many labels were added, removed or changed since `earlier`.
    pub fn labels_changed_since(&self, earlier: &Self) -> u64 {
        let groups = self.labels.iter().zip(earlier.labels);
        let groups_changed = groups.filter(|&(&now, then)| now != then).count() as u64;
        // With every group changed, the labels may as well all be new.
        if groups_changed == LABEL_GROUPS as u64 {
            return (self.fake + self.genuine).max(earlier.fake + earlier.genuine) as u64;
        }
        groups_changed
            .max(self.fake.abs_diff(earlier.fake) + self.genuine.abs_diff(earlier.genuine))
    }

    /// For each kind, whether later reviews are unlike those that it was calibrated on.
    ///
    /// Real fakes add strong alarms and leave the bulk where it was. A site with another manner moves
    /// the bulk, and so raises faint alarms too, or else strong ones on most reviews. Machine writing
    /// is exempt: it was learnt from many sites, so a flood of it is more likely a real one.
    pub fn adrift(&self, figures: &Figures) -> [bool; 3] {
        FakeKind::ALL.map(|kind| {
            let at = kind as usize;
            let are_too_many = |count: i64, rate: f32| {
                let allowed = DRIFT_FACTOR * f64::from(rate) * self.heard[at] as f64;
                tails::poisson(count as u32, allowed) > DRIFT_SURPRISE
            };
            let bulk_has_moved =
                are_too_many(self.faint[at], FAINT_RATE * figures.false_alarm_rate)
                    || self.strong[at] * 2 > self.heard[at];
            kind != FakeKind::Machine
                && self.heard[at] >= DRIFT_FROM
                && are_too_many(
                    self.strong[at],
                    figures.false_alarm_rate + figures.shares[at],
                )
                && bulk_has_moved
        })
    }
}
