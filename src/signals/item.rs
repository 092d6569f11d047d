//! Gives every review of one item its verdict.

use super::incidents::Incident;
use super::shares::ItemShare;
use super::verdict::{Setting, Words};
use super::{Assessment, Figures, Member, Side, Signal, SignalSet, Traits, Turnover};
use crate::model::{Alarm, FakeKind, KindEvidence};

/// A rating deviates when it is so many stars from the mean of at least so many others.
const DEVIATION: f32 = 1.5;
const MIN_OTHER_RATINGS: usize = 5;
/// An item with so many known authors, nearly all seen once, was scraped alone. There being new
/// means nothing, whatever the rest of the database is like.
const SCRAPED_ALONE_FROM: i64 = 20;
const SCRAPED_ALONE_SHARE: f32 = 0.95;
/// For each unit of log-odds by which short-lived authors are commoner among like ratings within
/// so many days than in the item as a whole. From the fit described in `authors.rs`.
const PER_NEWCOMER_LOG_ODDS: f32 = 0.08;
const NEWCOMER_DAYS: i32 = 14;
/// The item's own share counts as this many of those ratings.
const NEWCOMER_PRIOR: f32 = 5.0;
/// That grade is rounded to this many hundredths, so that one more review seldom changes it.
const NEWCOMER_STEP: f32 = 4.0;

/// Of a hotel's reviews more than half speak of lodging, and of any other item's under one in twenty.
/// So an item with so many is none if fewer than one in this many do, whatever it is called.
const SUBJECT_KNOWN_FROM: usize = 10;
const LODGING_ONE_IN: usize = 8;

/// What an item's reviews together, or else its name, say that it is.
#[derive(Clone, Copy)]
enum Subject {
    Lodging,
    Other,
    Unknown,
}

impl Subject {
    fn of(members: &[Member]) -> Self {
        let count = |test: fn(&Member) -> bool| members.iter().filter(|m| test(m)).count();
        let readable = count(|member| member.wording.evidence(FakeKind::Paid).is_some());
        let about_lodging = count(|member| member.wording.is_about_lodging());
        // Reviews that are grouped only by their file may be of anything.
        let is_one_item = count(|member| member.has(Traits::HAS_ITEM)) > 0;
        if is_one_item
            && readable >= SUBJECT_KNOWN_FROM
            && about_lodging * LODGING_ONE_IN < readable
        {
            Self::Other
        } else if count(|member| member.has(Traits::LODGING_NAME)) > 0
            || about_lodging * 2 > count(|member| member.wording.score().is_some())
        {
            Self::Lodging
        } else {
            Self::Unknown
        }
    }
}

/// Which kinds of fake are heard on an item's reviews.
pub struct Hearing<'a> {
    figures: &'a Figures,
    subject: Subject,
}

impl<'a> Hearing<'a> {
    pub fn new(members: &[Member], figures: &'a Figures) -> Self {
        Self {
            figures,
            subject: Subject::of(members),
        }
    }

    pub fn evidence(&self, member: &Member, kind: FakeKind) -> Option<KindEvidence> {
        let is_lodging = match self.subject {
            Subject::Lodging => true,
            Subject::Other => false,
            Subject::Unknown => member.wording.is_about_lodging(),
        };
        let on_topic = kind != FakeKind::Paid || is_lodging;
        let uncalibrated =
            self.figures.adrift[kind as usize] && member.review.0 > self.figures.calibrated_up_to;
        member
            .wording
            .evidence(kind)
            .filter(|_| on_topic && !uncalibrated)
    }
}

/// One assessment for each member, in order. The incidents have their ids.
pub fn assess(members: &[Member], incidents: &[Incident], figures: &Figures) -> Vec<Assessment> {
    let mut settings: Vec<Setting> = members
        .iter()
        .map(|member| Setting {
            signals: member.signals,
            ..Setting::default()
        })
        .collect();
    let hearing = Hearing::new(members, figures);
    for kind in FakeKind::ALL {
        hear(members, &hearing, kind, &mut settings);
    }
    grade_histories(members, figures, &mut settings);
    grade_newcomers(members, &mut settings);
    mark_deviations(members, &mut settings);
    for incident in incidents {
        for &at in &incident.members {
            settings[at].incident = incident.id;
            settings[at].signals.set(Signal::Burst, true);
        }
    }
    let assess = |(member, setting)| Assessment::new(member, setting, &figures.weights);
    members.iter().zip(&settings).map(assess).collect()
}

fn hear(members: &[Member], hearing: &Hearing, kind: FakeKind, settings: &mut [Setting]) {
    struct Heard {
        at: usize,
        ratio: f64,
        alarm: Alarm,
    }
    // A label is certain, and says nothing of how the unlabelled reviews were written.
    let unlabelled = members
        .iter()
        .enumerate()
        .filter(|(_, m)| m.traits.label().is_none());
    let heard: Vec<Heard> = unlabelled
        .filter_map(|(at, member)| {
            let KindEvidence { log_ratio, alarm } = hearing.evidence(member, kind)?;
            let ratio = f64::from(super::ratio(kind, log_ratio));
            Some(Heard { at, ratio, alarm })
        })
        .collect();
    if heard.is_empty() {
        return;
    }
    let site_share = hearing.figures.shares[kind as usize];
    let share = ItemShare::fit(kind, site_share, heard.iter().map(|heard| heard.ratio));
    for Heard { at, ratio, alarm } in heard {
        let words: &mut Words = &mut settings[at].words;
        let odds = (share.prior_log_odds(ratio).exp() * ratio) as f32;
        let loudest = words.alarm.map_or(Alarm::Quiet, |(_, alarm)| alarm);
        let accounted_for = words
            .alarm
            .is_some_and(|(earlier, _)| earlier.accounts_for(kind));
        let likelier = odds > words.odds && !accounted_for;
        if alarm > loudest || (alarm == loudest && alarm != Alarm::Quiet && likelier) {
            words.alarm = Some((kind, alarm));
        }
        words.odds += odds;
    }
}

fn grade_histories(members: &[Member], figures: &Figures, settings: &mut [Setting]) {
    let mut turnover = Turnover::default();
    for member in members {
        turnover.reviews += i64::from(member.signals.meets(SignalSet::HISTORY));
        turnover.alone += i64::from(member.signals.has(Signal::OneReviewAuthor));
    }
    let scraped_alone = turnover.reviews >= SCRAPED_ALONE_FROM
        && turnover.alone as f32 >= SCRAPED_ALONE_SHARE * turnover.reviews as f32;
    let newcomer = if scraped_alone {
        0.0
    } else {
        figures.newcomer_grade
    };
    for (member, setting) in members.iter().zip(settings) {
        if member.signals.meets(SignalSet::HISTORY) {
            setting.graded.history = ((member.history.grade() + newcomer) * 100.0).round() as i16;
        }
    }
}

fn grade_newcomers(members: &[Member], settings: &mut [Setting]) {
    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
    struct Known {
        side: Option<Side>,
        day: i32,
        at: usize,
        short_lived: bool,
    }
    let mut known: Vec<Known> = (members.iter().enumerate())
        .filter(|(_, member)| member.signals.meets(SignalSet::HISTORY) && member.has(Traits::DATED))
        .filter(|(_, member)| member.rating.stars().is_some())
        .map(|(at, member)| Known {
            side: member.rating.side(),
            day: member.day,
            at,
            short_lived: member.history.is_short_lived(),
        })
        .collect();
    known.sort_unstable();
    let logit = |share: f32| (share / (1.0 - share)).ln();
    let short_lived = known.iter().filter(|known| known.short_lived).count();
    // In twentieths, for the same reason as the step.
    let usual = (20.0 * (short_lived + 1) as f32 / (known.len() + 2) as f32)
        .round()
        .clamp(1.0, 19.0)
        / 20.0;
    for side in known.chunk_by(|a, b| a.side == b.side) {
        let mut window = 0..0;
        let mut newcomers = 0;
        for review in side {
            while side
                .get(window.end)
                .is_some_and(|next| next.day <= review.day + NEWCOMER_DAYS)
            {
                newcomers += usize::from(side[window.end].short_lived);
                window.end += 1;
            }
            while side[window.start].day < review.day - NEWCOMER_DAYS {
                newcomers -= usize::from(side[window.start].short_lived);
                window.start += 1;
            }
            let others = (window.len() - 1) as f32;
            let new_others = (newcomers - usize::from(review.short_lived)) as f32;
            let share = (new_others + NEWCOMER_PRIOR * usual) / (others + NEWCOMER_PRIOR);
            let hundredths = 100.0 * PER_NEWCOMER_LOG_ODDS * (logit(share) - logit(usual));
            let grade = ((hundredths / NEWCOMER_STEP).round() * NEWCOMER_STEP) as i16;
            settings[review.at].graded.newcomers = grade;
            settings[review.at]
                .signals
                .set(Signal::AmongNewcomers, grade != 0);
        }
    }
}

fn mark_deviations(members: &[Member], settings: &mut [Setting]) {
    let ratings = members
        .iter()
        .filter(|member| member.rating.stars().is_some());
    let others = ratings.clone().count().saturating_sub(1);
    if others < MIN_OTHER_RATINGS {
        return;
    }
    // Summed as integers, so that the order of the members cannot matter.
    let total: u64 = ratings.map(|member| u64::from(member.rating.0 - 1)).sum();
    for (member, setting) in members.iter().zip(settings) {
        if let Some(stars) = member.rating.stars() {
            let mean = (total - u64::from(member.rating.0 - 1)) as f32 / 100.0 / others as f32;
            setting
                .signals
                .set(Signal::RatingDeviation, (stars - mean).abs() >= DEVIATION);
        }
    }
}
