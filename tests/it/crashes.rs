//! Kills, locks, full disks and databases that must not be touched.

use std::fs;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::generate::{Writer, column, csv};
use crate::learning::teach;
use crate::site::{Disk, Shell, Site, wait_until};

fn stocked() -> Site {
    let site = Site::new();
    site.configure("retrain.auto = true\nretrain.max_reviews = 2000\ninbox.archive_after = '0s'");
    teach(&site, &mut Writer::new(1), 200);
    site.drop("large.csv", csv(2, 30_000));
    (0..30).for_each(|n| site.drop(format!("small/{n}.csv"), csv(2 + n % 20, 50)));
    site
}

#[test]
fn kill_nine_at_any_moment_gives_the_rows_of_an_undisturbed_run() {
    let [calm, stormy] = [stocked(), stocked()];
    let archived = |site: &Site| {
        !site.inbox("large.csv").exists() && site.inbox("small").read_dir().unwrap().count() == 0
    };
    let (mut rng, mut kills) = (fastrand::Rng::with_seed(1), 0);
    // Each life may be a little longer than the last, so that every stage is reached on a machine of any speed.
    while !archived(&stormy) {
        let _killed = stormy.spawn(stormy.command(&["run", "--once"]));
        kills += 1;
        std::thread::sleep(Duration::from_millis(rng.u64(10..40 * kills)));
    }
    assert!(kills > 3);
    stormy.once();
    wait_until("the calm run has archived", || {
        calm.output(&["run", "--once"]).status.success() && archived(&calm)
    });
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

#[test]
fn a_file_that_kills_the_process_fails_instead_of_looping() {
    let site = Site::new();
    site.drop("deadly.csv", csv(1, 100_000));
    let first = site.start();
    site.wait_for("SELECT state FROM files", "reading");
    drop(first);
    // The out-of-memory killer would pick whichever process reads the file.
    let second = site.start();
    let tasks = format!("/proc/{}/task", second.0.id());
    let kill_reader = || {
        let mut children = fs::read_dir(&tasks)
            .unwrap()
            .flatten()
            .filter_map(|task| fs::read_to_string(task.path().join("children")).ok());
        children.any(|pid| {
            pid.trim()
                .parse()
                .ok()
                .and_then(Pid::from_raw)
                .is_some_and(|pid| kill_process(pid, Signal::KILL).is_ok())
        })
    };
    wait_until("the reader is killed", kill_reader);
    site.wait_for(
        "SELECT state, error LIKE '%kills the process%' FROM files",
        "failed|1",
    );
    site.drop("next.csv", csv(2, 2));
    site.wait_for("SELECT state FROM files WHERE path = 'next.csv'", "done");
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
