//! From the bytes of a file to text.

use std::borrow::Cow;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8};
use regex::{Captures, Regex};
use walkdir::WalkDir;

use crate::{Error, Result};

/// A regular expression for a string literal.
pub(crate) const JSON_STRING: &str = r#""(?:[^"\\]|\\.)*""#;

/// Reads UTF-8, or UTF-16 with its byte-order mark. Stray invalid bytes become U+FFFD. The mark
/// stays, so that offsets into the text of a UTF-8 file are offsets into the file.
///
/// Documents, images and other binary data are [`Error::NotText`].
pub fn decode_text(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let encoding = Encoding::for_bom(bytes).map_or(UTF_8, |(encoding, _)| encoding);
    let (text, malformed) = encoding.decode_without_bom_handling(bytes);
    let suspect = malformed || text.contains('\0');
    // Signatures as short as "BM" also begin sentences, so only PDF's is trusted on clean text.
    let format = infer::get(bytes).filter(|format| {
        format.matcher_type() != infer::MatcherType::Text && encoding == UTF_8 && suspect
            || bytes.starts_with(b"%PDF-")
    });
    if let Some(format) = format {
        return Err(Error::NotText(format!("a .{} file", format.extension())));
    }
    // NULs, backspaces and escapes disguise text, which must be scanned.
    let is_stray = |c| match c {
        '\u{fffd}' => malformed,
        _ => matches!(c, '\x01'..='\x07' | '\x0e'..='\x1a'),
    };
    if text.matches(is_stray).count() > 8.max(text.chars().count() / 5) {
        return Err(Error::NotText("binary data, or a legacy encoding".into()));
    }
    Ok(text)
}

/// Reads `reader` to its end, or refuses it as soon as it passes `max_bytes`.
pub fn read_limited(reader: impl Read, name: &Path, max_bytes: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take((max_bytes as u64).saturating_add(1)).read_to_end(&mut bytes).map_err(Error::io(name))?;
    if bytes.len() > max_bytes { Err(Error::TooLarge(max_bytes)) } else { Ok(bytes) }
}

/// A whole text file, without its byte-order mark.
pub(crate) fn read_text_file(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path).map_err(Error::io(path))?;
    let text = decode_text(&bytes).map_err(|error| Error::io(path)(std::io::Error::other(error)))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// `root`, or the files below it in order of name, each with any error in reaching it.
pub(crate) fn files(root: &Path) -> Vec<(PathBuf, Result<(), Error>)> {
    if !root.is_dir() {
        return vec![(root.into(), Ok(()))];
    }
    let walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    let found = walk.filter_entry(|entry| entry.file_name() != ".git").filter_map(|entry| match entry {
        Ok(entry) => entry.file_type().is_file().then(|| (entry.into_path(), Ok(()))),
        Err(error) => {
            let path = error.path().unwrap_or(root).to_owned();
            let error = Error::io(&path)(error.into());
            Some((path, Err(error)))
        }
    });
    let mut found: Vec<_> = found.collect();
    if found.is_empty() {
        found.push((root.into(), Err(Error::io(root)(std::io::Error::other("the folder holds no files")))));
    }
    found
}

/// Finds the line numbers of places in one text.
pub(crate) struct Lines<'a> {
    text: &'a str,
    ends: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn of(text: &'a str) -> Self {
        Self { text, ends: text.match_indices('\n').map(|(at, _)| at).collect() }
    }

    pub fn at(&self, offset: usize) -> usize {
        self.ends.partition_point(|end| *end < offset) + 1
    }

    /// Where `part`, a slice of the text, starts.
    pub fn of_part(&self, part: &str) -> usize {
        self.at(part.as_ptr().addr() - self.text.as_ptr().addr())
    }
}

/// Mends what serde_json refuses: drops a byte-order mark, escapes NULs in strings and drops the others,
/// and turns lone surrogate escapes into U+FFFD.
pub fn repair_json(json: &str) -> Cow<'_, str> {
    static LITERAL_OR_NUL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!(r"({JSON_STRING})|\x00")).expect("valid"));
    let json = json.trim_start_matches('\u{feff}');
    if !json.contains('\0') {
        return replace_lone_surrogates(json);
    }
    let json = LITERAL_OR_NUL.replace_all(json, |found: &Captures| {
        found.get(1).map_or(String::new(), |literal| literal.as_str().replace('\0', r"\u0000"))
    });
    replace_lone_surrogates(&json).into_owned().into()
}

fn replace_lone_surrogates(json: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let pair = r"\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}";
        Regex::new(&format!(r"\\\\|{pair}|(\\u[dD][89a-fA-F][[:xdigit:]]{{2}})")).expect("valid")
    });
    if !json.contains("\\ud") && !json.contains("\\uD") {
        return json.into();
    }
    ESCAPE.replace_all(json, |escape: &Captures| {
        if escape.get(1).is_some() { r"\ufffd".to_owned() } else { escape[0].to_owned() }
    })
}
