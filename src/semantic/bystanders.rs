//! Says whether a pattern would flag some harmless segments, without a scanner being built for it.

use super::calibration::LOWEST_FLAG_MARGIN;
use super::vectors::{Vectors, cosine};
use super::{Query, Semantic};
use crate::{Hook, PatternSet, Result};

/// Harmless segments, embedded once and tried against many patterns.
pub(crate) struct Bystanders<'a> {
    semantic: &'a Semantic,
    vectors: Vectors,
    /// For each, its hook and its cosine to the nearest built-in benign example.
    standings: Vec<(Hook, f32)>,
}

impl<'a> Bystanders<'a> {
    pub fn new(semantic: &'a Semantic, set: &PatternSet, segments: &[Query]) -> Result<Self> {
        let (examples, vectors) = (&semantic.built_in_benign, semantic.vectors(segments)?);
        let nearest = examples.nearest(&vectors, |segment, row| {
            segments[segment].hook.is_among(&set.benign[examples.owners[row]].hooks)
        });
        let standings =
            segments.iter().zip(nearest).map(|(s, near)| (s.hook, near.map_or(0.0, |n| n.cosine)));
        Ok(Self { semantic, standings: standings.collect(), vectors })
    }

    /// For each pattern, whether it may flag one of the segments for whose index `counts` holds.
    pub fn flagged_by(&self, patterns: &[Query], counts: impl Fn(usize) -> bool) -> Result<Vec<bool>> {
        let flags = |(pattern, vector): (&Query, &[i16])| {
            self.vectors.rows().zip(&self.standings).enumerate().any(|(index, (segment, (hook, benign)))| {
                *hook == pattern.hook
                    && counts(index)
                    && self.semantic.closeness.margin(cosine(vector, segment), *benign) >= LOWEST_FLAG_MARGIN
            })
        };
        Ok(patterns.iter().zip(self.semantic.vectors(patterns)?.rows()).map(flags).collect())
    }
}
