//! One throwaway installation, and the ways a user deals with it.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant, SystemTime};

use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, Row, SqliteConnection};

pub const BINARY: &str = env!("CARGO_BIN_EXE_shillwatch");
/// The user and group `nobody`.
pub const NOBODY: u32 = 65534;

/// How long a test waits for a condition. Only one that is about to fail ever waits so long.
pub const PATIENCE: Duration = Duration::from_secs(180);
/// The date of a site's first file, in seconds since 1970: 1 June 2025.
const FIRST_WRITE: Duration = Duration::from_secs(1_748_736_000);
const WRITES_APART: Duration = Duration::from_secs(60);

static RUNTIME: LazyLock<tokio::runtime::Runtime> =
    LazyLock::new(|| tokio::runtime::Runtime::new().unwrap());

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "still waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// For a test that must act in the middle of the daemon's work. `attempt` is given an amount of
/// work, and returns false if it came too late. It then gets twice as much, so that no test depends
/// on the machine's speed or load.
#[track_caller]
pub fn with_enough_work(amount: usize, attempt: impl FnMut(usize) -> bool) {
    let mut amounts = (0..6).map(|doublings| amount << doublings);
    assert!(amounts.any(attempt), "every attempt came too late");
}

/// A connection, as from someone's SQL shell.
pub struct Shell(Option<SqliteConnection>);

impl Shell {
    pub fn open(path: &Path, read_only: bool) -> sqlx::Result<Self> {
        RUNTIME
            .block_on(
                SqliteConnectOptions::new()
                    .filename(path)
                    .read_only(read_only)
                    .busy_timeout(PATIENCE)
                    .connect(),
            )
            .map(Some)
            .map(Self)
    }

    /// Each row with its cells joined by `|`.
    pub fn run(&mut self, sql: &str) -> sqlx::Result<Vec<String>> {
        let rows = RUNTIME
            .block_on(sqlx::raw_sql(AssertSqlSafe(sql)).fetch_all(self.0.as_mut().unwrap()))?;
        let cells = |row: &sqlx::sqlite::SqliteRow| {
            (0..row.len())
                .map(|at| {
                    row.get_unchecked::<Option<String>, _>(at)
                        .unwrap_or_default()
                })
                .collect::<Vec<_>>()
        };
        Ok(rows.iter().map(|row| cells(row).join("|")).collect())
    }
}

impl Drop for Shell {
    fn drop(&mut self) {
        let _ = self
            .0
            .take()
            .map(|connection| RUNTIME.block_on(connection.close()));
    }
}

pub struct Site {
    pub root: tempfile::TempDir,
    binary: PathBuf,
    user: Option<u32>,
    /// How many files have been written, which gives the next one its date.
    writes: AtomicU32,
}

impl Site {
    /// Automatic retraining is off unless a test turns it on.
    pub fn new() -> Self {
        let site = Self {
            root: tempfile::tempdir().unwrap(),
            binary: BINARY.into(),
            user: None,
            writes: AtomicU32::new(0),
        };
        site.configure("");
        site
    }

    /// One whose commands run without root's power to read anything.
    pub fn unprivileged() -> Self {
        let mut site = Self::new();
        if rustix::process::geteuid().is_root() {
            (site.binary, site.user) = (site.path("shillwatch"), Some(NOBODY));
            // By another process, so that no child of ours inherits the open file and makes it "busy".
            assert!(
                Command::new("cp")
                    .arg(BINARY)
                    .arg(&site.binary)
                    .status()
                    .unwrap()
                    .success()
            );
            std::os::unix::fs::chown(site.root.path(), site.user, site.user).unwrap();
            fs::set_permissions(site.root.path(), fs::Permissions::from_mode(0o755)).unwrap();
        }
        site
    }

    pub fn configure(&self, toml: &str) {
        let auto = if toml.contains("retrain.auto") {
            ""
        } else {
            "retrain.auto = false\n"
        };
        fs::write(self.path("settings.toml"), format!("{auto}{toml}")).unwrap();
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.path().join(path)
    }

    pub fn inbox(&self, path: impl AsRef<Path>) -> PathBuf {
        self.path("data/inbox").join(path)
    }

    pub fn database(&self) -> PathBuf {
        self.path("data/reviews.db")
    }

    /// A date later than that of any file so far. The real clock would put two files into the same
    /// second or not by chance, and that decides which of them counts as the newer scrape.
    pub fn next_date(&self) -> SystemTime {
        let writes = self.writes.fetch_add(1, Ordering::Relaxed);
        SystemTime::UNIX_EPOCH + FIRST_WRITE + WRITES_APART * writes
    }

    /// Puts a file in the inbox in one step, as the newest there.
    pub fn drop(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        self.drop_dated(path, bytes, self.next_date());
    }

    pub fn drop_dated(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>, date: SystemTime) {
        let path = self.inbox(path);
        let incoming = self.path("data/incoming");
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let mut file = File::create(&incoming).unwrap();
        file.write_all(bytes.as_ref()).unwrap();
        file.set_modified(date).unwrap();
        fs::rename(incoming, path).unwrap();
    }

    /// Changes a file of the inbox in place, or makes it. It is then the newest there.
    pub fn edit(&self, path: &str, change: impl FnOnce(&mut File) -> io::Result<()>) {
        let mut options = File::options();
        let options = options.write(true).create(true).truncate(false);
        let mut file = options.open(self.inbox(path)).unwrap();
        change(&mut file).unwrap();
        file.set_modified(self.next_date()).unwrap();
    }

    pub fn append(&self, path: &str, text: impl AsRef<[u8]>) {
        self.edit(path, |file| {
            file.seek(SeekFrom::End(0))?;
            file.write_all(text.as_ref())
        });
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(&self.binary);
        command
            .args(args)
            .args(["--config", "settings.toml"])
            .current_dir(self.root.path())
            .env_clear()
            .stdin(Stdio::null());
        self.user
            .iter()
            .for_each(|&user| _ = command.uid(user).gid(user));
        command
    }

    pub fn output(&self, args: &[&str]) -> Output {
        self.command(args).output().unwrap()
    }

    /// Its stdout; it must succeed.
    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> String {
        let Output {
            status,
            stdout,
            stderr,
        } = self.output(args);
        assert!(
            status.success(),
            "{args:?}: {}{}",
            String::from_utf8_lossy(&stdout),
            String::from_utf8_lossy(&stderr)
        );
        String::from_utf8(stdout).unwrap()
    }

    /// All it printed; it must fail.
    #[track_caller]
    pub fn fails(&self, args: &[&str]) -> String {
        let Output {
            status,
            stdout,
            stderr,
        } = self.output(args);
        assert!(!status.success(), "{args:?} succeeded");
        String::from_utf8_lossy(&[stdout, stderr].concat()).into()
    }

    #[track_caller]
    pub fn once(&self) -> String {
        self.ok(&["run", "--once"])
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Vec<serde_json::Value> {
        self.ok(&[args, &["--format", "jsonl"]].concat())
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    pub fn spawn(&self, mut command: Command) -> Daemon {
        let log = File::create(self.path("log")).unwrap();
        Daemon(
            command
                .stdout(File::create(self.path("out")).unwrap())
                .stderr(log)
                .spawn()
                .unwrap(),
        )
    }

    pub fn start(&self) -> Daemon {
        let daemon = self.spawn(self.command(&["run"]));
        self.wait_for_log("watching");
        daemon
    }

    /// Starts the daemon on the one file in the inbox, and freezes it once it has stored some of
    /// the reviews. `None` if by then it has stored more than `at_most`.
    pub fn freeze_while_reading(&self, at_most: usize) -> Option<Daemon> {
        let daemon = self.start();
        self.wait_for("SELECT added > 0 FROM files", "1");
        daemon.freeze();
        // It may have been frozen with a lock that keeps readers out. That is too late as well.
        let sql = format!("PRAGMA busy_timeout = 0; SELECT added <= {at_most} FROM files");
        let answer = Shell::open(&self.database(), true).and_then(|mut shell| shell.run(&sql));
        answer
            .is_ok_and(|rows| rows == ["0", "1"])
            .then_some(daemon)
    }

    /// Runs `run --once` and kills it, again and again, until one ends by itself. Each may live
    /// longer than the last, so that every stage is met on a machine of any speed. Returns how many
    /// were killed.
    pub fn kill_runs_until_one_ends(&self) -> u32 {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut longest = Duration::from_millis(10);
        let mut kills = 0;
        loop {
            let mut run = self.spawn(self.command(&["run", "--once"]));
            std::thread::sleep(longest.mul_f64(0.25 + 0.75 * rng.f64()));
            if let Some(status) = run.0.try_wait().unwrap() {
                assert!(status.success(), "{}", self.log());
                return kills;
            }
            kills += 1;
            longest = longest.mul_f64(1.3);
            assert!(longest < PATIENCE, "no run gets to its end");
        }
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.path("log")).unwrap()
    }

    #[track_caller]
    pub fn wait_for_log(&self, text: &str) {
        wait_until(&format!("the log says {text}"), || {
            self.log().contains(text)
        });
    }

    #[track_caller]
    pub fn rows(&self, sql: &str) -> Vec<String> {
        Shell::open(&self.database(), true)
            .unwrap()
            .run(sql)
            .unwrap()
    }

    #[track_caller]
    pub fn value(&self, sql: &str) -> String {
        self.rows(sql).join("\n")
    }

    #[track_caller]
    pub fn number(&self, sql: &str) -> f64 {
        self.value(sql).parse().unwrap()
    }

    #[track_caller]
    pub fn wait_for(&self, sql: &str, expected: &str) {
        let answer = || {
            Shell::open(&self.database(), true)
                .and_then(|mut shell| shell.run(sql))
                .map(|rows| rows.join("\n"))
        };
        wait_until(&format!("{sql} gives {expected}"), || {
            answer().is_ok_and(|answer| answer == expected)
        });
    }

    #[track_caller]
    pub fn wait_for_reviews(&self, count: usize) {
        self.wait_for("SELECT count(*) FROM results", &count.to_string());
    }
}

/// Killed when dropped.
pub struct Daemon(pub Child);

impl Daemon {
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }

    /// Returns once all of its threads stand still.
    pub fn freeze(&self) {
        self.signal(Signal::STOP);
        waitpid(Some(Pid::from_child(&self.0)), WaitOptions::UNTRACED).unwrap();
    }

    pub fn thaw(&self) {
        self.signal(Signal::CONT);
    }

    pub fn stop(mut self) -> ExitStatus {
        self.signal(Signal::TERM);
        self.0.wait().unwrap()
    }

    pub fn bytes_read(&self) -> u64 {
        let io = fs::read_to_string(format!("/proc/{}/io", self.0.id())).unwrap();
        io.lines()
            .find_map(|line| line.strip_prefix("rchar: "))
            .unwrap()
            .parse()
            .unwrap()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

/// A small disk of its own, which only root can mount. Unmounted when dropped.
pub struct Disk(PathBuf);

impl Disk {
    pub fn mount(path: PathBuf, size: &str) -> Self {
        fs::create_dir_all(&path).unwrap();
        let disk = Self(path);
        disk.mount_with(&format!("size={size}"));
        disk
    }

    pub fn resize(&self, size: &str) {
        self.mount_with(&format!("remount,size={size}"));
    }

    fn mount_with(&self, options: &str) {
        let mut mount = Command::new("mount");
        mount
            .args(["-t", "tmpfs", "-o", options, "tmpfs"])
            .arg(&self.0);
        assert!(mount.status().unwrap().success());
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("-l").arg(&self.0).status();
    }
}
