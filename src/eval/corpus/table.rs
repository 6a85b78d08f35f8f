//! Records from CSV and TSV.

use csv::{Reader, ReaderBuilder, StringRecord};
use regex::Regex;
use serde_json::value::to_raw_value;

use super::record::{Dialect, Record};
use super::{Columns, Records};
use crate::input::Lines;

const DELIMITERS: [u8; 4] = *b",;\t|";
/// How many title rows may stand above the header.
const MOST_TITLE_ROWS: usize = 20;

pub(super) fn read(text: &str, columns: &Columns) -> Records {
    let Some((delimiter, titles, header)) = find_header(text, columns) else {
        return vec![Err((1, format!("the header has {}", columns.text_column().missing())))];
    };
    // The parser lets a stray quotation mark swallow the rows below it.
    let cell = format!(r#"(?:"(?:[^"]|"")*" *|[^"\x{delimiter:02x}][^\x{delimiter:02x}]*|)"#);
    let well_quoted = Regex::new(&format!(r"^{cell}(?:\x{delimiter:02x}{cell})*$")).expect("valid");
    let (lines, mut records) = (Lines::of(text), Vec::new());
    let (mut reader, mut cells) = (reader(text, delimiter), StringRecord::new());
    for index in 0.. {
        let start = reader.position().byte() as usize;
        if !reader.read_record(&mut cells).expect("flexible rows of UTF-8 in memory") {
            break;
        }
        let is_blank = |cell: &str| cell.trim().is_empty();
        if index <= titles || cells.iter().all(is_blank) {
            continue;
        }
        let source = text[start..reader.position().byte() as usize].trim_matches(['\r', '\n']);
        let line = lines.of_part(source);
        let named =
            header.iter().enumerate().filter(|(_, name)| !is_blank(name)).last().map_or(0, |c| c.0 + 1);
        records.push(if !well_quoted.is_match(source) {
            Err((
                line,
                "a quotation mark is out of place; quote the whole cell and double those in it".into(),
            ))
        } else if !cells.iter().skip(named).all(is_blank) {
            let delimiter = delimiter as char;
            Err((
                line,
                format!("more cells than the header's {named}; quote a text that holds {delimiter:?}"),
            ))
        } else {
            let value = |(name, cell): (&str, &str)| (name.into(), to_raw_value(cell).expect("a string"));
            Ok(Record {
                line,
                dialect: Dialect::Table,
                values: header.iter().zip(&cells).map(value).collect(),
            })
        });
    }
    records
}

/// The delimiter, the number of title rows and the header: the first row that names the text column,
/// by preference with the label column.
fn find_header(text: &str, columns: &Columns) -> Option<(u8, usize, StringRecord)> {
    let rows = DELIMITERS.into_iter().flat_map(|delimiter| {
        let rows = reader(text, delimiter).into_records().map_while(Result::ok).take(MOST_TITLE_ROWS + 1);
        rows.enumerate().map(move |(index, row)| (delimiter, index, row))
    });
    rows.filter(|(.., row)| row.iter().any(|name| columns.text_column().is(name)))
        .min_by_key(|(_, index, row)| (!row.iter().any(|name| columns.label_column().is(name)), *index))
}

fn reader(text: &str, delimiter: u8) -> Reader<&[u8]> {
    ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes())
}
