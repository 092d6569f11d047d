//! The verdict that every review should have now, and which of the published ones differ from it.

use std::hash::{BuildHasher, Hash};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Ledger;
use crate::learn::Role;
use crate::review::{Label, Verdict};
use crate::signals::{Assessment, Evidence, Fact, SignalWeights, Trait};

#[derive(Clone)]
pub struct Weighing {
    pub weights: SignalWeights,
    /// How rare fakes are.
    pub prior_log_odds: f32,
}

/// Counts that say whether a retrain is due, stored so that `status` need not compute them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub reviews: u64,
    pub likely_fake: u64,
    pub suspicious: u64,
    pub fake: u64,
    pub genuine: u64,
    /// The highest review id given out.
    pub last_id: u64,
    /// Unlabelled reviews with text that arrived after the last training run.
    pub new_unlabelled: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct ItemTotals {
    pub reviews: u32,
    pub likely_fake: u32,
    pub suspicious: u32,
    pub flagged_praise: u32,
    pub flagged_attacks: u32,
    /// Sums of weights and of weighted stars: plain, then with the fakes discounted.
    sums: [[f64; 2]; 2],
}

impl ItemTotals {
    fn add(&mut self, rating: Option<f32>, verdict: Verdict, risk: f32) {
        let fake = verdict == Verdict::LikelyFake;
        self.reviews += 1;
        self.likely_fake += u32::from(fake);
        self.suspicious += u32::from(verdict == Verdict::Suspicious);
        let Some(rating) = rating else { return };
        self.flagged_praise += u32::from(fake && rating >= 4.0);
        self.flagged_attacks += u32::from(fake && rating <= 2.0);
        let trust = match verdict {
            Verdict::LikelyFake => 0.0,
            Verdict::Suspicious => 1.0 - f64::from(risk),
            _ => 1.0,
        };
        for (sums, weight) in self.sums.iter_mut().zip([1.0, trust]) {
            *sums = [sums[0] + weight, sums[1] + weight * f64::from(rating)];
        }
    }

    /// The mean rating, then the same without `likely_fake` reviews and with `suspicious` ones discounted by their risk.
    pub fn ratings(&self) -> [Option<f64>; 2] {
        self.sums
            .map(|[weight, stars]| (weight > 0.0).then(|| stars / weight))
    }

    pub fn digest(&self) -> u32 {
        let counts = [
            self.reviews,
            self.likely_fake,
            self.suspicious,
            self.flagged_praise,
            self.flagged_attacks,
        ];
        digest((counts, self.sums.map(|sums| sums.map(f64::to_bits))))
    }
}

/// Never zero. If the hash changes between releases, rows are only written once more.
fn digest(value: impl Hash) -> u32 {
    (foldhash::quality::FixedState::default().hash_one(value) as u32).max(1)
}

/// Valid until the ledger's facts next change.
pub struct Outlook {
    evidence: Evidence,
    roles: Vec<Role>,
    weighing: Weighing,
    /// The positions whose published verdict is out of date, each with its new digest.
    pub changed: Vec<(u32, u32)>,
    pub items: Vec<(u32, ItemTotals)>,
    pub tally: Tally,
}

impl Outlook {
    /// `trained_up_to` is the highest review id that the last training run could see.
    pub fn new(ledger: &Ledger, roles: Vec<Role>, weighing: Weighing, trained_up_to: u64) -> Self {
        let evidence = Evidence::gather(&ledger.facts, &ledger.sketches);
        let mut outlook = Self {
            evidence,
            roles,
            weighing,
            changed: Vec::with_capacity(ledger.facts.len()),
            items: Vec::new(),
            tally: Tally::default(),
        };
        let judge = |(at, fact): (usize, &Fact)| {
            let Some(Assessment {
                opinion,
                signals,
                findings,
                label,
                risk,
                verdict,
            }) = outlook.assessment(fact, at)
            else {
                return (0, 0.0, Verdict::Unscored);
            };
            let words = (
                opinion.score.map(f32::to_bits),
                opinion.reason(),
                opinion.cut_off,
                fact.model,
                fact.item,
            );
            (
                digest((words, signals, findings, label, risk.to_bits(), verdict)),
                risk,
                verdict,
            )
        };
        let judged: Vec<_> = ledger.facts.par_iter().enumerate().map(judge).collect();
        let mut items = vec![ItemTotals::default(); ledger.items.len() + 1];
        let mut tally = Tally {
            last_id: ledger.facts.len() as u64,
            ..Tally::default()
        };
        for (at, ((digest, risk, verdict), fact)) in
            judged.into_iter().zip(&ledger.facts).enumerate()
        {
            if digest != ledger.digests[at] {
                outlook.changed.push((at as u32, digest));
            }
            if digest != 0 {
                items[fact.item as usize].add(fact.rating(), verdict, risk);
                match outlook.roles[at].label() {
                    Some(Label::Fake) => tally.fake += 1,
                    Some(Label::Genuine) => tally.genuine += 1,
                    None => {
                        tally.new_unlabelled +=
                            u64::from(at as u64 >= trained_up_to && fact.has(Trait::HasText))
                    }
                }
            }
        }
        for item in &items {
            tally.reviews += u64::from(item.reviews);
            tally.likely_fake += u64::from(item.likely_fake);
            tally.suspicious += u64::from(item.suspicious);
        }
        let outdated = |(id, totals): &(u32, ItemTotals)| {
            ledger.item_digests.get(id) != Some(&totals.digest())
        };
        Self {
            items: (0..).zip(items).skip(1).filter(outdated).collect(),
            tally,
            ..outlook
        }
    }

    /// `None` for a review that is gone.
    pub fn assessment(&self, fact: &Fact, at: usize) -> Option<Assessment<'_>> {
        let (
            Weighing {
                weights,
                prior_log_odds,
            },
            evidence,
        ) = (&self.weighing, &self.evidence);
        let found = (evidence.signals[at], evidence.findings(at));
        fact.has(Trait::Live).then(|| {
            Assessment::new(
                fact,
                found,
                self.roles[at].label(),
                weights,
                *prior_log_odds,
            )
        })
    }

    pub fn weights(&self) -> &SignalWeights {
        &self.weighing.weights
    }
}
