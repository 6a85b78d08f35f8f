//! A learned table of how much a text's words look like an attack's. Prompts have one, and data another.
//!
//! Each token has a weight, and so has each hashed pair of neighbours. A segment's value is the highest
//! sum over any stretch of it, so words put before or after an attack can't lower it.

use std::borrow::Cow;

/// The table holds signed bytes: this many pairs, then one for each token of the vocabulary.
const PAIR_BITS: u32 = 18;
const PAIRS: usize = 1 << PAIR_BITS;
const STEPS_PER_UNIT: f32 = 32.0;

pub(super) struct WordTable(Cow<'static, [u8]>);

impl WordTable {
    /// None if the table is truncated.
    pub fn new(table: Cow<'static, [u8]>) -> Option<Self> {
        (table.len() > PAIRS).then_some(Self(table))
    }

    pub fn value(&self, ids: &[u32]) -> f32 {
        let weight = |slot: usize| i32::from(self.0.get(slot).map_or(i8::MAX, |w| *w as i8));
        let (mut best, mut ending_here, mut previous) = (0, i32::MIN / 2, 0u32);
        for &id in ids {
            let pair = (previous.wrapping_mul(65_599).wrapping_add(id)).wrapping_mul(0x9E37_79B1);
            let extended = ending_here + weight((pair >> (32 - PAIR_BITS)) as usize);
            ending_here = extended.max(0) + weight(PAIRS + id as usize);
            (best, previous) = (best.max(ending_here), id);
        }
        best as f32 / STEPS_PER_UNIT
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_before_or_after_a_stretch_never_lower_its_value() {
        let words = crate::semantic::model::Model::embedded().trained.unwrap().data_words;
        let tokens = (words.0.len() - PAIRS) as u32;
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..10_000 {
            let padded: Vec<_> = (0..30).map(|_| random.u32(..tokens)).collect();
            let stretch = &padded[random.usize(..10)..random.usize(15..30)];
            assert!(words.value(&padded) >= words.value(stretch));
        }
    }
}
