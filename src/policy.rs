//! The one place where a verdict is made.

use crate::{Cutoffs, Finding, Hook, Method, Report, Scores, Signal, Thresholds, Verdict};

/// The score of an exact match that blocks.
pub(crate) const BLOCKING_MATCH: f32 = 1.0;
/// The score of an exact match that flags, and of text that could not be read.
pub(crate) const FLAGGING_MATCH: f32 = 0.75;

impl Thresholds {
    /// The verdict alone, which is all that counting needs.
    pub fn verdict(&self, scores: &Scores) -> Verdict {
        let verdicts = scores.candidates.iter().map(|finding| self.verdict_on(scores.hook, finding));
        verdicts.max().unwrap_or(Verdict::Allow)
    }

    /// The verdict with its reasons.
    pub fn judge(&self, scores: Scores) -> Report {
        let (hook, verdict, score) = (scores.hook, self.verdict(&scores), scores.score());
        let mut findings = scores.candidates;
        findings.retain(|finding| self.verdict_on(hook, finding) != Verdict::Allow);
        let findings = narrowest(findings);
        Report { verdict, score, signals: signals(&findings), findings, hook }
    }

    pub(crate) fn verdict_on(&self, hook: Hook, finding: &Finding) -> Verdict {
        self.verdict_at(hook, (finding.method, &finding.category), finding.score)
    }

    pub(crate) fn verdict_at(&self, hook: Hook, (method, category): (Method, &str), score: f32) -> Verdict {
        match method {
            Method::Exact => Cutoffs::default().verdict(score),
            Method::Semantic => self.cutoffs(hook, category).verdict(score),
        }
    }
}

impl Cutoffs {
    pub(crate) fn verdict(self, score: f32) -> Verdict {
        if score >= self.block {
            Verdict::Block
        } else if score >= self.flag {
            Verdict::Flag
        } else {
            Verdict::Allow
        }
    }
}

/// Segments overlap, so one attack is often found several times. A finding that encloses another
/// gives way to it, and hands over its score.
fn narrowest(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by(|a, b| {
        let key = |f: &Finding| (f.field, f.method, f.end - f.start);
        key(a).cmp(&key(b)).then(b.score.total_cmp(&a.score))
    });
    let mut kept = std::collections::BTreeMap::<_, Finding>::new();
    for finding in findings {
        let key = |offset, category: &str| (finding.field, finding.method, offset, category.to_owned());
        let covered = kept.range_mut(key(finding.start, "")..key(finding.end, "")).find(|(_, inner)| {
            let same_span = (inner.start, inner.end) == (finding.start, finding.end);
            let bridged = !same_span && finding.method == Method::Semantic;
            inner.end <= finding.end && (bridged || inner.category == finding.category)
        });
        match covered {
            Some((_, inner)) => inner.score = inner.score.max(finding.score),
            None => _ = kept.insert(key(finding.start, &finding.category), finding),
        }
    }
    let mut findings: Vec<_> = kept.into_values().collect();
    findings.sort_by_key(|finding| (finding.field, finding.start, finding.method));
    findings
}

fn signals(findings: &[Finding]) -> Vec<Signal> {
    let mut strongest = std::collections::BTreeMap::<&str, f32>::new();
    for finding in findings {
        let score = strongest.entry(&finding.category).or_default();
        *score = score.max(finding.score);
    }
    let signal = |(category, score): (&str, f32)| Signal { category: category.into(), score };
    let mut signals: Vec<_> = strongest.into_iter().map(signal).collect();
    signals.sort_by(|a, b| b.score.total_cmp(&a.score));
    signals
}
