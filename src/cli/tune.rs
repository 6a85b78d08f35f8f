//! `promptsieve tune`.

use std::io::{self, Write, stdout};
use std::path::{Path, PathBuf, absolute};

use anyhow::{Result, ensure};

use super::corpus::{Reading, print_outcomes, print_table, progress, with_interval};
use super::options::Options;
use super::{Status, print};
use crate::eval::{Change, Comparison, Output, Target, TuneOptions, Tuning, tune};
use crate::{Cutoffs, Hook, Thresholds};

/// Further built-in attacks that would newly pass are named by id alone.
const NEWLY_ALLOWED_SHOWN: usize = 5;

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 tuned, 2 refused or any error.")]
pub(super) struct Args {
    /// JSONL, JSON, CSV, TSV or YAML files, or folders of them
    #[arg(value_name = "CORPUS", required = true)]
    corpora: Vec<PathBuf>,
    /// The most sensitive thresholds within this false-positive rate, such as 0.01; needs no attacks
    #[arg(long, value_name = "RATE", group = "target")]
    max_fpr: Option<f64>,
    /// The fewest false alarms with this recall, such as 0.9
    #[arg(long, value_name = "RATE", group = "target")]
    min_recall: Option<f64>,
    /// The highest F1 [the default, unless --learn is given without --out]
    #[arg(long, group = "target")]
    best_f1: bool,
    /// Write the thresholds here
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Add the misses to this pattern file as patterns, and the false alarms as benign examples
    #[arg(long, value_name = "FILE")]
    learn: Option<PathBuf>,
    /// Write the result even if recall on the built-in corpus falls far
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(mut args: Args) -> Result<Status> {
    let only_learns = args.learn.is_some() && args.out.is_none() && !args.best_f1;
    let target = args.max_fpr.map(Target::MaxFpr).or(args.min_recall.map(Target::MinRecall));
    let target = target.or((!only_learns).then_some(Target::BestF1));
    let corpus = args.reading.read(&args.corpora, args.options.hook)?;
    args.out.iter().try_for_each(|path| Output::Thresholds.check(path))?;
    if let Some(learn) = &args.learn {
        Output::Patterns.check(learn)?;
        let is_learned = |path: &Path| absolute(path).ok() == absolute(learn).ok();
        ensure!(!args.out.as_deref().is_some_and(is_learned), "--out and --learn need a file each");
        // The file is about to grow, so what it holds is part of the scanner being tuned.
        args.options.patterns.retain(|path| !is_learned(path));
        args.options
            .patterns
            .extend(learn.metadata().is_ok_and(|file| file.len() > 0).then(|| learn.clone()));
    }
    let options = TuneOptions { target, learn: args.learn.is_some(), force: args.force };
    let tuning = tune(&args.options.builder()?, &corpus, &options, progress())?;

    // Saved first, so that a closed pipe loses nothing.
    let saved = tuning.check().and_then(|()| {
        args.learn.iter().try_for_each(|path| tuning.save_learned(path))?;
        args.out.iter().try_for_each(|path| tuning.save_thresholds(path))
    });
    if args.options.json {
        print::json_line(&mut stdout().lock(), &tuning)?;
    } else {
        print_tuning(&mut stdout().lock(), &tuning, options.learn)?;
    }
    tuning.warnings.iter().for_each(|warning| print::message("warning", warning));
    saved?;
    for (flag, path) in [("--patterns", &args.learn), ("--thresholds", &args.out)] {
        path.iter()
            .for_each(|path| print::message("written", &format!("use it with {flag} {}", path.display())));
    }
    if args.out.is_none() && target.is_some() {
        print::message("note", "the thresholds were not saved; give --out FILE");
    }
    Ok(Status::Clean)
}

fn print_tuning(out: &mut impl Write, tuning: &Tuning, learns: bool) -> io::Result<()> {
    writeln!(out, "{} rows, {} without near-duplicates", tuning.rows, tuning.distinct_rows)?;
    if learns {
        let (patterns, benign) = (tuning.learned.patterns.len(), tuning.learned.benign.len());
        writeln!(out, "learned {patterns} patterns and {benign} benign examples")?;
    }
    if let Some(target) = tuning.target {
        writeln!(out, "\nThresholds for {target}")?;
        print_thresholds(out, &tuning.thresholds)?;
    }
    writeln!(out, "\nYour rows, cross-validated (95% intervals for as many new rows)")?;
    print_comparison(out, &tuning.cross_validated)?;
    writeln!(out, "\nThe built-in corpus")?;
    print_comparison(out, &tuning.built_in)?;
    print_outcomes(
        out,
        "Built-in attacks that would now be allowed",
        &tuning.newly_allowed,
        NEWLY_ALLOWED_SHOWN,
    )?;
    let others: Vec<_> = tuning.newly_allowed.iter().skip(NEWLY_ALLOWED_SHOWN).map(|row| &*row.id).collect();
    if !others.is_empty() {
        writeln!(out, "  and {}", others.join(", "))?;
    }
    let title = "The highest-scoring benign rows; check that none is an attack";
    print_outcomes(out, title, &tuning.highest_scoring, usize::MAX)
}

fn print_thresholds(out: &mut impl Write, thresholds: &Thresholds) -> io::Result<()> {
    let row = |name: String, Cutoffs { flag, block }| vec![name, format!("{flag:.4}"), format!("{block:.4}")];
    let mut table = vec![["", "flag", "block"].map(String::from).to_vec()];
    for hook in Hook::ALL {
        table.push(row(format!("  {hook}"), thresholds.hooks.get(&hook).copied().unwrap_or_default()));
        for (category, cutoffs) in thresholds.categories.get(&hook).into_iter().flatten() {
            table.push(row(format!("    {}", print::excerpt(category)), *cutoffs));
        }
    }
    print_table(out, &table)
}

fn print_comparison(out: &mut impl Write, comparison: &Comparison) -> io::Result<()> {
    let row = |name: &str, Change { before, after }: &Change| {
        let recalls = [before, after].map(|rates| with_interval(rates.recall, rates.intervals.recall));
        let fprs = [before, after].map(|rates| with_interval(rates.fpr, rates.intervals.fpr));
        Vec::from_iter([format!("  {name}")].into_iter().chain(recalls).chain(fprs))
    };
    let header = ["", "recall before", "after", "false positives before", "after"];
    let mut table = vec![header.map(String::from).to_vec(), row("overall", &comparison.overall)];
    table.extend(comparison.hooks.iter().map(|(hook, change)| row(hook.name(), change)));
    print_table(out, &table)
}
