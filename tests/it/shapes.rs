//! Files as real scrapers write them, whole and mutated.

use std::fs::File;
use std::path::PathBuf;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::Deserialize;
use serde_json::{Value, json};
use shillwatch::formats::{self, Entry, Input, Plan};
use shillwatch::review::Review;

use crate::site::{Site, repository};

/// A folder's `expected.json`.
#[derive(Deserialize)]
struct Shape {
    file: PathBuf,
    state: String,
    /// Those with text, less any repeats.
    reviews: Vec<Value>,
    without_text: Option<usize>,
}

fn shapes() -> Vec<Shape> {
    let entries = repository("tests/fixtures/shapes").read_dir().unwrap();
    let mut folders: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    folders.sort();
    assert!(folders.len() > 100);
    let shape = |folder: PathBuf| {
        let shape: Shape =
            serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
        Shape {
            file: folder.join(&shape.file),
            ..shape
        }
    };
    folders.into_iter().map(shape).collect()
}

fn distinct_reviews(shape: &Shape) -> Vec<Review> {
    let mut reviews = Vec::new();
    let mut keep = |entry: Entry| {
        reviews.extend(
            entry
                .outcome
                .ok()
                .filter(|review| !reviews.contains(review)),
        );
        true
    };
    let outcome = formats::read(
        Input::File(File::open(&shape.file).unwrap()),
        &Plan::default(),
        &mut keep,
    );
    assert_eq!(
        outcome.is_err(),
        shape.state == "failed",
        "{:?}: {outcome:?}",
        shape.file
    );
    reviews
}

fn squeezed(text: &Value) -> String {
    let words: Vec<_> = text
        .as_str()
        .unwrap_or_default()
        .split_whitespace()
        .collect();
    words.join(" ")
}

/// The first field in which a review is not as wanted.
fn wrong_field(review: &Review, want: &Value) -> Option<String> {
    let text = squeezed(&json!(review.text));
    let list = |key: &str| want[key].as_array().cloned().unwrap_or_default();
    let has = |snippet: &Value| text.contains(&squeezed(snippet));
    if !list("text_has").iter().all(has) || list("text_lacks").iter().any(has) {
        return Some("text".into());
    }
    if review.rating != want["rating"].as_f64() {
        return Some("rating".into());
    }
    let posted = review.posted.map(|posted| posted.to_string());
    if posted.is_none() != want["posted"].is_null()
        || !posted
            .unwrap_or_default()
            .starts_with(&squeezed(&want["posted"]))
    {
        return Some("posted".into());
    }
    let names = json!({
        "author": review.author, "author_id": review.author_id, "item": review.item, "item_id": review.item_id,
        "item_parent": review.item_parent, "site": review.site, "source_id": review.source_id, "title": review.title,
        "verified": review.verified, "recommends": review.recommends, "author_reviews": review.author_reviews,
    });
    let is_wrong = |(field, value): &(&String, &Value)| match &want[field] {
        Value::Null => !value.is_null() && list("absent").contains(&json!(field)),
        wanted @ Value::String(_) => squeezed(value) != squeezed(wanted),
        wanted => *value != wanted,
    };
    names
        .as_object()?
        .iter()
        .find(is_wrong)
        .map(|(field, _)| field.clone())
}

#[test]
fn every_shape_is_read_right_and_lacks_what_it_must() {
    let mut faults = Vec::new();
    for shape in shapes() {
        let (with_text, without): (Vec<_>, Vec<_>) = distinct_reviews(&shape)
            .into_iter()
            .partition(|review| review.text.is_some());
        if with_text.len() != shape.reviews.len()
            || shape
                .without_text
                .is_some_and(|count| count != without.len())
        {
            faults.push(format!(
                "{:?}: {} reviews and {} ratings",
                shape.file,
                with_text.len(),
                without.len()
            ));
        }
        let fault = with_text
            .iter()
            .zip(&shape.reviews)
            .find_map(|(review, want)| {
                Some(format!(
                    "{:?}: the {} of {review:?}",
                    shape.file,
                    wrong_field(review, want)?
                ))
            });
        faults.extend(fault);
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_record_of_every_shape_is_accounted_for() {
    let site = Site::new();
    let shapes = shapes();
    for (number, shape) in shapes.iter().enumerate() {
        site.drop(format!("{number:03}"), std::fs::read(&shape.file).unwrap());
    }
    site.output(&["run", "--once"]);
    let query = "SELECT state, records = added + repeated + skipped, state = 'done' OR error IS NOT NULL FROM files ORDER BY path";
    let expected: Vec<_> = shapes
        .iter()
        .map(|shape| format!("{}|1|1", shape.state))
        .collect();
    assert_eq!(site.rows(query), expected);
    assert_eq!(site.value("SELECT count(label) FROM results"), "0");
}

#[test]
fn our_own_files_dropped_in_again_add_nothing_and_change_nothing() {
    let with_ids = "product_id,product,author,date,rating,text\n\
        B01XK4TQ3Z,Kettle,Ann Oduya,2024-03-01,5,\n\
        B01XK4TQ3Z,Kettle,Bo,2024-03-02,4,- fine\n\
        B02XK4TQ4Z,Flask,Cy Marsh,2024-03-04,2,The lid leaks when it lies on its side in my bag on the way to work.\n";
    let example = std::fs::read_to_string(repository("examples/reviews.csv")).unwrap();
    let nested =
        r#"{"name": "Harbour Inn", "reviews": [{"author": "Bo", "rating": 4, "text": "Fine"}]}"#;
    let unsigned = "app_id,app_name,voted_up,review\n\
        881230,Lanternfall,false,The map crashes on the third island whenever I open it with a controller.\n";
    for original in [with_ids, &example, nested, unsigned] {
        let site = Site::new();
        site.drop("original.csv", original);
        site.ok(&["run", "--once"]);
        let query = "SELECT id, item, item_id, author, posted, rating, source_id, text, edited FROM results ORDER BY id";
        let before = site.rows(query);
        site.ok(&["export", "data/inbox/exported.csv"]);
        site.ok(&["export", "data/inbox/exported.xlsx"]);
        site.ok(&[
            "annotate",
            "data/inbox/original.csv",
            "data/inbox/annotated.csv",
        ]);
        site.ok(&["run", "--once"]);
        assert_eq!(site.rows(query), before);
        let clean = "SELECT count(*) FROM files WHERE added = 0 AND error IS NULL";
        assert_eq!(site.value(clean), "3");
    }
}

#[test]
fn a_run_of_thumbs_down_is_an_attack_though_no_review_has_a_rating() {
    const DAY: usize = 86_400;
    const START: usize = 1_700_000_000;
    let usual = (0..200).map(|day| (START + day * DAY, day % 10 != 0));
    let bombing = (0..40).map(|n| (START + 150 * DAY + n * 600, false));
    let mut writer = crate::generate::Writer::new(1);
    let mut lines = String::new();
    for (n, (time, voted_up)) in usual.chain(bombing).enumerate() {
        let review = json!({
            "appid": 881230, "steamid": format!("7656119000{n:07}"), "review": writer.text(false),
            "timestamp_created": time, "voted_up": voted_up,
        });
        lines += &format!("{review}\n");
    }
    let site = Site::new();
    site.drop("game.jsonl", lines);
    site.ok(&["run", "--once"]);
    assert_eq!(site.value("SELECT count(rating) FROM results"), "0");
    let incidents = "SELECT kind, reviews >= 40, summary LIKE '% negative reviews in %', rating_after IS NULL FROM incidents";
    assert_eq!(site.rows(incidents), ["attack|1|1|1"]);
    site.ok(&["report"]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_mutated_file_never_panics_or_hangs_a_reader(shape in any::<prop::sample::Index>(), edits in prop::collection::vec((0.0..1.0f64, 0..5u8, any::<u8>()), 1..8)) {
        static FILES: std::sync::LazyLock<Vec<Vec<u8>>> =
            std::sync::LazyLock::new(|| shapes().iter().map(|shape| std::fs::read(&shape.file).unwrap()).collect());
        let mut bytes = shape.get(&FILES).clone();
        for (place, kind, byte) in edits {
            let at = (bytes.len() as f64 * place) as usize;
            let end = (at + usize::from(byte)).min(bytes.len());
            match kind {
                0 => bytes.truncate(at),
                1 => bytes.insert(at, b"\"\n\r,;[]{}:\\\0"[usize::from(byte) % 12]),
                2 => drop(bytes.drain(at..end)),
                3 => bytes.extend_from_within(at..end),
                _ => bytes.get_mut(at).into_iter().for_each(|old| *old = byte),
            }
        }
        let (size, mut last) = (bytes.len() as u64, 0);
        let mut in_order = |entry: formats::Entry| {
            assert!(entry.record == last + 1 && entry.record <= 20 * size);
            last = entry.record;
            true
        };
        let outcome = formats::read(Input::Stream(Box::new(std::io::Cursor::new(bytes))), &Plan::default(), &mut in_order);
        prop_assert!(outcome.is_err() || last > 0);
    }
}
