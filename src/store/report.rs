//! The summaries behind the HTML report.

use sqlx::FromRow;

use super::filter::Condition;
use super::table::BY_CONCERN;
use super::{Filter, Result, Store};
use crate::model::FakeKind;
use crate::review::ReviewId;

const FLAGGED: &str = "verdict IN ('likely_fake', 'suspicious')";

/// The counts of some reviews.
#[derive(Clone, Debug, Default, FromRow)]
pub struct Totals {
    pub reviews: i64,
    /// Those ruled fake included.
    pub likely_fake: i64,
    pub suspicious: i64,
    pub unscored: i64,
    pub ruled_fake: i64,
    /// Of the flagged: those in a campaign, and those whose words read as machine-written.
    pub copied: i64,
    pub machine_written: i64,
    /// The sums of one minus `risk`: how many of each verdict are expected to be wrong.
    pub wrong_likely_fake: f64,
    pub wrong_suspicious: f64,
}

impl Totals {
    pub fn flagged(&self) -> i64 {
        self.likely_fake + self.suspicious
    }

    pub fn add(&mut self, other: &Self) {
        self.reviews += other.reviews;
        self.likely_fake += other.likely_fake;
        self.suspicious += other.suspicious;
        self.unscored += other.unscored;
        self.ruled_fake += other.ruled_fake;
        self.copied += other.copied;
        self.machine_written += other.machine_written;
        self.wrong_likely_fake += other.wrong_likely_fake;
        self.wrong_suspicious += other.wrong_suspicious;
    }
}

/// The chosen reviews of one item.
#[derive(FromRow)]
pub struct ItemTally {
    pub item_id: u32,
    #[sqlx(flatten)]
    pub totals: Totals,
}

/// A row of `items`, which sums up all the item's reviews, chosen or not.
#[derive(FromRow)]
pub struct ItemRow {
    pub id: u32,
    pub item: Option<String>,
    pub site: Option<String>,
    pub concern: String,
    pub rating: Option<f64>,
    pub adjusted_rating: Option<f64>,
}

/// A row of `incidents`.
#[derive(Clone, FromRow)]
pub struct IncidentRow {
    pub id: u32,
    pub item_id: u32,
    pub kind: String,
    pub first_posted: String,
    pub last_posted: String,
    pub reviews: i64,
    pub expected: f64,
    pub rating_before: Option<f64>,
    pub rating_after: Option<f64>,
    pub summary: String,
}

/// The reviews of one day.
#[derive(FromRow)]
pub struct DayRow {
    /// As `2024-03-07`, or `2024-03` where no more is known; `None` gathers those with no date.
    pub day: Option<String>,
    pub reviews: i64,
    pub likely_fake: i64,
    pub suspicious: i64,
    pub rated: i64,
    pub stars: f64,
    /// Two stars or fewer.
    pub low: i64,
    pub five_star: i64,
}

/// One review of a campaign.
#[derive(FromRow)]
pub struct CopyRow {
    pub id: u32,
    pub item: Option<String>,
    pub author: Option<String>,
    pub posted: Option<String>,
    pub url: Option<String>,
}

impl Store {
    pub async fn item_tallies(&mut self, filter: &Filter) -> Result<Vec<ItemTally>> {
        let machine = FakeKind::Machine.words();
        // The plus keeps SQLite from reading the wide table in the random order of an index.
        let sql = format!(
            "SELECT item_id, count(*) AS reviews, sum(verdict = 'likely_fake') AS likely_fake, \
             sum(verdict = 'suspicious') AS suspicious, sum(verdict = 'unscored') AS unscored, \
             sum(label IS 'fake') AS ruled_fake, \
             count(campaign) FILTER (WHERE {FLAGGED}) AS copied, \
             count(*) FILTER (WHERE {FLAGGED} AND instr(reason, '{machine}')) AS machine_written, \
             total(1 - risk) FILTER (WHERE verdict = 'likely_fake') AS wrong_likely_fake, \
             total(1 - risk) FILTER (WHERE verdict = 'suspicious') AS wrong_suspicious \
             FROM results WHERE {{}} GROUP BY +item_id"
        );
        self.rows_where(&sql, filter.on_results()).await
    }

    pub async fn items_by_concern(&mut self, filter: &Filter) -> Result<Vec<ItemRow>> {
        let sql = format!(
            "SELECT id, item, site, concern, rating, adjusted_rating FROM {} WHERE {{}} ORDER BY {BY_CONCERN}",
            filter.items_view()
        );
        self.rows_where(&sql, filter.on_item_column("id")).await
    }

    pub async fn incident_rows(&mut self, filter: &Filter) -> Result<Vec<IncidentRow>> {
        let sql = "SELECT * FROM incidents WHERE {} ORDER BY first_posted, id";
        self.rows_where(sql, filter.on_incidents()).await
    }

    pub async fn day_rows(&mut self, filter: &Filter) -> Result<Vec<DayRow>> {
        let sql = "SELECT substr(posted, 1, 10) AS day, count(*) AS reviews, \
            sum(verdict = 'likely_fake') AS likely_fake, sum(verdict = 'suspicious') AS suspicious, \
            count(rating) AS rated, total(rating) AS stars, count(*) FILTER (WHERE rating <= 2) AS low, \
            count(*) FILTER (WHERE rating >= 5) AS five_star FROM results WHERE {} GROUP BY 1 ORDER BY 1";
        self.rows_where(sql, filter.on_results()).await
    }

    /// Those ruled fake, then the likely fakes, then the suspicious, then the rest; the riskiest first.
    pub async fn gravest(&mut self, filter: &Filter, count: usize) -> Result<Vec<ReviewId>> {
        let sql = format!(
            "SELECT id FROM results WHERE {{}} ORDER BY label IS 'fake' DESC, verdict = 'likely_fake' DESC, \
             verdict = 'suspicious' DESC, risk DESC, id LIMIT {count}"
        );
        let ids: Vec<(u32,)> = self.rows_where(&sql, filter.on_results()).await?;
        Ok(ids.into_iter().map(|(id,)| ReviewId(id)).collect())
    }

    /// The campaigns that have a flagged review among the chosen ones, the largest first.
    pub async fn campaigns(&mut self, filter: &Filter) -> Result<Vec<u32>> {
        let sql = format!(
            "SELECT campaign FROM results WHERE campaign IS NOT NULL AND {{}} GROUP BY 1 \
             HAVING max({FLAGGED}) ORDER BY count(*) DESC, 1"
        );
        let ids: Vec<(u32,)> = self.rows_where(&sql, filter.on_results()).await?;
        Ok(ids.into_iter().map(|(id,)| id).collect())
    }

    /// The earliest first, and those with no date last.
    pub async fn copies(&mut self, campaign: u32, include_teaching: bool) -> Result<Vec<CopyRow>> {
        let sql = "SELECT id, item, author, posted, url FROM results WHERE {} ORDER BY posted NULLS LAST, id";
        let condition = Condition::default()
            .and_given("campaign = CAST(? AS INTEGER)", Some(campaign))
            .and(format!("teaching <= {include_teaching}"));
        self.rows_where(sql, condition).await
    }
}
