//! Keeps embeddings and graphs between runs. A damaged or read-only cache costs only time.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};

use crate::setup::{hex, write_atomically};

const KEY_BYTES: usize = 16;
const CHECKSUM_BYTES: usize = 32;
/// Each change to the patterns leaves an entry behind, so those that go unread this long are removed.
const KEPT_UNREAD: Duration = Duration::from_secs(30 * 24 * 3600);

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
        Self { stem: cache.map(|cache| cache.join("index").join(hex(&key.finalize()[..KEY_BYTES]))) }
    }

    pub fn read(&self, extension: &str) -> Option<Vec<u8>> {
        let path = self.stem.as_ref()?.with_extension(extension);
        let mut bytes = fs::read(&path).ok()?;
        _ = File::options().write(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
        let checksum = bytes.split_off(bytes.len().checked_sub(CHECKSUM_BYTES)?);
        (Sha256::digest(&bytes)[..] == checksum).then_some(bytes)
    }

    pub fn write(&self, extension: &str, bytes: &[u8]) {
        if let Some(stem) = &self.stem {
            _ = write_atomically(&stem.with_extension(extension), &[bytes, &Sha256::digest(bytes)]);
            _ = stem.parent().map(remove_unread);
        }
    }
}

/// Leaves files that are not named like entries alone, since the folder may be the user's choice.
fn remove_unread(folder: &Path) -> std::io::Result<()> {
    for file in fs::read_dir(folder)?.flatten() {
        let name = file.file_name();
        let key = name.as_encoded_bytes().split(|byte| *byte == b'.').next().unwrap_or_default();
        let is_entry = key.len() == 2 * KEY_BYTES && key.iter().all(u8::is_ascii_hexdigit);
        if is_entry && file.metadata()?.modified()?.elapsed().is_ok_and(|age| age > KEPT_UNREAD) {
            fs::remove_file(file.path())?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_removes_only_entries_that_have_long_gone_unread() {
        let cache = tempfile::tempdir().unwrap();
        let [read, unread, new] = ["a", "b", "c"].map(|model| Entry::new(Some(cache.path()), model, &[]));
        read.write("i16", b"1");
        unread.write("i16", b"2");
        let foreign = cache.path().join("index/notes.txt");
        fs::write(&foreign, "").unwrap();
        for file in fs::read_dir(cache.path().join("index")).unwrap() {
            let file = File::options().write(true).open(file.unwrap().path()).unwrap();
            file.set_modified(SystemTime::now() - 2 * KEPT_UNREAD).unwrap();
        }
        read.read("i16").unwrap();
        new.write("i16", b"3");
        assert!(read.read("i16").is_some() && unread.read("i16").is_none() && foreign.exists());
    }
}
