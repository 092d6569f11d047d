//! One training run, from a sample to a new model and new signal weights.

use std::path::Path;
use std::sync::Arc;

use super::finished::{FinishedRun, Outcome};
use super::gain;
use super::sample::Sample;
use super::weights::{self, Example};
use crate::active_models::ActiveModels;
use crate::learn::{self, Document};
use crate::model::{Model, Scorer, builtin};
use crate::settings::Settings;
use crate::signals::Tally;
use crate::store::{Result, Store};
use crate::work::contained;

/// Reading and scoring go first.
const NICENESS: i32 = 10;

/// It reads from a snapshot of its own, so that the daemon can go on writing.
pub struct Run {
    pub current: Arc<ActiveModels>,
    pub settings: Settings,
    /// The counts of reviews and labels when it began.
    pub saw: Tally,
    /// No one asked for it, and only unlabelled reviews made it due.
    pub is_routine: bool,
}

/// What a run reads from the database.
struct Material {
    sample: Sample,
    /// One for each chosen review.
    documents: Vec<Document>,
    examples: Vec<Example>,
}

impl Run {
    /// Blocks, and takes seconds of every core.
    pub fn execute(&self, database: &Path, runtime: &tokio::runtime::Handle) -> FinishedRun {
        let attempt = contained(|| {
            let material = runtime.block_on(self.gather(database));
            let material = material.map_err(|error| error.to_string())?;
            let pool = crate::work::yielding_pool("trainer", NICENESS)
                .build()
                .map_err(|error| error.to_string())?;
            Ok(pool.install(|| self.learn(&material)))
        });
        attempt
            .flatten()
            .unwrap_or_else(|reason| FinishedRun::failed(reason, self.saw))
    }

    async fn gather(&self, database: &Path) -> Result<Material> {
        let store = &mut Store::open_reader(database).await?;
        store.snapshot().await?;
        let sample = Sample::draw(store, self.settings.retrain.max_reviews).await?;
        Ok(Material {
            documents: sample.documents(store).await?,
            examples: weights::examples(store, &sample).await?,
            sample,
        })
    }

    fn learn(&self, material: &Material) -> FinishedRun {
        let mut run = self.learn_model(&material.documents);
        run.calibrated_up_to = material.sample.last_review.0;
        let promoted = self.promoted_scorer(&mut run, material);
        let scorer = promoted.as_ref().unwrap_or(&self.current.scorer);
        let old = &self.current.figures.weights;
        let learnt = weights::learn(&material.examples, &material.documents, scorer, old);
        if let Some((new, why)) = learnt
            && !(self.is_routine && gain::weights_change_little(old, &new))
        {
            run.reason = format!("{}; {why}", run.reason);
            run.weights = Some(new);
        }
        run
    }

    fn builtin(&self) -> Option<Arc<Model>> {
        builtin().filter(|_| self.settings.model.builtin)
    }

    fn learn_model(&self, documents: &[Document]) -> FinishedRun {
        let retrained = learn::retrain(
            documents,
            &self.current.scorer,
            self.builtin(),
            &self.settings.learning(),
            self.settings.verdict,
        );
        match retrained {
            Ok(retrained) => FinishedRun::of(retrained, self.saw),
            Err(error) => FinishedRun::failed(error.to_string(), self.saw),
        }
    }

    /// The scorer of the run's model, if that is promoted. A routine run whose model changes little
    /// is held back here, since promoting it would rewrite every verdict.
    fn promoted_scorer(&self, run: &mut FinishedRun, material: &Material) -> Option<Scorer> {
        if run.outcome != Outcome::Promoted {
            return None;
        }
        let scorer = Scorer::new(
            Some(run.model.clone()?),
            self.builtin(),
            self.settings.verdict,
        );
        let Material {
            sample, documents, ..
        } = material;
        if self.is_routine && gain::model_changes_little(&self.current, &scorer, sample, documents)
        {
            run.outcome = Outcome::HeldBack;
            run.reason = "it is so like the model in use that rescoring is not worth it".into();
            run.model = None;
            return None;
        }
        Some(scorer)
    }
}
