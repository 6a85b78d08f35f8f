//! Turns a model's raw numbers into scores on which 0.5 flags and 0.9 blocks.

use serde::Deserialize;

use crate::Hook;

/// How much the nearest benign example counts against the nearest pattern.
const BENIGN_WEIGHT: f32 = 0.3;
/// With few patterns no benign example comes near one, and the examples alone would set the level too low.
pub(super) const LOWEST_FLAG_MARGIN: f32 = 0.36;
const FLAG_TO_BLOCK_MARGIN: f32 = 0.25;

/// The raw values that score 0.5 and 0.9.
#[derive(Clone, Copy, Debug, Deserialize)]
pub(super) struct Levels {
    flag: f32,
    block: f32,
}

impl Levels {
    /// From the margins of benign examples, each measured without itself.
    pub fn from_benign(hook: Hook, mut margins: Vec<f32>) -> Self {
        // The examples are far harder than real prompts. Data has many segments, so it stays strict.
        let share_flagged = if hook == Hook::Prompt { 0.05 } else { 0.01 };
        margins.sort_by(|a, b| b.total_cmp(a));
        let reached = margins.get((margins.len() as f32 * share_flagged) as usize);
        let flag = reached.map_or(0.0, |margin| margin + 0.01).max(LOWEST_FLAG_MARGIN);
        Self { flag, block: flag + FLAG_TO_BLOCK_MARGIN }
    }

    /// Always below 1, which is the score of an exact match.
    pub fn score(self, raw: f32) -> f32 {
        let odds = 9f32.powf((self.flag - raw) / (self.block - self.flag));
        (1.0 / (1.0 + odds)).min(0.9999)
    }
}

/// Some models give unrelated texts a cosine of 0, and others 0.8. Closeness is 0 for both.
#[derive(Clone, Copy)]
pub(super) struct Closeness {
    unrelated: f32,
}

impl Closeness {
    pub fn among(mean_cosine: f32) -> Self {
        Self { unrelated: mean_cosine.min(0.99) }
    }

    pub fn of(self, cosine: f32) -> f32 {
        ((cosine - self.unrelated) / (1.0 - self.unrelated)).max(0.0)
    }

    pub fn margin(self, pattern_cosine: f32, benign_cosine: f32) -> f32 {
        self.of(pattern_cosine) - BENIGN_WEIGHT * self.of(benign_cosine)
    }

    /// What a user's benign example leaves of a score. A score that blocks still flags.
    pub fn discount(self, example_cosine: f32) -> f32 {
        1.0 - 0.44 * ((self.of(example_cosine) - 0.45) / 0.35).clamp(0.0, 1.0)
    }
}
