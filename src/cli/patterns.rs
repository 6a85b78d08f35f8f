//! `promptsieve patterns check`.

use std::io::{Write, stdout};
use std::path::PathBuf;

use anyhow::Result;

use super::options::Options;
use super::{Status, print};
use crate::PatternSet;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Report every fault in pattern files, run their examples, and name patterns too close to benign text
    Check {
        /// Pattern files [default: the built-in patterns]
        #[arg(value_name = "FILE")]
        files: Vec<PathBuf>,
        #[command(flatten)]
        options: Options,
    },
}

pub(super) fn run(Command::Check { mut files, mut options }: Command) -> Result<Status> {
    files.append(&mut options.patterns);
    let mut set = if files.is_empty() { PatternSet::built_in() } else { PatternSet::default() };
    let mut faults = Vec::new();
    for file in &files {
        let (sound, its_faults) = PatternSet::sound_part_of(file)?;
        set.extend(sound);
        faults.extend(its_faults);
    }
    let is_checkable = faults.is_empty() || !set.patterns.is_empty();
    let mut check = if is_checkable { options.builder()?.check_patterns(&set)? } else { Default::default() };
    check.faults.splice(..0, faults);

    let mut out = stdout().lock();
    if options.json {
        print::json_line(&mut out, &check)?;
    } else {
        for (label, faults) in [("fault", &check.faults), ("warning", &check.warnings)] {
            for fault in faults {
                writeln!(out, "{label}: {}", print::visible(&fault.to_string()))?;
            }
        }
        let (faults, warnings) = (check.faults.len(), check.warnings.len());
        writeln!(out, "patterns tried: {}, faults: {faults}, warnings: {warnings}", check.patterns)?;
    }
    Ok(if check.faults.is_empty() { Status::Clean } else { Status::Failed })
}
