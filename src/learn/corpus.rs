//! Training texts as rows of column numbers, dealt into folds.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::{Options, families};
use crate::model::{MIN_WORDS, Weights};
use crate::review::{Label, Provenance};
use crate::text::{Analyzer, Feature, Shape, Sketch};

/// No family of near-copies has more rows than this in one role, so a flood of one text teaches little.
const ROWS_PER_FAMILY: usize = 3;
/// About 600 words. It bounds the memory of a run whatever the length of the reviews.
const FEATURES_PER_ROW: usize = 1200;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    /// Labelled by its folder.
    Known(Label),
    /// Labelled by an analyst, who mostly looks at flagged reviews: it trains, but sets no threshold and no metric.
    Ruled(Label),
    #[default]
    Unlabelled,
}

impl Role {
    pub fn label(self) -> Option<Label> {
        match self {
            Self::Known(label) | Self::Ruled(label) => Some(label),
            Self::Unlabelled => None,
        }
    }
}

#[derive(Clone, Default)]
pub struct Document {
    pub text: String,
    pub role: Role,
    pub provenance: Provenance,
    /// Equal for reviews of one item; 0 for none.
    pub item: u32,
    /// Seen only in label folders, so it may come from another site.
    pub teaching_only: bool,
}

pub struct Row {
    /// The position of its document.
    pub document: usize,
    pub role: Role,
    pub shape: Shape,
    pub fold: usize,
    pub(super) columns: Vec<u32>,
}

pub struct Corpus<'a> {
    pub documents: &'a [Document],
    pub rows: Vec<Row>,
    /// The feature of each column, ascending.
    pub(super) features: Vec<Feature>,
    /// How many rows have each column.
    pub(super) counts: Vec<u32>,
    pub(super) folds: usize,
}

impl<'a> Corpus<'a> {
    pub fn new(documents: &'a [Document], options: &Options) -> Self {
        let mut corpus = Self::read(documents, options, options.features.stemming);
        let mut all: Vec<u32> = corpus
            .rows
            .iter()
            .flat_map(|row| &row.columns)
            .copied()
            .collect();
        all.par_sort_unstable();
        let counted = all
            .chunk_by(|a, b| a == b)
            .map(|run| (Feature(run[0]), run.len()));
        let common: Vec<_> = counted
            .filter(|&(_, count)| count >= options.features.min_count as usize)
            .collect();
        let rivals = common.chunk_by(|a, b| Weights::slot(a.0) == Weights::slot(b.0));
        corpus.number(
            rivals
                .filter_map(|rivals| Some(rivals.iter().max_by_key(|rival| rival.1)?.0))
                .collect(),
        );
        corpus
    }

    /// With the columns of an existing model.
    pub(super) fn over(
        documents: &'a [Document],
        options: &Options,
        model: &crate::model::Model,
    ) -> Self {
        let mut corpus = Self::read(documents, options, model.stemming);
        corpus.rows.retain(|row| model.accepts(row.shape).is_ok());
        corpus.number(model.weights.iter().map(|(feature, _)| feature).collect());
        corpus
    }

    /// Rows still hold raw features. They are ordered by content, so the order of the input does not matter.
    fn read(documents: &'a [Document], options: &Options, stemming: bool) -> Self {
        let read = documents.par_iter().enumerate().map_init(
            Analyzer::default,
            |analyzer, (at, document)| {
                analyzer.read(&document.text);
                let sketch = analyzer.sketch();
                if stemming {
                    analyzer.stem();
                }
                let columns = analyzer
                    .features()
                    .iter()
                    .take(FEATURES_PER_ROW)
                    .map(|feature| feature.0)
                    .collect();
                (
                    Row {
                        document: at,
                        role: document.role,
                        shape: analyzer.shape(),
                        fold: 0,
                        columns,
                    },
                    sketch,
                )
            },
        );
        let mut read: Vec<(Row, Sketch)> = read
            .filter(|(row, _)| row.shape.words >= MIN_WORDS)
            .collect();
        read.sort_by_key(|(row, _)| (row.shape.print, row.role));
        // A labelled text sorts before the same text unlabelled, which would only contradict it.
        read.dedup_by(|(row, _), (kept, _)| {
            row.shape.print == kept.shape.print
                && (row.role == kept.role || row.role == Role::Unlabelled)
        });
        let (mut rows, sketches): (Vec<Row>, Vec<Sketch>) = read.into_iter().unzip();
        let surplus = deal(&mut rows, &sketches, options);
        rows.retain(|row| !surplus.contains(&row.document));
        Self {
            documents,
            rows,
            features: Vec::new(),
            counts: Vec::new(),
            folds: options.folds,
        }
    }

    fn number(&mut self, features: Vec<Feature>) {
        let columns: HashMap<u32, u32> =
            features.iter().map(|feature| feature.0).zip(0..).collect();
        self.rows.par_iter_mut().for_each(|row| {
            row.columns = row
                .columns
                .iter()
                .filter_map(|feature| columns.get(feature).copied())
                .collect();
        });
        self.counts = vec![0; features.len()];
        self.rows
            .iter()
            .flat_map(|row| &row.columns)
            .for_each(|&column| self.counts[column as usize] += 1);
        self.features = features;
    }

    pub fn text(&self, row: &Row) -> &'a str {
        &self.documents[row.document].text
    }

    pub(super) fn width(&self) -> usize {
        self.features.len()
    }

    /// The positions of the rows whose role passes the test.
    pub fn select(&self, test: impl Fn(Role) -> bool) -> Vec<usize> {
        (0..self.rows.len())
            .filter(|&at| test(self.rows[at].role))
            .collect()
    }

    pub(super) fn outside(&self, fold: usize, rows: &[usize]) -> Vec<usize> {
        rows.iter()
            .copied()
            .filter(|&row| self.rows[row].fold != fold)
            .collect()
    }

    pub fn labelled(&self, label: Label) -> Vec<usize> {
        self.select(|role| role.label() == Some(label))
    }
}

/// Spreads each role evenly over the folds, keeping near-copies together. Returns the documents that overfill a family.
fn deal(rows: &mut [Row], sketches: &[Sketch], options: &Options) -> HashSet<usize> {
    let mut order: Vec<usize> = (0..rows.len()).collect();
    fastrand::Rng::with_seed(options.seed).shuffle(&mut order);
    order.sort_by_key(|&at| rows[at].role);
    for (turn, at) in order.into_iter().enumerate() {
        rows[at].fold = turn % options.folds;
    }
    let mut surplus = HashSet::default();
    for family in families(sketches, &vec![true; rows.len()]) {
        let fold = rows[family[0] as usize].fold;
        let mut counts = HashMap::default();
        for at in family {
            let row = &mut rows[at as usize];
            row.fold = fold;
            let count = counts.entry(row.role).or_insert(0);
            *count += 1;
            if *count > ROWS_PER_FAMILY {
                surplus.insert(row.document);
            }
        }
    }
    surplus
}
