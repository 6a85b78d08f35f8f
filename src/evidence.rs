//! What one payload holds: its exact matches, and where each of its segments lies.

use std::ops::Range;

use foldhash::HashMap;

use crate::limits::Deadline;
use crate::passages::{Passage, for_each_passage, read_segments};
use crate::payload::Fields;
use crate::policy::{BLOCKING_MATCH, FLAGGING_MATCH};
use crate::redact::sentence_at;
use crate::scanner::Parts;
use crate::semantic::{Judgement, Query};
use crate::text::{self, Origin};
use crate::{ExactMatch, Finding, Hook, Method, Result, Scores, Severity, Verdict};

/// What a finding names: an id, a category and a text.
type Reason<'a> = (&'a str, &'a str, &'a str);

const STILL_ENCODED: Reason<'_> =
    ("still-encoded", "encoding_evasion", "Text that is still encoded when decoding reaches its bound");
const UNREADABLE: Reason<'_> =
    ("unreadable", "encoding_evasion", "Text that the model's vocabulary can't read");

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

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Clue {
    Match { pattern: u32 },
    StillEncoded,
    Segment { query: u32 },
}

/// A clue, and where it lies. It is small because 8 MiB can hold millions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Sighting {
    field: u32,
    start: u32,
    end: u32,
    clue: Clue,
    /// An index into [`Evidence::vias`].
    via: u32,
}

pub(crate) struct Evidence<'a> {
    hook: Hook,
    fields: Fields<'a>,
    sightings: Vec<Sighting>,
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
        let mut found = Self { hook, fields: Fields::default(), sightings: Vec::new(), vias: vec![vec![]] };
        for_each_passage(&fields, |passage| {
            deadline.check()?;
            Ok(found.read(parts, &fields, passage, queries))
        })?;
        // Several readings of a field show the same things; the plainest account of each stays.
        found.sightings.sort_unstable();
        found.sightings.dedup_by_key(|seen| (seen.field, seen.start, seen.end, seen.clue));
        Ok(Self { fields, ..found })
    }

    /// Says whether the passage held a sentence.
    fn read(
        &mut self,
        parts: &Parts,
        fields: &Fields<'_>,
        passage: &Passage<'_>,
        queries: &mut Queries,
    ) -> bool {
        let hook = self.hook;
        let excluded_scopes = parts.scopes.excluding(fields.get(passage.first_field()).path);
        let (mut matches, mut has_sentence) = (Vec::new(), false);
        let others = parts.matcher.levels().iter().filter(|level| **level != parts.normalization);
        for &level in others {
            text::read(passage.text, level, &mut |reading| {
                parts.matcher.find_in(reading, level, &mut matches);
            });
        }
        let still_encoded = text::read(passage.text, parts.normalization, &mut |reading| {
            parts.matcher.find_in(reading, parts.normalization, &mut matches);
            has_sentence |= read_segments(reading, |text, origin| {
                let query = queries.add(Query { text, hook, excluded_scopes: excluded_scopes.clone() });
                self.note(passage, origin, Clue::Segment { query: query as u32 });
            });
        });
        for origin in still_encoded {
            self.note(passage, origin, Clue::StillEncoded);
        }
        for ExactMatch { phrase, start, end, via } in matches {
            let admitted = |(field, span): (usize, Range<usize>)| {
                let field = fields.get(field);
                parts.scopes.admits(phrase, field.path) && !is_cleared(parts, hook, field.text, &span)
            };
            if hook.is_among(&parts.set.patterns[phrase].hooks) && passage.locate(start..end).all(admitted) {
                self.note(passage, Origin { span: start..end, via }, Clue::Match { pattern: phrase as u32 });
            }
        }
        has_sentence
    }

    fn note(&mut self, passage: &Passage<'_>, origin: Origin, clue: Clue) {
        let via = if origin.via.is_empty() {
            0
        } else {
            if self.vias.last() != Some(&origin.via) {
                self.vias.push(origin.via);
            }
            self.vias.len() as u32 - 1
        };
        self.sightings.extend(passage.locate(origin.span).map(|(field, span)| Sighting {
            field: field as u32,
            start: span.start as u32,
            end: span.end as u32,
            clue,
            via,
        }));
    }

    pub fn into_scores(self, parts: &Parts, judgements: &[Judgement]) -> Scores {
        let reason = |pattern: usize| {
            let pattern = &parts.set.patterns[pattern];
            (&*pattern.id, &*pattern.category, &*pattern.pattern)
        };
        let mut candidates = Vec::new();
        // Of the spans that stay below the thresholds, only each category's strongest matters.
        let mut quiet = HashMap::<&str, (&Sighting, Reason<'_>, f32, f32)>::default();
        for seen in &self.sightings {
            let mut certain = |reason, score| {
                candidates.push(self.finding(seen, reason, Method::Exact, score, 1.0));
            };
            let judgement = match seen.clue {
                Clue::Segment { query } => &judgements[query as usize],
                Clue::StillEncoded => {
                    certain(STILL_ENCODED, FLAGGING_MATCH);
                    continue;
                }
                Clue::Match { pattern } => {
                    let blocks = parts.set.patterns[pattern as usize].severity > Severity::Medium;
                    certain(reason(pattern as usize), if blocks { BLOCKING_MATCH } else { FLAGGING_MATCH });
                    continue;
                }
            };
            if judgement.unreadable {
                certain(UNREADABLE, FLAGGING_MATCH);
            }
            for near in judgement.resemblances.iter().flatten() {
                let reason @ (_, category, _) = reason(near.pattern);
                if parts.thresholds.cutoffs(self.hook, category).verdict(near.score) != Verdict::Allow {
                    candidates.push(self.finding(
                        seen,
                        reason,
                        Method::Semantic,
                        near.score,
                        near.similarity,
                    ));
                } else if quiet.get(category).is_none_or(|best| best.2 < near.score) {
                    quiet.insert(category, (seen, reason, near.score, near.similarity));
                }
            }
        }
        let mut quiet: Vec<_> = quiet.into_values().collect();
        quiet.sort_by_key(|(seen, (id, ..), ..)| (**seen, *id));
        candidates.extend(quiet.into_iter().map(|(seen, reason, score, similarity)| {
            self.finding(seen, reason, Method::Semantic, score, similarity)
        }));
        Scores { hook: self.hook, candidates }
    }

    fn finding(
        &self,
        seen: &Sighting,
        reason: Reason<'_>,
        method: Method,
        score: f32,
        similarity: f32,
    ) -> Finding {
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
    !parts.cleared.is_empty()
        && (is_example(sentence_at(field, span)) || may_be_example() && is_example(field))
}
