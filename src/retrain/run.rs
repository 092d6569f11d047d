//! One training run, from a sample to a row in `models`.

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::sample::Chosen;
use super::{LastRun, Sample, gain};
use crate::active_models::ActiveModels;
use crate::learn::signal_weights::{self, Labelled};
use crate::learn::{self, Decision, Document, MIN_CLASS, Retrained, Role};
use crate::model::{FakeKind, HeldOut, Model, Scorer, builtin};
use crate::review::Label;
use crate::settings::Settings;
use crate::signals::{Field, Member, Part, SignalWeights, Tally, Traits, ratio, words_log_odds};
use crate::store::{Key, NewRun, Result, RunState, Store, Weighed};
use crate::work::{contained, with_analyzer};

/// Reading and scoring go first.
const NICENESS: i32 = 10;

/// It reads from a snapshot of its own, so that the daemon can go on writing.
pub struct Run {
    pub current: Arc<ActiveModels>,
    pub settings: Settings,
    pub saw: Tally,
    /// No one asked for it, and only unlabelled reviews made it due.
    pub is_routine: bool,
}

struct Material {
    sample: Sample,
    documents: Vec<Document>,
    /// The chosen reviews that have a folder's label, by position, with their signals.
    weighed: Vec<(usize, Weighed)>,
}

pub struct Finished {
    state: RunState,
    reason: String,
    model: Option<(Arc<Model>, HeldOut)>,
    weights: Option<SignalWeights>,
    saw: Tally,
    calibrated_up_to: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunSummary {
    pub id: u32,
    pub promoted: bool,
    pub failed: bool,
    pub reason: String,
}

impl Run {
    /// Blocks, and takes seconds of every core.
    pub fn execute(&self, database: &Path, runtime: &tokio::runtime::Handle) -> Finished {
        let lower_priority =
            |_| _ = rustix::process::setpriority_process(Some(rustix::thread::gettid()), NICENESS);
        let attempt = || {
            let material = runtime
                .block_on(self.gather(database))
                .map_err(|error| error.to_string())?;
            let pool = rayon::ThreadPoolBuilder::new().thread_name(|_| "trainer".into());
            let pool = pool
                .start_handler(lower_priority)
                .build()
                .map_err(|error| error.to_string())?;
            Ok(pool.install(|| self.learn(&material)))
        };
        contained(attempt)
            .flatten()
            .unwrap_or_else(|reason| Finished {
                state: RunState::Failed,
                reason,
                model: None,
                weights: None,
                saw: self.saw,
                calibrated_up_to: 0,
            })
    }

    async fn gather(&self, database: &Path) -> Result<Material> {
        let store = &mut Store::open_reader(database).await?;
        store.snapshot().await?;
        let sample = Sample::draw(store, self.settings.retrain.max_reviews).await?;
        // Rulings are on the reviews that signals pointed to, and would only confirm those signals.
        let is_known = |&at: &usize| matches!(sample.chosen[at].role, Role::Known(_));
        let known: Vec<usize> = (0..sample.chosen.len()).filter(is_known).collect();
        let reviews: Vec<_> = known.iter().map(|&at| sample.chosen[at].review).collect();
        Ok(Material {
            documents: sample.documents(store).await?,
            weighed: known
                .into_iter()
                .zip(store.weighed(&reviews).await?)
                .collect(),
            sample,
        })
    }

    fn learn(&self, material: &Material) -> Finished {
        let builtin = builtin().filter(|_| self.settings.model.builtin);
        let (options, verdict) = (self.settings.learning(), self.settings.verdict);
        let outcome = learn::retrain(
            &material.documents,
            &self.current.scorer,
            builtin.clone(),
            &options,
            verdict,
        );
        let (mut state, mut reason, mut model) = match outcome {
            Ok(Retrained {
                decision,
                reason,
                model,
            }) => match decision {
                Decision::Promote => (RunState::Active, reason, model),
                Decision::HoldBack => (RunState::HeldBack, reason, model),
            },
            Err(error) => (RunState::Failed, error.to_string(), None),
        };
        let mut promoted = model
            .clone()
            .filter(|_| state == RunState::Active)
            .map(|model| Scorer::new(Some(model), builtin, verdict));
        let current = &self.current;
        let changes_little = |new: &mut Scorer| {
            gain::model_changes_little(&current.scorer, new, &material.documents)
        };
        if self.is_routine && promoted.take_if(changes_little).is_some() {
            state = RunState::HeldBack;
            reason = "it is so like the model in use that rescoring is not worth it".into();
            model = None;
        }
        let learnt = self.signal_weights(material, promoted.as_ref().unwrap_or(&current.scorer));
        let learnt = learnt.filter(|(new, _)| {
            !self.is_routine || !gain::weights_change_little(&current.figures.weights, new)
        });
        if let Some((_, why)) = &learnt {
            reason = format!("{reason}; {why}");
        }
        Finished {
            state,
            reason,
            model,
            weights: learnt.map(|(weights, _)| weights),
            saw: self.saw,
            calibrated_up_to: material.sample.last_review.0,
        }
    }

    fn signal_weights(
        &self,
        material: &Material,
        scorer: &Scorer,
    ) -> Option<(SignalWeights, String)> {
        let has_signals = |(_, weighed): &&(usize, Weighed)| weighed.signals.0 != 0;
        if material.weighed.iter().filter(has_signals).count() < MIN_CLASS {
            return None;
        }
        let labelled = |&(at, weighed): &(usize, Weighed)| {
            let chosen = &material.sample.chosen[at];
            let member = Member::of(chosen.review, &chosen.fact, Part::Whole);
            Labelled {
                fake: chosen.role.label() == Some(Label::Fake),
                signals: weighed.signals,
                graded: weighed.graded,
                fields: std::array::from_fn(|field| member.has_field(Field::VARIANTS[field])),
                words: words_evidence(scorer, chosen, &material.documents[at].text),
                group: group(chosen, &weighed),
            }
        };
        let labelled: Vec<Labelled> = material.weighed.par_iter().map(labelled).collect();
        signal_weights::learn(&labelled, &self.current.figures.weights)
    }
}

/// What the words would add to the log-odds at an item that has the site's shares.
fn words_evidence(scorer: &Scorer, chosen: &Chosen, text: &str) -> f32 {
    let (opinion, _) = with_analyzer(|analyzer| {
        analyzer.read(text);
        scorer.judge(analyzer, chosen.fact.provenance())
    });
    let is_lodging = opinion.about_lodging || chosen.fact.has(Traits::LODGING_NAME);
    let kinds = FakeKind::ALL
        .into_iter()
        .filter(|&kind| kind != FakeKind::Paid || is_lodging);
    let odds = kinds.filter_map(|kind| {
        let share = scorer.shares()[kind as usize];
        Some(share / (1.0 - share) * ratio(kind, opinion.evidence[kind as usize]?.log_ratio))
    });
    words_log_odds(odds.sum())
}

/// The members of a campaign, of an incident, and an author's reviews, each share their signals, so
/// none of them may be split between the folds.
fn group(chosen: &Chosen, weighed: &Weighed) -> u64 {
    let author = Some(chosen.fact.author).filter(|_| chosen.fact.has(Traits::DISTINCTIVE));
    let shared = weighed.campaign.or(weighed.incident).map(u64::from);
    shared.or(author).unwrap_or(chosen.review.0.into())
}

impl Finished {
    /// The user has chosen a model since the run began, and that choice stands.
    pub fn overrule(&mut self) {
        self.weights = None;
        if self.state == RunState::Active {
            self.state = RunState::HeldBack;
            self.reason = format!(
                "you chose another model while it was trained; {}",
                self.reason
            );
        }
    }

    /// Records the run and swaps in what it promoted, in one transaction.
    pub async fn save(&self, store: &mut Store) -> Result<RunSummary> {
        let run = NewRun {
            state: self.state,
            reason: &self.reason,
            model: self
                .model
                .as_ref()
                .map(|(model, held_out)| (&**model, held_out)),
            signal_weights: self.weights.as_ref(),
            builtin_digest: None,
            calibrated_up_to: self.calibrated_up_to,
        };
        let id = store.add_run(run).await?;
        let last_run = LastRun {
            at: jiff::Timestamp::now().as_second(),
            saw: self.saw,
        };
        store.set(Key::LastRun, &last_run).await?;
        store.commit().await?;
        Ok(RunSummary {
            id,
            promoted: self.state == RunState::Active,
            failed: self.state == RunState::Failed,
            reason: self.reason.clone(),
        })
    }
}
