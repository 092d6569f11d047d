//! The notify protocol. Without `NOTIFY_SOCKET` every call does nothing.

use std::time::{Duration, Instant};

use sd_notify::NotifyState;

pub struct Systemd {
    enabled: bool,
    /// A third of the watchdog's limit.
    pub heartbeat: Option<Duration>,
    fed: Instant,
    status: String,
}

impl Systemd {
    pub fn new(enabled: bool) -> Self {
        let heartbeat = sd_notify::watchdog_enabled()
            .filter(|_| enabled)
            .map(|limit| limit / 3);
        Self {
            enabled,
            heartbeat,
            fed: Instant::now(),
            status: String::new(),
        }
    }

    pub fn send(&self, state: NotifyState) {
        if self.enabled
            && let Err(error) = sd_notify::notify(&[state])
        {
            tracing::debug!(%error, "cannot notify systemd");
        }
    }

    pub fn feed_watchdog(&mut self) {
        if self
            .heartbeat
            .is_some_and(|heartbeat| self.fed.elapsed() >= heartbeat / 2)
        {
            self.fed = Instant::now();
            self.send(NotifyState::Watchdog);
        }
    }

    pub fn status(&mut self, status: String) {
        if status != self.status {
            self.send(NotifyState::Status(&status));
            self.status = status;
        }
    }
}
