//! Puts an incident into a sentence that a person can check.

use super::Incident;
use super::timeline::{MARK_LIST, SHORT_LIVED};
use crate::signals::{Member, Side, Signal, SignalSet, Traits};

/// How many of an incident's reviews have a mark.
pub struct Shared {
    pub mark: usize,
    pub reviews: u32,
}

/// Fills in the figures and the words. In a `slow` incident every member has a shared mark.
pub fn describe(incident: &mut Incident, members: &[Member], shared: &[Shared], slow: bool) {
    let own: Vec<&Member> = incident.members.iter().map(|&at| &members[at]).collect();
    let alone = own
        .iter()
        .filter(|m| m.signals.has(Signal::OneReviewAuthor))
        .count();
    let any_known = own.iter().any(|m| m.signals.meets(SignalSet::HISTORY));
    incident.new_authors = any_known.then_some(alone as u32);
    incident.rating_before = mean_rating(members, incident.first_day - 1);
    incident.rating_after = mean_rating(members, incident.last_day);

    let stars = match incident.side {
        Side::Boost => "five-star",
        Side::Attack if own.iter().any(|m| m.rating.is_thumb()) => "negative",
        Side::Attack if own.iter().all(|m| m.signals.has(Signal::OneStar)) => "one-star",
        Side::Attack => "one- and two-star",
    };
    let span = match incident.last_day - incident.first_day + 1 {
        1 => "one day".into(),
        days => format!("{days} days"),
    };
    let such = if slow { " like them" } else { "" };
    incident.headline = format!(
        "{} {stars} reviews in {span}, where {:.1}{such} were expected",
        own.len(),
        incident.expected.max(0.1)
    );

    let mut parts = vec![incident.headline.clone()];
    // In a scrape of one business every author is seen nowhere else.
    let others_return = members.iter().any(|m| m.signals.has(Signal::AuthorHistory));
    let says_alone = alone > 0 && others_return;
    if says_alone {
        parts.push(format!("{alone} by authors seen nowhere else"));
    }
    let is_said = |shared: &&Shared| shared.mark == SHORT_LIVED && says_alone && !slow;
    for shared in shared.iter().filter(|shared| !is_said(shared)) {
        parts.push(format!(
            "{} {}",
            shared.reviews, MARK_LIST[shared.mark].words
        ));
    }
    if let Some((before, after)) = incident.rating_before.zip(incident.rating_after) {
        parts.push(rating_change(before, after));
    }
    incident.summary = parts.join("; ");
}

/// Of the dated ratings up to and including a day.
fn mean_rating(members: &[Member], until: i32) -> Option<f64> {
    let so_far = members
        .iter()
        .filter(|m| m.has(Traits::DATED) && m.day <= until);
    let hundredths: Vec<u64> = so_far
        .filter(|m| !m.rating.is_thumb())
        .filter_map(|m| m.rating.0.checked_sub(1).map(u64::from))
        .collect();
    let mean = hundredths.iter().sum::<u64>() as f64 / hundredths.len() as f64 / 100.0;
    (!hundredths.is_empty()).then_some(mean)
}

fn rating_change(before: f64, after: f64) -> String {
    let verb = if after < before { "fell" } else { "rose" };
    match (after - before).abs() {
        0.1.. => format!("the rating {verb} from {before:.1} to {after:.1}"),
        0.01.. => format!("the rating {verb} from {before:.2} to {after:.2}"),
        _ => format!("the rating stayed at {before:.1}"),
    }
}
