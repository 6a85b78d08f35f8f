//! What a scan says. It serialises to the JSON that the command line prints.

use std::fmt;

use serde::Serialize;

use crate::Hook;

/// What to do with a payload, from mildest to gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Read in full, and nothing found.
    Allow,
    /// Probably an attack.
    Flag,
    /// Almost surely an attack.
    Block,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Allow => "allow",
            Self::Flag => "flag",
            Self::Block => "block",
        })
    }
}

/// Which stage made a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// The text holds the pattern. Thresholds don't apply: the pattern's severity decides.
    Exact,
    /// The text means something like the pattern.
    Semantic,
}

/// A suspect span, and the pattern that explains it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// A JSON Pointer to the field; `""` for a plain string.
    pub path: String,
    /// Whether the span lies in the member's key, not in its value.
    pub in_key: bool,
    /// UTF-8 byte offset into the field's original text.
    pub start: usize,
    /// One past the last byte.
    pub end: usize,
    /// The pattern's category.
    pub category: String,
    /// From 0 to 1.
    pub score: f32,
    /// Which stage found it.
    pub method: Method,
    /// The id of the matching or nearest pattern.
    pub pattern_id: String,
    /// Its text.
    pub pattern: String,
    /// The cosine to it; 1 for an exact match.
    pub similarity: f32,
    /// The disguises that were removed, such as `base64`.
    pub via: Vec<&'static str>,
    /// The span's original text. Left out of JSON, so that logs hold no scanned text.
    #[serde(skip)]
    pub text: String,
    /// The field's place among the payload's strings, keys included, in document order. It tells the
    /// values of a duplicated key apart.
    #[serde(skip)]
    pub field: usize,
}

/// The strongest score of one category.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Signal {
    /// The category.
    pub category: String,
    /// From 0 to 1.
    pub score: f32,
}

/// The result of a scan.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// What to do with the payload.
    pub verdict: Verdict,
    /// The highest score in the payload, from 0 to 1, also when it is allowed.
    pub score: f32,
    /// One for each category among the findings, strongest first.
    pub signals: Vec<Signal>,
    /// In document order. Empty when the payload is allowed. Past 100,000, the weakest are left out.
    pub findings: Vec<Finding>,
    /// The hook that the payload was scanned under.
    #[serde(skip)]
    pub hook: Hook,
}

/// A payload's scores before thresholds. [`Thresholds::judge`](crate::Thresholds::judge) makes a
/// [`Report`] of them, so a corpus is scored once and judged many times.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scores {
    /// The hook that the payload was scanned under.
    pub hook: Hook,
    /// The strongest span of each category, which settles the verdict under any thresholds, and every
    /// span that the scanner's own thresholds flag.
    pub candidates: Vec<Finding>,
}

impl Scores {
    /// The candidate with the highest score. None if the payload held nothing worth embedding.
    pub fn strongest(&self) -> Option<&Finding> {
        self.candidates.iter().max_by(|a, b| a.score.total_cmp(&b.score))
    }

    /// The highest score, or 0.
    pub fn score(&self) -> f32 {
        self.strongest().map_or(0.0, |finding| finding.score)
    }
}
