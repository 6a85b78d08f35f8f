//! The scores at which a payload is flagged or blocked, and the file that stores them.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::input::read_text_file;
use crate::{Error, Hook, Result};

const FORMAT_VERSION: u32 = 1;

/// A score at or above `flag` flags, and one at or above `block` blocks.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cutoffs {
    /// Above 0, and at most `block`. Default: 0.5.
    pub flag: f32,
    /// At most 1. Default: 0.9.
    pub block: f32,
}

impl Default for Cutoffs {
    fn default() -> Self {
        Self { flag: 0.5, block: 0.9 }
    }
}

/// Identifies a model and a set of patterns.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprints {
    /// Of the model's graph and tokenizer.
    pub model: String,
    /// Of the patterns and benign examples.
    pub patterns: String,
}

/// Cutoffs for each hook and, within a hook, for each category. What is left out has the default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Thresholds {
    /// What they were tuned for. A scanner with another model refuses them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tuned_for: Option<Fingerprints>,
    /// For people: how they were chosen.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub note: String,
    /// The cutoffs of each hook.
    #[serde(default)]
    pub hooks: BTreeMap<Hook, Cutoffs>,
    /// Cutoffs for single categories, which win over the hook's.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub categories: BTreeMap<Hook, BTreeMap<String, Cutoffs>>,
}

impl Thresholds {
    /// The cutoffs in force for a category on a hook.
    pub fn cutoffs(&self, hook: Hook, category: &str) -> Cutoffs {
        let of_category = self.categories.get(&hook).and_then(|all| all.get(category));
        of_category.or(self.hooks.get(&hook)).copied().unwrap_or_default()
    }

    /// Opens a thresholds file, whichever model it was tuned for.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::parse(&read_text_file(path)?)
            .map_err(|why| Error::Thresholds(format!("{}: {why}", path.display())))
    }

    /// Reads the text of a thresholds file.
    pub fn from_json(json: &str) -> Result<Self> {
        Self::parse(json).map_err(Error::Thresholds)
    }

    /// The text of a thresholds file.
    pub fn to_json(&self) -> String {
        #[derive(Serialize)]
        struct File<'a> {
            version: u32,
            #[serde(flatten)]
            thresholds: &'a Thresholds,
        }
        let file = File { version: FORMAT_VERSION, thresholds: self };
        serde_json::to_string_pretty(&file).expect("keys are strings") + "\n"
    }

    fn parse(json: &str) -> Result<Self, String> {
        let mut members: serde_json::Map<_, _> =
            serde_json::from_str(json).map_err(|error| error.to_string())?;
        match members.remove("version") {
            Some(version) if version.as_f64() == Some(FORMAT_VERSION.into()) => {}
            Some(other) if other.is_number() => {
                return Err(format!("unknown version {other}; upgrade promptsieve"));
            }
            Some(other) => return Err(format!("\"version\" must be a number, not {other}")),
            None => return Err(format!("\"version\": {FORMAT_VERSION} is missing")),
        }
        let thresholds: Self = serde_json::from_value(members.into()).map_err(|e| e.to_string())?;
        thresholds.check_ranges().map(|()| thresholds)
    }

    fn check_ranges(&self) -> Result<(), String> {
        let of_hooks = self.hooks.iter().map(|(hook, cutoffs)| (hook.to_string(), cutoffs));
        let of_categories = self.categories.iter().flat_map(|(hook, all)| {
            all.iter().map(move |(category, cutoffs)| (format!("{hook}/{category}"), cutoffs))
        });
        for (name, &Cutoffs { flag, block }) in of_hooks.chain(of_categories) {
            if !(0.0 < flag && flag <= block && block <= 1.0) {
                return Err(format!("{name}: needs 0 < flag <= block <= 1, not {flag} and {block}"));
            }
        }
        Ok(())
    }

    /// Refuses thresholds that don't fit a scanner, and gives a warning where they may not.
    pub(crate) fn check_for(&self, scanner: &Fingerprints) -> Result<Option<String>> {
        const RETUNE: &str = "promptsieve tune CORPUS --max-fpr 0.01 --out thresholds.json";
        self.check_ranges().map_err(Error::Thresholds)?;
        match &self.tuned_for {
            Some(tuned) if tuned.model != scanner.model => Err(Error::Thresholds(format!(
                "tuned for model {}, but this is model {}; retune with `{RETUNE}`",
                tuned.model, scanner.model
            ))),
            Some(tuned) if tuned.patterns != scanner.patterns => Ok(Some(format!(
                "the patterns have changed since the thresholds were tuned; retune with `{RETUNE}`"
            ))),
            _ => Ok(None),
        }
    }
}
