//! The same reviews give the same rows in every container; archives, overrides and label files.

use std::io::{self, Cursor, Read};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shillwatch::formats::{self, Input, Plan, ReadError};
use shillwatch::review::Review;

use crate::pack::{Row, every_container, ods_cell, ods_of, sqlite_of, zip};
use crate::site::{Site, repository};

fn read(bytes: Vec<u8>) -> Vec<Review> {
    let mut reviews = Vec::new();
    let mut keep = |entry: formats::Entry| {
        reviews.push(entry.outcome.unwrap());
        true
    };
    formats::read(
        Input::Stream(Box::new(Cursor::new(bytes))),
        &Plan::default(),
        &mut keep,
    )
    .unwrap();
    reviews
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_same_reviews_give_the_same_rows_in_every_container(
        rows in prop::collection::vec(
            ["Inn [A-Z][a-zé]{2,8}", "[a-z]{3,8}[0-9]", "202[0-4]-0[1-9]-[12][0-8]", "[1-5]", "Room [a-zA-Zéß房0-9 ,;|\t\"'\n.]{0,80}[a-z]"],
            1..30,
        )
    ) {
        let containers = every_container(&rows);
        let expected = read(containers[0].1.clone());
        prop_assert_eq!(expected.iter().map(|review| review.text.as_ref()).collect::<Vec<_>>(), rows.iter().map(|row| Some(&row[4])).collect::<Vec<_>>());
        for (name, container) in containers {
            prop_assert_eq!(&read(container), &expected, "{}", name);
        }
    }
}

fn made_up_rows(count: usize) -> Vec<Row> {
    let row = |n: usize| {
        let text = format!(
            "Room {n} looked onto the yard, and the {}th night was the quiet one. The end",
            n * 7919 % 1000
        );
        [
            format!("Inn {}", n / 50),
            format!("guest{n}"),
            "2024-03-07".into(),
            (n % 5 + 1).to_string(),
            text,
        ]
    };
    (0..count).map(row).collect()
}

struct FailingDisk;

impl Read for FailingDisk {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(rustix::io::Errno::IO.into())
    }
}

/// Reads as much as there is. Whatever is delivered must be a whole review.
fn read_whole_reviews(
    name: &str,
    bytes: impl Read + Send + 'static,
) -> Result<formats::Summary, ReadError> {
    let mut check = |entry: formats::Entry| {
        if let Ok(review) = entry.outcome {
            assert!(
                review
                    .text
                    .as_ref()
                    .is_some_and(|text| text.ends_with("The end")),
                "{name}: {review:?}"
            );
        }
        true
    };
    formats::read(Input::Stream(Box::new(bytes)), &Plan::default(), &mut check)
}

#[test]
fn an_error_of_the_disk_stays_one_through_every_container() {
    for (name, mut bytes) in every_container(&made_up_rows(700)) {
        bytes.truncate(bytes.len() * 9 / 10);
        let outcome = read_whole_reviews(name, Cursor::new(bytes).chain(FailingDisk));
        let is_passed_on =
            matches!(&outcome, Err(ReadError::Io(error)) if error.raw_os_error() == Some(5));
        assert!(is_passed_on, "{name}: {outcome:?}");
    }
}

#[test]
fn a_half_written_copy_gives_no_part_of_a_review_in_any_container() {
    for (name, mut bytes) in every_container(&made_up_rows(700)) {
        let written = bytes.len() * 2 / 3 / 2 * 2;
        bytes[written..].fill(0);
        let outcome = read_whole_reviews(name, Cursor::new(bytes));
        assert!(
            outcome.map_or(true, |summary| summary.damage.is_some()),
            "{name}"
        );
    }
}

#[test]
fn files_too_long_to_load_stream_the_same_rows() {
    let mut rows = made_up_rows(1500);
    rows.iter_mut().for_each(|row| row[4] = row[4].repeat(40));
    let objects = rows.iter().enumerate().map(|(at, row)| {
        (
            at.to_string(),
            serde_json::json!({"text": row[4], "rating": row[3]}),
        )
    });
    let by_row_number = serde_json::Value::Object(objects.collect()).to_string();
    let reviews = rows.iter().map(|row| {
        format!(
            "<review><text>{}</text><rating>{}</rating></review>",
            row[4], row[3]
        )
    });
    let xml = format!(
        "<hotel><name>Inn</name><reviews>{}</reviews></hotel>",
        reviews.collect::<String>()
    );
    assert!(by_row_number.len() > formats::limits::RECORD_BYTES);
    for (file, item) in [(by_row_number, None), (xml, Some("Inn"))] {
        let reviews = read(file.into());
        assert!(
            reviews
                .iter()
                .map(|review| review.text.as_ref())
                .eq(rows.iter().map(|row| Some(&row[4])))
        );
        assert!(reviews.iter().all(|review| review.item.as_deref() == item));
    }
}

/// Were the sheet built densely, it would take hundreds of gigabytes.
#[test]
fn an_ods_is_read_past_any_gap_with_its_merged_cells() {
    let inn =
        "<table:table-cell table:number-rows-spanned='2'><text:p>Inn</text:p></table:table-cell>";
    let gap = "<table:table-cell table:number-columns-repeated='9000'/>";
    let rows = [
        (1, ods_cell("hotel") + &ods_cell("text")),
        (1, inn.to_owned() + &ods_cell("One")),
        (
            1,
            "<table:covered-table-cell/>".to_owned() + &ods_cell("Two"),
        ),
        (1_048_570, gap.to_owned()),
        (
            1,
            ods_cell("Far Inn") + &ods_cell("Three") + gap + &ods_cell("x"),
        ),
    ];
    let rows = rows.map(|(count, cells)| {
        format!("<table:table-row table:number-rows-repeated='{count}'>{cells}</table:table-row>")
    });
    let items: Vec<_> = read(ods_of(&rows.concat()))
        .into_iter()
        .filter_map(|review| review.item)
        .collect();
    assert_eq!(items, ["Inn", "Inn", "Far Inn"]);
}

#[test]
fn a_database_is_left_as_it_was_and_none_of_its_code_runs() {
    let database = sqlite_of(|database| {
        let schema = "PRAGMA journal_mode = WAL;
            CREATE TABLE products (id, name); INSERT INTO products VALUES (7, 'Kettle');
            CREATE TABLE reviews (product_id, text, comment AS ('computed'));
            INSERT INTO reviews (product_id, text) VALUES (7, 'Boils');
            CREATE VIEW all_reviews AS WITH RECURSIVE endless(text) AS (SELECT 'a' UNION ALL SELECT text FROM endless)
                SELECT text FROM endless;";
        database.execute_batch(schema).unwrap();
    });
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("scraped.db");
    std::fs::write(&path, &database).unwrap();
    let output = Site::new().ok(&["inspect", path.to_str().unwrap(), "--format", "csv"]);
    assert_eq!(
        output.lines().skip(1).collect::<Vec<_>>(),
        ["1,Kettle,,,,,,Boils,,,7,,,,,"]
    );
    assert_eq!(std::fs::read(&path).unwrap(), database);
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn the_entry_that_inspect_prints_settles_the_notes() {
    let site = Site::new();
    let rows = ["Anna Roos", "Ben Okoro", "Cleo Marsh", "Dov Amit"]
        .map(|name| format!("{name},01/02/2024,{name} slept well\n"));
    site.drop(
        "a [1].csv",
        "taster,date,text\n".to_owned() + &rows.concat(),
    );
    site.once();
    assert_eq!(
        site.value("SELECT error LIKE '%fields.author%date_order%' FROM files"),
        "1"
    );
    let shown = site.ok(&["inspect", "data/inbox/a [1].csv"]);
    let entry = &shown[shown.find("[[files]]").unwrap()..];
    site.configure(entry.split("\n\n").next().unwrap());
    site.once();
    assert_eq!(site.value("SELECT error IS NULL FROM files"), "1");
    assert_eq!(
        site.value("SELECT author, posted FROM results WHERE id = 1"),
        "Anna Roos|2024-02-01"
    );
}

#[test]
fn xls_and_ods_give_the_same_rows_as_csv() {
    let [csv, xls, ods] = ["csv", "xls", "ods"].map(|kind| {
        read(
            std::fs::read(repository(&format!(
                "tests/fixtures/containers/reviews.{kind}"
            )))
            .unwrap(),
        )
    });
    assert_eq!((csv.len(), &xls, &ods), (3, &csv, &csv));
}

#[test]
fn folders_in_an_archive_and_words_in_a_column_give_labels() {
    let site = Site::new();
    let entries: [(&str, &[u8]); 2] = [
        (
            "spam_corpus/positive/deceptive_from_crowd/fold1/d_1.txt",
            b"A dream of a hotel.\nTruly.\n",
        ),
        (
            "spam_corpus/positive/truthful_from_web/fold1/t_1.txt",
            b"The lift was slow.\n",
        ),
    ];
    site.drop("labelled/corpus.zip", zip(&entries));
    site.drop(
        "labelled/opinions.csv",
        "deceptive,hotel,polarity,source,text\ntruthful,inn,positive,Web,Thin towels\n",
    );
    site.drop("scraped.csv", "text,label\nCold soup,fake\n");
    site.once();
    assert_eq!(
        site.rows("SELECT label, text FROM results"),
        [
            "fake|A dream of a hotel.\nTruly.",
            "genuine|The lift was slow.",
            "genuine|Thin towels",
            "|Cold soup"
        ]
    );
}

#[test]
fn bare_numbers_are_labels_only_once_a_setting_says_which() {
    let site = Site::new();
    site.drop("labelled/a.csv", "text,label\nOne,1\nTwo,0\n");
    assert!(site.fails(&["run", "--once"]).contains("files.fake_values"));
    site.configure("[[files]]\npath = 'labelled/*'\nfake_values = [0]\ngenuine_values = ['1']");
    site.once();
    assert_eq!(site.rows("SELECT label FROM results"), ["genuine", "fake"]);
}

#[test]
fn new_settings_correct_a_file_and_keep_its_ids_and_rulings() {
    let site = Site::new();
    site.drop(
        "a.csv",
        "text,who,date,rating\nOne,a1,01/02/2024,4\n,b2,,\n",
    );
    site.once();
    site.ok(&["label", "1", "fake"]);
    assert_eq!(
        site.value("SELECT records, added, skipped, error LIKE '%date_order%' FROM files"),
        "2|1|1|1"
    );
    site.configure("[[files]]\npath = '*.csv'\ndate_order = 'day_first'\nrating_scale = 10\nitem = 'Inn'\nsite = 'x'\nfields = { author = 'who' }");
    assert!(
        site.ok(&["inspect", "data/inbox/a.csv"])
            .contains("a setting says so")
    );
    site.once();
    assert_eq!(
        site.value("SELECT id, label, posted, rating, item, site, author FROM results"),
        "1|fake|2024-02-01|2.0|Inn|x|a1"
    );
    assert_eq!(
        site.value("SELECT * FROM skipped"),
        "a.csv|2|it has neither text nor a rating"
    );
    site.configure("[[files]]\npath = '*.csv'\nfields = { text = 'misspelt' }");
    assert!(
        site.fails(&["run", "--once"])
            .contains("text, who, date, rating")
    );
    assert_eq!(site.value("SELECT count(*) FROM results"), "1");
}

#[test]
fn a_late_rating_corrects_the_rows_already_stored() {
    let site = Site::new();
    site.drop(
        "a.csv",
        crate::generate::csv(1, 3000) + "Hotel 1,late9,2024-01-01,10,Late\n",
    );
    site.once();
    assert_eq!(
        site.value("SELECT count(*), max(id), sum(rating > 2.5) FROM results"),
        "3001|3001|1"
    );
    assert_eq!(site.value("SELECT added, repeated FROM files"), "3001|0");
}

#[test]
fn records_are_one_review_by_id_or_by_content() {
    let site = Site::new();
    site.drop(
        "1.csv",
        "review_id,text\nr1x,The bed was...More\nr2x,Whole from the start\n",
    );
    site.drop(
        "2.csv",
        "review_id,text\nr1x,The bed was soft\nr2x,Whole from...More\n",
    );
    site.drop("3.csv", "text,date\nGreat,a week ago\nGreat,a week ago\n");
    site.drop("4.csv", "text,date\nGreat,2 weeks ago\n");
    site.once();
    assert_eq!(
        site.rows("SELECT file, text FROM results"),
        [
            "1.csv|The bed was soft",
            "1.csv|Whole from the start",
            "3.csv|Great",
            "3.csv|Great"
        ]
    );
}
