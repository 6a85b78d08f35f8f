//! Embeds many texts in one call, in buckets of like length.

use std::path::Path;

use ndarray::Array2;

use super::model::{Graph, Pooling};
use super::onnx::{Encoded, Sessions};
use super::tokenizer::Tokenizer;
use crate::limits::Deadline;
use crate::{Error, Result, parallel};

/// Padded tokens in a bucket. More is no faster, since the activations leave the cache.
const BUCKET_TOKENS: usize = 256;
/// Less work than this is not worth a thread.
const THREAD_TOKENS: usize = 32;

/// Which sequences may share a run without moving each other's scores.
#[derive(Clone, Copy)]
pub(super) enum Batching {
    Padded,
    /// With fixed int8 scales, padding reorders sums, and the last digit can tip a rounding.
    SameLength,
    /// A dynamically quantised model takes its scales from the whole batch.
    Alone,
}

impl Batching {
    fn admits(self, length: usize, longest: usize) -> bool {
        match self {
            Self::Padded => length * 5 + 8 >= longest * 4,
            Self::SameLength => length == longest,
            Self::Alone => false,
        }
    }
}

pub(super) struct Encoder {
    pub batching: Batching,
    pub tokenizer: Tokenizer,
    sessions: Sessions,
    pub threads: usize,
}

impl Encoder {
    pub fn new(
        (graph, pooling): (Graph, Pooling),
        (tokenizer, token_limit): (&[u8], usize),
        runtime: Option<&Path>,
        threads: usize,
    ) -> Result<Self> {
        let (tokenizer, sessions) = std::thread::scope(|scope| {
            let tokenizer = scope.spawn(|| Tokenizer::new(tokenizer, token_limit));
            let sessions = Sessions::new(graph, pooling, runtime, threads);
            (tokenizer.join(), sessions)
        });
        let tokenizer = tokenizer.map_err(|_| Error::Model("its tokenizer.json is damaged".into()))?;
        Ok(Self { tokenizer: tokenizer?, sessions: sessions?, threads, batching: Batching::SameLength })
    }

    /// Runs the model on tokenized texts. `read` gets each bucket's output, tagged with the texts' places,
    /// on the thread that ran it, so that embeddings never pile up. A long text has several rows.
    pub fn encode<'a, R: Send>(
        &self,
        texts: impl Iterator<Item = &'a [u32]>,
        deadline: Deadline,
        read: impl Fn(&[usize], Encoded) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let mut rows: Vec<_> = texts
            .enumerate()
            .flat_map(|(tag, ids)| self.tokenizer.sequences(ids).map(move |sequence| (tag, sequence)))
            .filter(|(_, sequence)| !sequence.is_empty())
            .collect();
        rows.sort_by_key(|(_, sequence)| std::cmp::Reverse(sequence.len()));
        let (tags, sequences): (Vec<_>, Vec<_>) = rows.into_iter().unzip();

        let tokens: usize = sequences.iter().map(Vec::len).sum();
        let threads = self.threads.min(tokens / THREAD_TOKENS).max(1);
        // Two buckets a thread let the threads finish together.
        let room = if threads > 1 { BUCKET_TOKENS.min(tokens / threads / 2) } else { BUCKET_TOKENS };
        let (mut buckets, mut start) = (Vec::new(), 0);
        while let Some(longest) = sequences.get(start).map(Vec::len) {
            let fitting = sequences[start..].iter().take((room / longest).max(1));
            let count = fitting.take_while(|ids| self.batching.admits(ids.len(), longest)).count().max(1);
            buckets.push(start..start + count);
            start += count;
        }
        parallel::try_map(&buckets, threads, |bucket| {
            deadline.check()?;
            read(&tags[bucket.clone()], self.sessions.run(&sequences[bucket.clone()])?)
        })
    }

    /// A unit vector for each text. One past the token limit gets the mean of its windows.
    pub fn embed(&self, texts: &[impl AsRef<str>], width: usize) -> Result<Array2<f32>> {
        let tokenized =
            texts.iter().map(|text| self.tokenizer.ids(text.as_ref())).collect::<Result<Vec<_>>>()?;
        let sums = std::sync::Mutex::new(Array2::<f32>::zeros((texts.len(), width)));
        self.encode(tokenized.iter().map(Vec::as_slice), Deadline::default(), |tags, encoded| {
            let mut sums = sums.lock().expect("adding does not panic");
            for (tag, row) in tags.iter().zip(encoded.embeddings.rows()) {
                sums.row_mut(*tag).scaled_add(1.0, &row);
            }
            Ok(())
        })?;
        let mut sums = sums.into_inner().expect("adding does not panic");
        for mut row in sums.rows_mut() {
            row /= row.dot(&row).sqrt().max(f32::MIN_POSITIVE);
        }
        Ok(sums)
    }

    /// A trial run, which shows what the model gives, or that it is unusable.
    pub fn probe(&self) -> Result<Encoded> {
        self.run(&["a b"])
    }

    /// Tries whether a text's vector moves when it shares a run.
    pub fn safe_batching(&self) -> Result<Batching> {
        let alone = self.probe()?.embeddings;
        let shared = self.run(&["a b", "Seven hungry zebras, 42 quizzes!"])?.embeddings;
        let moved = alone.row(0).iter().zip(shared.row(0)).any(|(a, b)| (a - b).abs() > 1e-4);
        Ok(if moved { Batching::Alone } else { Batching::Padded })
    }

    fn run(&self, texts: &[&str]) -> Result<Encoded> {
        let mut sequences = Vec::new();
        for text in texts {
            sequences.extend(self.tokenizer.sequences(&self.tokenizer.ids(text)?));
        }
        self.sessions.run(&sequences)
    }
}
