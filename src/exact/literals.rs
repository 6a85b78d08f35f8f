//! Many strings searched for at once.

use std::{
    ops::{ControlFlow, Range},
    slice,
};

use aho_corasick::{AhoCorasick, AhoCorasickKind, Input};
use foldhash::HashMap;

use super::{
    MatchKind, PhraseError,
    openings::{OPENING_BYTES, Openings},
};

/// The phrase that a string stands for.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub phrase: usize,
    pub kind: MatchKind,
}

/// What a search makes of an occurrence: `Continue(true)` if it counted as a match.
pub type Outcome = ControlFlow<(), bool>;

/// The long strings apart from the short ones, which would make the automaton read the whole text.
#[derive(Debug)]
pub struct Literals(Vec<Automaton>);

impl Literals {
    /// `None` if there are no strings, so that the text need not be prepared for them.
    pub fn new(strings: Vec<(String, Entry)>) -> Result<Option<Self>, PhraseError> {
        let (long, short): (Vec<_>, _) =
            strings.into_iter().partition(|(string, _)| string.len() >= OPENING_BYTES);
        let parts = [long, short].into_iter().filter(|part| !part.is_empty());
        let automata = parts.map(Automaton::new).collect::<Result<Vec<_>, _>>()?;
        Ok((!automata.is_empty()).then_some(Self(automata)))
    }

    /// Offers each occurrence, except those that overlap a match of the same phrase.
    pub fn search(
        &self,
        text: &str,
        mut offer: impl FnMut(Entry, Range<usize>) -> Outcome,
    ) -> ControlFlow<()> {
        self.0.iter().try_for_each(|automaton| automaton.search(text, &mut offer))
    }
}

#[derive(Debug)]
struct Automaton {
    inner: AhoCorasick,
    openings: Option<Openings>,
    entries: Vec<Entry>,
}

impl Automaton {
    fn new(strings: Vec<(String, Entry)>) -> Result<Self, PhraseError> {
        let bytes = || strings.iter().map(|(string, _)| string.as_bytes());
        let inner = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::ContiguousNFA))
            .build(bytes())
            .map_err(|error| PhraseError { phrase: strings[0].1.phrase, message: error.to_string() })?;
        let openings = Openings::of(bytes());
        Ok(Self { inner, openings, entries: strings.into_iter().map(|(_, entry)| entry).collect() })
    }

    fn search(&self, text: &str, offer: &mut impl FnMut(Entry, Range<usize>) -> Outcome) -> ControlFlow<()> {
        let stretches = self.openings.as_ref().map(|openings| openings.stretches(text.as_bytes()));
        let mut matched_until = HashMap::default();
        for stretch in stretches.as_deref().unwrap_or(slice::from_ref(&(0..text.len()))) {
            for found in self.inner.find_overlapping_iter(Input::new(text).range(stretch.clone())) {
                let is_clear = matched_until.get(&found.pattern()).is_none_or(|&end| end <= found.start());
                if is_clear && offer(self.entries[found.pattern()], found.range())? {
                    matched_until.insert(found.pattern(), found.end());
                }
            }
        }
        ControlFlow::Continue(())
    }
}
