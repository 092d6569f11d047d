//! `forget` exits 0 only when the text is off the disk.

use std::fs;

use crate::generate::csv;
use crate::site::{Disk, Shell, Site};

const HEADER: &str = "review_id,hotel,author,rating,text\n";

fn has_trace(site: &Site) -> bool {
    let files = site.path("data").read_dir().unwrap().flatten();
    let mut contents = files.filter_map(|file| fs::read(file.path()).ok());
    contents.any(|bytes| bytes.windows(6).any(|window| window == b"zorbex"))
}

/// A review by Éloïse Straße, edited once, among others.
fn stock(site: &Site, others: usize) {
    site.drop("others.csv", csv(1, others));
    for (name, text) in [
        ("a.csv", "Old zorbex words."),
        ("b.csv", "New zorbex words."),
    ] {
        site.drop(name, format!("{HEADER}a17,Inn,Éloïse Straße,5,{text}\n"));
        site.once();
    }
}

#[test]
fn it_folds_case_beyond_ascii_and_covers_every_view() {
    let site = Site::new();
    stock(&site, 5);
    let traces = "SELECT (SELECT count(*) FROM versions) + (SELECT count(*) FROM events WHERE kind = 'edited') \
        + (SELECT count(*) FROM records WHERE file <> 'others.csv') + (SELECT count(*) FROM authors WHERE author LIKE '%Stra%')";
    assert_eq!(site.value(traces), "5");
    let mut forget = site.command(&["forget", "--author", "ÉLOÏSE STRASSE"]);
    // A rewrite in the system's temporary folder would fail.
    let output = forget
        .env("SQLITE_TMPDIR", "/proc")
        .env("TMPDIR", "/proc")
        .output()
        .unwrap();
    assert!(output.status.success() && output.stdout.starts_with(b"erased 1 review\n"));
    assert_eq!(site.value(traces), "0");
    assert!(!has_trace(&site));
}

#[test]
fn it_fails_until_an_erasure_that_was_cut_short_is_finished() {
    let site = Site::new();
    stock(&site, 5);
    let mut reader = Shell::open(&site.database(), true).unwrap();
    reader.run("BEGIN; SELECT count(*) FROM results").unwrap();
    let forget = ["forget", "--author", "Éloïse Straße"];
    for count in ["erased 1 review", "erased 0 reviews"] {
        let printed = site.fails(&forget);
        assert!(
            printed.contains(count) && printed.contains("open query"),
            "{printed}"
        );
    }
    assert!(has_trace(&site) && site.fails(&["status"]).contains("erasure       unfinished"));
    drop(reader);
    site.ok(&forget);
    assert!(!has_trace(&site));
}

#[test]
#[ignore = "needs root, to mount a small disk"]
fn with_too_little_space_it_says_so_and_neither_erases_nor_fills_the_disk() {
    let site = Site::new();
    let disk = Disk::mount(site.path("data"), "100m");
    stock(&site, 6000);
    disk.resize("14m");
    let forget = ["forget", "--author", "Éloïse Straße"];
    assert!(
        site.fails(&forget)
            .contains("more free space; nothing was erased")
    );
    assert_eq!(site.value("SELECT count(*) FROM results"), "6001");
    disk.resize("100m");
    site.ok(&forget);
    assert!(!has_trace(&site));
}
