//! Incidents, the concern about items, and the events that say what changed.

use crate::generate::{HEADER, Writer, column, csv};
use crate::learning::teach;
use crate::site::{Site, wait_until, with_enough_work};

/// A review a week for two years, nearly all of five stars.
fn history() -> Vec<String> {
    let mut writer = Writer::new(1);
    let row = |week: i32| {
        let day = jiff::civil::date(2020, 1, 1) + jiff::Span::new().weeks(week);
        format!(
            "Inn,guest{week},{day},{},{}\n",
            if week % 10 == 0 { 4 } else { 5 },
            writer.text(false)
        )
    };
    (0..104).map(row).collect()
}

fn attack(days: std::ops::Range<u8>) -> String {
    days.map(|day| format!("Inn,newcomer{day},2021-03-{:02},1,\n", 10 + day * 2 / 3))
        .collect()
}

/// Each scrape is newer than the last.
fn scrape(site: &Site, week: u64, rows: &str) -> String {
    site.drop(format!("week-{week}.csv"), HEADER.to_owned() + rows);
    site.once()
}

#[test]
fn an_attack_is_one_event_keeps_its_id_as_it_grows_and_is_undone_in_the_rating() {
    let site = Site::new();
    scrape(&site, 1, &history().concat());
    assert_eq!(
        site.value("SELECT concern, reason, rating FROM items"),
        "none||4.894"
    );
    assert!(scrape(&site, 2, &attack(0..12)).contains("12 suspicious, 1 incident"));
    scrape(&site, 3, &attack(12..15));
    assert_eq!(
        site.value(
            "SELECT id, item, kind, first_posted, last_posted, reviews, summary FROM incidents"
        ),
        "1|Inn|attack|2021-03-10|2021-03-19|15|15 one-star reviews in 10 days, where 0.1 were expected; \
         the rating fell from 4.9 to 4.2"
    );
    assert_eq!(
        site.value("SELECT count(*) FROM events WHERE kind = 'incident'"),
        "1"
    );
    assert_eq!(
        site.value("SELECT DISTINCT verdict, risk >= 0.1 FROM results WHERE incident = 1"),
        "suspicious|1"
    );
    assert_eq!(
        site.value("SELECT concern, incidents, flagged_attacks, round(rating, 1), round(adjusted_rating, 1) FROM items"),
        "high|1|15|4.4|4.9"
    );
    assert!(
        site.value("SELECT reason FROM items")
            .starts_with("an attack from 2021-03-10: 15 one-star")
    );
}

#[test]
fn being_new_counts_only_where_other_authors_return() {
    let site = Site::new();
    site.drop("a.csv", csv(1, 100));
    site.once();
    let newcomer = "SELECT DISTINCT weight FROM signals WHERE signal = 'one_review_author'";
    assert_eq!(site.number(newcomer), 0.0);
    let regulars = (0..600).map(|n| {
        format!(
            "Hotel {},regular{},202{}-0{}-11,3,\n",
            n % 5,
            n % 199,
            n % 4,
            1 + n % 9
        )
    });
    site.drop("b.csv", HEADER.to_owned() + &regulars.collect::<String>());
    site.once();
    assert!(site.number(newcomer) > 0.5);
    assert!(site.number("SELECT max(weight) FROM signals WHERE signal = 'author_history'") < 0.0);
}

#[test]
fn a_whole_rescrape_shows_removals_and_a_partial_one_does_not() {
    let (site, rows) = (Site::new(), history());
    let removed = "SELECT author FROM results WHERE removed NOT NULL";
    let without = |gone: fn(usize) -> bool| -> String {
        rows.iter()
            .enumerate()
            .filter(|&(at, _)| !gone(at))
            .map(|(_, row)| row.as_str())
            .collect()
    };
    scrape(&site, 1, &rows.concat());
    scrape(&site, 2, &without(|at| at < 60));
    scrape(&site, 3, &without(|at| at % 2 == 0));
    assert_eq!(site.value(removed), "");
    for week in [4, 5] {
        scrape(&site, week, &without(|at| at == 50));
    }
    assert_eq!(site.value(removed), "guest50");
    assert_eq!(
        site.value("SELECT review_id FROM events WHERE kind = 'removed'"),
        "51"
    );
    scrape(&site, 6, &rows.concat());
    assert_eq!(site.value(removed), "");
}

#[test]
fn an_attack_that_the_site_takes_down_shows_as_removed() {
    let site = Site::new();
    let rows = history()[30..90].concat();
    scrape(&site, 1, &(rows.clone() + &attack(0..15)));
    scrape(&site, 2, &rows);
    assert_eq!(site.value("SELECT count(removed) FROM results"), "15");
}

#[test]
fn a_failed_file_is_an_event_and_a_rescore_is_only_one() {
    let (site, mut writer) = (Site::new(), Writer::new(1));
    site.configure("model.builtin = false");
    teach(&site, &mut writer, 600);
    let fakes = (0..80).map(|n| format!("Hotel 0,shill{n},,,{}\n", writer.text_with([25, 0, 0])));
    site.drop("a.csv", csv(2, 400) + &fakes.collect::<String>());
    site.drop("bad.csv", "sku,price\nA1,4\n");
    site.ok(&["train"]);
    assert!(
        site.number("SELECT count(*) FROM results WHERE verdict = 'likely_fake' AND label IS NULL")
            > 40.0
    );
    assert_eq!(
        site.rows("SELECT kind FROM events"),
        ["file_failed", "model"]
    );
    let contradictions = "SELECT count(*) FROM results WHERE CASE verdict WHEN 'likely_fake' THEN risk < 0.5 \
        WHEN 'suspicious' THEN risk < 0.1 ELSE risk >= 0.5 END";
    assert_eq!(site.value(contradictions), "0");
}

#[test]
fn label_folders_swapped_and_put_right_start_a_retrain() {
    let (site, mut writer) = (Site::new(), Writer::new(1));
    site.configure("model.builtin = false\nretrain.auto = true");
    teach(&site, &mut writer, 200);
    site.once();
    for (from, to) in [("fake", "swap"), ("genuine", "fake"), ("swap", "genuine")] {
        std::fs::rename(site.inbox(from), site.inbox(to)).unwrap();
    }
    site.once();
    assert_eq!(site.value("SELECT count(*) FROM models"), "2");
}

#[test]
fn a_routine_retrain_that_changes_little_rescores_nothing() {
    let (site, mut writer) = (Site::new(), Writer::new(1));
    site.configure("model.builtin = false\nretrain.auto = true\nretrain.min_interval = '0s'\nretrain.min_new_reviews = 1");
    teach(&site, &mut writer, 600);
    let mut scrape = |name: &str, count: usize| {
        let texts: Vec<String> = (0..count).map(|n| writer.text(n % 10 == 0)).collect();
        site.drop(name, column(&texts));
        site.once()
    };
    scrape("a.csv", 2000);
    let scores = "SELECT model, text_score FROM results WHERE file = 'a.csv'";
    let before = site.rows(scores);
    let swaps = "SELECT detail FROM events WHERE detail LIKE '% is in use%'";
    let swaps_before = site.rows(swaps);
    for name in ["b.csv", "c.csv", "d.csv"] {
        let printed = scrape(name, 100);
        assert!(printed.contains("rescoring is not worth it"), "{printed}");
    }
    assert!(site.rows(scores) == before);
    assert_eq!(site.rows(swaps), swaps_before);
    assert!(site.ok(&["train"]).contains("promoted"));
}

#[test]
fn a_routine_retrain_is_used_when_fakes_have_become_more_common() {
    let (site, mut writer) = (Site::new(), Writer::new(1));
    site.configure("model.builtin = false\nretrain.auto = true\nretrain.min_interval = '0s'\nretrain.min_new_reviews = 1");
    teach(&site, &mut writer, 600);
    let texts: Vec<String> = (0..2000).map(|n| writer.text(n % 50 == 0)).collect();
    site.drop("a.csv", column(&texts));
    site.once();
    site.drop("b.csv", column(&writer.texts(true, 100)));
    site.once();
    assert_eq!(site.value("SELECT DISTINCT model FROM results"), "2");
}

#[test]
fn the_riskiest_reviews_are_found_by_their_index_while_every_verdict_is_rewritten() {
    // So many that the index is dropped and built again. Short ones cost least.
    let row = |n| format!("Inn {},{},Stay {n}\n", n % 500, 1 + n % 5);
    let rows: String = (0..45_000).map(row).collect();
    let site = Site::new();
    site.drop("a.csv", format!("hotel,rating,text\n{rows}"));
    site.once();
    let schema = "PRAGMA schema_version";
    let before = site.value(schema);
    let plan = "EXPLAIN QUERY PLAN SELECT * FROM results ORDER BY risk DESC LIMIT 100";
    let mut rebuild = site.spawn(site.command(&["rebuild"]));
    wait_until("every verdict is rewritten", || {
        let has_ended = rebuild.0.try_wait().unwrap().is_some();
        assert!(site.value(plan).contains("verdicts_by_risk"));
        has_ended
    });
    assert_ne!(site.value(schema), before, "the index was never set aside");
}

#[test]
fn a_model_chosen_during_a_retrain_is_not_undone_by_it() {
    with_enough_work(1000, |count| {
        let site = Site::new();
        site.configure("retrain.auto = true\nretrain.folds = 20");
        teach(&site, &mut Writer::new(1), count);
        let _daemon = site.start();
        site.wait_for_log("retraining");
        site.ok(&["models", "activate", "1"]);
        if site.log().contains("retrained") {
            return false;
        }
        site.wait_for_log("retrained");
        assert_eq!(
            site.value("SELECT id FROM models WHERE state = 'active'"),
            "1"
        );
        assert!(site.log().contains("you chose another model"));
        true
    });
}

#[test]
fn a_model_is_not_heard_on_reviews_unlike_those_it_was_calibrated_on() {
    let (site, mut writer) = (Site::new(), Writer::new(1));
    site.configure("model.builtin = false");
    teach(&site, &mut writer, 600);
    site.ok(&["train"]);
    let elsewhere: Vec<String> = (0..400).map(|_| writer.text_with([12, 2, 0])).collect();
    site.drop("a.csv", column(&elsewhere));
    site.once();
    assert_eq!(
        site.value("SELECT count(*) FROM results WHERE verdict = 'likely_fake' AND label IS NULL"),
        "0"
    );
    assert!(
        site.fails(&["status"])
            .contains("unlike those it was calibrated on")
    );
}

#[test]
fn authors_from_one_items_incident_give_away_a_slow_campaign_at_another() {
    let site = Site::new();
    let cafe = history().concat().replace("Inn,guest", "Cafe,diner");
    let praise = |n: u8| {
        format!(
            "Cafe,newcomer{n},2020-{:02}-{:02},5,\n",
            6 + n / 4,
            2 + n % 4 * 7
        )
    };
    scrape(&site, 1, &(history().concat() + &cafe));
    scrape(&site, 2, &(0..12).map(praise).collect::<String>());
    assert_eq!(site.value("SELECT count(*) FROM incidents"), "0");

    scrape(&site, 3, &attack(0..12));
    let at_cafe = "SELECT reviews, summary FROM incidents WHERE item = 'Cafe'";
    let found = site.value(at_cafe);
    assert!(found.starts_with("12|"), "{found}");
    assert!(found.contains("12 by authors who took part in an incident at another item"));
    site.ok(&["rebuild"]);
    assert_eq!(site.value(at_cafe), found);

    // It does not keep the incident that it rests on alive, nor outlive it.
    site.ok(&["forget", "--file", "week-3.csv"]);
    assert_eq!(site.value("SELECT count(*) FROM incidents"), "0");
}
