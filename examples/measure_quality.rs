//! Prints the figures of docs/quality.md:
//! `cargo run --release --example measure_quality -- CORPUS_FOLDER [recipe] [classic] [builtin] [stacks] [sites]`

mod corpora;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Context, Result};
use corpora::{Row, load, train_builtin, training_rows};
use shillwatch::learn::built_in::Stack;
use shillwatch::learn::metrics::{Metrics, Outcome};
use shillwatch::learn::{self, Card, Corpus, Document, Role, classic};
use shillwatch::model::{HeldOut, Model, Scorer, builtin, sigmoid};
use shillwatch::review::{Label, Provenance};
use shillwatch::settings::Settings;
use shillwatch::text::{Analyzer, FeatureKind};

const FOLDS: usize = 5;
const SEEDS: u64 = 3;

/// Outcomes, by the line of the table that they count in.
#[derive(Default)]
struct Table(BTreeMap<String, Vec<Outcome>>);

impl Table {
    /// A review with no label is taken as genuine.
    fn add<'a>(
        &mut self,
        scorer: &Scorer,
        rows: impl IntoIterator<Item = &'a Row>,
        line: impl Fn(&Row) -> String,
    ) {
        let mut analyzer = Analyzer::default();
        for row in rows {
            analyzer.read(&row.text());
            let opinion = scorer.opinion(&mut analyzer, Provenance::default());
            let outcome = Outcome::of(&opinion, row.label().unwrap_or(Label::Genuine));
            self.0.entry(line(row)).or_default().push(outcome);
        }
    }

    fn print(&self) {
        for (line, outcomes) in &self.0 {
            print!("{line:<40}");
            if let Some(metrics) = Metrics::of(outcomes) {
                print!(" accuracy {:.3}  AUC {:.4}", metrics.accuracy, metrics.auc);
            }
            for (name, fake) in [("caught", true), ("accused", false)] {
                let class: Vec<_> = outcomes.iter().filter(|it| it.fake == fake).collect();
                if !class.is_empty() {
                    let flagged = class.iter().filter(|it| it.flagged).count();
                    print!(
                        "  {name} {:.3} of {}",
                        flagged as f32 / class.len() as f32,
                        class.len()
                    );
                }
            }
            println!();
        }
    }
}

fn alone(model: impl Into<Arc<Model>>) -> Scorer {
    Scorer::new(
        Some((model.into(), HeldOut::default())),
        None,
        Settings::default().verdict,
    )
}

struct Split<'a> {
    tested: Vec<&'a Row>,
    rest: Vec<&'a Row>,
}

fn hotel_folds(rows: &[Row], seed: u64) -> Vec<Split<'_>> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut rows: Vec<&Row> = rows.iter().collect();
    let hotels: BTreeSet<&str> = rows.iter().map(|row| row.get("hotel")).collect();
    let mut hotels = Vec::from_iter(hotels);
    rng.shuffle(&mut hotels);
    rng.shuffle(&mut rows);
    let split = |hotels: &[&str]| {
        let (tested, rest) = rows
            .iter()
            .partition(|row| hotels.contains(&row.get("hotel")));
        Split { tested, rest }
    };
    hotels.chunks(hotels.len() / FOLDS).map(split).collect()
}

fn document(row: &Row, label: Option<Label>) -> Document {
    Document {
        text: row.text(),
        role: label.map_or(Role::Unlabelled, Role::Known),
        teaching_only: label.is_some(),
        ..Document::default()
    }
}

/// The training set in which only so many of op-spam's fake and genuine reviews keep their labels.
fn partly_labelled(
    rows: &[&Row],
    mut fakes: usize,
    mut genuine: usize,
    others: &[Row],
) -> Vec<Document> {
    let hide = |row: &&Row| {
        let left = if row.label() == Some(Label::Fake) {
            &mut fakes
        } else {
            &mut genuine
        };
        let known = std::mem::replace(left, left.saturating_sub(1)) > 0;
        document(row, row.label().filter(|_| known))
    };
    let others = others.iter().map(|row| document(row, row.label()));
    rows.iter().map(hide).chain(others).collect()
}

fn other_sites() -> Result<Vec<Row>> {
    let mut rows = load("expedia-2015")?;
    rows.extend(load("tripadvisor-2015")?);
    Ok(rows)
}

fn recipe(table: &mut Table) -> Result<()> {
    let (reviews, sites) = (load("op-spam")?, other_sites()?);
    let all = usize::MAX;
    let scenarios = [
        ("all labels", all, all, &[][..], true),
        ("genuine from another site", all, 0, &sites, true),
        ("the same, without spies", all, 0, &sites, false),
        ("40% of the fakes, no genuine", 256, 0, &[], true),
        ("100 labels of each", 100, 100, &[], true),
    ];
    for split in (0..SEEDS).flat_map(|seed| hotel_folds(&reviews, seed)) {
        for (name, fakes, genuine, others, spies) in scenarios {
            let mut options = Settings::default().learning();
            options.spy.enabled = spies;
            let documents = partly_labelled(&split.rest, fakes, genuine, others);
            let scorer = alone(learn::teach(&documents, &options)?.into_model());
            table.add(&scorer, split.tested.iter().copied(), |_| name.into());
        }
    }
    Ok(())
}

fn classic_recipe(table: &mut Table) -> Result<()> {
    let (reviews, sites) = (load("op-spam")?, other_sites()?);
    let options = Settings::default().learning();
    let mut analyzer = Analyzer::default();
    let mut agreement = 0.0;
    let outcomes = table
        .0
        .entry("classic, against true labels".into())
        .or_default();
    for split in hotel_folds(&reviews, 0) {
        let documents = partly_labelled(&split.rest, usize::MAX, 0, &sites);
        let classic = classic::train(&Corpus::new(&documents, &options), &options);
        agreement += classic.agreement / FOLDS as f32;
        for row in split.tested {
            analyzer.read(&row.text());
            let (margins, _) = classic
                .table
                .margins(analyzer.features(FeatureKind::Placement));
            outcomes.push(Outcome {
                fake: row.label() == Some(Label::Fake),
                score: sigmoid(margins[0]),
                flagged: margins[0] > 0.0,
            });
        }
    }
    println!("classic, against its own labels: accuracy {agreement:.3}");
    Ok(())
}

fn shipped() -> Result<Arc<Model>> {
    builtin().context("this build has no built-in model")
}

fn test_set(row: &Row) -> String {
    format!("{} {}", row.get("set"), row.get("language"))
}

fn built_in(table: &mut Table) -> Result<()> {
    let scorer = alone(shipped()?);
    table.add(&scorer, &load("machine-test")?, test_set);
    for name in ["llm-unseen", "tripadvisor-2020", "li-2014", "yelp-hotels"] {
        table.add(&scorer, &load(name)?, |row| {
            format!("{name} {}", row.get("domain"))
        });
    }
    Ok(())
}

fn stacks(table: &mut Table) -> Result<()> {
    let (training, tested) = (training_rows()?, load("machine-test")?);
    for (name, stack) in [("SVC", Stack::Svc), ("linear", Stack::Linear)] {
        let model = train_builtin(&training, stack)?;
        let metrics = Card::of(&model)
            .metrics
            .context("the model has no figures")?;
        println!(
            "{name}, sources left out: AUC {:.4}  caught {:.3}",
            metrics.auc, metrics.caught
        );
        let english = tested.iter().filter(|row| row.get("language") == "en");
        table.add(&alone(model), english, |row| {
            format!("{}: {name}", row.get("set"))
        });
    }
    Ok(())
}

/// Retrains on half of a site's reviews, dated or not, and tests on the rest and on the fakes of current models.
fn sites(table: &mut Table) -> Result<()> {
    let (rows, settings) = (load("machine-test")?, Settings::default());
    let fakes: Vec<&Row> = rows
        .iter()
        .filter(|row| row.get("set").starts_with("gpt"))
        .collect();
    let current = Scorer::new(None, builtin(), settings.verdict);
    for site in ["insurers", "airlines", "translated"] {
        let mut people: Vec<&Row> = rows.iter().filter(|row| row.get("set") == site).collect();
        fastrand::Rng::with_seed(1).shuffle(&mut people);
        let (stream, rest) = people.split_at(people.len() / 2);
        let tested = || rest.iter().chain(&fakes).copied();
        table.add(&current, tested(), |_| format!("{site}, built-in"));
        for (name, before_chat_models) in [("old reviews", true), ("no dates", false)] {
            let scraped = |row: &&Row| Document {
                provenance: Provenance {
                    before_chat_models,
                    ..Provenance::default()
                },
                ..document(row, None)
            };
            let documents: Vec<Document> = stream.iter().map(scraped).collect();
            let retrained = learn::retrain(
                &documents,
                &current,
                builtin(),
                &settings.learning(),
                settings.verdict,
            )?;
            let scorer = Scorer::new(retrained.model, builtin(), settings.verdict);
            table.add(&scorer, tested(), |_| format!("{site}, {name}"));
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    type Part = fn(&mut Table) -> Result<()>;
    let parts: [(&str, Part); 5] = [
        ("recipe", recipe),
        ("classic", classic_recipe),
        ("builtin", built_in),
        ("stacks", stacks),
        ("sites", sites),
    ];
    let wanted: Vec<String> = std::env::args().skip(2).collect();
    for (name, measure) in parts {
        if wanted.is_empty() || wanted.iter().any(|it| it == name) {
            let mut table = Table::default();
            measure(&mut table)?;
            table.print();
        }
    }
    Ok(())
}
