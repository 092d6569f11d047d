//! Recovers the spelling of a model's most telling words and pairs, which it knows only as hashes.

use foldhash::HashMap;

use super::Corpus;
use crate::model::{Panel, Term};
use crate::text::{Analyzer, Feature, FeatureKind};

const EACH_WAY: usize = 100;
/// A phrase that so many reviews share belongs to none of them.
const MIN_REVIEWS: u32 = 10;

pub fn telling(corpus: &Corpus, panel: &Panel) -> Vec<Term> {
    let mut example = vec![0; corpus.width()];
    for (at, row) in corpus.rows.iter().enumerate() {
        for &column in &row.columns {
            example[column as usize] = at;
        }
    }
    let leading = &panel.detectors[0];
    let blend = leading.blend(None, leading.calibration.typical_shape());
    let push = panel.pusher(&blend);
    let mut ranked: Vec<(f32, usize)> = (0..corpus.width())
        .filter(|&column| corpus.counts[column] >= MIN_REVIEWS)
        .map(|column| (push(&[corpus.features[column]]), column))
        .collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut analyzer = Analyzer::default();
    let mut term = |&(weight, column): &(f32, usize)| {
        analyzer.read(corpus.text(&corpus.rows[example[column]]));
        if panel.stemming {
            analyzer.stem();
        }
        Some(Term {
            text: spellings(&analyzer).remove(&corpus.features[column])?,
            weight,
        })
    };
    let mut terms: Vec<Term> = ranked
        .iter()
        .take_while(|r| r.0 > 0.0)
        .filter_map(&mut term)
        .take(EACH_WAY)
        .collect();
    terms.extend(
        ranked
            .iter()
            .rev()
            .take_while(|r| r.0 < 0.0)
            .filter_map(&mut term)
            .take(EACH_WAY),
    );
    terms
}

/// The words and pairs of the analyzer's text. Those with digits are left out: all numbers of a length are one feature.
fn spellings(analyzer: &Analyzer) -> HashMap<Feature, String> {
    let mut found = HashMap::default();
    let mut previous = None;
    // Every kind of feature set has the same words and pairs.
    analyzer.each_token(FeatureKind::Wording, |span, features| {
        let (token, pair) = (features[0], features[1]);
        let both = previous
            .replace(span.start)
            .map(|start| (pair, start..span.end));
        for (feature, span) in [(token, span)].into_iter().chain(both) {
            let text = &analyzer.text()[span];
            if text.starts_with(char::is_alphabetic) && !text.contains(|c: char| c.is_ascii_digit())
            {
                found.insert(
                    feature,
                    text.to_lowercase()
                        .split_whitespace()
                        .collect::<Vec<_>>()
                        .join(" "),
                );
            }
        }
    });
    found
}
