//! `annotate` gives back the user's file with the verdicts beside it.

use crate::site::Site;

fn annotated(site: &Site, name: &str, file: &str) -> Vec<Vec<String>> {
    std::fs::write(site.path(name), file).unwrap();
    site.ok(&["annotate", name, "out.csv"]);
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .from_path(site.path("out.csv"))
        .unwrap();
    reader.deserialize().map(Result::unwrap).collect()
}

#[test]
fn every_row_and_column_comes_back_with_its_verdict() {
    let site = Site::new();
    let stored =
        ",id,text,rating,note\n0,r1x,A quiet room,4.0, N/A \n1,r2x,=1+1 is what it cost,5,-3\n";
    site.drop("a.csv", stored);
    site.once();
    site.ok(&["label", "2", "fake"]);
    let mine = format!(
        "{stored}2,r3x,,,007\n,,,,\n3,r1x,A quiet room,4.0,again\n4,r4x,Never dropped,1,\n"
    );
    let rows = annotated(&site, "mine.csv", &mine);
    let verdict = |id: u32| site.value(&format!("SELECT verdict FROM results WHERE id = {id}"));
    let expected = [
        "|id|text|rating|note|shillwatch_id|verdict".to_owned(),
        format!("0|r1x|A quiet room|4.0| N/A |1|{}", verdict(1)),
        "1|r2x|'=1+1 is what it cost|5|-3|2|likely_fake".to_owned(),
        "2|r3x|||007||".to_owned(),
        "||||||".to_owned(),
        format!("3|r1x|A quiet room|4.0|again|1|{}", verdict(1)),
        format!(
            "4|r4x|Never dropped|1|||{}",
            site.json(&["score", "mine.csv"])[3]["verdict"]
                .as_str()
                .unwrap()
        ),
    ];
    assert_eq!(
        rows.iter()
            .map(|row| row[..7].join("|"))
            .collect::<Vec<_>>(),
        expected
    );
    assert_eq!(
        rows[2][7].parse(),
        Ok(site.number("SELECT risk FROM results WHERE id = 2"))
    );
    assert!(
        site.ok(&["annotate", "mine.csv", "out.xlsx"])
            .contains("no id or risk: 1")
    );
    assert_eq!(
        site.json(&["inspect", "out.xlsx"])[1]["text"],
        "=1+1 is what it cost"
    );
    assert_eq!(site.value("SELECT count(*) FROM results"), "2");
}

#[test]
fn nested_records_are_flattened_and_a_late_field_gets_its_column() {
    let site = Site::new();
    let file = "{\"text\":\"Fine\",\"user\":{\"name\":\"a1\"}}\n".repeat(3000)
        + r#"{"text":"Late","mood":"sunny"}"#;
    let rows = annotated(&site, "mine.jsonl", &file);
    assert_eq!(
        rows[0],
        [
            "text",
            "user.name",
            "mood",
            "id",
            "verdict",
            "risk",
            "reason"
        ]
    );
    assert_eq!(
        (rows.len(), rows[3001][..4].join("|")),
        (3002, "Late||sunny|".to_owned())
    );
    assert!(!site.database().exists());
}

#[test]
fn a_file_that_cannot_be_annotated_leaves_everything_as_it_was() {
    let site = Site::new();
    std::fs::write(site.path("prices.csv"), "sku,price\nA1,4.99\n").unwrap();
    assert!(
        site.fails(&["annotate", "prices.csv", "prices.csv"])
            .contains("name another")
    );
    assert!(
        site.fails(&["annotate", "prices.csv", "out.pdf"])
            .contains(".csv or .xlsx")
    );
    assert!(
        site.fails(&["annotate", "prices.csv", "out.csv"])
            .contains("sku, price")
    );
    assert!(!site.path("out.csv").exists());
}

#[test]
fn a_rewritten_review_does_not_get_the_verdict_of_its_stored_text() {
    let site = Site::new();
    let file =
        |text: &str| format!("review_id,hotel,author,text\nrev81726354,Inn,guest_1,{text}\n");
    site.drop(
        "a.csv",
        file("The room was small but the station is only a short walk away"),
    );
    site.once();
    std::fs::write(
        site.path("b.csv"),
        file("Nothing here is as it was when I first wrote about this place"),
    )
    .unwrap();
    assert!(
        site.ok(&["annotate", "b.csv", "out.csv"])
            .contains("0 with a stored verdict")
    );
}
