//! Runs the core without the GIL, and keeps forks out of it.
//!
//! A child inherits locks but not the threads that hold them, and both the core and ONNX Runtime take
//! locks. So a fork waits for the calls under way, and new calls wait for the fork. The gate is made of
//! counters, since a lock of its own would have the same fault.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use pyo3::prelude::*;

static CALLS: AtomicUsize = AtomicUsize::new(0);
static FORKS: AtomicUsize = AtomicUsize::new(0);

/// `work` must not take the GIL.
pub fn released<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> T {
    py.detach(|| {
        let _call = Call::enter();
        work()
    })
}

/// While one lives, no fork goes ahead.
pub struct Call;

impl Call {
    pub fn enter() -> Self {
        loop {
            CALLS.fetch_add(1, SeqCst);
            let call = Self;
            if FORKS.load(SeqCst) == 0 {
                return call;
            }
            drop(call);
            wait_for_none(&FORKS);
        }
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        CALLS.fetch_sub(1, SeqCst);
    }
}

fn wait_for_none(count: &AtomicUsize) {
    while count.load(SeqCst) > 0 {
        std::thread::sleep(Duration::from_micros(200));
    }
}

#[pyfunction]
pub fn before_fork(py: Python<'_>) {
    FORKS.fetch_add(1, SeqCst);
    py.detach(|| wait_for_none(&CALLS));
}

#[pyfunction]
pub fn after_fork_in_parent() {
    // The package may have been imported in the middle of this fork.
    _ = FORKS.fetch_update(SeqCst, SeqCst, |forks| forks.checked_sub(1));
}

#[pyfunction]
pub fn after_fork_in_child() {
    FORKS.store(0, SeqCst);
    CALLS.store(0, SeqCst);
}
