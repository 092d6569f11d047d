//! Signals from authors' histories. They use only authors who are probably one person.

use fixedbitset::FixedBitSet;
use foldhash::HashMap;
use rayon::prelude::*;

use super::{Fact, Finding, Found, Trait, collect_within};
use crate::review::ReviewId;

/// Travellers often write up a hotel and a few meals in one sitting.
const BUSY_DAY_ITEMS: usize = 5;
const RING_ITEMS: usize = 3;
/// A couple who travel together are no ring: each member needs two partners.
const RING_PARTNERS: usize = 2;
const RING_DAYS: i32 = 7;
/// Each review is paired with at most this many that follow it, so a busy item stays linear.
const RING_NEIGHBOURS: usize = 12;

#[derive(Clone, Copy)]
struct Post {
    author: u64,
    day: i32,
    item: u32,
    at: u32,
    /// Positive for praise, negative for an attack, zero for neither.
    side: i8,
    placed: bool,
}

/// Busy days and rings, and the positions of the reviews whose author has no other.
pub(super) fn find(facts: &[Fact]) -> (Found, FixedBitSet) {
    let known = facts
        .iter()
        .zip(0..)
        .filter(|(fact, _)| fact.has(Trait::Live) && fact.has(Trait::Distinctive));
    let post = |(fact, at): (&Fact, u32)| Post {
        author: fact.author,
        day: fact.day,
        item: fact.item,
        at,
        side: fact.rating().map_or(0, |rating| {
            i8::from(rating >= 4.5) - i8::from(rating <= 1.5)
        }),
        placed: fact.has(Trait::Dated) && fact.item != 0,
    };
    let mut posts = collect_within(facts.len(), known.map(post));
    posts.par_sort_unstable_by_key(|post| post.author);
    let (mut found, mut alone, mut regulars) = (
        Found::new(),
        FixedBitSet::with_capacity(facts.len()),
        Vec::new(),
    );
    for posts in posts.chunk_by_mut(|a, b| a.author == b.author) {
        alone.set(posts[0].at as usize, posts.len() == 1);
        if posts.len() >= BUSY_DAY_ITEMS {
            posts.sort_unstable_by_key(|post| (post.placed, post.day, post.item));
            for day in posts
                .chunk_by(|a, b| (a.placed, a.day) == (b.placed, b.day))
                .filter(|day| day[0].placed)
            {
                let items = day.chunk_by(|a, b| a.item == b.item).count();
                if items >= BUSY_DAY_ITEMS {
                    found.extend(day.iter().map(|post| {
                        (
                            post.at,
                            Finding::BusyDay {
                                items: items as u32,
                            },
                        )
                    }));
                }
            }
        }
        let one_sided = posts.iter().filter(|post| post.placed && post.side != 0);
        if one_sided.clone().count() >= RING_ITEMS {
            regulars.extend(one_sided);
        }
    }
    drop(posts);
    found.extend(rings(regulars));
    (found, alone)
}

fn rings(mut posts: Vec<Post>) -> Found {
    posts.par_sort_unstable_by_key(|post| (post.item, post.side, post.day, post.author));
    let mut meetings: Vec<(u64, u32, u32)> = Vec::new();
    for (first, a) in posts.iter().enumerate() {
        let close = |(_, b): &(usize, &Post)| {
            (a.item, a.side) == (b.item, b.side) && b.day - a.day <= RING_DAYS
        };
        let near = posts
            .iter()
            .enumerate()
            .skip(first + 1)
            .take(RING_NEIGHBOURS)
            .take_while(close);
        let others = near.filter(|(_, b)| a.author != b.author);
        meetings.extend(
            others
                .map(|(second, b)| (a.author.wrapping_add(b.author), first as u32, second as u32)),
        );
    }
    meetings.par_sort_unstable();
    let post = |at: u32| posts[at as usize];
    let mut partners: HashMap<u64, usize> = HashMap::default();
    let mut found = Vec::new();
    for pair in meetings
        .chunk_by(|a, b| a.0 == b.0)
        .filter(|pair| pair.len() >= RING_ITEMS)
    {
        let items = pair
            .chunk_by(|a, b| post(a.1).item == post(b.1).item)
            .count();
        if items >= RING_ITEMS {
            [pair[0].1, pair[0].2]
                .into_iter()
                .for_each(|at| *partners.entry(post(at).author).or_default() += 1);
            found.extend(
                pair.iter()
                    .flat_map(|&(_, a, b)| [(a, b, items), (b, a, items)]),
            );
        }
    }
    found.retain(|&(at, ..)| partners[&post(at).author] >= RING_PARTNERS);
    found.sort_unstable();
    found.dedup_by_key(|(at, ..)| *at);
    let finding = |(at, other, items): (u32, u32, usize)| {
        (
            post(at).at,
            Finding::Ring {
                with_review: ReviewId::at(post(other).at as usize),
                items: items as u32,
            },
        )
    };
    found.into_iter().map(finding).collect()
}
