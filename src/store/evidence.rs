//! The rarer evidence, which has a row each: links between copies, ties between authors, findings.

use strum::VariantArray;

use super::bulk::Rows;
use super::meta::to_json;
use super::{Result, Store, StoreError};
use crate::review::ReviewId;
use crate::signals::bands::Link;
use crate::signals::rings::Tie;
use crate::signals::{Finding, Signal, SignalSet};

fn both_ways(links: &[Link]) -> Vec<[u32; 3]> {
    let mut rows: Vec<[u32; 3]> = Vec::with_capacity(2 * links.len());
    for &Link {
        reviews: [a, b],
        bucket,
    } in links
    {
        rows.extend([[a.0, b.0, bucket], [b.0, a.0, bucket]]);
    }
    rows.sort_unstable();
    rows
}

impl Store {
    pub async fn add_links(&mut self, links: &[Link]) -> Result<()> {
        let statement = Rows::new("INSERT OR IGNORE INTO links (review, other, bucket)");
        self.write_rows(
            statement,
            both_ways(links),
            |row, [review, other, bucket]| row.bind(review).bind(other).bind(bucket),
        )
        .await
    }

    pub async fn drop_links(&mut self, links: &[Link]) -> Result<()> {
        let sql = "DELETE FROM links WHERE (review, other, bucket) IN \
                   (SELECT value ->> 0, value ->> 1, value ->> 2 FROM json_each(?))";
        self.write_for(sql, &both_ways(links)).await
    }

    /// Each linked pair, once, in all the families of these reviews.
    pub async fn linked_pairs(&mut self, reviews: &[ReviewId]) -> Result<Vec<[ReviewId; 2]>> {
        let sql = "WITH RECURSIVE family (id) AS ( \
                       SELECT value FROM json_each(?) UNION SELECT other FROM family CROSS JOIN links ON review = id) \
                   SELECT json_group_array(json_array(review, other)) \
                   FROM (SELECT DISTINCT review, other FROM family CROSS JOIN links ON review = id WHERE review > other)";
        let pairs = sqlx::query_scalar::<_, String>(sql).bind(to_json(&reviews));
        super::meta::from_json(&pairs.fetch_one(self.db().await?).await?)
    }

    /// Replaces the ties of some pairs of authors.
    pub async fn replace_ties(&mut self, old: &[Tie], new: &[Tie]) -> Result<()> {
        let pairs: Vec<[u32; 2]> = old.iter().map(|tie| [tie.author, tie.partner]).collect();
        let sql = "DELETE FROM ties WHERE (author, partner) IN (SELECT value ->> 0, value ->> 1 FROM json_each(?))";
        self.write_for(sql, &pairs).await?;
        let statement = Rows::new("REPLACE INTO ties (author, partner, review, beside, items)");
        self.write_rows(statement, new, |row, tie| {
            row.bind(tie.author)
                .bind(tie.partner)
                .bind(tie.review.0)
                .bind(tie.beside.0)
                .bind(tie.items)
        })
        .await
    }

    /// All the ties of these authors, in order.
    pub async fn ties(&mut self, authors: &[u32]) -> Result<Vec<Tie>> {
        let sql = "SELECT author, partner, review, beside, items FROM ties \
                   WHERE author IN (SELECT value FROM json_each(?)) ORDER BY 1, 2, 3, 4";
        let rows = sqlx::query_as(sql)
            .bind(to_json(&authors))
            .fetch_all(self.db().await?)
            .await?;
        let tie = |(author, partner, review, beside, items)| Tie {
            author,
            partner,
            review: ReviewId(review),
            beside: ReviewId(beside),
            items,
        };
        Ok(rows.into_iter().map(tie).collect())
    }

    /// The findings of these signals against these reviews, in order.
    pub async fn findings(
        &mut self,
        reviews: &[ReviewId],
        signals: SignalSet,
    ) -> Result<Vec<Finding>> {
        let sql = "SELECT review, bit, detail FROM findings \
                   WHERE review IN (SELECT value FROM json_each(?)) AND bit & ? ORDER BY 1, 2";
        let query = sqlx::query_as(sql).bind(to_json(&reviews)).bind(signals.0);
        let rows: Vec<(u32, u32, String)> = query.fetch_all(self.db().await?).await?;
        let finding = |(review, bit, detail): (u32, u32, String)| {
            let signal = Signal::VARIANTS.get(bit.trailing_zeros() as usize);
            Ok(Finding {
                review: ReviewId(review),
                signal: *signal
                    .ok_or_else(|| StoreError::Damaged("a finding has no signal".into()))?,
                detail,
            })
        };
        rows.into_iter().map(finding).collect()
    }

    /// Drops the findings of these signals against these reviews, and stores `new` instead.
    pub async fn replace_findings(
        &mut self,
        reviews: &[ReviewId],
        signals: SignalSet,
        new: Vec<Finding>,
    ) -> Result<()> {
        if !reviews.is_empty() {
            let sql =
                "DELETE FROM findings WHERE review IN (SELECT value FROM json_each(?)) AND bit & ?";
            self.write(sql, |row| row.bind(to_json(&reviews)).bind(signals.0))
                .await?;
        }
        let statement = Rows::new("REPLACE INTO findings (review, bit, detail)");
        self.write_rows(statement, new, |row, finding| {
            row.bind(finding.review.0)
                .bind(finding.signal.bit())
                .bind(finding.detail)
        })
        .await
    }
}
