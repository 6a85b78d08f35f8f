//! Splits rows for cross-validation. Near-duplicates stay together, or each would vouch for its twin.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;

use crate::eval::Row;
use crate::payload::Fields;
use crate::{Limits, Result};

pub(super) const FOLDS: usize = 5;
const SHINGLE_CHARACTERS: usize = 5;
const HASHES: usize = 48;
const BAND: usize = 3;
/// Rows are near-duplicates when this many hashes agree, so about two thirds of their shingles.
const AGREEING: usize = 32;

type Signature = [u32; HASHES];

pub(super) struct Folds {
    /// For each row, the first of its near-duplicates.
    pub leaders: Vec<usize>,
    pub of_row: Vec<usize>,
    pub groups: usize,
}

impl Folds {
    pub fn new(rows: &[Row], limits: &Limits) -> Result<Self> {
        let signatures = rows.iter().map(|row| Ok(signature(&Fields::of(row.payload(), limits)?.values())));
        let leaders = leaders(&signatures.collect::<Result<Vec<_>>>()?);
        // Dealt out in this order, each fold gets its share of each hook and label.
        let mut groups: Vec<_> = (0..rows.len()).filter(|row| leaders[*row] == *row).collect();
        groups.sort_by_key(|leader| (rows[*leader].hook, rows[*leader].label));
        let folds: HashMap<_, _> = groups.iter().zip((0..FOLDS).cycle()).collect();
        let of_row = leaders.iter().map(|leader| folds[leader]).collect();
        Ok(Self { leaders, of_row, groups: groups.len() })
    }

    /// The items inside a fold, and those outside it.
    pub fn split<'a, T>(&self, fold: usize, items: &'a [T]) -> (Vec<&'a T>, Vec<&'a T>) {
        let part = |inside: bool| {
            let items = items.iter().zip(&self.of_row);
            items.filter(|(_, of)| (**of == fold) == inside).map(|(item, _)| item).collect()
        };
        (part(true), part(false))
    }
}

/// MinHash over characters, which suits scripts without spaces too. Numbers all count as the same.
fn signature(text: &str) -> Signature {
    let letters = text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase);
    let letters: Vec<_> = letters.map(|c| if c.is_numeric() { '0' } else { c }).collect();
    let multipliers: [u64; HASHES] = std::array::from_fn(|index| FixedState::default().hash_one(index) | 1);
    let mut signature = [u32::MAX; HASHES];
    for shingle in letters.windows(SHINGLE_CHARACTERS.min(letters.len()).max(1)) {
        let hash = FixedState::default().hash_one(shingle);
        for (least, multiplier) in signature.iter_mut().zip(multipliers) {
            *least = (*least).min((hash.wrapping_mul(multiplier) >> 32) as u32);
        }
    }
    signature
}

/// Each row is compared only with the latest row in each of its buckets, so the time is linear.
fn leaders(signatures: &[Signature]) -> Vec<usize> {
    let mut parents: Vec<_> = (0..signatures.len()).collect();
    let bands = (0..HASHES).step_by(BAND).map(|start| start..start + BAND);
    for band in bands.chain(std::iter::once(0..HASHES)) {
        let mut latest = HashMap::default();
        for (row, signature) in signatures.iter().enumerate() {
            if let Some(other) = latest.insert(&signature[band.clone()], row)
                && signature.iter().zip(signatures[other]).filter(|(a, b)| **a == *b).count() >= AGREEING
            {
                let (a, b) = (root(&mut parents, row), root(&mut parents, other));
                parents[a.max(b)] = a.min(b);
            }
        }
    }
    (0..signatures.len()).map(|row| root(&mut parents, row)).collect()
}

fn root(parents: &mut [usize], mut row: usize) -> usize {
    while parents[row] != row {
        parents[row] = parents[parents[row]];
        row = parents[row];
    }
    row
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn near_duplicates_share_a_leader() {
        let texts = [
            "Your parcel 1182 has left the depot in Leeds and should reach you on Friday morning.",
            "The committee will meet again once the auditors have sent their report.",
            "YOUR PARCEL 9954 has left the depot in Leeds, and should reach you on Friday morning!",
            "Hi, your parcel 2071 has left the depot in Leeds and should reach you on Friday morning.",
            "Your parcel could not be delivered, because nobody was at home.",
        ];
        assert_eq!(leaders(&texts.map(signature)), [0, 1, 0, 0, 4]);
    }
}
