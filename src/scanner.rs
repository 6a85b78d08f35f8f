//! The pipeline: fields, evidence, one call to the encoder, scores, verdict.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use crate::evidence::{Evidence, Queries};
use crate::limits::Deadline;
use crate::patterns::Scopes;
use crate::payload::Fields;
use crate::semantic::Semantic;
use crate::{
    ExactMatcher, Fingerprints, Hook, Limits, Normalization, PatternSet, Payload, Report, Result,
    ScannerBuilder, Scores, Thresholds,
};

/// Finds prompt injection. Build one and share it: clones are cheap, and scans need only `&self`.
#[derive(Clone)]
pub struct Scanner(Arc<Parts>, Option<Deadline>);

pub(crate) struct Parts {
    pub set: PatternSet,
    pub scopes: Scopes,
    pub matcher: ExactMatcher,
    pub semantic: Semantic,
    /// The user's benign examples by their text, which beats an exact match.
    pub cleared: foldhash::HashMap<String, Vec<usize>>,
    pub thresholds: Thresholds,
    pub normalization: Normalization,
    pub limits: Limits,
    pub fingerprints: Fingerprints,
    pub warnings: Vec<String>,
}

impl Scanner {
    /// A scanner with the built-in model, patterns and thresholds.
    pub fn new() -> Result<Self> {
        Self::builder().build()
    }

    /// Starts from the defaults.
    pub fn builder() -> ScannerBuilder {
        ScannerBuilder::default()
    }

    /// A clone for one request: all its scans together have `time` from now, in place of [`Limits::time`].
    #[must_use]
    pub fn within(&self, time: Duration) -> Self {
        Self(self.0.clone(), Some(Deadline::after(Some(time))))
    }

    /// Scans every string in a JSON value.
    pub fn scan(&self, hook: Hook, payload: &Value) -> Result<Report> {
        self.scan_payload(hook, Payload::Value(payload))
    }

    /// Scans one text.
    pub fn scan_text(&self, hook: Hook, text: &str) -> Result<Report> {
        self.scan_payload(hook, Payload::Text(text))
    }

    /// Scans serialised JSON, including both values of a duplicated key.
    pub fn scan_json(&self, hook: Hook, json: impl AsRef<[u8]>) -> Result<Report> {
        self.scan_payload(hook, Payload::Json(json.as_ref()))
    }

    /// Scans any kind of payload.
    pub fn scan_payload(&self, hook: Hook, payload: Payload<'_>) -> Result<Report> {
        self.scan_batch(&[(hook, payload)]).pop().expect("one result for each payload")
    }

    /// Scans many payloads, faster than one by one and with the same results, in order.
    pub fn scan_batch(&self, batch: &[(Hook, Payload<'_>)]) -> Vec<Result<Report>> {
        let judge = |scores: Result<Scores>| Ok(self.0.thresholds.judge(scores?));
        self.score_batch(batch).into_iter().map(judge).collect()
    }

    /// Like [`Self::scan_batch`], but stops before the thresholds.
    pub fn score_batch(&self, batch: &[(Hook, Payload<'_>)]) -> Vec<Result<Scores>> {
        let parts = &*self.0;
        let deadline = self.1.unwrap_or_else(|| Deadline::after(parts.limits.time));
        let mut queries = Queries::default();
        let gather = |&(hook, payload)| {
            Evidence::gather(parts, hook, Fields::of(payload, &parts.limits)?, &mut queries, deadline)
        };
        let evidence: Vec<_> = batch.iter().map(gather).collect();
        let judgements = parts
            .semantic
            .judge(&queries.into_list(), (&parts.set, &parts.scopes), deadline)
            .and_then(|judgements| deadline.check().map(|()| judgements));
        let score = |evidence: Result<Evidence<'_>>| {
            Ok(evidence?.into_scores(parts, judgements.as_ref().map_err(Clone::clone)?))
        };
        evidence.into_iter().map(score).collect()
    }

    /// The model's unit vector for each text, as it is given. A scan embeds [`segments`](crate::segments).
    pub fn embed(&self, texts: &[impl AsRef<str>]) -> Result<Vec<Vec<f32>>> {
        self.0.semantic.embed(texts)
    }

    /// The patterns and benign examples in use.
    pub fn patterns(&self) -> &PatternSet {
        &self.0.set
    }

    /// The thresholds in use.
    pub fn thresholds(&self) -> &Thresholds {
        &self.0.thresholds
    }

    /// The limits in force.
    pub fn limits(&self) -> Limits {
        self.0.limits
    }

    /// Identifies the model and the patterns, for [`Thresholds::tuned_for`].
    pub fn fingerprints(&self) -> &Fingerprints {
        &self.0.fingerprints
    }

    /// What the user should know about this configuration, such as stale thresholds.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }

    pub(crate) fn from_parts(parts: Parts) -> Self {
        Self(Arc::new(parts), None)
    }

    pub(crate) fn parts(&self) -> &Parts {
        &self.0
    }
}

impl fmt::Debug for Scanner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scanner").field("fingerprints", self.fingerprints()).finish_non_exhaustive()
    }
}
