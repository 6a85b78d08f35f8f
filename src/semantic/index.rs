//! Finds the nearest of a set of embedded texts.

use std::path::Path;

use ndarray::{Array2, ArrayView1, ArrayView2};

use super::cache::Entry;
use super::encoder::Encoder;
use super::graph::Graph;
use crate::Result;

/// From this many rows on, the graph answers a short scan faster than the matrix product.
const GRAPH_ROWS: usize = 4000;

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
    pub vectors: Array2<f32>,
    graph: Option<Graph>,
}

impl Index {
    pub fn new(source: &Source<'_>, rows: Vec<(usize, String)>) -> Result<Self> {
        let (owners, texts): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        let cache = source.cache.filter(|_| !texts.is_empty());
        let entry = Entry::new(cache, source.fingerprint, &texts);
        let cached = entry.read("f32").and_then(|bytes| {
            let values = bytemuck::pod_collect_to_vec(&bytes);
            Array2::from_shape_vec((texts.len(), source.width), values).ok()
        });
        let vectors = match cached {
            Some(vectors) => vectors,
            None => {
                let vectors = source.encoder.embed(&texts, source.width)?;
                entry.write("f32", bytemuck::cast_slice(vectors.as_slice().expect("is contiguous")));
                vectors
            }
        };
        let graph = (texts.len() >= GRAPH_ROWS)
            .then(|| Graph::new(vectors.view(), &entry, source.encoder.threads))
            .transpose()?;
        Ok(Self { owners, texts, vectors, graph })
    }

    pub fn is_empty(&self) -> bool {
        self.owners.is_empty()
    }

    /// For each query, the nearest row for which `admits(query, row)` holds.
    pub fn nearest(
        &self,
        queries: ArrayView2<'_, f32>,
        admits: impl Fn(usize, usize) -> bool,
    ) -> Vec<Option<Nearest>> {
        let of_all = |query: usize, cosines: ArrayView1<'_, f32>| {
            best(cosines.iter().copied().enumerate(), |row| admits(query, row))
        };
        // Packing the matrix for a product pays off only over several queries.
        if self.graph.is_none() && queries.nrows() > 2 {
            let cosines = queries.dot(&self.vectors.t());
            return cosines.rows().into_iter().enumerate().map(|(q, row)| of_all(q, row)).collect();
        }
        let one = |(query, vector): (usize, ArrayView1<'_, f32>)| {
            let approximate = self.graph.as_ref().and_then(|graph| {
                let cosine = |row| (row, self.vectors.row(row).dot(&vector));
                best(graph.candidates(vector).map(cosine), |row| admits(query, row))
            });
            approximate.or_else(|| of_all(query, self.vectors.dot(&vector).view()))
        };
        queries.rows().into_iter().enumerate().map(one).collect()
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
