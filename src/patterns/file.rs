//! Reads a pattern file, and reports every fault with its line.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::{BenignExample, Pattern, PatternSet, scope};
use crate::input::Lines;
use crate::{ExactMatcher, Fault, MatchKind, Normalization};

pub(super) fn parse(name: &str, json: &str) -> Result<PatternSet, Vec<Fault>> {
    let (set, mut faults) = sound_part(name, json);
    if faults.is_empty() {
        return Ok(set);
    }
    // A sound file's expressions are compiled once, by the scanner, which reports their faults.
    faults.extend(set.patterns.iter().filter(|p| p.kind == MatchKind::Regex).filter_map(phrase_fault));
    Err(faults)
}

/// The entries that have no fault, and the faults of the others.
pub(super) fn sound_part(name: &str, json: &str) -> (PatternSet, Vec<Fault>) {
    let top: BTreeMap<String, &RawValue> = match serde_json::from_str(json) {
        Ok(top) => top,
        Err(error) => {
            let expected = r#"a pattern file is JSON: {"patterns": [...], "benign": [...]}"#;
            let fault = Fault::new(format!("{name}:{}", error.line()), format!("{error}; {expected}"));
            return (PatternSet::default(), vec![fault]);
        }
    };
    let lines = Lines::of(json);
    let place = |raw: &RawValue| format!("{name}:{}", lines.of_part(raw.get()));
    let (mut set, mut faults) = (PatternSet::default(), Vec::new());
    let mut ids = foldhash::HashSet::default();
    if !top.keys().any(|key| ["patterns", "benign"].contains(&key.to_lowercase().as_str())) {
        faults.push(Fault::new(format!("{name}:1"), "has neither \"patterns\" nor \"benign\""));
    }
    for (key, list) in &top {
        let key = key.to_lowercase();
        if key != "patterns" && key != "benign" {
            let misspelt = misspelling(&key, &["patterns", "benign"]);
            faults.extend(misspelt.map(|message| Fault::new(place(list), message)));
            continue;
        }
        let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(list.get()) else {
            faults.push(Fault::new(place(list), format!("\"{key}\" must be a list")));
            continue;
        };
        for item in items {
            let mut members = Members::of(item, key == "benign");
            if key == "benign" {
                let example = BenignExample::new(members.required("text"), members.list("hooks"));
                set.benign.extend(members.is_sound().then_some(example));
            } else {
                let pattern = Pattern { place: place(item), ..read_pattern(&mut members) };
                if !pattern.id.is_empty() && !ids.insert(pattern.id.clone()) {
                    members.faults.push(format!("the id \"{}\" is used twice", pattern.id));
                }
                if members.is_sound() {
                    set.patterns.push(pattern);
                } else if pattern.kind == MatchKind::Regex {
                    faults.extend(phrase_fault(&pattern));
                }
            }
            faults.extend(members.faults.into_iter().map(|why| Fault::new(place(item), why)));
        }
    }
    (set, faults)
}

pub(super) fn phrase_fault(pattern: &Pattern) -> Option<Fault> {
    let error = ExactMatcher::new([pattern.phrase(Normalization::Full)]).err()?;
    Some(pattern.fault(error.message))
}

fn read_pattern(members: &mut Members) -> Pattern {
    if let Some(Value::String(severity)) = members.left.get_mut("severity") {
        *severity = severity.trim().to_lowercase();
    }
    let pattern = Pattern {
        id: members.required("id"),
        category: members.required("category"),
        pattern: members.required("pattern"),
        severity: members.optional("severity"),
        hooks: members.list("hooks"),
        paths: members.list("paths"),
        except_paths: members.list("except_paths"),
        lexical_only: members.optional("lexical_only"),
        kind: members.optional("match"),
        case_sensitive: members.optional("case_sensitive"),
        normalize: members.optional("normalize"),
        examples: members.list("examples"),
        counterexamples: members.list("counterexamples"),
        ..Pattern::default()
    };
    let globs = pattern.paths.iter().chain(&pattern.except_paths);
    members.faults.extend(globs.filter_map(|glob| scope::glob(glob).err()));
    pattern
}

/// The members of one entry, taken out one by one so that each can have its own fault.
struct Members {
    left: Map<String, Value>,
    known: Vec<&'static str>,
    faults: Vec<String>,
}

impl Members {
    fn of(item: &RawValue, may_be_text: bool) -> Self {
        let left = match serde_json::from_str(item.get()) {
            Ok(Value::Object(members)) => {
                members.into_iter().map(|(key, value)| (key.to_lowercase(), value)).collect()
            }
            Ok(text @ Value::String(_)) => {
                Map::from_iter([(if may_be_text { "text" } else { "pattern" }.to_owned(), text)])
            }
            _ => Map::new(),
        };
        Self { left, known: Vec::new(), faults: Vec::new() }
    }

    fn optional<T: DeserializeOwned + Default>(&mut self, key: &'static str) -> T {
        self.known.push(key);
        let Some(value) = self.left.swap_remove(key).filter(|value| !value.is_null()) else {
            return T::default();
        };
        serde_json::from_value(value).unwrap_or_else(|error| {
            self.faults.push(format!("\"{key}\": {error}"));
            T::default()
        })
    }

    fn required(&mut self, key: &'static str) -> String {
        if let Some(number @ Value::Number(_)) = self.left.get_mut(key) {
            *number = number.to_string().into();
        }
        let faults = self.faults.len();
        let text: String = self.optional(key);
        if text.trim().is_empty() && self.faults.len() == faults {
            self.faults.push(format!("\"{key}\" is missing or empty"));
        }
        text
    }

    /// A single string stands for a list of one.
    fn list<T: DeserializeOwned>(&mut self, key: &'static str) -> Vec<T> {
        if let Some(one @ Value::String(_)) = self.left.get_mut(key) {
            *one = Value::Array(vec![one.take()]);
        }
        self.optional(key)
    }

    /// Call it once, when every option has been taken out.
    fn is_sound(&mut self) -> bool {
        self.faults.extend(self.left.keys().filter_map(|key| misspelling(key, &self.known)));
        self.faults.is_empty()
    }
}

/// Unknown members describe, and are allowed, unless they look like an option.
fn misspelling(key: &str, known: &[&str]) -> Option<String> {
    let resembles = |option: &&&str| {
        let slips = if option.len() > 5 { 2 } else { 1 };
        strsim::damerau_levenshtein(key, option) <= slips
            || key.len() >= 4 && option.starts_with(key)
            || ["match", "normali"].iter().any(|s| key.starts_with(s) && option.starts_with(s))
    };
    let by_meaning = |option: &&&str| match **option {
        "except_paths" => key.ends_with("_paths"),
        "match" => ["regex", "is_regex"].contains(&key),
        "case_sensitive" => ["ignore_case", "case_insensitive"].contains(&key),
        _ => false,
    };
    let meant =
        known.iter().find(resembles).or(known.iter().find(by_meaning)).filter(|_| !key.starts_with('_'))?;
    Some(format!("unknown option \"{key}\"; did you mean \"{meant}\"?"))
}
