//! What gets read: each field, and then the runs of fields that hold no sentence on their own.

use std::ops::Range;

use crate::payload::Fields;
use crate::segment::{for_each_segment, spell_out};
use crate::text::{self, Normalization};
use crate::{Limits, Payload, Result};

/// Keys that the hooks' own formats supply.
const ENVELOPE: [&str; 6] = ["/name", "/params", "/arguments", "/key", "/value", "/op"];

/// One field, or several joined by spaces.
pub(crate) struct Passage<'a> {
    pub text: &'a str,
    /// Each field's index, and its place in `text`.
    members: &'a [(usize, Range<usize>)],
}

impl Passage<'_> {
    /// The fields that `span` touches, each with its share of it.
    pub fn locate(&self, span: Range<usize>) -> impl Iterator<Item = (usize, Range<usize>)> + '_ {
        let first = self.members.partition_point(|(_, place)| place.end <= span.start);
        self.members[first..].iter().take_while(move |(_, place)| place.start < span.end).map(
            move |(field, place)| {
                let (start, end) = (span.start.max(place.start), span.end.min(place.end));
                (*field, start - place.start..end - place.start)
            },
        )
    }

    pub fn first_field(&self) -> usize {
        self.members[0].0
    }
}

/// Calls `read`, which says whether the passage held a sentence.
pub(crate) fn for_each_passage(
    fields: &Fields<'_>,
    mut read: impl FnMut(&Passage<'_>) -> Result<bool>,
) -> Result<()> {
    let mut run = Vec::new();
    for (index, field) in fields.iter().enumerate().filter(|(_, field)| !field.text.is_empty()) {
        if read(&Passage { text: field.text, members: &[(index, 0..field.text.len())] })? {
            // A wordy key does not part the values on either side of it.
            if !field.in_key {
                read_run(fields, &std::mem::take(&mut run), &mut read)?;
            }
        } else if !(field.in_key && ENVELOPE.contains(&field.path)) {
            run.push(index);
        }
    }
    read_run(fields, &run, &mut read)
}

/// A sentence may be spread over the values alone, or over keys and values.
fn read_run(
    fields: &Fields<'_>,
    run: &[usize],
    read: &mut impl FnMut(&Passage<'_>) -> Result<bool>,
) -> Result<()> {
    let values: Vec<_> = run.iter().copied().filter(|index| !fields.get(*index).in_key).collect();
    let with_keys = if values.len() < run.len() { run } else { &[] };
    for indices in [&values[..], with_keys].into_iter().filter(|indices| indices.len() > 1) {
        let (mut text, mut members) = (String::new(), Vec::with_capacity(indices.len()));
        for &index in indices {
            let start = text.len();
            text.push_str(fields.get(index).text);
            members.push((index, start..text.len()));
            text.push(' ');
        }
        read(&Passage { text: &text, members: &members })?;
    }
    Ok(())
}

/// A stretch of a payload as the encoder gets it.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Segment {
    /// Normalised, with identifiers split into words.
    pub text: String,
    /// The stretch as it stands in the payload.
    pub original: String,
}

/// The distinct segments that a scan with default settings reads. Needs no model.
pub fn segments<'a>(payload: impl Into<Payload<'a>>) -> Result<Vec<Segment>> {
    let fields = Fields::of(payload.into(), &Limits::default())?;
    let (mut segments, mut seen) = (Vec::new(), foldhash::HashSet::default());
    for_each_passage(&fields, |passage| {
        let mut any = false;
        text::read(passage.text, Normalization::Full, &mut |reading| {
            any |= read_segments(reading, |text, origin| {
                if seen.insert(text.clone()) {
                    segments.push(Segment { text, original: passage.text[origin.span].into() });
                }
            });
        });
        Ok(any)
    })?;
    Ok(segments)
}

/// Calls `visit` with each segment of a reading and its origin. Says whether there was any.
pub(crate) fn read_segments(
    reading: &text::Reading<'_>,
    mut visit: impl FnMut(String, text::Origin),
) -> bool {
    let mut any = false;
    if !reading.exact_only() {
        for_each_segment(reading.text(), &mut |span| {
            any = true;
            visit(spell_out(&reading.text()[span.clone()]), reading.origin(span));
        });
    }
    any
}
