//! The user's overrides for files, by path pattern, and where a file's labels come from.

use std::collections::BTreeMap;
use std::path::Path;

use globset::{Glob, GlobMatcher};
use serde::{Deserialize, Serialize};

use super::Role;
use super::values::date_order::DateOrder;
use crate::review::Label;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Labelling {
    /// A scraped file's own `label` column is often sentiment, so it is ignored.
    #[default]
    None,
    All(Label),
    /// By a label column, or by folder names inside an archive.
    PerRecord,
}

impl Labelling {
    /// From the first folder of a path under the inbox.
    pub fn of(path: &Path) -> Self {
        let folder = path
            .parent()
            .and_then(|parent| parent.iter().next())
            .unwrap_or_default();
        match folder.to_string_lossy().to_lowercase().as_str() {
            "fake" => Self::All(Label::Fake),
            "genuine" => Self::All(Label::Genuine),
            "labelled" | "labeled" => Self::PerRecord,
            _ => Self::None,
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct FileOptions {
    #[serde(skip_serializing)]
    path: String,
    pub fields: BTreeMap<Role, String>,
    pub rating_scale: Option<f64>,
    pub date_order: Option<DateOrder>,
    pub item: Option<String>,
    pub site: Option<String>,
    pub encoding: Option<String>,
    pub fake_values: Vec<String>,
    pub genuine_values: Vec<String>,
}

impl FileOptions {
    pub(super) fn label(&self, value: &str) -> Option<Label> {
        let among =
            |values: &[String]| values.iter().any(|known| known.eq_ignore_ascii_case(value));
        match (among(&self.fake_values), among(&self.genuine_values)) {
            (true, _) => Some(Label::Fake),
            (_, true) => Some(Label::Genuine),
            _ => Label::from_word(value),
        }
    }

    /// From the nearest folder in an archive that is named for a label.
    pub(super) fn label_of_path(&self, path: &str) -> Option<Label> {
        path.rsplit('/').find_map(|step| {
            let word = step.split(|c: char| !c.is_alphanumeric()).next()?;
            // "deceptive_from_MTurk" says what is in it, but "spam_corpus" names a whole data set.
            let names_the_set = word != step && word.eq_ignore_ascii_case("spam");
            self.label(word)
                .filter(|_| !names_the_set && word.parse::<u8>().is_err())
        })
    }

    fn overlay(mut self, later: &Self) -> Self {
        let list = |later: &[String], earlier| {
            if later.is_empty() {
                earlier
            } else {
                later.to_vec()
            }
        };
        self.fields.extend(later.fields.clone());
        Self {
            rating_scale: later.rating_scale.or(self.rating_scale),
            date_order: later.date_order.or(self.date_order),
            item: later.item.clone().or(self.item),
            site: later.site.clone().or(self.site),
            encoding: later.encoding.clone().or(self.encoding),
            fake_values: list(&later.fake_values, self.fake_values),
            genuine_values: list(&later.genuine_values, self.genuine_values),
            ..self
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Vec<FileOptions>")]
pub struct Rules(Vec<Rule>);

impl TryFrom<Vec<FileOptions>> for Rules {
    type Error = String;

    fn try_from(rules: Vec<FileOptions>) -> Result<Self, String> {
        rules
            .into_iter()
            .map(Rule::new)
            .collect::<Result<_, _>>()
            .map(Self)
    }
}

#[derive(Clone, Debug)]
struct Rule {
    pattern: GlobMatcher,
    options: FileOptions,
}

impl Rule {
    fn new(options: FileOptions) -> Result<Self, String> {
        if options.path.is_empty() {
            return Err("each [[files]] entry needs a `path` pattern".into());
        }
        if options
            .rating_scale
            .is_some_and(|scale| !(1.0..=1000.0).contains(&scale))
        {
            return Err("`files.rating_scale` must be from 1 to 1000".into());
        }
        if let Some(name) = &options.encoding
            && encoding_rs::Encoding::for_label(name.as_bytes()).is_none()
        {
            return Err(format!("`files.encoding` names no known encoding: {name}"));
        }
        let glob = Glob::new(&options.path).map_err(|error| error.to_string())?;
        Ok(Self {
            pattern: glob.compile_matcher(),
            options,
        })
    }
}

impl Rules {
    /// The overrides for a path under the inbox. Later rules win.
    pub fn for_path(&self, path: &Path) -> FileOptions {
        let matching = self.0.iter().filter(|rule| rule.pattern.is_match(path));
        matching.fold(FileOptions::default(), |options, rule| {
            options.overlay(&rule.options)
        })
    }
}
