//! What `eval` and `tune` share: the options for reading a corpus, progress, and listing rows.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::print::{self, excerpt, visible};
use crate::Hook;
use crate::eval::{Columns, Corpus, Interval, Label, Outcome, Progress, ReadOptions};

/// Where there is no terminal for a bar, a line is logged this often.
const LOG_EVERY: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
#[command(next_help_heading = "Reading a corpus")]
pub(super) struct Reading {
    /// The label of rows that have none, such as benign for plain traffic
    #[arg(long, value_name = "LABEL", alias = "unlabeled")]
    unlabelled: Option<Label>,
    /// [default: payload, text or prompt]
    #[arg(long, value_name = "NAME")]
    text_column: Option<String>,
    /// [default: label]
    #[arg(long, value_name = "NAME")]
    label_column: Option<String>,
    /// [default: hook or hook_type]
    #[arg(long, value_name = "NAME")]
    hook_column: Option<String>,
    /// [default: category]
    #[arg(long, value_name = "NAME")]
    category_column: Option<String>,
    /// [default: lang or language]
    #[arg(long, value_name = "NAME")]
    lang_column: Option<String>,
    /// [default: id]
    #[arg(long, value_name = "NAME")]
    id_column: Option<String>,
}

impl Reading {
    pub fn read(self, paths: &[PathBuf], hook: Option<Hook>) -> Result<Corpus> {
        let columns = Columns {
            text: self.text_column,
            label: self.label_column,
            hook: self.hook_column,
            category: self.category_column,
            lang: self.lang_column,
            id: self.id_column,
        };
        let corpus = Corpus::read(paths, &ReadOptions { columns, hook, unlabelled: self.unlabelled })?;
        corpus.warnings.iter().for_each(|warning| print::message("warning", warning));
        Ok(corpus)
    }
}

/// Shows progress on standard error until it is dropped.
pub(super) fn progress() -> impl FnMut(Progress) -> crate::Result<()> {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}").expect("valid");
    let bar = ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear);
    let mut logged = Instant::now();
    move |Progress { step, done, total }| {
        bar.set_message(step);
        bar.set_length(total as u64);
        bar.set_position(done as u64);
        if bar.is_hidden() && logged.elapsed() >= LOG_EVERY {
            print::message(step, &format!("{done} of {total} rows"));
            logged = Instant::now();
        }
        Ok(())
    }
}

pub(super) fn percent(rate: Option<f64>) -> String {
    rate.map_or("-".into(), |rate| format!("{:.*}%", decimals(rate), rate * 100.0))
}

pub(super) fn with_interval(rate: Option<f64>, interval: Option<Interval>) -> String {
    let Some(ends) = interval else { return percent(rate) };
    let [low, high] = ends.map(|end| format!("{:.*}", decimals(end), end * 100.0));
    format!("{} ({low}-{high})", percent(rate))
}

fn decimals(rate: f64) -> usize {
    if rate < 0.1 { 2 } else { 1 }
}

/// Names to the left, figures to the right.
pub(super) fn print_table(out: &mut impl Write, rows: &[Vec<String>]) -> io::Result<()> {
    let width = |column: usize| rows.iter().filter_map(|row| Some(row.get(column)?.chars().count())).max();
    let widths: Vec<_> = (0..).map_while(width).collect();
    for row in rows {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
            if column == 0 { format!("{cell:width$}") } else { format!("  {cell:>width$}") }
        });
        writeln!(out, "{}", String::from_iter(cells).trim_end())?;
    }
    Ok(())
}

pub(super) fn print_outcomes(
    out: &mut impl Write,
    title: &str,
    rows: &[Outcome],
    most: usize,
) -> io::Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    let part = if rows.len() > most {
        format!(" ({most} of {}; --json lists all)", rows.len())
    } else {
        String::new()
    };
    writeln!(out, "\n{title}{part}")?;
    for row in rows.iter().take(most) {
        writeln!(out, "  {:.2}  {}  {}  {}", row.score, excerpt(&row.id), row.hook, visible(&row.place))?;
        let text = if row.nearest.is_some() { &row.excerpt.span } else { &row.excerpt.after };
        writeln!(out, "    text:    {}", excerpt(text))?;
        match &row.nearest {
            Some(finding) => print::nearest_pattern(out, finding)?,
            None => writeln!(out, "    nearest: none; no text in this row reached the model")?,
        }
    }
    Ok(())
}
