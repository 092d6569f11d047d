//! The classic one-sided spy recipe without length matching, kept as the baseline in `docs/quality.md`.

use super::experts::{Fit, out_of_fold};
use super::lengths::{Example, unweighted};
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
    let fit =
        |examples: &[Example]| Fit::one_svm(corpus, examples, options, options.svm.linear_c[0]);
    let fit_without = |fold| {
        let mut others = examples.clone();
        others.retain(|example| corpus.rows[example.row].fold != fold);
        fit(&others)
    };
    let margins = out_of_fold(
        corpus,
        &(0..corpus.folds).map(fit_without).collect::<Vec<_>>(),
    );
    let agreeing = examples
        .iter()
        .filter(|example| (margins[example.row][0] > 0.0) == example.fake)
        .count();
    Classic {
        table: fit(&examples).to_table(corpus),
        agreement: agreeing as f32 / examples.len() as f32,
    }
}
