//! What the exact matcher is given, and what it gives back.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::text::{Normalization, UnknownName};

/// Where in a text a phrase may match.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "&'static str")]
pub enum MatchKind {
    /// `str`: anywhere, even inside a word.
    #[default]
    Str,
    /// `word`: as whole words. In a script without spaces, anywhere.
    Word,
    /// `startswith`: at the start of the text.
    StartsWith,
    /// `regex`: the phrase is a regular expression in the syntax of the `regex` crate.
    Regex,
}

impl MatchKind {
    const ALL: [Self; 4] = [Self::Str, Self::Word, Self::StartsWith, Self::Regex];
}

impl From<MatchKind> for &'static str {
    fn from(kind: MatchKind) -> Self {
        match kind {
            MatchKind::Str => "str",
            MatchKind::Word => "word",
            MatchKind::StartsWith => "startswith",
            MatchKind::Regex => "regex",
        }
    }
}

impl fmt::Display for MatchKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad((*self).into())
    }
}

impl FromStr for MatchKind {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        let names = Self::ALL.map(<&str>::from);
        let index = names.iter().position(|known| *known == name);
        index.map(|index| Self::ALL[index]).ok_or_else(|| UnknownName::new("match kind", name, &names))
    }
}

impl TryFrom<String> for MatchKind {
    type Error = UnknownName;

    fn try_from(name: String) -> Result<Self, UnknownName> {
        name.parse()
    }
}

/// A text to look for, and how to compare it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Phrase {
    /// The words, or the regular expression.
    pub text: String,
    /// Where it may match.
    pub kind: MatchKind,
    /// Whether letter case must agree.
    pub case_sensitive: bool,
    /// What is ignored in both the phrase and the text searched.
    pub normalization: Normalization,
}

impl Phrase {
    /// A phrase that matches anywhere, in any case, under `full` normalisation.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            kind: MatchKind::default(),
            case_sensitive: false,
            normalization: Normalization::default(),
        }
    }
}

/// One occurrence of a phrase.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExactMatch {
    /// The phrase's position in the list that the matcher was built from.
    pub phrase: usize,
    /// The offset of the first byte, in the text as it was given.
    pub start: usize,
    /// The offset just past the last byte.
    pub end: usize,
    /// The disguises that were removed, such as `"base64"`.
    pub via: Vec<&'static str>,
}

/// A phrase that can't be matched: a bad regular expression, or one that normalises to nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("phrase {phrase}: {message}")]
pub struct PhraseError {
    /// The phrase's position in the list.
    pub phrase: usize,
    /// What is wrong with it.
    pub message: String,
}
