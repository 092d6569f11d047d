//! One training run, from a sample to a row in `models`.

use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Edition, LastRun, Sample};
use crate::learn::gate::{self, Decision};
use crate::learn::signal_weights::{self, Labelled};
use crate::learn::{self, Corpus, Document, LearnError, MIN_CLASS, Role, Trained};
use crate::ledger::{Ledger, Tally};
use crate::model::{HeldOut, Model, ModelKind, Scorer, builtin};
use crate::review::Label;
use crate::settings::Settings;
use crate::signals::{Evidence, SignalSet, SignalWeights};
use crate::store::{Key, NewRun, Result, RunState, Store};
use crate::work::{contained, with_analyzer};

/// A snapshot of all that a run needs, so that the daemon can go on changing the ledger.
pub struct Run {
    pub sample: Sample,
    /// Of each chosen review; empty if too few labelled ones have any field to learn from.
    signals: Vec<SignalSet>,
    current: Arc<Edition>,
    settings: Settings,
    saw: Tally,
}

pub struct Finished {
    state: RunState,
    reason: String,
    model: Option<(Arc<Model>, HeldOut)>,
    weights: Option<SignalWeights>,
    saw: Tally,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunSummary {
    pub id: u32,
    pub promoted: bool,
    pub failed: bool,
    pub reason: String,
}

impl Run {
    pub fn new(
        ledger: &Ledger,
        roles: &[Role],
        current: Arc<Edition>,
        settings: Settings,
        saw: Tally,
    ) -> Self {
        let sample = Sample::draw(ledger, roles, settings.retrain.max_reviews);
        let with_fields = sample
            .chosen
            .iter()
            .filter(|(_, role, fact)| matches!(role, Role::Known(_)) && fact.fields().0 != 0);
        let mut signals = Vec::new();
        if with_fields.count() >= 2 * MIN_CLASS {
            let evidence = Evidence::gather(&ledger.facts, &ledger.sketches);
            signals.extend(
                sample
                    .chosen
                    .iter()
                    .map(|(id, ..)| evidence.signals[id.index()]),
            );
        }
        Self {
            sample,
            signals,
            current,
            settings,
            saw,
        }
    }

    /// Takes seconds of every core, at a low priority so that reading and scoring go first.
    pub fn execute(&self, documents: Result<Vec<Document>>) -> Finished {
        let lower_priority =
            |_| _ = rustix::process::setpriority_process(Some(rustix::thread::gettid()), 10);
        let pool = rayon::ThreadPoolBuilder::new()
            .thread_name(|_| "trainer".into())
            .start_handler(lower_priority)
            .build();
        let outcome = match (pool, documents) {
            (Ok(pool), Ok(documents)) => contained(|| pool.install(|| self.learn(documents))),
            (Err(error), _) => Err(error.to_string()),
            (_, Err(error)) => Err(error.to_string()),
        };
        outcome.unwrap_or_else(|reason| Finished {
            state: RunState::Failed,
            reason,
            model: None,
            weights: None,
            saw: self.saw,
        })
    }

    fn learn(&self, documents: Vec<Document>) -> Finished {
        let (state, mut reason, model) = match self.text_model(&documents) {
            Ok((Decision::Promote(reason), model)) => (RunState::Active, reason, Some(model)),
            Ok((Decision::HoldBack(reason), model)) => (RunState::HeldBack, reason, Some(model)),
            Err(LearnError::TooFew(reason)) => (RunState::HeldBack, reason, None),
            Err(error) => (RunState::Failed, error.to_string(), None),
        };
        let promoted = model
            .clone()
            .filter(|_| state == RunState::Active)
            .map(|model| Scorer::new(Some(model), None, self.settings.verdict));
        let weights = self
            .signal_weights(
                &documents,
                promoted.as_ref().unwrap_or(&self.current.scorer),
            )
            .map(|(weights, why)| {
                reason = format!("{reason}; {why}");
                weights
            });
        Finished {
            state,
            reason,
            model,
            weights,
            saw: self.saw,
        }
    }

    fn text_model(
        &self,
        documents: &[Document],
    ) -> std::result::Result<(Decision, (Arc<Model>, HeldOut)), LearnError> {
        let options = self.settings.learning();
        let judge = |corpus: &Corpus, trained: Trained| {
            let decision = gate::decide(
                corpus,
                &trained,
                &self.current.scorer,
                self.settings.verdict.false_alarm_rate,
            );
            let held_out = corpus
                .rows
                .iter()
                .map(|row| row.shape.print)
                .zip(trained.out_of_fold)
                .collect();
            (decision, (Arc::new(trained.model), held_out))
        };
        let fakes = documents.iter().filter(|document| {
            document.role.label() == Some(Label::Fake) && !document.text.is_empty()
        });
        let Some(builtin) =
            builtin().filter(|_| self.settings.model.builtin && fakes.count() < MIN_CLASS)
        else {
            let corpus = Corpus::new(documents, &options);
            return Ok(judge(
                &corpus,
                learn::train(&corpus, &options, ModelKind::Trained)?,
            ));
        };
        let (corpus, trained) = learn::adapt(&builtin, documents, &options)?;
        Ok(judge(&corpus, trained))
    }

    fn signal_weights(
        &self,
        documents: &[Document],
        scorer: &Scorer,
    ) -> Option<(SignalWeights, String)> {
        let rows = self
            .sample
            .chosen
            .par_iter()
            .zip(&self.signals)
            .zip(documents);
        let labelled = rows.filter_map(|(((_, role, fact), &signals), document)| {
            let Role::Known(label) = role else {
                return None;
            };
            let (opinion, _) = with_analyzer(|analyzer| {
                analyzer.read(&document.text);
                scorer.judge(analyzer, fact.provenance())
            });
            Some(Labelled {
                fake: *label == Label::Fake,
                signals,
                fields: fact.fields(),
                text_evidence: opinion.loudest().map_or(0.0, |(_, it)| it.log_ratio),
            })
        });
        signal_weights::learn(
            &labelled.collect::<Vec<_>>(),
            &self.current.weighing.weights,
        )
    }
}

impl Finished {
    /// Records the run and swaps in what it promoted, in one transaction.
    pub async fn save(&self, store: &mut Store) -> Result<RunSummary> {
        let model = self
            .model
            .as_ref()
            .map(|(model, held_out)| (&**model, held_out));
        let run = NewRun {
            state: self.state,
            reason: &self.reason,
            model,
            signal_weights: self.weights.as_ref(),
            builtin_digest: None,
        };
        let id = store.add_run(run).await?;
        store
            .set(
                Key::LastRun,
                Some(LastRun {
                    at: jiff::Timestamp::now().as_second(),
                    saw: self.saw,
                }),
            )
            .await?;
        store.set(Key::Settled, None::<u64>).await?;
        store.commit().await?;
        Ok(RunSummary {
            id,
            promoted: self.state == RunState::Active,
            failed: self.state == RunState::Failed,
            reason: self.reason.clone(),
        })
    }
}
