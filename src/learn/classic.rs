//! The classic one-sided spy recipe without length matching, kept as the baseline in `docs/quality.md`.

use super::lengths::{Example, unweighted};
use super::spy::genuine_spies;
use super::views::{Linear, out_of_fold};
use super::{Corpus, Options, Role};
use crate::model::Weights;
use crate::review::Label;

pub struct Classic {
    /// A text is called fake when the first of its views is positive.
    pub weights: Weights,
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
        |examples: &[Example]| Linear::fit(corpus, examples, options, options.svm.linear_c[0]);
    let views = out_of_fold(corpus, |_| examples.clone(), fit);
    let agreeing = examples
        .iter()
        .filter(|example| (views[example.row][0] > 0.0) == example.fake)
        .count();
    Classic {
        weights: fit(&examples).to_weights(corpus),
        agreement: agreeing as f32 / examples.len() as f32,
    }
}
