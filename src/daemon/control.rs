//! A Unix socket in the data folder, over which commands hand their work to the daemon. Only its owner may connect.

use std::fs::{File, Permissions};
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::{mpsc, oneshot};

use super::request::{Answer, Message, Request};
use crate::inbox::DataFolder;

const NAME: &str = ".control";

/// A socket's path may not pass 107 bytes, so it is reached through an open handle on its folder.
fn address(folder: &DataFolder) -> io::Result<(File, String)> {
    let handle = File::open(folder.root())?;
    let path = format!("/proc/self/fd/{}/{NAME}", handle.as_raw_fd());
    Ok((handle, path))
}

/// Stops listening, and removes the socket, when dropped.
pub struct Listener(PathBuf, tokio::task::JoinHandle<()>);

impl Drop for Listener {
    fn drop(&mut self) {
        self.1.abort();
        let _ = std::fs::remove_file(&self.0);
    }
}

pub fn listen(
    folder: &DataFolder,
    messages: mpsc::UnboundedSender<Message>,
) -> io::Result<Listener> {
    let ((_handle, address), path) = (address(folder)?, folder.root().join(NAME));
    // One left by a killed daemon; we hold the lock, so it is no one's.
    let _ = std::fs::remove_file(&path);
    let listener = UnixListener::bind(address)?;
    std::fs::set_permissions(&path, Permissions::from_mode(0o600))?;
    folder.hand_over_path(&path)?;
    let accept = async move {
        loop {
            match listener.accept().await {
                Ok((stream, _)) => drop(tokio::spawn(answer(stream, messages.clone()))),
                Err(_) => tokio::time::sleep(std::time::Duration::from_millis(100)).await,
            }
        }
    };
    Ok(Listener(path, tokio::spawn(accept)))
}

async fn answer(mut stream: UnixStream, messages: mpsc::UnboundedSender<Message>) -> Option<()> {
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes).await.ok()?;
    let answer = match serde_json::from_slice(&bytes) {
        Ok(request) => {
            let (reply, replied) = oneshot::channel();
            messages.send(Message::Request(request, reply)).ok()?;
            replied.await.ok()?
        }
        Err(_) => Err("the daemon is another version of shillwatch; restart it".into()),
    };
    stream
        .write_all(&serde_json::to_vec(&answer).ok()?)
        .await
        .ok()
}

/// `None` if no daemon listens; `Some(None)` if it stopped before it answered.
pub async fn ask(folder: &DataFolder, request: &Request) -> io::Result<Option<Option<Answer>>> {
    let (_handle, address) = address(folder)?;
    let mut stream = match UnixStream::connect(address).await {
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::NotFound | ErrorKind::ConnectionRefused
            ) =>
        {
            return Ok(None);
        }
        connected => connected?,
    };
    let mut bytes = Vec::new();
    let exchange = async {
        stream.write_all(&serde_json::to_vec(request)?).await?;
        stream.shutdown().await?;
        stream.read_to_end(&mut bytes).await
    };
    Ok(Some(
        exchange
            .await
            .ok()
            .and_then(|_| serde_json::from_slice(&bytes).ok()),
    ))
}
