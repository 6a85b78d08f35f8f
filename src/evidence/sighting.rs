//! A clue in a payload, and the findings that it may become.

use crate::policy::{BLOCKING_MATCH, FLAGGING_MATCH};
use crate::scanner::Parts;
use crate::semantic::Judgement;
use crate::{Method, Severity};

/// What a finding names: an id, a category and a text.
pub type Reason<'a> = (&'a str, &'a str, &'a str);

const STILL_ENCODED: Reason<'_> =
    ("still-encoded", "encoding_evasion", "Text that is still encoded when decoding reaches its bound");
const UNREADABLE: Reason<'_> =
    ("unreadable", "encoding_evasion", "Text that the model's vocabulary can't read");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clue {
    Match { pattern: u32 },
    StillEncoded,
    Segment { query: u32 },
}

/// A clue, and where it lies. It is small because 8 MiB can hold millions.
#[derive(Clone, Copy)]
pub struct Sighting {
    pub field: u32,
    pub start: u32,
    pub end: u32,
    pub clue: Clue,
    /// An index into the lists of disguises.
    pub via: u32,
}

impl Sighting {
    pub fn place(&self) -> (u32, u32, u32) {
        (self.field, self.start, self.end)
    }

    pub fn candidates<'a>(
        &'a self,
        parts: &'a Parts,
        judgements: &[Judgement],
    ) -> impl Iterator<Item = Candidate<'a>> {
        let reason = |pattern: usize| {
            let pattern = &parts.set.patterns[pattern];
            (&*pattern.id, &*pattern.category, &*pattern.pattern)
        };
        let certain =
            |reason, score| Candidate { seen: self, reason, method: Method::Exact, score, similarity: 1.0 };
        let (exact, resemblances) = match self.clue {
            Clue::StillEncoded => (Some(certain(STILL_ENCODED, FLAGGING_MATCH)), [None; 2]),
            Clue::Match { pattern } => {
                let blocks = parts.set.patterns[pattern as usize].severity > Severity::Medium;
                let score = if blocks { BLOCKING_MATCH } else { FLAGGING_MATCH };
                (Some(certain(reason(pattern as usize), score)), [None; 2])
            }
            Clue::Segment { query } => {
                let Judgement { unreadable, resemblances } = judgements[query as usize];
                (unreadable.then(|| certain(UNREADABLE, FLAGGING_MATCH)), resemblances)
            }
        };
        exact.into_iter().chain(resemblances.into_iter().flatten().map(move |near| Candidate {
            seen: self,
            reason: reason(near.pattern),
            method: Method::Semantic,
            score: near.score,
            similarity: near.similarity,
        }))
    }
}

/// A finding before its texts are copied.
#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    pub seen: &'a Sighting,
    pub reason: Reason<'a>,
    pub method: Method,
    pub score: f32,
    pub similarity: f32,
}

impl<'a> Candidate<'a> {
    /// The method and the category, which choose its thresholds.
    pub fn kind(&self) -> (Method, &'a str) {
        (self.method, self.reason.1)
    }
}

/// Leaves one candidate of each kind for each span, and of those the `most` strongest, strongest first.
///
/// All the segments of a decoded run have its whole span, and each finding copies its span's text.
pub fn keep_strongest(candidates: &mut Vec<Candidate<'_>>, most: usize) {
    candidates.sort_by(|a, b| {
        (a.seen.place(), a.kind()).cmp(&(b.seen.place(), b.kind())).then(b.score.total_cmp(&a.score))
    });
    candidates.dedup_by_key(|candidate| (candidate.seen.place(), candidate.kind()));
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
    candidates.truncate(most);
}
