//! Chooses the reviews that stand for the site's people when thresholds are set for a detector learnt from labels.

use super::calibrate::{self, TRUST_INFERRED};
use super::metrics::quantile;
use super::{Corpus, MIN_CLASS, Role};
use crate::review::Label;

/// A stream of this size can show that the genuine labels are not typical of it.
const MIN_STREAM: usize = 100;
/// With this many known fakes, half of those that the stream seems to hold are believed in. Twenty fakes say little of
/// where fakes score, and an error here accuses honest people.
const HALF_BELIEVED: f32 = 40.0;
/// The count of hidden fakes errs low. Raising it so made `text_score` more accurate on each of four splits of op-spam.
const UNDERCOUNT: f32 = 1.1;
/// Beyond their median, the known fakes tell only roughly how many hidden ones score so low, and to remove too many
/// takes away the people who set the threshold. Thresholds allow for this many errors of one over the root of their
/// number. On splits of op-spam, none accused 1.3% of people on average and 4% at worst; three accused 0.5%.
const ERRORS_ALLOWED: f32 = 1.5;
/// How far the stream's people may score above the genuine labels, in the labels' spreads, besides sampling error.
const SAME_PEOPLE: f32 = 0.15;
/// Genuine labels that no stream has confirmed give no ratio above this: too little to flag at the usual share.
const UNCONFIRMED_RATIO: f32 = 40.0;

pub struct Reference {
    /// The best guess at typical genuine reviews, for `text_score`.
    pub typical: Vec<usize>,
    /// A cautious one, for thresholds.
    pub people: Vec<usize>,
    /// The weight of evidence for fake.
    pub trust: f32,
    pub max_log_ratio: f32,
}

/// How many of the fakes that the stream seems to hold are believed in.
#[derive(Clone, Copy)]
struct Belief {
    share: f32,
    /// A further factor for those that would score below the known fakes' median.
    lower_half: f32,
}

impl Belief {
    fn even(share: f32) -> Self {
        Self {
            share,
            lower_half: 1.0,
        }
    }

    fn cautious(known_fakes: usize) -> Self {
        let count = known_fakes as f32;
        Self {
            share: 1.0 / (1.0 + (HALF_BELIEVED / count).powi(3)),
            lower_half: (1.0 - ERRORS_ALLOWED / count.sqrt()).max(0.0),
        }
    }
}

/// `judged` are the rows in the detector's languages, and `fakes` the known fakes among them.
pub fn choose(corpus: &Corpus, scores: &[f32], judged: &[usize], fakes: &[usize]) -> Reference {
    let with_role = |role| -> Vec<usize> {
        let rows = judged.iter().copied();
        rows.filter(|&row| corpus.rows[row].role == role).collect()
    };
    let known = with_role(Role::Known(Label::Genuine));
    let ruled = with_role(Role::Ruled(Label::Genuine));
    let stream = with_role(Role::Unlabelled);
    // Rulings are mostly on flagged reviews. Without them the stream would lack its upper tail.
    let stand_ins = |belief| [&without_fakes(scores, fakes, &stream, belief), &ruled[..]].concat();
    let inferred = |typical| Reference {
        typical,
        people: stand_ins(Belief::cautious(fakes.len())),
        trust: TRUST_INFERRED,
        max_log_ratio: f32::INFINITY,
    };
    if known.len() < MIN_CLASS && stream.len() >= MIN_CLASS {
        return inferred(stand_ins(Belief::even(UNDERCOUNT)));
    }
    let people = if known.len() < MIN_CLASS {
        [known, ruled.clone()].concat()
    } else {
        known
    };
    let checked = stream.len() >= MIN_STREAM;
    if checked && score_higher(scores, &stand_ins(Belief::even(1.0)), &people) {
        return inferred(people);
    }
    let own = people
        .iter()
        .filter(|&&row| !corpus.document(row).teaching_only);
    let confirmed = checked || own.count() * 2 > people.len();
    let max_ratio = if confirmed {
        3.0 * people.len() as f32
    } else {
        UNCONFIRMED_RATIO
    };
    Reference {
        typical: people.clone(),
        people,
        trust: 1.0,
        max_log_ratio: max_ratio.ln(),
    }
}

/// Whether the median or the last tenth of `rows` lies clearly above that of `others`.
fn score_higher(scores: &[f32], rows: &[usize], others: &[usize]) -> bool {
    let of = |rows: &[usize]| rows.iter().map(|&row| scores[row]).collect::<Vec<_>>();
    let (rows, others) = (of(rows), of(others));
    let error = (1.0 / rows.len() as f32 + 1.0 / others.len() as f32).sqrt();
    let allowed = (SAME_PEOPLE + 2.0 * error) * calibrate::cell(&others).spread;
    [0.5, 0.9].into_iter().any(|share| {
        quantile(rows.iter().copied(), share) - quantile(others.iter().copied(), share) > allowed
    })
}

/// The stream, less one look-alike for each fake that it is believed to hold.
///
/// The reliably genuine alone are the easy ones, and thresholds set from them would accuse far too many.
fn without_fakes(scores: &[f32], fakes: &[usize], stream: &[usize], belief: Belief) -> Vec<usize> {
    let falling = |rows: &[usize]| {
        let mut rows = rows.to_vec();
        rows.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        rows
    };
    let (fakes, mut ranked) = (falling(fakes), falling(stream));
    let median = scores[fakes[fakes.len() / 2]];
    let hidden = belief.share * hidden_fakes(scores, &ranked, median);
    let mut removed = 0.0;
    ranked.retain(|&row| {
        let share_above =
            fakes.partition_point(|&it| scores[it] > scores[row]) as f32 / fakes.len() as f32;
        // Half of them are the very highest scores, whatever chance did to their order.
        let expected = 0.5 + belief.lower_half * (share_above - 0.5).max(0.0);
        let taken_for_fake = removed < hidden * expected;
        removed += f32::from(taken_for_fake);
        !taken_for_fake
    });
    ranked
}

/// Twice the reviews above the fakes' median, less the people among them. People's lower tail is much the longer, so
/// those are taken to be an eighth of the reviews that lie as far below the middle.
fn hidden_fakes(scores: &[f32], falling: &[usize], median: f32) -> f32 {
    let above = |level: f32| falling.partition_point(|&row| scores[row] > level);
    let at_most = (2 * above(median)).min(falling.len() - 1);
    let middle = scores[falling[(falling.len() + at_most) / 2]];
    let people = falling.len() - above(2.0 * middle - median);
    at_most.saturating_sub(people / 4) as f32
}
