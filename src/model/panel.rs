//! Experts that share one table of weights, and the detectors that join them.

use serde::{Deserialize, Serialize};

use super::{Abstention, Detector, FakeKind, MIN_WORDS, Margins, Roster, Table, format1};
use crate::text::{Analyzer, Feature, FeatureKind};

/// A panel must know this share of a text's distinct words to judge it.
const MIN_KNOWN_WORDS: f32 = 0.5;

#[derive(Clone, Serialize, Deserialize)]
pub enum Weights {
    Table(Table),
    Format1(format1::Weights),
}

/// The mean of one expert's fakes, by slot. Adapting the expert to a site leaves its margin unchanged.
#[derive(Clone, Serialize, Deserialize)]
pub struct Anchor(pub Vec<(u32, f32)>);

#[derive(Clone, Serialize, Deserialize)]
pub struct Panel {
    pub features: FeatureKind,
    pub stemming: bool,
    pub weights: Weights,
    /// Never empty.
    pub detectors: Vec<Detector>,
    /// Only the built-in model has them, for each expert of its first detector.
    pub anchors: Vec<Anchor>,
    /// Format 1 kept none.
    pub trained_on: Option<Roster>,
}

/// Says how hard a few features push toward fake.
pub type Pusher<'a> = Box<dyn Fn(&[Feature]) -> f32 + 'a>;

impl Panel {
    pub fn is_taught(&self) -> bool {
        self.detectors[0].kind == FakeKind::Taught
    }

    /// Each expert's margin for the analyzer's text.
    pub fn margins(&self, analyzer: &mut Analyzer) -> Result<Margins, Abstention> {
        let shape = analyzer.shape();
        if shape.words < MIN_WORDS {
            return Err(Abstention::TooShort);
        }
        if !self.detectors.iter().any(|it| it.knows(shape.language)) {
            return Err(Abstention::UnknownLanguage);
        }
        self.as_read(analyzer, |analyzer| {
            let features = match &self.weights {
                Weights::Table(table) => {
                    analyzer.features_announced(self.features, table.prefetcher())
                }
                Weights::Format1(_) => analyzer.features(self.features),
            };
            let (margins, known_words) = match &self.weights {
                Weights::Table(table) => table.margins(features),
                Weights::Format1(weights) => weights.margins(features),
            };
            let words: u32 = features.iter().map(|it| u32::from(it.is_word())).sum();
            if (known_words as f32) < MIN_KNOWN_WORDS * words as f32 {
                return Err(Abstention::UnknownWords);
            }
            Ok(margins)
        })
    }

    /// `blend` is from [`Detector::blend`].
    pub fn pusher<'a>(&'a self, blend: &'a [f32]) -> Pusher<'a> {
        /// Brings a table's weights, which include their IDF, to the scale of the first format's.
        const TYPICAL_IDF: f32 = 4.0;
        match &self.weights {
            Weights::Table(table) => {
                let blended = table.blended(blend);
                Box::new(move |features| blended(features) / TYPICAL_IDF)
            }
            Weights::Format1(weights) => {
                Box::new(|features| features.iter().map(|&it| weights.push(it, blend)).sum())
            }
        }
    }

    /// Runs `work` on the text as this panel reads it, and leaves the analyzer unstemmed for the next.
    pub fn as_read<T>(&self, analyzer: &mut Analyzer, work: impl FnOnce(&mut Analyzer) -> T) -> T {
        if !self.stemming {
            return work(analyzer);
        }
        let text = analyzer.text().to_owned();
        analyzer.stem();
        let result = work(analyzer);
        analyzer.read(&text);
        result
    }

    pub(super) fn is_whole(&self) -> bool {
        let experts = match &self.weights {
            Weights::Table(table) => table.experts(),
            Weights::Format1(_) => format1::VIEWS,
        };
        !self.detectors.is_empty() && self.detectors.iter().all(|it| it.is_whole(experts))
    }
}
