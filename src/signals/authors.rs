//! What an author's stored reviews say about each of them. Only authors who are probably one person
//! have a history.
//!
//! The weights here, and those of the rating's signals, are one logistic regression of Yelp's filter
//! on YelpNYC (Rayana and Akoglu 2015). The number of reviews and of active days added nothing
//! beside the span, nor did the item's overall share of short-lived authors.

use bytemuck::{Pod, Zeroable};

use super::{Fact, Finding, Member, Rating, Signal, SignalSet, Traits};
use crate::review::{ItemId, ReviewId};

/// For each unit of ln(1 + days between the author's first and last review).
const PER_LOG_SPAN: f32 = -0.35;
/// For each unit of ln(reviews), where dates are missing.
const PER_LOG_REVIEWS: f32 = -0.93;
/// For the share of the author's other ratings that are extreme, above the usual share.
const PER_EXTREME_SHARE: f32 = 0.76;
const USUAL_EXTREME_SHARE: f32 = 0.45;
/// No author in the fit had a longer history than this gives.
const LOWEST_GRADE: f32 = -3.2;

/// All of a short-lived author's reviews fall within so many days.
const SHORT_LIFE_DAYS: i32 = 30;
/// Travellers often write up a hotel and a few meals in one sitting.
const BUSY_DAY_ITEMS: usize = 5;

/// The signals that are found here.
pub const SIGNALS: SignalSet = SignalSet(SignalSet::HISTORY.0 | Signal::BusyDay.bit());

/// The half of an author's hash that indexes sort by.
pub fn key(author: u64) -> u32 {
    (author >> 32) as u32
}

/// A review as its author's history sees it. Stored as its bytes.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Post {
    pub author: u64,
    pub review: ReviewId,
    pub item: ItemId,
    day: i32,
    text: u32,
    traits: Traits,
    rating: Rating,
    item_name: u16,
}

impl Post {
    pub fn of(review: ReviewId, fact: &Fact) -> Option<Self> {
        let kept = Traits::DATED | Traits::HAS_ITEM | Traits::ITEM_HAS_ID | Traits::HAS_TEXT;
        fact.has(Traits::DISTINCTIVE).then_some(Self {
            author: fact.author,
            review,
            item: fact.item,
            day: fact.day,
            text: fact.text,
            traits: fact.traits & kept,
            rating: fact.rating,
            item_name: fact.item_name,
        })
    }

    /// An update that says only whether a member is in an incident. It names no item.
    pub fn note(member: &Member) -> Self {
        let mut traits = Traits::empty();
        traits.set(Traits::IN_INCIDENT, member.is_in_incident());
        Self {
            author: u64::from(member.author) << 32,
            review: member.review,
            traits,
            ..Self::default()
        }
    }

    pub fn is_note(&self) -> bool {
        self.item == ItemId::default()
    }

    /// What is stored after `update`.
    pub fn updated(stored: Option<Self>, update: Self) -> Option<Self> {
        if !update.is_note() {
            return Some(update);
        }
        let mut post = stored?;
        post.traits.copy(Traits::IN_INCIDENT, update.traits);
        Some(post)
    }

    fn is_placed(&self) -> bool {
        self.traits.contains(Traits::DATED | Traits::HAS_ITEM)
    }

    fn writing(&self) -> (i32, u32, Rating, u16) {
        (self.day, self.text, self.rating, self.item_name)
    }

    /// Shops show one review under each size and colour of a product, which then differ only in id.
    fn mirrors(&self, other: &Self) -> bool {
        let needed = Traits::DATED | Traits::ITEM_HAS_ID | Traits::HAS_TEXT;
        (self.traits & other.traits).contains(needed) && self.writing() == other.writing()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct History {
    /// Tenths of log-odds, against an author who is seen once.
    tenths: i8,
    marks: u8,
}

impl History {
    const SHORT_LIVED: u8 = 1;
    const MAY_RING: u8 = 2;
    const IN_OTHER_INCIDENT: u8 = 4;

    pub fn grade(self) -> f32 {
        f32::from(self.tenths) / 10.0
    }

    pub fn is_short_lived(self) -> bool {
        self.marks & Self::SHORT_LIVED != 0
    }

    /// It is one of enough one-sided reviews by its author to be part of a ring.
    pub fn may_ring(self) -> bool {
        self.marks & Self::MAY_RING != 0
    }

    /// Its author took part in an incident at another item.
    pub fn is_in_other_incident(self) -> bool {
        self.marks & Self::IN_OTHER_INCIDENT != 0
    }

    pub fn set_in_other_incident(&mut self, is: bool) {
        self.marks &= !Self::IN_OTHER_INCIDENT;
        if is {
            self.marks |= Self::IN_OTHER_INCIDENT;
        }
    }

    #[cfg(test)]
    pub fn short_lived() -> Self {
        Self {
            tenths: 0,
            marks: Self::SHORT_LIVED,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Standing {
    pub review: ReviewId,
    pub item: ItemId,
    pub history: History,
    pub signals: SignalSet,
    /// How many items the author reviewed that day, if that is many; else zero.
    busy_day_items: usize,
}

impl Standing {
    pub fn finding(&self) -> Option<Finding> {
        self.signals.has(Signal::BusyDay).then(|| Finding {
            review: self.review,
            signal: Signal::BusyDay,
            detail: format!(
                "the author reviewed {} items on this day",
                self.busy_day_items
            ),
        })
    }
}

/// Appends a standing for each post. The posts may be by several authors.
pub fn assess(posts: &[Post], standings: &mut Vec<Standing>) {
    let mut posts = posts.to_vec();
    posts.sort_unstable_by_key(|post| (post.author, post.writing(), post.item));
    for posts in posts.chunk_by(|a, b| a.author == b.author) {
        let career = Career::of(posts);
        for day in posts.chunk_by(|a, b| a.day == b.day) {
            let busy_day_items = busy_day_items(day);
            for alike in day.chunk_by(|a, b| a.text == b.text) {
                // One text on several items in a day is a reused text or a variant, and no ring.
                let reused = alike.len() > 1 && alike[0].traits.contains(Traits::HAS_TEXT);
                standings.extend(
                    alike
                        .iter()
                        .map(|post| career.standing(post, busy_day_items, reused)),
                );
            }
        }
    }
}

/// Each review once, however many variants show it.
fn writings(posts: &[Post]) -> impl Iterator<Item = &Post> {
    posts.chunk_by(Post::mirrors).map(|mirrors| &mirrors[0])
}

fn busy_day_items(day: &[Post]) -> usize {
    if day.len() < BUSY_DAY_ITEMS {
        return 0;
    }
    let placed = writings(day).filter(|post| post.is_placed());
    let items: foldhash::HashSet<ItemId> = placed.map(|post| post.item).collect();
    if items.len() >= BUSY_DAY_ITEMS {
        items.len()
    } else {
        0
    }
}

/// One author's reviews, summed up.
#[derive(Default)]
struct Career {
    reviews: u32,
    rated: u32,
    extreme: u32,
    one_sided: usize,
    /// Days from the first review to the last, if all are dated.
    span: Option<i32>,
    /// One post for each item at which the author is in an incident.
    in_incidents: Vec<Post>,
}

impl Career {
    /// The posts are in order of day.
    fn of(posts: &[Post]) -> Self {
        let mut career = Self::default();
        for post in writings(posts) {
            career.reviews += 1;
            career.rated += u32::from(post.rating.stars().is_some());
            career.extreme += u32::from(post.rating.is_extreme());
            career.one_sided += usize::from(post.is_placed() && post.rating.is_extreme());
        }
        // A review dated by its month has a day too, which is near enough for a span.
        if posts.iter().all(|post| post.day != 0) {
            career.span = Some(posts[posts.len() - 1].day - posts[0].day);
        }
        let in_incident = |post: &&Post| post.traits.contains(Traits::IN_INCIDENT);
        career.in_incidents.extend(posts.iter().filter(in_incident));
        career.in_incidents.sort_by_key(|post| post.item);
        career.in_incidents.dedup_by_key(|post| post.item);
        career
    }

    fn grade(&self, post: &Post) -> f32 {
        let length = match self.span {
            Some(days) => PER_LOG_SPAN * (days as f32).ln_1p(),
            None => PER_LOG_REVIEWS * (self.reviews as f32).ln(),
        };
        let others = self.rated - u32::from(post.rating.stars().is_some());
        let extreme_others = self.extreme - u32::from(post.rating.is_extreme());
        let extreme_share = (extreme_others as f32 + USUAL_EXTREME_SHARE) / (others + 1) as f32;
        (length + PER_EXTREME_SHARE * (extreme_share - USUAL_EXTREME_SHARE)).max(LOWEST_GRADE)
    }

    fn standing(&self, post: &Post, busy_day_items: usize, reused: bool) -> Standing {
        let mut history = History {
            tenths: (self.grade(post) * 10.0).round() as i8,
            marks: 0,
        };
        if self
            .span
            .map_or(self.reviews == 1, |days| days <= SHORT_LIFE_DAYS)
        {
            history.marks |= History::SHORT_LIVED;
        }
        let one_sided = post.is_placed() && post.rating.is_extreme() && !reused;
        if one_sided && self.one_sided >= super::rings::ITEMS {
            history.marks |= History::MAY_RING;
        }
        let is_elsewhere = |other: &Post| other.item != post.item && !other.mirrors(post);
        history.set_in_other_incident(self.in_incidents.iter().any(is_elsewhere));
        let mut signals = SignalSet::default();
        signals.set(Signal::OneReviewAuthor, self.reviews == 1);
        signals.set(Signal::AuthorHistory, self.reviews > 1);
        signals.set(Signal::BusyDay, busy_day_items > 0 && post.is_placed());
        Standing {
            review: post.review,
            item: post.item,
            history,
            signals,
            busy_day_items,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn post(review: u32, day: i32, text: u32) -> Post {
        Post {
            author: 7,
            review: ReviewId(review),
            item: ItemId(review),
            day,
            text,
            traits: Traits::DATED | Traits::HAS_ITEM | Traits::ITEM_HAS_ID | Traits::HAS_TEXT,
            rating: Rating::new(Some(5.0)),
            item_name: 0,
        }
    }

    fn first_standing(posts: impl IntoIterator<Item = Post>) -> Standing {
        let mut standings = Vec::new();
        assess(&posts.into_iter().collect::<Vec<_>>(), &mut standings);
        standings[0]
    }

    #[test]
    fn a_longer_history_weighs_less() {
        let grade = |days| {
            first_standing([post(1, 100, 1), post(2, 100 + days, 2)])
                .history
                .grade()
        };
        assert_eq!(first_standing([post(1, 100, 1)]).history.grade(), 0.0);
        assert!(grade(0) > grade(10) && grade(10) > grade(1000));
    }

    #[test]
    fn one_review_under_six_variants_is_one_review() {
        let variants = first_standing((1..=6).map(|review| post(review, 100, 1)));
        assert_eq!(variants.signals, SignalSet::of(&[Signal::OneReviewAuthor]));
        assert!(!variants.history.may_ring());
        let six_texts = first_standing((1..=6).map(|review| post(review, 100, review)));
        assert!(six_texts.signals.has(Signal::BusyDay) && six_texts.history.may_ring());
    }
}
