//! `promptsieve._native`: converts values to and from the core. The public API is the Python package.

mod errors;
mod eval;
mod exact;
mod gil;
mod options;
mod payload;
mod report;
mod scanner;
mod text;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;
    use std::io::Write;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::eval::LabelledRows;
    #[pymodule_export]
    use crate::exact::{ExactMatcher, normalize};
    #[pymodule_export]
    use crate::gil::{after_fork_in_child, after_fork_in_parent, before_fork};
    #[pymodule_export]
    use crate::scanner::Scanner;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        let status = crate::gil::released(py, || promptsieve::cli::run(arguments));
        // Rust flushes at the end of its own `main` only.
        _ = std::io::stdout().flush();
        status
    }
}
