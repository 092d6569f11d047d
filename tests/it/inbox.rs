//! Every review in every file that reaches the inbox is stored exactly once.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};

use shillwatch::inbox::{OpenError, open_regular};

use crate::generate::{HEADER, Writer, csv};
use crate::site::{Site, wait_until, with_enough_work};

#[test]
fn a_slow_writer_leaves_no_cut_off_review() {
    let site = Site::new();
    let _daemon = site.start();
    site.append("slow.csv", "");
    site.wait_for("SELECT error FROM files", "it is empty");
    site.append(
        "slow.csv",
        "author,text\na1,The first is whole\nb2,The second is cu",
    );
    site.wait_for("SELECT text FROM results WHERE id = 2", "The second is cu");
    site.append("slow.csv", "t in two\nc3,\"The third, in quotes,\nis");
    site.wait_for("SELECT state FROM files", "partial");
    site.append("slow.csv", " too\"\n");
    site.wait_for(
        "SELECT state, records, added, error FROM files",
        "done|3|3|",
    );
    assert_eq!(
        site.rows("SELECT text FROM results"),
        [
            "The first is whole",
            "The second is cut in two",
            "The third, in quotes,\nis too"
        ]
    );
}

#[test]
fn growing_at_any_byte_gives_the_rows_of_the_whole_file() {
    let (mut writer, mut rng) = (Writer::new(1), fastrand::Rng::with_seed(1));
    let texts: Vec<String> = (0..700)
        .map(|n| {
            if n % 9 == 0 {
                "Great".into()
            } else {
                writer.text(false) + "\né, \"so\""
            }
        })
        .collect();
    let objects = texts
        .iter()
        .map(|text| serde_json::json!({"text": text, "rating": 4}).to_string())
        .collect::<Vec<_>>();
    let quoted = texts
        .iter()
        .map(|text| format!("\"{}\",4\r\n", text.replace('"', "\"\"")))
        .collect::<String>();
    for whole in [
        format!("\u{feff}text,rating\r\n{quoted}"),
        objects.join("\n"),
        format!("[{}]", objects.join(",")),
    ] {
        let site = Site::new();
        site.once();
        let mut cuts: Vec<usize> = (0..10)
            .map(|n| rng.usize(if n < 3 { 0 } else { whole.len() * 3 / 4 }..whole.len()))
            .chain([0, whole.len()])
            .collect();
        cuts.sort_unstable();
        for piece in cuts.windows(2) {
            site.append("growing", &whole.as_bytes()[piece[0]..piece[1]]);
            site.output(&["run", "--once"]);
        }
        assert_eq!(site.rows("SELECT text FROM results ORDER BY record"), texts);
        assert_eq!(
            site.value("SELECT state, records, added FROM files"),
            "done|700|700"
        );
    }
}

#[test]
fn appending_to_a_large_file_reads_only_its_new_records() {
    let site = Site::new();
    site.configure("log.level = 'debug'");
    site.drop("large.csv", csv(1, 4000));
    let _daemon = site.start();
    site.wait_for_reviews(4000);
    site.append("large.csv", Writer::new(2).rows(3, 5));
    site.wait_for("SELECT state, added FROM files", "done|4003");
    assert!(site.log().contains("after_record=4000"));
}

#[test]
fn renaming_replacing_deleting_and_dropping_again_lose_and_double_nothing() {
    let site = Site::new();
    let _daemon = site.start();
    let files = "SELECT path, added, repeated, location FROM files ORDER BY path";
    site.drop("a.csv", csv(1, 10));
    site.wait_for(files, "a.csv|10|0|inbox");
    fs::rename(site.inbox("a.csv"), site.inbox("b.csv")).unwrap();
    site.wait_for(files, "b.csv|10|0|inbox");
    site.drop("b.csv", csv(2, 5));
    site.wait_for(files, "b.csv|5|0|inbox");
    site.drop("c.csv", csv(1, 10));
    fs::remove_file(site.inbox("b.csv")).unwrap();
    site.wait_for(files, "b.csv|5|0|gone\nc.csv|0|10|inbox");
    site.wait_for_reviews(15);
}

#[test]
fn labels_follow_a_file_between_folders() {
    let site = Site::new();
    let _daemon = site.start();
    let labels = "SELECT label, count(*) FROM results GROUP BY 1";
    site.drop("fake/a.csv", csv(1, 4));
    site.wait_for(labels, "fake|4");
    fs::rename(site.inbox("fake/a.csv"), site.inbox("genuine/a.csv")).unwrap();
    site.wait_for(labels, "genuine|4");
    // A move in two steps, as from another disk: while both are there, they conflict.
    site.drop("fake/b.csv", csv(1, 4));
    site.wait_for(labels, "|4");
    fs::remove_file(site.inbox("genuine/a.csv")).unwrap();
    site.wait_for(labels, "fake|4");
    fs::rename(site.inbox("fake/b.csv"), site.inbox("b.csv")).unwrap();
    site.wait_for(labels, "|4");
}

#[test]
fn a_label_corrected_in_its_file_is_corrected_in_the_results() {
    let site = Site::new();
    for label in ["fake", "genuine"] {
        site.drop(
            "labelled/a.csv",
            format!("author,label,text\na1,{label},Thin towels\n"),
        );
        site.once();
        assert_eq!(site.value("SELECT label FROM results"), label);
    }
}

#[test]
fn a_small_file_overtakes_a_huge_one_which_survives_being_removed() {
    with_enough_work(40_000, |count| {
        let site = Site::new();
        site.drop("huge.csv", csv(1, count));
        let Some(daemon) = site.freeze_while_reading(count / 2) else {
            return false;
        };
        // In this order, so that the small file cannot be given the huge one's inode.
        site.drop("small.csv", csv(2, 3));
        fs::remove_file(site.inbox("huge.csv")).unwrap();
        daemon.thaw();
        site.wait_for_reviews(count + 3);
        site.wait_for(
            "SELECT state, location FROM files WHERE path = 'huge.csv'",
            "done|gone",
        );
        site.number("SELECT max(id) FROM results WHERE file = 'small.csv'") < count as f64
    });
}

#[test]
fn unfinished_and_hidden_files_wait_until_they_are_renamed() {
    let site = Site::new();
    for name in [
        ".a.csv",
        ".git/a.csv",
        "a.part",
        "a.filepart",
        "a.crdownload",
        "a.TMP",
        "~$a.xlsx",
        "Thumbs.db",
        "desktop.ini",
    ] {
        site.drop(name, csv(1, 2));
    }
    site.once();
    assert_eq!(site.value("SELECT count(*) FROM files"), "0");
    fs::rename(site.inbox("a.part"), site.inbox("a.csv")).unwrap();
    assert!(site.once().contains("a.csv: 2 added"));
}

#[test]
fn links_and_pipes_are_never_opened() {
    let site = Site::new();
    site.once();
    fs::write(site.path("secret.csv"), csv(1, 2)).unwrap();
    symlink(site.path("secret.csv"), site.inbox("link.csv")).unwrap();
    symlink(site.root.path(), site.inbox("folder")).unwrap();
    rustix::fs::mkfifoat(
        rustix::fs::CWD,
        site.inbox("pipe.csv"),
        rustix::fs::Mode::RWXU,
    )
    .unwrap();
    site.once();
    assert_eq!(site.value("SELECT count(*) FROM files"), "0");
    // As if a scan had seen regular files here, and they were swapped before being opened.
    for path in ["link.csv", "folder/secret.csv", "pipe.csv"] {
        assert!(
            matches!(
                open_regular(&site.inbox(""), path.as_ref()),
                Err(OpenError::Gone)
            ),
            "{path}"
        );
    }
}

#[test]
fn a_tree_of_thousands_of_files_is_read_and_then_left_alone() {
    // More than a process may usually have open, and many times what is read at once.
    const FILES: usize = 4000;
    let (site, mut writer) = (Site::new(), Writer::new(1));
    let daemon = site.start();
    let mut bytes = 0;
    for n in 0..FILES {
        let content = HEADER.to_owned() + &writer.rows(1, 200);
        bytes += content.len() as u64;
        fs::create_dir_all(site.path(format!("tree/{}", n % 50))).unwrap();
        fs::write(site.path(format!("tree/{}/{n}.csv", n % 50)), content).unwrap();
    }
    fs::rename(site.path("tree"), site.inbox("tree")).unwrap();
    site.wait_for_reviews(FILES);
    site.once();
    // For a while yet, a checkpoint in the background may be reading the database's log.
    wait_until("a scan reads no file", || {
        let before = daemon.bytes_read();
        assert_eq!(site.once(), "");
        daemon.bytes_read() - before < bytes / 10
    });
}

#[test]
fn a_change_that_sends_no_event_is_found_by_the_timer() {
    let site = Site::new();
    site.configure("inbox.scan_interval = '100ms'");
    site.drop("a.csv", csv(1, 2));
    // Writing through a hard link in another folder tells the inbox's watcher nothing.
    fs::hard_link(site.inbox("a.csv"), site.path("outside.csv")).unwrap();
    let _daemon = site.start();
    site.wait_for_reviews(2);
    site.append("../../outside.csv", Writer::new(2).rows(1, 1));
    site.wait_for_reviews(3);
}

#[test]
fn a_recreated_inbox_is_watched_and_odd_names_are_read() {
    let site = Site::new();
    site.configure("inbox.scan_interval = '1h'");
    let _daemon = site.start();
    site.once();
    fs::rename(site.inbox(""), site.path("old")).unwrap();
    fs::remove_dir_all(site.path("old")).unwrap();
    wait_until("the inbox is back", || site.inbox("labelled").exists());
    site.drop(OsStr::from_bytes(b"caf\xe9\n.csv"), csv(1, 2));
    site.wait_for("SELECT path, state FROM files", "caf\\xE9\n.csv|done");
}

#[test]
fn an_unreadable_file_is_reported_once_and_read_when_fixed() {
    let site = Site::unprivileged();
    let _daemon = site.start();
    fs::write(site.path("locked.csv"), csv(1, 2)).unwrap();
    fs::set_permissions(site.path("locked.csv"), fs::Permissions::from_mode(0o000)).unwrap();
    fs::rename(site.path("locked.csv"), site.inbox("locked.csv")).unwrap();
    site.wait_for("SELECT state, error LIKE '%chmod%' FROM files", "failed|1");
    site.fails(&["run", "--once"]);
    assert_eq!(site.output(&["status"]).status.code(), Some(4));
    assert_eq!(site.log().matches("locked.csv").count(), 1);
    fs::set_permissions(site.inbox("locked.csv"), fs::Permissions::from_mode(0o644)).unwrap();
    site.wait_for("SELECT state, added FROM files", "done|2");
}

#[test]
fn a_failed_file_is_retried_when_it_changes() {
    let site = Site::new();
    site.drop("a.csv", "sku,price\nA1,4\n");
    assert!(site.fails(&["run", "--once"]).contains("sku, price"));
    site.drop("a.csv", csv(1, 2));
    site.once();
    assert_eq!(site.value("SELECT state, added FROM files"), "done|2");
}

#[test]
fn finished_files_are_archived_without_overwriting() {
    let site = Site::new();
    site.configure("inbox.archive_after = '0s'\ninbox.scan_interval = '100ms'");
    let _daemon = site.start();
    for (seed, name) in [(1, "a.csv"), (2, "a (2).csv")] {
        site.drop("fake/a.csv", csv(seed, 2));
        site.wait_for(
            "SELECT location, archived FROM files",
            &format!("archive|fake/{name}"),
        );
        assert_eq!(
            fs::read_to_string(site.path("data/archive/fake").join(name)).unwrap(),
            csv(seed, 2)
        );
    }
    assert_eq!(site.value("SELECT count(label) FROM results"), "4");
}

#[test]
fn if_archiving_fails_the_results_stay_and_nothing_loops() {
    let site = Site::new();
    site.configure("inbox.archive_after = '0s'\ninbox.scan_interval = '100ms'");
    site.drop("sub/a.csv", csv(1, 2));
    fs::create_dir(site.path("data/archive")).unwrap();
    fs::write(site.path("data/archive/sub"), "in the way").unwrap();
    let _daemon = site.start();
    site.wait_for_log("cannot archive");
    site.once();
    assert_eq!(site.log().matches("cannot archive").count(), 1);
    assert_eq!(
        site.value("SELECT state, added, location FROM files"),
        "done|2|inbox"
    );
}
