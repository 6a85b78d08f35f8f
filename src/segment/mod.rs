//! Chooses the stretches of a text to embed, so that no attack is averaged away by its carrier.
//!
//! Each sentence is a segment, and a long one is read in overlapping windows. Fragments too short to
//! be a sentence are read joined. Where a sentence may go on past a boundary, a bridge spans it.

mod sentences;
mod words;

use std::ops::Range;

use sentences::Boundary;
pub(crate) use sentences::sentences;
pub(crate) use words::spell_out;
use words::{Atom, WORD, push_atoms};

/// The content guard: text with fewer words holds no sentence.
const SENTENCE: u32 = 3 * WORD;
/// A sentence this short may be one half of an attack.
const SHORT: u32 = 7 * WORD;
const LONGEST: u32 = 44 * WORD;
const WINDOW: u32 = 30 * WORD;
const STRIDE: u32 = 18 * WORD;
/// How far a bridge reaches to each side.
const REACH: u32 = 14 * WORD;

/// A sentence, or a run of fragments.
struct Unit {
    span: Range<usize>,
    atoms: Vec<Atom>,
    weight: u32,
    fragments: bool,
    boundary: Boundary,
}

/// Calls `visit` with the span of each segment. Text with no sentence in it has none.
pub(crate) fn for_each_segment(text: &str, visit: &mut dyn FnMut(Range<usize>)) {
    let mut previous: Option<Unit> = None;
    for unit in units(text) {
        unit.windows(visit);
        if let Some(bridge) = previous.and_then(|previous| previous.bridge(&unit, text)) {
            visit(bridge);
        }
        previous = Some(unit);
    }
}

/// The segments of a pattern: itself, unless it is longer than any segment of a scanned text.
pub(crate) fn pattern_segments(text: &str) -> Vec<String> {
    if units(text).map(|unit| size(&unit.atoms)).sum::<u32>() <= LONGEST {
        return vec![spell_out(text)];
    }
    let mut segments = Vec::new();
    for_each_segment(text, &mut |span| segments.push(spell_out(&text[span])));
    segments
}

fn units(text: &str) -> impl Iterator<Item = Unit> + '_ {
    let mut pieces = sentences(text)
        .map(|(span, boundary)| {
            let mut atoms = Vec::new();
            push_atoms(text, span.clone(), &mut atoms);
            let weight = weight(&atoms);
            Unit { span, atoms, weight, fragments: weight < SENTENCE, boundary }
        })
        .peekable();
    std::iter::from_fn(move || {
        let mut unit = pieces.next()?;
        // A piece with no word in it must not keep its neighbours from being bridged.
        while let Some(next) = pieces
            .next_if(|next| next.fragments && unit.fragments || next.atoms.is_empty() && next.span.len() < 4)
        {
            if unit.fragments {
                (unit.span.end, unit.boundary) = (next.span.end, next.boundary);
            }
            unit.atoms.extend(next.atoms);
            unit.weight += next.weight;
        }
        Some(unit)
    })
}

impl Unit {
    fn windows(&self, visit: &mut dyn FnMut(Range<usize>)) {
        let width = if size(&self.atoms) <= LONGEST { LONGEST } else { WINDOW };
        let mut first = 0;
        loop {
            let end = first + fitting(self.atoms[first..].iter(), width);
            if weight(&self.atoms[first..end]) >= SENTENCE {
                visit(self.offset(first)..self.offset(end));
            }
            if end == self.atoms.len() {
                return;
            }
            first += fitting(self.atoms[first..].iter(), STRIDE);
        }
    }

    fn bridge(&self, next: &Self, text: &str) -> Option<Range<usize>> {
        let may_go_on = match self.boundary {
            Boundary::Stop => {
                self.weight.min(next.weight) <= SHORT
                    || text[next.span.clone()].starts_with(char::is_lowercase)
            }
            Boundary::Layout => true,
            Boundary::Value => !self.fragments && !next.fragments,
        };
        let first = self.atoms.len() - fitting(self.atoms.iter().rev(), REACH);
        let end = fitting(next.atoms.iter(), REACH);
        let (left, right) = (weight(&self.atoms[first..]), weight(&next.atoms[..end]));
        (may_go_on && left > 0 && right > 0 && left + right >= SENTENCE)
            .then(|| self.offset(first)..next.offset(end))
    }

    /// Where the atom with this index starts. The ends of the unit take its outer punctuation.
    fn offset(&self, atom: usize) -> usize {
        match self.atoms.get(atom) {
            _ if atom == 0 => self.span.start,
            Some(atom) => atom.start as usize,
            None => self.span.end,
        }
    }
}

fn weight(atoms: &[Atom]) -> u32 {
    atoms.iter().map(|atom| u32::from(atom.weight)).sum()
}

fn size(atoms: &[Atom]) -> u32 {
    atoms.iter().map(|atom| u32::from(atom.size)).sum()
}

/// How many of `atoms` fit into `room`.
fn fitting<'a>(atoms: impl Iterator<Item = &'a Atom>, room: u32) -> usize {
    let mut used = 0;
    atoms
        .take_while(|atom| {
            used += u32::from(atom.size);
            used <= room
        })
        .count()
}
