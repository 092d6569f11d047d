//! Removes what the site or the scraper added to a text: markup, placeholders, translation wrappers, "read more".

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use regex::Regex;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

fn pattern(expression: &str) -> Regex {
    Regex::new(expression).expect("a valid pattern")
}

static HTML_BREAK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)[ ]*(<br\s*/?>|</p>|</div>|</li>)[ ]*"));
/// Only real tag names, so that "<3" and "<sigh>" stay.
static HTML_TAG: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)</?(a|b|i|u|p|q|em|strong|span|div|ul|ol|li|img|font|h[1-6]|blockquote|small|sup|wbr)([ /][^<>]*)?>|<!--.*?-->",
    )
});

static BBCODE_BREAK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\s*\[(\*|hr|/h[1-6]|/t[rdh]|/quote)\]\s*"));
/// Likewise, so that "[sic]" stays.
static BBCODE_TAG: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\[img\][^\[]*\[/img\]|\[/?(\*|b|i|u|s|p|h[1-6]|hr|url|o?list|spoiler|quote|strike|code|noparse|table|t[rdh]|color|size|center)(=[^\]]*)?\]",
    )
});

const PLACEHOLDERS: &[&str] = &[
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
    "no review",
    "no content",
    "the user didn't write a review, and has left just a rating",
    "此用户没有填写评价。",
    "此用户没有填写评论!",
    "此用户未填写评价内容",
    "评价方未及时做出评价,系统默认好评!",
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
/// What a site prints before a text, within the same element.
const NOTICES: [&str; 6] = [
    "✅ Trip Verified |",
    "Trip Verified |",
    "Not Verified |",
    "✅ Verified Review |",
    "The media could not be loaded.",
    "Your browser does not support HTML5 video.",
];
const STOCK_AUTHORS: &[&str] = &[
    "anônimo",
    "anonimo",
    "anoniem",
    "аноним",
    "пользователь скрыл свои данные",
    "匿名",
    "익명",
    "購入者さん",
    "flipkart customer",
    "client d'amazon",
    "amazonカスタマー",
    "verified buyer",
    "verified customer",
    "verified reviewer",
    "verified user",
    "anonymous user",
    "amazon kunde",
    "cliente amazon",
    "pengguna google",
    "匿名用户",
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
fn plain(raw: &str) -> Cow<'_, str> {
    let mut text = Cow::from(raw);
    if memchr::memchr3(b'&', b'<', b'\r', raw.as_bytes()).is_some() {
        // Twice, because scrapers escape what the site had already escaped.
        apply(&mut text, html_escape::decode_html_entities);
        apply(&mut text, html_escape::decode_html_entities);
        if text.contains('<') {
            apply(&mut text, |text| HTML_BREAK.replace_all(text, "\n"));
            apply(&mut text, |text| HTML_TAG.replace_all(text, ""));
        }
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n").into();
        }
    }
    if memchr::memchr2(0, b'[', text.as_bytes()).is_some() {
        apply(&mut text, without_nuls);
        if text.contains("[/") || text.contains("[*]") {
            apply(&mut text, |text| BBCODE_BREAK.replace_all(text, "\n"));
            apply(&mut text, |text| BBCODE_TAG.replace_all(text, ""));
        }
    }
    // Nothing before the combining accents ever changes.
    let is_composed = text.is_ascii()
        || is_nfc_quick(text.chars().filter(|&c| c >= '\u{300}')) == IsNormalized::Yes;
    if is_composed {
        text
    } else {
        text.nfc().collect::<String>().into()
    }
}

fn apply(text: &mut Cow<str>, step: impl Fn(&str) -> Cow<str>) {
    if let Cow::Owned(changed) = step(text) {
        *text = changed.into();
    }
}

/// A NUL would cut the text short in the sqlite3 shell.
pub fn without_nuls(text: &str) -> Cow<'_, str> {
    if text.contains('\0') {
        text.replace('\0', "").into()
    } else {
        text.into()
    }
}

pub fn clean_text(raw: &str) -> Cleaned {
    let plain = plain(raw);
    let whole = plain.trim();
    let after_notice = NOTICES.iter().find_map(|notice| whole.strip_prefix(notice));
    let whole = after_notice.map_or(whole, str::trim_start);
    // This link is in the page even where the text is whole.
    let whole = whole
        .strip_suffix("READ MORE")
        .filter(|rest| !rest.trim_end().ends_with(['…']) && !rest.trim_end().ends_with("..."))
        .map_or(whole, str::trim_end);
    let translation = translation_in(whole);
    let unwrapped = translation.unwrap_or_else(|| before_translation(whole));
    let beginning = before_read_more(unwrapped);
    let text = beginning.unwrap_or(unwrapped);
    if among(PLACEHOLDERS, text.trim_end_matches('.'))
        || text.bytes().all(|b| b.is_ascii_punctuation() || b == b' ')
    {
        return Cleaned::default();
    }
    Cleaned {
        text: text.to_owned(),
        cut_off: beginning.is_some(),
        translated: translation.is_some(),
    }
}

const TRANSLATION_MARK: &str = "(Translated by Google)";

/// Google writes its translation before the original.
fn translation_in(text: &str) -> Option<&str> {
    let marked = text.strip_prefix(TRANSLATION_MARK)?;
    marked.split("(Original)").next().map(str::trim)
}

/// Or after it.
fn before_translation(text: &str) -> &str {
    static MARK: LazyLock<Finder> = LazyLock::new(|| Finder::new(TRANSLATION_MARK));
    MARK.find(text.as_bytes())
        .map_or(text, |at| text[..at].trim())
}

/// An ellipsis after a word may be the guest's own; before "More", or standing apart, it is the site's.
fn before_read_more(text: &str) -> Option<&str> {
    fn before_ellipsis(text: &str) -> Option<&str> {
        text.strip_suffix("...").or_else(|| text.strip_suffix('…'))
    }
    let before_link = READ_MORE.iter().find_map(|link| {
        let (rest, end) = text.split_at_checked(text.len().checked_sub(link.len())?)?;
        before_ellipsis(end.eq_ignore_ascii_case(link).then_some(rest)?.trim_end())
    });
    let cut = before_link
        .or_else(|| before_ellipsis(text).filter(|rest| rest.ends_with(' ') && rest.len() > 60));
    cut.map(str::trim_end)
}

/// `Some` if the value has the digits of another script.
pub fn with_plain_digits(value: &str) -> Option<String> {
    /// Full-width, Arabic, Persian, Devanagari, Bengali and Thai.
    const ZEROS: [char; 6] = ['０', '٠', '۰', '०', '০', '๐'];
    let plain = |c: char| {
        ZEROS
            .iter()
            .find_map(|&zero| char::from_digit((c as u32).checked_sub(zero as u32)?, 10))
    };
    (!value.is_ascii() && value.contains(|c| plain(c).is_some()))
        .then(|| value.nfkc().map(|c| plain(c).unwrap_or(c)).collect())
}

/// A name or other short field, on one line.
pub fn clean_name(raw: &str) -> Option<String> {
    let plain = plain(raw);
    let tidy = plain.is_ascii() && !plain.contains(['\n', '\t']) && !plain.contains("  ");
    let name = if tidy {
        plain.trim().to_owned()
    } else {
        plain.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    Some(name).filter(|name| !name.is_empty())
}

pub fn clean_author(raw: &str) -> Option<String> {
    clean_name(raw).filter(|name| !among(STOCK_AUTHORS, name))
}

pub fn clean_title(raw: &str) -> Option<String> {
    // Amazon's stars are inside the title's element.
    let after_stars = raw
        .get(1..)
        .and_then(|rest| rest.strip_prefix(".0 out of 5 stars"));
    clean_name(after_stars.unwrap_or(raw)).filter(|title| !among(&STOCK_TITLES, title))
}
