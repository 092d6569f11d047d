//! The loop from labels to a new model, and the gate that guards it.

use std::fs;

use crate::generate::{Writer, column};
use crate::site::Site;

const ACTIVE: &str = "SELECT id FROM models WHERE state = 'active'";

pub fn teach(site: &Site, writer: &mut Writer, each: usize) {
    site.drop("fake/known.csv", column(&writer.texts(true, each)));
    site.drop("genuine/known.csv", column(&writer.texts(false, each)));
}

fn stream(writer: &mut Writer, count: usize) -> String {
    column(
        &[
            writer.texts(true, count / 10),
            writer.texts(false, count - count / 10),
        ]
        .concat(),
    )
}

#[track_caller]
fn assert_promoted(site: &Site) {
    let said = site.ok(&["train"]);
    assert!(said.contains(" promoted: "), "{said}");
}

/// A site with a good model of its own, and true labels that it has never seen.
fn trained() -> (Site, Writer) {
    let (site, mut writer) = (Site::new(), Writer::new(1));
    site.configure("model.builtin = false");
    teach(&site, &mut writer, 1000);
    site.drop("scraped.csv", stream(&mut writer, 1000));
    assert_promoted(&site);
    let rows = (0..3000).map(|n| {
        format!(
            "{},{}\n",
            ["genuine", "fake"][n % 2],
            writer.text(n % 2 == 1)
        )
    });
    fs::write(
        site.path("truth.csv"),
        "label,text\n".to_owned() + &rows.collect::<String>(),
    )
    .unwrap();
    (site, writer)
}

/// AUC, the share of fakes caught, and the share of genuine reviews accused.
fn quality(site: &Site, files: &[&str]) -> [f64; 3] {
    let figures = site.json(&[&["evaluate"], files].concat());
    ["roc_auc", "caught", "accused"].map(|name| {
        figures.iter().find(|row| row["metric"] == name).unwrap()["value"]
            .as_f64()
            .unwrap()
    })
}

#[track_caller]
fn assert_no_worse(site: &Site, [auc, caught, _]: [f64; 3]) {
    let now = quality(site, &["truth.csv"]);
    assert!(
        now[0] > auc - 0.01 && now[1] > caught - 0.1 && now[2] < 0.03,
        "{now:?} after {auc} and {caught}"
    );
}

#[test]
fn the_daemon_scores_adapts_and_then_learns_from_labels_by_itself() {
    let (site, mut writer) = (Site::new(), Writer::new(1));
    site.configure("retrain.auto = true");
    let _daemon = site.start();
    site.drop("scraped.csv", stream(&mut writer, 1200));
    site.wait_for(
        "SELECT count(text_score), min(model) FROM results",
        "1200|2",
    );
    assert_eq!(
        site.value("SELECT kind FROM models WHERE state = 'active'"),
        "adapted"
    );
    assert!(site.ok(&["status"]).contains("inbox/fake/"));

    teach(&site, &mut writer, 1000);
    site.wait_for("SELECT count(*), min(model) FROM results", "3200|3");
    let figures = "SELECT kind, reliably_genuine > 500, reliably_fake > 0, spies_accused <= 0.025, auc > 0.9 FROM models WHERE id = 3";
    assert_eq!(site.value(figures), "trained|1|1|1|1");
    let flagged =
        "SELECT avg(verdict = 'likely_fake') FROM results WHERE file = 'scraped.csv' AND record";
    assert!(
        site.number(&format!("{flagged} <= 120")) > 0.3
            && site.number(&format!("{flagged} > 120")) < 0.03
    );

    site.ok(&["models", "activate", "1"]);
    assert_eq!(site.value("SELECT DISTINCT model FROM results"), "1");
}

#[test]
fn the_same_reviews_give_the_same_model_which_moves_between_machines() {
    let [(first, _), (second, _)] = [trained(), trained()];
    let exported = |site: &Site| {
        (
            site.ok(&["models", "export", "m.model"]),
            fs::read(site.path("m.model")).unwrap(),
        )
    };
    assert!(exported(&first) == exported(&second));
    let (third, model, truth) = (Site::new(), first.path("m.model"), first.path("truth.csv"));
    third.configure("model.builtin = false");
    let [model, truth] = [model.to_str().unwrap(), truth.to_str().unwrap()];
    assert!(third.ok(&["score", truth, "--model", model]) == first.ok(&["score", truth]));
    third.ok(&["models", "import", model]);
    assert!(third.ok(&["score", truth]) == first.ok(&["score", truth]));
}

#[test]
fn reviews_that_a_model_trained_on_keep_their_out_of_fold_scores() {
    let (site, _) = trained();
    let [unseen, stored, crossed] = [
        &["truth.csv"][..],
        &["data/inbox/fake/known.csv", "data/inbox/genuine/known.csv"],
        &[],
    ]
    .map(|files| quality(&site, files)[0]);
    assert!(
        unseen > 0.9 && (stored - unseen).abs() < 0.02 && (crossed - unseen).abs() < 0.02,
        "{unseen} {stored} {crossed}"
    );
    assert!((site.number("SELECT auc FROM models WHERE state = 'active'") - stored).abs() < 0.001);
}

#[test]
fn shuffled_labels_are_held_back_and_not_tried_again() {
    let (site, mut writer) = trained();
    site.configure("model.builtin = false\nretrain.auto = true\nretrain.min_interval = '0s'");
    let (good, before) = (site.value(ACTIVE), quality(&site, &["truth.csv"]));
    for folder in ["fake", "genuine"] {
        site.drop(
            format!("{folder}/shuffled.csv"),
            column(&[writer.texts(true, 2000), writer.texts(false, 2000)].concat()),
        );
    }
    assert!(site.once().contains("held back"));
    assert_eq!(site.once(), "");
    assert_eq!(
        (
            site.value(ACTIVE),
            site.value("SELECT count(reason) FROM models WHERE state = 'held_back'")
        ),
        (good, "1".into())
    );
    assert_no_worse(&site, before);
}

#[test]
fn a_first_model_must_beat_chance() {
    let (site, mut writer) = (Site::new(), Writer::new(1));
    ["fake", "genuine"]
        .iter()
        .for_each(|folder| site.drop(format!("{folder}/a.csv"), column(&writer.texts(false, 300))));
    assert!(
        site.ok(&["train"])
            .contains("held back: not clearly better than chance")
    );
}

#[test]
fn a_flood_of_one_text_teaches_nothing() {
    let (site, mut writer) = trained();
    let (before, text) = (quality(&site, &["truth.csv"]), writer.text(false));
    let flood = |name: &str| {
        "author,text\n".to_owned()
            + &(0..3000)
                .map(|n| format!("{name}{n},{text} {}\n", "so ".repeat(n % 7)))
                .collect::<String>()
    };
    site.drop("fake/flood.csv", flood("a"));
    site.drop("flood.csv", flood("b"));
    assert_promoted(&site);
    assert_no_worse(&site, before);
}

#[test]
fn a_stream_from_a_new_site_is_not_learnt_as_fake() {
    let (site, mut writer) = trained();
    let before = quality(&site, &["truth.csv"]);
    site.drop(
        "new.csv",
        column(
            &(0..3000)
                .map(|_| writer.text_with([4, 10, 20]))
                .collect::<Vec<_>>(),
        ),
    );
    assert_promoted(&site);
    assert_no_worse(&site, before);
    assert!(
        site.number("SELECT avg(verdict = 'likely_fake') FROM results WHERE file = 'new.csv'")
            < 0.03
    );
}

#[test]
fn ten_retrains_do_not_drift() {
    let (site, mut writer) = trained();
    let before = quality(&site, &["truth.csv"]);
    for round in 0..10 {
        site.drop(format!("{round}.csv"), stream(&mut writer, 50));
        assert_promoted(&site);
    }
    assert_no_worse(&site, before);
}

#[test]
fn clearing_forty_flagged_reviews_does_not_blunt_the_detector() {
    let (site, _) = trained();
    let before = quality(&site, &["truth.csv"]);
    let ids = site.rows("SELECT id FROM results WHERE label IS NULL AND verdict IN ('likely_fake', 'suspicious') ORDER BY risk LIMIT 40");
    site.ok(&[
        &["label"][..],
        &ids.iter().map(String::as_str).collect::<Vec<_>>(),
        &["genuine"],
    ]
    .concat());
    assert_promoted(&site);
    assert_no_worse(&site, before);
    assert_eq!(
        site.value("SELECT count(*), max(risk) FROM results WHERE file = 'scraped.csv' AND label = 'genuine'"),
        "40|0.0"
    );
}

#[test]
fn every_learning_setting_gives_a_working_model_from_a_bounded_sample() {
    let (site, _) = trained();
    site.configure("model.builtin = false\nbayes = { event_model = 'bernoulli', k = 1 }\nfeatures = { stemming = true, min_count = 3 }\nretrain.max_reviews = 300\nretrain.folds = 4\nretrain.seed = 9\nspy = { share = 0.2, noise = 0.1, rounds = 3, em_steps = 1 }\nsvm = { c = [1], gamma = [0.1] }");
    site.ok(&["train"]);
    // Whether or not the gate found it as good as the model in use.
    site.ok(&["models", "activate", "2"]);
    assert_eq!(
        site.value("SELECT known_fake, unlabelled, c, gamma FROM models WHERE id = 2"),
        "300|300|1.0|0.1"
    );
    assert!(quality(&site, &["truth.csv"])[0] > 0.9);
}

#[test]
fn evaluate_leaves_out_what_an_exported_model_trained_on() {
    let (site, _) = trained();
    site.ok(&["models", "export", "m.model"]);
    let evaluate = |files: &[&str]| {
        let args = [&["evaluate", "--model", "m.model"], files].concat();
        let output = site.command(&args).output().unwrap();
        (
            output.status.success(),
            String::from_utf8(output.stderr).unwrap(),
        )
    };
    let (succeeded, said) =
        evaluate(&["data/inbox/fake/known.csv", "data/inbox/genuine/known.csv"]);
    assert!(
        !succeeded && said.contains("trained on 2000 of these 2000"),
        "{said}"
    );
    let (succeeded, said) = evaluate(&["data/inbox/fake/known.csv", "truth.csv"]);
    assert!(
        succeeded && said.contains("of these 4000 reviews, so they are left out"),
        "{said}"
    );
}
