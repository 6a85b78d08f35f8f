//! How much input a scan accepts, and how long it may take.

use std::time::{Duration, Instant};

use crate::{Error, Result};

/// Input past a limit is an [`Error`], never a partial scan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The size of one payload. Default: 8 MiB. At most [`Limits::MOST_BYTES`].
    pub max_bytes: usize,
    /// Levels of JSON nesting. Default: 128. At most [`Limits::MOST_DEPTH`].
    pub max_depth: usize,
    /// The time for one call to the scanner, be it for one payload or a batch. Default: none.
    pub time: Option<Duration>,
}

impl Limits {
    /// The highest `max_bytes` that takes effect: offsets into normalised text have 32 bits.
    pub const MOST_BYTES: usize = 256 << 20;
    /// The highest `max_depth` that takes effect: the walk must fit a thread's stack.
    pub const MOST_DEPTH: usize = 1000;

    pub(crate) fn capped(self) -> Self {
        Self {
            max_bytes: self.max_bytes.min(Self::MOST_BYTES),
            max_depth: self.max_depth.min(Self::MOST_DEPTH),
            ..self
        }
    }

    pub(crate) fn check_size(&self, bytes: usize) -> Result<()> {
        if bytes > self.max_bytes { Err(Error::TooLarge(self.max_bytes)) } else { Ok(()) }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_bytes: 8 << 20, max_depth: 128, time: None }
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Deadline(Option<(Instant, Duration)>);

impl Deadline {
    pub fn after(time: Option<Duration>) -> Self {
        Self(time.map(|time| (Instant::now(), time)))
    }

    pub fn check(self) -> Result<()> {
        match self.0 {
            Some((start, time)) if start.elapsed() >= time => Err(Error::Timeout(time)),
            _ => Ok(()),
        }
    }
}
