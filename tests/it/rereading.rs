//! A file that changes, or is read under other settings, ends as its final content and costs the user
//! nothing that they made.

use std::fs;
use std::os::unix::fs::FileExt;
use std::time::{Duration, SystemTime};

use crate::generate::{Writer, csv};
use crate::site::{Site, with_enough_work};

const ROWS: &str = "SELECT item, author, posted, rating, text FROM results ORDER BY author, text";

/// What reading only this content gives.
fn rows_of(content: &str) -> Vec<String> {
    let site = Site::new();
    site.drop("a.csv", content);
    site.once();
    site.rows(ROWS)
}

fn titled(site: &Site) -> Vec<String> {
    let mut writer = Writer::new(1);
    let row = |n| {
        format!(
            "Inn,user_{n},{},{}\n",
            if n < 5 { "Nice stay" } else { "" },
            writer.text(false)
        )
    };
    site.drop(
        "a.csv",
        "hotel,author,title,text\n".to_owned() + &(0..20).map(row).collect::<String>(),
    );
    site.once();
    site.ok(&["label", "3", "10", "fake"]);
    site.rows("SELECT id, label, text FROM results")
}

/// `site.command` without its `--config`.
fn without_settings(site: &Site, args: &[&str]) {
    let mut command = std::process::Command::new(crate::site::BINARY);
    command
        .args(args)
        .args(["--data", "data"])
        .current_dir(site.root.path())
        .env_clear()
        .env("SHILLWATCH_RETRAIN__AUTO", "false");
    assert!(command.output().unwrap().status.success());
}

#[test]
fn a_mistyped_setting_undone_gives_back_every_review_with_its_id_and_ruling() {
    for typo in [
        "fields = { text = 'title' }",
        "fields = { text = 'title', author = '' }",
        "fields = { text = 'nothing' }",
    ] {
        for forgets_config in [false, true] {
            let site = Site::new();
            let before = titled(&site);
            site.configure(&format!("[[files]]\npath = '*'\n{typo}"));
            site.output(&["run", "--once"]);
            site.configure("");
            if forgets_config {
                without_settings(&site, &["run", "--once"]);
            } else {
                site.once();
            }
            assert_eq!(
                site.rows("SELECT id, label, text FROM results"),
                before,
                "{typo}"
            );
            assert_eq!(
                site.value("SELECT added, (SELECT count(*) FROM versions) FROM files"),
                "20|0"
            );
        }
    }
}

#[test]
fn a_command_without_the_usual_settings_file_keeps_the_items() {
    let site = Site::new();
    site.configure("[[files]]\npath = '*'\nitem = 'Harbour Inn'");
    site.drop("a.csv", "author,text\na1,Thin towels\n");
    site.once();
    site.append("a.csv", "b2,Cold coffee\n");
    without_settings(&site, &["train"]);
    without_settings(&site, &["run", "--once"]);
    assert_eq!(
        site.value("SELECT item, reviews FROM items"),
        "Harbour Inn|2"
    );
}

#[test]
fn better_settings_correct_overlapping_files_in_place() {
    let site = Site::new();
    site.drop("a.csv", csv(1, 8));
    site.drop("b.csv", csv(1, 10));
    site.once();
    site.ok(&["label", "2", "fake"]);
    site.configure("[[files]]\npath = '*'\nsite = 'example.com'");
    site.once();
    assert_eq!(
        site.value("SELECT count(site), max(id), count(label), count(edited) FROM results"),
        "10|10|1|0"
    );
}

#[test]
fn a_copy_that_is_preallocated_or_restarts_leaves_no_stub() {
    let text_first = |csv: String| -> String {
        let turn = |line: &str| {
            line.rsplit_once(',')
                .map(|(rest, text)| format!("{text},{rest}\n"))
                .unwrap()
        };
        csv.lines().map(turn).collect()
    };
    for whole in [csv(1, 40), text_first(csv(1, 40))] {
        let expected = rows_of(&whole);
        for preallocated in [true, false] {
            let site = Site::new();
            site.once();
            for percent in [47, 19, 33, 81, 100] {
                site.edit("a.csv", |file| {
                    file.set_len(0)?;
                    file.set_len(if preallocated { whole.len() as u64 } else { 0 })?;
                    file.write_all_at(&whole.as_bytes()[..whole.len() * percent / 100], 0)
                });
                site.output(&["run", "--once"]);
            }
            assert!(site.rows(ROWS) == expected, "preallocated: {preallocated}");
            assert_eq!(site.value("SELECT count(*) FROM versions"), "0");
        }
    }
}

#[test]
fn an_edit_in_the_middle_of_a_large_file_is_seen_beside_an_append() {
    let site = Site::new();
    let before = csv(1, 3000);
    site.drop("a.csv", &before);
    site.once();
    site.ok(&["label", "1500", "fake"]);
    let mut lines: Vec<String> = before.lines().map(|line| format!("{line}\n")).collect();
    lines[1500] = lines[1500].replacen("The hotel", "Our hotel", 1);
    let after = lines.concat() + &Writer::new(2).rows(1, 1);
    site.edit("a.csv", |file| file.write_all_at(after.as_bytes(), 0));
    site.once();
    assert!(site.rows(ROWS) == rows_of(&after));
    assert_eq!(
        site.value("SELECT id, label FROM results WHERE text LIKE 'Our hotel%'"),
        "1500|fake"
    );
    assert_eq!(site.value("SELECT review_id FROM versions"), "1500");
}

/// The daemon is frozen with most of `old` unread, and goes on once the file holds `midway`. It ends
/// as `end`. False if the daemon was frozen too late.
fn rewrite_while_reading(old: &str, midway: &str, end: &str) -> bool {
    let site = Site::new();
    let records = old.lines().count() - 1;
    let rewrite = |content: &str| {
        site.edit("a.csv", |file| {
            file.set_len(0)?;
            file.write_all_at(content.as_bytes(), 0)
        });
    };
    site.drop("a.csv", old);
    let Some(daemon) = site.freeze_while_reading(records / 2) else {
        return false;
    };
    rewrite(midway);
    daemon.thaw();
    site.output(&["run", "--once"]);
    rewrite(end);
    // The second waits for the reading that the first may have found overtaken.
    site.once();
    site.once();
    assert_eq!(
        site.value("SELECT state, records FROM files"),
        format!("done|{records}")
    );
    let lines: std::collections::HashSet<&str> = old.lines().chain(end.lines()).collect();
    let stored = site.rows("SELECT item || ',' || author || ',' || posted || ',' || CAST(rating AS INT) || ',' || text FROM results");
    assert_eq!(
        stored.iter().find(|row| !lines.contains(row.as_str())),
        None
    );
    true
}

#[test]
fn a_file_copied_again_while_it_is_read_ends_with_no_row_missing_or_spliced() {
    with_enough_work(20_000, |count| {
        let whole = csv(1, count);
        rewrite_while_reading(&whole, &whole[..whole.len() / 2], &whole)
    });
}

#[test]
fn a_file_overwritten_while_it_is_read_ends_with_no_row_missing_or_spliced() {
    with_enough_work(20_000, |count| {
        let new = csv(2, count);
        rewrite_while_reading(&csv(1, count), &new, &new)
    });
}

#[test]
fn a_file_dated_in_the_future_blocks_no_later_edit() {
    let site = Site::new();
    let day = Duration::from_secs(86_400);
    for (name, text, written) in [
        ("a.csv", "Old.", SystemTime::now() + 30 * day),
        ("b.csv", "New.", SystemTime::now() - day),
    ] {
        site.drop_dated(
            name,
            format!("review_id,hotel,text\na17,Inn,{text}\n"),
            written,
        );
        site.once();
    }
    assert_eq!(site.value("SELECT text FROM results"), "New.");
}

const LABELS: &str = "SELECT label, count(*) FROM results GROUP BY 1";

#[test]
fn labels_follow_a_file_that_is_saved_again_and_moved() {
    let site = Site::new();
    let read = |path: &str, rows: usize, expected: &str| {
        site.drop(path, csv(1, rows));
        site.once();
        assert_eq!(site.value(LABELS), expected, "{path}");
    };
    read("fake/a.csv", 10, "fake|10");
    // A row that is taken out loses its label, and stays stored.
    read("fake/a.csv", 9, "|1\nfake|9");
    fs::remove_file(site.inbox("fake/a.csv")).unwrap();
    read("genuine/a.csv", 11, "genuine|11");
    fs::remove_file(site.inbox("genuine/a.csv")).unwrap();
    read("a.csv", 12, "|12");
}

#[test]
fn labels_stay_when_their_file_is_deleted_or_replaced_by_another_batch() {
    let site = Site::new();
    for seed in [1, 2] {
        site.drop("fake/a.csv", csv(seed, 5));
        site.once();
    }
    // The scrape begins with the bytes of the deleted file, and seems to have been given its inode.
    site.drop("scrape.csv", csv(2, 6));
    fs::remove_file(site.inbox("fake/a.csv")).unwrap();
    let scrape = fs::metadata(site.inbox("scrape.csv")).unwrap();
    if scrape.created().is_ok() {
        let inode = std::os::unix::fs::MetadataExt::ino(&scrape);
        let reuse = format!(
            "UPDATE sources SET inode = {inode}, tracking = json_set(tracking, '$.stamp.inode', {inode})
             WHERE location = 'inbox'"
        );
        let mut shell = crate::site::Shell::open(&site.database(), false).unwrap();
        shell.run(&reuse).unwrap();
    }
    site.once();
    assert_eq!(site.value(LABELS), "|1\nfake|10");
}

#[test]
fn labels_follow_a_file_that_comes_back_from_the_archive() {
    for copies in [true, false] {
        let site = Site::new();
        site.configure("inbox.archive_after = '0s'");
        site.drop("fake/a.csv", csv(1, 4));
        let archived = site.path("data/archive/fake/a.csv");
        crate::site::wait_until("it is archived", || {
            site.output(&["run", "--once"]).status.success() && archived.exists()
        });
        assert_eq!(site.value(LABELS), "fake|4");
        if copies {
            site.drop("genuine/b.csv", csv(1, 4) + "\n");
        } else {
            fs::rename(archived, site.inbox("genuine/b.csv")).unwrap();
        }
        site.once();
        assert_eq!(site.value(LABELS), "genuine|4");
    }
}
