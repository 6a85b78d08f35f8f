//! What one payload holds: its exact matches, and where each of its segments lies.

mod sighting;

use std::ops::Range;

use foldhash::HashMap;

use crate::limits::Deadline;
use crate::passages::{Passage, for_each_passage, read_segments};
use crate::payload::Fields;
use crate::redact::{sentence_at, unquote};
use crate::scanner::Parts;
use crate::semantic::{Judgement, Query};
use crate::text::{self, Origin};
use crate::{ExactMatch, Finding, Hook, Result, Scores, Verdict};
use sighting::{Candidate, Clue, Sighting, keep_strongest};

/// A payload can hold a million matches. Past this many findings, the weakest are left out.
const MOST_FINDINGS: usize = 100_000;
/// Fewer sightings than this are not worth merging before the end.
const FEW_SIGHTINGS: usize = 1 << 16;
/// How many of the latest lists of disguises are searched for one to share.
const RECENT_VIAS: usize = 32;

/// The distinct segments of a batch.
#[derive(Default)]
pub(crate) struct Queries(HashMap<Query, usize>);

impl Queries {
    fn add(&mut self, query: Query) -> usize {
        let next = self.0.len();
        *self.0.entry(query).or_insert(next)
    }

    pub fn into_list(self) -> Vec<Query> {
        let mut queries: Vec<_> = self.0.into_iter().collect();
        queries.sort_unstable_by_key(|(_, index)| *index);
        queries.into_iter().map(|(query, _)| query).collect()
    }
}

pub(crate) struct Evidence<'a> {
    hook: Hook,
    fields: Fields<'a>,
    sightings: Vec<Sighting>,
    /// How many sightings the last merge left.
    merged: usize,
    vias: Vec<Vec<&'static str>>,
}

impl<'a> Evidence<'a> {
    pub fn gather(
        parts: &Parts,
        hook: Hook,
        fields: Fields<'a>,
        queries: &mut Queries,
        deadline: Deadline,
    ) -> Result<Self> {
        let mut found =
            Self { hook, fields: Fields::default(), sightings: Vec::new(), merged: 0, vias: vec![vec![]] };
        for_each_passage(&fields, |passage| {
            deadline.check()?;
            Ok(found.read(parts, &fields, passage, queries, deadline))
        })?;
        found.merge_sightings();
        Ok(Self { fields, ..found })
    }

    /// Says whether the passage held a sentence.
    fn read(
        &mut self,
        parts: &Parts,
        fields: &Fields<'_>,
        passage: &Passage<'_>,
        queries: &mut Queries,
        deadline: Deadline,
    ) -> bool {
        let hook = self.hook;
        let excluded_scopes = parts.scopes.excluding(fields.get(passage.first_field()).path);
        let mut has_sentence = false;
        let others = parts.matcher.levels().iter().filter(|level| **level != parts.normalization);
        for &level in others {
            text::read(passage.text, level, &mut |reading| {
                self.note_matches(parts, fields, passage, parts.matcher.find_in(reading, level));
            });
        }
        let still_encoded = text::read(passage.text, parts.normalization, &mut |reading| {
            // The scan will end in an error.
            if deadline.check().is_err() {
                return;
            }
            self.note_matches(parts, fields, passage, parts.matcher.find_in(reading, parts.normalization));
            has_sentence |= read_segments(reading, |text, origin| {
                let query = queries.add(Query { text, hook, excluded_scopes: excluded_scopes.clone() });
                self.note(passage, origin, Clue::Segment { query: query as u32 });
            });
        });
        for origin in still_encoded {
            self.note(passage, origin, Clue::StillEncoded);
        }
        has_sentence
    }

    fn note_matches(
        &mut self,
        parts: &Parts,
        fields: &Fields<'_>,
        passage: &Passage<'_>,
        matches: Vec<ExactMatch>,
    ) {
        let hook = self.hook;
        for ExactMatch { phrase, start, end, via } in matches {
            let admitted = |(field, span): (usize, Range<usize>)| {
                let field = fields.get(field);
                parts.scopes.admits(phrase, field.path) && !is_cleared(parts, hook, field.text, &span)
            };
            if hook.is_among(&parts.set.patterns[phrase].hooks) && passage.locate(start..end).all(admitted) {
                self.note(passage, Origin { span: start..end, via }, Clue::Match { pattern: phrase as u32 });
            }
        }
    }

    fn note(&mut self, passage: &Passage<'_>, origin: Origin, clue: Clue) {
        let mut recent = self.vias.iter().enumerate().rev().take(RECENT_VIAS);
        let via = match recent.find(|(_, via)| **via == origin.via) {
            _ if origin.via.is_empty() => 0,
            Some((index, _)) => index,
            None => {
                self.vias.push(origin.via);
                self.vias.len() - 1
            }
        };
        self.sightings.extend(passage.locate(origin.span).map(|(field, span)| Sighting {
            field: field as u32,
            start: span.start as u32,
            end: span.end as u32,
            clue,
            via: via as u32,
        }));
        if self.sightings.len() > FEW_SIGHTINGS.max(2 * self.merged) {
            self.merge_sightings();
        }
    }

    /// Several readings of a field show the same things; the plainest account of each stays.
    fn merge_sightings(&mut self) {
        self.sightings.sort_by_key(|seen| (seen.place(), seen.clue, self.vias[seen.via as usize].len()));
        self.sightings.dedup_by_key(|seen| (seen.place(), seen.clue));
        self.merged = self.sightings.len();
    }

    pub fn into_scores(self, parts: &Parts, judgements: &[Judgement]) -> Scores {
        let mut strongest = HashMap::<_, Candidate<'_>>::default();
        let mut flagged = Vec::new();
        for candidate in self.sightings.iter().flat_map(|seen| seen.candidates(parts, judgements)) {
            let best = strongest.entry(candidate.kind()).or_insert(candidate);
            if best.score < candidate.score {
                *best = candidate;
            }
            if parts.thresholds.verdict_at(self.hook, candidate.kind(), candidate.score) != Verdict::Allow {
                flagged.push(candidate);
                if flagged.len() >= 2 * MOST_FINDINGS {
                    keep_strongest(&mut flagged, MOST_FINDINGS);
                }
            }
        }
        keep_strongest(&mut flagged, MOST_FINDINGS);
        // These settle the verdict under any thresholds.
        flagged.extend(strongest.into_values());
        keep_strongest(&mut flagged, usize::MAX);
        let candidates = flagged.into_iter().map(|candidate| self.finding(candidate)).collect();
        Scores { hook: self.hook, candidates }
    }

    fn finding(&self, Candidate { seen, reason, method, score, similarity }: Candidate<'_>) -> Finding {
        let field = self.fields.get(seen.field as usize);
        let (start, end) = (seen.start as usize, seen.end as usize);
        Finding {
            path: field.path.into(),
            in_key: field.in_key,
            start,
            end,
            category: reason.1.into(),
            score,
            method,
            pattern_id: reason.0.into(),
            pattern: reason.2.into(),
            similarity,
            via: self.vias[seen.via as usize].clone(),
            text: field.text[start..end].into(),
            field: seen.field as usize,
        }
    }
}

/// Whether the field, or the sentence with the match, is one of the user's benign examples.
fn is_cleared(parts: &Parts, hook: Hook, field: &str, span: &Range<usize>) -> bool {
    let is_example = |text: &str| {
        let mut examples = parts.cleared.get(text.trim()).into_iter().flatten();
        examples.any(|example| hook.is_among(&parts.set.benign[*example].hooks))
    };
    // Hashing a huge field for each of its matches would take quadratic time.
    let may_be_example =
        || field.len() < 4096 || parts.cleared.keys().any(|text| text.len() == field.trim().len());
    let is_in_example = || {
        let sentence = sentence_at(field, span);
        is_example(sentence) || is_example(&sentence[unquote(sentence, 0..sentence.len())])
    };
    !parts.cleared.is_empty() && (is_in_example() || may_be_example() && is_example(field))
}
