//! The calls behind `promptsieve.Scanner`.

use std::path::PathBuf;
use std::time::Duration;

use promptsieve::{Hook, PatternSet, ScannerBuilder};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyException;
use pyo3::prelude::*;

use crate::errors::{named, raised};
use crate::gil;
use crate::options::{Options, seconds};
use crate::payload::Snapshot;
use crate::report::ReportRow;
use crate::text::Text;

#[pyclass(frozen, module = "promptsieve._native")]
pub struct Scanner {
    pub core: promptsieve::Scanner,
    /// Tuning builds more scanners like this one.
    pub builder: ScannerBuilder,
    added: PatternSet,
}

#[pymethods]
impl Scanner {
    #[new]
    fn new(py: Python<'_>, options: &Bound<'_, PyAny>, runtime: PathBuf) -> PyResult<Self> {
        // PyO3 wraps a member's error in a TypeError.
        let options: Options = options.extract().map_err(|error: PyErr| error.cause(py).unwrap_or(error))?;
        let build = || {
            let (builder, added) = options.builder(runtime)?;
            Ok(Self { core: builder.clone().build()?, builder, added })
        };
        gil::released(py, build).map_err(raised)
    }

    fn warnings(&self) -> Vec<String> {
        self.core.warnings().to_vec()
    }

    /// What the pattern and thresholds files held, for a process that does not have them.
    fn files(&self) -> (String, String) {
        (self.added.to_json(), self.core.thresholds().to_json())
    }

    /// A row or an exception for each payload.
    fn scan_batch(
        &self,
        py: Python<'_>,
        batch: Vec<(String, Bound<'_, PyAny>)>,
        #[pyo3(from_py_with = seconds)] timeout: Option<Duration>,
    ) -> PyResult<Vec<Py<PyAny>>> {
        let core = self.within(timeout);
        let mut snapshots = Vec::new();
        for (hook, object) in &batch {
            match (named::<Hook>(hook)?, Snapshot::of(object, core.limits())) {
                (_, Err(interrupt)) if !interrupt.is_instance_of::<PyException>(py) => return Err(interrupt),
                snapshot => snapshots.push(snapshot),
            }
        }
        let payloads: Vec<_> = snapshots
            .iter()
            .filter_map(|(hook, taken)| Some((*hook, taken.as_ref().ok()?.payload())))
            .collect();
        let mut reports = gil::released(py, || core.scan_batch(&payloads)).into_iter();
        let mut row = |snapshot: PyResult<Snapshot>| {
            let snapshot = snapshot?;
            let report = reports.next().expect("one result for each payload").map_err(raised)?;
            ReportRow::new(report, snapshot).into_py_any(py)
        };
        let as_value = |error: PyErr| error.into_value(py).into_any();
        Ok(snapshots.into_iter().map(|(_, snapshot)| row(snapshot).unwrap_or_else(as_value)).collect())
    }

    /// Scans anew, so that a Python report needs no native state and can be pickled.
    fn redact(
        &self,
        hook: &str,
        payload: &Bound<'_, PyAny>,
        #[pyo3(from_py_with = seconds)] timeout: Option<Duration>,
    ) -> PyResult<Py<PyAny>> {
        let (py, core, hook) = (payload.py(), self.within(timeout), named(hook)?);
        let snapshot = Snapshot::of(payload, core.limits())?;
        let payload = snapshot.payload();
        let redacted = gil::released(py, || core.scan_payload(hook, payload)?.redact(&core, payload));
        snapshot.with_strings_of(py, redacted.map_err(raised)?, core.limits())
    }

    fn embed(&self, py: Python<'_>, texts: Vec<Text>) -> PyResult<Vec<Vec<f32>>> {
        gil::released(py, || self.core.embed(&texts)).map_err(raised)
    }
}

impl Scanner {
    fn within(&self, timeout: Option<Duration>) -> promptsieve::Scanner {
        timeout.map_or_else(|| self.core.clone(), |time| self.core.within(time))
    }
}
