//! Which of an item's reviews a newer scrape shows to be gone from the site.

use super::{Member, Traits};
use crate::review::ReviewId;

/// The scrape must hold this share of the item's other reviews from the period that it covers.
const NEARLY_ALL: f32 = 0.85;
/// And at least so many, or it says too little.
const MIN_HELD: usize = 4;

/// The members that a scrape should have held and did not. `in_scrape` says which it held.
pub fn missing(members: &[Member], in_scrape: impl Fn(ReviewId) -> bool) -> Vec<ReviewId> {
    let (held, absent): (Vec<&Member>, Vec<&Member>) =
        members.iter().partition(|member| in_scrape(member.review));
    let days = held.iter().map(|member| member.day).filter(|&day| day != 0);
    // A scrape may begin or end within a day, so its first and last days prove nothing.
    let period = days.clone().min().zip(days.max());
    let in_period = |member: &Member| match period {
        Some((first, last)) => first < member.day && member.day < last,
        None => true,
    };
    // Some scrapers leave out ratings that have no text.
    let holds_bare_ratings = held.iter().any(|member| !member.has(Traits::HAS_TEXT));
    let missing: Vec<ReviewId> = absent
        .into_iter()
        .filter(|member| !member.traits.intersects(Traits::TEACHING | Traits::REMOVED))
        .filter(|member| in_period(member) && (holds_bare_ratings || member.has(Traits::HAS_TEXT)))
        .map(|member| member.review)
        .collect();
    let others = held.len() + missing.len().saturating_sub(1);
    let is_whole = held.len() >= MIN_HELD && held.len() as f32 >= NEARLY_ALL * others as f32;
    if is_whole { missing } else { Vec::new() }
}
