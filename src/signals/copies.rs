//! Decides which texts of a family of look-alikes are a campaign, and which are one review seen twice.

use std::cmp::Reverse;

use super::{Fact, Finding, Signal, Traits};
use crate::review::ReviewId;

/// Each review is tested against this many others, so a flood stays linear.
const SPOKESMEN: usize = 12;
/// Two sites may date one syndicated review this many days apart.
const SYNDICATION_DAYS: i32 = 2;

pub struct Relative {
    pub review: ReviewId,
    pub fact: Fact,
}

#[derive(Default)]
pub struct Family {
    /// The lowest id among its copies, if it has any.
    pub campaign: Option<ReviewId>,
    pub findings: Vec<Finding>,
}

/// `family` is a whole connected group of confirmed look-alikes.
pub fn assess(family: &mut [Relative]) -> Family {
    family.sort_unstable_by_key(|Relative { review, fact }| {
        (
            !fact.has(Traits::DATED),
            fact.day,
            fact.content_key,
            *review,
        )
    });
    let spokesmen = spokesmen(family);
    let closest = |relative: &Relative, test: fn(&Fact, &Fact) -> bool| {
        let fitting = spokesmen
            .iter()
            .filter(|other| test(&relative.fact, &other.fact));
        let closest = fitting.min_by_key(|other| Reverse(overlap(relative, other)));
        closest.copied()
    };
    let copies: Vec<(&Relative, &Relative)> = family
        .iter()
        .filter_map(|relative| Some((relative, closest(relative, is_copy)?)))
        .collect();
    let campaign = copies.iter().map(|(copy, _)| copy.review).min();
    let mut findings = campaign.map_or(Vec::new(), |campaign| copy_findings(&copies, campaign));
    for relative in family.iter() {
        findings.extend(closest(relative, is_reuse).map(|other| Finding {
            review: relative.review,
            signal: Signal::SameText,
            detail: format!(
                "the author posted this text on another item too: review {}",
                other.review
            ),
        }));
    }
    Family { campaign, findings }
}

/// The earliest few that differ in author, item or site.
fn spokesmen(family: &[Relative]) -> Vec<&Relative> {
    let voice =
        |relative: &Relative| (relative.fact.author, relative.fact.item, relative.fact.site);
    let mut spokesmen: Vec<&Relative> = Vec::new();
    for relative in family {
        if spokesmen.len() < SPOKESMEN
            && spokesmen
                .iter()
                .all(|other| voice(other) != voice(relative))
        {
            spokesmen.push(relative);
        }
    }
    // One author's many items must not crowd out a different author.
    spokesmen.extend(
        family
            .iter()
            .find(|other| other.fact.author != family[0].fact.author),
    );
    spokesmen
}

fn overlap(a: &Relative, b: &Relative) -> u8 {
    let estimate = a.fact.sketch.overlap(&b.fact.sketch);
    // Texts that differ in a word or two often have equal sketches.
    if a.fact.text == b.fact.text {
        estimate
    } else {
        estimate.min(99)
    }
}

/// `copies` are in order of date, each with the review that it is most like.
fn copy_findings(copies: &[(&Relative, &Relative)], campaign: ReviewId) -> Vec<Finding> {
    let first = &copies[0].0.fact;
    let follows = |other: &Fact| {
        !is_copy(first, other) || (other.has(Traits::DATED) && other.day > first.day)
    };
    let has_original =
        first.has(Traits::DATED) && copies.iter().all(|(copy, _)| follows(&copy.fact));
    let finding = |&(copy, of): &(&Relative, &Relative)| {
        let (signal, caveat) = if has_original && !is_copy(first, &copy.fact) {
            (
                Signal::EarliestCopy,
                "; it is the earliest, and may be the original",
            )
        } else {
            (Signal::NearDuplicate, "")
        };
        Finding {
            review: copy.review,
            signal,
            detail: format!(
                "about {}% the same as review {} by another author (campaign {campaign}){caveat}",
                overlap(copy, of),
                of.review
            ),
        }
    };
    copies.iter().map(finding).collect()
}

fn on_other_items(a: &Fact, b: &Fact) -> bool {
    a.has(Traits::HAS_ITEM) && b.has(Traits::HAS_ITEM) && a.item != b.item
}

/// Shops show one review under each size and colour of a product, which then differ only in id.
fn may_be_variants(a: &Fact, b: &Fact) -> bool {
    let writing = |fact: &Fact| (fact.day, fact.text, fact.rating, fact.item_name);
    (a.traits & b.traits).contains(Traits::ITEM_HAS_ID | Traits::DATED) && writing(a) == writing(b)
}

/// False wherever the two may be one person's review: a re-scrape, an edit, a cut-off form, a
/// masked name, a variant's review or a syndicated copy.
fn is_copy(a: &Fact, b: &Fact) -> bool {
    let named = a.author != 0 && b.author != 0;
    if a.site != b.site {
        // Sites spell the same guest and the same hotel differently, so only the dates can tell.
        let dated = a.has(Traits::DATED) && b.has(Traits::DATED);
        let days_apart = dated && (a.day - b.day).abs() > SYNDICATION_DAYS;
        let may_be_one_site = a.site == 0 || b.site == 0;
        let other_places = may_be_one_site && on_other_items(a, b) && !same_item_name(a, b);
        return named && !a.may_share_author(b) && (days_apart || other_places);
    }
    if named {
        !a.may_share_author(b)
    } else {
        on_other_items(a, b) && !may_be_variants(a, b) && !same_item_name(a, b)
    }
}

/// One scraper may give an item's id or its site, and another only its name.
fn same_item_name(a: &Fact, b: &Fact) -> bool {
    let told_apart = a.site == b.site && (a.traits & b.traits).contains(Traits::ITEM_HAS_ID);
    a.item_name != 0 && a.item_name == b.item_name && !told_apart
}

fn is_reuse(a: &Fact, b: &Fact) -> bool {
    let same_author = a.author != 0 && a.author == b.author;
    same_author && on_other_items(a, b) && !may_be_variants(a, b) && !same_item_name(a, b)
}
