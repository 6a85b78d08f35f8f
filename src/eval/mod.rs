//! Measures detection on labelled rows, and tunes a scanner to them.
//!
//! A corpus is scored once. Every count then comes from [`Thresholds`](crate::Thresholds), as a scan's
//! verdict does. The results serialise to the JSON that `eval --json` and `tune --json` print.
//!
//! ```no_run
//! use promptsieve::Scanner;
//! use promptsieve::eval::{self, Corpus, ReadOptions, Target, TuneOptions};
//!
//! let corpus = Corpus::read(&["traffic.jsonl"], &ReadOptions::default())?;
//! let evaluation = eval::evaluate(&Scanner::new()?, &corpus, |_| Ok(()))?;
//! println!("false-positive rate: {:?}", evaluation.overall.rates.fpr);
//!
//! let options = TuneOptions { target: Some(Target::MaxFpr(0.01)), ..Default::default() };
//! let tuning = eval::tune(&Scanner::builder(), &corpus, &options, |_| Ok(()))?;
//! tuning.save_thresholds("thresholds.json")?;
//! # Ok::<(), promptsieve::Error>(())
//! ```

mod corpus;
mod evaluation;
mod metrics;
mod outcome;
mod output;
mod page;
mod scoring;
mod tune;

pub use corpus::{Columns, Corpus, Label, ReadOptions, Row};
pub use evaluation::{Contribution, Evaluation, Gate, Latency, Mean, Stages, Summary, evaluate};
pub use metrics::{Counts, Interval, Intervals, Ranking, Rates};
pub use outcome::{Excerpt, Outcome};
pub use output::Output;
pub use scoring::Progress;
pub use tune::{Change, Comparison, Target, TuneOptions, Tuning, tune};
