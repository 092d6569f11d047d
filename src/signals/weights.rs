//! What each signal adds to the log-odds of `risk`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::{EnumCount, VariantArray};

use super::{Field, Signal};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Named", into = "Named")]
pub struct SignalWeights {
    pub signals: [f32; Signal::COUNT],
    /// Added for each field that a review has, so that having a field and no signal from it is
    /// evidence too.
    pub fields: [f32; Field::COUNT],
    /// The factor on the words' evidence.
    pub text: f32,
}

impl Default for SignalWeights {
    fn default() -> Self {
        Self {
            signals: std::array::from_fn(|at| Signal::VARIANTS[at].describe().weight),
            fields: [0.0; Field::COUNT],
            text: 1.0,
        }
    }
}

impl SignalWeights {
    pub fn of(&self, signal: Signal) -> f32 {
        self.signals[signal as usize]
    }
}

/// The stored form. A signal that it does not name has its default.
#[derive(Serialize, Deserialize)]
struct Named {
    version: u32,
    signals: BTreeMap<Signal, f32>,
    fields: BTreeMap<Field, f32>,
    text: f32,
}

impl From<SignalWeights> for Named {
    fn from(weights: SignalWeights) -> Self {
        Self {
            version: 2,
            signals: Signal::VARIANTS
                .iter()
                .copied()
                .zip(weights.signals)
                .collect(),
            fields: Field::VARIANTS
                .iter()
                .copied()
                .zip(weights.fields)
                .collect(),
            text: weights.text,
        }
    }
}

impl From<Named> for SignalWeights {
    fn from(named: Named) -> Self {
        let mut weights = Self {
            text: named.text,
            ..Self::default()
        };
        for (signal, weight) in named.signals {
            weights.signals[signal as usize] = weight;
        }
        for (field, weight) in named.fields {
            weights.fields[field as usize] = weight;
        }
        weights
    }
}
