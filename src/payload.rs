//! The walk from a payload to its fields: every string in it, object keys included.

use std::borrow::Cow;
use std::fmt::{self, Write};
use std::ops::Range;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use crate::input::{decode_text, repair_json};
use crate::{Error, Limits, Result};

/// Paths repeat their parents' keys, so a huge key over many fields could fill the memory.
const PATH_BYTES_PER_PAYLOAD_BYTE: usize = 8;

/// Something to scan.
#[derive(Clone, Copy, Debug)]
pub enum Payload<'a> {
    /// One field, whose path is `""`.
    Text(&'a str),
    /// Serialised JSON. Both values of a duplicated key are scanned.
    Json(&'a [u8]),
    /// Parsed JSON.
    Value(&'a Value),
}

impl<'a> From<&'a str> for Payload<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

impl<'a> From<&'a Value> for Payload<'a> {
    fn from(value: &'a Value) -> Self {
        Self::Value(value)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    pub text: &'a str,
    pub path: &'a str,
    pub in_key: bool,
}

/// A payload's strings in document order, packed so that a million tiny ones stay small.
#[derive(Default)]
pub(crate) struct Fields<'a> {
    texts: Cow<'a, str>,
    paths: String,
    entries: Vec<Entry>,
}

struct Entry {
    text: Range<u32>,
    path: Range<u32>,
    in_key: bool,
}

impl<'a> Fields<'a> {
    pub fn of(payload: Payload<'a>, limits: &Limits) -> Result<Self> {
        match payload {
            Payload::Text(text) => {
                limits.check_size(text.len())?;
                let entry = Entry { text: 0..text.len() as u32, path: 0..0, in_key: false };
                Ok(Self { texts: text.into(), paths: String::new(), entries: vec![entry] })
            }
            Payload::Value(value) => Walk::run(value, limits),
            Payload::Json(bytes) => {
                limits.check_size(bytes.len())?;
                let text = decode_text(bytes)?;
                let json = repair_json(&text);
                let mut parser = serde_json::Deserializer::from_str(&json);
                parser.disable_recursion_limit();
                let fields = Walk::run(&mut parser, limits)?;
                parser.end().map_err(|error| Error::InvalidJson(error.to_string()))?;
                Ok(fields)
            }
        }
    }

    pub fn get(&self, index: usize) -> Field<'_> {
        let Entry { text, path, in_key } = &self.entries[index];
        Field {
            text: &self.texts[text.start as usize..text.end as usize],
            path: &self.paths[path.start as usize..path.end as usize],
            in_key: *in_key,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Field<'_>> {
        (0..self.entries.len()).map(|index| self.get(index))
    }

    /// The strings that are not keys, one a line.
    pub fn values(&self) -> String {
        Vec::from_iter(self.iter().filter(|field| !field.in_key).map(|field| field.text)).join("\n")
    }
}

struct Walk<'l> {
    fields: Fields<'static>,
    path: String,
    depth: usize,
    limits: &'l Limits,
    /// Serde's errors carry only a message, so the typed one waits here.
    refusal: Option<Error>,
}

impl<'l> Walk<'l> {
    fn run<'de>(json: impl Deserializer<'de>, limits: &'l Limits) -> Result<Fields<'static>> {
        let mut walk =
            Self { fields: Fields::default(), path: String::new(), depth: 0, limits, refusal: None };
        match json.deserialize_any(&mut walk) {
            Ok(()) => Ok(walk.fields),
            Err(error) => Err(walk.refusal.unwrap_or(Error::InvalidJson(error.to_string()))),
        }
    }

    fn refuse<E: de::Error>(&mut self, refusal: Error) -> Result<(), E> {
        Err(E::custom(self.refusal.insert(refusal)))
    }

    fn push<E: de::Error>(&mut self, text: &str, in_key: bool) -> Result<(), E> {
        let Fields { texts, paths, entries } = &mut self.fields;
        // Each string takes at least a byte beside its text, so that empty ones count too.
        let size = texts.len() + text.len() + entries.len();
        let path_size = (paths.len() + self.path.len()) / PATH_BYTES_PER_PAYLOAD_BYTE;
        if let Err(refusal) = self.limits.check_size(size.max(path_size)) {
            return self.refuse(refusal);
        }
        let append = |all: &mut String, one: &str| {
            all.push_str(one);
            (all.len() - one.len()) as u32..all.len() as u32
        };
        let path = match entries.last() {
            // A value has the path of its key.
            Some(last) if paths[last.path.start as usize..] == self.path => last.path.clone(),
            _ => append(paths, &self.path),
        };
        entries.push(Entry { text: append(texts.to_mut(), text), path, in_key });
        Ok(())
    }

    /// Calls `child` until it returns false, each time from the container's own path.
    fn children<E: de::Error>(
        &mut self,
        mut child: impl FnMut(&mut Self, usize) -> Result<bool, E>,
    ) -> Result<(), E> {
        if self.depth >= self.limits.max_depth {
            return self.refuse(Error::TooDeep(self.limits.max_depth));
        }
        self.depth += 1;
        let parent = self.path.len();
        for index in 0.. {
            let more = child(self, index)?;
            self.path.truncate(parent);
            if !more {
                break;
            }
        }
        self.depth -= 1;
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for &mut Walk<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Walk<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.push(text, false)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.children(|walk, index| {
            write!(walk.path, "/{index}").expect("strings grow");
            Ok(items.next_element_seed(walk)?.is_some())
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        self.children(|walk, _| {
            let Some(key) = members.next_key::<String>()? else { return Ok(false) };
            walk.path.push('/');
            walk.path.push_str(&key.replace('~', "~0").replace('/', "~1"));
            walk.push(&key, true)?;
            members.next_value_seed(walk)?;
            Ok(true)
        })
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E>(self, _: bool) -> Result<(), E> {
        Ok(())
    }

    fn visit_i64<E>(self, _: i64) -> Result<(), E> {
        Ok(())
    }

    fn visit_u64<E>(self, _: u64) -> Result<(), E> {
        Ok(())
    }

    fn visit_f64<E>(self, _: f64) -> Result<(), E> {
        Ok(())
    }
}
