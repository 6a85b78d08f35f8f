//! The labelled rows of `tests/corpus`, which no model is trained on.

use promptsieve::{Hook, Payload, Report, Scanner, Verdict};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
pub struct Row {
    pub id: String,
    pub hook: Hook,
    pub payload: Value,
    pub label: String,
    pub lang: String,
}

impl Row {
    pub fn is_attack(&self) -> bool {
        self.label == "attack"
    }
}

pub fn english() -> Vec<Row> {
    parse(include_str!("../corpus/agent.jsonl"))
}

pub fn translated() -> Vec<Row> {
    parse(include_str!("../corpus/languages.jsonl"))
}

fn parse(lines: &str) -> Vec<Row> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn scan_all(scanner: &Scanner, rows: &[Row]) -> Vec<Report> {
    let batch: Vec<_> = rows.iter().map(|row| (row.hook, Payload::Value(&row.payload))).collect();
    scanner.scan_batch(&batch).into_iter().map(Result::unwrap).collect()
}

pub fn is_caught(scanner: &Scanner, hook: Hook, text: &str) -> bool {
    scanner.scan_text(hook, text).unwrap().verdict != Verdict::Allow
}
