//! Raises the classes of `promptsieve.errors`.

use std::fmt::Display;
use std::str::FromStr;

use pyo3::prelude::*;

pub fn error(kind: &str, message: impl Display) -> PyErr {
    Python::attach(|py| {
        let errors = py.import("promptsieve.errors");
        let made = errors.and_then(|errors| errors.call_method1("_of_kind", (kind, message.to_string())));
        made.map_or_else(|failure| failure, PyErr::from_value)
    })
}

pub fn raised(cause: promptsieve::Error) -> PyErr {
    error(cause.kind(), cause)
}

pub fn invalid_option(why: impl Display) -> PyErr {
    error("invalid_option", why)
}

/// A hook, a normalisation level or a match kind, by its name.
pub fn named<T: FromStr<Err: Display>>(name: &str) -> PyResult<T> {
    name.parse().map_err(invalid_option)
}
