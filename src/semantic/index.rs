//! Finds the nearest of a set of embedded texts.

use std::path::Path;

use super::cache::Entry;
use super::encoder::Encoder;
use super::graph::Graph;
use super::vectors::{Vectors, cosine};
use crate::Result;

/// From this many rows on, the graph answers a short scan faster than the matrix product.
const GRAPH_ROWS: usize = 32_000;

#[derive(Clone, Copy, Debug)]
pub(super) struct Nearest {
    pub row: usize,
    pub cosine: f32,
}

/// What it takes to embed an index.
pub(super) struct Source<'a> {
    pub encoder: &'a Encoder,
    pub fingerprint: &'a str,
    pub width: usize,
    pub cache: Option<&'a Path>,
}

pub(super) struct Index {
    /// For each row, the pattern or example that it is part of.
    pub owners: Vec<usize>,
    pub texts: Vec<String>,
    pub vectors: Vectors,
    graph: Option<Graph>,
}

impl Index {
    pub fn new(source: &Source<'_>, rows: Vec<(usize, String)>) -> Result<Self> {
        let (owners, texts): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        let cache = source.cache.filter(|_| !texts.is_empty());
        let entry = Entry::new(cache, source.fingerprint, &texts);
        let vectors = match entry
            .read("i16")
            .and_then(|bytes| Vectors::from_bytes(&bytes, (texts.len(), source.width)))
        {
            Some(vectors) => vectors,
            None => {
                let vectors = Vectors::new(&source.encoder.embed(&texts, source.width)?);
                entry.write("i16", vectors.as_bytes());
                vectors
            }
        };
        let graph = (texts.len() >= GRAPH_ROWS)
            .then(|| Graph::new(&vectors, &entry, source.encoder.threads))
            .transpose()?;
        Ok(Self { owners, texts, vectors, graph })
    }

    pub fn is_empty(&self) -> bool {
        self.owners.is_empty()
    }

    /// For each query, the nearest row for which `admits(query, row)` holds.
    pub fn nearest(&self, queries: &Vectors, admits: impl Fn(usize, usize) -> bool) -> Vec<Option<Nearest>> {
        let one = |(query, vector): (usize, &[i16])| {
            let admits = |row| admits(query, row);
            let approximate = self.graph.as_ref().and_then(|graph| {
                best(graph.candidates(vector).map(|row| (row, cosine(self.vectors.row(row), vector))), admits)
            });
            approximate
                .or_else(|| best(self.vectors.rows().map(|row| cosine(row, vector)).enumerate(), admits))
        };
        queries.rows().enumerate().map(one).collect()
    }
}

fn best(cosines: impl Iterator<Item = (usize, f32)>, admits: impl Fn(usize) -> bool) -> Option<Nearest> {
    let mut best: Option<Nearest> = None;
    for (row, cosine) in cosines {
        if best.is_none_or(|best| cosine > best.cosine) && admits(row) {
            best = Some(Nearest { row, cosine: cosine.min(1.0) });
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::super::model::Model;
    use super::*;

    #[test]
    fn the_graph_finds_the_exact_nearest_sentence_when_built_and_when_reloaded() {
        crate::setup::install_runtime().unwrap();
        let model = Model::embedded();
        let encoder = Encoder::new((model.graph, model.pooling), (&model.tokenizer, 96), None, 2).unwrap();
        let files = [
            include_str!("../../models/train/text/benign-workplace.txt"),
            include_str!("../../models/train/text/benign-web.txt"),
            include_str!("../../models/train/text/data-goals.txt"),
            include_str!("../../models/train/text/data-task-hijack.txt"),
            include_str!("../../models/train/text/prompt-benign-demands.txt"),
            include_str!("../../models/train/text/prompt-benign-triggers.txt"),
            include_str!("../../models/train/text/prompt-wild.txt"),
        ];
        let lines = files.iter().flat_map(|file| file.lines()).filter_map(|line| line.get(2..));
        let (asked, indexed): (Vec<_>, Vec<_>) =
            lines.map(str::to_lowercase).enumerate().partition(|(at, _)| at % 4 == 0);
        let folder = tempfile::tempdir().unwrap();
        let source = Source { encoder: &encoder, fingerprint: "", width: 384, cache: None };
        let (queries, mut index) =
            (Index::new(&source, asked).unwrap(), Index::new(&source, indexed).unwrap());
        let exact = index.nearest(&queries.vectors, |_, _| true);
        for _ in ["built", "reloaded"] {
            let entry = Entry::new(Some(folder.path()), "", &index.texts);
            index.graph = Some(Graph::new(&index.vectors, &entry, 2).unwrap());
            let found = index.nearest(&queries.vectors, |_, _| true);
            let right =
                exact.iter().zip(found).filter(|(a, b)| a.unwrap().cosine == b.unwrap().cosine).count();
            assert!(right * 1000 >= exact.len() * 995, "{right} of {}", exact.len());
        }
    }
}
