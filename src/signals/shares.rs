//! How common one kind of fake is among one item's reviews.
//!
//! Fakes cluster: most items have hardly any, and a few have bought many. So the item's share has a
//! prior with that shape, whose mean is the site's share, and the item's other reviews update it.

use crate::model::FakeKind;

/// The shares that an item which buys fakes may have, all alike likely.
const BUYERS: [f64; 4] = [0.04, 0.12, 0.3, 0.65];
/// This much of the site's share is spread evenly over the other items.
const SPREAD: f64 = 0.1;
/// What users label need not be bought by the batch: it may be spam, or whatever a site's filter took.
const TAUGHT_SPREAD: f64 = 0.5;
/// One item's reviews share a topic and a manner, and so a model's errors. Three of them tell about
/// as much as one independent review would.
const WORTH: f64 = 1.0 / 3.0;
const CASES: usize = BUYERS.len() + 1;
/// Prior odds are rounded to steps of this size in their logarithm, so that one more review seldom
/// changes the risk of the others.
const STEP: f64 = 0.25;

pub struct ItemShare {
    shares: [f64; CASES],
    /// The posterior of each share, up to a factor.
    belief: [f64; CASES],
}

fn likelihood(share: f64, ratio: f64) -> f64 {
    1.0 - share + share * ratio
}

impl ItemShare {
    /// `ratios` are the likelihood ratios of the item's reviews.
    pub fn fit(kind: FakeKind, site_share: f32, ratios: impl Iterator<Item = f64>) -> Self {
        let spread = match kind {
            FakeKind::Machine | FakeKind::Paid => SPREAD,
            FakeKind::Taught => TAUGHT_SPREAD,
        };
        let site_share = f64::from(site_share).clamp(1e-4, 0.9);
        let buyers_mean = BUYERS.iter().sum::<f64>() / BUYERS.len() as f64;
        let buys = (site_share * (1.0 - spread) / buyers_mean).min(0.5);
        let others_share = ((site_share - buys * buyers_mean) / (1.0 - buys)).min(0.9);
        let mut shares = [others_share; CASES];
        shares[1..].copy_from_slice(&BUYERS);
        let mut logs = [(buys / BUYERS.len() as f64).ln(); CASES];
        logs[0] = (1.0 - buys).ln();

        // Logarithms are slow, and a product of this many ratios cannot overflow.
        const RUN: usize = 16;
        let mut products = [1.0; CASES];
        let mut settle = |products: &mut [f64; CASES]| {
            for (log, product) in logs.iter_mut().zip(products) {
                *log += std::mem::replace(product, 1.0).ln() * WORTH;
            }
        };
        for (at, ratio) in ratios.enumerate() {
            for (product, share) in products.iter_mut().zip(shares) {
                *product *= likelihood(share, ratio);
            }
            if at % RUN == RUN - 1 {
                settle(&mut products);
            }
        }
        settle(&mut products);
        let best = logs.iter().copied().fold(f64::MIN, f64::max);
        Self {
            shares,
            belief: logs.map(|log| (log - best).exp()),
        }
    }

    /// The log-odds that a review is a fake of this kind, before its own words are heard. Its
    /// `ratio` was among those fitted, and is taken out again.
    pub fn prior_log_odds(&self, ratio: f64) -> f64 {
        let mut fake = 0.0;
        let mut genuine = 0.0;
        for (share, belief) in self.shares.into_iter().zip(self.belief) {
            // To the power of `WORTH`.
            let without_it = belief / f64::from((likelihood(share, ratio) as f32).cbrt());
            fake += without_it * share;
            genuine += without_it * (1.0 - share);
        }
        ((fake / genuine).ln() / STEP).round() * STEP
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn share(own: f64, others: &[f64]) -> f64 {
        let fitted = ItemShare::fit(FakeKind::Machine, 0.02, others.iter().copied().chain([own]));
        let odds = fitted.prior_log_odds(own).exp();
        odds / (1.0 + odds)
    }

    #[test]
    fn a_review_does_not_raise_its_own_prior() {
        assert_eq!(share(1e6, &[]), share(0.1, &[]));
        assert!((share(1e6, &[]) - 0.02).abs() < 0.003);
    }

    #[test]
    fn the_other_reviews_move_the_share_both_ways() {
        assert!(share(1.0, &[0.05; 200]) < 0.008);
        assert!(share(1.0, &[[0.05; 30].as_slice(), &[5000.0; 10]].concat()) > 0.15);
    }
}
