//! Breaks restart loops. A file that was being read when the process ended is first read by a child process: if that
//! dies too, the file is to blame, and if not, it was only a bystander to a kill or a power cut.

use std::fs::File;
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use rustix::process::Signal;

use crate::formats::{self, Input, Plan, ReadError};
use crate::work::contained;

/// The hidden command that runs [`probe`].
pub const PROBE_COMMAND: &str = "probe";

pub(super) fn survives(file: &File, plan: &Plan) -> Result<(), ReadError> {
    let plan = serde_json::to_string(plan).expect("a plan has only plain fields");
    let mut child = Command::new("/proc/self/exe");
    child
        .args([PROBE_COMMAND, &plan])
        .stdin(file.try_clone()?)
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let asked_to_stop = [Signal::TERM, Signal::INT, Signal::HUP].map(Signal::as_raw);
    match child.status().ok().and_then(|status| status.signal()) {
        Some(signal) if !asked_to_stop.contains(&signal) => Err(ReadError::Unusable(format!(
            "reading it kills the process (signal {signal}), perhaps for lack of memory; split it or save it as CSV"
        ))),
        _ => Ok(()),
    }
}

/// Reads standard input to its end, and keeps nothing. Only dying counts as failure.
pub fn probe(plan: &str) -> std::io::Result<()> {
    let (plan, file): (Plan, _) = (
        serde_json::from_str(plan)?,
        std::io::stdin().as_fd().try_clone_to_owned()?,
    );
    drop(contained(|| {
        formats::read(Input::File(file.into()), &plan, &mut |_| true)
    }));
    Ok(())
}
