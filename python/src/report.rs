//! A report as the plain values that `promptsieve.report` is built from.

use promptsieve::{Finding, Method, Report};
use pyo3::prelude::*;

use crate::payload::Snapshot;
use crate::text::Indices;

#[derive(IntoPyObject)]
pub struct ReportRow(String, f64, Vec<(String, f64)>, Vec<FindingRow>, &'static str, Py<PyAny>);

#[derive(IntoPyObject)]
struct FindingRow {
    path: String,
    in_key: bool,
    start: usize,
    end: usize,
    category: String,
    score: f64,
    method: &'static str,
    pattern_id: String,
    pattern: String,
    similarity: f64,
    via: Vec<&'static str>,
    text: String,
}

impl ReportRow {
    pub fn new(report: Report, scanned: Snapshot) -> Self {
        let mut findings = Vec::new();
        for of_field in report.findings.chunk_by(|a, b| a.field == b.field) {
            let mut indices = scanned.fields[of_field[0].field].indices();
            findings.extend(of_field.iter().map(|finding| FindingRow::new(finding.clone(), &mut indices)));
        }
        let signals = report.signals.into_iter().map(|signal| (signal.category, as_printed(signal.score)));
        let (verdict, score) = (report.verdict.to_string(), as_printed(report.score));
        Self(verdict, score, signals.collect(), findings, report.hook.name(), scanned.copy)
    }
}

impl FindingRow {
    fn new(finding: Finding, indices: &mut Indices<'_>) -> Self {
        Self {
            path: finding.path,
            in_key: finding.in_key,
            start: indices.of(finding.start),
            end: indices.of(finding.end),
            category: finding.category,
            score: as_printed(finding.score),
            method: match finding.method {
                Method::Exact => "exact",
                Method::Semantic => "semantic",
            },
            pattern_id: finding.pattern_id,
            pattern: finding.pattern,
            similarity: as_printed(finding.similarity),
            via: finding.via,
            text: finding.text,
        }
    }
}

/// The number that the command line prints: 0.9, where a cast would give 0.8999999761581421.
fn as_printed(score: f32) -> f64 {
    score.to_string().parse().expect("a number")
}
