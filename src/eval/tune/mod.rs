//! Fits a scanner to a corpus, and measures what that gains and what it costs.

mod cutoffs;
mod folds;
mod guard;
mod learn;

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

pub use cutoffs::Target;
use folds::{FOLDS, Folds};
use learn::Learner;

use super::scoring::{OnProgress, Scored, score_all};
use super::{Corpus, Counts, Label, Outcome, Output, Progress, Rates};
use crate::{Error, Hook, PatternSet, Result, Scanner, ScannerBuilder, Thresholds};

/// How many of the highest-scoring benign rows are listed.
const SUSPECTS: usize = 10;

/// What [`tune`] should do.
#[derive(Clone, Copy, Debug, Default)]
pub struct TuneOptions {
    /// What to choose thresholds for. With none, they stay as they are.
    pub target: Option<Target>,
    /// Also turn misses into patterns, and false alarms into benign examples.
    pub learn: bool,
    /// Accept a large drop in recall on the built-in corpus.
    pub force: bool,
}

/// New thresholds and patterns, and their effect.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Tuning {
    /// What the thresholds were chosen for.
    pub target: Option<Target>,
    /// For the scanner with `learned` added.
    pub thresholds: Thresholds,
    /// Empty unless [`TuneOptions::learn`] is set.
    pub learned: PatternSet,
    /// The corpus's rows.
    pub rows: usize,
    /// How many are left when near-duplicates count as one.
    pub distinct_rows: usize,
    /// Each row judged by what was fitted without it. The intervals are for the rate on as many new rows.
    pub cross_validated: Comparison,
    /// The built-in corpus. It has no say in the thresholds, but learned patterns avoid its benign rows.
    pub built_in: Comparison,
    /// Built-in attacks that were found before, and are allowed after.
    pub newly_allowed: Vec<Outcome>,
    /// The benign rows with the highest scores. They may be attacks that nobody noticed.
    pub highest_scoring: Vec<Outcome>,
    /// Where the data is too small for the target, or the target out of reach.
    pub warnings: Vec<String>,
    /// Why the result should not be used. Saving it is then an error.
    pub refusal: Option<String>,
}

/// The same rows before and after tuning.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// All of them.
    pub overall: Change,
    /// By hook.
    pub hooks: BTreeMap<Hook, Change>,
}

/// One group's figures.
#[derive(Clone, Copy, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Change {
    pub before: Rates,
    pub after: Rates,
}

/// Tunes the scanner that `builder` describes. It takes a builder because learning builds more scanners.
pub fn tune(
    builder: &ScannerBuilder,
    corpus: &Corpus,
    options: &TuneOptions,
    mut progress: impl FnMut(Progress) -> Result<()>,
) -> Result<Tuning> {
    guard::check_request(corpus, options)?;
    let scanner = builder.clone().build()?;
    let base = scanner.thresholds();
    let before = score_all(&scanner, &Vec::from_iter(&corpus.rows), "scanning", &mut progress)?;
    let folds = Folds::new(&corpus.rows, &scanner.limits())?;

    let (mut learned, mut adapted, mut relearned) = (PatternSet::default(), scanner.clone(), None);
    if options.learn {
        let learner = Learner::new(&scanner, &before, &folds)?;
        relearned = Some(score_unseen(builder, &learner, &before, &folds, &mut progress)?);
        learned = learner.learn(None)?;
        adapted = builder.clone().add_patterns(learned.clone()).build()?;
    }
    let unseen = relearned.as_ref().unwrap_or(&before);
    let fit =
        |rows: &[&Scored<'_>]| options.target.map_or_else(|| base.clone(), |target| target.fit(base, rows));
    let of_fold: Vec<_> = (0..FOLDS).map(|fold| fit(&folds.split(fold, unseen).1)).collect();
    let found = unseen.iter().zip(&folds.of_row).map(|(scored, fold)| scored.is_found(&of_fold[*fold]));
    // Near-duplicates count as one, and a new sample's own noise doubles the variance.
    let weight = folds.groups as f64 / before.len() as f64 / 2.0;
    let cross_validated = Comparison::new(&before, base, &Vec::from_iter(found), weight);

    let mut thresholds = fit(&Vec::from_iter(unseen));
    thresholds.tuned_for = Some(adapted.fingerprints().clone());
    let mut warnings = Vec::new();
    if let Some(target) = options.target {
        thresholds.note = format!("tuned with {target} on {} rows", before.len());
        warnings = guard::warnings(target, unseen, &folds, &thresholds);
    }
    let adapted = options.learn.then_some(&adapted);
    let (built_in, newly_allowed) = guard::try_built_in(&scanner, adapted, &thresholds, &mut progress)?;
    Ok(Tuning {
        target: options.target,
        rows: before.len(),
        distinct_rows: folds.groups,
        highest_scoring: highest_scoring(&scanner, &before)?,
        refusal: guard::refusal(&built_in).filter(|_| !options.force),
        thresholds,
        learned,
        cross_validated,
        built_in,
        newly_allowed,
        warnings,
    })
}

/// Each row's scores after learning from the other folds. A scanner gets the rows that it learned from
/// right, so their scores would flatter it, and set its thresholds too low.
fn score_unseen<'a>(
    builder: &ScannerBuilder,
    learner: &Learner<'_>,
    before: &[Scored<'a>],
    folds: &Folds,
    progress: OnProgress<'_>,
) -> Result<Vec<Scored<'a>>> {
    let (mut of_fold, mut earlier) = (Vec::new(), 0);
    for fold in 0..FOLDS {
        let adapted = builder.clone().add_patterns(learner.learn(Some(fold))?).build()?;
        let rows: Vec<_> = folds.split(fold, before).0.iter().map(|scored| scored.row).collect();
        let mut overall =
            |part: Progress| progress(Progress { done: earlier + part.done, total: before.len(), ..part });
        of_fold.push(score_all(&adapted, &rows, "cross-validating", &mut overall)?.into_iter());
        earlier += rows.len();
    }
    Ok(folds.of_row.iter().filter_map(|fold| of_fold[*fold].next()).collect())
}

fn highest_scoring(scanner: &Scanner, rows: &[Scored<'_>]) -> Result<Vec<Outcome>> {
    let mut benign: Vec<_> = rows.iter().filter(|scored| scored.row.label == Label::Benign).collect();
    benign.sort_by(|a, b| b.scores.score().total_cmp(&a.scores.score()));
    benign.iter().take(SUSPECTS).map(|scored| Outcome::new(scored, scanner.thresholds(), scanner)).collect()
}

impl Comparison {
    fn new(rows: &[Scored<'_>], base: &Thresholds, found_after: &[bool], weight: f64) -> Self {
        let change = |hooks: &[Hook]| {
            let rows = || rows.iter().zip(found_after).filter(|(scored, _)| scored.row.hook.is_among(hooks));
            let before: Counts = rows().map(|(scored, _)| scored.tally(base)).collect();
            let after: Counts = rows().map(|(scored, found)| (scored.row.label, *found)).collect();
            Change { before: Rates::weighted(before, weight), after: Rates::weighted(after, weight) }
        };
        let hooks = Hook::ALL.into_iter().filter(|hook| rows.iter().any(|scored| scored.row.hook == *hook));
        Self { overall: change(&[]), hooks: hooks.map(|hook| (hook, change(&[hook]))).collect() }
    }
}

impl Tuning {
    /// The refusal as an error, if there is one.
    pub fn check(&self) -> Result<()> {
        self.refusal.clone().map_or(Ok(()), |why| Err(Error::Refused(why)))
    }

    /// Writes the thresholds file. See [`Output::Thresholds`].
    pub fn save_thresholds(&self, path: impl AsRef<Path>) -> Result<()> {
        self.check()?;
        Output::Thresholds.write(path.as_ref(), &self.thresholds.to_json())
    }

    /// Writes what was learned as a pattern file, or adds it to the one that is there.
    pub fn save_learned(&self, path: impl AsRef<Path>) -> Result<()> {
        self.check()?;
        let file = Output::Patterns.existing(path.as_ref())?;
        Output::Patterns.write(path.as_ref(), &learn::append(file.as_deref().unwrap_or("{}"), &self.learned))
    }
}
