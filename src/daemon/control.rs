//! A Unix socket in the data folder, over which commands hand their work to the daemon. Only its owner may connect.

use std::fs::{File, Permissions};
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{UnixListener, UnixStream};
use tokio::task::JoinHandle;

use super::request::{Answer, Request, Sender};
use crate::inbox::DataFolder;

const NAME: &str = ".control";
/// After a failure to accept, as when no file descriptor is free.
const ACCEPT_RETRY: Duration = Duration::from_millis(100);

/// A socket's path may not pass 107 bytes, so it is reached through an open handle on its folder.
fn short_path(folder: &File) -> String {
    format!("/proc/self/fd/{}/{NAME}", folder.as_raw_fd())
}

/// Stops listening, and removes the socket, when dropped.
pub struct Listener {
    path: PathBuf,
    task: JoinHandle<()>,
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.task.abort();
        let _ = std::fs::remove_file(&self.path);
    }
}

pub fn listen(folder: &DataFolder, engine: Sender) -> io::Result<Listener> {
    let path = folder.root().join(NAME);
    // One left by a killed daemon; we hold the lock, so it is no one's.
    let _ = std::fs::remove_file(&path);
    let handle = File::open(folder.root())?;
    let listener = UnixListener::bind(short_path(&handle))?;
    std::fs::set_permissions(&path, Permissions::from_mode(0o600))?;
    folder.hand_over_path(&path)?;
    let task = tokio::spawn(async move {
        loop {
            match listener.accept().await {
                Ok((stream, _)) => drop(tokio::spawn(answer(stream, engine.clone()))),
                Err(_) => tokio::time::sleep(ACCEPT_RETRY).await,
            }
        }
    });
    Ok(Listener { path, task })
}

async fn answer(mut stream: UnixStream, engine: Sender) -> Option<()> {
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes).await.ok()?;
    let answer = match serde_json::from_slice::<Request>(&bytes) {
        Ok(request) => request.send_to(&engine).await?,
        Err(_) => Err("the daemon is another version of shillwatch; restart it".into()),
    };
    let bytes = serde_json::to_vec(&answer).ok()?;
    stream.write_all(&bytes).await.ok()
}

pub enum Asked {
    NoDaemon,
    /// The daemon stopped before it answered.
    Stopped,
    Answered(Answer),
}

pub async fn ask(folder: &DataFolder, request: &Request) -> io::Result<Asked> {
    let handle = File::open(folder.root())?;
    match UnixStream::connect(short_path(&handle)).await {
        Ok(stream) => Ok(exchange(stream, request)
            .await
            .map_or(Asked::Stopped, Asked::Answered)),
        Err(error) => match error.kind() {
            ErrorKind::NotFound | ErrorKind::ConnectionRefused => Ok(Asked::NoDaemon),
            _ => Err(error),
        },
    }
}

async fn exchange(mut stream: UnixStream, request: &Request) -> io::Result<Answer> {
    stream.write_all(&serde_json::to_vec(request)?).await?;
    stream.shutdown().await?;
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes).await?;
    Ok(serde_json::from_slice(&bytes)?)
}
