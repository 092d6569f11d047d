//! Rings: authors who rate the same items alike, within days of each other.
//!
//! An item gives the [`Meeting`]s among its reviews. Two authors who meet at enough items are
//! partners, and an author with enough partners is in a ring.

use bytemuck::{Pod, Zeroable};

use super::{Finding, Member, Signal};
use crate::review::{ItemId, ReviewId};

/// Partners meet at this many items or more.
pub const ITEMS: usize = 3;
/// A couple who travel together are no ring: each member needs two partners.
const PARTNERS: usize = 2;
const DAYS: i32 = 7;
/// Each review is paired with at most this many that follow it, so a busy item stays linear.
const NEIGHBOURS: usize = 12;

/// Two authors' reviews of one item, the author with the lower key first. Stored as its bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub struct Meeting {
    pub authors: [u32; 2],
    pub item: ItemId,
    pub reviews: [ReviewId; 2],
}

/// The meetings at one item, in order.
pub fn meetings(members: &[Member]) -> Vec<Meeting> {
    let mut posts: Vec<&Member> = members.iter().filter(|m| m.history.may_ring()).collect();
    posts.sort_unstable_by_key(|post| (post.rating.side(), post.day, post.author, post.review));
    let mut meetings = Vec::new();
    for (at, earlier) in posts.iter().enumerate() {
        let close = posts[at + 1..].iter().take(NEIGHBOURS).take_while(|later| {
            later.rating.side() == earlier.rating.side() && later.day - earlier.day <= DAYS
        });
        for later in close.filter(|later| later.author != earlier.author) {
            let mut pair = [earlier, later];
            pair.sort_unstable_by_key(|post| post.author);
            meetings.push(Meeting {
                authors: pair.map(|post| post.author),
                item: earlier.item,
                reviews: pair.map(|post| post.review),
            });
        }
    }
    meetings.sort_unstable();
    meetings
}

/// One review by an author, beside one by a partner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tie {
    pub author: u32,
    pub partner: u32,
    pub review: ReviewId,
    pub beside: ReviewId,
    /// At how many items the two met.
    pub items: u32,
}

/// The ties, both ways and in order, of those pairs among `meetings` who are partners.
pub fn ties(meetings: &[Meeting]) -> Vec<Tie> {
    if meetings.len() < ITEMS {
        return Vec::new();
    }
    let mut meetings = meetings.to_vec();
    meetings.sort_unstable();
    let mut ties = Vec::new();
    for pair in meetings.chunk_by(|a, b| a.authors == b.authors) {
        let items = pair.chunk_by(|a, b| a.item == b.item).count();
        for meeting in pair.iter().filter(|_| items >= ITEMS) {
            ties.extend([(0, 1), (1, 0)].map(|(own, other)| Tie {
                author: meeting.authors[own],
                partner: meeting.authors[other],
                review: meeting.reviews[own],
                beside: meeting.reviews[other],
                items: items as u32,
            }));
        }
    }
    ties.sort_unstable();
    ties
}

/// The findings against the authors of `ties`, which are in order and hold all the ties of each.
pub fn findings(ties: &[Tie]) -> Vec<Finding> {
    let mut in_rings: Vec<&Tie> = ties
        .chunk_by(|a, b| a.author == b.author)
        .filter(|ties| ties.chunk_by(|a, b| a.partner == b.partner).count() >= PARTNERS)
        .flatten()
        .collect();
    in_rings.sort_by_key(|tie| tie.review);
    in_rings.dedup_by_key(|tie| tie.review);
    let finding = |tie: &Tie| Finding {
        review: tie.review,
        signal: Signal::Ring,
        detail: format!(
            "one of a group who rated the same {} items alike within days; see review {}",
            tie.items, tie.beside
        ),
    };
    in_rings.into_iter().map(finding).collect()
}
