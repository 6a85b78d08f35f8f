//! The trained part of the score, for the built-in patterns.

use super::index::Index;
use super::model::Trained;
use crate::{Error, Hook, Result};

pub(super) struct Head {
    pub patterns: Index,
    pub trained: Trained,
}

impl Head {
    /// Whether the screen spares the encoder these tokens.
    pub fn is_plainly_harmless(&self, hook: Hook, ids: &[u32]) -> bool {
        let Trained { settings, data_words, prompt_words } = &self.trained;
        let words = if hook == Hook::Prompt { prompt_words } else { data_words };
        settings.screen.get(&hook).is_some_and(|cutoff| words.value(ids) < *cutoff)
    }

    /// `lead` is how much nearer the nearest pattern is than the nearest benign example.
    pub fn score(&self, hook: Hook, ids: &[u32], logit: f32, lead: f32) -> Result<f32> {
        let Trained { settings, prompt_words, .. } = &self.trained;
        let words = if hook == Hook::Prompt { prompt_words.value(ids) } else { 0.0 };
        let raw = logit + settings.cosine_weight * lead + words;
        if raw.is_nan() {
            return Err(Error::Model("its head gave no number".into()));
        }
        Ok(settings.levels[&hook].score(raw))
    }
}
