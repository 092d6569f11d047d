//! Decides whether a new model may replace the one in use, on reviews that neither trained on.
//!
//! Every test gives `Err` with the reason for holding the model back, in words for the `models` view.

use foldhash::HashSet;
use rayon::prelude::*;

use super::metrics::auc_between;
use super::{Card, Document, MIN_CLASS, Role};
use crate::model::{Acquaintance, Alarm, FakeKind, ModelKind, Opinion, Scorer, USUAL_SHARE};
use crate::review::{Label, Verdict};
use crate::text::Analyzer;

/// The AUC that may be given up, over any number of promotions. Another split alone moves it by half as much.
const TOLERANCE: f32 = 0.01;
/// Against the figure on an imported model's card, which was measured on other folds and perhaps other reviews.
const CARD_TOLERANCE: f32 = 0.02;
/// Standard errors above one half that count as clearly better than chance, and the least such gain.
const CLEARLY: f32 = 3.0;
const LEAST_GAIN: f32 = 0.05;
/// A lead in AUC at which the built-in model makes the user's labels needless.
const BUILTIN_LEAD: f32 = 0.05;
/// Where the built-in model's AUC on the labels is below this, it finds the genuine ones far more fake than the fakes.
const SWAPPED: f32 = 0.2;
/// A detector floods a stream if it flags more than this many times its false alarm rate, besides its share of fakes.
const FLOOD: f32 = 3.0;
/// A stream that lies this far along the way from the genuine labels to the fakes is, to the model, mostly fake.
const MOSTLY: f32 = 0.7;
/// That does no harm if the fakes still stand out from it, and their estimated share is under this.
const LARGE_SHARE: f32 = 0.15;
/// An estimated share this large is believed only on the strength of labels.
const NEEDS_LABELS_FROM: f32 = 0.45;
/// The largest rise in the share of known-genuine reviews flagged that an adaptation may cause.
const MAX_MORE_ACCUSED: f32 = 0.005;

/// One review under the new model and the one in use.
struct Review {
    role: Role,
    new: Opinion,
    old: Opinion,
    old_knows: Acquaintance,
    /// Some panel of the new model, which can only be the built-in one, trained on it.
    in_builtin: bool,
}

impl Review {
    fn is(&self, label: Label) -> bool {
        self.role.label() == Some(label)
    }

    /// Leaves out the built-in detectors where they trained on the review.
    fn is_fairly_flagged(&self, opinion: &Opinion) -> bool {
        let taught = opinion.evidence[FakeKind::Taught as usize];
        match self.in_builtin {
            true => taught.is_some_and(|it| it.alarm == Alarm::Strong),
            false => is_flagged(opinion),
        }
    }

    fn is_comparable(&self) -> bool {
        matches!(self.old_knows, Acquaintance::Unseen | Acquaintance::HeldOut)
    }

    /// The built-in detectors' evidence, where it is fair to ask for it.
    fn builtin_ratio(&self) -> Option<f32> {
        let [machine, paid, _] =
            counted_ratios(&self.new).map(|it| it.filter(|_| !self.in_builtin));
        machine.into_iter().chain(paid).reduce(f32::max)
    }
}

fn counted_ratios(opinion: &Opinion) -> [Option<f32>; 3] {
    FakeKind::ALL.map(|kind| {
        let counts = kind != FakeKind::Paid || opinion.about_lodging;
        Some(
            opinion.evidence[kind as usize]
                .filter(|_| counts)?
                .log_ratio,
        )
    })
}

fn score(opinion: &Opinion) -> f32 {
    opinion.score.unwrap_or(0.5)
}

fn is_flagged(opinion: &Opinion) -> bool {
    opinion.verdict() == Verdict::LikelyFake
}

fn share_of(reviews: &[&Review], test: impl Fn(&Review) -> bool) -> f32 {
    reviews.iter().filter(|it| test(it)).count() as f32 / reviews.len().max(1) as f32
}

/// Known fakes, and reviews that are mostly not.
struct Contest<'a> {
    fakes: Vec<&'a Review>,
    others: Vec<&'a Review>,
}

impl Contest<'_> {
    /// `None` if too few of either side pass the test.
    fn only(&self, test: impl Fn(&Review) -> bool) -> Option<Self> {
        let [fakes, others] = [&self.fakes, &self.others].map(|side| {
            side.iter()
                .copied()
                .filter(|it| test(it))
                .collect::<Vec<_>>()
        });
        (fakes.len().min(others.len()) >= MIN_CLASS).then_some(Self { fakes, others })
    }

    fn auc(&self, score: impl Fn(&Review) -> f32) -> f32 {
        auc_between(
            self.fakes.iter().map(|it| score(it)),
            self.others.iter().map(|it| score(it)),
        )
    }

    fn new_auc(&self) -> f32 {
        self.auc(|it| score(&it.new))
    }
}

pub struct Trial {
    reviews: Vec<Review>,
    rate: f32,
    /// The new model's, by kind.
    pub shares: [f32; 3],
}

impl Trial {
    pub fn new(documents: &[Document], new: &Scorer, old: &Scorer, rate: f32) -> Self {
        let judge = |analyzer: &mut Analyzer, document: &Document| {
            analyzer.read(&document.text);
            let review = Review {
                role: document.role,
                new: new.opinion(analyzer, document.provenance),
                old: old.opinion(analyzer, document.provenance),
                old_knows: old.acquaintance(analyzer),
                in_builtin: new.any_trained_on(analyzer),
            };
            // A labelled copy that training passed over would be scored as if it were unseen, and count many times.
            let fair = review.role == Role::Unlabelled
                || new.acquaintance(analyzer) == Acquaintance::HeldOut
                || review.new.evidence[FakeKind::Taught as usize].is_none();
            (fair && review.new.abstention.is_none()).then_some((analyzer.opening(), review))
        };
        let judged: Vec<_> = documents
            .par_iter()
            .map_init(Analyzer::default, judge)
            .flatten()
            .collect();
        let mut seen = HashSet::default();
        let distinct = judged
            .into_iter()
            .filter(|(opening, it)| seen.insert((*opening, it.role)));
        Self {
            reviews: distinct.map(|(_, review)| review).collect(),
            rate,
            shares: [USUAL_SHARE; 3],
        }
    }

    fn with(&self, test: impl Fn(&Review) -> bool) -> Vec<&Review> {
        self.reviews.iter().filter(|it| test(it)).collect()
    }

    fn stream(&self) -> Vec<&Review> {
        self.with(|it| it.role == Role::Unlabelled)
    }

    pub fn stream_ratios(&self) -> Vec<[Option<f32>; 3]> {
        self.stream()
            .iter()
            .map(|it| counted_ratios(&it.new))
            .collect()
    }

    /// The share of the stream for which a kind counts; all of it if there is none.
    pub fn share_spoken_of(&self, kind: FakeKind) -> f32 {
        1.0 - share_of(&self.stream(), |it| {
            counted_ratios(&it.new)[kind as usize].is_none()
        })
    }

    fn fakes_against(&self, others: impl Fn(&Review) -> bool) -> Contest<'_> {
        Contest {
            fakes: self.with(|it| it.is(Label::Fake)),
            others: self.with(others),
        }
    }

    /// The share of the stream that a detector learnt from labels flags, if that is far more than it should.
    fn flood(&self, opinion: impl Fn(&Review) -> &Opinion, fake_share: f32) -> Option<f32> {
        let stream = self.stream();
        let taught = |it: &Review| opinion(it).evidence[FakeKind::Taught as usize];
        let flagged = share_of(&stream, |it| {
            taught(it).is_some_and(|it| it.alarm == Alarm::Strong)
        });
        let expected = FLOOD * self.rate + fake_share;
        let error = (expected / stream.len().max(1) as f32).sqrt();
        (flagged > expected + CLEARLY * error).then_some(flagged)
    }
}

pub struct Admitted {
    pub words: String,
    pub auc_given_up: f32,
}

pub fn admit_taught(trial: &Trial, current: &Scorer) -> Result<Admitted, String> {
    let known = trial.fakes_against(|it| it.role == Role::Known(Label::Genuine));
    // Rulings alone are mostly hard cases, so the stream joins them.
    let contest = known
        .only(|_| true)
        .unwrap_or_else(|| trial.fakes_against(|it| !it.is(Label::Fake)));
    beats_chance(&contest)?;
    if let Some(flagged) = trial.flood(|it| &it.new, trial.shares[FakeKind::Taught as usize]) {
        return Err(format!(
            "it flags {:.0}% of the unlabelled reviews, far more than it can account for; add genuine labels from this site",
            100.0 * flagged
        ));
    }
    adds_to_builtin(&contest)?;
    tells_fakes_from_site(trial)?;
    let auc_given_up = match current.model().filter(|it| it.kind == ModelKind::Trained) {
        Some(model) => is_no_worse(trial, &Card::of(model), current.shares())?,
        None => 0.0,
    };
    Ok(Admitted {
        words: what_changed(trial, &contest),
        auc_given_up,
    })
}

fn beats_chance(contest: &Contest) -> Result<(), String> {
    let area = contest.new_auc();
    let error =
        ((1.0 / contest.fakes.len() as f32 + 1.0 / contest.others.len() as f32) / 12.0).sqrt();
    if area > 0.5 + (CLEARLY * error).max(LEAST_GAIN) {
        return Ok(());
    }
    Err(format!(
        "not clearly better than chance at telling your held-out fakes from other reviews (AUC {area:.3}); check the labels, or add more"
    ))
}

/// Ordinary reviews labelled fake, beside genuine ones from elsewhere, teach a model what the site sounds like. It then
/// takes the whole stream for fake, and its own estimate of their share would excuse that.
fn tells_fakes_from_site(trial: &Trial) -> Result<(), String> {
    let labels = trial.fakes_against(|it| it.is(Label::Genuine));
    let stream = Contest {
        fakes: trial.stream(),
        others: labels.others.clone(),
    };
    let Some((labels, stream)) = labels.only(|_| true).zip(stream.only(|_| true)) else {
        return Ok(());
    };
    let is_mostly_fake = stream.new_auc() - 0.5 > MOSTLY * (labels.new_auc() - 0.5);
    let fakes_stand_out =
        beats_chance(&trial.fakes_against(|it| it.role == Role::Unlabelled)).is_ok();
    if is_mostly_fake
        && (!fakes_stand_out || trial.shares[FakeKind::Taught as usize] >= LARGE_SHARE)
    {
        return Err("it takes most of the unlabelled reviews for fakes; check the fake labels, and add genuine ones from this site".into());
    }
    Ok(())
}

/// Whether these shares, by kind, are too large to stand once the labels behind them have gone.
pub fn needs_labels(shares: [f32; 3]) -> bool {
    shares[FakeKind::Taught as usize] >= NEEDS_LABELS_FROM
}

fn adds_to_builtin(contest: &Contest) -> Result<(), String> {
    let Some(contest) = contest.only(|it| it.builtin_ratio().is_some()) else {
        return Ok(());
    };
    let builtin = contest.auc(|it| it.builtin_ratio().unwrap_or(0.0));
    let new = contest.new_auc();
    let all_labelled = contest.others.iter().all(|it| it.is(Label::Genuine));
    if builtin < SWAPPED && all_labelled {
        Err(format!(
            "the built-in model finds your genuine reviews far more fake than your fakes (AUC {builtin:.3}); check that the labels are not swapped"
        ))
    } else if builtin > new + BUILTIN_LEAD {
        Err(format!(
            "the built-in model finds your held-out fakes better without them (AUC {builtin:.3} against {new:.3})"
        ))
    } else {
        Ok(())
    }
}

/// Returns the AUC given up since the best model so far.
fn is_no_worse(trial: &Trial, card: &Card, old_shares: [f32; 3]) -> Result<f32, String> {
    let labels = trial.fakes_against(|it| it.is(Label::Genuine));
    let stream = trial.fakes_against(|it| it.role == Role::Unlabelled);
    let on_stream = stream.only(Review::is_comparable);
    // A model that floods the stream did well on its labels by learning where they came from.
    let floods = trial
        .flood(|it| &it.old, old_shares[FakeKind::Taught as usize])
        .is_some();
    let on_labels = labels.only(Review::is_comparable);
    // Noisy new labels blur both models alike, so the labels that the model in use knew are a test of their own.
    let on_familiar = labels.only(|it| it.old_knows == Acquaintance::HeldOut);
    let mut tests = vec![
        ("your labels", on_labels),
        ("the labels that it learnt from", on_familiar),
    ];
    if floods && on_stream.is_some() {
        tests.clear();
    }
    tests.push(("your fakes against the unlabelled reviews", on_stream));
    let mut given_up = None;
    for (name, contest) in tests {
        let Some(contest) = contest else { continue };
        let (new, old) = (contest.new_auc(), contest.auc(|it| score(&it.old)));
        // The sum is kept on one test, the first that can be made.
        let earlier = if given_up.is_none() {
            card.auc_given_up
        } else {
            0.0
        };
        if old - new > TOLERANCE {
            return Err(format!(
                "worse than the model in use on {name}: AUC {new:.3} against {old:.3}"
            ));
        } else if earlier + old - new > TOLERANCE {
            return Err(format!(
                "worse than an earlier model on {name}: small losses add up to {:.3} of AUC",
                earlier + old - new
            ));
        }
        given_up.get_or_insert((earlier + old - new).max(0.0));
    }
    let trained_on_these = labels.only(|it| it.old_knows == Acquaintance::TrainedOn);
    if let Some((contest, metrics)) = trained_on_these.zip(card.metrics.as_ref())
        && (0.0..metrics.auc - CARD_TOLERANCE).contains(&contest.auc(|it| score(&it.new)))
        && contest.auc(|it| score(&it.old)) > 0.5
        && !floods
    {
        return Err(format!(
            "worse than the imported model was on its own held-out labels: AUC {:.3} against {:.3}",
            contest.new_auc(),
            metrics.auc
        ));
    }
    Ok(given_up.unwrap_or(0.0))
}

fn what_changed(trial: &Trial, contest: &Contest) -> String {
    let change = |reviews: &[&Review], decimals: usize| {
        let percent = |share: f32| format!("{:.decimals$}%", 100.0 * share);
        let comparable: Vec<&Review> = reviews
            .iter()
            .copied()
            .filter(|it| it.is_comparable())
            .collect();
        let now = share_of(reviews, |it| it.is_fairly_flagged(&it.new));
        let before = share_of(&comparable, |it| it.is_fairly_flagged(&it.old));
        let had_model = comparable.iter().any(|it| {
            it.old.abstention.is_none()
                && (!it.in_builtin || it.old.evidence[FakeKind::Taught as usize].is_some())
        });
        let versus = match now > before {
            _ if !had_model || comparable.len() * 2 < reviews.len() => String::new(),
            _ if percent(now) == percent(before) => ", as before".into(),
            true => format!(", up from {}", percent(before)),
            false => format!(", down from {}", percent(before)),
        };
        (percent(now), versus)
    };
    let (caught, versus) = change(&contest.fakes, 0);
    let mut words = format!("catches {caught} of your held-out fakes{versus}");
    let genuine = trial.with(|it| it.is(Label::Genuine));
    for (name, reviews) in [
        ("your genuine reviews", genuine),
        ("the unlabelled ones", trial.stream()),
    ] {
        if reviews.len() >= MIN_CLASS {
            let (flagged, versus) = change(&reviews, 1);
            words += &format!("; the words of {flagged} of {name} look fake{versus}");
        }
    }
    // The gate goes by this, so it explains a promotion in which the catch fell.
    words + &format!("; held-out AUC {:.3}", contest.new_auc())
}

pub fn admit_adapted(trial: &Trial) -> Result<(), String> {
    if needs_labels(trial.shares) {
        return Err("adapted to the stream, what was learnt from labels takes half of it for fake; add labels from this site".into());
    }
    let genuine = trial.with(|it| it.is(Label::Genuine) && it.is_comparable());
    let now = share_of(&genuine, |it| is_flagged(&it.new));
    let before = share_of(&genuine, |it| is_flagged(&it.old));
    let error = (trial.rate / genuine.len().max(1) as f32).sqrt();
    if genuine.len() < MIN_CLASS
        || now <= (trial.rate + CLEARLY * error).max(before + MAX_MORE_ACCUSED)
    {
        return Ok(());
    }
    Err(format!(
        "adapted to the stream, it flags {:.1}% of your genuine reviews, up from {:.1}%",
        100.0 * now,
        100.0 * before
    ))
}
