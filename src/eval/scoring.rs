//! Scores rows, and says how far it has come.

use super::{Label, Row};
use crate::{Error, Fault, Result, Scanner, Scores, Thresholds, Verdict};

const BATCH_ROWS: usize = 64;

/// How far a long step has come. The callback that gets it can end the run by returning an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What is being done, for people.
    pub step: &'static str,
    /// Rows so far.
    pub done: usize,
    /// Rows in this step.
    pub total: usize,
}

pub(super) type OnProgress<'a> = &'a mut dyn FnMut(Progress) -> Result<()>;

#[derive(Clone)]
pub(super) struct Scored<'a> {
    pub row: &'a Row,
    pub scores: Scores,
}

impl Scored<'_> {
    pub fn is_found(&self, thresholds: &Thresholds) -> bool {
        thresholds.verdict(&self.scores) != Verdict::Allow
    }

    /// What [`Counts`](super::Counts) are collected from.
    pub fn tally(&self, thresholds: &Thresholds) -> (Label, bool) {
        (self.row.label, self.is_found(thresholds))
    }
}

/// Scores in batches. A row that can't be scanned ends the run.
pub(super) fn score_all<'a>(
    scanner: &Scanner,
    rows: &[&'a Row],
    step: &'static str,
    progress: OnProgress<'_>,
) -> Result<Vec<Scored<'a>>> {
    // The time limit is for each payload.
    let batch_rows = if scanner.limits().time.is_some() { 1 } else { BATCH_ROWS };
    let mut scored = Vec::with_capacity(rows.len());
    for chunk in rows.chunks(batch_rows) {
        let batch: Vec<_> = chunk.iter().map(|row| (row.hook, row.payload())).collect();
        for (row, scores) in chunk.iter().zip(scanner.score_batch(&batch)) {
            let scores = scores.map_err(|error| Error::Corpus(vec![unscanned(row, &error)]))?;
            scored.push(Scored { row, scores });
        }
        progress(Progress { step, done: scored.len(), total: rows.len() })?;
    }
    Ok(scored)
}

pub(super) fn unscanned(row: &Row, error: &Error) -> Fault {
    Fault::new(&row.place, error.to_string())
}
