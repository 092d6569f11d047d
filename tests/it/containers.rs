//! The same reviews give the same rows in every container; archives, overrides and label files.

use std::io::Cursor;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shillwatch::formats::{self, Input, Plan};
use shillwatch::review::Review;

use crate::pack::{every_container, zip};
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
