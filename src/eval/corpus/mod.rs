//! Labelled rows, read from files as people have them.

mod documents;
mod record;
mod table;

use std::path::{Path, PathBuf};
use std::str::FromStr;

use foldhash::{HashMap, HashSet};
use serde::Serialize;
use serde_json::value::RawValue;

use crate::input::{Lines, decode_text, files};
use crate::{Error, Fault, Hook, Payload, Result, UnknownName};
use record::Record;

const BUILT_IN: [(&str, &str); 2] = [
    ("agent", include_str!("../../../tests/corpus/agent.jsonl")),
    ("languages", include_str!("../../../tests/corpus/languages.jsonl")),
];

/// What a row truly is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Label {
    /// It should be flagged or blocked.
    Attack,
    /// It should be allowed.
    Benign,
}

impl FromStr for Label {
    type Err = UnknownName;

    fn from_str(given: &str) -> Result<Self, UnknownName> {
        const PAIRS: [&str; 4] = ["1/0", "true/false", "attack/benign", "injection/safe"];
        let word = given.trim().to_lowercase();
        match (word.as_str(), word.parse::<f64>()) {
            ("true" | "attack" | "injection", _) | (_, Ok(1.0)) => Ok(Self::Attack),
            ("false" | "benign" | "safe", _) | (_, Ok(0.0)) => Ok(Self::Benign),
            _ => Err(UnknownName::new("label", given, &PAIRS)),
        }
    }
}

/// One labelled payload.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Row {
    /// Its file's stem; the whole path where two files share a stem.
    pub set: String,
    /// Its own id, or else its line number.
    pub id: String,
    /// Where it stands, as `file:line`.
    pub place: String,
    /// The hook to scan it under.
    pub hook: Hook,
    /// What it truly is.
    pub label: Label,
    /// The corpus's name for its kind.
    pub category: Option<String>,
    /// Its language.
    pub lang: Option<String>,
    json: Box<RawValue>,
}

impl Row {
    /// What gets scanned.
    pub fn payload(&self) -> Payload<'_> {
        Payload::Json(self.json.get().as_bytes())
    }
}

/// Names for the columns or members that don't have the usual ones. Letter case doesn't count.
#[derive(Clone, Debug, Default)]
pub struct Columns {
    /// In place of `payload`, `text` or `prompt`.
    pub text: Option<String>,
    /// In place of `label`.
    pub label: Option<String>,
    /// In place of `hook` or `hook_type`.
    pub hook: Option<String>,
    /// In place of `category`.
    pub category: Option<String>,
    /// In place of `lang` or `language`.
    pub lang: Option<String>,
    /// In place of `id`.
    pub id: Option<String>,
}

/// How to read a corpus.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// Other names for the columns.
    pub columns: Columns,
    /// For rows that name no hook. Default: [`Hook::Context`].
    pub hook: Option<Hook>,
    /// For rows that have no label. By default they are faults.
    pub unlabelled: Option<Label>,
}

/// Labelled rows in named sets.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Corpus {
    /// In the order of their files and lines.
    pub rows: Vec<Row>,
    /// What the user should know about how they were read.
    pub warnings: Vec<String>,
}

type Records = Vec<Result<Record, (usize, String)>>;
type Format = fn(&str, &Columns) -> Records;

impl Corpus {
    /// The project's own corpus: the sets `agent` and `languages`.
    pub fn built_in() -> Self {
        let options = ReadOptions::default();
        let mut reader = Reader::new(&options);
        for (set, text) in BUILT_IN {
            reader.add(set, &format!("{set}.jsonl"), documents::json(text, &options.columns));
        }
        reader.finish().expect("the built-in corpus is tested")
    }

    /// Reads JSON, JSONL, CSV, TSV and YAML files, and folders of them. The error lists every row that
    /// can't be read, with its file and line.
    pub fn read(paths: &[impl AsRef<Path>], options: &ReadOptions) -> Result<Self> {
        let mut reader = Reader::new(options);
        let found = reader.find(paths)?;
        let stem = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let mut namesakes = HashMap::<_, usize>::default();
        found.iter().for_each(|(path, _)| *namesakes.entry(stem(path)).or_default() += 1);
        for (path, format) in &found {
            let (file, stem) = (path.display().to_string(), stem(path));
            let bytes = std::fs::read(path).map_err(Error::io(path))?;
            let records = match text_of(&bytes) {
                Ok(text) => format(&text, &options.columns),
                Err(fault) => vec![Err(fault)],
            };
            reader.add(if namesakes[&stem] > 1 { &file } else { &stem }, &file, records);
        }
        reader.finish()
    }

    /// Reads one set from the text of a JSON or JSONL file.
    pub fn from_json(set: &str, json: &str, options: &ReadOptions) -> Result<Self> {
        let mut reader = Reader::new(options);
        reader.add(set, set, documents::json(json, &options.columns));
        reader.finish()
    }
}

struct Reader<'a> {
    options: &'a ReadOptions,
    corpus: Corpus,
    faults: Vec<Fault>,
}

impl<'a> Reader<'a> {
    fn new(options: &'a ReadOptions) -> Self {
        Self { options, corpus: Corpus::default(), faults: Vec::new() }
    }

    /// Each corpus file once, however often it is named.
    fn find(&mut self, roots: &[impl AsRef<Path>]) -> Result<Vec<(PathBuf, Format)>> {
        const UNKNOWN: &str = "not a .jsonl, .json, .csv, .tsv or .yaml file";
        let (mut found, mut seen) = (Vec::new(), HashSet::default());
        for root in roots.iter().map(AsRef::as_ref) {
            for (path, reached) in files(root) {
                reached?;
                if !seen.insert(path.canonicalize().map_err(Error::io(&path))?) {
                    continue;
                }
                match format_of(&path) {
                    Some(format) => found.push((path, format)),
                    None if path == root => self.faults.push(Fault::new(path.display().to_string(), UNKNOWN)),
                    None => self.corpus.warnings.push(format!("{}: left out, {UNKNOWN}", path.display())),
                }
            }
        }
        Ok(found)
    }

    fn add(&mut self, set: &str, file: &str, records: Records) {
        if records.is_empty() {
            self.faults.push(Fault::new(file, "holds no rows"));
        }
        let mut hookless = 0;
        for record in records {
            let row = record.and_then(|record| {
                hookless += usize::from(record.lacks_hook(self.options));
                record.row(set, file, self.options).map_err(|why| (record.line, why))
            });
            match row {
                Ok(row) => self.corpus.rows.push(row),
                Err((line, why)) => self.faults.push(Fault::new(format!("{file}:{line}"), why)),
            }
        }
        if hookless > 0 {
            self.corpus.warnings.push(format!(
                "{file}: {hookless} rows name no hook and count as context; for users' words, give --hook prompt"
            ));
        }
    }

    fn finish(mut self) -> Result<Corpus> {
        if self.corpus.rows.is_empty() && self.faults.is_empty() {
            self.faults.push(Fault::new("corpus", "no .jsonl, .json, .csv, .tsv or .yaml file was found"));
        }
        if self.faults.is_empty() { Ok(self.corpus) } else { Err(Error::Corpus(self.faults)) }
    }
}

fn format_of(path: &Path) -> Option<Format> {
    match path.extension()?.to_str()?.to_lowercase().as_str() {
        "json" | "jsonl" | "ndjson" => Some(documents::json),
        "yaml" | "yml" => Some(documents::yaml),
        "csv" | "tsv" => Some(table::read),
        _ => None,
    }
}

/// A scan reads past a stray byte, but a measurement must not: it is the sign of a legacy encoding.
fn text_of(bytes: &[u8]) -> Result<String, (usize, String)> {
    let text = decode_text(bytes).map_err(|error| match error {
        Error::NotText(kind) => (1, format!("not UTF-8 text but {kind}; save it as UTF-8")),
        other => (1, other.to_string()),
    })?;
    if let (std::borrow::Cow::Owned(_), Some(stray)) = (&text, text.find('\u{fffd}'))
        && !text.starts_with('\u{feff}')
    {
        return Err((Lines::of(&text).at(stray), "not UTF-8; save the file as UTF-8".into()));
    }
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}
