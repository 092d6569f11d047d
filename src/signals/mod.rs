//! Evidence beyond one review's words, and the verdict that weighs it.
//!
//! Signals are a pure function of all the stored [`Fact`]s. So later evidence updates earlier reviews, and nothing
//! depends on how reviews were split into files.

mod authors;
mod catalogue;
mod copies;
mod fact;
mod items;
mod verdict;

use foldhash::HashMap;

use crate::learn::families;
pub use catalogue::{Fields, Finding, Signal, SignalSet, SignalWeights};
pub use fact::{Fact, Trait};
pub use verdict::Assessment;

use crate::text::Sketch;

/// Findings, each with the position of its review.
type Found = Vec<(u32, Finding)>;

/// A list that grows by doubling holds its old and its new buffer at once, which matters with millions of reviews.
fn collect_within<T>(most: usize, items: impl Iterator<Item = T>) -> Vec<T> {
    let mut list = Vec::with_capacity(most);
    list.extend(items);
    list
}

pub struct Evidence {
    /// By position, like the facts.
    pub signals: Vec<SignalSet>,
    /// The particulars of the rarer signals.
    findings: HashMap<u32, Vec<Finding>>,
}

impl Evidence {
    pub fn gather(facts: &[Fact], sketches: &[Sketch]) -> Self {
        let (copies, ((bursts, deviating), (habits, alone))) = rayon::join(
            || copies::find(facts, sketches),
            || (items::find(facts), authors::find(facts)),
        );
        let mut signals: Vec<SignalSet> = facts.iter().map(catalogue::own_signals).collect();
        deviating
            .into_iter()
            .for_each(|at| signals[at as usize].insert(Signal::RatingDeviation));
        alone
            .ones()
            .for_each(|at| signals[at].insert(Signal::OneReviewAuthor));
        let mut findings: HashMap<u32, Vec<Finding>> = HashMap::default();
        for (at, finding) in copies.into_iter().chain(bursts).chain(habits) {
            signals[at as usize].insert(finding.signal());
            findings.entry(at).or_default().push(finding);
        }
        Self { signals, findings }
    }

    pub fn findings(&self, at: usize) -> &[Finding] {
        let found = self.signals[at]
            .has_findings()
            .then(|| self.findings.get(&(at as u32)))
            .flatten();
        found.map_or(&[], Vec::as_slice)
    }
}
