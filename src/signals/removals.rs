//! Which of an item's reviews a newer scrape shows to be gone from the site.

use super::{Member, Traits};
use crate::review::{ReviewId, Verdict};

/// The scrape must hold this share of the item's other reviews from the period that it covers.
const NEARLY_ALL: f32 = 0.85;
/// And at least so many, or it says too little.
const MIN_HELD: usize = 4;

fn is_flagged(member: &Member) -> bool {
    member.verdict >= Verdict::Suspicious as u8
}

/// The members that a scrape should have held and did not. `in_scrape` says which it held.
pub fn missing(members: &[Member], in_scrape: impl Fn(ReviewId) -> bool) -> Vec<ReviewId> {
    let (held, absent): (Vec<&Member>, Vec<&Member>) =
        members.iter().partition(|member| in_scrape(member.review));
    let days = held.iter().map(|member| member.day).filter(|&day| day != 0);
    // A scrape may begin or end within a day, so its first and last days prove nothing.
    let period = days.clone().min().zip(days.max());
    // With no dates, the order in which they were first seen stands in for time.
    let span = held.first().zip(held.last());
    let in_period = |member: &Member| match period {
        Some((first, last)) => first < member.day && member.day < last,
        None => span.is_some_and(|(first, last)| {
            first.review < member.review && member.review < last.review
        }),
    };
    // Some scrapers leave out ratings that have no text.
    let holds_bare_ratings = held.iter().any(|member| !member.has(Traits::HAS_TEXT));
    let missing: Vec<&Member> = absent
        .into_iter()
        .filter(|member| !member.traits.intersects(Traits::TEACHING | Traits::REMOVED))
        .filter(|member| {
            in_period(member)
                && (holds_bare_ratings || member.has(Traits::HAS_TEXT) || is_flagged(member))
        })
        .collect();
    // Sites take down flagged reviews by the dozen, and that makes no scrape partial.
    let unexplained = missing.iter().filter(|member| !is_flagged(member));
    let others = held.len() + unexplained.count().saturating_sub(1);
    let is_whole = held.len() >= MIN_HELD && held.len() as f32 >= NEARLY_ALL * others as f32;
    missing
        .iter()
        .filter(|_| is_whole)
        .map(|member| member.review)
        .collect()
}
