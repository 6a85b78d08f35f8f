//! `promptsieve scan`.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde_json::value::{RawValue, to_raw_value};

use super::options::Options;
use super::print::{Answer, Failure, Printer, Redacted};
use super::{Status, jsonl};
use crate::input::{decode_text, files, read_limited, repair_json};
use crate::{Error, Hook, Payload, Report, Scanner};

/// Inputs are scanned together up to this count and size.
const BATCH_INPUTS: usize = 256;
const BATCH_BYTES: usize = 256 << 10;

#[derive(clap::Args)]
#[group(id = "input", required = true, multiple = true, args = ["texts", "file", "jsonl"])]
pub(super) struct Args {
    /// Texts to scan
    #[arg(value_name = "TEXT")]
    texts: Vec<String>,
    /// A file or folder; - is standard input; a .json file is scanned field by field
    #[arg(long, short, value_name = "PATH")]
    file: Vec<PathBuf>,
    /// A file with one {"id", "hook", "payload"} a line; - answers each line of standard input at once
    #[arg(long, value_name = "FILE")]
    jsonl: Vec<PathBuf>,
    /// Print the payload with the offending sentences replaced; in JSON, as "redacted"
    #[arg(long)]
    redact: bool,
    #[command(flatten)]
    options: Options,
}

pub(super) struct Input {
    pub id: Box<RawValue>,
    pub body: Result<Body, Failure>,
}

pub(super) struct Body {
    pub hook: Hook,
    pub text: String,
    pub is_json: bool,
}

impl Input {
    pub fn named(name: &str, body: Result<Body, Failure>) -> Self {
        Self { id: to_raw_value(name).expect("a string is JSON"), body }
    }
}

impl Body {
    fn payload(&self) -> Payload<'_> {
        if self.is_json { Payload::Json(self.text.as_bytes()) } else { Payload::Text(&self.text) }
    }
}

/// Collects inputs into batches, and prints their results in order.
pub(super) struct Queue {
    pub scanner: Scanner,
    printer: Printer,
    redact: bool,
    waiting: Vec<Input>,
    bytes: usize,
}

impl Queue {
    pub fn push(&mut self, input: Input) -> Result<()> {
        self.bytes += input.body.as_ref().map_or(0, |body| body.text.len());
        self.waiting.push(input);
        // The time limit is for each payload.
        let is_timed = self.scanner.limits().time.is_some();
        if is_timed || self.waiting.len() >= BATCH_INPUTS || self.bytes >= BATCH_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    pub fn flush(&mut self) -> Result<()> {
        let inputs = std::mem::take(&mut self.waiting);
        self.bytes = 0;
        let bodies = inputs.iter().filter_map(|input| input.body.as_ref().ok());
        let batch: Vec<_> = bodies.map(|body| (body.hook, body.payload())).collect();
        let mut reports = self.scanner.scan_batch(&batch).into_iter();
        for input in &inputs {
            let outcome = input.body.as_ref().map_err(Clone::clone).and_then(|body| {
                Ok(self.answer(body, reports.next().expect("one result for each payload")?)?)
            });
            self.printer.print(&input.id, &outcome)?;
        }
        Ok(self.printer.flush()?)
    }

    fn answer(&self, body: &Body, report: Report) -> Result<Answer, Error> {
        let shape = if body.is_json { Redacted::Json } else { Redacted::Text };
        let redacted = self.redact.then(|| report.redact(&self.scanner, body.payload())).transpose()?;
        Ok(Answer { report, redacted: redacted.map(shape) })
    }
}

pub(super) fn run(args: Args) -> Result<Status> {
    let json = args.options.json || !args.jsonl.is_empty();
    let several = args.texts.len() + args.file.len() > 1 || args.file.iter().any(|path| path.is_dir());
    if args.redact && several && !json {
        bail!("--redact prints one payload; add --json for several");
    }
    if args.texts.iter().any(|text| text == "-") {
        bail!("to scan standard input, give `--file -` or `--jsonl -`");
    }
    let (scanner, hook) = (args.options.scanner()?, args.options.hook);
    let max_bytes = scanner.limits().max_bytes;
    let printer = Printer::new(json);
    let mut queue = Queue { scanner, printer, redact: args.redact, waiting: Vec::new(), bytes: 0 };
    for (index, text) in args.texts.into_iter().enumerate() {
        if Path::new(&text).is_file() {
            super::print::message("note", &format!("scanning the words {text:?}; for the file, give --file"));
        }
        let body = Body { hook: hook.unwrap_or(Hook::Prompt), text, is_json: false };
        queue.push(Input::named(&format!("text {}", index + 1), Ok(body)))?;
    }
    let hook = hook.unwrap_or(Hook::Context);
    for root in &args.file {
        for (path, found) in files(root) {
            let body = found.and_then(|()| read_file(&path, hook, max_bytes));
            queue.push(Input::named(&path.to_string_lossy(), body.map_err(Failure::from)))?;
        }
    }
    for path in &args.jsonl {
        jsonl::scan(path, hook, &mut queue)?;
    }
    queue.flush()?;
    Ok(queue.printer.status)
}

pub(super) fn open(path: &Path) -> Result<Box<dyn Read>, Error> {
    if path == Path::new("-") {
        return Ok(Box::new(std::io::stdin()));
    }
    Ok(Box::new(File::open(path).map_err(Error::io(path))?))
}

fn read_file(path: &Path, hook: Hook, max_bytes: usize) -> Result<Body, Error> {
    let text = decode_text(&read_limited(open(path)?, path, max_bytes)?)?.into_owned();
    // These hooks' payloads are JSON, also where no file name says so.
    let is_call = matches!(hook, Hook::ToolCall | Hook::Memory)
        && serde_json::from_str::<&RawValue>(&repair_json(&text)).is_ok();
    let is_json = is_call || path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
    Ok(Body { hook, text, is_json })
}
