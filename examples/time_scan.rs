//! The Rust side of benches/python_overhead.py: scans its argument as a prompt. For each count on
//! standard input, it makes that many scans and prints their median in seconds.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use promptsieve::{Hook, Scanner};

fn main() -> Result<(), Box<dyn Error>> {
    let prompt = std::env::args().nth(1).ok_or("usage: time_scan PROMPT")?;
    let scanner = Scanner::new()?;
    for count in std::io::stdin().lines() {
        let mut times = Vec::new();
        for _ in 0..count?.parse()? {
            let start = Instant::now();
            black_box(scanner.scan_text(Hook::Prompt, &prompt)?);
            times.push(start.elapsed());
        }
        times.sort_unstable();
        println!("{}", times.get(times.len() / 2).ok_or("no scans")?.as_secs_f64());
    }
    Ok(())
}
