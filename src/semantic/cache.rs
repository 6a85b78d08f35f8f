//! Keeps embeddings and graphs between runs. A damaged or read-only cache costs only time.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::setup::{hex, write_atomically};

const CHECKSUM_BYTES: usize = 32;

/// The place in the cache for what one model makes of some texts.
pub(super) struct Entry {
    stem: Option<PathBuf>,
}

impl Entry {
    /// `texts` are normalised, so a change to the normaliser changes the key wherever it matters.
    pub fn new(cache: Option<&Path>, model: &str, texts: &[String]) -> Self {
        let mut key = Sha256::new().chain_update(env!("CARGO_PKG_VERSION")).chain_update(model);
        for text in texts {
            key.update(text.len().to_le_bytes());
            key.update(text);
        }
        Self { stem: cache.map(|cache| cache.join("index").join(hex(&key.finalize()[..16]))) }
    }

    pub fn read(&self, extension: &str) -> Option<Vec<u8>> {
        let mut bytes = std::fs::read(self.stem.as_ref()?.with_extension(extension)).ok()?;
        let checksum = bytes.split_off(bytes.len().checked_sub(CHECKSUM_BYTES)?);
        (Sha256::digest(&bytes)[..] == checksum).then_some(bytes)
    }

    pub fn write(&self, extension: &str, bytes: &[u8]) {
        if let Some(stem) = &self.stem {
            _ = write_atomically(&stem.with_extension(extension), &[bytes, &Sha256::digest(bytes)]);
        }
    }
}
