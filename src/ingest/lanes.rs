//! Takes files from the queue through their lane: first they are surveyed, then read.

use std::time::Duration;

use rayon::prelude::*;
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout_at};

use super::queue::{LANES, Queued};
use super::reader::ReaderThread;
use super::survey::{Relative, Survey};
use super::{Finished, Ingest, Target, Ticket, identify};
use crate::inbox::OpenError;
use crate::store::Result;

/// The longest that one transaction gathers records.
const STEP: Duration = Duration::from_millis(250);

type Surveyed = std::result::Result<Survey, OpenError>;

#[derive(Default)]
pub(super) enum Lane {
    #[default]
    Idle,
    Surveying {
        files: Vec<Queued>,
        surveys: JoinHandle<Vec<Surveyed>>,
    },
    Reading {
        ticket: Ticket,
        reader: ReaderThread,
    },
}

impl Lane {
    pub fn surveyed(&self) -> &[Queued] {
        match self {
            Self::Surveying { files, .. } => files,
            _ => &[],
        }
    }
}

impl Ingest {
    fn oldest_in(&self, lane: usize) -> Option<Ticket> {
        match &self.lanes[lane] {
            Lane::Idle => self.queue.oldest(lane),
            Lane::Surveying { files, .. } => files.first().map(|file| file.ticket),
            Lane::Reading { ticket, .. } => Some(*ticket),
        }
    }

    pub(super) fn first_busy_lane(&self) -> Option<usize> {
        (0..LANES).find(|&lane| self.oldest_in(lane).is_some())
    }

    pub fn is_busy(&self) -> bool {
        self.first_busy_lane().is_some()
    }

    pub fn has_large_files(&self) -> bool {
        (1..LANES).any(|lane| self.oldest_in(lane).is_some())
    }

    fn next_lane(&mut self) -> Option<usize> {
        let first = self.first_busy_lane()?;
        let busy = (0..LANES).filter_map(|lane| Some((self.oldest_in(lane)?, lane)));
        let (_, eldest) = busy.min()?;
        let lane = if self.is_elders_turn { eldest } else { first };
        self.is_elders_turn = lane != eldest;
        Some(lane)
    }

    /// Works on one lane for a moment, and commits what came with the files' progress. False if
    /// nothing came.
    pub async fn read(&mut self, target: &mut Target<'_>) -> Result<bool> {
        let Some(lane) = self.next_lane() else {
            return Ok(false);
        };
        let deadline = Instant::now() + STEP;
        if matches!(self.lanes[lane], Lane::Idle) {
            self.lanes[lane] = self.survey(target, lane).await?;
        }
        let mut progressed = false;
        while Instant::now() < deadline {
            match &mut self.lanes[lane] {
                Lane::Idle => break,
                Lane::Surveying { files, surveys } => {
                    let Ok(surveys) = timeout_at(deadline, surveys).await else {
                        break;
                    };
                    let files = std::mem::take(files);
                    self.lanes[lane] = Lane::Idle;
                    self.lanes[lane] = self
                        .start(target, lane, files, surveys.map_err(std::io::Error::other)?)
                        .await?;
                }
                Lane::Reading { reader, .. } => {
                    match timeout_at(deadline, reader.events.recv()).await {
                        Ok(Some(event)) => self.take_event(target, event).await?,
                        Ok(None) => self.lanes[lane] = Lane::Idle,
                        Err(_) => break,
                    }
                }
            }
            progressed = true;
        }
        self.commit(target).await.map(|()| progressed)
    }

    async fn visit_relatives(&mut self, target: &mut Target<'_>, files: &[Queued]) -> Result<()> {
        let files: Vec<_> = files
            .iter()
            .map(|file| (file.path.as_path(), file.stamp))
            .collect();
        self.catalog.visit_relatives(target.store, &files).await
    }

    async fn survey(&mut self, target: &mut Target<'_>, lane: usize) -> Result<Lane> {
        let files = self.queue.take(lane);
        self.visit_relatives(target, &files).await?;
        let with_relatives = |file: &Queued| {
            let relatives = [
                self.catalog.at(&file.path),
                self.catalog.with_inode(file.stamp.inode),
            ];
            let relatives = relatives
                .into_iter()
                .flatten()
                .map(|source| Relative::of(&source.tracking));
            (file.path.clone(), relatives.collect::<Vec<_>>())
        };
        let wanted: Vec<_> = files.iter().map(with_relatives).collect();
        let inbox = self.folder.inbox();
        let survey_all = move || {
            wanted
                .par_iter()
                .map(|(path, relatives)| Survey::take(&inbox, path, relatives))
                .collect()
        };
        let surveys = tokio::task::spawn_blocking(survey_all);
        Ok(Lane::Surveying { files, surveys })
    }

    /// Starts reading those of the files that need it. Their state is committed first, so that a crash
    /// leaves a trace.
    async fn start(
        &mut self,
        target: &mut Target<'_>,
        lane: usize,
        files: Vec<Queued>,
        surveys: Vec<Surveyed>,
    ) -> Result<Lane> {
        self.visit_relatives(target, &files).await?;
        let ticket = files.first().map_or(Ticket::default(), |file| file.ticket);
        let mut jobs = Vec::new();
        for (file, survey) in files.into_iter().zip(surveys) {
            let inode = survey
                .as_ref()
                .map_or(file.stamp.inode, |survey| survey.stamp.inode);
            let relatives = [self.catalog.at(&file.path), self.catalog.with_inode(inode)];
            if relatives
                .into_iter()
                .flatten()
                .any(|source| self.passes.contains_key(&source.id))
            {
                self.is_overtaken = true;
                self.queue.put_back(file.path, file.ticket);
                continue;
            }
            match survey {
                Ok(survey) => {
                    jobs.extend(self.begin_pass(target, survey, file.ticket, lane).await?)
                }
                Err(OpenError::Gone) => self.wants_scan = true,
                Err(error) => self.note_unreadable(&file, &error, lane),
            }
        }
        self.commit(target).await?;
        if jobs.is_empty() {
            return Ok(Lane::Idle);
        }
        let reader = ReaderThread::start(jobs, target.models.subscribe())?;
        Ok(Lane::Reading { ticket, reader })
    }

    fn note_unreadable(&mut self, file: &Queued, error: &OpenError, lane: usize) {
        // Being refused costs nothing, so that is tried again at every scan.
        if !matches!(error, OpenError::Denied) {
            self.retry_later(&file.path);
        }
        if let Some(id) = identify::unreadable(&mut self.catalog, &file.path, file.stamp, error) {
            let ticket = file.ticket;
            self.finished.insert(id, Finished { ticket, lane });
        }
    }
}
