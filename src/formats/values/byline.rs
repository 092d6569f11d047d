//! The words that a page prints around an author's name, and that a scraper takes with it: "By Ann on 3 May 2024".

use super::dates;

/// Longest first, where one begins another.
const BEFORE: [&str; 24] = [
    "reviewed by ",
    "review by ",
    "posted by ",
    "written by ",
    "submitted by ",
    "by: ",
    "by ",
    "from ",
    "author: ",
    "name: ",
    "avis de ",
    "écrit par ",
    "par ",
    "bewertet von ",
    "von ",
    "escrito por ",
    "por ",
    "door ",
    "автор: ",
    "от ",
    "作者：",
    "- ",
    "– ",
    "— ",
];
/// What stands between a name and a date.
const BETWEEN: [&str; 14] = [
    " wrote a review",
    " a écrit un avis",
    " escribió una opinión",
    " ha scritto una recensione",
    " escreveu uma avaliação",
    " on ",
    " le ",
    " am ",
    " el ",
    " – ",
    " — ",
    " - ",
    " · ",
    " | ",
];

/// What all the names of a file have around them.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Byline {
    caption: Option<&'static str>,
    before_date: Option<&'static str>,
}

impl Byline {
    pub fn of(names: &[&str]) -> Self {
        /// So few names may share a word by chance: "Von Miller".
        const FEW: usize = 3;
        /// A caption is looked for in so many.
        const CONSULTED: usize = 20;
        let names = &names[..names.len().min(CONSULTED)];
        let is_shared = |test: &dyn Fn(&str) -> bool| {
            !names.is_empty()
                && names.iter().filter(|name| test(name)).count() * 10 >= names.len() * 8
        };
        if !is_shared(&|name| name.contains([' ', '：'])) {
            return Self {
                caption: None,
                before_date: None,
            };
        }
        let is_caption = |caption: &&str| {
            (names.len() >= FEW || caption.contains("by"))
                && is_shared(&|name| after(name, caption).is_some())
        };
        let is_before_date = |words: &&str| {
            is_shared(&|name| {
                name.rsplit_once(words).is_some_and(|(_, rest)| {
                    let rest = rest.trim();
                    // Of late reviews TripAdvisor gives no year.
                    words.len() > " wrote ".len()
                        || dates::is_unmistakable(rest)
                        || dates::is_relative(rest)
                })
            })
        };
        Self {
            caption: BEFORE.into_iter().find(is_caption),
            before_date: BETWEEN.into_iter().find(is_before_date),
        }
    }

    pub fn name(self, value: &str) -> &str {
        let name = self.split(value).map_or(value, |(name, _)| name);
        self.caption
            .and_then(|caption| after(name, caption))
            .unwrap_or(name)
    }

    pub fn date(self, value: &str) -> Option<&str> {
        self.split(value).map(|(_, date)| date.trim())
    }

    fn split(self, value: &str) -> Option<(&str, &str)> {
        value.rsplit_once(self.before_date?)
    }
}

fn after<'v>(name: &'v str, caption: &str) -> Option<&'v str> {
    let (start, rest) = name.split_at_checked(caption.len())?;
    let folded = start.chars().flat_map(char::to_lowercase);
    folded.eq(caption.chars()).then_some(rest)
}
