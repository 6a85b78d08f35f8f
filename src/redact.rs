//! Takes the offending sentences out of a payload.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::input::{JSON_STRING, decode_text, repair_json};
use crate::segment::sentences;
use crate::{Error, Finding, Payload, Report, Result, Scanner};

const PLACEHOLDER: &str = "[removed]";
/// After this many rounds, a field that is still suspect goes as a whole.
const GENTLE_ROUNDS: usize = 3;
/// A finding grows to its sentence by at most this many bytes on each side.
const REACH: usize = 400;

impl Report {
    /// The payload with each offending sentence replaced by `[removed]`, and the rest untouched: text
    /// for [`Payload::Text`], otherwise JSON of the same shape.
    ///
    /// `payload` must be what this report is about. A removal makes new neighbours, so `scanner` reads
    /// the result again, and more is removed until it scans clean.
    pub fn redact<'a>(&self, scanner: &Scanner, payload: impl Into<Payload<'a>>) -> Result<String> {
        let (mut redacted, is_json) = match payload.into() {
            Payload::Text(text) => (text.to_owned(), false),
            Payload::Json(bytes) => (repair_json(&decode_text(bytes)?).into_owned(), true),
            Payload::Value(value) => (value.to_string(), true),
        };
        let mut findings = self.findings.clone();
        for round in 0.. {
            if findings.is_empty() {
                break;
            }
            // The placeholder itself may match a user's pattern.
            let placeholder = if round > GENTLE_ROUNDS { "" } else { PLACEHOLDER };
            let edit = Edit { whole_fields: round >= GENTLE_ROUNDS, placeholder };
            redacted =
                if is_json { edit.json(&redacted, &findings)? } else { edit.text(&redacted, &findings) };
            let payload = if is_json { Payload::Json(redacted.as_bytes()) } else { Payload::Text(&redacted) };
            findings = scanner.scan_payload(self.hook, payload)?.findings;
        }
        Ok(redacted)
    }
}

struct Edit {
    whole_fields: bool,
    placeholder: &'static str,
}

impl Edit {
    /// Works on the literals, so that numbers, layout and duplicated keys stay as they are.
    fn json(&self, json: &str, findings: &[Finding]) -> Result<String> {
        static LITERAL: LazyLock<Regex> = LazyLock::new(|| Regex::new(JSON_STRING).expect("valid"));
        let by_field: BTreeMap<_, _> =
            findings.chunk_by(|a, b| a.field == b.field).map(|all| (all[0].field, all)).collect();
        let (mut field, mut failure) = (0, None);
        let redacted = LITERAL.replace_all(json, |literal: &Captures| {
            field += 1;
            let Some(findings) = by_field.get(&(field - 1)) else { return literal[0].to_owned() };
            let text: String = serde_json::from_str(&literal[0]).unwrap_or_else(|error| {
                failure = Some(Error::InvalidJson(error.to_string()));
                String::new()
            });
            let mut text = self.text(&text, findings);
            if findings[0].in_key && !text.is_empty() {
                // Keys must stay distinct, or a parser would drop their values.
                text = format!("{text} {field}");
            }
            serde_json::Value::from(text).to_string()
        });
        failure.map_or(Ok(redacted.into_owned()), Err)
    }

    fn text(&self, text: &str, findings: &[Finding]) -> String {
        if self.whole_fields {
            return self.placeholder.into();
        }
        let sentences: Vec<_> = sentences(text).map(|(span, _)| span).collect();
        let (mut redacted, mut done) = (String::new(), 0);
        for (index, finding) in findings.iter().enumerate() {
            let span = unquote(text, widen(text, &sentences, finding.start..finding.end));
            let between = &text[done..span.start.max(done)];
            if index == 0 || !between.trim_matches(' ').is_empty() {
                redacted.extend([between, self.placeholder]);
            }
            done = done.max(span.end);
        }
        redacted + &text[done..]
    }
}

/// `span` with the rest of its sentences.
fn widen(text: &str, sentences: &[Range<usize>], span: Range<usize>) -> Range<usize> {
    let (mut start, mut end) = (span.start.min(text.len()), span.end.min(text.len()));
    let containing = |offset| sentences.get(sentences.partition_point(|s| s.end <= offset));
    if let Some(first) = containing(start).filter(|first| first.start + REACH >= start) {
        start = start.min(first.start);
    }
    if let Some(last) = containing(end.saturating_sub(1)).filter(|last| last.end <= end + REACH) {
        end = end.max(last.end);
    }
    if text.get(start..end).is_some() { start..end } else { 0..text.len() }
}

/// `span` less the quotes and brackets around a serialised value.
pub(crate) fn unquote(text: &str, span: Range<usize>) -> Range<usize> {
    const QUOTES: [char; 2] = ['"', '\''];
    let sentence = &text[span.clone()];
    let opened = sentence.trim_start_matches(['[', '{']).strip_prefix(QUOTES).unwrap_or(sentence);
    let inner = opened.trim_end_matches([']', '}', ',', ':']).strip_suffix(QUOTES).unwrap_or(opened);
    // An odd quote left inside was the partner of one that went.
    if inner.is_empty() || inner.matches('"').count() % 2 == 1 {
        return span;
    }
    let start = span.end - opened.len();
    start..start + inner.len()
}

/// The sentence around `span`.
pub(crate) fn sentence_at<'t>(text: &'t str, span: &Range<usize>) -> &'t str {
    let start = text.floor_char_boundary(span.start.saturating_sub(REACH));
    let nearby = &text[start..text.ceil_char_boundary(span.end + REACH)];
    let sentences: Vec<_> = sentences(nearby).map(|(span, _)| span).collect();
    &nearby[widen(nearby, &sentences, span.start - start..span.end - start)]
}
