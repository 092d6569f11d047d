//! Signals from an item's own history: bursts of one-sided reviews, and ratings far from its mean.

use rayon::prelude::*;

use super::{Fact, Finding, Found, Trait, collect_within};

const WINDOW_DAYS: i32 = 3;
const MIN_BURST: usize = 5;
/// The item's usual pace is taken from this many days on each side, so that seasons and growth are no bursts.
const HISTORY_DAYS: i32 = 60;
/// An item needs this many dated reviews outside a window for the window to be unusual.
const MIN_HISTORY: usize = 5;
const MIN_RATIO: f64 = 3.0;
/// The chance of so many in one window, were reviews arriving at the usual pace.
const MAX_CHANCE: f64 = 1e-6;
const MIN_RATINGS: usize = 5;
const DEVIATION: f32 = 1.5;

#[derive(Clone, Copy)]
struct Rated {
    item: u32,
    day: Option<i32>,
    rating: f32,
    at: u32,
}

/// Bursts, and the positions of the deviating ratings.
pub(super) fn find(facts: &[Fact]) -> (Found, Vec<u32>) {
    let rated = |(fact, at): (&Fact, u32)| {
        let rating = fact
            .rating()
            .filter(|_| fact.has(Trait::Live) && fact.item != 0)?;
        Some(Rated {
            item: fact.item,
            day: fact.has(Trait::Dated).then_some(fact.day),
            rating,
            at,
        })
    };
    let mut all = collect_within(facts.len(), facts.iter().zip(0..).filter_map(rated));
    all.par_sort_unstable_by_key(|review| {
        u64::from(review.item) << 32 | review.day.map_or(0, |day| day as u32 ^ 1 << 31) as u64
    });
    let (mut found, mut deviating) = (Found::new(), Vec::new());
    for reviews in all
        .chunk_by(|a, b| a.item == b.item)
        .filter(|reviews| reviews.len() > MIN_RATINGS)
    {
        let total: f64 = reviews.iter().map(|review| f64::from(review.rating)).sum();
        let others = |review: &Rated| {
            ((total - f64::from(review.rating)) / (reviews.len() - 1) as f64) as f32
        };
        deviating.extend(
            reviews
                .iter()
                .filter(|r| (r.rating - others(r)).abs() >= DEVIATION)
                .map(|review| review.at),
        );
        let dated = &reviews[reviews.partition_point(|review| review.day.is_none())..];
        [true, false]
            .into_iter()
            .for_each(|praise| bursts(dated, praise, &mut found));
    }
    (found, deviating)
}

fn bursts(dated: &[Rated], praise: bool, found: &mut Found) {
    let day = |review: &Rated| review.day.unwrap_or_default();
    let sided = |review: &&Rated| {
        if praise {
            review.rating >= 4.5
        } else {
            review.rating <= 2.0
        }
    };
    let side: Vec<(i32, u32)> = dated
        .iter()
        .filter(sided)
        .map(|review| (day(review), review.at))
        .collect();
    let (Some(first), Some(last)) = (dated.first().map(day), dated.last().map(day)) else {
        return;
    };
    let side_in = |from: i32, to: i32| {
        side.partition_point(|r| r.0 < from)..side.partition_point(|r| r.0 < to)
    };
    let all_in = |from: i32, to: i32| {
        dated.partition_point(|r| day(r) < to) - dated.partition_point(|r| day(r) < from)
    };
    let mut reported = 0;
    for start in 0..side.len().saturating_sub(MIN_BURST - 1) {
        let (from, to) = (side[start].0, side[start].0 + WINDOW_DAYS);
        if side[start + MIN_BURST - 1].0 >= to || (start > 0 && side[start - 1].0 == from) {
            continue;
        }
        let (window, everything) = (side_in(from, to), all_in(from, to));
        let pace = |since: i32, until: i32| {
            let (since, until) = (since.max(first), until.min(last + 1));
            let days = (until - since - (to.min(until) - from)).max(1);
            (side_in(since, until).len() - window.len() + 1) as f64 / f64::from(days)
                * f64::from(WINDOW_DAYS)
        };
        let outside = dated.len() - everything;
        // A rush of reviews of every kind, as after a holiday, raises what is expected of each kind.
        let usual_share = (side.len() - window.len() + 1) as f64 / (outside + 2) as f64;
        let in_a_rush = (everything - window.len()) as f64 * usual_share / (1.0 - usual_share);
        let expected = pace(first, last + 1)
            .max(pace(from - HISTORY_DAYS, to + HISTORY_DAYS))
            .max(in_a_rush);
        let count = window.len();
        if outside >= MIN_HISTORY
            && count as f64 >= MIN_RATIO * expected
            && poisson_tail(count, expected) < MAX_CHANCE
        {
            let (days, expected_tenths) = (
                (side[window.end - 1].0 - from + 1) as u8,
                (expected * 10.0).ceil() as u32,
            );
            let finding = Finding::Burst {
                praise,
                reviews: count as u32,
                first_day: from,
                days,
                expected_tenths,
            };
            found.extend(
                side[window.start.max(reported)..window.end]
                    .iter()
                    .map(|&(_, at)| (at, finding)),
            );
            reported = window.end;
        }
    }
}

/// An upper bound on the chance of `count` or more, for a count above the mean.
fn poisson_tail(count: usize, mean: f64) -> f64 {
    let exactly: f64 = (1..=count).map(|n| (mean / n as f64).ln()).sum::<f64>() - mean;
    exactly.exp() / (1.0 - mean / (count + 1) as f64)
}
