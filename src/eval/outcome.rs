//! What the scanner made of one row.

use serde::Serialize;

use super::Label;
use super::scoring::Scored;
use crate::payload::Fields;
use crate::{Finding, Hook, Method, Result, Scanner, Thresholds, Verdict};

/// How much of a field an excerpt keeps on each side of the span, and of the span itself.
const CONTEXT_BYTES: usize = 200;
const SPAN_BYTES: usize = 600;

/// A row, its verdict and the reason.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// The row's set.
    pub set: String,
    /// Its id.
    pub id: String,
    /// Its `file:line`.
    pub place: String,
    /// Its hook.
    pub hook: Hook,
    /// Its label.
    pub label: Label,
    /// Its category in the corpus.
    pub category: Option<String>,
    /// Its language.
    pub lang: Option<String>,
    /// What a scan says.
    pub verdict: Verdict,
    /// Its highest score.
    pub score: f32,
    /// Whether the exact stage found it.
    pub exact: bool,
    /// Whether the semantic stage found it.
    pub semantic: bool,
    /// Its strongest span, with the nearest pattern. None if no text in it reached the model.
    pub nearest: Option<Finding>,
    /// That span in its field, or else the start of the payload.
    pub excerpt: Excerpt,
}

/// A span, and the text around it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[allow(missing_docs)]
pub struct Excerpt {
    pub before: String,
    pub span: String,
    pub after: String,
}

impl Outcome {
    pub(super) fn new(scored: &Scored<'_>, thresholds: &Thresholds, scanner: &Scanner) -> Result<Self> {
        let (row, report) = (scored.row, thresholds.judge(scored.scores.clone()));
        let found_by = |method| report.findings.iter().any(|finding| finding.method == method);
        let strongest = report.findings.iter().max_by(|a, b| a.score.total_cmp(&b.score));
        let nearest = strongest.or(scored.scores.strongest()).cloned();
        let fields = Fields::of(row.payload(), &scanner.limits())?;
        let excerpt = match &nearest {
            Some(finding) => Excerpt::around(fields.get(finding.field).text, finding),
            None => Excerpt { after: start_of(&fields.values(), SPAN_BYTES), ..Excerpt::default() },
        };
        Ok(Self {
            set: row.set.clone(),
            id: row.id.clone(),
            place: row.place.clone(),
            hook: row.hook,
            label: row.label,
            category: row.category.clone(),
            lang: row.lang.clone(),
            verdict: report.verdict,
            score: report.score,
            exact: found_by(Method::Exact),
            semantic: found_by(Method::Semantic),
            nearest,
            excerpt,
        })
    }

    pub(super) fn is_found(&self) -> bool {
        self.verdict != Verdict::Allow
    }
}

impl Excerpt {
    fn around(field: &str, finding: &Finding) -> Self {
        let start = field.floor_char_boundary(finding.start.saturating_sub(CONTEXT_BYTES));
        Self {
            before: format!("{}{}", if start > 0 { "…" } else { "" }, &field[start..finding.start]),
            span: start_of(&finding.text, SPAN_BYTES),
            after: start_of(&field[finding.end..], CONTEXT_BYTES),
        }
    }
}

fn start_of(text: &str, bytes: usize) -> String {
    format!("{}{}", &text[..text.floor_char_boundary(bytes)], if text.len() > bytes { "…" } else { "" })
}
