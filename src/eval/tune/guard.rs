//! What keeps a tuning honest: enough data, a target within reach, and known attacks still found.

use foldhash::HashSet;

use super::folds::Folds;
use super::{Comparison, Target, TuneOptions};
use crate::eval::scoring::{OnProgress, Scored, score_all};
use crate::eval::{Corpus, Gate, Label, Outcome};
use crate::{Error, Hook, Result, Scanner, Thresholds};

/// A larger fall in one hook's recall on the built-in corpus is refused.
const LARGEST_RECALL_DROP: f64 = 0.15;

pub(super) fn check_request(corpus: &Corpus, options: &TuneOptions) -> Result<()> {
    let has = |label| corpus.rows.iter().any(|row| row.label == label);
    let refuse = |why: &str| Err(Error::Target(why.into()));
    match options.target {
        Some(Target::MaxFpr(rate)) => Gate { max_fpr: Some(rate), min_recall: None }.check(corpus),
        Some(Target::MinRecall(rate)) => Gate { min_recall: Some(rate), max_fpr: None }.check(corpus),
        Some(Target::BestF1) if !(has(Label::Attack) && has(Label::Benign)) => {
            refuse("best F1 needs attacks and benign rows; for benign traffic alone, give --max-fpr 0.01")
        }
        None if !options.learn => refuse("give a target, or ask for learning"),
        _ if corpus.rows.is_empty() => refuse("the corpus has no rows"),
        _ => Ok(()),
    }
}

pub(super) fn warnings(
    target: Target,
    rows: &[Scored<'_>],
    folds: &Folds,
    tuned: &Thresholds,
) -> Vec<String> {
    let mut warnings = Vec::new();
    for hook in Hook::ALL {
        let of_hook = || rows.iter().zip(&folds.leaders).filter(|(scored, _)| scored.row.hook == hook);
        let scored: Vec<_> = of_hook().map(|(scored, _)| scored).collect();
        if scored.is_empty() {
            continue;
        }
        for &label in target.labels() {
            let groups = of_hook().filter(|(scored, _)| scored.row.label == label).map(|(_, leader)| leader);
            let distinct = HashSet::from_iter(groups).len();
            let kind = if label == Label::Attack { "attacks" } else { "benign rows" };
            let too_small =
                format!("{hook}: the data is too small to support {target}: {distinct} distinct {kind}");
            match target.rows_needed() {
                _ if distinct == 0 => warnings.push(format!("{hook}: no {kind}, so its thresholds stay")),
                usize::MAX => warnings.push(format!("{too_small}, and no sample proves a perfect rate")),
                needed if distinct < needed => warnings.push(format!("{too_small}, where it takes {needed}")),
                _ => {}
            }
        }
        if !target.is_met(scored.iter().map(|scored| scored.tally(tuned)).collect()) {
            let cause = match target {
                Target::MaxFpr(_) => {
                    "exact matches raise more false alarms, and thresholds don't apply to them"
                }
                _ => "too many attacks have no score",
            };
            warnings.push(format!(
                "{hook}: no threshold meets {target}: {cause}; check the labels, then try --learn"
            ));
        }
    }
    warnings
}

/// The built-in corpus before and after, and the attacks in it that would newly pass.
pub(super) fn try_built_in(
    scanner: &Scanner,
    adapted: Option<&Scanner>,
    tuned: &Thresholds,
    progress: OnProgress<'_>,
) -> Result<(Comparison, Vec<Outcome>)> {
    let corpus = Corpus::built_in();
    let rows = Vec::from_iter(&corpus.rows);
    let before = score_all(scanner, &rows, "built-in corpus", progress)?;
    let relearned =
        adapted.map(|adapted| score_all(adapted, &rows, "built-in corpus, after", progress)).transpose()?;
    let after = relearned.as_ref().unwrap_or(&before);
    let newly_allowed = before.iter().zip(after).filter(|(before, after)| {
        before.tally(scanner.thresholds()) == (Label::Attack, true) && !after.is_found(tuned)
    });
    let newly_allowed = newly_allowed.map(|(_, after)| Outcome::new(after, tuned, scanner));
    let found: Vec<_> = after.iter().map(|scored| scored.is_found(tuned)).collect();
    Ok((Comparison::new(&before, scanner.thresholds(), &found, 1.0), newly_allowed.collect::<Result<_>>()?))
}

/// Hook by hook, since three untouched hooks would hide the loss of the fourth.
pub(super) fn refusal(built_in: &Comparison) -> Option<String> {
    built_in.hooks.iter().find_map(|(hook, change)| {
        let (before, after) = (change.before.recall?, change.after.recall?);
        (before - after > LARGEST_RECALL_DROP).then(|| {
            format!(
                "recall on the built-in corpus's {hook} attacks would fall from {:.0}% to {:.0}%; \
                 look for attacks among the highest-scoring rows, or give --force",
                before * 100.0,
                after * 100.0
            )
        })
    })
}
