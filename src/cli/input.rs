//! Opens a file named on the command line, to be read as the daemon would read it.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use super::Context;
use crate::formats::{self, Entry, Input, Plan, ReadError, Summary};

pub fn open(path: &Path) -> Result<Input> {
    if path == Path::new("-") {
        return Ok(Input::Stream(Box::new(std::io::stdin())));
    }
    let file = File::open(path)?;
    // A pipe, as from `<(zcat ...)`, cannot seek.
    Ok(if file.metadata()?.is_file() {
        Input::File(file)
    } else {
        Input::Stream(Box::new(file))
    })
}

/// Patterns and label folders apply to a file in the inbox by its path there, and to any other by its name.
pub fn name_for_rules(context: &Context, path: &Path) -> PathBuf {
    let under_inbox = || {
        let inbox = context.folder.inbox().canonicalize().ok()?;
        Some(
            path.canonicalize()
                .ok()?
                .strip_prefix(inbox)
                .ok()?
                .to_owned(),
        )
    };
    under_inbox().unwrap_or_else(|| path.file_name().unwrap_or_default().into())
}

pub fn plan(context: &Context, path: &Path) -> Plan {
    crate::ingest::plan(&context.settings.files, &name_for_rules(context, path))
}

/// Folds every entry into a state, starting again with a new one if a late row calls for a reread.
pub fn fold<S: Default>(
    path: &Path,
    mut plan: Plan,
    mut each: impl FnMut(&mut S, Entry),
) -> Result<(S, Summary)> {
    let mut attempt = || loop {
        let input = open(path)?;
        let mut state = S::default();
        plan.single_pass = matches!(input, Input::Stream(_));
        let mut deliver = |entry| {
            each(&mut state, entry);
            true
        };
        match formats::read(input, &plan, &mut deliver) {
            Err(ReadError::Reread(Some(witness))) => plan.witnesses.push(witness),
            outcome => return anyhow::Ok((state, outcome?)),
        }
    };
    attempt().with_context(|| path.display().to_string())
}
