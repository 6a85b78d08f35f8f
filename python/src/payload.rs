//! From a Python object to a payload, and from a redacted payload back.

use promptsieve::{Error, Limits, Payload};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyList, PyMapping, PyString, PyTuple};

use crate::errors::{error, raised};
use crate::text::Text;

/// A Python object as it was when it was scanned.
pub struct Snapshot {
    /// Its containers are new, so the caller can't change what a report redacts.
    pub copy: Py<PyAny>,
    /// In the order that `Finding::field` counts.
    pub fields: Vec<Text>,
    /// None for a plain string. JSON text, unlike a map, keeps two keys that read the same.
    json: Option<Vec<u8>>,
}

impl Snapshot {
    pub fn of(object: &Bound<'_, PyAny>, limits: Limits) -> PyResult<Self> {
        if let Ok(string) = object.cast::<PyString>() {
            return Ok(Self { copy: object.clone().unbind(), fields: vec![Text::new(string)?], json: None });
        }
        let mut walk = Walk { limits, ..Walk::default() };
        let copy = walk.value(object)?.unbind();
        Ok(Self { copy, fields: walk.fields, json: Some(walk.json) })
    }

    pub fn payload(&self) -> Payload<'_> {
        self.json.as_deref().map_or_else(|| Payload::Text(self.fields[0].as_ref()), Payload::Json)
    }

    /// The object with the strings of `redacted`, which is this payload after `Report::redact`.
    pub fn with_strings_of(&self, py: Python<'_>, redacted: String, limits: Limits) -> PyResult<Py<PyAny>> {
        let replacements = if self.json.is_some() { strings_in(&redacted) } else { vec![redacted] };
        assert_eq!(replacements.len(), self.fields.len(), "redaction keeps the shape");
        Ok(Walk { limits, replacements, ..Walk::default() }.value(self.copy.bind(py))?.unbind())
    }
}

fn strings_in(mut json: &str) -> Vec<String> {
    let next = || {
        json = &json[json.find('"')?..];
        let mut stream = serde_json::Deserializer::from_str(json).into_iter();
        let string = stream.next()?.ok();
        json = &json[stream.byte_offset()..];
        string
    };
    std::iter::from_fn(next).collect()
}

/// Copies an object, and writes it as JSON on the way.
#[derive(Default)]
struct Walk {
    limits: Limits,
    /// For the copy: one for each field, or none at all.
    replacements: Vec<String>,
    json: Vec<u8>,
    fields: Vec<Text>,
    ancestors: Vec<usize>,
}

type Copied<'py> = PyResult<Bound<'py, PyAny>>;

impl Walk {
    fn value<'py>(&mut self, object: &Bound<'py, PyAny>) -> Copied<'py> {
        let py = object.py();
        if let Ok(string) = object.cast::<PyString>() {
            self.field(object, Text::new(string)?)
        } else if is_scalar(object) {
            // Only strings are scanned, and JSON has no NaN.
            self.json.push(b'0');
            Ok(object.clone())
        } else if let Ok(list) = object.cast::<PyList>() {
            Ok(PyList::new(py, self.children(object, b"[]", list.iter(), Self::value)?)?.into_any())
        } else if let Ok(tuple) = object.cast::<PyTuple>() {
            Ok(PyTuple::new(py, self.children(object, b"[]", tuple.iter(), Self::value)?)?.into_any())
        } else if let Ok(mapping) = object.cast::<PyMapping>() {
            let copy = PyDict::new(py);
            self.children(object, b"{}", mapping.items()?.iter(), |walk, member| {
                let (key, value) = member.extract()?;
                let key = walk.key(&key)?;
                walk.json.push(b':');
                copy.set_item(key, walk.value(&value)?)
            })?;
            Ok(copy.into_any())
        } else {
            Err(unsupported("an object", object))
        }
    }

    fn key<'py>(&mut self, key: &Bound<'py, PyAny>) -> Copied<'py> {
        match key.cast::<PyString>() {
            Ok(string) => self.field(key, Text::new(string)?),
            Err(_) if is_scalar(key) => self.field(key, Text::new(&key.str()?)?),
            Err(_) => Err(unsupported("a key", key)),
        }
    }

    fn field<'py>(&mut self, object: &Bound<'py, PyAny>, text: Text) -> Copied<'py> {
        let read = text.as_ref();
        if self.replacements.is_empty() {
            self.make_room(read.len())?;
            serde_json::to_writer(&mut self.json, read).expect("writing to memory");
        }
        let copy = match self.replacements.get(self.fields.len()) {
            Some(replacement) if replacement != read => PyString::new(object.py(), replacement).into_any(),
            _ => object.clone(),
        };
        self.fields.push(text);
        Ok(copy)
    }

    fn children<'py, T>(
        &mut self,
        container: &Bound<'py, PyAny>,
        &[open, close]: &[u8; 2],
        items: impl Iterator<Item = Bound<'py, PyAny>>,
        mut child: impl FnMut(&mut Self, &Bound<'py, PyAny>) -> PyResult<T>,
    ) -> PyResult<Vec<T>> {
        let address = container.as_ptr().addr();
        if self.ancestors.contains(&address) {
            return Err(error("unsupported", "the payload is cyclic: a container holds itself"));
        }
        if self.ancestors.len() >= self.limits.max_depth {
            return Err(raised(Error::TooDeep(self.limits.max_depth)));
        }
        self.ancestors.push(address);
        self.json.push(open);
        let mut copies = Vec::new();
        for item in items {
            self.make_room(1)?;
            self.json.extend((!copies.is_empty()).then_some(b','));
            copies.push(child(self, &item)?);
        }
        self.json.push(close);
        self.ancestors.pop();
        Ok(copies)
    }

    /// A small object that holds one list many times over would otherwise fill the memory.
    fn make_room(&self, bytes: usize) -> PyResult<()> {
        let most = self.limits.max_bytes;
        if self.json.len() + bytes > most { Err(raised(Error::TooLarge(most))) } else { Ok(()) }
    }
}

fn is_scalar(object: &Bound<'_, PyAny>) -> bool {
    object.is_none() || object.is_instance_of::<PyInt>() || object.is_instance_of::<PyFloat>()
}

fn unsupported(what: &str, object: &Bound<'_, PyAny>) -> PyErr {
    let advice = "convert it first: a payload is made of str, int, float, bool, None, list, tuple and dict";
    match object.get_type().name() {
        Ok(name) => error("unsupported", format!("can't scan {what} of type {name}; {advice}")),
        Err(failure) => failure,
    }
}
