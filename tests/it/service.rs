//! The daemon among its neighbours: systemd, signals, other users and other commands.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixDatagram;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::Signal;

use crate::generate::{Writer, csv};
use crate::learning::teach;
use crate::site::{BINARY, NOBODY, PATIENCE, Site, repository, wait_until, with_enough_work};

#[test]
fn the_first_command_shows_verdicts_and_the_sql_to_type() {
    let site = Site::new();
    let daemon =
        site.spawn(site.command(&["run", repository("examples/reviews.csv").to_str().unwrap()]));
    let printed = || fs::read_to_string(site.path("out")).unwrap();
    wait_until("it has said what to do next", || {
        printed().contains("Ctrl-C")
    });
    assert!(printed().contains("likely_fake"));
    assert_eq!(
        site.rows(printed().split('"').rev().nth(1).unwrap()).len(),
        10
    );
    daemon.signal(Signal::INT);
    assert!({ daemon }.0.wait().unwrap().success());
}

#[test]
fn systemd_hears_readiness_status_the_watchdog_and_the_stop() {
    let site = Site::new();
    let socket = UnixDatagram::bind(site.path("notify")).unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    let hear = |wanted: &str| {
        let mut buffer = [0; 512];
        wait_until(wanted, || {
            socket
                .recv(&mut buffer)
                .map(|count| String::from_utf8_lossy(&buffer[..count]).contains(wanted))
                .unwrap()
        });
    };
    // The shell becomes the daemon, so its pid is the one that the watchdog expects.
    let mut command = Command::new("sh");
    command
        .args([
            "-c",
            "WATCHDOG_PID=$$ exec \"$0\" run --config settings.toml",
            BINARY,
        ])
        .current_dir(site.root.path());
    command
        .env_clear()
        .env("NOTIFY_SOCKET", site.path("notify"))
        .env("WATCHDOG_USEC", "300000");
    let daemon = site.spawn(command);
    hear("READY=1");
    site.drop("a.csv", csv(1, 7));
    ["STATUS=Idle; 7 reviews", "WATCHDOG=1", "WATCHDOG=1"]
        .into_iter()
        .for_each(hear);
    daemon.signal(Signal::HUP);
    ["RELOADING=1", "READY=1"].into_iter().for_each(hear);
    daemon.signal(Signal::TERM);
    hear("STOPPING=1");
}

#[test]
fn sighup_takes_good_settings_and_keeps_the_old_ones_if_they_are_bad() {
    let site = Site::new();
    site.drop("a.csv", "text,rating\nThin towels,4\n");
    let daemon = site.start();
    site.wait_for("SELECT rating FROM results", "4.0");
    site.configure("retrain.autto = true");
    daemon.signal(Signal::HUP);
    site.wait_for_log("autto");
    site.configure("log.format = 'json'\n[[files]]\npath = '*'\nrating_scale = 10");
    daemon.signal(Signal::HUP);
    site.wait_for("SELECT rating FROM results", "2.0");
    site.wait_for_log(r#""file":"a.csv""#);
    assert!(!site.log().contains("towels"));
}

#[test]
fn it_stops_in_the_middle_of_training() {
    with_enough_work(1000, |count| {
        let site = Site::new();
        site.configure("retrain.auto = true\nretrain.folds = 20\nspy.rounds = 100");
        teach(&site, &mut Writer::new(1), count);
        site.drop("a.csv", csv(2, 2 * count));
        let daemon = site.start();
        site.wait_for_log("retraining");
        assert!(daemon.stop().success());
        if site.log().contains("retrained") {
            return false;
        }
        assert_eq!(
            site.value("SELECT count(*) FROM models WHERE kind <> 'built_in'"),
            "0"
        );
        true
    });
}

#[test]
fn commands_hand_their_work_to_the_daemon_and_a_second_daemon_is_refused() {
    let site = Site::new();
    let daemon = site.start();
    assert!(site.fails(&["run"]).contains("already running"));
    fs::write(site.path("a.csv"), csv(1, 5)).unwrap();
    for _ in 0..2 {
        assert_eq!(
            site.ok(&["run", "a.csv"]),
            "a.csv: 5 added, 0 repeated, 0 skipped\n"
        );
    }
    teach(&site, &mut Writer::new(1), 100);
    assert!(site.ok(&["train"]).contains("promoted"));
    assert!(site.log().contains("retrained"));
    assert!(
        site.ok(&["status", "--format", "prometheus"])
            .contains("shillwatch_reviews 205\n")
    );
    assert!(daemon.stop().success());
    assert_eq!(site.output(&["status"]).status.code(), Some(3));
}

#[test]
fn commands_that_only_read_create_nothing() {
    let site = Site::new();
    fs::write(site.path("a.csv"), csv(1, 5)).unwrap();
    for command in [
        &["status"][..],
        &["models"],
        &["export"],
        &["report"],
        &["explain", "1"],
        &["evaluate"],
        &["label", "1", "fake"],
    ] {
        assert!(
            site.fails(command).contains("there is no database"),
            "{command:?}"
        );
    }
    site.ok(&["score", "a.csv"]);
    site.ok(&["inspect", "a.csv"]);
    assert!(!site.path("data").exists());
}

#[test]
fn settings_come_from_the_environment_and_unknown_keys_are_named() {
    let site = Site::new();
    let complaint = |key, value| {
        String::from_utf8(
            site.command(&["run", "--once"])
                .env(key, value)
                .output()
                .unwrap()
                .stderr,
        )
        .unwrap()
    };
    assert!(complaint("SHILLWATCH_SPY__ENABELD", "false").contains("enabeld"));
    assert!(complaint("SHILLWATCH_SPY__ROUNDS", "0").contains("spy.rounds"));
    assert_eq!(complaint("SHILLWATCH_SVM__C", "1"), "");
    assert_eq!(complaint("SHILLWATCH_DATA", "elsewhere"), "");
    assert!(site.path("elsewhere/reviews.db").exists());
}

#[test]
fn a_backup_taken_during_writing_is_consistent() {
    with_enough_work(20_000, |count| {
        let (site, copy) = (Site::new(), Site::new());
        let content = csv(1, count);
        site.drop("a.csv", &content);
        copy.drop("a.csv", &content);
        let daemon = site.start();
        site.wait_for("SELECT added > 0 FROM files", "1");
        let target = copy.database();
        let backup = ["backup", target.to_str().unwrap()];
        site.ok(&backup);
        drop(daemon);
        if copy.value("SELECT state FROM files") != "reading" {
            return false;
        }
        assert!(site.fails(&backup).contains("never overwrites"));
        assert_eq!(copy.value("PRAGMA integrity_check"), "ok");
        copy.once();
        assert_eq!(
            copy.value("SELECT count(*), max(id) FROM results"),
            format!("{count}|{count}")
        );
        true
    });
}

#[test]
#[ignore = "needs root, to act as three users, and the sqlite3 shell"]
fn the_group_can_query_others_cannot_and_root_locks_no_one_out() {
    let site = Site::unprivileged();
    let query_as = |group| {
        let shell = Command::new("sqlite3")
            .arg(site.database())
            .arg("SELECT count(*) FROM results")
            .uid(NOBODY - 1)
            .gid(group)
            .output();
        String::from_utf8(shell.unwrap().stdout).unwrap()
    };
    fs::create_dir(site.path("data")).unwrap();
    std::os::unix::fs::chown(site.path("data"), Some(NOBODY), Some(NOBODY)).unwrap();
    fs::write(site.path("a.csv"), csv(1, 5)).unwrap();
    for command in [
        &["run", "--once", "a.csv"][..],
        &["label", "1", "fake"],
        &["export"],
    ] {
        assert!(
            site.command(command)
                .uid(0)
                .gid(0)
                .output()
                .unwrap()
                .status
                .success()
        );
    }
    assert!(
        site.path("data")
            .read_dir()
            .unwrap()
            .all(|entry| entry.unwrap().metadata().unwrap().uid() == NOBODY)
    );
    let daemon = site.start();
    site.drop("b.csv", csv(2, 5));
    site.wait_for_reviews(10);
    assert_eq!(query_as(NOBODY), "10\n");
    assert!(daemon.stop().success());
    assert_eq!([query_as(NOBODY), query_as(NOBODY - 1)], ["10\n", ""]);
}
