//! Kills, locks, full disks and databases that must not be touched.

use std::fs;

use rustix::process::{Pid, Signal, kill_process};

use crate::generate::{Writer, column, csv};
use crate::learning::teach;
use crate::site::{Daemon, Disk, Shell, Site, wait_until, with_enough_work};

fn stocked() -> Site {
    let site = Site::new();
    // Training writes nothing, and starts again after each kill, so it is kept short.
    site.configure("retrain.auto = true\nretrain.max_reviews = 300\nretrain.folds = 3\ninbox.archive_after = '0s'");
    teach(&site, &mut Writer::new(1), 200);
    // Past 4 MB, so that it is read in a lane of its own.
    site.drop("large.csv", csv(2, 12_000));
    (0..30).for_each(|n| site.drop(format!("small/{n}.csv"), csv(2 + n % 20, 50)));
    site
}

#[test]
fn kill_nine_at_any_moment_gives_the_rows_of_an_undisturbed_run() {
    let [calm, stormy] = [stocked(), stocked()];
    let archived = |site: &Site| {
        !site.inbox("large.csv").exists() && site.inbox("small").read_dir().unwrap().count() == 0
    };
    assert!(stormy.kill_runs_until_one_ends() > 0);
    for site in [&calm, &stormy] {
        wait_until("the files are archived", || {
            site.once();
            archived(site)
        });
    }
    for sql in [
        "SELECT id, file, record, author, label, text_score, risk, verdict, reason, model FROM results ORDER BY id",
        "SELECT path, state, records, added, repeated, location FROM files ORDER BY path",
        "SELECT id, state, auc FROM models",
        "SELECT * FROM signals ORDER BY 1, 2",
        "SELECT * FROM items ORDER BY 1",
        "SELECT name FROM sqlite_master ORDER BY 1",
    ] {
        assert!(calm.rows(sql) == stormy.rows(sql), "{sql}");
    }
    assert_eq!(stormy.value("PRAGMA integrity_check"), "ok");
}

/// As the out-of-memory killer would, if reading a file took too much.
fn kill_children(daemon: &Daemon) {
    let tasks = fs::read_dir(format!("/proc/{}/task", daemon.0.id())).unwrap();
    for task in tasks.flatten() {
        let children = fs::read_to_string(task.path().join("children")).unwrap_or_default();
        for child in children.split_whitespace() {
            let _ = kill_process(Pid::from_raw(child.parse().unwrap()).unwrap(), Signal::KILL);
        }
    }
}

#[test]
fn a_file_that_kills_the_process_fails_instead_of_looping() {
    with_enough_work(30_000, |count| {
        let site = Site::new();
        site.drop("deadly.csv", csv(1, count));
        if site.freeze_while_reading(count / 2).is_none() {
            return false;
        }
        let restarted = site.start();
        let state = || site.value("SELECT state FROM files");
        wait_until("the reading has ended", || {
            kill_children(&restarted);
            state() != "reading"
        });
        if state() == "done" {
            return false;
        }
        assert_eq!(
            site.value("SELECT state, error LIKE '%kills the process%' FROM files"),
            "failed|1"
        );
        site.drop("next.csv", csv(2, 2));
        site.wait_for("SELECT state FROM files WHERE path = 'next.csv'", "done");
        true
    });
}

#[test]
fn a_held_write_lock_pauses_work_and_blames_no_file() {
    let site = Site::new();
    let _daemon = site.start();
    site.once();
    let mut shell = Shell::open(&site.database(), false).unwrap();
    shell.run("BEGIN IMMEDIATE").unwrap();
    site.drop("a.csv", csv(1, 5));
    site.wait_for_log("write lock");
    assert!(
        site.fails(&["status"])
            .contains("paused: another program holds")
    );
    shell.run("COMMIT").unwrap();
    site.wait_for("SELECT state, added, error FROM files", "done|5|");
    wait_until("all is well", || site.output(&["status"]).status.success());
}

#[test]
fn a_long_reader_blocks_nothing() {
    let site = Site::new();
    let daemon = site.start();
    let mut shell = Shell::open(&site.database(), true).unwrap();
    assert_eq!(
        shell.run("BEGIN; SELECT count(*) FROM results").unwrap(),
        ["0"]
    );
    site.drop("a.csv", csv(1, 5));
    site.wait_for_reviews(5);
    assert!(daemon.stop().success());
    assert_eq!(shell.run("SELECT count(*) FROM results").unwrap(), ["0"]);
}

#[test]
#[ignore = "needs root, to mount a small disk"]
fn a_full_disk_pauses_work_and_blames_no_file() {
    let site = Site::new();
    let disk = Disk::mount(site.path("data"), "12m");
    site.drop("a.csv", csv(1, 15_000));
    let _daemon = site.start();
    site.wait_for_log("disk is full");
    assert_eq!(site.value("SELECT state, error FROM files"), "reading|");
    disk.resize("200m");
    site.wait_for(
        "SELECT state, added, repeated, error FROM files",
        "done|15000|0|",
    );
    assert_eq!(site.value("PRAGMA integrity_check"), "ok");
}

fn assert_refused_untouched(site: &Site, damage: &str, message: &str) {
    Shell::open(&site.database(), false)
        .unwrap()
        .run(damage)
        .unwrap();
    site.drop("new.csv", csv(9, 2));
    let before = fs::read(site.database()).unwrap();
    for command in [
        &["run"][..],
        &["run", "--once"],
        &["score", "data/inbox/new.csv"],
    ] {
        assert!(site.fails(command).contains(message), "{command:?}");
    }
    assert!(fs::read(site.database()).unwrap() == before);
}

#[test]
fn a_database_from_a_newer_version_is_refused_untouched() {
    let site = Site::new();
    site.once();
    assert_refused_untouched(
        &site,
        "INSERT INTO _sqlx_migrations VALUES (99, 'later', 0, 1, x'00', 0)",
        "newer shillwatch",
    );
}

#[test]
fn a_damaged_model_is_refused_untouched_and_can_be_replaced() {
    let (site, mut writer) = (Site::new(), Writer::new(1));
    teach(&site, &mut writer, 100);
    site.ok(&["train"]);
    site.ok(&["models", "export", "good.model"]);
    assert_refused_untouched(
        &site,
        "UPDATE model_files SET file = substr(file, 1, 999)",
        "damaged",
    );
    site.ok(&["models", "import", "good.model"]);
    site.drop("more.csv", column(&writer.texts(false, 3)));
    assert!(site.once().contains("3 added"));
}
