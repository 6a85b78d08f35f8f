//! From `promptsieve.options.Options` to a scanner.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use promptsieve::{Limits, Normalization, PatternSet, Result, Scanner, ScannerBuilder, Thresholds};
use pyo3::prelude::*;

use crate::errors::{invalid_option, named};

#[derive(FromPyObject)]
pub struct Options {
    model: Option<PathBuf>,
    patterns: Vec<Source>,
    builtin: bool,
    thresholds: Option<Source>,
    #[pyo3(from_py_with = level)]
    normalize: Normalization,
    screen: bool,
    #[pyo3(from_py_with = count)]
    threads: Option<usize>,
    #[pyo3(from_py_with = count)]
    max_bytes: Option<usize>,
    #[pyo3(from_py_with = count)]
    max_depth: Option<usize>,
    #[pyo3(from_py_with = seconds)]
    timeout: Option<Duration>,
}

#[derive(FromPyObject)]
enum Source {
    Json(String),
    File(PathBuf),
}

impl Options {
    /// The builder, and the user's share of its patterns.
    pub fn builder(self, runtime: PathBuf) -> Result<(ScannerBuilder, PatternSet)> {
        let mut added = PatternSet::default();
        for source in self.patterns {
            added.extend(match source {
                Source::Json(json) => PatternSet::from_json(&json)?,
                Source::File(path) => PatternSet::from_file(path)?,
            });
        }
        let thresholds = match self.thresholds {
            Some(Source::Json(json)) => Thresholds::from_json(&json)?,
            Some(Source::File(path)) => Thresholds::from_file(path)?,
            None => Thresholds::default(),
        };
        let limits = Limits {
            max_bytes: self.max_bytes.unwrap_or(Limits::default().max_bytes),
            max_depth: self.max_depth.unwrap_or(Limits::default().max_depth),
            time: self.timeout,
        };
        let mut builder = Scanner::builder()
            .runtime(runtime)
            .patterns(if self.builtin { PatternSet::built_in() } else { PatternSet::default() })
            .add_patterns(added.clone())
            .thresholds(thresholds)
            .normalization(self.normalize)
            .screen(self.screen)
            .threads(self.threads.unwrap_or(0))
            .limits(limits);
        if let Some(dir) = self.model {
            builder = builder.model_dir(dir);
        }
        Ok((builder, added))
    }
}

fn level(name: &Bound<'_, PyAny>) -> PyResult<Normalization> {
    named(name.extract()?)
}

fn count(number: &Bound<'_, PyAny>) -> PyResult<Option<usize>> {
    let wrong = |_| {
        invalid_option(format!("threads, max_bytes and max_depth are whole numbers from 1, not {number:?}"))
    };
    Ok(number.extract::<Option<NonZero<u32>>>().map_err(wrong)?.map(|count| count.get() as usize))
}

pub fn seconds(number: &Bound<'_, PyAny>) -> PyResult<Option<Duration>> {
    let wrong = |_| invalid_option(format!("timeout is a number of seconds from 0, not {number:?}"));
    number.extract::<Option<f64>>()?.map(Duration::try_from_secs_f64).transpose().map_err(wrong)
}
