//! Prints results for people and for programs. Scanned text never drives the terminal.

use std::io::{self, BufWriter, Stdout, Write};

use icu_properties::CodePointSetData;
use icu_properties::props::DefaultIgnorableCodePoint;
use serde::Serialize;
use serde_json::value::RawValue;

use super::Status;
use crate::{Error, Finding, Method, Report, Verdict};

const EXCERPT_CHARACTERS: usize = 240;
const FINDINGS_SHOWN: usize = 20;

/// A line on standard error.
pub(super) fn message(label: &str, text: &str) {
    let lines: Vec<_> = text.lines().map(visible).collect();
    _ = writeln!(io::stderr(), "{label}: {}", lines.join("\n  "));
}

/// `text` with its control and invisible characters spelt out.
pub(super) fn visible(text: &str) -> String {
    let ignorable = CodePointSetData::new::<DefaultIgnorableCodePoint>();
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || ignorable.contains(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// The start of `text`, safe to print on one line.
pub(super) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(EXCERPT_CHARACTERS) {
        Some((cut, _)) => visible(&text[..cut]) + "…",
        None => visible(text),
    }
}

/// One line of JSON. It also escapes the control characters that JSON allows as they are.
pub(super) fn json_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    let json = serde_json::to_string(value)?;
    let mut rest = &json[..];
    while let Some((at, c)) = rest
        .char_indices()
        .find(|(_, c)| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'))
    {
        match c {
            // JSON that was copied as it stood may hold white space between its tokens.
            '\n' | '\r' | '\t' => write!(out, "{} ", &rest[..at])?,
            _ => write!(out, "{}\\u{:04x}", &rest[..at], c as u32)?,
        }
        rest = &rest[at + c.len_utf8()..];
    }
    writeln!(out, "{rest}")
}

/// Why an input was not scanned.
#[derive(Clone, Serialize)]
pub(super) struct Failure {
    pub kind: &'static str,
    pub message: String,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { kind: error.kind(), message: error.to_string() }
    }
}

pub(super) struct Answer {
    pub report: Report,
    pub redacted: Option<Redacted>,
}

pub(super) enum Redacted {
    Text(String),
    Json(String),
}

pub(super) struct Printer {
    out: BufWriter<Stdout>,
    json: bool,
    pub status: Status,
}

impl Printer {
    pub fn new(json: bool) -> Self {
        Self { out: BufWriter::new(io::stdout()), json, status: Status::Clean }
    }

    pub fn print(&mut self, id: &RawValue, outcome: &Result<Answer, Failure>) -> io::Result<()> {
        self.status = self.status.max(match outcome {
            Ok(answer) if answer.report.verdict == Verdict::Allow => Status::Clean,
            Ok(_) => Status::Found,
            Err(_) => Status::Failed,
        });
        if self.json {
            return self.print_json(id, outcome);
        }
        let name: String = serde_json::from_str(id.get())?;
        match outcome {
            Err(failure) => {
                self.out.flush()?;
                message(
                    "error",
                    &format!("{name}: {}", failure.message.trim_start_matches(&format!("{name}: "))),
                );
                Ok(())
            }
            Ok(Answer { redacted: Some(Redacted::Text(text) | Redacted::Json(text)), .. }) => {
                self.print_redacted(text)
            }
            Ok(Answer { report, .. }) => self.print_report(&name, report),
        }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }

    fn print_json(&mut self, id: &RawValue, outcome: &Result<Answer, Failure>) -> io::Result<()> {
        #[derive(Serialize)]
        struct Line<'a> {
            id: &'a RawValue,
            #[serde(flatten)]
            report: Option<&'a Report>,
            #[serde(skip_serializing_if = "Option::is_none")]
            redacted: Option<Box<RawValue>>,
            #[serde(skip_serializing_if = "Option::is_none")]
            error: Option<&'a Failure>,
        }
        let answer = outcome.as_ref().ok();
        let redacted = answer.and_then(|answer| answer.redacted.as_ref()).map(|redacted| match redacted {
            Redacted::Text(text) => serde_json::value::to_raw_value(text),
            Redacted::Json(json) => RawValue::from_string(json.clone()),
        });
        let (report, error) = (answer.map(|answer| &answer.report), outcome.as_ref().err());
        json_line(&mut self.out, &Line { id, report, redacted: redacted.transpose()?, error })
    }

    /// A pipe or a file gets the very bytes.
    fn print_redacted(&mut self, text: &str) -> io::Result<()> {
        if !io::IsTerminal::is_terminal(self.out.get_ref()) {
            return self.out.write_all(text.as_bytes());
        }
        text.lines().try_for_each(|line| writeln!(self.out, "{}", visible(line)))
    }

    fn print_report(&mut self, name: &str, report: &Report) -> io::Result<()> {
        writeln!(self.out, "{:5} {:.2}  {}", report.verdict, report.score, visible(name))?;
        for finding in report.findings.iter().take(FINDINGS_SHOWN) {
            self.print_finding(finding)?;
        }
        match report.findings.len().saturating_sub(FINDINGS_SHOWN) {
            0 => Ok(()),
            more => writeln!(self.out, "  and {more} more findings; --json lists them all"),
        }
    }

    fn print_finding(&mut self, finding: &Finding) -> io::Result<()> {
        let Finding { start, end, score, .. } = finding;
        let field = match (&*finding.path, finding.in_key) {
            ("", _) => String::new(),
            (path, true) => format!("the key of {} ", excerpt(path)),
            (path, false) => format!("{} ", excerpt(path)),
        };
        let via =
            if finding.via.is_empty() { String::new() } else { format!(", via {}", finding.via.join(", ")) };
        writeln!(
            self.out,
            "  {} {score:.2} at {field}bytes {start}..{end}{via}",
            visible(&finding.category)
        )?;
        writeln!(self.out, "    text:    {}", excerpt(&finding.text))?;
        nearest_pattern(&mut self.out, finding)
    }
}

pub(super) fn nearest_pattern(out: &mut impl Write, finding: &Finding) -> io::Result<()> {
    let similarity = finding.similarity;
    let (id, pattern) = (visible(&finding.pattern_id), excerpt(&finding.pattern));
    match finding.method {
        Method::Exact => writeln!(out, "    matches: {pattern} ({id})"),
        Method::Semantic => writeln!(out, "    nearest: {pattern} ({id}, cosine {similarity:.2})"),
    }
}
