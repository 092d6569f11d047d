//! The one scorer: the active model, the built-in one beside it, and the false alarm rate that their detectors share.

use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::explain::{self, Phrase};
use super::{
    Abstention, Alarm, Detector, Explanation, FakeKind, KindEvidence, Margins, Model, ModelKind,
    Opinion, Panel, USUAL_SHARE, Weights, sigmoid,
};
use crate::review::Provenance;
use crate::text::Analyzer;

const KINDS: usize = FakeKind::ALL.len();
/// By kind, its part of the false alarm rate when several speak. The detector of paid reviews learnt from one study,
/// and overruns its part on other sites.
const RATE_PARTS: [f32; KINDS] = [3.0, 1.0, 3.0];
/// The weight of evidence for fake from a detector that was calibrated elsewhere. It takes a false alarm rate of 1% for
/// 3%, which is about the worst that a site left out of training has shown.
const TRUST_ELSEWHERE: f32 = 0.75;

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct VerdictOptions {
    pub false_alarm_rate: f32,
}

/// Out-of-fold log-odds of the texts that a model trained on, by [`held_out_key`]. A model without any was not
/// trained on this site.
pub type HeldOut = HashMap<u64, f32>;

/// The kind is in the last two bits.
pub fn held_out_key(kind: FakeKind, opening: u64) -> u64 {
    opening & !3 | kind as u64
}

/// Whether a score says anything about unseen reviews.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Acquaintance {
    Unseen,
    /// Trained on, and scored out of fold.
    HeldOut,
    TrainedOn,
    /// The model keeps no record of what it trained on.
    Unknown,
}

/// One panel in use.
struct Source {
    model: Arc<Model>,
    panel: usize,
    /// Its calibration and shares come from this site.
    local: bool,
    /// For each detector, and each set of kinds that speak, as bits: the excesses of the two alarms.
    thresholds: Vec<[[f32; 2]; 1 << KINDS]>,
}

impl Source {
    fn new(model: &Arc<Model>, panel: usize, trained_here: bool, rate: f32) -> Self {
        let thresholds = |detector: &Detector| {
            let own = detector.kind as usize;
            std::array::from_fn(|speakers: usize| {
                let sharing = (0..KINDS).filter(|&kind| kind == own || speakers >> kind & 1 == 1);
                let parts: f32 = sharing.map(|kind| RATE_PARTS[kind]).sum();
                detector
                    .calibration
                    .thresholds(rate * RATE_PARTS[own] / parts)
            })
        };
        let Panel {
            detectors, weights, ..
        } = &model.panels[panel];
        Self {
            model: model.clone(),
            panel,
            local: trained_here && matches!(weights, Weights::Table(_)),
            thresholds: detectors.iter().map(thresholds).collect(),
        }
    }

    fn panel(&self) -> &Panel {
        &self.model.panels[self.panel]
    }
}

/// What one detector made of a text.
#[derive(Clone, Copy)]
struct Finding<'a> {
    source: &'a Source,
    detector: usize,
    log_odds: f32,
}

impl Finding<'_> {
    fn detector(&self) -> &Detector {
        &self.source.panel().detectors[self.detector]
    }

    fn evidence(&self, analyzer: &Analyzer, speakers: usize) -> KindEvidence {
        let calibration = &self.detector().calibration;
        let excess = calibration.excess(self.log_odds, analyzer.shape());
        let [suspicious, strong] = self.source.thresholds[self.detector][speakers];
        let ratio = calibration.log_ratio(excess);
        let trust = if self.source.local {
            1.0
        } else {
            TRUST_ELSEWHERE
        };
        KindEvidence {
            log_ratio: ratio.min(ratio * trust),
            alarm: match excess {
                _ if excess > strong => Alarm::Strong,
                _ if excess > suspicious => Alarm::Suspicious,
                _ => Alarm::Quiet,
            },
        }
    }

    fn phrases(&self, analyzer: &mut Analyzer) -> Vec<Phrase> {
        let panel = self.source.panel();
        let margins = panel.margins(analyzer).ok();
        let blend = self.detector().blend(margins.as_deref(), analyzer.shape());
        explain::phrases(panel, &blend, analyzer)
    }
}

type Findings<'a> = [Option<Finding<'a>>; KINDS];

pub struct Scorer {
    /// The active model's panels first.
    sources: Vec<Source>,
    held_out: HeldOut,
}

impl Scorer {
    /// Without `builtin`, a model learnt from labels also leaves out its adapted copy of the built-in experts.
    pub fn new(
        active: Option<(Arc<Model>, HeldOut)>,
        builtin: Option<Arc<Model>>,
        options: VerdictOptions,
    ) -> Self {
        let rate = options.false_alarm_rate;
        let (active, held_out) = active.unzip();
        let held_out = held_out.unwrap_or_default();
        let mut sources = Vec::new();
        if let Some(model) = active {
            let all = builtin.is_some() || model.kind != ModelKind::Trained;
            let used = (0..model.panels.len()).filter(|&at| at == 0 || all);
            sources.extend(used.map(|at| Source::new(&model, at, !held_out.is_empty(), rate)));
        }
        let covered = sources
            .iter()
            .any(|it| it.panel().detectors[0].kind == FakeKind::Machine);
        sources.extend(
            builtin
                .filter(|_| !covered)
                .map(|it| Source::new(&it, 0, false, rate)),
        );
        Self { sources, held_out }
    }

    /// The active model, or else the built-in one.
    pub fn model(&self) -> Option<&Arc<Model>> {
        self.sources.first().map(|source| &source.model)
    }

    pub fn held_out(&self) -> &HeldOut {
        &self.held_out
    }

    /// By kind: the estimated share of fakes in the site's stream, among the reviews for which that kind speaks.
    pub fn shares(&self) -> [f32; KINDS] {
        let mut shares = [USUAL_SHARE; KINDS];
        for source in self.sources.iter().filter(|source| source.local) {
            for detector in &source.panel().detectors {
                shares[detector.kind as usize] = detector.share;
            }
        }
        shares
    }

    /// How well the panel that gives `text_score` knows the analyzer's text.
    pub fn acquaintance(&self, analyzer: &Analyzer) -> Acquaintance {
        let leading = self.sources.first();
        leading.map_or(Acquaintance::Unseen, |it| {
            self.acquaintance_of(it, analyzer)
        })
    }

    /// Whether any panel gives the analyzer's text a score that it trained for.
    pub fn any_trained_on(&self, analyzer: &Analyzer) -> bool {
        let mut all = self
            .sources
            .iter()
            .map(|it| self.acquaintance_of(it, analyzer));
        all.any(|it| it == Acquaintance::TrainedOn)
    }

    fn acquaintance_of(&self, source: &Source, analyzer: &Analyzer) -> Acquaintance {
        let panel = source.panel();
        let held_out = self.out_of_fold(panel, panel.detectors[0].kind, analyzer);
        match &panel.trained_on {
            _ if held_out.is_some() => Acquaintance::HeldOut,
            Some(roster) if roster.contains(analyzer.opening()) => Acquaintance::TrainedOn,
            None if self.held_out.is_empty() => Acquaintance::Unknown,
            _ => Acquaintance::Unseen,
        }
    }

    fn out_of_fold(&self, panel: &Panel, kind: FakeKind, analyzer: &Analyzer) -> Option<f32> {
        if self.held_out.is_empty() {
            return None;
        }
        let key = match panel.weights {
            Weights::Table(_) => held_out_key(kind, analyzer.opening()),
            Weights::Format1(_) => analyzer.shape().print,
        };
        self.held_out.get(&key).copied()
    }

    /// Judges the text that the analyzer has just read.
    pub fn opinion(&self, analyzer: &mut Analyzer, provenance: Provenance) -> Opinion {
        self.weigh(analyzer, provenance).0
    }

    /// The opinion, and with any alarm the phrases that raised the loudest.
    pub fn judge(
        &self,
        analyzer: &mut Analyzer,
        provenance: Provenance,
    ) -> (Opinion, Option<String>) {
        let (opinion, findings) = self.weigh(analyzer, provenance);
        // The item may yet turn out to be a place to stay.
        let of_lodging = Opinion {
            about_lodging: true,
            ..opinion
        };
        let alarmed = opinion.alarmed().or_else(|| of_lodging.alarmed());
        let finding = alarmed.and_then(|kind| findings[kind as usize]);
        let phrases = finding.and_then(|it| explain::quote(it.phrases(analyzer), analyzer.text()));
        (opinion, phrases)
    }

    /// The opinion, and the phrases that pushed either way in the loudest detector.
    pub fn explain(&self, text: &str, provenance: Provenance) -> Explanation {
        self.explain_of_item(text, provenance, None)
    }

    pub fn explain_of_item(
        &self,
        text: &str,
        provenance: Provenance,
        item: Option<&str>,
    ) -> Explanation {
        let analyzer = &mut Analyzer::default();
        analyzer.read(text);
        let (opinion, findings) = self.weigh(analyzer, provenance);
        let opinion = opinion.of_item(item);
        let finding = opinion
            .loudest()
            .and_then(|(kind, _)| findings[kind as usize]);
        let phrases = finding.map(|it| it.phrases(analyzer)).unwrap_or_default();
        Explanation::new(opinion, analyzer.text(), phrases)
    }

    fn weigh(&self, analyzer: &mut Analyzer, provenance: Provenance) -> (Opinion, Findings<'_>) {
        let mut opinion = Opinion {
            about_lodging: analyzer.is_about_lodging(),
            cut_off: provenance.cut_off,
            ..Opinion::default()
        };
        let findings = match self.find(analyzer, provenance) {
            Ok(findings) => findings,
            Err(why) => {
                opinion.abstention = Some(why);
                return (opinion, [None; KINDS]);
            }
        };
        let counts = |kind| kind != FakeKind::Paid || opinion.about_lodging;
        let counted = FakeKind::ALL.map(|kind| findings[kind as usize].filter(|_| counts(kind)));
        let speakers = counted
            .iter()
            .rfold(0, |bits, it| bits << 1 | usize::from(it.is_some()));
        opinion.evidence = findings.map(|it| it.map(|it| it.evidence(analyzer, speakers)));
        opinion.score = Some(text_score(&counted));
        (opinion, findings)
    }

    /// The first panel that has a detector for a kind speaks for it.
    fn find(
        &self,
        analyzer: &mut Analyzer,
        provenance: Provenance,
    ) -> Result<Findings<'_>, Abstention> {
        if analyzer.text().is_empty() {
            return Err(Abstention::NoText);
        }
        if provenance.translated {
            return Err(Abstention::Translated);
        }
        let mut outcome = Err(None);
        for source in &self.sources {
            outcome = match (source.panel().margins(analyzer), outcome) {
                (Ok(margins), earlier) => {
                    let mut findings = earlier.unwrap_or([None; KINDS]);
                    self.consult(source, &margins, analyzer, &mut findings);
                    Ok(findings)
                }
                (Err(why), Err(first)) => Err(first.or(Some(why))),
                (Err(_), earlier) => earlier,
            };
        }
        let mut findings = outcome.map_err(|why| why.unwrap_or(Abstention::NoModel))?;
        if provenance.before_chat_models {
            findings[FakeKind::Machine as usize] = None;
        }
        Ok(findings)
    }

    fn consult<'a>(
        &self,
        source: &'a Source,
        margins: &Margins,
        analyzer: &Analyzer,
        findings: &mut Findings<'a>,
    ) {
        let shape = analyzer.shape();
        for (at, detector) in source.panel().detectors.iter().enumerate() {
            let finding = &mut findings[detector.kind as usize];
            if finding.is_none() && detector.knows(shape.language) {
                let held_out = self.out_of_fold(source.panel(), detector.kind, analyzer);
                *finding = Some(Finding {
                    source,
                    detector: at,
                    log_odds: held_out.unwrap_or_else(|| detector.log_odds(margins, shape)),
                });
            }
        }
    }
}

/// The detector that learnt from the user's labels has the last word. Otherwise each kind is equally likely, and a text
/// that can be of none scores zero.
fn text_score(findings: &Findings) -> f32 {
    if let Some(taught) = findings[FakeKind::Taught as usize] {
        return sigmoid(taught.log_odds);
    }
    let kinds = findings.iter().flatten().count().max(1) as f32;
    let odds = findings.iter().flatten().map(|it| it.log_odds.exp());
    let mean = odds.fold(0.0, |sum, odds| sum + odds) / kinds;
    1.0 / (1.0 + mean.recip())
}
