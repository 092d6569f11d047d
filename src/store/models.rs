//! Training runs and the models they made.

use std::sync::Arc;

use super::bulk::Rows;
use super::meta::{from_json, to_json};
use super::verdicts::rounded;
use super::{Key, Result, Store, StoreError, now};
use crate::learn::Card;
use crate::model::{HeldOut, Model, ModelFileError, ModelKind};
use crate::signals::SignalWeights;

/// The files of this many of the newest models are kept. Older ones keep their row in `models`.
const FILES_KEPT: u32 = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq, sqlx::Type)]
#[sqlx(rename_all = "snake_case")]
pub enum RunState {
    Active,
    Retired,
    HeldBack,
    Failed,
}

pub struct NewRun<'a> {
    pub state: RunState,
    pub reason: &'a str,
    pub model: Option<(&'a Model, &'a HeldOut)>,
    pub signal_weights: Option<&'a SignalWeights>,
    /// Set for the binary's own model, whose file is not stored.
    pub builtin_digest: Option<u64>,
    /// The highest review id that the run could see.
    pub calibrated_up_to: u32,
}

pub struct StoredModel {
    pub id: u32,
    /// `None` stands for the built-in model.
    pub model: Option<(Arc<Model>, HeldOut)>,
}

impl Store {
    pub async fn add_run(&mut self, run: NewRun<'_>) -> Result<u32> {
        self.begin().await?;
        let model = run.model.map(|(model, _)| model);
        let id: u32 = sqlx::query_scalar("SELECT coalesce(max(id), 0) + 1 FROM runs")
            .fetch_one(self.db().await?)
            .await?;
        let statement = Rows::new(
            "INSERT INTO runs (id, trained, kind, state, reason, fake_share, signal_weights, builtin_digest, \
             calibrated_up_to)",
        );
        self.write_rows(statement, [&run], |row, run| {
            row.bind(id)
                .bind(now())
                .bind(model.map_or("none", |model| model.kind.as_str()))
                .bind(run.state)
                .bind(run.reason)
                .bind(model.map(|model| rounded(model.fake_share)))
                .bind(run.signal_weights.map(to_json))
                .bind(run.builtin_digest.map(|digest| digest as i64))
                .bind(run.calibrated_up_to)
        })
        .await?;
        if let Some(model) = model {
            self.add_card(id, &Card::of(model)).await?;
        }
        if let Some((model, held_out)) = run.model {
            let terms = Rows::new("INSERT INTO model_terms (model, term, weight)");
            self.write_rows(terms, &model.terms, |b, term| {
                b.bind(id).bind(&term.text).bind(rounded(term.weight))
            })
            .await?;
            if run.builtin_digest.is_none() {
                self.add_model_file(id, model, held_out).await?;
            }
        }
        if run.state == RunState::Active {
            self.make_active(id).await?;
        }
        if run.signal_weights.is_some() {
            self.set(Key::WeightsFrom, &id).await?;
        }
        Ok(id)
    }

    async fn add_card(&mut self, id: u32, card: &Card) -> Result<()> {
        let sql = "UPDATE runs SET (known_fake, known_genuine, unlabelled, linear_c, c, gamma, parameters) = \
                   (?, ?, ?, ?, ?, ?, ?) WHERE id = ?";
        self.write(sql, |row| {
            row.bind(card.known_fake as i64)
                .bind(card.known_genuine as i64)
                .bind(card.unlabelled as i64)
                .bind(card.linear_c)
                .bind(card.c)
                .bind(card.gamma)
                .bind(card.options.as_ref().map(to_json))
                .bind(id)
        })
        .await?;
        if let Some(spy) = &card.spy {
            let sql = "UPDATE runs SET (reliably_fake, reliably_genuine, spies_accused) = (?, ?, ?) WHERE id = ?";
            self.write(sql, |row| {
                row.bind(spy.reliably_fake as i64)
                    .bind(spy.reliably_genuine as i64)
                    .bind(spy.spies_accused.map(rounded))
                    .bind(id)
            })
            .await?;
        }
        if let Some(metrics) = &card.metrics {
            let sql = "UPDATE runs SET (accuracy, precision, recall, f1, auc, caught, accused) = \
                       (?, ?, ?, ?, ?, ?, ?) WHERE id = ?";
            self.write(sql, |row| {
                row.bind(rounded(metrics.accuracy))
                    .bind(rounded(metrics.precision))
                    .bind(rounded(metrics.recall))
                    .bind(rounded(metrics.f1))
                    .bind(rounded(metrics.auc))
                    .bind(rounded(metrics.caught))
                    .bind(rounded(metrics.accused))
                    .bind(id)
            })
            .await?;
        }
        Ok(())
    }

    async fn add_model_file(&mut self, id: u32, model: &Model, held_out: &HeldOut) -> Result<()> {
        let mut scores: Vec<(u64, f32)> = held_out
            .iter()
            .map(|(&print, &score)| (print, score))
            .collect();
        scores.sort_unstable_by_key(|score| score.0);
        let scores = postcard::to_stdvec(&scores).expect("numbers serialise");
        let insert =
            sqlx::query("INSERT INTO model_files (model, file, held_out) VALUES (?, ?, ?)")
                .bind(id)
                .bind(model.to_bytes())
                .bind(scores);
        insert.execute(self.db().await?).await?;
        // Held-back runs must not push out the models that a user may want to return to.
        let prune = "DELETE FROM model_files WHERE model IN (SELECT id FROM (SELECT id, state, \
            row_number() OVER (PARTITION BY kind, state = 'held_back' ORDER BY id DESC) AS age FROM runs) WHERE age > ? AND state <> 'active')";
        sqlx::query(prune)
            .bind(FILES_KEPT)
            .execute(self.db().await?)
            .await?;
        Ok(())
    }

    async fn make_active(&mut self, id: u32) -> Result<()> {
        let sql = "UPDATE runs SET state = CASE WHEN id = ?1 THEN 'active' ELSE 'retired' END WHERE id = ?1 OR state = 'active'";
        sqlx::query(sql).bind(id).execute(self.db().await?).await?;
        Ok(())
    }

    /// Also goes back to the signal weights of that time.
    pub async fn activate(&mut self, id: u32) -> Result<()> {
        self.begin().await?;
        self.make_active(id).await?;
        let sql = "SELECT max(id) FROM runs WHERE id <= ? AND signal_weights IS NOT NULL";
        let from: Option<u32> = sqlx::query_scalar(sql)
            .bind(id)
            .fetch_one(self.db().await?)
            .await?;
        self.set(Key::WeightsFrom, &from).await
    }

    /// The model of this id, or the active one. `None` if there is no such model, or its file was pruned.
    pub async fn model(&mut self, id: Option<u32>) -> Result<Option<StoredModel>> {
        let sql = "SELECT id, file, held_out FROM runs LEFT JOIN model_files ON model = id \
            WHERE (id = ?1 OR (?1 IS NULL AND state = 'active')) AND (file IS NOT NULL OR builtin_digest IS NOT NULL)";
        type Blob = Option<Vec<u8>>;
        let row: Option<(u32, Blob, Blob)> = sqlx::query_as(sql)
            .bind(id)
            .fetch_optional(self.db().await?)
            .await?;
        let Some((id, file, scores)) = row else {
            return Ok(None);
        };
        let decode = |(file, scores): (Vec<u8>, Vec<u8>)| {
            let scores: Vec<(u64, f32)> =
                postcard::from_bytes(&scores).map_err(|_| ModelFileError::Damaged)?;
            Ok((
                Arc::new(Model::from_bytes(&file)?),
                scores.into_iter().collect(),
            ))
        };
        let model = file
            .zip(scores)
            .map(decode)
            .transpose()
            .map_err(|error| StoreError::Model(id, error))?;
        Ok(Some(StoredModel { id, model }))
    }

    /// The row of the built-in model with this digest.
    pub async fn builtin_row(&mut self, digest: u64) -> Result<Option<u32>> {
        let query =
            sqlx::query_scalar("SELECT id FROM runs WHERE builtin_digest = ?").bind(digest as i64);
        Ok(query.fetch_optional(self.db().await?).await?)
    }

    /// The id, kind and time of the active model, without loading it.
    pub async fn active_run(&mut self) -> Result<Option<(u32, ModelKind, String)>> {
        let row: Option<(u32, String, String)> =
            sqlx::query_as("SELECT id, kind, trained FROM runs WHERE state = 'active'")
                .fetch_optional(self.db().await?)
                .await?;
        let kind = |name: &str| {
            [ModelKind::Adapted, ModelKind::Trained]
                .into_iter()
                .find(|kind| kind.as_str() == name)
        };
        Ok(row.map(|(id, name, trained)| (id, kind(&name).unwrap_or(ModelKind::BuiltIn), trained)))
    }

    /// The highest review id that the active model's run could see.
    pub async fn calibrated_up_to(&mut self) -> Result<u32> {
        let query = sqlx::query_scalar(
            "SELECT coalesce(max(calibrated_up_to), 0) FROM runs WHERE state = 'active'",
        );
        Ok(query.fetch_one(self.db().await?).await?)
    }

    pub async fn signal_weights(&mut self) -> Result<SignalWeights> {
        let from: Option<u32> = self.get(Key::WeightsFrom).await?;
        let query = sqlx::query_scalar::<_, String>("SELECT signal_weights FROM runs WHERE id = ?")
            .bind(from);
        query
            .fetch_optional(self.db().await?)
            .await?
            .map_or(Ok(SignalWeights::default()), |weights| from_json(&weights))
    }
}
