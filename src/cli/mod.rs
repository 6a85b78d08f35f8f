//! The command line: wiring and printing only. It is in the library so that Python's command is this one.

mod corpus;
mod eval;
mod jsonl;
mod options;
mod patterns;
mod print;
mod scan;
mod tune;

use std::ffi::OsString;
use std::io::ErrorKind;

use clap::{Parser, Subcommand};

use crate::setup;

/// Finds prompt injection in an AI agent's prompts, documents, tool calls and memory.
#[derive(Parser)]
#[command(name = "promptsieve", bin_name = "promptsieve", version)]
#[command(after_help = "Exit status: 0 all allowed, 1 something flagged or blocked, 2 any error.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Scan texts, files, folders or JSONL rows
    Scan(scan::Args),
    /// Measure detection on labelled rows, or on the built-in corpus
    Eval(eval::Args),
    /// Choose thresholds for your own traffic, and learn from its mistakes
    Tune(tune::Args),
    /// Work with pattern files
    #[command(subcommand)]
    Patterns(patterns::Command),
    /// Install ONNX Runtime and index the patterns; after that, all works offline
    Setup(options::Options),
}

/// The exit status. A run ends with the gravest that it met.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Clean = 0,
    Found = 1,
    Failed = 2,
}

/// Runs a command line, given with the program's name, and returns the exit status.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let command = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli.command,
        Err(usage) => {
            _ = usage.print();
            return usage.exit_code() as u8;
        }
    };
    let outcome = match command {
        Command::Scan(args) => scan::run(args),
        Command::Eval(args) => eval::run(args),
        Command::Tune(args) => tune::run(args),
        Command::Patterns(command) => patterns::run(command),
        Command::Setup(options) => set_up(&options),
    };
    let status = outcome.unwrap_or_else(|error| {
        let io = error.downcast_ref::<std::io::Error>();
        if io.is_none_or(|io| io.kind() != ErrorKind::BrokenPipe) {
            print::message("error", &format!("{error:#}"));
        }
        Status::Failed
    });
    status as u8
}

fn set_up(options: &options::Options) -> anyhow::Result<Status> {
    let runtime = cfg!(feature = "load-dynamic").then(setup::install_runtime).transpose()?;
    let scanner = options.scanner()?;
    if options.json {
        let runtime = runtime.map(|path| path.display().to_string());
        let ready = serde_json::json!({"runtime": runtime, "fingerprints": scanner.fingerprints()});
        print::json_line(&mut std::io::stdout(), &ready)?;
    } else {
        runtime.iter().for_each(|path| print::message("runtime", &path.display().to_string()));
        print::message("ready", "scans now work offline");
    }
    Ok(Status::Clean)
}
