//! Loads the public corpora that docs/builtin-model.md lists, from a folder of UTF-8 CSV files.

mod roughen;

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result};
use shillwatch::formats::clean_text;
use shillwatch::learn::built_in::{self, Author, Lesson, Stack};
use shillwatch::model::Model;
use shillwatch::review::Label;
use shillwatch::settings::Settings;

const FOLDS: usize = 4;
/// Careless typing is then about as common among people as among the fakes, and so is evidence of neither.
const PEOPLE_PER_ROUGHENED: usize = 2;
/// Model-written reviews, in the columns of the `own` rows of `machine-train`.
const WRITTEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/corpora/written.csv");

/// A row of a corpus. Where it names no `source`, that is its file.
pub struct Row(HashMap<String, String>);

impl Row {
    /// Empty if the row has no such column.
    pub fn get(&self, column: &str) -> &str {
        self.0.get(column).map_or("", String::as_str)
    }

    pub fn label(&self) -> Option<Label> {
        Label::from_word(self.get("label"))
    }

    pub fn text(&self) -> String {
        clean_text(self.get("text")).text
    }

    fn is_by_current_model(&self) -> bool {
        self.get("source") == "own" || self.get("generator").starts_with("deepseek")
    }

    fn author(&self) -> Author {
        match (self.label() == Some(Label::Fake), self.get("source")) {
            (true, "op-spam") => Author::PaidWriter,
            (true, "own") if self.get("style") == "casual" => Author::CasualChatModel,
            (true, "own") => Author::ChatModel,
            (true, "biscope" | "raidar" | "l2r" | "lady") => Author::Imitator,
            (true, _) if self.is_by_current_model() => Author::Imitator,
            (true, _) => Author::EarlyModel,
            (false, "op-spam" | "expedia-2015" | "maide-up") => Author::Guest,
            (false, "subjqa") if self.get("domain") == "hotel" => Author::Guest,
            // The unlabelled reviews are from 2015.
            (false, _) => Author::Person,
        }
    }

    /// Related sources share a fold. A source that is the only one of its kind is split by subject, city or hotel.
    fn fold(&self) -> usize {
        let hashed =
            |column| xxhash_rust::xxh3::xxh3_64(self.get(column).as_bytes()) as usize % FOLDS;
        match (self.get("source"), self.get("domain")) {
            ("op-spam" | "expedia-2015", _) => hashed("hotel"),
            ("maide-up", _) if self.get("language") != "English" => hashed("city"),
            ("own", "product" | "app") => 0,
            ("own", "media" | "local") => 1,
            ("own", "restaurant") => 2,
            ("flowerly" | "play" | "glassdoor" | "amazon-2017" | "b2w" | "pabarkyan", _) => 0,
            ("biscope" | "raidar" | "l2r" | "ratemds" | "steam" | "subjqa", _) => 1,
            ("tabelog-sushi" | "tripadvisor", _) => 1,
            ("lady" | "gambetti" | "gmaps" | "harmon", _) => 2,
            _ => 3,
        }
    }

    fn group(&self) -> [&str; 3] {
        ["source", "label", "language"].map(|column| self.get(column))
    }
}

/// Reads `NAME.csv`, or else `NAME.csv.gz`.
pub fn load(name: &str) -> Result<Vec<Row>> {
    let folder = std::env::args_os()
        .nth(1)
        .context("give the folder that holds the corpora")?;
    let path = PathBuf::from(folder).join(name).with_extension("csv");
    let file: Box<dyn Read> = match File::open(path.with_extension("csv.gz")) {
        Ok(packed) => Box::new(flate2::read::GzDecoder::new(packed)),
        Err(_) => {
            Box::new(File::open(&path).with_context(|| format!("cannot read {}", path.display()))?)
        }
    };
    let mut rows = Vec::new();
    for row in csv::Reader::from_reader(file).deserialize() {
        let mut row: HashMap<String, String> = row?;
        row.entry("source".into()).or_insert(name.into());
        // Only guests who booked can post on Expedia.
        if name == "expedia-2015" {
            row.insert("label".into(), "genuine".into());
        }
        rows.push(Row(row));
    }
    Ok(rows)
}

/// Everything the built-in model may train on.
pub fn training_rows() -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for row in csv::Reader::from_path(WRITTEN)?.deserialize() {
        let mut row: HashMap<String, String> = row?;
        row.extend(
            [("source", "own"), ("label", "fake")].map(|(name, value)| (name.into(), value.into())),
        );
        rows.push(Row(row));
    }
    for name in [
        "machine-train",
        "maide-up",
        "llm-hotels",
        "op-spam",
        "expedia-2015",
        "tripadvisor-2015",
    ] {
        rows.extend(load(name)?);
    }
    Ok(rows)
}

pub fn train_builtin(rows: &[Row], stack: Stack) -> Result<Model> {
    let mut sizes: HashMap<_, f32> = HashMap::new();
    for row in rows {
        *sizes.entry(row.group()).or_default() += 1.0;
    }
    let lesson = |row: &Row| Lesson {
        text: row.text(),
        author: row.author(),
        // A source four times the size counts twice as much.
        weight: sizes[&row.group()].sqrt().recip(),
        fold: row.fold(),
    };
    let mut lessons: Vec<Lesson> = rows.iter().map(lesson).collect();
    let mut rng = fastrand::Rng::with_seed(1);
    // Otherwise one typing mistake would pass for proof of a person.
    let machines = rows.iter().filter(|row| row.is_by_current_model());
    // And without these, a scraper that loses commas would make people look like machines.
    let people = rows.iter().filter(|row| row.author() == Author::Person);
    for row in machines.chain(people.step_by(PEOPLE_PER_ROUGHENED)) {
        let text = roughen::roughen(&row.text(), &mut rng);
        lessons.push(Lesson {
            text,
            ..lesson(row)
        });
    }
    let mut options = Settings::default().learning();
    options.folds = FOLDS;
    options.features.min_count = 3;
    (options.svm.c, options.svm.gamma) = (vec![1.0], vec![0.15]);
    Ok(built_in::build(&lessons, &options, stack)?)
}
