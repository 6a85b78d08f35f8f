//! The parts that need no model.

use promptsieve::Phrase;
use pyo3::prelude::*;

use crate::errors::{error, named};
use crate::gil;
use crate::text::Text;

#[pyfunction]
pub fn normalize(py: Python<'_>, text: Text, level: &str, case_sensitive: bool) -> PyResult<String> {
    let level = named(level)?;
    Ok(gil::released(py, || promptsieve::normalize(text.as_ref(), level, case_sensitive)))
}

#[pyclass(frozen, module = "promptsieve._native")]
pub struct ExactMatcher(promptsieve::ExactMatcher);

#[pymethods]
impl ExactMatcher {
    #[new]
    fn new(
        py: Python<'_>,
        phrases: Vec<Text>,
        kind: &str,
        case_sensitive: bool,
        level: &str,
    ) -> PyResult<Self> {
        let (kind, normalization) = (named(kind)?, named(level)?);
        let phrase = |text: &Text| Phrase { text: text.as_ref().into(), kind, case_sensitive, normalization };
        let matcher = gil::released(py, || promptsieve::ExactMatcher::new(phrases.iter().map(phrase)));
        matcher.map(Self).map_err(|fault| error("patterns", fault))
    }

    fn is_match(&self, py: Python<'_>, text: Text) -> bool {
        gil::released(py, || self.0.is_match(text.as_ref()))
    }

    fn find(&self, py: Python<'_>, text: Text) -> Vec<(usize, usize, usize, Vec<&'static str>)> {
        gil::released(py, || {
            let (matches, mut indices) = (self.0.find(text.as_ref()), text.indices());
            matches.into_iter().map(|m| (m.phrase, indices.of(m.start), indices.of(m.end), m.via)).collect()
        })
    }
}
