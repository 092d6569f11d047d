//! What users stored with a release opens, whole, in this one.

use std::fs;

use crate::site::{Shell, Site, repository};

#[test]
fn the_first_database_format_opens_and_recognises_its_reviews() {
    let site = restored("v1.db.zst");
    site.drop(
        "again.csv",
        fs::read(repository("tests/fixtures/released/reviews.csv")).unwrap(),
    );
    let stored =
        "SELECT id, item, author, text, label, text_score, campaign FROM results ORDER BY id";
    let before = site.rows(stored);
    assert!(site.once().contains("again.csv: 0 added, 4 repeated"));
    assert!(before.len() == 4 && site.rows(stored) == before);
}

fn restored(database: &str) -> Site {
    let site = Site::new();
    site.configure("model.builtin = false");
    fs::create_dir_all(site.inbox("")).unwrap();
    let packed = fs::File::open(repository("tests/fixtures/released").join(database)).unwrap();
    fs::write(site.database(), zstd::decode_all(packed).unwrap()).unwrap();
    site
}

/// Labels from folders since deleted, rulings, an erased author, a trained model and learnt weights.
fn taught_in_format_1() -> Site {
    restored("v1-taught.db.zst")
}

const KEPT: [&str; 3] = [
    "SELECT id, file, record, item, author, posted, rating, text, label, ingested FROM results ORDER BY id",
    "SELECT id, kind, state, auc FROM models",
    "SELECT path, state, records, added, location FROM files WHERE location = 'gone' ORDER BY path",
];

#[test]
fn an_upgrade_keeps_ids_labels_erasures_files_and_the_model_however_often_it_is_killed() {
    let site = taught_in_format_1();
    let before = KEPT.map(|sql| site.rows(sql));
    let verified = "SELECT DISTINCT weight FROM signals WHERE signal = 'verified'";
    let learnt = site.number(verified);
    site.kill_runs_until_one_ends();
    assert_eq!(KEPT.map(|sql| site.rows(sql)), before);
    assert!((site.number(verified) - learnt).abs() < 1e-3 && learnt > -0.95);
    assert_eq!(site.value("SELECT count(*) FROM events"), "0");
    assert_eq!(site.value("SELECT sum(reviews) FROM items"), "289");
}

#[test]
fn after_an_upgrade_a_rescrape_is_recognised_and_tells_apart_items_that_share_a_name() {
    let site = taught_in_format_1();
    for name in ["scrape.csv", "bare.csv"] {
        let content = fs::read(repository("tests/fixtures/released/v1-taught").join(name)).unwrap();
        site.drop(format!("again/{name}"), content);
    }
    let ruled = "SELECT id FROM results WHERE label = 'fake'";
    let before = site.rows(ruled);
    let printed = site.once();
    assert!(
        printed.contains("scrape.csv: 0 added, 285 repeated, 15 skipped"),
        "{printed}"
    );
    assert!(
        printed.contains("bare.csv: 0 added, 4 repeated"),
        "{printed}"
    );
    assert_eq!(site.rows(ruled), before);
    assert_eq!(
        site.rows("SELECT item, source_id, reviews FROM items ORDER BY 2"),
        [
            "bare.csv||4",
            "La Source|p9001|95",
            "La Source|p9002|95",
            "Harbour Inn|p9003|95"
        ]
    );
    assert_eq!(
        site.value("SELECT count(author_id), count(edited) FROM results"),
        "285|0"
    );
}

#[test]
fn after_an_upgrade_another_authors_copy_is_a_new_review() {
    let site = taught_in_format_1();
    let text = site.value("SELECT text FROM results WHERE id = 131");
    let byline = site.value("SELECT item || ',copier_1,' || posted FROM results WHERE id = 131");
    site.drop(
        "copy.csv",
        format!("hotel,author,date,text\n{byline},{text}\n"),
    );
    assert!(site.once().contains("copy.csv: 1 added"));
}

#[test]
fn a_command_that_only_reads_upgrades_the_database_first() {
    let site = taught_in_format_1();
    assert_eq!(
        site.json(&["export", "--verdict", "likely_fake", "--item", "nowhere"])
            .len(),
        0
    );
    assert_eq!(site.value("SELECT count(item_id) FROM results"), "409");
}

#[test]
fn the_second_database_format_opens_whole_and_its_indexes_find_a_later_copy() {
    let site = restored("v2.db.zst");
    let stored = || {
        let more = [
            "SELECT id, text_score, campaign, incident, edited FROM results ORDER BY id",
            "SELECT * FROM versions",
            "SELECT * FROM events",
        ];
        let rows = KEPT.iter().chain(&more).map(|sql| site.rows(sql));
        rows.collect::<Vec<_>>()
    };
    let before = stored();
    assert!(before.iter().all(|rows| !rows.is_empty()));
    let scrape = fs::read(repository("tests/fixtures/released/v2/scrape.csv")).unwrap();
    site.drop("again.csv", scrape);
    assert!(site.once().contains("0 added, 111 repeated, 1 skipped"));
    assert_eq!(stored(), before);

    let text = site.value("SELECT text FROM results WHERE author = 'guest_60'");
    site.drop(
        "copy.csv",
        format!("hotel,author,text\nOther Inn,copier_1,{text}\n"),
    );
    site.once();
    assert_eq!(site.value("SELECT count(*) FROM campaigns"), "2");
}

#[test]
fn each_model_format_gives_the_scores_it_gave() {
    assert_eq!(thousandths_by("v1.model"), [987.0, 46.0]);
    assert_eq!(thousandths_by("v2.model"), [992.0, 27.0]);
}

fn thousandths_by(model: &str) -> Vec<f64> {
    let site = Site::new();
    let model = repository("tests/fixtures/released").join(model);
    site.configure("model.builtin = false");
    let texts = "text\nThe hotel was a luxury and my husband and I found it amazing\nThe room was small but we walk to the station in the morning\n";
    fs::write(site.path("a.csv"), texts).unwrap();
    let scores = site.json(&["score", "a.csv", "--model", model.to_str().unwrap()]);
    scores
        .iter()
        .map(|row| (row["text_score"].as_f64().unwrap() * 1000.0).round())
        .collect()
}

#[test]
fn a_restored_backup_opens_after_a_kill_that_left_a_rollback_journal() {
    let (interrupted, site) = (taught_in_format_1(), taught_in_format_1());
    let before = site.rows(KEPT[0]);
    let mut writer = Shell::open(&interrupted.database(), false).unwrap();
    // The tiny cache makes the open transaction spill into the file.
    for sql in [
        "PRAGMA journal_mode = DELETE",
        "PRAGMA cache_size = 1",
        "BEGIN",
        "CREATE TABLE unfinished AS SELECT zeroblob(1000000)",
    ] {
        writer.run(sql).unwrap();
    }
    for extension in ["db", "db-journal"] {
        let path = |site: &Site| site.database().with_extension(extension);
        fs::copy(path(&interrupted), path(&site)).unwrap();
    }
    site.once();
    assert_eq!(site.rows(KEPT[0]), before);
}
