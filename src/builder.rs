//! A scanner's options, and the work that is done once for all its scans.

use std::num::NonZero;
use std::path::PathBuf;

use crate::patterns::Scopes;
use crate::scanner::Parts;
use crate::semantic::{self, Semantic};
use crate::{
    Error, ExactMatcher, Fault, Fingerprints, Limits, Normalization, PatternSet, Result, Scanner, Thresholds,
    parallel, setup,
};

/// Each thread holds a copy of the model, so more are taken only when asked for.
const DEFAULT_MOST_THREADS: usize = 8;

/// Configures a [`Scanner`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ScannerBuilder {
    model_dir: Option<PathBuf>,
    runtime: Option<PathBuf>,
    cache_dir: Option<PathBuf>,
    patterns: Option<PatternSet>,
    thresholds: Thresholds,
    normalization: Normalization,
    limits: Limits,
    threads: Option<NonZero<usize>>,
    no_screen: bool,
}

impl ScannerBuilder {
    /// Uses a sentence-transformer folder, as the hub lays it out, in place of the built-in model.
    pub fn model_dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.model_dir = Some(dir.into());
        self
    }

    /// Loads this ONNX Runtime library. The first one that a process loads serves all its scanners.
    pub fn runtime(mut self, library: impl Into<PathBuf>) -> Self {
        self.runtime = Some(library.into());
        self
    }

    /// Keeps pattern embeddings here, in place of [`setup::cache_dir`].
    pub fn cache_dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.cache_dir = Some(dir.into());
        self
    }

    /// Looks for these patterns alone. To add to the built-in ones, see [`Self::add_patterns`].
    pub fn patterns(mut self, set: PatternSet) -> Self {
        self.patterns = Some(set);
        self
    }

    /// Adds to the patterns so far, which are the built-in ones by default.
    pub fn add_patterns(mut self, set: PatternSet) -> Self {
        self.patterns.get_or_insert_with(PatternSet::built_in).extend(set);
        self
    }

    /// Flags and blocks at these scores, in place of 0.5 and 0.9.
    pub fn thresholds(mut self, thresholds: Thresholds) -> Self {
        self.thresholds = thresholds;
        self
    }

    /// How far text and patterns are normalised. Default: [`Normalization::Full`].
    pub fn normalization(mut self, level: Normalization) -> Self {
        self.normalization = level;
        self
    }

    /// The size, depth and time that a scan may take.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// How many threads may run the model at once. Default, and for 0: one a core, at most eight.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = NonZero::new(threads);
        self
    }

    /// Whether plainly harmless segments skip the encoder. Default: they do.
    pub fn screen(mut self, screen: bool) -> Self {
        self.no_screen = !screen;
        self
    }

    /// Loads the model and indexes the patterns. Makes no network call.
    pub fn build(self) -> Result<Scanner> {
        let mut set = self.patterns.unwrap_or_else(PatternSet::built_in);
        if set.patterns.is_empty() {
            let fault = Fault::new("patterns", "the set is empty, so every payload would be allowed");
            return Err(Error::Patterns(vec![fault]));
        }
        if !set.benign.iter().any(|example| example.built_in) {
            set.benign.extend(PatternSet::built_in().benign);
        }
        let cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
        let cache = self.cache_dir.or_else(setup::cache_dir);
        let options = semantic::Options {
            model_dir: self.model_dir.as_deref(),
            runtime: self.runtime.as_deref(),
            cache: cache.as_deref(),
            normalization: self.normalization,
            threads: self.threads.map_or_else(|| cores().min(DEFAULT_MOST_THREADS), NonZero::get),
            screen: !self.no_screen,
        };
        let scopes = Scopes::new(&set.patterns)?;
        let (matcher, semantic) = parallel::join(
            || ExactMatcher::new(set.patterns.iter().map(|p| p.phrase(self.normalization))),
            || Semantic::load(&options, &set),
        );
        let matcher = matcher
            .map_err(|error| Error::Patterns(vec![set.patterns[error.phrase].fault(error.message)]))?;
        let semantic = semantic?;
        let fingerprints = Fingerprints { model: semantic.fingerprint.clone(), patterns: set.fingerprint() };
        let mut cleared = foldhash::HashMap::<_, Vec<_>>::default();
        for (index, example) in set.benign.iter().enumerate().filter(|(_, e)| !e.built_in) {
            cleared.entry(example.text.trim().to_owned()).or_default().push(index);
        }
        Ok(Scanner::from_parts(Parts {
            warnings: Vec::from_iter(self.thresholds.check_for(&fingerprints)?),
            thresholds: self.thresholds,
            normalization: self.normalization,
            limits: self.limits.capped(),
            fingerprints,
            set,
            scopes,
            matcher,
            semantic,
            cleared,
        }))
    }
}
