//! Recovers the spelling of a model's most telling words and pairs, which it knows only as hashes.
//!
//! A term's weight is the geometric mean of its push in the model and of how far its use leans the same way. The
//! largest pushes alone belong to rare words, and to the subjects of one source.

use super::Corpus;
use crate::model::{Panel, Term};
use crate::review::Label;
use crate::text::{Analyzer, Language};

const EACH_WAY: usize = 100;
/// A phrase that so many reviews share belongs to none of them.
const MIN_REVIEWS: u32 = 10;
/// In each fold, a term is taken to occur in this share of both classes besides. A rarer one can lean only a little.
const BASE_RATE: f32 = 0.003;

/// A count of reviews in one fold.
#[derive(Clone, Copy, Default)]
struct Tally {
    fakes: u32,
    others: u32,
}

impl Tally {
    fn add(&mut self, fake: bool) {
        self.fakes += u32::from(fake);
        self.others += u32::from(!fake);
    }
}

/// Where the commoner columns occur among the reviews in one language.
struct Usage {
    /// By fold.
    totals: Vec<Tally>,
    /// By column, then by fold.
    tallies: Vec<Tally>,
    /// By column.
    example_rows: Vec<usize>,
}

impl Usage {
    fn count(corpus: &Corpus, language: Language) -> Self {
        let width = corpus.counts.partition_point(|&it| it >= MIN_REVIEWS);
        let mut usage = Self {
            totals: vec![Tally::default(); corpus.folds],
            tallies: vec![Tally::default(); width * corpus.folds],
            example_rows: vec![0; width],
        };
        let rows = corpus.rows.iter().enumerate();
        for (at, row) in rows.filter(|(_, row)| row.shape.language == language) {
            let fake = row.role.label() == Some(Label::Fake);
            usage.totals[row.fold].add(fake);
            let columns = row.columns.iter().map(|&it| it as usize);
            for column in columns.filter(|&it| it < width) {
                usage.tallies[column * corpus.folds + row.fold].add(fake);
                usage.example_rows[column] = at;
            }
        }
        usage
    }

    /// The mean over the folds of the log ratio of its rates in fakes and in others. The built-in model's folds are
    /// whole sources, so the subject of one counts for little.
    fn lean(&self, column: usize) -> f32 {
        let folds = self.totals.len();
        let tallies = &self.tallies[column * folds..][..folds];
        if tallies.iter().map(|it| it.fakes + it.others).sum::<u32>() < MIN_REVIEWS {
            return 0.0;
        }
        let rate = |count: u32, total: u32| count as f32 / total.max(1) as f32 + BASE_RATE;
        let log_ratio = |(own, all): (&Tally, &Tally)| {
            (rate(own.fakes, all.fakes) / rate(own.others, all.others)).ln()
        };
        tallies.iter().zip(&self.totals).map(log_ratio).sum::<f32>() / folds as f32
    }
}

/// The terms of the panel's main language that point to fake, and then those that point to genuine, strongest first.
pub fn telling(corpus: &Corpus, panel: &Panel) -> Vec<Term> {
    let leading = &panel.detectors[0];
    let shape = leading.calibration.typical_shape();
    let blend = leading.blend(None, shape);
    let pusher = panel.pusher(&blend);
    let usage = Usage::count(corpus, shape.language);
    let weight = |column: usize| {
        let push = pusher(&[corpus.features[column]]);
        (push * usage.lean(column)).max(0.0).sqrt().copysign(push)
    };
    let mut ranked: Vec<(f32, usize)> = (0..usage.example_rows.len())
        .filter(|&column| corpus.features[column].is_word_or_pair())
        .map(|column| (weight(column), column))
        .collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));

    let mut analyzer = Analyzer::default();
    let mut term = |&(weight, column): &(f32, usize)| {
        analyzer.read(corpus.text(&corpus.rows[usage.example_rows[column]]));
        let feature = corpus.features[column];
        let text = panel.as_read(&mut analyzer, |read| read.spelling(feature))?;
        Some(Term { text, weight })
    };
    let fake = ranked.iter().take_while(|it| it.0 > 0.0);
    let genuine = ranked.iter().rev().take_while(|it| it.0 < 0.0);
    let mut terms: Vec<Term> = fake.filter_map(&mut term).take(EACH_WAY).collect();
    terms.extend(genuine.filter_map(&mut term).take(EACH_WAY));
    terms
}
