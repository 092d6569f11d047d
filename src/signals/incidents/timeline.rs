//! One side of an item's dated ratings, and what its history leads one to expect of any window.

use std::ops::Range;

use crate::model::{Alarm, FakeKind};
use crate::signals::item::Hearing;
use crate::signals::{Member, Side, Signal, SignalSet, Traits, tails};

/// The pace is taken from so many days before and after a window.
const YEAR: i32 = 365;
/// A window needs so many earlier reviews, over so many days. Before that it is an opening, or the
/// edge of the scrape.
const MIN_EARLIER_REVIEWS: usize = 3;
const MIN_EARLIER_DAYS: i32 = 30;
/// An opening brings a rush of praise, but seldom of anger alone, so an attack needs fewer.
const MIN_DAYS_BEFORE_ATTACK: i32 = 7;
/// A season may come so many days earlier or later in another year.
const SEASON_SLACK: i32 = 14;
/// A lasting pace is looked for within so many days of a window.
const LASTING_DAYS: i32 = 90;
/// It holds in each of so many parts of its period, which another incident would not.
const LASTING_PARTS: i32 = 3;
/// By chance, the quietest of them is about this many times slower than the whole.
const QUIETEST_PART_SLACK: f64 = 1.5;
/// An item whose praise comes in so many other batches within a year either way sends out invitations.
const USUAL_BATCHES: usize = 5;
/// A batch is this surprising, as a Poisson count at the item's pace.
const BATCH_SURPRISE: f64 = 6.0;
/// A season, or a lasting pace, lies so many standard deviations above the usual pace.
const UNUSUAL_DEVIATIONS: f64 = 4.0;
/// Other reviews show a rush of every kind when they lie so many standard deviations above their pace.
const RUSH_DEVIATIONS: f64 = 1.0;
/// Each of them then excuses at most this many, so that a few cannot hide a boost.
const MAX_ALIKE_FOR_EACH: f64 = 4.0;
/// A window with this share of its reviews on one day may be a pile of vague dates.
const PILED_SHARE: f64 = 0.8;

/// Something besides their pace that fakes may share.
pub struct Mark {
    /// Follows a count in a summary.
    pub words: &'static str,
    /// `None` where the review cannot show it.
    test: fn(&Member, &Hearing) -> Option<bool>,
    /// The share taken to be usual where the item has no other reviews to go by.
    usual: f64,
}

pub const MARKS: usize = 6;
/// The position of that mark in the list.
pub const SHORT_LIVED: usize = 0;
pub const MARK_LIST: [Mark; MARKS] = [
    Mark {
        words: "by short-lived authors",
        test: |member, _| {
            let known = member.signals.meets(SignalSet::HISTORY);
            known.then(|| member.history.is_short_lived())
        },
        usual: 0.5,
    },
    Mark {
        words: "read as machine-written",
        test: |member, hearing| {
            let evidence = hearing.evidence(member, FakeKind::Machine)?;
            Some(evidence.alarm == Alarm::Strong)
        },
        usual: 0.05,
    },
    Mark {
        words: "copy another author's text",
        test: |member, _| {
            let copy = member.signals.has(Signal::NearDuplicate);
            member.has(Traits::HAS_TEXT).then_some(copy)
        },
        usual: 0.05,
    },
    Mark {
        words: "by authors whose profile shows three reviews or fewer",
        test: |member, _| {
            let few = SignalSet::of(&[Signal::Profile1, Signal::Profile2]);
            member
                .has(Traits::HAS_PROFILE)
                .then(|| member.signals.meets(few))
        },
        usual: 0.5,
    },
    Mark {
        words: "by authors who rated other items together",
        test: |member, _| {
            let known = member.signals.meets(SignalSet::HISTORY);
            known.then(|| member.signals.has(Signal::Ring))
        },
        usual: 0.05,
    },
    Mark {
        words: "by authors who took part in an incident at another item",
        test: |member, _| {
            let known = member.signals.meets(SignalSet::HISTORY);
            known.then(|| member.history.is_in_other_incident())
        },
        usual: 0.05,
    },
];
/// A mark's `usual` counts as this many reviews.
const MARK_PRIOR: f64 = 2.0;

#[derive(Clone, Copy, Default)]
pub struct Share {
    pub hits: u32,
    pub trials: u32,
}

/// The log likelihood ratio that a review gains for having a mark, and for lacking it.
pub struct Gain {
    with: f64,
    without: f64,
}

impl Gain {
    pub fn between(usual: f64, raised: f64) -> Self {
        Self {
            with: (raised / usual).ln(),
            without: ((1.0 - raised) / (1.0 - usual)).ln(),
        }
    }

    pub fn of(&self, share: Share) -> f64 {
        f64::from(share.hits) * self.with + f64::from(share.trials - share.hits) * self.without
    }
}

#[derive(Clone, Copy)]
pub struct Baseline {
    pub expected: f64,
    /// How many reviews it rests on.
    pub reviews: u32,
    /// Too little came before the window, so it rests on what came after.
    pub is_opening: bool,
}

/// A dated rating.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Placed {
    day: i32,
    member: usize,
}

/// In order of day. Reviews that the user ruled genuine are left out, so rulings can dismiss an incident.
pub fn placed(members: &[Member]) -> Vec<Placed> {
    let mut placed: Vec<Placed> = (members.iter().enumerate())
        .filter(|(_, member)| member.has(Traits::DATED) && member.rating.is_given())
        .filter(|(_, member)| !member.has(Traits::RULED | Traits::GENUINE))
        .map(|(at, member)| Placed {
            day: member.day,
            member: at,
        })
        .collect();
    placed.sort_unstable();
    placed
}

fn count_before(list: &[Placed], day: i32) -> usize {
    list.partition_point(|placed| placed.day < day)
}

fn count_within(list: &[Placed], days: &Range<i32>) -> f64 {
    (count_before(list, days.end) - count_before(list, days.start)) as f64
}

/// Positions and ranges here count the reviews of the one side.
pub struct Timeline<'a> {
    pub side: Side,
    all: &'a [Placed],
    reviews: Vec<Placed>,
    /// The marks among the reviews before each position.
    running: Vec<[Share; MARKS]>,
    /// The marks among the item's other dated ratings.
    elsewhere: [Share; MARKS],
}

impl<'a> Timeline<'a> {
    pub fn new(members: &[Member], all: &'a [Placed], side: Side, hearing: &Hearing) -> Self {
        let mut reviews = Vec::new();
        let mut running = vec![[Share::default(); MARKS]];
        let mut elsewhere = [Share::default(); MARKS];
        for placed in all {
            let member = &members[placed.member];
            let mut shares = &mut elsewhere;
            if member.rating.side() == Some(side) {
                reviews.push(*placed);
                running.push(running[running.len() - 1]);
                shares = &mut running[reviews.len()];
            }
            for (share, mark) in shares.iter_mut().zip(&MARK_LIST) {
                let found = (mark.test)(member, hearing);
                share.trials += u32::from(found.is_some());
                share.hits += u32::from(found == Some(true));
            }
        }
        Self {
            side,
            all,
            reviews,
            running,
            elsewhere,
        }
    }

    pub fn day(&self, at: usize) -> i32 {
        self.reviews[at].day
    }

    pub fn member(&self, at: usize) -> usize {
        self.reviews[at].member
    }

    pub fn count_before(&self, day: i32) -> usize {
        count_before(&self.reviews, day)
    }

    pub fn first_of_each_day(&self) -> impl Iterator<Item = usize> {
        (0..self.reviews.len()).filter(|&at| at == 0 || self.day(at - 1) != self.day(at))
    }

    pub fn marked(&self, mark: usize, reviews: &Range<usize>) -> Share {
        let before = self.running[reviews.start][mark];
        let after = self.running[reviews.end][mark];
        Share {
            hits: after.hits - before.hits,
            trials: after.trials - before.trials,
        }
    }

    /// The mark's share outside the window: among all the item's reviews or, if that is higher, among
    /// those of this side, since angry and delighted customers are more often new.
    pub fn usual_share(&self, mark: usize, window: &Range<usize>) -> f64 {
        let inside = self.marked(mark, window);
        let side = self.marked(mark, &(0..self.reviews.len()));
        let hits = f64::from(side.hits - inside.hits);
        let trials = f64::from(side.trials - inside.trials);
        let others = self.elsewhere[mark];
        let overall = (hits + f64::from(others.hits) + MARK_PRIOR * MARK_LIST[mark].usual)
            / (trials + f64::from(others.trials) + MARK_PRIOR);
        overall.max((hits + MARK_PRIOR * overall) / (trials + MARK_PRIOR))
    }

    pub fn gain(&self, mark: usize, window: &Range<usize>) -> Gain {
        let usual = self.usual_share(mark, window);
        let inside = self.marked(mark, window);
        let share = ((f64::from(inside.hits) + usual) / f64::from(inside.trials + 1)).max(usual);
        Gain::between(usual, share)
    }

    /// What is expected of `days` days from the first of these reviews. `None` if the history is too
    /// short to say.
    pub fn baseline(&self, reviews: &Range<usize>, days: i32) -> Option<Baseline> {
        let start = self.day(reviews.start);
        let history = self.all[0].day..self.all[self.all.len() - 1].day + 1;
        let earlier = count_before(self.all, start);
        let days_needed = match self.side {
            Side::Attack => MIN_DAYS_BEFORE_ATTACK,
            Side::Boost => MIN_EARLIER_DAYS,
        };
        let is_opening = earlier < MIN_EARLIER_REVIEWS || start - history.start < days_needed;
        if is_opening && history.end - (start + days) < MIN_EARLIER_DAYS {
            return None;
        }
        let window = start..start + days;
        let count = reviews.len() as f64;
        let around =
            (start - YEAR).max(history.start)..(window.end + YEAR).min(history.end).max(window.end);
        let days_around = (around.len() - window.len()) as f64;
        let alike_around = count_within(&self.reviews, &around) - count;
        let others_inside = count_within(self.all, &window) - count;
        let others_around = count_within(self.all, &around) - count - alike_around - others_inside;

        // A rush of reviews of every kind, as after a holiday, raises what is expected of each kind.
        let others_expected = others_around / days_around * f64::from(days);
        let others_beyond_chance =
            others_inside - others_expected - RUSH_DEVIATIONS * (others_expected + 1.0).sqrt();
        let alike_for_each = ((alike_around + 1.0) / (others_around + 1.0)).min(MAX_ALIKE_FOR_EACH);
        let rush = others_beyond_chance.max(0.0) * alike_for_each;
        let pace = (alike_around + 1.0) / days_around;
        let covered = f64::from(self.days_covered(reviews, days, earlier));
        let pace_then =
            |days: Range<i32>| self.unusual_pace(&(days.start..days.end.min(history.end)), pace);
        let lasting = (self.lasting_periods(&window, history.end))
            .map(|period| pace_then(period.clone()).min(self.pace_throughout(&period)));
        let seasonal = Self::seasons(&window).map(|season| {
            // Some of a season's reviews are as bunched as this window's may be.
            let bunched = f64::from(days).max(season.len() as f64 / 4.0);
            // Customers come by the season, but anger alone does not: two attacks are no season.
            if self.side == Side::Boost {
                pace_then(season) * bunched
            } else {
                0.0
            }
        });
        let expected = (pace * f64::from(days) + rush)
            .max(pace * covered)
            .max(lasting[0].max(lasting[1]) * f64::from(days))
            .max(seasonal[0].max(seasonal[1]));
        Some(Baseline {
            expected,
            reviews: alike_around as u32,
            is_opening,
        })
    }

    /// The size of the item's usual batch of praise in so many days, or zero if it has no such habit.
    /// It costs a pass over two years, so it is asked only of a window that is surprising otherwise.
    pub fn usual_batch(&self, reviews: &Range<usize>, days: i32, expected: f64) -> f64 {
        let start = self.day(reviews.start);
        let around = self.count_before(start - YEAR)..self.count_before(start + days + YEAR);
        let mut batches: Vec<Range<usize>> = around
            .map(|at| at..self.count_before(self.day(at) + days))
            .collect();
        batches.sort_by_key(|batch| std::cmp::Reverse(batch.len()));
        let mut apart = vec![reviews.clone()];
        for batch in batches {
            if apart.len() <= USUAL_BATCHES
                && apart
                    .iter()
                    .all(|other| batch.end <= other.start || other.end <= batch.start)
            {
                apart.push(batch);
            }
        }
        let size = apart.get(USUAL_BATCHES).map_or(0, Range::len) as u32;
        let is_habit = self.side == Side::Boost && tails::poisson(size, expected) >= BATCH_SURPRISE;
        if is_habit { f64::from(size) } else { 0.0 }
    }

    /// The most that a period's pace can be said to be, given its quietest part.
    fn pace_throughout(&self, period: &Range<i32>) -> f64 {
        let days = period.len() as i32 / LASTING_PARTS;
        let starts = (0..LASTING_PARTS).map(|part| period.start + part * days);
        let counts = starts.map(|start| count_within(&self.reviews, &(start..start + days)));
        QUIETEST_PART_SLACK * counts.fold(f64::MAX, f64::min) / f64::from(days)
    }

    /// A scraper that turns "a year ago" into a date piles a year's reviews on one day. So a pile
    /// stands for all the days back to the review before it.
    fn days_covered(&self, reviews: &Range<usize>, days: i32, earlier: usize) -> i32 {
        let start = self.day(reviews.start);
        let on_first_day = self.count_before(start + 1) - reviews.start;
        if earlier == 0 || (on_first_day as f64) < PILED_SHARE * reviews.len() as f64 {
            return days;
        }
        days.max((start - self.all[earlier - 1].day).min(YEAR))
    }

    /// The pace in other days, if it is too far above the `usual` one for chance; else zero.
    fn unusual_pace(&self, days: &Range<i32>, usual: f64) -> f64 {
        let count = count_within(&self.reviews, days);
        let expected = usual * days.len() as f64;
        let is_unusual = count >= expected + UNUSUAL_DEVIATIONS * (expected + 1.0).sqrt();
        if is_unusual {
            count / days.len().max(SEASON_SLACK as usize) as f64
        } else {
            0.0
        }
    }

    /// A little before and a little after the window, far enough off that the rest of an incident
    /// does not excuse its start. A pace that holds there is the item's old, or new, normal.
    fn lasting_periods(&self, window: &Range<i32>, history_end: i32) -> [Range<i32>; 2] {
        let half = LASTING_DAYS / 2;
        let mut end = window.end + LASTING_DAYS;
        // A scrape of the newest reviews, with a few old ones, ends in a run of praise that has no after.
        if self.side == Side::Boost {
            end = end.min(history_end);
        }
        [
            window.start - LASTING_DAYS..window.start - half,
            end - half..end,
        ]
    }

    /// The same time a year earlier and a year later.
    fn seasons(window: &Range<i32>) -> [Range<i32>; 2] {
        [-YEAR, YEAR]
            .map(|shift| window.start + shift - SEASON_SLACK..window.end + shift + SEASON_SLACK)
    }
}
