//! Training runs and the models they made.

use std::sync::Arc;

use super::meta::{from_json, to_json};
use super::verdicts::rounded;
use super::{Key, Result, Store, StoreError};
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
        let card = model.map(Card::of);
        let (spy, metrics) = (
            card.as_ref().and_then(|card| card.spy),
            card.as_ref().and_then(|card| card.metrics.as_ref()),
        );
        let id: u32 = sqlx::query_scalar("SELECT coalesce(max(id), 0) + 1 FROM runs")
            .fetch_one(&mut self.db)
            .await?;
        self.write_rows(("INSERT INTO runs", 25, ""), [()], |b, ()| {
            let count = |count: Option<usize>| count.map(|count| count as i64);
            b.bind(id)
                .bind(format!("{:.0}", jiff::Timestamp::now()))
                .bind(model.map_or("none", |model| model.kind.as_str()));
            b.bind(run.state).bind(run.reason);
            let card = card.as_ref();
            b.bind(count(card.map(|c| c.known_fake)))
                .bind(count(card.map(|c| c.known_genuine)))
                .bind(count(card.map(|c| c.unlabelled)));
            b.bind(count(spy.map(|spy| spy.reliably_fake)))
                .bind(count(spy.map(|spy| spy.reliably_genuine)));
            b.bind(spy.and_then(|spy| spy.spies_accused).map(rounded))
                .bind(model.map(|model| rounded(model.fake_share)));
            b.bind(card.and_then(|c| c.linear_c));
            b.bind(card.and_then(|c| c.c))
                .bind(card.and_then(|c| c.gamma))
                .bind(card.and_then(|c| c.options.as_ref()).map(to_json));
            let figures = metrics.map(|m| {
                [
                    m.accuracy,
                    m.precision,
                    m.recall,
                    m.f1,
                    m.auc,
                    m.caught,
                    m.accused,
                ]
            });
            (0..7).for_each(|at| _ = b.bind(figures.map(|figures| rounded(figures[at]))));
            b.bind(run.signal_weights.map(to_json))
                .bind(run.builtin_digest.map(|digest| digest as i64));
        })
        .await?;
        if let Some((model, held_out)) = run.model {
            let terms = ("INSERT INTO model_terms", 3, "");
            self.write_rows(terms, &model.terms, |b, term| {
                _ = b.bind(id).bind(&term.text).bind(rounded(term.weight))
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
            self.set(Key::WeightsFrom, Some(id)).await?;
        }
        Ok(id)
    }

    async fn add_model_file(&mut self, id: u32, model: &Model, held_out: &HeldOut) -> Result<()> {
        let mut scores: Vec<(u64, f32)> = held_out
            .iter()
            .map(|(&print, &score)| (print, score))
            .collect();
        scores.sort_unstable_by_key(|score| score.0);
        let scores = postcard::to_stdvec(&scores).expect("numbers serialise");
        let insert = sqlx::query("INSERT INTO model_files VALUES (?, ?, ?)")
            .bind(id)
            .bind(model.to_bytes())
            .bind(scores);
        insert.execute(&mut self.db).await?;
        // Held-back runs must not push out the models that a user may want to return to.
        let prune = "DELETE FROM model_files WHERE model IN (SELECT id FROM (SELECT id, state, \
            row_number() OVER (PARTITION BY kind, state = 'held_back' ORDER BY id DESC) AS age FROM runs) WHERE age > ? AND state <> 'active')";
        sqlx::query(prune)
            .bind(FILES_KEPT)
            .execute(&mut self.db)
            .await?;
        Ok(())
    }

    async fn make_active(&mut self, id: u32) -> Result<()> {
        let sql = "UPDATE runs SET state = CASE WHEN id = ?1 THEN 'active' ELSE 'retired' END WHERE id = ?1 OR state = 'active'";
        sqlx::query(sql).bind(id).execute(&mut self.db).await?;
        Ok(())
    }

    /// Also goes back to the signal weights of that time.
    pub async fn activate(&mut self, id: u32) -> Result<()> {
        self.begin().await?;
        self.make_active(id).await?;
        let sql = "SELECT max(id) FROM runs WHERE id <= ? AND signal_weights IS NOT NULL";
        let from: Option<u32> = sqlx::query_scalar(sql)
            .bind(id)
            .fetch_one(&mut self.db)
            .await?;
        self.set(Key::WeightsFrom, from).await
    }

    /// The model of this id, or the active one. `None` if there is no such model, or its file was pruned.
    pub async fn model(&mut self, id: Option<u32>) -> Result<Option<StoredModel>> {
        let sql = "SELECT id, file, held_out FROM runs LEFT JOIN model_files ON model = id \
            WHERE (id = ?1 OR (?1 IS NULL AND state = 'active')) AND (file IS NOT NULL OR builtin_digest IS NOT NULL)";
        type Blob = Option<Vec<u8>>;
        let row: Option<(u32, Blob, Blob)> = sqlx::query_as(sql)
            .bind(id)
            .fetch_optional(&mut self.db)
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
        Ok(query.fetch_optional(&mut self.db).await?)
    }

    /// The id, kind and time of the active model, without loading it.
    pub async fn active_run(&mut self) -> Result<Option<(u32, ModelKind, String)>> {
        let row: Option<(u32, String, String)> =
            sqlx::query_as("SELECT id, kind, trained FROM runs WHERE state = 'active'")
                .fetch_optional(&mut self.db)
                .await?;
        let kind = |name: &str| {
            [ModelKind::Adapted, ModelKind::Trained]
                .into_iter()
                .find(|kind| kind.as_str() == name)
        };
        Ok(row.map(|(id, name, trained)| (id, kind(&name).unwrap_or(ModelKind::BuiltIn), trained)))
    }

    pub async fn signal_weights(&mut self) -> Result<SignalWeights> {
        let from: Option<u32> = self.get(Key::WeightsFrom).await?;
        let query = sqlx::query_scalar::<_, String>("SELECT signal_weights FROM runs WHERE id = ?")
            .bind(from);
        query
            .fetch_optional(&mut self.db)
            .await?
            .map_or(Ok(SignalWeights::default()), |weights| from_json(&weights))
    }
}
