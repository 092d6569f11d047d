//! Publishes verdicts, findings and item totals.

use std::collections::BTreeSet;

use super::bulk::Binder;
use super::{Key, Result, Store};
use crate::ledger::{DIGESTS_PER_PAGE, ItemTotals, Ledger, Outlook};
use crate::review::{Label, ReviewId};
use crate::signals::{Signal, SignalWeights};

/// The item is left alone, so that its index is. It changes with the review's own row.
const UPDATE_VERDICT: &str = "ON CONFLICT (id) DO UPDATE SET (model, text_score, risk, verdict, signals, campaign, label, reason) = \
    (excluded.model, excluded.text_score, excluded.risk, excluded.verdict, excluded.signals, excluded.campaign, \
    excluded.label, excluded.reason)";

/// An `f32` to the digits it really has, so that it prints as 0.25 and not 0.2500000037.
pub fn rounded(value: f32) -> f64 {
    (f64::from(value) * 1e6).round() / 1e6
}

impl Store {
    /// Writes these of an outlook's changes, and records them in the ledger.
    pub async fn write_verdicts(
        &mut self,
        ledger: &mut Ledger,
        outlook: &Outlook,
        changed: &[(u32, u32)],
    ) -> Result<()> {
        self.begin().await?;
        let id = |at: u32| ReviewId::at(at as usize).0;
        let republished = changed
            .iter()
            .filter(|&&(at, _)| ledger.digests[at as usize] != 0)
            .map(|&(at, _)| id(at));
        self.delete_findings(republished.collect()).await?;
        let assess = |&(at, _): &(u32, u32)| {
            let fact = &ledger.facts[at as usize];
            Some((id(at), fact, outlook.assessment(fact, at as usize)?))
        };
        for chunk in changed.chunks(20_000) {
            let rows: Vec<_> = chunk.iter().filter_map(assess).collect();
            let present = |number: u32| (number != 0).then_some(number);
            self.write_rows(
                ("INSERT INTO verdicts", 10, UPDATE_VERDICT),
                &rows,
                |b, (id, fact, found)| {
                    b.bind(id)
                        .bind(present(fact.item))
                        .bind(present(fact.model))
                        .bind(found.opinion.score.map(rounded));
                    b.bind(rounded(found.risk))
                        .bind(found.verdict as u8)
                        .bind(found.signals.0);
                    b.bind(found.campaign().map(|id| id.0))
                        .bind(found.label.map(Label::as_str))
                        .bind(found.reason());
                },
            )
            .await?;
            let findings: Vec<_> = rows
                .iter()
                .flat_map(|(id, _, found)| found.findings.iter().map(move |f| (id, f)))
                .collect();
            let bind = |b: &mut Binder, (id, finding): (&u32, &crate::signals::Finding)| {
                b.bind(id)
                    .bind(finding.signal().bit())
                    .bind(finding.detail());
            };
            self.write_rows(("REPLACE INTO findings", 3, ""), findings, bind)
                .await?;
        }
        changed
            .iter()
            .for_each(|&(at, digest)| ledger.digests[at as usize] = digest);
        let pages: BTreeSet<usize> = changed
            .chunk_by(|a, b| a.0 as usize / DIGESTS_PER_PAGE == b.0 as usize / DIGESTS_PER_PAGE)
            .map(|run| run[0].0 as usize / DIGESTS_PER_PAGE)
            .collect();
        self.write_rows(("REPLACE INTO digest_pages", 2, ""), pages, |b, page| {
            let digests = ledger
                .digests
                .chunks(DIGESTS_PER_PAGE)
                .nth(page)
                .unwrap_or_default();
            b.bind(page as i64)
                .bind(bytemuck::cast_slice::<_, u8>(digests));
        })
        .await
    }

    async fn delete_findings(&mut self, ids: Vec<u32>) -> Result<()> {
        self.for_ids(
            "DELETE FROM findings WHERE review IN (SELECT value FROM json_each(?))",
            ids,
        )
        .await
    }

    pub(super) async fn delete_verdicts(&mut self, ids: Vec<u32>) -> Result<()> {
        self.for_ids(
            "DELETE FROM verdicts WHERE id IN (SELECT value FROM json_each(?))",
            ids.clone(),
        )
        .await?;
        self.delete_findings(ids).await
    }

    /// Drops the index on `risk`, and with `all` that on `item`, until [`Self::restore_indexes`]. Sorting once is far
    /// quicker than moving most of the rows one by one.
    pub async fn set_indexes_aside(&mut self, all: bool) -> Result<()> {
        self.begin().await?;
        let list = "SELECT name, sql FROM sqlite_master WHERE name = 'verdicts_by_risk' OR (? AND name = 'verdicts_by_item')";
        let mut aside: Vec<String> = self.get(Key::IndexesAside).await?.unwrap_or_default();
        for (name, definition) in sqlx::query_as::<_, (String, String)>(list)
            .bind(all)
            .fetch_all(&mut self.db)
            .await?
        {
            self.run_built(format!("DROP INDEX {name}")).await?;
            aside.push(definition);
        }
        self.set(Key::IndexesAside, Some(aside)).await
    }

    pub async fn restore_indexes(&mut self) -> Result<()> {
        let Some(aside) = self.get::<Vec<String>>(Key::IndexesAside).await? else {
            return Ok(());
        };
        self.set(Key::IndexesAside, None::<()>).await?;
        for definition in aside {
            self.run_built(definition).await?;
        }
        Ok(())
    }

    pub async fn write_item_totals(
        &mut self,
        ledger: &mut Ledger,
        items: Vec<(u32, ItemTotals)>,
    ) -> Result<()> {
        self.begin().await?;
        ledger
            .item_digests
            .extend(items.iter().map(|(id, totals)| (*id, totals.digest())));
        self.write_rows(
            ("REPLACE INTO item_totals", 9, ""),
            items,
            |b, (id, totals)| {
                let [rating, adjusted] = totals.ratings();
                b.bind(id)
                    .bind(totals.digest())
                    .bind(totals.reviews)
                    .bind(totals.likely_fake)
                    .bind(totals.suspicious);
                b.bind(totals.flagged_praise)
                    .bind(totals.flagged_attacks)
                    .bind(rating)
                    .bind(adjusted);
            },
        )
        .await
    }

    pub async fn write_signal_kinds(&mut self, weights: &SignalWeights) -> Result<()> {
        self.begin().await?;
        self.write_rows(
            ("REPLACE INTO signal_kinds", 4, ""),
            Signal::ALL,
            |b, signal| {
                b.bind(signal.bit())
                    .bind(signal.name())
                    .bind(rounded(weights.of(signal)))
                    .bind(signal.detail());
            },
        )
        .await
    }
}
