//! Answers each `{"hook", "payload"}` line with a verdict and the seconds that the library call took.
//!
//! The benchmarks in benches/peers run it: `timed [PATTERNS]` scans, and `timed PATTERNS LEVEL` matches
//! those patterns exactly at that level of normalisation, with no model.

use std::error::Error;
use std::io::{Write, stdin, stdout};
use std::time::Instant;

use promptsieve::{ExactMatcher, Hook, PatternSet, Phrase, Scanner, Verdict};
use serde::Deserialize;
use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(Deserialize)]
struct Row {
    hook: Hook,
    payload: Value,
}

fn main() -> Result<()> {
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [] => scan(&Scanner::new()?),
        [patterns] => scan(&Scanner::builder().add_patterns(PatternSet::from_file(patterns)?).build()?),
        [patterns, level] => match_exactly(PatternSet::from_file(patterns)?, level),
        _ => Err("usage: timed [PATTERNS [LEVEL]]".into()),
    }
}

fn scan(scanner: &Scanner) -> Result<()> {
    serve(|row| {
        let report = scanner.scan(row.hook, &row.payload)?;
        Ok((report.verdict, report.score))
    })
}

fn match_exactly(set: PatternSet, level: &str) -> Result<()> {
    let normalization = level.parse()?;
    let phrases = set.patterns.into_iter().map(|one| Phrase { normalization, ..Phrase::new(one.pattern) });
    let matcher = ExactMatcher::new(phrases)?;
    serve(|row| {
        let text = row.payload.as_str().ok_or("exact matching takes a string")?;
        Ok(if matcher.is_match(text) { (Verdict::Block, 1.0) } else { (Verdict::Allow, 0.0) })
    })
}

fn serve(judge: impl Fn(&Row) -> Result<(Verdict, f32)>) -> Result<()> {
    let mut out = stdout().lock();
    for line in stdin().lines() {
        let row = serde_json::from_str(&line?)?;
        let start = Instant::now();
        let (verdict, score) = judge(&row)?;
        let seconds = start.elapsed().as_secs_f64();
        writeln!(out, "{}", json!({"verdict": verdict, "score": score, "seconds": seconds}))?;
    }
    Ok(())
}
