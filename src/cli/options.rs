//! The options that all subcommands share, and the scanner that they describe.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::value_parser;

use super::print;
use crate::{Hook, Limits, Normalization, PatternSet, Scanner, ScannerBuilder, Thresholds, setup};

#[derive(clap::Args)]
#[command(next_help_heading = "Shared options")]
pub(super) struct Options {
    /// Where the text came from: prompt, context, tool_call or memory [default: prompt for TEXT, else context]
    #[arg(long)]
    pub hook: Option<Hook>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// A sentence-transformer folder, in place of the built-in model
    #[arg(long, value_name = "DIR")]
    pub model: Option<PathBuf>,
    /// Add the patterns and benign examples of a file
    #[arg(long, value_name = "FILE")]
    pub patterns: Vec<PathBuf>,
    /// Leave out the built-in patterns
    #[arg(long)]
    pub no_builtin: bool,
    /// A file from `promptsieve tune`
    #[arg(long, value_name = "FILE")]
    pub thresholds: Option<PathBuf>,
    /// Threads that run the model [default: one a core, at most 8]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    pub threads: Option<u16>,
    /// none, NFKC, NFKC+strip_format or full
    #[arg(long, value_name = "LEVEL", default_value_t)]
    pub normalize: Normalization,
    /// Embed every segment, also those that are plainly harmless
    #[arg(long)]
    pub no_screen: bool,
    /// Refuse a larger payload
    #[arg(long, value_name = "N", default_value_t = Limits::default().max_bytes as u64)]
    #[arg(value_parser = value_parser!(u64).range(1..=Limits::MOST_BYTES as u64))]
    pub max_bytes: u64,
    /// Refuse a payload that is nested deeper
    #[arg(long, value_name = "N", default_value_t = Limits::default().max_depth as u64)]
    #[arg(value_parser = value_parser!(u64).range(1..=Limits::MOST_DEPTH as u64))]
    pub max_depth: u64,
    /// Give an error for a payload that takes longer
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
}

impl Options {
    pub fn scanner(&self) -> Result<Scanner> {
        let scanner = self.builder()?.build()?;
        scanner.warnings().iter().for_each(|warning| print::message("warning", warning));
        Ok(scanner)
    }

    /// Also installs the runtime, on the first run.
    pub fn builder(&self) -> Result<ScannerBuilder> {
        let mut set = if self.no_builtin { PatternSet::default() } else { PatternSet::built_in() };
        for file in &self.patterns {
            set.extend(PatternSet::from_file(file)?);
        }
        let limits = Limits {
            max_bytes: self.max_bytes as usize,
            max_depth: self.max_depth as usize,
            time: self.timeout,
        };
        let mut builder = Scanner::builder()
            .patterns(set)
            .limits(limits)
            .normalization(self.normalize)
            .screen(!self.no_screen)
            .threads(self.threads.map_or(0, usize::from));
        if let Some(dir) = &self.model {
            builder = builder.model_dir(dir);
        }
        if let Some(file) = &self.thresholds {
            builder = builder.thresholds(Thresholds::from_file(file)?);
        }
        if cfg!(feature = "load-dynamic") && setup::find_runtime().is_err() {
            print::message("first run", "installing ONNX Runtime through pip");
            setup::install_runtime()?;
        }
        Ok(builder)
    }
}

fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}
