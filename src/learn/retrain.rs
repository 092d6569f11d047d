//! One retrain, from a sample of reviews to a model and the decision whether to use it.

use std::sync::Arc;

use rayon::prelude::*;

use super::adapt::{Adapted, adapt};
use super::calibrate::{self, Scored};
use super::gate::{self, Trial};
use super::{Card, Document, LearnError, Learnt, MIN_CLASS, Options, Role, shares, teach};
use crate::model::{
    FakeKind, HeldOut, Model, ModelKind, Scorer, VerdictOptions, Weights, held_out_key,
};
use crate::text::Analyzer;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Promote,
    HoldBack,
}

pub struct Retrained {
    pub decision: Decision,
    /// What changed, or why nothing did, in plain words.
    pub reason: String,
    /// `None` if there was too little to learn from. The held-out scores must be stored and loaded with the model.
    pub model: Option<(Arc<Model>, HeldOut)>,
}

/// `builtin` is `None` where the built-in model is turned off. `current` is the scorer in use.
pub fn retrain(
    documents: &[Document],
    current: &Scorer,
    builtin: Option<Arc<Model>>,
    options: &Options,
    verdict: VerdictOptions,
) -> Result<Retrained, LearnError> {
    let (taught, adapted) = rayon::join(
        || teach(documents, options),
        || builtin.as_ref().map(|it| adapt(it, documents, options)),
    );
    let run = Run {
        documents,
        current,
        builtin,
        verdict,
    };
    let adapted = adapted.map(lacking).transpose()?;
    let mut has_learnt_labels = current
        .model()
        .is_some_and(|it| it.kind == ModelKind::Trained);
    let (unused, kept) = match lacking(taught)? {
        Ok(taught) => {
            let beside = adapted.as_ref().and_then(|it| it.as_ref().ok());
            let outcome = run.with_labels(taught, beside);
            // Poor labels must not keep the built-in model from following the site.
            if outcome.decision == Decision::Promote || has_learnt_labels || beside.is_none() {
                return Ok(outcome);
            }
            (
                format!("your labels are not used: {}", outcome.reason),
                None,
            )
        }
        Err(lack) if gate::needs_labels(current.shares()) => {
            has_learnt_labels = false;
            (
                format!("what was learnt from labels is dropped: {lack}"),
                None,
            )
        }
        Err(lack) => (lack, run.kept_from_labels()),
    };
    Ok(match adapted {
        Some(Ok(adapted)) if kept.is_some() || !has_learnt_labels => {
            run.without_labels(adapted, kept, &unused)
        }
        Some(Err(lack)) => nothing_learnt(format!("{lack}; {unused}")),
        _ => nothing_learnt(unused),
    })
}

/// Tells a lack of reviews, which is an answer, from a failure.
fn lacking<T>(outcome: Result<T, LearnError>) -> Result<Result<T, String>, LearnError> {
    match outcome {
        Ok(learnt) => Ok(Ok(learnt)),
        Err(LearnError::TooFew(lack)) => Ok(Err(lack)),
        Err(error) => Err(error),
    }
}

fn nothing_learnt(reason: String) -> Retrained {
    Retrained {
        decision: Decision::HoldBack,
        reason,
        model: None,
    }
}

struct Run<'a> {
    documents: &'a [Document],
    current: &'a Scorer,
    builtin: Option<Arc<Model>>,
    verdict: VerdictOptions,
}

/// A new model with its shares estimated, and what it and the model in use make of the sample.
struct Candidate {
    model: Model,
    held_out: HeldOut,
    trial: Trial,
}

impl Candidate {
    fn decided(self, outcome: Result<String, String>) -> Retrained {
        let (decision, reason) = match outcome {
            Ok(reason) => (Decision::Promote, reason),
            Err(reason) => (Decision::HoldBack, reason),
        };
        Retrained {
            decision,
            reason,
            model: Some((Arc::new(self.model), self.held_out)),
        }
    }
}

impl Run<'_> {
    fn with_labels(&self, taught: Learnt, beside: Option<&Adapted>) -> Retrained {
        let mut card = taught.card.clone();
        let mut candidate = self.candidate(taught, beside.map(|it| &it.learnt));
        let outcome = gate::admit_taught(&candidate.trial, self.current).map(|admitted| {
            card.auc_given_up = admitted.auc_given_up;
            admitted.words
        });
        candidate.model.card = card.to_json();
        candidate.decided(outcome)
    }

    fn without_labels(&self, adapted: Adapted, kept: Option<Learnt>, unused: &str) -> Retrained {
        let words = adapted.words;
        let (candidate, keeps) = match kept {
            Some(kept) => (
                self.candidate(kept, Some(&adapted.learnt)),
                ", and kept what was learnt from labels",
            ),
            None => (self.candidate(adapted.learnt, None), ""),
        };
        let outcome =
            gate::admit_adapted(&candidate.trial).map(|()| format!("{words}{keeps}; {unused}"));
        candidate.decided(outcome)
    }

    /// The detector that the model in use learnt from labels which are not here, moved to this stream.
    fn kept_from_labels(&self) -> Option<Learnt> {
        let model = self.current.model()?;
        let leading = &model.panels[0];
        if !leading.is_taught() || matches!(leading.weights, Weights::Format1(_)) {
            return None;
        }
        let mut panel = leading.clone();
        let detector = &leading.detectors[0];
        let score = |analyzer: &mut Analyzer, document: &Document| {
            analyzer.read(&document.text);
            let (margins, shape) = (leading.margins(analyzer).ok()?, analyzer.shape());
            Some(Scored {
                score: detector.log_odds(&margins, shape),
                shape,
            })
        };
        let stream = self
            .documents
            .par_iter()
            .filter(|it| it.role == Role::Unlabelled);
        let stream: Vec<Scored> = stream
            .map_init(Analyzer::default, score)
            .flatten()
            .collect();
        panel.detectors[0].calibration = match stream.len() {
            MIN_CLASS.. => calibrate::follow_bulk(&detector.calibration, &stream),
            _ => calibrate::unconfirmed(&detector.calibration),
        };
        let mut held_out = self.current.held_out().clone();
        held_out.retain(|&key, _| key == held_out_key(FakeKind::Taught, key));
        Some(Learnt {
            panel,
            terms: model.terms.clone(),
            card: Card::of(model),
            held_out,
        })
    }

    fn candidate(&self, mut leading: Learnt, beside: Option<&Learnt>) -> Candidate {
        let mut held_out = std::mem::take(&mut leading.held_out);
        let mut model = leading.into_model();
        if let Some(beside) = beside {
            model.panels.push(beside.panel.clone());
            held_out.extend(&beside.held_out);
        }
        let model = Arc::new(model);
        let scorer = Scorer::new(
            Some((model.clone(), held_out.clone())),
            self.builtin.clone(),
            self.verdict,
        );
        let mut trial = Trial::new(
            self.documents,
            &scorer,
            self.current,
            self.verdict.false_alarm_rate,
        );
        drop(scorer);
        trial.shares = shares::estimate(&trial.stream_ratios());
        let mut model = Arc::unwrap_or_clone(model);
        model.fake_share = 0.0;
        for detector in model.panels.iter_mut().flat_map(|it| &mut it.detectors) {
            detector.share = trial.shares[detector.kind as usize];
            model.fake_share += detector.share * trial.share_spoken_of(detector.kind);
        }
        Candidate {
            model,
            held_out,
            trial,
        }
    }
}
