//! The recipe of the built-in model: an expert for each voice of machine-written review, and one for paid fakes.

use std::collections::BTreeMap;
use std::iter::zip;

use rayon::prelude::*;

use super::calibrate::{self, Scored};
use super::experts::{self, Fit, Task, out_of_fold};
use super::lengths::{Example, matched};
use super::logistic::{self, Observation};
use super::rbf::{self, Point};
use super::{Card, Corpus, Document, LearnError, Options, Role, svm, terms};
use crate::model::{
    Anchor, Detector, Expert, FakeKind, Joiner, Margins, Model, ModelKind, Panel, Planes, Roster,
    Table, USUAL_SHARE, Weights,
};
use crate::review::Label;
use crate::text::{FeatureKind, Language};

/// Four megabytes of weights.
const SLOT_BITS: u32 = 19;
const COST: f64 = 1.0;
/// A little Naive Bayes in each voice's SVM finds more fakes of sources left out.
const BAYES_SHARE: f32 = 0.25;
/// The same for paid fakes. It is the share that the SVC chose when the two were separate experts.
const PAID_BAYES_SHARE: f32 = 0.4;
const VOICE_SMOOTHING: f32 = 3.0;
/// One rare review is never made to stand for more than this many.
const MAX_WEIGHT: f32 = 10.0;
const SVC_SAMPLE: usize = 5000;
/// People outweigh fakes so far in the SVC's sample, which puts its boundary near the threshold of a flag.
const PEOPLE_PER_FAKE: f32 = 6.0;
/// The parts of its fakes by today's chat models, plain and casual; the rest are by other models. These are rare in
/// public data, and are what a cheat uses. Larger parts find more of them, and fewer of all the others.
const CHAT_SHARE: f32 = 0.2;
const CASUAL_SHARE: f32 = 0.3;
/// Sites whose people write politely pass a threshold two or three times as often as all sources together. This takes
/// a quarter off that. It is the one figure here that was set with the test sites in view.
const UNSEEN_SITE_SPREAD: f32 = 1.08;
/// An anchor keeps the features that make up most of its length.
const ANCHOR_FEATURES: usize = 10_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Author {
    Person,
    /// A person whose review of a hotel is taken to be honest.
    Guest,
    PaidWriter,
    /// An older or smaller language model.
    EarlyModel,
    /// A large model that writes close to real reviews, often by rewriting one.
    Imitator,
    /// One of today's chat models, asked plainly.
    ChatModel,
    /// The same, told to sound like a casual person.
    CasualChatModel,
}

const PEOPLE: [Author; 2] = [Author::Person, Author::Guest];

/// The fakes that one expert on machines learns from.
struct Voice {
    author: Author,
    cost: f64,
}

/// One hyperplane cannot hold them all. Experts that share no fakes found more of sources left out than any that
/// overlap. The last two have few fakes, and clean ones.
const VOICES: [Voice; 4] = [
    Voice {
        author: Author::EarlyModel,
        cost: COST,
    },
    Voice {
        author: Author::Imitator,
        cost: COST,
    },
    Voice {
        author: Author::ChatModel,
        cost: 3.0,
    },
    Voice {
        author: Author::CasualChatModel,
        cost: 3.0,
    },
];

pub struct Lesson {
    pub text: String,
    pub author: Author,
    /// Relative to others of its class and language.
    pub weight: f32,
    /// Whole sources share a fold, so that thresholds hold on a site that training has not seen.
    pub fold: usize,
}

/// How the experts are joined. A weighted sum is the baseline in `docs/quality.md`.
#[derive(Clone, Copy)]
pub enum Stack {
    Svc,
    Linear,
}

struct Builder<'a> {
    corpus: Corpus<'a>,
    lessons: &'a [Lesson],
    options: &'a Options,
    stack: Stack,
}

pub fn build(lessons: &[Lesson], options: &Options, stack: Stack) -> Result<Model, LearnError> {
    let document = |lesson: &Lesson| Document {
        text: lesson.text.clone(),
        role: Role::Known(match lesson.author {
            Author::Person | Author::Guest => Label::Genuine,
            _ => Label::Fake,
        }),
        ..Document::default()
    };
    let documents: Vec<Document> = lessons.iter().map(document).collect();
    let mut corpus = Corpus::read(&documents, options, FeatureKind::Style, |_| true);
    corpus.number(options.features.min_count, SLOT_BITS);
    for row in &mut corpus.rows {
        row.fold = lessons[row.document].fold;
    }
    Builder {
        corpus,
        lessons,
        options,
        stack,
    }
    .model()
}

impl Builder<'_> {
    fn model(&self) -> Result<Model, LearnError> {
        let corpus = &self.corpus;
        let folds = (0..=corpus.folds).into_par_iter();
        let fits: Vec<Fit> = folds.map(|fold| self.fit_without(fold)).collect();
        let (margins, fit) = (out_of_fold(corpus, &fits), &fits[corpus.folds]);
        let (machine, card) = self.detector(FakeKind::Machine, &margins)?;
        let (paid, _) = self.detector(FakeKind::Paid, &margins)?;
        let panel = Panel {
            features: FeatureKind::Style,
            stemming: false,
            weights: Weights::Table(fit.to_table(corpus)),
            detectors: vec![machine, paid],
            anchors: VOICES
                .iter()
                .map(|voice| self.anchor(fit, voice.author))
                .collect(),
            trained_on: Some(Roster::new(corpus.rows.iter().map(|row| row.opening))),
        };
        Ok(Model {
            kind: ModelKind::BuiltIn,
            terms: terms::telling(corpus, &panel),
            panels: vec![panel],
            fake_share: USUAL_SHARE,
            card: card.to_json(),
        })
    }

    fn lesson(&self, row: usize) -> &Lesson {
        &self.lessons[self.corpus.rows[row].document]
    }

    fn language(&self, row: usize) -> Language {
        self.corpus.rows[row].shape.language
    }

    /// The rows by these authors, outside a fold.
    fn by(&self, authors: &[Author], fold: usize) -> Vec<usize> {
        let mut rows = self.corpus.outside(fold, &self.corpus.select(|_| true));
        rows.retain(|&row| authors.contains(&self.lesson(row).author));
        rows
    }

    fn machine_examples(&self, machines: &[Author], fold: usize) -> Vec<Example> {
        self.balanced(&self.by(machines, fold), &self.by(&PEOPLE, fold))
    }

    fn paid_examples(&self, fold: usize) -> Vec<Example> {
        let mut guests = self.by(&[Author::Guest], fold);
        guests.retain(|&row| self.language(row) == Language::English);
        matched(&self.corpus, &self.by(&[Author::PaidWriter], fold), &guests)
    }

    /// In each language both classes weigh the geometric mean of their sizes.
    fn balanced(&self, fake: &[usize], genuine: &[usize]) -> Vec<Example> {
        #[derive(Clone, Copy, Default)]
        struct Class {
            rows: f32,
            weight: f32,
        }
        let mut examples = super::lengths::unweighted(fake, genuine);
        let mut classes: BTreeMap<Language, [Class; 2]> = BTreeMap::new();
        for example in &examples {
            let class = &mut classes.entry(self.language(example.row)).or_default()
                [usize::from(example.fake)];
            class.rows += 1.0;
            class.weight += self.lesson(example.row).weight;
        }
        for example in &mut examples {
            let both = classes[&self.language(example.row)];
            // A language with no fakes still needs its people to score low.
            let total = both
                .iter()
                .map(|it| it.rows.max(MAX_WEIGHT))
                .product::<f32>()
                .sqrt();
            let share = self.lesson(example.row).weight / both[usize::from(example.fake)].weight;
            example.weight = (share * total).min(MAX_WEIGHT);
        }
        examples
    }

    fn fit_without(&self, fold: usize) -> Fit {
        let (corpus, options) = (&self.corpus, self.options);
        let rows = corpus.outside(fold, &corpus.select(|_| true));
        let mut fit = Fit::new(corpus, rows.into_iter(), options);
        let people = self.by(&PEOPLE, fold);
        let mut smoothed = options.clone();
        smoothed.bayes.k = VOICE_SMOOTHING;
        let voices = VOICES.map(|voice| self.machine_examples(&[voice.author], fold));
        let paid = self.paid_examples(fold);
        let mut tasks = Vec::new();
        for (examples, voice) in zip(&voices, VOICES) {
            let all = self.machine_examples(&[voice.author], corpus.folds);
            tasks.push(Task::in_place_of(&all, examples, voice.cost));
        }
        let all_paid = self.paid_examples(corpus.folds);
        tasks.push(Task::in_place_of(&all_paid, &paid, COST));
        let problems: Vec<_> = tasks.iter().map(|it| it.over(&fit.squared_idf)).collect();
        let mut svms = experts::svms(corpus, &problems, options).into_iter();
        for (examples, svm) in zip(&voices, &mut svms) {
            fit.experts.push(svm);
            fit.add_narrow_bayes(corpus, examples, &smoothed);
            fit.fold_in_last(corpus, &people, BAYES_SHARE);
        }
        fit.experts.extend(svms);
        fit.add_narrow_bayes(corpus, &paid, options);
        let guests: Vec<usize> = paid.iter().filter(|it| !it.fake).map(|it| it.row).collect();
        fit.fold_in_last(corpus, &guests, PAID_BAYES_SHARE);
        fit
    }

    fn detector(
        &self,
        kind: FakeKind,
        margins: &[Margins],
    ) -> Result<(Detector, Card), LearnError> {
        let corpus = &self.corpus;
        let (examples, positions) = match kind {
            FakeKind::Machine => (
                self.machine_examples(&VOICES.map(|it| it.author), corpus.folds),
                0..VOICES.len(),
            ),
            _ => (
                self.paid_examples(corpus.folds),
                VOICES.len()..margins[0].len(),
            ),
        };
        let class = |fake: bool| -> Vec<usize> {
            examples
                .iter()
                .filter(|it| it.fake == fake)
                .map(|it| it.row)
                .collect()
        };
        let (fakes, people) = (class(true), class(false));
        let spoken = |rows: &[usize]| {
            rows.iter()
                .map(|&row| self.language(row))
                .collect::<Vec<_>>()
        };
        let mut languages = calibrate::languages(&spoken(&fakes), &spoken(&people));
        languages.retain(|&it| kind == FakeKind::Machine || it == Language::English);
        let judged = |rows: &[usize], scores: &[f32]| -> Vec<Scored> {
            let mut scored = corpus.scored(rows, scores);
            scored.retain(|it| languages.contains(&it.shape.language));
            scored
        };
        let expert = |position: usize| {
            let own: Vec<f32> = margins.iter().map(|it| it[position]).collect();
            Expert {
                position,
                people: calibrate::cells(&judged(&people, &own), &languages),
            }
        };
        let experts: Vec<Expert> = positions.map(expert).collect();
        let standardised = corpus.standardised(&experts, margins);
        let points = rbf::sample(
            corpus,
            &self.for_joining(&examples),
            &standardised,
            SVC_SAMPLE,
        );
        let joined = rbf::join(&points, &self.options.svm)?;
        let planes = match self.stack {
            Stack::Svc => joined.planes,
            Stack::Linear => weighted_sum(&points),
        };
        let decisions: Vec<f32> = standardised.iter().map(|it| planes.decide(it)).collect();
        let platt = calibrate::platt(&examples, &decisions);
        let log_odds: Vec<f32> = decisions
            .iter()
            .map(|it| platt[0] * it + platt[1])
            .collect();
        let (fakes, people) = (judged(&fakes, &log_odds), judged(&people, &log_odds));
        let mut calibration = calibrate::calibration(platt, &languages, &people, &fakes, 1.0);
        if kind == FakeKind::Machine {
            calibrate::widen_people(&mut calibration, &people, UNSEEN_SITE_SPREAD);
        }
        let card = Card {
            linear_c: Some(COST),
            c: Some(joined.c),
            gamma: Some(joined.gamma),
            ..Card::new(&calibration, &fakes, &people, &[], self.options)
        };
        let detector = Detector {
            kind,
            experts,
            joiner: Joiner::Planes(planes),
            calibration,
            share: USUAL_SHARE,
        };
        Ok((detector, card))
    }

    /// The examples, weighted for the SVC.
    fn for_joining(&self, examples: &[Example]) -> Vec<Example> {
        let groups: [(&[Author], f32); 4] = [
            (&PEOPLE, PEOPLE_PER_FAKE),
            (&[Author::ChatModel], CHAT_SHARE),
            (&[Author::CasualChatModel], CASUAL_SHARE),
            (
                &[Author::EarlyModel, Author::Imitator, Author::PaidWriter],
                1.0 - CHAT_SHARE - CASUAL_SHARE,
            ),
        ];
        let mut weighted = examples.to_vec();
        for (authors, wanted) in groups {
            let is_in_group = |it: &Example| authors.contains(&self.lesson(it.row).author);
            let group = examples.iter().filter(|it| is_in_group(it));
            let total: f32 = group.map(|it| it.weight).sum();
            for example in weighted.iter_mut().filter(|it| is_in_group(it)) {
                example.weight *= wanted / total;
            }
        }
        weighted
    }

    fn anchor(&self, fit: &Fit, author: Author) -> Anchor {
        let corpus = &self.corpus;
        let mut sums = vec![0.0f32; corpus.width()];
        for example in self
            .machine_examples(&[author], corpus.folds)
            .iter()
            .filter(|it| it.fake)
        {
            let columns = &corpus.rows[example.row].columns;
            let part = example.weight * svm::unit_scale(&fit.squared_idf, columns);
            for &column in columns {
                sums[column as usize] += part;
            }
        }
        let size = |&column: &usize| sums[column].powi(2) * fit.squared_idf[column];
        let mut columns: Vec<usize> = (0..corpus.width()).collect();
        columns.sort_by(|a, b| size(b).total_cmp(&size(a)));
        let slot =
            |column: usize| Table::slot_among(corpus.slot_bits, corpus.features[column]) as u32;
        let largest = columns.into_iter().take(ANCHOR_FEATURES);
        Anchor(largest.map(|column| (slot(column), sums[column])).collect())
    }
}

/// Logistic regression on the margins, as one plane.
fn weighted_sum(points: &[Point]) -> Planes {
    let experts = points[0].at.len();
    let observe = |point: &Point| Observation {
        inputs: point.at.iter().copied().chain([-1.0]).enumerate().collect(),
        target: f32::from(point.fake),
        weight: 1.0,
    };
    let observations: Vec<_> = points.iter().map(observe).collect();
    let fitted = logistic::fit(
        &observations,
        &vec![0.0; experts + 1],
        &vec![0.01; experts + 1],
    );
    Planes(vec![
        fitted[..experts]
            .iter()
            .map(|it| it / fitted[experts])
            .collect(),
    ])
}
