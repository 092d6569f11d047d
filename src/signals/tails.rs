//! How surprising a count is, as minus the natural logarithm of the chance of so many or more.

use libm::lgamma;

/// Sums a tail from its first term, given the ratio of each term to the one before.
fn surprise(count: f64, log_first: f64, ratio: impl Fn(f64) -> f64) -> f64 {
    let mut term = 1.0;
    let mut sum = 1.0;
    let mut at = count;
    while term > sum * 1e-4 {
        term *= ratio(at);
        sum += term;
        at += 1.0;
    }
    (-log_first - sum.ln()).max(0.0)
}

pub fn poisson(count: u32, mean: f64) -> f64 {
    let count = f64::from(count);
    if count <= mean {
        return 0.0;
    }
    let log_first = count * mean.ln() - mean - lgamma(count + 1.0);
    surprise(count, log_first, |at| mean / (at + 1.0))
}

/// A Poisson count whose mean is itself uncertain; the smaller the `size`, the more so.
pub fn negative_binomial(count: u32, mean: f64, size: f64) -> f64 {
    let count = f64::from(count);
    if count <= mean {
        return 0.0;
    }
    let odds = mean / (mean + size);
    let log_first = lgamma(count + size) - lgamma(size) - lgamma(count + 1.0)
        + size * (1.0 - odds).ln()
        + count * odds.ln();
    surprise(count, log_first, |at| odds * (at + size) / (at + 1.0))
}

/// The log likelihood ratio of `hits` in `trials` against their usual share; zero if there are no
/// more than usual.
pub fn excess_share(hits: u32, trials: u32, usual: f64) -> f64 {
    let share = f64::from(hits) / f64::from(trials.max(1));
    if share <= usual {
        return 0.0;
    }
    let part = |seen: f64, usual: f64| {
        if seen > 0.0 {
            seen * (seen / usual).ln()
        } else {
            0.0
        }
    };
    f64::from(trials) * (part(share, usual) + part(1.0 - share, 1.0 - usual))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tails_agree_with_their_closed_forms() {
        let two_or_more = 1.0 - (-0.5f64).exp() * 1.5;
        assert!((poisson(2, 0.5) + two_or_more.ln()).abs() < 1e-3);
        // With size 1 it is geometric: the chance of n or more is (mean / (mean + 1))^n.
        assert!((negative_binomial(10, 1.0, 1.0) - 10.0 * 2f64.ln()).abs() < 1e-3);
    }
}
