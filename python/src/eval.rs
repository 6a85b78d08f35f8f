//! The calls behind `evaluate` and `tune`. Each returns its result as JSON text.

use std::path::PathBuf;

use promptsieve::eval::{self, Columns, Corpus, Output, Progress, ReadOptions, Target, TuneOptions};
use promptsieve::{Error, Result};
use pyo3::prelude::*;
use serde_json::json;

use crate::errors::{invalid_option, named, raised};
use crate::gil::{self, Call};
use crate::scanner::Scanner;

#[derive(FromPyObject)]
enum Source {
    Rows(String),
    Files(Vec<PathBuf>),
}

#[pyclass(frozen, name = "Corpus", module = "promptsieve._native")]
pub struct LabelledRows(Corpus);

#[pymethods]
impl LabelledRows {
    #[new]
    fn new(
        py: Python<'_>,
        source: Option<Source>,
        hook: Option<&str>,
        unlabelled: Option<&str>,
        columns: Vec<(String, String)>,
    ) -> PyResult<Self> {
        let (hook, unlabelled) = (hook.map(named).transpose()?, unlabelled.map(named).transpose()?);
        let options = ReadOptions { hook, unlabelled, columns: renamed(columns)? };
        let corpus = gil::released(py, || match source {
            Some(Source::Rows(jsonl)) => Corpus::from_json("rows", &jsonl, &options),
            Some(Source::Files(paths)) => Corpus::read(&paths, &options),
            None => Ok(Corpus::built_in()),
        });
        corpus.map(Self).map_err(raised)
    }

    fn warnings(&self) -> Vec<String> {
        self.0.warnings.clone()
    }

    fn evaluate(&self, py: Python<'_>, scanner: &Scanner, html: Option<PathBuf>) -> PyResult<String> {
        interruptible(py, |progress| {
            html.iter().try_for_each(|path| Output::Page.check(path))?;
            let evaluation = eval::evaluate(&scanner.core, &self.0, progress)?;
            html.iter().try_for_each(|path| evaluation.save_html(path))?;
            Ok(serde_json::to_string(&evaluation).expect("keys are strings"))
        })
    }

    fn tune(
        &self,
        py: Python<'_>,
        scanner: &Scanner,
        max_fpr_and_min_recall: (Option<f64>, Option<f64>),
        learn: bool,
        force: bool,
        out: Option<PathBuf>,
    ) -> PyResult<String> {
        let target = match max_fpr_and_min_recall {
            (Some(_), Some(_)) => return Err(invalid_option("give max_fpr or min_recall, not both")),
            (Some(rate), None) => Target::MaxFpr(rate),
            (None, Some(rate)) => Target::MinRecall(rate),
            (None, None) => Target::BestF1,
        };
        let options = TuneOptions { target: Some(target), learn, force };
        interruptible(py, |progress| {
            out.iter().try_for_each(|path| Output::Thresholds.check(path))?;
            let tuning = eval::tune(&scanner.builder, &self.0, &options, progress)?;
            tuning.check()?;
            out.iter().try_for_each(|path| tuning.save_thresholds(path))?;
            let mut result = json!(tuning);
            // As in the file, so that a scanner takes them.
            result["thresholds"] = tuning.thresholds.to_json().parse().expect("it is JSON");
            Ok(result.to_string())
        })
    }
}

fn renamed(names: Vec<(String, String)>) -> PyResult<Columns> {
    let mut columns = Columns::default();
    for (usual, name) in names {
        *match usual.as_str() {
            "text" => &mut columns.text,
            "label" => &mut columns.label,
            "hook" => &mut columns.hook,
            "category" => &mut columns.category,
            "lang" => &mut columns.lang,
            "id" => &mut columns.id,
            _ => return Err(invalid_option("columns renames text, label, hook, category, lang or id")),
        } = Some(name);
    }
    Ok(columns)
}

/// Runs a long job without the GIL. Between its rows, Ctrl-C ends it and a fork may go ahead.
fn interruptible(
    py: Python<'_>,
    job: impl FnOnce(&mut dyn FnMut(Progress) -> Result<()>) -> Result<String> + Send,
) -> PyResult<String> {
    let mut signal = Ok(());
    let result = py.detach(|| {
        let mut call = Some(Call::enter());
        job(&mut |_| {
            drop(call.take());
            signal = Python::attach(|py| py.check_signals());
            call = Some(Call::enter());
            if signal.is_ok() { Ok(()) } else { Err(Error::Refused("interrupted".into())) }
        })
    });
    signal.and_then(|()| result.map_err(raised))
}
