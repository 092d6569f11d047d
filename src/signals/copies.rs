//! Decides which look-alike texts are a campaign, and which are one review seen twice.

use super::{Fact, Finding, Found, Trait, families};
use crate::review::ReviewId;
use crate::text::Sketch;

/// Honest guests write shorter texts alike by chance.
const MIN_WORDS: u16 = 15;
/// Each review is tested against this many others, so a flood stays linear.
const PARTNERS: usize = 12;

pub(super) fn find(facts: &[Fact], sketches: &[Sketch]) -> Found {
    let include: Vec<bool> = facts
        .iter()
        .map(|fact| fact.has(Trait::Live) && fact.words >= MIN_WORDS)
        .collect();
    let mut found = Found::new();
    for mut family in families(sketches, &include) {
        let fact = |at: u32| &facts[at as usize];
        family
            .sort_unstable_by_key(|&at| (!fact(at).has(Trait::Dated), fact(at).day, fact(at).key));
        let mut voices: Vec<u32> = Vec::new();
        for &at in &family {
            let voice = |at| (fact(at).author, fact(at).item, fact(at).site);
            if voices.len() < PARTNERS && voices.iter().all(|&other| voice(other) != voice(at)) {
                voices.push(at);
            }
        }
        // One author's many items must not crowd out a different author.
        voices.extend(
            family
                .iter()
                .find(|&&at| fact(at).author != fact(family[0]).author),
        );
        let overlap = |a: u32, b: u32| sketches[a as usize].overlap(&sketches[b as usize]);
        let closest = |at: u32, test: fn(&Fact, &Fact) -> bool| {
            let partners = voices
                .iter()
                .copied()
                .filter(|&other| test(fact(at), fact(other)));
            partners.min_by_key(|&other| std::cmp::Reverse(overlap(at, other)))
        };
        let copies: Vec<_> = family
            .iter()
            .filter_map(|&at| Some((at, closest(at, is_copy)?)))
            .collect();
        let id = |at: u32| ReviewId::at(at as usize);
        if let Some(campaign) = copies.iter().map(|&(at, _)| id(at)).min() {
            let first = fact(copies[0].0);
            let before = |other: &Fact| {
                !is_copy(first, other) || (other.has(Trait::Dated) && other.day > first.day)
            };
            let original =
                first.has(Trait::Dated) && copies.iter().all(|&(at, _)| before(fact(at)));
            found.extend(copies.iter().map(|&(at, of)| {
                let earliest = original && !is_copy(first, fact(at));
                (
                    at,
                    Finding::Copy {
                        campaign,
                        of: id(of),
                        overlap: overlap(at, of),
                        earliest,
                    },
                )
            }));
        }
        let reused = |&at: &u32| {
            Some((
                at,
                Finding::SameText {
                    as_review: id(closest(at, is_reuse)?),
                },
            ))
        };
        found.extend(family.iter().filter_map(reused));
    }
    found
}

fn other_items(a: &Fact, b: &Fact) -> bool {
    a.item != 0 && b.item != 0 && a.item != b.item
}

/// False wherever the two may be one person's review: a re-scrape, an edit, a cut-off form or a syndicated copy.
fn is_copy(a: &Fact, b: &Fact) -> bool {
    let named = a.author != 0 && b.author != 0;
    if a.site != b.site {
        // Sites spell the same guest and the same hotel differently, so only the dates can tell.
        let days_apart = a.has(Trait::Dated) && b.has(Trait::Dated) && (a.day - b.day).abs() > 2;
        return named
            && a.name != b.name
            && (days_apart || (other_items(a, b) && (a.site == 0 || b.site == 0)));
    }
    if named {
        a.author != b.author && a.name != b.name
    } else {
        other_items(a, b)
    }
}

fn is_reuse(a: &Fact, b: &Fact) -> bool {
    a.author != 0 && a.author == b.author && other_items(a, b)
}
