//! Takes the shared library out of Microsoft's `onnxruntime` wheel, which pip fetches through the
//! user's own index and proxy settings.

use std::env::consts::{ARCH, OS};
use std::error::Error as StdError;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use sha2::{Digest, Sha256};

use super::{cache_dir, hex, write_atomically};
use crate::{Error, Result};

const BY_HAND: &str = "or set ORT_DYLIB_PATH to an ONNX Runtime library, 1.17 or later";

struct Release {
    version: &'static str,
    platform: &'static str,
    library: &'static str,
    bytes: u64,
    sha256: &'static str,
}

fn release() -> Result<Release> {
    Ok(match (OS, ARCH) {
        ("linux", "x86_64") => Release {
            version: "1.28.0",
            platform: "manylinux_2_28_x86_64",
            library: "libonnxruntime.so.1.28.0",
            bytes: 24_272_944,
            sha256: "aa4079d18f4ea7a5f3a94d80cd4bbe0f2740436626622d64d793803a20381083",
        },
        ("linux", "aarch64") => Release {
            version: "1.28.0",
            platform: "manylinux_2_28_aarch64",
            library: "libonnxruntime.so.1.28.0",
            bytes: 20_657_248,
            sha256: "23a37c2994bc273e1d59a4f49af6cba5bf1cfbc29f04907ec27df375aba50a7d",
        },
        ("macos", "aarch64") => Release {
            version: "1.28.0",
            platform: "macosx_14_0_arm64",
            library: "libonnxruntime.1.28.0.dylib",
            bytes: 30_509_592,
            sha256: "99909e99214e31fe2296c9f7fae5abc2eaf0145342efe8b0a6ed82e9ddb0a0a0",
        },
        ("macos", "x86_64") => Release {
            version: "1.23.2",
            platform: "macosx_13_0_x86_64",
            library: "libonnxruntime.1.23.2.dylib",
            bytes: 30_819_512,
            sha256: "8330f6d9d53f81d564c88de6520113b25db9537872e70a0fb7942fea202f08b1",
        },
        ("windows", "x86_64") => Release {
            version: "1.28.0",
            platform: "win_amd64",
            library: "onnxruntime.dll",
            bytes: 17_766_712,
            sha256: "14e186627f109a15f28f0b36f6e8ea07c79eac666818e63c39a9792f415bf649",
        },
        _ => return Err(Error::Runtime(format!("no build for {OS} on {ARCH}; build one {BY_HAND}"))),
    })
}

impl Release {
    fn path(&self) -> Result<PathBuf> {
        let no_cache = || Error::Runtime(format!("no cache folder; set PROMPTSIEVE_CACHE, {BY_HAND}"));
        let folder = format!("onnxruntime-{}-{}", self.version, self.platform);
        Ok(cache_dir().ok_or_else(no_cache)?.join(folder).join(self.library))
    }

    fn matches(&self, library: &[u8]) -> bool {
        hex(&Sha256::digest(library)) == self.sha256
    }

    fn download(&self, to: &Path) -> Result<(), Box<dyn StdError>> {
        let folder = tempfile::tempdir()?;
        let python = if cfg!(windows) { "python" } else { "python3" };
        let pip = Command::new(python)
            .args(["-m", "pip", "download", "--no-deps", "--only-binary=:all:"])
            .args(["--disable-pip-version-check", "--python-version", "3.11"])
            .args(["--platform", self.platform, &format!("onnxruntime=={}", self.version)])
            // `-m` would run a pip.py in the folder being scanned.
            .current_dir(&folder)
            .stdin(Stdio::null())
            .stdout(std::io::stderr())
            .status()
            .map_err(|error| format!("{python}: {error}"))?;
        if !pip.success() {
            return Err(format!("pip ended with {pip}").into());
        }
        let wheel = std::fs::read_dir(&folder)?.next().ok_or("pip saved no wheel")??;
        let mut library = Vec::new();
        zip::ZipArchive::new(std::fs::File::open(wheel.path())?)?
            .by_name(&format!("onnxruntime/capi/{}", self.library))?
            .take(self.bytes + 1)
            .read_to_end(&mut library)?;
        if !self.matches(&library) {
            return Err("the library in the wheel has the wrong SHA-256".into());
        }
        write_atomically(to, &[&library]).map_err(|error| Error::io(to)(error).into())
    }
}

fn chosen_by_user() -> Option<PathBuf> {
    std::env::var_os("ORT_DYLIB_PATH").filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// The library that a scanner loads by default: `ORT_DYLIB_PATH`, or else the installed one.
pub fn find_runtime() -> Result<PathBuf> {
    if let Some(path) = chosen_by_user() {
        return Ok(path);
    }
    let release = release()?;
    let path = release.path()?;
    // Loading a truncated library kills the process.
    if path.metadata().is_ok_and(|file| file.len() == release.bytes) {
        return Ok(path);
    }
    Err(Error::Runtime(format!(
        "not installed; run `promptsieve setup`, call promptsieve::setup::install_runtime(), {BY_HAND}"
    )))
}

/// Installs ONNX Runtime into the cache, unless a sound copy is there or `ORT_DYLIB_PATH` is set.
/// Needs Python with pip, whose progress goes to standard error.
pub fn install_runtime() -> Result<PathBuf> {
    if let Some(path) = chosen_by_user() {
        return Ok(path);
    }
    let release = release()?;
    let path = release.path()?;
    let is_sound = || std::fs::read(&path).is_ok_and(|library| release.matches(&library));
    if !is_sound()
        && let Err(why) = release.download(&path)
        // Another process may have won the race.
        && !is_sound()
    {
        let advice = "check that Python with pip is installed and can reach its index";
        return Err(Error::Runtime(format!("could not be installed ({why}); {advice}, {BY_HAND}")));
    }
    Ok(path)
}
