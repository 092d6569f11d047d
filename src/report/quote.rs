//! One review, whole, with its evidence in plain words.

use askama::Template;

use super::words;
use crate::model::{Alarm, Explanation, FakeKind, Scorer};
use crate::store::{StoredReview, StoredSignal};
use crate::text::shortened;

/// Several times what any review site allows, so that only a file's junk is cut.
const MAX_TEXT_CHARS: usize = 40_000;

/// Part of a text.
#[derive(Debug, PartialEq)]
pub struct Piece {
    pub text: String,
    pub is_marked: bool,
}

impl Piece {
    pub fn new(text: &str, is_marked: bool) -> Self {
        Self {
            text: text.into(),
            is_marked,
        }
    }
}

#[derive(Template)]
#[template(path = "quote.html")]
pub struct Quote {
    review: StoredReview,
    link: Option<String>,
    pieces: Vec<Piece>,
    against: Vec<String>,
    in_favour: Vec<String>,
}

pub fn text_of(review: &StoredReview) -> String {
    shortened(review.text.as_deref().unwrap_or_default(), MAX_TEXT_CHARS).into_owned()
}

impl Quote {
    pub fn new(review: StoredReview, scorer: &Scorer) -> Self {
        let text = text_of(&review);
        let explanation = scorer.explain_of_item(&text, review.provenance, review.item.as_deref());
        let accusation = accusation(&explanation).filter(|_| review.verdict != "likely_genuine");
        // Every text has phrases that lean one way. They are evidence only if the whole is accused.
        let pieces = match accusation {
            Some(_) => marked(&text, &explanation),
            None => vec![Piece::new(&text, false)],
        };
        let mut against: Vec<String> = accusation.into_iter().map(String::from).collect();
        let mut in_favour = Vec::new();
        for signal in review.signals.iter().filter(|signal| signal.is_telling()) {
            let side = if signal.weight > 0.0 {
                &mut against
            } else {
                &mut in_favour
            };
            side.push(plainly(signal, &review));
        }
        Self {
            link: words::link(review.url.as_deref()),
            review,
            pieces,
            against,
            in_favour,
        }
    }

    fn standing(&self) -> String {
        match &self.review.label {
            Some(label) => format!("ruled {label}"),
            None if self.review.verdict == "unscored" => "not judged".into(),
            None => self.review.verdict.replace('_', " "),
        }
    }

    /// Nothing short of a ruling is certain.
    fn chance(&self) -> String {
        format!("{:.0}%", (self.review.risk * 100.0).clamp(1.0, 99.0))
    }
}

fn accusation(explanation: &Explanation) -> Option<&'static str> {
    let (kind, evidence) = explanation.opinion.loudest()?;
    (evidence.alarm != Alarm::Quiet).then_some(match kind {
        FakeKind::Machine => "the wording reads as machine-written, the marked phrases most of all",
        FakeKind::Paid => {
            "the wording is like that of paid reviews, the marked phrases most of all"
        }
        FakeKind::Taught => {
            "the wording is like that of known fakes, the marked phrases most of all"
        }
    })
}

/// The explanation holds a normalised text, and only its beginning, so its phrases are looked up
/// in the review as it was posted.
fn marked(text: &str, explanation: &Explanation) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let mut rest = text;
    for (phrase, push) in explanation.pieces() {
        if push.is_some_and(|push| push > 0.0)
            && let Some((before, after)) = rest.split_once(phrase)
        {
            pieces.extend([Piece::new(before, false), Piece::new(phrase, true)]);
            rest = after;
        }
    }
    pieces.push(Piece::new(rest, false));
    pieces
}

fn plainly(signal: &StoredSignal, review: &StoredReview) -> String {
    match (signal.signal.as_str(), review.incident) {
        ("burst", Some(incident)) => format!("it is part of incident {incident}"),
        ("one_star", _) => "it gives the lowest rating".into(),
        ("one_review_author", _) => "the author has no other review among those collected".into(),
        ("among_newcomers", _) if signal.weight > 0.0 => {
            "many like ratings of the same weeks came from briefly active accounts".into()
        }
        ("among_newcomers", _) => {
            "like ratings of the same weeks came from established accounts".into()
        }
        _ => signal.detail.replace("stored review", "collected review"),
    }
}
