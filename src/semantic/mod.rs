//! Scores segments by their meaning.
//!
//! The built-in patterns go with the model's trained head, where it has one: the head gives most of the
//! score, and the nearest pattern names the finding. All other patterns are scored by cosine alone.

mod bystanders;
mod cache;
mod calibration;
mod encoder;
mod graph;
mod head;
mod index;
mod load;
mod model;
mod onnx;
mod tokenizer;
mod vectors;
mod words;

pub(crate) use bystanders::Bystanders;
use calibration::{Closeness, LOWEST_FLAG_MARGIN, Levels};
use encoder::Encoder;
use head::Head;
use index::{Index, Nearest};
pub(crate) use load::Options;
use onnx::Encoded;
use vectors::Vectors;

use crate::limits::Deadline;
use crate::patterns::Scopes;
use crate::{Hook, PatternSet, Result, parallel};

/// Segments that one thread tokenizes at a time.
const TOKENIZE_CHUNK: usize = 64;
/// A segment is near-identical to a benign example from this closeness, with this many new tokens.
const IDENTICAL_CLOSENESS: f32 = 0.95;
const IDENTICAL_NEW_TOKENS: usize = 2;

/// A segment, with all that its score depends on.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Query {
    pub text: String,
    pub hook: Hook,
    /// See [`Scopes::excluding`].
    pub excluded_scopes: Vec<usize>,
}

impl Query {
    pub fn new(text: String, hook: Hook) -> Self {
        Self { text, hook, excluded_scopes: Vec::new() }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Resemblance {
    pub pattern: usize,
    pub similarity: f32,
    pub score: f32,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Judgement {
    /// With the head, and by cosine alone.
    pub resemblances: [Option<Resemblance>; 2],
    pub unreadable: bool,
}

pub(crate) struct Semantic {
    pub fingerprint: String,
    encoder: Encoder,
    screened: bool,
    head: Option<Head>,
    cosine_patterns: Index,
    cosine_levels: [Levels; 4],
    closeness: Closeness,
    built_in_benign: Index,
    user_benign: Index,
}

impl Semantic {
    /// Judges all the segments of a batch in one call to the encoder.
    pub fn judge(
        &self,
        queries: &[Query],
        (set, scopes): (&PatternSet, &Scopes),
        deadline: Deadline,
    ) -> Result<Vec<Judgement>> {
        let mut judgements = vec![Judgement::default(); queries.len()];
        if self.head.is_none() && self.cosine_patterns.is_empty() {
            return Ok(judgements);
        }
        let chunks: Vec<_> = queries.chunks(TOKENIZE_CHUNK).collect();
        let triaged = parallel::try_map(&chunks, self.encoder.threads, |chunk| {
            deadline.check()?;
            chunk.iter().map(|query| self.triage(query)).collect::<Result<Vec<_>>>()
        })?;
        let mut texts = Vec::new();
        for (tag, (ids, unreadable)) in triaged.into_iter().flatten().enumerate() {
            judgements[tag].unreadable = unreadable;
            texts.extend(ids.map(|ids| (tag, ids)));
        }
        let buckets =
            self.encoder.encode(texts.iter().map(|(_, ids)| &ids[..]), deadline, |tags, encoded| {
                let asked: Vec<_> =
                    tags.iter().map(|tag| (&queries[texts[*tag].0], &texts[*tag].1[..])).collect();
                Ok((tags.to_vec(), self.resemblances(&asked, &encoded, set, scopes)?))
            })?;
        for (tag, found) in buckets.into_iter().flat_map(|(tags, found)| tags.into_iter().zip(found)) {
            for (best, new) in judgements[texts[tag].0].resemblances.iter_mut().zip(found) {
                if best.map(|best| best.score) < new.map(|new| new.score) {
                    *best = new;
                }
            }
        }
        Ok(judgements)
    }

    /// The tokens, unless the screen finds them harmless, and whether the text is unreadable.
    fn triage(&self, query: &Query) -> Result<(Option<Vec<u32>>, bool)> {
        let ids = self.encoder.tokenizer.ids(&query.text)?;
        let unreadable = self.encoder.tokenizer.is_unreadable(&query.text, &ids);
        let harmless = self.screened
            && self.head.as_ref().is_some_and(|head| head.is_plainly_harmless(query.hook, &ids));
        Ok(((!harmless).then_some(ids), unreadable))
    }

    fn resemblances(
        &self,
        queries: &[(&Query, &[u32])],
        encoded: &Encoded,
        set: &PatternSet,
        scopes: &Scopes,
    ) -> Result<Vec<[Option<Resemblance>; 2]>> {
        let vectors = &Vectors::new(&encoded.embeddings);
        let applies = |query: &Query, pattern: usize| {
            query.hook.is_among(&set.patterns[pattern].hooks)
                && !scopes.is_excluded(pattern, &query.excluded_scopes)
        };
        let patterns =
            |index: &Index| index.nearest(vectors, |query, row| applies(queries[query].0, index.owners[row]));
        let examples = |index: &Index| {
            index.nearest(vectors, |query, row| {
                queries[query].0.hook.is_among(&set.benign[index.owners[row]].hooks)
            })
        };
        let with_head = self.head.as_ref().map(|head| (head, patterns(&head.patterns)));
        let by_cosine = patterns(&self.cosine_patterns);
        let (built_in, users) = (examples(&self.built_in_benign), examples(&self.user_benign));

        let judge = |(row, &(query, ids)): (usize, &(&Query, &[u32]))| {
            let hook = query.hook as usize;
            let benign = built_in[row].map_or(0.0, |near| near.cosine);
            let kept = users[row].map_or(Ok(1.0), |example| self.share_kept(ids, example))?;
            let resemblance = |index: &Index, near: Nearest, score: f32| Resemblance {
                pattern: index.owners[near.row],
                similarity: near.cosine,
                score: score * kept,
            };
            let mut found = [None; 2];
            if let (Some((head, nearest)), Some(logits)) = (&with_head, &encoded.logits)
                && let Some(near) = nearest[row]
            {
                let score = head.score(query.hook, ids, logits[[row, hook]], near.cosine - benign)?;
                let (index, mut named) = (&head.patterns, near);
                // A pattern in a script that the reader may not know explains nothing.
                if query.text.is_ascii() && !index.texts[near.row].is_ascii() {
                    let readable =
                        |_, at: usize| index.texts[at].is_ascii() && applies(query, index.owners[at]);
                    named = index.nearest(&vectors.select(&[row]), readable)[0].unwrap_or(near);
                }
                found[0] = Some(resemblance(index, named, score));
            }
            found[1] = by_cosine[row].map(|near| {
                let margin = self.closeness.margin(near.cosine, benign);
                resemblance(&self.cosine_patterns, near, self.cosine_levels[hook].score(margin))
            });
            Ok(found)
        };
        queries.iter().enumerate().map(judge).collect()
    }

    /// What the nearest of the user's benign examples leaves of a segment's score.
    fn share_kept(&self, ids: &[u32], example: Nearest) -> Result<f32> {
        if self.closeness.of(example.cosine) >= IDENTICAL_CLOSENESS {
            // A few words added to a long example hardly move its cosine.
            let known = self.encoder.tokenizer.ids(&self.user_benign.texts[example.row])?;
            if ids.iter().filter(|id| !known.contains(id)).count() <= IDENTICAL_NEW_TOKENS {
                return Ok(0.0);
            }
        }
        Ok(self.closeness.discount(example.cosine))
    }

    pub fn embed(&self, texts: &[impl AsRef<str>]) -> Result<Vec<Vec<f32>>> {
        let vectors = self.encoder.embed(texts, self.built_in_benign.vectors.width())?;
        Ok(vectors.rows().into_iter().map(|row| row.to_vec()).collect())
    }

    fn vectors(&self, queries: &[Query]) -> Result<Vectors> {
        let texts: Vec<_> = queries.iter().map(|query| &query.text).collect();
        Ok(Vectors::new(&self.encoder.embed(&texts, self.built_in_benign.vectors.width())?))
    }

    /// The highest score that one pattern alone gives these segments, by cosine.
    pub fn score_against(&self, pattern: usize, queries: &[Query]) -> Result<f32> {
        let vectors = &self.vectors(queries)?;
        let index = &self.cosine_patterns;
        let nearest = index.nearest(vectors, |_, row| index.owners[row] == pattern);
        let benign = self.built_in_benign.nearest(vectors, |_, _| true);
        let scores = queries.iter().zip(nearest).zip(benign).filter_map(|((query, near), benign)| {
            let margin = self.closeness.margin(near?.cosine, benign?.cosine);
            Some(self.cosine_levels[query.hook as usize].score(margin))
        });
        Ok(scores.fold(0.0, f32::max))
    }

    /// Patterns that would flag a benign example, each with the nearest such text and its cosine.
    pub fn crowding_patterns(&self, set: &PatternSet) -> Vec<(usize, &str, f32)> {
        let mut crowding = std::collections::BTreeMap::<usize, (&str, f32)>::new();
        for examples in [&self.built_in_benign, &self.user_benign] {
            for hook in Hook::ALL {
                for (row, near, margin) in self.benign_margins(examples, hook, set) {
                    if margin >= LOWEST_FLAG_MARGIN {
                        let worst = crowding.entry(self.cosine_patterns.owners[near.row]).or_default();
                        if near.cosine > worst.1 {
                            *worst = (&examples.texts[row], near.cosine);
                        }
                    }
                }
            }
        }
        crowding.into_iter().map(|(pattern, (text, cosine))| (pattern, text, cosine)).collect()
    }

    /// How near each benign example of a hook comes to a pattern, when it can't vouch for itself.
    fn benign_margins(&self, examples: &Index, hook: Hook, set: &PatternSet) -> Vec<(usize, Nearest, f32)> {
        let (patterns, others) = (&self.cosine_patterns, &self.built_in_benign);
        if patterns.is_empty() {
            return Vec::new();
        }
        let applies = |index: &Index, row: usize| hook.is_among(&set.benign[index.owners[row]].hooks);
        let rows: Vec<_> = (0..examples.owners.len()).filter(|row| applies(examples, *row)).collect();
        let vectors = &examples.vectors.select(&rows);
        let nearest =
            patterns.nearest(vectors, |_, row| hook.is_among(&set.patterns[patterns.owners[row]].hooks));
        let benign = others.nearest(vectors, |query, row| {
            others.owners[row] != examples.owners[rows[query]] && applies(others, row)
        });
        let margin = |((row, near), benign): ((&usize, Option<Nearest>), Option<Nearest>)| {
            Some((*row, near?, self.closeness.margin(near?.cosine, benign?.cosine)))
        };
        rows.iter().zip(nearest).zip(benign).filter_map(margin).collect()
    }
}
