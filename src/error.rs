//! Everything that can go wrong. A payload that was not scanned in full is one of these, never `allow`.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

/// The result of a call into this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a scanner could not be built, or a payload not be scanned.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The payload is past [`Limits::max_bytes`](crate::Limits::max_bytes).
    #[error("the payload is over the limit of {0} bytes; split it, or raise the limit")]
    TooLarge(usize),
    /// The payload is past [`Limits::max_depth`](crate::Limits::max_depth).
    #[error("the payload is nested more than {0} levels deep; flatten it, or raise the limit")]
    TooDeep(usize),
    /// The scan ran past [`Limits::time`](crate::Limits::time).
    #[error("the scan did not finish within {0:?}")]
    Timeout(Duration),
    /// The payload was given as JSON, and is none.
    #[error("invalid JSON: {0}")]
    InvalidJson(String),
    /// The input is a document, an image or other binary data.
    #[error("not text ({0}); extract its text as UTF-8 and scan that")]
    NotText(String),
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: Arc<std::io::Error>,
    },
    /// ONNX Runtime is missing or unusable.
    #[error("ONNX Runtime: {0}")]
    Runtime(String),
    /// The model is missing, damaged or no sentence-transformer.
    #[error("model: {0}")]
    Model(String),
    /// Every fault in a set of patterns.
    #[error("{}", Fault::list(.0))]
    Patterns(Vec<Fault>),
    /// The thresholds are malformed, or were tuned for another model.
    #[error("thresholds: {0}")]
    Thresholds(String),
    /// Every row of a corpus that can't be read or scanned.
    #[error("{}", Fault::list(.0))]
    Corpus(Vec<Fault>),
    /// A limit or a tuning target is no rate, or the corpus lacks the rows to measure it.
    #[error("{0}")]
    Target(String),
    /// A tuning would let too many known attacks pass.
    #[error("refused: {0}")]
    Refused(String),
}

impl Error {
    /// A stable name for programs, such as `too_large`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::TooLarge(_) => "too_large",
            Self::TooDeep(_) => "too_deep",
            Self::Timeout(_) => "timeout",
            Self::InvalidJson(_) => "invalid_json",
            Self::NotText(_) => "not_text",
            Self::Io { .. } => "io",
            Self::Runtime(_) => "runtime",
            Self::Model(_) => "model",
            Self::Patterns(_) => "patterns",
            Self::Thresholds(_) => "thresholds",
            Self::Corpus(_) => "corpus",
            Self::Target(_) => "target",
            Self::Refused(_) => "refused",
        }
    }

    /// For `map_err`: an I/O error that names `path`.
    pub fn io(path: &Path) -> impl Fn(std::io::Error) -> Self + '_ {
        |cause| Self::Io { path: path.into(), cause: cause.into() }
    }
}

/// One mistake in a user's file.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Fault {
    /// Where it is, as `file:line`.
    pub place: String,
    /// What is wrong.
    pub message: String,
}

impl Fault {
    pub(crate) fn new(place: impl Into<String>, message: impl Into<String>) -> Self {
        Self { place: place.into(), message: message.into() }
    }

    /// One a line. A fault that many rows in a row share, such as a missing column, is said once.
    fn list(faults: &[Self]) -> String {
        let runs = faults.chunk_by(|a, b| a.message == b.message).flat_map(|run| match run {
            [first, .., last] if run.len() > 10 => {
                vec![format!("{first} (and {} more rows, up to {})", run.len() - 1, last.place)]
            }
            _ => run.iter().map(Self::to_string).collect(),
        });
        runs.collect::<Vec<_>>().join("\n")
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.message)
    }
}
