//! Training texts as rows of column numbers, dealt into folds.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::Options;
use super::calibrate::Scored;
use super::families::families;
use crate::model::{Expert, MIN_WORDS, Margins, Table};
use crate::review::{Label, Provenance};
use crate::text::{Analyzer, Feature, FeatureKind, Shape, Sketch};

/// No family of near-copies has more rows than this in one role, so a flood of one text teaches little.
const ROWS_PER_FAMILY: usize = 3;
/// About 600 words. It bounds the memory of a run whatever the length of the reviews.
const FEATURES_PER_ROW: usize = 1500;
/// A table with so many slots for each feature loses one in thirty, the rarer of two that share a slot.
const SLOTS_PER_FEATURE: usize = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    /// Labelled by its folder.
    Known(Label),
    /// Labelled by an analyst, who mostly looks at flagged reviews: it trains and gates, but is no fair sample.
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
    pub opening: u64,
    pub fold: usize,
    pub(super) columns: Vec<u32>,
}

pub struct Corpus<'a> {
    pub documents: &'a [Document],
    pub rows: Vec<Row>,
    /// The feature of each column. The commonest come first, so that their weights share cache lines.
    pub(super) features: Vec<Feature>,
    /// How many rows have each column.
    pub(super) counts: Vec<u32>,
    pub(super) folds: usize,
    /// No two features share a slot in a table of this size.
    pub(super) slot_bits: u32,
}

impl<'a> Corpus<'a> {
    pub fn new(documents: &'a [Document], options: &Options) -> Self {
        let mut corpus = Self::read(documents, options, FeatureKind::Placement, |_| true);
        corpus.number(options.features.min_count, Table::MAX_SLOT_BITS);
        corpus
    }

    /// Chooses the features, and puts their column numbers in the rows.
    pub(super) fn number(&mut self, min_count: u32, max_slot_bits: u32) {
        let mut all: Vec<u32> = self
            .rows
            .iter()
            .flat_map(|row| &row.columns)
            .copied()
            .collect();
        all.par_sort_unstable();
        let common: Vec<(Feature, u32)> = all
            .chunk_by(|a, b| a == b)
            .map(|run| (Feature(run[0]), run.len() as u32))
            .filter(|&(_, count)| count >= min_count)
            .collect();
        let wanted = (common.len() * SLOTS_PER_FEATURE).next_power_of_two();
        self.slot_bits = wanted.ilog2().clamp(3, max_slot_bits);
        let slot = |feature| Table::slot_among(self.slot_bits, feature);
        let mut kept: Vec<(Feature, u32)> = common
            .chunk_by(|a, b| slot(a.0) == slot(b.0))
            .filter_map(|rivals| rivals.iter().copied().max_by_key(|rival| rival.1))
            .collect();
        kept.sort_by_key(|&(_, count)| Reverse(count));
        (self.features, self.counts) = kept.into_iter().unzip();
        let columns: HashMap<u32, u32> = self.features.iter().map(|it| it.0).zip(0..).collect();
        self.rows.par_iter_mut().for_each(|row| {
            let known = row
                .columns
                .iter()
                .filter_map(|feature| columns.get(feature));
            row.columns = known.copied().collect();
        });
    }

    /// Rows still hold raw features. They are ordered by content, so the order of the input does not matter.
    pub(super) fn read(
        documents: &'a [Document],
        options: &Options,
        kind: FeatureKind,
        wanted: impl Fn(&Document) -> bool + Sync,
    ) -> Self {
        let read = |analyzer: &mut Analyzer, (at, document): (usize, &Document)| {
            analyzer.read(&document.text);
            let (sketch, opening) = (analyzer.sketch(), analyzer.opening());
            if options.features.stemming {
                analyzer.stem();
            }
            let features = analyzer.features(kind).iter().take(FEATURES_PER_ROW);
            let columns = features.map(|feature| feature.0).collect();
            let row = Row {
                document: at,
                role: document.role,
                shape: analyzer.shape(),
                opening,
                fold: 0,
                columns,
            };
            (row, sketch)
        };
        let mut read: Vec<(Row, Sketch)> = documents
            .par_iter()
            .enumerate()
            .filter(|(_, document)| !document.provenance.translated && wanted(document))
            .map_init(Analyzer::default, read)
            .filter(|(row, _)| row.shape.words >= MIN_WORDS)
            .collect();
        read.sort_by_key(|(row, _)| (row.opening, row.role, row.shape.print));
        // A labelled text sorts before the same text unlabelled, which would only contradict it.
        read.dedup_by(|(row, _), (kept, _)| {
            row.opening == kept.opening && (row.role == kept.role || row.role == Role::Unlabelled)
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
            slot_bits: 0,
        }
    }

    pub(super) fn document(&self, row: usize) -> &'a Document {
        &self.documents[self.rows[row].document]
    }

    /// The scores of some rows, taken from the scores of all.
    pub(super) fn scored(&self, rows: &[usize], scores: &[f32]) -> Vec<Scored> {
        let scored = |&row: &usize| Scored {
            score: scores[row],
            shape: self.rows[row].shape,
        };
        rows.iter().map(scored).collect()
    }

    /// Every row's margins on the scale of these experts.
    pub(super) fn standardised(&self, experts: &[Expert], margins: &[Margins]) -> Vec<Margins> {
        let rows = self.rows.iter().zip(margins);
        rows.map(|(row, margins)| Expert::standardise(experts, margins, row.shape))
            .collect()
    }

    pub fn text(&self, row: &Row) -> &'a str {
        &self.documents[row.document].text
    }

    /// By row.
    pub(super) fn columns(&self) -> Vec<&[u32]> {
        self.rows.iter().map(|row| &row.columns[..]).collect()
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
    for family in families(sketches) {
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
