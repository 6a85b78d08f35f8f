//! Unit vectors in 16-bit integers. Their products are several times faster than those of floats on
//! a baseline processor, and the same in any batch.

use std::slice::ChunksExact;

use ndarray::{Array2, Axis};

const ONE: f32 = i16::MAX as f32;

pub(super) struct Vectors(Array2<i16>);

impl Vectors {
    pub fn new(unit_vectors: &Array2<f32>) -> Self {
        Self(unit_vectors.as_standard_layout().mapv(|value| (value * ONE).round() as i16))
    }

    pub fn from_bytes(bytes: &[u8], shape: (usize, usize)) -> Option<Self> {
        Array2::from_shape_vec(shape, bytemuck::pod_collect_to_vec(bytes)).ok().map(Self)
    }

    pub fn as_bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self.values())
    }

    pub fn width(&self) -> usize {
        self.0.ncols()
    }

    pub fn rows(&self) -> ChunksExact<'_, i16> {
        self.values().chunks_exact(self.width())
    }

    pub fn row(&self, row: usize) -> &[i16] {
        &self.values()[row * self.width()..][..self.width()]
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        Self(self.0.select(Axis(0), rows).as_standard_layout().into_owned())
    }

    /// Over all pairs of rows.
    pub fn mean_cosine(&self) -> f32 {
        let mean = self.0.mapv(|value| f32::from(value) / ONE).mean_axis(Axis(0));
        mean.map_or(0.0, |mean| mean.dot(&mean))
    }

    fn values(&self) -> &[i16] {
        self.0.as_slice().expect("is stored row by row")
    }
}

pub(super) fn cosine(a: &[i16], b: &[i16]) -> f32 {
    a.iter().zip(b).map(|(a, b)| i32::from(*a) * i32::from(*b)).sum::<i32>() as f32 / (ONE * ONE)
}
