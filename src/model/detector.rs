//! Joins the margins of several experts into the log-odds of one kind of fake.

use serde::{Deserialize, Serialize};

use super::{Calibration, Cells, FakeKind, Margins, format1};
use crate::text::{Language, Shape};

/// The share of each kind of fake that is assumed of a site until a retrain has measured it.
pub const USUAL_SHARE: f32 = 0.01;

#[derive(Clone, Serialize, Deserialize)]
pub struct Expert {
    /// Its position in the panel's margins.
    pub position: usize,
    /// Where people's margins lie, which puts all experts on one scale.
    pub people: Cells,
}

/// An RBF SVC, compiled: planes that touch its decision boundary, each as the weights of the standardised margins.
///
/// The decision is the highest plane's value less one. It costs the same however many support vectors there were, and
/// where an RBF falls back to its bias, far from the data, it goes on rising. No weight is negative, so more evidence
/// never lowers it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Planes(pub Vec<Vec<f32>>);

impl Planes {
    pub fn height(plane: &[f32], point: &[f32]) -> f32 {
        plane.iter().zip(point).map(|(a, b)| a * b).sum()
    }

    pub fn decide(&self, point: &[f32]) -> f32 {
        let heights = self.0.iter().map(|plane| Self::height(plane, point));
        heights.fold(f32::MIN, f32::max) - 1.0
    }

    fn highest(&self, point: &[f32]) -> &[f32] {
        let by_height = |a: &&Vec<f32>, b: &&Vec<f32>| {
            Self::height(a, point).total_cmp(&Self::height(b, point))
        };
        self.0.iter().max_by(by_height).map_or(&[], Vec::as_slice)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Joiner {
    Planes(Planes),
    Format1(format1::Surface),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Detector {
    pub kind: FakeKind,
    pub experts: Vec<Expert>,
    pub joiner: Joiner,
    pub calibration: Calibration,
    /// The estimated share of this kind among the site's reviews that the detector speaks of.
    pub share: f32,
}

impl Expert {
    /// The experts' margins, each as its excess over people's.
    pub fn standardise(experts: &[Self], margins: &[f32], shape: Shape) -> Margins {
        let excess = |it: &Self| it.people.at(shape).excess(margins[it.position]);
        experts.iter().map(excess).collect()
    }
}

impl Detector {
    pub fn knows(&self, language: Language) -> bool {
        self.calibration.people.by_language.contains_key(&language)
    }

    /// At even prior odds.
    pub fn log_odds(&self, margins: &[f32], shape: Shape) -> f32 {
        let point = Expert::standardise(&self.experts, margins, shape);
        self.calibration.log_odds(match &self.joiner {
            Joiner::Planes(planes) => planes.decide(&point),
            Joiner::Format1(surface) => surface.at(&point),
        })
    }

    /// The say of each of the panel's experts in the decision on these margins; without any, in a typical decision.
    pub fn blend(&self, margins: Option<&[f32]>, shape: Shape) -> Margins {
        let point = margins.map(|margins| Expert::standardise(&self.experts, margins, shape));
        let plane = match (&self.joiner, &point) {
            (Joiner::Planes(planes), Some(point)) => Some(planes.highest(point)),
            _ => None,
        };
        let mut blend = Margins::new();
        for (at, expert) in self.experts.iter().enumerate() {
            blend.resize(blend.len().max(expert.position + 1), 0.0);
            blend[expert.position] =
                plane.map_or(1.0, |it| it[at]) / expert.people.at(shape).spread;
        }
        blend
    }

    pub(super) fn is_whole(&self, experts: usize) -> bool {
        let joined = match &self.joiner {
            Joiner::Planes(Planes(planes)) => {
                !planes.is_empty() && planes.iter().all(|it| it.len() == self.experts.len())
            }
            Joiner::Format1(surface) => surface.is_whole() && self.experts.len() == format1::VIEWS,
        };
        joined && self.calibration.is_whole() && self.experts.iter().all(|it| it.position < experts)
    }
}
