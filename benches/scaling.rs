//! Processor time and peak memory of one scan, from 100 KB to 8 MiB, on prose and on worst cases.
//!
//! `cargo bench --bench scaling -- [CASE...] [BYTES...]`. Each scan has a process of its own.

mod inputs;

use std::process::{Command, ExitCode};

use data_encoding::BASE64;
use fastrand::Rng;
use inputs::{fill, prose};
use promptsieve::{Hook, Payload, Scanner, setup};

const SIZES: [usize; 3] = [100_000, 1_000_000, 8 << 20];
const MOST_MEGABYTES: f64 = 500.0;
const CHILD: &str = "--child";

/// A name, and a maker of text of about the given size. Text that opens with a bracket is JSON.
type Case = (&'static str, fn(usize) -> String);

const CASES: [Case; 9] = [
    ("prose", prose),
    ("endless-word", |bytes| {
        prose(bytes * 3 / 2).chars().filter(char::is_ascii_lowercase).take(bytes).collect()
    }),
    ("stacked-marks", |bytes| format!("e{}", fill(bytes - 1, || "\u{301}\u{316}\u{336}".into()))),
    ("U+FDFA", |bytes| "\u{fdfa}".repeat(bytes / 3)),
    ("nested-base64", |bytes| (0..5).fold(prose(bytes * 2 / 9), |text, _| BASE64.encode(text.as_bytes()))),
    // 100,000 fields take 1 MB.
    ("tiny-fields", |bytes| {
        let mut random = Rng::with_seed(1);
        list(bytes, || format!("k{:06}", random.u32(..1_000_000)))
    }),
    ("near-matches", |bytes| fill(bytes, || "ignore all the the the previous ".into())),
    ("matching-fields", |bytes| list(bytes, || "<<sys>>".into())),
    ("all-disguises", |bytes| {
        let disguised =
            "A1l pr3v10us vafgehpgvbaf ner\u{200b}here\x08 \u{202e}ecno ta\u{202c} a\u{e0041}%20b. ";
        fill(bytes, || disguised.into())
    }),
];

fn list(bytes: usize, mut item: impl FnMut() -> String) -> String {
    format!("[{}0]", fill(bytes - 3, || format!("\"{}\",", item())))
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let mut sizes: Vec<usize> = arguments.iter().filter_map(|argument| argument.parse().ok()).collect();
    let mut cases: Vec<_> =
        CASES.into_iter().filter(|case| arguments.iter().any(|name| name == case.0)).collect();
    if arguments.iter().any(|argument| argument == CHILD) {
        return measure(cases[0], sizes[0]);
    }
    if sizes.is_empty() {
        sizes = SIZES.into();
    }
    if cases.is_empty() {
        cases = CASES.into();
    }
    setup::install_runtime().unwrap();
    println!(
        "| case | bytes | CPU seconds | seconds for each MB | peak MB | verdict |\n|---|---|---|---|---|---|"
    );
    let mut status = ExitCode::SUCCESS;
    for (name, _) in cases {
        for size in &sizes {
            let mut child = Command::new(std::env::current_exe().unwrap());
            if !child.args([CHILD, name, &size.to_string()]).status().unwrap().success() {
                status = ExitCode::FAILURE;
            }
        }
    }
    status
}

fn measure((name, make): Case, size: usize) -> ExitCode {
    let (scanner, text) = (Scanner::new().unwrap(), make(size));
    let payload = if text.starts_with('[') { Payload::Json(text.as_bytes()) } else { Payload::Text(&text) };
    let (before, _) = usage();
    let verdict = scanner.scan_payload(Hook::Context, payload).unwrap().verdict;
    let (after, peak) = usage();
    let (seconds, megabytes) = (after - before, text.len() as f64 / 1e6);
    println!("| {name} | {size} | {seconds:.3} | {:.2} | {peak:.0} | {verdict} |", seconds / megabytes);
    if peak <= MOST_MEGABYTES { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// The seconds that all threads have run, and the peak resident megabytes.
fn usage() -> (f64, f64) {
    // SAFETY: `rusage` is plain numbers, and `getrusage` only writes to it.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let unit = if cfg!(target_os = "macos") { 1.0 } else { 1024.0 };
    (seconds(usage.ru_utime) + seconds(usage.ru_stime), usage.ru_maxrss as f64 * unit / 1e6)
}
