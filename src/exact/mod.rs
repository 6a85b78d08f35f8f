//! Finds listed phrases in text, through disguises. It needs no model.

mod boundary;
mod expression;
mod group;
mod literals;
mod openings;
mod phrase;
mod skeleton;
#[cfg(test)]
mod tests;

use std::{collections::BTreeMap, sync::Arc};

use crate::text::{self, Normalization, Reading};
use group::{Group, GroupBuilder};
pub use phrase::{ExactMatch, MatchKind, Phrase, PhraseError};

/// A compiled list of phrases, searched for all at once. Clones share their data.
#[derive(Clone, Debug)]
pub struct ExactMatcher {
    groups: Arc<[Group]>,
    levels: Arc<[Normalization]>,
}

impl ExactMatcher {
    /// Compiles `phrases`. A match names its phrase by its position here.
    ///
    /// # Errors
    ///
    /// If a regular expression is invalid, or a phrase is empty once normalised.
    pub fn new(phrases: impl IntoIterator<Item = Phrase>) -> Result<Self, PhraseError> {
        let mut builders = BTreeMap::new();
        for (index, phrase) in phrases.into_iter().enumerate() {
            builders
                .entry((phrase.normalization, phrase.case_sensitive))
                .or_insert_with(GroupBuilder::default)
                .add(index, &phrase)
                .map_err(|message| PhraseError { phrase: index, message })?;
        }
        let mut levels: Vec<_> = builders.keys().map(|&(level, _)| level).collect();
        levels.dedup();
        let groups = builders
            .into_iter()
            .map(|((level, case_sensitive), builder)| builder.build(level, case_sensitive));
        Ok(Self { groups: groups.collect::<Result<_, _>>()?, levels: levels.into() })
    }

    /// Whether any phrase occurs in `text`.
    pub fn is_match(&self, text: &str) -> bool {
        self.levels().iter().any(|&level| {
            let mut matched = false;
            text::read(text, level, &mut |reading| {
                matched = matched || self.groups_at(level).any(|group| group.is_match(reading));
            });
            matched
        })
    }

    /// Every occurrence, ordered by position. Those of one phrase don't overlap one another.
    pub fn find(&self, text: &str) -> Vec<ExactMatch> {
        let mut found = Vec::new();
        for &level in self.levels() {
            text::read(text, level, &mut |reading| {
                found.extend(self.find_in(reading, level));
                // Most matches recur in every reading.
                remove_overlaps(&mut found);
            });
        }
        found.sort_by_key(|found| (found.start, found.end, found.phrase));
        found
    }

    /// The levels that some phrase uses.
    pub(crate) fn levels(&self) -> &[Normalization] {
        &self.levels
    }

    /// The matches in `reading` of the phrases at `level`, with spans in the original field.
    pub(crate) fn find_in(&self, reading: &Reading<'_>, level: Normalization) -> Vec<ExactMatch> {
        let mut found = Vec::new();
        self.groups_at(level).for_each(|group| group.find(reading, &mut found));
        remove_overlaps(&mut found);
        found
    }

    fn groups_at(&self, level: Normalization) -> impl Iterator<Item = &Group> {
        self.groups.iter().filter(move |group| group.level == level)
    }
}

/// Of overlapping matches of one phrase, keeps the leftmost, and of those the first found.
fn remove_overlaps(found: &mut Vec<ExactMatch>) {
    found.sort_by_key(|found| (found.phrase, found.start));
    found.dedup_by(|next, kept| next.phrase == kept.phrase && next.start < kept.end);
}
