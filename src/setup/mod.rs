//! Finds and installs ONNX Runtime. [`install_runtime`] is the only call that uses the network.

mod runtime;

use std::io::Write;
use std::path::{Path, PathBuf};

pub use runtime::{find_runtime, install_runtime};

/// Where the runtime and pattern embeddings are kept: `PROMPTSIEVE_CACHE`, or else `promptsieve` in
/// the user's cache folder.
pub fn cache_dir() -> Option<PathBuf> {
    match std::env::var_os("PROMPTSIEVE_CACHE").filter(|dir| !dir.is_empty()) {
        Some(dir) => Some(dir.into()),
        None => Some(dirs::cache_dir()?.join("promptsieve")),
    }
}

/// Readers see the whole file or none, also when two writers race.
pub(crate) fn write_atomically(path: &Path, parts: &[&[u8]]) -> std::io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    let mut builder = tempfile::Builder::new();
    // A cache filled while an image is built is often read by another user.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644));
    let mut file = builder.tempfile_in(folder)?;
    parts.iter().try_for_each(|part| file.write_all(part))?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
