//! The report for a client, or an evidence pack for a platform: one HTML file that needs no other.
//!
//! Each part is a type with a template of the same name. Templates escape all users' text; only
//! other parts and the charts go in as they are. Whatever a limit leaves out, the page says so.

mod appendix;
mod campaign;
mod charts;
mod differences;
mod episode;
mod history;
mod item;
mod quote;
mod scope;
mod words;

use std::cmp::Reverse;
use std::collections::HashMap;

use askama::Template;

use crate::active_models::ActiveModels;
use crate::model::Scorer;
use crate::settings::Settings;
use crate::store::{Filter, IncidentRow, Result, Store, Totals};
use crate::text::printable;
use appendix::Appendix;
use campaign::Campaign;
use history::{History, Timeline};
use item::{Item, Section};
use scope::Scope;

/// These keep the file small enough to send by mail: under 10 MB with reviews of usual length.
const MAX_ROWS: usize = 5000;
const MAX_SECTIONS: usize = 200;
const MAX_QUOTES: usize = 2000;
const MAX_CAMPAIGNS: usize = 40;
/// A pack must be complete, even if that makes it large.
const MAX_QUOTES_IN_PACK: usize = 20_000;
/// When not all flagged reviews fit, so that the first items leave room for the others.
const QUOTES_EACH: usize = 40;
const MAX_FINDINGS: usize = 12;
/// Honest sites had up to this share of their reviews called likely fake.
const LIKELY_FAKE_WHEN_HONEST: f64 = 0.002;
/// What the test of the words lets through at its default rate.
const SUSPICIOUS_WHEN_HONEST: f64 = 0.05;

#[derive(Template)]
#[template(path = "report.html")]
pub struct Report {
    scope: Scope,
    written: String,
    /// Lets the page's own script run, and no other.
    nonce: String,
    totals: Totals,
    /// The most concerning first.
    items: Vec<Item>,
    /// Those of the first items.
    sections: Vec<Section>,
    history: History,
    campaigns: Vec<Campaign>,
    campaign_count: i64,
    appendix: Option<Appendix>,
}

impl Report {
    /// `None` if the filter matches no review.
    pub async fn gather(
        store: &mut Store,
        settings: &Settings,
        filter: Filter,
    ) -> Result<Option<Self>> {
        store.snapshot().await?;
        let scope = Scope { filter };
        let items = items(store, &scope.filter).await?;
        if items.is_empty() && !scope.is_everything() {
            return Ok(None);
        }
        let scorer = ActiveModels::load(Some(store), settings).await?.scorer;
        let campaign_ids = store.campaigns(&scope.filter).await?;
        let mut campaigns = Vec::new();
        for &id in campaign_ids.iter().take(MAX_CAMPAIGNS) {
            campaigns.push(Campaign::gather(store, id, scope.filter.include_teaching).await?);
        }
        let model = scorer.model().filter(|_| !scope.is_pack());
        Ok(Some(Self {
            written: jiff::Timestamp::now().strftime("%-d %B %Y").to_string(),
            nonce: format!("{:032x}", fastrand::u128(..)),
            totals: total_of(&items),
            sections: sections(store, &scorer, &scope, &items).await?,
            history: History::new(store.day_rows(&scope.filter).await?),
            campaigns,
            campaign_count: campaign_ids.len() as i64,
            appendix: model.map(|model| Appendix::new(model, settings.verdict.false_alarm_rate)),
            items,
            scope,
        }))
    }

    pub fn html(&self) -> String {
        let html = self
            .render()
            .expect("the templates only format plain values");
        printable(&html).into_owned()
    }

    fn title(&self) -> String {
        let kind = if self.scope.is_pack() {
            "Evidence pack"
        } else {
            "Review integrity report"
        };
        match &self.items[..] {
            [only] => format!("{kind}: {}", only.name),
            _ => kind.into(),
        }
    }

    /// Which reviews were examined.
    fn coverage(&self) -> String {
        let mut coverage = words::reviews(self.totals.reviews) + &self.scope.qualifiers();
        if self.has_many_items() {
            coverage += &format!(
                ", of {} businesses or products",
                words::number(self.item_count())
            );
        }
        if let Some(days) = self.history.extent().filter(|_| !self.scope.has_days()) {
            coverage += &format!(
                ", posted {}",
                words::between_months(*days.start(), *days.end())
            );
        }
        coverage
    }

    fn item_count(&self) -> i64 {
        self.items.len() as i64
    }

    fn has_many_items(&self) -> bool {
        self.items.len() > 1
    }

    fn concern_count(&self) -> i64 {
        self.items.partition_point(Item::is_of_concern) as i64
    }

    fn incident_count(&self) -> i64 {
        self.items
            .iter()
            .map(|item| item.incidents.len() as i64)
            .sum()
    }

    fn is_clean(&self) -> bool {
        let totals = &self.totals;
        let reviews = totals.reviews as f64;
        let has_few_flags = totals.likely_fake as f64 <= LIKELY_FAKE_WHEN_HONEST * reviews
            && totals.suspicious as f64 <= SUSPICIOUS_WHEN_HONEST * reviews;
        has_few_flags && self.concern_count() + self.campaign_count + totals.ruled_fake == 0
    }

    /// The sections that come before the table, and those that come after it.
    fn split_sections(&self) -> (&[Section], &[Section]) {
        let leads = |section: &Section| {
            section.item.is_of_concern() || self.scope.is_pack() || !self.has_many_items()
        };
        self.sections.split_at(self.sections.partition_point(leads))
    }

    fn findings(&self) -> &[Section] {
        let (leading, _) = self.split_sections();
        &leading[..leading.len().min(MAX_FINDINGS)]
    }

    fn overview(&self) -> Option<Timeline> {
        self.history.overview(&[]).filter(|_| self.has_many_items())
    }

    fn rows(&self) -> &[Item] {
        &self.items[..self.items.len().min(MAX_ROWS)]
    }

    /// Of the items that have no row.
    fn unlisted(&self) -> Totals {
        total_of(&self.items[self.rows().len()..])
    }

    /// Of the items that have no section.
    fn unsectioned(&self) -> Totals {
        total_of(&self.items[self.sections.len()..])
    }
}

fn total_of(items: &[Item]) -> Totals {
    let mut totals = Totals::default();
    items.iter().for_each(|item| totals.add(&item.totals));
    totals
}

/// Those that have chosen reviews, the most concerning first.
async fn items(store: &mut Store, filter: &Filter) -> Result<Vec<Item>> {
    let tallies = store.item_tallies(filter).await?.into_iter();
    let mut totals: HashMap<u32, Totals> = tallies.map(|it| (it.item_id, it.totals)).collect();
    let mut incidents: HashMap<u32, Vec<IncidentRow>> = HashMap::new();
    for incident in store.incident_rows(filter).await? {
        incidents
            .entry(incident.item_id)
            .or_default()
            .push(incident);
    }
    let mut items = Vec::new();
    for row in store.items_by_concern(filter).await? {
        if let Some(totals) = totals.remove(&row.id) {
            let incidents = incidents.remove(&row.id).unwrap_or_default();
            items.push(Item::new(row, totals, incidents));
        }
    }
    items.sort_by_key(|item| {
        let totals = &item.totals;
        Reverse((item.concern, totals.flagged(), totals.likely_fake))
    });
    Ok(items)
}

async fn sections(
    store: &mut Store,
    scorer: &Scorer,
    scope: &Scope,
    items: &[Item],
) -> Result<Vec<Section>> {
    let items = &items[..items.len().min(MAX_SECTIONS)];
    let mut room = if scope.is_pack() {
        MAX_QUOTES_IN_PACK
    } else {
        MAX_QUOTES
    };
    let wanted: i64 = items.iter().map(|item| item.quotable(scope)).sum();
    let each = if wanted as usize <= room {
        room
    } else {
        QUOTES_EACH.max(room / items.len())
    };
    let mut sections = Vec::new();
    for item in items {
        let mut section =
            Section::gather(store, scorer, scope, item.clone(), each.min(room)).await?;
        section.is_alone = items.len() == 1;
        room -= section.quotes.len();
        sections.push(section);
    }
    Ok(sections)
}
