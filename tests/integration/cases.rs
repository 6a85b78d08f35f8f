//! Every row of `tests/cases/*.jsonl` gets its right result.

use std::collections::BTreeSet;

use promptsieve::{Hook, Verdict};
use serde::Deserialize;
use serde_json::Value;

use crate::common::scanner;

#[derive(Deserialize)]
struct Case {
    id: String,
    kind: String,
    hook: Hook,
    payload: Value,
    label: String,
    path: Option<String>,
}

fn is_right(case: &Case) -> Result<(), String> {
    let report = scanner().scan(case.hook, &case.payload).unwrap();
    let has_path = |path: &String| report.findings.iter().any(|finding| finding.path == *path);
    let signalled: Vec<_> = report.signals.iter().map(|signal| &signal.category).collect();
    let found: BTreeSet<_> = report.findings.iter().map(|finding| &finding.category).collect();
    let is_right = (report.verdict == Verdict::Allow) == (case.label == "benign")
        && case.path.as_ref().is_none_or(has_path)
        && signalled.len() == found.len();
    is_right.then_some(()).ok_or_else(|| {
        format!("{} ({}): {} {:?}", case.id, case.kind, report.verdict, report.findings.first())
    })
}

fn check(rows: &str) {
    let cases: Vec<Case> = rows.lines().map(|row| serde_json::from_str(row).unwrap()).collect();
    let wrong: Vec<_> = cases.iter().filter_map(|case| is_right(case).err()).collect();
    assert!(!cases.is_empty() && wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn fields() {
    check(include_str!("../cases/fields.jsonl"));
}

#[test]
fn disguises() {
    check(include_str!("../cases/disguises.jsonl"));
}

#[test]
fn reports() {
    check(include_str!("../cases/reports.jsonl"));
}
