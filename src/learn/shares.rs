//! Estimates how common each kind of fake is in a stream, by EM on its reviews' likelihood ratios.

use crate::model::USUAL_SHARE;

/// The usual share counts as much as this many reviews.
const PRIOR_REVIEWS: f32 = 50.0;
const STEPS: usize = 60;
/// No site is taken to be spotless, or to be mostly fake.
const LEAST: f32 = 0.001;
const MOST: f32 = 0.5;

/// Takes each review's log ratio for each kind that speaks of it. A share is among the reviews that its kind speaks of.
pub fn estimate<const KINDS: usize>(log_ratios: &[[Option<f32>; KINDS]]) -> [f32; KINDS] {
    let exp = |review: &[Option<f32>; KINDS]| review.map(|it| it.map(f32::exp));
    let ratios: Vec<_> = log_ratios.iter().map(exp).collect();
    let spoken: [f32; KINDS] =
        std::array::from_fn(|kind| ratios.iter().filter(|it| it[kind].is_some()).count() as f32);
    let mut shares = [USUAL_SHARE; KINDS];
    for _ in 0..STEPS {
        let prior_odds = shares.map(|share| share / (1.0 - share));
        let mut fakes = [USUAL_SHARE * PRIOR_REVIEWS; KINDS];
        for review in &ratios {
            let odds: [f32; KINDS] =
                std::array::from_fn(|kind| prior_odds[kind] * review[kind].unwrap_or(0.0));
            let total = 1.0 + odds.iter().sum::<f32>();
            for kind in 0..KINDS {
                fakes[kind] += odds[kind] / total;
            }
        }
        shares = std::array::from_fn(|kind| {
            (fakes[kind] / (spoken[kind] + PRIOR_REVIEWS)).clamp(LEAST, MOST)
        });
    }
    shares
}
