//! Tells whoever watches what the engine is doing: the terminal, systemd and `status`.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

use sd_notify::NotifyState;

use super::lock::PauseNote;
use super::systemd::Systemd;
use crate::settings::Settings;
use crate::signals::Tally;
use crate::store::FileRow;

/// What the engine is doing, for whoever watches.
pub enum Progress<'a> {
    Working {
        activity: &'a str,
        done: u64,
        total: Option<u64>,
    },
    Idle,
    FileFinished(&'a FileRow),
    Reloaded(&'a Settings),
}

pub type Observer = Arc<dyn Fn(Progress) + Send + Sync>;

pub struct Monitor {
    observer: Observer,
    systemd: RefCell<Systemd>,
    /// Only the daemon leaves one.
    note: Option<PauseNote>,
    paused_by: Option<String>,
}

impl Monitor {
    pub fn new(observer: Observer, note: Option<PauseNote>) -> Self {
        Self {
            observer,
            systemd: RefCell::new(Systemd::new(note.is_some())),
            note,
            paused_by: None,
        }
    }

    pub fn tell(&self, progress: Progress) {
        (self.observer)(progress);
    }

    pub fn notify(&self, state: NotifyState) {
        self.systemd.borrow().send(state);
    }

    /// How often the watchdog must be fed.
    pub fn heartbeat(&self) -> Option<Duration> {
        self.systemd.borrow().heartbeat
    }

    /// Call only after work that got somewhere, or with nothing to do.
    pub fn feed_watchdog(&self) {
        self.systemd.borrow_mut().feed_watchdog();
    }

    /// Says what is being done, without saying that it gets anywhere.
    pub fn mention(&self, activity: &str, done: u64, total: Option<u64>) {
        self.tell(Progress::Working {
            activity,
            done,
            total,
        });
        tracing::debug!(activity, done);
        self.systemd.borrow_mut().status(activity.into());
    }

    /// The same, for work that does get somewhere.
    pub fn show(&self, activity: &str, done: u64, total: Option<u64>) {
        self.mention(activity, done, total);
        self.feed_watchdog();
    }

    pub fn idle(&self, tally: &Tally) {
        self.tell(Progress::Idle);
        let status = format!(
            "Idle; {} reviews, {} likely fake",
            tally.reviews, tally.likely_fake
        );
        self.systemd.borrow_mut().status(status);
        self.feed_watchdog();
    }

    pub fn is_paused(&self) -> bool {
        self.paused_by.is_some()
    }

    pub fn pause(&mut self, why: String) {
        if self.paused_by.as_ref() != Some(&why) {
            // The note first, so that `status` agrees with the log.
            self.note.iter().for_each(|note| note.write(&why));
            tracing::warn!(why, "paused");
        }
        self.systemd.borrow_mut().status(format!("Paused: {why}"));
        self.feed_watchdog();
        self.paused_by = Some(why);
    }

    pub fn resume(&mut self) {
        if self.paused_by.take().is_some() {
            tracing::info!("going on");
            self.note.iter().for_each(|note| note.write(""));
        }
    }
}
