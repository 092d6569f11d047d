//! The one writer of a data folder, and how commands reach it.
//!
//! The daemon and a command that finds no daemon run the same [`Engine`]; they differ only in when they stop.

mod commands;
mod control;
mod engine;
mod lock;
mod monitor;
mod request;
mod scanner;
mod systemd;
mod training;
mod waiters;
mod workspace;

use std::sync::Arc;
use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{mpsc, oneshot};

pub use lock::{is_running, why_paused};
pub use request::{Erasure, Reply, Request};

use crate::inbox::DataFolder;
use crate::settings::{Origin, Settings};
use crate::store::StoreError;
use engine::{Engine, Mode};
use lock::Lock;
use request::Message;

/// Every step is a transaction, so leaving in the middle of one that will not yield loses nothing.
const STOP_DEADLINE: Duration = Duration::from_secs(4);

#[derive(Debug, thiserror::Error)]
pub enum DaemonError {
    #[error("another shillwatch daemon is already running on {0}")]
    AlreadyRunning(String),
    #[error("cannot write to {0}: {1}. Run this as the folder's owner or as root")]
    Folder(String, std::io::Error),
    #[error("{0}")]
    Refused(String),
    #[error("stopped before the work was done; the next run takes it up")]
    Stopped,
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// What the engine is doing, for whoever watches.
pub enum Progress<'a> {
    Working {
        activity: &'a str,
        done: u64,
        total: Option<u64>,
    },
    Idle,
    FileFinished(&'a crate::store::FileRow),
    Reloaded(&'a Settings),
}

pub type Observer = Arc<dyn Fn(Progress) + Send + Sync>;

pub struct Setup {
    pub origin: Origin,
    pub settings: Settings,
    pub observer: Observer,
}

impl Setup {
    fn folder(&self) -> DataFolder {
        DataFolder::new(&self.settings.data)
    }

    fn unwritable(&self, error: std::io::Error) -> DaemonError {
        DaemonError::Folder(self.settings.data.display().to_string(), error)
    }
}

/// Runs the daemon until SIGTERM or Ctrl-C. `ready` runs beside it once commands can reach it.
pub async fn serve(setup: Setup, ready: impl Future<Output = ()>) -> Result<(), DaemonError> {
    let folder = setup.folder();
    folder.create().map_err(|error| setup.unwritable(error))?;
    let daemon = Lock::daemon(&folder)
        .await
        .map_err(|error| setup.unwritable(error))?;
    let _daemon =
        daemon.ok_or_else(|| DaemonError::AlreadyRunning(folder.root().display().to_string()))?;
    let _writer = Lock::wait_for_writer(&folder).await?;
    let beside = async |_| {
        ready.await;
        std::future::pending().await
    };
    host(setup, Mode::Daemon, beside)
        .await
        .map(|_: Option<()>| ())
}

/// Has the running daemon carry out a request or, if there is none, does it here.
pub async fn submit(setup: Setup, request: Request) -> Result<Reply, DaemonError> {
    let folder = setup.folder();
    let reply = loop {
        if let Some(reply) = control::ask(&folder, &request)
            .await
            .map_err(|error| setup.unwritable(error))?
        {
            break reply;
        }
        if let Some(_writer) = Lock::writer(&folder).map_err(|error| setup.unwritable(error))? {
            let ask = async |messages: mpsc::UnboundedSender<Message>| {
                let (reply, replied) = oneshot::channel();
                drop(messages.send(Message::Request(request, reply)));
                replied.await.ok()
            };
            break host(setup, Mode::Command, ask).await?.flatten();
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    };
    reply
        .ok_or(DaemonError::Stopped)?
        .map_err(DaemonError::Refused)
}

/// Runs the engine until `task` is done or a signal says stop; `None` in that case.
async fn host<T>(
    setup: Setup,
    mode: Mode,
    task: impl AsyncFnOnce(mpsc::UnboundedSender<Message>) -> T,
) -> Result<Option<T>, DaemonError> {
    let (sender, messages) = mpsc::unbounded_channel();
    let stop = watch_signals(sender.clone(), mode)?;
    let folder = setup.folder();
    let mut engine = Engine::open(setup, mode, sender.clone(), messages).await?;
    // Only the daemon takes others' requests: a command would leave while they were still waiting.
    let _listener = (mode == Mode::Daemon)
        .then(|| control::listen(&folder, sender.clone()))
        .transpose()?;
    engine.announce();
    let outcome = tokio::select! {
        error = engine.run() => Err(error.into()),
        value = task(sender) => Ok(Some(value)),
        _ = stop => Ok(None),
    };
    let closed = engine.close().await;
    outcome.and_then(|value| Ok(closed.map(|()| value)?))
}

/// Passes SIGHUP on to the engine. The result resolves at SIGTERM or Ctrl-C.
fn watch_signals(
    messages: mpsc::UnboundedSender<Message>,
    mode: Mode,
) -> std::io::Result<oneshot::Receiver<()>> {
    let [mut terminate, mut interrupt, mut hangup] = [
        signal(SignalKind::terminate())?,
        signal(SignalKind::interrupt())?,
        signal(SignalKind::hangup())?,
    ];
    let (stop, stopped) = oneshot::channel();
    tokio::spawn(async move {
        loop {
            tokio::select! {
                _ = hangup.recv() => drop(messages.send(Message::Reload)),
                _ = terminate.recv() => break,
                _ = interrupt.recv() => break,
            }
        }
        let _ = stop.send(());
        tokio::time::sleep(STOP_DEADLINE).await;
        std::process::exit(i32::from(mode == Mode::Command));
    });
    Ok(stopped)
}
