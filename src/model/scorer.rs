//! The one scorer: the active model, the built-in one beside it, and the false alarm rate they share.

use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{
    Abstention, Alarm, Explanation, FakeKind, KindEvidence, Model, ModelKind, Opinion, explain,
    sigmoid,
};
use crate::review::Provenance;
use crate::text::Analyzer;

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct VerdictOptions {
    pub false_alarm_rate: f32,
}

/// Out-of-fold log-odds of the texts a model trained on, by their print.
pub type HeldOut = HashMap<u64, f32>;

struct Voice {
    model: Arc<Model>,
    held_out: HeldOut,
    /// Indexed by whether a second model shares the rate: the excess for `suspicious` and for `likely_fake`.
    thresholds: [[f32; 2]; 2],
}

impl Voice {
    fn new(model: Arc<Model>, held_out: HeldOut, rate: f32) -> Self {
        Self {
            thresholds: [rate, rate / 2.0].map(|rate| model.calibration.thresholds(rate)),
            model,
            held_out,
        }
    }

    fn log_odds(&self, analyzer: &Analyzer) -> Result<f32, Abstention> {
        let fresh = self.model.judge(analyzer)?;
        Ok(self
            .held_out
            .get(&analyzer.shape().print)
            .copied()
            .unwrap_or(fresh))
    }

    fn kind(&self) -> FakeKind {
        match self.model.kind {
            ModelKind::Trained => FakeKind::Taught,
            _ => FakeKind::Machine,
        }
    }

    fn evidence(&self, log_odds: f32, analyzer: &Analyzer, shared: bool) -> KindEvidence {
        let excess = self.model.calibration.excess(log_odds, analyzer.shape());
        let [suspicious, strong] = self.thresholds[usize::from(shared)];
        let alarm = match excess {
            _ if excess > strong => Alarm::Strong,
            _ if excess > suspicious => Alarm::Suspicious,
            _ => Alarm::Quiet,
        };
        KindEvidence {
            log_ratio: log_odds.clamp(-20.0, 20.0),
            alarm,
        }
    }
}

pub struct Scorer {
    /// The active model first. The built-in one follows only beside a model trained on labels.
    voices: Vec<Voice>,
}

impl Scorer {
    pub fn new(
        active: Option<(Arc<Model>, HeldOut)>,
        builtin: Option<Arc<Model>>,
        options: VerdictOptions,
    ) -> Self {
        let second = builtin.filter(|_| {
            active
                .as_ref()
                .is_none_or(|(model, _)| model.kind == ModelKind::Trained)
        });
        let models = active
            .into_iter()
            .chain(second.map(|model| (model, HeldOut::default())));
        Self {
            voices: models
                .map(|(model, held_out)| Voice::new(model, held_out, options.false_alarm_rate))
                .collect(),
        }
    }

    /// The model that gives `text_score`.
    pub fn model(&self) -> Option<&Arc<Model>> {
        self.voices.first().map(|voice| &voice.model)
    }

    /// By kind: the estimated share of fakes in the site's stream, among the reviews for which that kind speaks.
    pub fn shares(&self) -> [f32; 3] {
        let mut shares = [0.01; 3];
        for voice in self
            .voices
            .iter()
            .filter(|voice| voice.kind() == FakeKind::Taught)
        {
            shares[FakeKind::Taught as usize] = voice.model.fake_share;
        }
        shares
    }

    /// What that model makes of a text, out of fold if it trained on it.
    pub fn log_odds(&self, analyzer: &mut Analyzer, text: &str) -> Option<f32> {
        let voice = self.voices.first()?;
        analyzer.read(text);
        with_stems(analyzer, &voice.model, |read| voice.log_odds(read)).ok()
    }

    pub fn held_out(&self, print: u64) -> bool {
        self.voices
            .first()
            .is_some_and(|voice| voice.held_out.contains_key(&print))
    }

    /// Judges the text that the analyzer has just read. A flag comes with the phrases that raised it.
    pub fn judge(
        &self,
        analyzer: &mut Analyzer,
        provenance: Provenance,
    ) -> (Opinion, Option<String>) {
        let (opinion, model) = self.weigh(analyzer, provenance);
        let flagged = model.filter(|_| {
            opinion
                .loudest()
                .is_some_and(|(_, it)| it.alarm != Alarm::Quiet)
        });
        (
            opinion,
            flagged.and_then(|model| {
                with_stems(analyzer, model, |read| explain::top_phrases(model, read))
            }),
        )
    }

    /// The opinion, and every phrase that pushed either way in the model behind it.
    pub fn explain(&self, text: &str, provenance: Provenance) -> Explanation {
        let analyzer = &mut Analyzer::default();
        analyzer.read(text);
        let (opinion, model) = self.weigh(analyzer, provenance);
        let phrases =
            model.map(|model| with_stems(analyzer, model, |read| explain::phrases(model, read)));
        Explanation {
            opinion,
            text: analyzer.text().into(),
            phrases: phrases.unwrap_or_default(),
        }
    }

    fn weigh(&self, analyzer: &mut Analyzer, provenance: Provenance) -> (Opinion, Option<&Model>) {
        let mut heard = [None, None];
        let mut abstention = None;
        if analyzer.text().is_empty() {
            abstention = Some(Abstention::NoText);
        } else if provenance.translated {
            abstention = Some(Abstention::Translated);
        } else {
            for (voice, heard) in self.voices.iter().zip(&mut heard) {
                if provenance.before_chat_models
                    && voice.kind() == FakeKind::Machine
                    && self.voices.len() > 1
                {
                    continue;
                }
                match with_stems(analyzer, &voice.model, |read| voice.log_odds(read)) {
                    Ok(log_odds) => *heard = Some((voice, log_odds)),
                    Err(why) => abstention = abstention.or(Some(why)),
                }
            }
        }
        let shared = heard.iter().all(Option::is_some);
        let mut opinion = Opinion {
            about_lodging: analyzer.is_about_lodging(),
            cut_off: provenance.cut_off,
            ..Opinion::default()
        };
        for (voice, log_odds) in heard.into_iter().flatten() {
            opinion.score = opinion.score.or(Some(sigmoid(log_odds)));
            let kind = match voice.kind() {
                FakeKind::Machine if provenance.before_chat_models => FakeKind::Paid,
                kind => kind,
            };
            opinion.evidence[kind as usize] = Some(voice.evidence(log_odds, analyzer, shared));
        }
        if opinion.score.is_none() {
            opinion.abstention = abstention.or(Some(Abstention::NoModel));
        }
        let taught = opinion
            .loudest()
            .is_some_and(|(kind, _)| kind == FakeKind::Taught);
        let voice = if taught {
            self.voices.first()
        } else {
            self.voices.last()
        };
        (
            opinion,
            voice
                .filter(|_| opinion.score.is_some())
                .map(|voice| &*voice.model),
        )
    }
}

/// Runs `work` on the text as `model` reads it, and leaves the analyzer unstemmed for the other model.
fn with_stems<T>(analyzer: &mut Analyzer, model: &Model, work: impl FnOnce(&Analyzer) -> T) -> T {
    if !model.stemming {
        return work(analyzer);
    }
    let text = analyzer.text().to_owned();
    analyzer.stem();
    let result = work(analyzer);
    analyzer.read(&text);
    result
}
