//! Writes results, and never in place of a file that is something else.

use std::io::ErrorKind;
use std::path::Path;

use super::page;
use crate::input::read_text_file;
use crate::setup::write_atomically;
use crate::{Error, PatternSet, Result, Thresholds};

/// A kind of file that an evaluation or a tuning writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// The HTML report. It replaces only an earlier report.
    Page,
    /// Thresholds. They replace only thresholds from an earlier tuning.
    Thresholds,
    /// What was learned. It is added to a pattern file.
    Patterns,
}

impl Output {
    /// Refuses a path that holds something else. Saving checks this too; ask first to fail early.
    pub fn check(self, path: &Path) -> Result<()> {
        self.existing(path).map(drop)
    }

    /// The text of the file that is there now.
    pub(super) fn existing(self, path: &Path) -> Result<Option<String>> {
        let text = match read_text_file(path) {
            Err(Error::Io { cause, .. }) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            Ok(text) if text.trim().is_empty() => return Ok(None),
            other => other?,
        };
        let (is_own, kind) = match self {
            Self::Page => (page::is_report(&text), "a report from `eval`"),
            Self::Thresholds => {
                (Thresholds::from_json(&text).is_ok_and(|old| old.tuned_for.is_some()), "a file from `tune`")
            }
            Self::Patterns => (PatternSet::from_json(&text).is_ok(), "a sound pattern file"),
        };
        let refusal = || std::io::Error::other(format!("exists and is not {kind}; choose another name"));
        if is_own { Ok(Some(text)) } else { Err(Error::io(path)(refusal())) }
    }

    pub(super) fn write(self, path: &Path, text: &str) -> Result<()> {
        self.check(path)?;
        // Through a link, not in its place.
        let target = path.canonicalize().unwrap_or_else(|_| path.into());
        write_atomically(&target, &[text.as_bytes()]).map_err(Error::io(path))
    }
}
