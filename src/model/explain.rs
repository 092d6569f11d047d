//! Finds the phrases that moved a score.

use std::ops::Range;

use super::{Model, Opinion, Weight};
use crate::text::Analyzer;

const IN_REASON: usize = 3;
const SHOWN_EACH_WAY: usize = 8;
/// A phrase with less than this share of the strongest push is not worth marking.
const FAINT: f32 = 0.2;

/// Two neighbouring tokens of [`Analyzer::text`]. A positive push points to fake.
#[derive(Clone, Debug)]
pub(super) struct Phrase {
    span: Range<usize>,
    push: f32,
}

pub struct Explanation {
    pub opinion: Opinion,
    pub(super) text: String,
    /// In the order of the text.
    pub(super) phrases: Vec<Phrase>,
}

impl Explanation {
    /// The whole text in pieces; a telling phrase comes with its push.
    pub fn pieces(&self) -> impl Iterator<Item = (&str, Option<f32>)> {
        let gaps = std::iter::once(0).chain(self.phrases.iter().map(|phrase| phrase.span.end));
        gaps.zip(self.phrases.iter().map(Some).chain([None]))
            .flat_map(|(start, phrase)| {
                let gap =
                    &self.text[start..phrase.map_or(self.text.len(), |phrase| phrase.span.start)];
                std::iter::once((gap, None)).chain(
                    phrase.map(|phrase| (&self.text[phrase.span.clone()], Some(phrase.push))),
                )
            })
    }
}

impl Model {
    /// A feature's part in both views, each in units of its own spread.
    pub fn push(&self, weight: Weight) -> f32 {
        /// The SVM view divides by the root of the summed squared IDFs, the Bayes view by the root of the count.
        const TYPICAL_IDF: f32 = 4.0;
        let [svm, bayes] = self.surface.spread();
        weight.svm / TYPICAL_IDF / svm + weight.bayes / bayes
    }
}

/// Every pair of neighbouring tokens, with the push of both and of the pair.
fn pairs(model: &Model, analyzer: &Analyzer) -> Vec<Phrase> {
    let weight = model.weights.lookup();
    let push = |feature| model.push(weight(feature));
    let text = analyzer.text().as_bytes();
    let apostrophe = |bytes: &[u8]| bytes.starts_with(b"'") || bytes.starts_with("’".as_bytes());
    let after_apostrophe =
        |at: usize| text[..at].ends_with(b"'") || text[..at].ends_with("’".as_bytes());
    let is_mark = |span: &Range<usize>| {
        text[span.start].is_ascii_punctuation() || apostrophe(&text[span.start..])
    };
    let mut previous: Option<(Range<usize>, f32)> = None;
    let phrases =
        analyzer
            .features_by_token()
            .filter_map(|(span, [token, pair, prefix, cased])| {
                let own = push(token) + push(prefix) + push(cased);
                let (before, earlier) = previous.replace((span.clone(), own))?;
                // ". The" and "t wait" are features, but no phrases that a reader would recognise.
                (!is_mark(&before)
                    && !is_mark(&span)
                    && !after_apostrophe(before.start)
                    && !apostrophe(&text[span.end..]))
                .then(|| Phrase {
                    span: before.start..span.end,
                    push: earlier + own + push(pair),
                })
            });
    phrases.collect()
}

/// The `count` pairs that push hardest in the direction of `sign`, none overlapping or repeating another.
fn strongest(mut pairs: Vec<Phrase>, text: &str, sign: f32, count: usize) -> Vec<Phrase> {
    let mut chosen = Vec::with_capacity(count);
    while chosen.len() < count {
        let best = pairs.iter().reduce(|best, next| {
            if next.push * sign > best.push * sign {
                next
            } else {
                best
            }
        });
        let Some(best) = best.filter(|best| best.push * sign > 0.0).cloned() else {
            break;
        };
        pairs.retain(|other| {
            let apart = other.span.end <= best.span.start || best.span.end <= other.span.start;
            apart
                && (other.push != best.push || text[other.span.clone()] != text[best.span.clone()])
        });
        chosen.push(best);
    }
    chosen
}

/// The strongest phrases each way, in the order of the text.
pub(super) fn phrases(model: &Model, analyzer: &Analyzer) -> Vec<Phrase> {
    let mut pairs = pairs(model, analyzer);
    let mut found = strongest(pairs.clone(), analyzer.text(), 1.0, SHOWN_EACH_WAY);
    pairs.retain(|pair| {
        found
            .iter()
            .all(|fake| pair.span.end <= fake.span.start || fake.span.end <= pair.span.start)
    });
    found.extend(strongest(pairs, analyzer.text(), -1.0, SHOWN_EACH_WAY));
    let strongest = found
        .iter()
        .fold(0.0f32, |most, phrase| most.max(phrase.push.abs()));
    found.retain(|phrase| phrase.push.abs() >= FAINT * strongest);
    found.sort_by_key(|phrase| phrase.span.start);
    found
}

/// The most fake phrases, quoted for a reason.
pub(super) fn top_phrases(model: &Model, analyzer: &Analyzer) -> Option<String> {
    let mut quoted = String::with_capacity(64);
    for phrase in strongest(pairs(model, analyzer), analyzer.text(), 1.0, IN_REASON) {
        quoted.push_str(if quoted.is_empty() { "“" } else { ", “" });
        for word in analyzer.text()[phrase.span].split_whitespace() {
            quoted.extend([word, " "]);
        }
        quoted.pop();
        quoted.push('”');
    }
    (!quoted.is_empty()).then_some(quoted)
}
