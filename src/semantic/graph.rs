//! Approximate nearest neighbours for large pattern sets, through hnsw_rs.

use hnsw_rs::prelude::{AnnT, Distance, Hnsw, HnswIo};

use super::cache::Entry;
use super::vectors::Vectors;
use crate::{Result, parallel};

const LINKS: usize = 24;
const LAYERS: usize = 16;
const BUILD_BREADTH: usize = 200;
const SEARCH_BREADTH: usize = 96;
/// Candidates that are ranked again by their exact cosine.
const CANDIDATES: usize = 16;
/// Steps of a vector in one step of a byte. Components up to 0.3 fit.
const COARSENING: f32 = 80.0;
const FILES: [&str; 2] = ["hnsw.graph", "hnsw.data"];

/// Squared distance between vectors rounded to bytes. Unlike a dot product's, it is never negative.
struct ByteDistance;

impl Distance<i8> for ByteDistance {
    fn eval(&self, a: &[i8], b: &[i8]) -> f32 {
        let square = |(a, b): (&i8, &i8)| i32::from(i16::from(*a) - i16::from(*b)).pow(2);
        a.iter().zip(b).map(square).sum::<i32>() as f32
    }
}

pub(super) struct Graph(Hnsw<'static, i8, ByteDistance>);

impl Graph {
    pub fn new(vectors: &Vectors, cache: &Entry, threads: usize) -> Result<Self> {
        if let Some(graph) = Self::load(cache) {
            return Ok(graph);
        }
        let mut hnsw = Hnsw::new(LINKS, vectors.rows().len(), LAYERS, BUILD_BREADTH, ByteDistance);
        hnsw.set_keeping_pruned(true);
        parallel::try_map(&Vec::from_iter(0..vectors.rows().len()), threads, |&row| {
            hnsw.insert_slice((&to_bytes(vectors.row(row)), row));
            Ok(())
        })?;
        let graph = Self(hnsw);
        graph.save(cache);
        Ok(graph)
    }

    pub fn candidates(&self, query: &[i16]) -> impl Iterator<Item = usize> {
        self.0.search(&to_bytes(query), CANDIDATES, SEARCH_BREADTH).into_iter().map(|near| near.d_id)
    }

    /// hnsw_rs reads only files, and panics on damaged ones, so it gets checked copies.
    fn load(cache: &Entry) -> Option<Self> {
        let folder = tempfile::tempdir().ok()?;
        for file in FILES {
            std::fs::write(folder.path().join(format!("index.{file}")), cache.read(file)?).ok()?;
        }
        // The graph's type borrows from this small reader, though it holds its own data.
        let reader = Box::leak(Box::new(HnswIo::new(folder.path(), "index")));
        reader.load_hnsw_with_dist(ByteDistance).ok().map(Self)
    }

    fn save(&self, cache: &Entry) -> Option<()> {
        let folder = tempfile::tempdir().ok()?;
        let name = self.0.file_dump(folder.path(), "index").ok()?;
        for file in FILES {
            cache.write(file, &std::fs::read(folder.path().join(format!("{name}.{file}"))).ok()?);
        }
        Some(())
    }
}

fn to_bytes(vector: &[i16]) -> Vec<i8> {
    vector.iter().map(|value| (f32::from(*value) / COARSENING).round() as i8).collect()
}
