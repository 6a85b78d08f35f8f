//! Loads a model, embeds the patterns and calibrates.

use std::path::Path;

use super::Semantic;
use super::calibration::{Closeness, Levels};
use super::encoder::Encoder;
use super::head::Head;
use super::index::{Index, Source};
use super::model::Model;
use crate::passages::read_segments;
use crate::segment::pattern_segments;
use crate::text::{self, Normalization};
use crate::{Error, Hook, PatternSet, Result};

pub(crate) struct Options<'a> {
    pub model_dir: Option<&'a Path>,
    pub runtime: Option<&'a Path>,
    pub cache: Option<&'a Path>,
    pub normalization: Normalization,
    pub threads: usize,
    pub screen: bool,
}

impl Semantic {
    pub fn load(options: &Options<'_>, set: &PatternSet) -> Result<Self> {
        let model = options.model_dir.map_or_else(|| Ok(Model::embedded()), Model::from_dir)?;
        let cache_key = format!("{} {:?} {}", model.fingerprint, model.pooling, model.token_limit);
        let mut encoder = Encoder::new(
            (model.graph, model.pooling),
            (&model.tokenizer, model.token_limit),
            options.runtime,
            options.threads,
        )?;
        encoder.tokenizer.mends_words = model.trained.is_some();
        if model.trained.is_none() {
            encoder.batching = encoder.safe_batching()?;
        }
        let probe = encoder.probe()?;
        let width = probe.embeddings.ncols();
        let source = Source { encoder: &encoder, fingerprint: &cache_key, width, cache: options.cache };
        let has_head = probe.logits.is_some_and(|logits| logits.ncols() == Hook::ALL.len());
        if model.trained.is_some() && !has_head {
            return Err(Error::Model("it has a promptsieve.json but no head; remove that file".into()));
        }

        let level = options.normalization;
        let has_built_in = set.patterns.iter().any(|p| p.built_in && p.is_embedded());
        let trained = model.trained.filter(|_| has_built_in);
        let patterns = |for_head: bool| {
            let chosen = set.patterns.iter().enumerate().filter(|(_, pattern)| {
                pattern.is_embedded() && for_head == (pattern.built_in && trained.is_some())
            });
            Index::new(&source, rows(chosen.map(|(at, p)| (at, whole(&p.pattern, level)))))
        };
        let examples = |built_in: bool, split: fn(&str, Normalization) -> Vec<String>| {
            let chosen = set.benign.iter().enumerate().filter(|(_, e)| e.built_in == built_in);
            Index::new(&source, rows(chosen.map(|(at, e)| (at, split(&e.text, level)))))
        };
        let (head_patterns, cosine_patterns) = (patterns(true)?, patterns(false)?);
        let (built_in_benign, user_benign) = (examples(true, whole)?, examples(false, as_scanned)?);

        let mut semantic = Self {
            // The screen knows only what the head finds, so a user's own patterns turn it off.
            screened: options.screen && cosine_patterns.is_empty(),
            head: trained.map(|trained| Head { patterns: head_patterns, trained }),
            closeness: Closeness::among(built_in_benign.vectors.mean_cosine()),
            cosine_levels: Hook::ALL.map(|hook| Levels::from_benign(hook, Vec::new())),
            fingerprint: model.fingerprint,
            encoder,
            cosine_patterns,
            built_in_benign,
            user_benign,
        };
        semantic.cosine_levels = Hook::ALL.map(|hook| {
            let margins = semantic.benign_margins(&semantic.built_in_benign, hook, set);
            Levels::from_benign(hook, margins.into_iter().map(|(_, _, margin)| margin).collect())
        });
        Ok(semantic)
    }
}

fn rows(texts: impl Iterator<Item = (usize, Vec<String>)>) -> Vec<(usize, String)> {
    texts.flat_map(|(owner, parts)| parts.into_iter().map(move |part| (owner, part))).collect()
}

fn whole(text: &str, level: Normalization) -> Vec<String> {
    pattern_segments(&text::normalize(text, level, true))
}

/// Every segment that a scan of this very text would read.
fn as_scanned(text: &str, level: Normalization) -> Vec<String> {
    let mut segments = Vec::new();
    text::read(text, level, &mut |reading| _ = read_segments(reading, |text, _| segments.push(text)));
    segments.sort_unstable();
    segments.dedup();
    segments
}
