//! Learns a detector from the user's labels: spies, matched lengths, linear experts, an RBF SVC, calibration.

use std::iter::zip;

use rayon::prelude::*;

use super::corpus::Row;
use super::experts::{self, Fit, Task, out_of_fold};
use super::lengths::{Example, matched};
use super::metrics::{auc, clear_winner};
use super::spy::{self, Inferred};
use super::{
    Card, Corpus, Document, LearnError, MIN_CLASS, Options, Role, calibrate, rbf, reference, svm,
    terms,
};
use crate::model::{
    Calibration, Cells, Detector, Expert, FakeKind, HeldOut, Joiner, Linear, Margins, Model,
    ModelKind, Panel, Roster, Term, USUAL_SHARE, Weights, held_out_key,
};
use crate::review::Label;
use crate::text::{FeatureKind, Language};

const SVC_SAMPLE: usize = 1000;
/// With this many known fakes, evidence for fake has half its weight.
const HALF_TRUSTED_FAKES: f32 = 10.0;

/// One panel, and what is known of it.
pub struct Learnt {
    pub panel: Panel,
    pub terms: Vec<Term>,
    pub card: Card,
    pub held_out: HeldOut,
}

impl Learnt {
    /// A model of this panel alone.
    pub fn into_model(self) -> Model {
        Model {
            kind: if self.panel.is_taught() {
                ModelKind::Trained
            } else {
                ModelKind::Adapted
            },
            panels: vec![self.panel],
            fake_share: USUAL_SHARE,
            terms: self.terms,
            card: self.card.to_json(),
        }
    }
}

/// The rows of each class, inferred ones included.
struct Classes {
    fake: Vec<usize>,
    genuine: Vec<usize>,
}

pub fn teach(documents: &[Document], options: &Options) -> Result<Learnt, LearnError> {
    let is_fake = |it: &&Document| it.role.label() == Some(Label::Fake);
    // Before the stream is read, as most sites have no labels.
    enough(documents.iter().filter(is_fake).count(), Label::Fake, "")?;
    let corpus = &Corpus::new(documents, options);
    let (fake, genuine) = (
        corpus.labelled(Label::Fake),
        corpus.labelled(Label::Genuine),
    );
    enough(
        fake.len(),
        Label::Fake,
        " that differ and are long enough to judge",
    )?;
    let stream = corpus.select(|role| role == Role::Unlabelled);
    let spying = options.spy.enabled && stream.len() >= MIN_CLASS;
    let inferred = match spying {
        true => spy::infer(corpus, options),
        false => vec![Inferred::default(); corpus.folds + 1],
    };
    // One past the last fold leaves nothing out.
    let without = |fold: usize| Classes {
        fake: [corpus.outside(fold, &fake), inferred[fold].fake.clone()].concat(),
        genuine: [
            corpus.outside(fold, &genuine),
            inferred[fold].genuine.clone(),
        ]
        .concat(),
    };
    let all = without(corpus.folds);
    enough(
        all.genuine.len(),
        Label::Genuine,
        " that differ and are long enough to judge",
    )?;
    let examples_without = |fold| {
        let classes = without(fold);
        matched(corpus, &classes.fake, &classes.genuine)
    };
    let examples: Vec<_> = (0..=corpus.folds).map(examples_without).collect();
    let experts = fit_experts(corpus, &examples, options);
    let (standard, standardised) = standardise(corpus, &experts.margins, &all.genuine);
    let points = rbf::sample(corpus, &examples[corpus.folds], &standardised, SVC_SAMPLE);
    let rbf::Joined { planes, c, gamma } = rbf::join(&points, &options.svm)?;
    let decisions: Vec<f32> = standardised.iter().map(|it| planes.decide(it)).collect();
    let calibration = calibrated(corpus, &all, &decisions)?;
    let log_odds: Vec<f32> = decisions
        .iter()
        .map(|&it| calibration.log_odds(it))
        .collect();

    let scored = |role| corpus.scored(&corpus.select(|it| it == role), &log_odds);
    let [known_fake, known_genuine] = [Label::Fake, Label::Genuine].map(|label| {
        let known = scored(Role::Known(label));
        // Rulings are no fair sample, and give figures only where they are all there is.
        if known.is_empty() && stream.is_empty() {
            scored(Role::Ruled(label))
        } else {
            known
        }
    });
    let card = Card {
        known_fake: fake.len(),
        known_genuine: genuine.len(),
        spy: spying.then(|| inferred[corpus.folds].figures()),
        linear_c: Some(experts.cost),
        c: Some(c),
        gamma: Some(gamma),
        ..Card::new(
            &calibration,
            &known_fake,
            &known_genuine,
            &scored(Role::Unlabelled),
            options,
        )
    };
    let panel = Panel {
        features: FeatureKind::Placement,
        stemming: options.features.stemming,
        weights: Weights::Table(experts.fit.to_table(corpus)),
        detectors: vec![Detector {
            kind: FakeKind::Taught,
            experts: standard,
            joiner: Joiner::Planes(planes),
            calibration,
            share: USUAL_SHARE,
        }],
        anchors: Vec::new(),
        trained_on: Some(Roster::new(corpus.rows.iter().map(|row| row.opening))),
    };
    let keys = corpus
        .rows
        .iter()
        .map(|row| held_out_key(FakeKind::Taught, row.opening));
    Ok(Learnt {
        terms: terms::telling(corpus, &panel),
        panel,
        card,
        held_out: keys.zip(log_odds).collect(),
    })
}

/// `which` continues "20 known fakes".
fn enough(count: usize, label: Label, which: &str) -> Result<(), LearnError> {
    if count >= MIN_CLASS {
        return Ok(());
    }
    let (what, remedy) = match label {
        Label::Fake => ("known fakes", "inbox/fake/"),
        Label::Genuine => ("genuine reviews", "inbox/genuine/, or add unlabelled ones"),
    };
    Err(LearnError::TooFew(format!(
        "learning from labels needs {MIN_CLASS} {what}{which}, and has {count}: put {} more in {remedy}",
        MIN_CLASS - count
    )))
}

struct Experts {
    fit: Fit,
    /// Out of fold, by row.
    margins: Vec<Margins>,
    cost: f64,
}

/// `examples` are those outside each fold, and last all of them.
fn fit_experts(corpus: &Corpus, examples: &[Vec<Example>], options: &Options) -> Experts {
    let mut fits = Fit::for_each(corpus, examples, options);
    let costs = &options.svm.linear_c;
    let problems: Vec<_> = costs
        .iter()
        .flat_map(|&cost| zip(tasks(examples, cost), &fits))
        .map(|(task, fit)| task.over(&fit.squared_idf))
        .collect();
    let svms = experts::svms(corpus, &problems, options);
    let area = |svms: &[Linear]| held_out_auc(corpus, &examples[corpus.folds], &fits, svms);
    let best = clear_winner(&svms.par_chunks(fits.len()).map(area).collect::<Vec<_>>());
    let cost = costs[best];
    let chosen = svms.into_par_iter().skip(best * fits.len());
    let each = (&mut fits, chosen, examples).into_par_iter();
    each.for_each(|(fit, svm, examples)| {
        fit.experts.push(svm);
        fit.add_bayes(corpus, examples, options);
    });
    experts::add_bayes_svms(corpus, &mut fits, &tasks(examples, cost), options);
    Experts {
        margins: out_of_fold(corpus, &fits),
        fit: fits.swap_remove(corpus.folds),
        cost,
    }
}

fn tasks(examples: &[Vec<Example>], cost: f64) -> Vec<Task<'_>> {
    let all = &examples[examples.len() - 1];
    let tasks = examples.iter().map(|it| Task::in_place_of(all, it, cost));
    tasks.collect()
}

/// `fits` and `svms` are by the fold that they leave out.
fn held_out_auc(corpus: &Corpus, examples: &[Example], fits: &[Fit], svms: &[Linear]) -> f32 {
    let scored = |example: &Example| {
        let Row { fold, columns, .. } = &corpus.rows[example.row];
        let sum = svm::sum(&svms[*fold].weights, columns);
        let squared_norm = svm::sum(&fits[*fold].squared_idf, columns);
        (svms[*fold].margin(sum, squared_norm), example.fake)
    };
    auc(&examples.iter().map(scored).collect::<Vec<_>>()).unwrap_or(0.0)
}

/// Puts the experts on the scale of their margins for genuine reviews, and returns all the margins on that scale.
fn standardise(
    corpus: &Corpus,
    margins: &[Margins],
    genuine: &[usize],
) -> (Vec<Expert>, Vec<Margins>) {
    let expert = |position: usize| {
        let of_people: Vec<f32> = genuine.iter().map(|&row| margins[row][position]).collect();
        Expert {
            position,
            people: Cells::uniform(calibrate::cell(&of_people)),
        }
    };
    let experts: Vec<Expert> = (0..margins[0].len()).map(expert).collect();
    let standardised = corpus.standardised(&experts, margins);
    (experts, standardised)
}

fn calibrated(
    corpus: &Corpus,
    classes: &Classes,
    decisions: &[f32],
) -> Result<Calibration, LearnError> {
    let language = |&row: &usize| corpus.rows[row].shape.language;
    let spoken = |rows: &[usize]| rows.iter().map(language).collect::<Vec<Language>>();
    let languages = calibrate::languages(&spoken(&classes.fake), &spoken(&classes.genuine));
    let mut judged = corpus.select(|_| true);
    judged.retain(|row| languages.contains(&language(row)));
    let among_judged = |test: &dyn Fn(Role) -> bool| -> Vec<usize> {
        judged
            .iter()
            .copied()
            .filter(|&row| test(corpus.rows[row].role))
            .collect()
    };
    let mut fakes = among_judged(&|role| role == Role::Known(Label::Fake));
    if fakes.len() < MIN_CLASS {
        fakes = among_judged(&|role| role.label() == Some(Label::Fake));
    }
    if fakes.len() < MIN_CLASS / 2 {
        let lacking = "learning from labels needs genuine or unlabelled reviews in the language of the known fakes";
        return Err(LearnError::TooFew(lacking.into()));
    }
    let reference = reference::choose(corpus, decisions, &judged, &fakes);
    enough(
        reference.people.len(),
        Label::Genuine,
        " in the language of the known fakes",
    )?;
    let platt = calibrate::platt(&matched(corpus, &fakes, &reference.typical), decisions);
    let log_odds: Vec<f32> = decisions
        .iter()
        .map(|it| platt[0] * it + platt[1])
        .collect();
    let count = fakes.len() as f32;
    let mut calibration = calibrate::calibration(
        platt,
        &languages,
        &corpus.scored(&reference.people, &log_odds),
        &corpus.scored(&fakes, &log_odds),
        reference.trust * count / (count + HALF_TRUSTED_FAKES),
    );
    for (_, log_ratio) in &mut calibration.ratios {
        *log_ratio = log_ratio.min(reference.max_log_ratio);
    }
    Ok(calibration)
}
