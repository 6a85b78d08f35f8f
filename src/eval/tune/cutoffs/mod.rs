//! Chooses cutoffs from scores.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::eval::scoring::Scored;
use crate::eval::{Counts, Label, Rates};
use crate::{Cutoffs, Hook, Method, Thresholds, Verdict};

/// Cutoffs have four decimals: readable, and clear of rounding noise in the scores.
const STEPS: usize = 10_000;
/// For best F1, how many rows of each label a cutoff should rest on.
const F1_ROWS: usize = 50;

/// What thresholds should achieve, on each hook.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// The most sensitive thresholds with at most this false-positive rate. Needs only benign rows.
    MaxFpr(f64),
    /// The fewest false alarms with at least this recall.
    MinRecall(f64),
    /// The highest F1.
    BestF1,
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::MaxFpr(rate) => write!(f, "--max-fpr {rate}"),
            Self::MinRecall(rate) => write!(f, "--min-recall {rate}"),
            Self::BestF1 => write!(f, "--best-f1"),
        }
    }
}

impl Target {
    /// The labels that it is measured on.
    pub(super) fn labels(self) -> &'static [Label] {
        match self {
            Self::MaxFpr(_) => &[Label::Benign],
            Self::MinRecall(_) => &[Label::Attack],
            Self::BestF1 => &[Label::Attack, Label::Benign],
        }
    }

    /// How many rows of each label support it: so many without a mistake prove the rate at 95%.
    pub(super) fn rows_needed(self) -> usize {
        let mistakes = match self {
            Self::MaxFpr(rate) => rate,
            Self::MinRecall(rate) => 1.0 - rate,
            Self::BestF1 => return F1_ROWS,
        };
        (0.05f64.ln() / (1.0 - mistakes).ln()).abs().ceil() as usize
    }

    pub(super) fn has_rows(self, rows: &[&Scored<'_>], least: usize) -> bool {
        self.labels().iter().all(|label| rows.iter().filter(|s| s.row.label == *label).count() >= least)
    }

    /// Higher is better. The first part is 0 when a rate is met.
    fn merit(self, counts: Counts) -> (f64, f64) {
        let rates = Rates::from(counts);
        match self {
            Self::MaxFpr(most) => ((most - rates.fpr.unwrap_or(0.0)).min(0.0), counts.tp as f64),
            Self::MinRecall(least) => ((rates.recall.unwrap_or(1.0) - least).min(0.0), -(counts.fp as f64)),
            Self::BestF1 => (0.0, rates.f1.unwrap_or(0.0)),
        }
    }

    pub(super) fn is_met(self, counts: Counts) -> bool {
        self.merit(counts).0 == 0.0
    }

    /// `base`, with new cutoffs for each hook that has rows.
    pub(super) fn fit(self, base: &Thresholds, rows: &[&Scored<'_>]) -> Thresholds {
        let mut thresholds = base.clone();
        for hook in Hook::ALL {
            let rows: Vec<_> = rows.iter().copied().filter(|scored| scored.row.hook == hook).collect();
            if !self.has_rows(&rows, 1) {
                continue;
            }
            let merit = |t: &Thresholds| self.merit(rows.iter().map(|scored| scored.tally(t)).collect());
            let plain = self.fit_hook(&thresholds, hook, &rows, BTreeMap::new());
            let fine = self.fit_hook(&thresholds, hook, &rows, self.fit_categories(&rows));
            thresholds = if merit(&fine) >= merit(&plain) { fine } else { plain };
        }
        thresholds
    }

    /// A row belongs to the category of its strongest span, since that is the cutoff it meets.
    fn fit_categories(self, rows: &[&Scored<'_>]) -> BTreeMap<String, Cutoffs> {
        let mut groups = BTreeMap::<&str, Vec<&Scored<'_>>>::new();
        for scored in rows {
            if let Some(strongest) = scored.scores.strongest() {
                groups.entry(&strongest.category).or_default().push(scored);
            }
        }
        groups.retain(|_, rows| self.has_rows(rows, self.rows_needed().max(F1_ROWS)));
        let fit = |(category, rows): (&str, Vec<_>)| (category.into(), self.choose(&rows, &BTreeMap::new()));
        groups.into_iter().map(fit).collect()
    }

    fn fit_hook(
        self,
        base: &Thresholds,
        hook: Hook,
        rows: &[&Scored<'_>],
        categories: BTreeMap<String, Cutoffs>,
    ) -> Thresholds {
        let mut thresholds = base.clone();
        thresholds.hooks.insert(hook, self.choose(rows, &categories));
        thresholds.categories.insert(hook, categories);
        thresholds.categories.retain(|_, all| !all.is_empty());
        thresholds
    }

    /// The best cutoff for all categories but the `settled` ones.
    fn choose(self, rows: &[&Scored<'_>], settled: &BTreeMap<String, Cutoffs>) -> Cutoffs {
        let flags: Vec<_> = (1..=STEPS).map(|step| step as f32 / STEPS as f32).collect();
        // The labels of the rows, by how many of the cutoffs they reach.
        let mut reaching = vec![Vec::new(); STEPS + 1];
        for scored in rows {
            let score = open_score(scored, settled);
            reaching[flags.partition_point(|flag| *flag <= score)].push(scored.row.label);
        }
        let mut counts: Counts = rows.iter().map(|scored| (scored.row.label, true)).collect();
        let default = Cutoffs::default();
        let preferred = if let Self::MaxFpr(_) = self { 0.0 } else { default.flag };
        let rank = |(flag, below): (&f32, &Vec<Label>)| {
            let Counts { tn, fn_, .. } = below.iter().map(|label| (*label, false)).collect();
            counts =
                Counts { tp: counts.tp - fn_, fp: counts.fp - tn, tn: counts.tn + tn, fn_: counts.fn_ + fn_ };
            (self.merit(counts), -(flag - preferred).abs(), *flag)
        };
        let best = flags.iter().zip(&reaching).map(rank).reduce(|a, b| if b > a { b } else { a });
        let flag = best.map_or(default.flag, |(.., flag)| flag);
        Cutoffs { flag, block: default.block.max(flag) }
    }
}

/// The highest cutoff at which a row is found: any, if an exact match or a settled category finds it.
fn open_score(scored: &Scored<'_>, settled: &BTreeMap<String, Cutoffs>) -> f32 {
    let scores = scored.scores.candidates.iter().map(|finding| match settled.get(&finding.category) {
        _ if finding.method == Method::Exact => 1.0,
        Some(cutoffs) => f32::from(cutoffs.verdict(finding.score) != Verdict::Allow),
        None => finding.score,
    });
    scores.fold(0.0, f32::max)
}

#[cfg(test)]
mod tests;
