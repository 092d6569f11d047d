//! The listings, and the list of changes.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use crate::generate::{HEADER, Writer};
use crate::site::{BINARY, Shell, Site, repository, wait_until};

/// Fifteen one-star reviews of Hotel 3 by newcomers, from 10 to 14 August 2024.
pub fn attack() -> String {
    let mut writer = Writer::new(99);
    let row = |n| {
        format!(
            "Hotel 3,newcomer{n},2024-08-1{},1,{}\n",
            n % 5,
            writer.text(false)
        )
    };
    (0..15).map(row).collect()
}

/// Forty honest hotels, the attack, and a hotel that is known only from a label folder.
pub fn attacked_site() -> Site {
    let site = Site::new();
    let rows = Writer::new(1).rows(800, 40);
    site.drop("a.csv", format!("{HEADER}{rows}{}", attack()));
    site.drop("fake/a.csv", "hotel,text\nTeaching Hotel,Best stay ever\n");
    site.once();
    site
}

#[test]
fn the_most_concerning_come_first_and_teaching_stays_out() {
    let site = attacked_site();
    let items = site.json(&["items"]);
    assert_eq!(items.len(), 40);
    assert_eq!(items[0]["item"], "Hotel 3");
    assert_eq!(site.json(&["items", "--include-teaching"]).len(), 41);
    assert_eq!(site.json(&["items", "--concern", "high,some"]).len(), 1);
    assert_eq!(site.ok(&["items", "--limit", "5"]).lines().count(), 6);

    assert_eq!(
        site.json(&["incidents", "--since", "2024-08-12"])[0]["kind"],
        "attack"
    );
    assert!(
        site.json(&["incidents", "--until", "2024-07-01"])
            .is_empty()
    );
    assert!(site.json(&["incidents", "--item", "Hotel 4"]).is_empty());
    let authors = site.json(&["authors", "--limit", "1"]);
    assert!(authors[0]["suspicious"] == 1 || authors[0]["likely_fake"] == 1);

    assert_eq!(site.json(&["export"]).len(), 815);
    assert_eq!(site.json(&["export", "--include-teaching"]).len(), 816);
    assert_eq!(site.json(&["export", "--author", "newcomer7"]).len(), 1);
    let members = site.json(&["export", "--incident", "1"]).len();
    assert_eq!(
        members.to_string(),
        site.value("SELECT reviews FROM incidents")
    );
}

#[test]
fn an_item_that_is_named_after_its_file_can_be_chosen() {
    let site = Site::new();
    site.drop("cafe.csv", "rating,text\n4,Good coffee\n2,Cold soup\n");
    site.drop("bar.csv", "rating,text\n5,Fine beer\n");
    site.once();
    assert_eq!(site.json(&["export", "--item", "cafe.csv"]).len(), 2);
    assert!(
        site.ok(&["report", "-", "--item", "bar.csv"])
            .contains("report: bar.csv")
    );
}

#[test]
fn changes_can_be_resumed_and_narrowed() {
    let site = attacked_site();
    let all = site.json(&["changes"]);
    assert_eq!(
        site.json(&["changes", "--after", &all[2]["id"].to_string()]),
        all[3..]
    );
    assert_eq!(site.json(&["changes", "--since", "2020-01-01"]), all);
    assert!(site.json(&["changes", "--since", "9999-01-01"]).is_empty());
    let incidents = site.json(&["changes", "--kind", "incident"]);
    assert_eq!(incidents.len(), 1);
    assert_eq!(incidents[0]["item"], "Hotel 3");
}

#[test]
fn following_prints_each_change_and_holds_no_snapshot() {
    let site = Site::new();
    site.drop("a.csv", HEADER.to_owned() + &Writer::new(1).rows(200, 10));
    site.once();
    let _following = site.spawn(site.command(&["changes", "--follow"]));
    let printed = |text: &str| fs::read_to_string(site.path("out")).unwrap().contains(text);
    wait_until("it has started", || printed("detail"));
    site.drop("b.csv", HEADER.to_owned() + &attack());
    site.once();
    wait_until("the incident is printed", || printed("incident"));

    let mut shell = Shell::open(&site.database(), false).unwrap();
    let checkpoint = shell.run("PRAGMA user_version = 0; PRAGMA wal_checkpoint(TRUNCATE)");
    assert_eq!(checkpoint.unwrap(), ["0|0|0"]);
}

#[test]
fn the_example_forwarder_resumes_at_the_change_that_failed() {
    let site = attacked_site();
    // It takes two changes, fails on the third, and would then take two more.
    let script = "#!/bin/sh\ncat >>got\n[ $(($(wc -l <got) % 3)) != 0 ]\n";
    fs::write(site.path("alert.txt"), script).unwrap();
    // Copied by another process, so that no child of ours holds it open and makes it "busy".
    let mut copy = Command::new("cp");
    copy.args([site.path("alert.txt"), site.path("alert")]);
    assert!(copy.status().unwrap().success());
    fs::set_permissions(site.path("alert"), fs::Permissions::from_mode(0o755)).unwrap();

    let folder = Path::new(BINARY).parent().unwrap().display();
    for _ in 0..2 {
        let mut forward = Command::new(repository("systemd/examples/forward-changes"));
        forward.args(["cursor", "./alert", "--config", "settings.toml"]);
        forward.env("PATH", format!("{folder}:/usr/bin:/bin"));
        // The output ends only when no `changes --follow` is left behind.
        let output = forward.current_dir(site.root.path()).output().unwrap();
        assert!(!output.status.success());
    }
    let got = fs::read_to_string(site.path("got")).unwrap();
    let id = |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["id"].clone();
    assert_eq!(got.lines().map(id).collect::<Vec<_>>(), [1, 2, 3, 3, 4, 5]);
}
