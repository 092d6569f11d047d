//! Ratings as sites spell them, and the scale of a file.

use super::clean::with_plain_digits;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spelled {
    pub value: f64,
    /// The scale that the value states itself, as in `8/10`.
    pub out_of: Option<f64>,
}

pub fn parse(value: &str) -> Option<Spelled> {
    if let Ok(value) = value.parse::<f64>() {
        return (0.0..=100.0).contains(&value).then_some(Spelled {
            value,
            out_of: None,
        });
    }
    if let Some(plain) = with_plain_digits(value) {
        return parse(&plain);
    }
    if value.len() > 60 || value.starts_with('-') {
        return None;
    }
    let runs = value
        .split(|c: char| !c.is_ascii_digit() && c != '.' && c != ',')
        .map(|run| run.trim_matches(['.', ',']));
    let numbers: Option<Vec<f64>> = runs
        .filter(|run| !run.is_empty())
        .map(|run| run.replace(',', ".").parse().ok())
        .collect();
    let stars = value.matches(['★', '⭐']).count();
    let (value, out_of) = match numbers?[..] {
        [] if stars > 0 => (stars as f64, Some(5.0)),
        [number] if value.ends_with('%') => (number, Some(100.0)),
        // A class name such as `bubble_45`.
        [number] if number >= 10.0 && value.contains('_') => (number, Some(50.0)),
        [number] => (number, None),
        [number, scale]
            if number <= scale && [4.0, 5.0, 6.0, 10.0, 20.0, 100.0].contains(&scale) =>
        {
            (number, Some(scale))
        }
        _ => return None,
    };
    (value <= 100.0).then_some(Spelled { value, out_of })
}

/// The scale that bare values imply; `None` if they fit more than one.
pub fn scale(values: impl Iterator<Item = f64> + Clone, named: Option<u32>) -> Option<f64> {
    // A few values far above the rest are mistakes, which must not rescale every other rating.
    let large = values.clone().filter(|&value| value > 10.0).count();
    let mistakes = large * 10 < values.clone().count();
    let highest = values
        .clone()
        .filter(|&value| !mistakes || value <= 10.0)
        .fold(0.0, f64::max);
    let named = named
        .map(f64::from)
        .filter(|&scale| [5.0, 10.0, 20.0, 100.0].contains(&scale) && highest <= scale);
    named.or(match highest {
        ..=5.0 => Some(5.0),
        ..=10.0 => Some(10.0),
        // Stars times ten.
        ..=50.0 => values
            .clone()
            .all(|value| value % 5.0 == 0.0 && value != 5.0)
            .then_some(50.0),
        _ => Some(100.0),
    })
}
