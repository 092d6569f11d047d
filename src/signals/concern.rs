//! Sums up one item: its counts, its rating without the fakes, and why it is of concern.

use super::incidents::Incident;
use super::{Assessment, BASE_RATE, Member, Side, Signal, Traits, tails};
use crate::review::{Label, Verdict};

/// Among all the items tested, chance may give so many of `some` and of `high` concern.
const SOME_BY_CHANCE: f64 = 0.2;
const HIGH_BY_CHANCE: f64 = 0.01;
/// And it takes at least so many reviews.
const SOME_FROM: u32 = 2;
const HIGH_FROM: u32 = 3;
/// The share of honest reviews that are taken for copies.
const COPIES_BY_CHANCE: f64 = 0.001;
/// An incident's surprise is this much less once the windows tried in one item, and how far real
/// histories stray from the model, are allowed for.
const INCIDENT_ALLOWANCE: f64 = 9.0;
/// `fake_share` is drawn toward the base rate as if by this many more reviews.
const SHARE_PRIOR: f64 = 20.0;

/// Which of an item's reviews are summed up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Scraped,
    /// Also those seen only in the label folders.
    WithTeaching,
}

/// How concerning an item is depends on how many were tested, which the `items` view knows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Concern {
    /// The most items among which this one still is of `some` concern, and of `high`.
    pub some_up_to: f64,
    pub high_up_to: f64,
    pub reason: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ItemTotals {
    pub reviews: u32,
    pub likely_fake: u32,
    pub suspicious: u32,
    pub flagged_praise: u32,
    pub flagged_attacks: u32,
    pub incidents: u32,
    pub rating: Option<f64>,
    pub adjusted_rating: Option<f64>,
    pub fake_share: f64,
    pub concern: Concern,
}

#[derive(Default)]
struct Mean {
    weight: f64,
    sum: f64,
}

impl Mean {
    fn add(&mut self, value: f32, weight: f64) {
        self.weight += weight;
        self.sum += weight * f64::from(value);
    }

    fn value(&self) -> Option<f64> {
        (self.weight > 0.0).then(|| self.sum / self.weight)
    }
}

/// `assessments` are those of `members`, in order.
pub fn sum_up(
    members: &[Member],
    assessments: &[Assessment],
    incidents: &[Incident],
    scope: Scope,
    false_alarm_rate: f32,
) -> ItemTotals {
    let in_scope = |teaching: bool| scope == Scope::WithTeaching || !teaching;
    let incidents: Vec<&Incident> = incidents.iter().filter(|i| in_scope(i.teaching)).collect();
    let mut totals = ItemTotals::default();
    let mut rating = Mean::default();
    let mut adjusted = Mean::default();
    let mut risks = 0.0;
    let mut copies = 0;
    for (member, assessment) in members.iter().zip(assessments) {
        if !in_scope(member.has(Traits::TEACHING)) {
            continue;
        }
        let fake = assessment.verdict() == Verdict::LikelyFake;
        totals.reviews += 1;
        totals.likely_fake += u32::from(fake);
        totals.suspicious += u32::from(assessment.verdict() == Verdict::Suspicious);
        copies += u32::from(fake && assessment.signals.has(Signal::NearDuplicate));
        risks += f64::from(assessment.risk);
        if let Some(stars) = member.rating.stars() {
            let cleared = member.traits.label() == Some(Label::Genuine);
            let incident = incidents
                .iter()
                .find(|i| i.id == assessment.incident && !cleared);
            let flagged = fake || incident.is_some();
            totals.flagged_praise += u32::from(flagged && stars >= 4.0);
            totals.flagged_attacks += u32::from(flagged && stars <= 2.0);
            rating.add(stars, 1.0);
            adjusted.add(stars, trust(assessment, incident.copied()));
        }
    }
    totals.incidents = incidents.len() as u32;
    totals.rating = rating.value();
    totals.adjusted_rating = adjusted.value();
    totals.fake_share =
        (risks + SHARE_PRIOR * f64::from(BASE_RATE)) / (f64::from(totals.reviews) + SHARE_PRIOR);
    totals.concern = concern(&totals, copies, &incidents, false_alarm_rate.into());
    totals
}

/// How much a review counts in `adjusted_rating`. An incident's members together count as the
/// reviews that were expected in their place.
fn trust(assessment: &Assessment, incident: Option<&Incident>) -> f64 {
    match (assessment.verdict(), incident) {
        (Verdict::LikelyFake, _) => 0.0,
        (_, Some(incident)) => (incident.expected / incident.members.len() as f64).min(1.0),
        (Verdict::Suspicious, None) => 1.0 - f64::from(assessment.risk),
        _ => 1.0,
    }
}

fn concern(totals: &ItemTotals, copies: u32, incidents: &[&Incident], rate: f64) -> Concern {
    let reviews = f64::from(totals.reviews);
    let by_count = |count: u32, rate: f64, reason: &dyn Fn() -> String| {
        let items_per_chance = tails::poisson(count, rate * reviews).min(60.0).exp();
        let up_to =
            |least: u32, by_chance: f64| by_chance * items_per_chance * f64::from(count >= least);
        let some_up_to = up_to(SOME_FROM, SOME_BY_CHANCE);
        Concern {
            some_up_to,
            high_up_to: up_to(HIGH_FROM, HIGH_BY_CHANCE),
            reason: (some_up_to >= 1.0).then(reason),
        }
    };
    let flags = by_count(totals.likely_fake, rate, &|| {
        format!(
            "{} of its {reviews} reviews are likely fake, where chance would give at most {:.1}",
            totals.likely_fake,
            (rate * reviews).max(0.1)
        )
    });
    let copied = by_count(copies, COPIES_BY_CHANCE, &|| {
        format!("{copies} of its {reviews} reviews copy another author's text")
    });
    let counted = if copied.some_up_to > flags.some_up_to {
        copied
    } else {
        flags
    };
    let Some(worst) = incidents
        .iter()
        .max_by(|a, b| a.surprise.total_cmp(&b.surprise))
    else {
        return counted;
    };
    let mut reason = incident_clause(worst, incidents.len() - 1);
    // With so few items, chance cannot have given it.
    if let Some(more) = counted.reason.filter(|_| counted.high_up_to >= 1.0) {
        reason = format!("{reason}; {more}");
    }
    let items_per_chance = (worst.surprise - INCIDENT_ALLOWANCE).min(60.0).exp();
    Concern {
        some_up_to: f64::MAX,
        high_up_to: counted.high_up_to.max(HIGH_BY_CHANCE * items_per_chance),
        reason: Some(reason),
    }
}

fn incident_clause(worst: &Incident, others: usize) -> String {
    let kind = match worst.side {
        Side::Attack => "an attack",
        Side::Boost => "a boost",
    };
    let others = match others {
        0 => String::new(),
        1 => ", and one other incident".into(),
        _ => format!(", and {others} other incidents"),
    };
    format!(
        "{kind} from {}: {}{others}",
        worst.first_posted(),
        worst.headline
    )
}
