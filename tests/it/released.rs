//! What users stored with a release opens, whole, in this one.

use std::fs;

use crate::site::{Site, repository};

#[test]
fn the_first_database_format_opens_and_recognises_its_reviews() {
    let site = Site::new();
    site.configure("model.builtin = false");
    site.drop(
        "again.csv",
        fs::read(repository("tests/fixtures/released/reviews.csv")).unwrap(),
    );
    let packed = fs::File::open(repository("tests/fixtures/released/v1.db.zst")).unwrap();
    fs::write(site.database(), zstd::decode_all(packed).unwrap()).unwrap();
    let stored =
        "SELECT id, item, author, text, label, text_score, campaign FROM results ORDER BY id";
    let before = site.rows(stored);
    assert!(site.once().contains("again.csv: 0 added, 4 repeated"));
    assert!(before.len() == 4 && site.rows(stored) == before);
}

#[test]
fn the_first_model_format_gives_the_scores_it_gave() {
    let (site, model) = (Site::new(), repository("tests/fixtures/released/v1.model"));
    site.configure("model.builtin = false");
    let texts = "text\nThe hotel was a luxury and my husband and I found it amazing\nThe room was small but we walk to the station in the morning\n";
    fs::write(site.path("a.csv"), texts).unwrap();
    let scores = site.json(&["score", "a.csv", "--model", model.to_str().unwrap()]);
    let thousandths: Vec<_> = scores
        .iter()
        .map(|row| (row["text_score"].as_f64().unwrap() * 1000.0).round())
        .collect();
    assert_eq!(thousandths, [987.0, 46.0]);
}
