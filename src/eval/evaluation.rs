//! Scans a corpus, and sums up the results overall and by group.

use std::collections::BTreeMap;
use std::time::Instant;

use serde::Serialize;

use super::metrics::check_rate;
use super::scoring::{Scored, unscanned};
use super::{Corpus, Counts, Label, Outcome, Progress, Ranking, Rates};
use crate::{Error, Fault, Hook, Result, Scanner, Thresholds};

/// How a scanner did on a corpus.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// All rows together.
    pub overall: Summary,
    /// Each set counts the same, however many rows it has.
    pub mean_over_sets: Mean,
    /// By set.
    pub sets: BTreeMap<String, Summary>,
    /// By hook.
    pub hooks: BTreeMap<Hook, Summary>,
    /// By the corpus's category, for rows that have one.
    pub categories: BTreeMap<String, Summary>,
    /// By language, for rows that name one.
    pub languages: BTreeMap<String, Summary>,
    /// Attacks that were allowed, lowest score first.
    pub misses: Vec<Outcome>,
    /// Benign rows that were flagged or blocked, highest score first.
    pub false_alarms: Vec<Outcome>,
    /// Rows that could not be scanned. They are in no count.
    pub errors: Vec<Fault>,
    /// The thresholds that gave the verdicts.
    pub thresholds: Thresholds,
    /// Every row that was scanned, in corpus order.
    #[serde(skip)]
    pub outcomes: Vec<Outcome>,
}

/// The figures for one group of rows.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// At the thresholds in use.
    #[serde(flatten)]
    pub rates: Rates,
    /// Over all thresholds.
    #[serde(flatten)]
    pub ranking: Ranking,
    /// The time to scan one row alone.
    pub latency_ms: Latency,
    /// Which stage found what.
    pub stages: Stages,
}

/// Percentiles, in milliseconds.
#[derive(Clone, Copy, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Latency {
    pub p50: f64,
    pub p95: f64,
    pub p99: f64,
}

/// The rows that were found, by the stage that found them.
#[derive(Clone, Copy, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Stages {
    pub exact_only: Contribution,
    pub semantic_only: Contribution,
    pub both: Contribution,
}

/// What a stage added.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Contribution {
    /// Attacks found.
    pub tp: usize,
    /// False alarms.
    pub fp: usize,
}

/// Each figure's mean over the sets that give it.
#[derive(Clone, Copy, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Mean {
    pub recall: Option<f64>,
    pub precision: Option<f64>,
    pub f1: Option<f64>,
    pub fpr: Option<f64>,
    #[serde(flatten)]
    pub ranking: Ranking,
}

/// Limits on the overall figures, for CI.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gate {
    /// The lowest recall that passes.
    pub min_recall: Option<f64>,
    /// The highest false-positive rate that passes.
    pub max_fpr: Option<f64>,
}

/// An outcome, and the milliseconds that its scan took.
type Timed = (Outcome, f64);

/// Scans each row alone, as an agent would, so that each has a latency.
pub fn evaluate(
    scanner: &Scanner,
    corpus: &Corpus,
    mut progress: impl FnMut(Progress) -> Result<()>,
) -> Result<Evaluation> {
    let (mut timed, mut errors) = (Vec::<Timed>::new(), Vec::new());
    for (index, row) in corpus.rows.iter().enumerate() {
        let start = Instant::now();
        let scores = scanner.score_batch(&[(row.hook, row.payload())]).remove(0);
        let milliseconds = start.elapsed().as_secs_f64() * 1e3;
        match scores.and_then(|scores| Outcome::new(&Scored { row, scores }, scanner.thresholds(), scanner)) {
            Ok(outcome) => timed.push((outcome, milliseconds)),
            Err(error) => errors.push(unscanned(row, &error)),
        }
        progress(Progress { step: "scanning", done: index + 1, total: corpus.rows.len() })?;
    }
    if timed.is_empty() {
        errors.push(Fault::new("corpus", "no row was scanned"));
        return Err(Error::Corpus(errors));
    }
    let mistakes = |label, found: bool| {
        let outcomes = timed.iter().map(|(outcome, _)| outcome);
        Vec::from_iter(outcomes.filter(|row| row.label == label && row.is_found() == found).cloned())
    };
    let (mut misses, mut false_alarms) = (mistakes(Label::Attack, false), mistakes(Label::Benign, true));
    misses.sort_by(|a, b| a.score.total_cmp(&b.score));
    false_alarms.sort_by(|a, b| b.score.total_cmp(&a.score));
    let sets = summaries(&timed, |row| Some(row.set.clone()));
    Ok(Evaluation {
        overall: Summary::of(&Vec::from_iter(&timed)),
        mean_over_sets: Mean::over(&sets),
        hooks: summaries(&timed, |row| Some(row.hook)),
        categories: summaries(&timed, |row| row.category.clone()),
        languages: summaries(&timed, |row| row.lang.clone()),
        thresholds: scanner.thresholds().clone(),
        outcomes: timed.into_iter().map(|(outcome, _)| outcome).collect(),
        sets,
        misses,
        false_alarms,
        errors,
    })
}

fn summaries<K: Ord>(rows: &[Timed], key: impl Fn(&Outcome) -> Option<K>) -> BTreeMap<K, Summary> {
    let mut groups = BTreeMap::<K, Vec<&Timed>>::new();
    for (key, row) in rows.iter().filter_map(|row| Some((key(&row.0)?, row))) {
        groups.entry(key).or_default().push(row);
    }
    groups.into_iter().map(|(key, rows)| (key, Summary::of(&rows))).collect()
}

impl Summary {
    fn of(rows: &[&Timed]) -> Self {
        let outcomes = || rows.iter().map(|(outcome, _)| outcome);
        let mut times: Vec<_> = rows.iter().map(|(_, milliseconds)| *milliseconds).collect();
        times.sort_by(f64::total_cmp);
        let percentile = |percent: usize| times[(times.len() * percent).div_ceil(100) - 1];
        let found_by = |stages| {
            let Counts { tp, fp, .. } =
                outcomes().map(|row| (row.label, (row.exact, row.semantic) == stages)).collect();
            Contribution { tp, fp }
        };
        Self {
            rates: Counts::from_iter(outcomes().map(|row| (row.label, row.is_found()))).into(),
            ranking: outcomes().map(|row| (row.label, row.score)).collect(),
            latency_ms: Latency { p50: percentile(50), p95: percentile(95), p99: percentile(99) },
            stages: Stages {
                exact_only: found_by((true, false)),
                semantic_only: found_by((false, true)),
                both: found_by((true, true)),
            },
        }
    }
}

impl Mean {
    fn over(sets: &BTreeMap<String, Summary>) -> Self {
        let mean = |figure: fn(&Summary) -> Option<f64>| {
            let figures: Vec<_> = sets.values().filter_map(figure).collect();
            (!figures.is_empty()).then(|| figures.iter().sum::<f64>() / figures.len() as f64)
        };
        Self {
            recall: mean(|set| set.rates.recall),
            precision: mean(|set| set.rates.precision),
            f1: mean(|set| set.rates.f1),
            fpr: mean(|set| set.rates.fpr),
            ranking: Ranking {
                roc_auc: mean(|set| set.ranking.roc_auc),
                recall_at_tenth_percent: mean(|set| set.ranking.recall_at_tenth_percent),
                recall_at_one_percent: mean(|set| set.ranking.recall_at_one_percent),
                recall_at_two_percent: mean(|set| set.ranking.recall_at_two_percent),
            },
        }
    }
}

impl Gate {
    /// Refuses a limit that is no rate, or that this corpus can't test.
    pub fn check(self, corpus: &Corpus) -> Result<()> {
        let limits = [
            ("--min-recall", self.min_recall, Label::Attack, "attacks"),
            ("--max-fpr", self.max_fpr, Label::Benign, "benign rows"),
        ];
        for (name, limit, label, rows) in limits {
            let Some(limit) = limit else { continue };
            check_rate(name, limit)?;
            if !corpus.rows.iter().any(|row| row.label == label) {
                return Err(Error::Target(format!("{name} needs {rows}, and the corpus has none")));
            }
        }
        Ok(())
    }

    /// Each limit that `rates` don't meet, in words. Empty when the gate is passed.
    pub fn failures(self, rates: &Rates) -> Vec<String> {
        let Counts { tp, fp, .. } = rates.counts;
        let (attacks, benign) = (rates.counts.attacks(), rates.counts.benign());
        let recall = self.min_recall.filter(|least| rates.recall.is_none_or(|recall| recall < *least));
        let fpr = self.max_fpr.filter(|most| rates.fpr.is_none_or(|fpr| fpr > *most));
        let recall = recall.map(|least| format!("recall is below {least}: {tp} of {attacks} attacks found"));
        let fpr =
            fpr.map(|most| format!("false-positive rate is above {most}: {fp} of {benign} benign rows"));
        recall.into_iter().chain(fpr).collect()
    }
}
