//! Many strings in one automaton.

use std::{
    collections::HashMap,
    ops::{ControlFlow, Range},
};

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::{MatchKind, PhraseError};

/// The phrase that a string stands for.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub phrase: usize,
    pub kind: MatchKind,
}

/// What a search makes of an occurrence: `Continue(true)` if it counted as a match.
pub type Outcome = ControlFlow<(), bool>;

#[derive(Debug)]
pub struct Literals {
    automaton: AhoCorasick,
    entries: Vec<Entry>,
}

impl Literals {
    /// `None` if there are no strings, so that the text need not be prepared for them.
    pub fn new(strings: Vec<(String, Entry)>) -> Result<Option<Self>, PhraseError> {
        let Some(&(_, last)) = strings.last() else {
            return Ok(None);
        };
        let automaton = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::ContiguousNFA))
            .build(strings.iter().map(|(string, _)| string))
            .map_err(|error| PhraseError { phrase: last.phrase, message: error.to_string() })?;
        Ok(Some(Self { automaton, entries: strings.into_iter().map(|(_, entry)| entry).collect() }))
    }

    /// Offers each occurrence, except those that overlap a match of the same phrase.
    pub fn search(
        &self,
        text: &str,
        mut offer: impl FnMut(Entry, Range<usize>) -> Outcome,
    ) -> ControlFlow<()> {
        let mut matched_until = HashMap::new();
        for found in self.automaton.find_overlapping_iter(text) {
            let is_clear = matched_until.get(&found.pattern()).is_none_or(|&end| end <= found.start());
            if is_clear && offer(self.entries[found.pattern()], found.range())? {
                matched_until.insert(found.pattern(), found.end());
            }
        }
        ControlFlow::Continue(())
    }
}
