//! Some days of one item, set against the time before and after: an incident, or a chosen period.

use askama::Template;
use jiff::ToSpan;
use jiff::civil::Date;

use super::history::{Days, History, Stretch, Timeline};
use super::words;
use crate::store::IncidentRow;

/// How much of the time around the days is charted.
const CHARTED_BEFORE: i64 = 42;
const CHARTED_AFTER: i64 = 21;
/// How much of it is counted in the baseline.
const BASELINE_DAYS: i64 = 365;

#[derive(Template)]
#[template(path = "episode.html")]
pub struct Episode {
    heading: String,
    paragraph: Option<String>,
    timeline: Timeline,
    rows: Vec<Row>,
}

struct Row {
    name: &'static str,
    days: i64,
    stretch: Stretch,
}

impl Row {
    fn per_30_days(&self) -> String {
        format!(
            "{:.1}",
            30.0 * self.stretch.reviews as f64 / self.days as f64
        )
    }
}

impl IncidentRow {
    pub(super) fn days(&self) -> Days {
        let day = |posted: &str| posted.parse::<Date>().unwrap_or_default();
        day(&self.first_posted)..=day(&self.last_posted)
    }

    fn when(&self) -> String {
        words::between(*self.days().start(), *self.days().end())
    }

    /// For the findings, where it follows the item's name. "Like them" keeps it true of a slow
    /// incident, whose members are only those of its days' ratings that share a mark.
    pub(super) fn sentence(&self) -> String {
        let stars = if self.kind == "attack" && self.rating_after.is_none() {
            "negative"
        } else if self.kind == "attack" {
            "one- or two-star"
        } else {
            "five-star"
        };
        let mut sentence = format!(
            "It received a run of {} {stars} reviews {}, where {} like them would be usual",
            words::number(self.reviews),
            self.when(),
            words::about(self.expected)
        );
        if let Some(change) = self.rating_change() {
            sentence += &format!(", and its rating {change}");
        }
        sentence + "."
    }

    /// `None` if it is too small to show.
    fn rating_change(&self) -> Option<String> {
        let before = words::stars(Some(self.rating_before?));
        let after = words::stars(Some(self.rating_after?));
        let verb = if self.rating_after < self.rating_before {
            "fell"
        } else {
            "rose"
        };
        (before != after).then(|| format!("{verb} from {before} to {after}"))
    }

    /// The stored summary, with its rating rounded as every other one on the page is.
    fn paragraph(&self) -> String {
        let clauses = self.summary.split("; ");
        let mut clauses: Vec<String> = clauses
            .filter(|clause| !clause.starts_with("the rating "))
            .map(String::from)
            .collect();
        clauses.extend(
            self.rating_change()
                .map(|change| format!("the rating {change}")),
        );
        clauses.join("; ") + "."
    }
}

impl Episode {
    pub fn of_incident(incident: &IncidentRow, history: &History) -> Self {
        let what = if incident.kind == "attack" {
            "low ratings"
        } else {
            "top ratings"
        };
        let heading = format!(
            "Incident {}: a run of {what} {}",
            incident.id,
            incident.when()
        );
        Self {
            paragraph: Some(incident.paragraph()),
            ..Self::new(heading, incident.days(), history)
        }
    }

    pub fn of_period(days: Days, history: &History) -> Self {
        let when = words::between(*days.start(), *days.end());
        Self::new(format!("Reviews posted {when}"), days, history)
    }

    fn new(heading: String, days: Days, history: &History) -> Self {
        let first = *days.start();
        let last = *days.end();
        // Days outside the collected reviews are unknown, which is not the same as quiet.
        let known = history.extent().unwrap_or(days.clone());
        let back = |count: i64| first.saturating_sub(count.days()).max(*known.start());
        let ahead = |count: i64| last.saturating_add(count.days()).min(*known.end());
        let stretches = [
            (
                "Before",
                back(BASELINE_DAYS)..=first.saturating_sub(1.day()),
            ),
            ("During", days.clone()),
            ("After", last.saturating_add(1.day())..=ahead(BASELINE_DAYS)),
        ];
        let stretches = stretches.into_iter().filter(|(_, days)| !days.is_empty());
        let rows = stretches.map(|(name, days)| Row {
            name,
            days: i64::from((*days.end() - *days.start()).get_days()) + 1,
            stretch: history.stretch(&days),
        });
        let charted = back(CHARTED_BEFORE).min(first)..=ahead(CHARTED_AFTER).max(last);
        Self {
            heading,
            paragraph: None,
            timeline: history.close_up(&charted, std::slice::from_ref(&days)),
            rows: rows.collect(),
        }
    }
}
