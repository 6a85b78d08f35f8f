//! Reads one JSON payload a line and prints its segments as a JSON list.
//!
//! The training recipe gets its text from here, so that training and scanning can't drift apart.

use std::io::{BufWriter, Write, stdin, stdout};

use promptsieve::Payload;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut out = BufWriter::new(stdout().lock());
    for line in stdin().lines() {
        serde_json::to_writer(&mut out, &promptsieve::segments(Payload::Json(line?.as_bytes()))?)?;
        writeln!(out)?;
    }
    Ok(out.flush()?)
}
