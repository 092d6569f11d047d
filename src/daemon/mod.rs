//! The one writer of a data folder, and how commands reach it.
//!
//! The daemon and a command that finds no daemon run the same [`Engine`]; they differ only in when they stop.

mod chores;
mod commands;
mod control;
mod engine;
mod lock;
mod monitor;
mod request;
mod scanner;
mod setup;
mod systemd;
mod training;
mod waiters;
mod workspace;

use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{mpsc, oneshot};

pub use lock::{is_running, why_paused};
pub use monitor::{Observer, Progress};
pub use request::{Erasure, Reply, Request};
pub use setup::Setup;

use crate::inbox::DataFolder;
use crate::store::StoreError;
use control::Asked;
use engine::Engine;
use lock::Lock;
use request::{Message, Sender};
use setup::Mode;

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

/// For `map_err`.
fn unwritable(folder: &DataFolder) -> impl Fn(std::io::Error) -> DaemonError {
    |error| DaemonError::Folder(folder.root().display().to_string(), error)
}

/// Runs the daemon until SIGTERM or Ctrl-C. `ready` runs beside it once commands can reach it.
pub async fn serve(setup: Setup, ready: impl Future<Output = ()>) -> Result<(), DaemonError> {
    let folder = setup.folder();
    folder.create().map_err(unwritable(&folder))?;
    let Some(_daemon) = Lock::daemon(&folder).await.map_err(unwritable(&folder))? else {
        return Err(DaemonError::AlreadyRunning(
            folder.root().display().to_string(),
        ));
    };
    let _writer = Lock::wait_for_writer(&folder).await?;
    let forever = async |_| {
        ready.await;
        std::future::pending::<()>().await
    };
    run_engine(setup, Mode::Daemon, forever).await?;
    Ok(())
}

/// Has the running daemon carry out a request or, if there is none, does it here.
pub async fn submit(setup: Setup, request: Request) -> Result<Reply, DaemonError> {
    let folder = setup.folder();
    let answer = loop {
        match control::ask(&folder, &request)
            .await
            .map_err(unwritable(&folder))?
        {
            Asked::Answered(answer) => break Some(answer),
            Asked::Stopped => break None,
            Asked::NoDaemon => {}
        }
        if let Some(_writer) = Lock::writer(&folder).map_err(unwritable(&folder))? {
            let ask = async |engine| request.send_to(&engine).await;
            break run_engine(setup, Mode::Command, ask).await?.flatten();
        }
        // Another command is writing, or a daemon is starting.
        tokio::time::sleep(lock::RETRY).await;
    };
    answer
        .ok_or(DaemonError::Stopped)?
        .map_err(DaemonError::Refused)
}

/// Runs the engine until `task` is done or a signal says stop; `None` in that case.
async fn run_engine<T>(
    setup: Setup,
    mode: Mode,
    task: impl AsyncFnOnce(Sender) -> T,
) -> Result<Option<T>, DaemonError> {
    let (sender, messages) = mpsc::unbounded_channel();
    let stop = watch_signals(sender.clone(), mode)?;
    let folder = setup.folder();
    let mut engine = Engine::open(setup, mode, sender.clone(), messages).await?;
    // Only the daemon takes others' requests: a command would leave while they were still waiting.
    let _listener = match mode {
        Mode::Daemon => Some(control::listen(&folder, sender.clone())?),
        Mode::Command => None,
    };
    engine.announce();
    let outcome = tokio::select! {
        error = engine.run() => Err(error),
        value = task(sender) => Ok(Some(value)),
        _ = stop => Ok(None),
    };
    let closed = engine.close().await;
    let value = outcome?;
    closed?;
    Ok(value)
}

/// Passes SIGHUP on to the engine. The result resolves at SIGTERM or Ctrl-C.
fn watch_signals(engine: Sender, mode: Mode) -> std::io::Result<oneshot::Receiver<()>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut hangup = signal(SignalKind::hangup())?;
    let (stop, stopped) = oneshot::channel();
    tokio::spawn(async move {
        loop {
            tokio::select! {
                _ = hangup.recv() => drop(engine.send(Message::Reload)),
                _ = terminate.recv() => break,
                _ = interrupt.recv() => break,
            }
        }
        let _ = stop.send(());
        tokio::time::sleep(STOP_DEADLINE).await;
        std::process::exit(match mode {
            Mode::Daemon => 0,
            Mode::Command => 1,
        });
    });
    Ok(stopped)
}
