//! Ratings as sites spell them, and the scale that a set of them implies.

use super::clean::with_plain_digits;
use super::{is_among, letter_runs};

/// The tops of the scales that sites use.
const SCALES: [f64; 6] = [4.0, 5.0, 6.0, 10.0, 20.0, 100.0];
/// Stars times ten, as in `bubble_45`.
const TENTHS: f64 = 50.0;
const HIGHEST: f64 = 100.0;

const STAR_WORDS: &str = "star|stars|bubble|bubbles|allstar|str|rating|stern|sterne|sternen|étoile|étoiles|estrella|\
    estrellas|estrela|estrelas|stella|stelle|ster|sterren|bintang|yıldız|sao|gwiazdek|gwiazdki|звезда|звезды|звезд|звёзд";
/// From one star to five.
const NUMBER_WORDS: [&str; 5] = [
    "one|ein|eins|un|une|una|uno|uma|一星",
    "two|zwei|deux|dos|due|duas|二星|两星",
    "three|drei|trois|tres|tre|três|三星",
    "four|vier|quatre|cuatro|quattro|quatro|四星",
    "five|fünf|cinq|cinco|cinque|五星",
];
/// What TripAdvisor, Douban and Goodreads call each number of stars.
const VERDICT_WORDS: [&str; 5] = [
    "terrible|很差|did not like it",
    "poor|较差|it was ok",
    "average|还行|liked it",
    "very good|推荐|really liked it",
    "excellent|力荐|it was amazing",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spelled {
    pub value: f64,
    /// The scale that the value states itself, as in `8/10`.
    pub out_of: Option<f64>,
}

impl Spelled {
    fn new(value: f64, out_of: Option<f64>) -> Option<Self> {
        (0.0..=HIGHEST)
            .contains(&value)
            .then_some(Self { value, out_of })
    }

    pub fn is_whole_or_half(self) -> bool {
        self.value % 0.5 == 0.0
    }

    pub fn is_like_an_average(self) -> bool {
        self.value < 5.0 && !self.is_whole_or_half()
    }
}

pub fn parse(value: &str) -> Option<Spelled> {
    if let Ok(number) = value.parse() {
        return Spelled::new(number, None);
    }
    if let Some(plain) = with_plain_digits(value) {
        return parse(&plain);
    }
    if let Some(rating) = from_picture(value) {
        return Some(rating);
    }
    if value.len() > 70 || value.starts_with('-') || value.split_whitespace().count() > 7 {
        return None;
    }
    if let Some(rating) = from_class(value) {
        return Some(rating);
    }
    let is_code = |pair: &[u8]| pair[0].is_ascii_alphabetic() && pair[1].is_ascii_digit();
    if value.as_bytes().windows(2).any(is_code) {
        return None;
    }
    let runs = value.split(|c: char| !c.is_ascii_digit() && c != '.' && c != ',');
    let numbers = runs
        .map(|run| run.trim_matches(['.', ',']))
        .filter(|run| !run.is_empty())
        .map(|run| run.replace(',', ".").parse().ok());
    match numbers.collect::<Option<Vec<f64>>>()?[..] {
        [] => from_symbols(value).or_else(|| parse_words(value)),
        [number] => Spelled::new(number, value.contains('%').then_some(HIGHEST)),
        // Japanese, Korean and Turkish state the scale first: "5つ星のうち4.0", "5 üzerinden 4".
        [scale, number]
            if number < scale && SCALES.contains(&scale) && states_scale_first(value) =>
        {
            Spelled::new(number, Some(scale))
        }
        [number, scale] if number <= scale && SCALES.contains(&scale) => {
            Spelled::new(number, Some(scale))
        }
        // Once for the eye and once for a screen reader.
        [number, again] if number == again => Spelled::new(number, None),
        _ => None,
    }
}

fn states_scale_first(value: &str) -> bool {
    !value.is_ascii() && !value.contains('/')
}

/// A CSS class: `bubble_45`, `allstar40`, `a-star-4-5`.
fn from_class(value: &str) -> Option<Spelled> {
    let is_digit = |c: char| c.is_ascii_digit();
    let mut numbered = value.split(' ').filter(|class| class.contains(is_digit));
    let class = numbered.next().filter(|_| numbered.next().is_none())?;
    let (stem, number) = class.split_at(class.find(is_digit)?);
    if !stem.starts_with(|c: char| c.is_ascii_alphabetic()) || stem.ends_with(':') {
        return None;
    }
    match number.replace(['-', '_'], ".").parse::<f64>().ok()? {
        tenths if tenths > 10.0 && tenths <= TENTHS && tenths % 5.0 == 0.0 => {
            Spelled::new(tenths, Some(TENTHS))
        }
        10.0 if stem.ends_with('_') || stem.ends_with(char::is_alphabetic) => {
            Spelled::new(10.0, Some(TENTHS))
        }
        stars => Spelled::new(stars, None),
    }
}

/// The address of a picture of stars: `…/stars-4.svg`.
fn from_picture(value: &str) -> Option<Spelled> {
    let stem = value
        .strip_suffix(".svg")
        .or_else(|| value.strip_suffix(".png"))?;
    from_class(
        stem.rsplit('/')
            .next()
            .filter(|name| name.starts_with("star"))?,
    )
}

fn from_symbols(value: &str) -> Option<Spelled> {
    let whole = value.matches(['★', '⭐']).count() as f64;
    let stars = whole + if value.contains('½') { 0.5 } else { 0.0 };
    let shown = whole + value.matches('☆').count() as f64;
    Spelled::new(stars, Some(if shown > 5.0 { 10.0 } else { 5.0 })).filter(|_| stars > 0.0)
}

/// `FIVE`, `star-rating Three` or `Excellent`.
pub fn parse_words(value: &str) -> Option<Spelled> {
    let words: Vec<String> = letter_runs(value)
        .filter(|word| !is_among(STAR_WORDS, word))
        .collect();
    let phrase = words.join(" ");
    let place = |lists: [&str; 5]| lists.iter().position(|list| is_among(list, &phrase));
    let stars = place(NUMBER_WORDS).or_else(|| place(VERDICT_WORDS))? + 1;
    Spelled::new(stars as f64, Some(5.0))
}

/// A rating even with no name to say so: `bintang 4`, `8/10`, `★★★`.
pub fn says_stars(value: &str) -> bool {
    let Some(rating) = parse(value).filter(|_| !value.contains('%')) else {
        return false;
    };
    let has_star_word = value.contains(['星', '★', '⭐'])
        || letter_runs(value).any(|word| is_among(STAR_WORDS, &word));
    let states_scale = rating.out_of.is_some_and(|scale| scale != TENTHS)
        && value.contains(|c: char| c.is_ascii_digit());
    from_picture(value).is_some()
        || (letter_runs(value).count() <= 8 && (has_star_word || states_scale))
}

/// Whether the author recommends the item, on a site that asks nothing finer.
pub fn thumb(value: &str) -> Option<bool> {
    match value.to_lowercase().as_str() {
        "recommended" | "recommends" | "thumbs up" | "👍" | "推荐" | "polecam" => Some(true),
        "not recommended" | "doesn't recommend" | "thumbs down" | "👎" | "不推荐"
        | "nie polecam" | "-1" | "-1.0" => Some(false),
        "true" | "yes" | "1" | "1.0" | "positive" => Some(true),
        "false" | "no" | "0" | "0.0" | "negative" => Some(false),
        _ => None,
    }
}

/// The value of a field such as `bestRating`.
pub fn stated_scale(value: &str) -> Option<f64> {
    value.parse().ok().filter(|scale| SCALES.contains(scale))
}

/// The scale that bare values imply; `None` if they fit more than one. `named` is a number in the field's name.
pub fn implied_scale(values: &[f64], named: Option<u32>) -> Option<f64> {
    // A few values far above the rest are mistakes, which must not rescale every other rating.
    let large = values.iter().filter(|&&value| value > 10.0).count();
    let are_mistakes = large * 10 < values.len();
    let sound = values
        .iter()
        .copied()
        .filter(|&value| !are_mistakes || value <= 10.0);
    let highest = sound.fold(0.0, f64::max);
    let named = named
        .map(f64::from)
        .filter(|&scale| scale >= 5.0 && SCALES.contains(&scale) && highest <= scale);
    named.or(match highest {
        ..=5.0 => Some(5.0),
        ..=10.0 => Some(10.0),
        ..=TENTHS => values
            .iter()
            .all(|&value| fits_scale(value, TENTHS))
            .then_some(TENTHS),
        _ => Some(HIGHEST),
    })
}

pub fn fits_scale(value: f64, scale: f64) -> bool {
    value <= scale && (scale != TENTHS || (value % 5.0 == 0.0 && value != 5.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ratings_are_read_however_they_are_spelled() {
        let cases = [
            ("8/10", 4.0),
            ("4,0 von 5 Sternen", 4.0),
            ("5つ星のうち2.0", 2.0),
            ("5 yıldız üzerinden 3,0", 3.0),
            ("ui_bubble_rating bubble_10", 1.0),
            ("a-icon a-star-4-5 review-rating", 4.5),
            ("allstar40 rating", 4.0),
            ("star-rating Three", 3.0),
            ("FIVE", 5.0),
            ("https://example.com/brand/4.1.0/stars/stars-2.svg", 2.0),
            ("★★★½", 3.5),
            ("width: 80%;", 4.0),
        ];
        for (spelled, stars) in cases {
            let rating = parse(spelled).expect(spelled);
            assert_eq!(
                rating.value * 5.0 / rating.out_of.unwrap_or(5.0),
                stars,
                "{spelled}"
            );
        }
        assert_eq!(parse("STAR_RATING_UNSPECIFIED"), None);
    }
}
