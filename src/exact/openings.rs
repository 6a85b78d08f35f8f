//! Finds where long strings may occur. One look-up a byte is several times faster than a large automaton.

use std::ops::Range;

use foldhash::HashMap;

pub const OPENING_BYTES: usize = 12;

/// For the first bytes of each string, the longest string that starts with them.
#[derive(Debug, Default)]
pub struct Openings(HashMap<[u8; OPENING_BYTES], usize>);

impl Openings {
    /// `None` if a string is too short to have an opening.
    pub fn of<'a>(strings: impl Iterator<Item = &'a [u8]>) -> Option<Self> {
        let mut openings = Self::default();
        for string in strings {
            let longest = openings.0.entry(*string.first_chunk()?).or_default();
            *longest = string.len().max(*longest);
        }
        Some(openings)
    }

    /// Stretches that don't overlap, and that hold every occurrence whole.
    pub fn stretches(&self, text: &[u8]) -> Vec<Range<usize>> {
        let mut stretches: Vec<Range<usize>> = Vec::new();
        for start in 0..text.len() {
            let Some(longest) = text[start..].first_chunk().and_then(|opening| self.0.get(opening)) else {
                continue;
            };
            let end = text.len().min(start + longest);
            match stretches.last_mut() {
                Some(last) if start < last.end => last.end = last.end.max(end),
                _ => stretches.push(start..end),
            }
        }
        stretches
    }
}
