//! Numbers, dates and names as a client reads them.
//!
//! Templates pass some values by reference and some not, hence `Borrow`.

use std::borrow::Borrow;

use jiff::civil::Date;

use crate::text::shortened;

/// Longer ones are junk from a misread file.
const NAME_CHARS: usize = 150;
const TITLE_CHARS: usize = 1000;

pub fn number(count: impl Borrow<i64>) -> String {
    indicatif::HumanCount(count.borrow().unsigned_abs()).to_string()
}

/// The number, and whichever form goes with it.
pub fn counted(count: impl Borrow<i64>, one: &str, many: &str) -> String {
    let count = *count.borrow();
    format!("{} {}", number(count), if count == 1 { one } else { many })
}

pub fn reviews(count: impl Borrow<i64>) -> String {
    counted(count, "review", "reviews")
}

/// An expected count, which is seldom whole.
pub fn about(count: impl Borrow<f64>) -> String {
    match *count.borrow() {
        ..1.0 => "fewer than one".into(),
        count => format!("about {}", number(count.round() as i64)),
    }
}

/// A mean rating.
pub fn stars(rating: impl Borrow<Option<f64>>) -> String {
    let rating = rating.borrow();
    rating.map_or("–".into(), |rating| format!("{rating:.2}"))
}

/// One review's rating, which is whole unless the site has another scale.
pub fn given_stars(rating: impl Borrow<f64>) -> String {
    ((rating.borrow() * 100.0).round() / 100.0).to_string()
}

pub fn title(title: &str) -> String {
    shortened(title, TITLE_CHARS).into_owned()
}

pub fn name(name: &str) -> String {
    shortened(name, NAME_CHARS).into_owned()
}

pub fn day(day: Date) -> String {
    day.strftime("%-d %B %Y").to_string()
}

/// A value of `posted`, no more precisely than it is known.
pub fn posted(posted: &str) -> String {
    if let Ok(date) = format!("{posted:.10}").parse() {
        return day(date);
    }
    let month = format!("{posted}-01").parse::<Date>();
    month.map_or(posted.into(), |month| month.strftime("%B %Y").to_string())
}

/// "on 3 May 2024", or "between 3 and 9 May 2024".
pub fn between(first: Date, last: Date) -> String {
    let opening = if first == last {
        return format!("on {}", day(first));
    } else if first.first_of_month() == last.first_of_month() {
        "%-d"
    } else if first.year() == last.year() {
        "%-d %B"
    } else {
        "%-d %B %Y"
    };
    format!("between {} and {}", first.strftime(opening), day(last))
}

/// "in May 2024", or "between May 2023 and June 2024".
pub fn between_months(first: Date, last: Date) -> String {
    let month = |day: Date| day.strftime("%B %Y").to_string();
    if first.first_of_month() == last.first_of_month() {
        return format!("in {}", month(first));
    }
    format!("between {} and {}", month(first), month(last))
}

/// The address, if it is one of the web. Any other kind could run a script or open a local file.
pub fn link(url: Option<&str>) -> Option<String> {
    let url = url?.trim();
    let (scheme, _) = url.split_once("://")?;
    let is_web = scheme.eq_ignore_ascii_case("https") || scheme.eq_ignore_ascii_case("http");
    is_web.then(|| url.into())
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn a_span_repeats_no_month_or_year() {
        let first = date(2024, 5, 3);
        assert_eq!(between(first, first), "on 3 May 2024");
        assert_eq!(between(first, date(2024, 5, 9)), "between 3 and 9 May 2024");
        assert_eq!(
            between(first, date(2025, 5, 9)),
            "between 3 May 2024 and 9 May 2025"
        );
    }

    #[test]
    fn only_web_addresses_become_links() {
        assert!(link(Some("HTTPS://reviews.example/1")).is_some());
        for url in [
            "javascript://%0aalert(1)",
            "file:///etc",
            "//reviews.example",
            "data:,",
        ] {
            assert_eq!(link(Some(url)), None);
        }
    }
}
