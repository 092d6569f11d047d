//! Finds the phrases that moved a score.

use std::ops::Range;

use super::{Opinion, Panel};
use crate::text::{self, Analyzer};

const IN_REASON: usize = 3;
const SHOWN_EACH_WAY: usize = 8;
/// A phrase with less than this share of the strongest push is not worth marking.
const FAINT: f32 = 0.2;

/// A stretch of [`Analyzer::text`]. A positive push points to fake.
#[derive(Clone, Debug)]
pub(super) struct Phrase {
    span: Range<usize>,
    push: f32,
}

pub struct Explanation {
    pub opinion: Opinion,
    text: String,
    /// In the order of the text.
    phrases: Vec<Phrase>,
}

impl Explanation {
    pub(super) fn new(opinion: Opinion, text: &str, phrases: Vec<Phrase>) -> Self {
        Self {
            opinion,
            text: text.into(),
            phrases: each_way(phrases, text),
        }
    }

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

/// Every phrase of the analyzer's text, with the push of all the features that end in it.
pub(super) fn phrases(panel: &Panel, blend: &[f32], analyzer: &mut Analyzer) -> Vec<Phrase> {
    let push = panel.pusher(blend);
    let mut by_token = vec![0.0; analyzer.token_count()];
    panel.as_read(analyzer, |read| {
        read.each_token(panel.features, |at, features| {
            by_token[at] += push(features)
        });
    });
    let weighed = |phrase: text::Phrase| Phrase {
        span: phrase.span,
        push: by_token[phrase.tokens].iter().sum(),
    };
    analyzer.phrases().into_iter().map(weighed).collect()
}

/// The `count` phrases that push hardest in the direction of `sign`, none overlapping or repeating another.
fn strongest(mut phrases: Vec<Phrase>, text: &str, sign: f32, count: usize) -> Vec<Phrase> {
    let mut chosen = Vec::with_capacity(count);
    while chosen.len() < count {
        let best = phrases.iter().reduce(|best, next| {
            if next.push * sign > best.push * sign {
                next
            } else {
                best
            }
        });
        let Some(best) = best.filter(|best| best.push * sign > 0.0).cloned() else {
            break;
        };
        phrases.retain(|other| {
            let apart = other.span.end <= best.span.start || best.span.end <= other.span.start;
            apart && text.as_bytes()[other.span.clone()] != text.as_bytes()[best.span.clone()]
        });
        chosen.push(best);
    }
    chosen
}

/// The strongest phrases each way, in the order of the text.
fn each_way(mut phrases: Vec<Phrase>, text: &str) -> Vec<Phrase> {
    let mut found = strongest(phrases.clone(), text, 1.0, SHOWN_EACH_WAY);
    phrases.retain(|phrase| {
        found
            .iter()
            .all(|fake| phrase.span.end <= fake.span.start || fake.span.end <= phrase.span.start)
    });
    found.extend(strongest(phrases, text, -1.0, SHOWN_EACH_WAY));
    let strongest = found
        .iter()
        .fold(0.0f32, |most, phrase| most.max(phrase.push.abs()));
    found.retain(|phrase| phrase.push.abs() >= FAINT * strongest);
    found.sort_by_key(|phrase| phrase.span.start);
    found
}

/// The most fake phrases, quoted for a reason.
pub(super) fn quote(phrases: Vec<Phrase>, text: &str) -> Option<String> {
    let mut quoted = String::with_capacity(64);
    for phrase in strongest(phrases, text, 1.0, IN_REASON) {
        quoted.push_str(if quoted.is_empty() { "“" } else { ", “" });
        for word in text[phrase.span].split_whitespace() {
            quoted.extend([word, " "]);
        }
        quoted.pop();
        quoted.push('”');
    }
    (!quoted.is_empty()).then_some(quoted)
}
