//! The daemon under a busy inbox, and among faults of the machine's.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::{Pid, Resource, Rlimit, prlimit};

use crate::generate::{Writer, csv};
use crate::learning::teach;
use crate::site::{Disk, NOBODY, Shell, Site, wait_until};

/// Stops the trickle when the test ends, however it ends.
struct Stop<'a>(&'a AtomicBool);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

#[test]
fn commands_retraining_rescoring_and_archiving_advance_while_files_never_stop() {
    let site = Site::new();
    site.configure("inbox.archive_after = '0s'\nmodel.builtin = false");
    teach(&site, &mut Writer::new(1), 300);
    site.once();
    let _daemon = site.start();
    let stopped = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let _stop = Stop(&stopped);
        scope.spawn(|| {
            for n in (2..).take_while(|_| !stopped.load(Ordering::Relaxed)) {
                site.drop(format!("{n}.csv"), csv(n, 1));
                std::thread::sleep(std::time::Duration::from_millis(10));
            }
        });
        site.wait_for("SELECT count(*) > 610 FROM results", "1");
        site.ok(&["label", "5", "genuine"]);
        assert!(site.ok(&["train"]).contains("promoted"));
        assert_eq!(
            site.value("SELECT count(*) FROM results WHERE model IS NULL"),
            "0"
        );
        site.wait_for("SELECT location FROM files WHERE path = '2.csv'", "archive");
    });
}

#[test]
fn a_passing_error_of_the_systems_fails_no_file_for_good() {
    let site = Site::new();
    let daemon = site.start();
    site.drop("first.csv", csv(1, 1));
    site.wait_for_reviews(1);
    // Too few descriptors to open these together.
    let pid = Some(Pid::from_child(&daemon.0));
    let limit = |count| Rlimit {
        current: Some(count),
        maximum: Some(1024),
    };
    daemon.freeze();
    prlimit(pid, Resource::Nofile, limit(48)).unwrap();
    (2..102).for_each(|n| site.drop(format!("{n}.csv"), csv(n, 1)));
    daemon.thaw();
    site.wait_for_log("failed");
    prlimit(pid, Resource::Nofile, limit(1024)).unwrap();
    site.wait_for("SELECT state, count(*) FROM files GROUP BY 1", "done|101");
}

#[test]
fn an_absurd_interval_is_refused() {
    let site = Site::new();
    site.configure("inbox.scan_interval = '500000000000years'");
    assert!(
        site.fails(&["run", "--once"])
            .contains("inbox.scan_interval")
    );
}

#[test]
fn a_damaged_database_says_to_restore_a_backup() {
    let overwrite = |site: &Site, offset: u64, count: usize| {
        let file = File::options().write(true).open(site.database()).unwrap();
        file.write_all_at(&vec![0xa5; count], offset).unwrap();
    };
    let run = |site: &Site, sql: &str| {
        drop(
            Shell::open(&site.database(), false)
                .unwrap()
                .run(sql)
                .unwrap(),
        )
    };
    let damages: [&dyn Fn(&Site); 5] = [
        &|site| overwrite(site, 0, 100),
        &|site| overwrite(site, 4 << 14, 1 << 20),
        &|site| run(site, "UPDATE fact_pages SET data = substr(data, 1, 999)"),
        &|site| run(site, "UPDATE leaves SET data = zeroblob(length(data))"),
        &|site| run(site, "DELETE FROM fact_pages WHERE page = 0"),
    ];
    for (kind, damage) in damages.iter().enumerate() {
        let site = Site::new();
        site.drop("a.csv", csv(1, 200));
        site.once();
        damage(&site);
        site.drop("b.csv", csv(1, 210));
        let printed = site.fails(&["run", "--once"]);
        assert!(
            printed.contains("restore a backup") && !printed.contains("panicked"),
            "{kind}: {printed}"
        );
    }
}

#[test]
fn the_log_that_a_long_reader_keeps_growing_shows_in_status() {
    let site = Site::new();
    let _daemon = site.start();
    site.once();
    let log_bytes = || site.json(&["status"])[0]["wal_bytes"].as_u64().unwrap();
    let mut reader = Shell::open(&site.database(), true).unwrap();
    reader.run("BEGIN; SELECT count(*) FROM results").unwrap();
    // The log may start over once, in the room that it has already.
    site.drop("a.csv", csv(1, 3000));
    site.wait_for_reviews(3000);
    let before = log_bytes();
    site.drop("b.csv", csv(2, 3000));
    site.wait_for_reviews(6000);
    assert!(log_bytes() > before + (1 << 20));
}

#[test]
#[ignore = "needs root, to mount a small disk"]
fn an_inbox_on_its_own_mount_is_archived() {
    let site = Site::new();
    site.configure("inbox.archive_after = '0s'");
    let _disk = Disk::mount(site.inbox(""), "4m");
    fs::write(site.inbox("a.csv"), csv(1, 5)).unwrap();
    wait_until("it has left", || {
        site.output(&["run", "--once"]).status.success() && !site.inbox("a.csv").exists()
    });
    assert_eq!(
        fs::read_to_string(site.path("data/archive/a.csv")).unwrap(),
        csv(1, 5)
    );
    assert_eq!(site.value("SELECT location FROM files"), "archive");
}

#[test]
#[ignore = "needs root, to act as three users, and the sqlite3 shell"]
fn a_member_of_the_group_is_told_the_remedy_after_root_used_a_plain_shell() {
    let site = Site::unprivileged();
    site.once();
    let shell = Command::new("sqlite3")
        .arg(site.database())
        .arg("SELECT count(*) FROM results")
        .output();
    assert!(shell.unwrap().status.success());
    let as_member = || {
        site.command(&["models"])
            .uid(NOBODY - 1)
            .gid(NOBODY)
            .output()
            .unwrap()
    };
    assert!(
        String::from_utf8_lossy(&as_member().stderr).contains("have root run `shillwatch status`")
    );
    site.command(&["status"]).uid(0).gid(0).output().unwrap();
    assert!(as_member().status.success());
}
