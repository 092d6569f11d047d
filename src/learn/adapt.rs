//! Retraining without labels: the built-in experts learn what the site's people sound like.
//!
//! Reviews from before chat models are the spies. No machine wrote them, so they teach and they set the thresholds.
//! Without enough of them, the bulk of the stream stands in. It starts from the built-in weights every time, so repeated
//! runs cannot drift.

use std::cmp::Ordering;
use std::iter::zip;

use rayon::prelude::*;

use super::calibrate::{self, Scored};
use super::card::CARD_RATE;
use super::svm::{self, Bias, Case, Problem};
use super::{Card, Corpus, Document, LearnError, Learnt, MIN_CLASS, Options, Role, SpyFigures};
use crate::model::{
    Anchor, Calibration, Detector, Expert, FakeKind, Margins, Model, Panel, Table, Weights,
    held_out_key,
};
use crate::review::Label;
use crate::text::{Analyzer, Feature};

/// Fewer spies than this say less than the stream's bulk does.
const MIN_SPIES: usize = 100;
/// More teach little more, and take longer.
const MAX_TEACHERS: usize = 3000;
/// Found by adapting to six sites left out of training, each with fakes on its own subjects.
const COST: f32 = 0.5;
const EXTRA_MARGIN: f32 = 0.3;
/// Without spies, a review teaches unless only this share of people score as high.
const SURELY_HUMAN: f32 = 0.1;
/// Without spies, the adapted model is made to pass as much of the stream as before at this false alarm rate.
const MATCHED_RATE: f32 = 0.01;
/// Fakes on the site's own subjects are expected to fall by this share of its people's fall.
const FAKES_FOLLOW: f32 = 0.5;

pub struct Adapted {
    pub learnt: Learnt,
    /// What was done, for the `models` view.
    pub words: String,
}

/// The site's reviews as the built-in panel sees them. Their columns are slots of its table.
struct Site<'a> {
    corpus: Corpus<'a>,
    margins: Vec<Margins>,
}

impl<'a> Site<'a> {
    fn read(documents: &'a [Document], panel: &Panel, table: &Table, options: &Options) -> Self {
        let mut options = Options {
            folds: 2,
            ..options.clone()
        };
        options.features.stemming = panel.stemming;
        let wanted = |it: &Document| !it.teaching_only && it.role.label() != Some(Label::Fake);
        let mut corpus = Corpus::read(documents, &options, panel.features, wanted);
        corpus
            .rows
            .retain(|row| panel.detectors[0].knows(row.shape.language));
        let look_up = |row: &mut super::corpus::Row| {
            let features: Vec<Feature> = row.columns.iter().map(|&it| Feature(it)).collect();
            let slots = features.iter().filter_map(|&it| table.slot(it));
            row.columns = slots.map(|slot| slot as u32).collect();
            table.margins(&features).0
        };
        let margins = corpus.rows.par_iter_mut().map(look_up).collect();
        Self { corpus, margins }
    }

    fn log_odds(&self, detector: &Detector, margins: &[Margins]) -> Vec<f32> {
        let rows = self.corpus.rows.iter().zip(margins);
        rows.map(|(row, margins)| detector.log_odds(margins, row.shape))
            .collect()
    }

    fn case(&self, teacher: usize, expert: &Expert) -> Case {
        Case {
            row: teacher,
            fake: false,
            cost: COST,
            start: self.margins[teacher][expert.position] + EXTRA_MARGIN,
        }
    }

    /// Each half of the teachers gives a correction that scores the other half, and the table gets their mean. Returns
    /// the corrected margins.
    fn tune(
        &self,
        table: &mut Table,
        panel: &Panel,
        teachers: &[usize],
        seed: u64,
    ) -> Vec<Margins> {
        let squared_idf: Vec<f32> = (0..table.slots()).map(|it| table.squared_idf(it)).collect();
        let experts = &panel.detectors[0].experts;
        let rows = self.corpus.columns();
        let without = |half| {
            let others = self.corpus.outside(half, teachers);
            let problem = |expert: &Expert| Problem {
                cases: others.iter().map(|&row| self.case(row, expert)).collect(),
                squared_idf: &squared_idf,
            };
            let problems: Vec<Problem> = experts.iter().map(problem).collect();
            svm::fit(&rows, &problems, Bias::Zero, seed)
        };
        let (first, second) = rayon::join(|| without(0), || without(1));
        let mut margins = self.margins.clone();
        for ((expert, anchor), halves) in zip(experts, &panel.anchors).zip(zip(first, second)) {
            let position = expert.position;
            let mut changes = [halves.0.weights, halves.1.weights];
            for change in &mut changes {
                spare_fakes(change, anchor, &squared_idf);
            }
            margins
                .par_iter_mut()
                .zip(&self.corpus.rows)
                .for_each(|(margins, row)| {
                    let scale = svm::unit_scale(&squared_idf, &row.columns);
                    margins[position] += svm::sum(&changes[row.fold], &row.columns) * scale;
                });
            for (slot, (a, b)) in changes[0].iter().zip(&changes[1]).enumerate() {
                if a + b != 0.0 {
                    table.nudge(slot, position, (a + b) / 2.0);
                }
            }
        }
        margins
    }
}

/// Takes out the part of a change of weights that would move the mean fake.
fn spare_fakes(change: &mut [f32], Anchor(mean): &Anchor, squared_idf: &[f32]) {
    let (mut moved, mut squared_length) = (0.0, 0.0);
    for &(slot, value) in mean {
        moved += change[slot as usize] * value;
        squared_length += squared_idf[slot as usize] * value * value;
    }
    for &(slot, value) in mean {
        change[slot as usize] -= moved / squared_length * value * squared_idf[slot as usize];
    }
}

pub fn adapt(
    builtin: &Model,
    documents: &[Document],
    options: &Options,
) -> Result<Adapted, LearnError> {
    let original = &builtin.panels[0];
    let mut panel = Panel {
        anchors: Vec::new(),
        ..original.clone()
    };
    let Weights::Table(table) = &mut panel.weights else {
        return Err(LearnError::TooFew("this model cannot be adapted".into()));
    };
    let site = Site::read(documents, original, table, options);
    let corpus = &site.corpus;
    if corpus.rows.len() < MIN_CLASS {
        return Err(LearnError::TooFew(format!(
            "adapting the built-in model needs {MIN_CLASS} reviews long enough to judge, and has {}",
            corpus.rows.len()
        )));
    }
    let machine = &original.detectors[0];
    let before = site.log_odds(machine, &site.margins);
    let people = People::find(corpus, &machine.calibration, &before);
    let mut teachers = people.teachers(corpus, &before);
    teachers.retain(|_| options.spy.enabled);
    let after = site.log_odds(
        machine,
        &site.tune(table, original, &teachers, options.seed),
    );
    let calibration = people.calibration(corpus, &machine.calibration, &before, &after);

    let words = people.words(
        corpus,
        [(&machine.calibration, &before), (&calibration, &after)],
    );
    let stream = corpus.scored(&corpus.select(|_| true), &after);
    let card = Card {
        spy: Some(SpyFigures {
            reliably_fake: flagged(&calibration, &corpus.scored(&recent(corpus), &after)),
            reliably_genuine: teachers.len(),
            spies_accused: people.accused(corpus, &calibration, &after),
        }),
        ..Card::new(&calibration, &[], &[], &stream, options)
    };
    panel.detectors[0].calibration = calibration;
    follow_paid(&mut panel.detectors, &site);
    let opening = |&row: &usize| corpus.rows[row].opening;
    if let Some(roster) = &mut panel.trained_on {
        roster.extend(teachers.iter().map(opening));
    }
    // Only a teacher needs another score than the model gives it. One more says that the model was trained here.
    let held_out = |row: &usize| (held_out_key(FakeKind::Machine, opening(row)), after[*row]);
    let learnt = Learnt {
        panel,
        terms: builtin.terms.clone(),
        card,
        held_out: teachers.iter().chain(&[0]).map(held_out).collect(),
    };
    Ok(Adapted { learnt, words })
}

fn is_old(corpus: &Corpus, row: usize) -> bool {
    corpus.document(row).provenance.before_chat_models
}

fn recent(corpus: &Corpus) -> Vec<usize> {
    (0..corpus.rows.len())
        .filter(|&row| !is_old(corpus, row))
        .collect()
}

/// What is known of the site's people. Scores are log-odds by row, `before` and `after` the experts were tuned.
enum People {
    Spies(Vec<usize>),
    /// The built-in calibration, moved to the stream.
    Bulk(Calibration),
}

impl People {
    fn find(corpus: &Corpus, builtin: &Calibration, before: &[f32]) -> Self {
        let all = corpus.select(|_| true);
        let spies: Vec<usize> = all
            .iter()
            .copied()
            .filter(|&row| is_old(corpus, row))
            .collect();
        match spies.len() {
            MIN_SPIES.. => Self::Spies(spies),
            _ => Self::Bulk(calibrate::follow_bulk(
                builtin,
                &corpus.scored(&all, before),
            )),
        }
    }

    /// Reviews labelled genuine, then old ones, and without spies those that the bulk is sure of.
    fn teachers(&self, corpus: &Corpus, before: &[f32]) -> Vec<usize> {
        let is_sure = |row: usize| match self {
            Self::Spies(_) => false,
            Self::Bulk(bulk) => {
                bulk.excess(before[row], corpus.rows[row].shape) < bulk.threshold(SURELY_HUMAN)
            }
        };
        let mut unlabelled = corpus.select(|role| role == Role::Unlabelled);
        unlabelled.retain(|&row| is_old(corpus, row) || is_sure(row));
        let labelled = corpus.labelled(Label::Genuine).into_iter();
        labelled.chain(unlabelled).take(MAX_TEACHERS).collect()
    }

    fn calibration(
        &self,
        corpus: &Corpus,
        builtin: &Calibration,
        before: &[f32],
        after: &[f32],
    ) -> Calibration {
        let (mut calibration, spies) = match self {
            Self::Spies(spies) => (
                calibrate::follow_people(builtin, &corpus.scored(spies, after)),
                spies.len(),
            ),
            Self::Bulk(bulk) => {
                let all = corpus.select(|_| true);
                let [before, after] = [before, after].map(|it| corpus.scored(&all, it));
                let mut moved = bulk.clone();
                calibrate::keep_share_flagged(&mut moved, &before, &after, MATCHED_RATE);
                (moved, 0)
            }
        };
        let fall = before.iter().zip(after).map(|(a, b)| a - b).sum::<f32>() / before.len() as f32;
        calibrate::lower_fakes(&mut calibration, FAKES_FOLLOW * fall);
        let recent = corpus.scored(&recent(corpus), after);
        calibrate::follow_fakes(&mut calibration, &recent, calibrate::trust_in(spies));
        calibration
    }

    /// The share of the spies that would be flagged if they were recent.
    fn accused(&self, corpus: &Corpus, calibration: &Calibration, log_odds: &[f32]) -> Option<f32> {
        let Self::Spies(spies) = self else {
            return None;
        };
        Some(flagged(calibration, &corpus.scored(spies, log_odds)) as f32 / spies.len() as f32)
    }

    /// Takes the built-in model's calibration and scores, and then the adapted one's.
    fn words(&self, corpus: &Corpus, models: [(&Calibration, &[f32]); 2]) -> String {
        let accused =
            models.map(|(calibration, log_odds)| self.accused(corpus, calibration, log_odds));
        match (self, accused) {
            (Self::Spies(spies), [Some(before), Some(now)]) => format!(
                "learnt how people write here from {} reviews older than chat models{}; {:.1}% of them read as \
                machine-written to it, and {:.1}% to the built-in model",
                spies.len(),
                match now.total_cmp(&before) {
                    Ordering::Greater => ", and lowered its bar to catch more fakes",
                    Ordering::Less => ", and raised its bar to accuse fewer people",
                    Ordering::Equal => "",
                },
                100.0 * now,
                100.0 * before,
            ),
            _ => format!(
                "adapted the built-in model to the bulk of {} reviews",
                corpus.rows.len()
            ),
        }
    }
}

fn flagged(calibration: &Calibration, scored: &[Scored]) -> usize {
    let threshold = calibration.threshold(CARD_RATE);
    scored
        .iter()
        .filter(|it| it.excess(calibration) > threshold)
        .count()
}

/// Paid fakes are of any age, so only the bulk of the reviews of lodging says where their people score.
fn follow_paid(detectors: &mut [Detector], site: &Site) {
    let corpus = &site.corpus;
    for paid in detectors.iter_mut().filter(|it| it.kind == FakeKind::Paid) {
        let of_lodging = |analyzer: &mut Analyzer, row: usize| {
            analyzer.read(&corpus.document(row).text);
            (paid.knows(analyzer.shape().language) && analyzer.is_about_lodging()).then_some(row)
        };
        let rows = (0..corpus.rows.len())
            .into_par_iter()
            .map_init(Analyzer::default, of_lodging);
        let rows: Vec<usize> = rows.flatten().collect();
        let log_odds = site.log_odds(paid, &site.margins);
        paid.calibration = match rows.len() {
            MIN_CLASS.. => {
                calibrate::follow_bulk(&paid.calibration, &corpus.scored(&rows, &log_odds))
            }
            _ => calibrate::unconfirmed(&paid.calibration),
        };
    }
}
