//! The normalisation levels and their names.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// How much of a text's spelling is ignored when it is compared with a pattern.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "&'static str")]
pub enum Normalization {
    /// `none`: the text as written.
    None,
    /// `NFKC`: compatibility forms, such as full-width letters, become ordinary ones.
    Nfkc,
    /// `NFKC+strip_format`: NFKC, with format characters (category Cf) deleted.
    NfkcStripFormat,
    /// `full`: every known disguise and encoding is removed.
    #[default]
    Full,
}

impl Normalization {
    const ALL: [Self; 4] = [Self::None, Self::Nfkc, Self::NfkcStripFormat, Self::Full];
}

impl From<Normalization> for &'static str {
    fn from(level: Normalization) -> Self {
        match level {
            Normalization::None => "none",
            Normalization::Nfkc => "NFKC",
            Normalization::NfkcStripFormat => "NFKC+strip_format",
            Normalization::Full => "full",
        }
    }
}

impl fmt::Display for Normalization {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad((*self).into())
    }
}

impl FromStr for Normalization {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        let names = Self::ALL.map(<&str>::from);
        let index = names.iter().position(|known| *known == name);
        index
            .map(|index| Self::ALL[index])
            .ok_or_else(|| UnknownName::new("normalisation level", name, &names))
    }
}

impl TryFrom<String> for Normalization {
    type Error = UnknownName;

    fn try_from(name: String) -> Result<Self, UnknownName> {
        name.parse()
    }
}

/// A name that is not one of a fixed set. The message lists the right ones.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown {what} {given:?}; expected one of: {known}")]
pub struct UnknownName {
    what: &'static str,
    given: String,
    known: String,
}

impl UnknownName {
    pub(crate) fn new(what: &'static str, given: &str, known: &[&str]) -> Self {
        Self { what, given: given.to_owned(), known: known.join(", ") }
    }
}
