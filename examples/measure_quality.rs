//! Measures the figures in docs/quality.md, always on reviews that training never saw:
//! `cargo run --release --example measure_quality -- CORPUS_FOLDER [recipe|classic|cities|generators|paid|unseen]...`

mod corpora;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use corpora::{Row, document, label, load, train_builtin, training_rows};
use shillwatch::learn::metrics::{Metrics, Outcome};
use shillwatch::learn::{self, Corpus, Document, Role, classic};
use shillwatch::model::{HeldOut, Model, ModelKind, Scorer, sigmoid};
use shillwatch::review::{Label, Provenance};
use shillwatch::settings::Settings;
use shillwatch::text::Analyzer;

const SEEDS: u64 = 3;
const FOLDS: usize = 5;

/// Outcomes, by the name of the line they are reported on.
#[derive(Default)]
struct Table(BTreeMap<String, Vec<Outcome>>);

impl Table {
    fn add<'a>(
        &mut self,
        model: &Model,
        rows: impl IntoIterator<Item = &'a Row>,
        lines: impl Fn(&Row) -> Vec<String>,
    ) {
        let scorer = Scorer::new(
            Some((Arc::new(model.clone()), HeldOut::default())),
            None,
            Settings::default().verdict,
        );
        let mut analyzer = Analyzer::default();
        for row in rows {
            let truth = label(row).unwrap_or(Label::Genuine);
            let outcome = Outcome::of(
                &scorer,
                &mut analyzer,
                &document(row).text,
                Provenance::default(),
                truth,
            );
            lines(row)
                .into_iter()
                .for_each(|line| self.0.entry(line).or_default().push(outcome));
        }
    }

    fn print(&self) {
        for (line, outcomes) in &self.0 {
            print!("{line:<34}");
            if let Some(metrics) = Metrics::of(outcomes) {
                print!(" accuracy {:.3}  AUC {:.4}", metrics.accuracy, metrics.auc);
            }
            for (name, fake) in [("caught", true), ("accused", false)] {
                let class: Vec<_> = outcomes
                    .iter()
                    .filter(|outcome| outcome.fake == fake)
                    .collect();
                if !class.is_empty() {
                    let flagged = class.iter().filter(|outcome| outcome.flagged).count();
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

fn values(rows: &[Row], column: &str) -> Vec<String> {
    rows.iter()
        .filter_map(|row| row.get(column).cloned())
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}

/// op-spam in five folds by hotel: (tested, left for training).
fn hotel_folds(seed: u64) -> Result<Vec<(Vec<Row>, Vec<Row>)>> {
    let (mut rows, mut rng) = (load("op-spam")?, fastrand::Rng::with_seed(seed));
    let mut hotels = values(&rows, "hotel");
    rng.shuffle(&mut hotels);
    rng.shuffle(&mut rows);
    let fold = |tested: &[String]| {
        rows.iter()
            .cloned()
            .partition(|row| tested.contains(&row["hotel"]))
    };
    Ok(hotels.chunks(hotels.len() / FOLDS).map(fold).collect())
}

/// The training set in which only so many of op-spam's fake and genuine reviews keep their labels.
fn partly_labelled(
    rows: &[Row],
    mut fakes: usize,
    mut genuine: usize,
    others: &[Row],
) -> Vec<Document> {
    let hide = |row: &Row| {
        let left = if label(row) == Some(Label::Fake) {
            &mut fakes
        } else {
            &mut genuine
        };
        let known = std::mem::replace(left, left.saturating_sub(1)) > 0;
        if known {
            document(row)
        } else {
            Document {
                role: Role::Unlabelled,
                ..document(row)
            }
        }
    };
    rows.iter()
        .map(hide)
        .chain(others.iter().map(document))
        .collect()
}

fn other_sites() -> Result<Vec<Row>> {
    Ok([load("expedia-2015")?, load("tripadvisor-2015")?].concat())
}

fn recipe(table: &mut Table) -> Result<()> {
    let (sites, all) = (other_sites()?, usize::MAX);
    let scenarios = [
        ("all labels", all, all, &[][..], true),
        ("genuine from another site", all, 0, &sites, true),
        ("the same, without spies", all, 0, &sites, false),
        ("40% of the fakes, no genuine", 256, 0, &[], true),
        ("100 labels of each", 100, 100, &[], true),
    ];
    for seed in 0..SEEDS {
        for (tested, rest) in hotel_folds(seed)? {
            for (name, fakes, genuine, others, spies) in scenarios {
                let mut options = Settings::default().learning();
                options.spy.enabled = spies;
                let documents = partly_labelled(&rest, fakes, genuine, others);
                let trained = learn::train(
                    &Corpus::new(&documents, &options),
                    &options,
                    ModelKind::Trained,
                )?;
                table.add(&trained.model, &tested, |_| vec![name.into()]);
            }
        }
    }
    Ok(())
}

fn classic_recipe(table: &mut Table) -> Result<()> {
    let (sites, options, mut analyzer) = (
        other_sites()?,
        Settings::default().learning(),
        Analyzer::default(),
    );
    let mut agreement = 0.0;
    for (tested, rest) in hotel_folds(0)? {
        let classic = classic::train(
            &Corpus::new(&partly_labelled(&rest, usize::MAX, 0, &sites), &options),
            &options,
        );
        agreement += classic.agreement / FOLDS as f32;
        table
            .0
            .entry("classic, against true labels".into())
            .or_default()
            .extend(tested.iter().map(|row| {
                analyzer.read(&row["text"]);
                let ([margin, _], _) = classic.weights.views(analyzer.features());
                Outcome {
                    fake: label(row) == Some(Label::Fake),
                    score: sigmoid(margin),
                    flagged: margin > 0.0,
                }
            }));
    }
    println!("classic, against its own labels    accuracy {agreement:.3}");
    Ok(())
}

/// Trains the built-in model once without each group of rows, and tests it on that group.
fn leave_out(
    table: &mut Table,
    group: impl Fn(&Row) -> Option<String>,
    lines: fn(&Row) -> Vec<String>,
) -> Result<()> {
    let rows = training_rows()?;
    for name in rows.iter().filter_map(&group).collect::<BTreeSet<_>>() {
        let (tested, rest): (Vec<&Row>, Vec<&Row>) = rows
            .iter()
            .partition(|row| group(row).as_ref() == Some(&name));
        table.add(&train_builtin(rest)?, tested, lines);
    }
    Ok(())
}

fn length(row: &Row) -> String {
    let mut analyzer = Analyzer::default();
    analyzer.read(&row["text"]);
    let band = [(8, "under 8"), (25, "8 to 24"), (75, "25 to 74")]
        .into_iter()
        .find(|band| analyzer.shape().words < band.0);
    format!("words: {}", band.map_or("75 or more", |band| band.1))
}

fn family(row: &Row) -> Option<String> {
    Some(
        row.get("generator")?
            .chars()
            .take_while(char::is_ascii_alphabetic)
            .collect(),
    )
}

fn unseen(table: &mut Table) -> Result<()> {
    let model = train_builtin(&training_rows()?)?;
    for name in ["llm-unseen", "tripadvisor-2020", "li-2014", "yelp-hotels"] {
        let line = |row: &Row| {
            vec![format!(
                "{name} {}",
                row.get("domain").map_or("", String::as_str)
            )]
        };
        table.add(&model, &load(name)?, line);
    }
    let (scraped, fakes) = (load("tripadvisor-2020")?, load("llm-unseen")?);
    for seed in 0..SEEDS {
        let mut rows = [&scraped[..], &fakes].concat();
        fastrand::Rng::with_seed(seed).shuffle(&mut rows);
        let (stream, tested) = rows.split_at(1100);
        let (_, adapted) = learn::adapt(
            &model,
            &partly_labelled(stream, 0, 0, &[]),
            &Settings::default().learning(),
        )?;
        table.add(&model, tested, |_| vec!["new stream, built-in".into()]);
        table.add(&adapted.model, tested, |_| {
            vec!["new stream, adapted".into()]
        });
    }
    Ok(())
}

fn main() -> Result<()> {
    let wanted: Vec<String> = std::env::args().skip(2).collect();
    let hotels = values(&load("op-spam")?, "hotel");
    // Expedia's reviews of a tested hotel leave with it.
    let hotel_group = |row: &Row| {
        let hotel = row.get("hotel").filter(|_| row["corpus"] != "maide-up")?;
        Some((hotels.iter().position(|known| known == hotel)? % FOLDS).to_string())
    };
    for part in [
        "recipe",
        "classic",
        "cities",
        "generators",
        "paid",
        "unseen",
    ] {
        if !wanted.is_empty() && !wanted.iter().any(|name| name == part) {
            continue;
        }
        let table = &mut Table::default();
        match part {
            "recipe" => recipe(table),
            "classic" => classic_recipe(table),
            "cities" => leave_out(
                table,
                |row| row.get("city").cloned(),
                |row| vec![row["language"].clone(), length(row)],
            ),
            "generators" => leave_out(table, family, |row| {
                family(row)
                    .into_iter()
                    .chain(["all generators".into()])
                    .collect()
            }),
            "paid" => leave_out(table, hotel_group, |row| {
                vec![format!("hotels left out: {}", row["corpus"])]
            }),
            _ => unseen(table),
        }?;
        table.print();
    }
    Ok(())
}
