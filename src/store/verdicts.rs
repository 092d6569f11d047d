//! Publishes verdicts, and the weights behind them.

use strum::VariantArray;

use super::bulk::{Rows, id_runs};
use super::meta::{from_json, to_json};
use super::{Result, Store};
use crate::review::{Label, ReviewId, Verdict};
use crate::signals::{Assessment, Graded, Signal, SignalSet, SignalWeights};

const INSERT: Rows = Rows::new(
    "INSERT OR FAIL INTO verdicts (id, listing, model, text_score, risk, verdict, signals, campaign, label, \
     reason, quoted, incident, history, newcomers, teaching)",
);
/// The listing is left alone, so that its index is. It changes seldom, in a statement of its own.
const UPDATE: &str = "ON CONFLICT (id) DO UPDATE SET \
    (model, text_score, risk, verdict, signals, campaign, label, reason, quoted, incident, history, newcomers, teaching) = \
    (excluded.model, excluded.text_score, excluded.risk, excluded.verdict, excluded.signals, excluded.campaign, \
     excluded.label, excluded.reason, excluded.quoted, excluded.incident, excluded.history, excluded.newcomers, \
     excluded.teaching)";

/// An `f32` to the digits it really has, so that it prints as 0.25 and not 0.2500000037.
pub fn rounded(value: f32) -> f64 {
    (f64::from(value) * 1e6).round() / 1e6
}

/// The signals that were weighed for a review.
#[derive(Clone, Copy, Default)]
pub struct Weighed {
    pub signals: SignalSet,
    pub graded: Graded,
    pub campaign: Option<u32>,
    pub incident: Option<u32>,
}

impl Store {
    /// The highest id that has a verdict.
    pub async fn last_verdict(&mut self) -> Result<ReviewId> {
        let last = sqlx::query_scalar("SELECT coalesce(max(id), 0) FROM verdicts");
        Ok(ReviewId(last.fetch_one(self.db().await?).await?))
    }

    /// The flags among these reviews, which are in order.
    pub async fn flags(
        &mut self,
        reviews: &[ReviewId],
    ) -> Result<foldhash::HashMap<ReviewId, Verdict>> {
        if reviews.is_empty() {
            return Ok(Default::default());
        }
        let sql = "SELECT json_group_array(json_array(v.id, v.verdict)) FROM json_each(?) j \
                   CROSS JOIN verdicts v ON v.id BETWEEN j.value ->> 0 AND j.value ->> 1 WHERE v.verdict >= 2";
        let query = sqlx::query_scalar::<_, String>(sql).bind(id_runs(reviews));
        let flags: Vec<(ReviewId, u8)> = from_json(&query.fetch_one(self.db().await?).await?)?;
        let verdict = |code| {
            if code == Verdict::LikelyFake as u8 {
                Verdict::LikelyFake
            } else {
                Verdict::Suspicious
            }
        };
        Ok(flags
            .into_iter()
            .map(|(review, code)| (review, verdict(code)))
            .collect())
    }

    pub async fn write_verdicts(&mut self, assessments: &[Assessment]) -> Result<()> {
        let present = |number: u32| (number != 0).then_some(number);
        self.write_rows(INSERT.then(UPDATE), assessments, |row, found| {
            row.bind(found.review.0)
                .bind(found.listing.0)
                .bind(found.wording.model())
                .bind(found.wording.score().map(rounded))
                .bind(rounded(found.risk))
                .bind(found.verdict() as u8)
                .bind(found.signals.0)
                .bind(present(found.campaign.0))
                .bind(found.traits.label().map(Label::as_str))
                .bind(found.remark())
                .bind(found.kind().is_some())
                .bind(present(found.incident))
                .bind(found.graded.history)
                .bind(found.graded.newcomers)
                .bind(found.traits.contains(crate::signals::Traits::TEACHING))
        })
        .await
    }

    /// Moves published reviews to these listings.
    pub async fn relist(
        &mut self,
        listings: Vec<(ReviewId, crate::review::ListingId)>,
    ) -> Result<()> {
        let statement = Rows::new("UPDATE verdicts SET listing = new.column2 FROM (")
            .then(") AS new WHERE id = new.column1 AND listing IS NOT new.column2");
        self.write_rows(statement, listings, |row, (review, listing)| {
            row.bind(review.0).bind(listing.0)
        })
        .await
    }

    pub async fn drop_verdicts(&mut self, reviews: &[ReviewId]) -> Result<()> {
        let sql = "DELETE FROM verdicts WHERE id IN (SELECT value FROM json_each(?))";
        self.write_for(sql, reviews).await
    }

    /// Drops all that rounds have worked out. Incidents stay, so that they keep their ids.
    pub async fn drop_derived(&mut self) -> Result<()> {
        for table in [
            "verdicts",
            "findings",
            "links",
            "ties",
            "item_totals",
            "retractions",
        ] {
            self.write(format!("DELETE FROM {table}"), |none| none)
                .await?;
        }
        self.unset(super::Key::Tally).await?;
        self.unset(super::Key::Turnover).await
    }

    /// One for each of these reviews, in order.
    pub async fn weighed(&mut self, reviews: &[ReviewId]) -> Result<Vec<Weighed>> {
        let sql = "SELECT coalesce(signals, 0), coalesce(history, 0), coalesce(newcomers, 0), campaign, incident \
                   FROM json_each(?) j LEFT JOIN verdicts v ON v.id = j.value";
        let rows = sqlx::query_as(sql)
            .bind(to_json(&reviews))
            .fetch_all(self.db().await?)
            .await?;
        let weighed = |(signals, history, newcomers, campaign, incident)| Weighed {
            signals: SignalSet(signals),
            graded: Graded { history, newcomers },
            campaign,
            incident,
        };
        Ok(rows.into_iter().map(weighed).collect())
    }

    pub async fn write_signal_kinds(&mut self, weights: &SignalWeights) -> Result<()> {
        let statement =
            Rows::new("REPLACE INTO signal_kinds (bit, signal, weight, detail, grade, accusing)");
        self.write_rows(statement, Signal::VARIANTS, |row, &signal| {
            let description = signal.describe();
            let grade = match signal {
                Signal::AmongNewcomers => Some("newcomers"),
                _ => SignalSet::HISTORY.has(signal).then_some("history"),
            };
            row.bind(signal.bit())
                .bind(description.name)
                .bind(rounded(weights.of(signal)))
                .bind(description.detail)
                .bind(grade)
                .bind(SignalSet::ACCUSING.has(signal))
        })
        .await
    }
}
