//! One business or product: its row in the table, and its own section.

use askama::Template;
use jiff::civil::Date;

use super::episode::Episode;
use super::history::{Days, History, Timeline};
use super::quote::Quote;
use super::scope::Scope;
use super::words;
use crate::model::Scorer;
use crate::review::{ItemId, Verdict};
use crate::store::{Filter, IncidentRow, ItemRow, Result, Store, Totals};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Concern {
    None,
    Some,
    High,
}

#[derive(Clone)]
pub struct Item {
    pub id: u32,
    pub name: String,
    pub site: Option<String>,
    pub concern: Concern,
    /// These two are of the chosen reviews.
    pub totals: Totals,
    pub incidents: Vec<IncidentRow>,
    /// These two are of all its reviews.
    pub rating: Option<f64>,
    pub adjusted_rating: Option<f64>,
}

impl Item {
    pub fn new(row: ItemRow, totals: Totals, incidents: Vec<IncidentRow>) -> Self {
        // The cause for concern may lie outside the chosen reviews.
        let shows_cause = totals.likely_fake > 0 || !incidents.is_empty();
        Self {
            id: row.id,
            name: words::name(row.item.as_deref().unwrap_or("Unnamed")),
            site: row.site.as_deref().map(words::name),
            concern: match row.concern.as_str() {
                "high" if shows_cause => Concern::High,
                "some" if shows_cause => Concern::Some,
                _ => Concern::None,
            },
            totals,
            incidents,
            rating: row.rating,
            adjusted_rating: row.adjusted_rating,
        }
    }

    pub fn is_of_concern(&self) -> bool {
        self.concern != Concern::None
    }

    /// How many of its reviews a complete section quotes.
    pub fn quotable(&self, scope: &Scope) -> i64 {
        if scope.quotes_all() {
            self.totals.reviews
        } else {
            self.totals.flagged()
        }
    }
}

#[derive(Template)]
#[template(path = "item.html")]
pub struct Section {
    pub item: Item,
    /// Why it is of concern, and when, in sentences.
    pub finding: String,
    /// The findings just above have said all that there is to say.
    pub is_alone: bool,
    overview: Option<Timeline>,
    episodes: Vec<Episode>,
    pub quotes: Vec<Quote>,
    unquoted: i64,
}

impl Section {
    pub async fn gather(
        store: &mut Store,
        scorer: &Scorer,
        scope: &Scope,
        item: Item,
        max_quotes: usize,
    ) -> Result<Self> {
        let whole_item = Filter {
            items: Some(vec![ItemId(item.id)]),
            include_teaching: scope.filter.include_teaching,
            ..Filter::default()
        };
        let history = History::new(store.day_rows(&whole_item).await?);
        let mut chosen = Filter {
            items: whole_item.items,
            ..scope.filter.clone()
        };
        if !scope.quotes_all() {
            let flags = [Verdict::LikelyFake, Verdict::Suspicious];
            chosen.verdicts = flags.map(|verdict| verdict.as_str().into()).into();
        }
        let mut quotes = Vec::new();
        for id in store.gravest(&chosen, max_quotes).await? {
            let review = store.review(id).await?;
            quotes.extend(review.map(|review| Quote::new(review, scorer)));
        }

        let mut shaded: Vec<Days> = item.incidents.iter().map(IncidentRow::days).collect();
        let incidents = item.incidents.iter();
        let mut episodes: Vec<_> = incidents
            .map(|it| Episode::of_incident(it, &history))
            .collect();
        if episodes.is_empty()
            && let Some(days) = period(scope, &history)
        {
            shaded.push(days.clone());
            episodes.push(Episode::of_period(days, &history));
        }
        Ok(Self {
            finding: finding(&item, scope, &history),
            is_alone: false,
            overview: history.overview(&shaded),
            episodes,
            unquoted: item.quotable(scope) - quotes.len() as i64,
            quotes,
            item,
        })
    }
}

/// The chosen days, within those that have reviews.
fn chosen_days(scope: &Scope, history: &History) -> Option<Days> {
    let known = history.extent()?;
    let first = scope.filter.since.unwrap_or(Date::MIN).max(*known.start());
    let last = scope.filter.until.unwrap_or(Date::MAX).min(*known.end());
    (first <= last).then_some(first..=last)
}

/// The days that an evidence pack was asked for.
fn period(scope: &Scope, history: &History) -> Option<Days> {
    chosen_days(scope, history).filter(|_| scope.is_pack() && scope.has_days())
}

fn finding(item: &Item, scope: &Scope, history: &History) -> String {
    let mut sentences: Vec<String> = item.incidents.iter().map(IncidentRow::sentence).collect();
    let totals = &item.totals;
    let whole = if scope.is_narrowed_within_items() {
        format!("Of the {} examined", words::reviews(totals.reviews))
    } else {
        format!("Of its {}", words::reviews(totals.reviews))
    };
    let suspicious = words::counted(totals.suspicious, "is suspicious", "are suspicious");
    let mut fakes = words::counted(totals.likely_fake, "is likely fake", "are likely fake");
    // The history does not tell one author's or one incident's reviews from the rest.
    let days = chosen_days(scope, history).filter(|_| !scope.quotes_all());
    if let Some(days) = days.and_then(|days| history.extent_of_fakes(&days)) {
        fakes += &format!(
            " (posted {})",
            words::between_months(*days.start(), *days.end())
        );
    }
    sentences.push(match (totals.likely_fake, totals.suspicious) {
        (0, 0) => format!("{whole}, none is flagged."),
        (0, _) => format!("{whole}, {suspicious}."),
        (_, 0) => format!("{whole}, {fakes}."),
        _ => format!("{whole}, {fakes} and {suspicious}."),
    });
    sentences.extend(grounds(totals));
    sentences.join(" ")
}

/// What the flags rest on, incidents aside.
fn grounds(totals: &Totals) -> Option<String> {
    let mut clauses = Vec::new();
    let mut add = |count: i64, one, many| {
        if count > 0 {
            clauses.push(words::counted(count, one, many));
        }
    };
    add(
        totals.ruled_fake,
        "was ruled fake by the analyst",
        "were ruled fake by the analyst",
    );
    add(
        totals.copied,
        "shares its text with another author’s",
        "share their text with another author’s",
    );
    add(
        totals.machine_written,
        "reads as machine-written",
        "read as machine-written",
    );
    (!clauses.is_empty()).then(|| format!("Among those flagged, {}.", clauses.join("; ")))
}
