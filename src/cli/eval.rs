//! `promptsieve eval`.

use std::collections::BTreeMap;
use std::io::{self, Write, stdout};
use std::path::PathBuf;

use anyhow::Result;

use super::corpus::{Reading, percent, print_outcomes, print_table, progress, with_interval};
use super::options::Options;
use super::{Status, print};
use crate::eval::{Contribution, Corpus, Evaluation, Gate, Latency, Output, Ranking, Summary, evaluate};

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 measured, 1 a limit was not met, 2 any error.")]
pub(super) struct Args {
    /// JSONL, JSON, CSV, TSV or YAML files, or folders of them [default: the built-in corpus]
    #[arg(value_name = "CORPUS")]
    corpora: Vec<PathBuf>,
    /// Also write a self-contained report with curves and a threshold slider
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Exit with 1 if recall is lower, such as 0.9
    #[arg(long, value_name = "RATE")]
    min_recall: Option<f64>,
    /// Exit with 1 if the false-positive rate is higher, such as 0.01
    #[arg(long, value_name = "RATE")]
    max_fpr: Option<f64>,
    /// How many misses and false alarms to print
    #[arg(long, value_name = "N", default_value_t = 5)]
    show: usize,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: Args) -> Result<Status> {
    let corpus = match &args.corpora[..] {
        [] => Corpus::built_in(),
        paths => args.reading.read(paths, args.options.hook)?,
    };
    let gate = Gate { min_recall: args.min_recall, max_fpr: args.max_fpr };
    gate.check(&corpus)?;
    args.html.iter().try_for_each(|path| Output::Page.check(path))?;
    let evaluation = evaluate(&args.options.scanner()?, &corpus, progress())?;
    args.html.iter().try_for_each(|path| evaluation.save_html(path))?;
    if args.options.json {
        print::json_line(&mut stdout().lock(), &evaluation)?;
    } else {
        print_evaluation(&mut stdout().lock(), &evaluation, args.show)?;
    }
    let failures = gate.failures(&evaluation.overall.rates);
    failures.iter().for_each(|failure| print::message("failed", failure));
    if !evaluation.errors.is_empty() {
        return Err(crate::Error::Corpus(evaluation.errors).into());
    }
    Ok(if failures.is_empty() { Status::Clean } else { Status::Found })
}

fn print_evaluation(out: &mut impl Write, evaluation: &Evaluation, show: usize) -> io::Result<()> {
    print_overall(out, &evaluation.overall)?;
    let header = ["", "attacks", "benign", "recall", "false positives", "precision", "F1", "AUC", "p50 ms"];
    let mut table = vec![vec![], header.map(String::from).to_vec()];
    table.extend(group_rows("set", &evaluation.sets));
    if evaluation.sets.len() > 1 {
        let mean = &evaluation.mean_over_sets;
        let mut row = vec!["  mean over sets".into(), String::new(), String::new()];
        row.extend([mean.recall, mean.fpr, mean.precision, mean.f1].map(percent));
        row.push(auc(&mean.ranking));
        table.push(row);
    }
    table.extend(group_rows("hook", &evaluation.hooks));
    table.extend(group_rows("category", &evaluation.categories));
    table.extend(group_rows("language", &evaluation.languages));
    print_table(out, &table)?;
    print_outcomes(out, "Misses", &evaluation.misses, show)?;
    print_outcomes(out, "False alarms", &evaluation.false_alarms, show)
}

fn print_overall(out: &mut impl Write, overall: &Summary) -> io::Result<()> {
    let Summary { rates, ranking, stages, latency_ms: Latency { p50, p95, p99 } } = overall;
    let (counts, intervals) = (rates.counts, rates.intervals);
    let stage = |found: Contribution| format!("{} attacks, {} false alarms", found.tp, found.fp);
    let recall_at =
        [ranking.recall_at_tenth_percent, ranking.recall_at_one_percent, ranking.recall_at_two_percent];
    let lines = [
        ("attacks found", format!("{} of {}", counts.tp, counts.attacks())),
        ("false alarms", format!("{} of {}", counts.fp, counts.benign())),
        ("recall (95% interval)", with_interval(rates.recall, intervals.recall)),
        ("false-positive rate", with_interval(rates.fpr, intervals.fpr)),
        ("precision", with_interval(rates.precision, intervals.precision)),
        ("F1", with_interval(rates.f1, intervals.f1)),
        ("ROC AUC", auc(ranking)),
        ("recall at 0.1%, 1%, 2% FPR", recall_at.map(percent).join(", ")),
        ("latency p50, p95, p99", format!("{p50:.2}, {p95:.2}, {p99:.2} ms")),
        ("exact stage alone", stage(stages.exact_only)),
        ("semantic stage alone", stage(stages.semantic_only)),
        ("both stages", stage(stages.both)),
    ];
    lines.iter().try_for_each(|(name, value)| writeln!(out, "{name:28}{value}"))
}

fn group_rows(kind: &str, groups: &BTreeMap<impl ToString, Summary>) -> Vec<Vec<String>> {
    let rows = groups.iter().map(|(name, Summary { rates, ranking, latency_ms, .. })| {
        vec![
            format!("  {}", print::excerpt(&name.to_string())),
            rates.counts.attacks().to_string(),
            rates.counts.benign().to_string(),
            with_interval(rates.recall, rates.intervals.recall),
            with_interval(rates.fpr, rates.intervals.fpr),
            percent(rates.precision),
            percent(rates.f1),
            auc(ranking),
            format!("{:.2}", latency_ms.p50),
        ]
    });
    (!groups.is_empty()).then(|| vec![kind.to_owned()]).into_iter().chain(rows).collect()
}

fn auc(ranking: &Ranking) -> String {
    ranking.roc_auc.map_or("-".into(), |area| format!("{area:.3}"))
}
