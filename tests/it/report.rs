//! The report for a client, and the evidence pack.

use crate::generate::{HEADER, Writer, csv};
use crate::listings::attacked_site;
use crate::site::Site;

fn report(site: &Site, options: &[&str]) -> String {
    site.ok(&[&["report", "-"], options].concat())
}

#[track_caller]
fn assert_has(html: &str, parts: &[&str]) {
    for part in parts {
        assert!(html.contains(part), "{part}");
    }
}

fn quotes_every_attacker(html: &str) -> bool {
    (0..15).all(|n| html.contains(&format!(">newcomer{n}<")))
}

#[test]
fn it_opens_with_findings_and_leaves_no_item_out() {
    let site = attacked_site();
    let ruled = site.value("SELECT id FROM results WHERE author = 'newcomer9'");
    site.ok(&["label", &ruled, "fake"]);
    let html = report(&site, &[]);
    assert_has(
        &html,
        &[
            "1 of the 40 businesses",
            "August 2024, where",
            "<td>All 40</td><td>815</td>",
            "bad news",
            "ROC curve",
        ],
    );
    for id in site.rows("SELECT id FROM items") {
        assert_has(
            &html,
            &[
                &format!("href=\"#item-{id}\""),
                &format!("id=\"item-{id}\""),
            ],
        );
    }
    assert!(quotes_every_attacker(&html));
    assert_eq!(html.find(">newcomer"), html.find(">newcomer9<"));
    assert!(!html.contains("Teaching Hotel") && !html.contains(" you"));
    assert_has(&report(&site, &["--include-teaching"]), &["Teaching Hotel"]);

    let wrong = site.number(
        "SELECT round(sum(1 - risk)) FROM results WHERE verdict = 'suspicious' AND teaching = 0",
    );
    assert_has(&html, &[&format!("about {wrong} may well be honest")]);
}

#[test]
fn a_pack_holds_one_case_whole() {
    let site = attacked_site();
    for options in [
        &["--incident", "1"][..],
        &["--item", "Hotel 3", "--since", "2024-08-01"],
    ] {
        let html = report(&site, options);
        assert_has(
            &html,
            &[
                "Evidence pack: Hotel 3",
                "Reviews per day",
                "<td>Before",
                "Method",
            ],
        );
        assert!(quotes_every_attacker(&html) && !html.contains("Hotel 4"));
    }
    assert!(
        site.fails(&["report", "--item", "Nowhere"])
            .contains("no such reviews")
    );
    assert!(
        site.fails(&["report", "--incident", "9"])
            .contains("no such reviews")
    );
}

#[test]
fn a_rating_is_rounded_in_one_way() {
    let site = attacked_site();
    let sql = "SELECT printf('from %.2f to %.2f', rating_before, rating_after) FROM incidents";
    let change = site.value(sql);
    let html = report(&site, &["--incident", "1"]);
    assert_has(
        &html,
        &[
            &format!("its rating fell {change}"),
            &format!("the rating fell {change}"),
        ],
    );
    assert_eq!(
        html.matches("rating fell").count(),
        html.matches(&change).count()
    );
}

#[test]
fn an_honest_site_has_nothing_found_and_a_false_date_harms_nothing() {
    let site = Site::new();
    site.configure("model.builtin = false");
    site.drop("a.csv", csv(1, 100));
    site.once();
    let before = report(&site, &[]);
    assert_has(&before, &["Nothing found"]);
    site.append(
        "a.csv",
        format!("Hotel 1,late,9999-12-31,4,{}\n", Writer::new(2).text(false)),
    );
    site.once();
    let after = report(&site, &[]);
    assert_eq!(
        after.matches("<rect").count(),
        before.matches("<rect").count()
    );
    assert_has(&after, &["1 review with no usable date"]);
}

#[test]
fn a_campaign_starts_with_its_earliest_copy_and_names_every_author() {
    let site = Site::new();
    let text = Writer::new(1).text(false);
    let copy = |n| format!("Inn,copier{n},2024-0{}-01,5,{text} ending{n}\n", 9 - n);
    site.drop(
        "a.csv",
        HEADER.to_owned() + &(0..6).map(copy).collect::<String>(),
    );
    site.once();
    let html = report(&site, &[]);
    let (_, campaign) = html.split_once("id=\"campaign-").unwrap();
    assert_eq!(campaign.find("copier"), campaign.find("copier5"));
    assert!((0..6).all(|n| campaign.contains(&format!("<td>copier{n}</td>"))));
    assert_has(campaign, &["<mark class=\"changed\">ending4</mark>"]);
}

#[test]
fn what_is_left_out_is_counted() {
    let site = Site::new();
    let rows: String = (0..5010).map(|n| format!("Inn {n},4,Fine {n}\n")).collect();
    site.drop("a.csv", format!("hotel,rating,text\n{rows}"));
    site.once();
    assert_has(
        &report(&site, &[]),
        &[
            "10 others, not listed</td><td>10</td>",
            "All 5,010</td><td>5,010</td>",
            "Left out for length",
        ],
    );
}

#[test]
fn a_link_leads_only_to_the_web() {
    let site = Site::new();
    let urls = [
        "https://reviews.example/1?\"onclick=\"alert(1)",
        "javascript://reviews.example/%0aalert(1)",
    ];
    let rows = urls
        .map(|url| serde_json::json!({"review_url": url, "text": format!("See {}", url.len())}));
    site.drop("a.json", serde_json::to_vec(&rows).unwrap());
    site.once();
    site.ok(&["label", "1", "2", "fake"]);
    let html = report(&site, &[]);
    assert_has(&html, &["href=\"https://reviews.example/1"]);
    assert!(!html.contains("\"onclick") && !html.contains("javascript:"));
}
