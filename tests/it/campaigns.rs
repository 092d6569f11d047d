//! Evidence beyond the words.

use crate::generate::{HEADER, Writer, csv};
use crate::site::Site;

fn with_signal(site: &Site, signal: &str) -> Vec<String> {
    site.rows(&format!(
        "SELECT author FROM results JOIN signals ON id = review_id WHERE signal = '{signal}' ORDER BY 1"
    ))
}

/// Ordinary reviews, then copies, a burst with no text, a busy author and a ring.
fn planted() -> Vec<String> {
    let mut writer = Writer::new(1);
    let mut rows: Vec<String> = writer.rows(600, 5).lines().map(String::from).collect();
    let copied = writer.text(false);
    rows.extend((1..4).map(|n| {
        format!(
            "Hotel {n},copy{n},2024-02-0{n},5,{}",
            copied.replacen("hotel", ["inn", "place", "house"][n - 1], 1)
        )
    }));
    rows.extend((0..9).map(|n| format!("Hotel 0,burst{n},2024-06-1{},1,", n % 2)));
    rows.extend((0..5).map(|n| format!("Hotel {n},busy1,2023-03-03,3,{}", writer.text(false))));
    rows.extend((0..9).map(|n| {
        format!(
            "Hotel {},ring{},2023-0{}-1{},5,{}",
            n / 3,
            n % 3,
            5 + n / 3,
            n % 3,
            writer.text(false)
        )
    }));
    fastrand::Rng::with_seed(1).shuffle(&mut rows);
    rows
}

#[test]
fn planted_campaigns_are_found_however_the_reviews_are_split_into_files() {
    let (whole, split, rows) = (Site::new(), Site::new(), planted());
    whole.drop("all.csv", HEADER.to_owned() + &rows.join("\n"));
    whole.once();
    for (part, rows) in rows.rchunks(130).enumerate() {
        split.drop(format!("{part}.csv"), HEADER.to_owned() + &rows.join("\n"));
        split.once();
    }
    assert_eq!(
        with_signal(&whole, "near_duplicate"),
        ["copy1", "copy2", "copy3"]
    );
    assert_eq!(
        with_signal(&whole, "burst")
            .iter()
            .filter(|author| author.starts_with("burst"))
            .count(),
        9
    );
    assert_eq!(with_signal(&whole, "many_in_a_day"), ["busy1"; 5]);
    assert_eq!(with_signal(&whole, "review_ring").len(), 9);
    assert_eq!(
        whole.value("SELECT reviews, authors, items, first_posted, last_posted FROM campaigns"),
        "3|3|3|2024-02-01|2024-02-03"
    );
    // The earliest may be the victim.
    assert_eq!(
        whole.rows("SELECT verdict FROM results WHERE campaign ORDER BY posted"),
        ["suspicious", "likely_fake", "likely_fake"]
    );
    for sql in [
        "SELECT author, item, risk, verdict FROM results ORDER BY 1, 2",
        "SELECT author, item, signal, weight FROM results JOIN signals ON id = review_id ORDER BY 1, 2, 3",
        "SELECT * FROM items ORDER BY 1",
    ] {
        assert!(whole.rows(sql) == split.rows(sql), "{sql}");
    }
    assert_eq!(
        whole.value("SELECT count(*) FROM signals WHERE coalesce(detail, '{') LIKE '%{%'"),
        "0"
    );
    assert_eq!(
        whole.value(
            "SELECT count(*) FROM results WHERE verdict <> 'likely_genuine' AND reason IS NULL"
        ),
        "0"
    );
}

#[test]
fn one_review_seen_twice_is_no_campaign() {
    let (site, mut writer) = (Site::new(), Writer::new(1));
    let [edited, cut, syndicated, anonymous, reused] = [(); 5].map(|()| writer.text(false));
    let rows = [
        format!(
            "a,Inn,edit1,2024-01-01,{edited}\na,Inn,edit1,2024-01-09,{edited} Update: they wrote back."
        ),
        format!(
            "a,Inn,cut1,2024-01-01,{cut}\na,Inn,cut1,2024-01-01,{}...More",
            &cut[..cut.len() - 20]
        ),
        format!(
            "a,Inn,ferry_fan,2024-01-01,{syndicated}\nb,The Inn,Ferry F,2024-01-02,{syndicated}"
        ),
        format!("a,Inn,,2024-01-01,{anonymous}\na,Inn,,2024-03-01,{anonymous}"),
        format!("a,Inn,same1,2024-01-01,{reused}\na,Lodge,same1,2024-03-01,{reused}"),
        "a,Inn,short1,2024-01-01,Great location and very friendly staff and clean rooms".into(),
        "a,Inn,short2,2024-02-01,Great location and very friendly staff and clean rooms".into(),
    ];
    site.drop(
        "a.csv",
        format!("site,hotel,author,date,text\n{}\n", rows.join("\n")),
    );
    site.once();
    assert_eq!(
        site.value("SELECT count(*), count(campaign) FROM results"),
        "12|0"
    );
    assert_eq!(with_signal(&site, "same_text_many_items"), ["same1"; 2]);
}

#[test]
fn months_make_no_bursts_and_first_names_no_busy_authors() {
    let site = Site::new();
    site.drop("history.csv", csv(1, 500));
    let rows =
        (0..40).map(|n| format!("Hotel 0,new{n},June 2024,1,\nHotel {n},John,2024-01-01,3,\n"));
    site.drop("a.csv", HEADER.to_owned() + &rows.collect::<String>());
    site.once();
    assert!(
        with_signal(&site, "burst").is_empty() && with_signal(&site, "many_in_a_day").is_empty()
    );
    // New, brief and angry is no offence.
    assert_eq!(
        site.value("SELECT DISTINCT verdict FROM results WHERE file = 'a.csv'"),
        "unscored"
    );
}

#[test]
fn fifty_thousand_copies_are_one_campaign() {
    let (site, text) = (Site::new(), Writer::new(1).text(false));
    let word = |n: usize| format!("{n:x}").replace(|c: char| c.is_ascii_digit(), "x");
    site.drop(
        "a.csv",
        "author,text\n".to_owned()
            + &(0..50_000)
                .map(|n| format!("a{n},{text} {}\n", word(n)))
                .collect::<String>(),
    );
    site.once();
    assert_eq!(site.value("SELECT reviews FROM campaigns"), "50000");
}

#[test]
fn signal_weights_are_learnt_even_when_the_text_model_is_held_back() {
    let (site, mut writer) = (Site::new(), Writer::new(1));
    site.configure("model.builtin = false");
    // Here the verified reviews are the fakes, against the default. Only the fakes have a profile count.
    let mut rows = |verified: fn(usize) -> bool, count: &str| {
        let rows = (0..200).map(|n| format!("{},{count},{}\n", verified(n), writer.text(false)));
        "verified,author_review_count,text\n".to_owned() + &rows.collect::<String>()
    };
    site.drop("fake/a.csv", rows(|n| n % 10 > 0, "500"));
    site.drop("genuine/a.csv", rows(|n| n % 10 == 0, ""));
    let outcome = site.ok(&["train"]);
    assert!(
        outcome.contains("held back") && outcome.contains("signal weights learnt"),
        "{outcome}"
    );
    assert!(site.number("SELECT DISTINCT weight FROM signals WHERE signal = 'verified'") > 0.5);
    assert_eq!(
        site.value("SELECT DISTINCT weight FROM signals WHERE signal = 'profile_review_count'"),
        "-2.8"
    );
}
