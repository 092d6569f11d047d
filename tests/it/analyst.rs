//! What the analyst sees and does: scores, explanations, exports, rulings and erasure.

use std::fs;

use unicode_normalization::UnicodeNormalization;

use crate::generate::{HEADER, Writer, csv};
use crate::listings::attack;
use crate::site::{Site, repository};

const GUSHING: &str = "My recent stay at this luxurious hotel was an absolutely unforgettable experience. The staff were \
    attentive and welcoming, and the elegant rooms offered stunning views of the vibrant city. I highly recommend it!";

fn sample() -> Site {
    let site = Site::new();
    site.ok(&[
        "run",
        "--once",
        repository("examples/reviews.csv").to_str().unwrap(),
    ]);
    site
}

fn score(site: &Site, texts: &[&str]) -> Vec<serde_json::Value> {
    let rows: Vec<_> = texts
        .iter()
        .map(|text| serde_json::json!({"text": text}))
        .collect();
    fs::write(site.path("texts.json"), serde_json::to_vec(&rows).unwrap()).unwrap();
    site.json(&["score", "texts.json"])
}

#[test]
fn it_abstains_rather_than_guess() {
    let cases = [
        ("Nice hotel", "too short"),
        (
            "De kamer van het hotel is heel schoon en het personeel is erg vriendelijk voor de gasten",
            "language",
        ),
        (
            "Huone oli siisti mutta aamiainen valitettavasti kylmä koko hotellivierailumme ajan joka päivä",
            "too few of these words",
        ),
        (
            &format!("(Translated by Google) {GUSHING} (Original) Muy bien"),
            "machine translation",
        ),
    ];
    for (row, (_, reason)) in score(&Site::new(), &cases.map(|case| case.0))
        .iter()
        .zip(cases)
    {
        assert!(
            row["verdict"] == "unscored"
                && row["text_score"].is_null()
                && row["reason"].as_str().unwrap().contains(reason),
            "{row}"
        );
    }
}

#[test]
fn typography_changes_no_score_and_a_cut_is_named() {
    let plain = "We didn't like the \"café\" & bar at the hotel, but the room was fine and the bed was soft";
    let fancy: String =
        "We  didn’t like the “café” &amp; bar\nat the hotel, but the room was fine and the bed was&nbsp;soft"
            .nfd()
            .collect();
    let rows = score(&Site::new(), &[plain, &fancy, &format!("{plain}...More")]);
    assert!(rows[0]["text_score"].is_f64() && rows[0]["text_score"] == rows[1]["text_score"]);
    assert!(
        rows[2]["reason"]
            .as_str()
            .unwrap()
            .contains("cut the text off")
    );
}

#[test]
fn a_flag_names_its_kind_and_phrases_and_explain_shows_them() {
    let site = Site::new();
    let row = &score(&site, &[GUSHING])[0];
    assert!(
        row["verdict"] == "likely_fake"
            && row["reason"]
                .as_str()
                .unwrap()
                .contains("reads as machine-written")
    );
    let phrase = row["reason"]
        .as_str()
        .unwrap()
        .split(['“', '”'])
        .nth(1)
        .unwrap();
    assert!(
        site.ok(&["explain", "--text", GUSHING])
            .contains(&format!("[+{phrase}+]"))
    );
    assert_eq!(site.json(&["terms", "--limit", "3"]).len(), 6);
    assert!(!site.path("data").exists());
}

#[test]
fn score_reads_standard_input_and_stores_nothing() {
    let site = Site::new();
    fs::write(
        site.path("a.csv"),
        csv(1, 2000) + &Writer::new(1).rows(1, 20),
    )
    .unwrap();
    let output = site
        .command(&["score", "-", "--format", "csv"])
        .stdin(fs::File::open(site.path("a.csv")).unwrap())
        .output()
        .unwrap();
    let records: Vec<u32> = String::from_utf8(output.stdout)
        .unwrap()
        .lines()
        .skip(1)
        .map(|line| line.split(',').next().unwrap().parse().unwrap())
        .collect();
    assert_eq!(records, (1..=2001).collect::<Vec<u32>>());
}

#[test]
fn hostile_text_stays_text_everywhere() {
    const HOSTILE: &str = "=cmd|' /C calc'!A0 <script>alert(1)</script><svg onload=alert(1)> \x1b[2J'); DROP TABLE reviews;--";
    let site = Site::new();
    let row = |n| serde_json::json!({"hotel": HOSTILE, "author": format!("{HOSTILE}{n}"), "title": HOSTILE, "text": format!("{HOSTILE} {GUSHING}")});
    site.drop(
        "\x1b[2J.json",
        serde_json::to_vec(&[row(1), row(2)]).unwrap(),
    );
    let printed = [
        site.once(),
        site.ok(&["explain", "1"]),
        site.ok(&["inspect", "data/inbox/\x1b[2J.json"]),
        site.ok(&["export"]),
    ];
    assert!(printed.iter().all(|text| !text.contains('\x1b')));
    let html = site.ok(&["report", "-"]);
    assert!(
        html.contains("alert")
            && !html.contains("<script")
            && !html.contains("<svg onload")
            && !html.contains("://")
    );
    assert!(
        printed[3].starts_with('\u{feff}')
            && printed[3].contains("\"'=cmd")
            && !printed[3].contains("\"=cmd")
    );
    assert!(
        site.value("SELECT text FROM results LIMIT 1")
            .starts_with(HOSTILE)
    );
    site.ok(&["export", "out.xlsx"]);
    let mut workbook: calamine::Xlsx<_> = calamine::open_workbook(site.path("out.xlsx")).unwrap();
    assert!(
        calamine::Reader::worksheet_formula(&mut workbook, "results")
            .unwrap()
            .is_empty()
    );
}

#[test]
fn an_export_is_filtered_and_comes_back_as_rulings() {
    let site = sample();
    let filter = [
        "export",
        "--verdict",
        "likely_fake,suspicious",
        "--item",
        "Copper Fox Hotel",
        "--since",
        "2024-05-01",
        "--until",
        "2024-12-31",
    ];
    let matching = "SELECT count(*) FROM results WHERE verdict IN ('likely_fake', 'suspicious') AND item = 'Copper Fox Hotel' AND posted BETWEEN '2024-05' AND '2025'";
    assert!(
        site.number(matching) > 0.0 && site.json(&filter).len() as f64 == site.number(matching)
    );
    let sheet = site
        .ok(&["export"])
        .replace("\n1,,", "\n1,Fake,")
        .replace("\n3,,", "\n3,genuine,");
    fs::write(site.path("sheet.csv"), &sheet).unwrap();
    assert_eq!(site.ok(&["label", "sheet.csv"]), "2 reviews updated\n");
    assert_eq!(
        site.rows("SELECT id, label, verdict, risk FROM results WHERE label NOT NULL"),
        ["1|fake|likely_fake|1.0", "3|genuine|likely_genuine|0.0"]
    );
    site.ok(&["export", "-o", "sheet.xlsx"]);
    site.ok(&["label", "1", "3", "clear"]);
    assert_eq!(site.ok(&["label", "sheet.xlsx"]), "2 reviews updated\n");
    fs::write(site.path("sheet.csv"), sheet.replace("\n2,,", "\n2,maybe,")).unwrap();
    assert!(site.fails(&["label", "sheet.csv"]).contains("record 2"));
    assert!(
        site.fails(&["label", "2", "9999", "fake"])
            .contains("no review 9999")
    );
    assert_eq!(site.value("SELECT count(label) FROM results"), "2");
}

#[test]
fn a_ruling_outranks_a_folder() {
    let site = Site::new();
    site.drop("fake/a.csv", csv(1, 1));
    site.once();
    for (ruling, label) in [("genuine", "genuine"), ("clear", "fake")] {
        site.ok(&["label", "1", ruling]);
        assert_eq!(site.value("SELECT label FROM results"), label);
    }
}

#[test]
fn items_discount_the_fakes() {
    let site = Site::new();
    site.drop(
        "fake/a.csv",
        "hotel,rating,text\nInn,5,One\nInn,5,Two\nInn,1,Three\n",
    );
    site.drop("a.csv", "hotel,rating,text\nInn,3,Four\n");
    site.once();
    let columns = "reviews, likely_fake, likely_fake_share, flagged_praise, flagged_attacks, rating, adjusted_rating";
    assert_eq!(
        site.value(&format!("SELECT {columns} FROM items_with_teaching")),
        "4|3|0.75|2|1|3.5|3.0"
    );
    assert_eq!(site.value("SELECT reviews, likely_fake FROM items"), "1|0");
}

#[test]
fn forget_leaves_no_trace_and_a_rescan_brings_nothing_back() {
    let site = Site::new();
    let secret = format!("Hotel 1,private77,2024-01-01,5,\"Zanzibarish {GUSHING}\"\n");
    site.drop("a.csv", csv(1, 300) + &secret);
    site.drop(
        "b.csv",
        format!("{HEADER}{secret}Hotel 1,old1,2001-01-01,3,Old\n"),
    );
    site.drop("c.csv", csv(2, 5));
    let _daemon = site.start();
    site.once();
    assert!(
        site.ok(&["forget", "--author", "private77", "--dry-run"])
            .contains("would erase 1")
    );
    let told = site.ok(&["forget", "--author", "private77"]);
    assert!(
        told.contains("inbox/a.csv") && told.contains("inbox/b.csv") && !told.contains("c.csv"),
        "{told}"
    );
    for file in ["data/reviews.db", "data/reviews.db-wal"] {
        let bytes = String::from_utf8_lossy(&fs::read(site.path(file)).unwrap()).into_owned();
        assert!(
            !bytes.contains("Zanzibarish") && !bytes.contains("private77"),
            "{file}"
        );
    }
    assert!(site.ok(&["forget", "--file", "c.csv"]).contains("erased 5"));
    assert!(
        site.ok(&["forget", "--before", "2010-01-01"])
            .contains("erased 1")
    );
    site.drop(
        "again.csv",
        HEADER.to_owned() + &secret.replace("2024-01-01", "a year ago"),
    );
    site.append("c.csv", "\n");
    site.once();
    assert_eq!(
        site.value("SELECT count(*), (SELECT sum(reviews) FROM items) FROM results"),
        "300|300"
    );
}

#[test]
fn the_documented_queries_answer() {
    let site = sample();
    site.drop("broken.csv", "text,rating\nFine,4\nToo,many,fields\n");
    let history = Writer::new(1).rows(200, 10);
    site.drop("attacked.csv", format!("{HEADER}{history}{}", attack()));
    for (file, text) in [("week-1.csv", "A fine stay"), ("week-2.csv", "A poor stay")] {
        site.drop(
            file,
            format!("review_id,hotel,author,text\nr-8f3a21,Inn,walker77,{text}\n"),
        );
        site.once();
    }
    let page = fs::read_to_string(repository("docs/queries.md")).unwrap();
    let queries: Vec<&str> = page
        .split("```sql")
        .skip(1)
        .map(|block| block.split("```").next().unwrap())
        .collect();
    assert!(queries.len() >= 12);
    for query in queries {
        assert!(!site.rows(query).is_empty(), "{query}");
    }
}
