//! Cross-validation of the whole recipe: the spy step, the grid search and the thresholds are redone in each fold.

use std::sync::Arc;

use super::metrics::Outcome;
use super::{Corpus, Document, LearnError, Options, Role, train};
use crate::model::{HeldOut, ModelKind, Scorer, VerdictOptions};
use crate::review::{Label, Provenance, Verdict};
use crate::text::Analyzer;

impl Outcome {
    pub fn of(
        scorer: &Scorer,
        analyzer: &mut Analyzer,
        text: &str,
        provenance: Provenance,
        label: Label,
    ) -> Self {
        analyzer.read(text);
        let (opinion, _) = scorer.judge(analyzer, provenance);
        let flagged = opinion.verdict() == Verdict::LikelyFake;
        Self {
            fake: label == Label::Fake,
            score: opinion.score.unwrap_or(0.5),
            flagged,
        }
    }
}

/// The outcome for each document labelled by folder, with its position. `done` is called after each fold.
pub fn cross_validate(
    documents: &[Document],
    options: &Options,
    verdict: VerdictOptions,
    folds: usize,
    done: impl Fn(),
) -> Result<Vec<(usize, Outcome)>, LearnError> {
    let outer = Corpus::new(
        documents,
        &Options {
            folds,
            ..options.clone()
        },
    );
    let (mut outcomes, mut analyzer) = (Vec::new(), Analyzer::default());
    for fold in 0..folds {
        let (held, used): (Vec<_>, Vec<_>) = outer.rows.iter().partition(|row| row.fold == fold);
        let used: Vec<Document> = used
            .iter()
            .map(|row| documents[row.document].clone())
            .collect();
        let model = train(&Corpus::new(&used, options), options, ModelKind::Trained)?.model;
        let scorer = Scorer::new(Some((Arc::new(model), HeldOut::default())), None, verdict);
        for row in held {
            if let Role::Known(label) = row.role {
                let outcome = Outcome::of(
                    &scorer,
                    &mut analyzer,
                    outer.text(row),
                    Provenance::default(),
                    label,
                );
                outcomes.push((row.document, outcome));
            }
        }
        done();
    }
    Ok(outcomes)
}
