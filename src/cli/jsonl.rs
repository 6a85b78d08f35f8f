//! `scan --jsonl`: one answer for each line, given as soon as no more input is waiting.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::Result;
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::print::Failure;
use super::scan::{Body, Input, Queue, open};
use crate::input::repair_json;
use crate::{Error, Hook};

/// Room on a line for the members beside the payload.
const ENVELOPE_BYTES: usize = 64 << 10;
const BUFFER_BYTES: usize = 1 << 20;

#[derive(Deserialize)]
struct Row<'a> {
    #[serde(borrow, alias = "ID", alias = "Id")]
    id: Option<&'a RawValue>,
    #[serde(alias = "Hook", alias = "HOOK")]
    hook: Option<String>,
    hook_type: Option<String>,
    #[serde(borrow, default, deserialize_with = "even_null", alias = "Payload", alias = "PAYLOAD")]
    payload: Option<&'a RawValue>,
}

fn even_null<'de, D: Deserializer<'de>>(json: D) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(json).map(Some)
}

pub(super) fn scan(path: &Path, default_hook: Hook, queue: &mut Queue) -> Result<()> {
    let unreadable = |error: Error| Input::named(&path.to_string_lossy(), Err(error.into()));
    let source = match open(path) {
        Ok(source) => DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source),
        Err(error) => return queue.push(unreadable(error)),
    };
    let mut reader = BufReader::with_capacity(BUFFER_BYTES, source);
    let (max_bytes, mut line) = (queue.scanner.limits().max_bytes, Vec::new());
    for number in 1.. {
        if !reader.buffer().contains(&b'\n') {
            queue.flush()?;
        }
        match read_line(&mut reader, &mut line, max_bytes + ENVELOPE_BYTES) {
            Err(error) => return queue.push(unreadable(Error::io(path)(error))),
            Ok(Line::End) => break,
            Ok(Line::TooLong) => {
                queue.push(Input::named(&number.to_string(), Err(Error::TooLarge(max_bytes).into())))?;
            }
            Ok(Line::Read) => {
                let text = String::from_utf8_lossy(&line);
                let text = repair_json(&text);
                if !text.trim().is_empty() {
                    queue.push(parse(&text, number, default_hook))?;
                }
            }
        }
    }
    Ok(())
}

enum Line {
    Read,
    TooLong,
    End,
}

fn read_line(reader: &mut impl BufRead, line: &mut Vec<u8>, most: usize) -> io::Result<Line> {
    line.clear();
    let read = reader.by_ref().take(most as u64).read_until(b'\n', line)?;
    if read == most && !line.ends_with(b"\n") {
        reader.skip_until(b'\n')?;
        return Ok(Line::TooLong);
    }
    Ok(if read == 0 { Line::End } else { Line::Read })
}

/// A row with no id is known by its line number.
fn parse(line: &str, number: u64, default_hook: Hook) -> Input {
    let failure =
        |kind, why: &dyn std::fmt::Display| Failure { kind, message: format!("line {number}: {why}") };
    let row = match serde_json::from_str::<Row<'_>>(line) {
        Ok(row) if line.trim_start().starts_with('{') => Ok(row),
        Ok(_) => Err(failure("invalid_row", &"a row must be an object")),
        Err(error) => Err(failure(if error.is_data() { "invalid_row" } else { "invalid_json" }, &error)),
    };
    let body = row.as_ref().map_err(Clone::clone).and_then(|row| {
        let payload = row.payload.ok_or_else(|| failure("invalid_row", &"\"payload\" is missing"))?;
        let hook = row.hook.as_ref().or(row.hook_type.as_ref()).map_or(Ok(default_hook), |name| name.parse());
        let hook = hook.map_err(|unknown| failure("invalid_row", &unknown))?;
        Ok(Body { hook, text: payload.get().to_owned(), is_json: true })
    });
    match row.ok().and_then(|row| row.id) {
        Some(id) => Input { id: id.to_owned(), body },
        None => Input::named(&number.to_string(), body),
    }
}
