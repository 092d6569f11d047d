//! The classic one-sided spy recipe without length matching, kept as the baseline in `docs/quality.md`.

use super::experts::{one_svm_each, out_of_fold};
use super::lengths::unweighted;
use super::spy::genuine_spies;
use super::{Corpus, Options, Role};
use crate::model::Table;
use crate::review::Label;

pub struct Classic {
    /// A text is called fake when its one margin is positive.
    pub table: Table,
    /// Cross-validated agreement with its own inferred labels, which flatters it.
    pub agreement: f32,
}

pub fn train(corpus: &Corpus, options: &Options) -> Classic {
    let (genuine, stream) = (
        corpus.labelled(Label::Genuine),
        corpus.select(|role| role == Role::Unlabelled),
    );
    let votes = genuine_spies(corpus, &genuine, &stream, options, |_, fake, genuine| {
        unweighted(fake, genuine)
    });
    let mut fake = corpus.labelled(Label::Fake);
    fake.extend(stream.into_iter().filter(|&row| votes.is_candidate(row)));
    let examples = unweighted(&fake, &genuine);
    let outside = |fold| {
        let mut others = examples.clone();
        others.retain(|example| corpus.rows[example.row].fold != fold);
        others
    };
    // One past the last fold leaves nothing out.
    let sets: Vec<_> = (0..=corpus.folds).map(outside).collect();
    let fits = one_svm_each(corpus, &sets, options);
    let margins = out_of_fold(corpus, &fits);
    let agreeing = examples
        .iter()
        .filter(|example| (margins[example.row][0] > 0.0) == example.fake)
        .count();
    Classic {
        table: fits[corpus.folds].to_table(corpus),
        agreement: agreeing as f32 / examples.len() as f32,
    }
}
