//! The summaries behind the HTML report.

use sqlx::FromRow;

use super::{Filter, Result, Store, StoredReview};
use crate::review::ReviewId;

#[derive(Clone, Copy, Debug, Default, FromRow)]
pub struct Totals {
    pub reviews: i64,
    pub likely_fake: i64,
    pub suspicious: i64,
    pub unscored: i64,
    pub labelled: i64,
    pub labelled_fake: i64,
}

impl std::iter::Sum for Totals {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |a, b| Self {
            reviews: a.reviews + b.reviews,
            likely_fake: a.likely_fake + b.likely_fake,
            suspicious: a.suspicious + b.suspicious,
            unscored: a.unscored + b.unscored,
            labelled: a.labelled + b.labelled,
            labelled_fake: a.labelled_fake + b.labelled_fake,
        })
    }
}

#[derive(Debug, FromRow)]
pub struct Period {
    /// As `2024-03`; `None` gathers the reviews with no date.
    pub month: Option<String>,
    #[sqlx(flatten)]
    pub totals: Totals,
}

#[derive(Debug, FromRow)]
pub struct ItemRow {
    pub item: String,
    pub reviews: i64,
    pub likely_fake: i64,
    pub suspicious: i64,
    pub flagged_praise: i64,
    pub flagged_attacks: i64,
    pub rating: Option<f64>,
    pub adjusted_rating: Option<f64>,
}

#[derive(Debug, FromRow)]
pub struct Campaign {
    pub id: u32,
    pub reviews: i64,
    pub authors: i64,
    pub items: i64,
    pub first_posted: Option<String>,
    pub last_posted: Option<String>,
    #[sqlx(skip)]
    pub copies: Vec<StoredReview>,
}

impl Store {
    pub async fn months(&mut self, filter: &Filter) -> Result<Vec<Period>> {
        let sql = "SELECT substr(posted, 1, 7) AS month, count(*) AS reviews, sum(verdict = 'likely_fake') AS likely_fake, \
            sum(verdict = 'suspicious') AS suspicious, sum(verdict = 'unscored') AS unscored, count(label) AS labelled, \
            sum(label IS 'fake') AS labelled_fake FROM results WHERE {} GROUP BY 1 ORDER BY 1";
        self.rows_where(sql, filter.on_results()).await
    }

    /// Ranked by a cautious estimate of the flagged share, so that one flag among two reviews does not come first.
    pub async fn items_by_concern(
        &mut self,
        filter: &Filter,
        count: usize,
    ) -> Result<Vec<ItemRow>> {
        let sql = format!(
            "SELECT * FROM items WHERE {{}} ORDER BY (likely_fake + 0.2 * suspicious) / (reviews + 20) DESC, item LIMIT {count}"
        );
        self.rows_where(&sql, filter.on_item_column("id")).await
    }

    pub async fn riskiest(&mut self, filter: &Filter, count: usize) -> Result<Vec<StoredReview>> {
        let flagged = "label IS NULL AND verdict IN ('likely_fake', 'suspicious')";
        self.reviews_from(
            &format!(
                "SELECT id FROM results WHERE {{}} AND {flagged} ORDER BY risk DESC LIMIT {count}"
            ),
            filter,
        )
        .await
    }

    /// The largest campaigns that touch the filter's reviews, and how many there are in all.
    pub async fn campaigns(
        &mut self,
        filter: &Filter,
        count: usize,
        copies: usize,
    ) -> Result<(Vec<Campaign>, usize)> {
        let sql = "SELECT campaign FROM results WHERE {} AND campaign IS NOT NULL GROUP BY 1 ORDER BY count(*) DESC, 1";
        let ids: Vec<(u32,)> = self.rows_where(sql, filter.on_results()).await?;
        let mut campaigns = Vec::new();
        for (id,) in ids.iter().take(count) {
            let query = sqlx::query_as("SELECT * FROM campaigns WHERE id = ?").bind(id);
            let mut campaign: Campaign = query.fetch_one(self.db().await?).await?;
            let members = format!(
                "SELECT id FROM results WHERE campaign = {id} ORDER BY ({{}}) DESC, posted, id LIMIT {copies}"
            );
            campaign.copies = self.reviews_from(&members, filter).await?;
            campaigns.push(campaign);
        }
        Ok((campaigns, ids.len()))
    }

    async fn reviews_from(
        &mut self,
        select_ids: &str,
        filter: &Filter,
    ) -> Result<Vec<StoredReview>> {
        let mut reviews = Vec::new();
        for (id,) in self
            .rows_where::<(u32,)>(select_ids, filter.on_results())
            .await?
        {
            reviews.extend(self.review(ReviewId(id)).await?);
        }
        Ok(reviews)
    }
}
