//! A Python string as UTF-8, and the way back from byte offsets to its indices.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyString;

pub enum Text {
    Borrowed(PyBackedStr),
    /// It held surrogates. A lone one became U+FFFD. A pair became the one character that a model gets
    /// once the text has been through JSON; `pairs` has their byte offsets.
    Repaired {
        text: String,
        pairs: Vec<usize>,
    },
}

impl Text {
    pub fn new(string: &Bound<'_, PyString>) -> PyResult<Self> {
        if let Ok(text) = PyBackedStr::try_from(string.clone()) {
            return Ok(Self::Borrowed(text));
        }
        let str_type = string.py().get_type::<PyString>();
        let encoded = str_type.call_method1("encode", (string, "utf-32-le", "surrogatepass"))?;
        let (points, _) = encoded.extract::<&[u8]>()?.as_chunks();
        let mut points = points.iter().map(|point| u32::from_le_bytes(*point)).peekable();
        let (mut text, mut pairs) = (String::new(), Vec::new());
        while let Some(mut point) = points.next() {
            if let Some(low) = points.next_if(|low| matches!((point, low), (0xd800..0xdc00, 0xdc00..0xe000)))
            {
                pairs.push(text.len());
                point = 0x10000 + ((point - 0xd800) << 10) + (low - 0xdc00);
            }
            text.push(char::from_u32(point).unwrap_or(char::REPLACEMENT_CHARACTER));
        }
        Ok(Self::Repaired { text, pairs })
    }

    pub fn indices(&self) -> Indices<'_> {
        let pairs = if let Self::Repaired { pairs, .. } = self { &pairs[..] } else { &[] };
        Indices { text: self.as_ref(), pairs, offset: 0, characters: 0 }
    }
}

impl AsRef<str> for Text {
    fn as_ref(&self) -> &str {
        match self {
            Self::Borrowed(text) => text,
            Self::Repaired { text, .. } => text,
        }
    }
}

impl<'py> FromPyObject<'_, 'py> for Text {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Self::new(&*object.cast::<PyString>()?)
    }
}

/// Counts from the last offset that it was asked for, so that spans in order take one pass.
pub struct Indices<'t> {
    text: &'t str,
    pairs: &'t [usize],
    offset: usize,
    characters: usize,
}

impl Indices<'_> {
    pub fn of(&mut self, offset: usize) -> usize {
        if offset >= self.offset {
            self.characters += self.text[self.offset..offset].chars().count();
        } else {
            self.characters -= self.text[offset..self.offset].chars().count();
        }
        self.offset = offset;
        self.characters + self.pairs.partition_point(|pair| *pair < offset)
    }
}
