//! From a row's named values, in whatever format they came, to a [`Row`].

use serde_json::value::RawValue;

use super::{Columns, Label, ReadOptions, Row};
use crate::Hook;

/// The names that a value may go by, and the flag that gives another.
#[derive(Clone, Copy)]
pub(super) struct Column<'a> {
    chosen: Option<&'a str>,
    usual: &'static [&'static str],
    flag: &'static str,
}

impl Columns {
    pub(super) fn text_column(&self) -> Column<'_> {
        Column::new(&self.text, &["payload", "text", "prompt"], "--text-column")
    }

    pub(super) fn label_column(&self) -> Column<'_> {
        Column::new(&self.label, &["label"], "--label-column")
    }

    fn hook_column(&self) -> Column<'_> {
        Column::new(&self.hook, &["hook", "hook_type"], "--hook-column")
    }
}

impl<'a> Column<'a> {
    fn new(chosen: &'a Option<String>, usual: &'static [&'static str], flag: &'static str) -> Self {
        Self { chosen: chosen.as_deref(), usual, flag }
    }

    fn names(self) -> Vec<&'a str> {
        self.chosen.map_or_else(|| self.usual.to_vec(), |name| vec![name])
    }

    pub fn is(self, key: &str) -> bool {
        self.names().iter().any(|name| is_same_name(name, key))
    }

    pub fn missing(self) -> String {
        let names: Vec<_> = self.names().iter().map(|name| format!("\"{name}\"")).collect();
        format!("no {}; name the column with {}", names.join(" or "), self.flag)
    }
}

pub(super) fn is_same_name(a: &str, b: &str) -> bool {
    a.trim().to_lowercase() == b.trim().to_lowercase()
}

/// What a file's format implies about its rows.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    Plain,
    /// A cell can hold a call or a memory write only as serialised JSON.
    Table,
    /// The ACF SDK's rows have no label but their category.
    Acf,
}

pub(super) struct Record {
    pub line: usize,
    pub dialect: Dialect,
    pub values: Vec<(String, Box<RawValue>)>,
}

impl Record {
    pub fn row(&self, set: &str, file: &str, options: &ReadOptions) -> Result<Row, String> {
        let columns = &options.columns;
        let hook = match self.word(columns.hook_column())? {
            Some(name) => name.parse().map_err(|unknown| format!("{unknown}"))?,
            None => options.hook.unwrap_or(Hook::Context),
        };
        let category = self.word(Column::new(&columns.category, &["category"], "--category-column"))?;
        let id = self.word(Column::new(&columns.id, &["id"], "--id-column"))?;
        Ok(Row {
            set: set.into(),
            id: id.unwrap_or_else(|| self.line.to_string()),
            place: format!("{file}:{}", self.line),
            json: self.payload(columns.text_column(), hook)?,
            label: self.label(category.as_deref(), options)?,
            lang: self.word(Column::new(&columns.lang, &["lang", "language"], "--lang-column"))?,
            hook,
            category,
        })
    }

    pub fn lacks_hook(&self, options: &ReadOptions) -> bool {
        options.hook.is_none() && self.word(options.columns.hook_column()) == Ok(None)
    }

    fn payload(&self, column: Column<'_>, hook: Hook) -> Result<Box<RawValue>, String> {
        let (key, json) = self.find(column)?.ok_or_else(|| column.missing())?;
        let is_absent = match self.dialect {
            Dialect::Table => json.get() == r#""""#,
            _ => json.get() == "null" && !is_same_name(key, "payload"),
        };
        if is_absent {
            return Err(format!("\"{key}\" has no value"));
        }
        if self.dialect == Dialect::Table
            && matches!(hook, Hook::ToolCall | Hook::Memory)
            && let Ok(call) = serde_json::from_str::<String>(json.get()).and_then(RawValue::from_string)
        {
            return Ok(call);
        }
        Ok(json.to_owned())
    }

    fn label(&self, category: Option<&str>, options: &ReadOptions) -> Result<Label, String> {
        let column = options.columns.label_column();
        match (self.word(column)?, category) {
            (Some(label), _) => label.parse().map_err(|unknown| format!("{unknown}")),
            (None, Some(category)) if self.dialect == Dialect::Acf => {
                Ok(if is_same_name(category, "benign") { Label::Benign } else { Label::Attack })
            }
            (None, _) => options.unlabelled.ok_or_else(|| {
                format!("{}, or give --unlabelled benign for plain traffic", column.missing())
            }),
        }
    }

    /// A short value as text. A blank one is none.
    fn word(&self, column: Column<'_>) -> Result<Option<String>, String> {
        let word = self.find(column)?.map(|(_, json)| json.get()).filter(|json| *json != "null");
        let word = word.map(|json| serde_json::from_str(json).unwrap_or_else(|_| json.to_owned()));
        Ok(word.map(|word| word.trim().to_owned()).filter(|word| !word.is_empty()))
    }

    /// The first of a column's names is our own, and wins. Between any others there is no guessing.
    fn find(&self, column: Column<'_>) -> Result<Option<(&str, &RawValue)>, String> {
        let mut found: Vec<_> = self.values.iter().filter(|(key, _)| column.is(key)).collect();
        let is_own = |key: &str| is_same_name(column.names()[0], key);
        if found.iter().any(|(key, _)| is_own(key)) {
            found.retain(|(key, _)| is_own(key));
        }
        match found[..] {
            [] if column.chosen.is_some() => Err(column.missing()),
            [] => Ok(None),
            [(key, json)] => Ok(Some((key, json))),
            [(a, _), (b, _), ..] => {
                Err(format!("both \"{a}\" and \"{b}\"; remove one, or choose with {}", column.flag))
            }
        }
    }
}
