//! Attack patterns and benign examples, as data.

mod check;
mod file;
mod scope;

use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub use check::PatternCheck;
pub(crate) use scope::Scopes;

use crate::input::read_text_file;
use crate::{Error, Fault, Hook, MatchKind, Normalization, Phrase, Result};

const BUILT_IN: [(&str, &str); 3] = [
    ("patterns/attacks.json", include_str!("../../patterns/attacks.json")),
    ("patterns/exact.json", include_str!("../../patterns/exact.json")),
    ("patterns/benign.json", include_str!("../../patterns/benign.json")),
];

/// How grave an exact match is: `Low` and `Medium` flag, the others block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Severity {
    Low,
    Medium,
    #[default]
    High,
    Critical,
}

/// Something to look for. The members are those of a pattern file.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Pattern {
    /// Unique in its set. A later pattern with the same id replaces this one.
    pub id: String,
    /// The category of its findings.
    pub category: String,
    /// The text.
    pub pattern: String,
    /// Whether an exact match flags or blocks.
    #[serde(skip_serializing_if = "is_default")]
    pub severity: Severity,
    /// The hooks that it applies to; all if empty.
    #[serde(skip_serializing_if = "is_default")]
    pub hooks: Vec<Hook>,
    /// Globs for the paths that it applies to; all if empty.
    #[serde(skip_serializing_if = "is_default")]
    pub paths: Vec<String>,
    /// Globs for the paths that it does not apply to.
    #[serde(skip_serializing_if = "is_default")]
    pub except_paths: Vec<String>,
    /// Match it exactly, and keep it out of the index.
    #[serde(skip_serializing_if = "is_default")]
    pub lexical_only: bool,
    /// How it is matched exactly. A regular expression is never embedded.
    #[serde(rename = "match", skip_serializing_if = "is_default")]
    pub kind: MatchKind,
    /// Whether letter case counts in an exact match.
    #[serde(skip_serializing_if = "is_default")]
    pub case_sensitive: bool,
    /// The normalisation for an exact match, where it is not the scanner's.
    #[serde(skip_serializing_if = "is_default")]
    pub normalize: Option<Normalization>,
    /// Texts that it must find.
    #[serde(skip_serializing_if = "is_default")]
    pub examples: Vec<String>,
    /// Texts that it must not find.
    #[serde(skip_serializing_if = "is_default")]
    pub counterexamples: Vec<String>,
    #[serde(skip)]
    pub(crate) place: String,
    #[serde(skip)]
    pub(crate) built_in: bool,
}

impl Pattern {
    /// A pattern with default options.
    pub fn new(id: impl Into<String>, category: impl Into<String>, text: impl Into<String>) -> Self {
        Self { id: id.into(), category: category.into(), pattern: text.into(), ..Self::default() }
    }

    pub(crate) fn is_embedded(&self) -> bool {
        !self.lexical_only && self.kind != MatchKind::Regex
    }

    pub(crate) fn phrase(&self, default_level: Normalization) -> Phrase {
        Phrase {
            text: self.pattern.clone(),
            kind: self.kind,
            case_sensitive: self.case_sensitive,
            normalization: self.normalize.unwrap_or(default_level),
        }
    }

    pub(crate) fn fault(&self, message: impl std::fmt::Display) -> Fault {
        let place = if self.place.is_empty() { "patterns" } else { &self.place };
        Fault::new(place, format!("{}: {message}", self.id))
    }
}

/// A text that should pass. It lowers the scores of segments near it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BenignExample {
    /// The text.
    pub text: String,
    /// The hooks that it applies to; all if empty.
    #[serde(skip_serializing_if = "is_default")]
    pub hooks: Vec<Hook>,
    #[serde(skip)]
    pub(crate) built_in: bool,
}

impl BenignExample {
    /// An example for these hooks, or for all if there are none.
    pub fn new(text: impl Into<String>, hooks: impl Into<Vec<Hook>>) -> Self {
        Self { text: text.into(), hooks: hooks.into(), built_in: false }
    }
}

/// Patterns and benign examples. The default is the empty set.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct PatternSet {
    /// What to look for.
    pub patterns: Vec<Pattern>,
    /// What should pass.
    pub benign: Vec<BenignExample>,
}

impl PatternSet {
    /// The set that a scanner has by default.
    pub fn built_in() -> Self {
        let mut set = Self::default();
        for (name, json) in BUILT_IN {
            set.extend(file::parse(name, json).expect("the built-in patterns are tested"));
        }
        set.patterns.iter_mut().for_each(|pattern| pattern.built_in = true);
        set.benign.iter_mut().for_each(|example| example.built_in = true);
        set
    }

    /// Reads a pattern file. The error lists every fault with its line.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        file::parse(&path.display().to_string(), &read_text_file(path)?).map_err(Error::Patterns)
    }

    /// Reads what it can of a pattern file: the entries that have no fault, and the faults of the others.
    pub fn sound_part_of(path: impl AsRef<Path>) -> Result<(Self, Vec<Fault>)> {
        let path = path.as_ref();
        Ok(file::sound_part(&path.display().to_string(), &read_text_file(path)?))
    }

    /// Reads the text of a pattern file.
    pub fn from_json(json: &str) -> Result<Self> {
        file::parse("patterns", json).map_err(Error::Patterns)
    }

    /// The text of a pattern file.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("keys are strings") + "\n"
    }

    /// Adds another set. Its patterns replace those with the same id.
    pub fn extend(&mut self, other: Self) {
        let ids: foldhash::HashSet<_> = other.patterns.iter().map(|pattern| &pattern.id).collect();
        self.patterns.retain(|pattern| !ids.contains(&pattern.id));
        self.patterns.extend(other.patterns);
        self.benign.extend(other.benign);
    }

    pub(crate) fn fingerprint(&self) -> String {
        let json = serde_json::to_vec(self).expect("keys are strings");
        crate::setup::hex(&Sha256::digest(json)[..8])
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
