//! Removes what the site or the scraper added to a text: markup, placeholders, translation wrappers, "read more".

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

static BREAK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)[ ]*(<br\s*/?>|</p>|</div>|</li>)[ ]*"));
/// Only real tag names, so that "<3" and "<sigh>" stay.
static TAG: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)</?(a|b|i|u|p|q|em|strong|span|div|ul|ol|li|img|font|h[1-6]|blockquote|small|sup|wbr)([ /][^<>]*)?>|<!--.*?-->",
    )
});

const PLACEHOLDERS: [&str; 10] = [
    "no negative",
    "no positive",
    "no comment",
    "no comments",
    "no review text",
    "no text",
    "[deleted]",
    "[removed]",
    "there are no comments available for this review",
    "this guest didn't leave a comment",
];
const READ_MORE: [&str; 8] = [
    "read more",
    "show more",
    "see more",
    "more",
    "plus",
    "más",
    "mehr",
    "altro",
];
const STOCK_AUTHORS: [&str; 20] = [
    "a tripadvisor member",
    "tripadvisor member",
    "a tripadvisor reviewer",
    "a traveler",
    "a traveller",
    "traveler",
    "traveller",
    "a verified traveler",
    "verified traveler",
    "a google user",
    "google user",
    "amazon customer",
    "kindle customer",
    "anonymous",
    "anonym",
    "anonyme",
    "anónimo",
    "guest",
    "customer",
    "unknown",
];
const STOCK_TITLES: [&str; 5] = [
    "one star",
    "two stars",
    "three stars",
    "four stars",
    "five stars",
];

fn among(list: &[&str], value: &str) -> bool {
    list.iter().any(|known| known.eq_ignore_ascii_case(value))
}

/// An empty text means that nothing of the guest's was left.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Cleaned {
    pub text: String,
    pub cut_off: bool,
    pub translated: bool,
}

/// Markup and entities gone, line ends and Unicode form made uniform.
pub(super) fn plain(raw: &str) -> Cow<'_, str> {
    let mut text = Cow::from(raw);
    let mut apply = |step: &dyn Fn(&str) -> Cow<str>| {
        if let Cow::Owned(changed) = step(&text) {
            text = changed.into();
        }
    };
    if memchr::memchr3(b'&', b'<', b'\r', raw.as_bytes()).is_some() {
        // Twice, because scrapers escape what the site had already escaped.
        (0..2).for_each(|_| apply(&|text| html_escape::decode_html_entities(text)));
        apply(&|text| {
            if text.contains('<') {
                BREAK.replace_all(text, "\n")
            } else {
                text.into()
            }
        });
        apply(&|text| {
            if text.contains('<') {
                TAG.replace_all(text, "")
            } else {
                text.into()
            }
        });
        apply(&|text| {
            if text.contains('\r') {
                text.replace("\r\n", "\n").replace('\r', "\n").into()
            } else {
                text.into()
            }
        });
    }
    // A NUL would cut the text short in the sqlite3 shell.
    apply(&|text| {
        if memchr::memchr(0, text.as_bytes()).is_some() {
            text.replace('\0', "").into()
        } else {
            text.into()
        }
    });
    apply(&|text| match text.is_ascii()
        || is_nfc_quick(text.chars().filter(|&c| c >= '\u{300}')) == IsNormalized::Yes
    {
        true => text.into(),
        false => text.nfc().collect::<String>().into(),
    });
    text
}

pub fn clean_text(raw: &str) -> Cleaned {
    let plain = plain(raw);
    let (text, translated) = without_translation_wrapper(plain.trim());
    let (text, cut_off) = without_read_more(text);
    if among(&PLACEHOLDERS, text.trim_end_matches('.'))
        || text.bytes().all(|b| b.is_ascii_punctuation() || b == b' ')
    {
        return Cleaned::default();
    }
    Cleaned {
        text: text.to_owned(),
        cut_off,
        translated,
    }
}

/// Google writes the translation before the original, or after it.
fn without_translation_wrapper(text: &str) -> (&str, bool) {
    const MARK: &str = "(Translated by Google)";
    static FINDER: LazyLock<memchr::memmem::Finder> =
        LazyLock::new(|| memchr::memmem::Finder::new(MARK));
    match FINDER.find(text.as_bytes()) {
        None => (text, false),
        Some(0) => (
            text[MARK.len()..]
                .split("(Original)")
                .next()
                .unwrap_or_default()
                .trim(),
            true,
        ),
        Some(at) => (text[..at].trim(), false),
    }
}

/// An ellipsis after a word may be the guest's own; before "More", or standing apart, it is the site's.
fn without_read_more(text: &str) -> (&str, bool) {
    fn before_ellipsis(text: &str) -> Option<&str> {
        text.strip_suffix("...").or_else(|| text.strip_suffix('…'))
    }
    let before_link = READ_MORE.iter().find_map(|link| {
        let (rest, end) = text.split_at_checked(text.len().checked_sub(link.len())?)?;
        before_ellipsis(end.eq_ignore_ascii_case(link).then_some(rest)?.trim_end())
    });
    let cut = before_link
        .or_else(|| before_ellipsis(text).filter(|rest| rest.ends_with(' ') && rest.len() > 60));
    cut.map_or((text, false), |rest| (rest.trim_end(), true))
}

/// `Some` if the value has the full-width digits of East Asian keyboards.
pub(super) fn with_plain_digits(value: &str) -> Option<String> {
    (!value.is_ascii() && value.contains(|c| ('０'..='９').contains(&c)))
        .then(|| value.nfkc().collect())
}

/// A name or other short field, on one line.
pub(super) fn clean_name(raw: &str) -> Option<String> {
    let plain = plain(raw);
    let tidy = plain.is_ascii() && !plain.contains(['\n', '\t']) && !plain.contains("  ");
    let name = if tidy {
        plain.trim().to_owned()
    } else {
        plain.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    Some(name).filter(|name| !name.is_empty())
}

pub(super) fn clean_author(raw: &str) -> Option<String> {
    clean_name(raw).filter(|name| !among(&STOCK_AUTHORS, name))
}

pub(super) fn clean_title(raw: &str) -> Option<String> {
    clean_name(raw).filter(|title| !among(&STOCK_TITLES, title))
}
