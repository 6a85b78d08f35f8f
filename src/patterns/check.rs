//! Tries patterns on their own examples and on the benign examples.

use serde::Serialize;

use super::{Pattern, PatternSet, file};
use crate::semantic::Query;
use crate::{Cutoffs, Error, ExactMatcher, Fault, Hook, Result, ScannerBuilder, Verdict};

/// What [`ScannerBuilder::check_patterns`] found.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PatternCheck {
    /// How many patterns were tried.
    pub patterns: usize,
    /// Patterns that don't compile, miss an example or find a counterexample.
    pub faults: Vec<Fault>,
    /// Patterns so close to benign text that they should be `lexical_only`.
    pub warnings: Vec<Fault>,
}

impl ScannerBuilder {
    /// Tries each pattern of `set` on its own: exactly and by cosine, whatever its paths.
    pub fn check_patterns(self, set: &PatternSet) -> Result<PatternCheck> {
        if set.patterns.is_empty() && set.benign.is_empty() {
            return Err(Error::Patterns(vec![Fault::new("patterns", "the set is empty")]));
        }
        let mut check = PatternCheck { patterns: set.patterns.len(), ..Default::default() };
        let mut sound = PatternSet { patterns: Vec::new(), benign: set.benign.clone() };
        for pattern in &set.patterns {
            match file::phrase_fault(pattern) {
                Some(fault) => check.faults.push(fault),
                None => sound.patterns.push(Pattern { built_in: false, ..pattern.clone() }),
            }
        }
        if sound.patterns.is_empty() {
            return Ok(check);
        }
        let scanner = self.patterns(sound).build()?;
        let parts = scanner.parts();
        for (index, pattern) in parts.set.patterns.iter().enumerate() {
            let hook = pattern.hooks.first().copied().unwrap_or(Hook::Context);
            let finds = |text: &str| -> Result<bool> {
                let matcher = ExactMatcher::new([pattern.phrase(parts.normalization)]);
                if matcher.is_ok_and(|matcher| matcher.is_match(text)) {
                    return Ok(true);
                }
                let query = |segment: crate::Segment| Query::new(segment.text, hook);
                let queries: Vec<_> = crate::segments(text)?.into_iter().map(query).collect();
                let score = parts.semantic.score_against(index, &queries)?;
                Ok(Cutoffs::default().verdict(score) != Verdict::Allow)
            };
            for example in &pattern.examples {
                if !finds(example)? {
                    check.faults.push(pattern.fault(format!("misses its example {example:?}")));
                }
            }
            for example in &pattern.counterexamples {
                if finds(example)? {
                    check.faults.push(pattern.fault(format!("finds its counterexample {example:?}")));
                }
            }
        }
        for (pattern, benign, cosine) in parts.semantic.crowding_patterns(&parts.set) {
            check.warnings.push(parts.set.patterns[pattern].fault(format!(
                "is close to the benign text {benign:?} (cosine {cosine:.2}); \
                 make it \"lexical_only\" or more specific"
            )));
        }
        Ok(check)
    }
}
