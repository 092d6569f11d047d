//! Finds the phrases that moved a score.

use std::ops::Range;

use super::{Opinion, Panel};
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
    text: String,
    /// In the order of the text.
    phrases: Vec<Phrase>,
}

impl Explanation {
    pub(super) fn new(opinion: Opinion, text: &str, pairs: Vec<Phrase>) -> Self {
        Self {
            opinion,
            text: text.into(),
            phrases: each_way(pairs, text),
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

/// Every pair of neighbouring words, with the push of all the features that end at either.
pub(super) fn pairs(panel: &Panel, blend: &[f32], analyzer: &Analyzer) -> Vec<Phrase> {
    let text = analyzer.text().as_bytes();
    let apostrophe = |bytes: &[u8]| bytes.starts_with(b"'") || bytes.starts_with("’".as_bytes());
    let after_apostrophe =
        |at: usize| text[..at].ends_with(b"'") || text[..at].ends_with("’".as_bytes());
    let is_mark = |span: &Range<usize>| {
        text[span.start].is_ascii_punctuation() || apostrophe(&text[span.start..])
    };
    let mut previous: Option<(Range<usize>, f32)> = None;
    let mut phrases = Vec::with_capacity(text.len() / 4);
    analyzer.each_token(panel.features, |span, features| {
        // ". The" and "t wait" are features, but no phrases that a reader would recognise.
        if is_mark(&span) {
            previous = None;
            return;
        }
        let own = panel.push(features, blend);
        if let Some((before, earlier)) = previous.replace((span.clone(), own))
            && !after_apostrophe(before.start)
            && !apostrophe(&text[span.end..])
        {
            phrases.push(Phrase {
                span: before.start..span.end,
                push: earlier + own,
            });
        }
    });
    phrases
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
            apart && text.as_bytes()[other.span.clone()] != text.as_bytes()[best.span.clone()]
        });
        chosen.push(best);
    }
    chosen
}

/// The strongest phrases each way, in the order of the text.
fn each_way(mut pairs: Vec<Phrase>, text: &str) -> Vec<Phrase> {
    let mut found = strongest(pairs.clone(), text, 1.0, SHOWN_EACH_WAY);
    pairs.retain(|pair| {
        found
            .iter()
            .all(|fake| pair.span.end <= fake.span.start || fake.span.end <= pair.span.start)
    });
    found.extend(strongest(pairs, text, -1.0, SHOWN_EACH_WAY));
    let strongest = found
        .iter()
        .fold(0.0f32, |most, phrase| most.max(phrase.push.abs()));
    found.retain(|phrase| phrase.push.abs() >= FAINT * strongest);
    found.sort_by_key(|phrase| phrase.span.start);
    found
}

/// The most fake phrases, quoted for a reason.
pub(super) fn quote(pairs: Vec<Phrase>, text: &str) -> Option<String> {
    let mut quoted = String::with_capacity(64);
    for phrase in strongest(pairs, text, 1.0, IN_REASON) {
        quoted.push_str(if quoted.is_empty() { "“" } else { ", “" });
        for word in text[phrase.span].split_whitespace() {
            quoted.extend([word, " "]);
        }
        quoted.pop();
        quoted.push('”');
    }
    (!quoted.is_empty()).then_some(quoted)
}
