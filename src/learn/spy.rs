//! Infers labels for unlabelled reviews with spies on both sides (after Liu, Lee, Yu and Li 2002).
//!
//! Genuine spies alone teach "not from the site the genuine reviews came from". So a review is reliably fake only if
//! it also looks like the known fakes, and reliably genuine if it looks less like them than nearly all of them do.

use ndarray::Array1;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::bayes::Counts;
use super::corpus::Row;
use super::experts::{Fit, one_svm_each};
use super::lengths::{Example, matched};
use super::metrics::quantile;
use super::{Corpus, MIN_CLASS, Options, Role};
use crate::model::sigmoid;
use crate::review::Label;

/// The share of rounds in which a review must look less genuine than the spies.
const VOTES_NEEDED: f32 = 0.8;
/// Naive Bayes on fewer known-genuine reviews than this vetoes too many real fakes, so it is not asked.
const MIN_VOTERS: usize = 200;
/// The mixture is scored by a model fitted to it, in which a rare feature would only vote for the review it is in.
const COMMON: u32 = 20;
/// Below this quantile of the fake spies a review is reliably genuine.
const GENUINE_BELOW: f32 = 0.12;
/// Above this one a candidate is reliably fake.
const FAKE_ABOVE: f32 = 0.45;
/// The second opinion is tightened until no more of the genuine spies than this are called reliably fake.
const MAX_SPIES_ACCUSED: f32 = 0.025;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct SpyFigures {
    pub reliably_fake: usize,
    pub reliably_genuine: usize,
    /// The share of genuine spies called reliably fake after both opinions.
    pub spies_accused: Option<f32>,
}

#[derive(Clone, Default)]
pub struct Inferred {
    pub fake: Vec<usize>,
    pub genuine: Vec<usize>,
    pub spies_accused: Option<f32>,
}

impl Inferred {
    pub fn figures(&self) -> SpyFigures {
        let (reliably_fake, reliably_genuine) = (self.fake.len(), self.genuine.len());
        SpyFigures {
            reliably_fake,
            reliably_genuine,
            spies_accused: self.spies_accused,
        }
    }
}

/// What the spies found: once for each fold, without that fold's labels, and last with all of them.
///
/// A held-out fake that had helped to choose the training set would score too high, and spoil every threshold.
pub fn infer(corpus: &Corpus, options: &Options) -> Vec<Inferred> {
    let genuine = corpus.select(|role| role == Role::Known(Label::Genuine));
    let stream = corpus.select(|role| role == Role::Unlabelled);
    let (likeness, votes) = rayon::join(
        || likeness_to_fakes(corpus, options),
        || {
            // The known fakes join the mixture, or a stream with few fakes would give Naive Bayes nothing to find.
            let mixture = [&stream[..], &corpus.labelled(Label::Fake)].concat();
            (genuine.len() >= MIN_CLASS)
                .then(|| genuine_spies(corpus, &genuine, &mixture, options, matched))
        },
    );
    let without = |fold: usize| {
        let likeness = |row: usize| match likeness[row].get(fold) {
            Some(&likeness) => likeness,
            None => likeness[row].iter().sum::<f32>() / (corpus.folds - 1) as f32,
        };
        let outside = |rows: &[usize]| corpus.outside(fold, rows);
        choose(
            &outside(&corpus.labelled(Label::Fake)),
            &outside(&genuine),
            &outside(&stream),
            likeness,
            votes.as_ref(),
        )
    };
    (0..=corpus.folds).map(without).collect()
}

fn choose(
    fake: &[usize],
    genuine: &[usize],
    stream: &[usize],
    likeness: impl Fn(usize) -> f32,
    votes: Option<&Votes>,
) -> Inferred {
    let among_fakes = |share| quantile(fake.iter().map(|&row| likeness(row)), share);
    let (genuine_below, mut fake_above) = (among_fakes(GENUINE_BELOW), among_fakes(FAKE_ABOVE));
    let mut inferred = Inferred::default();
    let trusted = votes.filter(|_| genuine.len() >= MIN_VOTERS);
    let candidate = |row| trusted.is_none_or(|votes| votes.is_candidate(row));
    if let Some(votes) = votes {
        let spies: Vec<f32> = (genuine.iter().filter(|&&row| votes.took_part(row)))
            .map(|&row| {
                if candidate(row) {
                    likeness(row)
                } else {
                    f32::MIN
                }
            })
            .collect();
        fake_above = fake_above.max(quantile(spies.iter().copied(), 1.0 - MAX_SPIES_ACCUSED));
        let accused = spies
            .iter()
            .filter(|&&likeness| likeness > fake_above)
            .count();
        inferred.spies_accused = Some(accused as f32 / spies.len().max(1) as f32);
    }
    for &row in stream {
        if likeness(row) < genuine_below {
            inferred.genuine.push(row);
        } else if likeness(row) > fake_above && candidate(row) {
            inferred.fake.push(row);
        }
    }
    inferred
}

/// Every known fake is a spy hidden among the rest. For each row and each other fold: its score from a fit that saw
/// neither fold. The entry for its own fold is zero.
fn likeness_to_fakes(corpus: &Corpus, options: &Options) -> Vec<Vec<f32>> {
    let rest = corpus.select(|role| role.label() != Some(Label::Fake));
    let examples = matched(corpus, &corpus.labelled(Label::Fake), &rest);
    let pairs: Vec<[usize; 2]> = (0..corpus.folds)
        .flat_map(|a| (0..a).map(move |b| [a, b]))
        .collect();
    let is_in = |pair: &[usize; 2], it: &Example| pair.contains(&corpus.rows[it.row].fold);
    let outside = |pair| -> Vec<Example> {
        let others = examples.iter().filter(|it| !is_in(pair, it));
        others.copied().collect()
    };
    let sets: Vec<_> = pairs.iter().map(outside).collect();
    let fits = one_svm_each(corpus, &sets, options);
    let score = |(pair, fit): (&[usize; 2], &Fit)| {
        let mut held = examples.clone();
        held.retain(|it| is_in(pair, it));
        let margin = |example: &Example| fit.margins(&corpus.rows[example.row].columns)[0];
        let margins: Array1<f32> = held.iter().map(margin).collect();
        let standardised = (&margins - margins.mean().unwrap_or(0.0)) / margins.std(0.0).max(1e-6);
        held.into_iter()
            .map(|example| example.row)
            .zip(standardised)
            .collect::<Vec<_>>()
    };
    let mut likeness = vec![vec![0.0; corpus.folds]; corpus.rows.len()];
    for ([a, b], scores) in pairs
        .iter()
        .zip(pairs.par_iter().zip(&fits).map(score).collect::<Vec<_>>())
    {
        scores
            .into_iter()
            .for_each(|(row, score)| likeness[row][a + b - corpus.rows[row].fold] = score);
    }
    likeness
}

/// For each row: the rounds in which it lay in the mixture, and those in which it looked less genuine than the spies.
pub struct Votes(Vec<[u32; 2]>);

impl Votes {
    fn took_part(&self, row: usize) -> bool {
        self.0[row][0] > 0
    }

    pub fn is_candidate(&self, row: usize) -> bool {
        self.took_part(row) && self.0[row][1] as f32 >= VOTES_NEEDED * self.0[row][0] as f32
    }
}

pub type Weighing = fn(&Corpus, &[usize], &[usize]) -> Vec<Example>;

pub fn genuine_spies(
    corpus: &Corpus,
    genuine: &[usize],
    stream: &[usize],
    options: &Options,
    weigh: Weighing,
) -> Votes {
    let common = CommonColumns::of(corpus);
    let round = |number| {
        let mut genuine = genuine.to_vec();
        fastrand::Rng::with_seed(options.seed.wrapping_add(number as u64)).shuffle(&mut genuine);
        let (spies, genuine) =
            genuine.split_at(((genuine.len() as f32 * options.spy.share) as usize).max(1));
        let scores = mixture_scores(
            corpus,
            &common,
            &weigh(corpus, &[spies, stream].concat(), genuine),
            options,
        );
        let threshold = quantile(
            scores[..spies.len()].iter().map(|score| score.1),
            1.0 - options.spy.noise,
        );
        scores
            .into_iter()
            .map(|(row, score)| (row, score > threshold))
            .collect::<Vec<_>>()
    };
    let rounds: Vec<_> = (0..options.spy.rounds).into_par_iter().map(round).collect();
    let mut votes = vec![[0; 2]; corpus.rows.len()];
    for (row, voted) in rounds.into_iter().flatten() {
        votes[row] = [votes[row][0] + 1, votes[row][1] + u32::from(voted)];
    }
    Votes(votes)
}

/// Each row with only the columns that [`COMMON`] rows have, which are the first `width`.
struct CommonColumns {
    rows: Vec<Vec<u32>>,
    width: usize,
}

impl CommonColumns {
    fn of(corpus: &Corpus) -> Self {
        let width = corpus.counts.partition_point(|&count| count >= COMMON);
        let common = |row: &Row| {
            let mut columns = row.columns.clone();
            columns.retain(|&column| (column as usize) < width);
            columns
        };
        Self {
            rows: corpus.rows.iter().map(common).collect(),
            width,
        }
    }
}

/// Naive Bayes with EM: the mixture starts as all fake, and each step gives its rows their posterior instead.
fn mixture_scores(
    corpus: &Corpus,
    common: &CommonColumns,
    examples: &[Example],
    options: &Options,
) -> Vec<(usize, f32)> {
    let columns = |example: &Example| &common.rows[example.row][..];
    let (mixture, genuine): (Vec<Example>, Vec<Example>) =
        examples.iter().partition(|example| example.fake);
    let mut fixed = Counts::new(common.width);
    genuine
        .iter()
        .for_each(|example| fixed.add(columns(example), example.weight, 0.0));
    let mut log_odds = vec![f32::INFINITY; mixture.len()];
    for _ in 0..=options.spy.em_steps {
        let mut counts = fixed.clone();
        for (example, &odds) in mixture.iter().zip(&log_odds) {
            counts.add(columns(example), example.weight, sigmoid(odds));
        }
        let bayes = counts.fit(options.bayes, |_| true);
        log_odds = mixture
            .iter()
            .map(|example| bayes.log_odds(columns(example)))
            .collect();
    }
    let scaled = |(example, odds): (&Example, f32)| {
        let features = corpus.rows[example.row].columns.len().max(1);
        (example.row, odds / (features as f32).sqrt())
    };
    mixture.iter().zip(log_odds).map(scaled).collect()
}
