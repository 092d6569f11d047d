//! Chooses the reviews that are most worth a ruling.
//!
//! The riskiest come first; docs/recipes.md has the measurement behind that. A second ruling on the
//! same text teaches nothing, so a campaign is asked about once.

use std::collections::{HashMap, HashSet};

use futures_util::TryStreamExt;
use sqlx::{AssertSqlSafe, FromRow};

use super::{Filter, Result, Store};
use crate::review::ReviewId;

/// Each further review of one incident counts for this share of the one before.
const INCIDENT_DISCOUNT: f64 = 0.5;

#[derive(FromRow)]
struct Candidate {
    id: u32,
    risk: f64,
    campaign: Option<u32>,
    incident: Option<u32>,
}

struct Queued {
    review: ReviewId,
    worth: f64,
}

/// Takes candidates in order of falling risk.
#[derive(Default)]
struct Queue {
    queued: Vec<Queued>,
    campaigns: HashSet<u32>,
    incident_discounts: HashMap<u32, f64>,
    /// How many are worth their whole risk. No later candidate can outrank those.
    undiscounted: usize,
}

impl Queue {
    fn offer(&mut self, candidate: Candidate) {
        let campaign = candidate.campaign;
        if campaign.is_some_and(|campaign| !self.campaigns.insert(campaign)) {
            return;
        }
        let discount = candidate.incident.map_or(1.0, |incident| {
            let entry = self.incident_discounts.entry(incident);
            *entry
                .and_modify(|it| *it *= INCIDENT_DISCOUNT)
                .or_insert(1.0)
        });
        self.undiscounted += usize::from(discount == 1.0);
        self.queued.push(Queued {
            review: ReviewId(candidate.id),
            worth: candidate.risk * discount,
        });
    }

    fn best(mut self, count: usize) -> Vec<ReviewId> {
        self.queued.sort_by(|a, b| b.worth.total_cmp(&a.worth));
        let best = self.queued.iter().take(count);
        best.map(|queued| queued.review).collect()
    }
}

/// How things stand, to tell what a retrain changed.
#[derive(Clone, Copy, FromRow)]
pub struct FlagCounts {
    pub likely_fake: i64,
    pub suspicious: i64,
}

impl Store {
    /// At most `count` unlabelled reviews, the most useful first.
    pub async fn queue_for_ruling(
        &mut self,
        filter: &Filter,
        count: usize,
    ) -> Result<Vec<ReviewId>> {
        let condition = filter.on_results().and("label IS NULL").and(
            "coalesce(campaign, 0) NOT IN (SELECT v.campaign FROM rulings r CROSS JOIN verdicts v \
             ON v.id = r.review WHERE r.label NOT NULL AND v.campaign NOT NULL)",
        );
        let mut query = sqlx::query_as(AssertSqlSafe(format!(
            "SELECT id, risk, campaign, incident FROM results WHERE {} ORDER BY risk DESC",
            condition.sql()
        )));
        for value in condition.values {
            query = query.bind(value);
        }
        let mut candidates = query.fetch(self.db().await?);
        let mut queue = Queue::default();
        while queue.undiscounted < count
            && let Some(candidate) = candidates.try_next().await?
        {
            queue.offer(candidate);
        }
        Ok(queue.best(count))
    }

    pub async fn flag_counts(&mut self) -> Result<FlagCounts> {
        let sql = "SELECT coalesce(sum(likely_fake), 0) AS likely_fake, \
                   coalesce(sum(suspicious), 0) AS suspicious FROM items";
        Ok(sqlx::query_as(sql).fetch_one(self.db().await?).await?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_campaign_is_asked_about_once_and_an_incident_gives_way() {
        let mut queue = Queue::default();
        for (id, risk, campaign, incident) in [
            (1, 0.9, Some(1), None),
            (2, 0.9, Some(1), None),
            (3, 0.8, None, Some(1)),
            (4, 0.8, None, Some(1)),
            (5, 0.8, None, Some(1)),
            (6, 0.3, None, None),
        ] {
            queue.offer(Candidate {
                id,
                risk,
                campaign,
                incident,
            });
        }
        assert_eq!(queue.best(9), [1, 3, 4, 6, 5].map(ReviewId));
    }
}
