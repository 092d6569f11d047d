//! Incidents: runs of one-sided reviews that an item's own history does not explain.
//!
//! Windows of several lengths are slid over each side's reviews. A window's surprise is that of its
//! count against the item's pace, plus that of whatever else its reviews share. Overlapping windows
//! that are surprising enough are merged, and trimmed to the run that best explains them.

mod summary;
mod timeline;

use std::ops::Range;

use super::item::Hearing;
use super::{Figures, Member, Side, Traits, tails};
use crate::review::Posted;
use timeline::{Baseline, MARKS, SHORT_LIVED, Timeline};

/// In days.
const WINDOWS: [i32; 11] = [1, 2, 3, 5, 7, 10, 14, 21, 30, 60, 120];
/// Over longer than this, and at an opening, an item's pace may truly differ. It then gives at most so
/// much surprise, and shared marks must give the rest.
const LONGEST_BY_PACE: i32 = 30;
const MOST_FROM_DOUBTFUL_PACE: f64 = 11.0;
const MIN_REVIEWS: usize = 4;
/// On YelpNYC without its filtered reviews, about one business in a hundred passes this.
const MIN_SURPRISE: f64 = 17.0;
/// However much history there is, a pace is no surer than this many reviews would make it.
const MAX_SIZE: f64 = 40.0;
/// A mark's share wanders over the years, so it is tested against one this much higher in log-odds.
const MARK_DRIFT: f64 = 0.5;
/// Most campaigns use new accounts for this share of the reviews that would have come from old ones.
const NEW_ACCOUNTS: f64 = 0.4;
/// The share of campaigns that do not, and so look like the item's usual authors.
const OLD_ACCOUNT_CAMPAIGNS: f64 = 0.1;
/// A mark with this much surprise is one that the incident's reviews share.
const SHARED_FROM: f64 = 4.0;
/// With fewer than this many times the reviews expected, only those with a shared mark are members.
const ALL_MEMBERS_FROM: f64 = 2.5;
/// Members are at least this many times those expected, so that most of them are the unexplained ones.
const MIN_EXCESS: f64 = 2.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Incident {
    /// Zero until it is given one.
    pub id: u32,
    pub side: Side,
    pub first_day: i32,
    pub last_day: i32,
    /// Positions among the item's members.
    pub members: Vec<usize>,
    /// How many such reviews the item's history suggests for those days.
    pub expected: f64,
    pub surprise: f64,
    /// Members whose author is seen nowhere else; `None` if no author is known.
    pub new_authors: Option<u32>,
    pub rating_before: Option<f64>,
    pub rating_after: Option<f64>,
    /// "15 one-star reviews in 10 days, where 0.2 were expected".
    pub headline: String,
    pub summary: String,
    /// All its members were seen only in the label folders.
    pub teaching: bool,
}

impl Incident {
    pub fn first_posted(&self) -> Posted {
        Posted::from_day_number(self.first_day)
    }

    pub fn last_posted(&self) -> Posted {
        Posted::from_day_number(self.last_day)
    }
}

/// The incidents of one item, attacks first, each side in order of time.
pub fn find(members: &[Member], figures: &Figures) -> Vec<Incident> {
    let mut incidents = Vec::new();
    if members.len() <= MIN_REVIEWS {
        return incidents;
    }
    let hearing = Hearing::new(members, figures);
    let placed = timeline::placed(members);
    for side in [Side::Attack, Side::Boost] {
        let timeline = Timeline::new(members, &placed, side, &hearing);
        for cluster in clusters(&timeline) {
            incidents.extend(incident(members, &timeline, &cluster));
        }
    }
    incidents
}

/// The positions, in order, of the members of the incidents that stand without help from other items'
/// incidents. Only those count against their authors elsewhere, so that no two vouch for each other.
pub fn unaided_members(members: &[Member], found: &[Incident], figures: &Figures) -> Vec<usize> {
    let positions = |incidents: &[Incident]| {
        let all = incidents.iter().flat_map(|incident| &incident.members);
        let mut positions: Vec<usize> = all.copied().collect();
        positions.sort_unstable();
        positions
    };
    if !members.iter().any(|m| m.history.is_in_other_incident()) {
        return positions(found);
    }
    let mut unaided = members.to_vec();
    for member in &mut unaided {
        member.history.set_in_other_incident(false);
    }
    positions(&find(&unaided, figures))
}

/// What a window loses for having the item's usual share of established authors: zero or less. Such a
/// run is more often a real event than a campaign.
fn doubt_from_authors(timeline: &Timeline, reviews: &Range<usize>) -> f64 {
    let usual = timeline.usual_share(SHORT_LIVED, reviews);
    let gain = timeline::Gain::between(usual, usual + NEW_ACCOUNTS * (1.0 - usual));
    let ratio = gain
        .of(timeline.marked(SHORT_LIVED, reviews))
        .min(0.0)
        .exp();
    (OLD_ACCOUNT_CAMPAIGNS + (1.0 - OLD_ACCOUNT_CAMPAIGNS) * ratio).ln()
}

/// A run of a side's reviews, and how surprising it is.
#[derive(Clone)]
struct Window {
    reviews: Range<usize>,
    days: i32,
    baseline: Baseline,
    surprise: f64,
    /// The surprise of each mark.
    marks: [f64; MARKS],
}

impl Window {
    fn test(timeline: &Timeline, reviews: Range<usize>, days: i32) -> Option<Self> {
        let mut baseline = timeline.baseline(&reviews, days)?;
        let count = reviews.len() as u32;
        let marks: [f64; MARKS] = std::array::from_fn(|mark| {
            let share = timeline.marked(mark, &reviews);
            let usual = timeline.usual_share(mark, &reviews);
            let drifted = usual + MARK_DRIFT * usual * (1.0 - usual);
            tails::excess_share(share.hits, share.trials, drifted)
        });
        let from_marks = marks.iter().sum::<f64>();
        let size = (f64::from(baseline.reviews) + 1.0).min(MAX_SIZE);
        // The Poisson's log likelihood ratio is a cheap bound that rules out nearly every window.
        let ratio = (f64::from(count) / baseline.expected).max(1.0);
        let at_most =
            f64::from(count) * (ratio.ln() - 1.0 + 1.0 / ratio) + f64::from(count).ln() + 2.0;
        if at_most + from_marks < MIN_SURPRISE {
            return None;
        }
        let most_from_pace = if days > LONGEST_BY_PACE || baseline.is_opening {
            MOST_FROM_DOUBTFUL_PACE
        } else {
            f64::MAX
        };
        let from_authors = from_marks + doubt_from_authors(timeline, &reviews);
        let surprise_at = |expected| {
            tails::negative_binomial(count, expected, size).min(most_from_pace) + from_authors
        };
        if surprise_at(baseline.expected) < MIN_SURPRISE {
            return None;
        }
        let batch = timeline.usual_batch(&reviews, days, baseline.expected);
        baseline.expected = baseline.expected.max(batch);
        let surprise = surprise_at(baseline.expected);
        (surprise >= MIN_SURPRISE).then_some(Self {
            reviews,
            days,
            baseline,
            surprise,
            marks,
        })
    }
}

/// Overlapping windows: the most surprising one, and the reviews of them all.
struct Cluster {
    best: Window,
    reviews: Range<usize>,
}

fn clusters(timeline: &Timeline) -> Vec<Cluster> {
    let mut clusters: Vec<Cluster> = Vec::new();
    for start in timeline.first_of_each_day() {
        let mut last_end = 0;
        for days in WINDOWS {
            let end = timeline.count_before(timeline.day(start) + days);
            // A longer window with the same reviews can only be less surprising.
            if end - start < MIN_REVIEWS || std::mem::replace(&mut last_end, end) == end {
                continue;
            }
            let Some(window) = Window::test(timeline, start..end, days) else {
                continue;
            };
            match clusters.last_mut() {
                Some(cluster) if start < cluster.reviews.end => {
                    cluster.reviews.end = cluster.reviews.end.max(end);
                    if window.surprise > cluster.best.surprise {
                        cluster.best = window;
                    }
                }
                _ => clusters.push(Cluster {
                    reviews: window.reviews.clone(),
                    best: window,
                }),
            }
        }
    }
    clusters
}

/// The run within a cluster that is likeliest under the best window's pace and marks, against the
/// usual ones (Kadane's maximum subarray, over whole days).
fn likeliest_run(timeline: &Timeline, cluster: &Cluster) -> Range<usize> {
    let best = &cluster.best;
    let usual_pace = best.baseline.expected / f64::from(best.days);
    let pace = (best.reviews.len() as f64 / f64::from(best.days)).max(usual_pace);
    let gains: [timeline::Gain; MARKS] =
        std::array::from_fn(|mark| timeline.gain(mark, &best.reviews));
    let mut likeliest = (f64::MIN, best.reviews.clone());
    let mut start = cluster.reviews.start;
    let mut running = f64::MIN;
    let mut at = start;
    while at < cluster.reviews.end {
        let day = at..timeline.count_before(timeline.day(at) + 1);
        let gap = timeline.day(at) - timeline.day(at.saturating_sub(1));
        running -= f64::from(gap) * (pace - usual_pace);
        if running <= 0.0 {
            running = 0.0;
            start = at;
        }
        running += day.len() as f64 * (pace / usual_pace).ln();
        for (mark, gain) in gains.iter().enumerate() {
            running += gain.of(timeline.marked(mark, &day));
        }
        if running > likeliest.0 {
            likeliest = (running, start..day.end);
        }
        at = day.end;
    }
    likeliest.1
}

fn incident(members: &[Member], timeline: &Timeline, cluster: &Cluster) -> Option<Incident> {
    let best = &cluster.best;
    let run = likeliest_run(timeline, cluster);
    let days = timeline.day(run.end - 1) - timeline.day(run.start) + 1;
    let pace = best.baseline.expected / f64::from(best.days);
    let baseline = timeline.baseline(&run, days);
    let mut expected = baseline.map_or(pace * f64::from(days), |baseline| baseline.expected);
    expected = expected.max(timeline.usual_batch(&run, days, expected));
    let shared: Vec<usize> = (0..MARKS)
        .filter(|&mark| best.marks[mark] >= SHARED_FROM)
        .collect();
    let mut chosen: Vec<usize> = run.clone().collect();
    let slow = (run.len() as f64) < ALL_MEMBERS_FROM * expected && !shared.is_empty();
    if slow {
        chosen.retain(|&at| {
            shared
                .iter()
                .any(|&mark| timeline.marked(mark, &(at..at + 1)).hits == 1)
        });
        expected *= shared
            .iter()
            .map(|&mark| timeline.usual_share(mark, &run))
            .sum::<f64>()
            .min(1.0);
    }
    if chosen.len() < MIN_REVIEWS || (chosen.len() as f64) < MIN_EXCESS * expected {
        return None;
    }
    let positions: Vec<usize> = chosen.iter().map(|&at| timeline.member(at)).collect();
    let mut incident = Incident {
        id: 0,
        side: timeline.side,
        first_day: timeline.day(chosen[0]),
        last_day: timeline.day(chosen[chosen.len() - 1]),
        teaching: positions
            .iter()
            .all(|&at| members[at].has(Traits::TEACHING)),
        members: positions,
        expected,
        surprise: best.surprise,
        new_authors: None,
        rating_before: None,
        rating_after: None,
        headline: String::new(),
        summary: String::new(),
    };
    let count = |&mark: &usize| summary::Shared {
        mark,
        reviews: timeline.marked(mark, &run).hits,
    };
    let shared: Vec<summary::Shared> = shared.iter().map(count).collect();
    summary::describe(&mut incident, members, &shared, slow);
    Some(incident)
}

#[cfg(test)]
mod tests;
