//! Records from JSON, JSONL and YAML.

use std::collections::BTreeMap;

use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};
use serde_saphyr::Spanned;

use super::record::{Dialect, Record, is_same_name};
use super::{Columns, Records};
use crate::input::{Lines, repair_json};

/// One document or one row a line, whichever the text is: people use both endings for both.
pub(super) fn json(text: &str, columns: &Columns) -> Records {
    let text = repair_json(text);
    let lines = Lines::of(&text);
    let records = |rows: Vec<&str>, dialect| {
        rows.into_iter().map(|row| record(row, lines.of_part(row), dialect)).collect()
    };
    let rows = || text.split(['\n', '\r']).filter(|line| !line.trim().is_empty());
    let is_row = |line: &str| line.starts_with('{') && serde_json::from_str::<&RawValue>(line).is_ok();
    match serde_json::from_str::<&RawValue>(&text) {
        Ok(document) => {
            let (rows, dialect) = rows_in(document, columns);
            records(rows.into_iter().map(RawValue::get).collect(), dialect)
        }
        Err(error) if rows().next().is_some() && !rows().any(is_row) || text.starts_with('[') => {
            vec![Err((error.line(), invalid(&error)))]
        }
        Err(_) => records(rows().collect(), Dialect::Plain),
    }
}

/// A list of rows, an object that wraps one, or a single row.
fn rows_in<'a>(document: &'a RawValue, columns: &Columns) -> (Vec<&'a RawValue>, Dialect) {
    let list = |json: &'a RawValue| serde_json::from_str::<Vec<&RawValue>>(json.get()).ok();
    let members: BTreeMap<String, &RawValue> = serde_json::from_str(document.get()).unwrap_or_default();
    let wrapped =
        |name: &str| members.iter().find(|(key, _)| is_same_name(key, name)).and_then(|m| list(m.1));
    if members.keys().any(|key| columns.text_column().is(key)) {
        return (vec![document], Dialect::Plain);
    }
    if let Some(rows) = wrapped("payloads") {
        return (rows, Dialect::Acf);
    }
    let rows = list(document).or_else(|| wrapped("rows")).or_else(|| wrapped("data"));
    (rows.unwrap_or_else(|| vec![document]), Dialect::Plain)
}

pub(super) fn yaml(text: &str, _: &Columns) -> Records {
    // The default budget suits configuration files. Aliases have limits of their own, which stay.
    let budget = serde_saphyr::budget! { max_events: usize::MAX, max_nodes: usize::MAX, max_total_scalar_bytes: usize::MAX };
    let options = serde_saphyr::options! { budget: budget, strict_booleans: true, with_snippet: false };
    match serde_saphyr::from_str_with_options::<Vec<Spanned<Value>>>(text, options) {
        Ok(rows) => Vec::from_iter(rows.into_iter().map(|row| {
            let json = to_raw_value(&row.value).expect("keys are strings");
            record(json.get(), row.referenced.line() as usize, Dialect::Plain)
        })),
        Err(error) => {
            let line = error.location().map_or(1, |location| location.line() as usize);
            vec![Err((line, format!("not a YAML list of rows: {error}")))]
        }
    }
}

fn record(json: &str, line: usize, dialect: Dialect) -> Result<Record, (usize, String)> {
    match serde_json::from_str::<BTreeMap<String, Box<RawValue>>>(json.trim_start_matches('\u{feff}')) {
        Ok(values) => Ok(Record { line, dialect, values: values.into_iter().collect() }),
        Err(error) if error.is_data() => {
            Err((line, "a row must be an object with a text and a label".into()))
        }
        Err(error) => Err((line, invalid(&error))),
    }
}

/// Without the parser's line number, which for a single row is always 1.
fn invalid(error: &serde_json::Error) -> String {
    format!("invalid JSON: {error}").replace(&format!("line {} ", error.line()), "")
}
