//! Cross-validation of the whole recipe: the spy step, the grid search and the thresholds are redone in each fold.

use std::sync::Arc;

use super::metrics::Outcome;
use super::{Corpus, Document, LearnError, Options, teach};
use crate::model::{HeldOut, Scorer, VerdictOptions};
use crate::text::Analyzer;

/// The outcome for each labelled document, with its position. `done` is called after each fold.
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
        let model = teach(&used, options)
            .map_err(|error| match error {
                LearnError::TooFew(lack) => LearnError::TooFew(format!(
                    "one label in {folds} is left out to test on; without those, {lack}"
                )),
                error => error,
            })?
            .into_model();
        let scorer = Scorer::new(Some((Arc::new(model), HeldOut::default())), None, verdict);
        for row in held {
            if let Some(label) = row.role.label() {
                analyzer.read(outer.text(row));
                let opinion = scorer.opinion(&mut analyzer, documents[row.document].provenance);
                let outcome = Outcome::of(&opinion, label);
                outcomes.push((row.document, outcome));
            }
        }
        done();
    }
    Ok(outcomes)
}
